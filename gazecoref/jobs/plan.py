"""`plan`: simulates studies of several sizes on a study's own texts, before any is recorded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from gazecoref._util.parallel import tracked, working
from gazecoref._util.wording import counted, some
from gazecoref.collect.demo import DEMO_ANNOTATORS
from gazecoref.collect.session import study_procedure
from gazecoref.collect.settings import SimulationSettings
from gazecoref.collect.simulation import planning
from gazecoref.collect.simulation.laboratory import Laboratory
from gazecoref.core.document import Document
from gazecoref.core.origin import GazeSource, is_model_labelled
from gazecoref.coref.resolvers.suitability import check_suitable, refuse_training_texts
from gazecoref.coref.syntax.parsing import ensure_parsed
from gazecoref.errors import InputError, warn
from gazecoref.io.files import StrPath
from gazecoref.io.output import write_csv
from gazecoref.io.output_folder import OutputFolder, editable_origin
from gazecoref.jobs.experiment import recordings_so_far
from gazecoref.models import load_resolver
from gazecoref.report.planning import state_plan
from gazecoref.stats.inference import MIN_DOCUMENTS
from gazecoref.study.benchmarking import Model
from gazecoref.study.config.file import Study, load_study
from gazecoref.study.config.settings import StudySettings

FOLDER = "plan"
ANNOTATORS = (6, 14, 22)
SIGNALS = (2, 5)
STUDIES = 20
ID_READING = 0.8  # An annotator who has to type an id mostly reads it first.
_FILES = ("plan.csv", "session.csv", "plan.png")

_Counts = Annotated[set[Annotated[int, Field(ge=1, le=1000)]], Field(min_length=1)]


class _Designs(BaseModel):
    annotators: _Counts
    documents: _Counts
    signal: set[Annotated[float, Field(ge=0, le=100)]] = Field(min_length=1)
    studies: int = Field(ge=2)
    seed: int = Field(ge=0)


@dataclass(frozen=True, eq=False)
class Plan:
    """The tables of `plan.csv` and `session.csv`, what they say, and where they were written."""

    table: pd.DataFrame
    session: pd.DataFrame
    findings: list[str]
    folder: Path | None


@working("Planning")
def plan(
    study: StrPath | StudySettings,
    out: StrPath | None = None,
    *,
    annotators: int | Iterable[int] = ANNOTATORS,
    documents: int | Iterable[int] | None = None,
    signal: float | Iterable[float] = SIGNALS,
    studies: int = STUDIES,
    model: Model = "ranker",
    behaviour: SimulationSettings | None = None,
    seed: int = 0,
    write: bool = True,
    force: bool = False,
) -> Plan:
    """Simulate studies on the study's texts, to see how many annotators and texts it needs.

    The result has the DataFrames `table` and `session`, and `findings`. All of it is simulated.

    Parameters
    ----------
    study
        The study's folder, its `study.toml` or its settings. It needs texts with gold chains.
    out
        The folder for the tables and the figure; by default `plan` in the study.
    annotators, documents
        The numbers to try. By default all the texts are tried, and half of them.
    signal
        The percentages of look-backs that are aimed at an antecedent.
    studies
        How many to simulate for each combination. Four times as many halve the sampling error.
    model
        The resolver whose change in score is estimated.
    behaviour
        Your own simulated annotators, whose `hit_rate` is replaced. By default they have the
        demo's habits and the study's procedure.
    seed
        The same seed gives the same plan.
    write, force
        Whether to write files, and whether to replace those that were edited or are not ours.

    Examples
    --------
    >>> found = gazecoref.plan("gazecoref-demo", annotators=8, documents=10, signal=25, studies=2)
    >>> found.table[["annotators", "carries", "source"]]
       annotators  carries     source
    0           8    100.0  simulated
    """
    loaded = load_study(study)
    shown = loaded.documents()
    texts = _testable(loaded, shown)
    if documents is None:
        documents = [min(len(texts), max(MIN_DOCUMENTS, len(texts) // 2)), len(texts)]
    designs = _checked(
        annotators=_several(annotators),
        documents=_several(documents),
        signal=_several(signal),
        studies=studies,
        seed=seed,
    )
    sizes = sorted(designs.documents)
    if sizes[-1] > len(texts):
        raise InputError(
            f"{loaded.file}: has {counted(len(texts), 'text')} with gold chains, so a study of "
            f"{sizes[-1]} cannot be simulated. Add texts, or ask for fewer with --documents."
        )
    if write:
        folder = OutputFolder(out or loaded.folder / FOLDER, force=force)
        planned = dict.fromkeys(_FILES, editable_origin("plan", loaded.file, folder.path))
        folder.check(planned)

    resolver = load_resolver(model)
    texts = ensure_parsed(texts)
    refuse_training_texts([resolver], texts)
    check_suitable([resolver], texts)
    behaviour = behaviour or _usual_behaviour(loaded)
    settings = loaded.settings
    outcomes = planning.simulate_studies(
        texts,
        partial(
            Laboratory, resolvers=[resolver], gaze=settings.gaze, linking=settings.benchmark.linking
        ),
        behaviour,
        annotators=sorted(designs.annotators),
        sizes=sizes,
        signals=sorted(designs.signal),
        studies=designs.studies,
        seed=designs.seed,
    )
    total = len(designs.annotators) * len(sizes) * len(designs.signal) * designs.studies
    table = planning.summarise_studies(tracked(outcomes, "Simulating", total))
    source = GazeSource.SIMULATED.value
    table = table.assign(model=resolver.name, procedure=behaviour.procedure, source=source)
    table = planning.PLAN.conform(table)
    # A session shows the texts without gold chains too.
    session = planning.session_lengths(shown, sorted({*sizes, len(shown)}), settings.collect)
    session = planning.SESSION.conform(session.assign(source=source))
    findings = state_plan(table, session, model_labelled=any(map(is_model_labelled, texts)))
    if write:
        with folder.replacing(planned) as new:
            _write(table, session, new)
    return Plan(table, session, findings, folder.path if write else None)


def _several(values: float | Iterable[float]) -> list[float]:
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _checked(**choices: object) -> _Designs:
    try:
        return _Designs.model_validate(choices)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"`{first['loc'][0]}` cannot be {first['input']!r}. {first['msg']}."
        ) from None


def _testable(study: Study, texts: Sequence[Document]) -> list[Document]:
    """Return the texts that the verdict would rest on, in the benchmark's order."""
    if study.settings.task != "annotation":
        raise InputError(
            f'{study.file}: has task = "{study.settings.task}", and only annotators can be '
            'simulated, not readers. To plan an annotation study, set task = "annotation".'
        )
    unfit = [text.name for text in texts if text.chains is None or len(text.mentions) < 2]
    if len(unfit) == len(texts):
        raise InputError(
            f"{study.file}: no text has gold chains and two or more mentions. The simulated "
            "annotators and the verdict both need them. Give each mention a chain id, as in "
            "[Mara]1 said [she]1 would come."
        )
    if unfit:
        warn(
            f"{study.file}: the plan leaves out {counted(len(unfit), 'text')} without gold chains "
            f"or with fewer than two mentions, as the verdict would: {some(unfit)}."
        )
    return sorted((text for text in texts if text.name not in unfit), key=lambda text: text.name)


def _usual_behaviour(study: Study) -> SimulationSettings:
    settings = study.settings
    recorded = recordings_so_far(study)
    procedure = study_procedure(study.folder, settings.collect, recorded, settings.messages)
    return DEMO_ANNOTATORS.model_copy(update={"procedure": procedure, "id_reading": ID_READING})


def _write(table: pd.DataFrame, session: pd.DataFrame, folder: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, which would put off the progress bar.

    from gazecoref.plot.planning import chance_of_carries, expected_change

    write_csv(table, folder / "plan.csv")
    write_csv(session, folder / "session.csv")
    figure = Figure(figsize=(13, 4), layout="constrained")
    chance, hard, soft = figure.subplots(1, 3)
    chance_of_carries(table, ax=chance)
    expected_change(table, "gaze", ax=hard)
    expected_change(table, "soft", ax=soft)
    for ax in (chance, hard):
        ax.legend().remove()
    figure.savefig(folder / "plan.png", dpi=150)
