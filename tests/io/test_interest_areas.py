import contextlib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazecoref.core.scanpaths import Scanpaths
from gazecoref.errors import InputError
from gazecoref.gaze.placing.boxes import arrange
from gazecoref.gaze.placing.place import place
from gazecoref.io.interest_areas import areas_in_messages, read_areas, read_ias
from tests.support import FIXTURES, SHARED, needs_shared

LABELS = FIXTURES / "layout/labels.ias"
EDGES = ["left", "top", "right", "bottom"]


def in_messages(*texts):
    return areas_in_messages(texts, recording_path="p1.edf")[0]


def write(path, text="RECTANGLE 1 0 0 10 10 a"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_labels_are_the_rest_of_the_line():
    areas = read_ias(LABELS)

    assert areas["label"].tolist() == ['"Well,', 'New York"', "#1", "2024"]
    assert areas["left"].tolist() == [-10, 90, 200, 240]
    assert areas["right"].tolist() == [90, 200, 240, 300.5]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\t", "  ").encode(),
        lambda text: text.replace("RECTANGLE", "Rectangle").encode(),
        lambda text: text.replace("0 RECT", "-5 RECT").encode(),
        lambda text: text.replace("300.5", "300,5").encode(),
        lambda text: f"Areas of item 3\nshape\tid\tleft\n{text}\t\t\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, save):
    (tmp_path / "a.ias").write_bytes(save(LABELS.read_text(encoding="utf-8")))

    assert read_ias(tmp_path / "a.ias").equals(read_ias(LABELS))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("RECTANGLE 1 0 0 10 10 a\nRECTANGLE 2 10 0 20 b", 2),
        ("RECTANGLE 1 0 0 10 a\nRECTANGLE 2 10 0 20 10 b", 1),
        ("RECTANGEL 1 0 0 10 10 a\nRECTANGLE 2 10 0 20 10 b", 1),
        ("# shapes\nFREEHAND 1 0,0 5,5 a", 2),
        ("Dear reader", 1),
    ],
)
def test_a_damaged_area_is_never_skipped(tmp_path, text, line):
    with pytest.raises(InputError, match=f"a.ias, line {line}: "):
        read_ias(write(tmp_path / "a.ias", text))


def test_all_shapes_come_from_messages():
    areas = in_messages(
        "TRIALID 1",
        "!V IAREA RECTANGLE 1 10 20 30 40",
        "!V IAREA ELLIPSE 2 50 40 30 20 an egg",
        "!V IAREA FREEHAND 3 0,0 10,0 5,8.5 12",
    )

    assert areas["shape"].tolist() == ["rectangle", "ellipse", "freehand"]
    assert areas["label"].tolist() == ["", "an egg", "12"]
    assert areas[EDGES].to_numpy().tolist() == [[10, 20, 30, 40], [30, 20, 50, 40], [0, 0, 10, 8.5]]


def test_eyetrack_characters_keep_their_spaces_and_digits():
    areas = in_messages(
        "REGION CHAR 0 1 7 10 0 20 30",
        "DELAY 1 MS",
        "REGION CHAR 1 1   20 0 30 30",
        "REGION CHAR 2 1 30 0 40 30",
    )

    assert areas["label"].tolist() == ["7", " ", " "]
    assert areas["left"].tolist() == [10, 20, 30]


def test_a_revisited_page_counts_once():
    one, two = "!V IAREA RECTANGLE 1 0 0 9 9 a", "!V IAREA RECTANGLE 1 0 0 9 9 b"

    areas = in_messages(one, "PAGE 2", two, "PAGE 1", one, "PAGE 2", two)

    assert areas[["label", "page"]].to_numpy().tolist() == [["a", 1], ["b", 2]]


def test_pages_sent_at_once_part_where_the_text_starts_from_the_top():
    sent = [f"!V IAREA RECTANGLE {n} 0 {y} 9 {y + 9} a" for n, y in enumerate([0, 9, 0, 9])]

    assert in_messages(*sent, "PAGE 1", "PAGE 2")["page"].tolist() == [1, 1, 2, 2]


def test_a_trial_without_areas_gives_an_empty_table():
    assert arrange(in_messages("TRIALID 1")).empty


@pytest.mark.parametrize("text", ["!V IAREA RECTANGLE 1 0 0 9", "REGION CHAR 0 1 a 0 0"])
def test_a_damaged_message_is_named(text):
    with pytest.raises(InputError, match=f'p1.edf: the message "{text}"'):
        in_messages(text)


@pytest.mark.parametrize(
    "location",
    ["runtime/p 1/aoi", "results/p1/runtime/p 1/aoi", "mine/runtime/p 1/aoi", "mine/p 1/aoi"],
)
def test_an_area_file_is_found_after_a_move(tmp_path, location):
    file = write(tmp_path / location / "IA_1.ias")
    (tmp_path / "results/p1").mkdir(parents=True, exist_ok=True)

    areas, files = areas_in_messages(
        [r"!V IAREA FILE ..\..\runtime\p 1\aoi\IA_1.ias"],
        recording_path=tmp_path / "results/p1/p1.edf",
        folder=tmp_path / "mine",
    )

    assert areas["label"].tolist() == ["a"]
    assert [found.resolve() for found in files] == [file.resolve()]


