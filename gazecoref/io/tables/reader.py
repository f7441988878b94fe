"""Reads a user's table, as CSV, TSV or Parquet, and finds the columns that are wanted."""

from collections.abc import Mapping, Sequence
from functools import reduce

import pandas as pd
import pyarrow as pa

from gazecoref.core.items import ITEM_KEYS
from gazecoref.errors import InputError, held_warnings, warn
from gazecoref.io.files import MAX_TABLE_BYTES, StrPath, format_suffix, read_bytes
from gazecoref.io.tables import dataviewer
from gazecoref.io.tables.delimited import Spellings, check_shape, find_header, read_rows, table_text
from gazecoref.io.tables.table import Table, heading_key

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xls", ".xlsx", ".parquet")
OTHER_PARTICIPANT_HEADINGS = ["participant_id", "subject", "subject_id"]


class MissingColumnError(InputError):
    """A table lacks a column that is needed."""


def read_table(
    path: StrPath | pd.DataFrame,
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    spellings: Spellings | None = None,
    keep_unnamed: bool = False,
) -> Table:
    """Return a table's rows, without the empty ones.

    The `required` and `optional` columns are found in any letter case and come first, under the
    names given here. `spellings` lists the headings to look for instead of a name, best first.
    Other columns keep their headings. Cells of a text file stay text; Parquet keeps its numbers.
    A DataFrame is read like Parquet. With `keep_unnamed`, a fifth column that has no heading is
    kept as `unnamed_5`, unless it is empty.
    """
    wanted = {name: (spellings or {}).get(name, [name]) for name in [*required, *optional]}
    typed = None
    if isinstance(path, pd.DataFrame):
        typed, path = _frame_columns(path), "DataFrame"
    elif _is_parquet(data := read_bytes(path, limit=MAX_TABLE_BYTES), path):
        typed = _read_parquet(data, path)
    if typed is not None:
        headings, columns = typed
        places = _find_columns(headings, wanted, required, path)
        index: pd.Index = pd.RangeIndex(1, len(columns[0]) + 1, name="row")
    else:
        text = table_text(data, path)
        del data
        header = find_header(text, wanted, path)
        places = _find_columns(header.headings, wanted, required, path)
        text = text[header.end :]
        columns, lines = read_rows(text, header, path)
        del text
        headings = header.headings
        index = pd.Index(lines, name="line")
    taken = set(places.values())
    for place, heading in enumerate(headings):
        if heading and place not in taken:
            is_taken = heading in places or heading in wanted
            places[f"{heading}_{place + 1}" if is_taken else heading] = place
        elif keep_unnamed and not heading and any(columns[place].to_pylist()):
            places[f"unnamed_{place + 1}"] = place
    cells = pa.table({name: columns[place] for name, place in places.items()}).to_pandas()
    found = {name: headings[places[name]] for name in wanted if name in places}
    return Table(cells.set_axis(index), str(path), headings, found)


def read_named_columns(
    path: StrPath,
    headings: Spellings,
    columns: Mapping[str, str],
    *,
    required: Sequence[str],
    setting: str,
    document_per_trial: bool,
    by_item: bool = False,
) -> Table:
    """Return a table with at least one row, its columns renamed to the keys of `headings`.

    The user's `columns` replace the usual `headings`. `"a + b"` joins the cells of two columns
    with `_`, and `""` leaves a name unused. `setting` is where a study gives them. With
    `document_per_trial`, each trial of a table that names no document is one of its own.
    With `by_item` the documents are told apart by `item` and `condition`, for `gaze.match_items`.
    """
    headings = {**headings, **{key: [key] for key in ITEM_KEYS if by_item or key in columns}}
    if unknown := sorted(set(columns) - set(headings)):
        raise InputError(
            f"{path}: [{setting}] has no key {unknown[0]!r}. Its keys are {', '.join(headings)}."
        )
    joined = {name: heading.split(" + ") for name, heading in columns.items() if " + " in heading}
    chosen = {name: [heading] for name, heading in columns.items() if heading}
    for name, parts in joined.items():
        chosen |= {name: parts[:1]} | {f"{name}+{n}": [part] for n, part in enumerate(parts)}
    usual = {name: spellings for name, spellings in headings.items() if name not in columns}
    table = read_table(path, required=list(chosen), optional=list(usual), spellings=usual | chosen)
    for name, parts in joined.items():
        cells = table.names(f"{name}+0")
        for n in range(1, len(parts)):
            cells = cells + "_" + table.names(f"{name}+{n}")
        table = table.with_columns(**{name: cells})
        own = [f"{name}+{n}" for n in range(len(parts))]
        if name == "document":
            table = _with_variables(table, own, headings)
        table = table.without(own)
    table = table.without(name for name, heading in columns.items() if not heading)
    if by_item:
        table = _with_item_documents(table)
    spare = [
        repr(name[:40])
        for name in table.columns
        if name not in headings and not dataviewer.is_own_column(name)
    ]
    unused = f" Unused columns: {', '.join(spare[:40])}." if spare else ""
    advice = f'name the column to use under [{setting}] in study.toml, as in {{}} = "HEADING".'
    if (
        document_per_trial
        and "document" not in table
        and "participant" in table
        and "trial" in table
    ):
        table = table.with_columns(document=table.names("participant") + "_" + table.names("trial"))
        warn(
            f"{path}: has no column named document, so each trial counts as a document of its "
            f"own. To compare readers of one text, {advice.format('document')}{unused}"
        )
    if missing := [name for name in required if name not in table]:
        raise MissingColumnError(
            f"{path}: has no column named {' or '.join(missing)}. Add it to the header row, or "
            f"{advice.format(missing[0])}{unused}"
        )
    if not len(table):
        raise InputError(f"{path}: has a header but no rows. Export the table again.")
    return table


