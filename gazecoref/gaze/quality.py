"""Data quality per trial, after Dunn et al. (2024), and the choice of one eye of two."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazecoref._util.arrays import Floats, Indices
from gazecoref._util.compiled import compiled
from gazecoref.core.recording import EYES, Recording, estimate_pixels_per_degree, text_array
from gazecoref.core.scanpaths import Scanpaths
from gazecoref.gaze.cleaning import FLAGS, UNTIMED_FLAGS, flagged_fixations

_UNFIXATED_END = 3  # So many last words can be read without a fixation on them.
# The lid's movement parts a blink from its fixations. A longer gap is a pause in the recording.
MAX_BLINK_GAP = 500
_LARGEST_SACCADE = 45  # Degrees. A larger one has left the screen.


def choose_eye(recording: Recording) -> str:
    """Return the eye with the better last validation; else with less data loss; else the right."""
    with_fixations = [eye for eye in EYES if (recording.fixations["eye"] == eye).any()]
    eyes = with_fixations or [eye for eye in EYES if f"x_{eye}" in recording.samples]
    if len(eyes) < 2:
        return eyes[0] if eyes else "right"
    last = recording.validations.groupby("eye")[["error_mean", "error_max"]].last()
    errors = last.reindex(eyes).to_numpy()
    if np.isnan(errors).any():
        errors = np.zeros_like(errors)

    def faults(eye: str) -> tuple[float, ...]:
        # Blinks are the tracker's own record of lost data, and are there without the samples.
        lost_time = _of_eye(recording.blinks, eye)["duration"].sum()
        lost_samples = recording.samples.get(f"x_{eye}", pd.Series()).isna().sum()
        return *errors[eyes.index(eye)], lost_time, lost_samples

    return min(("right", "left"), key=faults)


def trial_eyes(recording: Recording, eye: str, starts: ArrayLike, ends: ArrayLike) -> list[str]:
    """Return `eye` for each trial, but the other one where only that has fixations."""
    other = EYES[1 - EYES.index(eye)]
    own, others = (
        _count_between(_of_eye(recording.fixations, name)["start"], starts, ends)
        for name in (eye, other)
    )
    return np.where((own == 0) & (others > 0), other, eye).tolist()


def near_blink(fixations: pd.DataFrame, blinks: pd.DataFrame) -> NDArray[np.bool_]:
    """Return which fixations come directly before or after a blink.

    Both frames have `start` and `end`, are of one eye and are in time order.
    """
    start, end = fixations["start"].to_numpy(np.float64), fixations["end"].to_numpy(np.float64)
    lid_down, lid_up = blinks["start"].to_numpy(np.float64), blinks["end"].to_numpy(np.float64)
    after = np.searchsorted(np.fmin(start, end), np.fmin(lid_down, lid_up), side="right")
    is_near = np.zeros(len(start), dtype=bool)
    is_near[after[lid_down - np.append(-np.inf, end)[after] <= MAX_BLINK_GAP] - 1] = True
    is_near[after[np.append(start, np.inf)[after] - lid_up <= MAX_BLINK_GAP]] = True
    return is_near


def trial_quality(
    recording: Recording, eye: str | Sequence[str], starts: ArrayLike, ends: ArrayLike
) -> pd.DataFrame:
    """Return the set-up, accuracy, precision, data loss and blinks of each trial.

    `eye` is one for all trials, or one for each. `starts` should be when each trial's recording
    began, so that a drift check or validation just before it counts. Unknown figures are NaN.
    """
    start, end = np.asarray(starts, dtype=np.float64), np.asarray(ends, dtype=np.float64)
    eyes = np.broadcast_to(np.asarray(eye, dtype=str), start.shape)
    figures: dict[str, Floats] = {}
    for name in set(eyes) or ["right"]:
        own = eyes == name
        for column, values in _eye_quality(recording, name, start[own], end[own]).items():
            figures.setdefault(column, np.full(len(start), np.nan))[own] = values
    width, height = recording.metadata.get("screen") or (np.nan, np.nan)
    setup = {
        "tracker": text_array([recording.metadata.get("tracker")] * len(start)),
        "tracker_version": text_array([recording.metadata.get("tracker_version")] * len(start)),
        "eye": text_array(eyes.tolist()),
        "screen_width": float(width),
        "screen_height": float(height),
    }
    return pd.DataFrame(setup | figures)


def _eye_quality(
    recording: Recording, eye: str, start: Floats, end: Floats
) -> dict[str, ArrayLike]:
    blocks, blinks = recording.blocks, _of_eye(recording.blinks, eye)
    recorded = _time_between(blocks["start"], blocks["end"], start, end)
    blink_time = _time_between(blinks["start"], blinks["start"] + blinks["duration"], start, end)
    blink_count = _count_between(blinks["start"], start, end)
    # With no events for this eye, no blink was looked for.
    has_events = len(blinks) > 0 or (recording.fixations["eye"] == eye).any()
    known = 1 if has_events else np.nan
    validations = _of_eye(recording.validations, eye).dropna(subset="error_mean")
    checks = _of_eye(recording.drift_checks, eye).dropna(subset="offset")
    calibrations = _of_eye(recording.calibrations, eye)
    loss, loss_outside_blinks, precision = _sample_figures(recording, eye, start, end)
    saccades = _of_eye(recording.saccades, eye)
    saccades = saccades[saccades["amplitude"] < _LARGEST_SACCADE]
    pixels_per_degree = (
        estimate_pixels_per_degree(saccades) if _in_pixels(blocks["event_units"]) else np.nan
    )
    return {
        "rate": _latest(blocks["start"], blocks["rate"], (start + end) / 2),
        "pixels_per_degree": pixels_per_degree,
        "recorded_time": recorded,
        "calibrations": _count_between(calibrations["time"], -np.inf, start),
        "validation_mean": _latest(validations["time"], validations["error_mean"], start),
        "validation_max": _latest(validations["time"], validations["error_max"], start),
        "drift_offset": _latest(checks["time"], checks["offset"], start),
        "precision_pixels": precision,
        "precision_degrees": precision / pixels_per_degree,
        "data_loss": loss,
        "data_loss_outside_blinks": loss_outside_blinks * known,
        "blinks": blink_count * known,
        "blink_rate": _share(blink_count * 60_000, recorded) * known,
        "blink_share": _share(blink_time, recorded) * known,
    }


def _sample_figures(recording: Recording, eye: str, start: Floats, end: Floats) -> Floats:
    """Return per trial: data loss, the part of it outside blinks, and RMS precision in pixels."""
    samples, blocks = recording.samples, recording.blocks
    figures = np.full((3, len(start)), np.nan)
    if f"x_{eye}" not in samples or samples.empty:
        return figures
    time, x, y = (samples[name].to_numpy() for name in ("time", f"x_{eye}", f"y_{eye}"))
    opens, closes, rate = (blocks[name].to_numpy() for name in ("start", "end", "rate"))
    in_pixels = _in_pixels(blocks["sample_units"])
    fixation_edges = _sample_edges(_of_eye(recording.fixations, eye), time)
    blink_edges = _sample_edges(_of_eye(recording.blinks, eye), time)
    for trial, (first, stop) in enumerate(np.searchsorted(time, np.column_stack([start, end]))):
        if stop <= first:
            continue
        overlap = np.minimum(closes, end[trial]) - np.maximum(opens, start[trial])
        due = np.nansum(overlap.clip(0) * rate / 1000)
        # A block closes a moment after its last sample, which is no loss.
        absent = due - (stop - first)
        absent = absent if absent > 2 * np.count_nonzero(overlap > 0) else 0
        lost = np.count_nonzero(np.isnan(x[first:stop] + y[first:stop]))
        lost_in_blinks, _, _ = _tally(x, y, blink_edges, first, stop)
        figures[:2, trial] = np.array([lost, lost - lost_in_blinks]) + absent
        figures[:2, trial] /= stop - first + absent
        _, steps, squares = _tally(x, y, fixation_edges, first, stop)
        if steps and in_pixels:
            figures[2, trial] = np.sqrt(squares / steps)
    return figures


def _sample_edges(events: pd.DataFrame, time: Floats) -> NDArray[np.intp]:
    """Return each event's first sample and the one after its last, in one ascending array."""
    spans = events[["start", "end"]].to_numpy(np.float64)
    start, end = spans[~np.isnan(spans).any(axis=1)].T
    edges = np.column_stack([np.searchsorted(time, start), np.searchsorted(time, end, "right")])
    return np.maximum.accumulate(edges.ravel())


