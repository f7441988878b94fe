"""Reads CoNLL-2012 and its relatives: OntoNotes, LitBank, OntoGUM and the scorer's key files."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count, pairwise
from operator import eq

from gazecoref.document import Document
from gazecoref.errors import InputError
from gazecoref.io.spans import Brackets, build_document, check_limits, make_tokens, split_lines
from gazecoref.io.tokenising import guess_sentences, restore_text

UNKNOWN_WORD = "_"

_BOUND = re.compile(r"#[ \t]*(?:begin document(?P<header>.*)|end document.*)", re.IGNORECASE)
_ROW = re.compile(r"^[ \t\ufeff]*[^#\s\ufeff].*", re.MULTILINE)
_HASH_AS_WORD = re.compile(r"\s*#\S*\s+(?:[-_]|\(\d[\d()|]*|\d+\)[\d()|]*)\s*")
_PART = re.compile(r"\bpart\s+(\d{1,9})$", re.IGNORECASE)
_BRACKET = re.compile(r"\((\w+)(\)?)|(\w+)\)|\||(.)")
_ANY_BRACKET = re.compile(r"\(\w|\w\)")
_ENTITY = re.compile(r"(?:\((\w+))?\*?(\))?")
_BLANK = {"-": "", "_": ""}
_ONTONOTES_COLUMNS = 12


def parse_conll(text: str, name: str, source: str) -> list[Document]:
    """Return a file's documents. Each part is one; part 2 of `x` is called `x_2`."""
    documents: list[Document] = []
    current, position, line = "", 0, 1
    for bound in _BOUND.finditer(text):
        if text[text.rfind("\n", 0, bound.start()) + 1 : bound.start()].strip(" \t\ufeff"):
            continue
        between = text[position : bound.start()]
        if bound["header"] is not None:
            if current:
                raise _never_ends(source, current)
            _refuse_rows(between, line, source, titles=not documents)
            unnamed = name + f"_{len(documents) + 1}" * bool(documents)
            current = _name(bound["header"].strip(), unnamed)
        elif current or not documents:
            documents.append(_document(between, line, source, current or name))
            current = ""
        else:
            _refuse_rows(between, line, source)
        position, line = bound.end(), line + between.count("\n")
    if current:
        raise _never_ends(source, current)
    if not documents:
        return [_document(text, line, source, name)]
    _refuse_rows(text[position:], line, source)
    return documents


def _refuse_rows(text: str, first_line: int, source: str, *, titles: bool = False) -> None:
    for row in _ROW.finditer(text):
        if not titles or "\t" in row[0].strip():
            line = first_line + text.count("\n", 0, row.start())
            raise InputError(
                f"{source}, line {line}: lies outside any document. "
                "Put it between '#begin document' and '#end document'."
            )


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


def _document(text: str, first_line: int, source: str, name: str) -> Document:
    place = f"{source}, document {name}"
    lines = split_lines(text, place)
    comments = {at for at, line in enumerate(lines) if "#" in line and _is_comment(line)}
    row_lines = list(compress(count(), map(str.strip, lines)))
    row_lines = [at for at in row_lines if at not in comments] if comments else row_lines
    check_limits(place, tokens=len(row_lines))
    rows = [lines[at].split() for at in row_lines]
    brackets = Brackets(source)
    width = 0
    for index, cells in enumerate(rows):
        # OntoNotes' rows have a column for each predicate of their sentence.
        if len(cells) != width and (width < _ONTONOTES_COLUMNS or len(cells) < _ONTONOTES_COLUMNS):
            at = row_lines[index]
            cells = rows[index] = _uneven_cells(lines[at], width)
            if len(cells) < 2 or (width and _word_column(len(cells)) != _word_column(width)):
                raise InputError(
                    f"{source}, line {first_line + at}: has {len(cells)} column(s), which does not "
                    "fit the format or the rows above. Give each row all columns, with - in empty "
                    "ones."
                )
            width = len(cells)
        if cells[-1] not in _BLANK:
            at = row_lines[index]
            if width < _ONTONOTES_COLUMNS or not _ends_empty(lines[at], cells[-1]):
                _add_brackets(brackets, cells[-1], index, first_line + at)
    spans = brackets.finish()
    forms, spaces = restore_text(_words(rows))
    breaks = [
        after > before + 1 and not comments.issuperset(range(before + 1, after))
        for before, after in pairwise(row_lines)
    ]
    guessed = not any(breaks)
    sentences = guess_sentences(forms, spaces, spans) if guessed else accumulate(breaks, initial=0)
    tokens = make_tokens(forms, sentence=sentences, space_after=spaces, **_annotation(rows))
    return build_document(source, name, tokens, spans, sentences_guessed=guessed)


