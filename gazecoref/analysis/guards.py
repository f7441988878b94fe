"""Leaves out the look-backs that may only copy an annotator's answers.

An annotator who has decided may read the id in order to type it, and one who works chain by chain
may glance at the last label. Both looks go to antecedents, and neither is a search for one.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref.analysis.expected import Expectation, antecedent_share
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.gaze.looks import Looks

# How much more often consecutive answers share an id than in text order, in work by chain.
BY_CHAIN_EXCESS = 0.15
# Where ids are read, so many of each window's last look-backs are left out.
LATE_LOOKS = 3
LONGEST_WANDER = 8  # Places from a window's end at which an id followed by stray looks is sought.
# A place in the windows stands out if its surplus of looks at antecedents is this many times that
# of the looks before it, and the rise is so many standard errors.
STANDS_OUT_RATIO = 1.5
SUSPECT_Z = 2.0
CLEAR_Z = 2.5
CERTAIN_Z = 3.0
NEAR_WORDS = 2

IdGuard = Literal["none", "last", "late", "all"]


class GuardedLooks(NamedTuple):
    """The look-backs that pass the guards, and what the guards did."""

    # A row per visit, with `participant` (a place in `participants`), `pair`, `count`, `dwell`
    # and `last_look`.
    visits: pd.DataFrame
    participants: pd.Index
    id_guard: IdGuard  # Which look-backs were left out of the windows that an answer closed.
    by_chain_trials: int

    def counts(self, pairs: StudyPairs, who: Flags | None = None) -> Floats:
        """Sum the counts by pair, over all participants or those flagged."""
        counts = self.visits["count"].to_numpy(np.float64)
        if who is not None:
            counts = counts * who[self.visits["participant"].to_numpy()]
        return pairs.total(self.visits["pair"].to_numpy(), counts)

    def counts_of_each(self, pairs: StudyPairs) -> Iterator[Floats]:
        """Sum the counts by pair for each participant in turn, reading each visit once."""
        pair, counts = self.visits["pair"].to_numpy(), self.visits["count"].to_numpy(np.float64)
        rows = self.visits.groupby("participant").indices
        for participant in range(len(self.participants)):
            own = rows.get(participant, np.arange(0))
            yield pairs.total(pair[own], counts[own])


def guard_looks(expectation: Expectation, looks: Looks, expected: Floats) -> GuardedLooks:
    """Apply the guards on ids and on the order of work. `expected` is the plain fit."""
    pairs, last_word = expectation.pairs, expectation.last_word
    opened = looks.windows[looks.windows["status"] == "ok"]
    participants = pd.Index(sorted(opened["participant"].unique()), dtype="str")
    mentions = len(last_word)

    def slots(table: pd.DataFrame, mention: str) -> Integers:
        """Number each row's participant and mention."""
        key = pairs.mention_bounds[_places(table["document"], pairs.names)] - 1
        key += table[mention].to_numpy(np.int64)
        return _places(table["participant"], participants) * mentions + key

    answers = looks.answers[looks.answers["participant"].isin(participants)]
    typed = -1 - np.arange(len(participants) * mentions)  # Unanswered: an id of its own.
    typed[slots(answers, "mention")] = answers["chain"].factorize()[0]
    window = slots(opened, "anaphor")
    closed_by_answer = np.zeros(len(typed), bool)
    closed_by_answer[window] = ~opened["rule"].isin(["reading", "decided"]).to_numpy()
    in_order = np.ones(len(typed), bool)
    by_chain_trials = 0
    if looks.task == "annotation":
        worked = window[np.argsort(opened["end"].to_numpy(), kind="stable")]
        unsafe, by_chain_trials = _following_chains(pairs, worked, typed, last_word)
        in_order[unsafe] = False

    source = looks.profiles if looks.visits is None else looks.visits
    pair, slot = pairs.locate(source), slots(source, "anaphor")
    # The profiles decide what counts, as a caller may have kept only some of their rows.
    counted = slots(looks.profiles, "anaphor") * mentions + looks.profiles["candidate"].to_numpy()
    counts = source["count"] * np.isin(slot * mentions + pairs.candidate[pair], counted)
    visits = pd.DataFrame(
        {
            "participant": slot // mentions,
            "window": slot,
            "pair": pair,
            "count": counts.to_numpy(),
            "dwell": source["dwell"].to_numpy() if "dwell" in source else 0.0,
        }
    )
    if looks.visits is None and "last_look" in source:
        visits = visits.iloc[np.argsort(source["last_look"].to_numpy(), kind="stable")]
    visits = visits[in_order[visits["window"]]].sort_values("window", kind="stable")

    at_risk = closed_by_answer[visits["window"]]
    kept = ~at_risk
    id_guard: IdGuard = "none"
    if closed_by_answer.any():
        kept[at_risk], id_guard = _before_reading_ids(expectation, visits[at_risk], expected)
    visits = visits[kept]
    last_look = ~visits["window"].duplicated(keep="last")
    visits = visits[["participant", "pair", "count", "dwell"]].assign(last_look=last_look)
    return GuardedLooks(visits[visits["count"] > 0], participants, id_guard, by_chain_trials)


