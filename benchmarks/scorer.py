"""Scores 263 documents, already in memory, beside scorch: python -m benchmarks.scorer."""

import random
import warnings
from collections import defaultdict
from dataclasses import replace

from scorch.main import METRICS

from benchmarks.timing import SHARED, cpu_seconds, print_rows
from gazecoref.coref.scoring import score
from gazecoref.document import Document
from gazecoref.io.texts import read_documents


def clusters(document: Document) -> list[set]:
    chains = defaultdict(set)
    for mention, chain in zip(document.mentions, document.chains or (), strict=True):
        chains[chain].add(mention)
    return list(chains.values())


def main() -> None:
    warnings.simplefilter("ignore")
    keys = read_documents([SHARED / "data/gum" / split for split in ("train", "dev", "test")])
    keys += read_documents(sorted((SHARED / "data/litbank/conll").iterdir())[: 263 - len(keys)])
    draw = random.Random(0)
    # A copy of the tokens, so that the check of the words is timed too.
    responses = [
        replace(key, tokens=(*key.tokens[:1], *key.tokens[1:])).with_chains(
            [c if draw.random() < 0.8 else draw.randrange(60) for c in key.chains]
        )
        for key in keys
    ]
    pairs = [(clusters(key), clusters(other)) for key, other in zip(keys, responses, strict=True)]
    ours = cpu_seconds(lambda: score(keys, responses))
    peer = cpu_seconds(lambda: [metric(*pair) for pair in pairs for metric in METRICS.values()], 1)
    header = ["Documents", "gazecoref (s)", "scorch (s)", "Times faster"]
    print_rows(header, [[len(keys), ours, peer, peer / ours]])


if __name__ == "__main__":
    main()
