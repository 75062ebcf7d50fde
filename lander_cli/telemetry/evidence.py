"""What a log's numbers show of its columns: which belong together, and which is like a height."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.series import integral

_STRETCHES = (
    40,
    10,
)  # a log is compared in this many; in the fewer, if noise hides each one's change
_PAUSE = 20.0  # times the usual step
_LAST_METRES = 2.0
_LEAP = 5.0  # times the usual change: a spike, or the jump to another episode


class Agreement(NamedTuple):
    ratio: float  # how many times faster the position changes than the speed says
    scatter: float  # of the changes about that, as a share of their size


def agreement(t: Floats, positions: Floats, speeds: Floats) -> Agreement | None:
    """Hold a position's changes against a speed. Returns None if the two are unrelated."""
    known = ~np.isnan(t + positions + speeds) & (np.diff(t, append=np.inf) != 0.0)
    t, positions, speeds = t[known], positions[known], speeds[known]
    onward = np.diff(t) > 0.0
    if onward.any():  # a game that is paused stands still, whatever its speed says
        onward &= np.diff(t) < _PAUSE * np.quantile(np.diff(t)[onward], 0.9)
    if len(changes := (sizes := np.abs(np.diff(positions)))[sizes > 0.0]):
        onward &= sizes <= _LEAP * np.quantile(changes, 0.95)
    steps = ((speeds[1:] + speeds[:-1]) / 2.0 * np.diff(t))[onward], np.diff(positions)[onward]
    moving = np.flatnonzero(np.abs(steps[0]) > 0.02 * np.abs(steps[0]).max(initial=0.0))
    if not len(moving):
        return None
    for count in _STRETCHES:  # as much motion in each, however long the craft stood still
        starts = np.append(0, moving[:: max(len(moving) // count, 1)][1:])
        told, seen = (np.add.reduceat(each, starts) for each in steps)
        large = np.abs(told) > 0.2 * np.quantile(np.abs(told), 0.9)
        with np.errstate(all="ignore"):
            ratio = float(np.median(seen[large] / told[large])) if large.any() else 0.0
        if not 1e-30 < abs(ratio) < 1e30:  # no two units are so far apart
            continue
        large |= np.abs(seen) > 0.2 * np.quantile(np.abs(seen), 0.9)
        close = large & (np.abs(seen - ratio * told) < 0.3 * np.abs(ratio * told))
        # In short stretches of a rounded position, the usual change is a whole step.
        stairs = count == _STRETCHES[0] and np.mean(seen[large] == 0.0) > 0.15
        if close.sum() >= 0.6 * large.sum() and not stairs:
            ratio = float(np.abs(seen[close]).sum() / np.abs(told[close]).sum() * np.sign(ratio))
            misses = np.abs(seen - ratio * told)[large] / np.abs(seen[close]).mean()
            return Agreement(ratio, float(np.quantile(misses, 0.9)))
    return None


def same_shape(one: Floats, other: Floats, correlation: float = 0.97) -> bool:
    """Whether two columns rise and fall together, as two measures of one height do."""
    both = ~np.isnan(one + other)
    if not (both.any() and np.ptp(one[both]) and np.ptp(other[both])):
        return False
    scaled = [each[both] / np.ptp(each[both]) for each in (one, other)]  # or squares may vanish
    return bool(np.corrcoef(scaled[0], scaled[1])[0, 1] > correlation)


def scale_between(one: Floats, other: Floats) -> float:
    """Return how many times more one column varies than another of the same shape."""
    both = ~np.isnan(one + other)
    spans = span_of(one[both]), span_of(other[both])
    return (
        float((one[both] / spans[0]).std() / (other[both] / spans[1]).std()) * spans[0] / spans[1]
    )


def lags(one: Floats, other: Floats) -> bool:
    """Whether a column follows another of the same shape late, as a filtered copy does."""
    both = ~np.isnan(one + other)
    one, other = one[both], other[both]

    def misfit(rows: int) -> float:
        late, early = one[rows:], other[: len(other) - rows]
        if not (np.ptp(late) and np.ptp(early)):
            return 1.0
        return float(1.0 - np.corrcoef(late / np.ptp(late), early / np.ptp(early))[0, 1])

    if len(one) < 20 or (unshifted := misfit(0)) < 1e-7:
        return False
    shifts = np.unique(np.geomspace(1, len(one) // 5, 20).astype(int))
    return min(map(misfit, shifts.tolist())) < 0.3 * unshifted


def span_of(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.ptp(known)) if len(known) else 0.0


def counts_rows(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1.0).all() and values[-1] > 1.0)


def ends_at_zero(heights: Floats) -> bool:
    known = heights[~np.isnan(heights)]
    return bool(len(known) and abs(known[-1]) <= 0.03 * np.ptp(known))


def returns(heights: Floats) -> bool:
    """Whether a column goes up from where it began and comes back to there, as a hop does."""
    known = heights[~np.isnan(heights)]
    return bool(span_of(known) and max(known[0], known[-1]) - known.min() < 0.05 * np.ptp(known))


def likeness_to_height(heights: Floats) -> float:
    """Score a column's shape: a height stays above 0, comes down, and then stays down."""
    known = heights[~np.isnan(heights)]
    if not (span := span_of(known)):
        return 0.0
    top, end = int(known.argmax()), known[-1]
    score = 1.5 * (known.min() > -0.1 * span)
    if end - known[top:].min() < 0.05 * span and known[top] - end > 0.3 * span:
        rests = len(known) > 5 and _is_level(known[-max(len(known) // 15, 4) :], span)
        score += 1.0 + 2.0 * ends_at_zero(known) + 2.0 * rests
    return float(score)


def _is_level(values: Floats, span: float) -> bool:
    earlier, later = np.array_split(values, 2)
    return bool(abs(earlier.mean() - later.mean()) < 0.004 * span)


def traces_ground(y: Floats, altitude: Floats, x: Floats | None, flat_world: bool) -> bool:
    """Whether `y` can be the craft's height over some level, with the ground at `y - altitude`.

    In a `flat_world`, of two dimensions, the ground may rise and fall as much as the craft does.
    """
    ground, reach = y - altitude, span_of(altitude)
    if span_of(ground) <= 0.1 * reach:
        return True
    if x is None or span_of(ground) > 1.5 * span_of(x) + 0.1 * reach:
        return False
    rows = slice(None, None, max(len(y) // _STRETCHES[0], 1))
    rough, flown = (np.nansum(np.abs(np.diff(each[rows]))) for each in (ground, altitude))
    return flat_world or bool(rough < 0.5 * flown)


def last_descent(t: Floats, heights: Floats) -> slice:
    """Return the rows of about the last metres before the craft comes to its last level."""
    rows = np.flatnonzero(~np.isnan(t + heights))
    if len(rows) < 3:
        return slice(0, 0)
    above = heights[rows] - np.median(heights[rows[-3:]])
    depth = min(_LAST_METRES, above.max() / 4.0)
    high, low = (np.flatnonzero(above > each).max(initial=1) for each in (depth, depth / 4.0))
    return slice(rows[min(high, low - 1)], rows[low] + 1)


def excess(t: Floats, speeds: Floats, path: Floats) -> float:
    """Return the speed across a path that would make up the whole of a logged one."""
    if len(t) < 2 or not t[-1] > t[0]:
        return 0.0
    whole, along = (each[-1] - each[0] for each in (integral(t, np.nan_to_num(speeds)), path))
    return float(max(whole**2 - along**2, 0.0) ** 0.5 / (t[-1] - t[0]))
