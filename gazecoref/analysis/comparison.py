"""Scores each resolver with and without gaze, beside the controls that gaze has to beat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gazecoref._util.arrays import Flags, Floats, Integers
from gazecoref._util.parallel import at_once, working
from gazecoref.analysis import pruners
from gazecoref.analysis.annotators import answer_scores
from gazecoref.analysis.curve import curve_table
from gazecoref.analysis.expected import Expectation, shipped_ranker_among
from gazecoref.analysis.links import change_table, link_table
from gazecoref.analysis.look_test import Evidence, looks_at
from gazecoref.analysis.pruners import keep_likely
from gazecoref.analysis.scores import pruning_table, score_table
from gazecoref.analysis.settings import BenchmarkSettings, Pruner
from gazecoref.analysis.soft import SoftPruner, SoftResult
from gazecoref.analysis.study_pairs import StudyPairs
from gazecoref.analysis.systems import (
    System,
    choose_antecedents,
    metric_sums,
    score_systems,
    with_far_links,
)
from gazecoref.core.document import Document, refuse_repeated_names
from gazecoref.core.origin import is_model_labelled
from gazecoref.core.pairs import LONG_TEXT, REACH
from gazecoref.coref.resolvers.base import Baseline, Resolver, Trained, as_resolver
from gazecoref.coref.resolvers.suitability import check_suitable, refuse_training_texts
from gazecoref.coref.syntax.parsing import ensure_parsed
from gazecoref.coref.training.validation import conll_score
from gazecoref.errors import InputError, warn
from gazecoref.gaze.looks import Looks
from gazecoref.gaze.settings import Task
from gazecoref.gaze.textmap import TextMap, map_text
from gazecoref.stats import inference

SCORED = "scored"
NO_GOLD = "no gold chains"
NO_PAIRS = "fewer than two mentions"
NO_WINDOW = "nobody has a window in it"
LINKED: tuple[Pruner, ...] = ("none", "gaze", "soft")


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Mapping[str, pd.DataFrame]):
    """What `benchmark` found: a mapping of tables by name, and the conclusions.

    Parameters
    ----------
    tables
        The tables that `gazecoref.run` writes under the same names.
    source, task
        Those of the looks, which the wording of `findings` depends on.

    Examples
    --------
    >>> tables = gazecoref.run("gazecoref-demo", models=["baseline"], write=False)
    >>> gazecoref.analysis.Benchmark({"look_test": tables["look_test"]}).source
    'eye tracker'
    """

    tables: dict[str, pd.DataFrame]
    source: str = "eye tracker"
    task: Task = "annotation"

    @property
    def findings(self) -> list[str]:
        """The conclusions in plain sentences, with every caution that must go with them."""
        from gazecoref.report.findings import state_findings

        return state_findings(self.tables, self.source, self.task)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        return "\n".join([f"Benchmark({', '.join(self)})", *self.findings])


@working("Benchmarking")
def benchmark(
    texts: Sequence[Document],
    looks: Looks,
    models: Sequence[Resolver | Trained[Resolver]],
    settings: BenchmarkSettings | None = None,
) -> Benchmark:
    """Score each model with and without gaze, beside the controls that gaze has to beat.

    Only texts with gold chains and a window are scored, and the `documents` table gives each one's
    status. Those that lack only the gold chains still get `links`.

    Parameters
    ----------
    texts
        The documents in which the looks were found. Those without a parse are parsed.
    looks
        What `gazecoref.gaze.find_looks` returned.
    models
        Resolvers, as `load_model` or `train` returns them. None may have been fitted to the texts.
    settings
        The pruners, the linking rule and the seed. Its `models` is only for a study.

    Examples
    --------
    >>> from gazecoref import analysis, collect, gaze
    >>> texts = collect.demo.demo_documents()[:2]
    >>> maps = [gaze.textmap.map_text(text) for text in texts]
    >>> looks = gaze.looks.find_looks(*collect.simulation.simulate_scanpaths(texts, maps, 3), maps)
    >>> result = analysis.benchmark(texts, looks, [gazecoref.load_model("ranker")])
    >>> result["benchmark"]["pruner"].tolist()
    ['none', 'gaze', 'shuffled', 'recency', 'votes', 'oracle']
    """
    settings = settings or BenchmarkSettings()
    resolvers = [as_resolver(model) for model in models]
    _check_names("models", [resolver.name for resolver in resolvers])
    _check_names("documents", [text.name for text in texts])
    documents = ensure_parsed(texts)
    refuse_training_texts(resolvers, documents)
    check_suitable(resolvers, documents)
    # In order of name, so that the order of the files changes no seeded draw.
    documents = sorted(documents, key=lambda document: document.name)
    statuses = _document_table(documents, looks.windows)
    scored = list(compress(documents, statuses["status"] == SCORED))
    unscored = list(compress(documents, statuses["status"] == NO_GOLD))
    if not scored and not unscored:
        raise InputError(
            "No participant has a window in a document with two or more mentions, so there is "
            "nothing to prune with. See the status column of windows.csv, from `gazecoref profile`."
        )
    # The matrices are too small to gain from threads, whose number would change the rounding.
    with threadpool_limits(1, "blas"):
        tables = _score(StudyPairs(scored), looks, resolvers, settings) if scored else {}
        if unscored:
            links = _link(StudyPairs(unscored), looks, resolvers, settings)
            tables["links"] = pd.concat([tables.get("links"), links], ignore_index=True)
    tables["documents"] = statuses
    return Benchmark(tables, looks.source, looks.task)


@working("Testing the looks")
def verdict(texts: Sequence[Document], looks: Looks, *, seed: int = 0) -> pd.DataFrame:
    """Test whether the looks carry coreference, without scoring any model.

    Returns the one row of the `look_test` table, whose `verdict` is `carries`,
    `may-copy-answers`, `explained-by-text`, `no-evidence` or `too-little-data`.

    Parameters
    ----------
    texts
        The documents in which the looks were found. Only those with gold chains count.
    looks
        What `gazecoref.gaze.find_looks` returned.
    seed
        Seeds the resampling behind the intervals. The verdict does not depend on it.

    Examples
    --------
    >>> from gazecoref import analysis, collect, gaze
    >>> texts = collect.demo.demo_documents()[:2]
    >>> maps = [gaze.textmap.map_text(text) for text in texts]
    >>> looks = gaze.looks.find_looks(*collect.simulation.simulate_scanpaths(texts, maps, 3), maps)
    >>> analysis.verdict(texts, looks)["verdict"].item()
    'too-little-data'
    """
    _check_names("documents", [text.name for text in texts])
    documents = sorted(ensure_parsed(texts), key=lambda document: document.name)
    statuses = _document_table(documents, looks.windows)["status"]
    if SCORED not in set(statuses):
        raise InputError(
            "No document has gold chains, two or more mentions and a window, so there is nothing "
            "to test. Give each mention a chain id, and see the status column of the windows."
        )
    evidence = _evidence(StudyPairs(list(compress(documents, statuses == SCORED))), looks)
    return evidence.tables(inference.resample(len(evidence.pairs.documents), seed))["look_test"]


def _evidence(pairs: StudyPairs, looks: Looks, ranker: System | None = None) -> Evidence:
    text_maps = {document.name: _text_map(document, looks) for document in pairs.documents}
    evidence = Evidence(Expectation(pairs, text_maps, ranker), looks)
    total = int(evidence.all_looks.profiles["count"].sum())
    if far := total - int(evidence.counts.sum()):
        warn(
            f"The look test leaves out {far:,} of {total:,} look-backs, which go further back than "
            f"{REACH} mentions in a text of over {LONG_TEXT:,}. They still count for pruning."
        )
    return evidence


def _text_map(document: Document, looks: Looks) -> TextMap:
    """Return the words as they were shown or, if the looks do not say, the document's own."""
    shown = looks.text_maps.get(document.name) or map_text(document)
    if len(shown.first_word) != len(document.mentions):
        raise InputError(
            f"{document.name}: has {len(document.mentions)} mentions, but had "
            f"{len(shown.first_word)} when the looks were found. Find them again with this text."
        )
    return shown


