"""Turns any supported text into parsed CoNLL-U."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazecoref._util.parallel import cores, map_tasks, working
from gazecoref.core.document import Document
from gazecoref.coref.syntax.parsing import ensure_parsed
from gazecoref.errors import InputError, warn
from gazecoref.io.files import StrPath, format_stem
from gazecoref.io.output import refuse_overwriting, write_text
from gazecoref.io.output_folder import Origin, OutputFolder, editable_origin
from gazecoref.io.texts.bracketed import format_bracketed
from gazecoref.io.texts.conllu_writer import write_conllu
from gazecoref.io.texts.reader import Paths, output_paths, read_file, text_files
from gazecoref.jobs.mentions import load_detector, with_found_mentions


@working("Preparing")
def prepare(
    paths: Paths, out: StrPath, *, entities: bool = True, jobs: int = 1, force: bool = False
) -> pd.DataFrame:
    """Write one file into `out` for each input, and return a row for each document.

    A text with mentions becomes parsed CoNLL-U. A text with no mention marked becomes a `.txt` file
    of proposed mentions, to be corrected and prepared again.

    Parameters
    ----------
    paths
        Files or folders of texts, in any format that `read_documents` reads.
    out
        The folder to write to.
    entities
        Whether texts that have a parse already get named entities too.
    jobs
        How many files are parsed at once.
    force
        Also replace files in `out` that were edited or were not prepared from these texts.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("story.txt").write_text("The nurse left because she was tired.")
    >>> gazecoref.prepare("story.txt", "prepared")[["document", "mentions", "proposed"]]
      document  mentions  proposed
    0    story         2      True
    """
    files = text_files(paths)
    folder = OutputFolder(out, force=force, inputs=files)
    tasks = []
    for file, target in zip(files, output_paths(files, out), strict=True):
        documents = [_named_after(target, file, document) for document in read_file(file)]
        tasks.append((documents, target.with_suffix(".txt") if _unmarked(documents) else target))
    refuse_overwriting([target for _, target in tasks], files)
    origins = {
        target: editable_origin("prepare", file, folder.path)
        for file, (_, target) in zip(files, tasks, strict=True)
    }
    planned = {target.name: origins[target] for given, target in tasks if not _unmarked(given)}
    folder.check(planned)
    work = [(documents, entities) for documents, _ in tasks]
    with cores(jobs):
        results = list(map_tasks(_annotate, work, description="Parsing"))
    with folder.replacing(planned) as new:
        for documents, (_, target) in zip(results, tasks, strict=True):
            if target.name in planned:
                write_conllu(documents, new / target.name)
    rows, corrected = [], []
    for documents, (given, target) in zip(results, tasks, strict=True):
        if not _unmarked(given):
            _note_lack_of_mentions(documents, target)
        elif not _write_proposal(documents[0], folder, target.name, origins[target]):
            corrected.append(str(target))
        rows += [_row(document, target, proposed=_unmarked(given)) for document in documents]
    if corrected:
        raise InputError(
            f"{', '.join(corrected)}: exists and may hold your corrections, so no new proposal was "
            "written. Prepare that file instead, or add --force (force=True) to start again."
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
    if _unmarked(documents):
        proposal = with_found_mentions(documents[0], load_detector())
        return [replace(proposal, metadata=documents[0].metadata)]
    return ensure_parsed(documents, entities=entities)


def _write_proposal(document: Document, folder: OutputFolder, name: str, origin: Origin) -> bool:
    """Return whether it was written. Editing a proposal is usual, and holds up no other text."""
    text = format_bracketed(document)
    try:
        with folder.replacing({name: origin}) as new:
            write_text(text, new / name)
    except InputError:
        return False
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
