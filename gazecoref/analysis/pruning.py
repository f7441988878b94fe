"""The pruning rule of Ross, Mishra and Bhattacharyya (2016, section 4.1)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.arrays import Flags, Integers
from gazecoref.document import Document


def keep_likely(pairs: StudyPairs, counts: Integers) -> Flags:
    """Keep a pair if its share of the anaphor's counts [..., pairs] is at least 1 / candidates.

    Integers are compared, so a tie is kept, and an anaphor with no count keeps every pair.
    """
    return counts * (pairs.anaphor - 1) >= pairs.spread(pairs.per_anaphor(counts))


def transitions(profiles: pd.DataFrame, documents: Sequence[Document]) -> pd.DataFrame:
    """Return every pair's count over all participants, probability, threshold and verdict.

    `probability` is missing for an anaphor from which nobody looked back at a mention.
    """
    pairs = StudyPairs(documents)
    counts = pairs.counts(profiles)
    totals = pairs.spread(pairs.per_anaphor(counts))
    return pairs.table(
        count=counts,
        probability=counts / np.where(totals > 0, totals, np.nan),
        threshold=1 / (pairs.anaphor - 1),
        kept=keep_likely(pairs, counts),
    )
