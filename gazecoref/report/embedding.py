"""Helps to put a bounded share of a study into the page."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


def within(costs: ArrayLike, budget: int) -> NDArray[np.intp]:
    """Return the first places that fit the budget together, passing over any that alone cannot."""
    sizes = np.asarray(costs)
    possible = np.flatnonzero(sizes <= budget)
    return possible[np.cumsum(sizes[possible]) <= budget]


def json_numbers(values: pd.Series, decimals: int = 0) -> list[Any]:
    """Return rounded numbers, with None for those that JSON cannot hold."""
    numbers = values.to_numpy(float, na_value=np.nan).round(decimals)
    known = np.abs(numbers) < 2**53
    numbers[~known] = 0
    cells = (numbers if decimals else numbers.astype(np.int64)).astype(object)
    cells[~known] = None
    return list(cells.tolist())


def by_document(table: pd.DataFrame, names: list[str], columns: list[str]) -> list[list[list[int]]]:
    """Return each named document's rows as lists of integers, with 0 for a missing one."""
    values = np.column_stack([table[name].to_numpy(np.int64, na_value=0) for name in columns])
    rows = table.groupby("document", observed=True).indices
    return [values[rows[name]].tolist() if name in rows else [] for name in names]
