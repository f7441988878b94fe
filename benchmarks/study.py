"""A whole study, from simulated recordings to the report: beside MNE, and as it grows."""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.soft import excerpts
from benchmarks.timing import Usage, print_rows, process_usage
from gazecoref.collect.demo import write_demo, write_simulated_study
from gazecoref.collect.settings import SimulationSettings

PAPER_PARTICIPANTS, PAPER_TEXTS = 14, 22
ROUNDS = 3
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


def median(usages: list[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*usages, strict=True)))


def beside_mne(study: Path, title: str) -> None:
    """Take turns, since a shared machine's speed drifts."""
    files = sorted(study.glob("recordings/*.asc"))
    run(study)  # Compiles.
    rounds = [
        (
            process_usage(sys.executable, "-c", MNE_READS, *files),
            run(study),
            run(study, "--jobs", 2),
            run(study, fresh=False),
        )
        for _ in range(ROUNDS)
    ]
    mne, ours, two_jobs, again = (median(list(own)) for own in zip(*rounds, strict=True))
    print(f"{title}, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB of ASC:\n")
    rows = [
        row("MNE, reading only", mne),
        row(f"`run`, {mne.wall_seconds / ours.wall_seconds:.1f} times as fast", ours),
        row(
            f"`run --jobs 2`, {ours.wall_seconds / two_jobs.wall_seconds:.2f} times that", two_jobs
        ),
        row("`run` again, nothing changed", again),
    ]
    print_rows(HEADER, rows)


def write_other_study(folder: Path) -> Path:
    """Other people's texts, and annotators who type ids."""
    settings = SimulationSettings(hit_rate=0.2)
    texts = excerpts("test")[:PAPER_TEXTS]
    write_simulated_study(folder, texts, PAPER_PARTICIPANTS, settings, 3, samples=True)
    return folder


def growth(folder: Path) -> None:
    rows = []
    for participants, samples in [(140, True), (14, False), (140, False), (1400, False)]:
        study = write_demo(folder, participants, samples=samples, seed=2)
        rows.append(row(f"{participants:,}, {'samples' if samples else 'events only'}", run(study)))
    print_rows(["Participants", *HEADER[1:]], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        demo = write_demo(Path(scratch, "demo"), PAPER_PARTICIPANTS, seed=1)
        beside_mne(demo, "The demo's texts")
        beside_mne(write_other_study(Path(scratch, "other")), "Excerpts of OntoGUM")
        growth(demo)
