"""Made-up inputs of a given size, in usual and in awkward shapes, for `benchmarks.limits`.

Each function writes into a folder, and returns the file or the study that a command is given.
"""

import gzip
import io
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, cycle, islice
from math import ceil, isqrt
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

import gazecoref
from benchmarks import simulated_asc
from benchmarks.large import TOKENS_PER_MENTION, long_text, write_long_study
from gazecoref.analysis.study_pairs import MAX_NEAR_PAIRS
from gazecoref.collect.demo import PARSED, demo_documents
from gazecoref.core.document import MAX_MENTIONS, MAX_NESTING, Document, Mention
from gazecoref.core.pairs import LONG_TEXT, MAX_PAIRS, pair_count
from gazecoref.io.asc.lines import MAX_LINE_BYTES
from gazecoref.io.model_files import read_model, shipped_path, write_model
from gazecoref.io.parquet import write_parquet
from gazecoref.io.texts.conllu_writer import write_conllu
from gazecoref.io.texts.spans import MAX_IN_A_FILE
from gazecoref.pronoun_cost.candidates import Candidates, is_pronoun
from harness import edf_writer

STAMP = 54321  # Stands for the leading digits of a block's times, which each copy replaces.
BLOCK_START = STAMP * 100_000
READING_STUDY = 'recordings = "{}"\ntask = "reading"\n'


def _write(path: Path, blocks: Iterable[bytes], size: int) -> Path:
    """Write whole blocks until the file has this many bytes."""
    with path.open("wb") as file:
        for block in blocks:
            file.write(block)
            if file.tell() >= size:
                break
    return path


def _copies(block: str) -> Iterator[bytes]:
    data = block.encode()
    return (data.replace(b"%d" % STAMP, b"%d" % copy) for copy in count(STAMP + 1))


def _study(file: Path) -> Path:
    (file.parent / "study.toml").write_text(READING_STUDY.format(file.name))
    return file


def _reading_lines() -> list[str]:
    """Return 88 seconds of reading in four trials."""
    random = np.random.default_rng(0)
    trials = [simulated_asc.trial_lines(n + 1, BLOCK_START + n * 22_000, random) for n in range(4)]
    return "".join(trials).splitlines(keepends=True)


def _write_asc(folder: Path, lines: list[str], copies: float) -> Path:
    path = folder / "p1.asc"
    with path.open("wb") as file:
        file.write(b"MSG\t1 DISPLAY_COORDS 0 0 1919 1079\n")
        file.writelines(islice(_copies("".join(lines)), round(copies)))
    return _study(path)


def asc(folder: Path, size: int) -> Path:
    lines = _reading_lines()
    return _write_asc(folder, lines, size / sum(map(len, lines)))


def asc_of_samples(folder: Path, values: int) -> Path:
    """Nothing but samples of both eyes, which have eight columns, in short lines."""
    lines = [
        f"{BLOCK_START + n}\t{n % 9}.0\t1.0\t9.0\t{n % 7}.0\t1.0\t9.0\t.....\n"
        for n in range(100_000)
    ]
    return _write_asc(folder, lines, values / 8 / len(lines))


def asc_of_events(folder: Path, events: int) -> Path:
    lines = [line for line in _reading_lines() if not line[0].isdigit()]
    return _write_asc(folder, lines, events / len(lines))


def asc_of_messages(folder: Path, messages: int) -> Path:
    lines = [f"MSG\t{BLOCK_START + n} frame {STAMP}{n} was shown\n" for n in range(1000)]
    return _write_asc(folder, lines, messages / len(lines))


def asc_of_long_messages(folder: Path, size: int) -> Path:
    line = f"MSG\t{BLOCK_START} {STAMP} ".ljust(MAX_LINE_BYTES - 10, "w") + "\n"
    return _write_asc(folder, [line], size / len(line))


def _tiny_trial(start: int, variables: int) -> str:
    named = "".join(f"MSG\t{start + 500} !V TRIAL_VAR v{n} {n}\n" for n in range(variables))
    return (
        f"MSG\t{start} TRIALID {start}\n"
        f"MSG\t{start} !V IAREA RECTANGLE 1 100 100 200 160 one\n"
        f"MSG\t{start} !V IAREA RECTANGLE 2 200 100 300 160 two\n"
        f"START\t{start} \tRIGHT\tEVENTS\n"
        f"EFIX R   {start}\t{start + 198}\t200\t  150.0\t  130.0\t   1000\n"
        f"EFIX R   {start + 230}\t{start + 428}\t200\t  250.0\t  130.0\t   1000\n"
        f"END\t{start + 450} \tEVENTS\tRES\t  36.00\t  35.00\n"
        f"{named}MSG\t{start + 500} TRIAL_RESULT 0\n"
    )


