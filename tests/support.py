"""Where tests find their data, and how they call the command."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from gazecoref.cli import main

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"
SHARED = Path(os.environ.get("GAZECOREF_SHARED", ROOT.parent / "shared"))

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the real data in ../shared (or in $GAZECOREF_SHARED)"
)


def cli(*arguments):
    """Run the command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)
