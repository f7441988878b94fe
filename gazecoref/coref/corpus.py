"""Annotators' answers as a corpus: each one's chains, the majority's, and their agreement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref.core.document import Document, number_chains

_CHAINS_AT_ONCE = 128  # Each is compared with all others, so this bounds the memory.


class _TextAnswers(NamedTuple):
    """The answers to one text, with a row per annotator and a column per mention."""

    document: Document
    annotators: list[str]
    first_mention: Integers  # Of the annotator's chain, from 0. A mention's own place if it is new.
    is_sure: Flags  # It was answered, and not with "unsure".


class _Chains(NamedTuple):
    """Chains of two or more mentions, with a row per chain and a column per mention."""

    members: csr_array  # 1 for the chain's mentions.
    rated: csr_array  # How many compared answers put the mention in just this chain.


def is_unsure(answers: pd.DataFrame) -> Flags:
    """Return the column `unsure`, which answers that were made by hand may lack."""
    return np.zeros(len(answers), bool) | np.asarray(answers.get("unsure", False), bool)


def _by_text(documents: Sequence[Document], answers: pd.DataFrame) -> Iterator[_TextAnswers]:
    chains = answers.groupby(["participant", "document", "chain"], observed=True)
    answers = answers.assign(first=chains["mention"].transform("min"), unsure=is_unsure(answers))
    by_name = dict(list(answers.groupby("document", observed=True)))
    for document in documents:
        if (own := by_name.get(document.name)) is None:
            continue
        row, annotators = own["participant"].factorize()
        place = own["mention"].to_numpy() - 1
        first_mention = np.tile(np.arange(len(document.mentions)), (len(annotators), 1))
        first_mention[row, place] = own["first"] - 1
        is_sure = np.zeros(first_mention.shape, bool)
        is_sure[row, place] = ~own["unsure"]
        yield _TextAnswers(document, list(annotators), first_mention, is_sure)


def annotator_chains(
    documents: Sequence[Document], answers: pd.DataFrame
) -> dict[str, list[Document]]:
    """Return, by participant, the texts that they answered, with their chains.

    A mention that was not answered, or with "unsure", is linked to no earlier one.

    Parameters
    ----------
    documents
        The texts that were shown.
    answers
        The table of that name, from a study's result or from `gazecoref.gaze.find_looks`.

    Examples
    --------
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> answers = gazecoref.profile("gazecoref-demo", write=False)["answers"]
    >>> chains = gazecoref.coref.annotator_chains(texts, answers)
    >>> scores = gazecoref.score(texts, chains["sim01"])
    """
    chained: dict[str, list[Document]] = {}
    for text in _by_text(documents, answers):
        for annotator, labels in zip(text.annotators, text.first_mention, strict=True):
            own = _with_chains(text.document, labels, f"annotator {annotator}")
            chained.setdefault(annotator, []).append(own)
    return chained


def majority_chains(documents: Sequence[Document], answers: pd.DataFrame) -> list[Document]:
    """Return the texts that anybody answered, with the chains that got the most votes.

    Mentions are settled in text order. Each annotator votes for a new chain, or for the settled
    chain that holds most of the earlier mentions of their own. "Unsure" is no vote. A tie goes to
    a new chain, and else to the chain that was mentioned last.

    Parameters
    ----------
    documents
        The texts that were shown.
    answers
        The table of that name, from a study's result or from `gazecoref.gaze.find_looks`.

    Examples
    --------
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> answers = gazecoref.profile("gazecoref-demo", write=False)["answers"]
    >>> scores = gazecoref.score(texts, gazecoref.coref.majority_chains(texts, answers))
    """
    return [
        _with_chains(text.document, _majority(text), "annotators, by majority")
        for text in _by_text(documents, answers)
    ]


def _majority(text: _TextAnswers) -> Integers:
    settled = np.arange(len(text.document.mentions))
    last_mention, column = settled.copy(), np.zeros_like(settled)  # Both by chain.
    for mention in range(1, len(settled)):
        voters = text.first_mention[text.is_sure[:, mention], : mention + 1]
        voter, earlier = np.nonzero(voters[:, :-1] == voters[:, -1:])
        if not len(voter):
            continue
        # The last mentioned comes first, to win ties.
        chains = settled[earlier]
        chains = pd.unique(chains[np.argsort(-last_mention[chains], kind="stable")])
        overlap = np.zeros((len(voters), len(chains)), np.int64)
        column[chains] = np.arange(len(chains))
        np.add.at(overlap, (voter, column[settled[earlier]]), 1)
        links = overlap.any(axis=1)
        votes = np.bincount(overlap.argmax(axis=1)[links])
        if votes.max() > (~links).sum():
            settled[mention] = chains[votes.argmax()]
            last_mention[settled[mention]] = mention
    return settled


def _with_chains(document: Document, labels: Integers, credit: str) -> Document:
    return replace(
        document,
        chains=number_chains(labels.tolist()),
        metadata={**document.metadata, "coreference": credit},
        # Or chains that equal the text's own would be written with its entity types and bridges.
        origin=document.origin and document.origin._replace(coreference=None),
    )


def chain_agreement(documents: Sequence[Document], answers: pd.DataFrame) -> pd.DataFrame:
    """Return Krippendorff's alpha with the MASI distance (Passonneau 2006) for each text.

    A mention's label is the set of the other mentions in its chain. It has none where it was not
    answered, or with "unsure". The columns are `document`, `annotators`, `mentions` and `alpha`.

    Parameters
    ----------
    documents
        The texts that were shown.
    answers
        The table of that name, from a study's result or from `gazecoref.gaze.find_looks`.

    Examples
    --------
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> answers = gazecoref.profile("gazecoref-demo", write=False)["answers"]
    >>> mean_alpha = gazecoref.coref.chain_agreement(texts, answers)["alpha"].mean()
    """
    rows = []
    for text in _by_text(documents, answers):
        compared = text.is_sure & (text.is_sure.sum(axis=0) > 1)
        sizes = int(compared.any(axis=1).sum()), int(compared.any(axis=0).sum())
        rows.append((text.document.name, *sizes, _alpha(text.first_mention, compared)))
    return pd.DataFrame(rows, columns=["document", "annotators", "mentions", "alpha"])


def _alpha(first_mention: Integers, compared: Flags) -> float:
    """Sum over pairs of chains, as a long text has too many pairs of labels to list."""
    annotators, mentions = first_mention.shape
    chain = first_mention + mentions * np.arange(annotators)[:, None]
    is_alone = np.bincount(chain.ravel())[chain] == 1
    ratings, alone = compared.sum(axis=0), (compared & is_alone).sum(axis=0)
    weight = 1 / np.maximum(ratings - 1, 1)

    alike, alike_by_chance = weight @ alone**2, alone.sum() ** 2
    chains = _distinct_chains(chain, ~is_alone, compared)
    for start in range(0, chains.members.shape[0], _CHAINS_AT_ONCE):
        some = _Chains(*(table[start : start + _CHAINS_AT_ONCE] for table in chains))
        of_one_mention, of_any_two = _likeness_sums(some, chains, weight)
        alike += of_one_mention
        alike_by_chance += of_any_two

    total = ratings.sum()
    if alike_by_chance >= total**2:
        return np.nan  # Without variation, chance explains any agreement.
    observed = (weight @ ratings**2 - alike) / total
    expected = (total**2 - alike_by_chance) / (total * (total - 1))
    return float(round(1 - observed / expected, 12))


def _distinct_chains(chain: Integers, is_linked: Flags, compared: Flags) -> _Chains:
    """Merge the chains on which annotators agree, or the work would grow with their square."""
    mention = np.nonzero(is_linked)[1]
    number, _ = pd.factorize(chain[is_linked])
    members = csr_array(
        (np.ones(len(mention)), (number, mention)),
        shape=(number.max(initial=-1) + 1, chain.shape[1]),
    )
    contents = [members.indices[start:end].tobytes() for start, end in pairwise(members.indptr)]
    _, first, distinct = np.unique(
        np.array(contents, object), return_index=True, return_inverse=True
    )
    rated = csr_array(
        (compared[is_linked].astype(float), (distinct[number], mention)),
        shape=(len(first), chain.shape[1]),
    )
    return _Chains(members[first], rated)


def _likeness_sums(some: _Chains, every: _Chains, weight: Floats) -> tuple[float, float]:
    """Sum the likeness of two labels: of one mention, with its weight, and of any two mentions."""
    # For every two chains that share mentions. Labels from any others have no likeness.
    overlaps = (some.members @ every.members.T).tocoo()
    one, other, shared = overlaps.row, overlaps.col, overlaps.data
    size, other_size = some.members.sum(axis=1)[one], every.members.sum(axis=1)[other]

    def each(own: csr_array, others: csr_array) -> Floats:
        return (own @ others.T).toarray()[one, other]

    # A label lacks its own mention, so two labels lack up to two of the shared ones.
    lacking_none, lacking_one, lacking_two = (
        _masi_likeness(size - 1, other_size - 1, np.maximum(shared - lacking, 0))
        for lacking in range(3)
    )
    inside, other_inside = each(some.rated, every.members), each(some.members, every.rated)
    outside = some.rated.sum(axis=1)[one] - inside
    other_outside = every.rated.sum(axis=1)[other] - other_inside
    same = each(some.rated, every.rated)
    of_any_two = (
        (outside * other_outside) @ lacking_none
        + (same + inside * other_outside + outside * other_inside) @ lacking_one
        + (inside * other_inside - same) @ lacking_two
    )
    of_one_mention = each(some.rated.multiply(weight).tocsr(), every.rated) @ lacking_one
    return float(of_one_mention), float(of_any_two)


def _masi_likeness(size: Floats, other_size: Floats, shared: Floats) -> Floats:
    """Return 1 minus the MASI distance of sets of these sizes."""
    is_within = shared == np.minimum(size, other_size)
    monotonicity = np.where(is_within, np.where(size == other_size, 1, 2 / 3), 1 / 3)
    return monotonicity * shared / np.maximum(size + other_size - shared, 1)
