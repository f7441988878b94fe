"""Small studies whose every count can be worked out on paper."""

from pathlib import Path

# The method's worked case: candidates Ann, Bob and Cat, the anaphor `she`, and `met` in no mention.
WORDS = ["Ann", "Bob", "met", "Cat", "she", "left"]
A, B, X, C, D, LEFT = range(1, 7)
WORKED_CASE = [D, C, X, B, B, A, D, X, A, D]
STEP = 250
_ROWS = [
    ("PROPN", 3, "nsubj", "Entity=(e1)"),
    ("PROPN", 1, "conj", "Entity=(e2)"),
    ("VERB", 0, "root", "_"),
    ("PROPN", 3, "obj", "Entity=(e3)"),
    ("PRON", 6, "nsubj", "Entity=(e1)"),
    ("VERB", 3, "parataxis", "_"),
]


def conllu(name="d1"):
    rows = [
        f"{n}\t{word}\t{word}\t{tag}\t_\t_\t{head}\t{relation}\t_\t{misc}"
        for n, (word, (tag, head, relation, misc)) in enumerate(zip(WORDS, _ROWS, strict=True), 1)
    ]
    return "\n".join([f"# newdoc id = {name}", "# global.Entity = eid", *rows, "", ""])


def area_lines(words=WORDS):
    return [f"RECTANGLE {n} {100 * n} 100 {100 * n + 100} 160 {w}" for n, w in enumerate(words, 1)]


def box_table(document="d1"):
    rows = [f"{document},{n},{w},{100 * n},100,{100 * n + 100},160" for n, w in enumerate(WORDS, 1)]
    return "\n".join(["document,word,label,left,top,right,bottom", *rows, ""])


def trial(
    steps=(*WORKED_CASE, "ANNOTATE m4 1"),
    *,
    at=10_000,
    before=None,
    after=("!V TRIAL_VAR document d1", "TRIAL_RESULT 0"),
    eyes="R",
    units="GAZE",
):
    """A trial's lines. A step is a fixation on a word (0: off the text), or a message."""
    if before is None:
        before = ["TRIALID 1", *(f"!V IAREA {area}" for area in area_lines())]
    sides = " ".join({"L": "LEFT", "R": "RIGHT"}[eye] for eye in eyes)
    lines = [f"MSG {at} {text}" for text in before]
    lines += [f"START {at + 10} {sides} EVENTS", f"EVENTS {units} {sides} RATE 500.00"]
    time = at + 100
    for step in steps:
        if isinstance(step, str):
            lines.append(f"MSG {time - 20} {step}")
            continue
        position = f"{100 * step + 50}.0 130.0 900" if step else "50.0 900.0 900"

        lines += [f"EFIX {eye} {time} {time + 198} 200 {position}" for eye in eyes]
        time += STEP
    lines.append(f"END {time} EVENTS RES 30.0 30.0")
    return lines + [f"MSG {time + 10} {text}" for text in after]


def asc(*trials, date="Mon Jan  4 10:00:00 2021"):
    header = [f"** DATE: {date}", "MSG 1 DISPLAY_COORDS 0 0 1919 1079"]
    return "\n".join([*header, *(line for lines in trials for line in lines), ""])


def write_study(folder, files=None, settings="", *, texts=True):
    """Write a study of the worked case. `files` adds to it, or with None takes away."""
    head = 'texts = "texts/*.conllu"\n' if texts else ""
    contents = {
        "study.toml": f'{head}recordings = "recordings/*"\n{settings}\n',
        "texts/d1.conllu": conllu(),
        "recordings/p1.asc": asc(trial()),
    }
    for name, text in (contents | (files or {})).items():
        if text is not None:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8", newline="\n")
    return Path(folder)


def counts(result, participant="p1", anaphor=4):
    rows = result["profiles"].query("participant == @participant and anaphor == @anaphor")
    return dict(zip(rows["candidate"], rows["count"], strict=True))


def result_bytes(folder):
    """Every result file but the one that holds the time of the run."""
    files = (path for path in Path(folder).iterdir() if path.is_file())
    return {path.name: path.read_bytes() for path in files if path.name != "provenance.json"}
