"""Reads CoNLL-U."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

from gazecoref.core.document import ConlluLines, Document, Mention, Token
from gazecoref.errors import InputError
from gazecoref.io.texts.conllu_entities import EntityReader, read_clusters, refuse_other_notation
from gazecoref.io.texts.spans import (
    FileDocuments,
    Span,
    build_document,
    check_limits,
    fallback_name,
    split_lines,
)

# A file needs an id for each mention. This metadata says that the ids mean nothing.
CHAINLESS = ("chains", "none")

_NEWDOC = re.compile(r"\n[ \t\ufeff]*#[ \t]*newdoc(?![a-z])", re.IGNORECASE)
_ROW = re.compile(r"^[ \t\ufeff]*[^#\s\ufeff]", re.MULTILINE)
NEW_LINE = "NewLine=Yes"  # In MISC. `SpacesAfter` would not tell a turn from wrapped prose.
_RANGE = re.compile(r"(\d{1,6})-(\d{1,6})")
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_NER = re.compile(r"(?:^|\|) *NER=([^|]*)")
_COLUMNS = 10


@dataclass(slots=True)
class _Row:
    """A word, a multiword token or an empty node."""

    line: int
    words_before: int  # In the whole document.
    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str


@dataclass
class _Sentence:
    speaker: str = ""
    starts_paragraph: bool = False
    words: list[_Row] = field(default_factory=list)


def parse_conllu(text: str, name: str, source: str) -> list[Document]:
    """Return a file's documents. One without `# newdoc id` is called `name`."""
    documents = FileDocuments(source)
    entity_fields, first_line = "", 1
    for part in _document_texts(text):
        reader = _DocumentReader(source, part, first_line, entity_fields)
        documents.append(reader.read(fallback_name(name, len(documents))))
        entity_fields, first_line = reader.entity_fields, first_line + len(reader.lines)
    return list(documents)


def stated_heads(document: Document) -> dict[Mention, int]:
    """Return the head token that a document's file gives each mention, as CorefUD's do."""
    if document.origin is None or document.origin.coreference is None:
        return {}
    nodes: list[tuple[str, int | None]] = []
    words = count()
    for line in document.origin.text.split("\n"):
        label, misc = line.partition("\t")[0], line.rpartition("\t")[2]
        if label.isdecimal():
            nodes.append((misc, next(words)))
        elif _EMPTY_NODE.fullmatch(label):
            nodes.append((misc, None))
        elif _RANGE.fullmatch(label) and "ntity=" in misc:
            return {}  # CorefUD has no mention there, so the file follows other rules.
    return EntityReader(document.name, document.origin.entity_fields).heads(nodes)


def split_comment(line: str) -> tuple[str, str]:
    """Return the key and the value of `# key = value`."""
    key, _, value = line[1:].partition("=")
    return key.strip(), value.strip()


def _document_texts(text: str) -> Iterator[str]:
    start = searched = 0
    for newdoc in _NEWDOC.finditer(text):
        if _ROW.search(text, searched, newdoc.start()):
            yield text[start : newdoc.start()]
            start = newdoc.start() + 1
        searched = newdoc.start()
    yield text[start:]


