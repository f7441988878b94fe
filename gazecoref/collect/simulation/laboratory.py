"""Simulated studies on fixed texts, in memory: from settings to a verdict or a benchmark."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from gazecoref.analysis.expected import Expectation, shipped_ranker_among
from gazecoref.analysis.look_test import Evidence, Verdict
from gazecoref.analysis.pruners import keep_likely, keep_shuffled
from gazecoref.analysis.scores import score_table
from gazecoref.analysis.settings import Pruner
from gazecoref.analysis.soft import SoftPruner
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import (
    choose_antecedents,
    metric_sums,
    score_systems,
    with_far_links,
)
from gazecoref.collect.settings import SimulationSettings
from gazecoref.collect.simulation.scanpaths import simulate_scanpaths
from gazecoref.core.document import Document
from gazecoref.coref.resolvers.base import Resolver
from gazecoref.gaze.looks import Looks, find_looks
from gazecoref.gaze.settings import GazeSettings
from gazecoref.gaze.textmap import map_text
from gazecoref.stats import inference

ANNOTATORS = 14  # As in Ross et al. (2016).
DRAWS = 1000  # Gives a standard error to 2%, in a tenth of the benchmark's time.

Seed = int | Sequence[int]


class Laboratory:
    """Runs many simulated studies on the same parsed texts, which are analysed only once."""

    def __init__(
        self,
        documents: Sequence[Document],
        resolvers: Sequence[Resolver] = (),
        *,
        gaze: GazeSettings | None = None,
        linking: Literal["auto", "closest", "best"] = "auto",
    ) -> None:
        self.gaze = gaze
        self.pairs = StudyPairs(documents)
        self.text_maps = [map_text(document) for document in documents]
        by_name = dict(zip(self.pairs.names, self.text_maps, strict=True))
        self.systems = score_systems(self.pairs, resolvers, linking)
        ranker = shipped_ranker_among(resolvers, self.systems)
        self.expectation = Expectation(self.pairs, by_name, ranker)

    def looks(
        self, settings: SimulationSettings, seed: Seed, annotators: int = ANNOTATORS
    ) -> Looks:
        """Simulate one study."""
        documents, maps = self.pairs.documents, self.text_maps
        paths = simulate_scanpaths(documents, maps, annotators, settings, seed)
        # The unpacked form, whose signature is hidden by dispatch, does not match the texts anew.
        return find_looks(*paths, maps, self.gaze)  # type: ignore[call-arg, arg-type]

    def evidence(
        self, settings: SimulationSettings, seed: Seed, annotators: int = ANNOTATORS
    ) -> Evidence:
        """Simulate one study, and test its looks."""
        return Evidence(self.expectation, self.looks(settings, seed, annotators))

    def verdict(
        self, settings: SimulationSettings, seed: Seed, annotators: int = ANNOTATORS
    ) -> Verdict:
        """Return the verdict that `run` would give on one simulated study."""
        return self.evidence(settings, seed, annotators).verdict

    def scores(self, evidence: Evidence, seed: int = 0, *, soft: bool = True) -> pd.DataFrame:
        """Return a study's benchmark table for `none`, `gaze`, `shuffled`, `soft` and `refit`."""
        pairs, systems = with_far_links(self.pairs, evidence.all_looks.profiles, self.systems)
        counts = pairs.counts(evidence.all_looks.profiles)
        near_expected = self.expectation.fit(evidence.counts, self.expectation.text_margins)
        expected = pairs.from_near(near_expected)
        kept: dict[Pruner, np.ndarray] = {
            "none": np.ones((1, len(pairs)), np.bool_),
            "gaze": keep_likely(pairs, counts)[None],
            "shuffled": keep_shuffled(pairs, counts, expected, np.random.default_rng(seed)),
        }
        chosen = {
            pruner: [choose_antecedents(pairs, system, draws) for system in systems]
            for pruner, draws in kept.items()
        }
        if soft and len(pairs.documents) >= inference.MIN_DOCUMENTS:
            results = list(map(SoftPruner(evidence, seed).apply, self.systems))
            chosen["soft"] = [result.soft for result in results]
            chosen["refit"] = [result.refit for result in results]
        sums = {
            pruner: np.array([metric_sums(pairs, draws).mean(axis=0) for draws in by_system])
            for pruner, by_system in chosen.items()
        }
        samples = inference.resample(len(pairs.documents), seed, DRAWS)
        return score_table([system.name for system in self.systems], sums, samples)
