"""Trials from an EyeLink recording."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref._util.faults import Faults, tell_once_each
from gazecoref._util.spelling import composed
from gazecoref.core.recording import Recording
from gazecoref.core.scanpaths import (
    Scanpaths,
    annotation_table,
    check_trial_count,
    new_trial_keys,
    with_known_names,
    with_types,
)
from gazecoref.errors import InputError, warn
from gazecoref.gaze import quality
from gazecoref.gaze.settings import Eye, MessageSettings
from gazecoref.gaze.trials.marks import MessageReader, TrialMarks
from gazecoref.gaze.trials.periods import TRIAL_END

# EyeLink's codes for a trial that is to be repeated or skipped, and for one aborted or failed.
REDONE_RESULTS = (1, 2)
ABORTED_RESULTS = (3, -1)
MAX_OVERLAP = 100  # In ms. A time offset can date a trial's start just before another's end.


def split_trials(
    recording: Recording,
    file: str | os.PathLike[str] | None = None,
    *,
    messages: MessageSettings | None = None,
    columns: Mapping[str, str] | None = None,
    participant: str | None = None,
    eye: Eye = "auto",
    name: str | None = None,
    uses_areas: bool = True,
) -> Scanpaths:
    """Split a recording into trials, each with the fixations of one eye and its answers.

    Parameters
    ----------
    recording : Recording
        From `gazecoref.read` or `gazecoref.detect_events`.
    file : path, optional
        Its file, if not the one that it was read from. Interest area files are looked for there.
    messages : MessageSettings, optional
        The patterns of the experiment's messages, as under `[messages]` in `study.toml`.
    columns : mapping, optional
        The trial variables that give `participant` and `document`, as under `[columns]`.
    participant : str, optional
        Who read, unless a message says so. By default the file's name without its suffix.
    eye : {"auto", "left", "right"}
        Whose fixations to take. `auto` takes the better eye.
    name : str, optional
        What results call the recording. By default the file's name.
    uses_areas : bool
        False if the word boxes come from a table, so that the recording's own are not checked.

    Examples
    --------
    >>> file = "gazecoref-demo/recordings/sim01.asc"
    >>> paths = gazecoref.gaze.split_trials(gazecoref.read(file), file)
    >>> paths.trials["participant"].iloc[0]
    'sim01'
    """
    path = Path(file or recording.metadata.get("name", "recording"))
    reader = MessageReader(recording, messages or MessageSettings(), columns or {}, str(path))
    found = reader.trials
    check_trial_count(len(found), path)
    marks = reader.marks(uses_areas=uses_areas)
    if participant is None:
        participant = Path(re.sub(r"(?i)\.(gz|xz)$", "", path.name)).stem
    participant = reader.participant() or participant
    if not participant:
        raise InputError(
            f"{path}: its name does not match `participant` in study.toml. "
            "Correct the pattern, or leave the file out of `recordings`."
        )
    if found.empty:
        warn(f"{path}: holds no trial, and adds nothing.")
        return Scanpaths.empty()

    start, end = found["start"].to_numpy(), found["end"].to_numpy()
    _refuse_restarted_clock(start, end, path)
    eyes: list[str] = [eye] * len(found)
    if eye == "auto":
        eyes = quality.trial_eyes(recording, quality.choose_eye(recording), start, end)
    trials = _trials(recording, reader, marks, eyes, composed(participant), name or path.name)
    marked = dict(zip(trials.index, marks, strict=True))
    fixations = _fixations(recording, trials, marked)
    fixated = trials[trials.index.isin(fixations["trial_key"])]
    _refuse_other_units(recording.blocks, fixated)
    _warn_of_stray_fixations(recording, eyes[0], start, end, path)
    if (messages or MessageSettings()).offset is None:
        _warn_of_early_ends(trials, fixations, path)
    answers = [(key, *answer) for key, mark in marked.items() for answer in mark.answers()]
    return Scanpaths(
        trials,
        fixations,
        annotation_table(answers),
        variables=with_known_names(reader.variables).set_axis(trials.index),
        area_messages=_area_messages({key: marked[key] for key in fixated.index}, path),
    ).completed()


def _trials(
    recording: Recording,
    reader: MessageReader,
    marks: list[TrialMarks],
    eyes: list[str],
    participant: str,
    name: str,
) -> pd.DataFrame:
    found, blocks = reader.trials, recording.blocks.sort_values("start")
    recording_start = found["recording_start"].fillna(found["start"]).to_numpy()
    recorded_until = np.fmax.accumulate(np.append(np.nan, blocks["end"]))
    recording_end = recorded_until[np.searchsorted(blocks["start"], found["end"])]
    last = pd.DataFrame([mark.periods[-1] for mark in marks])
    # Where recording goes on, so may a fixation, on whatever follows the trial.
    runs_on = last["offset"].isna() & (found["end"] < recording_end)
    trials = pd.DataFrame(
        {
            "participant": participant,
            "document": pd.array([mark.document for mark in marks], dtype="str"),
            "recording": name,
            "trial": found["trial"],
            "start": found["start"],
            "onset": [mark.periods[0].onset for mark in marks],
            "offset": last["offset"].mask(runs_on, found["end"]),
            "ended_by": last["ended_by"].astype("str").mask(runs_on, TRIAL_END),
            "end": found["end"],
            "recording_start": recording_start,
            "recording_end": recording_end,
            "complete": found["complete"] & ~found["result"].isin(ABORTED_RESULTS),
            "failed": found["result"].isin(REDONE_RESULTS + ABORTED_RESULTS),
            "date": pd.array([recording.metadata.get("date")] * len(found), dtype="str"),
            "source": recording.metadata["source"],
            "events": "detected" if "events" in recording.metadata else "tracker",
            "has_onset": [mark.has_onset for mark in marks],
            "has_pages": bool(reader.found("page")),
            "has_words": False,
            "unsure": False,
        }
    )
    figures = quality.trial_quality(recording, eyes, recording_start, found["end"].to_numpy())
    return pd.concat([trials, figures], axis="columns").set_axis(new_trial_keys(trials))


def _fixations(
    recording: Recording, trials: pd.DataFrame, marks: Mapping[int, TrialMarks]
) -> pd.DataFrame:
    """Return the fixations of each trial's eye that start in it or last into its reading."""
    parts = []
    for eye, of_eye in trials[["start", "onset", "end"]].groupby(trials["eye"]):
        own = recording.fixations[recording.fixations["eye"] == eye].sort_values("start")
        blinks = recording.blinks[recording.blinks["eye"] == eye].sort_values("start")
        own = own.assign(near_blink=quality.near_blink(own, blinks))
        start = own["start"].to_numpy()
        first, stop = np.searchsorted(start, of_eye[["start", "end"]].to_numpy()).T
        earlier_end = np.append(np.nan, own["end"])[first]
        first = first - (earlier_end > of_eye[["start", "onset"]].max(axis="columns").to_numpy())
        rows = [np.arange(*edges) for edges in zip(first, stop, strict=True)]
        shown = [
            (marks[key], np.maximum(start[at], marks[key].periods[0].onset))
            for key, at in zip(of_eye.index, rows, strict=True)
        ]
        pages = [mark.page_at(times) for mark, times in shown]
        keys = np.repeat(of_eye.index.to_numpy(), [len(at) for at in rows])
        chosen = own.iloc[np.concatenate(rows)]
        if any(len(mark.periods) > 1 for mark, _ in shown):
            offsets = [mark.offset_at(times) for mark, times in shown]
            chosen = chosen.assign(page_offset=np.concatenate(offsets))
        parts.append(chosen.assign(trial_key=keys, page=np.concatenate(pages)))
    return with_types(pd.concat(parts))


