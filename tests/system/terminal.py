"""Terminals for a program to run in: tmux, which shows a screen, and a bare pty, which shows bytes."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
from pathlib import Path
from typing import Sequence

from harness import Background
from harness.process import DEADLINE, Argument

ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "TERM": "xterm-256color"}


class Tmux(Background):
    """A server of its own, with one window of 80 by 24 in which the command runs."""

    def __init__(self, *command: Argument) -> None:
        super().__init__(env=ENVIRONMENT)
        self._tmux: list[Argument] = ["tmux", "-u", "-f", "/dev/null", "-S", self.directory / "socket"]
        self._inside = command
        self.command = [*self._tmux, "-D"]

    def _ask(self, *words: Argument) -> str:
        return subprocess.check_output([*self._tmux, "-N", *words], encoding="utf-8", env=ENVIRONMENT, timeout=DEADLINE)

    def wait_ready(self) -> None:
        probe = [*self._tmux, "-N", "set", "-g", "remain-on-exit", "on", ";", "set", "-g", "status", "off"]
        self.wait(lambda: subprocess.run(probe, capture_output=True, check=False).returncode == 0, "tmux to start")
        self._ask("new-session", "-d", "-x", "80", "-y", "24", "env", *self._inside)

    def screen(self) -> str:
        return self._ask("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        self._ask("send-keys", *keys)

    def resize(self, width: int, height: int) -> None:
        self._ask("resize-window", "-x", str(width), "-y", str(height))

    def wait_for(self, pattern: str) -> str:
        """Gives the first screen that has the pattern, in which ^ and $ are those of a line."""
        screen = ""

        def matches() -> bool:
            nonlocal screen
            screen = self.screen()
            return bool(re.search(pattern, screen, re.M))

        try:
            self.wait(matches, f"{pattern!r} on the screen")
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{screen}") from None
        return screen

    def wait_exit(self) -> None:
        """tmux can miss the SIGCHLD, so this asks only whether the terminal was closed."""
        self.wait(lambda: self._ask("display", "-p", "#{pane_dead}") == "1\n", "its end")

    def keep(self, name: str) -> None:
        """With PMCD_SCREENSHOTS=DIR, saves the screen there."""
        if directory := os.environ.get("PMCD_SCREENSHOTS"):
            Path(directory, f"{name}.txt").write_text(self.screen(), "utf-8")


class Pty(Background):
    """`output` has every byte that the command wrote to its terminal, as far as it was read."""

    def __init__(self, command: Sequence[Argument], **environment: str) -> None:
        self._master, self._slave = os.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._slave)
        # Tests that run in a shell's background inherit an ignored SIGINT, and Ctrl-C would do nothing.
        in_terminal: list[Argument] = ["setsid", "--ctty", "env", "--default-signal", *command]
        super().__init__(in_terminal, env={**ENVIRONMENT, **environment}, **streams)
        self.first_modes = self.modes()
        self.output = b""

    def close(self) -> None:
        super().close()
        os.close(self._master)
        os.close(self._slave)

    def modes(self) -> object:
        return termios.tcgetattr(self._slave)

    def type(self, keys: bytes) -> None:
        os.write(self._master, keys)

    def read(self, timeout: float = 0) -> bytes:
        """Gives what is new."""
        since = len(self.output)
        while select.select([self._master], [], [], timeout if len(self.output) == since else 0)[0]:
            self.output += os.read(self._master, 1 << 16)
        return self.output[since:]

    def wait_for(self, text: bytes, since: int = 0) -> None:
        def has_come() -> bool:
            self.read()
            return text in self.output[since:]

        self.wait(has_come, f"{text!r} on the terminal")

    def wait_exit(self) -> int:
        def has_ended() -> bool:
            status = self.process.poll()
            self.read()
            return status is not None

        self.wait(has_ended, "its end")
        return self.process.returncode
