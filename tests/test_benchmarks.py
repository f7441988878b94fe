"""The benchmark of the interfaces leaves none out without saying why."""

import inspect
import subprocess
import sys

from gazecoref.cli import main
from harness.folders import ROOT
from harness.public_names import public_objects


def test_each_command_and_public_function_is_timed_or_left_out_with_a_reason():
    listing = [sys.executable, "-m", "benchmarks.interfaces", "--list"]
    lines = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    listed = {line.partition(" is not timed: ")[0].partition(" --")[0] for line in lines}

    commands = {"gazecoref", *(f"gazecoref {name}" for name in main.commands)}
    functions = {
        name.removeprefix("gazecoref.")
        for name, value in public_objects().items()
        if inspect.isroutine(value)
    }
    assert listed == commands | functions
