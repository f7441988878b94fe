"""Users' files as bytes or text, within a size limit."""

import gzip
import lzma
import os
import warnings
import zlib
from pathlib import Path

from gazecoref.errors import InputError, InputWarning

StrPath = str | os.PathLike[str]

MAX_RECORDING_BYTES = 4 << 30
MAX_TABLE_BYTES = 2 << 30
MAX_TEXT_BYTES = 256 << 20
# Real files pack about 10 to 1. The ratio stops a packed file of zeros long before the size does.
MAX_PACKING_RATIO = 200
_ALWAYS_UNPACKED_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 16
PACKED_SUFFIXES = (".gz", ".xz")


def format_suffix(path: StrPath) -> str:
    """Return the suffix that names a file's format, in lower case: `.edf` for `P1.EDF.gz`."""
    return _unpacked_name(path).suffix.lower()


def format_stem(path: StrPath) -> str:
    """Return a file's name without its format and packing: `P1` for `P1.EDF.gz`."""
    return _unpacked_name(path).stem


def _unpacked_name(path: StrPath) -> Path:
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in PACKED_SUFFIXES else name


def read_bytes(path: StrPath, *, limit: int, allow_cut: bool = False) -> bytes:
    """Return a file's content, unpacked if it is `.gz` or `.xz`.

    With `allow_cut`, a packed file that ends early gives what it holds, with a warning.
    """
    file = Path(path)
    try:
        size = file.stat().st_size
        if size > limit:
            raise _too_large(file, limit)
        if file.suffix.lower() not in PACKED_SUFFIXES:
            return file.read_bytes()
        unpacked_limit = min(limit, max(_ALWAYS_UNPACKED_BYTES, size * MAX_PACKING_RATIO))
        return _unpack(file, unpacked_limit, allow_cut)
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError) as error:
        raise InputError(
            f"{file}: cannot be unpacked ({error}). Copy or pack the original again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{file}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def _unpack(file: Path, limit: int, allow_cut: bool) -> bytes:
    chunks, size = [], 0
    with gzip.open(file) if file.suffix.lower() == ".gz" else lzma.open(file) as stream:
        try:
            while chunk := stream.read1(_CHUNK_BYTES):
                chunks.append(chunk)
                size += len(chunk)
                if size > limit:
                    raise _too_large(file, limit)
        except EOFError:
            if not (allow_cut and size):
                raise
            message = f"{file}: the packed file is cut off; its first {size:,} bytes were read."
            warnings.warn(message, InputWarning, stacklevel=2)
    return b"".join(chunks)


def _too_large(file: Path, limit: int) -> InputError:
    return InputError(
        f"{file}: holds more than {limit >> 20:,} MB, the limit for this file. "
        "Check that it is the right one; unpack it if it is packed, or split it."
    )


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return text by `encoding`, else by its byte-order mark, else as UTF-8 or Windows-1252."""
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
