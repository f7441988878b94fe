"""Writes files whole or not at all, and tables as R, pandas and spreadsheets expect them."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gazecoref.errors import InputError
from gazecoref.io.source import StrPath

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

# Text that already starts with apostrophes gets one more, so that the guard can be undone.
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path to write to. It takes the place of `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        # The user knows nothing of the scratch path.
        raise OSError(error.errno, os.strerror(error.errno), str(target)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def refuse_overwriting(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Stop if an output is one of the inputs, under whatever name."""
    sources = {_identity(Path(path)) for path in inputs if Path(path).exists()}
    for output in map(Path, outputs):
        if output.exists() and _identity(output) in sources:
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


def write_csv(table: "pd.DataFrame", path: StrPath) -> None:
    """Write UTF-8 CSV: text in quotes, `NA` for missing, flags as 0 and 1, no index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    import pyarrow as pa
    import pyarrow.csv

    names = as_text(pa.array([str(name) for name in table.columns], pa.string())).to_pylist()
    cells = pa.table([_cells(column) for _, column in table.items()], names=names)
    plain_names = all(name.isidentifier() for name in names)
    options = pyarrow.csv.WriteOptions(
        null_string="NA", quoting_header="none" if plain_names else "needed", batch_size=1 << 14
    )
    with atomic_path(path) as scratch:
        pyarrow.csv.write_csv(cells, scratch, options)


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
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        distinct = values.unique()
        guarded = as_text(distinct)
        return values if guarded == distinct else guarded.take(pc.index_in(values, distinct))
    return values


def as_text(text: "pa.Array") -> "pa.Array":
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    import pyarrow.compute as pc

    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def check_outputs(outputs: Sequence[StrPath], inputs: Sequence[StrPath]) -> None:
    """Refuse output files that are folders, inputs or each other."""
    paths = [Path(output).resolve() for output in outputs]
    for output, path in zip(outputs, paths, strict=True):
        if path.is_dir():
            raise InputError(f"{output}: is a folder. Name a file, such as {path / 'table.csv'}.")
        if paths.count(path) > 1:
            raise InputError(f"{output}: is named for two tables. Give each its own file.")
    refuse_overwriting(outputs, inputs)


def check_folder(out: StrPath) -> None:
    """Refuse a folder for results that is a file."""
    if Path(out).is_file():
        raise InputError(f"{out}: is a file. Name a folder for the results.")
