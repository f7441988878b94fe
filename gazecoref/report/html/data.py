"""The data that the page's scripts draw: texts, matrices, profiles and scanpaths."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazecoref._util.arrays import EDGES, run_starts
from gazecoref._util.wording import points
from gazecoref.core.document import Document
from gazecoref.core.pieces import pieces
from gazecoref.core.scanpaths import trial_name
from gazecoref.gaze.cleaning import FLAGS
from gazecoref.gaze.placing.pages import prepare_layout
from gazecoref.plot.data import AXIS_NAMES, LOOK_NAMES, looked_at, mean_over_participants
from gazecoref.report.content import TRIAL_KEY, ReportContent, ShownWords

# Fixations, and the words of each layout.
SCANPATH_BUDGET = 300_000
MOST_TRIALS = 5_000
DOUBTFUL_SHARE = 0.25
# Tokens, links and pairs with a look-back.
DOCUMENT_BUDGET = 300_000
# Windows and pairs with a look-back.
PARTICIPANT_BUDGET = 150_000
MOST_PARTICIPANTS = 200
_TIME_DECIMALS = 3  # Finer than what a correction must match.
_CHARTS = {
    "totals": ("by_position", "anaphor", "regressions"),
    "position": ("by_position", "anaphor", "mean_regressions"),
    "distance": ("by_distance", "distance", "mean_regressions"),
}


def within(costs: ArrayLike, budget: int) -> NDArray[np.intp]:
    """Return the first places that fit the budget together, passing over any that alone cannot."""
    sizes = np.asarray(costs)
    possible = np.flatnonzero(sizes <= budget)
    return possible[np.cumsum(sizes[possible]) <= budget]


def json_numbers(values: pd.Series, decimals: int = 0) -> list[Any]:
    """Return rounded numbers, with None for those that JSON cannot hold."""
    numbers = values.to_numpy(float, na_value=np.nan).round(decimals)
    known = np.abs(numbers) < 2**53
    numbers[~known] = 0
    cells = (numbers if decimals else numbers.astype(np.int64)).astype(object)
    cells[~known] = None
    return list(cells.tolist())


def by_document(table: pd.DataFrame, names: list[str], columns: list[str]) -> list[list[list[int]]]:
    """Return each named document's rows as lists of integers, with 0 for a missing one."""
    values = np.column_stack([table[name].to_numpy(np.int64, na_value=0) for name in columns])
    rows = table.groupby("document", observed=True).indices
    own = (values[rows.get(name, [])] for name in names)
    return [part[np.lexsort(part.T[::-1])].tolist() for part in own]


def is_right_to_left(words: Iterable[str]) -> bool:
    """Go by most letters, as a Hebrew text may well start with a Latin name."""
    classes = Counter(map(unicodedata.bidirectional, "".join(words)))
    return classes["R"] + classes["AL"] > classes["L"]


def text_data(content: ReportContent) -> dict[str, Any] | None:
    """Return the documents and participants that fit, or None if no text has a candidate."""
    tables = content.tables
    documents = [document for document in content.documents if len(document.mentions) > 1]
    if not documents:
        return None
    cells = looked_at(tables["transitions"])
    links = tables.get("links", pd.DataFrame(columns=["model", "pruner", "document"]))
    row_counts = pd.concat([cells["document"], links["document"]]).value_counts()
    costs = [len(d.tokens) + row_counts.get(d.name, 0) for d in documents]
    chosen = [documents[place] for place in within(costs, DOCUMENT_BUDGET)]
    if not chosen:
        return None
    names = [document.name for document in chosen]
    models, pruners = (links[name].unique().tolist() for name in ("model", "pruner"))
    people, profiles, closed = _participants(content, names)
    readers = content.trials.query("reading == 1") if content.task == "reading" else content.trials
    parts: dict[str, list[Any]] = {
        "pairs": by_document(cells, names, ["anaphor", "candidate", "count", "kept"]),
        "windows": by_document(tables["anaphors"], names, ["anaphor", "windows"]),
        "profiles": by_document(profiles, names, ["person", "anaphor", "candidate", "count"]),
        "closed": by_document(closed, names, ["person", "anaphor"]),
        "readers": by_document(_numbered(readers, people), names, ["person"]),
        "links": _links(links, names, models, pruners),
        "costs": _costs(tables.get("pronouns"), names),
    }
    return {
        "documents": [
            _document(document) | {name: part[place] for name, part in parts.items()}
            for place, document in enumerate(chosen)
        ],
        "documentCount": len(documents),
        "participants": people.tolist(),
        "participantCount": len(tables["annotators"]),
        "models": models,
        "pruners": pruners,
        "charts": {name: _chart(content, *chart, people) for name, chart in _CHARTS.items()},
    }