def test_another_participants_file_of_the_same_name_is_not_taken(tmp_path):
    for folder in (".", "aoi", "runtime/p2/aoi"):
        write(tmp_path / folder / "IA_1.ias")

    with pytest.raises(InputError, match=r"p1/aoi/IA_1\.ias.* was not found"):
        areas_in_messages(
            ["!V IAREA FILE ../runtime/p1/aoi/IA_1.ias"],
            recording_path=tmp_path / "p1.edf",
            folder=tmp_path,
        )


FIELDS = st.sampled_from(["0", "1", "2", "30", "-4", "1.5", "9e99", "2,3", "5,1", "a", " ", "²"])
STARTS = st.sampled_from(
    ["!V IAREA RECTANGLE", "!V IAREA ELLIPSE", "!V IAREA FREEHAND", "REGION CHAR", "PAGE"]
)


@given(st.lists(st.tuples(STARTS, st.lists(FIELDS, max_size=7)), max_size=4))
def test_garbled_messages_are_read_or_refused(messages):
    with contextlib.suppress(InputError):
        boxes = arrange(in_messages(*(" ".join([start, *rest]) for start, rest in messages)))
        assert 0 <= place([1.0], [1.0], 200, 1, boxes).word[0] <= len(boxes)


@needs_shared
def test_real_files_give_an_area_for_each_of_their_lines():
    files = sorted((SHARED / "data").rglob("*.ias"))
    assert len(files) > 50
    for file in files:
        assert len(read_ias(file)) == file.read_bytes().count(b"RECTANGLE")


def test_numbers_that_a_spreadsheet_wrote_are_read_or_refused(tmp_path):
    file = tmp_path / "a.ias"
    file.write_text("RECTANGLE\t2.0\t966,5\t108\t1034,25\t204\tits", encoding="utf-8")
    assert read_ias(file).loc[0, ["id", "left", "right"]].tolist() == [2, 966.5, 1034.25]

    file.write_text("RECTANGLE\t2\t966\t108\t1,034\t204\tits", encoding="utf-8")
    with pytest.raises(InputError, match="thousands"):
        read_ias(file)


def with_columns(header, form, separator="\t"):
    rows = [f"RECTANGLE|{n}|{n}0|0|{n}9|20|{form.format(c)}" for n, c in enumerate("abcde", 1)]
    return "\n".join([header, *rows]).replace("|", separator)


@pytest.mark.parametrize(
    "text",
    [
        with_columns("", "{}|1"),
        with_columns("", "{}|noun|1|"),
        with_columns("type|id|left|top|right|bottom|line|label", "1|{}"),
        with_columns("# type|id|x1|y1|x2|y2|line|word", "1|{}"),
        with_columns("type|id|start_x|start_y|end_x|end_y|character|line", "{}|1", " "),
    ],
)
def test_further_columns_are_no_part_of_a_label(tmp_path, text):
    assert read_ias(write(tmp_path / "a.ias", text))["label"].tolist() == list("abcde")


def test_a_space_keeps_its_empty_label_before_a_further_column(tmp_path):
    text = with_columns("", "{}|1").replace("\tc\t", "\t \t").replace("\td\t", "\t\t")

    assert read_ias(write(tmp_path / "a.ias", text))["label"].tolist() == ["a", "b", "", "", "e"]
    assert in_messages("!V IAREA RECTANGLE 1 0 0 9 9 a\t1")["label"].tolist() == ["a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_columns("", "{}|1", " "), "further column"),
        (with_columns("", "1|{}"), "only numbers"),
        (with_columns("type|id|x|y|width|height|label", "{}"), "in that order"),
        (with_columns("type|id|left|right|top|bottom|label", "{}"), "in that order"),
    ],
)
def test_unclear_columns_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_ias(write(tmp_path / "a.ias", text))


def test_a_span_is_given_in_milliseconds_after_the_message(tmp_path):
    areas = read_ias(write(tmp_path / "a.ias", "-5 -900 RECTANGLE 1 0 0 10 10 a"))

    assert areas[["start", "end"]].to_numpy().tolist() == [[5, 900]]


@given(st.lists(st.sampled_from(["PAGE 1", "PAGE 2", "PAGE 3", 0, 1, 2]), min_size=1, max_size=9))
def test_turning_pages_back_and_forth_leaves_each_area_on_its_page(sent):
    area = "!V IAREA RECTANGLE {0} 0 {0}00 50 {0}50 word"
    texts = [text if isinstance(text, str) else area.format(text + 1) for text in sent]
    trials = pd.DataFrame({"participant": ["ann"], "document": "story"})
    messages = pd.DataFrame({"trial_key": 0, "time": 0.0, "text": texts, "file": "ann.asc"})
    paths = Scanpaths(trials, Scanpaths.empty().fixations, area_messages=messages).completed()

    found = read_areas(paths)

    whole, _ = areas_in_messages(texts, recording_path="ann.asc")
    assert found[0].equals(whole) if len(whole) else not found
