"""Keeps texts out of training. Two copies of one text always land on the same side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazecoref.coref.linking import Linking
from gazecoref.coref.resolver import Resolver, Trained, fingerprint
from gazecoref.document import Document
from gazecoref.errors import InputError

HELD_OUT_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """Scores each text with the model that never saw it; a new text, with the first model."""

    name: str
    linking: Linking
    models: Sequence[Resolver]
    fold_of: Mapping[str, int]  # By fingerprint.

    def score_pairs(self, document: Document) -> NDArray[np.floating]:
        """Return a score for each pair, in pair order. Above 0 means coreferent."""
        return self.models[self.fold_of.get(fingerprint(document), 0)].score_pairs(document)


def hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Return the documents to fit to, and those to choose the threshold on."""
    texts = _shuffled_texts(documents, seed)
    if len(texts) < 2:
        raise InputError(
            "Training needs at least two documents with different words: one is held out to "
            "choose the threshold. Add a text, or split this one."
        )
    held = set(texts[: max(round(HELD_OUT_SHARE * len(texts)), 1)])
    return (
        [document for document in documents if fingerprint(document) not in held],
        [document for document in documents if fingerprint(document) in held],
    )


def cross_fit(
    fit: Callable[[list[Document]], Trained], documents: Sequence[Document], folds: int, seed: int
) -> Trained:
    """Fit a model for each fold, to the documents of the other folds."""
    texts = _shuffled_texts(documents, seed)
    if not 2 <= folds <= len(texts):
        raise InputError(f"folds is {folds}. Give from 2 to the number of texts, {len(texts)}.")
    fold_of = {text: place % folds for place, text in enumerate(texts)}
    own = [fold_of[fingerprint(document)] for document in documents]
    fitted = [
        fit([document for document, at in zip(documents, own, strict=True) if at != fold])
        for fold in range(folds)
    ]
    models = [trained.model for trained in fitted]
    table = pd.concat([trained.table for trained in fitted], ignore_index=True)
    table.insert(1, "fold", range(1, folds + 1))
    return Trained(CrossFitted(models[0].name, models[0].linking, models, fold_of), None, table)


def _shuffled_texts(documents: Sequence[Document], seed: int) -> list[str]:
    texts = sorted(set(map(fingerprint, documents)))
    return [texts[index] for index in np.random.default_rng(seed).permutation(len(texts))]
