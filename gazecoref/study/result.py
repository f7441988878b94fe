"""What a study gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import pandas as pd

from gazecoref._util.wording import counted, whole
from gazecoref.core.origin import GazeSource
from gazecoref.core.pieces import LazyTables


@dataclass(repr=False, eq=False)
class StudyResult(Mapping[str, pd.DataFrame]):
    """A study's results: a mapping from the stem of each table's file to the table.

    Parameters
    ----------
    tables
        The same tables as a dict. In a study of over 500,000 fixations or 2 million words shown it
        is a `UserDict`, which makes `fixations`, `saccades` and `words` when they are first asked
        for.
    findings
        The conclusions, in plain sentences.
    warnings
        What was left out or is doubtful.
    source
        Where the gaze comes from: `eye tracker`, `simulated` or `mouse`.
    folder
        Where the files were written, if they were.

    Examples
    --------
    >>> result = gazecoref.check("gazecoref-demo")
    >>> sorted(result)
    ['exclusions', 'faults', 'quality', 'reading_messages']
    >>> list(result["faults"].columns)
    ['level', 'message']
    """

    tables: dict[str, pd.DataFrame] | LazyTables = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    source: str = GazeSource.EYE_TRACKER.value
    folder: Path | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tables, LazyTables) and self.tables.are_made:
            self.tables = dict(self.tables)

    def __contains__(self, stem: object) -> bool:
        return stem in self.tables

    def __getitem__(self, stem: str) -> pd.DataFrame:
        if stem not in self.tables:
            raise KeyError(f"There is no table {stem!r}. The tables are {', '.join(self.tables)}.")
        return self.tables[stem]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __eq__(self, other: object) -> bool:
        # A mapping compares its values, and two DataFrames give no single answer.
        return self is other

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str:
        sentences = [*self.findings, *(f"Warning: {warning}" for warning in self.warnings)]
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
        sizes = pd.DataFrame(
            [(stem, whole(len(table)), table.shape[1]) for stem, table in self.items()],
            columns=["table", "rows", "columns"],
        )
        return f"<b>{escape(self._summary())}</b><ul>{items}</ul>{sizes.to_html(index=False)}"

    def _summary(self) -> str:
        return (
            f"StudyResult{GazeSource(self.source).captions.aside}: {counted(len(self), 'table')}, "
            f"{counted(len(self.findings), 'finding')}, {counted(len(self.warnings), 'warning')}"
        )
