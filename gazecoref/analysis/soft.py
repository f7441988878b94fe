"""Soft pruning: gaze shifts each pair's score, where other documents show that this helps.

A feature that is the same for all of an anaphor's pairs weighs linking against not linking.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref.analysis.expected import Expectation
from gazecoref.analysis.look_test import Evidence, Verdict, coreferent_totals, run_look_test
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import (
    System,
    choose_antecedents,
    label_chains,
    metric_sums,
    unpruned_antecedents,
)
from gazecoref.coref.metrics import conll_from_sums
from gazecoref.stats import inference
from gazecoref.stats.ranking import ranking_loss

RIDGE = 1.0
_CURVATURE = 0.15  # About what an anaphor adds to the loss's. It sets only the speed of a fit.
FOLDS = 5
# A fold is relinked only if its training documents pass the look test at this level, and the fit
# gains this many CoNLL points on them.
LOOK_ALPHA = 0.01
MIN_GAIN = 3.0
# Log odds against "no antecedent". On a tie the first wins.
THRESHOLDS = np.array([0, -0.5, 0.5, -1, 1, -1.5, 1.5, -2, 2])


def fit_weights(pairs: StudyPairs, features: Floats) -> Floats:
    """Fit a softmax over each anaphor's candidates and "no antecedent", which scores 0.

    Any true antecedent is a right answer. `features` is [features, pairs]. The fit goes on to the
    optimum: short of it, where it stopped would depend on how the processor rounds.
    """
    from scipy.optimize import minimize  # Slow to import, and many runs fit nothing.

    # The features overlap, so the search is a fifth as long along axes on which they do not.
    true = features[:, pairs.coreferent]
    weight = _CURVATURE * len(pairs.candidates) / max(true.shape[1], 1)
    curvature = weight * true @ true.T + RIDGE * np.eye(len(features))
    axes = np.linalg.inv(np.linalg.cholesky(curvature))

    def loss(position: Floats) -> tuple[float, Floats]:
        weights = position @ axes
        value, by_score = ranking_loss(weights @ features, pairs.coreferent, pairs.candidates)
        value += RIDGE / 2 * float(weights @ weights)
        return value, axes @ (features @ by_score + RIDGE * weights)

    options = {"ftol": 1e-13, "maxcor": 30}
    found = minimize(loss, np.zeros(len(axes)), jac=True, method="L-BFGS-B", options=options)
    return found.x @ axes


def model_features(pairs: StudyPairs, scores: Floats, antecedents: Integers) -> Floats:
    """Describe the resolver's opinion of each pair."""
    score = _common_scale(scores)
    chains = label_chains(pairs, antecedents)
    return np.array(
        [
            np.ones(len(pairs)),
            score,
            pairs.spread(pairs.per_anaphor(score, np.maximum)),
            chains[pairs.anaphor_key] == chains[pairs.candidate_key],
        ]
    )


def text_features(expectation: Expectation) -> Floats:
    """Describe what draws any eye to a candidate.

    Long, near and like mentions draw more looks. The control gets these features too, so that their
    effect is not credited to gaze.
    """
    pairs, kinds = expectation.pairs, expectation.kinds
    return np.array(
        [
            np.log(pairs.distance),
            np.log(np.maximum(expectation.gap, 1)),
            expectation.gap < 1,  # The candidate holds the anaphor.
            np.log1p(expectation.own_words),
            (kinds == "name")[pairs.candidate_key],
            (kinds == "pronoun")[pairs.candidate_key],
            (kinds == "pronoun")[pairs.anaphor_key],
            np.log(pairs.anaphor - 1),
            *expectation.likeness(),
        ]
    )


