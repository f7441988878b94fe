"""An ASC file as batches of whole lines, however it was saved."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gazecoref.errors import InputError

BATCH_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 20
_HEAD_BYTES = 4
# Lets the head of the last line be read, however short that line is.
PADDING = bytes(_HEAD_BYTES)

Rows = NDArray[np.intp]


class Lines:
    """Lines of one batch. `number` is the first one's line number in the file."""

    def __init__(self, text: bytes, number: int) -> None:
        self.text = text
        self.number = number
        self.bytes = np.frombuffer(text, dtype=np.uint8)
        self.ends = np.flatnonzero(self.bytes == ord("\n"))
        self._bounds = np.append(np.int64(0), self.ends + 1)
        self.starts = self._bounds[:-1]

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, row: int | np.intp) -> bytes:
        return self.text[self.starts[row] : self.ends[row]]

    def take(self, rows: Rows) -> list[bytes]:
        """Return the text of many lines."""
        bounds = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in bounds]

    def as_arrow(self, rows: Rows) -> pa.Array:
        """Return many lines, with their line ends, for Arrow's text functions."""
        buffers = [None, pa.py_buffer(self._bounds), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers).take(rows)

    def beginnings(self, rows: Rows, length: int) -> NDArray[np.void]:
        """Return the first `length` bytes from the start of each line, as one item."""
        windows = len(self.text) - length + 1
        return np.ndarray(windows, f"V{length}", self.text, strides=(1,))[self.starts[rows]]

    def start_with(self, rows: Rows, *words: bytes) -> NDArray[np.bool_]:
        """Tell which lines start with one of some words of four letters."""
        heads = self.beginnings(rows, _HEAD_BYTES).view(np.uint32)
        return (heads == np.frombuffer(b"".join(words), np.uint32)[:, None]).any(axis=0)


def _as_utf8(chunks: Iterable[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Recode UTF-16 or UTF-32. Half a letter at the end belongs to a line that is cut off."""
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode()
    except UnicodeError as error:
        raise InputError(
            f"{name}: is not {encoding} throughout. Name the right `encoding`, or convert the EDF "
            "file again."
        ) from error


class LineReader:
    """Yields batches of lines. Afterwards `rest` holds what follows the final line end."""

    def __init__(self, chunks: Iterator[bytes], name: str, encoding: str | None) -> None:
        first = next(chunks, b"")
        self.name = name
        self.encoding = encoding
        self.rest = b""
        self.number = 1
        self._chunks: Iterable[bytes] = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-32" if first.startswith(codecs.BOM_UTF32_LE) else "utf-16"
        if encoding and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
            self._chunks = _as_utf8(self._chunks, encoding, name)
            self.encoding = "utf-8"
        if b"\r" in first and b"\n" not in first:
            self._chunks = (chunk.replace(b"\r", b"\n") for chunk in self._chunks)

    def __iter__(self) -> Iterator[Lines]:
        # Once it has freed a block this large, glibc keeps each batch's scratch memory for the
        # next. Without that, page faults make a first read take 1.3 to 2.3 times as long.
        np.empty(8 * BATCH_BYTES, dtype=np.uint8)
        pieces, size = [], 0
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= BATCH_BYTES:
                yield self._batch(pieces)
                pieces, size = [], 0
        yield self._batch(pieces)

    def _batch(self, pieces: list[bytes]) -> Lines:
        lines = Lines(b"".join([self.rest, *pieces, PADDING]), self.number)
        # A crash can leave the end of a file filled with zeros.
        self.rest = lines.text[lines.ends[-1] + 1 if len(lines) else 0 :].rstrip(b"\0")
        lengths = np.append(lines.ends - lines.starts, len(self.rest))
        if lengths.max() > MAX_LINE_BYTES:
            number = self.number + lengths.argmax()
            raise InputError(
                f"{self.name}, line {number}: is longer than {MAX_LINE_BYTES >> 20} MB, "
                "which no line of an EyeLink recording is. Check that it is the right file."
            )
        self.number += len(lines)
        return lines
