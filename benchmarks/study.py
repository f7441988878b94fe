"""A whole study, from simulated recordings to the report: beside MNE, and as it grows."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Usage, print_rows, process_usage
from gazecoref.collect.demo import write_demo

PAPER_PARTICIPANTS = 14
MNE_READS = """
import sys, mne
for path in sys.argv[1:]:
    mne.io.read_raw_eyelink(path, verbose="error")
"""
HEADER = ["Work", "CPU s", "Wall s", "Peak MB"]


def run(study: Path, *options: object, fresh: bool = True) -> Usage:
    if fresh:
        shutil.rmtree(study / "results", ignore_errors=True)
    return process_usage(sys.executable, "-m", "gazecoref", "run", study, *options)


def row(work: str, usage: Usage) -> list[object]:
    return [work, usage.cpu_seconds, usage.wall_seconds, round(usage.peak_megabytes)]


def beside_mne(folder: Path) -> None:
    study = write_demo(folder, PAPER_PARTICIPANTS, seed=1)
    files = sorted(study.glob("recordings/*.asc"))
    run(study)  # Compiles.
    ours, again, two_jobs = run(study), run(study, fresh=False), run(study, "--jobs", 2)
    mne = process_usage(sys.executable, "-c", MNE_READS, *files)
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"{PAPER_PARTICIPANTS} participants, 22 documents, {megabytes:.0f} MB of ASC:\n")
    rows = [
        row("MNE, reading only", mne),
        row(f"`run` ({mne.wall_seconds / ours.wall_seconds:.1f} times faster)", ours),
        row("`run --jobs 2`", two_jobs),
        row("`run` again, nothing changed", again),
    ]
    print_rows(HEADER, rows)


def growth(folder: Path) -> None:
    rows = []
    for participants, samples in [
        (14, True),
        (140, True),
        (14, False),
        (140, False),
        (1400, False),
    ]:
        study = write_demo(folder, participants, samples=samples, seed=2)
        rows.append(row(f"{participants:,}, {'samples' if samples else 'events only'}", run(study)))
    print_rows(["Participants", *HEADER[1:]], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_mne(Path(scratch))
        growth(Path(scratch))
