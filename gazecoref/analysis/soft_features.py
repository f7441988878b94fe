"""What soft pruning knows of each pair. Each function returns [features, pairs].

A feature that is the same for all of an anaphor's pairs weighs linking against not linking.
"""

import numpy as np
import pandas as pd

from gazecoref.analysis.expected import Expectation
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import label_chains
from gazecoref.arrays import Floats, Integers


def model_features(pairs: StudyPairs, scores: Floats, antecedents: Integers) -> Floats:
    """Describe the resolver's opinion of each pair."""
    score = _tame(scores)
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

    Counts echo all this, so a control that lacked it would leave its worth to gaze's credit.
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
        ]
    )


def gaze_features(pairs: StudyPairs, profiles: pd.DataFrame, expected: Floats) -> Floats:
    """Describe the looks at each pair, and how they are spread over the anaphor's candidates."""
    places = pairs.locate(profiles)
    counts = pairs.counts(profiles)
    total = pairs.spread(pairs.per_anaphor(counts))

    def surplus(measure: Floats | Integers) -> Floats:
        """Scale a measure to the anaphor's total count, and compare it with the expected count."""
        whole = pairs.spread(pairs.per_anaphor(measure))
        # Anscombe's transform: a count's noise is then the same size, whatever its mean.
        scaled = measure * total / np.where(whole > 0, whole, 1)
        return np.sqrt(scaled + 3 / 8) - np.sqrt(expected + 3 / 8)

    extra = surplus(counts)
    return np.array(
        [
            np.log((counts + 1) / (expected + 1)),
            np.log1p(counts),
            np.maximum(extra, 0),
            surplus(pairs.total(places, profiles["dwell"].to_numpy(np.float64))),
            surplus(pairs.total(places, profiles["last_look"].to_numpy(np.float64))),
            surplus(pairs.total(places)),  # The participants who looked.
            np.log1p(total),
            pairs.spread(pairs.per_anaphor(extra, np.maximum)),
            np.log(pairs.spread(pairs.per_anaphor(extra**2)) + 0.1),
        ]
    )


def _tame(scores: Floats) -> Floats:
    """Bring margins, log odds and probabilities to one scale, and draw in the extremes."""
    sizes = np.abs(scores[np.isfinite(scores) & (scores != 0)])
    if not sizes.size:
        return np.sign(scores)
    return np.arcsinh(np.clip(4 * scores / np.median(sizes), -100, 100))
