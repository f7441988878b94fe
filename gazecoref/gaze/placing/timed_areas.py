"""Interest areas that come, go or move within a trial."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref._util.arrays import EDGES, Flags, Floats
from gazecoref.errors import InputError
from gazecoref.gaze.placing.pages import Pages
from gazecoref.gaze.placing.place import Placement, holds

_NEXT_MS = 1  # The vendor's programs end a span one millisecond before the next begins.


@dataclass(frozen=True, eq=False)
class TimedAreas:
    """A row of `spans` for each place and time of an area. Its page and id say which it is."""

    spans: pd.DataFrame
    turns_pages: bool  # The spans, not messages, tell which page is shown.
    moves: bool

    @classmethod
    def of(cls, areas: pd.DataFrame) -> "TimedAreas | None":
        """Return None if every area is there throughout."""
        if not np.isfinite(areas["start"].to_numpy()).any():
            return None
        pages = _pages_in_time(areas)
        spans = areas if pages is None else areas.assign(page=pages)
        named = spans.drop_duplicates(["page", "id", "label"])
        relabelled = named[named.duplicated(["page", "id"])]
        if len(relabelled):
            area = relabelled.iloc[0]
            raise InputError(
                f'area {area["id"]} changes its label to "{area["label"]}" while others stay. '
                "Give each timed area an id of its own, or give each screen's areas one start "
                "and end."
            )
        spans = spans.sort_values(["page", "id", "start"], kind="stable")
        spans["end"] += _NEXT_MS * (spans["end"] + _NEXT_MS).isin(spans["start"])
        return cls(spans, turns_pages=pages is not None, moves=_moves(spans))

    def first_places(self) -> pd.DataFrame:
        """Return each area once, where it first stood."""
        return self.spans.drop_duplicates(["page", "id"])

    def page_at(self, time: Floats) -> NDArray[np.int64]:
        """Return the page that appeared last before each time."""
        turns = self.spans.drop_duplicates("start").sort_values("start")
        latest = np.searchsorted(turns["start"], time, side="right") - 1
        return np.asarray(turns["page"].to_numpy(np.int64)[np.maximum(latest, 0)])

    def shows_any(self, time: Floats, page: NDArray[np.integer]) -> Flags:
        """Return whether some area is there at each time."""
        shown = np.zeros(len(time), bool)
        for own_page, start, end in (
            self.spans[["page", "start", "end"]].drop_duplicates().to_numpy()
        ):
            shown |= (page == own_page) & (start <= time) & (time < end)
        return shown

    def correct(
        self,
        placed: Placement,
        fixations: pd.DataFrame,
        boxes: pd.DataFrame,
        layout: Pages,
    ) -> Placement:
        """Return a placement on the first places, with only what was there at each `start`."""
        x, y, time, page = (fixations[name].to_numpy() for name in ("x", "y", "start", "page"))
        word = np.zeros_like(placed.word)
        for number in self.spans["page"].unique():
            spans = self.spans[self.spans["page"] == number]
            shown, ids = layout[number], boxes.loc[boxes["page"] == number, "id"]
            # Letters were grouped into words, each of which has the id of its first.
            words = shown.word[np.searchsorted(ids, spans["id"], side="right") - 1]
            for own, span in zip(words, spans.to_dict("records"), strict=True):
                is_shown = (page == number) & (span["start"] <= time) & (time < span["end"])
                rows = is_shown & (word == 0)
                if shown.lines is not None and not self.moves:
                    word[rows & (placed.word == own)] = own
                elif rows.any():
                    edges = [span[edge] for edge in EDGES]
                    word[rows & holds(edges, span["shape"], span["points"], x, y)] = own
        is_same = (word == placed.word) & (not self.moves)
        own_line = np.append(0, boxes["line"]).astype(np.int32)[word]
        return replace(
            placed,
            word=word,
            line=np.where(is_same, placed.line, own_line),
            raw_line=np.where(is_same, placed.raw_line, own_line),
            character=np.where(is_same, placed.character, np.nan),
        )


def _moves(areas: pd.DataFrame) -> bool:
    places = areas.drop_duplicates(["page", "id", *EDGES, "points"])
    return bool(places.duplicated(["page", "id"]).any())


def _pages_in_time(areas: pd.DataFrame) -> pd.Series | None:
    """Return each area's page, if whole screens take one another's place."""
    screens = areas.groupby(["start", "end"])
    extent = screens.agg({"left": "min", "top": "min", "right": "max", "bottom": "max"})
    extent = extent.reset_index()
    before = extent.shift()
    if areas["page"].nunique() > 1 or (extent["start"] < before["end"] - _NEXT_MS).any():
        return None
    covers = (extent["left"] < before["right"]) & (before["left"] < extent["right"])
    covers &= (extent["top"] < before["bottom"]) & (before["top"] < extent["bottom"])
    is_relabelled = (areas.groupby("id")["label"].nunique() > 1).any()
    if not is_relabelled and (not covers.any() or _moves(areas)):
        return None
    named = pd.Series(list(zip(areas["id"], areas["label"], strict=True)), index=areas.index)
    content = named.groupby(screens.ngroup()).agg(frozenset)
    return screens.ngroup().map(pd.Series(pd.factorize(content)[0] + 1))
