"""`surprisal`: from texts to each word's surprisal under a language model."""

import pandas as pd

from gazecoref._util.parallel import tracked, working
from gazecoref.core.document import refuse_repeated_names
from gazecoref.coref.syntax.language import refuse_other_languages
from gazecoref.errors import InputError
from gazecoref.io.files import StrPath
from gazecoref.io.output import check_outputs, write_csv
from gazecoref.jobs.inputs import Texts, input_files, read_texts
from gazecoref.jobs.pronouns import read_text_or_items
from gazecoref.pretrained.word_surprisal import (
    DEFAULT_LANGUAGE_MODEL,
    load_language_model,
    word_surprisals,
)


@working("Measuring surprisal")
def surprisal(
    texts: Texts, model: StrPath | None = None, *, out: StrPath | None = None
) -> pd.DataFrame:
    """Return a row per word: `document`, `word`, `label` and `word_surprisal` in bits.

    It needs the extra `neural`.

    Parameters
    ----------
    texts
        Files, folders or documents. Each row of a table of items is a text.
    model
        A causal language model's name on the model hub, or its folder. By default GPT-2, which is
        for English.
    out
        A CSV file to write the table to.

    Examples
    --------
    >>> text = gazecoref.document_from_text("Mara lost her keys.")
    >>> gazecoref.surprisal(text)["label"].tolist()  # doctest: +SKIP
    ['Mara', 'lost', 'her', 'keys.']
    """
    found = read_texts(texts, read=read_text_or_items)
    names = [text.document.name for text in found]
    refuse_repeated_names(names, files=[text.file for text in found])
    documents = [text.document for text in found if text.document.words]
    if not documents:
        raise InputError("The texts have no words. Name others.")
    if model is None:
        refuse_other_languages(
            documents, "GPT-2 is", "Name a model for their language with --model."
        )
    check_outputs([] if out is None else [out], input_files(found, model))
    language_model = load_language_model(str(model or DEFAULT_LANGUAGE_MODEL))
    parts = [
        pd.DataFrame(
            {
                "document": document.name,
                "word": range(1, len(document.words) + 1),
                "label": document.words,
                "word_surprisal": word_surprisals(language_model, document.words),
            }
        )
        for document in tracked(documents, "Texts", len(documents))
    ]
    table = pd.concat(parts, ignore_index=True)
    if out is not None:
        write_csv(table, out)
    return table
