"""A height that swings about its descent, as a barometer's does under a parachute."""

from itertools import product
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats

_WINDOWS = 16.0, 10.0, 6.0, 4.0  # seconds before the touchdown that are searched, the longest first
_FEWEST_SWINGS, _ROWS_A_SWING, _MOST_ROWS = 2.5, 6, 200
_DEGREES = 2, 4  # of the trend: a steady descent, and one that brakes
_SLIGHT = 0.05  # m
_EXPLAINED = 0.25  # the most that the sine may leave of the trend's squared misses
_HARDEST = 10.0  # m/s²; a swing that needs more is the sensor's, and not the craft's


class Swing(NamedTuple):
    speed: float  # of the descent beneath it, at the touchdown
    uncertainty: float
    size: float  # in metres, to each side


def find_swing(t: Floats, heights: Floats, end: float) -> Swing | None:
    """Fit a trend and a sine to the readings before `end`. Returns None if no sine shows."""
    for degree, window in product(_DEGREES, _WINDOWS):
        rows = np.flatnonzero((t >= end - window) & (t < end))
        rows = rows[int(heights[rows].argmax()) :] if len(rows) else rows  # the descent alone
        rows = rows[:: -(len(rows) // _MOST_ROWS + 1)]
        if len(rows) < 4 * _ROWS_A_SWING:
            continue
        span, values = float(np.ptp(t[rows])), heights[rows]
        ago = (t[rows] - end) / span
        trend = np.vander(ago, degree + 1, increasing=True)
        turns = 2.0 * np.pi * np.arange(_FEWEST_SWINGS, min(len(rows) / _ROWS_A_SWING, 20), 0.2)
        fits = [_fit(np.c_[trend, np.sin(w * ago), np.cos(w * ago)], values) for w in turns]
        best = int(np.argmin([misses for _, misses in fits]))
        (_, speed, *_, sine, cosine), misses = fits[best]
        size, rate = float(np.hypot(sine, cosine)), float(turns[best]) / span
        # A flare is no swing, so the sine must do far better than a trend of twice the degree.
        if size > _SLIGHT and misses < _EXPLAINED * _fit(np.vander(ago, 2 * degree + 1), values)[1]:
            # A sensor's swing hides a change of about its size in a period. The craft's own may add
            # all of its speed.
            sensor = size * rate**2 > _HARDEST and degree == _DEGREES[0]
            doubt = size * rate * (1.0 / np.pi if sensor else 1.2)
            return Swing(round(float(speed) / span, 3), round(doubt, 3), size)
    return None


def _fit(terms: Floats, values: Floats) -> tuple[Floats, float]:
    factors = np.linalg.lstsq(terms, values, rcond=None)[0].astype(np.float64)
    return factors, float(np.sum((terms @ factors - values) ** 2))