def _is_comment(line: str) -> bool:
    return line.lstrip()[:1] == "#" and not _HASH_AS_WORD.fullmatch(line)


def _uneven_cells(line: str, width: int) -> list[str]:
    """Split a row whose cells may be empty or hold a space, below rows of `width` columns."""
    cells = line.split()
    ends_empty = _ends_empty(line, cells[-1])
    if line.count("\t") + 1 == width and (ends_empty or line[-1] != "\t"):
        return [cell.strip() or UNKNOWN_WORD for cell in line.split("\t")]
    if len(cells) < 3 and "\t\t" in line.strip():
        cells.insert(1, UNKNOWN_WORD)
    return [*cells, "-"] if ends_empty and cells[-1] not in _BLANK else cells


def _ends_empty(line: str, last_cell: str) -> bool:
    """Whether a tab at the end starts an empty column of chains, and is not just left over."""
    return line[-1] == "\t" and ("*" in last_cell or not _ANY_BRACKET.search(last_cell))


def _add_brackets(brackets: Brackets, cell: str, token: int, line: int) -> None:
    for bracket in _BRACKET.finditer(cell):
        opening, closed, closing, stray = bracket.groups()
        if stray:
            raise InputError(
                f"{brackets.source}, line {line}: the last column is {cell[:40]!r}. "
                "It must hold the chains, as (3, 3) or (3), or - for none."
            )
        if opening:
            brackets.open(opening, token, line)
        if closed or closing:
            brackets.close(opening or closing, token, line)


def _word_column(width: int) -> int:
    return min(width - 2, 3)


def _words(rows: Sequence[Sequence[str]]) -> list[str]:
    column = _word_column(len(rows[0])) if rows else 0
    words = [row[column] for row in rows]
    # The first of two columns may also count the tokens, or repeat the document's name.
    if not column and (
        all(map(str.isdecimal, words)) or 2 * sum(map(eq, words, words[1:])) >= len(words) - 1
    ):
        return [UNKNOWN_WORD] * len(rows)
    return words


def _annotation(rows: Sequence[Sequence[str]]) -> dict[str, Iterable[str]]:
    """Return OntoNotes' tags, speakers and named entities."""
    if min(map(len, rows), default=0) < _ONTONOTES_COLUMNS:
        return {}
    tags, speakers, entities = ([row[column] for row in rows] for column in (4, 9, 10))
    return {
        "xpos": map(_BLANK.get, tags, tags),
        "speaker": map(_BLANK.get, speakers, speakers),
        "ner": _bio_labels(entities),
    }


def _bio_labels(cells: Sequence[str]) -> list[str]:
    """Turn `(PERSON*`, `*`, `*)` into BIO labels."""
    labels, kind = [""] * len(cells), ""
    for index, cell in enumerate(cells):
        if kind or cell[0] == "(":
            found = _ENTITY.fullmatch(cell)
            opened, closed = found.groups() if found else (None, None)
            labels[index] = f"B-{opened}" if opened else kind and f"I-{kind}"
            kind = "" if closed else opened or kind
    return labels
