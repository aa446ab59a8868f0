"""pmcd with and without the event files that ./bootstrap puts beside it."""

import atexit
import functools
import shutil
import tempfile
import unittest
from pathlib import Path

from .paths import BUILDDIR, PMCD
from .skips import Test

EVENT_FILES = BUILDDIR / "events"


def needs_event_files(test: Test) -> Test:
    reason = "needs the event files that ./bootstrap fetches"
    return unittest.skipUnless((EVENT_FILES / "version").exists(), reason)(test)


@functools.lru_cache(maxsize=None)
def without_event_files() -> Path:
    """A copy of pmcd that has none beside it. Give it to run() as `executable`."""
    if any(Path(prefix, "share/pmcd/events").exists() for prefix in ("/usr", "/usr/local")):
        raise unittest.SkipTest("event files are installed on this machine")
    directory = tempfile.mkdtemp(prefix="pmcd-alone-")
    atexit.register(shutil.rmtree, directory)
    return Path(shutil.copy(PMCD, directory))
