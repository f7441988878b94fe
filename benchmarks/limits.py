"""Serves an input just under each stated limit, within a cap, and refuses one just over it.

python -m benchmarks.limits [--share 0.1] [NAME ...]

It needs Linux and 10 GB of disk. `--share` tries that share of each limit, to see how costs grow.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

from benchmarks import limit_inputs as inputs
from benchmarks.timing import print_rows
from gazecoref.analysis.study_pairs import MAX_NEAR_PAIRS
from gazecoref.core.document import MAX_MENTIONS, MAX_NESTING, MAX_TOKENS
from gazecoref.core.pairs import MAX_PAIRS
from gazecoref.core.scanpaths import MAX_TRIALS
from gazecoref.core.trials import MAX_VARIABLE_CELLS
from gazecoref.gaze.shown import MAX_WORDS, MAX_WORDS_SHOWN
from gazecoref.io import files
from gazecoref.io.asc.lines import MAX_LINE_BYTES
from gazecoref.io.assembly import MAX_EVENT_BYTES, MAX_EVENTS, MAX_SAMPLE_VALUES
from gazecoref.io.edf.decoder import MAX_SAMPLES
from gazecoref.io.interest_areas import MAX_AREA_FILE_BYTES
from gazecoref.io.model_files import MAX_MODEL_BYTES
from gazecoref.io.parquet import MAX_VALUES
from gazecoref.io.tables.delimited import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from gazecoref.io.texts.spans import MAX_IN_A_FILE, MAX_ITEMS
from gazecoref.pronoun_cost.candidates import MAX_CANDIDATE_PAIRS
from gazecoref.study.config.file import MAX_STUDY_BYTES

CAP_MEGABYTES = 8 << 10
CAP_SECONDS = 600
UNDER, OVER = 0.98, 1.02
REFUSAL = re.compile("Error: .*(limit|has over|is longer than|unpacks to over)")

COMMANDS = {
    "inspect": "inspect {file}",
    "convert": "convert {file} --to parquet --out {out}",
    "profile": "profile {folder} --out {out}",
    "run": "run {folder} --out {out}",
    "plan": "plan {folder} --annotators 14 --signal 5 --studies 2 --out {out}",
    "resolve": "resolve {file} --out {out}",
    "resolve --model": "resolve {file} --model {folder}/model.npz --out {out}",
    "score": "score {file} {file}",
    "pronouns": "pronouns {file} --out {out}.csv",
    "prepare": "prepare {file} --out {out}",
}
RECORDING = ("inspect", "convert", "profile")
TEXT = ("score", "resolve", "pronouns", "prepare")


class Case(NamedTuple):
    limit: int
    unit: str
    write: Callable[[Path, int], Path]
    commands: tuple[str, ...]


CASES = {
    "asc": Case(files.MAX_RECORDING_BYTES, "bytes", inputs.asc, RECORDING),
    "asc-samples": Case(MAX_SAMPLE_VALUES, "values", inputs.asc_of_samples, ("inspect",)),
    "edf-samples": Case(MAX_SAMPLES, "samples", inputs.edf_of_samples, RECORDING),
    "asc-events": Case(MAX_EVENTS, "events", inputs.asc_of_events, ("profile",)),
    "asc-messages": Case(MAX_EVENTS, "messages", inputs.asc_of_messages, ("inspect",)),
    "long-messages": Case(MAX_EVENT_BYTES, "bytes", inputs.asc_of_long_messages, RECORDING[:2]),
    "edf-events": Case(MAX_EVENTS, "events", inputs.edf_of_events, ("profile",)),
    "asc-trials": Case(MAX_TRIALS, "trials", inputs.asc_of_trials, ("profile",)),
    "variables": Case(MAX_VARIABLE_CELLS, "values", inputs.asc_of_variables, RECORDING),
    "asc-line": Case(MAX_LINE_BYTES, "bytes", inputs.asc_of_long_lines, RECORDING),
    "packed": Case(files.MAX_PACKING_RATIO, "to 1", inputs.packed_asc, ("inspect",)),
    "parquet": Case(MAX_VALUES, "values", inputs.parquet_recording, ("inspect",)),
    "areas": Case(MAX_AREA_FILE_BYTES, "bytes", inputs.interest_areas, ("profile",)),
    "wide-table": Case(files.MAX_TABLE_BYTES, "bytes", inputs.wide_table, ("profile",)),
    "cells": Case(MAX_CELLS, "cells", inputs.table_of_cells, ("profile",)),
    "narrow-table": Case(MAX_ROWS, "rows", inputs.narrow_table, ("profile",)),
    "tiny-trials": Case(MAX_TRIALS, "trials", inputs.table_of_trials, ("profile",)),
    "columns": Case(MAX_COLUMNS, "columns", inputs.table_of_columns, ("profile",)),
    "words": Case(MAX_WORDS, "words", inputs.table_of_words, ("profile",)),
    "words-shown": Case(MAX_WORDS_SHOWN, "words", inputs.table_of_long_trials, ("profile",)),
    "corpus": Case(MAX_IN_A_FILE["tokens"], "tokens", inputs.corpus, TEXT),
    "text-bytes": Case(files.MAX_TEXT_BYTES, "bytes", inputs.padded_text, TEXT[:2]),
    "tiny-documents": Case(MAX_IN_A_FILE["documents"], "documents", inputs.tiny_documents, TEXT),
    "plain-novel": Case(MAX_TOKENS, "tokens", inputs.plain_novel, ("prepare",)),
    "one-sentence": Case(MAX_TOKENS, "tokens", inputs.one_sentence, TEXT),
    "pronouns": Case(MAX_CANDIDATE_PAIRS, "pairs", inputs.text_of_pronouns, ("pronouns",)),
    "mentions": Case(MAX_MENTIONS, "mentions", inputs.dense_text, TEXT),
    "one-chain": Case(MAX_MENTIONS, "mentions", inputs.one_chain, TEXT),
    "nesting": Case(MAX_NESTING, "deep", inputs.nested_text, TEXT),
    "lines": Case(MAX_ITEMS, "lines", inputs.commented_text, TEXT[:2]),
    "json-values": Case(MAX_ITEMS, "values", inputs.json_text, TEXT[:2]),
    "pairs": Case(MAX_PAIRS, "pairs", inputs.long_study, ("run", "plan")),
    "near-pairs": Case(MAX_NEAR_PAIRS, "pairs", inputs.study_of_texts, ("run", "plan")),
    "settings": Case(MAX_STUDY_BYTES, "bytes", inputs.long_settings, ("profile",)),
    "model": Case(MAX_MODEL_BYTES, "bytes", inputs.model, ("resolve --model",)),
}


class Outcome(NamedTuple):
    cpu_seconds: float
    peak_megabytes: int
    error: str  # Empty if the command succeeded.


def peak_megabytes(process: int) -> int:
    with suppress(IndexError):  # A process that has just ended has no memory.
        return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return 0


def run_capped(command: str, file: Path) -> Outcome:
    """Run a command as a process of its own, and end it when it passes the cap."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        names = {"file": file, "folder": file.parent, "out": Path(scratch, "out")}
        arguments = [part.format(**names) for part in COMMANDS[command].split()]
        process = subprocess.Popen(
            [sys.executable, "-m", "gazecoref", *arguments],
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        deadline = time.monotonic() + CAP_SECONDS
        while True:
            if peak_megabytes(process.pid) > CAP_MEGABYTES or time.monotonic() > deadline:
                print("over the cap", file=errors, flush=True)
                process.kill()
            ended, status, used = os.wait4(process.pid, os.WNOHANG)
            if ended:
                break
            time.sleep(0.05)
        errors.seek(0)
        error = " ".join(errors.read().split()) or "no message"
    return Outcome(used.ru_utime + used.ru_stime, used.ru_maxrss >> 10, error if status else "")


def outcomes(case: Case, size: int, commands: tuple[str, ...]) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        # A command starts with its parent's peak memory, so another process makes the input.
        with Pool(1) as maker:
            file = maker.apply(case.write, (Path(folder), size))
        found = []
        for command in commands:
            found.append(run_capped(command, file))
            print(case.write.__name__, size, command, *found[-1], file=sys.stderr, flush=True)
        return found


def row(name: str, share: float) -> list[str]:
    case = CASES[name]
    size = round(case.limit * share)
    served = [
        f"`{command}` {used.cpu_seconds:.0f} s, {used.peak_megabytes:,} MB"
        + (f" FAILED: {used.error}" if used.error else "")
        for command, used in zip(case.commands, outcomes(case, size, case.commands), strict=True)
    ]
    refusal = "not tried"
    if share == UNDER:
        [used] = outcomes(case, round(case.limit * OVER), case.commands[:1])
        refusal = f"{used.cpu_seconds:.1f} s, {used.peak_megabytes:,} MB"
        if not REFUSAL.search(used.error):
            refusal += f" NOT REFUSED {used.error}"
    return [f"`{name}`", f"{size:,} {case.unit}", "; ".join(served), refusal]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--share", type=float, default=UNDER)
    options = parser.parse_args()
    rows = [row(name, options.share) for name in options.names or CASES]
    print_rows(["Input", "Size", "Served in", "Refused in"], rows)
