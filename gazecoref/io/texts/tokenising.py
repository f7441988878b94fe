"""Turns running English text into tokens, and bare tokens back into running text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import accumulate, compress, count, islice
from operator import not_

from gazecoref._util.spelling import TREEBANK_ESCAPES
from gazecoref.core.document import MAX_TOKENS, Token, continuations
from gazecoref.errors import InputError
from gazecoref.io.texts.line_breaks import meant_line_starts
from gazecoref.io.texts.spans import Span, check_limits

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
# A web address may hold `/.` or `/?`, and two apostrophes may mean inches.
_ESCAPE_IN_WORD = re.compile(
    "|".join(re.escape(escape) for escape in TREEBANK_ESCAPES if escape[0] not in "/`'")
)
_OPENERS = {"(", "[", "{", "“", "‘", "``", "`", "$", "£", "€", "#", "-LRB-", "-LSB-", "-LCB-"}
_CLOSERS = {")", "]", "}", "”", "’", "''", "%", "-RRB-", "-RSB-", "-RCB-", "/.", "/?"}
_JOINERS = {"-", "/"}
_LEANS_LEFT = re.compile(rf"(?:[.,;:!?…]+|{_CLITIC})")
_ENDS_SENTENCE = re.compile(r"[.!?…]+")


def tokenise(
    text: str, marks: Sequence[tuple[int, int, Hashable]], source: str
) -> tuple[list[Token], list[Span]]:
    """Split text, also at the ends of `marks`: mentions as (start, stop, chain) in characters.

    A blank line starts a paragraph. Sentences, and the line ends that were meant, are guessed.
    """
    found = [match.span() for match in islice(_TOKEN.finditer(text), MAX_TOKENS + 1)]
    check_limits(source, tokens=len(found))
    starts, stops = [start for start, _ in found], [stop for _, stop in found]
    edges = {edge for start, stop, _ in marks for edge in (start, stop)}
    cuts = [edge for edge in edges if bisect_left(starts, edge) > bisect_right(stops, edge)]
    starts, stops = sorted(starts + cuts), sorted(stops + cuts)
    spans: list[Span] = []
    for start, stop, chain in marks:
        first, last = bisect_left(starts, start), bisect_left(starts, stop) - 1
        if last < first:
            raise InputError(
                f"{source}: the mention after {text[max(0, start - 40) : start]!r} is empty. "
                "Put its words inside it, or remove it."
            )
        spans.append((first, last, chain))
    forms = [text[start:stop] for start, stop in zip(starts, stops, strict=True)]
    spaces = [not text[stop : stop + 1].strip() for stop in stops]
    gaps = enumerate(zip(stops, starts[1:], strict=False), 1)
    paragraphs = {index for index, (stop, start) in gaps if text.count("\n", stop, start) > 1}
    lines = {bisect_left(starts, offset) for offset in meant_line_starts(text)}
    sentences = guess_sentences(forms, spaces, spans, paragraphs)
    rows = zip(forms, sentences, spaces, running_count(paragraphs, len(forms)), strict=True)
    tokens = [
        Token(form, sentence, space, paragraph=paragraph, starts_line=index in lines)
        for index, (form, sentence, space, paragraph) in enumerate(rows)
    ]
    return tokens, spans


def guess_sentences(
    forms: Sequence[str],
    spaces: Sequence[bool],
    spans: Iterable[Span],
    paragraph_starts: Collection[int] = (),
) -> Iterable[int]:
    """Return each token's sentence.

    One starts at each paragraph and after final punctuation, never inside a mention.
    """
    inside = continuations(sorted(span[:2] for span in spans))
    starts = set(paragraph_starts) - inside
    ended_before = -1
    for index in [index for index, form in enumerate(forms[:-1]) if not form[0].isalnum()]:
        # Quotation marks and brackets after a full stop still belong to its sentence.
        trailing = index == ended_before and index not in starts
        if trailing or _ENDS_SENTENCE.fullmatch(forms[index]):
            ended_before = index + 1
            if spaces[index] and not forms[index + 1][0].islower() and index + 1 not in inside:
                starts.add(index + 1)
    return running_count(starts, len(forms))


def running_count(starts: Collection[int], length: int) -> Iterable[int]:
    """Number each of `length` tokens' part from 0, given the tokens that start a part."""
    return accumulate(map(starts.__contains__, range(1, length)), initial=0) if length else ()


def unescape(word: str) -> str:
    """Return a word with the signs that Treebank escapes such as `-LRB-` stand for."""
    if word.isalnum():
        return word
    plain = _ESCAPE_IN_WORD.sub(lambda escape: TREEBANK_ESCAPES[escape[0]], word)
    return TREEBANK_ESCAPES.get(word, plain)


def restore_text(words: Iterable[str]) -> tuple[list[str], list[bool]]:
    """Return the tokens without Treebank escapes, and whether a space plausibly follows each."""
    forms = list(words)
    spaces = [True] * len(forms)
    quoted = {'"': False, "'": False}
    for index in compress(count(), map(not_, map(str.isalnum, forms))):
        word = forms[index]
        if word in quoted:
            possessive = word == "'" and index > 0 and forms[index - 1].endswith("s")
            leans_left = quoted[word] or possessive
            leans_right = quoted[word] = not leans_left
        elif word in (",", "."):  # Most of the cases.
            leans_left, leans_right = True, False
        else:
            leans_left = word in _CLOSERS or word in _JOINERS or bool(_LEANS_LEFT.fullmatch(word))
            leans_right = word in _OPENERS or word in _JOINERS
        if leans_left and index:
            spaces[index - 1] = False
        forms[index] = unescape(word)
        spaces[index] = not leans_right or index == len(forms) - 1
    return forms, spaces
