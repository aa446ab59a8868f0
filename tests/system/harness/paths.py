"""Where things are. `make check` sets the variables; by hand, build/ is assumed."""

import os
import textwrap
from pathlib import Path

SRCDIR = Path(os.environ.get("PMCD_SRCDIR", Path(__file__).resolve().parents[3])).resolve()
BUILDDIR = Path(os.environ.get("PMCD_BUILDDIR", SRCDIR / "build")).resolve()
PMCD = BUILDDIR / "pmcd"
WORKLOAD = BUILDDIR / "tests/system/workload"


def write(path: Path, text: str) -> Path:
    """Replaces a file in one step with the text, less its common indentation."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(textwrap.dedent(text), encoding="utf-8")
    draft.replace(path)
    return path
