"""The tables of reading: fixations, saccades, and the measures of words and larger regions.

Each has the columns of a study's file of that name, and `trial_key` in place of trial variables.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazecoref.core.scanpaths import Scanpaths
from gazecoref.core.schema import Column, Table
from gazecoref.errors import InputError, held_warnings
from gazecoref.gaze.measures import Conventions, region_measures
from gazecoref.gaze.quality import region_flags
from gazecoref.gaze.saccades import text_saccades
from gazecoref.gaze.shown import ShownText, Texts, match_texts
from gazecoref.gaze.textmap import span_words

# Inside the package 0 stands for none. Users get a missing value.
_ZERO_IS_NONE = (
    "word", "mention", "line", "raw_line", "page", "sentence", "chain",
    "from_word", "to_word", "from_mention", "to_mention",
)  # fmt: skip
_FIXATION_COLUMNS = [
    "trial_key", "page", "start", "duration", "x", "y", "line", "word", "label", "mention",
    "character", "y_corrected", "raw_line", "pupil", "near_blink", "flag", "merged_duration",
    "cut", "corrected", "fixation",
]  # fmt: skip
_REGIONS = Table(
    "regions",
    "region",
    (
        Column("document", "text", "The name of its text."),
        Column("first_word", "integer", "Its first word, from 1."),
        Column("last_word", "integer", "Its last word."),
    ),
)


def fixation_table(paths: Scanpaths, texts: Texts = ()) -> pd.DataFrame:
    """Return every fixation with its word, its mention and its flag.

    Parameters
    ----------
    paths : Scanpaths
        From `place` or `clean`. Excluded trials have no rows.
    texts : list of Document, optional
        The texts, which give the mentions and sentences.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2, 1]})
    >>> paths = gazecoref.gaze.trials_from_table(table.assign(duration=200))
    >>> gazecoref.gaze.fixation_table(paths)["word"].tolist()
    [1, 2, 1]
    """
    paths = paths.used()
    shown = match_texts(paths, texts).only_of(paths)
    labels = [label for text in shown.texts for label in text.text_map.labels]
    fixations = shown.with_mentions(paths)
    fixations = fixations.assign(
        label=pd.Categorical(pd.array(labels, "str")).take(shown.word_rows(paths), allow_fill=True),
        y_corrected=fixations["y_corrected"].round(2),
        near_blink=fixations["near_blink"].astype("Int8"),
        flag=fixations["flag"].cat.remove_categories([""]),
    )
    return _for_users(fixations[_FIXATION_COLUMNS], paths)


def saccade_table(paths: Scanpaths, texts: Texts = ()) -> pd.DataFrame:
    """Return each move from one kept fixation to the next, in terms of the text.

    Parameters
    ----------
    paths : Scanpaths
        From `place` or `clean`. Excluded trials have no rows.
    texts : list of Document, optional
        The texts, which give the mentions and sentences.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2, 1]})
    >>> paths = gazecoref.gaze.trials_from_table(table.assign(duration=200))
    >>> gazecoref.gaze.saccade_table(paths)["kind"].tolist()
    ['forward', 'regression']
    """
    paths = paths.used()
    shown = match_texts(paths, texts).only_of(paths)
    boxes = [text.boxes for text in shown.texts]

    def of_batch(batch: Scanpaths) -> pd.DataFrame:
        kept = shown.kept(batch)
        saccades = text_saccades(kept, pd.DataFrame({"text_key": shown.of(batch)}), boxes)
        saccades.insert(1, "page", kept["page"].to_numpy()[1:][np.diff(kept["trial_key"]) == 0])
        return saccades

    return in_batches(paths, of_batch)


def word_measures(
    paths: Scanpaths, texts: Texts = (), *, conventions: Conventions = "literature"
) -> pd.DataFrame:
    """Return the reading measures of each trial and word.

    Parameters
    ----------
    paths : Scanpaths
        From `place` or `clean`. Excluded trials have no rows.
    texts : list of Document, optional
        The texts, which give the mentions and sentences.
    conventions : {"literature", "dataviewer"}
        Whose definitions of the measures to follow.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2, 1]})
    >>> paths = gazecoref.gaze.trials_from_table(table.assign(duration=200))
    >>> gazecoref.gaze.word_measures(paths)["fixation_count"].tolist()
    [2, 1]
    """
    return _measures(paths, texts, _words, conventions).drop(columns=["first_word", "last_word"])


def mention_measures(
    paths: Scanpaths, texts: Texts, *, conventions: Conventions = "literature"
) -> pd.DataFrame:
    """Return the reading measures of each trial and mention.

    Parameters
    ----------
    paths : Scanpaths
        From `place` or `clean`. Excluded trials have no rows.
    texts : list of Document
        The texts, which give the mentions and sentences.
    conventions : {"literature", "dataviewer"}
        Whose definitions of the measures to follow.

    Examples
    --------
    >>> file = "gazecoref-demo/recordings/sim01.asc"
    >>> paths = gazecoref.gaze.split_trials(gazecoref.read(file), file)
    >>> paths = gazecoref.gaze.place(paths, areas=gazecoref.io.read_areas(paths))
    >>> texts = gazecoref.read_documents("gazecoref-demo/texts")
    >>> mentions = gazecoref.gaze.mention_measures(paths, texts)
    """
    return _measures(paths, texts, _mentions, conventions)


def measure_regions(
    paths: Scanpaths,
    regions: pd.DataFrame,
    texts: Texts = (),
    *,
    conventions: Conventions = "literature",
) -> pd.DataFrame:
    """Return the reading measures of each trial and region of your own.

    Parameters
    ----------
    paths : Scanpaths
        From `place` or `clean`. Excluded trials have no rows.
    regions : DataFrame
        `document`, `region`, `first_word` and `last_word`, as from `io.read_region_table`.
        Or the `regions` of an items table, whose `documents` are then the texts.
    texts : list of Document, optional
        The texts, which give the mentions and sentences.
    conventions : {"literature", "dataviewer"}
        Whose definitions of the measures to follow.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2, 1]})
    >>> paths = gazecoref.gaze.trials_from_table(table.assign(duration=200))
    >>> regions = pd.DataFrame({"document": ["story"], "first_word": 1, "last_word": 2})
    >>> gazecoref.gaze.measure_regions(paths, regions)["fixation_count"].tolist()
    [3]
    """
    return _measures(paths, texts, partial(region_spans, regions), conventions)


def region_spans(regions: pd.DataFrame, text: ShownText) -> pd.DataFrame:
    """Return one text's regions, with their first and last word as it was shown."""
    if "first_token" in regions:
        return _on_shown_words(regions[regions["document"] == text.name], text)
    _REGIONS.check(regions)
    own = regions[regions["document"] == text.name].drop(columns="document")
    words = len(text.text_map.labels)
    if not (own["first_word"].between(1, own["last_word"]) & (own["last_word"] <= words)).all():
        raise InputError(f"A region of {text.name} does not lie within its words 1 to {words}.")
    return own.reset_index(drop=True)


