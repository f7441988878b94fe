"""The look test and its verdict: do antecedents draw looks that nothing else explains?"""

from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazecoref._util.arrays import Flags, Floats
from gazecoref.analysis.expected import Expectation, Margins, antecedent_share
from gazecoref.analysis.guards import guard_looks
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.gaze.looks import Looks
from gazecoref.stats.inference import ALPHA, MIN_DOCUMENTS, difference, mean_above_zero

TRIAL = ["participant", "document"]
POWER = 0.9  # With which the `detectable` share passes a test.
_TRIED_SHARE = 0.1


class Verdict(StrEnum):
    """Whether the look-backs carry coreference."""

    CARRIES = "carries"
    MAY_COPY_ANSWERS = "may-copy-answers"
    EXPLAINED_BY_TEXT = "explained-by-text"
    NO_EVIDENCE = "no-evidence"
    TOO_LITTLE_DATA = "too-little-data"


class LookTest(NamedTuple):
    """Whether coreferent pairs draw more looks than expected."""

    documents: int
    informative: int  # The documents in which a coreferent pair could have drawn a look.
    count: float  # type: ignore[assignment]  # The column's name, which hides `tuple.count`.
    expected: float
    t: float
    p: float  # One-sided. NaN with too few documents.


def coreferent_totals(pairs: StudyPairs, *values: np.ndarray) -> Floats:
    """Sum each of `values` over each document's coreferent pairs."""
    return np.array([pairs.per_document(value * pairs.coreferent) for value in values])


def run_look_test(count: Floats, expected: Floats, *, fewest: int = MIN_DOCUMENTS) -> LookTest:
    """Test `count - expected`, as summed by `coreferent_totals`, across documents."""
    informative = int(np.count_nonzero(expected))
    t = p = np.nan
    if informative >= fewest:
        t, p = mean_above_zero((count - expected).round(6))
    return LookTest(len(count), informative, float(count.sum()), float(expected.sum()), t, p)


