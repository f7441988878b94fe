"""`resolve`: chains for a text's given mentions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from gazecoref.coref.inputs import Text, Texts, check_texts, input_files, lexicon_of, read_texts
from gazecoref.coref.lexicon import Lexicon
from gazecoref.coref.linking import Linking, chain_labels, link
from gazecoref.coref.models import load_model
from gazecoref.coref.parsing import ensure_parsed
from gazecoref.coref.resolver import Resolver, Trained
from gazecoref.coref.suitability import warn_of_doubtful_texts
from gazecoref.document import Document
from gazecoref.io.conllu import write_conllu
from gazecoref.io.output import check_folder, refuse_overwriting
from gazecoref.io.source import StrPath
from gazecoref.io.texts import output_paths
from gazecoref.pairs import pair_index
from gazecoref.parallel import map_tasks

_COLUMNS = ["document", "mention", "first", "last", "text", "antecedent", "score", "chain"]


def resolve(
    texts: Texts,
    model: StrPath | Resolver | Trained = "ranker",
    *,
    out: StrPath | None = None,
    linking: Linking | None = None,
    lexicon: Lexicon | StrPath | None = None,
) -> pd.DataFrame:
    """Return a row per mention, with its antecedent and chain. Chains in the input are ignored.

    With `out`, each input is also written to that folder as CoNLL-U with the new chains.
    """
    resolver = load_model(model, lexicon=lexicon_of(lexicon))
    found = read_texts(texts)
    check_texts(found)
    targets = [] if out is None else _targets(found, out)
    refuse_overwriting(targets, input_files(found, model, lexicon))
    warn_of_doubtful_texts([resolver], [text.document for text in found])

    def resolve_one(text: Text) -> tuple[Document, list[tuple[object, ...]]]:
        return _resolved(ensure_parsed([text.document])[0], resolver, linking or resolver.linking)

    results = list(map_tasks(resolve_one, found, description="Resolving"))
    by_target: dict[Path, list[Document]] = {}
    for target, (document, _) in zip(targets, results, strict=False):
        by_target.setdefault(target, []).append(document)
    for target, documents in by_target.items():
        write_conllu(documents, target)
    table = pd.DataFrame([row for _, rows in results for row in rows], columns=_COLUMNS)
    return table.assign(antecedent=table["antecedent"].astype("Int64").replace(0, pd.NA))


def _targets(texts: list[Text], out: StrPath) -> list[Path]:
    """Return the output file of each document: its input's name, or else its own."""
    check_folder(out)
    sources = [text.file or Path(f"{_file_name(text.document.name)}.conllu") for text in texts]
    distinct = list(dict.fromkeys(sources))
    paths = dict(zip(distinct, output_paths(distinct, out), strict=True))
    return [paths[source] for source in sources]


def _file_name(name: str) -> str:
    return "".join(letter if letter.isalnum() or letter == "-" else "_" for letter in name)


def _resolved(
    document: Document, resolver: Resolver, linking: Linking
) -> tuple[Document, list[tuple[object, ...]]]:
    scores = resolver.score_pairs(document.with_chains(None))
    antecedents = link(scores, len(document.mentions), linking=linking)
    linked = np.flatnonzero(antecedents)
    link_scores = np.full(len(antecedents), np.nan)
    link_scores[linked] = scores[pair_index(linked + 1, antecedents[linked])]
    credit = f"predicted by the model {resolver.name}"
    resolved = document.with_chains(chain_labels(antecedents).tolist(), credit=credit)
    results: Iterator[tuple[object, ...]] = zip(
        antecedents.tolist(), link_scores.tolist(), resolved.chains or (), strict=True
    )
    return resolved, [
        (document.name, number, span.first + 1, span.last + 1, document.span_text(span), *result)
        for number, (span, result) in enumerate(zip(document.mentions, results, strict=True), 1)
    ]
