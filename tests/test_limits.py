"""Recordings, tables and studies past a limit are refused, under a cap on CPU time and memory."""

import csv
import gzip
import io
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest

import gazecoref
from gazecoref import gaze
from gazecoref.core.document import Document, Token
from gazecoref.errors import InputError
from gazecoref.gaze import reading_tables
from gazecoref.gaze.measures import region_measures
from gazecoref.io.files import MAX_RECORDING_BYTES, MAX_TABLE_BYTES, MAX_TEXT_BYTES
from gazecoref.io.interest_areas import MAX_AREA_FILE_BYTES
from gazecoref.io.parquet import write_parquet
from gazecoref.io.tables.reader import read_table
from gazecoref.pronoun_cost.candidates import Candidates
from gazecoref.study.config.file import MAX_STUDY_BYTES
from harness.edf_writer import EXAMPLE, edf, end, message, start, steady
from tests.study.builders import asc, trial, write_study
from tests.support import capped

COMMANDS = """
from click.testing import CliRunner
from gazecoref.cli import main
for command, path in zip(sys.argv[1::2], sys.argv[2::2]):
    result = CliRunner().invoke(main, [command, path], catch_exceptions=False)
    print(result.exit_code, ascii(result.stderr))
"""
ARROWS_PEAK = """
import gazecoref, pyarrow
samples = gazecoref.read(sys.argv[1]).samples
print(len(samples), samples["time"].iloc[-1])
print(pyarrow.default_memory_pool().max_memory())
"""


def just_past(limit, path):
    """A file that takes no room, where the file system allows that."""
    with path.open("wb") as file:
        file.truncate(limit + 1)


def oversized(folder):
    (bomb := folder / "bomb.asc.gz").write_bytes(gzip.compress(b"\n" * (1 << 24)) * 250)
    yield "inspect", bomb, "over 200 times its size"

    (line := folder / "line.asc").write_bytes(b"MSG 1 a\nMSG 2 " + b"w" * (1 << 24) + b"\n")
    yield "inspect", line, "line 2: is longer than 1 MB"

    variables = (f"MSG {n} TRIALID\nMSG {n} !V TRIAL_VAR v{n} 1\n" for n in range(5_000))
    (wide := folder / "wide.asc").write_text("".join(variables), encoding="utf-8")
    yield "inspect", wide, "20,000,000"

    naming_areas = asc(trial(before=["TRIALID 1", "!V IAREA FILE a.ias"]))
    for name, limit, cause in [
        ("study.toml", MAX_STUDY_BYTES, "1 MB"),
        ("texts/d1.conllu", MAX_TEXT_BYTES, "256 MB"),
        ("recordings/p1.asc", MAX_RECORDING_BYTES, "4,096 MB"),
        ("boxes.csv", MAX_TABLE_BYTES, "1,024 MB"),
        ("recordings/a.ias", MAX_AREA_FILE_BYTES, "16 MB"),
    ]:
        settings = 'boxes = "boxes.csv"' if name == "boxes.csv" else ""
        study = write_study(folder / str(limit), {"recordings/p1.asc": naming_areas}, settings)
        just_past(limit, study / name)
        yield "profile", study, cause
    yield "inspect", folder / str(MAX_RECORDING_BYTES) / "recordings" / "p1.asc", "4,096 MB"

    header = "participant,document,duration,word"
    for name, table, cause in [
        ("columns", header + ",x" * 5_000 + "\n", "5,000"),
        ("words", f"{header}\np1,d1,200,999999999\n", "1,000,000"),
    ]:
        files = {"recordings/p1.asc": None, "recordings/p1.csv": table}
        yield "profile", write_study(folder / name, files, 'task = "reading"', texts=False), cause

    text = "".join(f"1\tw\t_\tNOUN\t_\t_\t0\troot\t_\tEntity=(e{n})\n\n" for n in range(20_000))
    files = {
        "texts/d1.conllu": text,
        "recordings/p1.asc": None,
        "recordings/p1.csv": f"{header}\np1,d1,200,2\np1,d1,200,1\n",
    }
    study = write_study(folder / "pairs", files, 'task = "reading"')
    for command in ("profile", "run"):
        yield command, study, "199,990,000 mention pairs"


def test_each_limit(tmp_path):
    cases = list(oversized(tmp_path))

    printed = capped(COMMANDS, *(part for command, path, _ in cases for part in (command, path)))

    for (_, _, cause), line in zip(cases, printed, strict=True):
        assert line.startswith("1 ") and cause in line


