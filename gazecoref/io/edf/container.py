"""Splits an EDF file into its text preamble and its binary body."""

import zlib
from typing import NamedTuple

from gazecoref.errors import InputError
from gazecoref.io.source import MAX_PACKING_RATIO, MAX_RECORDING_BYTES

_PREFIX = b"SR_RESEARCH"
_PLAIN = (b"SR_RESEARCH_1000FILE", b"SR_RESEARCH_COMBFILE")
_PACKED = b"SR_RESEARCH_1000FILE ZIP"
_EUROPEAN_DATA_FORMAT = b"0       "
_END_OF_PREAMBLE = b"\nENDP:\n"
_MAX_PREAMBLE_BYTES = 1 << 20
_ALWAYS_UNPACKED_BYTES = 32 << 20
_CHUNK_BYTES = 1 << 14


class Container(NamedTuple):
    """`offset` is the body's place in the file, as if it were not compressed."""

    preamble: bytes
    body: memoryview
    offset: int
    packed: bool


def is_edf(data: bytes) -> bool:
    """Tell whether these are the first bytes of an EyeLink EDF file."""
    return data.startswith(_PREFIX)


def open_container(data: bytes, name: str) -> Container:
    """Return the preamble, without its first and last line, and the unpacked body."""
    if not is_edf(data):
        raise InputError(f"{name}: {_why_not_edf(data)}")
    magic = data[:80].partition(b"\n")[0]
    if magic.endswith(b"\r"):
        raise InputError(
            f"{name}, line 1: the line ends were converted as if the file were text, which "
            "destroys an EDF. Copy the original again, in binary mode."
        )
    end = data.find(_END_OF_PREAMBLE, 0, _MAX_PREAMBLE_BYTES)
    if end < 0:
        raise InputError(
            f"{name}: the header has no closing ENDP line, so the file holds no data. It was cut "
            "off or never written to; copy it from the tracker's computer again."
        )
    if magic not in (*_PLAIN, _PACKED):
        raise InputError(
            f"{name}, line 1: {magic.decode('latin-1')!r} is an unknown kind of EDF. "
            "Convert it with the vendor's edf2asc and read the ASC file."
        )
    offset = end + len(_END_OF_PREAMBLE)
    body = memoryview(data)[offset:]
    packed = magic == _PACKED
    preamble = data[len(magic) + 1 : end + 1]
    return Container(preamble, _inflate(body, name) if packed else body, offset, packed)


def _why_not_edf(data: bytes) -> str:
    if not data:
        return "is empty. Copy the recording from the tracker's computer again."
    if data.startswith(_EUROPEAN_DATA_FORMAT):
        return (
            "is a European Data Format file (EEG and other biosignals), not an EyeLink "
            "recording. Read it with a tool such as MNE."
        )
    return (
        "is not an EyeLink EDF file: it does not begin with SR_RESEARCH. "
        "Check that it is the right file."
    )


def _inflate(stream: memoryview, name: str) -> memoryview:
    """Unpack piece by piece, so that a cut stream gives its start and a huge one stops early."""
    inflater, body = zlib.decompressobj(), bytearray()
    for start in range(0, len(stream), _CHUNK_BYTES):
        stop = start + _CHUNK_BYTES
        try:
            body += inflater.decompress(stream[start:stop])
        except zlib.error as error:
            raise InputError(
                f"{name}: the compressed data are damaged ({error}). Copy the original again."
            ) from error
        limit = min(MAX_RECORDING_BYTES, max(_ALWAYS_UNPACKED_BYTES, stop * MAX_PACKING_RATIO))
        if len(body) > limit:
            raise InputError(
                f"{name}: unpacks to more than {limit >> 20:,} MB, the limit for this file. "
                "No real recording does; check that it is the right file."
            )
        if inflater.eof:
            break
    return memoryview(body).toreadonly()
