"""Decodes an EDF file into all its records, in file order and unrepaired."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecoref.errors import InputError
from gazecoref.io.assembly import check_events
from gazecoref.io.edf.kernels import CUT_OFF, DAMAGED, RECORD_COLUMNS, walk
from gazecoref.io.edf.layout import Kind, Tag, sample_layouts
from gazecoref.io.edf.records import DEFAULT_SCALE, Records
from gazecoref.io.edf.samples import Samples, Scales
from gazecoref.io.files import MAX_PACKING_RATIO, MAX_RECORDING_BYTES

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
    """Tell whether these are the first bytes of an EyeLink EDF file.

    Parameters
    ----------
    data : bytes
        A file, or its beginning.

    Examples
    --------
    >>> from gazecoref.io.edf import is_edf
    >>> is_edf(b"** CONVERTED FROM p01.edf")
    False
    """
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


MAX_SAMPLES = 75_000_000  # Ten hours at 2000 Hz. Each is indexed, even if it is not to be read.
_ZEROS_OF_A_CRASH = 64


@dataclass(frozen=True, eq=False)
class EdfFile:
    """`losses` says, in sentences that do not name the file, what could not be read."""

    preamble: bytes
    samples: Samples
    records: Records
    losses: list[str]


def decode_edf(data: bytes, name: str) -> EdfFile:
    """Return every whole record up to the end marker, a cut or the first damage."""
    container = open_container(data, name)
    body = np.frombuffer(container.body, np.uint8)
    file = _decoded(container, body, name)
    # A crash can leave zeros, which would pass for the last record's rest and the end marker.
    if not body[-_ZEROS_OF_A_CRASH:].any() and _ends_in_block(file.records):
        return _decoded(container, body[: len(body) - np.argmax(body[::-1] != 0)], name)
    return file


def _ends_in_block(records: Records) -> bool:
    marks = records.of(Kind.SAMPLES_START, Kind.EVENTS_START, Kind.SAMPLES_END, Kind.EVENTS_END)
    return bool(marks.are(Kind.SAMPLES_START, Kind.EVENTS_START)[-1:].any())


def _decoded(container: Container, body: NDArray[np.uint8], name: str) -> EdfFile:
    sizes = sample_layouts()[1]
    sample_count = record_count = 0
    for _ in ("count", "fill"):
        times = np.empty(sample_count, np.float64)
        flags = np.empty(sample_count, np.uint16)
        offsets = np.empty(sample_count, np.uint32)
        table = np.zeros((record_count, RECORD_COLUMNS), np.uint32)
        sample_count, record_count, stop, reason = walk(body, sizes, times, flags, offsets, table)
        check_events(name, record_count)
        if sample_count > MAX_SAMPLES:
            raise InputError(
                f"{name}: holds {sample_count:,} samples, and the limit is {MAX_SAMPLES:,}. "
                "Convert it with the vendor's edf2asc -e, and read the ASC file."
            )
    records = Records.from_table(container.body, table)
    check_events(name, record_count, int(records.stored(Tag.TEXT).sum()))
    if reason == DAMAGED and not records.are(*Kind).any():
        raise InputError(
            f"{name}, byte {container.offset + stop:,}: what follows the header is not EyeLink "
            "data. Copy the original again, in binary mode."
        )
    scales = np.append(DEFAULT_SCALE, records.scales[:, 0])
    changes = np.flatnonzero(np.diff(scales, prepend=0))
    starts = np.append(0, records.samples_before)[changes]
    samples = Samples(body, times, flags, offsets, Scales(starts, scales[changes]))
    return EdfFile(container.preamble, samples, records, _losses(container, stop, reason, samples))


def _losses(container: Container, stop: int, reason: int, samples: Samples) -> list[str]:
    place = f"byte {container.offset + stop:,}"
    if container.packed:
        place += " of the unpacked data"
    if len(samples):
        place += f", after the sample at {samples.times[-1]:.0f} ms"
    rest = len(container.body) - stop
    if reason == CUT_OFF:
        return [
            f"the file is cut off at {place}. Everything before was read; {rest:,} bytes of an "
            "unfinished record, and whatever was recorded later, are lost."
        ]
    if reason == DAMAGED:
        return [
            f"a record is damaged at {place}. Everything before was read; the remaining "
            f"{rest:,} bytes were not. Copy the original again, in binary mode."
        ]
    # A stretch of zeros left by a failing disk looks like the end marker.
    if samples.body[stop:].any():
        return [
            f"the end marker is at {place}, yet {rest - 2:,} more bytes follow, which were not "
            "read. If the recording should be longer, copy the original again."
        ]
    return []