def _with_variables(table: Table, parts: Sequence[str], headings: Spellings) -> Table:
    """Keep the columns that a document's name is made of, such as `item` and `condition`."""
    used = {table.headings.get(name) for name in headings if name != "document"} | set(headings)
    spare = [part for part in parts if table.headings[part] not in used]
    return table.with_columns(**{table.headings[part]: table.cells[part] for part in spare})


def _with_item_documents(table: Table) -> Table:
    """Give trials one document only if they surely showed the same row of the items table."""
    if "document" in table and table.headings["document"] != table.headings.get("item"):
        return table
    # Each participant sees an item in one condition.
    for parts in (ITEM_KEYS, ("participant", "trial"), ("participant", "item"), ("item",)):
        if all(
            part in table and table.texts(part, allow_empty=True).ne("").all() for part in parts
        ):
            names = [table.names(part) for part in parts]
            return table.with_columns(document=reduce(lambda a, b: a + "_" + b, names))
    return table


def named_in_header(path: StrPath, wanted: Spellings) -> set[str]:
    """Return which of the wanted columns a table has, whatever its rows are like."""
    data = read_bytes(path, limit=MAX_TABLE_BYTES)
    if _is_parquet(data, path):
        headings = _read_parquet(data, path)[0]
    else:
        with held_warnings():  # They belong to reading the table.
            headings = find_header(table_text(data, path), wanted, path).headings
    keys = set(map(heading_key, headings))
    return {name for name in wanted if keys.intersection(map(heading_key, wanted[name]))}


def _is_parquet(data: bytes, path: StrPath) -> bool:
    return data.startswith(b"PAR1") or format_suffix(path) == ".parquet"


def _read_parquet(data: bytes, path: StrPath) -> tuple[list[str], list[pa.ChunkedArray]]:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: is not valid Parquet ({error}). Export it again.") from error
    return table.column_names, [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]


def _frame_columns(frame: pd.DataFrame) -> tuple[list[str], list[pa.ChunkedArray]]:
    # A key such as `participant` may have become the index.
    keys = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(keys)
    return list(map(str, frame.columns)), [
        pa.table({"cells": cells if cells.dtype.kind in "biuf" else cells.astype("string")})[0]
        for _, cells in frame.items()
    ]


def _find_columns(
    headings: Sequence[str], wanted: Spellings, required: Sequence[str], path: StrPath
) -> dict[str, int]:
    keys, places = [heading_key(heading) for heading in headings], {}
    for name, spellings in wanted.items():
        # R names a column of row numbers X, so another heading for x is the better one.
        if name == "x" and "X" in headings and "Y" not in headings:
            spellings = sorted(spellings, key=lambda spelling: spelling == "x")
        for spelling in spellings:
            key = heading_key(spelling)
            found = [place for place, other in enumerate(keys) if other == key]
            found = [place for place in found if headings[place] == spelling] or found
            if len(found) > 1:
                raise InputError(f"{path}: has {len(found)} columns named {spelling}. Keep one.")
            if found:
                places[name] = found[0]
                break
    if missing := [wanted[name][0] for name in required if name not in places]:
        raise missing_columns(path, " or ".join(missing), headings)
    return places


def missing_columns(
    path: StrPath,
    names: str,
    headings: Sequence[str],
    fix: str = "Add or rename the column in the header row.",
) -> MissingColumnError:
    """Return the error for a table that lacks columns."""
    shown = ", ".join(repr(heading[:40]) for heading in headings[:60])
    return MissingColumnError(
        f"{path}: has no column named {names}. Its columns are {shown}. {fix}"
    )
