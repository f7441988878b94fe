"""Finds where a text's cells lie, so that only the columns in use become strings."""

import numpy as np
from numpy.typing import NDArray

from gazecoref.arrays import Indices

# Unicode's last space is U+3000, so the last entry stands for every later character.
_IS_SPACE = np.strings.isspace(np.arange(0x3002, dtype="<u4").view("<U1"))


class Cells:
    """What `str.split` gives for each line of a text. Lines and cells count from 0."""

    def __init__(self, text: str) -> None:
        self._text = f"\n{text}\n"
        self._codes = np.frombuffer(self._text.encode("utf-32-le", "surrogatepass"), "<u4")
        is_space = _IS_SPACE.take(self._codes, mode="clip")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        self._starts, self._stops = edges[::2], edges[1::2]
        self._line_ends = np.flatnonzero(self._codes == ord("\n"))
        bounds = edges.searchsorted(self._line_ends, side="right") // 2
        self.first: Indices = bounds[:-1]  # Each line's first cell.
        self.counts: Indices = bounds[1:] - bounds[:-1]

    def line(self, line: int) -> str:
        return self._text[self._line_ends[line] + 1 : self._line_ends[line + 1]]

    def ends_in(self, lines: Indices, character: str) -> NDArray[np.bool_]:
        return self._codes[self._line_ends[lines + 1] - 1] == ord(character)

    def starts_with(self, cells: Indices, character: str) -> NDArray[np.bool_]:
        return self._codes[self._starts[cells]] == ord(character)

    def equals(self, cells: Indices, character: str) -> NDArray[np.bool_]:
        return self.starts_with(cells, character) & (self._stops[cells] - self._starts[cells] == 1)

    def listing(self, cells: Indices) -> str:
        """Return the cells, each followed by a line end."""
        starts = self._starts[cells]
        sizes = self._stops[cells] - starts + 1
        ends = sizes.cumsum()
        places = (starts - ends + sizes).repeat(sizes)
        places += np.arange(len(places))
        codes = self._codes.take(places)
        codes[ends - 1] = ord("\n")
        return codes.tobytes().decode("utf-32-le", "surrogatepass")
