import contextlib
import csv
import gzip
import io
import warnings

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazecoref.errors import InputError, InputWarning
from gazecoref.io.box_tables import read_box_table
from gazecoref.io.fixation_tables.reader import read_fixation_table
from gazecoref.io.output import write_csv
from gazecoref.io.region_tables import read_region_table
from gazecoref.io.tables.reader import read_table
from tests.gaze.frames import plain
from tests.support import FIXTURES

FIXATIONS = FIXTURES / "tables/fixations.csv"
BOXES = FIXTURES / "tables/boxes.csv"
HEADER = "participant,document,start,duration,word\n"
BOX_HEADER = "document,word,label,left,top,right,bottom\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("my données") / "table.xls"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def rewritten(text, edit=lambda cell: cell, **dialect):
    out = io.StringIO()
    rows = csv.reader(io.StringIO(text))
    csv.writer(out, **dialect).writerows([edit(cell) for cell in row] for row in rows)
    return out.getvalue()


def with_decimal_comma(cell):
    return cell.replace(".", ",") if cell[:1].isdigit() else cell


def test_a_fixation_table_keeps_its_text_and_trial_variables():
    fixations = read_fixation_table(FIXATIONS)

    assert list(fixations["participant"]) == ["007"] * 4 + ["P2"] * 2
    assert list(fixations["label"]) == ["NA", "null", "", "naïve", "NA", "naïve"]
    assert list(fixations["word"]) == [1, 2, 0, 3, 1, 3]
    assert list(fixations["x"]) == [101.5, 160.2, 35.5, 228.9, 98.5, 231.5]
    assert list(fixations["condition"]) == ["easy"] * 4 + ["hard"] * 2


def test_a_box_table_keeps_its_labels():
    boxes = read_box_table(BOXES)

    assert list(boxes["label"]) == ["NA", "null", "naïve", '"Yes,', 'sir."', "."]
    assert list(boxes["page"]) == [1, 1, 1, 1, 2, 2]


FORMS = {
    "utf-16": lambda text: rewritten(text, delimiter="\t").encode("utf-16"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "decimal commas": lambda text: rewritten(text, with_decimal_comma, delimiter=";"),
    "quoted decimal commas": lambda text: rewritten(text, with_decimal_comma),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "never quoted": lambda text: rewritten(text, delimiter="\t", quotechar=None, quoting=3),
    "title": lambda text: 'Study 2, the "word" data\nsep=,\n\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "letter case": lambda text: text.replace("document,", " Document ,").replace("word,", "WORD,"),
    "repeated header": lambda text: text + text.splitlines()[0],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("read", "path"), [(read_fixation_table, FIXATIONS), (read_box_table, BOXES)]
)
def test_a_table_as_people_save_it_reads_the_same(saved, read, path, form):
    changed = saved(FORMS[form](path.read_text(encoding="utf-8")))

    pd.testing.assert_frame_equal(read(changed), read(path))


@pytest.mark.parametrize(
    ("read", "path"), [(read_fixation_table, FIXATIONS), (read_box_table, BOXES)]
)
def test_a_table_in_windows_1252_reads_the_same_and_says_so(saved, read, path):
    changed = saved(path.read_text(encoding="utf-8").encode("cp1252"))

    with pytest.warns(InputWarning, match="read as Windows-1252: .*café"):
        pd.testing.assert_frame_equal(read(changed), read(path))


@pytest.mark.parametrize("dtype", ["float32", "float64", "Float64"])
@pytest.mark.parametrize(
    ("number", "cell"), [(7, "7"), (0.5, "0.5"), (-3, "-3"), (1e10, "1e+10"), (float("inf"), "inf")]
)
def test_a_number_is_written_the_same_among_whole_ones(tmp_path, dtype, number, cell):
    write_csv(pd.DataFrame({"time": [200, None, number]}, dtype=dtype), tmp_path / "own.csv")

    assert (tmp_path / "own.csv").read_text().split() == ["time", "200", "NA", cell]


def test_parquet_and_packed_tables_read_the_same(tmp_path):
    expected = read_fixation_table(FIXATIONS)
    stored = expected.assign(word=expected["word"].replace(0, None).astype("Int32"))
    stored.astype({"document": "category"}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.CSV.gz").write_bytes(gzip.compress(FIXATIONS.read_bytes()))
    write_csv(stored, tmp_path / "own.csv")

    for name in ("a.parquet", "a.CSV.gz", "own.csv"):
        pd.testing.assert_frame_equal(read_fixation_table(tmp_path / name), expected)


@pytest.mark.parametrize("end", ["", "\n \n"])
@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (['"Yes', "said", 'sir."'], None),
        (['"', "a", '"'], None),
        (["a", '"scare"', "quote"], None),
        (['""Yes"', '"said"', '"sir.""'], ['"Yes', "said", 'sir."']),
    ],
)
def test_quotation_marks_in_an_unquoted_report_swallow_no_rows(saved, cells, words, end):
    path = saved("label\tn\n" + "".join(f"{cell}\t1\n" for cell in cells) + end)

    assert list(read_table(path, required=["label"]).cells["label"]) == (words or cells)