def _area_messages(marks: Mapping[int, TrialMarks], path: Path) -> pd.DataFrame:
    rows = [
        (key, time, text)
        for key, mark in marks.items()
        for time, text in zip(mark.area_times, mark.area_texts, strict=True)
    ]
    messages = pd.DataFrame(rows, columns=["trial_key", "time", "text"])
    return messages.assign(file=pd.Categorical([str(path)]).repeat(len(rows)))


def _refuse_restarted_clock(
    start: NDArray[np.float64], end: NDArray[np.float64], path: Path
) -> None:
    """Fixations are given to trials by time, so two trials at one time would share theirs."""
    order = np.argsort(start, kind="stable")
    start, end = start[order], end[order]
    if len(clashes := np.flatnonzero(np.minimum(end[:-1], end[1:]) - start[1:] > MAX_OVERLAP)):
        one, other = sorted(order[clashes[0] :][:2] + 1)
        raise InputError(
            f"{path}: trials {one} and {other} were recorded at the same time of the "
            "tracker's clock. If the file was joined from several, give the study the originals."
        )


def _refuse_other_units(blocks: pd.DataFrame, trials: pd.DataFrame) -> None:
    other = blocks[blocks["event_units"].isin(["href", "raw"])]
    if other.empty:
        return
    by_trial: dict[tuple[str, int], Faults] = defaultdict(Faults)
    for file, trial, start, end in trials[["recording", "trial", "start", "end"]].to_numpy():
        for units in other.loc[(other["start"] < end) & (other["end"] > start), "event_units"]:
            by_trial[file, trial].error(
                f"its positions are {units.upper()} units, not screen pixels, and cannot be put "
                "on words. Use the EDF file, or convert it again with gaze positions."
            )
    tell_once_each(by_trial)


def _warn_of_early_ends(trials: pd.DataFrame, fixations: pd.DataFrame, path: Path) -> None:
    """A question rarely takes longer than its text, so the mark may mean something else."""
    is_late = fixations["start"] >= fixations["trial_key"].map(trials["offset"])
    if is_late.mean() > 0.5:
        ended_by = fixations.loc[is_late, "trial_key"].map(trials["ended_by"]).mode()[0]
        warn(
            f'{path}: reading ends at "{ended_by}", and {is_late.sum():,} of {len(is_late):,} '
            "fixations come later and do not count. If the text was still shown, set `offset` "
            "under [messages] to the message that removes it."
        )


def _warn_of_stray_fixations(
    recording: Recording,
    eye: str,
    start: NDArray[np.float64],
    end: NDArray[np.float64],
    path: Path,
) -> None:
    """A few fixations between trials are normal. Most of them there means wrong trial marks."""
    times = np.sort(recording.fixations.loc[recording.fixations["eye"] == eye, "start"])
    outside = len(times) - (np.searchsorted(times, end) - np.searchsorted(times, start)).sum()
    if 2 * outside > len(times):
        warn(
            f"{path}: {outside:,} of {len(times):,} fixations lie outside every trial and "
            "are not used. Check `trial_start` and `trial_end` under [messages]."
        )
