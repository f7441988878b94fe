"""A recording's trials and their variables, from the marks that experiment programs send."""

import re
from collections.abc import Container, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.errors import InputError
from gazecoref.messages import Messages

MAX_VARIABLE_CELLS = 20_000_000
TRIAL_COLUMNS = (
    *("trial", "trial_id", "start", "end", "result", "complete", "recording_start"),
    *("first_message", "last_message"),
)

# In order of preference: Experiment Builder and EyeTrack, then OpenSesame and PyGaze.
_START_MARKS = ("TRIALID", "start_trial")
_END_MARKS = ("TRIAL_RESULT", "!V TRIAL_RESULT", "stop_trial", "end_trial")
_OUTCOME_MARKS = ("TRIAL OK", "TRIAL ABORTED", "TRIAL ERROR", "TRIAL REPEATED")
_RESULT = re.compile(r"(?:!V )?TRIAL_RESULT\s+(-?[0-9]{1,15})\b")
_VARIABLE = re.compile(r"(?:!V\s+TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL)
_VARIABLE_LIST = re.compile(r"(?:!V\s+)?TRIAL_VAR_(LABELS|DATA)\s(.*)", re.DOTALL)
_EYETRACK_ID = re.compile(
    r"(?P<trial_type>[A-Z])(?P<condition>[0-9]+)I(?P<item>[0-9]+)D(?P<dependent>[0-9]+)"
)

Rows = NDArray[np.int64]
Times = NDArray[np.float64]


def find_trials(messages: Messages, stamps: Times, blocks: pd.DataFrame) -> pd.DataFrame:
    """Return the table that `Recording.trials` describes. `stamps` are the times as written."""
    variables = list(_variables(messages))
    for mark in _START_MARKS:
        if rows := _marked(messages, mark):
            ids = [messages.texts[row][len(mark) :].lstrip(" \t:=") for row in rows]
            first = np.array(rows, dtype=np.int64)
            after = np.append(first[1:], len(stamps))
            start = messages.times[first]
            end, complete = _marked_ends(messages, first, after, blocks)
            break
    else:
        ids = [""] * len(blocks)
        start, end = blocks["start"].to_numpy(), blocks["end"].to_numpy()
        complete = blocks["complete"].to_numpy()
        first, after = _messages_of_blocks(stamps, start, end, [row for row, _, _ in variables])

    result = np.full(len(first), np.nan)
    for row, found in reversed(list(messages.matching(_RESULT, *_END_MARKS))):
        if (trial := _trial_of(row, first)) >= 0:
            result[trial] = int(found[1])
    numbers = np.arange(1, len(first) + 1)
    names = pd.array([text or str(number) for number, text in enumerate(ids, 1)], dtype="str")
    recording_start = _recording_starts(start, end, blocks)
    own = (numbers, names, start, end, result, complete, recording_start, first, after - 1)
    columns = dict(zip(TRIAL_COLUMNS, own, strict=True))
    for name, values in _variable_columns(variables, ids, first).items():
        columns[free_name(name, columns)] = pd.array(values, dtype="str")
    return pd.DataFrame(columns)


def free_name(variable: str, taken: Container[str]) -> str:
    """Return a trial variable's column name, with `var_` before it if another column has it."""
    while variable in taken:
        variable = f"var_{variable}"
    return variable


def _marked(messages: Messages, *marks: str) -> list[int]:
    """Return the rows that start with a mark as a whole word: `start_trial_loop` is none."""
    whole_word = re.compile(f"(?:{'|'.join(marks)})(?![A-Za-z_])")
    return [row for row, _ in messages.matching(whole_word, *marks)]


def _trial_of(row: int, first: Rows) -> int:
    return int(first.searchsorted(row, side="right")) - 1


def _marked_ends(
    messages: Messages, first: Rows, after: Rows, blocks: pd.DataFrame
) -> tuple[Times, NDArray[np.bool_]]:
    """End each trial at its first end mark, or else where the next trial or the file does."""
    last_time = np.nanmax(np.append(blocks["end"].to_numpy(), messages.times[first[-1] :]))
    unmarked_end = np.append(messages.times[first[1:]], last_time)
    marks = _marked(messages, *_END_MARKS) or _marked(messages, *_OUTCOME_MARKS)
    if marks:
        mark = np.array([*marks, after[-1]])[np.searchsorted(marks, first)]
        complete = mark < after
        end = np.where(complete, messages.times[np.minimum(mark, after - 1)], unmarked_end)
    else:
        # This program never marks an end, so only a recording that breaks off shows a loss.
        end, complete = unmarked_end, np.ones(len(first), dtype=bool)
        complete[-1] = blocks["complete"].iloc[-1:].all()
    return np.maximum(end, messages.times[first]), complete


def _messages_of_blocks(
    stamps: Times, start: Times, end: Times, variable_rows: list[int]
) -> tuple[Rows, Rows]:
    """Share out the messages between blocks.

    Variables close the block before them, and the rest prepares the next one. If variables
    precede the first block and none follows the last, they too belong to the next block.
    """
    if not len(start):
        return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    clock = np.maximum.accumulate(stamps)
    opens = np.searchsorted(clock, start)
    after = np.minimum(np.searchsorted(clock, end, side="right")[:-1], opens[1:])
    if variable_rows and not (variable_rows[0] < opens[0] and clock[variable_rows[-1]] <= end[-1]):
        latest = np.array([-1, *variable_rows])[np.searchsorted(variable_rows, opens[1:])]
        after = np.maximum(after, latest + 1)
    after = np.maximum.accumulate(np.append(after, len(stamps)))
    return np.append(0, after[:-1]), after


def _recording_starts(start: Times, end: Times, blocks: pd.DataFrame) -> Times:
    ordered = blocks.sort_values("start", kind="stable")
    block = np.searchsorted(np.maximum.accumulate(ordered["end"].to_numpy()), start, side="right")
    begins = np.maximum(np.append(ordered["start"].to_numpy(), np.inf)[block], start)
    return np.where((begins < end) | (begins == start), begins, np.nan)


def _variables(messages: Messages) -> Iterator[tuple[int, str, str]]:
    """Yield row, name and value. Older programs send the names once and the values as a list."""
    labels: list[str] = []
    for row in messages.starting("!V", "var", "TRIAL_VAR_"):
        if found := _VARIABLE.match(messages.texts[row]):
            yield row, found[1], found[2]
        elif found := _VARIABLE_LIST.match(messages.texts[row]):
            if found[1] == "LABELS":
                labels = found[2].split()
            else:
                values = found[2].split(maxsplit=len(labels) - 1)
                yield from ((row, name, value) for name, value in zip(labels, values, strict=False))


def _variable_columns(
    variables: list[tuple[int, str, str]], ids: list[str], first: Rows
) -> dict[str, list[str | None]]:
    """Return each variable's last value in each trial, and the parts of EyeTrack's ids."""
    cells: dict[str, dict[int, str]] = {}
    for trial, text in enumerate(ids):
        if found := _EYETRACK_ID.fullmatch(text):
            for name, value in found.groupdict().items():
                cells.setdefault(name, {})[trial] = value
    trials = first.searchsorted([row for row, _, _ in variables], side="right") - 1
    for trial, (_, name, value) in zip(trials.tolist(), variables, strict=True):
        if trial >= 0:
            cells.setdefault(name, {})[trial] = value
    if len(cells) * len(ids) > MAX_VARIABLE_CELLS:
        raise InputError(
            f"{len(ids):,} trials with {len(cells):,} variables are over the limit of "
            f"{MAX_VARIABLE_CELLS:,} values. Use the same variable names in every trial."
        )
    return {name: list(map(values.get, range(len(ids)))) for name, values in cells.items()}
