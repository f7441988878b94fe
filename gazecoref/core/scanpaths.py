"""Trials with their fixations and answers: what every step of `gazecoref.gaze` takes and gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazecoref._util.arrays import Floats, run_starts
from gazecoref._util.wording import some
from gazecoref.core.layout import Layout
from gazecoref.core.schema import Column, Table
from gazecoref.errors import InputError

NO_LAYOUT = ""
DROPPED = "dropped"  # The flag of a fixation, or `excluded` of a trial, that a person left out.
FROM_TABLE = "table"  # A trial's `events`, if they come from a table and so without messages.
# Enough to hide pandas' cost per call, and few enough to keep working memory small.
BATCH_FIXATIONS = 250_000
MAX_TRIALS = 200_000

_TRIAL_KEY = Column("trial_key", "integer", "The trial's id, which is the index of `trials`.")
TRIALS = Table(
    "trials",
    "trial",
    (
        Column("participant", "text", "Who read."),
        Column("document", "text", "The name of the text."),
        Column("recording", "text", "The name of the file.", optional=True),
        Column("trial", "integer", "The trial's number in its file.", optional=True),
        Column("start", "number", "When the trial began, in ms.", optional=True),
        Column("onset", "number", "When the text appeared.", optional=True),
        Column("offset", "number", "When the text went, if that is known.", optional=True),
        Column("ended_by", "text", "The message or event that gave the offset.", optional=True),
        Column("end", "number", "When the trial ended.", optional=True),
        Column("recording_start", "number", "When recording began.", optional=True),
        Column("recording_end", "number", "When recording stopped.", optional=True),
        Column("complete", "flag", "Neither cut off nor aborted.", optional=True),
        Column("failed", "flag", "The experiment marked it to be redone.", optional=True),
        Column("date", "text", "When the file was recorded.", optional=True),
        Column("source", "text", "`eyelink`, `table`, `simulated` or `mouse`.", optional=True),
        Column("events", "text", "`tracker`, `detected` or `table`.", optional=True),
        Column("has_onset", "flag", "A message gave the onset.", optional=True),
        Column("has_pages", "flag", "The fixations' pages are known.", optional=True),
        Column("has_words", "flag", "The fixations came with their words.", optional=True),
        Column("layout", "text", "Its key in `layouts`; empty without boxes.", optional=True),
        Column("unsure", "flag", "The lines could well be others.", optional=True),
        Column("reading", "integer", "Which reading of the text it is.", optional=True),
        Column("excluded", "text", "Why it is left out; empty if it is used.", optional=True),
    ),
)
FIXATIONS = Table(
    "fixations",
    "fixation",
    (
        _TRIAL_KEY,
        Column("fixation", "integer", "Its number in the trial, from 1.", optional=True),
        Column("start", "number", "When it began, in ms.", optional=True),
        Column("duration", "number", "How long it lasted, in ms."),
        Column("x", "number", "Pixels from the screen's left edge.", optional=True),
        Column("y", "number", "Pixels from the screen's top edge.", optional=True),
        Column("pupil", "number", "The pupil's size.", optional=True),
        Column("near_blink", "number", "1 if a blink is next to it.", optional=True),
        Column("page", "integer", "The page that was shown, from 1.", optional=True),
        Column("page_offset", "number", "When it went, if pages have gaps.", optional=True),
        Column("line", "integer", "The line; 0 for none.", optional=True),
        Column("raw_line", "integer", "The line before any correction.", optional=True),
        Column("y_corrected", "number", "`y` minus the estimated drift.", optional=True),
        Column("word", "integer", "The word, from 1; 0 for none.", optional=True),
        Column("character", "number", "The letter, from 1; 0 is the space.", optional=True),
        Column("corrected", "flag", "A person set its line.", optional=True),
        Column("cut", "number", "The ms of it that cleaning cut off.", optional=True),
        Column("flag", "text", "Why cleaning leaves it out; empty if kept.", optional=True),
        Column("merged_duration", "number", "After cutting and merging.", optional=True),
    ),
)
ANNOTATIONS = Table(
    "annotations",
    "answer",
    (
        _TRIAL_KEY,
        Column("time", "number", "When it was given, in ms on the fixations' clock."),
        Column("mention", "integer", "The mention, from 1."),
        Column("chain", "text", "The id that the mention got; `-` takes an answer back."),
        Column("decided", "number", "When the annotator had decided, before it.", optional=True),
    ),
)
ANNOTATION_TYPES = {
    "trial_key": "int64",
    "time": "float64",
    "mention": "int64",
    "chain": "str",
    "decided": "float64",
}
# In `excluded`: a trial that a later one resumes, and to whose windows it adds.
INTERRUPTED = "interrupted"

# What the steps assume where a column is absent. A fixation's value also gives its column's type.
_TRIAL_DEFAULTS: dict[str, Any] = {
    "recording": "",
    "trial": 1,
    **dict.fromkeys(("start", "onset", "end", "recording_start", "recording_end"), np.nan),
    "offset": np.nan,
    "complete": True,
    **dict.fromkeys(("failed", "has_onset", "unsure"), False),
    "date": None,
    "ended_by": None,
    "source": "table",
    "events": FROM_TABLE,
    "layout": NO_LAYOUT,
    "excluded": "",
}
FIXATION_DEFAULTS: dict[str, np.generic] = {
    **dict.fromkeys(("start", "x", "y", "y_corrected"), np.float64(np.nan)),
    **dict.fromkeys(("pupil", "character", "near_blink"), np.float32(np.nan)),
    **dict.fromkeys(("line", "raw_line", "word"), np.int32(0)),
    "page": np.int32(1),
    "corrected": np.bool_(False),
}


def annotation_table(rows: Iterable[tuple[int, float, int, str, float]] = ()) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=ANNOTATIONS.names).astype(ANNOTATION_TYPES)


def with_types(fixations: pd.DataFrame) -> pd.DataFrame:
    """Return the declared columns of a reader's fixations, each in its smallest fitting type."""
    types = {name: value.dtype for name, value in FIXATION_DEFAULTS.items() if name in fixations}
    return fixations.filter(FIXATIONS.names).astype(types | {"duration": np.dtype(float)})


