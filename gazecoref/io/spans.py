"""What all text readers share: matching brackets, the limits, and one chain for each span."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from gazecoref.document import (
    MAX_MENTIONS,
    MAX_NESTING,
    MAX_TOKENS,
    Document,
    Mention,
    Token,
    mention_order,
    number_chains,
)
from gazecoref.errors import InputError, InputWarning


class Span(NamedTuple):
    """A mention as a file gives it."""

    first: int
    last: int
    chain: Hashable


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


def warn(message: str) -> None:
    """Say what was lost in reading."""
    warnings.warn(message, InputWarning, stacklevel=2)


class Brackets:
    """Pairs each closing bracket with the latest open one of its chain."""

    def __init__(self, source: str) -> None:
        self.spans: list[Span] = []  # In the order in which they open.
        self._source = source
        self._open: dict[str, list[tuple[int, int]]] = {}
        self._depth = 0

    def open(self, chain: str, token: int, line: int) -> None:
        """Start a mention."""
        self._open.setdefault(chain, []).append((len(self.spans), line))
        self.spans.append(Span(token, token, chain))
        self._depth += 1
        if self._depth > MAX_NESTING or len(self.spans) > MAX_MENTIONS:
            place = f"{self._source}, line {line}"
            check_limits(place, mentions=len(self.spans), nesting=self._depth)

    def close(self, chain: str, token: int, line: int) -> None:
        """End a mention."""
        if not self._open.get(chain):
            raise InputError(
                f"{self._source}, line {line}: a mention of chain {chain} closes but was never "
                "opened. Add its opening bracket or remove this one."
            )
        index, _ = self._open[chain].pop()
        self.spans[index] = Span(self.spans[index].first, token, chain)
        self._depth -= 1

    def finish(self) -> list[Span]:
        """Return the mentions, all of which must be closed."""
        if self._depth:
            line, chain = min((at, chain) for chain in self._open for _, at in self._open[chain])
            raise InputError(
                f"{self._source}, line {line}: a mention of chain {chain} opens but never closes. "
                "Add its closing bracket, or copy the file again if it is cut off."
            )
        return self.spans


def build_document(
    source: str,
    name: str,
    tokens: Iterable[Token],
    spans: Sequence[Span],
    *,
    chained: bool = True,
    **details: Any,
) -> Document:
    """Return the document, with each span once: in the chain that the text shows first."""
    place = source if source == name else f"{source}, document {name}"
    text = tuple(tokens)
    if not text:
        raise InputError(f"{place}: has no words. Check that it is the right file.")
    check_limits(place, tokens=len(text), mentions=len(spans), nesting=_nesting(spans))
    # On one token the reference scorer meets one-token mentions first.
    rank: dict[Hashable, int] = {}
    for span in sorted(spans, key=lambda span: (span.first, span.last > span.first)):
        rank.setdefault(span.chain, len(rank))
    chain_of: dict[Mention, Hashable] = {}
    repeats = []
    for first, last, chain in sorted(spans, key=lambda span: rank[span.chain]):
        mention = Mention(first, last)
        if mention in chain_of:
            repeats.append(mention)
        else:
            chain_of[mention] = chain
    mentions = tuple(sorted(chain_of, key=mention_order))
    chains = number_chains(map(chain_of.get, mentions)) if chained else None
    document = Document(name, text, mentions, chains, **details)
    if repeats:
        example = min(repeats)
        warn(
            f"{place}: {len(repeats)} repeated mention(s) left out, first "
            f"{document.span_text(example)[:60]!r} at token {example.first + 1}. "
            "A span that is in two chains stays in the first."
        )
    return document


def _nesting(spans: Sequence[Span]) -> int:
    edges = sorted([(span.first, 1) for span in spans] + [(span.last + 1, -1) for span in spans])
    return max(accumulate(step for _, step in edges), default=0)
