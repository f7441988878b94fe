"""The three regression counts of each window."""

import numpy as np
from numpy.typing import NDArray

from gazecoref.arrays import Integers
from gazecoref.compiled import compiled

COUNT_COLUMNS = ("window", "candidate", "visits", "direct", "fixations", "last_look")
WINDOW, CANDIDATE, VISITS, DIRECT, FIXATIONS, LAST_LOOK = range(len(COUNT_COLUMNS))


@compiled
def count_regressions(
    word: Integers,
    mention: Integers,
    duration: NDArray[np.float64],
    opens: Integers,
    closes: Integers,
    spans: Integers,
    row_of: Integers,
    counts: NDArray[np.int32],
    dwell: NDArray[np.float64],
    regressive: Integers,
) -> int:
    """Fill `counts` and `dwell` with a row per window and candidate that was looked back at.

    `spans` holds each window's anaphor as its first and last word. `regressive` gets each window's
    regressive fixations, also those on no mention. `row_of` is scratch space: a -1 per mention.
    Returns the number of rows.
    """
    rows = 0
    for window in range(len(opens)):
        first, last = spans[window, 0], spans[window, 1]
        first_row = rows
        visiting = latest = 0
        for fixation in range(opens[window], closes[window]):
            is_regressive = 0 < word[fixation] < first
            regressive[window] += is_regressive
            candidate = mention[fixation] if is_regressive else 0
            if candidate:
                if row_of[candidate] < first_row:
                    row_of[candidate] = rows
                    counts[rows, WINDOW] = window
                    counts[rows, CANDIDATE] = candidate
                    rows += 1
                latest = row_of[candidate]
                counts[latest, VISITS] += candidate != visiting
                # A window's first fixation is never regressive, so there is a previous one.
                counts[latest, DIRECT] += first <= word[fixation - 1] <= last
                counts[latest, FIXATIONS] += 1
                dwell[latest] += duration[fixation]
            visiting = candidate
        if rows > first_row:
            counts[latest, LAST_LOOK] = 1
    return rows