def test_an_asc_line_may_have_exactly_a_megabyte(tmp_path):
    path = tmp_path / "p1.asc"
    path.write_bytes(b"MSG 1 a\n" + b"MSG 2 ".ljust(2**20, b"w") + b"\n")
    assert len(gazecoref.read(path).messages) == 2

    path.write_bytes(b"MSG 1 a\n" + b"MSG 2 ".ljust(2**20 + 1, b"w") + b"\n")
    with pytest.raises(InputError, match="line 2: is longer than 1 MB"):
        gazecoref.read(path)


def assert_needs(limit, value, work, cause):
    """The work is done if the limit has this value, and refused if it is one less."""
    with patch(f"gazecoref.{limit}", value):
        work()
    with patch(f"gazecoref.{limit}", value - 1), pytest.raises(InputError, match=cause):
        work()


# Four lines of 9, 8, 18 and 9 bytes are no samples. The two samples have five columns.
SMALL_ASC = (
    b"MSG 1 a\r\r\nSFIX R 2\n2\t1.0\t1.0\t9.0\t...\n3\t1.0\t1.0\t9.0\t...\n"
    b"EFIX R 2 3 2 1 1 9\n\r\nINPUT 4 1\n"
)
# Its two samples have time, x, y, pupil, two resolutions, status and input.
SMALL_EDF = edf(message(1, "abcd"), start(2), steady(2, 4), end(5))


