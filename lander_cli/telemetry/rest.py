"""The level stretch with which a log ends, and how the craft arrived at it."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.bounds import BRAKING
from lander_cli.telemetry.descents import NEAR, running_mean
from lander_cli.telemetry.noise import Noise, ends_in_arc
from lander_cli.telemetry.series import fitted_line
from lander_cli.telemetry.stops import HARD

_TAILS = 4.0, 2.0, 1.0  # seconds at the end that are tried for a rest, the longest first
_CREEP = 0.15  # m/s, at which an altimeter may drift
_QUIET = 0.015  # m, of noise through which a slow stop still shows
_SHORTEST, _SLOWEST = 0.2, 0.3  # seconds over which a speed is taken, and m/s of such a stop
_MOMENT = 0.3  # seconds
_GENTLE, _STILL = 0.5, 0.2  # m/s
_FEWEST_ROWS = 12  # of an arrival, that show whether it brakes


class Rest(NamedTuple):
    row: int  # the first
    level: float  # on that row
    creep: float = 0.0  # m/s
    overshoot: float = 0.0  # how far below that the readings went first
    brief: bool = False  # so that noise, or the turn of a low pass, could look the same


def final_rest(t: Floats, heights: Floats, noise: Noise, still: float = 0.0) -> Rest | None:
    """Return the rest that follows the last descent.

    For the last seconds in which a logged speed says that the craft is `still`, any slope is drift.
    """
    level, stop = _level_end(t, heights, noise, still), _drift_after_stop(t, heights, noise)
    return stop if stop and (not level or t[level.row] > t[stop.row] + _MOMENT) else level


def _drift_after_stop(t: Floats, heights: Floats, noise: Noise) -> Rest | None:
    """Return where a descent stops at a stroke, if the readings only drift from there on.

    An estimator's drift is slow, but need not be straight.
    """
    if noise.size > _QUIET or noise.stepped or len(t) < _FEWEST_ROWS:
        return None
    span = max(_SHORTEST, 35.0 * noise.size, 2.0 * float(np.median(np.diff(t[-100:]))))
    moves = np.abs(np.interp(t + span, t, heights) - heights) > (_CREEP * span + NEAR * noise.size)
    last = float(t[np.flatnonzero(moves).max(initial=0)])
    near = np.flatnonzero((t > last - span) & (t < last + 2.0 * span))
    if span > 2.0 * _MOMENT or len(near) < 3:
        return None
    ends = near[[0, -1]]
    row = int(near[(np.interp(t[near], t[ends], heights[ends]) - heights[near]).argmax()])
    earlier, final = -np.diff(np.interp(t[row] + span * np.arange(-2, 1), t, heights)) / span
    if final < max(_SLOWEST, 0.6 * earlier) or t[-1] - t[row] < max(_TAILS[-1], 3.0 * span):
        return None
    # The corner may lie within the step that follows its nearest row.
    row += bool(heights[row] - heights[row + 1] > _CREEP * (t[row + 1] - t[row]) + 2.0 * noise.size)
    first = slice(row, int(t.searchsorted(t[row] + 3.0 * span)))
    creep, level = fitted_line(t[first], heights[first])
    rises = np.diff(heights[first]) - 2.0 * _CREEP * np.diff(t[first])
    hops = heights[first].max() - heights[row] > _CREEP * span + 2.0 * NEAR * noise.size
    if hops or rises.max(initial=0.0) > 2.0 * NEAR * noise.size:
        return None  # it bounces on
    return Rest(row, float(heights[row]) if noise.clean else level, creep)


def _level_end(t: Floats, heights: Floats, noise: Noise, still: float) -> Rest | None:
    """Return the last readings, if they lie on a nearly level line."""
    band = max(NEAR * noise.size, 1.01 * noise.quantum, 1e-4 * float(np.ptp(heights)))
    means = running_mean(heights, 3) if noise.size else heights
    for tail in _TAILS:
        start = min(int(t.searchsorted(t[-1] - tail)), len(t) - (8 if noise.size else 3))
        if start < 1:
            continue
        creep, level = fitted_line(t[start:], heights[start:])
        off = means - (level + creep * (t[: len(means)] - t[start]))
        if (abs(creep) > _CREEP and tail > still) or np.abs(off[start:]).max() > band:
            continue
        if not len(away := np.flatnonzero(off[:start] > band)):
            return None
        overshoot = max(-float(off[away[-1] : start].min()) - band, 0.0)
        row = int(np.flatnonzero(np.abs(off[:start]) > band)[-1] if overshoot else away[-1]) + 1
        # A creep that is carried far back is no level to overshoot.
        overshoot = min(overshoot, max(level - float(means[away[-1] : start].min()), 0.0))
        settled = row + (len(t) - row) // 3  # the first part may still be the descent
        creep, level = fitted_line(t[settled:], heights[settled:])
        # A slope that the noise could make is none. One that does not last is the descent's end.
        if (
            abs(creep) * (t[-1] - t[settled])
            < 10.0 * noise.roughness / (len(t) - settled) ** 0.5 + 1e-9
        ):
            return Rest(row, _level(heights[settled:]), 0.0, overshoot)
        half = min((settled + len(t)) // 2, len(t) - 2)
        if creep < 0.0 and noise.size and fitted_line(t[half:], heights[half:])[0] > creep / 3.0:
            return Rest(row, _level(heights[half:]), 0.0, overshoot)
        if abs(creep) > 2.0 * _CREEP and tail > still:
            continue
        return Rest(row, level + creep * float(t[row] - t[settled]), creep, overshoot)
    # A logger that is switched off, or picked up, may end with a few rows that rise.
    recent = heights[int(t.searchsorted(t[-1] - _TAILS[-1])) :]
    stop = int(np.flatnonzero(heights <= np.median(recent))[-1]) + 1
    rises = t[-1] - t[stop - 1] < 2.0 * _MOMENT and len(t) - stop < _FEWEST_ROWS
    ends = [len(t), stop] if rises else [len(t)]
    tries = (_brief_rest(t[:end], heights[:end], noise, rows) for end in ends for rows in (3, 5))
    return next(filter(None, tries), None) or _brief_rest_in_means(t, heights, noise)


def _brief_rest_in_means(t: Floats, heights: Floats, noise: Noise) -> Rest | None:
    """Look for a brief rest in the means of many noisy rows, which scatter less than the rows."""
    rows = int(np.count_nonzero(t > t[-1] - _MOMENT / 3.0))
    if rows < 4 or not noise.size:
        return None
    times, means = (running_mean(each, rows)[::-rows][::-1] for each in (t, heights))
    rest = _brief_rest(times, means, Noise(noise.white / rows**0.5), 3)
    return rest and rest._replace(row=int(t.searchsorted(times[rest.row])))


def _level(resting: Floats) -> float:
    """A reading that flickers between two steps is on the ground from the upper one on."""
    return float(np.quantile(resting, 0.75 if len(np.unique(resting)) == 2 else 0.5))


def _brief_rest(t: Floats, heights: Floats, noise: Noise, rows: int) -> Rest | None:
    """Return the last few rows if they are level, though the descent would have gone on clearly."""
    sinks = -np.diff(heights[-5:]) / np.diff(t[-5:])
    if len(t) < rows + 2 or (sinks > _GENTLE).all() or ends_in_arc(heights):
        return None
    falls = heights[-3] - heights[-1] > NEAR * noise.white
    if falls and (sinks[-3:] > 0.0).all() and sinks[-1] > 0.4 * sinks[-2] > 0.4 * _CREEP / 2.0:
        return None  # it sinks on, however slowly after its braking
    level, band = float(np.median(heights[-rows:])), max(2.0 * float(np.ptp(heights[-rows:])), 1e-9)
    if t[-1] - t[-2] < _MOMENT:  # between rows that are further apart, motion looks like noise
        band = max(band, NEAR * noise.size)
    row = int(np.flatnonzero(np.abs(heights - level) > band).max(initial=-1)) + 1
    if row < 2 or len(t) - row < 3:
        return None
    fall = np.interp(2.0 * t[row] - t[-1], t, heights) - level
    half = (row + len(t)) // 2
    sunk = heights[row:half].mean() - heights[half:].mean()
    if fall < max(2.5 * band, 3.0 * noise.quantum, 0.05) or sunk > 0.1 * fall:
        return None
    return Rest(row, float(np.median(heights[half:])), brief=True)


class Arrival(NamedTuple):
    """The speeds over the last stretch of a descent that shows above the noise, and before that."""

    last: float
    earlier: float
    final: float  # the most that it can have had as it stopped
    step: float  # the seconds between the rows there

    @property
    def is_hard(self) -> bool:
        """Whether a fall kept its speed to the end. A craft that brakes slows down on the way."""
        return self.last > max(HARD, 0.8 * self.earlier) and not self.is_hidden

    @property
    def is_hidden(self) -> bool:
        """Whether the rows are so far apart that an engine could have stopped it between two."""
        return self.step > _MOMENT and self.last < BRAKING * self.step

    @property
    def brakes(self) -> bool:
        """Whether the speed was gone before the stop. The ground cuts it short."""
        return self.final < min(_GENTLE, 0.45 * self.earlier) and self.last < HARD

    @property
    def eases(self) -> bool:
        """Whether the speed died away gradually, as it does into a hover."""
        seen = self.step <= _MOMENT or self.last < 0.8 * self.earlier
        return seen and self.brakes and self.final < _STILL and self.last < 2.0 * _GENTLE


def arrival(t: Floats, heights: Floats, rest: Rest, noise: Noise) -> Arrival:
    rows = 1 if noise.clean or noise.stepped else 5
    times, left = (running_mean(v[: rest.row + rows], rows) for v in (t, heights - rest.level))
    band = max(NEAR * noise.size, noise.quantum, float(left[max(len(left) - 2, 0)]))
    depth = max(2.0 * NEAR * noise.size, 2.0 * noise.quantum, 0.3)

    def passing(height: float) -> float:
        if not len(above := np.flatnonzero(left[:-1] >= height)):
            return np.nan
        pair = slice(above[-1], above[-1] + 2)
        return float(np.interp(-height, -left[pair], times[pair]))

    low, middle, high = (passing(band + depth * share) for share in (0.0, 1.0, 4.0))
    last, earlier = depth / max(low - middle, 1e-9), 3.0 * depth / max(middle - high, 1e-9)
    row = max(rest.row - 2, 0)  # the step into the rest may be cut short
    step = float(t[row + 1] - t[row])
    if noise.clean and row:
        last_rows = slice(max(min(int(t.searchsorted(middle)), row) - 1, 0), row + 2)
        speeds = -np.diff(heights[last_rows]) / np.diff(t[last_rows])
        losses = -np.diff(speeds)
        final = min(last, float(speeds[-1] - 1.5 * max(losses[-1], 0.0)))
        # A filter rounds an impact off, but faster than an engine could.
        return Arrival(last, earlier, final if losses.max() < BRAKING * step else last, step)
    near = (t >= high) & (t <= low + (low - high))
    final = _most_left(t[near] - low, heights[near] - rest.level, low - high)
    return Arrival(last, earlier, final, step)


def _most_left(t: Floats, heights: Floats, reach: float) -> float:
    """Return the highest final speed that fits the readings, under steady braking until near 0."""
    if len(t) < _FEWEST_ROWS:
        return np.inf
    fits = []
    for stop in np.linspace(-0.2, 1.0, 40) * reach:
        ahead = np.maximum(stop - t, 0.0)
        terms = np.c_[ahead, ahead**2]
        factors = np.linalg.lstsq(terms, heights, rcond=None)[0]
        fits.append((factors[0], np.sum((terms @ factors - heights) ** 2)))
    speeds, misses = np.array(fits).T
    return float(np.abs(speeds)[misses <= misses.min() * (1.0 + 4.0 / len(t))].max())
