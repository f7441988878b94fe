"""Checks that a study's patterns, participants and texts match what was recorded."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import PurePosixPath

import pandas as pd

from gazecoref.io.tables import name_key
from gazecoref.study.extract import FROM_TABLE
from gazecoref.study.faults import Faults
from gazecoref.study.gathering import Gathered
from gazecoref.study.study_file import Study
from gazecoref.wording import counted, some

_IF_READING = ' If participants only read, set task = "reading".'


def check_patterns(study: Study, gathered: Gathered, faults: Faults) -> None:
    settings, messages = study.settings, study.settings.messages
    has_messages = (gathered.trials["events"] != FROM_TABLE).any()
    needed = {name for name in type(messages).model_fields if not messages.is_default(name)}
    needed.discard("annotation")
    if settings.texts:
        needed.add("document")
    if settings.texts and settings.task == "annotation" and not settings.annotations:
        needed.add("annotation")
        if not has_messages:
            faults.error(
                f"{study.file}: the task is annotation, but fixation tables hold no answers. "
                f"Name a table of them with `annotations`.{_IF_READING}"
            )
    patterns = [(name, getattr(messages, name)) for name in sorted(needed - {"variables"})]
    patterns += [("variables", pattern) for pattern in messages.variables]
    sent = f" It sends, for instance: {', '.join(map(repr, gathered.examples))}."
    for name, pattern in patterns:
        if has_messages and pattern not in gathered.matched:
            faults.error(
                f"{study.file}: `{name}` under [messages], '{pattern}', matches no message."
                f"{_IF_READING * (name == 'annotation')} Set it to what your experiment sends."
                f"{sent * bool(gathered.examples)}"
            )
            sent = ""


def check_shared_names(
    study: Study, trials: pd.DataFrame, reasons: pd.Series, faults: Faults
) -> None:
    """`P1/data.edf` and `P2/data.edf` are two people, though their stems are the same."""
    judged = trials[reasons.isin(["", "repeated"]) & trials["complete"]]
    repeated = (reasons[judged.index] == "repeated").groupby(judged["recording"]).mean()
    for name in repeated.index[repeated == 1]:
        file = PurePosixPath(name)
        participant = judged.loc[judged["recording"] == name, "participant"].iloc[0]
        others = judged.loc[judged["participant"] == participant, "recording"].unique()
        namesakes = [other for other in others if PurePosixPath(other).name == file.name]
        if (
            len(namesakes) > 1
            and study.settings.participant is None
            and file.name.startswith(participant)
        ):
            faults.error(
                f"{study.file}: {some(namesakes)} hold the same documents, and all count as "
                f"participant {participant}. If their folders name the participants, set "
                "participant = '(?P<participant>[^/]+)/[^/]+$'; otherwise keep one file."
            )


def check_spellings(trials: pd.DataFrame, faults: Faults) -> None:
    firsts = trials.drop_duplicates("participant")
    for _, alike in firsts.groupby(firsts["participant"].map(name_key)):
        # Within one table, its reader has said so.
        if alike["recording"].nunique() > 1:
            faults.warning(
                f"The participants {some(alike['participant'])} differ only in case or leading "
                "zeros, and count as several. If they are one, spell them alike."
            )


def check_documents(
    study: Study, shown: pd.Series, text_names: Collection[str], faults: Faults
) -> None:
    recorded = list(shown.unique())
    unread = sorted(set(text_names) - set(recorded))
    if textless := [name for name in recorded if name not in text_names]:
        folded = {name.casefold(): name for name in unread}
        close = get_close_matches(PurePosixPath(textless[0]).stem.casefold(), folded, n=1)
        hint = f" Is {textless[0]} the text {folded[close[0]]}?" if close else ""
        message = (
            f"No text for {counted(len(textless), 'recorded document')}, so word measures only "
            f"({some(textless)}). Add them to `texts` under these names, or let `document` under "
            f"[messages] capture just a text's name.{hint}"
        )
        if len(textless) == len(recorded):
            faults.error(f"{study.file}: {message}")
        else:
            faults.warning(message)
    if unread:
        faults.warning(
            f"No recording of {counted(len(unread), 'text')}, left out ({some(unread)}). "
            "Add their recordings, or take them out of `texts`."
        )
