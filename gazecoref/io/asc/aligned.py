"""Parses many sample lines at once, where their fields end in the same columns.

edf2asc aligns its numbers, so nearly all lines of one length have the shape of the first. The
lines are the columns of a byte matrix, and each step works on one character of them all.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazecoref.arrays import Flags
from gazecoref.io.asc.layout import Field, number

Characters = NDArray[np.uint8]

_TOKEN = re.compile(rb"\S+")
_DECIMAL = re.compile(rb"-?[0-9]+([.,][0-9]+)?")
# Up to here a whole number is exact in float64, so one division gives what float() gives.
_EXACT_DIGITS = 15
_UINT32_DIGITS = 9


def parse_like(
    model: bytes, fields: Sequence[Field], characters: Characters
) -> tuple[Flags, dict[str, NDArray]]:
    """Return which lines have the shape of `model`, and the columns, valid for those lines."""
    fits = np.ones(characters.shape[1], dtype=bool)
    literal = np.ones(len(model), dtype=bool)
    columns: dict[str, NDArray] = {}
    values: NDArray
    room = 0
    for (column, bits), token in zip(fields, _TOKEN.finditer(model), strict=True):
        start, end = token.span()
        decimal = _DECIMAL.fullmatch(token[0])
        if bits and len(bits) > 1:
            values = _flags(characters[start:end], bits, fits)
            literal[start:end] = False
        elif decimal and end - start <= _EXACT_DIGITS:
            # A number may be longer in other lines, and fill the blanks before this one.
            start = max(room, model.rfind(b"\t", 0, start) + 1, end - _EXACT_DIGITS)
            point = end - len(decimal[1] or b"")
            values = _decimals(characters[start:point], characters[point + 1 : end], fits)
            literal[start:point] = literal[point + 1 : end] = False
        else:
            values = np.full(len(fits), 0 if bits or not column else number(token[0]))
        if column:
            columns[column] = values
        room = end + 1
    expected = np.frombuffer(model, dtype=np.uint8)
    fits &= (characters[literal] == expected[literal, None]).all(axis=0)
    return fits, columns


def _decimals(whole: Characters, fraction: Characters, fits: Flags) -> NDArray[np.float64]:
    """Read blanks, a minus, digits and a fraction. Clears `fits` where a line has other text."""
    digits = np.concatenate([whole, fraction])
    digits -= ord("0")
    is_digit = digits < 10
    units = len(whole) - 1
    is_minus = whole[:units] == ord("-")
    leads_on = (is_digit[:units] | is_minus) & is_digit[1 : units + 1]
    fits &= (leads_on | (whole[:units] == ord(" "))).all(axis=0) & is_digit[units:].all(axis=0)

    digits *= is_digit.view(np.uint8)
    odd = len(digits) % 2
    total: NDArray = np.zeros(len(fits), np.uint32 if len(digits) <= _UINT32_DIGITS else np.int64)
    if odd:
        total += digits[0]
    for pair in digits[odd::2] * 10 + digits[odd + 1 :: 2]:
        total *= 100
        total += pair
    values = total / 10.0 ** len(fraction)
    if is_minus.any():
        np.negative(values, out=values, where=is_minus.any(axis=0))
    return values


def _flags(letters: Characters, bits: Sequence[int], fits: Flags) -> NDArray[np.uint32]:
    is_set = letters != ord(".")
    total = np.zeros(len(fits), dtype=np.uint32)
    for position in np.flatnonzero(is_set.any(axis=1)).tolist():
        fits &= ~is_set[position] | (letters[position] - ord("A") < 26)
        total[is_set[position]] |= bits[position]
    return total
