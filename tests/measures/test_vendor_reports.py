"""Our measures from Data Viewer's fixation reports, against its own interest area reports."""

import numpy as np
import pandas as pd
import pytest

from gazecoref.errors import InputWarning
from gazecoref.gaze.measures import region_measures
from gazecoref.io.box_tables import read_box_table
from gazecoref.io.fixation_tables import read_fixation_table
from gazecoref.io.tables import numbers, read_table, whole_numbers
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
REPORTS = SHARED / "data/dataviewer"
KEYS = ["participant", "document"]
SPELLINGS = {
    "participant": ["RECORDING_SESSION_LABEL", "participant_id"],
    "document": ["TRIAL_INDEX"],
}


def differences(fixation_report, area_report, first_id):
    """Return the number of areas compared, and per vendor's column how many differ."""
    fixations = read_fixation_table(REPORTS / fixation_report, columns={"document": "TRIAL_INDEX"})
    fixations["trial_key"] = fixations.groupby(KEYS, sort=False).ngroup()
    trials = fixations[[*KEYS, "trial_key"]].drop_duplicates()
    raw = read_table(REPORTS / fixation_report, required=KEYS, spellings=SPELLINGS)
    if "CURRENT_FIX_INTEREST_AREAS" in raw:  # The vendor counts a fixation in each of its areas.
        overlapping = raw["CURRENT_FIX_INTEREST_AREAS"].str.contains(",").to_numpy()
        trials = trials[~trials["trial_key"].isin(fixations["trial_key"][overlapping])]
    areas = read_table(REPORTS / area_report, required=KEYS, spellings=SPELLINGS)
    key = areas[KEYS].merge(trials, how="left")["trial_key"]
    areas = areas[key.notna().to_numpy()]
    word = whole_numbers(areas, "IA_ID", minimum=0) + 1 - first_id
    regions = pd.DataFrame({"trial_key": key.dropna(), "first_word": word, "last_word": word})
    ours = region_measures(fixations, regions, conventions="dataviewer")
    counts = {}
    for name in ours.columns.intersection(areas.columns):
        own = ours[name].to_numpy(float, na_value=np.nan)
        theirs = numbers(areas, name, allow_missing=True)
        if first_id == 0:  # OneStop's publishers wrote 0 for most of what the vendor left missing.
            theirs = np.where((ours["IA_FIXATION_COUNT"] == 0) & (theirs == 0), own * 0, theirs)
        counts[name] = np.count_nonzero(~np.isclose(own, theirs, rtol=0, equal_nan=True))
    return len(areas), counts


@pytest.mark.parametrize(
    ("reports", "areas", "columns", "exceptions"),
    [
        (("copco_P09_fixations.txt.xz", "copco_P09_interest_areas.txt.xz", 1), 5056, 13, {}),
        (("wuhan_fixations.xls.xz", "wuhan_interest_areas.xls.xz", 1), 926, 20, {}),
        (
            ("onestop_fixations.csv.xz", "onestop_interest_areas.csv.xz", 0),
            *(2614, 12, {"IA_REGRESSION_OUT": 6, "IA_REGRESSION_OUT_COUNT": 6}),
        ),
    ],
)
def test_measures_equal_the_vendors(reports, areas, columns, exceptions):
    compared, counts = differences(*reports)

    assert {name: count for name, count in counts.items() if count} == exceptions
    assert (compared, len(counts)) == (areas, columns)


@pytest.mark.parametrize(
    ("name", "document", "first_row"),
    [
        ("gazer_fixations.xls.xz", "Target", {"participant": "9115", "duration": 786, "x": 511.8}),
        ("sbsat_fixations.csv.xz", "page_name", {"word": 0, "y": 125.4, "book_name": "dickens"}),
        (
            "copco_P09_fixations.txt.xz",
            "speechid + paragraphid",
            {"document": "1327_0", "trial": 2},
        ),
    ],
)
def test_other_real_reports(name, document, first_row):
    fixations = read_fixation_table(REPORTS / name, columns={"document": document})

    assert fixations.iloc[0][list(first_row)].to_dict() == first_row


def test_boxes_from_an_interest_area_report_hold_the_vendors_fixations():
    columns = {"document": "unique_trial_id"}
    with pytest.warns(InputWarning, match="count from 0"):
        boxes = read_box_table(REPORTS / "onestop_interest_areas.csv.xz", columns=columns)
    fixations = read_fixation_table(REPORTS / "onestop_fixations.csv.xz", columns=columns)

    placed = fixations.merge(boxes, on=["document", "word"])

    assert len(placed) == (fixations["word"] > 0).sum() > 3000
    assert placed["x"].between(placed["left"], placed["right"]).all()
    assert placed["y"].between(placed["top"], placed["bottom"]).all()
