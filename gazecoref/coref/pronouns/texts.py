"""Reads the texts for a pronoun model, and says what the model will not see in them."""

from collections.abc import Sequence

from gazecoref.coref.inputs import Text
from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.pronouns.candidates import pronoun_mentions
from gazecoref.coref.pronouns.models import PronounModel
from gazecoref.document import Document
from gazecoref.io.spans import warn


def parsed_for(model: PronounModel, texts: Sequence[Text]) -> list[Document]:
    """Return the parsed documents that mark a pronoun."""
    documents = ensure_parsed(text.document for text in texts if pronoun_mentions(text.document))
    if model.reads_entities:
        warn_without_entities(documents)
    return documents


def warn_without_entities(documents: Sequence[Document]) -> None:
    """Warn if texts were never tagged. A short one may well have been, and name nothing."""
    is_tagged = ("ner" in d.metadata or any(token.ner for token in d.tokens) for d in documents)
    if documents and not any(is_tagged):
        warn(
            "The texts have no entity types (NER= in MISC), so the features that read them are 0. "
            "`gazecoref prepare` adds them."
        )
