"""Compiled code: cached wherever that is possible, and announced on a terminal."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import io, sys
from gazecoref.compiled import compiled

class Terminal(io.StringIO):
    def isatty(self):
        return True

@compiled
def double(number):
    return 2 * number

double.py_func.__module__ = __name__ = "gazecoref.example"
sys.modules[__name__] = sys.modules["__main__"]
sys.__stderr__ = Terminal()  # sys.stderr is none, as under a progress bar.
print(double(21), "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    """A file where each cache folder would be makes it unwritable, even for an administrator."""
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    (tmp_path / "__pycache__").touch()

    def with_home(home):
        places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
        command = [sys.executable, tmp_path / "script.py"]
        done = subprocess.run(command, env=os.environ | places, capture_output=True, check=True)
        return *done.stdout.split(), b"Compiling" in done.stderr

    return with_home


def test_a_read_only_package_compiles_once_and_then_starts_without_the_compiler(run, tmp_path):
    assert run(tmp_path / "home") == (b"42", b"True", True)
    assert run(tmp_path / "home") == (b"42", b"False", False)


def test_it_runs_where_no_cache_can_be_written(run, tmp_path):
    assert run(tmp_path / "__pycache__")[0] == b"42"
