"""Reading measures for words, mentions and other regions, for all trials at once.

"Earlier" and "later" are order in the text. As in Data Viewer, a fixation off the text ends a
run, adds nothing to go-past time, and neither starts nor receives a regression.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Conventions = Literal["literature", "dataviewer"]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MAX_SCANNED_CELLS = 1 << 22


def region_measures(
    kept: pd.DataFrame,
    regions: pd.DataFrame,
    *,
    conventions: Conventions = "literature",
    labels: Sequence[Sequence[str]] | None = None,
) -> pd.DataFrame:
    """Return `regions` with the reading measures of each row.

    `kept` has `trial_key`, `word` (0 off the text), `duration` and perhaps `character`, in order of
    trial and time. `regions` has `trial_key`, `first_word` and `last_word`; they may overlap.
    `labels[trial_key]`, a trial's words, gives landing positions beyond a region's first word.

    The literature's first-pass measures are missing for a skipped region. Data Viewer fills them
    from the first run, even if that came by regression.
    """
    if conventions not in ("literature", "dataviewer"):
        raise ValueError(f"conventions must be 'literature' or 'dataviewer', not {conventions!r}.")
    visits = _Visits(kept, regions)
    if conventions == "dataviewer":
        measures = _dataviewer_measures(visits)
    else:
        measures = _literature_measures(visits)
        measures["landing_position"] = _landing_positions(visits, kept, regions, labels)
    return pd.concat([regions, pd.DataFrame(measures, index=regions.index, copy=False)], axis=1)


class _Visits:
    """Every pair of a region and a fixation on it, by region and then by time.

    A word's *place* numbers it across all trials, so that order in the text and order of the
    trials are one order, and no search runs on into the next trial.
    """

    def __init__(self, kept: pd.DataFrame, regions: pd.DataFrame) -> None:
        trial, word = (kept[name].to_numpy(np.int64) for name in ("trial_key", "word"))
        if (np.diff(trial) < 0).any():
            raise ValueError("The fixations must be in order of trial_key, then of time.")
        first, last = (regions[name].to_numpy(np.int64) for name in ("first_word", "last_word"))
        if ((first < 1) | (last < first)).any():
            raise ValueError("A region needs 1 <= first_word <= last_word; words count from 1.")
        stride = max(word.max(initial=0), last.max(initial=0)) + 1
        region_offset = regions["trial_key"].to_numpy(np.int64) * stride
        self.place, self.last_place = trial * stride + word, region_offset + last
        self.on_text_duration = kept["duration"].to_numpy(np.float64) * (word > 0)

        by_place = np.argsort(self.place, kind="stable")
        ordered = self.place[by_place]
        low = np.searchsorted(ordered, region_offset + first)
        self.count = np.searchsorted(ordered, self.last_place, side="right") - low
        self.is_fixated = self.count > 0
        self.region = np.repeat(np.arange(len(regions)), self.count)
        opening = np.cumsum(self.count) - self.count
        self.fixation = by_place[np.arange(len(self.region)) + (low - opening)[self.region]]
        if (last > first).any():
            self.fixation = np.sort(self.region * len(word) + self.fixation) - self.region * len(
                word
            )
        self.duration = self.on_text_duration[self.fixation]
        self.is_first = np.diff(self.region, prepend=-1) > 0
        self.first_fixation = np.zeros(len(regions), np.int64)
        self.first_fixation[self.is_fixated] = self.fixation[self.is_first]

        self.opens_run = self.is_first | (np.diff(self.fixation, prepend=0) != 1)
        runs_so_far = np.cumsum(self.opens_run)
        self.run = runs_so_far - runs_so_far[opening[self.region]] + 1
        furthest = np.maximum.accumulate(self.place)[self.fixation]
        self.before_later_words = furthest <= self.last_place[self.region]
        self.has_first_pass = self.number(self.before_later_words) > 0

        same_trial = np.diff(trial) == 0
        previous_word = np.append(0, word[:-1] * same_trial)[self.fixation]
        next_word = np.append(word[1:] * same_trial, 0)[self.fixation]
        self.comes_from_later = previous_word > last[self.region]
        self.leaves_for_earlier = (next_word > 0) & (next_word < first[self.region])

    def number(self, chosen: Flags) -> Integers:
        """Return per region how many of its fixations are chosen."""
        return np.bincount(self.region[chosen], minlength=len(self.count))

    def time(self, chosen: Flags | slice = slice(None)) -> Floats:
        """Return per region the summed duration of its chosen fixations."""
        sums = np.bincount(self.region[chosen], self.duration[chosen], minlength=len(self.count))
        return sums.astype(np.float64, copy=False)

    def go_past(self, wanted: Flags) -> tuple[Floats, Floats]:
        """Return go-past and selective go-past time from the first fixation; NaN if not wanted."""
        stop = self.first_fixation.copy()
        stop[wanted] = _next_above(self.place, stop[wanted], self.last_place[wanted])
        elapsed = np.append(0, np.cumsum(self.on_text_duration))
        # The rounding takes off what a long running sum adds to fractional durations.
        path = np.round(elapsed[stop] - elapsed[self.first_fixation], 4)
        return _only(path, wanted), _only(self.time(self.fixation < stop[self.region]), wanted)


def _next_above(values: Integers, starts: Integers, limits: Integers) -> Integers:
    """Return the first position after each start whose value exceeds its limit, or the end."""
    padded = np.append(values, np.iinfo(np.int64).max)
    position = starts + 1
    active = np.flatnonzero(padded[position] <= limits)
    width = 2
    while active.size:
        ahead = np.minimum(position[active, None] + np.arange(1, width + 1), len(values))
        is_above = padded[ahead] > limits[active, None]
        is_found = is_above.any(axis=1)
        position[active] += np.where(is_found, is_above.argmax(axis=1) + 1, width)
        active = active[~is_found]
        width = max(1, min(2 * width, _MAX_SCANNED_CELLS // (active.size + 1)))
    return position


def _only(times: Floats, known: Flags) -> Floats:
    return np.where(known, times, np.nan)


def _counts(counts: NDArray[Any], known: Flags) -> pd.arrays.IntegerArray:
    kind = np.int8 if counts.dtype == bool else np.int32
    return pd.arrays.IntegerArray(counts.astype(kind), ~known)


def _literature_measures(visits: _Visits) -> dict[str, Any]:
    passed, fixated = visits.has_first_pass, visits.is_fixated
    in_first_pass = (visits.run == 1) & visits.before_later_words
    first_pass_count = visits.number(in_first_pass)
    first_fixation = _only(visits.time(visits.is_first), passed)
    runs = visits.number(visits.opens_run)
    is_reread = visits.count > first_pass_count
    go_past, selective_go_past = visits.go_past(passed)
    measures = {
        "fixation_count": visits.count.astype(np.int32),
        "run_count": runs.astype(np.int32),
        "skip": (~passed).astype(np.int8),
        "first_fixation": first_fixation,
        "single_fixation": _only(first_fixation, first_pass_count == 1),
        "gaze_duration": _only(visits.time(in_first_pass), passed),
        "first_pass_count": _counts(first_pass_count, passed),
        "go_past": go_past,
        "selective_go_past": selective_go_past,
        "second_pass": _only(visits.time(visits.run == 2), runs > 1),
        "rereading": _only(visits.time(~in_first_pass), is_reread),
        "reread": is_reread.astype(np.int8),
        "total_time": _only(visits.time(), fixated),
    }
    for name, count in _regressions(visits).items():
        known = passed if name == "regression_out" else fixated
        measures |= {name: _counts(count > 0, known), f"{name}_count": _counts(count, known)}
    return measures


def _regressions(visits: _Visits) -> dict[str, Integers]:
    return {
        "regression_out": visits.number(visits.leaves_for_earlier & visits.before_later_words),
        "regression_out_full": visits.number(visits.leaves_for_earlier),
        "regression_in": visits.number(visits.comes_from_later),
    }


def _dataviewer_measures(visits: _Visits) -> dict[str, Any]:
    fixated, runs = visits.is_fixated, visits.number(visits.opens_run)
    path, selective_path = visits.go_past(fixated)
    measures = {
        "IA_DWELL_TIME": visits.time(),
        "IA_FIXATION_COUNT": visits.count.astype(np.int32),
        "IA_RUN_COUNT": runs.astype(np.int32),
        "IA_SKIP": (~visits.has_first_pass).astype(np.int8),
        "IA_FIRST_FIX_PROGRESSIVE": _counts(visits.has_first_pass, fixated),
        "IA_FIRST_FIXATION_DURATION": _only(visits.time(visits.is_first), fixated),
        "IA_REGRESSION_PATH_DURATION": path,
        "IA_SELECTIVE_REGRESSION_PATH_DURATION": selective_path,
    }
    for name, run in (("FIRST", 1), ("SECOND", 2), ("LAST", runs[visits.region])):
        in_run = visits.run == run
        count = visits.number(in_run)
        measures[f"IA_{name}_RUN_DWELL_TIME"] = _only(visits.time(in_run), count > 0)
        measures[f"IA_{name}_RUN_FIXATION_COUNT"] = _counts(count, count > 0)
    for name, count in _regressions(visits).items():
        measures[f"IA_{name.upper()}"] = _counts(count > 0, fixated)
        measures[f"IA_{name.upper()}_COUNT"] = _counts(count, fixated)
    return measures


def _landing_positions(
    visits: _Visits,
    kept: pd.DataFrame,
    regions: pd.DataFrame,
    labels: Sequence[Sequence[str]] | None,
) -> Floats:
    """Return the character of the first pass's first fixation, counted through the region."""
    positions = np.full(len(regions), np.nan)
    if "character" not in kept:
        return positions
    rows = np.flatnonzero(visits.has_first_pass)
    fixation = visits.first_fixation[rows]
    positions[rows] = kept["character"].to_numpy(np.float64)[fixation]
    word, first = kept["word"].to_numpy()[fixation], regions["first_word"].to_numpy()[rows]
    later = np.flatnonzero((word > first) & ~np.isnan(positions[rows]))
    trial = regions["trial_key"].to_numpy()[rows[later]]
    spans = zip(trial.tolist(), first[later].tolist(), word[later].tolist(), strict=True)
    positions[rows[later]] += [
        np.nan if labels is None else len(" ".join(labels[key][opening - 1 : landing - 1])) + 1
        for key, opening, landing in spans
    ]
    return positions
