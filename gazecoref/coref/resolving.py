"""Gives documents the chains that a resolver finds among their mentions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref._util.arrays import Floats
from gazecoref._util.parallel import tracked
from gazecoref.core.document import Document
from gazecoref.core.pairs import pair_index
from gazecoref.coref.linking import Linking, chain_labels, link
from gazecoref.coref.outside import OUTSIDE_RESOLVERS
from gazecoref.coref.resolvers.base import Resolver, Trained, as_resolver
from gazecoref.coref.resolvers.suitability import check_suitable, warn_of_training_texts
from gazecoref.coref.syntax.language import not_english
from gazecoref.coref.syntax.parsing import ensure_parsed
from gazecoref.errors import InputError

CREDIT = "predicted by the model"


class Resolution(NamedTuple):
    """A document with its predicted chains, and the link that each of its mentions chose."""

    document: Document
    antecedents: NDArray[np.int32]  # Mention numbers from 1; 0 for none.
    scores: Floats  # NaN for none.


def resolve_documents(
    texts: Document | Iterable[Document],
    model: Resolver | Trained[Resolver],
    *,
    linking: Linking | None = None,
) -> list[Document]:
    """Return each document with the chains that a resolver predicts in the place of its own.

    Parameters
    ----------
    texts
        Documents with their mentions marked. Those without a parse are parsed first.
    model
        A resolver, as `gazecoref.load_model` or `gazecoref.train` returns it.
    linking
        `closest` takes the nearest candidate that scores above 0, and `best` the highest. The
        default is the model's own.

    Examples
    --------
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> resolved = gazecoref.coref.resolve_documents(texts, gazecoref.load_model("ranker"))
    >>> resolved[0].metadata["coreference"]
    'predicted by the model ranker'
    """
    resolver = as_resolver(model)
    documents = list(texts) if isinstance(texts, Iterable) else [texts]
    if not documents or not all(isinstance(document, Document) for document in documents):
        raise InputError("`texts` must be documents. Read them with `gazecoref.read_documents`.")
    check_suitable([resolver], documents)
    warn_of_training_texts(resolver, documents)
    return [
        resolve_document(document, resolver, linking).document
        for document in tracked(documents, "Resolving", len(documents))
    ]


def resolve_document(document: Document, resolver: Resolver, linking: Linking | None) -> Resolution:
    """Link one document's mentions, without showing its own chains to the resolver."""
    # An outside system needs no parse, and the parser knows only English.
    if not (isinstance(resolver, OUTSIDE_RESOLVERS) and not_english([document])):
        document = ensure_parsed([document])[0]
    scores = resolver.score_pairs(document.with_chains(None))
    antecedents = link(scores, len(document.mentions), linking=linking or resolver.linking)
    linked = np.flatnonzero(antecedents)
    link_scores = np.full(len(antecedents), np.nan)
    link_scores[linked] = scores[pair_index(linked + 1, antecedents[linked])]
    chains = chain_labels(antecedents).tolist()
    resolved = document.with_chains(chains, credit=f"{CREDIT} {resolver.name}")
    return Resolution(resolved, antecedents, link_scores)
