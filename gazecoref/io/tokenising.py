"""Turns running English text into tokens, and bare tokens back into running text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from gazecoref.document import Document, Token
from gazecoref.errors import InputError
from gazecoref.io.spans import Span, check_limits

_ABBREVIATIONS = (
    "Mrs|Mr|Ms|Messrs|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Capt|Col|Lt|Sgt|Inc|Corp|Co|Ltd|"
    "Bros|Jan|Feb|Aug|Sept|Oct|Nov|Dec|Ph\\.D|vs|etc"
)
_CLITIC = r"(?i:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_LETTER = r"[\w\u0300-\u036f\u00ad]"
# The Penn Treebank's conventions, with hyphens split off, as the parser was trained on.
_TOKEN = re.compile(
    rf"""
    https?://[^\s<>"]{{0,2000}}[\w/]
    | (?:[A-Za-z]\.){{2,6}} | (?:{_ABBREVIATIONS})\. | (?!I)[A-Z]\.(?=\ [A-Z])
    | \d+(?:[.,:/]\d+)+\w*
    | (?<![\s"“(])(?<!^){_CLITIC}
    | (?i:can(?=not\b))
    | {_LETTER}(?:(?!{_CLITIC})(?:{_LETTER}|['’&@](?=\w)))*
    | \.{{2,}} | -{{2,}} | `` | '' | \S
    """,
    re.VERBOSE,
)
_ESCAPES = {
    "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}",
    "``": '"', "''": '"', "/.": ".", "/?": "?", "/-": "-",
}  # fmt: skip
_OPENERS = {"(", "[", "{", "“", "‘", "``", "`", "$", "£", "€", "#", "-LRB-", "-LSB-", "-LCB-"}
_CLOSERS = {")", "]", "}", "”", "’", "''", "%", "-RRB-", "-RSB-", "-RCB-", "/.", "/?"}
_JOINERS = {"-", "/"}
_LEANS_LEFT = re.compile(rf"(?:[.,;:!?…]+|{_CLITIC})")
_ENDS_SENTENCE = re.compile(r"[.!?…]+")


def tokenise(
    text: str, marks: Sequence[tuple[int, int, Hashable]], source: str
) -> tuple[list[Token], list[Span]]:
    """Split text, also at the ends of `marks`: mentions as (start, stop, chain) in characters.

    A blank line starts a paragraph.
    """
    cuts = sorted({edge for start, stop, _ in marks for edge in (start, stop)})
    starts: list[int] = []
    tokens: list[Token] = []
    paragraph = reached = 0
    for match in _TOKEN.finditer(text):
        start, stop = match.span()
        paragraph += bool(tokens) and text.count("\n", reached, start) > 1
        reached = stop
        inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, stop)]
        for left, right in pairwise([start, *inner, stop]):
            starts.append(left)
            space_after = not text[right : right + 1].strip()
            tokens.append(Token(text[left:right], 0, space_after, paragraph=paragraph))
        check_limits(source, tokens=len(tokens))
    spans = []
    for start, stop, chain in marks:
        first, last = bisect_left(starts, start), bisect_left(starts, stop) - 1
        if last < first:
            raise InputError(
                f"{source}: the mention after {text[max(0, start - 40) : start]!r} is empty. "
                "Put its words inside it, or remove it."
            )
        spans.append(Span(first, last, chain))
    return tokens, spans


def guess_sentences(document: Document) -> Document:
    """Start a sentence at each paragraph and after final punctuation, never inside a mention."""
    inside = document.continuations()
    tokens = [document.tokens[0]]
    sentence, ended = 0, False
    for index, (previous, token) in enumerate(pairwise(document.tokens), 1):
        trailing = ended and not previous.form[0].isalnum()
        ended = trailing or bool(_ENDS_SENTENCE.fullmatch(previous.form))
        starts = ended and previous.space_after and not token.form[0].islower()
        if (starts or token.paragraph != previous.paragraph) and index not in inside:
            sentence, ended = sentence + 1, False
        tokens.append(token._replace(sentence=sentence))
    return replace(document, tokens=tuple(tokens), sentences_guessed=True)


def unescape(word: str) -> str:
    """Return the sign that a Treebank escape such as `-LRB-` stands for, or else the word."""
    return _ESCAPES.get(word, word)


def restore_text(words: Iterable[str]) -> list[tuple[str, bool]]:
    """Return each token without Treebank escapes, and whether a space plausibly follows it."""
    forms: list[str] = []
    spaces: list[bool] = []
    quoted = {'"': False, "'": False}
    for word in words:
        if word.isalnum():
            leans_left, leans_right = False, False
        elif word in quoted:
            possessive = word == "'" and bool(forms) and forms[-1].endswith("s")
            leans_left = quoted[word] or possessive
            leans_right = quoted[word] = not leans_left
        else:
            leans_left = word in _CLOSERS or word in _JOINERS or bool(_LEANS_LEFT.fullmatch(word))
            leans_right = word in _OPENERS or word in _JOINERS
        if leans_left and spaces:
            spaces[-1] = False
        forms.append(unescape(word))
        spaces.append(not leans_right)
    return list(zip(forms, [*spaces[:-1], True], strict=False))
