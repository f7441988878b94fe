"""What soft pruning knows of each pair. Every function returns [features, pairs]."""

import numpy as np
import pandas as pd

from gazecoref.analysis.study_pairs import Floats, Integers, StudyPairs


def model_features(pairs: StudyPairs, scores: Floats, antecedents: Integers) -> Floats:
    """Describe the resolver's opinion of each pair, and the distance."""
    return np.array([np.ones(len(pairs)), np.arcsinh(scores), np.log(pairs.distance)])


def gaze_features(pairs: StudyPairs, profiles: pd.DataFrame, expected: Floats) -> Floats:
    """Describe the looks at each pair."""
    return np.array([np.log((pairs.counts(profiles) + 1) / (expected + 1))])