def asc_of_trials(folder: Path, trials: int) -> Path:
    block = [_tiny_trial(BLOCK_START + n * 1000, variables=2) for n in range(100)]
    return _write_asc(folder, block, trials / len(block))


def asc_of_variables(folder: Path, cells: int) -> Path:
    """Each trial has a variable of its own."""
    trials = [_tiny_trial(n * 1000, 1).replace(" v0 ", f" v{n} ") for n in range(isqrt(cells))]
    return _write_asc(folder, trials, 1)


def asc_of_long_lines(folder: Path, size: int) -> Path:
    lines = [*_reading_lines(), f"MSG\t{BLOCK_START + 99_000} {'word ' * (size // 5)}\n"]
    return _write_asc(folder, lines, 100)


def packed_asc(folder: Path, ratio: int) -> Path:
    """200 MB of long messages, with as much noise in them as gives this ratio."""
    random = np.random.default_rng(0)

    def line(noise: int) -> bytes:
        return f"MSG\t1 {random.bytes(noise).hex()}".ljust(100_000, "a").encode() + b"\n"

    def packed(noise: int) -> bytes:
        return gzip.compress(b"".join(line(noise) for _ in range(10)))

    noise = next(n for n in count(100) if 1_000_000 / len(packed(n)) < ratio)
    (path := folder / "p1.asc.gz").write_bytes(packed(noise) * 200)
    return path


def _edf_trials(samples_per_fixation: int) -> Iterator[bytes]:
    """Both eyes at 2000 Hz, in trials of 240 fixations."""
    fields = {"resolution": (400, 400), "status": 0, "input": 127, "eyes": "LR"}
    run = b"".join(
        edf_writer.sample(
            step=1 - n % 2, half=n % 2, gaze=(900 + n % 7, 1300) * 2, pupil=(900, 900), **fields
        )
        for n in range(2, samples_per_fixation)
    )
    still = fields | {"gaze": (900, 1300) * 2, "pupil": (900, 900)}
    for first in count(1000, 61_000):
        parts = [
            edf_writer.message(first, "TRIALID 1"),
            edf_writer.message(first, "!V IAREA RECTANGLE 1 50 100 200 260 word"),
            edf_writer.start(first, rate=2000, eyes="LR", samples=bool(run)),
        ]
        for time in range(first, first + 60_000, 250):
            if run:
                parts += [edf_writer.sample(time, half=half, **still) for half in (False, True)]
            parts += [
                run,
                edf_writer.begin("fixation", time) + edf_writer.fixation_end(time, time + 218),
                edf_writer.begin("saccade", time + 220),
                edf_writer.saccade_end(time + 220, time + 248),
            ]
        yield b"".join(parts) + edf_writer.end(first + 59_999)


def _write_edf(folder: Path, records: Iterable[bytes]) -> Path:
    path = folder / "p1.edf"
    with path.open("wb") as file:
        file.write(
            edf_writer.edf(edf_writer.message(1, "DISPLAY_COORDS 0 0 1023 767"), ended=False)
        )
        file.writelines(records)
        file.write(b"\0\0")
    return _study(path)


