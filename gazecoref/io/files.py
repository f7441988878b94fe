"""Finds users' files, names their outputs, and reads them as bytes or text within a size limit."""

import codecs
import glob
import gzip
import io
import lzma
import math
import os
import re
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple
from unicodedata import normalize

import charset_normalizer

from gazecoref._util.spelling import as_on_disk
from gazecoref.errors import InputError, warn

StrPath = str | os.PathLike[str]

MAX_RECORDING_BYTES = 4 << 30
MAX_TABLE_BYTES = 1 << 30
MAX_TEXT_BYTES = 256 << 20
# Real files pack about 10 to 1. The ratio stops a packed file of zeros long before the size does.
MAX_PACKING_RATIO = 200
_ALWAYS_UNPACKED_BYTES = 64 << 20
CHUNK_BYTES = 1 << 20
PACKED_SUFFIXES = (".gz", ".xz")

_SYSTEM_NAMES = re.compile(r"~\$|thumbs\.db$|desktop\.ini$|__MACOSX$", re.IGNORECASE)
_NAMES_BY_ORIGIN = ["{stem}", "{stem}-{format}", "{stem}-{folder}", "{stem}-{folder}-{format}"]

_UNICODE = ("utf_8", "utf_16", "utf_32")
_WESTERN = ("cp1252", "latin_1")
_assumed: ContextVar[str | None] = ContextVar("assumed_encoding", default=None)
# Bytes that spell a letter or a quotation mark in UTF-8, and nothing that is typed in Windows-1252.
_UTF8_LETTER = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x89][\x80-\xbf]|\xef\xbb\xbf|\xf0\x9f[\x80-\xbf]{2}"
    rb"|(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}"
)
# What other code pages look like in Windows-1252: `£ukasz`, `Ïðèâåò`, the Mac's `ZoŽ` and `itÕs`.
_MISREAD = re.compile("[\x80-\x9f]|[£¥³¹¼¾][a-z]{3}|[a-z][³¹¿¾][a-z]|[À-ÿ]{5}|[a-z]{2}[ŽŠŸÕ]")
_GARBLED_UTF8 = re.compile("[ÂÃÐÑ][^\0-\x7fÀ-ÿ]|â€")


def format_suffix(path: StrPath) -> str:
    """Return the suffix that names a file's format, in lower case: `.edf` for `P1.EDF.gz`."""
    return _unpacked_name(path).suffix.lower()


def format_stem(path: StrPath) -> str:
    """Return a file's name without its format and packing: `P1` for `P1.EDF.gz`."""
    return Path(path).absolute().name if Path(path).is_dir() else _unpacked_name(path).stem


def _unpacked_name(path: StrPath) -> Path:
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in PACKED_SUFFIXES else name


def find_files(
    patterns: Iterable[StrPath],
    folder: Path = Path(),
    *,
    contents: Callable[[Path], list[Path]] = lambda path: [path],
) -> tuple[list[Path], list[StrPath]]:
    """Return each file that paths or wildcards name, once, and the patterns that gave none.

    Patterns start from `folder`. `contents` gives the files that a match stands for, such as the
    texts in a folder. A match without any is returned among the patterns.
    """
    files: dict[str, Path] = {}
    fruitless: list[StrPath] = []
    for pattern in patterns:
        tried = (_matches(folder, spelling) for spelling in spellings(os.fspath(pattern)))
        paths: list[Path] = next(filter(None, tried), [])
        if not paths:
            fruitless.append(pattern)
        for path in paths:
            found = contents(path)
            if not found:
                fruitless.append(path)
            for file in found:
                files.setdefault(os.path.realpath(file), file)
    return list(files.values()), fruitless


def files_in(folder: Path, suffixes: tuple[str, ...], pattern: str = "**/*") -> list[Path]:
    """Return a folder's files of some formats, without hidden ones and office programs' locks."""
    return [
        path
        for path in folder.glob(pattern)
        if format_suffix(path).endswith(suffixes)
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]