@pytest.mark.parametrize(
    ("data", "limit", "value", "cause"),
    [
        (SMALL_ASC, "io.assembly.MAX_EVENTS", 4, "too many events"),
        (SMALL_ASC, "io.assembly.MAX_EVENT_BYTES", 9 + 8 + 18 + 9, "MB of text"),
        (SMALL_ASC, "io.assembly.MAX_SAMPLE_VALUES", 2 * 5, "Leave the samples out"),
        (SMALL_EDF, "io.assembly.MAX_EVENTS", 5, "too many events"),
        (SMALL_EDF, "io.assembly.MAX_EVENT_BYTES", len(b"abcd\0"), "MB of text"),
        (SMALL_EDF, "io.assembly.MAX_SAMPLE_VALUES", 2 * 8, "Leave the samples out"),
        (SMALL_EDF, "io.edf.decoder.MAX_SAMPLES", 2, "holds 2 samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_recording_holds_is_counted(data, limit, value, cause, tmp_path):
    (path := tmp_path / "p1").write_bytes(data)

    assert_needs(limit, value, lambda: gazecoref.read(path), cause)


@pytest.mark.parametrize("data", [SMALL_ASC, SMALL_EDF], ids=["asc", "edf"])
def test_leaving_the_samples_out_gets_past_their_limit(data, tmp_path):
    (path := tmp_path / "p1").write_bytes(data)

    with patch("gazecoref.io.assembly.MAX_SAMPLE_VALUES", 1):
        assert len(gazecoref.read(path, samples=False).messages) == 1


def test_stored_samples_are_not_held_twice(tmp_path):
    (path := tmp_path / "p1.edf").write_bytes(SMALL_EDF)
    samples = pd.DataFrame({"time": np.arange(5_000_000.0), "x_left": 1.0})
    write_parquet(replace(gazecoref.read(path), samples=samples), tmp_path / "p1")

    printed = capped(ARROWS_PEAK, tmp_path / "p1")

    assert printed[0] == "5000000 4999999.0"
    assert int(printed[1]) < 0.75 * samples.memory_usage().sum()


TWO_TRIALS = pd.DataFrame(
    {"participant": ["ann", "bob", "bob"], "document": "d", "duration": 200, "word": [1, 7, 2]}
)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("io.tables.delimited.MAX_COLUMNS", 4, "over 3 columns"),
        ("io.tables.delimited.MAX_ROWS", 3, "over 2 rows"),
        ("io.tables.delimited.MAX_CELLS", 12, "over 11 cells"),
        ("core.scanpaths.MAX_TRIALS", 2, "has 2 trials"),
        ("gaze.shown.MAX_WORDS", 7, "word number 7"),
        ("gaze.shown.MAX_WORDS_SHOWN", 2 * 7, "show 14 words"),
    ],
)
def test_what_a_table_holds_is_counted(suffix, limit, value, cause, tmp_path):
    path = tmp_path / f"fixations.{suffix}"
    getattr(TWO_TRIALS, f"to_{suffix}")(path, index=False)

    def read():
        gaze.match_texts(gaze.trials_from_table(gazecoref.io.read_fixation_table(path)))

    assert_needs(limit, value, read, cause)


def test_a_recordings_trials_are_counted():
    recording = gazecoref.read(EXAMPLE)

    assert_needs("core.scanpaths.MAX_TRIALS", 2, lambda: gaze.split_trials(recording), "2 trials")


@pytest.mark.parametrize(
    ("rows", "fits"),
    [
        ('1,"a, b"\n2,"c"\n' * 20, True),
        ('1,"say ""a"""\n' * 20, True),
        ('1,"a\nb"\n' * 20, False),
        ('"a ""b""\nc",1\n' + '1,"d"\n' * 20, False),
        ("1," + "a" * 200 + "\n", False),
    ],
    ids=["commas", "quotes", "two lines", "two lines at the start", "one long line"],
)
def test_quoted_rows_are_read_in_small_blocks_unless_they_may_be_long(rows, fits, tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y\n" + rows, encoding="utf-8")

    with (
        patch("gazecoref.io.tables.delimited._BLOCK_BYTES", 64),
        patch("pyarrow.csv.read_csv", wraps=pyarrow.csv.read_csv) as read_csv,
    ):
        cells = read_table(path, required=["x", "y"]).cells

    assert cells.to_numpy().tolist() == list(csv.reader(io.StringIO(rows)))
    assert (read_csv.call_args.args[1].block_size == 64) == fits


def test_few_fixations_in_long_trials_are_measured_a_few_trials_at_a_time():
    table = pd.DataFrame({"participant": range(10), "document": "d", "duration": 200, "word": 50})
    paths = gaze.trials_from_table(table.astype({"participant": "str"}))

    with (
        patch("gazecoref.core.scanpaths.BATCH_FIXATIONS", 100),
        patch("gazecoref.gaze.reading_tables.region_measures", wraps=region_measures) as kernel,
    ):
        words = gaze.word_measures(paths)

    assert [len(call.args[1]) for call in kernel.call_args_list] == [100] * 5
    assert words["fixation_count"].tolist() == ([0] * 49 + [1]) * 10


def test_a_piece_of_a_study_does_not_work_on_the_texts_of_other_pieces():
    table = pd.DataFrame({"participant": "ann", "document": ["a", "b", "c"], "word": [2, 3, 4]})
    paths = gaze.trials_from_table(table.assign(duration=200))
    shown, piece = gaze.match_texts(paths), paths.select(paths.trials["document"] == "b")

    with patch("gazecoref.gaze.reading_tables._words", wraps=reading_tables._words) as listing:
        words = gaze.word_measures(piece, shown)

    assert [call.args[0].name for call in listing.call_args_list] == ["b"]
    assert words["fixation_count"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        # 1,002 mentions: the first 151 have 0 to 150 candidates, and the other 851 have 150 each.
        ("MAX_NEAR_PAIRS", 150 * 151 // 2 + 851 * 150, "138,975 mention pairs to examine"),
        ("MAX_PAIRS", 1002 * 1001 // 2, "501,501 mention pairs,"),
    ],
)
def test_check_finds_too_many_pairs(tmp_path, limit, value, cause):
    text = "".join(f"1\tw\t_\tNOUN\t_\t_\t0\troot\t_\tEntity=(e{n})\n\n" for n in range(1002))
    table = "participant,document,duration,word\np1,d1,200,2\np1,d1,200,1\n"
    files = {"texts/d1.conllu": text, "recordings/p1.asc": None, "recordings/p1.csv": table}
    study = write_study(tmp_path, files, 'task = "reading"')

    def errors(allowed):
        with patch(f"gazecoref.analysis.study_pairs.{limit}", allowed):
            return gazecoref.check(study)["faults"].query("level == 'error'")["message"].tolist()

    assert errors(value) == []
    assert [cause in error for error in errors(value - 1)] == [True]


def test_a_texts_pronouns_times_its_candidates_are_counted():
    words = [Token(form, upos="PRON", deprel="root") for form in ("I", "she", "her")]
    text = Document("d", words, [(0, 0), (1, 1), (2, 2)])

    assert_needs(
        "pronoun_cost.candidates.MAX_CANDIDATE_PAIRS",
        2 * 3,
        lambda: Candidates(text, candidates="marked"),
        "2 pronouns times 3 candidates",
    )
