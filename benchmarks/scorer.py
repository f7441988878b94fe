"""Scores 263 documents beside scorch: python -m benchmarks.scorer.

The files are CoNLL-2012, the one format that both read. scorch's command takes only its own JSON,
so its process is a script that calls its reader and its metrics.
"""

import random
import sys
import tempfile
import warnings
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from scorch.main import METRICS

from benchmarks.timing import SHARED, cpu_seconds, print_rows, process_usage
from gazecoref.core.document import Document
from gazecoref.io.texts.reader import read_documents
from gazecoref.jobs.score import score

SCORCH_ON_FILES = """
from scorch.conll import parse_file
from scorch.main import METRICS
def read(path):
    with open(path, encoding="utf-8") as lines:
        return [[set(c) for c in chains.values() if c] for _, chains in parse_file(lines)]
for pair in zip(read({key!r}), read({response!r})):
    for metric in METRICS.values():
        metric(*pair)
"""


def clusters(document: Document) -> list[set]:
    chains = defaultdict(set)
    for mention, chain in zip(document.mentions, document.chains or (), strict=True):
        chains[chain].add(mention)
    return list(chains.values())


def write_conll(documents: list[Document], path: Path) -> str:
    lines = []
    for document in documents:
        cells = defaultdict(list)
        for (first, last), chain in zip(document.mentions, document.chains or (), strict=True):
            cells[first].append(f"({chain}" + ")" * (first == last))
            if last > first:
                cells[last].insert(0, f"{chain})")
        lines.append(f"#begin document ({document.name}); part 000")
        for index, token in enumerate(document.tokens):
            if index and token.sentence != document.tokens[index - 1].sentence:
                lines.append("")
            lines.append(f"d\t0\t{index}\t{token.form}\t{'|'.join(cells[index]) or '-'}")
        lines += ["", "#end document"]
    path.write_text("\n".join(lines), encoding="utf-8")
    return str(path)


def main() -> None:
    warnings.simplefilter("ignore")
    keys = read_documents([SHARED / "data/gum" / split for split in ("train", "dev", "test")])
    keys += read_documents(sorted((SHARED / "data/litbank/conll").iterdir())[: 263 - len(keys)])
    draw = random.Random(0)
    # A copy of the tokens, so that the check of the words is timed too.
    responses = [
        replace(key, tokens=deepcopy(key.tokens)).with_chains(
            [c if draw.random() < 0.8 else draw.randrange(60) for c in key.chains]
        )
        for key in keys
    ]
    pairs = [(clusters(key), clusters(other)) for key, other in zip(keys, responses, strict=True)]
    times = {
        "In memory": (
            cpu_seconds(lambda: score(keys, responses)),
            cpu_seconds(
                lambda: [metric(*pair) for pair in pairs for metric in METRICS.values()], 1
            ),
        )
    }
    with tempfile.TemporaryDirectory() as scratch:
        key = write_conll(keys, Path(scratch, "key.conll"))
        response = write_conll(responses, Path(scratch, "response.conll"))
        script = SCORCH_ON_FILES.format(key=key, response=response)
        times["From files"] = (
            cpu_seconds(lambda: score(key, response)),
            cpu_seconds(lambda: exec(script, {}), 1),
        )
        times["Whole process"] = (
            process_usage(sys.executable, "-m", "gazecoref", "score", key, response).cpu_seconds,
            process_usage(sys.executable, "-c", script).cpu_seconds,
        )
    print_rows(
        [f"{len(keys)} documents", "gazecoref (s)", "scorch (s)", "Times faster"],
        [[job, ours, peer, peer / ours] for job, (ours, peer) in times.items()],
    )


if __name__ == "__main__":
    main()
