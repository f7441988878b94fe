"""The codes of the EDF format: record types, field tags and the flag word of samples."""

from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

MISSING = -32768
VENDOR_MISSING = 1e8
# HREF positions lie on a plane this far from the eye, and have their own mark for a lost eye.
HREF_DISTANCE = 15000.0
LOST_HREF = -7936


class Kind(IntEnum):
    """Types of tagged record. Others, such as running fixation updates, are kept but not used."""

    BLINK_START = 3
    BLINK_END = 4
    SACCADE_START = 5
    SACCADE_END = 6
    FIXATION_START = 7
    FIXATION_END = 8
    SAMPLES_START = 15
    SAMPLES_END = 16
    EVENTS_START = 17
    EVENTS_END = 18
    MESSAGE = 24
    BUTTON = 25
    INPUT = 28


# A start has an odd number, and its end the next one.
EYE_EVENTS = tuple(map(Kind, range(Kind.BLINK_START, Kind.FIXATION_END + 1)))


class Tag(IntEnum):
    """Fields of tagged records. The records that start a block use some for other things."""

    START = 0x21
    END = RATE = 0x41
    RAW_START = 0x28
    RAW_END = 0x48
    RAW_MEAN = 0x68
    HREF_START = 0x29
    HREF_END = 0x49
    HREF_MEAN = 0x69
    GAZE_START = 0x2A
    GAZE_END = 0x4A
    GAZE_MEAN = 0x6A
    RESOLUTION_START = 0x2B
    RESOLUTION_END = TRACKING = 0x4B
    PUPIL_START = POSITION_SCALE = 0x30
    PUPIL_END = VELOCITY_SCALE = 0x51
    PUPIL_MEAN = 0x72
    VELOCITY_START = 0x33
    VELOCITY_END = 0x53
    VELOCITY_MEAN = 0x73
    VELOCITY_PEAK = 0x93
    STATUS = CONTENTS = 0xB4
    INPUT = EVENT_KINDS = 0x55
    BUTTONS = PUPIL_UNITS = 0x56
    TEXT = 0x5E


# By unit, in order of preference: the tags of an event's first, last and mean position.
POSITION_TAGS = {
    "gaze": (Tag.GAZE_START, Tag.GAZE_END, Tag.GAZE_MEAN),
    "href": (Tag.HREF_START, Tag.HREF_END, Tag.HREF_MEAN),
    "raw": (Tag.RAW_START, Tag.RAW_END, Tag.RAW_MEAN),
}
TAG_COUNT = len(Tag)
# By a tag's byte: its column among a record's fields, and its payload's size (0: no such tag).
TAG_COLUMNS = np.zeros(256, np.uint8)
TAG_COLUMNS[list(Tag)] = range(TAG_COUNT)
TAG_BYTES = np.zeros(256, np.uint8)
TAG_BYTES[list(Tag)] = [4 if tag & 0x1F < 0x10 else 2 for tag in Tag]

EYE_FLAGS = {"left": 0x8000, "right": 0x4000}
POSITION_FLAGS = {"gaze": 0x0400, "href": 0x0800, "raw": 0x1000}
FULL_TIME_FLAG = 0x2000
HEAD_FLAG = 0x0010
UNKNOWN_FLAGS = 0x000C
HALF_MILLISECOND_FLAG = 0x0002
MAX_HEAD_WORDS = 8
REMOTE_HEAD_TYPE = 0xB6
TARGET_STEPS_PER_MM = 10
# Remote mode's warnings, in the order of their letters in an ASC file (MANCF TBLR TBLR).
TARGET_FLAGS = (0x4000, 0x2000, 0x1000, 0x0800, 0x0400, 0x80, 0x40, 0x20, 0x10, 8, 4, 2, 1)
# The lowest four flags add no fields, so the rest of the flag word names a layout.
LAYOUT_SHIFT = 4

# In stored order: the flag, the 16-bit values that it adds, and whether each eye has its own.
_SAMPLE_FIELDS = (
    (0x1000, ("x_raw", "y_raw"), True),
    (0x0800, ("x_href", "y_href"), True),
    (0x0400, ("x", "y"), True),
    (0x0200, ("x_resolution", "y_resolution"), False),
    (0x0100, ("pupil",), True),
    (0x0080, ("status",), False),
    (0x0040, ("input",), False),
    (0x0020, ("buttons",), False),
)


def position_fields(units: str, eye: str) -> tuple[str, str]:
    """Return the names of a sample's x and y in these units."""
    suffix = eye if units == "gaze" else f"{units}_{eye}"
    return f"x_{suffix}", f"y_{suffix}"


@cache
def sample_layouts() -> tuple[dict[str, NDArray[np.int8]], NDArray[np.int8]]:
    """Return, for every layout, each field's place (-1 if absent) and the size up to head data.

    Both count bytes from the end of the sample's time. An eye's fields end in its name.
    """
    flags = np.arange(0, 1 << 16, 1 << LAYOUT_SHIFT)
    size = np.zeros(len(flags), np.int8)
    places = {}
    for flag, names, per_eye in _SAMPLE_FIELDS:
        owners = {f"_{eye}": bit for eye, bit in EYE_FLAGS.items()} if per_eye else {"": 0}
        for suffix, eye_flag in owners.items():
            present = flags & (flag | eye_flag) == flag | eye_flag
            for name in names:
                places[name + suffix] = np.where(present, size, np.int8(-1))
                size[present] += 2
    return places, size
