"""Reads the jsonlines of neural resolvers: `doc_key`, `sentences`, `speakers`, `clusters`."""

from itertools import groupby

from pydantic import BaseModel, ValidationError

from gazecoref.document import Document, Token
from gazecoref.errors import InputError
from gazecoref.io.spans import Span, build_document, check_limits, warn
from gazecoref.io.tokenising import restore_text

_PADDING = ("[CLS]", "[SEP]")


class _Record(BaseModel, coerce_numbers_to_str=True):
    doc_key: str = ""
    sentences: list[list[str]]
    speakers: list[list[str | None]] | None = None
    clusters: list[list[tuple[int, int]]] | None = None
    predicted_clusters: list[list[tuple[int, int]]] | None = None
    subtoken_map: list[int] | None = None
    sentence_map: list[int] | None = None


def parse_jsonlines(text: str, name: str, source: str) -> list[Document]:
    """Return a document for each line, or one for a file that is one indented object."""
    indented = text.lstrip().partition("\n")[0].strip() == "{"
    documents: list[Document] = []
    predicted = 0
    for number, line in enumerate([text] if indented else text.split("\n"), 1):
        if not line.strip():
            continue
        place = f"{source}, line {number}"
        record = _validate(line, place)
        # A resolver's output repeats the gold chains, which would score 100.
        if record.predicted_clusters is not None:
            predicted += bool(record.clusters)
            record.clusters = record.predicted_clusters
        unnamed = name + f"_{len(documents) + 1}" * bool(documents)
        documents.append(_document(record, record.doc_key.strip() or unnamed, place))
    if predicted:
        warn(f"{source}: read predicted_clusters, not clusters, in {predicted} document(s).")
    return documents


def _validate(line: str, place: str) -> _Record:
    try:
        return _Record.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{step}: " for step in fault["loc"][:1])
        raise InputError(
            f"{place}: {where}{fault['msg']}. Each line must be a JSON object with `sentences` "
            "(lists of words) and `clusters` (lists of [first, last])."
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
    word_of = {piece: word for word, group in enumerate(words) for piece in group}
    forms = restore_text(
        " ".join((pieces[first] + "".join(pieces[i].removeprefix("##") for i in rest)).split())
        or "_"
        for first, *rest in words
    )
    tokens: list[Token] = []
    sentence = 0
    for word, ((form, space), (first, *_)) in enumerate(zip(forms, words, strict=True)):
        sentence += word > 0 and sentences[first] != sentences[words[word - 1][0]]
        speaker = (speakers[first] or "").strip("-_")
        tokens.append(Token(form, sentence, space, speaker=speaker))
    spans = []
    for chain, cluster in enumerate(record.clusters or []):
        for first, last in cluster:
            if first > last or first not in word_of or last not in word_of:
                raise InputError(
                    f"{place}: the mention [{first}, {last}] is no span of the {len(pieces)} "
                    "tokens. Count from 0 across the document, and include the last token."
                )
            spans.append(Span(word_of[first], word_of[last], chain))
    return build_document(place, name, tokens, spans, chained=record.clusters is not None)
