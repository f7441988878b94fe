"""What all text readers share: matching brackets, the limits, and one chain for each span."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import itemgetter
from typing import Any

from gazecoref.core.document import (
    MAX_MENTIONS,
    MAX_NESTING,
    MAX_TOKENS,
    Document,
    Mention,
    Token,
    mention_order,
    number_chains,
)
from gazecoref.errors import InputError, warn

# A mention as a file gives it: its first token, its last, and its chain.
Span = tuple[int, int, Hashable]
# Its chain, whether it opens a mention, and whether it closes one.
Bracket = tuple[str, bool, bool]

# Lines, or values in JSON. They are counted before a document is taken apart, which takes memory.
MAX_ITEMS = 10 * MAX_TOKENS
# A file may hold all the English coreference annotation of OntoNotes.
MAX_IN_A_FILE = {"documents": 20_000, "tokens": 2_000_000, "mentions": 250_000}


class FileDocuments(list[Document]):
    """The documents of one file, which is refused as soon as they pass a limit."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._totals = Counter[str]()

    def append(self, document: Document) -> None:
        super().append(document)
        self._totals.update(
            documents=1, tokens=len(document.tokens), mentions=len(document.mentions)
        )
        for what, limit in MAX_IN_A_FILE.items():
            if self._totals[what] > limit:
                raise InputError(
                    f"{self._source}: has more than {limit:,} {what}, the limit for one file. "
                    "Split it into several files."
                )


def check_limits(place: str, *, tokens: int = 0, mentions: int = 0, nesting: int = 0) -> None:
    """Refuse a document that is past a limit."""
    if nesting > MAX_NESTING:
        raise InputError(
            f"{place}: more than {MAX_NESTING} mentions lie inside each other, which is the "
            "limit. Look for mentions that are never closed."
        )
    if tokens > MAX_TOKENS or mentions > MAX_MENTIONS:
        excess = f"{MAX_TOKENS:,} tokens" if tokens > MAX_TOKENS else f"{MAX_MENTIONS:,} mentions"
        raise InputError(
            f"{place}: the document has more than {excess}, which is the limit. "
            "Split it into shorter documents."
        )


def check_items(place: str, count: int, items: str) -> None:
    """Refuse a document that is far too large."""
    if count > MAX_ITEMS:
        raise InputError(
            f"{place}: the document has more than {MAX_ITEMS:,} {items}, which is the limit. "
            "Split it into shorter documents."
        )


def fallback_name(stem: str, earlier: int) -> str:
    """Name a document that its file does not: `stem`, and after earlier ones `stem_2` and so on."""
    return f"{stem}_{earlier + 1}" if earlier else stem


def split_lines(text: str, place: str, padding: str = "\ufeff") -> list[str]:
    """Return a document's lines without the padding at their ends."""
    check_items(place, text.count("\n"), "lines")
    lines = text.split("\n")
    is_padded = any(sign in text for sign in padding)
    return [line.strip(padding) for line in lines] if is_padded else lines


def pair_brackets(
    source: str, rows: Iterable[tuple[Iterable[Bracket], int, int, int]]
) -> list[tuple[int, int, str]]:
    """Pair each closing bracket with the latest open one of its chain.

    A row has its brackets, its first and last token, and its line. The mentions come back in the
    order in which they open.
    """
    spans: list[tuple[int, int, str]] = []
    unclosed = defaultdict[str, list[tuple[int, int]]](list)
    depth = 0
    for brackets, first, last, line in rows:
        for chain, opens, closes in brackets:
            if opens:
                if depth >= MAX_NESTING or len(spans) >= MAX_MENTIONS:
                    place = f"{source}, line {line}"
                    check_limits(place, mentions=len(spans) + 1, nesting=depth + 1)
                if not closes:
                    unclosed[chain].append((len(spans), line))
                    depth += 1
                spans.append((first, last, chain))
            elif waiting := unclosed[chain]:
                index, _ = waiting.pop()
                spans[index] = spans[index][0], last, chain
                depth -= 1
            else:
                raise InputError(
                    f"{source}, line {line}: a mention of chain {chain} closes but was never "
                    "opened. Add its opening bracket or remove this one."
                )
    if depth:
        line, chain = min((at, chain) for chain in unclosed for _, at in unclosed[chain])
        raise InputError(
            f"{source}, line {line}: a mention of chain {chain} opens but never closes. "
            "Add its closing bracket, or copy the file again if it is cut off."
        )
    return spans


def build_document(
    source: str,
    name: str,
    tokens: Sequence[Token],
    spans: Sequence[Span],
    *,
    chained: bool = True,
    **details: Any,
) -> Document:
    """Return the document, with each span once: in the chain that the text shows first."""
    place = source if source == name else f"{source}, document {name}"
    if not tokens:
        raise InputError(f"{place}: has no words. Check that it is the right file.")
    check_limits(place, tokens=len(tokens), mentions=len(spans), nesting=_nesting(spans))
    chain_of = {Mention(first, last): chain for first, last, chain in spans}
    repeats: list[Mention] = []
    if len(chain_of) < len(spans):
        chain_of, repeats = _first_chains(spans)
    mentions = tuple(sorted(chain_of, key=mention_order))
    chains = number_chains(map(chain_of.get, mentions)) if chained else None
    document = Document(name, tuple(tokens), mentions, chains, **details)
    if repeats:
        example = min(repeats)
        warn(
            f"{place}: {len(repeats)} repeated mention(s) left out, first "
            f"{document.span_text(example)[:60]!r} at token {example.first + 1}. "
            "A span that is in two chains stays in the first."
        )
    return document


def _nesting(spans: Sequence[Span]) -> int:
    """Return the greatest number of spans that share a token."""
    firsts, lasts = sorted(map(itemgetter(0), spans)), sorted(map(itemgetter(1), spans))
    depths = (opened - bisect_left(lasts, first) for opened, first in enumerate(firsts, 1))
    return max(depths, default=0)


def _first_chains(spans: Sequence[Span]) -> tuple[dict[Mention, Hashable], list[Mention]]:
    """Return the earliest chain of each span, and the copies that are left over."""
    # On one token the reference scorer meets one-token mentions first.
    rank: dict[Hashable, int] = {}
    for *_, chain in sorted(spans, key=lambda span: (span[0], span[1] > span[0])):
        rank.setdefault(chain, len(rank))
    chain_of: dict[Mention, Hashable] = {}
    repeats = []
    for first, last, chain in sorted(spans, key=lambda span: rank[span[2]]):
        mention = Mention(first, last)
        if mention in chain_of:
            repeats.append(mention)
        else:
            chain_of[mention] = chain
    return chain_of, repeats
