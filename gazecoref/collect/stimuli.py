"""Stimulus pages as pictures, with their words' boxes."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from PIL import Image, ImageDraw

from gazecoref.collect.fonts import MONOSPACED, load_font
from gazecoref.collect.settings import StimulusSettings
from gazecoref.collect.typesetting import Box, Layout, typeset
from gazecoref.document import Document
from gazecoref.errors import InputError
from gazecoref.io.output import atomic_path, write_csv, write_text
from gazecoref.io.source import StrPath

BOXES_FILE = "boxes.csv"
BACKGROUND = (232, 232, 232)
INK = (0, 0, 0)
SLOT = (246, 246, 246)
# Of about one luminance, so that no level of nesting draws the eye.
FRAME_COLOURS = ((128, 128, 128), (74, 130, 196), (176, 116, 44))
_NAME = re.compile(r"[^\s\\/:*?\"<>|.][^\s\\/:*?\"<>|]{0,79}")


def render_stimuli(
    documents: Sequence[Document], folder: StrPath, settings: StimulusSettings | None = None
) -> pd.DataFrame:
    """Write `NAME_pN.png` and `NAME_pN.ias` for each page, and `boxes.csv`. Returns the boxes."""
    layouts = typeset_all(documents, settings)
    for layout in layouts:
        for page in range(1, layout.pages + 1):
            stem = f"{layout.document.name}_p{page}"
            write_picture(draw_page(layout, page), Path(folder, f"{stem}.png"))
            write_text(interest_area_file(layout, page), Path(folder, f"{stem}.ias"))
    boxes = pd.concat(
        {layout.document.name: layout.boxes for layout in layouts}, names=["document"]
    )
    boxes = boxes.reset_index("document").reset_index(drop=True)
    write_csv(boxes, Path(folder, BOXES_FILE))
    return boxes


def typeset_all(documents: Sequence[Document], settings: StimulusSettings | None) -> list[Layout]:
    """Lay out every document, so that a fault shows before anything is written or recorded."""
    if not documents:
        raise InputError("There are no documents to show. Set `texts` in study.toml.")
    uses = Counter(document.name.casefold() for document in documents)
    for document in documents:
        if not _NAME.fullmatch(document.name):
            raise InputError(
                f"The document name {document.name!r} cannot stand in a file name and a tracker "
                "message. Rename it with up to 80 letters, digits, `_` and `-`."
            )
        if uses[document.name.casefold()] > 1:
            raise InputError(
                f"Two documents are named {document.name!r}, letter case aside. Rename one."
            )
    return [typeset(document, settings) for document in documents]


def draw_page(layout: Layout, page: int) -> Image.Image:
    """Return a page's picture: the text, a frame round each mention, and the empty slots."""
    settings = layout.settings
    picture = Image.new("RGB", (settings.width, settings.height), BACKGROUND)
    draw = ImageDraw.Draw(picture)
    for mark in layout.marks:
        for index, frame in enumerate(mark.frames):
            if frame.page == page:
                left, top, right, bottom = _corners(frame)
                edges = [(left, top, right, top), (left, bottom, right, bottom)]
                # A frame is open where its mention goes on in another line.
                edges += [(left, top, left, bottom)] * (index == 0)
                edges += [(right, top, right, bottom)] * (index == len(mark.frames) - 1)
                for edge in edges:
                    draw.line(edge, frame_colour(mark.level))
    for mark in layout.marks:
        if mark.slot.page == page:
            left, top, right, bottom = _corners(mark.slot)
            draw.rectangle((left, top, right, bottom + 1), SLOT, frame_colour(mark.level))
    font = load_font(settings.font or MONOSPACED, settings.font_size)
    for piece in layout.pieces:
        if piece.page == page:
            draw.text((piece.x, piece.y), piece.text, INK, font, anchor="lm")
    return picture


def frame_colour(level: int) -> tuple[int, int, int]:
    """Return the colour that ties a frame to its slot."""
    return FRAME_COLOURS[level % len(FRAME_COLOURS)]


def _corners(box: Box) -> tuple[int, int, int, int]:
    return box.left, box.top, box.right - 1, box.bottom - 1


def write_picture(picture: Image.Image, path: Path) -> None:
    """Write a page as PNG."""
    with atomic_path(path) as scratch:
        picture.save(scratch, "PNG", compress_level=3)


def interest_areas(layout: Layout, page: int) -> list[tuple[str, ...]]:
    """Return the fields of a page's interest areas. Their ids count through the document."""
    words = enumerate(zip(layout.words, layout.document.words, strict=True), 1)
    return [
        ("RECTANGLE", *map(str, (number, *box[1:])), label)
        for number, (box, label) in words
        if box.page == page
    ]


def interest_area_file(layout: Layout, page: int) -> str:
    """Return a page's `.ias` file."""
    return "".join("\t".join(fields) + "\n" for fields in interest_areas(layout, page))