def gaze_features(pairs: StudyPairs, visits: pd.DataFrame, expected: Floats) -> Floats:
    """Describe how the guarded looks depart from the expected, at each pair and in its window.

    The counts themselves are left out. They echo the text, which `expected` stands for, and
    their total tells whether there was an id to read.
    """
    places = visits["pair"].to_numpy()
    counts = pairs.total(places, visits["count"].to_numpy(np.float64))
    total = pairs.spread(pairs.per_anaphor(counts))

    def surplus(measure: Floats | Integers) -> Floats:
        """Scale a measure to the anaphor's total count, and compare it with the expected count."""
        whole = pairs.spread(pairs.per_anaphor(measure))
        # Anscombe's transform: a count's noise is then the same size, whatever its mean.
        scaled = measure * total / np.where(whole > 0, whole, 1)
        return np.sqrt(scaled + 3 / 8) - np.sqrt(expected + 3 / 8)

    extra = surplus(counts)
    lookers = visits.drop_duplicates(["participant", "pair"])
    return np.array(
        [
            np.log((counts + 1) / (expected + 1)),
            np.maximum(extra, 0),
            surplus(pairs.total(places, visits["dwell"].to_numpy(np.float64))),
            surplus(pairs.total(places, visits["last_look"].to_numpy(np.float64))),
            surplus(pairs.total(lookers["pair"].to_numpy())),
            pairs.spread(pairs.per_anaphor(extra, np.maximum)),
            np.log(pairs.spread(pairs.per_anaphor(extra**2)) + 0.1),
        ]
    )


def _common_scale(scores: Floats) -> Floats:
    """Bring margins, log odds and probabilities to one scale, and compress the extremes."""
    sizes = np.abs(scores[np.isfinite(scores) & (scores != 0)])
    if not sizes.size:
        return np.sign(scores)
    return np.arcsinh(np.clip(4 * scores / np.median(sizes), -100, 100))


class SoftResult(NamedTuple):
    """Each mention's antecedent [1, mentions] with and without gaze, and a row per fold."""

    soft: Integers
    refit: Integers
    folds: pd.DataFrame


class _Fold(NamedTuple):
    number: int
    trains: Flags  # Per document.
    training: StudyPairs


class SoftPruner:
    """Cross-fits by document, on the guarded looks. It acts only on a verdict of `carries`."""

    def __init__(self, evidence: Evidence, seed: int) -> None:
        self.expectation = evidence.expectation
        self.pairs = pairs = evidence.pairs
        totals = coreferent_totals(pairs, evidence.guarded_counts, evidence.guarded_expected)
        fold_of = np.random.default_rng(seed).permutation(len(pairs.documents)) % FOLDS
        self.look_p = np.empty(FOLDS)
        self.significant_folds = []
        for number in range(FOLDS):
            trains = fold_of != number
            # Eight documents, the fewest that the benchmark tests, leave six to train on.
            test = run_look_test(*totals[:, trains], fewest=inference.MIN_DOCUMENTS - 2)
            self.look_p[number] = test.p
            if test.p < LOOK_ALPHA and evidence.verdict == Verdict.CARRIES:
                training = StudyPairs([pairs.documents[row] for row in np.flatnonzero(trains)])
                self.significant_folds.append(_Fold(number, trains, training))
        self.gaze = None
        if self.significant_folds:
            # The verdict's own fit reads gold chains, which must not reach a document's links.
            fits = [
                self.expectation.fit(evidence.guarded_counts, guards)
                for guards in (self.expectation.text_margins, None)
            ]
            # The guarded fit takes up much of a true signal too, which the plain one leaves.
            visits = evidence.guarded.visits
            self.gaze = np.vstack([gaze_features(pairs, visits, expected) for expected in fits])

    def apply(self, system: System) -> SoftResult:
        """Relink each fold's documents with a model fitted on the others, where that helps them."""
        pairs = self.pairs
        unpruned = unpruned_antecedents(pairs, system)
        soft, refit = unpruned.copy(), unpruned.copy()
        gains = np.full(FOLDS, np.nan)
        if self.gaze is not None:
            unpruned_sums = metric_sums(pairs, unpruned)[0]
            opinion = model_features(pairs, system.scores, unpruned[0])
            features = np.vstack([opinion, text_features(self.expectation), self.gaze])
            for fold in self.significant_folds:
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
