"""A whole recording in one ordinary Parquet file.

The tables follow each other, each in row groups of its own, and the column `table` names a row's
table. So any Parquet reader gets one of them with a filter. The footer has the format version,
each table's columns and the recording's metadata, as JSON.
"""

import json
import warnings
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gazecoref.errors import InputError, InputWarning
from gazecoref.io.output import atomic_path
from gazecoref.io.source import MAX_RECORDING_BYTES, StrPath
from gazecoref.recording import STORED_TABLES, Recording

FORMAT_VERSION = 1
_FOOTER_KEY = b"gazecoref.recording"
_ROWS_PER_GROUP = 1 << 18
_MAX_VALUES = MAX_RECORDING_BYTES // 4


def write_parquet(recording: Recording, path: StrPath) -> None:
    """Write a recording so that `read` gives it back unchanged."""
    frames = {name: getattr(recording, name) for name in STORED_TABLES}
    tables = {
        name: pa.table({column: pa.array(values) for column, values in frame.items()})
        for name, frame in frames.items()
    }
    types = [table.schema for table in tables.values()]
    label = pa.schema({"table": pa.dictionary(pa.int8(), pa.string())})
    footer = {
        "version": FORMAT_VERSION,
        "tables": {
            name: {
                "rows": len(frame),
                "columns": {c: str(kind) for c, kind in frame.dtypes.items()},
            }
            for name, frame in frames.items()
        },
        "metadata": recording.metadata,
    }
    schema = pa.unify_schemas([label, *types], promote_options="permissive")
    schema = schema.with_metadata({_FOOTER_KEY: json.dumps(footer)})
    with (
        atomic_path(path) as scratch,
        pq.ParquetWriter(
            scratch,
            schema,
            use_dictionary=[name for name in schema.names if name != "time"],
            use_byte_stream_split=["time"],
            write_statistics=["table"],
            write_page_checksum=True,
        ) as writer,
    ):
        longest = min(max(map(len, tables.values())), _ROWS_PER_GROUP)
        nulls = {kind: pa.nulls(longest, kind) for kind in set(schema.types)}
        for name, table in tables.items():
            for start in range(0, len(table), _ROWS_PER_GROUP):
                rows = table.slice(start, _ROWS_PER_GROUP)
                columns = {field.name: nulls[field.type][: len(rows)] for field in schema}
                columns |= dict(zip(rows.column_names, rows.columns, strict=True))
                columns["table"] = pa.DictionaryArray.from_arrays(
                    np.zeros(len(rows), np.int8), [name]
                )
                writer.write_table(pa.table(columns, schema=schema))


def holds_recording(path: StrPath) -> bool:
    """Tell whether a file is one that `write_parquet` wrote."""
    try:
        return _FOOTER_KEY in (pq.read_metadata(path).metadata or {})
    except (OSError, ValueError, pa.ArrowException):
        return False


def read_parquet(path: StrPath, *, samples: bool = True) -> Recording:
    """Read a file of `write_parquet`, and repeat the warnings of the original file."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            footer = _footer(file, path)
            tables = _tables(file, footer["tables"], samples)
        metadata = footer["metadata"]
        metadata["screen"] = metadata.get("screen") and tuple(metadata["screen"])
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        raise InputError(
            f"{path}: is damaged or no Parquet file ({error}). Convert the recording again."
        ) from error
    for warning in metadata.get("warnings", ()):
        warnings.warn(warning, InputWarning, stacklevel=3)
    return Recording(**tables, metadata=metadata)


def _footer(file: pq.ParquetFile, path: StrPath) -> dict[str, Any]:
    if _FOOTER_KEY not in (file.metadata.metadata or {}):
        raise InputError(
            f"{path}: is a table, not a recording. Give a file that `gazecoref convert` wrote."
        )
    footer = json.loads(file.metadata.metadata[_FOOTER_KEY])
    if footer["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {footer['version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Update gazecoref."
        )
    if sum(t["rows"] * len(t["columns"]) for t in footer["tables"].values()) > _MAX_VALUES:
        raise InputError(f"{path}: holds more than {_MAX_VALUES:,} values, the limit. Split it.")
    return footer


def _tables(
    file: pq.ParquetFile, described: dict[str, Any], samples: bool
) -> dict[str, pd.DataFrame]:
    sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    group_at = {row: group for group, row in enumerate(accumulate(sizes, initial=0))}
    tables, start = {}, 0
    for name in STORED_TABLES:
        rows, types = described[name]["rows"], described[name]["columns"]
        groups = range(group_at[start], group_at[start + rows])
        start += rows
        if name == "samples" and not samples:
            groups, types = range(0), {"time": types["time"]}
        table = file.read_row_groups(groups, list(types), use_threads=False)
        tables[name] = table.to_pandas(use_threads=False).astype(types)
    if start != sum(sizes):
        raise ValueError("it has other rows than its footer lists")
    return tables
