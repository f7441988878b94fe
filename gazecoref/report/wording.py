"""Numbers as the report writes them. A missing one is an empty string."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

Format = Callable[[Any], str]


def formatted(pattern: str) -> Format:
    return lambda value: "" if pd.isna(value) else format(value, pattern)


whole = formatted(",.0f")
points = formatted("z.2f")
signed = formatted("+z.2f")
share = formatted(".1%")


def text(value: Any) -> str:
    return "" if pd.isna(value) else str(value)


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else formatted(".3f")(p)


def interval(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"[{signed(low)}, {signed(high)}]"


def counted(number: int, noun: str) -> str:
    return f"{whole(number)} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
