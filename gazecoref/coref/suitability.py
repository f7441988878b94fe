"""Warns of texts on which a resolver's score would mislead."""

from collections.abc import Sequence

from gazecoref.coref.outside import PairScores
from gazecoref.coref.resolver import Resolver, fingerprint
from gazecoref.document import Document
from gazecoref.errors import warn

_FUNCTION_WORDS = "the and of to that is it with was you he she they this are not his her but from"
_ENGLISH = frozenset(_FUNCTION_WORDS.split())
_LEAST_ENGLISH_SHARE = 0.04  # Every OntoGUM document has over twice this.
_FEWEST_DISTINCT_WORDS = 40  # A shorter text may lack them by chance.


def warn_of_doubtful_texts(resolvers: Sequence[Resolver], documents: Sequence[Document]) -> None:
    """Warn of documents that a resolver was fitted to, are not English, or miss their scores."""
    fingerprints = [fingerprint(document) for document in documents]
    for resolver in resolvers:
        if isinstance(resolver, PairScores):
            resolver.warn_of_unused_rows(documents)
        known = getattr(resolver, "fitted_to", ())
        fitted = [d.name for d, own in zip(documents, fingerprints, strict=True) if own in known]
        if fitted:
            warn(
                f"{fitted[0]}: the model {resolver.name} was trained on this text, and on "
                f"{len(fitted)} of the {len(documents)} in all, so its scores on them are too "
                "high. Train it on other texts, or with `gazecoref.train(..., folds=5)`."
            )
    if not all(isinstance(resolver, PairScores) for resolver in resolvers):
        warn_of_other_languages(documents)


def warn_of_other_languages(documents: Sequence[Document]) -> None:
    """Warn of documents with hardly any of the commonest English words."""
    if foreign := [document.name for document in documents if _is_foreign(document)]:
        warn(
            f"{foreign[0]}: does not look like English ({len(foreign)} of {len(documents)} "
            "documents do not), and the models know only English pronouns, nouns and names. "
            "For another language, give a table of your own resolver's pair scores."
        )


def _is_foreign(document: Document) -> bool:
    words = [token.form.lower() for token in document.tokens if token.form.isalpha()]
    english = sum(word in _ENGLISH for word in words)
    return len(set(words)) >= _FEWEST_DISTINCT_WORDS and english < _LEAST_ENGLISH_SHARE * len(words)
