"""Ways of pruning that show what the gaze rule's result would be without gaze."""

import numpy as np
import pandas as pd

from gazecoref.analysis.pruning import keep_likely
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.arrays import Flags, Floats, Integers

BLOCK = 20
SHUFFLES = 20


def keep_shuffled(
    pairs: StudyPairs,
    counts: Integers,
    expected: Floats,
    random: np.random.Generator,
    draws: int = SHUFFLES,
) -> Flags:
    """Apply the rule [draws, pairs] after swapping counts among pairs of like expected count."""
    order = np.flatnonzero(expected > 0)
    order = order[np.argsort(expected[order], kind="stable")]
    whole = len(order) - len(order) % BLOCK
    blocks, rest = counts[order[:whole]].reshape(-1, BLOCK), counts[order[whole:]]
    kept = np.empty((draws, len(pairs)), np.bool_)
    shuffled = counts.copy()
    for draw in range(draws):
        shuffled[order] = np.append(random.permuted(blocks, axis=1), random.permutation(rest))
        kept[draw] = keep_likely(pairs, shuffled)
    return kept


def keep_nearest(pairs: StudyPairs, kept_by_gaze: Flags) -> Flags:
    """Keep as many candidates as gaze did, the nearest ones."""
    return pairs.distance <= pairs.spread(pairs.per_anaphor(kept_by_gaze))


def count_votes(pairs: StudyPairs, answers: pd.DataFrame) -> Integers:
    """Count the participants who gave a pair's two mentions the same id."""
    keys = answers.groupby(["participant", "document", "chain"], sort=False).ngroup()
    mentions = pd.DataFrame({"key": keys, "anaphor": answers["mention"]})
    votes = mentions.assign(document=answers["document"]).merge(
        mentions.rename(columns={"anaphor": "candidate"}), on="key"
    )
    places = pairs.locate(votes[votes["candidate"] < votes["anaphor"]])
    return pairs.total(places).astype(np.int64)
