"""The compiled loop behind the reading measures. It visits only each region's own fixations."""

import numpy as np
from numpy.typing import NDArray

from gazecoref.arrays import Floats, Integers
from gazecoref.compiled import compiled

# The rows of `times`, in ms; NaN where there is no such time.
TIME_ROWS = 9
TOTAL, FIRST_FIXATION, FIRST_RUN, SECOND_RUN, PATH, SELECTIVE_PATH = range(6)
SINGLE_FIXATION, REREADING, LAST_RUN = range(6, TIME_ROWS)
# The rows of `counts`. LANDING is the first pass's first fixation, counted from 1; 0 if skipped.
COUNT_ROWS = 9
FIXATIONS, RUNS, LANDING, OUT, OUT_FULL, IN, IN_FIRST_RUN = range(7)
IN_SECOND_RUN, IN_LAST_RUN = range(7, COUNT_ROWS)


@compiled
def scan_regions(
    bounds: Integers,
    word: Integers,
    duration: Floats,
    order: Integers,
    region_trial: Integers,
    first_word: Integers,
    last_word: Integers,
    as_dataviewer: bool,
    scratch: NDArray[np.int32],
    times: Floats,
    counts: NDArray[np.int32],
) -> None:
    """Fill `times` and `counts`, which starts as zeros, with a column per region.

    Trial `t` has the fixations from `bounds[t]` to `bounds[t + 1]`. `order` lists the regions by
    trial. `scratch` has three rows of zeros, longer than any trial and any region's last word.
    """
    # Fixations count from 1 in their trial here, so that 0 ends a word's list of them.
    first_on_word, next_on_word, furthest = scratch[0], scratch[1], scratch[2]
    trial, base, size = -1, -1, 0
    for region in order:
        if region_trial[region] != trial:
            for n in range(1, size + 1):
                if word[base + n] < len(first_on_word):
                    first_on_word[word[base + n]] = 0
            trial = region_trial[region]
            base, size = bounds[trial] - 1, bounds[trial + 1] - bounds[trial]
            for n in range(1, size + 1):
                furthest[n] = max(furthest[n - 1], word[base + n])
            for n in range(size, 0, -1):
                if word[base + n] < len(first_on_word):
                    next_on_word[n] = first_on_word[word[base + n]]
                    first_on_word[word[base + n]] = n

        low, high = first_word[region], last_word[region]
        fixations = runs = regressions_in = regressions_out = early_regressions_out = 0
        first_run = second_run = size + 1
        last_run, total = 0, 0.0
        for own_word in range(low, high + 1):
            n = first_on_word[own_word]
            while n:
                before = word[base + n - 1] if n > 1 else 0
                after = word[base + n + 1] if n < size else 0
                goes_back = (after > 0) & (after < low)
                fixations += 1
                total += duration[base + n]
                regressions_in += before > high
                regressions_out += goes_back
                early_regressions_out += goes_back & (furthest[n] <= high)
                if (before < low) | (before > high):
                    runs += 1
                    second_run = min(second_run, max(first_run, n))
                    first_run, last_run = min(first_run, n), max(last_run, n)
                n = next_on_word[n]

        first = in_run = again = path = selective = np.nan
        run_size = 0
        has_first_pass = fixations > 0 and furthest[first_run] <= high
        if has_first_pass or (as_dataviewer and fixations > 0):
            first = duration[base + first_run]
            in_run = path = selective = 0.0
            n = first_run
            while n <= size and word[base + n] <= high:
                if word[base + n] >= low:
                    selective += duration[base + n]
                    if n == first_run + run_size:
                        run_size += 1
                        in_run = selective
                path += duration[base + n] * (word[base + n] > 0)
                n += 1
        if runs > 1:
            counts[IN_SECOND_RUN, region], again = _run(
                word, duration, base, second_run, size, low, high
            )

        times[FIRST_FIXATION, region], times[FIRST_RUN, region] = first, in_run
        times[PATH, region], times[SELECTIVE_PATH, region] = path, selective
        times[SECOND_RUN, region] = again
        if as_dataviewer:
            last_size, last = (
                _run(word, duration, base, last_run, size, low, high) if runs else (0, np.nan)
            )
            counts[IN_LAST_RUN, region], times[LAST_RUN, region] = last_size, last
            times[TOTAL, region] = total
        else:
            times[TOTAL, region] = total if fixations else np.nan
            times[SINGLE_FIXATION, region] = first if run_size == 1 else np.nan
            later = total - (in_run if has_first_pass else 0.0)
            times[REREADING, region] = later if fixations > run_size else np.nan
        counts[FIXATIONS, region], counts[RUNS, region] = fixations, runs
        counts[LANDING, region] = (base + first_run + 1) * has_first_pass
        counts[OUT, region], counts[OUT_FULL, region] = early_regressions_out, regressions_out
        counts[IN, region], counts[IN_FIRST_RUN, region] = regressions_in, run_size


@compiled
def _run(
    word: Integers, duration: Floats, base: int, opening: int, size: int, low: int, high: int
) -> tuple[int, float]:
    """Return the number of fixations and the time in the run that starts at `opening`."""
    n, time = opening, 0.0
    while n <= size and low <= word[base + n] <= high:
        time += duration[base + n]
        n += 1
    return n - opening, time