def _on_shown_words(regions: pd.DataFrame, text: ShownText) -> pd.DataFrame:
    """An items table marks tokens, which the boxes need not divide as its spaces do."""
    tokens = regions[["first_token", "last_token"]].to_numpy(np.intp) - 1
    first = last = np.zeros(0, np.int32)
    if len(regions):
        if text.document is None:
            raise InputError("The regions of an items table need its `documents` as the texts.")
        with held_warnings():  # Matching the texts has given them.
            first, last = span_words(text.document, text.text_map.labels, tokens)
    names = regions["region"].to_numpy()
    is_shared = (tokens[:, 1, None] < tokens[:, 0]) & (last[:, None] >= first)
    for one, other in np.argwhere(is_shared)[:1]:
        raise InputError(
            f'Document {text.name}: the box of "{text.text_map.labels[first[other] - 1]}" lies in '
            f"both regions {names[one]} and {names[other]}. Give it to one of them."
        )
    return pd.DataFrame({"region": names, "first_word": first, "last_word": last})


def _measures(
    paths: Scanpaths,
    texts: Texts,
    spans: Callable[[ShownText], pd.DataFrame],
    conventions: Conventions,
) -> pd.DataFrame:
    """Measure one kind of region, of which each trial gets those of its text."""
    paths = paths.used()
    shown = match_texts(paths, texts).only_of(paths)
    parts = [spans(text) for text in shown.texts]
    places = [_places(part, text) for part, text in zip(parts, shown.texts, strict=True)]
    regions = pd.concat(parts, ignore_index=True).assign(
        **{name: np.concatenate([own[name] for own in places]) for name in places[0]}
    )
    for name in regions.select_dtypes(exclude="number"):
        regions[name] = regions[name].astype("str").astype("category")
    rows_of_text = np.split(np.arange(len(regions)), np.cumsum([len(part) for part in parts]))

    def of_batch(batch: Scanpaths) -> pd.DataFrame:
        # Data Viewer deletes the fixations that its cleaning removes.
        kept = shown.kept(batch, with_untimed=conventions != "dataviewer")
        text_key = shown.of(batch)
        rows = [rows_of_text[key] for key in text_key]
        trial = np.repeat(np.arange(len(rows)), [len(own) for own in rows])
        own = regions.take(np.concatenate(rows)).reset_index(drop=True).assign(trial_key=trial)
        labels = [shown.texts[key].text_map.labels for key in text_key]
        table = region_measures(kept, own, conventions=conventions, labels=labels)
        if conventions == "dataviewer":
            return table
        table = table.assign(**region_flags(batch, own))
        if paths.trials["complete"].all():
            return table
        return _without_unread(table, kept, batch.trials["complete"].to_numpy(bool))

    sizes = np.array([len(part) for part in parts])
    return in_batches(paths, of_batch, rows=sizes[shown.of(paths)])


