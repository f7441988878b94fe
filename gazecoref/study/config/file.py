"""Reads `study.toml`, and says in plain words what is wrong with one."""

import re
import tomllib
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gazecoref._util.settings import explained, root_faults
from gazecoref._util.spelling import composed
from gazecoref.core.document import Document
from gazecoref.core.items import ItemTable
from gazecoref.errors import InputError
from gazecoref.io.files import StrPath, assumed_encoding, read_text, spellings
from gazecoref.io.tables.items import read_items
from gazecoref.io.texts.reader import read_documents, text_files
from gazecoref.study.config.inputs import matching_paths
from gazecoref.study.config.settings import COLUMN_KEYS, StudySettings
from gazecoref.study.config.template import STUDY_FILE
from gazecoref.study.output.folder import is_in_corpus

_NO_FILE = Path("StudySettings")  # Stands for the file in messages, and lies in the working folder.
MAX_STUDY_BYTES = 1 << 20


@dataclass(frozen=True)
class Study:
    """A study's settings, and the file that its paths are relative to."""

    file: Path
    settings: StudySettings

    @property
    def folder(self) -> Path:
        return self.file.parent

    def path(self, written: str | None) -> Path | None:
        if written is None:
            return None
        paths = [self.folder / spelling for spelling in spellings(written)]
        return next(filter(Path.exists, paths), paths[0])

    def text_files(self) -> list[Path]:
        patterns = self.settings.texts or ()
        files = text_files(matching_paths(self.file, "texts", patterns))
        # A wide pattern also matches the annotators' copies of the texts, in earlier results.
        return [file for file in files if not is_in_corpus(file)] or files

    def items(self) -> ItemTable | None:
        """Return the study's items table, if it has one."""
        if (path := self.path(self.settings.items)) is None:
            return None
        if self.settings.texts or self.settings.measures.regions:
            raise InputError(
                f"{self.file}: `items` takes the place of `texts` and of `regions` under "
                "[measures]. Remove those, and mark regions in the items as {name: words}."
            )
        with assumed_encoding(self.settings.encoding):
            return read_items(path)

    def documents(self) -> list[Document]:
        """Return the study's texts."""
        if items := self.items():
            return list(items.documents.values())
        if self.settings.texts is None:
            raise InputError(
                f'{self.file}: names no texts, which this needs. Add: texts = "texts/*.conllu"'
            )
        with assumed_encoding(self.settings.encoding):
            documents = read_documents(self.text_files(), gold=True)
        return [replace(d, name=composed(d.name)) for d in documents]


def load_study(study: StrPath | StudySettings) -> Study:
    """Read a study, given as its folder, as its TOML file or as its settings."""
    if isinstance(study, StudySettings):
        return Study(_NO_FILE, study)
    file = Path(study, STUDY_FILE) if Path(study).is_dir() else Path(study)
    if not file.exists():
        raise InputError(f"{file}: does not exist. Check the path, or run `gazecoref init`.")
    text = read_text(file, limit=MAX_STUDY_BYTES)
    try:
        values = _in_lower_case(tomllib.loads(text), StudySettings, file)
        return Study(file, StudySettings.model_validate(values))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{file}: is not valid TOML: {error}. Write key = "value" with straight quotes, '
            "true and false in lower case, / between folders, patterns in 'single quotes', "
            "and # before a comment."
        ) from error
    except ValidationError as error:
        messages = (_explained(fault, file, text) for fault in root_faults(error))
        raise InputError("\n".join(messages)) from error


def _tables(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    kinds = {name: field.annotation for name, field in model.model_fields.items()}
    return {n: k for n, k in kinds.items() if isinstance(k, type) and issubclass(k, BaseModel)}


def _in_lower_case(values: dict[str, Any], model: type[BaseModel], file: Path) -> dict[str, Any]:
    """Letter case matters neither in keys nor in fixed words, and one item needs no brackets."""
    plain: dict[str, Any] = {}
    for written, value in values.items():
        key = written.lower()
        if key in plain:
            raise InputError(f"{file}: has the key {key} twice, in different case. Keep one.")
        field = model.model_fields.get(key)
        if isinstance(value, dict) and key in _tables(model):
            value = _in_lower_case(value, _tables(model)[key], file)
        elif field and isinstance(value, str) and get_origin(field.annotation) is Literal:
            choices = {str(choice).lower(): choice for choice in get_args(field.annotation)}
            value = choices.get(value.strip().lower(), value)
        elif field and get_origin(field.annotation) is tuple and isinstance(value, str | int):
            value = [value]
        elif key in COLUMN_KEYS and isinstance(value, dict):
            value = {name.lower(): heading for name, heading in value.items()}
        plain[key] = value
    return plain


def _explained(fault: ErrorDetails, file: Path, text: str) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    *table, key = keys[:2]
    name = f"`{key}` in [{table[0]}]" if table else f"`{key}`"
    heading = re.search(rf"^\s*\[\s*{table[0]}\s*\]", text, re.M | re.I) if table else None
    written = re.compile(rf"^[ \t]*\[?{re.escape(key)}\b", re.M | re.I)
    found = written.search(text, heading.end() if heading else 0)
    line = text.count("\n", 0, found.start()) + 1 if found else None
    place = f"{file}, line {line}" if line else str(file)
    if len(keys) > 2 and fault["type"] in ("extra_forbidden", "missing"):
        return f"{place}: {explained(fault, StudySettings)}"
    if fault["type"] == "extra_forbidden":
        return f"{place}: {name} is not a known key. {_suggestion(key, ''.join(table))}"
    if key in ("origin", "offset") and table == ["layout"]:
        return f"{place}: {name} must be two numbers of pixels, as in {key} = [100, 50]."
    if fault["type"] == "missing":
        return f'{file}: lacks {name}. Above the first [table], add: {key} = "{key}/*"'
    if fault["type"] == "value_error":
        is_table = not table and key in (*COLUMN_KEYS, *_tables(StudySettings))
        return f"{place}: {f'[{key}]' if is_table else name} {fault['ctx']['error']}."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{place}: {name} is a table. Write [{key}] on a line, and its keys below it."
    return f"{place}: {name} is {fault['input']!r}. {fault['msg']}."


def _suggestion(key: str, table: str) -> str:
    models: dict[str, type[BaseModel]] = {"": StudySettings, **_tables(StudySettings)}
    here = list(models[table].model_fields)
    homes = {name: home for home, model in reversed(models.items()) for name in model.model_fields}
    close = get_close_matches(key, homes if key in homes else here, n=1)
    for name in close or get_close_matches(key, homes, n=1):
        if name in here:
            return f"Did you mean `{name}`?"
        home = f"under [{homes[name]}]" if homes[name] else "above the first [table]"
        return f"Did you mean `{name}`? It belongs {home}."
    return f"The keys here are {', '.join(here)}."
