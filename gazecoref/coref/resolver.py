"""What every resolver offers."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gazecoref.coref.linking import Linking
from gazecoref.document import Document


class Resolver(Protocol):
    """Scores mention pairs. It never reads the document's chains."""

    @property
    def name(self) -> str:
        """What result tables call it."""

    @property
    def linking(self) -> Linking:
        """How it chooses among the candidates that score above 0."""

    def score_pairs(self, document: Document) -> NDArray[np.floating]:
        """Return a score for each pair, in pair order. Above 0 means coreferent."""
