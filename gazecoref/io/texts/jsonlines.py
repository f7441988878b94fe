"""Reads the jsonlines of neural resolvers: `doc_key`, `sentences`, `speakers`, `clusters`.

What fastcoref, maverick and wl-coref write under other keys is first put into that shape.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from gazecoref.core.document import Document, Token
from gazecoref.errors import InputError, warn
from gazecoref.io.texts.spans import (
    FileDocuments,
    Span,
    build_document,
    check_items,
    check_limits,
    fallback_name,
)
from gazecoref.io.texts.tokenising import guess_sentences, restore_text, tokenise

_PADDING = ("[CLS]", "[SEP]", "<s>", "</s>")
_LINE = re.compile(r"\S.*")
_CHAIN_KEY = re.compile(r"cluster|coref|chain|mention|entit", re.IGNORECASE)
_PREDICTED_KEY = re.compile(r"(?:pred|sys|response).*cluster|cluster.*pred", re.IGNORECASE)
_TWO_LETTERS = re.compile(r"[A-Za-z]{2}")
_MOST_CUT_WORDS = 0.2  # As a share of the mentions.
_WHOLE_FILE = re.compile(r"\s*(?:\[|\{[ \t]*\n)")

_Item = TypeVar("_Item")
_List = Annotated[list[_Item], Field(fail_fast=True)]
_Clusters = _List[_List[tuple[int, int]]]


class _Record(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    doc_key: str = ""
    sentences: _List[_List[str]]
    running_text: str | None = None  # If there is one, clusters count its characters.
    speakers: _List[_List[str | None]] | None = None
    clusters: _Clusters | None = None
    predicted_clusters: _Clusters | None = None
    subtoken_map: _List[int] | None = None
    sentence_map: _List[int] | None = None
    has_sentences: bool = True

    @model_validator(mode="before")
    @classmethod
    def _one_list_of_tokens(cls, fields: Any) -> Any:
        """fastcoref has `tokens` and their `speakers` in one list for the whole document."""
        if not isinstance(fields, dict):
            return fields
        fields = _with_usual_keys(fields)
        if "sentences" in fields:
            return fields
        if not isinstance(tokens := fields.get("tokens"), list):
            return fields
        if all(isinstance(token, list) for token in tokens):
            return fields | {"sentences": tokens}
        speakers = [fields["speakers"]] if fields.get("speakers") else None
        return fields | {"sentences": [tokens], "speakers": speakers, "has_sentences": False}


class _WlCorefRecord(BaseModel, coerce_numbers_to_str=True):
    """wl-coref's input and output. A span ends before its second number."""

    document_id: str = ""
    part_id: int | _List[int] = 0
    cased_words: _List[str]
    sent_id: _List[int]
    speaker: _List[str | None] | None = None
    clusters: _Clusters | None = None
    span_clusters: _Clusters | None = None

    def usual(self) -> dict[str, Any]:
        part = self.part_id if isinstance(self.part_id, int) else 0
        return {
            "doc_key": f"{self.document_id}_{part}" if part else self.document_id,
            "sentences": [self.cased_words],
            "sentence_map": self.sent_id,
            "speakers": [self.speaker] if self.speaker else None,
            "clusters": _inclusive(self.clusters),
            "predicted_clusters": _inclusive(self.span_clusters),
        }


class _FastcorefRecord(BaseModel):
    """What fastcoref's `predict` writes. A span ends before its second number.

    Spans count characters, or words if the text is a list of them. One on padding is null.
    """

    text: str | _List[str]
    clusters: _List[_List[tuple[int, int] | None]] | None = None
    predicted_clusters: _Clusters | None = None

    def usual(self) -> dict[str, Any]:
        clusters = None
        if self.clusters is not None:
            clusters = [list(filter(None, spans)) for spans in self.clusters]
        chains = {
            "clusters": _inclusive(clusters),
            "predicted_clusters": _inclusive(self.predicted_clusters),
        }
        if isinstance(self.text, str):
            return {"sentences": [], "running_text": self.text, **chains}
        return {"tokens": self.text, **chains}


