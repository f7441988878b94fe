"""What the benchmarks share: clocks, the data folder and the table that they print."""

import compileall
import gc
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.folders import ROOT as ROOT
from harness.folders import SHARED as SHARED

# A child starts with its parent's peak memory, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of several calls."""
    times = []
    gc.freeze()  # Or a call would pay for searching the benchmark's own data for garbage.
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    gc.unfreeze()
    return min(times)


def process_usage(*command: object) -> Usage:
    """Run a command to its end and return what it used. Needs Linux."""
    # Installing does this. Where Python may not write bytecode, each start would include it.
    compileall.compile_dir(ROOT / "gazecoref", quiet=1)
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    return Usage(*map(float, subprocess.check_output(launcher).split()))


def print_rows(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
