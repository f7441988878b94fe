"""Writes files whole or not at all, and tables as R, pandas and spreadsheets expect them."""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gazecoref.errors import InputError
from gazecoref.io.files import StrPath

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

# Text that already starts with apostrophes gets one more, so that the guard can be undone.
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_PIECE_ROWS = 1 << 18
_LEAST_ROUNDED_FLOAT32 = 1 << 24


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path to write to. If the block succeeds, `path` gets its content.

    A link, a pipe or a device stays what it is, and a file keeps its permissions.
    """
    target = Path(path)
    _refuse_read_only(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    writing = _streamed(target) if _is_stream(target) else _replaced(target)
    try:
        with writing as scratch:
            yield scratch
    except OSError as error:
        if error.errno is None:
            raise
        # The user knows nothing of the scratch path.
        raise OSError(error.errno, os.strerror(error.errno), str(target)) from error


@contextmanager
def _replaced(target: Path) -> Iterator[Path]:
    file = Path(os.path.realpath(target))
    scratch = file.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield scratch
        if file.is_file():
            shutil.copymode(file, scratch)
        scratch.replace(file)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def _streamed(target: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, target.name)
        yield scratch
        sys.stdout.flush()
        # Opening a redirected /dev/stdout anew would empty its file, and lose the position in it.
        descriptor = _standard_descriptor(target)
        opened = target.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False)  # noqa: SIM115
        with opened as stream, scratch.open("rb") as content:
            shutil.copyfileobj(content, stream)


def _is_stream(path: Path) -> bool:
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or _standard_descriptor(path) is not None


def _standard_descriptor(path: Path) -> int | None:
    """Return 1 or 2 if this is where the standard output or the standard error goes."""
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if status.st_ino and os.path.samestat(status, path.stat()):
                return descriptor
    return None


def is_read_only(path: Path) -> bool:
    """Tell whether a file is protected. Its mode counts even for an administrator."""
    return path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def _refuse_read_only(path: Path) -> None:
    if is_read_only(path):
        raise InputError(f"{path}: is read-only. Make it writable, or name another file.")


def refuse_overwriting(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Stop if an output is one of the inputs, under whatever name."""
    existing = [output for output in map(Path, outputs) if output.exists()]
    sources = {_identity(Path(path)) for path in inputs if existing and Path(path).exists()}
    for output in existing:
        if _identity(output) in sources:
            raise InputError(
                f"{output}: is an input and would be overwritten. Choose another --out."
            )


def _identity(path: Path) -> tuple[int, int | str]:
    status = path.stat()
    return status.st_dev, status.st_ino or str(path.resolve())


def write_text(text: str, path: StrPath) -> None:
    """Write UTF-8 text with `\\n` line ends."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_csv(table: "pd.DataFrame | Iterable[pd.DataFrame]", path: StrPath) -> None:
    """Write UTF-8 CSV: text in quotes, `NA` for missing, flags as 0 and 1, no index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. A long table may
    come in consecutive pieces.
    """
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    pieces = (
        part.iloc[start : start + _PIECE_ROWS]
        for part in ([table] if isinstance(table, pd.DataFrame) else table)
        for start in range(0, max(len(part), 1), _PIECE_ROWS)
    )
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for number, piece in enumerate(pieces):
            names = as_text(pa.array(map(str, piece.columns), pa.string())).to_pylist()
            options = pyarrow.csv.WriteOptions(
                include_header=number == 0,
                null_string="NA",
                quoting_header="none" if all(map(str.isidentifier, names)) else "needed",
                batch_size=1 << 14,
            )
            cells = pa.table([_cells(column) for _, column in piece.items()], names=names)
            pyarrow.csv.write_csv(cells, file, options)


def _cells(column: "pd.Series") -> "pa.ChunkedArray":
    import pyarrow as pa
    import pyarrow.compute as pc

    values = pa.table({"values": pa.array(column, from_pandas=True)})[0]
    if pa.types.is_dictionary(values.type):
        if values.type.value_type in (pa.string(), pa.large_string()):
            # Spelling out every cell is left to the writer, which does it batch by batch.
            coded = values.combine_chunks()
            guarded = pa.DictionaryArray.from_arrays(coded.indices, as_text(coded.dictionary))
            return pa.chunked_array([guarded])
        values = values.cast(values.type.value_type)
    if pa.types.is_boolean(values.type):
        return values.cast(pa.int8())
    if pa.types.is_floating(values.type) and _are_small_whole_numbers(values):
        return values.cast(pa.int32())  # Spelt the same, in a third of the time.
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        distinct = values.unique()
        guarded = as_text(distinct)
        return values if guarded == distinct else guarded.take(pc.index_in(values, distinct))
    return values


def _are_small_whole_numbers(values: "pa.ChunkedArray") -> bool:
    import numpy as np

    numbers = values.drop_null().to_numpy()
    is_whole = (numbers == np.rint(numbers)) & ~np.signbit(numbers)
    return bool((is_whole & (numbers < _LEAST_ROUNDED_FLOAT32)).all())


def as_text(text: "pa.Array") -> "pa.Array":
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    import pyarrow.compute as pc

    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def check_outputs(outputs: Sequence[StrPath], inputs: Sequence[StrPath]) -> None:
    """Refuse output files that are folders, read-only, inputs or each other."""
    paths = [Path(output).resolve() for output in outputs]
    for output, path in zip(outputs, paths, strict=True):
        if path.is_dir():
            raise InputError(f"{output}: is a folder. Name a file, such as {path / 'table.csv'}.")
        _refuse_read_only(Path(output))
        if paths.count(path) > 1:
            raise InputError(f"{output}: is named for two tables. Give each its own file.")
    refuse_overwriting(outputs, inputs)
