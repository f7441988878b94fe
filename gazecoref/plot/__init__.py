"""The main figures. Each takes a result and returns matplotlib axes."""

from gazecoref.plot.looks import (
    candidates,
    regressions_by_distance,
    regressions_by_position,
    transition_matrix,
)
from gazecoref.plot.pronouns import cost_by_ambiguity, cost_by_assignment
from gazecoref.plot.scanpaths import scanpath
from gazecoref.plot.scores import annotator_curve, gains

__all__ = [
    "annotator_curve",
    "candidates",
    "cost_by_ambiguity",
    "cost_by_assignment",
    "gains",
    "regressions_by_distance",
    "regressions_by_position",
    "scanpath",
    "transition_matrix",
]
