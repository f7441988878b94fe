"""Reads CoNLL-2012 and its relatives: OntoNotes, SemEval, LitBank, GUM and the scorer's keys."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from gazecoref.core.document import MAX_MENTIONS, MAX_TOKENS, Document, Token
from gazecoref.errors import InputError, warn
from gazecoref.io.texts.spans import (
    Bracket,
    FileDocuments,
    Span,
    build_document,
    check_limits,
    fallback_name,
    pair_brackets,
    split_lines,
)
from gazecoref.io.texts.tokenising import guess_sentences, restore_text, running_count, unescape

UNKNOWN_WORD = "_"
_ROW = re.compile(r"^[ \t\ufeff]*[^#\s\ufeff].*", re.MULTILINE)
_HASH_AS_WORD = re.compile(r"\s*#\S*\s+(?:[-_]|\(\d[\d()|]*|\d+\)[\d()|]*)\s*")
# GUM puts an entity's type before its id, and its name after it: `(person-3-Lord_Byron`.
_LABEL = r"[a-z]+-\d+(?:-[^()|]*)?|\w+"
_BRACKET = re.compile(rf"\(({_LABEL})(\)?)|({_LABEL})\)|([^|])")
# The reference scorer leaves out a mention with two antecedents.
_SPLIT_ANTECEDENT = re.compile(r"\(\d+\+\d+\)")
_ANY_BRACKET = re.compile(r"\(\w|\w\)")
_BLANK = ("-", "_")
_SAMPLED_ROWS = 30
_ONTONOTES_COLUMNS = 12
_MOST_BRACKETS = 2 * MAX_MENTIONS + 1  # So many in one cell break a limit, whatever follows.
_BOUND = re.compile(r"#[ \t]*(?:begin document(?P<header>.*)|end document.*)", re.IGNORECASE)
_PART = re.compile(r"\bpart\s+(\d{1,9})$", re.IGNORECASE)
_CHAINS_BEFORE_THE_END = re.compile(r"[ \t]\(\d+\)(?=[ \t|])|Entity=\(\S+")
_ENTITY = re.compile(r"(?:\((\w+))?\*?(\))?")


class _Rows(NamedTuple):
    """The lines that hold a token each."""

    cells: list[tuple[str, ...]]
    after_empty_line: set[int]
    marked: list[int]  # The tokens whose last cell holds chains.
    marked_lines: list[int]


def parse_conll(text: str, name: str, source: str, *, scoring: bool = False) -> list[Document]:
    """Return a file's documents. Each part is one; part 2 of `x` is called `x_2`.

    For `scoring`, where the other side shows whether tokens are lost, the file may be as loose as
    the reference scorer allows: no last end mark, uneven rows, and rows outside the documents.
    Tokens then have only their words.
    """
    documents = FileDocuments(source)
    outside: list[int] = []
    current, position, line = "", 0, 1
    for bound in _BOUND.finditer(text):
        if text[text.rfind("\n", 0, bound.start()) + 1 : bound.start()].strip(" \t\ufeff"):
            continue
        between = text[position : bound.start()]
        if bound["header"] is not None:
            if current:  # The reference scorer would count the next document twice.
                raise _never_ends(source, current)
            outside += _row_lines(between, line, titles=not documents)
            current = _name(bound["header"].strip(), fallback_name(name, len(documents)))
        elif current or not documents:
            documents.append(_document(between, line, source, current or name, scoring))
            current = ""
        else:
            outside += _row_lines(between, line)
        position, line = bound.end(), line + between.count("\n")
    if current and not scoring:
        raise _never_ends(source, current)
    if current or not documents:
        documents.append(_document(text[position:], line, source, current or name, scoring))
    else:
        outside += _row_lines(text[position:], line)
    if outside:
        cause = f"{source}, line {outside[0]}: lies outside any document."
        if not scoring:
            raise InputError(f"{cause} Put it between '#begin document' and '#end document'.")
        warn(f"{cause} Rows left out for that: {len(outside):,}.")
    return list(documents)


def _row_lines(text: str, first_line: int, *, titles: bool = False) -> list[int]:
    """Return the numbers of the lines that are rows. With `titles`, a row needs a tab."""
    return [
        number
        for number, line in enumerate(text.split("\n"), first_line)
        if _ROW.match(line) and (not titles or "\t" in line.strip())
    ]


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


def _document(text: str, first_line: int, source: str, name: str, scoring: bool) -> Document:
    rows = _read_rows(text, first_line, source, name, allow_ragged=scoring)
    spans = pair_brackets(source, _marked_rows(rows, source))
    stray = None if spans else _CHAINS_BEFORE_THE_END.search(text)
    if stray:
        line = first_line + text.count("\n", 0, stray.start())
        raise InputError(
            f"{source}, line {line}: has {stray[0].strip()!r}, but the last column has no chains. "
            "Move the chains there."
        )
    guessed = not rows.after_empty_line - {0, len(rows.cells)}
    tokens = _tokens(rows, spans, guessed, scoring) if rows.cells else []
    return build_document(source, name, tokens, spans, sentences_guessed=guessed)


def _read_rows(text: str, first_line: int, source: str, name: str, *, allow_ragged: bool) -> _Rows:
    place = f"{source}, document {name}"
    rows: list[tuple[str, ...]] = []
    after_empty_line, marked, marked_lines = set[int](), [], []
    width = 0
    for number, line in enumerate(split_lines(text, place), first_line):
        cells = line.split()
        if not cells:
            after_empty_line.add(len(rows))
            continue
        if "#" in line and cells[0][0] == "#" and not _HASH_AS_WORD.fullmatch(line):
            continue
        # OntoNotes' rows have a further column for each predicate of their sentence.
        if len(cells) != width and min(len(cells), width) < _ONTONOTES_COLUMNS:
            cells = _uneven_cells(line, width)
            if not _fits(cells, width):
                if not allow_ragged:
                    raise InputError(
                        f"{source}, line {number}: has {len(cells)} column(s), which does not fit "
                        "the format or the rows above. Give each row all columns, with - in empty "
                        "ones."
                    )
                # Only the chains' place is certain.
                last = cells[-1] if _ANY_BRACKET.search(cells[-1]) else "-"
                cells = [UNKNOWN_WORD] * (width - 1) + [last]
            width = len(cells)
        last = cells[-1]
        if last not in _BLANK and (len(cells) < _ONTONOTES_COLUMNS or not _ends_empty(line, last)):
            marked.append(len(rows))
            marked_lines.append(number)
        rows.append(tuple(cells))  # The garbage collector would search lists again and again.
        if len(rows) > MAX_TOKENS:
            check_limits(place, tokens=len(rows))
    return _Rows(rows, after_empty_line, marked, marked_lines)


def _fits(cells: Sequence[str], width: int) -> bool:
    """Whether a row has its chains, and has its word where the rows above have theirs."""
    if len(cells) == 1 and cells[0] not in _BLANK and not _brackets(cells[0]):
        return False
    return not width or _usual_word_column(len(cells)) == _usual_word_column(width)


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


@lru_cache(maxsize=4096)
def _brackets(cell: str) -> tuple[Bracket, ...] | None:
    """Return None for a cell that holds something else."""
    brackets = []
    for bracket in islice(_BRACKET.finditer(_SPLIT_ANTECEDENT.sub("", cell)), _MOST_BRACKETS):
        opening, closed, closing, stray = bracket.groups()
        if stray:
            return () if cell in _BLANK or cell == "*" else None
        label = opening or closing
        chain = label.split("-")[1] if "-" in label else label
        brackets.append((chain, bool(opening), bool(closed or closing)))
    return tuple(brackets)


def _usual_word_column(width: int) -> int:
    """Return where CoNLL-2012 and its shortened forms have the word; -1 for chains alone."""
    return min(width - 2, 3)


def _marked_rows(rows: _Rows, source: str) -> Iterator[tuple[Sequence[Bracket], int, int, int]]:
    """Yield the rows that have chains, as `pair_brackets` takes them."""
    for token, line in zip(rows.marked, rows.marked_lines, strict=True):
        chains = rows.cells[token][-1]
        brackets = _brackets(chains)
        if brackets is None:
            raise InputError(
                f"{source}, line {line}: the last column is {chains[:40]!r}. It must hold "
                "the chains, as (3, 3) or (3), or - for none."
            )
        yield brackets, token, token, line


def _tokens(rows: _Rows, spans: Sequence[Span], guessed: bool, scoring: bool) -> list[Token]:
    narrowest = min(map(len, rows.cells))
    column = _word_column(rows.cells[:_SAMPLED_ROWS], _usual_word_column(narrowest))
    words = _words(rows.cells, column)
    if scoring:
        return list(map(_bare_token, words))
    forms, spaces = restore_text(words)
    marked = running_count(rows.after_empty_line, len(words))
    sentences = guess_sentences(forms, spaces, spans) if guessed else marked
    if narrowest < _ONTONOTES_COLUMNS or column != 3:
        return list(map(Token, forms, sentences, spaces))
    labels = _bio_labels([cells[10] for cells in rows.cells])
    tokens = []
    described = zip(rows.cells, forms, sentences, spaces, labels, strict=True)
    for cells, form, sentence, space, ner in described:
        tag = "" if cells[4] in _BLANK else cells[4]
        speaker = "" if cells[9] in _BLANK else cells[9]
        tokens.append(Token(form, sentence, space, xpos=tag, ner=ner, speaker=speaker))
    return tokens


@lru_cache(maxsize=1 << 15)
def _bare_token(word: str) -> Token:
    """Return one token for all copies of a word, so that a corpus takes few objects."""
    return Token(unescape(word))


def _word_column(rows: Sequence[Sequence[str]], usual: int) -> int:
    """Return the column after the tokens' numbers: in SemEval the second, not the fourth."""
    if len(rows) < 2:
        return usual
    columns = [[row[column] for row in rows] for column in range(usual)]
    numbers = [at for at, cells in enumerate(columns) if all(map(str.isdecimal, cells))]
    if numbers:
        return numbers[-1] + 1 if len(set(columns[numbers[-1]])) > 1 else usual
    # Without numbers, a first column that is not the document's name has the words.
    return 0 if columns and 2 * len(set(columns[0])) > len(rows) else usual


def _words(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    unknown = [UNKNOWN_WORD] * len(rows)
    words = [row[column] for row in rows]
    if column < 0 or not any(word.strip("-") for word in words):
        return unknown
    # The first of two columns may also count the tokens, or repeat the document's name.
    if column == 0:
        repeats = sum(word == following for word, following in pairwise(words))
        if all(map(str.isdecimal, words)) or 2 * repeats >= len(words) - 1:
            return unknown
    return words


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