def natural_order(path: Path) -> list[str | int]:
    """Sort key that puts `P2` before `P10`."""
    parts = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def spellings(path: str) -> list[str]:
    """Return a path as written, then with its accents as macOS or other systems store them."""
    path = Path(os.path.expanduser(path)).as_posix()  # noqa: PTH111 (pathlib's raises for `~name`)
    return list(dict.fromkeys([path, normalize("NFC", path), normalize("NFD", path)]))


def _matches(folder: Path, pattern: str) -> list[Path]:
    """Return what a pattern matches from a folder, in any letter case, without hidden files."""
    if os.path.lexists(folder / pattern):
        return [folder / pattern]
    # Unlike Path.glob, this takes absolute patterns and leaves hidden files out.
    names = glob.glob(_in_any_case(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = (folder / name for name in names)
    return sorted((path for path in paths if not _SYSTEM_NAMES.match(path.name)), key=natural_order)


def _in_any_case(pattern: str) -> str:
    """Make the file name match as it does on Windows, so that `*.edf` finds `P1.EDF`."""
    folder, slash, name = pattern.rpartition("/")
    either = re.sub(
        r"\[[^\]]+\]|([A-Za-z])",
        lambda part: f"[{part[1].lower()}{part[1].upper()}]" if part[1] else part[0],
        name,
    )
    return folder + slash + either


def output_stems(files: Sequence[Path], *, by_origin: bool = False) -> list[str]:
    """Return each file's stem, changed where needed so that no two are one name on any disk.

    The first namesake keeps its stem, and the others are numbered from 2. With `by_origin` none
    keeps it: they gain their format or their folder, and a number only if that does not help.
    """
    stems = [format_stem(file) for file in files]
    names: dict[int, str] = {}
    taken: set[str] = set()

    def offer(row: int, name: str) -> None:
        if as_on_disk(name) not in taken:
            names[row] = name
            taken.add(as_on_disk(name))

    for form in _NAMES_BY_ORIGIN if by_origin else ["{stem}"]:
        tried = {row: _filled_in(form, file) for row, file in enumerate(files) if row not in names}
        uses = Counter(map(as_on_disk, tried.values()))
        for row, name in tried.items():
            if not by_origin or uses[as_on_disk(name)] == 1:
                offer(row, name)
    running = count(1)
    for row, stem in enumerate(stems):
        numbers = running if by_origin else count(2)
        while row not in names:
            offer(row, f"{stem}-{next(numbers)}")
    return [names[row] for row in range(len(files))]


def _filled_in(form: str, file: Path) -> str:
    kind = "parquet" if file.is_dir() else format_suffix(file).lstrip(".")
    return form.format(stem=format_stem(file), format=kind, folder=file.absolute().parent.name)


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
                        raise InputError(
                            f"{file}: unpacks to over {MAX_PACKING_RATIO} times its size, which "
                            "is the limit. Check that it is the right file, and unpack it yourself."
                        )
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
        "Check that it is the right one, or split it."
    )


class Decoded(NamedTuple):
    """Text, and the encoding in which it was read."""

    text: str
    encoding: str


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no text encoding."""
    try:
        "MSG".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{encoding!r} is no text encoding. Give a name such as utf-8, cp1250 or shift-jis."
        ) from error


@contextmanager
def assumed_encoding(encoding: str | None) -> Iterator[None]:
    """Within the block, read every text and table that is not Unicode in `encoding`, strictly.

    Parameters
    ----------
    encoding : str or None
        Python's name for it, such as `cp1250`. None reads the files as usual.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("polish.txt").write_text("[Łukasz]1 hurt [himself]1.", encoding="cp1250")
    >>> with gazecoref.io.assumed_encoding("cp1250"):
    ...     gazecoref.read_documents("polish.txt")[0].words[0]
    'Łukasz'
    """
    check_encoding(encoding)
    token = _assumed.set(encoding and codecs.lookup(encoding).name)
    try:
        yield
    finally:
        _assumed.reset(token)


def _first_fitting(data: bytes, encodings: list[str]) -> Decoded | None:
    """Return the text in an encoding that fits every byte, in Unicode if that does."""
    # Without samples to judge, the library cannot prefer a garbled text to valid UTF-8.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=encodings,
        steps=1,
        chunk_size=0,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else Decoded(str(match), match.encoding)


def decode(data: bytes, encoding: str | None = None, name: StrPath = "The recording") -> str:
    """Return a recording's messages, strictly in `encoding`, or else as UTF-8 or Windows-1252.

    Zero bytes separate the messages. They come from several programs, and a tracker may cut a long
    one inside a letter, so a recording that is UTF-8 only in part is read message by message.
    """
    if encoding:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            near = data[max(error.start - 20, 0) : error.end]
            raise InputError(
                f"{name}: has a message that is not {encoding}, at {near!r}. Name the right "
                "`encoding`, or none for UTF-8 and Windows-1252."
            ) from error
    decoded = _first_fitting(data, ["utf_8", *_WESTERN])
    assert decoded is not None  # Latin-1 has a letter for every byte.
    if decoded.encoding in _UNICODE:
        return decoded.text
    if b"\0" in data and _UTF8_LETTER.search(data):
        messages = data.split(b"\0")
        texts = {message: decode(message, name=name) for message in dict.fromkeys(messages)}
        return "\0".join(texts[message] for message in messages)
    if odd := _MISREAD.search(decoded.text) or _GARBLED_UTF8.search(decoded.text):
        example = _around(decoded.text, odd.start())
        warn(
            f"{name}: is not UTF-8, and was read as Windows-1252: {example!r}. If that is wrong, "
            "name its `encoding`."
        )
    return decoded.text


def file_text(data: bytes, path: StrPath) -> str:
    """Return the bytes of a text or table as text, with `\\n` for every kind of line end."""
    assumed = _assumed.get()
    decoded = _first_fitting(data, [*_UNICODE, assumed] if assumed else [*_UNICODE, *_WESTERN])
    if decoded is None:
        raise _misfit(data, str(assumed), path)
    text = decoded.text
    if "\0" in text:
        raise InputError(
            f"{path}: is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8."
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if decoded.encoding not in _UNICODE:
        _check_code_page(data, text, assumed, path)
    return text


def _check_code_page(data: bytes, text: str, assumed: str | None, path: StrPath) -> None:
    """A code page fits almost any bytes, so look for signs that it is the wrong one."""
    if assumed and not _is_mostly_utf8(data):
        return
    if assumed or _UTF8_LETTER.search(data):
        raise _misfit(data, "UTF-8, like the rest of the file", path, codec="utf-8")
    fix = 'save the file as UTF-8, or name its encoding in study.toml: encoding = "cp1250".'
    if odd := _MISREAD.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        raise InputError(
            f"{path}, line {line}: is not UTF-8, and as Windows-1252 it reads "
            f"{_around(text, odd.start())!r}. Please {fix}"
        )
    letter = re.search(r"[^\0-\x7f]", text)
    example = _around(text, letter.start() if letter else 0)
    warn(
        f"{path}: is not UTF-8, and was read as Windows-1252: {example!r}. If that is wrong, {fix}"
    )


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    stray = text.count("\N{REPLACEMENT CHARACTER}")
    return len(text) - len(text.encode("ascii", "ignore")) - stray > stray


def _around(text: str, place: int) -> str:
    before, after = text[max(place - 12, 0) : place], text[place : place + 12]
    return before.rpartition("\n")[2] + after.partition("\n")[0]


def _misfit(data: bytes, encoding: str, path: StrPath, codec: str | None = None) -> InputError:
    place = ""
    try:
        data.decode(codec or encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        place = f", line {line}"
    return InputError(
        f"{path}{place}: holds a character that is not {encoding}. Type it again and save the "
        "file as UTF-8, or name the right `encoding`."
    )


def read_text(path: StrPath, *, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a text file's content with `\\n` for every kind of line end."""
    return file_text(read_bytes(path, limit=limit), path)
