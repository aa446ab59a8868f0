#include "lib/kernel/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "lib/base/macros.h"
#include "lib/kernel/bpf.h"

#define READ_TIMEOUT (500 * NSEC_PER_MSEC)

enum {
	SMALLEST_DESCRIPTOR_TABLE = 1024,
};

/*
 * Growing the descriptor table of a process with threads waits for RCU, and if the table is full,
 * so does an accept() meanwhile. So it is grown while half of it is still free.
 */
static void grow_descriptor_table(const struct kernel *kernel, int fd)
{
	static atomic_uint size;

	if ((unsigned)fd < atomic_load(&size) / 2)
		return;

	unsigned wanted = SMALLEST_DESCRIPTOR_TABLE;
	while (wanted / 2 <= (unsigned)fd && wanted < kernel->descriptor_limit)
		wanted *= 2;
	atomic_store(&size, wanted < kernel->descriptor_limit ? wanted : UINT_MAX);

	const int highest = fcntl(fd, F_DUPFD_CLOEXEC, MIN(wanted, kernel->descriptor_limit) - 1);
	closep(&highest);
}

static int linux_event_open(struct kernel *kernel, const struct perf_event_attr *attr, pid_t pid,
			    int cpu, int leader_fd, unsigned long flags)
{
	/* The kernel writes its own size back when it refuses ours. */
	struct perf_event_attr copy = *attr;
	const long fd = syscall(SYS_perf_event_open, &copy, pid, cpu, leader_fd,
				flags | PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	grow_descriptor_table(kernel, (int)fd);
	return (int)fd;
}

static ssize_t linux_event_read(UNUSED struct kernel *kernel, int fd, void *into, size_t size)
{
	const ssize_t got = read(fd, into, size);

	return got < 0 ? -errno : got;
}

static int linux_event_ioctl(UNUSED struct kernel *kernel, int fd, unsigned long request,
			     unsigned long argument)
{
	return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

static void linux_event_close(UNUSED struct kernel *kernel, int fd)
{
	close(fd);
}

static int linux_event_map(UNUSED struct kernel *kernel, int fd, size_t size, void **ret)
{
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (address == MAP_FAILED)
		return -errno;
	*ret = address;
	return 0;
}

static void linux_event_unmap(UNUSED struct kernel *kernel, void *address, size_t size)
{
	munmap(address, size);
}

static bool linux_cpuid(UNUSED struct kernel *kernel, UNUSED uint32_t leaf, UNUSED uint32_t subleaf,
			UNUSED struct cpuid_leaf *ret)
{
#if defined(__x86_64__) || defined(__i386__)
	__cpuid_count(leaf, subleaf, ret->eax, ret->ebx, ret->ecx, ret->edx);
	return true;
#else
	return false;
#endif
}

static uint64_t linux_capabilities(UNUSED struct kernel *kernel)
{
	cap_t held = cap_get_proc();
	uint64_t effective = 0;

	for (cap_value_t number = 0; held && number < 64; number++) {
		cap_flag_value_t flag = CAP_CLEAR;

		cap_get_flag(held, number, CAP_EFFECTIVE, &flag);
		effective |= (uint64_t)(flag == CAP_SET) << number;
	}
	cap_free(held);
	return effective;
}

static unsigned linux_count_usable_cpus(UNUSED struct kernel *kernel)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) < 0 ? 0 : (unsigned)CPU_COUNT(&cpus);
}

static uint64_t linux_now(UNUSED struct kernel *kernel)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

static void raise_descriptor_limit(struct kernel *kernel)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);
	kernel->inherited_descriptor_limit = (unsigned)MIN(limit.rlim_cur, (rlim_t)INT_MAX);

	const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
	if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
		limit = raised;
	kernel->descriptor_limit = (unsigned)MIN(limit.rlim_cur, (rlim_t)INT_MAX);
}

void kernel_init_linux(struct kernel *kernel, const char *sysfs, const char *procfs)
{
	*kernel = (struct kernel){
		.sysfs = sysfs ? sysfs : "/sys",
		.procfs = procfs ? procfs : "/proc",
		.read_timeout = READ_TIMEOUT,
#ifdef HAVE_BPF
		.bpf = &bpf_calls_of_linux,
#endif
		.event_open = linux_event_open,
		.event_read = linux_event_read,
		.event_ioctl = linux_event_ioctl,
		.event_close = linux_event_close,
		.event_map = linux_event_map,
		.event_unmap = linux_event_unmap,
		.cpuid = linux_cpuid,
		.capabilities = linux_capabilities,
		.count_usable_cpus = linux_count_usable_cpus,
		.now = linux_now,
	};
	raise_descriptor_limit(kernel);
}
