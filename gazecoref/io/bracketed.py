"""Plain text with mentions in brackets: `[Mara]1 lost [[her]1 keys]2`."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable

from gazecoref.document import Document
from gazecoref.errors import InputError, warn
from gazecoref.io.spans import build_document, check_limits
from gazecoref.io.tokenising import tokenise

# An id may be typed as a subscript. A backslash after it keeps it apart from the next word.
_MARKUP = re.compile(
    r"\\(?P<literal>[][\\#])|(?P<open>\[)"
    r"|\](?:_?(?P<id>[0-9₀-₉]+))?(?:\\(?=\w)|(?=(?P<joined>\w)))?"
)
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_HEADER = re.compile(r"\s*# *(?:newdoc id|meta::(?P<key>[\w-]+)) *=(?P<value>.*)")
_SPECIAL = re.compile(r"[][\\]")


def parse_bracketed(text: str, name: str, source: str | None = None) -> Document:
    """Return the document. A mention without an id is alone; with no id at all, chains are None.

    `source` is the file to name in messages.
    """
    source = source or name
    metadata: dict[str, str] = {}
    position = 0
    while header := _HEADER.match(text, position):
        position = header.end()
        if header["key"]:
            metadata[header["key"]] = header["value"].strip()
        else:
            name = header["value"].strip() or name
    plain, marks = _strip_markup(text, position, source)
    tokens, spans = tokenise(plain, marks, source)
    chained = any(isinstance(chain, str) for *_, chain in spans)
    return build_document(
        source, name, tokens, spans, chained=chained, metadata=metadata, sentences_guessed=True
    )


def _strip_markup(
    text: str, position: int, source: str
) -> tuple[str, list[tuple[int, int, Hashable]]]:
    pieces: list[str] = []
    marks: list[tuple[int, int, Hashable]] = []
    opened: list[tuple[int, int]] = []
    joined: list[int] = []
    length = 0
    for match in _MARKUP.finditer(text, position):
        pieces.append(text[position : match.start()] + (match["literal"] or ""))
        length += len(pieces[-1])
        position = match.end()
        if match["open"]:
            opened.append((length, match.start()))
            check_limits(source, mentions=len(marks) + len(opened), nesting=len(opened))
        elif not match["literal"]:
            if not opened:
                raise _unmatched(text, match.start(), source)
            chain = match["id"].translate(_SUBSCRIPTS).lstrip("0") if match["id"] else len(marks)
            if match["joined"]:
                joined.append(match.start())
            marks.append((opened.pop()[0], length, chain))
    if opened:
        raise _unmatched(text, opened[-1][1], source)
    if joined:
        warn(
            f"{source}: {len(joined)} mention(s) end inside a word, first at "
            f"{text[max(0, joined[0] - 20) : joined[0] + 10]!r}. Ids are digits, so the rest was "
            "read as text. If that is meant, put \\ before it."
        )
    return "".join([*pieces, text[position:]]), marks


def _unmatched(text: str, position: int, source: str) -> InputError:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    bracket = text[position]
    return InputError(
        f"{source}, line {line}, column {column}: the {bracket} in "
        f"{text[max(0, position - 20) : position + 20]!r} has no partner. Add one, or write "
        f"\\{bracket} for a bracket that is part of the text."
    )


def format_bracketed(document: Document) -> str:
    """Return a document, whose mentions must not cross, as bracketed text."""
    opening = Counter(mention.first for mention in document.mentions)
    closing = defaultdict[int, str](str)
    for number, (_, last) in enumerate(document.mentions):
        closing[last] = f"]{document.chains[number] if document.chains else ''}{closing[last]}"
    pieces = [f"# newdoc id = {document.name}\n"]
    pieces += [f"# meta::{key} = {value}\n" for key, value in document.metadata.items()]
    paragraph, after_bracket = None, False
    for index, token in enumerate(document.tokens):
        word = _SPECIAL.sub(r"\\\g<0>", token.shown)
        if token.paragraph != paragraph:
            pieces[-1] = pieces[-1].rstrip() + "\n\n"
        ambiguous = (after_bracket and re.match(r"\w", word)) or (index == 0 and word[:1] == "#")
        before = "[" * opening[index] or "\\" * bool(ambiguous)
        pieces.append(before + word + closing[index] + " " * token.space_after)
        paragraph, after_bracket = token.paragraph, bool(closing[index]) and not token.space_after
    return "".join(pieces).rstrip() + "\n"
