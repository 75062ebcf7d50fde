"""The descents of a log that reach the ground: its candidates for the touchdown."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.telemetry.noise import Noise

TOUCHING = 1e-9  # metres
NEAR = 3.5  # deviations of the noise; twice as high is clearly in the air
BELOW = 1.0  # m under 0, beyond the noise: a craft that is there has passed through
_JITTER = 0.05  # a rise below this share of a later one's height is no flight, unless it is smooth


class Descent(NamedTuple):
    start: int  # the first row that is clearly in the air
    low: int  # the first after that within the noise of the ground
    stop: int  # the first that is clearly in the air again, or the number of rows
    peak: float


class Survey(NamedTuple):
    descents: list[Descent]
    near_misses: list[int]  # rows on which the craft may have touched, though no reading shows it
    jitter: float  # the highest reading before the first flight that was taken for noise


def survey(t: Floats, heights: Floats, noise: Noise, raw: bool = False) -> Survey:
    """Find each descent from clearly above the ground to the ground. The readings have no gaps.

    If they are `raw`, the slightest rise counts as a flight.
    """
    band = max(NEAR * noise.size, TOUCHING)
    sides = np.where(heights > (2.0 * band if noise.size else band), 1, -1 * (heights <= band))
    decided = np.flatnonzero(sides)
    turns = decided[np.diff(sides[decided], prepend=-1) != 0]
    if not len(turns):
        return Survey([], [], 0.0)
    starts, lows = turns[::2], np.append(turns[1::2], len(t))
    stops, peaks = np.append(starts[1:], len(t)), np.maximum.reduceat(heights, starts)
    highest_later = np.maximum.accumulate(peaks[::-1])[::-1]
    lowest_yet = np.minimum.accumulate(heights)

    descents: list[Descent] = []
    misses: list[int] = []
    jitter, opened = 0.0, None
    for index in range(len(starts)):
        found = Descent(
            int(starts[index]), int(lows[index]), int(stops[index]), float(peaks[index])
        )
        slight = found.peak < min(
            max(_JITTER * highest_later[index], 1.01 * noise.quantum), highest_later[index]
        )
        # An altimeter that wanders on the pad reads about as far below 0 as above it.
        wanders = found.peak < min(-1.5 * lowest_yet[found.stop - 1], highest_later[index] / 2.0)
        wanders &= abs(heights[0]) <= found.peak and heights[0] > lowest_yet[found.stop - 1] / 2.0
        if (
            not (descents or raw)
            and opened is None
            and (wanders or (slight and not _is_hop(heights, found, noise)))
        ):
            jitter = max(jitter, found.peak)
            continue
        if opened is not None:
            found = found._replace(start=opened.start, peak=max(found.peak, opened.peak))
        if found.low == len(t):
            break
        stay = heights[found.low : found.stop]
        if (
            found.stop == len(t)
            or running_mean(stay).min() <= noise.size + TOUCHING
            or _bounces(stay, noise)
        ):
            descents.append(found)
            opened = None
        else:
            misses.append(found.low + int(stay.argmin()))
            opened = found
    begun = descents[0].start if descents else len(t) if jitter else 0
    return Survey(descents, [row for row in misses if row > begun], jitter)


def running_mean(values: Floats, rows: int = 5) -> Floats:
    """Return the mean of each value and those after it, as far as there are enough of them."""
    rows = min(rows, len(values))
    sums = np.cumsum(np.append(0.0, values))
    means: Floats = (sums[rows:] - sums[:-rows]) / rows
    return means


def dead_stop(heights: Floats, start: int, low: int) -> int | None:
    """Return the row on which a fall stopped dead a hair above 0, if it did so before `low`.

    A reading that jitters only on the ground may reach 0 several rows after the impact, or never.
    """
    flight = heights[start : low + 1]
    falls = -np.diff(flight)
    highest_after = np.maximum.accumulate(np.abs(flight[::-1]))[::-1][1:]
    if (row := first(highest_after < _JITTER * falls)) is None:
        return None
    rested = len(falls) - 1 - row
    cut_short = row > 0 and falls[row] < 0.8 * falls[row - 1] and low < len(heights)
    return start + row + 1 if rested >= 2 or (rested == 1 and cut_short) else None


def _is_hop(heights: Floats, descent: Descent, noise: Noise) -> bool:
    """Whether a rise is too smooth for noise: many rows that go up once and down once."""
    directions = np.sign(np.diff(heights[descent.start : descent.low]))
    directions = directions[directions != 0.0]
    return noise.clean and len(directions) >= 6 and bool((np.diff(directions) <= 0.0).all())


def _bounces(stay: Floats, noise: Noise) -> bool:
    """Whether a visit to the ground is too short for a mean to show it, and yet reads 0."""
    return len(stay) < 10 and bool(stay.min() <= noise.size)
