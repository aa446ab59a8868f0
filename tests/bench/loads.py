"""Work for the programs to count."""

import contextlib
import ctypes
import mmap
import os
import subprocess
import sys
from typing import Callable, Iterator, Sequence

from harness import BUILDDIR, Cgroup

LOAD = BUILDDIR / "tests/bench/cgroups-load"

# With -1 as the first argument, each of these fails at once or only answers a question.
SYSCALLS = """
    lseek ioctl pread64 pwrite64 readv preadv pwritev preadv2 pwritev2 dup fsync fdatasync syncfs
    ftruncate fchdir fchmod fchown flock fcntl getdents64 fstatfs fallocate readahead
    sync_file_range shutdown bind listen accept connect getsockname getpeername getsockopt sendmmsg
    recvmmsg epoll_ctl fgetxattr fsetxattr flistxattr fremovexattr inotify_add_watch
    inotify_rm_watch timerfd_gettime mq_timedsend mq_timedreceive mq_notify mq_getsetattr vmsplice
    chdir chroot truncate statfs getxattr lgetxattr listxattr llistxattr setxattr lsetxattr
    removexattr lremovexattr getcwd sysinfo times getresuid getresgid getppid getuid geteuid getgid
    getegid getsid getpgid getpriority getgroups sched_getscheduler sched_getparam
""".split()
TRACEPOINTS = [f"syscalls:sys_{edge}_{name}" for name in SYSCALLS for edge in ("enter", "exit")]


class Mover:
    """Moves every counter of the reference load but that of major faults, on every CPU."""

    def __init__(self) -> None:
        resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
        self.numbers = [ctypes.c_long(resolve(name.encode())) for name in SYSCALLS]
        self.arguments = [ctypes.c_long(value) for value in (-1, 0, 0, 0, 0, 0)]
        self.syscall = ctypes.CDLL(None).syscall

    def move(self) -> None:
        cpus = os.sched_getaffinity(0)
        for cpu in cpus:
            os.sched_setaffinity(0, {cpu})
            with mmap.mmap(-1, mmap.PAGESIZE) as page:
                page[0] = 1
            for number in self.numbers:
                self.syscall(number, *self.arguments)
        os.sched_setaffinity(0, cpus)


@contextlib.contextmanager
def ping_pong(cgroups: Sequence[Cgroup], trips: int) -> Iterator[Callable[[], float]]:
    """Gives a way to time a switch, in ns. One pair plays throughout, as no two are alike."""
    command = [str(LOAD), "pingpong", str(trips), *(str(c.directory) for c in cgroups[:2])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:

        def time_a_switch() -> float:
            assert load.stdin and load.stdout
            os.write(load.stdin.fileno(), b"\n")
            return float(load.stdout.readline())

        yield time_a_switch


@contextlib.contextmanager
def stirring(cgroups: Sequence[Cgroup], period_ms: int) -> Iterator[None]:
    """A process in each of the cgroups wakes that often."""
    command = [str(LOAD), "stir", str(period_ms), *(str(c.directory) for c in cgroups)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:
        if not load.stdout or not load.stdout.readline():
            sys.exit("the load did not start")
        yield
