"""Soft pruning: gaze shifts each pair's score, where other documents show that this helps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref.analysis import inference
from gazecoref.analysis.expected import Expectation
from gazecoref.analysis.latent_ranker import fit_weights
from gazecoref.analysis.soft_features import gaze_features, model_features, text_features
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import System, choose_antecedents, metric_sums
from gazecoref.arrays import Flags, Floats, Integers
from gazecoref.coref.metrics import conll_from_sums

FOLDS = 5
LOOK_ALPHA = 0.01
MIN_GAIN = 3.0
# Log odds against "no antecedent". On a tie the first wins.
THRESHOLDS = np.array([0, -0.5, 0.5, -1, 1, -1.5, 1.5, -2, 2])


class SoftResult(NamedTuple):
    """Each mention's antecedent [1, mentions] with and without the gaze terms, and the gate."""

    soft: Integers
    refit: Integers
    folds: pd.DataFrame


class _Fold(NamedTuple):
    number: int
    trains: Flags  # Per document.
    training: StudyPairs


class SoftPruner:
    """Cross-fits by document. It is given the looks, and never the annotators' answers."""

    def __init__(
        self, expectation: Expectation, profiles: pd.DataFrame, expected: Floats, seed: int
    ) -> None:
        self.expectation = expectation
        self.pairs = pairs = expectation.pairs
        totals = inference.coreferent_totals(pairs, pairs.counts(profiles), expected)
        fold_of = np.random.default_rng(seed).permutation(len(pairs.documents)) % FOLDS
        self.look_p = np.empty(FOLDS)
        self.open_folds = []
        for number in range(FOLDS):
            trains = fold_of != number
            # Eight documents, the fewest that the benchmark tests, leave six to train on.
            test = inference.look_test(*totals[:, trains], fewest=inference.MIN_DOCUMENTS - 2)
            self.look_p[number] = test.p
            if test.p < LOOK_ALPHA:
                training = StudyPairs([pairs.documents[row] for row in np.flatnonzero(trains)])
                self.open_folds.append(_Fold(number, trains, training))
        self.gaze = gaze_features(pairs, profiles, expected) if self.open_folds else None

    def apply(self, system: System) -> SoftResult:
        """Relink each fold's documents with a model fitted on the others, if its gate opens."""
        pairs = self.pairs
        unpruned = choose_antecedents(pairs, system, np.ones((1, len(pairs)), np.bool_))
        soft, refit = unpruned.copy(), unpruned.copy()
        gains = np.full(FOLDS, np.nan)
        if self.gaze is not None:
            unpruned_sums = metric_sums(pairs, unpruned)[0]
            opinion = model_features(pairs, system.scores, unpruned[0])
            features = np.vstack([opinion, text_features(self.expectation), self.gaze])
            for fold in self.open_folds:
                before = 100 * conll_from_sums(unpruned_sums[fold.trains].sum(axis=0))
                held_out = ~fold.trains[pairs.mention_document]
                links, after = self._fit(fold, features)
                gains[fold.number] = after - before
                if gains[fold.number] > MIN_GAIN:
                    soft[0, held_out] = links[held_out]
                    links, after = self._fit(fold, features[: -len(self.gaze)])
                    # A control that is worse than doing nothing would flatter gaze.
                    if after > before:
                        refit[0, held_out] = links[held_out]
        folds = {
            "model": system.name,
            "fold": np.arange(1, FOLDS + 1),
            "look_p": self.look_p,
            "training_gain": gains,
            "applied": gains > MIN_GAIN,
        }
        return SoftResult(soft, refit, pd.DataFrame(folds))

    def _fit(self, fold: _Fold, features: Floats) -> tuple[Integers, float]:
        """Return every mention's antecedent, and the CoNLL score on the training documents."""
        pairs = self.pairs
        scores = fit_weights(fold.training, features[:, fold.trains[pairs.document]]) @ features
        shifted = System("", "best", scores - THRESHOLDS.min())
        links = choose_antecedents(pairs, shifted, scores > THRESHOLDS[:, None])
        sums = metric_sums(fold.training, links[:, fold.trains[pairs.mention_document]])
        conll = 100 * conll_from_sums(sums.sum(axis=1))
        return links[conll.argmax()], float(conll.max())