def _check_names(what: str, names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"There are no {what} to benchmark.")
    refuse_repeated_names(names, what)


def _document_table(documents: Sequence[Document], windows: pd.DataFrame) -> pd.DataFrame:
    opened = windows[windows["status"] == "ok"]
    readers = opened.groupby("document", observed=True)["participant"].nunique().to_dict()

    def status(document: Document) -> str:
        if len(document.mentions) < 2:
            return NO_PAIRS
        if document.name not in readers:
            return NO_WINDOW
        return NO_GOLD if document.chains is None else SCORED

    return pd.DataFrame(
        [
            (d.name, readers.get(d.name, 0), len(d.mentions), status(d), is_model_labelled(d))
            for d in documents
        ],
        columns=["document", "participants", "mentions", "status", "model_labelled"],
    )


def _link(
    pairs: StudyPairs, looks: Looks, resolvers: Sequence[Resolver], settings: BenchmarkSettings
) -> pd.DataFrame:
    profiles = looks_at(pairs, looks).profiles
    pairs, systems = with_far_links(
        pairs, profiles, score_systems(pairs, resolvers, settings.linking)
    )
    by_gaze = keep_likely(pairs, pairs.counts(profiles))
    kept = np.stack([np.ones_like(by_gaze), by_gaze])
    links = {
        (system.name, pruner): antecedents
        for system in systems
        for pruner, antecedents in zip(
            LINKED, choose_antecedents(pairs, system, kept), strict=False
        )
    }
    return link_table(pairs, links)


