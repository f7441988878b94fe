"""Each document as it was shown, matched to its text. A misaligned one is an error."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazecoref._util.arrays import Integers, run_starts
from gazecoref._util.faults import Faults
from gazecoref._util.spelling import letters, plain_name
from gazecoref._util.wording import counted
from gazecoref.core.document import Document
from gazecoref.core.layout import Layout as Layout
from gazecoref.core.scanpaths import NO_LAYOUT, trial_names
from gazecoref.core.scanpaths import Scanpaths as Scanpaths
from gazecoref.errors import InputError, warn
from gazecoref.gaze.cleaning import flagged_fixations, kept_fixations
from gazecoref.gaze.textmap import TextMap, map_text

MAX_WORDS = 1_000_000
MAX_WORDS_SHOWN = 20_000_000  # In all trials, since `words` has a row for each.


class ShownText(NamedTuple):
    """One document in one layout."""

    name: str
    document: Document | None  # None where the study has no text of this name.
    boxes: pd.DataFrame | None  # None where a table gives word numbers and nothing else.
    text_map: TextMap


@dataclass(frozen=True, eq=False, repr=False)
class ShownTexts:
    """Each distinct text and layout of some trials. Steps take it in place of the documents."""

    texts: Sequence[ShownText]
    text_key: pd.Series  # For each `trial_key`, its place in `texts`.

    def __repr__(self) -> str:
        return f"ShownTexts(texts={len(self.texts)}, trials={len(self.text_key)})"

    def of(self, paths: Scanpaths) -> Integers:
        """Return each trial's place in `texts`."""
        if not paths.trials.index.isin(self.text_key.index).all():
            raise InputError("These texts were matched to other trials. Call `match_texts` again.")
        return self.text_key.loc[paths.trials.index].to_numpy(np.int64)

    def only_of(self, paths: Scanpaths) -> "ShownTexts":
        """Leave out other trials' texts, so that a piece of a study costs only its share."""
        used, keys = np.unique(self.of(paths), return_inverse=True)
        if len(used) in (0, len(self.texts)):
            return self
        return ShownTexts([self.texts[key] for key in used], pd.Series(keys, paths.trials.index))

    def word_counts(self) -> pd.Series:
        """Return how many words each trial showed, by `trial_key`."""
        sizes = np.array([len(text.text_map.labels) for text in self.texts], np.int64)
        return pd.Series(sizes[self.text_key], self.text_key.index)

    def word_rows(self, paths: Scanpaths) -> Integers:
        """Return each fixated word's place among the words of all texts, or -1 for no word."""
        sizes = np.array([len(text.text_map.labels) for text in self.texts])
        text = self.of(paths)[paths.rows_of(paths.fixations)]
        word = paths.fixations["word"].to_numpy(np.int64)
        for row in np.flatnonzero((word < 0) | (word > sizes[text]))[:1]:
            raise InputError(
                f"A fixation is on word {word[row]} of document {self.texts[text[row]].name}, "
                f"which has the words 1 to {sizes[text[row]]}. Write 0 for none."
            )
        return np.where(word > 0, run_starts(sizes)[text] + word - 1, -1)

    def with_mentions(self, paths: Scanpaths) -> pd.DataFrame:
        """Return the fixations with their flags, and the mention of each one's word."""
        mentions = [text.text_map.word_mention[1:] for text in self.texts]
        mention = np.concatenate([*mentions, np.zeros(1, np.int32)])[self.word_rows(paths)]
        return flagged_fixations(paths).assign(mention=mention)

    def kept(self, paths: Scanpaths, *, with_untimed: bool = True) -> pd.DataFrame:
        """Return `kept_fixations` as the kernels take them: with rows of `trials` for ids."""
        fixations = self.with_mentions(paths)
        start, (onset, _) = fixations["start"], paths.shown_between()
        is_under_way = (start < onset) & (onset < start + fixations["duration"])
        fixations = fixations.assign(
            trial_key=paths.rows_of(fixations),
            start=start.mask(is_under_way & (fixations["cut"] > 0), onset),
        )
        return kept_fixations(fixations, with_untimed=with_untimed)


Texts = Collection[Document] | ShownTexts


