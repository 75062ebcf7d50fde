"""Speeds from positions, as far as their noise and rounding allow."""

from math import sqrt

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.bounds import BRAKING
from lander_cli.telemetry.final_approach import DEVIATIONS, Readings
from lander_cli.telemetry.noise import Noise, edges_of
from lander_cli.telemetry.series import derivative

_LONG_WAIT = 2.0  # seconds
_WEAK_PUSH = 1.62  # m/s²: an engine that cuts out on the Moon
_FINE_STEP = 1.0  # m, within which no craft starts to brake
_FEWEST_ROWS = 4
_GAP = 0.3  # seconds
_LONGEST_STEP = 0.1  # seconds, of a simulation that may have written the log
_AGREEMENT = 3.2  # deviations, within which the slopes of two windows agree
_FINE_ENOUGH = 0.02  # m/s; a window does not grow once the noise in its slope is this small


def readings_of(t: Floats, values: Floats, noise: Noise) -> Readings:
    """Return what a fit should follow: the rows, or the edges of stairs."""
    if not noise.stepped:
        variances = np.full(len(t), max(noise.white, 1e-6) ** 2)
        variances[: -noise.rows] *= 100.0  # noisier, by an unknown amount
        return Readings(t, values, variances)
    times, halfway, errors = edges_of(t, values)
    return Readings(times, halfway, errors * errors + noise.white**2)


def slopes(t: Floats, values: Floats, noise: Noise) -> Floats:
    """Return the speed on every row: from three rows if they are clean, else over wider windows."""
    if noise.clean:
        return derivative(t, values, len(t))
    if not noise.stepped or np.count_nonzero(np.diff(values)) < 2:
        return _widest_slopes(t, values, noise.white)
    times, halfway, errors = edges_of(t, values)
    speeds = np.interp(
        t, times, _widest_slopes(times, halfway, noise.white + float(np.median(errors)))
    )
    # A craft that stays long on one stair cannot be moving fast.
    stair = np.searchsorted(times, t)
    rises = np.abs(np.diff(values))[np.diff(values) != 0.0]
    rises = np.maximum(np.append(rises, 0.0), np.append(0.0, rises))
    most = (2.0 * rises / np.diff(times, prepend=t[0], append=t[-1]))[stair]
    clipped: Floats = np.clip(speeds, -most, most)
    return clipped


def extrapolation_error(
    t: Floats, values: Floats, noise: Noise, at: float, ground: float | None
) -> float | None:
    """Return how far the parabola through the last three clean rows may miss the speed at `at`.

    If the position has reached the level `ground` by then, that bears on it too. None for a log so
    short that nothing can be said.
    """
    if len(t) < _FEWEST_ROWS:
        return None

    def slope_at(time: float, stop: int) -> float:
        rows = slice(stop - 3, stop)
        return float(derivative(np.append(t[rows], time), values[rows], 3)[-1])

    speed, last_speed, wait = slope_at(at, len(t)), slope_at(t[-1], len(t)), at - t[-1]
    step = min(t[-1] - t[-2], t[-2] - t[-3])
    # Roughness that is motion shows mostly in the next term, where two parabolas differ.
    error = (DEVIATIONS if noise.size else 1.0) * noise.roughness / step * (2.5 + 2.5 * wait / step)
    error += abs(speed - slope_at(at, len(t) - 1))
    if ground is not None and wait > 0.0:
        height = values[-1] - ground
        left = height + (last_speed + speed) / 2.0 * wait
        if left > 0.0:  # it came down faster than the parabola
            error += 2.0 * left / wait
        else:  # it was down earlier, and had the parabola's speed of that moment
            squared = last_speed**2 - 2.0 * (speed - last_speed) / wait * height
            error += abs(speed + sqrt(max(squared, 0.0)))
    # A simulation's speeds lead or lag its positions by up to half a step.
    error += abs(speed - last_speed) / max(wait, step) * min(step, _LONGEST_STEP) / 2.0
    # An unsteady descent may also have braked to a stop within a long last step.
    unsteady = ground is not None and wait > _LONG_WAIT and error > abs(speed) / 4.0
    if unsteady and last_speed**2 < BRAKING * (values[-1] - (ground or 0.0)):
        error = max(error, abs(speed))
    return round(float(error), 3)


def hidden_change(t: Floats, noise: Noise) -> float:
    """Return the change of speed that a last, weak push could make without showing in the noise.

    An acceleration a for the last τ seconds moves the rows in that time by a τ² / √20, as a root
    mean square. It shows once that, times the root of their number, is twice the noise. Nothing
    shows in a gap just before the touchdown, which is the last of the times `t`.
    """
    step = float(np.median(np.diff(t[-20:])))
    gap = min(3.0 * step, _GAP) if noise.size else 3.0 * step
    silence = float(t[-1] - t[-2]) if t[-1] - t[-2] > gap else 0.0
    size = 0.0 if noise.clean else max(noise.white, noise.quantum / 2.0 if noise.stepped else 0.0)
    lasting: float = (2.0 * size * sqrt(20.0 * step) / _WEAK_PUSH) ** 0.4
    return _WEAK_PUSH * (lasting + silence)


def within_last_step(speed: float, noise: Noise) -> float:
    """Return the speed that a craft could lose unseen, by braking within a last, coarse step."""
    hidden = max(noise.quantum - _FINE_STEP, 0.0) if noise.stepped else 0.0
    return round(abs(speed) - sqrt(max(speed * speed - 2.0 * BRAKING * hidden, 0.0)), 3)


def _widest_slopes(t: Floats, values: Floats, white: float) -> Floats:
    """Return each row's slope over the widest window that agrees with all narrower ones.

    The slope is that of the parabola through the means of three blocks of rows. The blocks double
    until its interval of confidence no longer meets those before, which is where motion shows.
    """
    best = derivative(t, values, len(t))
    low, high = np.full(len(t), -np.inf), np.full(len(t), np.inf)
    times, means, rows, size = t, values, np.arange(len(t)), 1
    while 3 * size <= len(t):
        a = np.clip(rows - size - size // 2, 0, len(t) - 3 * size)
        b, c = a + size, a + 2 * size
        ab, bc, ac = times[b] - times[a], times[c] - times[b], times[c] - times[a]
        lean = ((t - times[a]) + (t - times[b])) / ac
        of_first, of_second = (1.0 - lean) / ab, lean / bc
        slope = of_first * (means[b] - means[a]) + of_second * (means[c] - means[b])
        error = (
            white / sqrt(size) * np.sqrt(of_first**2 + (of_first - of_second) ** 2 + of_second**2)
        )
        reach = _AGREEMENT * error
        low, high = np.maximum(low, slope - reach), np.minimum(high, slope + reach)
        best = np.where(low <= high, np.clip(slope, low, high), best)
        low[error < _FINE_ENOUGH] = np.inf
        if not (low <= high).any():
            break
        times, means = (times[size:] + times[:-size]) / 2.0, (means[size:] + means[:-size]) / 2.0
        size *= 2
    return best
