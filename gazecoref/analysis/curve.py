"""The gain from pruning against the number of annotators."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref.analysis.look_test import Evidence
from gazecoref.analysis.pruners import keep_likely, keep_shuffled
from gazecoref.analysis.settings import BenchmarkSettings
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import System, choose_antecedents, metric_sums
from gazecoref.coref.metrics import conll_from_sums
from gazecoref.stats import inference

POINTS = 7
SHUFFLES_PER_GROUP = 2  # The mean over the groups smooths the rest.


def curve_table(
    evidence: Evidence,
    pairs: StudyPairs,
    profiles: pd.DataFrame,
    expected_of_all: Floats,
    systems: Sequence[System],
    settings: BenchmarkSettings,
) -> pd.DataFrame | None:
    """Prune with random groups of the participants, drawn without replacement.

    `pairs` lists those of `profiles` too.
    """
    draws, random = settings.curve_draws, np.random.default_rng(settings.seed)
    if not draws:
        return None
    expectation = evidence.expectation
    participants = evidence.guarded.participants
    places = pairs.locate(profiles)
    row_counts = profiles["count"].to_numpy(np.float64)
    participant = participants.get_indexer(pd.Index(profiles["participant"]))
    unpruned = _conll(pairs, systems, np.ones((1, len(pairs)), np.bool_))

    @lru_cache(maxsize=1)  # Every draw of the largest size is the same group.
    def fit(group: tuple[bool, ...]) -> tuple[Integers, Floats, float]:
        """Return a group's counts, their expectation, and the p value of its look test."""
        in_group = np.array(group)
        counts = pairs.total(places, row_counts * in_group[participant]).astype(np.int64)
        expected = expectation.fit(counts[pairs.near], expectation.text_margins, expected_of_all)
        return counts, pairs.from_near(expected), evidence.test_of(in_group).p

    blocks = []
    for size in np.unique(np.geomspace(1, len(participants), POINTS).round().astype(int)):
        kept, p = [], []
        for _ in range(draws):
            counts, expected, own_p = fit(tuple(random.permutation(len(participants)) < size))
            p.append(own_p)
            kept.append(keep_likely(pairs, counts))
            kept.extend(keep_shuffled(pairs, counts, expected, random, SHUFFLES_PER_GROUP))
        conll = _conll(pairs, systems, np.array(kept)).reshape(len(systems), draws, -1)
        delta = (conll[..., 0] - unpruned).round(9)
        significant = np.where(np.isnan(p), np.nan, np.less(p, inference.ALPHA))
        columns = {
            "model": [system.name for system in systems],
            "annotators": size,
            "draws": draws,
            "delta": delta.mean(axis=1),
            "delta_min": delta.min(axis=1),
            "delta_max": delta.max(axis=1),
            "over_control": (conll[..., :1] - conll[..., 1:]).mean(axis=(1, 2)),
            "look_test_share": np.nan
            if np.isnan(significant).all()
            else 100 * np.mean(significant == 1),
        }
        blocks.append(pd.DataFrame(columns))
    return pd.concat(blocks).sort_index(kind="stable").reset_index(drop=True)


def _conll(pairs: StudyPairs, systems: Sequence[System], kept: Flags) -> Floats:
    """Return the CoNLL points [systems, k] under k prunings [k, pairs]."""
    sums = [metric_sums(pairs, choose_antecedents(pairs, system, kept)) for system in systems]
    return 100 * conll_from_sums(np.sum(sums, axis=2))
