"""Reads the texts for a pronoun model, and says what the model will not see in them."""

from collections.abc import Sequence

from gazecoref.coref.inputs import Text
from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.pronouns.candidates import pronoun_mentions
from gazecoref.coref.pronouns.models import PronounModel
from gazecoref.document import Document
from gazecoref.errors import warn


def parsed_for(model: PronounModel, texts: Sequence[Text]) -> list[Document]:
    """Return the parsed documents that mark a pronoun."""
    documents = ensure_parsed(text.document for text in texts if pronoun_mentions(text.document))
    if model.reads_entities:
        warn_without_entities(documents)
    predicted = [d.name for d in documents if "predicted" in d.metadata.get("coreference", "")]
    if predicted:
        warn(
            f"{len(predicted):,} document(s), first {predicted[0]!r}, have a resolver's chains. "
            "They stand in for gold ones, so `correct` is agreement with that resolver."
        )
    return documents


def warn_without_entities(documents: Sequence[Document]) -> None:
    """Warn if texts were never tagged. A short one may well have been, and name nothing."""
    untagged = [
        document.name
        for document in documents
        if "ner" not in document.metadata and not any(token.ner for token in document.tokens)
    ]
    if untagged:
        warn(
            f"{len(untagged):,} of {len(documents):,} documents, first {untagged[0]!r}, have no "
            "entity types (NER= in MISC), so the features that read them are 0. "
            "`gazecoref prepare` adds them."
        )
