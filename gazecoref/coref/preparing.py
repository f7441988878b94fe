"""Turns any supported text into parsed CoNLL-U."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.proposing import propose_mentions
from gazecoref.document import Document
from gazecoref.errors import InputError, warn
from gazecoref.io.bracketed import format_bracketed
from gazecoref.io.conllu import write_conllu
from gazecoref.io.output import check_folder, refuse_overwriting, write_text
from gazecoref.io.source import StrPath, format_stem, read_text
from gazecoref.io.texts import Paths, output_paths, read_file, text_files
from gazecoref.parallel import map_tasks


def prepare(paths: Paths, out: StrPath, *, entities: bool = True, jobs: int = 1) -> pd.DataFrame:
    """Write one file into `out` for each input, and return a row for each document.

    A text with no mention marked becomes a `.txt` file of proposed mentions, to be corrected and
    prepared again. Without `entities`, texts that have a parse get no named entities.
    """
    check_folder(out)
    files = text_files(paths)
    tasks = []
    for file, target in zip(files, output_paths(files, out), strict=True):
        documents = [_named_after(target, file, document) for document in read_file(file)]
        tasks.append((documents, target.with_suffix(".txt") if _unmarked(documents) else target))
    refuse_overwriting([target for _, target in tasks], files)
    work = [(documents, entities) for documents, _ in tasks]
    results = map_tasks(_annotate, work, description="Preparing", jobs=jobs)
    rows, corrected = [], []
    for documents, (given, target) in zip(results, tasks, strict=True):
        if not _unmarked(given):
            write_conllu(documents, target)
            _note_lack_of_mentions(documents, target)
        elif not _write_proposal(documents[0], target):
            corrected.append(str(target))
        rows += [_row(document, target, proposed=_unmarked(given)) for document in documents]
    if corrected:
        raise InputError(
            f"{', '.join(corrected)}: exists and may hold your corrections, so no new proposal was "
            "written. Prepare that file instead, or delete it to start again."
        )
    return pd.DataFrame(rows).astype({"chains": "Int64"} if rows else {})


def _named_after(target: Path, file: Path, document: Document) -> Document:
    """Keep apart the documents of two files with one stem."""
    if document.name != format_stem(file) or document.name == target.stem:
        return document
    warn(f"{file}: another input has the same name, so its document is called {target.stem}.")
    return replace(document, name=target.stem)


def _unmarked(documents: list[Document]) -> bool:
    """Whether this is plain text. A CoNLL-U file stays one, or it would lose its parse."""
    first, *others = documents
    return not (others or first.mentions or first.origin) and first.chains is None


def _annotate(task: tuple[list[Document], bool]) -> list[Document]:
    documents, entities = task
    parsed = ensure_parsed(documents, entities=entities)
    if _unmarked(documents):
        return [replace(propose_mentions(parsed[0]), metadata=documents[0].metadata)]
    return parsed


def _write_proposal(document: Document, target: Path) -> bool:
    """Write the file and return True, unless one is there that differs."""
    text = format_bracketed(document)
    if target.exists():
        return read_text(target) == text
    write_text(text, target)
    return True


def _note_lack_of_mentions(documents: list[Document], target: Path) -> None:
    if bare := [document.name for document in documents if not document.mentions]:
        warn(
            f"{target}: {len(bare)} document(s) have no mentions, first {bare[0]}. To have some "
            "proposed, prepare each as a file of plain text."
        )


def _row(document: Document, target: Path, *, proposed: bool) -> dict[str, object]:
    return {
        "document": document.name,
        "sentences": document.tokens[-1].sentence + 1,
        "tokens": len(document.tokens),
        "mentions": len(document.mentions),
        "chains": None if document.chains is None else len(set(document.chains)),
        "proposed": proposed,
        "file": str(target),
    }