def edf_of_samples(folder: Path, samples: int) -> Path:
    return _write_edf(folder, islice(_edf_trials(500), samples // (240 * 500)))


def edf_of_events(folder: Path, events: int) -> Path:
    return _write_edf(folder, islice(_edf_trials(0), events // (240 * 4 + 5)))


def parquet_recording(folder: Path, values: int) -> Path:
    recording = gazecoref.read(asc(folder, 10_000_000))
    rows = values // recording.samples.shape[1]
    samples = {name: np.resize(column, rows) for name, column in recording.samples.items()}
    samples["time"] = np.arange(rows, dtype=np.float64)
    write_parquet(replace(recording, samples=pd.DataFrame(samples, copy=False)), folder / "p1")
    return folder / "p1"


def interest_areas(folder: Path, size: int) -> Path:
    """One page, of tiny words in lines of 100."""
    areas = (
        f"RECTANGLE\t{n + 1}\t{x}\t{y}\t{x + 18}\t{y + 20}\tword\n".encode()
        for n in count()
        for x, y in [(n % 100 * 18, n // 100 * 20)]
    )
    _write(folder / "a.ias", areas, size)
    lines = [line for line in _reading_lines() if "IAREA" not in line]
    named = [
        line + f"MSG\t{line.split()[1]} !V IAREA FILE a.ias\n" * ("TRIALID" in line)
        for line in lines
    ]
    return _write_asc(folder, named, 1)


def _fixation_rows(spare_columns: int, per_trial: int) -> tuple[str, str]:
    """Return a header and one reader's rows. Every other spare column changes within a trial."""
    random = np.random.default_rng(0)
    shape = (max(1, min(5000, 500_000 // (spare_columns + 1)) // per_trial), per_trial)
    steps = random.choice([-3, -1, 0, 1, 2], shape, p=[0.04, 0.08, 0.18, 0.45, 0.25])
    duration = random.integers(90, 350, shape)
    text = np.repeat(np.arange(shape[0]), per_trial)
    table = {
        "participant": STAMP,
        "document": text,
        "start": ((duration + 30).cumsum(axis=1) - duration).ravel(),
        "duration": duration.ravel(),
        "word": steps.cumsum(axis=1).clip(1, 200).ravel(),
    }
    for n in range(spare_columns):
        measure = random.integers(1_000_000, size=len(text)) / 1000
        table[f"column{n}"] = measure if n % 2 else text + n
    rows = pd.DataFrame(table).to_csv(index=False, header=False)
    return ",".join(table) + "\n", rows


def _write_table(folder: Path, header: str, rows: str, copies: float) -> Path:
    path = folder / "fixations.csv"
    with path.open("wb") as file:
        file.write(header.encode())
        file.writelines(islice(_copies(rows), max(1, round(copies))))
    return _study(path)


def wide_table(folder: Path, size: int) -> Path:
    """As R writes it on Windows. One curly apostrophe doubles the size of Python's string."""
    header, rows = _fixation_rows(spare_columns=100, per_trial=250)
    header, rows = header.replace("\n", ",label\r\n"), rows.replace("\n", ',"it’s"\r\n')
    return _write_table(folder, header, rows, size / len(rows.encode()))


def table_of_cells(folder: Path, cells: int) -> Path:
    """Parquet, whose size says little about its cells."""
    header, rows = _fixation_rows(spare_columns=15, per_trial=250)
    block = pa.Table.from_pandas(pd.read_csv(io.StringIO(header + rows)))
    with ParquetWriter(folder / "fixations.parquet", block.schema) as writer:
        for reader in range(round(cells / len(block) / block.num_columns)):
            writer.write(block.set_column(0, "participant", [np.full(len(block), reader)]))
    return _study(folder / "fixations.parquet")


def narrow_table(folder: Path, fixations: int, per_trial: int = 250) -> Path:
    header, rows = _fixation_rows(spare_columns=0, per_trial=per_trial)
    return _write_table(folder, header, rows, fixations / rows.count("\n"))


def table_of_trials(folder: Path, trials: int) -> Path:
    return narrow_table(folder, trials * 5, per_trial=5)


def table_of_columns(folder: Path, columns: int) -> Path:
    header, rows = _fixation_rows(spare_columns=columns - 5, per_trial=50)
    return _write_table(folder, header, rows, 100)


def table_of_words(folder: Path, words: int) -> Path:
    rows = "".join(f"{STAMP},text,200,{word}\n" for word in (1, 3, 2, words))
    return _write_table(folder, "participant,document,duration,word\n", rows, 2)


def table_of_long_trials(folder: Path, words: int) -> Path:
    """Few fixations in many long trials."""
    rows = "".join(f"{STAMP},text,200,{word}\n" for word in (1, 3, 2, 10_000))
    return _write_table(folder, "participant,document,duration,word\n", rows, words / 10_000)


def corpus(folder: Path, tokens: int) -> Path:
    """As many mentions as are allowed, in the longest texts whose pairs are all scored."""
    length = LONG_TEXT * MAX_IN_A_FILE["tokens"] // MAX_IN_A_FILE["mentions"]
    text = long_text(length)
    mentions, chains = text.mentions[::2][:LONG_TEXT], text.chains[::2][:LONG_TEXT]
    path = _saved(folder, Document(str(STAMP), text.tokens, mentions, chains))
    block = path.read_text(encoding="utf-8")
    path.write_bytes(b"".join(islice(_copies(block), tokens // len(text.tokens))))
    return path


def tiny_documents(folder: Path, documents: int) -> Path:
    block = (
        f"# newdoc id = {STAMP}\n"
        "1\tMara\tMara\tPROPN\tNNP\t_\t2\tnsubj\t_\tEntity=(1)\n"
        "2\tsaw\tsee\tVERB\tVBD\t_\t0\troot\t_\t_\n"
        "3\ther\tshe\tPRON\tPRP\t_\t2\tobj\t_\tEntity=(1)\n\n"
    )
    (path := folder / "texts.conllu").write_bytes(b"".join(islice(_copies(block), documents)))
    return path


def _saved(folder: Path, text: Document) -> Path:
    write_conllu(text, folder / "texts.conllu")
    return folder / "texts.conllu"


def plain_novel(folder: Path, tokens: int) -> Path:
    """Unparsed, with one mention in each of the demo's texts."""
    texts = cycle(demo_documents())
    paragraphs = []
    while tokens > 0:
        text = next(texts)
        tokens -= len(text.tokens) + 3
        paragraphs.append(f"[She]1 read. {' '.join(text.words)}")
    (path := folder / "novel.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")
    return path


def one_sentence(folder: Path, tokens: int) -> Path:
    """With nearly as many mentions as are allowed, and each root joined to the one before."""
    text = long_text(tokens)
    step = len(text.mentions) // MAX_MENTIONS + 1
    joined, root = [], -1
    for place, token in enumerate(text.tokens):
        joined.append(token._replace(sentence=0, paragraph=0))
        if token.head < 0:
            if root >= 0:
                joined[-1] = joined[-1]._replace(head=root, deprel="conj")
            root = place
    return _saved(folder, Document("long", joined, text.mentions[::step], text.chains[::step]))


def text_of_pronouns(folder: Path, pairs: int) -> Path:
    """Only the pronouns are marked, so all noun phrases are added as their candidates."""

    def marked(tokens: int) -> Document:
        text = long_text(tokens)
        mentions = [Mention(at, at) for at, token in enumerate(text.tokens) if is_pronoun(token)]
        return Document("long", text.tokens, mentions, [1] * len(mentions))

    sample = Candidates(marked(50_000))
    growth = (pairs / (len(sample.pronouns) * len(sample))) ** 0.5
    return _saved(folder, marked(round(len(sample.tokens) * growth)))


def dense_text(folder: Path, mentions: int) -> Path:
    return _saved(folder, long_text(mentions * TOKENS_PER_MENTION))


def one_chain(folder: Path, mentions: int) -> Path:
    (path := folder / "chain.txt").write_text("[Mara]1 said [she]1 won. " * (mentions // 2))
    return path


def nested_text(folder: Path, depth: int) -> Path:
    text = long_text(MAX_MENTIONS * 2)
    starts = range(0, len(text.tokens) - 2 * depth, 2 * MAX_NESTING + 10)
    mentions = [Mention(at + n, at + 2 * depth - n) for at in starts for n in range(depth)]
    chains = [n % 100 for n in range(len(mentions))]
    return _saved(folder, Document("long", text.tokens, mentions, chains))


def commented_text(folder: Path, lines: int, width: int = 10) -> Path:
    path = tiny_documents(folder, 1)
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(first + b"\n" + (b"# ".ljust(width - 1, b"w") + b"\n") * lines + rest)
    return path


def padded_text(folder: Path, size: int) -> Path:
    return commented_text(folder, size // 100, width=100)


def json_text(folder: Path, values: int) -> Path:
    text = {"sentences": [["Mara", "saw", "her"]], "clusters": [[[0, 0], [2, 2]]]}
    (path := folder / "texts.jsonl").write_text(json.dumps(text | {"spare": [0.5] * values}))
    return path


def _annotation_study(folder: Path, mentions: int, copies: int, *, is_refused: bool) -> Path:
    """Ten simulated annotators. Past a limit the simulator refuses too, so a table stands in."""
    if not is_refused:
        return write_long_study(folder, mentions * TOKENS_PER_MENTION, copies) / "study.toml"
    text = long_text(mentions * TOKENS_PER_MENTION)
    write_conllu([replace(text, name=f"long{n}") for n in range(copies)], folder / "long.conllu")
    rows = "".join(f"p1,long{n},200,{word}\n" for n in range(copies) for word in range(1, 99))
    table = _write_table(folder, "participant,document,duration,word\n", rows, 1)
    (folder / "study.toml").write_text('texts = "long.conllu"\n' + READING_STUDY.format(table.name))
    return table


def long_study(folder: Path, pairs: int) -> Path:
    return _annotation_study(folder, isqrt(2 * pairs), 1, is_refused=pairs > MAX_PAIRS)


def study_of_texts(folder: Path, pairs: int) -> Path:
    """Texts of 500 mentions, whose pairs are all examined."""
    texts = ceil(pairs / pair_count(500))
    return _annotation_study(folder, 500, texts, is_refused=pairs > MAX_NEAR_PAIRS)


def long_settings(folder: Path, size: int) -> Path:
    table = narrow_table(folder, 5000)
    listed = ", ".join(['"fixations.csv"'] * (size // 17))
    (folder / "study.toml").write_text(f'recordings = [{listed}]\ntask = "reading"\n')
    return table


def model(folder: Path, size: int) -> Path:
    """The shipped ranker, with an array that it does not use."""
    ranker = read_model(shipped_path("ranker"))
    spare = np.zeros(size - sum(array.nbytes for array in ranker.arrays.values()), np.uint8)
    write_model(ranker._replace(arrays={**ranker.arrays, "spare": spare}), folder / "model.npz")
    return Path(shutil.copy(PARSED, folder))
