"""A ridge logistic regression in which an anaphor's candidates compete with each other."""

import numpy as np

from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.arrays import Floats

RIDGE = 1.0


def fit_weights(pairs: StudyPairs, features: Floats) -> Floats:
    """Fit a softmax over each anaphor's candidates and "no antecedent", which scores 0.

    Any true antecedent is a right answer. `features` is [features, pairs].
    """
    from scipy.optimize import minimize  # Slow to import, and not needed while the gate is shut.

    truth = pairs.coreferent
    opens_chain = pairs.per_anaphor(truth) == 0

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(weights @ features, -200, 200))
        right_odds = odds * truth
        total = pairs.per_anaphor(odds) + 1
        right = pairs.per_anaphor(right_odds) + opens_chain
        gradient = features @ (odds / pairs.spread(total) - right_odds / pairs.spread(right))
        return np.log(
            total / right
        ).sum() + RIDGE * weights @ weights / 2, gradient + RIDGE * weights

    start = np.zeros(len(features))
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