def in_batches(
    paths: Scanpaths, of_batch: Callable[[Scanpaths], pd.DataFrame], rows: ArrayLike = 0
) -> pd.DataFrame:
    """Join the kernels' tables, in which `trial_key` is a row of the batch's trials."""
    parts = []
    for batch in paths.batches(rows):
        table = of_batch(batch)
        parts.append(table.assign(trial_key=batch.trials.index[table["trial_key"].to_numpy()]))
    return _for_users(pd.concat(parts, ignore_index=True), paths)


def _for_users(table: pd.DataFrame, paths: Scanpaths) -> pd.DataFrame:
    """Name each row's trial, and show a missing value for none."""
    names = paths.trials[["participant", "trial", "document"]]
    names = names.astype({"participant": "category", "trial": np.int32, "document": "category"})
    numbers = {name: table[name].to_numpy(np.int32) for name in _ZERO_IS_NONE if name in table}
    nullable = {name: pd.arrays.IntegerArray(own, own == 0) for name, own in numbers.items()}
    own = table.drop(columns=names.columns, errors="ignore").assign(**nullable)
    return pd.concat([names.take(paths.rows_of(table)).set_axis(table.index), own], axis="columns")


def _places(spans: pd.DataFrame, text: ShownText) -> dict[str, NDArray[np.generic]]:
    """Return the columns that say what each span reads, and where it begins."""
    first, last = (spans[name].to_numpy(np.int32) for name in ("first_word", "last_word"))
    labels, boxes = text.text_map.labels, text.boxes
    shown = [" ".join(labels[a - 1 : b]) for a, b in zip(first, last, strict=True)]
    unknown = np.zeros(len(spans), np.int32)
    return {
        "label": np.array(shown, object),
        "length": np.array([len(label) or np.nan for label in shown], np.float32),
        "sentence": text.text_map.word_sentence[first],
        "page": unknown + 1 if boxes is None else boxes["page"].to_numpy(np.int32)[first - 1],
        "line": unknown if boxes is None else boxes["line"].to_numpy(np.int32)[first - 1],
    }


def _words(text: ShownText) -> pd.DataFrame:
    word = np.arange(1, len(text.text_map.labels) + 1, dtype=np.int32)
    mention = text.text_map.word_mention[1:]
    return pd.DataFrame({"word": word, "first_word": word, "last_word": word, "mention": mention})


def _mentions(text: ShownText) -> pd.DataFrame:
    document, text_map = text.document, text.text_map
    size = len(text_map.first_word)
    return pd.DataFrame(
        {
            "mention": np.arange(1, size + 1, dtype=np.int32),
            "text": pd.array(
                [document.span_text(m) for m in document.mentions] if document else [], "str"
            ),
            "chain": np.array((document and document.chains) or [0] * size, np.int32),
            "first_word": text_map.first_word,
            "last_word": text_map.last_word,
        }
    )


def _without_unread(
    regions: pd.DataFrame, kept: pd.DataFrame, is_complete: NDArray[np.bool_]
) -> pd.DataFrame:
    """Where a trial was cut off, the words that the reader had not reached were not skipped."""
    furthest = np.zeros(len(is_complete), np.int64)
    np.maximum.at(furthest, kept["trial_key"].to_numpy(), kept["word"].to_numpy())
    trial = regions["trial_key"].to_numpy()
    is_unread = ~is_complete[trial] & (regions["first_word"] > furthest[trial])
    counts = regions[["fixation_count", "run_count", "skip", "reread"]].convert_dtypes()
    return regions.assign(**counts.mask(is_unread, axis="index"))
