"""Decodes an EDF file into all its records, in file order and unrepaired."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazecoref.errors import InputError
from gazecoref.io.edf.container import Container, open_container
from gazecoref.io.edf.kernels import CUT_OFF, DAMAGED, RECORD_COLUMNS, walk
from gazecoref.io.edf.layout import Kind, sample_layouts
from gazecoref.io.edf.records import DEFAULT_SCALE, Records
from gazecoref.io.edf.samples import Samples, Scales

# Ten hours of both eyes have about one million records that are not samples.
MAX_RECORDS = 8_000_000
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
        if record_count > MAX_RECORDS:
            raise InputError(
                f"{name}: holds {record_count:,} events and messages, and the limit is "
                f"{MAX_RECORDS:,}. Check that it is the right file."
            )
    records = Records.from_table(container.body, table)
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
