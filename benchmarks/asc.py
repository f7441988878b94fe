"""Reading ASC beside the peers: CPU time and peak memory for one hour, and for ten.

python -m benchmarks.asc [PEER...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.simulated_asc import write_recording
from benchmarks.timing import print_rows, process_usage

REPEATS = 3
OURS = "gazecoref"
# For each reader: its imports, and the call that gives tables of the file at `path`.
READERS = {
    OURS: ("from gazecoref import read", "read(path)"),
    f"{OURS}, samples=False": ("from gazecoref import read", "read(path, samples=False)"),
    "eyekit": ("import eyekit", "eyekit.io.import_asc(path, import_samples=True)"),
    "mne": ("from mne.io import read_raw_eyelink", "read_raw_eyelink(path, verbose='error')"),
    "pymovements": ("from pymovements.gaze import from_asc", "from_asc(path, events=True)"),
}
_SCRIPT = """
import pathlib, sys, time, warnings
warnings.simplefilter("ignore")
{imports}
path = sys.argv[1]
start = time.process_time()
{call}
pathlib.Path(path + ".seconds").write_text(str(time.process_time() - start))
"""


def measure(reader: str, path: Path) -> tuple[float, float]:
    """Return the CPU seconds of a first read in a new process, and that process's peak MB."""
    imports, call = READERS[reader]
    usage = process_usage(sys.executable, "-c", _SCRIPT.format(imports=imports, call=call), path)
    return float(Path(f"{path}.seconds").read_text(encoding="ascii")), usage.peak_megabytes


def main() -> None:
    readers = [name for name in READERS if name in (sys.argv[1:] or READERS) or OURS in name]
    with tempfile.TemporaryDirectory() as folder:
        hour = write_recording(Path(folder, "hour.asc"), minutes=60)
        results = {reader: min(measure(reader, hour) for _ in range(REPEATS)) for reader in readers}
        seconds, megabytes = results[OURS]
        print_rows(
            [
                f"One hour at 500 Hz, {hour.stat().st_size / 1e6:.0f} MB",
                "CPU s",
                "Ratio",
                "Peak MB",
            ],
            [[name, s, s / seconds, round(peak)] for name, (s, peak) in results.items()],
        )
        ten_hours = write_recording(Path(folder, "ten.asc"), minutes=600)
        s, peak = min(measure(OURS, ten_hours) for _ in range(REPEATS))
        print_rows(
            ["Ten hours", "CPU s", "Times one hour", "Peak MB", "Times one hour"],
            [[OURS, s, s / seconds, round(peak), peak / megabytes]],
        )


if __name__ == "__main__":
    main()