def curve_data(content: ReportContent) -> list[dict[str, Any]]:
    """Return each model's gain against the number of participants, if that can vary."""
    curve = content.tables.get("curve")
    if curve is None or curve["annotators"].nunique() < 2:
        return []
    return [
        {"name": model, **_line(rows.set_index("annotators")["delta"])}
        for model, rows in curve.groupby("model", sort=False)
    ]


def _document(document: Document) -> dict[str, Any]:
    tokens = document.tokens
    return {
        "name": document.name,
        "tokens": [f"{token.shown} " if token.space_after else token.shown for token in tokens],
        "paragraphs": (np.flatnonzero(np.diff([t.paragraph for t in tokens])) + 1).tolist(),
        "rightToLeft": is_right_to_left(document.words),
        "mentions": document.mentions,
        "chains": document.chains,
    }


def _numbered(table: pd.DataFrame, people: pd.Index) -> pd.DataFrame:
    rows = table[table["participant"].isin(people)]
    return rows.assign(person=people.get_indexer(pd.Index(rows["participant"])))


def _participants(
    content: ReportContent, names: list[str]
) -> tuple[pd.Index, pd.DataFrame, pd.DataFrame]:
    """Return those who fit, their looks, and the anaphors for which they have no window."""
    windows, profiles = content.tables["windows"], content.tables["profiles"]
    people = pd.Index(content.tables["annotators"]["participant"])
    costs = sum(
        table.loc[table["document"].isin(names), "participant"]
        .value_counts()
        .reindex(people, fill_value=0)
        .to_numpy()
        for table in (windows, profiles)
    )
    people = people[within(costs, PARTICIPANT_BUDGET)[:MOST_PARTICIPANTS]]
    windows = _numbered(windows, people)
    return people, _numbered(profiles, people), windows[windows["status"] != "ok"]


def _links(
    links: pd.DataFrame, names: list[str], models: list[str], pruners: list[str]
) -> list[list[list[int]]]:
    if links.empty:
        return [[] for _ in names]
    numbered = links.assign(
        model=pd.Index(models).get_indexer(pd.Index(links["model"])),
        pruner=pd.Index(pruners).get_indexer(pd.Index(links["pruner"])),
    )
    return by_document(numbered, names, ["anaphor", "model", "pruner", "antecedent", "correct"])


def _costs(pronouns: pd.DataFrame | None, names: list[str]) -> list[list[tuple[int, str]]]:
    costs: dict[str, list[tuple[int, str]]] = {name: [] for name in names}
    if pronouns is not None:
        costed = pronouns[["document", "mention", "entropy"]].dropna()
        for document, mention, entropy in costed.itertuples(index=False):
            costs.get(document, []).append((int(mention), points(entropy)))
    return list(costs.values())


def _chart(
    content: ReportContent, stem: str, column: str, looks: str, people: pd.Index
) -> dict[str, Any]:
    table = content.tables[stem]
    known = _numbered(table.dropna(subset=looks), people).set_index(column)
    own = dict(list(known.groupby("person")[looks]))
    return {
        "axes": [AXIS_NAMES[column], LOOK_NAMES[looks]],
        "mean": _line(mean_over_participants(table, column, looks)),
        "own": [_line(own.get(person, pd.Series(dtype=float))) for person in range(len(people))],
    }


def _line(values: pd.Series) -> dict[str, Any]:
    return {"x": values.index.tolist(), "y": json_numbers(values, 3)}