def with_known_names(variables: pd.DataFrame) -> pd.DataFrame:
    """Spell the trial variables that the steps go by in lower case, however they were sent."""
    written = {name.lower(): name for name in reversed(variables.columns)}
    absent = [name for name in ("condition", "practice") if name not in variables]
    return variables.rename(columns={written[name]: name for name in absent if name in written})


def new_trial_keys(trials: pd.DataFrame) -> pd.Index:
    """Return ids made from what names each trial, so that files can be read apart and joined."""
    names = trials[["recording", "participant", "document", "trial", "start"]]
    hashes = pd.util.hash_pandas_object(names, index=False).to_numpy()
    # 53 bits survive a conversion to floating point, as when pandas takes one row of a table.
    return pd.Index((hashes >> 11).astype(np.int64), name="trial_key")


@dataclass(frozen=True, eq=False, repr=False)
class Scanpaths:
    """Trials, each with its fixations, its answers and the layout of its text.

    A trial's id, `trial_key`, is given when it is read and never changes. Every step returns new
    scanpaths and leaves its argument as it was. They unpack to `fixations, annotations, trials`.

    Parameters
    ----------
    trials : DataFrame
        A row per trial, with `participant` and `document`. Its index is `trial_key`.
    fixations : DataFrame
        A row per fixation, with `trial_key` and `duration`, and `x` and `y` or `word`. They are
        put in order of trial, and then of `fixation` or else `start`.
    annotations : DataFrame, optional
        A row per answer, with `trial_key`, `time`, `mention`, `chain` and optionally `decided`.
    layouts : mapping of str to Layout, optional
        The layouts that the trials' column `layout` names.
    variables : DataFrame, optional
        The experiment's own trial variables, by `trial_key`.
    labels : DataFrame, optional
        What a fixation table calls its words: `document`, `word` and `label`.
    area_messages : DataFrame, optional
        The messages that give interest areas, for `gazecoref.io.read_areas`.

    Examples
    --------
    >>> import pandas as pd
    >>> trials = pd.DataFrame({"participant": ["ann", "bo"], "document": "story"})
    >>> fixations = pd.DataFrame({"trial_key": [0, 0, 1], "duration": 200, "word": [1, 2, 1]})
    >>> paths = gazecoref.gaze.Scanpaths(trials, fixations)
    >>> paths.select(paths.trials["participant"] == "ann")
    Scanpaths(participants=1, trials=1, fixations=2, annotations=0, layouts=0)
    """

    trials: pd.DataFrame
    fixations: pd.DataFrame
    annotations: pd.DataFrame = field(default_factory=annotation_table)
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    area_messages: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        trials = self.trials.set_index("trial_key") if "trial_key" in self.trials else self.trials
        TRIALS.check(trials)
        _check_trial_keys(trials)
        object.__setattr__(self, "trials", trials.rename_axis("trial_key"))
        object.__setattr__(self, "variables", self.variables.reindex(self.trials.index))
        FIXATIONS.check(self.fixations)
        ANNOTATIONS.check(self.annotations)
        _refuse_missing(FIXATIONS, self.fixations, ("duration", "fixation", "word", "line", "page"))
        _refuse_missing(ANNOTATIONS, self.annotations, ("time", "mention"))
        self.rows_of(self.annotations)
        object.__setattr__(self, "fixations", self._in_order(self.fixations))

    def __repr__(self) -> str:
        return (
            f"Scanpaths(participants={self.trials['participant'].nunique()}, "
            f"trials={len(self.trials)}, fixations={len(self.fixations)}, "
            f"annotations={len(self.annotations)}, layouts={len(self.layouts)})"
        )

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter((self.fixations, self.annotations, self.trials))

    @classmethod
    def empty(cls) -> "Scanpaths":
        """Return scanpaths of no trial."""
        trials = pd.DataFrame(columns=["participant", "document"], index=pd.RangeIndex(0))
        return cls(trials.astype("str"), pd.DataFrame({"trial_key": 0, "duration": []}))

    @classmethod
    def concat(cls, parts: Iterable["Scanpaths"]) -> "Scanpaths":
        """Join the trials of several scanpaths, in order. Every trial keeps its id."""
        frames: dict[str, list[pd.DataFrame]] = defaultdict(list)
        layouts: dict[str, Layout] = {}
        for part in (part.completed() for part in parts if len(part.trials)):
            layouts = {**part.layouts, **layouts}
            for name, value in vars(part).items():
                if isinstance(value, pd.DataFrame):
                    frames[name].append(value)
        if not frames:
            return cls.empty()
        if len({"merged_duration" in fixations for fixations in frames["fixations"]}) > 1:
            raise InputError("Only some of the scanpaths are cleaned. Join them, and then clean.")
        joined = {
            name: pd.concat(own, ignore_index=name not in ("trials", "variables"))
            for name, own in frames.items()
        }
        return cls(**joined, layouts=layouts)

    def select(self, chosen: "pd.Series | ArrayLike") -> "Scanpaths":
        """Return some trials, given as a condition on `trials` or as a list of ids."""
        keys = self.trials.index
        trials = self.trials[keys.isin(self.trials.loc[chosen].index)]  # type: ignore[index]
        if len(trials) == len(keys):
            return self
        return self._part(trials, self.fixations[self.fixations["trial_key"].isin(trials.index)])

    def used(self) -> "Scanpaths":
        """Return the trials that have no reason in `excluded`."""
        return self.completed().select(self.used_trials().index)

    def used_trials(self) -> pd.DataFrame:
        """Return the `trials` of `used`, without a copy of their fixations."""
        trials = self.completed().trials
        return trials[trials["excluded"].fillna("") == ""]

    def first_readings(self) -> "Scanpaths":
        """Return the used trials that enter the counts: a rereader already knows who is meant."""
        used = self.used()
        return used.select(used.trials["reading"] == 1) if "reading" in used.trials else used

    def batches(self, rows: ArrayLike = 0) -> Iterator["Scanpaths"]:
        """Yield consecutive trials, few enough at a time to keep working memory small.

        `rows` is how many rows the work makes of each trial, if that may exceed its fixations.
        """
        bounds = self.bounds()
        sizes = np.maximum(np.diff(bounds), rows)
        _, firsts = np.unique(run_starts(sizes) // BATCH_FIXATIONS, return_index=True)
        if len(firsts) < 2:
            yield self
            return
        for first, stop in pairwise([*firsts, len(self.trials)]):
            fixations = self.fixations.iloc[bounds[first] : bounds[stop]]
            yield self._part(self.trials.iloc[first:stop], fixations)

    def with_trials(self, **columns: Any) -> "Scanpaths":
        """Return these scanpaths with columns of `trials` set, as by `DataFrame.assign`."""
        return replace(self, trials=self.trials.assign(**columns))

    def with_fixations(self, fixations: pd.DataFrame) -> "Scanpaths":
        """Return these trials with other fixations. `gaze.set_line` also moves one's word."""
        return replace(self, fixations=fixations)

    def with_annotations(self, annotations: pd.DataFrame) -> "Scanpaths":
        """Return these trials with other answers."""
        return replace(self, annotations=annotations)

    def completed(self) -> "Scanpaths":
        """Return these scanpaths with a default for each optional column that the steps read."""
        fixations = self.fixations
        given = {"has_words": "word" in fixations, "has_pages": "page" in fixations}
        for_trials = {n: v for n, v in (_TRIAL_DEFAULTS | given).items() if n not in self.trials}
        for_fixations: dict[str, Any] = {
            name: value for name, value in FIXATION_DEFAULTS.items() if name not in fixations
        }
        if "fixation" not in fixations:
            earlier = fixations.groupby("trial_key").cumcount()
            for_fixations["fixation"] = earlier.to_numpy(np.int32) + 1
        if not (for_trials or for_fixations):
            return self
        trials, fixations = self.trials.assign(**for_trials), fixations.assign(**for_fixations)
        return replace(self, trials=trials, fixations=FIXATIONS.ordered(fixations))

    def rows_of(self, table: pd.DataFrame) -> NDArray[np.intp]:
        """Return, for each row of a table with `trial_key`, its trial's place in `trials`."""
        keys = table["trial_key"].to_numpy()
        # A trial's rows mostly stand together, so only the first of each run is looked up.
        firsts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        rows = self.trials.index.get_indexer(pd.Index(keys[firsts]))
        if (rows < 0).any():
            raise InputError(
                f"A row has the trial_key {keys[firsts][rows.argmin()]}, which no trial "
                "has. Take the ids from the index of `trials`."
            )
        return np.repeat(rows, np.diff(firsts, append=len(keys)))

    def shown_between(self) -> tuple[Floats, Floats]:
        """Return for each fixation when its text appeared and went; NaN where that is unknown."""
        trials = self.completed().trials[["onset", "offset"]].to_numpy(np.float64)
        onset, offset = trials[self.rows_of(self.fixations)].T
        return onset, np.fmin(offset, np.asarray(self.fixations.get("page_offset", np.nan)))

    def bounds(self) -> NDArray[np.intp]:
        """Return where each trial's fixations begin, and last where they all end."""
        return np.searchsorted(self.rows_of(self.fixations), np.arange(len(self.trials) + 1))

    def _part(self, trials: pd.DataFrame, fixations: pd.DataFrame) -> "Scanpaths":
        def own(table: pd.DataFrame) -> pd.DataFrame:
            if table.empty:
                return table
            return table[table["trial_key"].isin(trials.index)].reset_index(drop=True)

        shown = set(trials.get("layout", ()))
        return replace(
            self,
            trials=trials,
            fixations=fixations,
            annotations=own(self.annotations),
            layouts={key: layout for key, layout in self.layouts.items() if key in shown},
            area_messages=own(self.area_messages),
        )

    def _in_order(self, fixations: pd.DataFrame) -> pd.DataFrame:
        trial = self.rows_of(fixations)
        time = np.asarray(fixations.get("fixation", fixations.get("start", trial)))
        step = np.diff(trial)
        if ((step < 0) | ((step == 0) & (time[1:] < time[:-1]))).any():
            fixations = fixations.iloc[np.lexsort((time, trial))]
        return fixations.reset_index(drop=True)


def check_trial_count(count: int, place: object) -> None:
    """Refuse a file that has too many trials."""
    if count > MAX_TRIALS:
        raise InputError(
            f"{place}: has {count:,} trials, and the limit is {MAX_TRIALS:,}. Check what marks "
            "a trial, or split the study."
        )


def _check_trial_keys(trials: pd.DataFrame) -> None:
    if not pd.api.types.is_integer_dtype(trials.index):
        raise InputError("The index of `trials` is each trial's id. Give whole numbers.")
    if trials.index.has_duplicates:
        again = trials[trials.index.duplicated()].iloc[0]
        raise InputError(
            f"The trial with the id {again.name} (participant {again['participant']}, document "
            f"{again['document']}) is there twice. Read each file once, and give trials that you "
            "made yourself different ids."
        )


def _refuse_missing(table: Table, frame: pd.DataFrame, names: Iterable[str]) -> None:
    for column in table.columns:
        if column.name in names and column.name in frame and frame[column.name].hasnans:
            raise InputError(
                f"In the table of {table.name}, the column `{column.name}` has missing values. "
                f"Fill them in: {column.meaning}"
            )


def trial_name(recording: str, participant: str, trial: int) -> str:
    """Name a trial, as every message and the report do."""
    whose = "" if recording.startswith(participant) else f" of {participant}"
    return f"{recording} trial {trial}{whose}"


def trial_names(trials: pd.DataFrame) -> str:
    """Name a few trials so that a user can find them."""
    rows = trials[["recording", "participant", "trial"]].to_numpy().tolist()
    return some(trial_name(file, participant, trial) for file, participant, trial in rows)
