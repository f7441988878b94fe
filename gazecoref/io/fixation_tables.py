"""Fixation tables from any tracker or corpus, and Data Viewer's fixation reports."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.errors import InputError, warn
from gazecoref.io import dataviewer
from gazecoref.io.fixation_order import time_order
from gazecoref.io.named_columns import OTHER_PARTICIPANT_HEADINGS, read_named_columns
from gazecoref.io.source import StrPath
from gazecoref.io.tables import (
    identifiers,
    missing_columns,
    named_in_header,
    numbers,
    refuse_rows,
    texts,
    whole_numbers,
)

_NAMES = (
    *("participant", "document", "duration", "start", "x", "y", "word", "label", "page"),
    *("trial", "eye", "end", "order"),
)
_OTHER_HEADINGS = {
    "participant": OTHER_PARTICIPANT_HEADINGS,
    "duration": ["duration_ms"],
    "start": ["start_ms"],
    "end": ["end_ms"],
}
HEADINGS = {
    name: [name, *dataviewer.FIXATION_HEADINGS.get(name, []), *_OTHER_HEADINGS.get(name, [])]
    for name in _NAMES
}
# A report's own trial number is the order of presentation; a variable `trial` need not be.
HEADINGS["trial"].reverse()
# What a study works out anew, should a table be one of its own results.
_DERIVED = {
    *("recording", "line", "raw_line", "y_corrected", "character", "mention"),
    *("near_blink", "flag", "merged_duration", "pupil"),
}
_EYES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_USUAL_DURATION = (10, 20_000)  # The median in ms; seconds and microseconds fall far outside.


def holds_fixations(path: StrPath, columns: Mapping[str, str]) -> bool:
    """Return whether a file has the header of a fixation table, unlike a log or a list."""
    try:
        found = named_in_header(path, HEADINGS | {name: [own] for name, own in columns.items()})
    except InputError:
        return False
    return bool(found & {"duration", "end"} and found & {"word", "x"})


def read_fixation_table(
    path: StrPath,
    *,
    columns: Mapping[str, str] = MappingProxyType({}),
    document_per_trial: bool = False,
) -> pd.DataFrame:
    """Return the fixations of a table or of a Data Viewer report, each trial's in time order.

    The columns are `participant`, `document` and `duration` (ms); those that the file has of
    `start`, `x`, `y`, `word` (from 1; 0 for none), `label`, `page`, `trial` and `eye`; and, as
    text, the trial variables: every other column that never changes within a trial.

    `columns` maps these names to the file's headings: `{"document": "item"}`. `"book + page"`
    joins two columns, and `""` ignores one. With `document_per_trial`, each trial of a table that
    names no document is one of its own.
    """
    table = read_named_columns(
        path,
        HEADINGS,
        columns,
        required=["participant", "document"],
        setting="columns",
        document_per_trial=document_per_trial,
    )
    if not ("word" in table or ("x" in table and "y" in table)):
        if "IA_ID" in table:
            raise InputError(
                f"{path}: is an interest area report, which holds no fixations. In study.toml, "
                "name it as `boxes`, and a fixation report as `recordings`."
            )
        raise _lacking(table, "word, or x and y", "CURRENT_FIX_INTEREST_AREA_ID")
    ids = {name: identifiers(table, name) for name in ("participant", "document")}
    fixations = pd.DataFrame(ids | {"duration": _durations(table)})
    for name in ("start", "x", "y"):
        if name in table:
            fixations[name] = numbers(table, name, allow_missing=True)
    _refuse_screen_fractions(fixations, path)
    if "word" in table:
        fixations["word"] = _words(table)
    if "label" in table:
        labels = texts(table, "label", allow_empty=True)
        fixations["label"] = labels.where(fixations["word"] > 0, "") if "word" in table else labels
    if "page" in table:
        fixations["page"] = whole_numbers(table, "page", missing=0)
    if "trial" in table:
        fixations["trial"] = _trial_numbers(table, ids["participant"])
    if "eye" in table:
        fixations["eye"] = _eyes(table)
    keys = [name for name in ("participant", "document", "trial", "eye") if name in fixations]
    trial = fixations.groupby(keys, sort=False).ngroup().to_numpy()
    if "word" in table and "page" in table:
        _refuse_words_by_page(table, fixations, trial)
    fixations = pd.concat([fixations, *_trial_variables(table, trial)], axis="columns")
    order = time_order(table, fixations, trial)
    fixations.attrs = {}
    return (fixations if order is None else fixations.iloc[order]).reset_index(drop=True)


def _lacking(table: pd.DataFrame, names: str, in_reports: str) -> InputError:
    fix = f"Name it under [columns] in study.toml or, in Data Viewer, export {in_reports}."
    return missing_columns(table.attrs["path"], names, table.attrs["header"], fix)


def _durations(table: pd.DataFrame) -> NDArray[np.float64]:
    path = table.attrs["path"]
    if "duration" in table:
        column, durations = "duration", numbers(table, "duration")
        usual = np.median(durations)
    elif "start" in table and "end" in table:
        start, end = numbers(table, "start"), numbers(table, "end")
        is_report = dataviewer.is_own_column(table.attrs["headings"]["end"])
        column, usual = "end", np.median(end - start)
        durations = dataviewer.inclusive_durations(start, end) if is_report else end - start
    else:
        raise _lacking(table, "duration", "CURRENT_FIX_DURATION")
    refuse_rows(table, durations < 0, column, "so the fixation ends before it starts. Correct it.")
    if not _USUAL_DURATION[0] <= usual <= _USUAL_DURATION[1]:
        unit = "seconds" if usual < _USUAL_DURATION[0] else "microseconds"
        raise InputError(
            f"{path}: the median duration is {usual:g}, which looks like {unit}. "
            "Give durations and times in milliseconds."
        )
    return durations


def _refuse_screen_fractions(fixations: pd.DataFrame, path: StrPath) -> None:
    if "x" in fixations and "y" in fixations:
        reach = np.maximum(fixations["x"].abs(), fixations["y"].abs())
        if reach.median() <= 1 and reach.max() > 0:
            raise InputError(
                f"{path}: x and y look like fractions of the screen. "
                "Give them in pixels from its top left corner."
            )


def _words(table: pd.DataFrame) -> NDArray[np.int64]:
    is_list = table.attrs["headings"]["word"].upper() == dataviewer.AREA_LIST
    if is_list or dataviewer.AREA_LIST in table:
        lists = texts(table, "word" if is_list else dataviewer.AREA_LIST, allow_empty=True)
        if overlapping := lists.str.contains(",", regex=False).sum():
            warn(
                f"{table.attrs['path']}: {overlapping:,} fixations lie in several areas. They "
                "count for the first, whereas Data Viewer's own measures count them for each."
            )
        if is_list:
            table["word"] = dataviewer.first_listed_area(lists)
    refuse_rows(
        table,
        numbers(table, "word", allow_missing=True) < 1,
        "word",
        "but words count from 1. If yours count from 0, add 1 to them all; "
        "if this means off the text, leave the cell empty.",
    )
    return whole_numbers(table, "word", missing=0)


def _refuse_words_by_page(
    table: pd.DataFrame, fixations: pd.DataFrame, trial: NDArray[np.int64]
) -> None:
    page = fixations["page"].where((fixations["word"] > 0) & (fixations["page"] > 0))
    refuse_rows(
        table,
        page > page.groupby([trial, fixations["word"]]).transform("min"),
        "word",
        "which an earlier page has too. Number the words through all pages of a document.",
    )


def _trial_numbers(table: pd.DataFrame, participant: pd.Series) -> NDArray[np.int64]:
    """Return the trials' own numbers or, if they have names, their order in the file."""
    try:
        return whole_numbers(table, "trial", minimum=0)
    except InputError:
        table["trial_id"] = names = texts(table, "trial")
    seen = pd.Series(names.groupby([participant, names], sort=False).ngroup())
    return seen.groupby(participant).rank(method="dense").to_numpy(np.int64)


