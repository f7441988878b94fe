"""Puts a fixation table's rows in time order, or finds that they cannot be."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.errors import warn
from gazecoref.io.tables import numbers, refuse_rows

_MAX_OVERLAPPING_SHARE = 0.25


def time_order(
    table: pd.DataFrame, fixations: pd.DataFrame, trial: NDArray[np.int64]
) -> NDArray[np.intp] | None:
    """Return the rows in the order that puts each trial's in time order; None if they are.

    Sorting is safe only if the result is one timeline. Two readings on clocks that each start
    at 0 would be shuffled into each other, and are told by their fixations overlapping.
    """
    if "start" in fixations and fixations["start"].notna().any():
        column, time = "start", fixations["start"].to_numpy()
        length = fixations["duration"].to_numpy()
    elif "order" in table:
        column, time = "order", numbers(table, "order", allow_missing=True)
        length = np.ones(len(time))
    else:
        _warn_of_split_trials(table, trial)
        return None
    rows = np.argsort(trial, kind="stable")
    timed = rows[~np.isnan(time[rows])]
    same_trial = trial[timed[1:]] == trial[timed[:-1]]
    steps_back = _marked(timed[1:], same_trial & (np.diff(time[timed]) < 0), len(time))
    disordered = np.isin(trial, trial[steps_back])
    if steps_back.any():
        complaint = "and its trial's rows are out of time order. Sort them, or fill it in."
        refuse_rows(table, disordered & np.isnan(time), column, complaint)
        timed = timed[np.lexsort((time[timed], trial[timed]))]
    step = np.diff(time[timed])
    overlaps = _marked(timed[1:], same_trial & (step < length[timed[:-1]] / 2), len(time))
    refuse_rows(
        table,
        steps_back & np.isin(trial, trial[overlaps]),
        column,
        "earlier than in the row before. If the document was read twice, add a column `trial`; "
        "for two eyes, a column `eye`; if each page has its own clock, use one for the trial.",
    )
    if overlaps.sum() <= _MAX_OVERLAPPING_SHARE * same_trial.sum():
        overlaps = _marked(timed[1:], same_trial & (step == 0), len(time))
    refuse_rows(
        table,
        overlaps,
        column,
        "before the previous fixation has ended. Give times in milliseconds, remove repeated "
        "rows, and tell two eyes apart by a column `eye`.",
    )
    if not steps_back.any():
        _warn_of_split_trials(table, trial)
        return None
    order = np.arange(len(time))
    order[rows[disordered[rows]]] = timed[disordered[timed]]
    return order


def _marked(rows: NDArray[np.intp], chosen: NDArray[np.bool_], count: int) -> NDArray[np.bool_]:
    marks = np.zeros(count, dtype=bool)
    marks[rows[chosen]] = True
    return marks


def _warn_of_split_trials(table: pd.DataFrame, trial: NDArray[np.int64]) -> None:
    """Without a trial column, rows that stand apart may be a second reading."""
    resumed = np.flatnonzero(
        (np.diff(trial) != 0) & (trial[1:] <= np.maximum.accumulate(trial)[:-1])
    )
    if resumed.size and "trial" not in table and "eye" not in table:
        row = resumed[0] + 1
        warn(
            f"{table.attrs['path']}, {table.index.name} {table.index[row]}: participant "
            f"{table['participant'].iloc[row]} returns to document {table['document'].iloc[row]} "
            "after other rows. All these rows count as one reading; if there were two, add a "
            "column `trial`."
        )
