"""Declarations of tables. One declaration checks a table, orders its columns and documents it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gazecoref.errors import InputError

ColumnType = Literal["text", "integer", "number", "flag"]
_SURE_KINDS = {"integer": "biu", "number": "biuf", "flag": "b"}


@dataclass(frozen=True)
class Column:
    """A column of a table. An optional one may be absent; any one may have missing values."""

    name: str
    type: ColumnType
    meaning: str
    optional: bool = False

    def surely_fits(self, kind: str) -> bool:
        """Whether all values of a NumPy kind fit, and need not be read. Anything serves as text."""
        return self.type == "text" or kind in _SURE_KINDS[self.type]

    def fits(self, values: "pd.Series") -> bool:
        """Whether the values are of this column's type."""
        if self.surely_fits(values.dtype.kind):
            return True
        if values.dtype == object:  # As flags are, once one of them is missing.
            values = values.dropna().infer_objects()
        if pd.api.types.is_bool_dtype(values) or values.isna().all():
            return True
        if not pd.api.types.is_numeric_dtype(values):
            return False
        if self.type == "number":
            return True
        given = values.dropna()
        return bool((given.isin([0, 1]) if self.type == "flag" else given % 1 == 0).all())


@dataclass(frozen=True)
class Table:
    """A table: what one row is, its columns in order, and the key that tells its rows apart.

    A frame may have further columns, such as a lab's trial variables.
    """

    name: str
    row: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def check(self, frame: pd.DataFrame) -> None:
        """Raise an InputError if a column is absent or of the wrong type, or if a key recurs."""
        types = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
        for column in self.columns:
            if column.name in types and column.surely_fits(types[column.name].kind):
                continue
            described = f"`{column.name}` ({column.meaning.rstrip('.')})"
            if column.name not in types:
                if not column.optional:
                    raise InputError(
                        f"The table of {self.name} lacks the column {described}. "
                        f"Its columns are: {', '.join(map(str, frame.columns))}."
                    )
            elif not column.fits(frame[column.name]):
                raise InputError(
                    f"In the table of {self.name}, the column {described} has values that are "
                    f"not {column.type}s. Correct them, or leave them missing."
                )
        key = [name for name in self.key if name in frame]
        if not key or _is_counted_up(frame, key):
            return
        repeated = frame.loc[frame.duplicated(key), key]
        if len(repeated):
            place = ", ".join(f"{name} {repeated[name].iloc[0]}" for name in key)
            raise InputError(
                f"The table of {self.name} has several rows for {place}. "
                f"It needs one row per {self.row}: remove or renumber the others."
            )

    def ordered(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the frame with the declared columns first, in order, and then any others."""
        declared = [name for name in self.names if name in frame]
        return frame[declared + [name for name in frame.columns if name not in declared]]

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Check a frame, and return it with its columns in order."""
        self.check(frame)
        return self.ordered(frame)

    def markdown(self, without: tuple[Column, ...] = ()) -> str:
        """Describe the table for the manual, `without` the columns that it explains elsewhere."""
        key = ", ".join(f"`{name}`" for name in self.key)
        heading = f"One row per {self.row}." + (f" Key: {key}." if key else "")
        own = tuple(column for column in self.columns if column not in without)
        return f"{heading}\n\n{describe_columns(own)}" if own else heading


def _is_counted_up(frame: pd.DataFrame, key: list[str]) -> bool:
    """Whether each group's rows stand together and its last key rises, so that no key recurs.

    Large tables are in that order, which takes far less memory to confirm than any other.
    """
    *groups, last = key
    if not groups or len(frame) < 2 or frame[last].dtype.kind not in "iu":
        return False
    if frame[last].hasnans:
        return False
    continues = np.ones(len(frame) - 1, bool)
    for name in groups:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.codes
        elif column.dtype.kind not in "iu" or column.hasnans:
            column = pd.Series(column.factorize()[0])
        values = column.to_numpy()
        continues &= values[1:] == values[:-1]
    numbers = frame[last].to_numpy()
    if (continues & (numbers[1:] <= numbers[:-1])).any():
        return False
    return not frame.loc[np.append(True, ~continues), groups].duplicated().any()


def describe_columns(columns: tuple[Column, ...]) -> str:
    """Return a Markdown table of columns. An optional column's name is in brackets."""
    lines = ["| Column | Type | Meaning |", "| --- | --- | --- |"]
    for column in columns:
        name = f"(`{column.name}`)" if column.optional else f"`{column.name}`"
        lines.append(f"| {name} | {column.type} | {column.meaning} |")
    return "\n".join(lines)