tricky = st.sampled_from(["NA", "null", '"', ".", "007", "=1+2", "'=1", "-", "-5", "'tis", "a,\nb"])
any_word = tricky | st.text("ab\"',;\t=-1 é", min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(
        st.tuples(any_word, any_word, st.none() | st.floats(-1e9, 1e9)), min_size=1, max_size=6
    )
)
def test_our_own_csv_reads_back(saved, rows):
    path = saved("")
    write_csv(pd.DataFrame(rows, columns=["id", "label", "time"]).astype({"time": float}), path)

    table = read_table(path, required=["id", "label", "time"])

    times = plain(table.numbers("time", allow_missing=True))
    assert list(zip(table.texts("id"), table.texts("label"), times, strict=True)) == rows


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["431,16", "1,250", "."], [431.16, 1.25, None]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "−7"], [1234.5, 2000, -7]),
        (["1.234.567", "1\u00a0250", "n/a"], [1234567, 1250, None]),
    ],
)
def test_number_formats(saved, cells, expected):
    table = read_table(saved("id;n\n" + "".join(f"a;{cell}\n" for cell in cells)), required=["n"])

    assert plain(table.numbers("n", allow_missing=True)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"PK\x03\x04rest", "workbook"),
        (b"\xd0\xcf\x11\xe0rest", "workbook"),
        (b"PAR1broken", "not valid Parquet"),
        (HEADER.encode("utf-16-le"), "UTF-16"),
        (HEADER, "no rows"),
        ("participant,item,duration,word\np,d,200,1", "no column named document.*'item'"),
        ("participant,document,duration\np,d,200", "word, or x and y"),
        ("participant,document,Word,WORD,duration\n", "2 columns named word"),
        ("title\n" + HEADER + "p,d,0,200,1\n\np,d,300,２００,2", "line 5: duration is '２００'"),
        pytest.param("title\n" * 100 + HEADER, "line 101: .*first 100 lines", id="long title"),
        (HEADER + 'p,d,0,"1,250",1', "decimal or thousands"),
        (HEADER + "p,d,0,200,5,1", "line 2: has 6 cells"),
        (HEADER + "p,d,0,200,1\np,d,300,20", "line 3: .*cut off"),
        (HEADER + "007,d,0,200,1\n7,d,0,200,1", "line 3: .*'7', which differs from '007'"),
        (HEADER + "p,d,0,200,0", "count from 1"),
        (HEADER + "p,d,0,200,1.5", "whole number"),
        (HEADER[:-1] + ",eye\np,d,0,99,1,R\np,d,300,99,1,R.", "line 3: eye is 'R.'"),
        (HEADER + "p,d,0,0.2,1", "seconds"),
        (HEADER + "p,d,0,200000,1", "microseconds"),
        (HEADER + "p,d,0,-200,1", "ends before it starts"),
        (HEADER + "p,d,0,200,1\n,d,300,200,2", "line 3: participant is empty"),
        (HEADER + "p,d,0.1,200,1\np,d,0.4,200,2", "in milliseconds"),
        (HEADER + "p,d,0,200,1\np,d,0,200,1", "repeated rows"),
        (HEADER + "p,d,0,200,1\np,d,230,200,2\np,d,9,200,1", "line 4: .*read twice"),
        ("participant,document,duration,x,y\np,d,200,0.4,0.2", "fractions of the screen"),
        (HEADER[:-1] + ",x" * 6000, "over 5,000 columns"),
        (HEADER[:-1] + ",c" * 4000 + "\n" + "\np" * 50_000, "fewer cells"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_fixation_table_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_fixation_table(saved(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "p,d,0,200,1\np,d,300,200\n", "line 3: has fewer cells"),
        (HEADER[:-1] + ",set\np,a,0,99,1,x\np,a,300,99,1,X\np,b,0,99,1,x", "set changes"),
    ],
)
def test_a_doubtful_fixation_table_gives_a_warning(saved, content, message):
    with pytest.warns(InputWarning, match=message):
        read_fixation_table(saved(content))


