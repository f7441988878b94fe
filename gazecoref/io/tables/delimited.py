"""Splits a table that is text into its header and its columns of cells.

The header gives the separator. Rows are in standard quoting or, as in Data Viewer's reports and
many corpora, have quotation marks that belong to the words. Arrow reads either kind.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gazecoref._util.arrays import run_starts
from gazecoref.errors import InputError, warn
from gazecoref.io.files import StrPath, file_text
from gazecoref.io.tables.dataviewer import without_enclosure
from gazecoref.io.tables.table import heading_key

MAX_COLUMNS = 5_000
MAX_ROWS = 20_000_000
MAX_CELLS = 200_000_000
MAX_TITLE_LINES = 100

_SEPARATORS = "\t,;| "
_MAX_HEADER_CHARACTERS = 1 << 20
_BLOCK_BYTES = 1 << 22
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BARE = r"NA|TRUE|FALSE|NaN|-?[Ii]nf|[-+.\deE]*"  # What stays unquoted where all text is quoted.
_GUARDED_FORMULA = r"^'('*[=+\-@\t\r])"  # As `write_csv` guards them.
_QUOTED = r'"(?:[^"]|"")*"'

Spellings = Mapping[str, Sequence[str]]


class Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]
    is_quoted: bool
    end: int  # Where the rows start.


def table_text(data: bytes, path: StrPath) -> str:
    if data.startswith(_WORKBOOK_MARKS):
        raise InputError(f"{path}: is a spreadsheet workbook, not text. Save it as CSV (UTF-8).")
    # Joined files carry their byte-order marks along; DOS programs end a file with 0x1A.
    return file_text(data, path).replace("\ufeff", "").rstrip("\x1a")


def find_header(text: str, wanted: Spellings, path: StrPath) -> Header:
    """Return the first line that names the most wanted columns, under any separator."""
    keys = [{heading_key(spelling) for spelling in spellings} for spellings in wanted.values()]
    best, best_rank, end = None, (-1, False, False), 0
    for number, line in enumerate(text[:_MAX_HEADER_CHARACTERS].split("\n")[:MAX_TITLE_LINES], 1):
        end += len(line) + 1
        if not line.strip() or len(line) > csv.field_size_limit():
            continue
        for separator in [mark for mark in _SEPARATORS if mark in line] or [","]:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
            present = set(map(heading_key, cells))
            named = sum(not present.isdisjoint(spellings) for spellings in keys)
            # Spaces separate the words of a title more often than the cells of a header.
            rank = (named - (separator == " "), separator != " ", sum(map(bool, cells)) > 1)
            if rank > best_rank:
                headings = [cell.strip() for cell in cells]
                best = Header(number, separator, headings, line.startswith('"'), end)
                best_rank = rank
        if best_rank[0] == len(keys) and best_rank[2]:
            break
    if best is None:
        raise InputError(f"{path}: has no header row. Check that it is the right file.")
    check_shape(path, 0, len(best.headings))
    return best


def check_shape(path: StrPath, rows: int, columns: int) -> None:
    """Refuse a table that is past a limit."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{path}: has over {MAX_COLUMNS:,} columns. Keep only those needed.")
    if rows > MAX_ROWS:
        raise InputError(f"{path}: has over {MAX_ROWS:,} rows. Split it.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{path}: has over {MAX_CELLS:,} cells. Keep only the columns needed, or split it."
        )


def read_rows(
    body: str, header: Header, path: StrPath
) -> tuple[list[pa.ChunkedArray], NDArray[np.int64]]:
    """Return the columns of the rows under a header, and each row's line in the file."""
    height, width = body.count("\n"), len(header.headings)
    if height * width > 2 * len(body) + (1 << 20):  # Each line costs a whole row.
        raise InputError(
            f"{path}: most lines have fewer cells than the header. Delete the empty lines, and "
            "use the header's separator in every row."
        )
    check_shape(path, height, width)
    standard = _in_standard_quoting(body, header)
    is_quoted = standard is not None
    body = standard or body
    if _has_row_names(body, header, is_quoted):
        width += 1
    columns, ragged = _split(body, header.separator, width, is_quoted)
    lines = _line_numbers(columns, body, header.line + 1)
    _check_uneven_rows(ragged, lines, width, body.endswith("\n"), path)
    columns = columns[-len(header.headings) :]
    for place in range(len(columns)):  # In place, so that only one column is held twice.
        columns[place] = pc.utf8_trim_whitespace(columns[place])
    if not is_quoted and '"' in body:
        columns = [without_enclosure(column) for column in columns]
    if is_quoted and _is_from_write_csv(body, header):
        columns = [pc.replace_substring_regex(cells, _GUARDED_FORMULA, r"\1") for cells in columns]
    # Joined files repeat their header.
    is_data = ~(_rows_equal(columns, [""] * len(columns)) | _rows_equal(columns, header.headings))
    if is_data.all():
        return columns, lines
    return [column.filter(is_data) for column in columns], lines[is_data]


