"""Reads a user's table of reading times, and lines its words up with the texts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gazecoref.analysis.reading_times import TIMES, Measure
from gazecoref.document import Document
from gazecoref.errors import InputError, warn
from gazecoref.gaze.textmap import TextMap, map_text
from gazecoref.io import tables
from gazecoref.io.source import StrPath
from gazecoref.spelling import letters

# A column of another name is a time if its typical value is this large, and else a count or share.
MIN_MILLISECONDS = 20

_SPELLINGS = {
    "time": ["time", "rt", "reading_time"],
    "word_surprisal": ["word_surprisal", "surprisal"],
}


def read_time_table(
    source: StrPath | pd.DataFrame,
    documents: Sequence[Document],
    measures: Sequence[str] = ("time",),
) -> tuple[list[Measure], pd.DataFrame, dict[str, TextMap]]:
    """Return the measures, the words of the documents that were read, and their text maps."""
    table = tables.read_table(
        source,
        required=["document", "word", *measures],
        optional=["participant", "item", "label", "word_surprisal"],
        spellings=_SPELLINGS,
    )
    path = table.attrs["path"]
    rows = pd.DataFrame(
        {
            name: tables.identifiers(table, name)
            for name in ("document", "participant", "item")
            if name in table
        }
        | {"word": tables.whole_numbers(table, "word")}
    )
    tables.refuse_rows(
        table,
        rows.drop(columns="item", errors="ignore").duplicated(),
        "word",
        "which has an earlier row too. Keep one, or tell them apart in a column `participant`.",
    )
    by_name = {document.name: document for document in documents}
    has_text = rows["document"].isin(by_name)
    if not has_text.any():
        raise InputError(
            f"{path}: names none of the texts, the first of which is {documents[0].name!r}. "
            "Make the column `document` match."
        )
    if not has_text.all():
        lost = rows.loc[~has_text, "document"].unique()
        warn(f"{path}: {len(lost):,} document(s) have no text and are left out, first {lost[0]!r}.")
    table, rows = table[has_text], rows[has_text]
    maps = {
        name: _text_map(by_name[name], part, rows.loc[part.index, "word"])
        for name, part in table.groupby(rows["document"], sort=False)
    }
    words = _words(maps)
    if "word_surprisal" in table:
        given = rows.assign(
            word_surprisal=tables.numbers(table, "word_surprisal", allow_missing=True)
        )
        words = words.join(
            given.groupby(["document", "word"])["word_surprisal"].mean(), on=["document", "word"]
        )
    rows = rows.assign(participant=rows.get("participant", ""))
    return [_measure(table, rows, name) for name in measures], words, maps


def _measure(table: pd.DataFrame, rows: pd.DataFrame, name: str) -> Measure:
    values = tables.numbers(table, name, allow_missing=True)
    positive = values[values > 0]
    is_time = name.casefold() in {*TIMES, *_SPELLINGS["time"]}
    if is_time or (len(positive) and np.median(positive) >= MIN_MILLISECONDS):
        complaint = "but a time is never negative. Give raw times."
        tables.refuse_rows(table, values < 0, name, complaint)
        return Measure(name, rows.assign(value=values), "log")
    return Measure(name, rows.assign(value=values), "linear")


def _text_map(document: Document, table: pd.DataFrame, word: pd.Series) -> TextMap:
    """Number the words as the text does or, if the table lists them all, as the table does."""
    own = pd.Series(document.words, range(1, len(document.words) + 1))
    if "label" in table:
        label = tables.texts(table, "label", allow_empty=True)
        differs = (label.map(letters) != word.map(own.map(letters))) & (label != "")
        listed = label.groupby(word).first()
        if differs.any() and len(listed) == word.max():
            shown = map_text(document, listed.tolist())
            own = listed
            differs = label.map(letters) != word.map(own.map(letters))
        else:
            shown = map_text(document)
        complaint = "which is not the word with that number. Count words between spaces, from 1."
        tables.refuse_rows(table, differs, "label", complaint)
        return shown
    complaint = f"but {document.name} has {len(own):,} words. Count words between spaces, from 1."
    tables.refuse_rows(table, word > len(own), "word", complaint)
    return map_text(document)


def _words(maps: Mapping[str, TextMap]) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (name, word, label, text.word_sentence[word])
            for name, text in maps.items()
            for word, label in enumerate(text.labels, 1)
        ],
        columns=["document", "word", "label", "sentence"],
    )