def _score(
    pairs: StudyPairs, looks: Looks, resolvers: Sequence[Resolver], settings: BenchmarkSettings
) -> dict[str, pd.DataFrame]:
    systems = score_systems(pairs, resolvers, settings.linking)
    evidence = _evidence(pairs, looks, shipped_ranker_among(resolvers, systems))
    looks, counts = evidence.all_looks, evidence.counts
    expected = evidence.expectation.fit(counts, evidence.expectation.text_margins)
    linkable, linking = with_far_links(pairs, looks.profiles, systems)
    all_counts = linkable.counts(looks.profiles)
    kept = _prune(linkable, all_counts, linkable.from_near(expected), looks.answers, settings)
    chosen = {
        pruner: [choose_antecedents(linkable, system, draws) for system in linking]
        for pruner, draws in kept.items()
    }
    extras = {}
    curve, softened = at_once(
        partial(curve_table, evidence, linkable, looks.profiles, expected, linking, settings),
        lambda: _soften(evidence, systems, settings),
    )
    if softened:
        chosen["soft"] = [result.soft for result in softened]
        chosen["refit"] = [result.refit for result in softened]
        extras["soft"] = pd.concat([result.folds for result in softened], ignore_index=True)
    if curve is not None:
        extras["curve"] = curve

    sums = {
        pruner: np.array([metric_sums(pairs, draws).mean(axis=0) for draws in by_system])
        for pruner, by_system in chosen.items()
    }
    samples = inference.resample(len(pairs.documents), settings.seed)
    scores = score_table([system.name for system in systems], sums, samples)
    links = {
        (system.name, pruner): chosen[pruner][row][0]
        for row, system in enumerate(systems)
        for pruner in LINKED
        if pruner in chosen
    }
    near_kept: dict[Pruner, Flags] = {
        p: draws[:, linkable.near] for p, draws in kept.items() if p != "none"
    }
    if len(looks.answers) and looks.task == "annotation":
        extras["answer_scores"] = answer_scores(pairs, looks.answers)
    return {
        "benchmark": scores,
        "baseline": pd.DataFrame({"conll": [conll_score(Baseline(), pairs.documents)]}),
        "pruning": pruning_table(pairs, near_kept),
        **evidence.tables(samples),
        "changes": change_table(pairs, links),
        "links": link_table(pairs, links),
        "expected": pairs.table(
            count=counts,
            expected=evidence.plain_expected,
            coreferent=pairs.coreferent,
            text_expected=expected,
            guarded_count=evidence.guarded_counts.astype(np.int64),
            guarded_expected=evidence.guarded_expected,
        ),
        **extras,
    }


def _soften(
    evidence: Evidence, systems: Sequence[System], settings: BenchmarkSettings
) -> list[SoftResult]:
    if "soft" not in settings.pruners or len(evidence.pairs.documents) < inference.MIN_DOCUMENTS:
        return []
    soft = SoftPruner(evidence, settings.seed)
    return [soft.apply(system) for system in systems]


def _prune(
    pairs: StudyPairs,
    counts: Integers,
    expected: Floats,
    answers: pd.DataFrame,
    settings: BenchmarkSettings,
) -> dict[Pruner, Flags]:
    """Return what each pruner that drops pairs keeps [draws, pairs]."""
    by_gaze = keep_likely(pairs, counts)
    random = np.random.default_rng(settings.seed)
    kept: dict[Pruner, Flags] = {
        "none": np.ones_like(by_gaze),
        "gaze": by_gaze,
        "shuffled": pruners.keep_shuffled(pairs, counts, expected, random),
    }
    if "recency" in settings.pruners:
        kept["recency"] = pruners.keep_nearest(pairs, by_gaze)
    if "votes" in settings.pruners and len(answers):
        kept["votes"] = pruners.keep_voted(pairs, answers)
    if "oracle" in settings.pruners:
        kept["oracle"] = pairs.coreferent
    return {pruner: np.atleast_2d(draws) for pruner, draws in kept.items()}
