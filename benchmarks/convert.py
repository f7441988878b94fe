"""Whole processes: `convert` beside a script on the fastest peer, and `inspect` of a small file.

python -m benchmarks.convert
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.simulated_asc import write_recording
from benchmarks.timing import ROOT, Usage, print_rows, process_usage

FILES = 20
MEGABYTES_PER_MINUTE = 1.135
# It keeps less than `convert` does: samples and fixations alone.
_PEER_SCRIPT = """
import pathlib, sys, eyekit, pandas
for path in pathlib.Path(sys.argv[1]).glob("*.asc"):
    trials = eyekit.io.import_asc(path, import_samples=True)
    samples = pandas.DataFrame([sample for trial in trials for sample in trial["samples"]])
    fixations = pandas.DataFrame([f.serialize() for trial in trials for f in trial["fixations"]])
    samples.to_parquet(path.with_suffix(".samples.parquet"))
    fixations.to_parquet(path.with_suffix(".fixations.parquet"))
"""


def gazecoref(*arguments: object) -> Usage:
    return process_usage(sys.executable, "-m", "gazecoref", *arguments)


def main() -> None:
    header = ["CPU s", "Wall s", "Peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        for number, megabytes in enumerate(np.linspace(5, 30, FILES)):
            write_recording(Path(folder, f"{number}.asc"), megabytes / MEGABYTES_PER_MINUTE, number)
        usages = {
            f"convert --to {to}": gazecoref(
                "convert", folder, "--to", to, "--out", Path(folder, to)
            )
            for to in ("parquet", "csv")
        }
        usages["eyekit and pandas, to Parquet"] = process_usage(
            sys.executable, "-c", _PEER_SCRIPT, folder
        )
    ours = usages["convert --to parquet"].cpu_seconds
    print_rows(
        [f"{FILES} ASC files of 5 to 30 MB", *header, "Ratio"],
        [[name, *usage, usage.cpu_seconds / ours] for name, usage in usages.items()],
    )

    small = [ROOT / "fixtures/asc/latin1_crlf.asc", ROOT / "fixtures/edf/two_trials.edf"]
    print_rows(
        ["inspect, after the first run", *header],
        [[path.suffix, *min(gazecoref("inspect", path) for _ in range(3))] for path in small],
    )


if __name__ == "__main__":
    main()