class Evidence:
    """A study's looks under no guard, the guard on the text, and all three; and the verdict.

    Each test is run when it is first asked for.
    """

    def __init__(self, expectation: Expectation, looks: Looks) -> None:
        self.expectation = expectation
        self.pairs = pairs = expectation.pairs
        self.all_looks = looks_at(pairs, looks)
        # To add the far pairs that drew a look would be to choose pairs by the outcome.
        self.looks = looks = _near_looks(pairs, self.all_looks)
        self.counts = pairs.counts(looks.profiles)
        self.plain_expected = expectation.fit(self.counts)
        self.guarded = guard_looks(expectation, looks, self.plain_expected)
        self.guarded_counts = self.guarded.counts(pairs)
        self.guarded_expected = expectation.fit(self.guarded_counts, expectation.verdict_margins)
        self.plain_test = self._test(self.counts, self.plain_expected)
        self.guarded_test = self._test(self.guarded_counts, self.guarded_expected)

    @cached_property
    def text_test(self) -> LookTest:
        """The test of all looks, with the guard on the text alone."""
        expected = self.expectation.fit(self.counts, self.expectation.verdict_margins)
        return self._test(self.counts, expected)

    @cached_property
    def without_each(self) -> list[LookTest]:
        """The guarded test without each participant in turn."""
        # Where few read each text, one participant takes whole documents along.
        return [
            self._test_guarded(self.guarded_counts - own, fewest=2)
            for own in self.guarded.counts_of_each(self.pairs)
        ]

    @cached_property
    def verdict(self) -> Verdict:
        """Go down from the strongest claim to the first that holds."""
        if np.isnan(self.plain_test.p):
            return Verdict.TOO_LITTLE_DATA
        if self.guarded_test.p < ALPHA and all(test.p < ALPHA for test in self.without_each):
            return Verdict.CARRIES
        if self.text_test.p < ALPHA:
            return Verdict.MAY_COPY_ANSWERS
        if self.plain_test.p < ALPHA:
            return Verdict.EXPLAINED_BY_TEXT
        return Verdict.TOO_LITTLE_DATA if np.isnan(self.guarded_test.p) else Verdict.NO_EVIDENCE

    def test_of(self, who: Flags) -> LookTest:
        """Run the guarded test on the flagged participants."""
        return self._test_guarded(self.guarded.counts(self.pairs, who))

    def tables(self, samples: Floats) -> dict[str, pd.DataFrame]:
        """Return `look_test` and `look_test_participants`. `samples` are from `resample`."""
        by_participant = self._by_participant()
        looked = by_participant[by_participant["expected"] > 0]
        p_participants = np.nan
        if len(looked) > 1 and not np.isnan(self.guarded_test.p):
            surplus = (looked["count"] - looked["expected"]).round(6)
            _, p_participants = mean_above_zero(surplus.to_numpy())
        guarded = self._figures(self.guarded_counts, self.guarded_expected, samples)
        row = {
            "verdict": self.verdict.value,
            **self._figures(self.counts, self.plain_expected, samples),
            **check_overlap(self.expectation, self.looks, self.plain_test.p),
            "text_ratio": self.text_test.count / (self.text_test.expected or np.nan),
            "text_p": self.text_test.p,
            **{f"guarded_{name}": guarded[name] for name in guarded if name != "documents"},
            "guarded_share": 100 * self.guarded_counts.sum() / (self.counts.sum() or np.nan),
            "id_guard": self.guarded.id_guard,
            "by_chain_trials": self.guarded.by_chain_trials,
            "participants": len(looked),
            "p_participants": p_participants,
            "p_without_one": by_participant["p_without"].max(skipna=False),
            "detectable": self._detectable(self.counts, self.plain_expected, None),
            "guarded_detectable": self._detectable(
                self.guarded_counts, self.guarded_expected, self.expectation.verdict_margins
            ),
        }
        return {"look_test": pd.DataFrame([row]), "look_test_participants": by_participant}

    def _test(self, counts: np.ndarray, expected: Floats, fewest: int = MIN_DOCUMENTS) -> LookTest:
        return run_look_test(*coreferent_totals(self.pairs, counts, expected), fewest=fewest)

    def _test_guarded(self, counts: Floats, fewest: int = MIN_DOCUMENTS) -> LookTest:
        margins = self.expectation.verdict_margins
        expected = self.expectation.fit(counts, margins, start=self.guarded_expected)
        return self._test(counts, expected, fewest)

    def _figures(self, counts: np.ndarray, expected: Floats, samples: Floats) -> dict[str, float]:
        """Return a test, with the ratio of count to expected count and its interval."""
        totals = coreferent_totals(self.pairs, counts, expected)
        test = run_look_test(*totals)
        drawn_count, drawn_expected = totals @ samples.T
        # A draw may hold no document with an expected look, and then has no ratio.
        usable = drawn_expected > 0
        ratio = low = high = np.nan
        if usable[0]:
            ratios = drawn_count[usable] / drawn_expected[usable]
            documents = test.informative if np.isnan(test.p) else test.documents
            ratio, low, high, _ = map(float, difference(ratios, documents))
        figures = {"count": int(test.count), "ratio": ratio, "ratio_low": low, "ratio_high": high}
        return test._asdict() | figures

    def _by_participant(self) -> pd.DataFrame:
        """Share out each anaphor's expected looks at antecedents by who looked back from it."""
        pairs, (visits, participants, *_) = self.pairs, self.guarded
        chance = antecedent_share(pairs, self.guarded_expected)
        count, mean = (
            np.bincount(
                visits["participant"], visits["count"] * share[visits["pair"]], len(participants)
            )
            for share in (pairs.coreferent, chance)
        )
        without = pd.DataFrame(self.without_each)
        return pd.DataFrame(
            {
                "participant": participants,
                "count": count.astype(np.int64),
                "expected": mean,
                "ratio": count / np.where(mean > 0, mean, np.nan),
                "ratio_without": without["count"] / without["expected"].replace(0, np.nan),
                "p_without": np.nan if np.isnan(self.guarded_test.p) else without["p"],
            }
        )

    def _detectable(self, counts: np.ndarray, expected: Floats, guards: Margins | None) -> float:
        """Return the percentage of look-backs that would have to be aimed to pass the test.

        A share of the expected looks is moved to antecedents, to see how much of it a new fit
        leaves as surplus. The noise is that between this study's documents.
        """
        if np.isnan(self._test(counts, expected).p):
            return np.nan
        pairs = self.pairs
        on_antecedents = pairs.spread(pairs.per_anaphor(expected * pairs.coreferent))
        moved = _TRIED_SHARE * expected * (on_antecedents > 0)
        aim = expected * pairs.coreferent / np.where(on_antecedents > 0, on_antecedents, 1)
        aimed = expected - moved + aim * pairs.spread(pairs.per_anaphor(moved))
        refitted = self.expectation.fit(aimed, guards)
        signal, noise = coreferent_totals(pairs, aimed - refitted, counts - expected)
        if not moved.any():
            return np.nan
        percents = np.arange(1, 1001) / 10
        scale = percents / 100 * expected.sum() / moved.sum()
        # A signal that differs between documents adds to the spread that the test divides by.
        spread = np.sqrt(noise.var(ddof=1) + scale**2 * signal.var(ddof=1))
        critical, luck = stdtrit(len(noise) - 1, [1 - ALPHA, POWER])
        needed = (critical * spread + luck * noise.std(ddof=1)) / np.sqrt(len(noise))
        is_found = (scale * signal.mean() > needed) & (scale * _TRIED_SHARE <= 1)
        return float(percents[is_found.argmax()]) if is_found.any() else np.nan


