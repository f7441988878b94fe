"""A resolver's pair scores over a study, and the links and metric sums that follow from them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.core.document import Document
from gazecoref.core.pairs import pair_count
from gazecoref.coref.features.pair import DocumentFeatures
from gazecoref.coref.linking import Linking, chain_labels, link_eligible
from gazecoref.coref.metrics import partition_sums
from gazecoref.coref.resolvers.base import Resolver
from gazecoref.coref.resolvers.fitted import FeatureResolver
from gazecoref.errors import InputError


class System(NamedTuple):
    """A pair is classed coreferent if its score is above 0.

    `scores` has a value per listed pair. Of the others, those that are classed so are kept apart.
    """

    name: str
    linking: Linking
    scores: Floats
    far_places: Integers = np.zeros(0, np.int64)
    far_scores: Floats = np.zeros(0)

    def over(self, pairs: StudyPairs) -> "System":
        """Return the scores for pairs that list this system's far ones, and perhaps more."""
        scores = pairs.from_near(self.scores, -np.inf)
        if len(self.far_places):
            scores[np.searchsorted(pairs.places, self.far_places)] = self.far_scores
        return System(self.name, self.linking, scores)


def score_systems(
    pairs: StudyPairs,
    resolvers: Sequence[Resolver],
    linking: Literal["auto", "closest", "best"] = "auto",
) -> list[System]:
    """Score every pair with every resolver. No resolver is shown a gold chain."""
    scores = np.empty((len(resolvers), len(pairs)))
    far_places: list[list[Integers]] = [[np.zeros(0, np.int64)] for _ in resolvers]
    far_scores: list[list[Floats]] = [[np.zeros(0)] for _ in resolvers]
    for document, span, start in zip(
        pairs.documents, pairs.spans, pairs.place_bounds, strict=False
    ):
        size = pair_count(len(document.mentions))
        for row, found in enumerate(_score_document(document.with_chains(None), resolvers)):
            if found.shape != (size,) or np.isnan(found).any():
                raise InputError(
                    f"Model {resolvers[row].name!r} gave {np.count_nonzero(~np.isnan(found))} "
                    f"scores for the {size} pairs of {document.name!r}. It must give one for each."
                )
            if span.stop - span.start == size:
                scores[row, span] = found
                continue
            listed, is_far_link = pairs.places[span] - start, found > 0
            scores[row, span], is_far_link[listed] = found[listed], False
            far_places[row].append(start + np.flatnonzero(is_far_link))
            far_scores[row].append(found[is_far_link])
    return [
        System(
            resolver.name,
            resolver.linking if linking == "auto" else linking,
            scores[row],
            np.concatenate(far_places[row]),
            np.concatenate(far_scores[row]),
        )
        for row, resolver in enumerate(resolvers)
    ]


def _score_document(document: Document, resolvers: Sequence[Resolver]) -> Iterator[np.ndarray]:
    features = None  # Most of the work, and the same for most models.
    for resolver in resolvers:
        if isinstance(resolver, FeatureResolver) and resolver.takes_common_features(document):
            features = features or DocumentFeatures(document)
            yield resolver.score_features(features)
        else:
            yield np.asarray(resolver.score_pairs(document))


def with_far_links(
    near: StudyPairs, profiles: pd.DataFrame, systems: Sequence[System]
) -> tuple[StudyPairs, list[System]]:
    """Add a long text's far pairs that drew a look or could be linked. No others change a link."""
    pairs = near.with_far(near.places_of(profiles), *(system.far_places for system in systems))
    return pairs, [system.over(pairs) for system in systems]


def choose_antecedents(pairs: StudyPairs, system: System, kept: Flags) -> Integers:
    """Return each mention's antecedent [k, mentions] (0: none) under k prunings [k, pairs]."""
    live = np.flatnonzero(system.scores > 0)
    return link_eligible(
        pairs.anaphor_key[live],
        pairs.candidate[live],
        system.scores[live],
        kept[:, live],
        len(pairs.mention_number),
        system.linking,
    ).astype(np.int64)


def unpruned_antecedents(pairs: StudyPairs, system: System) -> Integers:
    """Return each mention's antecedent [1, mentions] among all its candidates, near or far."""
    pairs = pairs.with_far(system.far_places)
    return choose_antecedents(pairs, system.over(pairs), np.ones((1, len(pairs)), np.bool_))


def label_chains(pairs: StudyPairs, antecedents: Integers) -> Integers:
    """Number the chains that links [mentions] make, from 1 in each document."""
    by_document = np.split(antecedents, pairs.mention_bounds[1:-1])
    labels = [np.unique(chain_labels(links), return_inverse=True)[1] for links in by_document]
    return np.concatenate(labels) + 1


def metric_sums(pairs: StudyPairs, antecedents: Integers) -> Floats:
    """Return the metrics' numerators and denominators [k, documents, 3, 4] for k sets of links."""
    cuts, before = pairs.mention_bounds[1:-1], pairs.mention_bounds[pairs.mention_document]
    # With mentions numbered through the study, one search finds all documents' chains.
    labels = chain_labels(np.where(antecedents > 0, antecedents + before, 0)) - before
    keys, responses = np.split(pairs.chains, cuts), np.split(labels, cuts, axis=1)
    return np.stack(list(map(partition_sums, keys, responses)), axis=1)
