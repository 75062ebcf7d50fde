"""Tells an axis that comes down to the ground from one that only homes on a target."""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.evidence import (
    span_of,
)
from lander_cli.telemetry.series import fitted_line
from lander_cli.telemetry.stops import HARD

_FEWEST_ROWS = 30
_ARRIVED, _LAST, _SLOWEST = 0.25, 0.6, 0.3  # m, seconds and m/s, of the end of a descent


def homes(t: Floats, values: Floats, other: Floats) -> bool:
    """Whether an axis has stopped, as over a target, while the other comes to an end of its own."""
    own, others, left = _last_speeds(t, values, other)
    if _last_speeds(t, other, values)[1] > max(others, HARD):
        return False  # it stopped too abruptly for that
    return left < 2.0 * _ARRIVED and own < min(_SLOWEST, 0.6 * others) and others > _SLOWEST


def outruns(t: Floats, heights: Floats, homing: Floats) -> bool:
    """Whether one axis comes down a good way, and is by far the faster as it arrives."""
    slower, faster, _ = _last_speeds(t, homing, heights)
    known = heights[~np.isnan(heights)]
    falls = len(known) and known.max() - known[-1] > max(0.4 * span_of(homing), 0.9 * np.ptp(known))
    falls = falls and _last_speeds(t, heights, homing)[1] < max(faster, HARD)
    return bool(falls and faster > max(_SLOWEST, 1.5 * slower))


def hops_last(heights: Floats, other: Floats) -> bool:
    """Whether one axis goes up and comes back, and is the later of the two to reach its end."""
    known = ~np.isnan(heights + other)
    if known.sum() < _FEWEST_ROWS:
        return False
    heights, other = heights[known], other[known]
    edge = len(heights) // 50 + 1  # an estimator begins and ends wildly
    low, high = np.quantile(heights, [0.03, 0.97])
    start, end = np.median(heights[: 2 * edge]), np.median(heights[-edge:])
    away = [np.abs(each - np.median(each[-edge:])) for each in (heights, other)]
    own, others = (np.flatnonzero(e > np.quantile(e, 0.97) / 3.0).max(initial=0) for e in away)
    return bool(max(start, end) < low + 0.2 * (high - low) and own > others + edge)


def _last_speeds(t: Floats, values: Floats, other: Floats) -> tuple[float, float, float]:
    """Return two axes' speeds as the `other` arrives at its end, and how far the first goes on."""
    known = ~np.isnan(t + values + other)
    t, values, other = t[known], values[known], other[known]
    if len(t) < 8 or not span_of(other):
        return 0.0, 0.0, 0.0
    away = np.abs(other - np.median(other[-3:]))
    end = int(np.flatnonzero(away > min(_ARRIVED, 0.1 * span_of(other))).max(initial=0))
    since = t[end] - min(_LAST, (t[end] - t[0]) / 5.0)
    rows = slice(max(min(int(t.searchsorted(since)), end - 3), 0), end + 1)
    if not np.ptp(t[rows]):
        return 0.0, 0.0, 0.0
    own, others = (abs(fitted_line(t[rows], each[rows])[0]) for each in (values, other))
    return own, others, float(abs(values[end] - np.median(values[-3:])))