def _split(
    body: str, separator: str, width: int, is_quoted: bool
) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
    """Return the columns as text, and the cells of each row that has another width."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = _cells(row.text, separator, is_quoted)
        return "skip"

    names = [str(number) for number in range(width)]
    data = (body or "\n").encode()
    # Arrow needs several times a block's size, and no row may be longer than one.
    block_bytes = _BLOCK_BYTES if _has_short_rows(data, separator, is_quoted) else 1 << 30
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=min(len(data) + 1, block_bytes)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if is_quoted else False,
            newlines_in_values=is_quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            check_utf8=False,
            null_values=["NA"],
            strings_can_be_null=is_quoted and _quotes_all_text(body, separator),
            quoted_strings_can_be_null=False,
        ),
    )
    return _with_rows(table.columns, ragged), ragged


def _has_short_rows(data: bytes, separator: str, is_quoted: bool) -> bool:
    """Return whether each row is sure to fit in a block."""
    half = _BLOCK_BYTES // 2
    starts = range(0, len(data) - half, half)
    if any(data.find(b"\n", start, start + half) < 0 for start in starts):
        return False
    if not (is_quoted and starts):
        return True
    bounds = pa.py_buffer(np.array([0, len(data)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(data)])
    opens_a_cell_of_several_lines = rf'(?:\A|[\n{separator}])"(?:[^"\n]|"")*\n'
    return not pc.match_substring_regex(whole, opens_a_cell_of_several_lines)[0].as_py()


def _matches(body: str, pattern: str) -> bool:
    """Search in linear time, which Arrow promises and `re` does not."""
    return bool(pc.match_substring_regex(pa.scalar(body, pa.large_string()), pattern).as_py())


def _consists_of(body: str, cell: str, separator: str) -> bool:
    """Return whether every cell matches a pattern."""
    return _matches(body, rf"\A(?:{cell})(?:[\n{separator}](?:{cell}))*\z")


def _in_standard_quoting(body: str, header: Header) -> str | None:
    """Return the rows in standard quoting, or None if any quotation marks in them are not that.

    Data Viewer and many corpora quote nothing. A reader that honours quotes would take all their
    rows between the words `"Yes,` and `sir."` for one cell.
    """
    if '"' not in body:
        return None
    separator = header.separator
    padding = "" if separator == " " else " *"
    cell = rf'{padding}{_QUOTED}{padding}|{padding}(?:[^" \n{separator}][^\n{separator}]*)?'
    if not _consists_of(body, cell, separator):
        body = body.replace('\\"', '""')  # As R's write.table has them.
        if not (header.is_quoted and _consists_of(body, cell, separator)):
            return None
    if padding and f'{separator} "' in body:
        whole = pa.scalar(body, pa.large_string())
        body = pc.replace_substring_regex(
            whole, rf"((?m:^)|[{separator}]) *({_QUOTED})", r"\1\2"
        ).as_py()
    if header.is_quoted or _quotes_all_text(body, separator):
        return body
    # Between tabs, a word in quotation marks that needs none was shown in them.
    if separator == "\t" and _quotes_needlessly(body, "\t,"):
        return None
    is_one_line = _consists_of(body, cell.replace('[^"]', r'[^"\n]'), separator)
    return body if is_one_line or not _swallows_rows(body, header) else None


def _quotes_needlessly(body: str, marks: str) -> bool:
    """Return whether some cell is in quotes, though it holds none of the `marks` that need them."""
    edge = rf"[\n{marks[0]}]"
    earlier = rf'(?:(?:{_QUOTED}|[^"\n{marks[0]}][^\n{marks[0]}]*)?{edge})*'
    return _matches(body, rf'\A{earlier}"[^"\n{marks}]*"(?:{edge}|\z)')


def _quotes_all_text(body: str, separator: str) -> bool:
    """Return whether a bare `NA` means missing, as in files from R and from `write_csv`."""
    bare = _BARE if separator == "," else rf"{_BARE}|[-+,\deE]*"
    return _consists_of(body, f"{_QUOTED}|{bare}", separator) and _quotes_needlessly(
        body, separator
    )


def _swallows_rows(body: str, header: Header) -> bool:
    """Return whether a quoted cell would begin in one whole row and end in another."""
    lines, first = body.split("\n"), 0
    reader = csv.reader(io.StringIO(body), delimiter=header.separator)
    try:
        for _ in reader:
            last = reader.line_num - 1
            fewest = min(lines[n].count(header.separator) for n in (first, last)) + 1
            if last > first and fewest >= len(header.headings):
                return True
            first = last + 1
    except csv.Error:  # No real cell is that long.
        return True
    return False


def _is_from_write_csv(body: str, header: Header) -> bool:
    """Return whether the apostrophe of `"'=1"` is our guard. R quotes even plain headings."""
    is_plain = all(re.fullmatch(r"[\w.]*", heading) for heading in header.headings)
    if header.separator != "," or (header.is_quoted and is_plain):
        return False
    return "\"'" in body and _consists_of(body, f"{_QUOTED}|{_BARE}", ",")


def _cells(line: str, separator: str, is_quoted: bool) -> list[str]:
    if is_quoted and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=separator), [])
    return line.split(separator)


def _has_row_names(body: str, header: Header, is_quoted: bool) -> bool:
    """Return whether each row begins with a name that has no heading, as in R's write.table."""
    first_lines = body[: body.find("\n", 1 << 16) + 1 or None].split("\n")
    lines = list(filter(str.strip, first_lines))[:100]
    rows = [_cells(line, header.separator, is_quoted) for line in lines]
    if not rows or any(len(row) != len(header.headings) + 1 for row in rows):
        return False
    firsts = {row[0] for row in rows}
    if len(firsts) < len(rows) or not any(row[-1].strip() for row in rows):
        return False
    are_quoted = header.is_quoted and all(line.startswith('"') for line in lines)
    return are_quoted or all(map(str.isdecimal, firsts))


