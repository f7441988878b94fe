"""Reads texts in any supported format."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gazecoref.document import Document
from gazecoref.errors import InputError
from gazecoref.io.bracketed import parse_bracketed
from gazecoref.io.conll import parse_conll
from gazecoref.io.conllu_reader import parse_conllu
from gazecoref.io.muc import parse_muc
from gazecoref.io.source import StrPath, format_stem, format_suffix, read_text, visible_files
from gazecoref.io.wildcards import matches
from gazecoref.spelling import as_on_disk

Paths = StrPath | Iterable[StrPath]

TEXT_SUFFIXES = (
    "conllu", "conll", "jsonlines", "jsonl", "sgml", "sgm", "txt", "key", "response",
)  # fmt: skip
_CONLL_BEGIN = re.compile(r"\n[ \t]*#[ \t]*begin document", re.IGNORECASE)
_CONLLU_ROW = re.compile(
    r"^ *1(?:(?:\t[^\t\n]+){9}\s*$|(?: +\S+){5} +(?:\d+|_)(?: +\S+){3} *$)", re.M
)
_SGML = re.compile(r"<(?:COREF\s|DOC[\s>])", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_OTHER_DOCUMENT = re.compile(r"\{\\rtf|%PDF-")
_HEAD_CHARACTERS = 1 << 16


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the search for reference cycles: tokens have none, and it doubles the time to read."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@without_collection()
def read_documents(paths: Paths, *, gold: bool = False) -> list[Document]:
    """Return the documents of files, folders or wildcards, without parsing them.

    CoNLL-U, CoNLL-2012, jsonlines, MUC's SGML and bracketed text are told apart by content.
    Of a resolver's jsonlines the predicted chains are read or, with `gold`, the true ones.
    """
    documents = []
    found_in: dict[str, Path] = {}
    for file in text_files(paths):
        for document in read_file(file, gold=gold):
            if document.name in found_in:
                raise InputError(
                    f"{file}: the document name {document.name!r} is also used in "
                    f"{found_in[document.name]}. Rename or remove one of the two."
                )
            found_in[document.name] = file
            documents.append(document)
    return documents


@without_collection()
def read_file(path: StrPath, *, gold: bool = False) -> list[Document]:
    """Return one file's documents."""
    text = read_text(path)
    if _OTHER_DOCUMENT.match(text):
        raise InputError(f"{path}: is RTF or PDF. Save it as plain text.")
    parse = _choose_parser(text[:_HEAD_CHARACTERS], format_suffix(path), gold)
    return parse(text, format_stem(path), str(path))


def _choose_parser(head: str, suffix: str, gold: bool) -> Callable[[str, str, str], list[Document]]:
    if _CONLL_BEGIN.search("\n" + head):
        return parse_conll
    if suffix == ".conllu" or _CONLLU_ROW.search(head):
        return parse_conllu
    if suffix in (".jsonlines", ".jsonl", ".json") or _JSON.match(head):
        from gazecoref.io.jsonlines import parse_jsonlines

        return partial(parse_jsonlines, gold=gold)
    if suffix in (".sgml", ".sgm") or _SGML.search(head):
        return parse_muc
    if suffix.endswith(("conll", ".key", ".response")):
        return parse_conll
    return lambda text, name, source: [parse_bracketed(text, name, source)]


def text_files(paths: Paths) -> list[Path]:
    """Return each file once. A folder gives its texts or, if it has none, its subfolders'."""
    files: dict[Path, Path] = {}
    given = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
    for path in (path for name in given for path in matches(Path(), str(name)) or [name]):
        found = _texts_in(path, "*") or _texts_in(path, "**/*") if path.is_dir() else [path]
        if not found:
            raise InputError(
                f"{path}: holds no file that ends in .{', .'.join(TEXT_SUFFIXES)}. "
                "Check the folder, or name the files themselves."
            )
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _texts_in(folder: Path, pattern: str) -> list[Path]:
    files = visible_files(folder, pattern)
    return sorted(file for file in files if format_suffix(file).endswith(TEXT_SUFFIXES))


def output_paths(files: Iterable[Path], folder: StrPath, suffix: str = ".conllu") -> list[Path]:
    """Return a path in `folder` for each file: its stem, numbered if that is already taken."""
    stems = [format_stem(file) for file in files]
    reserved = {as_on_disk(stem) for stem in stems}
    taken: set[str] = set()
    paths = []
    for stem in stems:
        name, copy = stem, 1
        while as_on_disk(name) in taken or (copy > 1 and as_on_disk(name) in reserved):
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(as_on_disk(name))
        paths.append(Path(folder, name + suffix))
    return paths
