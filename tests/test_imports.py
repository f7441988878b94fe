"""Imports point one way, and the command starts without the heavy libraries."""

import subprocess
import sys

from importlinter.cli import lint_imports

import gazecoref
from tests.support import ROOT


def test_imports_point_down_and_gaze_and_coref_stay_apart():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, gazecoref.cli; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numpy", "pandas", "numba", "pydantic", "matplotlib"} & set(loaded)


def test_every_public_name_loads_and_is_documented():
    assert [name for name in gazecoref.__all__ if not getattr(gazecoref, name).__doc__] == []
