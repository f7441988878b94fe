"""Users' files as bytes or text, within a size limit."""

import gzip
import io
import lzma
import os
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gazecoref.errors import InputError

StrPath = str | os.PathLike[str]

MAX_RECORDING_BYTES = 4 << 30
MAX_TABLE_BYTES = 2 << 30
MAX_TEXT_BYTES = 256 << 20
# Real files pack about 10 to 1. The ratio stops a packed file of zeros long before the size does.
MAX_PACKING_RATIO = 200
_ALWAYS_UNPACKED_BYTES = 64 << 20
CHUNK_BYTES = 1 << 20
PACKED_SUFFIXES = (".gz", ".xz")


def format_suffix(path: StrPath) -> str:
    """Return the suffix that names a file's format, in lower case: `.edf` for `P1.EDF.gz`."""
    return _unpacked_name(path).suffix.lower()


def format_stem(path: StrPath) -> str:
    """Return a file's name without its format and packing: `P1` for `P1.EDF.gz`."""
    return Path(path).absolute().name if Path(path).is_dir() else _unpacked_name(path).stem


def _unpacked_name(path: StrPath) -> Path:
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in PACKED_SUFFIXES else name


def visible_files(folder: Path, pattern: str) -> list[Path]:
    """Return a folder's files, without hidden ones and the locks that office programs leave."""
    return [
        path
        for path in folder.glob(pattern)
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]


def read_bytes(path: StrPath, *, limit: int) -> bytes:
    """Return a file's content, unpacked if it is `.gz` or `.xz`."""
    return joined(read_chunks(path, limit=limit))


def joined(chunks: Iterable[bytes]) -> bytes:
    """Join pieces without holding them all beside the result, as `bytes.join` would."""
    whole = io.BytesIO()
    whole.writelines(chunks)
    return whole.getvalue()


def read_chunks(path: StrPath, *, limit: int, losses: list[str] | None = None) -> Iterator[bytes]:
    """Yield a file's content in pieces, unpacked if it is `.gz` or `.xz`.

    Given `losses`, a packed file that ends early yields what it holds, and that is noted there.
    """
    file = Path(path)
    try:
        check_size(file, limit)
        with file.open("rb") as raw:
            if file.suffix.lower() in PACKED_SUFFIXES:
                chunks = _unpacked(file, raw, losses)
            else:
                chunks = iter(partial(raw.read, CHUNK_BYTES), b"")
            size = 0
            for chunk in chunks:
                if (size := size + len(chunk)) > limit:
                    raise _too_large(file, limit)
                yield chunk
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError) as error:
        raise InputError(
            f"{file}: cannot be unpacked ({error}). Copy or pack the original again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{file}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def _unpacked(file: Path, raw: BinaryIO, losses: list[str] | None) -> Iterator[bytes]:
    """Hold the beginning back, so that a file of endless repeats is refused before it is parsed."""
    held: deque[bytes] = deque()
    size = 0
    with gzip.open(raw) if file.suffix.lower() == ".gz" else lzma.open(raw) as stream:
        try:
            while chunk := stream.read1(CHUNK_BYTES):
                held.append(chunk)
                if (size := size + len(chunk)) > _ALWAYS_UNPACKED_BYTES:
                    if size > raw.tell() * MAX_PACKING_RATIO:
                        raise _too_large(file, _ALWAYS_UNPACKED_BYTES)
                    while held:
                        yield held.popleft()
        except EOFError:
            if losses is None or not size:
                raise
            losses.append(f"the packed file is cut off; its first {size:,} bytes were read.")
    while held:
        yield held.popleft()


def check_size(file: Path, limit: int) -> None:
    """Refuse a file that is too large, without reading it."""
    if file.stat().st_size > limit:
        raise _too_large(file, limit)


def _too_large(file: Path, limit: int) -> InputError:
    return InputError(
        f"{file}: holds more than {limit >> 20:,} MB, the limit for this file. "
        "Check that it is the right one; unpack it if it is packed, or split it."
    )


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return text by `encoding`, else by its byte-order mark, else as UTF-8 or Windows-1252."""
    if encoding is None and data.isascii():
        return data.decode("ascii")  # Spares most runs a slow import.
    from bs4.dammit import UnicodeDammit

    named = [encoding] if encoding else []
    usual = ["utf-8", "windows-1252", "latin-1"]
    return (data and UnicodeDammit(data, named, user_encodings=usual).unicode_markup) or ""


def read_text(path: StrPath, *, limit: int = MAX_TEXT_BYTES, encoding: str | None = None) -> str:
    """Return a text file's content with `\\n` for every kind of line end."""
    text = decode(read_bytes(path, limit=limit), encoding)
    if "\0" in text:
        raise InputError(
            f"{path}: is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8 text."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")
