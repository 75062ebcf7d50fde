"""What a game's logged speed shows of its engine, which pushes steadily while a key is held.

Its pulses are neither noise nor an impact, however short and hard they are.
"""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry.bounds import SPARE
from lander_cli.telemetry.noise import Noise, noise_at_rest, noise_of, quantum_of
from lander_cli.telemetry.series import integral

_STEADY = 0.1  # the share by which a steady push may vary from row to row
_ALOFT = 0.3, 2.0  # m above the lowest row, in a low flight and in a high one
_BURN = 0.5  # seconds, that no impact lasts
_SINKING, _QUIET = 0.3, 0.015  # m/s, of a descent and of a speed's noise
_FINE = 0.006  # m, of noise that is only rounding
_BENDS = 1.65  # the median size of white noise's second differences, in deviations
_LAST_ROWS, _FEWEST_ROWS = 20_000, 10


def engine_braking(t: Floats, heights: Floats, vy: Floats) -> float:
    """Return the m/s² at which the engine may brake, by two pulses or a long burn; or else 0."""
    t, heights, vy = _last_known(t, heights, vy)
    if _rounding(t, heights, vy) is None:
        return 0.0
    aloft = np.clip(np.ptp(heights) / 5.0, *_ALOFT)
    pushes = np.diff(vy) / np.diff(t) * (heights[1:] > heights.min() + aloft)
    edges = np.flatnonzero(np.diff(pushes > 0.0, prepend=False, append=False))
    runs = edges.reshape(-1, 2)[-100:].tolist()
    # A bounce or a stop is over in one step, and leaves no descent.
    braking = np.where(vy[1:] < -_SINKING, pushes, np.minimum(pushes, np.roll(pushes, 1)))
    sizes = [braking[start:stop].max() for start, stop in runs]
    burns = [np.median(pushes[start:stop]) for start, stop in runs if t[stop] - t[start] > _BURN]
    return SPARE * float(max([sorted([0.0, 0.0, *sizes])[-2], *burns]))


def height_noise(t: Floats, heights: Floats, vy: Floats) -> tuple[Noise, Noise | None]:
    """Return a height's noise, and any wander at rest, without the motion that `vy` explains."""
    noise = noise_of(t, heights)
    wander = noise_at_rest(heights, noise)
    if (wander or noise.size) and (size := _rounding(*_last_known(t, heights, vy))) is not None:
        quantum = quantum_of(heights)
        if quantum < 2.0 * _FINE:
            return Noise(size, size, quantum, roughness=size), None
    return noise, wander


def is_steady(t: Floats, vy: Floats) -> bool:
    """Whether a speed changes at the same rate on a good part of its rows, as no noisy one does."""
    if len(t) < _FEWEST_ROWS:
        return False
    steps, changes, quantum = np.diff(t[-_LAST_ROWS:]), np.diff(vy[-_LAST_ROWS:]), quantum_of(vy)
    sizes, off = np.abs(changes[1:]), np.abs(np.diff(changes / steps)) * steps[1:]
    pushed = sizes > 2.5 * quantum  # a rounded speed often changes by one step twice running
    steady = pushed & (off < np.maximum(_STEADY * sizes, 1.1 * quantum))
    return bool(steady.sum() >= max(_FEWEST_ROWS, pushed.sum() / 2.0))


def is_smooth(t: Floats, heights: Floats, vy: Floats) -> bool:
    """Whether a speed has no noise, and a height is its sum."""
    t, heights, vy = _last_known(t, heights, vy)
    if _rounding(t, heights, vy) is not None:
        return True
    # A body that rocks to its rest would pass for noise.
    flying = slice(
        int(np.flatnonzero(heights >= heights[-1] + np.ptp(heights) / 10.0).max(initial=0))
    )
    quiet = flying.stop >= _FEWEST_ROWS and noise_of(t[flying], vy[flying]).size < _QUIET
    asleep = not (np.ptp(heights[-_FEWEST_ROWS:]) or vy[-_FEWEST_ROWS:].any())  # as no filter is
    return (quiet or (asleep and quantum_of(vy) < _QUIET / 3.0)) and _misfit(t, heights, vy) < _FINE


def _rounding(t: Floats, heights: Floats, vy: Floats) -> float | None:
    """Return how far a simulation's heights miss the sum of its speeds. None for a measured log.

    A filter's two outputs agree as well, but they are not steady, nor exactly still at the end.
    """
    if len(t) < _FEWEST_ROWS:
        return None
    moving = np.flatnonzero(vy[1:-1])
    still = heights[-1] == heights[min(moving.max(initial=0) + 2, len(t) - 1)] and not vy[-1]
    if not (len(moving) and (is_steady(t, vy) or (still and vy[moving[-1] + 1] < -_SINKING))):
        return None
    return size if (size := _misfit(t, heights, vy)) < _FINE else None


def _misfit(t: Floats, heights: Floats, vy: Floats) -> float:
    bends = np.abs(np.diff(heights - integral(t, vy), 2))[vy[1:-1] != 0.0]
    return float(np.median(bends)) / _BENDS if len(bends) else np.inf


def _last_known(t: Floats, heights: Floats, vy: Floats) -> tuple[Floats, Floats, Floats]:
    rows = np.flatnonzero(~np.isnan(heights + vy))[-_LAST_ROWS:]
    return t[rows], heights[rows], vy[rows]
