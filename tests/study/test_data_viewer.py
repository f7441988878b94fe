"""Data Viewer's reports as a study, against the vendor's own measures."""

import csv

import pandas as pd
import pytest

import gazecoref
from gazecoref import InputError, InputWarning
from tests.study.builders import write_study
from tests.support import SHARED, cli, needs_shared

REPORTS = SHARED / "data" / "dataviewer"
KEYS = ["participant", "trial", "word"]
VENDORS_KEYS = {"RECORDING_SESSION_LABEL": "participant", "participant_id": "participant"}


def vendors(name):
    options = {"sep": "\t", "quoting": csv.QUOTE_NONE} if ".csv" not in name else {}
    table = pd.read_csv(REPORTS / name, dtype=str, encoding="utf-8-sig", **options)
    table = table.rename(columns=lambda heading: heading.strip('"')).rename(columns=VENDORS_KEYS)
    return table.assign(
        participant=table["participant"].str.strip('"'), trial=table["TRIAL_INDEX"].astype(int)
    )


@needs_shared
@pytest.mark.parametrize(
    ("name", "suffix", "document", "areas", "exceptions"),
    [
        ("copco_P09", "txt", "speechid + paragraphid", 5056, {}),
        ("wuhan", "xls", None, 926, {}),
        (
            *("onestop", "csv", "unique_paragraph_id", 2614),
            {"IA_REGRESSION_OUT": 6, "IA_REGRESSION_OUT_COUNT": 6},
        ),
    ],
)
def test_words_csv_equals_the_vendors_report(tmp_path, name, suffix, document, areas, exceptions):
    fixation_report, area_report = (
        f"{name}_{kind}.{suffix}.xz" for kind in ("fixations", "interest_areas")
    )
    settings = (
        f"recordings = '{REPORTS / fixation_report}'\nboxes = '{REPORTS / area_report}'\n"
        f"measures.conventions = 'dataviewer'\n"
    )
    settings += f"columns.document = '{document}'" if document else ""
    (tmp_path / "study.toml").write_text(settings, encoding="utf-8")

    assert cli("profile", tmp_path).exit_code == 0

    ours = pd.read_csv(tmp_path / "results" / "words.csv").set_index(KEYS)
    theirs, fixations = vendors(area_report), vendors(fixation_report)
    theirs["word"] = theirs["IA_ID"].astype(int) + (name == "onestop")
    in_two_areas = fixations.get("CURRENT_FIX_INTEREST_AREAS", fixations["TRIAL_INDEX"])
    is_comparable = ~in_two_areas.str.contains(",").groupby([fixations[k] for k in KEYS[:2]]).any()
    theirs = theirs.merge(is_comparable[is_comparable].reset_index()[KEYS[:2]]).set_index(KEYS)
    ours = ours.loc[theirs.index]
    theirs = theirs[ours.filter(like="IA_").columns.intersection(theirs.columns)]
    theirs = theirs.mask(theirs == ".").astype(float)
    if name == "onestop":  # Its publishers wrote 0 for most of what the vendor left missing.
        theirs = theirs.mask(ours[theirs.columns].isna() & (theirs == 0))
    differing = ours[theirs.columns].astype(float).fillna(-1).ne(theirs.fillna(-1)).sum()
    assert (len(theirs), differing[differing > 0].to_dict()) == (areas, exceptions)
    assert len(differing) >= 12


FIXATIONS = """RECORDING_SESSION_LABEL\tTRIAL_INDEX\titem\tCURRENT_FIX_DURATION\tCURRENT_FIX_INTEREST_AREA_ID
a\t1\tx\t200\t2
b\t1\tx\t300\t2
"""  # noqa: E501
EDGES = "\tIA_LEFT\tIA_TOP\tIA_RIGHT\tIA_BOTTOM"


def area_report(edges, tops):
    rows = [f"RECORDING_SESSION_LABEL\tTRIAL_INDEX\titem\tIA_ID\tIA_LABEL{edges}"]
    for reader, top in tops.items():
        for n, (label, y) in enumerate([("one", 0), ("two", top), ("three", top)], 1):
            box = f"\t{100 * n}\t{y}\t{100 * n + 100}\t{y + 50}" if edges else ""
            rows.append(f"{reader}\t1\tx\t{n}\t{label}{box}")
    return "\n".join(rows)


def study(folder, areas, settings):
    files = {"recordings/p1.asc": None, "recordings/f.xls": FIXATIONS, "recordings/a.xls": areas}
    return write_study(folder, files, settings, texts=False)


@pytest.mark.parametrize(("edges", "lines"), [(EDGES, [1, 2]), ("", [pd.NA] * 2)])
def test_an_area_report_gives_each_readers_words(tmp_path, edges, lines):
    settings = 'boxes = "recordings/a.xls"\ncolumns.document = "item"'
    folder = study(tmp_path, area_report(edges, {"a": 0, "b": 100}), settings)

    words = gazecoref.profile(folder, write=False)["words"]

    assert list(words["label"]) == ["one", "two", "three"] * 2
    assert list(words["fixation_count"]) == [0, 1, 0] * 2
    assert words.query("word == 2")["line"].tolist() == lines


def test_without_a_document_each_trial_is_its_own(tmp_path):
    folder = study(tmp_path, area_report("", {"a": 0, "b": 0}), 'boxes = "recordings/a.xls"')

    with pytest.warns(InputWarning, match="each trial counts as a document.*'item'"):
        words = gazecoref.profile(folder, write=False)["words"]

    assert list(words["document"]) == ["a_1"] * 3 + ["b_1"] * 3


def test_an_area_report_is_no_recording(tmp_path):
    with pytest.raises(InputError, match=r"a\.xls: is an interest area report.*`boxes`"):
        gazecoref.profile(study(tmp_path, area_report("", {"a": 0}), ""))
