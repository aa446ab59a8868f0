"""Runs the calling file's unittest cases and reports them in TAP."""

import signal
import sys
import unittest
from types import TracebackType
from typing import NoReturn, Union

ExcInfo = Union[tuple[type[BaseException], BaseException, TracebackType], tuple[None, None, None]]


class TapResult(unittest.TestResult):
    """One line a test, and one more for each subtest that fails or is skipped."""

    lines = 0

    def report(self, verdict: str, test: unittest.TestCase, directive: str = "") -> None:
        self.lines += 1
        name = test.id().removeprefix("__main__.").replace("#", "")
        print(" ".join(f"{verdict} {self.lines} - {name} {directive}".split()), flush=True)

    def report_failure(self, test: unittest.TestCase, why: str) -> None:
        self.report("not ok", test)
        print("".join(f"# {line}\n" for line in why.splitlines()), end="", flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.report("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.report("ok", test, f"# SKIP {reason}")

    def addError(self, test: unittest.TestCase, err: ExcInfo) -> None:
        super().addError(test, err)
        self.report_failure(test, self.errors[-1][1])

    def addFailure(self, test: unittest.TestCase, err: ExcInfo) -> None:
        self.addError(test, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: ExcInfo) -> None:
        self.addError(test, err)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.report_failure(test, "was expected to fail")

    def addSubTest(
        self, test: unittest.TestCase, subtest: unittest.TestCase, err: Union[ExcInfo, None]
    ) -> None:
        if err is not None:
            self.addError(subtest, err)


class TapRunner:
    def run(self, test: Union[unittest.TestSuite, unittest.TestCase]) -> unittest.TestResult:
        result = TapResult()
        test.run(result)
        if not result.lines:
            print("Bail out! no test ran")
            sys.exit(1)
        print(f"1..{result.lines}")
        return result


def main() -> NoReturn:
    """Takes unittest's arguments, such as `-k PATTERN` or `Class.test_name`."""
    # Unwinding stops the processes that a test started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    program = unittest.main(testRunner=TapRunner(), exit=False)
    sys.exit(0 if program.result.wasSuccessful() else 1)
