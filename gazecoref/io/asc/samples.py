"""Collects sample lines into columns.

edf2asc aligns its numbers, so nearly all lines of one length have the shape of the first. The
lines are the columns of a byte matrix, and each step works on one character of them all.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazecoref._util.arrays import Flags
from gazecoref.core.recording import EYES, Block, sample_periods
from gazecoref.io.asc.layout import Field, SampleFormat, number
from gazecoref.io.asc.lines import Lines, Rows
from gazecoref.io.assembly import SAMPLE_TYPES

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


# Fewer lines than this are parsed sooner one by one.
MIN_ALIGNED_LINES = 24
_MAX_ALIGNED_LENGTH = 255
_MAX_SHAPES_PER_LENGTH = 12
_UNREAD, _GAZE_ONLY, _WHOLE = range(3)


class SampleColumns:
    """Columns that grow. One that a block does not have is NaN there, or 0 for flags."""

    def __init__(self, file_bytes: int) -> None:
        self.count = 0
        self.unnamed_fields = False
        self._file_bytes = file_bytes
        self._end = self._capacity = 0
        self._columns: dict[str, NDArray] = {}

    @property
    def size(self) -> int:
        return self.count * len(self._columns)

    def add(self, lines: Lines, rows: Rows, layout: SampleFormat) -> Rows:
        """Parse some rows, and return those that are no samples of the layout."""
        self._reserve(len(rows), expected=self._file_bytes * len(lines) // len(lines.text))
        fit = np.full(len(rows), _UNREAD, dtype=np.int8)
        lengths = np.minimum(lines.ends[rows] - lines.starts[rows], _MAX_ALIGNED_LENGTH)
        counts = np.bincount(lengths)[:_MAX_ALIGNED_LENGTH]
        for length in np.flatnonzero(counts >= MIN_ALIGNED_LINES).tolist():
            self._add_aligned(lines, rows, np.flatnonzero(lengths == length), layout, fit)
        self._add_singly(lines, rows, np.flatnonzero(fit == _UNREAD), layout, fit)

        # Other fields than declared are the file's way if most lines have them, and else damage.
        mostly_other = np.count_nonzero(fit == _GAZE_ONLY) > np.count_nonzero(fit == _WHOLE)
        self.unnamed_fields |= bool(mostly_other)
        parsed = fit != _UNREAD if mostly_other else fit == _WHOLE
        kept = int(parsed.sum())
        for name, column in self._columns.items():
            if kept < len(rows):
                column[self.count :][:kept] = column[self.count :][: len(rows)][parsed]
            if (divisor := layout.divisor(name)) != 1:
                column[self.count :][:kept] /= divisor
        self.count += kept
        return rows[~parsed]

    def _add_aligned(
        self, lines: Lines, rows: Rows, places: Rows, layout: SampleFormat, fit: NDArray[np.int8]
    ) -> None:
        length = len(lines[rows[places[0]]])
        text = lines.beginnings(rows[places], length).view(np.uint8).reshape(-1, length)
        characters = np.ascontiguousarray(text.T)
        for _ in range(_MAX_SHAPES_PER_LENGTH):
            model = lines[rows[places[0]]]
            fits = np.zeros(len(places), dtype=bool)
            if fields := layout.fields(model.split()):
                fits, columns = parse_like(model, fields, characters)
                chosen = slice(None) if fits.all() else fits
                self._store(places[chosen], {name: c[chosen] for name, c in columns.items()})
                fit[places[chosen]] = _fit(fields)
            fits[0] = True
            if len(places) - np.count_nonzero(fits) < MIN_ALIGNED_LINES:
                break
            places, characters = places[~fits], np.compress(~fits, characters, axis=1)

    def _add_singly(
        self, lines: Lines, rows: Rows, places: Rows, layout: SampleFormat, fit: NDArray[np.int8]
    ) -> None:
        alike = defaultdict(list)
        for place, line in zip(places.tolist(), lines.take(rows[places]), strict=True):
            tokens = line.split()
            if fields := layout.fields(tokens):
                alike[fields].append((place, *tokens))
        for fields, group in alike.items():
            own, *by_field = zip(*group, strict=True)
            columns = {
                field.column: [_value(field, token) for token in column]
                for field, column in zip(fields, by_field, strict=True)
                if field.column
            }
            self._store(np.array(own), columns)
            fit[list(own)] = _fit(fields)

    def _reserve(self, rows: int, *, expected: int) -> None:
        self._end = self.count + rows
        if self._end > self._capacity:
            # Room that is never written takes no memory, and only one column is copied at a time.
            self._capacity = max(3 * self._end, expected + expected // 4)
            for name, column in self._columns.items():
                self._columns[name] = np.empty(self._capacity, column.dtype)
                self._columns[name][: self.count] = column[: self.count]
        for column in self._columns.values():
            column[self.count : self._end] = _missing(column)

    def _store(self, places: Rows, columns: Mapping[str, ArrayLike]) -> None:
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = np.empty(self._capacity, SAMPLE_TYPES[name])
                self._columns[name][: self._end] = _missing(self._columns[name])
            with np.errstate(over="ignore"):
                self._columns[name][self.count :][places] = values

    def finish(self, blocks: Sequence[Block]) -> dict[str, NDArray]:
        """Return the columns, with half milliseconds restored and lost gaze as NaN."""
        for column in self._columns.values():
            column.resize(self.count, refcheck=False)
        if self.count:
            _restore_half_milliseconds(self._columns["time"], blocks)
        for eye in EYES:
            if f"x_{eye}" in self._columns:
                x, y, pupil = (self._columns[f"{name}_{eye}"] for name in ("x", "y", "pupil"))
                # edf2asc's -miss writes a number of the user's choice for a lost position.
                lost = np.flatnonzero((pupil == 0) & (x == y))
                x[lost] = y[lost] = np.nan
        return self._columns


def _fit(fields: Sequence[Field]) -> int:
    return _WHOLE if fields[-1].column else _GAZE_ONLY


def _missing(column: NDArray) -> float:
    return np.nan if column.dtype.kind == "f" else 0


def _value(field: Field, token: bytes) -> float:
    if field.bits:
        return sum(bit for bit, letter in zip(field.bits, token, strict=True) if letter != ord("."))
    return number(token)


def _restore_half_milliseconds(time: NDArray[np.float64], blocks: Sequence[Block]) -> None:
    """At 2000 Hz whole stamps come in pairs. A lone one that opens a run is a second half."""
    seconds = np.flatnonzero(time[1:] == time[:-1]) + 1
    periods = sample_periods(time[seconds], blocks)
    mostly_pairs = 3 * len(seconds) > len(time)
    seconds = seconds[(periods == 0.5) | (np.isnan(periods) & mostly_pairs)]
    before = seconds[seconds >= 2] - 2
    before = before[time[before] + 1 == time[before + 1]]
    lone = before[(before == 0) | (time[before - 1] != time[before])]
    time[seconds] += 0.5
    time[lone] += 0.5
