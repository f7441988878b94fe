"""A recording as a folder of ordinary Parquet files, one for each table.

Every file's footer has the same JSON: the format version, each table's rows and column types, and
the recording's metadata. So files of two conversions are never read as one recording.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gazecoref.core.recording import ALL_TABLES, STORED_TABLES, Recording
from gazecoref.errors import InputError, warn
from gazecoref.io.files import StrPath
from gazecoref.io.output import atomic_path

FORMAT_VERSION = 1
_FOOTER_KEY = b"gazecoref.recording"
MAX_VALUES = 1 << 30
_NUMBER_TYPES = {np.dtype(code).name for code in np.typecodes["AllInteger"] + "fd"}


def write_parquet(recording: Recording, folder: StrPath) -> None:
    """Write every table, so that `read` gives the recording back unchanged."""
    frames = {name: getattr(recording, name) for name in ALL_TABLES}
    described = {
        name: {"rows": len(frame), "columns": {c: str(kind) for c, kind in frame.dtypes.items()}}
        for name, frame in frames.items()
    }
    footer = {"version": FORMAT_VERSION, "tables": described, "metadata": recording.metadata}
    for name, frame in frames.items():
        columns = {column: _with_nulls(values) for column, values in frame.items()}
        with atomic_path(Path(folder, f"{name}.parquet")) as scratch:
            # Dictionaries would make real samples a third smaller, and take half as long again.
            pq.write_table(
                pa.table(columns, metadata={_FOOTER_KEY: json.dumps(footer)}),
                scratch,
                use_dictionary=False,
                use_byte_stream_split=["time"] if name == "samples" else False,
                write_statistics=False,
                write_page_checksum=True,
                write_batch_size=1 << 14,
                max_rows_per_page=1 << 17,
            )


def _with_nulls(column: pd.Series) -> pa.Array:
    """NumPy finds the NaNs several times faster than Arrow's own conversion does."""
    if column.dtype.kind != "f":
        return pa.array(column)
    values = np.ascontiguousarray(column)
    buffers = [
        pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")),
        pa.py_buffer(values),
    ]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def holds_recording(folder: StrPath) -> bool:
    """Tell whether this is a folder that `write_parquet` wrote, even if some files are gone."""
    return any(_is_ours(Path(folder, f"{name}.parquet")) for name in STORED_TABLES)


def _is_ours(file: Path) -> bool:
    try:
        return file.is_file() and _FOOTER_KEY in (pq.read_metadata(file).metadata or {})
    except (OSError, ValueError, pa.ArrowException):
        return False


def stored_folder(path: StrPath) -> Path | None:
    """Return the recording's folder, given that or one of its tables; else None."""
    if _is_ours(Path(path)):
        return Path(path).parent
    return Path(path) if holds_recording(path) else None


def read_parquet(path: StrPath, *, samples: bool = True) -> Recording:
    """Read a folder of `write_parquet`, and repeat the warnings of the original file."""
    if (folder := stored_folder(path)) is None:
        raise InputError(
            f"{path}: is not a recording, or is damaged. Give an EDF or ASC file, or one "
            "recording's folder that `gazecoref convert --to parquet` wrote."
        )
    tables, footer = {}, None
    for name in STORED_TABLES:
        file = folder / f"{name}.parquet"
        try:
            with pq.ParquetFile(file, page_checksum_verification=True) as opened:
                footer = _footer(opened, file, footer)
                types = footer["tables"][name]["columns"]
                if name == "samples" and not samples:
                    tables[name] = pd.DataFrame({"time": pd.Series(dtype=types["time"])})
                elif name == "samples" and _NUMBER_TYPES.issuperset(types.values()):
                    tables[name] = _read_samples(opened, types)
                else:
                    table = opened.read(list(types), use_threads=False)
                    tables[name] = table.to_pandas(use_threads=False).astype(types)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise InputError(
                f"{file}: is damaged or missing ({error}). Convert the recording again."
            ) from error
    metadata = (footer or {})["metadata"]
    metadata["screen"] = metadata.get("screen") and tuple(metadata["screen"])
    for warning in metadata.get("warnings", ()):
        warn(warning)
    return Recording(**tables, metadata=metadata)


def _read_samples(opened: pq.ParquetFile, types: dict[str, str]) -> pd.DataFrame:
    """Fill the columns piece by piece, so that the table is not held twice."""
    rows, filled = opened.metadata.num_rows, 0
    columns = {name: np.empty(rows, kind) for name, kind in types.items()}
    for group in range(opened.num_row_groups):
        piece = opened.read_row_group(group, list(types), use_threads=False)
        for name, column in columns.items():
            column[filled : filled + len(piece)] = piece[name].to_numpy()
        filled += len(piece)
    if filled != rows:
        raise ValueError(f"it has {filled:,} of its {rows:,} rows")
    return pd.DataFrame(columns, copy=False)


def _footer(opened: pq.ParquetFile, file: Path, earlier: dict[str, Any] | None) -> dict[str, Any]:
    footer = json.loads((opened.metadata.metadata or {}).get(_FOOTER_KEY, "null"))
    if footer and footer["version"] > FORMAT_VERSION:
        raise InputError(
            f"{file}: has format version {footer['version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Update gazecoref."
        )
    rows = opened.metadata.num_rows
    if not footer or footer != (earlier or footer) or rows != footer["tables"][file.stem]["rows"]:
        raise InputError(
            f"{file}: was changed, or is from another conversion than the files beside it. "
            "Convert the recording again."
        )
    if rows * opened.metadata.num_columns > MAX_VALUES:
        raise InputError(f"{file}: holds more than {MAX_VALUES:,} values, the limit. Split it.")
    return footer
