"""Starts a study from the commented template, without loading the libraries that run one."""

from pathlib import Path

from gazecoref.errors import InputError
from gazecoref.io.files import StrPath
from gazecoref.io.output import write_text

STUDY_FILE = "study.toml"
_TEMPLATE = Path(__file__).with_name("template.toml")


def init(folder: StrPath, *, force: bool = False) -> Path:
    """Write a commented `study.toml` into a folder, with folders for its texts and recordings.

    Parameters
    ----------
    folder
        The new study's folder, which is made if need be.
    force
        Replace a `study.toml` that is there.

    Examples
    --------
    >>> gazecoref.init("my-study").name
    'study.toml'
    """
    file = Path(folder, STUDY_FILE)
    if file.exists() and not force:
        raise InputError(f"{file}: exists already. Edit it, name another folder, or add --force.")
    write_text(_TEMPLATE.read_text(encoding="utf-8"), file)
    for name in ("texts", "recordings"):
        Path(folder, name).mkdir(exist_ok=True)
    return file