def scanpath_data(content: ReportContent) -> dict[str, Any]:
    """Return trials, layouts and fixations, each column of numbers as one list."""
    # A trial variable may be called `layout` too.
    placed = content.trials.drop(columns="layout", errors="ignore").merge(
        content.trial_layouts[[*TRIAL_KEY, "layout"]], how="left", on=TRIAL_KEY, validate="1:1"
    )
    ranked = _doubtful_first(placed)
    words = np.array([len(layout.labels) for layout in content.layouts])
    costs = ranked["fixations"] + np.where(
        ranked["layout"].duplicated(), 0, words[ranked["layout"]]
    )
    trials = ranked.iloc[within(costs, SCANPATH_BUDGET)[:MOST_TRIALS]]
    fixations = _fixations_of(trials, pieces(content.tables, "fixations"))
    sizes = np.bincount(fixations.pop("place"), minlength=len(trials))
    fixations["flag"] = pd.Index(FLAGS[1:]).get_indexer(pd.Index(fixations["flag"])) + 1
    if not content.corrects_drift:
        del fixations["y_corrected"]
    layout, used = trials["layout"].factorize()
    fixations = fixations.rename(columns={"fixation": "number"})
    return {
        "trialCount": len(ranked),
        "doubtfulCount": int((ranked["doubt"] != "").sum()),
        "trials": {
            **{name: trials[name].tolist() for name in (*TRIAL_KEY, "doubt")},
            **{name: json_numbers(100 * trials[name], 1) for name in ("off_text", "moved_line")},
            "name": list(
                map(trial_name, trials["recording"], trials["participant"], trials["trial"])
            ),
            "needsRecording": _share_their_number(trials, content.tables["quality"]),
            "onset": json_numbers(trials["onset"], _TIME_DECIMALS),
            "layout": layout.tolist(),
            "first": run_starts(sizes).tolist(),
            "size": sizes.tolist(),
        },
        "layouts": [_layout(content.layouts[number], content.is_placed) for number in used],
        "fixations": {
            name: json_numbers(values, _TIME_DECIMALS if name == "start" else 0)
            if values.notna().any()
            else []
            for name, values in fixations.items()
        },
        "flags": FLAGS,
    }


def _fixations_of(trials: pd.DataFrame, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return the trials' fixations in order of time, each with its trial's `place` among them.

    Where fixations have no `start`, only the order of their rows tells which came first.
    """
    keys = pd.MultiIndex.from_frame(trials[TRIAL_KEY])
    drawn = ["x", "y", "y_corrected", "duration", "word", "line", "page", "flag", "fixation"]
    found = []
    for part in parts:
        place = keys.get_indexer(pd.MultiIndex.from_frame(part[TRIAL_KEY]))
        found.append(part.loc[place >= 0, ["start", *drawn]].assign(place=place[place >= 0]))
    rows = pd.concat(found, ignore_index=True)
    is_timed = rows["start"].notna().groupby(rows["place"]).transform("all")
    order = np.lexsort((rows["start"].where(is_timed, 0), rows["place"]))
    return rows.iloc[order]


def _share_their_number(trials: pd.DataFrame, quality: pd.DataFrame) -> list[int]:
    """Flag the trials that only their recording tells from another, which may be left out."""
    key = ["participant", "document", "trial"]
    shared = pd.MultiIndex.from_frame(quality.loc[quality.duplicated(key), key])
    return list(pd.MultiIndex.from_frame(trials[key]).isin(shared).astype(int).tolist())


def correction_data(content: ReportContent) -> list[dict[Any, Any]]:
    """Return the rows of the corrections that were applied, with None for an empty cell."""
    if content.corrections is None:
        return []
    rows = content.corrections.astype(object)
    return rows.where(rows.notna(), None).to_dict("records")


def _doubtful_first(trials: pd.DataFrame) -> pd.DataFrame:
    unseen = trials["flagged_before_onset"] + trials["flagged_after_offset"]
    flagged = (1 - trials["kept_fixations"] / (trials["fixations"] - unseen)).fillna(1)
    doubts = {
        "lines in doubt": trials["unsure"].astype(bool),
        "much off the text": trials["off_text"] > DOUBTFUL_SHARE,
        "many flagged": flagged > DOUBTFUL_SHARE,
        "many moved": trials["moved_line"] > DOUBTFUL_SHARE,
        "cut off": ~trials["complete"].astype(bool),
    }
    doubt = np.select(list(doubts.values()), list(doubts), "")
    trouble = flagged + trials["off_text"].fillna(0) + trials["moved_line"].fillna(0)
    # First those that the warning on lines names.
    order = np.lexsort((-trouble, ~doubts["lines in doubt"], doubt == ""))
    return trials.assign(doubt=doubt).iloc[order]


def _line_middles(boxes: pd.DataFrame) -> dict[int, list[float]]:
    """Return the height of each line, for the pages on which a fixation can be moved to one."""
    return {
        number: page.lines.middle.round(1).tolist()
        for number, page in prepare_layout(boxes).items()
        if page.lines is not None and not page.columns
    }


def _layout(shown: ShownWords, is_placed: bool) -> dict[str, Any]:
    boxes, columns = shown.boxes, [*EDGES, "page"]
    return {
        "labels": list(shown.labels),
        "lines": _line_middles(boxes) if is_placed and boxes is not None else {},
        "rightToLeft": is_right_to_left(shown.labels),
        "boxes": None if boxes is None else boxes[columns].round().astype(int).to_numpy().tolist(),
    }
