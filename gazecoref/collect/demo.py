"""A small study to try the package on: made-up news texts and simulated annotators."""

from pathlib import Path

from gazecoref._util.parallel import tracked
from gazecoref.collect.session import counterbalanced_order
from gazecoref.collect.settings import SimulationSettings
from gazecoref.collect.simulation.recording import write_recording
from gazecoref.collect.simulation.scanpaths import participant_ids, simulate_scanpaths
from gazecoref.collect.stimulus.typesetting import typeset
from gazecoref.core.document import Document
from gazecoref.errors import InputError
from gazecoref.gaze.textmap import map_text
from gazecoref.io.files import StrPath
from gazecoref.io.output import write_text
from gazecoref.io.output_folder import Origin, OutputFolder
from gazecoref.io.texts.conllu_writer import write_conllu
from gazecoref.io.texts.reader import read_documents

__all__ = ["demo_documents", "write_demo"]

TEXTS = Path(__file__).with_name("texts")
PARSED = TEXTS / "demo.conllu"
# A modest signal among ordinary habits, from annotators who differ and share some errors.
DEMO_ANNOTATORS = SimulationSettings(
    procedure="guided",
    hit_rate=0.1,
    habits={"repeated-word": 0.15, "like-to-like": 0.1, "subjects": 0.1},
    habit_spread=0.3,
    shared_errors=0.3,
)
_ORIGIN = Origin("demo", "the demo texts", content="shipped")
_MARK = "# The gazecoref demo. Its gaze is simulated and its chains are model-labelled:\n"
_STUDY = (
    _MARK
    + """\
# its results show how the package works, and are no evidence about readers.
# `gazecoref demo` writes this folder afresh, so start your own study with `gazecoref init`.
texts = "texts/*.conllu"
recordings = "recordings/*.asc"
task = "annotation"
"""
)


def demo_documents() -> list[Document]:
    """Return the 22 parsed demo texts. A language model wrote them and labelled their chains.

    Examples
    --------
    >>> len(gazecoref.collect.demo.demo_documents())
    22
    """
    return read_documents(PARSED)


def write_demo(
    folder: StrPath,
    participants: int = 6,
    *,
    samples: bool = True,
    settings: SimulationSettings | None = None,
    seed: int = 0,
    force: bool = False,
) -> Path:
    """Write study.toml, texts/ and recordings/, an ASC file per participant. Returns the folder.

    Parameters
    ----------
    folder
        A folder that is new, empty or an earlier demo whose files are unchanged.
    participants
        How many annotators to simulate.
    samples
        Whether the recordings hold samples as well as events: 28 MB each instead of 1 MB.
    settings
        How the simulated annotators behave. By default: the guided procedure, a modest signal.
    seed
        The same seed gives the same files.
    force
        Write into any folder, and replace files that were edited.

    Examples
    --------
    >>> folder = gazecoref.collect.demo.write_demo("tiny", participants=1, samples=False)
    >>> [path.name for path in folder.glob("recordings/*.asc")]
    ['sim01.asc']
    """
    folder, settings = Path(folder), settings or DEMO_ANNOTATORS
    if participants < 1:
        raise InputError(f"A demo needs at least one participant, not {participants}.")
    if not force:
        _refuse_other_work(folder)
    output = OutputFolder(folder, force=force)
    # A larger demo's recordings would be analysed with the new ones.
    simulated = [f"recordings/{path.name}" for path in folder.glob("recordings/sim[0-9]*.asc")]
    planned = {**dict.fromkeys(simulated, _ORIGIN), **output.written_by(_ORIGIN)}
    output.check(planned)
    with output.replacing(planned, others=_ORIGIN) as new:
        write_simulated_study(new, demo_documents(), participants, settings, seed, samples=samples)
    return folder


def write_simulated_study(
    folder: Path,
    documents: list[Document],
    participants: int,
    settings: SimulationSettings,
    seed: int,
    *,
    samples: bool,
) -> None:
    write_text(_STUDY, folder / "study.toml")
    for document in documents:
        write_conllu(document, folder / "texts" / f"{document.name}.conllu")

    texts = [(document, map_text(document), typeset(document)) for document in documents]
    simulated = tracked(participant_ids(participants), "Simulating", participants)
    for number, participant in enumerate(simulated, 1):
        order = counterbalanced_order(len(texts), number)
        shown, text_maps, stimuli = zip(*(texts[place] for place in order), strict=True)
        scanpaths = simulate_scanpaths(shown, text_maps, [participant], settings, (seed, number, 1))
        path = folder / "recordings" / f"{participant}.asc"
        write_recording(path, scanpaths, stimuli, settings, (seed, number, 2), samples=samples)


def _refuse_other_work(folder: Path) -> None:
    study = folder / "study.toml"
    is_demo = study.is_file() and study.read_bytes().startswith(_MARK.strip().encode())
    if not is_demo and folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise InputError(
            f"{folder}: already holds something other than the demo. Name a new or empty folder."
        )
