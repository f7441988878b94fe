"""Keeps finished steps, named by everything that they depend on.

An entry is a ZIP file of Arrow tables and one JSON object: nothing in it is ever executed.
"""

import hashlib
import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.feather

import gazecoref
from gazecoref.io.output import atomic_path
from gazecoref.io.output_folder import file_hash as file_hash

LIBRARIES = (
    "numpy",
    "pandas",
    "scipy",
    "numba",
    "pyarrow",
    "scikit-learn",
    "statsmodels",
    "faker",
    "spacy",
    "en_core_web_sm",
    "torch",
    "transformers",
)
BENCHMARK = "benchmark-"  # Starts the key of that step.
_FACTS = "facts.json"


class Entry(NamedTuple):
    tables: Mapping[str, pd.DataFrame]
    facts: Mapping[str, Any]


def table_hash(table: pd.DataFrame) -> str:
    """Return a hash of a table's column names, values and order."""
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return hashlib.sha256(repr(list(table.columns)).encode() + rows.tobytes()).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {
        name: found.version for name in LIBRARIES for found in islice(distributions(name=name), 1)
    }


@cache
def code_hash() -> str:
    """Return a hash of this package's files: a version number misses an edited checkout."""
    root = Path(gazecoref.__file__).parent
    files = sorted(p for p in root.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return hashlib.sha256("".join(map(file_hash, files)).encode()).hexdigest()


def key_of(*inputs: object) -> str:
    """Return the name of the step that has these inputs, under this code and these libraries."""
    text = json.dumps([code_hash(), library_versions(), *inputs], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Without a folder it keeps nothing.

    The cache is passed on with the results, so the `private` folders and those above them are
    stored as marks. These folders must be part of the key.
    """

    folder: Path | None
    private: tuple[Path, ...] = ()

    def _marks(self) -> list[tuple[str, str]]:
        """Return each folder as JSON spells it, with a mark that JSON cannot hold."""
        folders = {above for path in self.private for above in (path, *path.parents) if above.name}
        spelled = sorted((json.dumps(str(folder))[1:-1] for folder in folders), reverse=True)
        return [(folder, f"\1{number}\2") for number, folder in enumerate(spelled)]

    def load(self, key: str) -> Entry | None:
        """Return an entry, or None if there is none or it is damaged."""
        if self.folder is None:
            return None
        try:
            with zipfile.ZipFile(self.folder / f"{key}.zip") as archive:
                tables = {
                    name: pyarrow.feather.read_feather(pa.BufferReader(archive.read(name)))
                    for name in archive.namelist()
                    if name != _FACTS
                }
                facts = archive.read(_FACTS).decode()
            for folder, mark in self._marks():
                facts = facts.replace(mark, folder)
            return Entry(tables, json.loads(facts))
        except Exception:  # A damaged ZIP file raises all kinds, and the step can be done again.
            return None

    def store(self, key: str, entry: Entry) -> None:
        if self.folder is None:
            return
        facts = json.dumps(entry.facts)
        for folder, mark in self._marks():
            facts = facts.replace(folder, mark)
        with atomic_path(self.folder / f"{key}.zip") as path, zipfile.ZipFile(path, "w") as archive:
            for name, table in entry.tables.items():
                sink = pa.BufferOutputStream()
                # For tables this small, threads and chunks cost more than they gain.
                columns = pa.Table.from_pandas(table, nthreads=1).combine_chunks()
                pyarrow.feather.write_feather(columns, sink)
                archive.writestr(name, sink.getvalue().to_pybytes())
            # Last, so that a list of contents that breaks off lacks it, and not just a table.
            archive.writestr(_FACTS, facts)

    def keep_only(self, keys: Collection[str], *, with_benchmark: bool) -> None:
        """Delete the entries that this run had no use for, of the steps that it took."""
        if self.folder is not None:
            for path in self.folder.glob("*.zip"):
                if path.stem not in keys and (with_benchmark or BENCHMARK not in path.stem):
                    path.unlink()
