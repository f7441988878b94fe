"""The methods paragraph. A step is named only if the results show that it ran."""

from gazecoref.report.content import ReportContent
from gazecoref.report.methods import coreference, gaze


def methods_paragraph(content: ReportContent) -> str:
    steps = (*gaze.STEPS, *coreference.STEPS)
    return " ".join(sentence for step in steps for sentence in step(content))