@compiled
def _tally(x: Floats, y: Floats, edges: Indices, first: int, stop: int) -> tuple[int, int, float]:
    """Count the lost samples within events, and the steps between others, with their squares."""
    lost = steps = 0
    squares = 0.0
    for event in range(np.searchsorted(edges, first) // 2, len(edges) // 2):
        begin, end = max(edges[2 * event], first), min(edges[2 * event + 1], stop)
        if begin >= stop:
            break
        for sample in range(begin, end):
            lost += math.isnan(x[sample] + y[sample])
            if sample > begin:
                square = (x[sample] - x[sample - 1]) ** 2 + (y[sample] - y[sample - 1]) ** 2
                if not math.isnan(square):
                    steps += 1
                    squares += square
    return lost, steps, squares


def fixation_quality(cleaned: pd.DataFrame, trial_count: int) -> pd.DataFrame:
    """Return per trial how many fixations there are, and what cleaning and placing did to them."""
    trial = cleaned["trial_key"].to_numpy(np.int64)

    def count(chosen: ArrayLike) -> NDArray[np.int64]:
        return np.bincount(trial[np.asarray(chosen, dtype=bool)], minlength=trial_count)

    is_kept = (cleaned["flag"] == "").to_numpy()
    line, raw_line = cleaned["line"].to_numpy(), cleaned["raw_line"].to_numpy()
    has_lines = np.where(count(line > 0) > 0, 1, np.nan)
    is_moved = (line != raw_line) & ~cleaned["corrected"].to_numpy()
    kept = count(is_kept)
    return pd.DataFrame(
        {
            "fixations": np.bincount(trial, minlength=trial_count),
            **{f"flagged_{flag}": count(cleaned["flag"] == flag) for flag in FLAGS[1:]},
            "kept_fixations": kept,
            "cut_fixations": count(cleaned["cut"] > 0),
            "corrected_lines": count(cleaned["corrected"]),
            "off_text": _share(count(is_kept & (cleaned["word"].to_numpy() == 0)), kept),
            "moved_line": _share(count(is_kept & is_moved), kept) * has_lines,
        }
    )


def is_unfinished(paths: Scanpaths) -> NDArray[np.bool_]:
    """Tell for each trial whether the reader stopped well before the text's last word."""
    fixations, trials = flagged_fixations(paths), paths.trials
    seen = fixations["word"].where(fixations["flag"].isin(["", *UNTIMED_FLAGS]), 0)
    furthest = np.zeros(len(trials), np.int32)
    np.maximum.at(furthest, paths.rows_of(fixations), seen.to_numpy(np.int32))
    last = trials["layout"].map({key: len(own.boxes) for key, own in paths.layouts.items()})
    if len(paths.labels):
        last = last.fillna(trials["document"].map(paths.labels.groupby("document")["word"].max()))
    return (last.astype(float) - furthest > _UNFIXATED_END).to_numpy()


def region_flags(paths: Scanpaths, regions: pd.DataFrame) -> dict[str, Any]:
    """Return `blink`, `starts_past` and `unfinished` for regions, whose `trial_key` is a row."""
    fixations, count = flagged_fixations(paths), len(paths.trials)
    trial, word = paths.rows_of(fixations), fixations["word"].to_numpy(np.int64)
    own, first, last = (regions[n].to_numpy() for n in ("trial_key", "first_word", "last_word"))
    is_read = fixations["flag"].isin(["", *UNTIMED_FLAGS]).to_numpy() & (word > 0)
    opening = np.zeros(count, np.int64)
    read_trials, firsts = np.unique(trial[is_read], return_index=True)
    opening[read_trials] = word[is_read][firsts]

    near_blink = fixations["near_blink"].to_numpy(float, na_value=np.nan)
    knows_blinks = np.bincount(trial, ~np.isnan(near_blink), count) > 0
    # A blink often leaves only a short piece of a fixation.
    is_blink = (near_blink == 1) & (is_read | fixations["flag"].isin(["short", "merged"]))
    words = max(word.max(initial=0), last.max(initial=0)) + 1
    blinks, before = np.sort((trial * words + word)[is_blink]), own * np.int64(words)
    has_blink = blinks.searchsorted(before + last, "right") > blinks.searchsorted(before + first)
    return {
        "blink": pd.arrays.IntegerArray(has_blink.view(np.int8), ~knows_blinks[own]),
        "starts_past": (opening[own] > last).view(np.int8),
        "unfinished": is_unfinished(paths)[own].view(np.int8),
    }


def _in_pixels(units: pd.Series) -> bool:
    return not units.isin(["href", "raw"]).any()


def _of_eye(table: pd.DataFrame, eye: str) -> pd.DataFrame:
    is_own = table["eye"].array == eye
    return table if is_own.all() else table[is_own]


def _share(part: ArrayLike, whole: ArrayLike) -> Floats:
    return np.divide(part, np.where(np.greater(whole, 0), whole, np.nan))


def _count_between(times: pd.Series, starts: ArrayLike, ends: ArrayLike) -> NDArray[np.intp]:
    ordered = np.sort(times.to_numpy(np.float64))
    return np.searchsorted(ordered, ends, side="right") - np.searchsorted(ordered, starts)


def _time_between(opens: pd.Series, closes: pd.Series, start: Floats, end: Floats) -> Floats:
    """Return how much of each trial the spans cover. The spans do not overlap each other."""
    spans = np.column_stack([opens, closes]).astype(np.float64)
    spans = spans[spans[:, 1] >= spans[:, 0]]
    if not len(spans):
        return np.zeros(len(start))
    edges = np.maximum.accumulate(spans[np.argsort(spans[:, 0])].ravel())
    covered = np.cumsum(np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2))
    return np.interp(end, edges, covered) - np.interp(start, edges, covered)


def _latest(times: pd.Series, values: pd.Series, moments: Floats) -> Floats:
    """Return the last value at or before each moment."""
    order = np.argsort(times.to_numpy(), kind="stable")
    place = np.searchsorted(times.to_numpy()[order], moments, side="right")
    return np.append(np.nan, values.to_numpy(np.float64)[order])[place]
