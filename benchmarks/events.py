"""How well `detect_events` agrees with the tracker's own events, sample by sample.

python -m benchmarks.events
"""

import warnings

import numpy as np
from sklearn.metrics import cohen_kappa_score

import gazecoref
from benchmarks.timing import SHARED, print_rows

# The defaults were chosen on these files alone. The last two are not reading; they add 250 Hz.
TUNING = [
    "asc/reading_eyetrack_devs_left.asc.xz",
    "asc/reading_eyetrack_sideeye.asc.xz",
    "asc/reading_eb_almadi_001.asc.xz",
    "asc/reading_eb_bino_remote500.asc.xz",
    "asc/mono250.asc.xz",
    "asc/remote250_crlf.asc.xz",
]
HELD_OUT = [
    "edf/reading_moby_dick.edf",
    "asc/reading_eyetrack_devs_right.asc.xz",
    "asc/reading_eyetrack_oz_multiline.asc.xz",
    "asc/reading_eb_almadi_002.asc.xz",
    "asc/reading_eb_almadi_007.asc.xz",
    "asc/reading_opensesame_bino.asc.xz",
    "asc/reading_aloud_bino250_crlf.asc.xz",
]
NONE, FIXATION, SACCADE, AROUND_BLINK, BLINK = range(5)


def labels(recording: gazecoref.Recording) -> np.ndarray:
    """Return the kind of event that each sample of each recorded eye lies in."""
    times = recording.samples["time"].to_numpy()
    found = []
    for eye in ("left", "right"):
        if f"x_{eye}" not in recording.samples:
            continue
        kinds = np.full(len(times), NONE)
        tables = {BLINK: recording.blinks, FIXATION: recording.fixations}
        for kind, table in (tables | {SACCADE: recording.saccades}).items():
            own = table[table["eye"] == eye]
            firsts, stops = (
                times.searchsorted(own["start"]),
                times.searchsorted(own["end"], "right"),
            )
            for first, stop in zip(firsts, stops, strict=True):
                part = kinds[first:stop]
                part[part == NONE] = AROUND_BLINK if kind == SACCADE and BLINK in part else kind
        found.append(kinds)
    return np.concatenate(found)


def kappas(tracker: np.ndarray, ours: np.ndarray) -> tuple[float, float]:
    """Return kappa over fixation, saccade and blink, and that away from the tracker's blinks."""
    theirs, ours = (np.where(kinds == AROUND_BLINK, SACCADE, kinds) for kinds in (tracker, ours))
    subsets = tracker != NONE, np.isin(tracker, (FIXATION, SACCADE))
    overall, strict = (cohen_kappa_score(theirs[rows], ours[rows]) for rows in subsets)
    return overall, strict


def main() -> None:
    warnings.simplefilter("ignore", gazecoref.InputWarning)
    header = ["Hz", "Kappa", "Kappa without blinks", "Tracker's fixations", "Ours"]
    for title, names in (("Tuning file", TUNING), ("Held-out file", HELD_OUT)):
        rows = []
        for name in names:
            recording = gazecoref.read(SHARED / "data" / name)
            detected = gazecoref.detect_events(recording)
            sampled = recording.fixations["end"].isin(recording.samples["time"])
            scores = kappas(labels(recording), labels(detected))
            rate = int(recording.blocks["rate"].max())
            rows.append([name, rate, *scores, sampled.sum(), len(detected.fixations)])
        means = np.mean([row[2:4] for row in rows], axis=0).tolist()
        print_rows([title, *header], [*rows, ["mean", "", *means, "", ""]])


if __name__ == "__main__":
    main()
