"""An EDF file as a Recording."""

from typing import Any

from gazecoref.core import recording
from gazecoref.core.recording import Recording
from gazecoref.io import assembly
from gazecoref.io.edf.blocks import Block, find_blocks
from gazecoref.io.edf.columns import (
    StoredFields,
    button_changes,
    ended_events,
    input_changes,
    sample_columns,
    sample_values,
)
from gazecoref.io.edf.decoder import decode_edf
from gazecoref.io.edf.layout import Kind, Tag
from gazecoref.io.edf.repair import eye_events


def read_edf_recording(
    data: bytes,
    name: str,
    *,
    samples: bool = True,
    encoding: str | None = None,
    repair: bool = True,
) -> Recording:
    """Return what the bytes of an EDF file hold.

    Parameters
    ----------
    data : bytes
        The whole file.
    name : str
        The file's name, for errors and warnings.
    samples, encoding
        As for `gazecoref.read`.
    repair : bool
        False gives events and gaze as the tracker stored them, not as edf2asc gives them.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gazecoref.io.edf import read_edf_recording
    >>> len(read_edf_recording(Path("p01.edf").read_bytes(), "p01.edf", repair=False).trials)
    2
    """
    file = decode_edf(data, name)
    if samples:
        assembly.check_sample_values(name, sample_values(file.samples))
    blocks, sound_samples, losses = find_blocks(file)
    events = eye_events(file.records, blocks, repair=repair)
    messages = file.records.of(Kind.MESSAGE).by_time()
    tables: dict[str, Any] = {
        "header": file.preamble,
        "fixations": ended_events(events, blocks, Kind.FIXATION_END),
        "saccades": ended_events(events, blocks, Kind.SACCADE_END),
        "blinks": ended_events(events, blocks, Kind.BLINK_END),
        "message_times": messages.stored(Tag.START),
        "message_texts": messages.texts(),
        "inputs": input_changes(file.records),
        "buttons": button_changes(file.records),
        "losses": file.losses + losses,
    }
    stored, masks = StoredFields.of(sound_samples) if samples else None, events.masks
    # All these hold the file's bytes, which need not lie in memory beside the samples' columns.
    del data, file, sound_samples, events, messages
    return assembly.assemble(
        name,
        file_format="edf",
        samples=sample_columns(stored, blocks, masks) if stored else {},
        blocks=[_described(block) for block in blocks],
        encoding=encoding,
        **tables,
    )


def _described(block: Block) -> recording.Block:
    return recording.Block(
        start=block.start,
        end=block.end,
        rate=block.rate,
        eyes=assembly.eyes_label(block.eyes),
        sample_units=block.sample_units,
        event_units=block.event_units,
        pupil_units=block.pupil_units,
        tracking="CR" if block.corneal_reflection else "P",
        filter=block.filter_level,
        complete=block.closed,
    )
