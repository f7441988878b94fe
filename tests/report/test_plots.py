import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from gazecoref import InputError, plot
from tests.report.test_kinds_of_study import READING, word_table
from tests.study.builders import WORDS, WORKED_CASE, box_table, conllu

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def svg_of(ax):
    stream = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(stream, format="svg")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("gains", []),
        ("annotator_curve", []),
        ("regressions_by_position", ["sim01"]),
        ("regressions_by_distance", []),
        ("transition_matrix", ["d02"]),
        ("candidates", ["d02", 12]),
        ("scanpath", ["sim02", "d03"]),
    ],
)
def test_each_figure_marks_simulated_gaze_on_the_given_axes(demo, name, arguments):
    _, ax = plt.subplots()

    assert getattr(plot, name)(demo, *arguments, ax=ax) is ax
    ax.set_title("A title of one's own", loc="right")
    assert "Simulated gaze" in svg_of(ax)


def test_gains_are_those_of_the_table_also_from_files(demo, tmp_path):
    tables = {stem: pd.read_csv(demo.folder / f"{stem}.csv") for stem in ("benchmark", "quality")}
    ax = plot.gains(tables)
    ax.figure.savefig(tmp_path / "gains.pdf")

    row = demo["benchmark"].query("model == 'naive-bayes' and pruner == 'gaze'").iloc[0]
    place = [label.get_text() for label in ax.get_yticklabels()].index("naive-bayes, gaze")
    for points, bars, name in zip(
        ax.lines[1:], ax.collections, ("delta", "over_control"), strict=True
    ):
        drawn = [points.get_xdata()[place], *bars.get_segments()[place][:, 0]]
        assert drawn == pytest.approx(list(row[[name, f"{name}_low", f"{name}_high"]]))
    assert (tmp_path / "gains.pdf").read_bytes().startswith(b"%PDF")


def test_the_worked_case(small):
    result = small()

    matrix = plot.transition_matrix(result, "d1")
    np.testing.assert_array_equal(
        matrix.images[0].get_array().filled(-1), [[-1] * 3, [-1] * 3, [0.5, 0.25, 0.25]]
    )
    assert len(matrix.texts) == 0
    assert list(plot.regressions_by_position(result).lines[0].get_ydata()) == [0, 0, 0, 4]
    per_window = plot.regressions_by_position(result, per_window=True)
    assert per_window.lines[0].get_xydata().tolist() == [[4, 4]]
    assert list(plot.regressions_by_distance(result).lines[0].get_ydata()) == [1, 1, 2]
    kept, pruned = plot.candidates(result, "d1", 4).containers
    assert (list(kept.datavalues), list(pruned.datavalues)) == ([0.5], [0.25, 0.25])
    path = plot.scanpath(result, "p1", "d1", boxes=pd.read_csv(io.StringIO(box_table())))
    assert list(path.lines[0].get_xdata()) == [100 * word + 50 for word in WORKED_CASE]
    assert [text.get_text() for text in path.texts] == WORDS
    assert path.yaxis_inverted()


def test_figure_1_is_each_participants_total_averaged(demo):
    totals = demo["profiles"].query("anaphor == 7").groupby("participant")["count"].sum()

    mean, own = plot.regressions_by_position(demo, "sim02").lines

    assert dict(mean.get_xydata())[7] == pytest.approx(totals.sum() / 3)
    assert dict(own.get_xydata())[7] == totals["sim02"]


def test_words_fit_their_boxes_on_a_tall_page(small):
    boxes = pd.read_csv(io.StringIO(box_table())).assign(label="abcdefgh")
    boxes.loc[5, ["top", "bottom"]] = 1500, 1560
    ax = plot.scanpath(small(), "p1", "d1", boxes=boxes)
    ax.figure.draw_without_rendering()

    for text, box in zip(ax.texts, ax.patches, strict=True):
        assert 0.6 < text.get_window_extent().width / box.get_window_extent().width <= 1


def test_two_trials_of_one_name_are_not_joined(small):
    result = small()
    first = result["fixations"]
    tables = {**result.tables, "fixations": pd.concat([first, first.head(3).assign(trial=2)])}

    with pytest.raises(InputError, match=r"2 trials of 'd1'.*trial=1"):
        plot.scanpath(tables, "p1", "d1")
    assert len(plot.scanpath(tables, "p1", "d1", trial=2).lines[0].get_xdata()) == 3


def test_the_legend_of_the_gains_hides_no_interval(demo):
    ax = plot.gains(demo)
    ax.figure.draw_without_rendering()

    assert ax.get_legend().get_window_extent().y0 > ax.transData.transform((0, -0.3))[1]


def test_names_are_not_read_as_formulas(small):
    name = r"_$\frac{$"
    files = word_table(participant=name) | {"texts/d1.conllu": conllu().replace("Cat", "$5^^$")}
    result = small(files, READING)

    assert name in svg_of(plot.regressions_by_position(result, name))
    assert "3 $5^^$" in svg_of(plot.candidates(result, "d1", 4))
    assert list(plot.scanpath(result, name, "d1").lines[0].get_ydata()) == WORKED_CASE


def test_what_is_missing_is_named(small):
    result = small()

    with pytest.raises(InputError, match="needs the table 'benchmark'"):
        plot.gains(result)
    with pytest.raises(InputError, match=r"no document 'd9'.*exist: d1"):
        plot.transition_matrix(result, "d9")
    with pytest.raises(InputError, match="no column 'label'"):
        plot.scanpath(result, "p1", "d1", boxes=pd.DataFrame({"word": [1]}))
    with pytest.raises(InputError, match="Nobody looked back"):
        plot.candidates(result, "d1", 2)
