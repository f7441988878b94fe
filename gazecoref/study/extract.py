"""What a study takes from one file: its trials, with the fixations of one eye on words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.errors import InputError
from gazecoref.gaze.boxes import arrange
from gazecoref.gaze.placing import Layout, place, prepare_layout
from gazecoref.study.cache import Entry
from gazecoref.study.faults import Fault, Faults
from gazecoref.study.settings import StudySettings

NO_LAYOUT = -1
WORD_COLUMNS = ("word", "label", "left", "top", "right", "bottom", "page", "line")
# Each column's type, and its value where the file has none.
FIXATION_COLUMNS: dict[str, tuple[type, Any]] = {
    "trial_key": (np.int32, 0),
    **dict.fromkeys(("start", "duration"), (np.float64, np.nan)),
    **dict.fromkeys(("x", "y", "y_corrected"), (np.float64, np.nan)),
    **dict.fromkeys(("pupil", "character"), (np.float32, np.nan)),
    "page": (np.int32, 1),
    **dict.fromkeys(("line", "raw_line", "word"), (np.int32, 0)),
    "near_blink": (np.float32, np.nan),
}
ANNOTATION_COLUMNS = {
    "trial_key": np.int32,
    "time": np.float64,
    "mention": np.int64,
    "chain": "str",
}

Columns = dict[str, NDArray[Any]]


class Source(NamedTuple):
    """One file, and all that reading it depends on."""

    path: Path
    name: str  # What results call it.
    participant: str | None  # From the file's name; None where the pattern does not match it.
    settings: StudySettings
    boxes: pd.DataFrame | None  # The study's table of boxes.
    boxes_come_first: bool  # Before a recording's own areas.
    area_folder: Path | None


@dataclass
class Extract:
    """One file's trials. `trial_key` is a row of `trials` and of `variables`."""

    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    fixations: pd.DataFrame = field(default_factory=pd.DataFrame)
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    words: pd.DataFrame = field(default_factory=pd.DataFrame)  # The boxes of each `layout`.
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)  # What a table calls its words.
    faults: list[Fault] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)  # The patterns that found a message.
    area_messages: list[str] = field(default_factory=list)  # Those that name a file.
    area_hashes: dict[str, str] = field(default_factory=dict)
    sha256: str = ""

    def as_entry(self) -> Entry:
        tables = {n: v for n, v in vars(self).items() if isinstance(v, pd.DataFrame)}
        return Entry(tables, {n: v for n, v in vars(self).items() if n not in tables})

    @classmethod
    def from_entry(cls, entry: Entry) -> "Extract":
        values: dict[str, Any] = {**entry.tables, **entry.facts}
        return cls(**values | {"faults": [Fault(*fault) for fault in values["faults"]]})


def fixation_columns(size: int, known: Mapping[str, Any]) -> Columns:
    """Return every fixation column as a writable array of its own type."""
    return {
        name: np.array(known[name], kind) if name in known else np.full(size, absent, kind)
        for name, (kind, absent) in FIXATION_COLUMNS.items()
    }


def annotation_table(rows: list[tuple[int, float, int, str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(ANNOTATION_COLUMNS)).astype(ANNOTATION_COLUMNS)


class Layouts:
    """The distinct sets of word boxes in one file, each arranged once."""

    def __init__(self, source: Source, faults: Faults) -> None:
        self.boxes: list[pd.DataFrame] = []
        self._source, self._faults = source, faults
        self._prepared: dict[int, Layout] = {}
        self._of_document: dict[str, int] = {}
        table = source.boxes
        self._listed = {} if table is None else table.groupby("document", sort=False).indices

    def add(self, areas: pd.DataFrame) -> int:
        """Return the number of a new layout."""
        self.boxes.append(arrange(areas))
        return len(self.boxes) - 1

    def of_document(self, document: str | None) -> int:
        """Return the layout that the study's table gives a document."""
        if self._source.boxes is None or document is None or document not in self._listed:
            return NO_LAYOUT
        if document not in self._of_document:
            self._of_document[document] = self.add(self._source.boxes.iloc[self._listed[document]])
        return self._of_document[document]

    def place(
        self, layout: int, fixations: Columns, rows: slice, *, knows_pages: bool, may_drift: bool
    ) -> bool:
        """Fill in one trial's lines and words. Returns whether the lines are in doubt."""
        if layout not in self._prepared:
            self._prepared[layout] = prepare_layout(self.boxes[layout])
        pages, settings = self._prepared[layout], self._source.settings
        if len(pages) > 1 and not knows_pages:
            raise InputError(
                f"its boxes lie on {len(pages)} pages, but nothing tells which one was shown. "
                "Send `PAGE n` messages, set `page` under [messages], or add a column `page`."
            )
        page = fixations["page"][rows]
        if len(pages) == 1 and (page == page[:1]).all():
            page = np.full_like(page, next(iter(pages)))
        if stray := sorted(set(np.unique(page).tolist()) - set(pages)):
            self._faults.warning(
                f"{self._source.path}: some fixations are on page {stray[0]}, which has no boxes. "
                "They count as off the text. Pages are numbered from 1 in each document."
            )
        placed = place(
            *(fixations[name][rows] for name in ("x", "y", "duration")),
            page,
            pages,
            correct_drift=settings.gaze.correct_drift and may_drift,
            snap=settings.measures.conventions != "dataviewer",
        )
        for name in ("word", "line", "raw_line", "y_corrected", "character"):
            fixations[name][rows] = getattr(placed, name)
        return bool(placed.unsure)

    def table(self) -> pd.DataFrame:
        if not self.boxes:
            return pd.DataFrame()
        layout = np.repeat(np.arange(len(self.boxes)), [len(boxes) for boxes in self.boxes])
        return pd.concat(self.boxes, ignore_index=True)[list(WORD_COLUMNS)].assign(layout=layout)