def looks_at(pairs: StudyPairs, looks: Looks) -> Looks:
    """Return the looks at these documents alone."""
    tables = looks.tables | ({} if looks.visits is None else {"visits": looks.visits})
    own = {name: table[table["document"].isin(pairs.names)] for name, table in tables.items()}
    return replace(looks, **own)  # type: ignore[arg-type]


def _near_looks(pairs: StudyPairs, looks: Looks) -> Looks:
    if pairs.lists_all:
        return looks
    profiles = looks.profiles[pairs.is_near(looks.profiles)]
    visits = None if looks.visits is None else looks.visits[pairs.is_near(looks.visits)]
    return replace(looks, profiles=profiles, visits=visits)


def check_overlap(expectation: Expectation, looks: Looks, p: float) -> dict[str, float | bool]:
    """Repeat the look test, which gave `p`, without the windows that hold another answer.

    A window that stays open while other mentions are answered counts the looks for those too.
    Whoever works chain by chain thus seems to look at antecedents, wherever the look-backs go.
    """
    pairs, profiles = expectation.pairs, looks.profiles
    keys = [*TRIAL, "anaphor"]
    overlapping = pd.MultiIndex.from_frame(_holding_answers(looks.windows)[keys])
    inside = pd.MultiIndex.from_frame(profiles[keys]).isin(overlapping)
    share, p_apart = 0.0, p
    if inside.any():
        share = 100 * float(np.average(inside, weights=profiles["count"]))
        counts = pairs.counts(profiles[~inside])
        totals = coreferent_totals(pairs, counts, expectation.fit(counts))
        p_apart = run_look_test(*totals).p
    doubtful = p < ALPHA and not p_apart < ALPHA
    return {"overlap": share, "p_apart": p_apart, "doubtful": doubtful}


def _holding_answers(windows: pd.DataFrame) -> pd.DataFrame:
    # Under the other rules a window opens after the previous answer, or there are no answers.
    found = windows[(windows["status"] == "ok") & (windows["rule"] == "first-fixation")]
    found = found.sort_values("end", kind="stable")
    previous_answer = found.groupby(TRIAL, observed=True)["end"].shift()
    return found[previous_answer > found["start"]]