class _DocumentReader:
    def __init__(self, source: str, text: str, first_line: int, entity_fields: str) -> None:
        self.source, self.first_line, self.entity_fields = source, first_line, entity_fields
        self.name = ""
        self.metadata: dict[str, str] = {}
        self.lines = split_lines(text, f"{source}, line {first_line}", " \t\ufeff")
        self.rows: list[_Row] = []
        self.sentences: list[_Sentence] = []
        self.tokens: list[Token] = []
        self.widths: dict[int, int] = {}  # By line: how many words a row covers that is none.

    def read(self, default_name: str) -> Document:
        row_count = sum(1 for line in self.lines if line and line[0] != "#")
        check_limits(f"{self.source}, line {self.first_line}", tokens=row_count)
        self._read_lines()
        self._make_tokens()
        self._join_multiwords()
        name = self.name or default_name
        spans = self._spans(f"{self.source}, document {name}")
        # Ids that the user has since made equal outweigh the mark.
        marked = self.metadata.pop(CHAINLESS[0], None) == CHAINLESS[1]
        chainless = marked and len({chain for *_, chain in spans}) == len(spans)
        chained = bool(spans or self.entity_fields) and not chainless
        document = build_document(
            self.source, name, self.tokens, spans, chained=chained, metadata=self.metadata
        )
        coreference = document.mentions, document.chains
        origin = ConlluLines("\n".join(self.lines), self.entity_fields, coreference)
        return replace(document, origin=origin)

    def _read_lines(self) -> None:
        """Sort the rows into sentences. A word with the ID 1 starts one, empty line or not."""
        upcoming = _Sentence()
        word_count = 0
        for at, line in enumerate(self.lines):
            if line.startswith("#"):
                self._read_comment(line, upcoming)
            elif line:
                row = _Row(self.first_line + at, word_count, *self._cells(at))
                self.rows.append(row)
                number = _number(row.id)
                if number < 1:
                    self.widths[row.line] = 0
                    continue
                if number == 1:
                    self.sentences.append(upcoming)
                    upcoming = _Sentence()
                elif not self.sentences or number != len(self.sentences[-1].words) + 1:
                    raise self._wrong_id(row)
                self.sentences[-1].words.append(row)
                word_count += 1

    def _read_comment(self, line: str, upcoming: _Sentence) -> None:
        key, value = split_comment(line)
        match key.lower().replace("_", " ").split():
            case ["newdoc", "id"]:
                self.name = value
            case ["newpar"] | ["newpar", "id"]:
                upcoming.starts_paragraph = True
            case ["speaker"] | ["speaker", "id"]:
                upcoming.speaker = value
            case ["global.entity"]:
                self.entity_fields = value
            case _ if key.lower().startswith("meta::"):
                self.metadata[key.partition("::")[2]] = value

    def _cells(self, at: int) -> list[str]:
        """Split and tidy a row that may have padding, empty cells, or spaces in place of tabs."""
        line = self.lines[at]
        cells = line.split(None, _COLUMNS)
        if len(cells) == _COLUMNS and "\t".join(cells) == line:
            return cells
        cells = [cell.strip() or "_" for cell in line.split("\t", _COLUMNS)]
        if len(cells) != _COLUMNS:
            cells = line.split(None, _COLUMNS if "\t" in line else _COLUMNS - 1)
        if len(cells) != _COLUMNS:
            raise self._error(
                self.first_line + at,
                f"has {'more' if len(cells) > _COLUMNS else len(cells)} column(s), and CoNLL-U has "
                f"{_COLUMNS}. Separate them by tabs, write _ in empty ones, and start comments "
                "with #",
            )
        self.lines[at] = "\t".join(cells)
        return cells

    def _make_tokens(self) -> None:
        paragraph = 0
        for number, sentence in enumerate(self.sentences):
            if number and sentence.starts_paragraph:
                paragraph += 1
            start = len(self.tokens)
            for row, head in zip(sentence.words, self._heads(sentence.words), strict=True):
                token = Token(  # Keywords would take three times as long.
                    row.form,
                    number,
                    "SpaceAfter=No" not in row.misc,
                    _filled(row.lemma),
                    _filled(row.upos).upper(),  # The models know the tags in capitals only.
                    _filled(row.xpos),
                    _filled(row.feats),
                    start + head - 1 if head else -1,
                    _filled(row.deprel),
                    _ner(row.misc),
                    sentence.speaker,
                    paragraph,
                    None,
                    NEW_LINE in row.misc,
                )
                self.tokens.append(token)

    def _heads(self, words: list[_Row]) -> list[int]:
        """Return the HEADs of a sentence, once each is known to lead to a root."""
        heads = [_number(row.head) for row in words]
        for row, head in zip(words, heads, strict=True):
            if not 0 <= head <= len(words):
                raise self._error(
                    row.line,
                    f"the HEAD {row.head[:20]!r} is no word of this sentence. Correct it, or copy "
                    "the file again if it is cut off",
                )
        rooted = {0}
        for start in range(1, len(words) + 1):
            word, path = start, set()
            while word not in rooted:
                if word in path:
                    cause = "the HEADs lead in a circle. Correct them"
                    raise self._error(words[word - 1].line, cause)
                path.add(word)
                word = heads[word - 1]
            rooted |= path
        return heads

    def _join_multiwords(self) -> None:
        """Make the words of a token such as `du` show as it is written."""
        ids = [_number(row.id) for sentence in self.sentences for row in sentence.words]
        reached = 0
        for row in self.rows:
            if row.line not in self.widths or _EMPTY_NODE.fullmatch(row.id):
                continue
            ends = _RANGE.fullmatch(row.id)
            if not ends:
                raise self._wrong_id(row)
            first, last = int(ends[1]), int(ends[2])
            start, stop = row.words_before, row.words_before + last - first + 1
            is_inside = reached <= start < stop <= len(ids)
            if not is_inside or (ids[start], ids[stop - 1]) != (first, last):
                raise self._error(row.line, f"the range {row.id} does not fit. Correct it")
            reached, self.widths[row.line] = stop, stop - start
            is_contracted = "".join(token.form for token in self.tokens[start:stop]) != row.form
            for index in range(start, stop):
                surface = row.form if index == start else ""
                self.tokens[index] = self.tokens[index]._replace(
                    space_after=index == stop - 1 and "SpaceAfter=No" not in row.misc,
                    surface=surface if is_contracted else None,
                )

    def _spans(self, place: str) -> list[Span]:
        entities = EntityReader(self.source, self.entity_fields)
        spans = entities.read(place, self._entity_rows())
        spans = spans or read_clusters(place, self._cluster_rows())
        if not (spans or self.entity_fields):
            cells = (row.misc for row in self.rows)
            unread = (misc for misc in cells if "ntity=(" not in misc and "ClusterId" not in misc)
            refuse_other_notation(place, unread)
        return spans

    def _entity_rows(self) -> Iterator[tuple[str, int, int, int]]:
        """Yield the rows that have an `Entity`, as `EntityReader` takes them."""
        for row in self.rows:
            if "ntity=" in row.misc:
                last = row.words_before + self.widths.get(row.line, 1) - 1
                yield row.misc, row.words_before, last, row.line

    def _cluster_rows(self) -> Iterator[tuple[str, str, range, int]]:
        """Yield the rows that have a `ClusterId`, as `read_clusters` takes them."""
        for row in self.rows:
            if "clusterid" in row.misc.lower() and self.tokens:
                follows_a_word = "." in row.id and not row.id.startswith("0.")
                word = max(row.words_before - 1, 0) if follows_a_word else row.words_before
                words = self.sentences[self.tokens[min(word, len(self.tokens) - 1)].sentence].words
                start = words[0].words_before
                yield row.id, row.misc, range(start, start + len(words)), row.line

    def _wrong_id(self, row: _Row) -> InputError:
        return self._error(
            row.line,
            f"the ID {row.id[:20]!r} does not follow the one before. Number each sentence's words "
            "from 1, and start comments with #",
        )

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {cause}.")


def _filled(cell: str) -> str:
    return "" if cell == "_" else cell


@lru_cache(maxsize=1024)
def _number(cell: str) -> int:
    """Return a cell's value: 0 for `_`, and -1 for what is no number."""
    if cell.isdecimal() and len(cell) < 9:
        return int(cell)
    return 0 if cell == "_" else -1


def _ner(misc: str) -> str:
    found = "NER=" in misc and _NER.search(misc)
    return found[1].strip() if found else ""
