"""Numbers as spreadsheets write them in different countries."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def plain_numbers(cells: pd.Series, separator: str) -> tuple[pd.Series, NDArray[np.bool_]]:
    """Return a column's cells with a decimal point and no grouping, and which are ambiguous."""
    cells = cells.str.replace("\u2212", "-")
    cells = cells.str.replace("(\\d)[ \u00a0\u202f'’](\\d{3})", r"\1\2", regex=True)
    grouping, is_ambiguous = _grouping_mark(cells, separator)
    ungrouped = cells.mask(cells.str.match(_grouped(grouping)), cells.str.replace(grouping, ""))
    return ungrouped.str.replace(",", "."), is_ambiguous


def _grouped(mark: str) -> str:
    decimal = "." if mark == "," else ","
    return rf"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d*)?$"


def _grouping_mark(distinct: pd.Series, separator: str) -> tuple[str, NDArray[np.bool_]]:
    """Return the mark that groups thousands in a column, and the cells that leave it open."""
    has = {mark: distinct.str.contains(mark, regex=False).to_numpy() for mark in ",."}
    groups = {mark: distinct.str.match(_grouped(mark)).to_numpy() for mark in ",."}
    settled = np.zeros(len(distinct), dtype=bool)
    for decimal, other in (".,", ",."):
        repeated_other = groups[other] & (distinct.str.count(f"[{other}]") > 1).to_numpy()
        if (has[decimal] & ~groups[decimal]).any() or repeated_other.any():
            return other, settled
    if has[","].any():
        return ",", has[","]
    # `1.234` among whole numbers is a thousand and more where commas are the decimal mark.
    among_whole = (~has["."] & (distinct != "").to_numpy()).any()
    return ",", has["."] if separator == ";" and among_whole else settled
