"""The annotation events of the trials that a study uses."""

import numpy as np
import pandas as pd

from gazecoref.gaze.looks import WITHDRAWN
from gazecoref.io.source import StrPath
from gazecoref.io.tables import numbers, read_table, texts, whole_numbers
from gazecoref.study.choosing_trials import trial_names
from gazecoref.study.extract import ANNOTATION_COLUMNS
from gazecoref.study.faults import Faults
from gazecoref.study.shown_texts import ShownText
from gazecoref.wording import counted


def read_annotations(path: StrPath, trials: pd.DataFrame, faults: Faults) -> pd.DataFrame:
    """Read a table of answers, and give each the `trial_key` of its trial."""
    table = read_table(
        path, required=["participant", "document", "time", "mention"], optional=["chain", "trial"]
    )
    events = pd.DataFrame(
        {
            "participant": texts(table, "participant").str.normalize("NFC"),
            "document": texts(table, "document").str.normalize("NFC"),
            "time": numbers(table, "time"),
            "mention": whole_numbers(table, "mention"),
            "chain": texts(table, "chain") if "chain" in table else WITHDRAWN,
        }
    )
    keys = ["participant", "document"]
    if "trial" in table:
        events["trial"] = whole_numbers(table, "trial", minimum=0)
        keys.append("trial")
    named = trials.dropna(subset="document")
    if len(again := named[named.duplicated(keys)]):
        faults.error(
            f"{path}: cannot tell which reading an answer belongs to where a document was read "
            f"twice ({trial_names(again)}). Add a column `trial`."
        )
    found = events.merge(trials[[*keys, "end"]].reset_index(names="trial_key"), on=keys)
    if lost := max(len(events) - len(found), 0):
        report = faults.warning if len(found) else faults.error
        report(
            f"{path}: {lost:,} of {len(events):,} answers belong to no recorded trial. "
            "Spell participants and documents as the recordings do."
        )
    start, end = (trials[edge].to_numpy()[found["trial_key"]] for edge in ("start", "end"))
    # An answer may come after the last fixation, but not a whole trial's length after it.
    if len(found) and (~found["time"].between(start, 2 * end - start)).mean() > 0.5:
        faults.error(
            f"{path}: most of its times lie outside their trials. Give them in ms, on the clock "
            "of the fixations' `start`."
        )
    return found[list(ANNOTATION_COLUMNS)].astype(ANNOTATION_COLUMNS)


def checked_annotations(
    events: pd.DataFrame, trials: pd.DataFrame, shown: list[ShownText], faults: Faults
) -> pd.DataFrame:
    """Return the events of those `trials` that have a text. An unknown mention is an error."""
    sizes = np.array([len(text.document.mentions) if text.document else -1 for text in shown])
    mentions = pd.Series(sizes[trials["text_key"]], trials.index)
    events = events[events["trial_key"].isin(mentions.index[mentions >= 0])]
    is_known = events["mention"].between(1, mentions[events["trial_key"]].to_numpy())
    unknown = events[~is_known].join(trials[["document"]], on="trial_key")
    for document, rows in unknown.groupby("document", sort=False):
        faults.error(
            f"{trial_names(trials.loc[rows['trial_key'].unique()])}: "
            f"mention {rows['mention'].iloc[0]} "
            f"is annotated, but document {document} has the mentions 1 to "
            f"{mentions[rows['trial_key'].iloc[0]]}. Use the text that was shown, and number its "
            "mentions from 1 by first token, the longer first."
        )
    _warn_of_numbers_from_zero(events, trials, mentions, faults)
    silent = mentions.index[mentions > 0].difference(events["trial_key"].unique())
    if len(events) and len(silent):
        faults.warning(
            f"No annotation, and so no window, in {counted(len(silent), 'trial')} "
            f"({trial_names(trials.loc[silent])})."
        )
    return events[is_known]


def _warn_of_numbers_from_zero(
    events: pd.DataFrame, trials: pd.DataFrame, mentions: pd.Series, faults: Faults
) -> None:
    """A script that counts from 0 and never asks about the first mention sends no unknown one."""
    keys = events["trial_key"].to_numpy()
    by_document = events.assign(size=mentions[keys].to_numpy()).groupby(
        trials["document"][keys].to_numpy()
    )
    last, answered = by_document["size"].first() - 1, by_document["mention"]
    if last.sum() > 1 and ((answered.max() == last) & (answered.nunique() == last)).all():
        faults.warning(
            "Every mention is annotated but each text's last. If your experiment numbers mentions "
            "from 0, all windows belong to the wrong ones: give the answers, numbered from 1, "
            "in a table named by `annotations`."
        )
