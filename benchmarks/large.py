"""Large inputs: one long text, and a table of five million fixations.

With the argument `reach`: what it costs a resolver to consider only some candidates.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import gazecoref
from benchmarks.timing import print_rows, process_usage
from gazecoref.collect.demo import DEMO_ANNOTATORS, demo_documents
from gazecoref.collect.simulation.recording import write_recording
from gazecoref.collect.simulation.scanpaths import participant_ids, simulate_scanpaths
from gazecoref.collect.stimulus.typesetting import typeset
from gazecoref.core import pairs
from gazecoref.core.document import Document, Mention, mention_order, number_chains
from gazecoref.coref.training.validation import conll_score
from gazecoref.gaze.textmap import map_text
from gazecoref.io.texts.conllu_writer import write_conllu
from harness.coreference_corpora import Corpora

READERS = 10
TOKENS_PER_MENTION = 4
WORDS, TEXTS, FIXATIONS_PER_TRIAL = 200, 50, 250


def long_text(length: int) -> Document:
    """Repeat the demo's texts, whose chains go on each time that they come round."""
    tokens, chains = [], {}
    for text in cycle(demo_documents()):
        start = len(tokens)
        if start >= length:
            break
        sentence, paragraph = (tokens[-1].sentence, tokens[-1].paragraph) if tokens else (-1, -1)
        tokens += [
            token._replace(
                sentence=token.sentence + sentence + 1,
                paragraph=token.paragraph + paragraph + 1,
                head=token.head + start if token.head >= 0 else -1,
            )
            for token in text.tokens
        ]
        for span, chain in zip(text.mentions, text.chains, strict=True):
            chains[Mention(span.first + start, span.last + start)] = (text.name, chain)
    for place in np.random.default_rng(0).permutation(len(tokens)).tolist():
        if len(chains) < length // TOKENS_PER_MENTION and tokens[place].upos in ("NOUN", "VERB"):
            chains.setdefault(Mention(place, place), place)
    mentions = sorted(chains, key=mention_order)[: length // TOKENS_PER_MENTION]
    return Document("long", tokens, mentions, number_chains(map(chains.get, mentions)))


def write_long_study(folder: Path, length: int, copies: int = 1) -> Path:
    text = long_text(length)
    texts = [replace(text, name=f"long{copy}") for copy in range(copies)]
    write_conllu(texts, folder / "long.conllu")
    words, pages = list(map(map_text, texts)), list(map(typeset, texts))
    for seed, reader in enumerate(participant_ids(READERS)):
        paths = simulate_scanpaths(texts, words, [reader], DEMO_ANNOTATORS, seed)
        write_recording(
            folder / f"{reader}.asc", paths, pages, DEMO_ANNOTATORS, seed, samples=False
        )
    (folder / "study.toml").write_text(
        'texts = "long.conllu"\nrecordings = "*.asc"\ntask = "annotation"\n'
    )
    return folder


def write_table_study(folder: Path, fixations: int) -> Path:
    """Write one table of made-up readers who mostly move on by a word or two."""
    random = np.random.default_rng(0)
    shape = (fixations // FIXATIONS_PER_TRIAL, FIXATIONS_PER_TRIAL)
    trial = np.repeat(np.arange(shape[0]), shape[1])
    steps = random.choice([-3, -1, 0, 1, 2], shape, p=[0.04, 0.08, 0.18, 0.45, 0.25])
    duration = random.integers(90, 350, shape)
    table = {
        "participant": pd.Categorical(trial // TEXTS).rename_categories("p{}".format),
        "document": pd.Categorical(trial % TEXTS).rename_categories("text{}".format),
        "start": ((duration + 30).cumsum(axis=1) - duration).ravel(),
        "duration": duration.ravel(),
        "word": steps.cumsum(axis=1).clip(1, WORDS).ravel(),
    }
    folder.mkdir(parents=True)
    pd.DataFrame(table).to_csv(folder / "fixations.csv", index=False)
    (folder / "study.toml").write_text('recordings = "fixations.csv"\ntask = "reading"\n')
    return folder


def row(size: str, command: str, *arguments: object) -> list[object]:
    usage = process_usage(sys.executable, "-m", "gazecoref", command, *arguments)
    return [f"`{command}`", size, usage.cpu_seconds, round(usage.peak_megabytes)]


def measure(scratch: Path) -> None:
    rows = []
    for length in (2_000, 20_000):
        study, size = write_long_study(scratch / str(length), length), f"{length:,} tokens"
        rows.append(row(size, "run", study))
        rows.append(row(size, "resolve", study / "long.conllu", "--out", study / "resolved"))
    study = write_table_study(scratch / "table", 5_000_000)
    rows.append(row("5 million fixations", "profile", study))
    print_rows(["Command", "Input", "CPU s", "Peak MB"], rows)


def cost_of_reach() -> None:
    """LitBank's excerpts are not long, so the rule is forced on them, also with a shorter reach."""
    texts = Corpora().litbank("dev") + Corpora().litbank("test")
    ranker = gazecoref.load_model("ranker")
    rows = [["all", f"{conll_score(ranker, texts):.2f}"]]
    for reach in (pairs.REACH, 30):
        with patch.multiple(pairs, LONG_TEXT=0, REACH=reach):
            rows.append([reach, f"{conll_score(ranker, texts):.2f}"])
    print(f"{np.mean([len(text.mentions) for text in texts]):.0f} mentions per text:\n")
    print_rows(["Near candidates", "CoNLL"], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["reach"]:
        cost_of_reach()
    else:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder))
