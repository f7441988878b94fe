"""Splits the rows of a CSV or TSV file into cells, whether or not its writer used quoting."""

import csv
import io
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gazecoref.errors import InputError, warn
from gazecoref.io.source import StrPath

Cells = tuple[list[pa.ChunkedArray], NDArray[np.int64]]
Row = tuple[int, list[str]]

_QUOTED = r'^"(?:[^"]|"")*"$'
_BARE = r"^(?:NA|\.|[-+.,\deE]*)$"  # What writers leave unquoted although they quote all text.
_GUARDED_FORMULA = r"^'('*[=+\-@\t\r])"  # As `write_csv` guards them.
_SAMPLE_CHARACTERS = 1 << 15


def split_rows(body: str, separator: str, width: int, *, first_line: int, path: StrPath) -> Cells:
    """Return the columns of the rows under a header, and each row's line in the file.

    Quoting is tried last, because a reader that honours it takes every row between the words
    `"Yes,` and `sir."` of an unquoted file for one cell.
    """
    data = body.encode()
    has_quotes = '"' in body
    # Each empty line would be given all the cells of a row.
    is_dense = data.count(b"\n") * width <= 2 * len(data)
    columns = _read_regular(data, separator, width, quote=False) if is_dense else None
    if columns is None and is_dense and has_quotes and _is_quoted_properly(data, separator):
        bare_na = _quotes_all_text(body, separator)
        columns = _read_regular(data, separator, width, quote='"', bare_na=bare_na)
        has_quotes = columns is None
    if columns is None:
        columns, lines, has_quotes = _read_irregular(body, separator, width, first_line, path)
    else:
        lines = np.arange(len(columns[0])) + first_line
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    if has_quotes:
        columns = [_unquote(column, separator) for column in columns]
    if "'" in body:
        columns = [_unguard(column) for column in columns]
    return columns, lines


def _read_regular(
    data: bytes, separator: str, width: int, *, quote: str | bool, bare_na: bool = False
) -> list[pa.ChunkedArray] | None:
    """Return the columns if every line has `width` cells."""
    names = [str(number) for number in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quote, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                check_utf8=False,
                null_values=["NA"],
                strings_can_be_null=bare_na,
                quoted_strings_can_be_null=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None


def _is_quoted_properly(data: bytes, separator: str) -> bool:
    """Return whether every quoted cell closes where it should, on its own line."""
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    whole = pa.scalar(data, pa.large_binary())
    return pc.match_substring_regex(whole, rf"\A{cell}(?:[\n{separator}]{cell})*\z").as_py()


def _quotes_all_text(body: str, separator: str) -> bool:
    """Return whether a bare `NA` means missing, as in files from R and from `write_csv`."""
    sample = body[: body.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    quoted = re.findall(r'"[^"]*"', sample)
    bare = re.split(f"[\n{separator}]", re.sub(r'"[^"]*"', "", sample))
    needless = any(separator not in cell for cell in quoted)
    return needless and all(re.match(_BARE, cell) for cell in set(bare))


def _read_irregular(
    body: str, separator: str, width: int, first_line: int, path: StrPath
) -> tuple[list[pa.ChunkedArray], NDArray[np.int64], bool]:
    """Read rows of uneven length, or with line breaks in cells. Also say if quotes remain."""
    rows = _filled(enumerate(line.rstrip("\n").split(separator) for line in io.StringIO(body)))
    is_even = all(len(row) == width for _, row in rows)
    quoted_rows = [] if is_even or '"' not in body else _quoted_rows(body, separator, width)
    rows = [(line + first_line, row) for line, row in _filled(quoted_rows) or rows]
    for line, row in rows:
        if "".join(row[width:]).strip():
            raise InputError(
                f"{path}, line {line}: has {len(row)} cells, but the header has {width}. Name "
                f"every column, put quotes around cells that hold {separator!r}, and double "
                "any quotation mark inside such a cell."
            )
    if short := [line for line, row in rows if len(row) < width]:
        fault = f"{path}, line {short[0]}: has fewer cells than the header ({len(short):,} in all)."
        if len(rows) * width > 2 * len(body) + width:
            raise InputError(f"{fault} Use the header's separator in every row.")
        warn(f"{fault} The last cells are read as empty; check that the file is whole.")
    columns = [
        pa.chunked_array([[row[n] if n < len(row) else "" for _, row in rows]], pa.large_string())
        for n in range(width)
    ]
    return columns, np.array([line for line, _ in rows], dtype=np.int64), not quoted_rows


def _filled(rows: Iterable[Row]) -> list[Row]:
    return [(line, row) for line, row in rows if "".join(row).strip()]


def _quoted_rows(body: str, separator: str, width: int) -> list[Row]:
    """Return each row with its line from 0, or nothing if the quotes cannot be quoting."""
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line, is_trusted = [], 0, _quotes_all_text(body, separator)
    try:
        for row in reader:
            is_suspect = reader.line_num > line + 1 and not is_trusted
            if is_suspect and any("\n" in c and c.count(separator) >= width - 1 for c in row):
                return []
            if row:
                rows.append((line, row))
            line = reader.line_num
    except csv.Error:
        return []
    return rows


def _unquote(column: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    """Take the quoting off a column, unless its quotation marks are part of the words."""
    encoded = column.combine_chunks().dictionary_encode()
    values = encoded.dictionary
    marked = pc.match_substring(values, '"')
    if not _any(marked):
        return column
    enclosed = pc.match_substring_regex(values, '^".*"$')
    inner = pc.utf8_slice_codeunits(values, 1, -1)
    all_text_quoted = not _any(pc.invert(pc.or_(enclosed, pc.match_substring_regex(values, _BARE))))
    if not _any(pc.and_not(marked, pc.match_substring_regex(values, _QUOTED))):
        needless = _any(pc.and_not(marked, pc.match_substring_regex(inner, '[",]')))
        if separator == "\t" and needless and not all_text_quoted:
            return column
        inner = pc.replace_substring(inner, '""', '"')
    elif not all_text_quoted:  # Data Viewer encloses text without doubling the marks in it.
        return column
    cells = pc.if_else(enclosed, pc.utf8_trim_whitespace(inner), values)
    if all_text_quoted:
        cells = pc.if_else(pc.equal(values, "NA"), None, cells)
    return pa.chunked_array([cells.take(encoded.indices)])


def _unguard(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not _any(pc.starts_with(column, "'")):
        return column
    return pc.replace_substring_regex(column, _GUARDED_FORMULA, r"\1")


def _any(flags: pa.Array) -> bool:
    return bool(pc.any(flags).as_py())