def _inclusive(clusters: _Clusters | None) -> _Clusters | None:
    return clusters and [[(start, stop - 1) for start, stop in spans] for spans in clusters]


def _with_usual_keys(fields: dict[str, Any]) -> dict[str, Any]:
    if "cased_words" in fields:
        return fields | _WlCorefRecord.model_validate(fields).usual()
    if "clusters_token_offsets" in fields:
        # Of maverick's two kinds of offset, those in characters slip after each double space.
        return fields | {"predicted_clusters": fields["clusters_token_offsets"]}
    if "text" in fields and "tokens" not in fields and "sentences" not in fields:
        return fields | _FastcorefRecord.model_validate(fields).usual()
    return fields


_RECORDS = TypeAdapter(_List[_Record])


def parse_jsonlines(text: str, name: str, source: str, *, gold: bool = False) -> list[Document]:
    """Return a document for each line, or for each object of a file that is plain JSON.

    Where there are both, `predicted_clusters` are read or, with `gold`, `clusters`.
    """
    documents = FileDocuments(source)
    predicted = 0
    for place, record in _records(text, source):
        _refuse_unread_chains(record, place, gold=gold)
        # A resolver's output repeats the gold chains, which would score 100.
        if record.predicted_clusters is not None and not (gold and record.clusters):
            predicted += bool(record.clusters)
            record.clusters = record.predicted_clusters
        unnamed = fallback_name(name, len(documents))
        read = _document if record.running_text is None else _document_from_characters
        documents.append(read(record, record.doc_key.strip() or unnamed, place))
    if not documents:
        raise InputError(f"{source}: has no words. Check that it is the right file.")
    if predicted:
        warn(f"{source}: read predicted_clusters, not clusters, in {predicted} document(s).")
    return list(documents)


def _refuse_unread_chains(record: _Record, place: str, *, gold: bool) -> None:
    """Refuse chains under another key, which would be read as none, or as the gold ones."""
    if record.predicted_clusters is not None or (gold and record.clusters):
        return
    unread = _CHAIN_KEY if record.clusters is None else _PREDICTED_KEY
    for key, value in (record.model_extra or {}).items():
        if value and isinstance(value, list | dict) and unread.search(key):
            raise InputError(
                f"{place}: `{key}` is not read. Give chains as `clusters` or `predicted_clusters`: "
                "lists of [first, last], which count tokens from 0 across the document."
            )


def _records(text: str, source: str) -> Iterator[tuple[str, _Record]]:
    """Yield each object, after its place in the file."""
    if _WHOLE_FILE.match(text):
        for number, record in enumerate(_validate(text, source), 1):
            yield f"{source}, object {number}", record
        return
    number, position = 1, 0
    for line in _LINE.finditer(text):
        number, position = number + text.count("\n", position, line.start()), line.end()
        place = f"{source}, line {number}"
        for record in _validate(line[0].lstrip("\ufeff"), place):
            yield place, record


def _validate(text: str, place: str) -> list[_Record]:
    check_items(place, text.count(","), "values")
    try:
        if text.lstrip().startswith("["):
            return _RECORDS.validate_json(text)
        return [_Record.model_validate_json(text)]
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{step}: " for step in fault["loc"] if isinstance(step, str))
        raise InputError(
            f"{place}: {where}{fault['msg']}. Each line must be a JSON object with `sentences` "
            "(lists of words), `tokens` or `text`, and `clusters` (lists of [first, last])."
        ) from error


