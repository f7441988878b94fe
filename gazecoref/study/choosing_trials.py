"""Which trials enter a study, and why each other one does not."""

import hashlib
from collections.abc import Collection

import numpy as np
import pandas as pd

from gazecoref.study import matching
from gazecoref.study.extract import NO_LAYOUT
from gazecoref.study.faults import Faults
from gazecoref.study.gathering import Gathered
from gazecoref.study.study_file import Study
from gazecoref.wording import counted, some

_YES = ("1", "true", "yes")
_NAME_WORDS = 3
_EXPLANATIONS = {
    "no_fixations": "no fixation of the chosen eye starts there.",
    "no_document": "no message names the document. If it shows one, see `document` in [messages].",
    "no_boxes": "no word boxes. Send them as !V IAREA messages, or name a table with `boxes`.",
    "repeated": "repeated, and a participant's last complete trial of a document counts.",
}


def choose_trials(
    study: Study, gathered: Gathered, text_names: Collection[str], faults: Faults
) -> pd.Series:
    """Return each trial's reason for being left out before any rule of `[exclusion]`, or ""."""
    trials, settings = gathered.trials, study.settings
    is_unnamed = not settings.texts and trials["document"].isna().all()
    by_words = None if settings.texts else _names_from_words(gathered)
    if is_unnamed and settings.messages.is_default("document"):
        trials["document"] = by_words
    matching.check_patterns(study, gathered, faults)
    practice = gathered.variables.get("practice", pd.Series("", trials.index, dtype="str"))
    conditions = {
        "practice": practice.str.lower().isin(_YES),
        "no_fixations": trials["fixations"] == 0,
        "no_document": trials["document"].isna()
        & (bool(text_names) | (trials["layout"] != NO_LAYOUT)),
        "no_boxes": (trials["layout"] == NO_LAYOUT) & ~trials["has_words"],
    }
    reasons = pd.Series(np.select(list(conditions.values()), list(conditions), ""), dtype="str")
    readings = trials
    if by_words is not None:
        # A sentence and its question may share a name, but neither repeats the other.
        readings = trials.assign(document=trials["document"] + by_words.fillna(""))
    reasons.loc[_repeats(readings[reasons == ""], study, is_unnamed=is_unnamed)] = "repeated"
    if is_unnamed:
        _warn_of_same_words(trials[reasons == ""], faults)
    _tell_of_losses(study, trials, reasons, faults)
    matching.check_shared_names(study, trials, reasons, faults)
    matching.check_spellings(trials, faults)
    if text_names and (reasons == "").any():
        matching.check_documents(study, trials.loc[reasons == "", "document"], text_names, faults)
    return reasons


def trial_names(trials: pd.DataFrame) -> str:
    """Name a few trials so that a user can find them."""
    rows = trials[["recording", "participant", "trial"]].to_numpy().tolist()
    return some(
        f"{file} trial {trial}" if file.startswith(name) else f"{file} trial {trial} of {name}"
        for file, name, trial in rows
    )


def _names_from_words(gathered: Gathered) -> pd.Series:
    """Name a document by its words: a trial's number would mix texts up if order is random."""
    names = [None] * (len(gathered.layouts) + 1)
    for number, boxes in enumerate(gathered.layouts):
        labels = boxes["label"].tolist()
        content = labels if any(labels) else boxes.to_numpy().tolist()
        digest = hashlib.sha256(repr(content).encode()).hexdigest()[:6]
        names[number] = " ".join([*labels[:_NAME_WORDS], digest]).strip()  # type: ignore[call-overload]
    return pd.Series(pd.array(names, dtype="str").take(gathered.trials["layout"].to_numpy()))


def _repeats(trials: pd.DataFrame, study: Study, *, is_unnamed: bool) -> pd.Index:
    is_repeat = _is_superseded(trials, ["document"])
    is_copy = _is_superseded(
        trials.assign(start=trials["start"] // 1), ["document", "trial", "start"]
    )
    if study.settings.keeps_vendors_areas:
        is_repeat = is_copy
    elif is_unnamed:
        # Areas that are called `target` in every trial do not show that its text was the same.
        is_repeat &= is_copy | trials["failed"] | ~trials["complete"]
    return is_repeat.index[is_repeat]


def _is_superseded(trials: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Of one participant's trials with the same keys, keep the last complete one."""
    all_dated = trials["date"].notna().groupby(trials["participant"]).transform("all")
    ranks = pd.DataFrame(
        {
            "finished": trials["complete"] & ~trials["failed"],
            "complete": trials["complete"],
            "date": trials["date"].where(all_dated, ""),
            "file": trials["recording"].factorize()[0],
            "trial": trials["trial"],
        }
    )
    in_order = trials.loc[ranks.sort_values(list(ranks)).index]
    return in_order.duplicated(["participant", *keys], keep="last")


def _warn_of_same_words(used: pd.DataFrame, faults: Faults) -> None:
    if len(again := used[used.duplicated(["participant", "document"])]):
        faults.warning(
            f"In {counted(len(again), 'trial')} the areas have the labels of an earlier one "
            f"({trial_names(again)}). All are used, under one document name. To tell the texts "
            "apart or to leave out repeats, set `document` under [messages]."
        )


def _tell_of_losses(study: Study, trials: pd.DataFrame, reasons: pd.Series, faults: Faults) -> None:
    is_empty = not (reasons == "").any()
    for reason, explanation in _EXPLANATIONS.items():
        if (lost := reasons == reason).any():
            message = f"{counted(lost.sum(), 'trial')} left out ({trial_names(trials[lost])}): "
            if reason == "repeated" and trials.loc[lost, "complete"].any():
                explanation += " If the texts differ, give each its own document name."
            if is_empty:
                faults.error(f"{study.file}: {message}{explanation}")
            else:
                faults.warning(message + explanation)
    used = trials[reasons == ""]
    if len(cut := used[~used["complete"]]) and not study.settings.exclusion.incomplete:
        faults.warning(
            f"Cut off or aborted, and used as far as recorded: {counted(len(cut), 'trial')} "
            f"({trial_names(cut)}). To leave them out, set incomplete = true under [exclusion]."
        )
    if used["has_onset"].any() and len(late := used[~used["has_onset"] & used["onset"].notna()]):
        faults.warning(
            f"No onset message in {counted(len(late), 'trial')}, so the text counts as shown "
            f"from the start of recording ({trial_names(late)})."
        )
