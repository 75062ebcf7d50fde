"""A height that swings about its descent, as a barometer's does under a parachute.

A sine is fitted on top of a trend. The trend is a steady descent, or one whose thrust changes at a
few instants. A flare is no swing, so the sine must do better than further such changes would.
"""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers
from lander_cli.telemetry.bounds import VIOLENT

_WINDOWS = 16.0, 10.0, 6.0, 4.0  # seconds before the touchdown that are searched, the longest first
_ROWS_A_SWING, _MOST_ROWS, _MOST_SWINGS = 6, 200, 20
_SLIGHT = 0.05  # m
_BETTER = 1.5  # times as closely: a fit with changes of thrust that shows them to be real
_LAST = 0.06  # of a window
_INSTANTS = np.linspace(-0.95, -0.16, 24)  # at which the thrust may change, in windows to the end


class _Trend(NamedTuple):
    changes: int  # of thrust, beneath the sine
    rival: int  # the degree of the polynomial that the sine must beat, with `changes` + 2 changes
    fewest_swings: float
    explained: float  # the most that the sine may leave of its rival's squared misses


_STEADY, _FLOWN = _Trend(0, 4, 2.5, 0.25), _Trend(3, 2, 1.5, 0.6)


class Swing(NamedTuple):
    speed: float  # of the descent beneath it, at the touchdown
    uncertainty: float
    size: float  # in metres, to each side
    steady: bool  # whether the descent beneath it needs no change of thrust
    sensor: bool  # whether it is too violent to be the craft's own
    misfit: float  # the median size of what the fit leaves


def find_swing(t: Floats, heights: Floats, end: float) -> Swing | None:
    """Fit a trend and a sine to the readings before `end`. Returns None if no sine shows."""
    steady, flown = (_longest(t, heights, end, trend) for trend in (_STEADY, _FLOWN))
    if not (steady and flown and _BETTER * flown.misfit < steady.misfit):
        return steady or flown
    doubt = steady.uncertainty + abs(steady.speed - flown.speed)
    return steady._replace(uncertainty=round(doubt, 3))


def _longest(t: Floats, heights: Floats, end: float, trend: _Trend) -> Swing | None:
    tried = 0
    for window in _WINDOWS:
        rows = np.flatnonzero((t >= end - window) & (t < end))
        rows = rows[int(heights[rows].argmax()) :] if len(rows) else rows  # the descent alone
        if len(rows) != tried and (tried := len(rows)) >= 4 * _ROWS_A_SWING:
            rows = rows[:: -(len(rows) // _MOST_ROWS + 1)]
            if swing := _swing(t[rows] - end, heights[rows], trend):
                return swing
    return None


def _swing(t: Floats, heights: Floats, trend: _Trend) -> Swing | None:
    """The times count from the touchdown, and run backwards."""
    span = float(np.ptp(t))
    if trend.changes:  # the ground ends a swing, which would look like a last change of thrust
        t, heights = t[t < -_LAST * span], heights[t < -_LAST * span]
    ago = t / span
    changes = np.minimum(ago[:, None] - _INSTANTS, 0.0) ** 2  # none bears on the last speed
    most = min(len(t) / _ROWS_A_SWING, _MOST_SWINGS)
    turns = 2.0 * np.pi * np.arange(trend.fewest_swings, most, 0.2)
    phases = turns[:, None, None] * ago[:, None] + np.array([0.0, np.pi / 2.0])
    parabolas = np.broadcast_to(np.vander(ago, 3, increasing=True), (len(turns), len(t), 3))
    terms = np.concatenate((parabolas, np.sin(phases)), axis=2)
    misses, chosen = _fits(terms, changes, heights, trend.changes)
    best = int(misses.argmin())
    rival = np.vander(ago, trend.rival + 1)[None]
    bar = _fits(rival, changes, heights, trend.changes and trend.changes + 2)[0][0]
    model = np.c_[terms[best], changes[:, chosen[best]]]
    factors = np.linalg.lstsq(model, heights, rcond=None)[0]
    size, rate = float(np.hypot(*factors[3:5])), float(turns[best]) / span
    # A slow sine and a few changes of thrust can cancel, and then neither is in the readings.
    shown = np.ptp(heights - np.polyval(np.polyfit(ago, heights, 2), ago))
    if not _SLIGHT < size < shown or misses[best] >= trend.explained * bar:
        return None
    # A sensor's swing hides a change of about its size in a period. The craft's own may add all of
    # its speed.
    sensor = size * rate**2 > VIOLENT and not trend.changes
    doubt = size * rate * (1.0 / np.pi if sensor else 1.2)
    speed = float(factors[1]) / span
    if speed > 0.0:  # it has missed a last change, so only the mean over a whole swing is known
        period = 2.0 * np.pi / rate
        speed = float(heights[0] - np.interp(t[0] - period, t[::-1], heights[::-1])) / period
        doubt = max(doubt, abs(speed))
    return Swing(
        round(speed, 3),
        round(doubt, 3),
        size,
        not trend.changes,
        sensor,
        float(np.median(np.abs(model @ factors - heights))),
    )


def _fits(terms: Floats, spare: Floats, values: Floats, count: int) -> tuple[Floats, Integers]:
    """Fit each set of `terms` with the `count` columns of `spare` that help it most.

    Returns each set's squared misses, and its columns. They are chosen one by one, and then each
    is chosen again beside the others.
    """
    basis = np.linalg.qr(terms)[0]
    columns = np.c_[spare, values] if count else values[:, None]
    left = columns - basis @ (basis.transpose(0, 2, 1) @ columns)
    products, sets = left.transpose(0, 2, 1) @ left, np.arange(len(terms))
    chosen = np.zeros((len(terms), 0), np.int64)
    misses = products[:, -1, -1]
    for _ in range(3 * count):
        chosen, rest = chosen[:, chosen.shape[1] // count :], products
        for column in chosen.T:
            shared = rest[sets, column]
            rest = (
                rest - shared[:, :, None] * (shared / (shared[sets, column, None] + 1e-12))[:, None]
            )
        sizes = np.maximum(rest.diagonal(axis1=1, axis2=2)[:, :-1], 0.0) + 1e-12
        gains = rest[:, -1, :-1] ** 2 / sizes
        chosen, misses = np.c_[chosen, gains.argmax(axis=1)], rest[:, -1, -1] - gains.max(axis=1)
    return misses, chosen
