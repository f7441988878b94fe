"""`train`: from texts with gold chains to a fitted model."""

import pkgutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gazecoref.coref.inputs import Texts, input_files, lexicon_of, read_texts
from gazecoref.coref.lexicon import Lexicon
from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.resolver import Trained, TrainingOptions
from gazecoref.coref.store import write_model
from gazecoref.document import Document
from gazecoref.errors import InputError, InputWarning
from gazecoref.io.output import refuse_overwriting
from gazecoref.io.source import StrPath

_RESOLVERS = "gazecoref.coref.fitting:fit_resolver"
# Each is called as `fit(model, documents, dev, options) -> Trained`, on parsed documents.
TRAINERS = {
    "svm-rbf": _RESOLVERS,
    "svm-linear": _RESOLVERS,
    "naive-bayes": _RESOLVERS,
    "mlp": _RESOLVERS,
    "ranker": _RESOLVERS,
    "pronoun": "gazecoref.coref.pronouns.fitting:fit_pronoun_model",
    "pronoun-softmax": "gazecoref.coref.pronouns.fitting:fit_pronoun_model",
}
HELD_OUT_SHARE = 0.15


def train(
    texts: Texts,
    model: Any = "ranker",
    *,
    out: StrPath | None = None,
    dev: Texts | None = None,
    features: str | None = None,
    lexicon: Lexicon | StrPath | None = None,
    seed: int = 0,
) -> Trained:
    """Fit a model, given by name or as a scikit-learn estimator, to files, folders or documents.

    The threshold is chosen on `dev`; without it, on 15% of the documents, which are then not
    fitted to. The result has the fitted `model` and a `table` that sums it up.
    """
    is_named = isinstance(model, str)
    if not (model in TRAINERS if is_named else hasattr(model, "fit")):
        raise InputError(f"{model!r} cannot be trained. The models are {', '.join(TRAINERS)}.")
    fit_texts = read_texts(texts, gold=True)
    dev_texts = [] if dev is None else read_texts(dev, gold=True)
    if out is not None:
        if not is_named:
            raise InputError("Only named models can be saved. Use the result's `model` as it is.")
        if Path(out).is_dir():
            raise InputError(f"{out}: is a folder. Name a file, such as {Path(out, 'model.npz')}.")
        refuse_overwriting([out], input_files([*fit_texts, *dev_texts], lexicon))
    options = TrainingOptions(seed, features, lexicon_of(lexicon))
    documents = _with_chains([text.document for text in fit_texts])
    if dev is None:
        documents, held_out = _hold_out(documents, seed)
    else:
        held_out = _with_chains([text.document for text in dev_texts])
        _refuse_overlap(documents, held_out)
    fit = pkgutil.resolve_name(TRAINERS[model] if is_named else _RESOLVERS)
    trained: Trained = fit(model, ensure_parsed(documents), ensure_parsed(held_out), options)
    if out is not None and trained.stored is not None:
        write_model(trained.stored, out)
    return trained


def _with_chains(documents: list[Document]) -> list[Document]:
    for document in documents:
        if document.mentions and document.chains is None:
            raise InputError(
                f"{document.name}: its mentions have no chain ids, which training needs. "
                "Add them, or leave the document out."
            )
    marked = [document for document in documents if document.mentions]
    if not marked:
        raise InputError("The texts mark no mentions. Training needs mentions with chain ids.")
    if unmarked := [document.name for document in documents if not document.mentions]:
        message = f"{unmarked[0]}: marks no mentions. Documents left out for that: {len(unmarked)}."
        warnings.warn(message, InputWarning, stacklevel=3)
    return marked


def _words(document: Document) -> tuple[str, ...]:
    return tuple(token.form for token in document.tokens)


def _hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Split by text, so that two copies of one never land on both sides."""
    distinct = sorted({_words(document) for document in documents})
    if len(distinct) < 2:
        raise InputError(
            "Training needs at least two documents: one is held out to choose the threshold."
        )
    count = max(round(HELD_OUT_SHARE * len(distinct)), 1)
    held = {distinct[i] for i in np.random.default_rng(seed).permutation(len(distinct))[:count]}
    return (
        [document for document in documents if _words(document) not in held],
        [document for document in documents if _words(document) in held],
    )


def _refuse_overlap(documents: Sequence[Document], dev: Sequence[Document]) -> None:
    fitted = {_words(document) for document in documents}
    for document in dev:
        if _words(document) in fitted:
            raise InputError(
                f"{document.name}: is in both the training and the dev texts, which would "
                "inflate the dev score. Remove it from one of them."
            )