def match_texts(paths: Scanpaths, texts: Texts = ()) -> ShownTexts:
    """Match the words that the used trials showed to their documents.

    The steps that take `texts` do this themselves. Give them the result to do it only once.

    Parameters
    ----------
    paths : Scanpaths
        From `place`, or with fixations that came with their words.
    texts : list of Document, optional
        A trial whose document is not among them has words, but no mentions.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"participant": "ann", "document": "story", "word": [1, 2]})
    >>> gazecoref.gaze.match_texts(gazecoref.gaze.trials_from_table(table.assign(duration=200)))
    ShownTexts(texts=1, trials=1)
    """
    if isinstance(texts, ShownTexts):
        return texts
    paths = paths.used()
    trials = paths.trials
    _refuse_unready(trials)
    documents = {plain_name(text.name): text for text in texts} | {
        text.name: text for text in texts
    }
    text_key = trials.groupby(["document", "layout"], sort=False).ngroup()
    labels = dict(list(_named_words(paths).groupby("document")))
    shown_texts = []
    faults = Faults()
    for trial in trials[~text_key.duplicated()].to_dict("records"):
        name, layout = trial["document"], paths.layouts.get(trial["layout"])
        document, named = documents.get(name), labels.get(name)
        text_map = _without_text([])
        with faults.gathering(f"{trial['recording']}, trial {trial['trial']}: "):
            shown = None if layout is None else layout.labels
            if document is not None:
                text_map = map_text(document, shown)
            else:
                text_map = _without_text(shown or _labels_in_table(name, named))
            if named is not None:
                _check_table_words(name, named, text_map.labels)
        boxes = None if layout is None else layout.words
        shown_texts.append(ShownText(name, document, boxes, text_map))
    for fault in faults.found:
        fault.tell()
    matched = ShownTexts(shown_texts, text_key)
    _refuse_too_many_words(matched)
    _check_same_words(shown_texts)
    return matched


def _refuse_unready(trials: pd.DataFrame) -> None:
    if trials.empty:
        raise InputError("No trial is left. The trials' column `excluded` says why.")
    is_unplaced = (trials["layout"] == NO_LAYOUT) & ~trials["has_words"]
    for lacking, what in ((is_unplaced, "word boxes"), (trials["document"].isna(), "document")):
        if lacking.any():
            raise InputError(
                f"No {what} in {counted(int(lacking.sum()), 'trial')} "
                f"({trial_names(trials[lacking])}). Call `place`, and then `choose_trials` to "
                "leave out those that still have none."
            )


def _refuse_too_many_words(matched: ShownTexts) -> None:
    shown = matched.word_counts().groupby(matched.text_key).sum()
    if shown.sum() > MAX_WORDS_SHOWN:
        most = matched.texts[int(shown.argmax())].name
        raise InputError(
            f"The trials show {shown.sum():,} words in all, and the limit is {MAX_WORDS_SHOWN:,}. "
            f"Document {most} has the most. If a trial shows only a part of "
            "it, make each part a document, with words numbered from 1; or else split the study."
        )


def _named_words(paths: Scanpaths) -> pd.DataFrame:
    """Return what tables call their words or, without a table, each document's furthest word."""
    if len(paths.labels):
        return paths.labels
    documents = paths.trials.loc[paths.trials["layout"] == NO_LAYOUT, "document"]
    words = paths.fixations[paths.fixations["trial_key"].isin(documents.index)]
    furthest = words.groupby(words["trial_key"].map(documents).rename("document"))["word"].max()
    return furthest.astype(int).reset_index().assign(label=None).astype({"label": "str"})


def _without_text(labels: list[str]) -> TextMap:
    none, zeros = np.zeros(0, np.int32), np.zeros(len(labels) + 1, np.int32)
    return TextMap(tuple(labels), none, none, zeros, zeros, none)


def _labels_in_table(document: str, named: pd.DataFrame | None) -> list[str]:
    """Without boxes or a text, the words are known as far as somebody fixated them."""
    if named is None:
        return []
    if (last := named["word"].max()) > MAX_WORDS:
        raise InputError(
            f"document {document} has the word number {last:,}, past the limit of {MAX_WORDS:,}. "
            "Number the words from 1 in each document."
        )
    first = named.dropna().drop_duplicates("word").set_index("word")["label"]
    return first.reindex(range(1, last + 1), fill_value="").tolist()


def _check_table_words(document: str, named: pd.DataFrame, words: tuple[str, ...]) -> None:
    fix = "Number the words from 1 in each document, a word being what lies between two spaces."
    if (last := named["word"].max()) > len(words):
        raise InputError(
            f"the fixations of document {document} reach word {last}, but it has only "
            f"{len(words)} words. {fix}"
        )
    for word, label in sorted(named[["word", "label"]].dropna().to_numpy().tolist()):
        if letters(label) and words[word - 1] and letters(label) != letters(words[word - 1]):
            raise InputError(
                f'word {word} of document {document} is "{words[word - 1]}", but the fixation '
                f'table calls it "{label}". {fix} If that column does not hold the word, '
                'set label = "" under [columns]. If the conditions differ in their words, name '
                "an items table with `items`."
            )


def _check_same_words(texts: list[ShownText]) -> None:
    first: dict[str, tuple[str, ...]] = {}
    for text in texts:
        labels = text.text_map.labels
        if labels and first.setdefault(text.name, labels) != labels:
            warn(
                f"Document {text.name} was not shown in the same words in every trial, so a word "
                "number can mean different words. Group words.csv by `label` too."
            )
