"""What `benchmarks.interfaces` gives the commands and calls, each made when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

import pandas as pd

import gazecoref
from benchmarks.timing import ROOT, SHARED
from gazecoref import gaze, io
from gazecoref.collect.demo import demo_documents, write_demo
from gazecoref.core.document import Document
from gazecoref.io.texts.conllu_writer import write_conllu
from gazecoref.pronoun_cost import Experiment

SIZES = (
    "Small: two trials of EDF, 1 short text (8 to train on), 2 items, 2 simulated annotators.\n"
    "Large: 4.8 MB of EDF, GUM's test split (dev to train on), 200 items, 14 simulated annotators."
    "\nThe annotators read the demo's 22 texts, which are also the large input of the neural models"
    "\nand of the simulations. `plan` simulates 2 or 20 studies of one design."
)
STORY = "[Ann]1 met [Tom]2 at [the station]3. [She]1 gave [him]2 [a letter]4.\n"
ITEM = "{0},a,[John] thanked [Peter] {0} times and [Mary] called [him].\n"
WORDS_PER_REGION = 5
_numbers = count()


@dataclass
class Inputs:
    """The inputs of one size."""

    folder: Path
    recording: Path
    texts: Path
    corpus: Path  # To train on.
    participants: int
    copies: int  # Of `STORY`, of `ITEM`, and of a page's words.
    studies: int  # For `plan` to simulate.

    def new(self, suffix: str = "") -> Path:
        """Return an unused path, in a folder that may be emptied."""
        (self.folder / "out").mkdir(parents=True, exist_ok=True)
        return self.folder / "out" / f"{next(_numbers)}{suffix}"

    def written(self, name: str, content: str | pd.DataFrame) -> Path:
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    # Texts

    @cached_property
    def documents(self) -> list[Document]:
        return gazecoref.read_documents(self.texts)

    @cached_property
    def story(self) -> Path:
        return self.written("story.txt", STORY * self.copies)

    @cached_property
    def items(self) -> Path:
        rows = map(ITEM.format, range(2, 2 + self.copies))
        return self.written("items.csv", "item,condition,text\n" + "".join(rows))

    @cached_property
    def experiment(self) -> Experiment:
        """The costs of the published items."""
        return gazecoref.run_items()

    @cached_property
    def pronoun(self) -> tuple[str, int]:
        """The document and number of the last pronoun."""
        last = gazecoref.pronouns(self.texts).iloc[-1]
        return last["document"], int(last["mention"])

    @cached_property
    def pair_scores(self) -> Path:
        """Another system's scores, for each mention's 50 nearest candidates."""
        pairs = [
            (text.name, anaphor, candidate, (anaphor * candidate) % 7 - 5.5)
            for text in self.documents
            for anaphor in range(2, len(text.mentions) + 1)
            for candidate in range(max(anaphor - 50, 1), anaphor)
        ]
        table = pd.DataFrame(pairs, columns=["document", "anaphor", "candidate", "score"])
        return self.written("scores.csv", table)

    # A study before it is recorded

    @cached_property
    def short_texts(self) -> list[Document]:
        return demo_documents()[: self.copies]

    @cached_property
    def text_maps(self) -> list[gaze.textmap.TextMap]:
        return [gaze.textmap.map_text(text) for text in self.short_texts]

    @cached_property
    def unrecorded(self) -> Path:
        file = gazecoref.init(self.folder / "unrecorded")
        for document in self.short_texts:
            write_conllu(document, file.with_name("texts") / f"{document.name}.conllu")
        return file.parent

    @cached_property
    def boxes(self) -> pd.DataFrame:
        return gazecoref.stimuli(self.unrecorded)

    @cached_property
    def first_page(self) -> pd.DataFrame:
        return self.boxes[self.boxes["document"] == self.short_texts[0].name].query("page == 1")

    @cached_property
    def rereading(self) -> pd.DataFrame:
        """A fixation on each word of the first page, again and again."""
        page = pd.concat([self.first_page] * self.copies, ignore_index=True)
        place = {"x": page["left"] + 9, "y": (page["top"] + page["bottom"]) / 2}
        return pd.DataFrame({"start": page.index * 250, "word": page["word"], **place})

    @cached_property
    def area_file(self) -> Path:
        page = pd.concat([self.first_page] * self.copies, ignore_index=True)
        rows = (
            f"RECTANGLE {box.Index + 1} {box.left} {box.top} {box.right} {box.bottom} {box.label}\n"
            for box in page.itertuples()
        )
        return self.written("page.ias", "".join(rows))

    # A recorded study, after each step

    @cached_property
    def study(self) -> Path:
        return write_demo(self.folder / "study", self.participants, seed=3)

    @cached_property
    def study_texts(self) -> list[Document]:
        return demo_documents()

    @cached_property
    def recordings(self) -> list[gazecoref.Recording]:
        files = sorted(self.study.glob("recordings/*.asc"))
        return [gazecoref.read(file, samples=False) for file in files]

    @cached_property
    def recorded(self) -> gaze.Scanpaths:
        return gaze.Scanpaths.concat(map(gaze.split_trials, self.recordings))

    @cached_property
    def placed(self) -> gaze.Scanpaths:
        return gaze.place(self.recorded, areas=io.read_areas(self.recorded))

    @cached_property
    def cleaned(self) -> gaze.Scanpaths:
        return gaze.choose_trials(gaze.clean(self.placed), self.study_texts)

    @cached_property
    def looks(self) -> gaze.Looks:
        return gaze.find_looks(self.cleaned, self.study_texts)

    @cached_property
    def result(self) -> gazecoref.StudyResult:
        return gazecoref.run(self.study)

    # A lab's own tables for that study

    @cached_property
    def fixation_file(self) -> Path:
        columns = ["participant", "document", "start", "duration", "word"]
        return self.written("fixations.csv", self.result["fixations"][columns])

    @cached_property
    def correction_file(self) -> Path:
        """Drops every hundredth fixation."""
        chosen = pd.read_csv(self.fixation_file)[["participant", "document", "start"]][::100]
        return self.written("corrections.csv", chosen.assign(line="drop"))

    @cached_property
    def regions(self) -> pd.DataFrame:
        rows = [
            (text.name, f"from {first}", first, first + WORDS_PER_REGION - 1)
            for text in self.study_texts
            for first in range(1, len(text.words) - WORDS_PER_REGION, WORDS_PER_REGION)
        ]
        return pd.DataFrame(rows, columns=["document", "region", "first_word", "last_word"])

    @cached_property
    def region_measures(self) -> pd.DataFrame:
        """With every other trial in one of two conditions."""
        table = gaze.measure_regions(self.cleaned, self.regions, self.study_texts)
        participant = table["trial_key"].map(self.cleaned.trials["participant"])
        return table.assign(participant=participant, condition=table["trial_key"] % 2)

    @cached_property
    def item_trials(self) -> gaze.Scanpaths:
        """Everybody's reading of all the items."""
        names = [f"{item}_a" for item in range(2, 2 + self.copies)]
        levels = {"participant": range(self.participants), "document": names, "word": range(1, 10)}
        rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
        return gaze.trials_from_table(rows.astype({"participant": str}).assign(duration=200))

    @cached_property
    def design(self) -> dict[str, int]:
        """What `plan` is asked about."""
        return {
            "annotators": self.participants,
            "documents": 22,
            "signal": 5,
            "studies": self.studies,
        }

    @cached_property
    def planned(self) -> pd.DataFrame:
        return gazecoref.plan(self.study, write=False, **self.design).table


def both_sizes(scratch: Path) -> tuple[Inputs, Inputs]:
    small, large, gum = scratch / "small", scratch / "large", SHARED / "data/gum"
    large.mkdir()
    write_conllu(demo_documents()[0], small / "text.conllu")
    write_conllu(demo_documents()[:8], small / "corpus.conllu")
    short, long = ROOT / "fixtures/edf/two_trials.edf", SHARED / "data/edf/binocular_large.edf"
    return (
        Inputs(small, short, small / "text.conllu", small / "corpus.conllu", 2, 2, 2),
        Inputs(large, long, gum / "test", gum / "dev", 14, 200, 20),
    )