def _document(record: _Record, name: str, place: str) -> Document:
    pieces = [piece for sentence in record.sentences for piece in sentence]
    check_limits(place, tokens=len(pieces))
    sentences = record.sentence_map or [
        number for number, sentence in enumerate(record.sentences) for _ in sentence
    ]
    speakers = [who for sentence in record.speakers or [] for who in sentence] or [""] * len(pieces)
    word_ids = record.subtoken_map or range(len(pieces))
    if not len(pieces) == len(sentences) == len(speakers) == len(word_ids):
        raise InputError(
            f"{place}: speakers, sentence_map and subtoken_map need one entry for each of the "
            f"{len(pieces)} tokens. Correct or remove them."
        )
    real = [i for i, piece in enumerate(pieces) if not (record.subtoken_map and piece in _PADDING)]
    words = [list(group) for _, group in groupby(real, word_ids.__getitem__)]
    # A mention may start or end on padding, which has the number of the word beside it.
    word_of = {word_ids[group[0]]: word for word, group in enumerate(words)}
    forms, spaces = restore_text(
        _joined([pieces[i] for i in group], subwords=bool(record.subtoken_map)) for group in words
    )
    spans: list[Span] = []
    for chain, cluster in enumerate(record.clusters or []):
        for first, last in cluster:
            inside = 0 <= first <= last < len(pieces)
            ends = [word_of.get(word_ids[end], -1) for end in (first, last) if inside]
            if not (inside and 0 <= ends[0] <= ends[1]):
                raise InputError(
                    f"{place}: the mention [{first}, {last}] is no span of the {len(pieces)} "
                    "tokens. Count from 0 across the document, and include the last token."
                )
            spans.append((ends[0], ends[1], chain))
    breaks = (sentences[before[0]] != sentences[after[0]] for before, after in pairwise(words))
    guessed = not (record.has_sentences or record.sentence_map)
    numbers = guess_sentences(forms, spaces, spans) if guessed else accumulate(breaks, initial=0)
    tokens = [
        Token(form, sentence, space, speaker=(speakers[group[0]] or "").strip("-_"))
        for form, sentence, space, group in zip(forms, numbers, spaces, words, strict=False)
    ]
    chained = record.clusters is not None
    return build_document(place, name, tokens, spans, chained=chained, sentences_guessed=guessed)


def _document_from_characters(record: _Record, name: str, place: str) -> Document:
    text = record.running_text or ""
    marks = [
        (first, last + 1, chain)
        for chain, cluster in enumerate(record.clusters or [])
        for first, last in cluster
    ]
    check_limits(place, mentions=len(marks))
    outside = [(start, stop) for start, stop, _ in marks if not 0 <= start < stop <= len(text)]
    # A resolver seldom cuts a word, and numbers that count something else nearly always do.
    cutting = [
        (start, stop)
        for start, stop, _ in marks
        if any(_TWO_LETTERS.match(text, edge - 1) for edge in (start, stop) if edge > 0)
    ]
    quoted = (record.model_extra or {}).get("clusters_strings")
    is_quoted = bool(quoted) and record.predicted_clusters is None
    if is_quoted and not _quotes_agree(text, record.clusters or [], quoted):
        raise InputError(
            f"{place}: `clusters` point at other words of `text` than `clusters_strings` has. "
            "If the text was edited, run the resolver again."
        )
    if outside or (not is_quoted and len(cutting) > _MOST_CUT_WORDS * len(marks)):
        raise InputError(
            f"{place}: the mention {list((outside or cutting)[0])} is no span of words in `text`. "
            "Count its characters from 0, and end after the last. If the numbers count tokens, "
            "give those as `tokens`."
        )
    marks = [mark for mark in marks if not text[mark[0] : mark[1]].isspace()]
    tokens, spans = tokenise(text, marks, place)
    chained = record.clusters is not None
    return build_document(place, name, tokens, spans, chained=chained, sentences_guessed=True)


def _quotes_agree(text: str, clusters: _Clusters, quoted: Any) -> bool:
    if not isinstance(quoted, list) or len(quoted) != len(clusters):
        return False
    return all(
        [text[first : last + 1] for first, last in spans] == words
        for spans, words in zip(clusters, quoted, strict=True)
    )


def _joined(pieces: Sequence[str], *, subwords: bool) -> str:
    """Return a word without the marks of WordPiece, SentencePiece and byte-pair encoding."""
    first, *rest = pieces
    word = first + "".join(piece.removeprefix("##") for piece in rest)
    return " ".join((word.lstrip("▁Ġ") if subwords else word).replace("\0", "").split()) or "_"
