"""Reads CoNLL-2012 and its relatives: OntoNotes, LitBank, OntoGUM and the scorer's key files."""

import re

from gazecoref.document import MAX_TOKENS, Document, Token
from gazecoref.errors import InputError
from gazecoref.io.spans import Brackets, build_document, check_limits
from gazecoref.io.tokenising import guess_sentences, restore_text

BEGIN = re.compile(r"^[ \t]*#[ \t]*begin document(.*)", re.IGNORECASE | re.MULTILINE)
UNKNOWN_WORD = "_"

_END = re.compile(r"#\s*end document", re.IGNORECASE)
_PART = re.compile(r"\bpart\s+(\d{1,9})$", re.IGNORECASE)
_BRACKET = re.compile(r"\((\w+)(\)?)|(\w+)\)|\||(.)")
_ENTITY = re.compile(r"(?:\((\w+))?\*?(\))?")
_BLANK = ("-", "_", "")
_ONTONOTES_COLUMNS = 12


def parse_conll(text: str, name: str, source: str) -> list[Document]:
    """Return a file's documents. Each part is one; part 2 of `x` is called `x_2`."""
    documents: list[Document] = []
    reader = None if BEGIN.search(text) else _DocumentReader(source, name)
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip(" \t\ufeff")
        if content[:1] != "#":
            if reader:
                reader.add_row(line if content else "", number)
            elif content and (documents or "\t" in content):
                raise InputError(
                    f"{source}, line {number}: lies outside any document. "
                    "Put it between '#begin document' and '#end document'."
                )
        elif begin := BEGIN.match(content):
            if reader:
                raise _never_ends(source, reader.name)
            unnamed = name + f"_{len(documents) + 1}" * bool(documents)
            reader = _DocumentReader(source, _name(begin[1].strip(), unnamed))
        elif reader and _END.match(content):
            documents.append(reader.finish())
            reader = None
    if reader and BEGIN.search(text):
        raise _never_ends(source, reader.name)
    return [*documents, reader.finish()] if reader else documents


def _never_ends(source: str, name: str) -> InputError:
    return InputError(
        f"{source}: document {name} has no '#end document'. Add that line, or copy the file "
        "again if it is cut off."
    )


def _name(header: str, default: str) -> str:
    part = _PART.search(header)
    name = (header[: part.start()] if part else header).strip("; \t")
    name = name.removeprefix("(").removesuffix(")").strip() or default
    return f"{name}_{int(part[1])}" if part and int(part[1]) else name


class _DocumentReader:
    def __init__(self, source: str, name: str) -> None:
        self.source, self.name = source, name
        self.brackets = Brackets(source)
        self.rows: list[list[str]] = []
        self.sentences: list[int] = []
        self.sentence = 0

    def add_row(self, line: str, number: int) -> None:
        if not line:
            self.sentence = self.sentences[-1] + 1 if self.sentences else 0
            return
        cells = line.split()
        if len(cells) < 3 and "\t\t" in line.strip():  # The word is an empty cell.
            cells.insert(1, UNKNOWN_WORD)
        index = len(self.rows)
        if index >= MAX_TOKENS:
            check_limits(f"{self.source}, line {number}", tokens=index + 1)
        if cells and cells[-1] not in _BLANK:
            self._add_brackets(cells, line, index, number)
        if len(cells) < 2 or (index and _word_column(cells) != _word_column(self.rows[0])):
            raise InputError(
                f"{self.source}, line {number}: has {len(cells)} column(s), which does not fit "
                "the format or the rows above. Give each row all columns, with - in empty ones."
            )
        self.rows.append(cells)
        self.sentences.append(self.sentence)

    def _add_brackets(self, cells: list[str], line: str, index: int, number: int) -> None:
        found = _BRACKET.findall(cells[-1])
        if any(stray for *_, stray in found):
            if line.endswith("\t"):  # The last column is there, but empty.
                cells.append("-")
                return
            raise InputError(
                f"{self.source}, line {number}: the last column is {cells[-1][:40]!r}. "
                "It must hold the chains, as (3, 3) or (3), or - for none."
            )
        for opening, closed, closing, _ in found:
            if opening:
                self.brackets.open(opening, index, number)
            if closed or closing:
                self.brackets.close(opening or closing, index, number)

    def finish(self) -> Document:
        column = _word_column(self.rows[0]) if self.rows else None
        words = restore_text(row[column] if column else UNKNOWN_WORD for row in self.rows)
        tokens = [
            Token(form, sentence, space)
            for (form, space), sentence in zip(words, self.sentences, strict=True)
        ]
        if all(len(row) >= _ONTONOTES_COLUMNS for row in self.rows):
            tokens = [
                token._replace(xpos=_value(row[4]), speaker=_value(row[9]), ner=label)
                for token, row, label in zip(tokens, self.rows, self._entities(), strict=True)
            ]
        document = build_document(self.source, self.name, tokens, self.brackets.finish())
        return document if self.sentences[-1] or column == 3 else guess_sentences(document)

    def _entities(self) -> list[str]:
        """Turn `(PERSON*`, `*`, `*)` into BIO labels."""
        labels, kind = [], ""
        for row in self.rows:
            cell = _ENTITY.fullmatch(row[10])
            opened, closed = cell.groups() if cell else (None, None)
            labels.append(f"B-{opened}" if opened else kind and f"I-{kind}")
            kind = "" if closed else opened or kind
        return labels


def _word_column(cells: list[str]) -> int | None:
    return 3 if len(cells) > 4 else len(cells) - 2 or None


def _value(cell: str) -> str:
    return "" if cell in _BLANK else cell