def _places(names: pd.Series, known: pd.Index) -> Integers:
    codes, distinct = names.factorize()
    return known.get_indexer(pd.Index(distinct, dtype="str"))[codes]


def _following_chains(
    pairs: StudyPairs, worked: Integers, typed: Integers, last_word: np.ndarray
) -> tuple[Integers, int]:
    """Return the windows whose turn came by chain, and how many whole trials are among them.

    `worked` holds the windows in the order in which they closed.
    """
    participant, key = np.divmod(worked, len(last_word))
    trial = participant * len(pairs.documents) + pairs.mention_document[key]
    # A nested mention may be answered before or after the one around it: both are text order.
    orders = [
        np.argsort(trial, kind="stable"),
        np.lexsort((key, trial)),
        np.lexsort((-key, last_word[key], trial)),
    ]
    previous = np.full((len(orders), len(worked)), -1)
    for row, order in zip(previous, orders, strict=True):
        row[order[1:]] = np.where(np.diff(trial[order]) == 0, order[:-1], -1)
    repeats = (previous >= 0) & (typed[worked][previous] == typed[worked])
    as_worked, *in_text = (np.bincount(trial, row) for row in repeats)
    steps = np.maximum(np.bincount(trial) - 1, 1)
    by_chain = (as_worked - np.maximum(*in_text)) / steps > BY_CHAIN_EXCESS
    # Following just one chain ahead does not mark the trial, but copies its answers all the same.
    jumped_ahead = repeats[0] & (previous[0] != previous[1:]).all(axis=0)
    return worked[by_chain[trial] | jumped_ahead], int(by_chain.sum())


def _before_reading_ids(
    expectation: Expectation, visits: pd.DataFrame, expected: Floats
) -> tuple[Flags, IdGuard]:
    """Flag the visits that cannot be a reading of the id, and name the rule that this took.

    Reading ids shows as a surplus at the windows' ends. If there is one, ids may well be read
    twice, or before a stray look, so more is left out; and everything, if that shows as well.
    """
    pairs = expectation.pairs
    window, pair = visits["window"].to_numpy(), visits["pair"].to_numpy()
    surplus = (pairs.coreferent - antecedent_share(pairs, expected))[pair]
    later = _later(window)
    # Reading itself sends a window's first looks to the words just before, so those are set aside.
    far = expectation.gap[pair] > NEAR_WORDS
    apart = far & (pairs.distance[pair] > 1)
    if _stands_out_early(window[apart], surplus[apart]):
        return np.zeros_like(apart), "all"
    if not _ends_high(window[far], surplus[far], SUSPECT_Z):
        return later > 0, "last"
    rest = apart & (later > 0)
    # A look at the antecedent just before its id is read joins that visit, so the last place but
    # one has too few of them. The window's start has to stand out without that place too.
    read_at_start = all(
        _starts_high(window[own], surplus[own], CLEAR_Z) for own in (rest, rest & (later > 1))
    )
    if read_at_start or _ends_high(window[rest], surplus[rest], CLEAR_Z):
        return np.zeros_like(rest), "all"
    return later >= LATE_LOOKS, "late"


def _stands_out_early(window: Integers, surplus: Floats) -> bool:
    """Whether a place stands out that leaving out the late looks would not remove.

    Eyes that wander on after the id leave it far from the window's end, or at its very start.
    """
    early = range(LATE_LOOKS, LONGEST_WANDER)
    return _ends_high(window, surplus, CERTAIN_Z, early) or _starts_high(
        window, surplus, CERTAIN_Z, range(1)
    )


def _starts_high(
    window: Integers, surplus: Floats, z: float, places: range = range(LATE_LOOKS)
) -> bool:
    """Whether one of these places from the windows' starts stands out from the looks after it."""
    return _ends_high(-window[::-1], surplus[::-1], z, places)


def _later(window: Integers) -> Integers:
    """Count, for each visit, the later visits in its window."""
    return np.searchsorted(window, window, side="right") - 1 - np.arange(len(window))


def _ends_high(
    window: Integers, surplus: Floats, z: float, places: range = range(LATE_LOOKS)
) -> bool:
    """Whether one of these places from the windows' ends stands out from the looks before it."""
    place = _later(window)
    first = np.searchsorted(window, window)
    before = np.arange(len(window)) - first
    sums = np.cumsum(surplus) - surplus
    earlier = (sums - sums[first]) / np.maximum(before, 1)
    for late in places:
        own = (place == late) & (before > 0)
        rise = (surplus[own] - earlier[own]).round(9)
        is_clear = rise.sum() > z * np.sqrt(rise @ rise)
        if is_clear and surplus[own].sum() > STANDS_OUT_RATIO * earlier[own].sum():
            return True
    return False
