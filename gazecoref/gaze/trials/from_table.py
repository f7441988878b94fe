"""Trials from a fixation table or a Data Viewer report."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from gazecoref.core.scanpaths import (
    FIXATIONS,
    FROM_TABLE,
    TRIALS,
    Scanpaths,
    check_trial_count,
    new_trial_keys,
    with_known_names,
    with_types,
)
from gazecoref.errors import InputError, warn
from gazecoref.gaze.settings import Eye

_NAMING = ["participant", "document", "trial"]
_OF_FIXATIONS = ["start", "duration", "x", "y", "word", "label", "page", "near_blink"]


def trials_from_table(
    table: pd.DataFrame,
    file: str | os.PathLike[str] = "table",
    *,
    eye: Eye = "auto",
    name: str | None = None,
) -> Scanpaths:
    """Make trials of the rows of a fixation table.

    Parameters
    ----------
    table : DataFrame
        From `gazecoref.io.read_fixation_table`. It has `participant`, `document`, `duration`, and
        `word` or `x` and `y`, with each trial's rows in order of time. If it has both, `word` is
        used. Columns that are not a fixation's become trial variables.
    file : path, optional
        The file that it was read from, for messages.
    eye : {"auto", "left", "right"}
        Whose fixations to take. `auto` takes the eye with more fixation time.
    name : str, optional
        What results call the table. By default the file's name.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2, 1]})
    >>> gazecoref.gaze.trials_from_table(table.assign(duration=200))
    Scanpaths(participants=1, trials=1, fixations=3, annotations=0, layouts=0)
    """
    TRIALS.check(table.filter(_NAMING))
    FIXATIONS.check(table.filter(_OF_FIXATIONS).assign(trial_key=0))
    if table[["participant", "document"]].isna().any(axis=None):
        raise InputError(f"{file}: some fixations have no participant or document. Fill them in.")
    table = table.astype({"participant": "str", "document": "str"}).reset_index(drop=True)
    table = _one_eye(table, Path(file), eye)
    number = table.groupby(list(table.filter(_NAMING)), sort=False, dropna=False).ngroup()
    check_trial_count(number.nunique(), file)
    numbered = table.set_axis(pd.Index(number))
    firsts = numbered[~numbered.index.duplicated(keep="first")]
    lasts = numbered[~numbered.index.duplicated(keep="last")].sort_index()
    trials = pd.DataFrame(
        {
            "participant": firsts["participant"].str.normalize("NFC"),
            "document": firsts["document"].str.normalize("NFC"),
            "recording": name or Path(file).name,
            "trial": firsts.get("trial", firsts.groupby("participant").cumcount() + 1),
            "start": firsts.get("start", np.nan),
            "onset": np.nan,
            "end": lasts.get("start", np.nan) + lasts["duration"],
            "complete": True,
            "date": pd.array([None] * len(firsts), dtype="str"),
            "source": "table",
            "events": FROM_TABLE,
            "unsure": False,
            "eye": firsts.get("eye", pd.Series(index=firsts.index, dtype="str")),
        }
    ).astype({"start": float, "end": float})
    keys = new_trial_keys(trials)
    fixations = table.filter([*_OF_FIXATIONS, "pupil"]).assign(
        trial_key=keys[number.to_numpy()],
        fixation=table.groupby(number).cumcount().astype(np.int32) + 1,
    )
    variables = firsts.drop(columns=[*_NAMING, *_OF_FIXATIONS, "eye", "trial_key"], errors="ignore")
    return Scanpaths(
        trials.set_axis(keys),
        with_types(fixations),
        variables=with_known_names(variables).set_axis(keys),
        labels=_labels(table) if "word" in table else pd.DataFrame(),
    ).completed()


def _labels(table: pd.DataFrame) -> pd.DataFrame:
    named = table.filter(["document", "word", "label"]).drop_duplicates()
    named = named.reindex(columns=["document", "word", "label"]).astype({"label": "str"})
    named = named[named["word"] > 0].reset_index(drop=True)
    return named.assign(document=named["document"].str.normalize("NFC"))


def _one_eye(table: pd.DataFrame, path: Path, wanted: Eye) -> pd.DataFrame:
    """Keep one eye of each trial: the participant's with more fixation time, else the right."""
    if "eye" not in table:
        if wanted != "auto":
            raise InputError(
                f"{path}: has no column that tells the eye, so `eye` under [gaze] cannot apply. "
                "Name the column under [columns], or remove the setting."
            )
        return table
    _refuse_eyes_in_turn(table, path)
    if wanted != "auto":
        kept = table["eye"] == wanted
        if not kept.any():
            raise InputError(f"{path}: has no {wanted} eye. Remove `eye` under [gaze].")
    else:
        seen = table.groupby(["participant", "eye"])["duration"].sum().reset_index()
        ranked = seen.sort_values(["duration", "eye"], ignore_index=True).reset_index(names="rank")
        rank = table[["participant", "eye"]].merge(ranked, how="left")["rank"]
        trial = [table[name] for name in ("participant", "document", "trial") if name in table]
        kept = rank == rank.groupby(trial).transform("max")
    if not kept.all():
        warn(f"{path}: {(~kept).sum():,} fixations of the other eye are not used.")
    return table[kept].reset_index(drop=True)


def _refuse_eyes_in_turn(table: pd.DataFrame, path: Path) -> None:
    """To keep one eye would lose a part of the trial, or a whole reading."""
    if "start" not in table or table["eye"].nunique() == 1:
        return
    keys = [name for name in ("participant", "document", "trial") if name in table]
    timed = table.assign(end=table["start"] + table["duration"])
    spans = timed.groupby([*keys, "eye"]).agg(start=("start", "min"), end=("end", "max"))
    shared = spans.groupby(keys).agg(start=("start", "max"), end=("end", "min"))
    for row in shared[shared["start"] > shared["end"]].reset_index().head(1).itertuples():
        raise InputError(
            f"{path}: the two eyes of participant {row.participant} read document "
            f"{row.document} at different times. If these are two readings, give each its own "
            'number in a column `trial`; if the tracker changed eyes, set eye = "" under [columns].'
        )