def _with_rows(
    columns: list[pa.ChunkedArray], ragged: Mapping[int, list[str]]
) -> list[pa.ChunkedArray]:
    """Put the rows of another length back in their places, filled up with empty cells."""
    if not ragged:
        return columns
    even = np.delete(np.arange(len(columns[0]) + len(ragged)), list(ragged))
    order = np.argsort(np.concatenate([even, list(ragged)]))
    filled = []
    for place, column in enumerate(columns):
        cells = [row[place] if place < len(row) else "" for row in ragged.values()]
        filled.append(pa.chunked_array([*column.chunks, cells], column.type).take(order))
    return filled


def _line_numbers(columns: Sequence[pa.ChunkedArray], body: str, first: int) -> NDArray[np.int64]:
    heights = np.ones(len(columns[0]), dtype=np.int64)
    if body.count("\n", 0, -1) >= len(heights):
        for column in columns:
            heights += pc.count_substring(column, "\n").fill_null(0).to_numpy()
    return first + run_starts(heights)


def _check_uneven_rows(
    ragged: Mapping[int, list[str]],
    lines: NDArray[np.int64],
    width: int,
    is_ended: bool,
    path: StrPath,
) -> None:
    """Allow the empty cells at a row's end to be too many or too few, but nothing else."""
    for row, cells in ragged.items():
        if "".join(cells[width:]).strip():
            if width == 1 and lines[row] > MAX_TITLE_LINES:
                raise InputError(
                    f"{path}, line {lines[row]}: is the first with several cells, but the header "
                    f"must be in the first {MAX_TITLE_LINES} lines. Delete the lines above it."
                )
            raise InputError(
                f"{path}, line {lines[row]}: has {len(cells)} cells, but the header has {width}. "
                "Name every column, put quotes around cells that hold the separator, and double "
                "any quotation mark inside such a cell."
            )
    short = [row for row, cells in ragged.items() if len(cells) < width and "".join(cells).strip()]
    if not short:
        return
    fault = f"{path}, line {lines[short[0]]}: has fewer cells than the header"
    if short == [len(lines) - 1] and not is_ended:
        raise InputError(
            f"{fault}, and the file ends there, so it seems cut off. Copy or export it again; "
            "if it is whole, end its last line."
        )
    warn(
        f"{fault} ({len(short):,} in all). The last cells are read as empty; check that none is "
        "missing before them."
    )


def _rows_equal(columns: Sequence[pa.ChunkedArray], cells: Sequence[str]) -> NDArray[np.bool_]:
    equal = np.ones(len(columns[0]), dtype=bool)
    for column, cell in zip(columns, cells, strict=True):
        if equal.any():
            equal &= pc.equal(column, cell).fill_null(False).to_numpy()
    return equal
