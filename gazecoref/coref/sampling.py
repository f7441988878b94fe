"""Which pairs a model is trained on. With `fitting`, the only code here that reads gold chains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref.coref.features import DocumentFeatures, PairTable
from gazecoref.coref.matching import Match

# Gives each pair of a block, and whether it is coreferent, its chance of being drawn.
Chances = Callable[[PairTable, NDArray[np.bool_]], NDArray[np.floating]]

_NEAR = 8
_FAR_DRAWS = 6


class Sample(NamedTuple):
    """The pairs drawn from one document."""

    pairs: PairTable
    coreferent: NDArray[np.bool_]
    chance: NDArray[np.floating]

    def take(self, rows: NDArray[np.bool_]) -> "Sample":
        """Return the chosen pairs."""
        return Sample(self.pairs.take(rows), self.coreferent[rows], self.chance[rows])


def draw(
    features: DocumentFeatures,
    chains: NDArray[np.integer],
    chances: Chances,
    random: np.random.Generator,
) -> Sample:
    """Draw from a document with at least two mentions."""
    parts = []
    for pairs in features.blocks():
        coreferent = chains[pairs.anaphor] == chains[pairs.candidate]
        chance = chances(pairs, coreferent)
        parts.append(Sample(pairs, coreferent, chance).take(random.random(len(chance)) < chance))
    tables, labels, drawn_chances = zip(*parts, strict=True)
    return Sample(PairTable.join(tables), np.concatenate(labels), np.concatenate(drawn_chances))


def for_ranking(pairs: PairTable, coreferent: NDArray[np.bool_]) -> NDArray[np.floating]:
    """Every antecedent and every plausible rival, and a few of the rest for each anaphor."""
    rest = np.minimum(_FAR_DRAWS / np.maximum(pairs.anaphor - _NEAR, 1), 1)
    return np.where(coreferent | _is_plausible(pairs), 1, rest)


def for_closest_first(pairs: PairTable, coreferent: NDArray[np.bool_]) -> NDArray[np.floating]:
    """The pairs that closest-first linking has to get right.

    As in Soon et al. (2001), they are the closest antecedent and the mentions after it. A mention
    without an antecedent adds all its candidates. Implausible pairs are thinned out.
    """
    closest = np.full(pairs.anaphor[-1] + 1, -1)
    np.maximum.at(closest, pairs.anaphor[coreferent], pairs.candidate[coreferent])
    return (pairs.candidate >= closest[pairs.anaphor]) * for_ranking(pairs, coreferent)


def _is_plausible(pairs: PairTable) -> NDArray[np.bool_]:
    columns = pairs.columns
    ranks = (columns[name] for name in ("agreeing_rank", "sure_rank", "lone_rank", "head_rank"))
    is_early = np.any([(rank > 0) & (rank <= 4) for rank in ranks], axis=0)
    is_near = pairs.anaphor - pairs.candidate <= _NEAR
    return is_near | is_early | ((columns["match"] > Match.WORD) & (columns["head_rank"] < 6))