@given(st.permutations(range(6)))
@settings(max_examples=20)
def test_rows_in_any_order_give_each_trial_in_time_order(saved, order):
    header, *rows = FIXATIONS.read_text(encoding="utf-8").splitlines()

    fixations = read_fixation_table(saved("\n".join([header, *(rows[n] for n in order)])))

    by_trial = fixations.sort_values("participant", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(by_trial, read_fixation_table(FIXATIONS))


def test_a_data_viewer_report_without_durations(saved):
    report = (
        "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tEYE_USED\tCURRENT_FIX_START\tCURRENT_FIX_END\t"
        "CURRENT_FIX_INTEREST_AREAS\tCURRENT_FIX_INTEREST_AREA_LABEL\titem\tTRIAL_LIST\n"
        "01\t4\tLEFT\t6\t204\t[ ]\t.\t12\t.\n"
        "01\t4\tLEFT\t230\t408\t[ 4, 395]\t.\t12\t.\n"
    )

    with pytest.warns(InputWarning, match="1 fixations lie in several areas"):
        fixations = read_fixation_table(saved(report), columns={"document": "ITEM"})

    # The spans are multiples of 2 ms, so each fixation lasts one such sample longer.
    assert {name: plain(column) for name, column in fixations.items()} == {
        **{"participant": ["01"] * 2, "document": ["12"] * 2, "trial": [4, 4]},
        **{"duration": [200, 180], "start": [6, 230], "word": [0, 4], "label": ["", "."]},
        **{"eye": ["left"] * 2, "TRIAL_LIST": [None] * 2},
    }


def test_columns_can_be_ignored_and_a_wrong_key_is_refused():
    assert "word" not in read_fixation_table(FIXATIONS, columns={"word": ""})
    with pytest.raises(InputError, match="no key 'story'"):
        read_fixation_table(FIXATIONS, columns={"story": "document"})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("d,1,a,0,0,9,9\nd,3,c,9,0,19,9", "line 3: .*word before it has no row"),
        ("d,1,a,0,0,9,9\nd,1,b,9,0,19,9", "line 3: .*already has"),
        ("d,1,a,100,50,40,70", "less than left"),
    ],
)
def test_a_bad_box_table_is_refused(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_box_table(saved(BOX_HEADER + rows))


def test_boxes_are_sorted_and_repeats_count_once(saved):
    boxes = read_box_table(saved(BOX_HEADER + "d,2,b,9,0,19,9\nd,1,a,0,0,9,9\n" * 2))

    assert list(boxes["label"]) == ["a", "b"]


def test_a_region_table(saved):
    header = "Document;Region;First word;Last word\n"

    assert read_region_table(saved(header + "01;verb;3;4")).iloc[0].tolist() == ["01", "verb", 3, 4]
    with pytest.raises(InputError, match="before first_word"):
        read_region_table(saved(header + "01;verb;4;3"))


@given(
    st.sampled_from([(read_fixation_table, FIXATIONS), (read_box_table, BOXES)]),
    st.lists(
        st.tuples(st.integers(0, 400), st.integers(0, 9), st.text('",;\t\n\r .-e09[', max_size=4)),
        max_size=5,
    ),
)
def test_a_damaged_table_never_crashes(saved, sample, edits):
    read, path = sample
    text = path.read_text(encoding="utf-8")
    for place, length, insert in edits:
        text = text[:place] + insert + text[place + length :]

    with warnings.catch_warnings(), contextlib.suppress(InputError):
        warnings.simplefilter("ignore", InputWarning)
        assert len(read(saved(text))) > 0