def _eyes(table: pd.DataFrame) -> pd.Series:
    """Return `left` or `right`; a table that names its eyes otherwise, as `0`, keeps that."""
    codes, names = texts(table, "eye", allow_empty=True).factorize()
    is_known = names.str.lower().isin(_EYES)
    refuse_rows(table, is_known.any() & ~is_known[codes], "eye", "not left or right. Correct it.")
    eyes = pd.array([_EYES.get(name.lower(), name) for name in names], dtype="str")
    return pd.Series(eyes.take(codes), index=table.index)


def _trial_variables(table: pd.DataFrame, trial: NDArray[np.int64]) -> list[pd.Series]:
    first_row = np.empty(trial.max() + 1, dtype=np.int64)
    first_row[trial[::-1]] = np.arange(len(trial))[::-1]
    variables = []
    for name, cells in table.items():
        if name in HEADINGS or name in _DERIVED or dataviewer.is_own_column(name):
            continue
        if cells.dtype == object and not cells.map(pd.api.types.is_scalar).all():
            continue
        codes = cells.factorize()[0]
        changes = np.flatnonzero(codes != codes[first_row][trial])
        if not changes.size:
            values = texts(table, name, allow_empty=True)
            variables.append(values.mask(values.isin(["", "."])))
        elif len(pd.unique(trial[changes])) <= len(first_row) / 2:
            warn(
                f"{table.attrs['path']}, {table.index.name} {table.index[changes[0]]}: {name} "
                "changes within a trial, so it is left out of the trial variables. Correct the "
                "cell or, if this is a second reading, add a column `trial`."
            )
    return variables
