"""What all text readers share: matching brackets, the limits, and one chain for each span."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from itertools import repeat
from operator import le
from typing import Any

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

# A mention as a file gives it: its first token, its last, and its chain.
Span = tuple[int, int, Hashable]

# Lines, or values in JSON. They are counted before a document is taken apart, which takes memory.
MAX_ITEMS = 10 * MAX_TOKENS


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


def split_lines(text: str, place: str, padding: str = "\ufeff") -> list[str]:
    """Return a document's lines without the padding at their ends."""
    check_items(place, text.count("\n"), "lines")
    return list(map(str.strip, text.split("\n"), repeat(padding)))


def make_tokens(forms: Iterable[str], **columns: Iterable[Any]) -> list[Token]:
    """Return tokens from columns named as their fields, several times faster than one by one."""
    fields = [columns.get(name, repeat(value)) for name, value in Token._field_defaults.items()]
    return list(map(tuple.__new__, repeat(Token), zip(forms, *fields, strict=False)))


def warn(message: str) -> None:
    """Say what was lost in reading."""
    warnings.warn(message, InputWarning, stacklevel=2)


class Brackets:
    """Pairs each closing bracket with the latest open one of its chain."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.spans: list[tuple[int, int, str]] = []  # In the order in which they open.
        self._open: dict[str, list[tuple[int, int]]] = {}
        self._depth = 0

    def open(self, chain: str, token: int, line: int) -> None:
        """Start a mention."""
        self._open.setdefault(chain, []).append((len(self.spans), line))
        self.spans.append((token, token, chain))
        self._depth += 1
        if self._depth > MAX_NESTING or len(self.spans) > MAX_MENTIONS:
            place = f"{self.source}, line {line}"
            check_limits(place, mentions=len(self.spans), nesting=self._depth)

    def close(self, chain: str, token: int, line: int) -> None:
        """End a mention."""
        if not self._open.get(chain):
            raise InputError(
                f"{self.source}, line {line}: a mention of chain {chain} closes but was never "
                "opened. Add its opening bracket or remove this one."
            )
        index, _ = self._open[chain].pop()
        self.spans[index] = self.spans[index][0], token, chain
        self._depth -= 1

    def finish(self) -> list[tuple[int, int, str]]:
        """Return the mentions, all of which must be closed."""
        if self._depth:
            line, chain = min((at, chain) for chain in self._open for _, at in self._open[chain])
            raise InputError(
                f"{self.source}, line {line}: a mention of chain {chain} opens but never closes. "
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
    check_limits(place, tokens=len(text), mentions=len(spans), nesting=_nesting_past_limit(spans))
    chain_of = {span[:2]: span[2] for span in spans}
    repeats = _keep_first_chains(spans, chain_of) if len(chain_of) < len(spans) else []
    mentions = tuple(sorted(map(Mention._make, chain_of), key=mention_order))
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


def _keep_first_chains(
    spans: Sequence[Span], chain_of: dict[tuple[int, int], Hashable]
) -> list[Mention]:
    """Put each span in the earliest of its chains, and return the copies that are left over."""
    # On one token the reference scorer meets one-token mentions first.
    rank: dict[Hashable, int] = {}
    for *_, chain in sorted(spans, key=lambda span: (span[0], span[1] > span[0])):
        rank.setdefault(chain, len(rank))
    chain_of.clear()
    repeats = []
    for first, last, chain in sorted(spans, key=lambda span: rank[span[2]]):
        if (first, last) in chain_of:
            repeats.append(Mention(first, last))
        chain_of.setdefault((first, last), chain)
    return repeats


def _nesting_past_limit(spans: Sequence[Span]) -> int:
    """Return a depth above the limit if some token is in that many mentions, and else 0."""
    firsts, lasts = sorted([span[0] for span in spans]), sorted([span[1] for span in spans])
    return (MAX_NESTING + 1) * any(map(le, firsts[MAX_NESTING:], lasts))
