"""How noisy a logged position is, and how coarsely it was rounded.

Noise is told from motion by how it grows with the scale. A fourth difference removes any smooth
path and leaves the noise. Taken of the means of ever longer blocks of rows, what it leaves shrinks
for white noise, grows slowly for noise that wanders, and grows fast once the motion shows.
"""

from itertools import pairwise
from math import sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers

FEWEST_ROWS = 10  # with fewer, noise cannot be told from motion
_ORDER, _FEW_ROWS = 4, 60
_FLOAT_ERROR = 1e-11  # of the largest value
_MEDIAN_SIZE = 0.6745  # of a standard normal number
_MOTION_GROWS = 2.2  # at least this much, when the blocks double; a random walk grows by 1.41
_FEWEST_BLOCKS, _FEWEST_OWN, _MOST_ROWS = 16, 24, 100_000
_ROUNDING = 1.0 / sqrt(12.0)  # the deviation of a rounding error, in steps
_THREE_POINTS = 7.0  # the noise in a slope from three rows, one row on, in deviations a step
_HARMLESS_SPEED, _HARMLESS_SHARE = 0.1, 0.02  # such noise in m/s, or as a share of the speed
_SLIGHT, _FLICKER = 0.03, 8.0  # m, and m/s² from row to row
_FINEST = 0.0025  # m; no altimeter's noise is less
_FEWEST_CROSSINGS = 5  # of its middle, by a reading that wanders
_SINKING = -0.9  # the correlation with time of readings that go on down
_RECENT = 12  # the changes of value that show whether a log ends in stairs


class Noise(NamedTuple):
    size: float = 0.0  # the deviation of one reading
    white: float = 0.0  # that of the white noise which would disturb a long fit as much
    quantum: float = 0.0  # the step to which it was rounded, if that shows
    stepped: bool = False  # it ends in stairs: each value is repeated until the next
    clean: bool = True  # three rows are enough for a speed
    roughness: float = 0.0  # the deviation from row to row, with whatever the motion adds to it
    rows: int = _MOST_ROWS  # how many of the last rows are no noisier than this


def noise_of(t: Floats, values: Floats) -> Noise:
    """Measure the noise of readings without gaps, as it is towards their end.

    An altimeter is often far noisier high up, or under a drogue, than it is near the ground. So a
    shorter stretch at the end takes over wherever it differs by more than chance explains.
    """
    noise, rows = _steady_noise(t[-_MOST_ROWS:], values[-_MOST_ROWS:]), min(len(t), _MOST_ROWS)
    while (rows := rows // 3) >= _FEWEST_OWN and noise.size:
        own = _steady_noise(t[-rows:], values[-rows:])
        chance = 1.0 + 10.0 / sqrt(rows)
        quieter = own.roughness * (chance + 1.0) < noise.roughness
        quieter &= own.quantum >= 0.99 * noise.quantum  # rounding can hide for a while
        if own.size and (quieter or own.roughness > chance * noise.size):
            noise = own._replace(rows=rows) if quieter else own
    return noise


def noise_at_rest(heights: Floats, noise: Noise) -> Noise | None:
    """Return the noise that the readings after the landing show, if it is far more than `noise`.

    Differences miss most of a slow wander. A craft at rest has no motion to hide it behind.
    """
    if not noise.size or (noise.size > np.ptp(heights[-5:]) and noise.size > 2.0 * noise.quantum):
        return _jitter_at_end(heights) if len(heights) < _FEW_ROWS or not noise.size else None
    after_peak = heights[int(heights.argmax()) :]
    rest = after_peak[int((after_peak <= 0.0).argmax()) :]
    if noise.clean or noise.stepped or len(rest) < 3 * FEWEST_ROWS or rest[0] > 0.0:
        return None
    if np.count_nonzero(np.diff(rest > np.median(rest))) < _FEWEST_CROSSINGS:
        return None  # an estimator that overshoots and settles
    if np.corrcoef(rest, np.arange(len(rest)))[0, 1] < _SINKING:
        return None  # the ground lies lower
    size = float(np.median(np.abs(rest - np.median(rest)))) / _MEDIAN_SIZE
    # Bounces and later flights go up alone, while noise also goes down.
    size = min(size, float(np.median(rest) - np.quantile(rest, 0.07)), -float(rest.min()))
    if size < 1.7 * noise.roughness:
        return None
    if rest[-max(len(rest) // 8, FEWEST_ROWS) :].std() < size / 30.0:
        return None  # a wander does not stop, so this is more flight
    # The rows for which a wander lasts follow from how much of it one step renews.
    lasting = min(4.0 * size**2 / float(np.var(np.diff(rest))), len(rest) / 4.0)
    white = max(noise.white, size * sqrt(max(lasting, 1.0)))
    return noise._replace(size=max(noise.size, 1.2 * size), white=white)


def is_white(t: Floats, values: Floats) -> bool:
    """Whether readings show noise that is new on each row, and so has passed through no filter."""
    noise = noise_of(t, values)
    return noise.quantum > 0.1 or (
        noise.roughness > _SLIGHT / 2 and noise.white < 2.2 * noise.roughness
    )


def ends_in_arc(heights: Floats) -> bool:
    """Whether the last rows gather speed downwards one after another, as no noise at rest does."""
    changes = np.diff(heights[-6:])
    return bool(len(changes) == 5 and (np.diff(changes) < 0.0).all() and changes[-2] < 0.0)


def _jitter_at_end(heights: Floats) -> Noise | None:
    """Return the noise of the last rows of a log, if its flight has too few to show it."""
    if ends_in_arc(heights):
        return None
    for last in (heights[-rows:] for rows in (5, 4, 3) if rows < len(heights)):
        turns, size = np.diff(np.sign(np.diff(last))), float(last.std(ddof=1))
        if (np.abs(turns) == 2.0).any() and size < 0.03 * np.ptp(heights):
            return Noise(size, size, roughness=size)
    return None


def _steady_noise(t: Floats, values: Floats) -> Noise:
    changes = np.flatnonzero(np.diff(values)) + 1
    if len(changes) < 3:
        return Noise()
    quantum = quantum_of(values)
    if _ends_in_stairs(values, changes):
        step = float(np.median(np.abs(values[changes] - values[changes - 1])[-_RECENT:]))
        times, halfway, _ = edges_of(t, values)
        first = _scatter(times, halfway)
        size, white = _by_scale(times, halfway, first) if len(times) >= FEWEST_ROWS else (0.0, 0.0)
        least = min(max(first, 0.05 * step), _ROUNDING * step)
        return Noise(max(size, least), max(white, least), quantum, True, False, max(first, least))
    rows = np.append(0, changes)
    if len(rows) < FEWEST_ROWS or (
        len(rows) < 2 * _FEWEST_BLOCKS and _ends_straight(t[rows], values[rows])
    ):
        return Noise()
    repeats = float(np.mean(np.minimum(np.diff(rows), np.quantile(np.diff(rows), 0.9))))
    t, values = t[rows], values[rows]
    roughness = _scatter(t, values)
    size, white = _by_scale(t, values, roughness)
    rounding = _ROUNDING * quantum
    if quantum and repeats > 2.0 and np.quantile(np.abs(np.diff(values)), 0.95) < 1.5 * quantum:
        # Rows that flicker between two steps are far apart only because the others are left out.
        size, white, roughness = (min(each, quantum / 2.0) for each in (size, white, roughness))
    if quantum and (size > 0.1 * quantum or _flickers(values, quantum)):
        size, white, roughness = (max(each, rounding) for each in (size, white, roughness))
    else:
        quantum = 0.0
    steps = np.diff(t[-50:])
    speed = float(np.median(np.abs(np.diff(values[-6:]) / steps[-5:])))
    harm = _THREE_POINTS * size / float(np.median(steps))
    clean = harm < max(_HARMLESS_SPEED, _HARMLESS_SHARE * speed)
    # A flickering engine, or rough ground, leaves as little as this. Unlike noise, it is not white.
    slight = roughness < min(_SLIGHT, _FLICKER * float(np.median(steps)) ** 2)
    fine = size < _FINEST and harm < 3.0 * _HARMLESS_SPEED
    clean |= slight and (fine or _scatter(_in_pairs(t), _in_pairs(values)) > roughness)
    return Noise(size, white * sqrt(repeats), quantum, False, clean, roughness)


def edges_of(t: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the time and the value halfway through each change, and that value's deviation.

    A rounded reading changes just as the true value passes halfway. So the edges of stairs lie on
    the true path, as nearly as the rows can time them.
    """
    rows = np.flatnonzero(np.diff(values))
    times, steps = (t[rows] + t[rows + 1]) / 2.0, np.abs(values[rows + 1] - values[rows])
    treads = np.diff(times, prepend=-np.inf, append=np.inf)
    shares = (t[rows + 1] - t[rows]) / np.minimum(treads[1:], treads[:-1])
    errors = _ROUNDING * np.minimum(shares, 1.0) * np.minimum(steps, np.median(steps[-_RECENT:]))
    return times, (values[rows] + values[rows + 1]) / 2.0, errors


def _scatter(t: Floats, values: Floats) -> float:
    """Return the deviation of the white noise that would give these divided differences."""
    count = len(t) - _ORDER
    if count < 3:
        return 0.0
    windows = [slice(first, first + count) for first in range(_ORDER + 1)]
    span = t[windows[-1]] - t[windows[0]]
    total, squares = np.zeros(count), np.zeros(count)
    for own in windows:
        weight = np.ones(count)
        for other in windows:
            if other != own:
                weight /= np.copysign(
                    np.maximum(np.abs(t[own] - t[other]) / span, 1e-9), own.start - other.start
                )
        total += weight * (values[own] - values[windows[0]])
        squares += weight * weight
    size = float(np.median(np.abs(total) / np.sqrt(squares))) / _MEDIAN_SIZE
    return size if size > _FLOAT_ERROR * np.abs(values).max() else 0.0


def _by_scale(t: Floats, values: Floats, first: float) -> tuple[float, float]:
    """Return `Noise.size` and `Noise.white`, from the scales at which motion does not yet show."""
    zigzags, sizes = _zigzags(t, values), [first]
    while len(t) >= 2 * _FEWEST_BLOCKS:
        t, values = _in_pairs(t), _in_pairs(values)
        sizes.append(_scatter(t, values))
    slow = [later <= _MOTION_GROWS * earlier for earlier, later in pairwise(sizes)]
    scales = slow.index(False) if False in slow else len(slow)
    if scales < 2 and not (zigzags and all(slow[:1])) and not (slow and sizes[1] < 1.3 * first):
        return 0.0, 0.0
    # The last scale before the fast growth already holds some motion.
    noisy = sizes[: max(1, scales)]
    white = max(size * sqrt(2.0**scale) for scale, size in enumerate(noisy))
    return max(noisy), white if white > 1.5 * first else first


def _in_pairs(values: Floats) -> Floats:
    odd = len(values) % 2
    return (values[odd::2] + values[odd + 1 :: 2]) / 2.0


def _zigzags(t: Floats, values: Floats) -> bool:
    """Whether the acceleration turns about from row to row, as noise makes it do."""
    slopes = np.diff(values) / np.diff(t)
    bends = np.diff(slopes) / (t[2:] - t[:-2])
    jerks = np.sign(np.diff(bends))
    # White noise does on 77% of the rows. A short log has no blocks to confirm it, and needs more.
    least = 0.55 if len(t) >= 2 * _FEWEST_BLOCKS else 0.7
    return bool(np.mean(jerks[1:] * jerks[:-1] < 0.0) > least)


def quantum_of(values: Floats) -> float:
    """Return the largest step of which all changes are whole multiples, or 0."""
    changes = np.abs(np.diff(values[-2000:]))
    gaps = np.diff(np.unique(np.append(changes, 0.0)))
    gaps = gaps[gaps > 1e-9 * np.abs(values[-2000:]).max()]
    if not len(gaps):
        return 0.0
    counts = changes / gaps.min()
    return float(gaps.min()) if np.abs(counts - np.rint(counts)).max() < 0.05 else 0.0


def _flickers(values: Floats, quantum: float) -> bool:
    """Whether single changes are one step larger or smaller than their neighbours."""
    bends = np.rint(np.diff(values, 2) / quantum)
    return int((bends[1:] * bends[:-1] == -1.0).sum()) >= 2


def _ends_straight(t: Floats, values: Floats) -> bool:
    """Whether the last rows lie exactly on a line, which in a short log outweighs all else."""
    slopes = np.diff(values[-5:]) / np.diff(t[-5:])
    return bool(np.ptp(slopes) <= 1e-9 * np.abs(slopes).max())


def _ends_in_stairs(values: Floats, changes: Integers) -> bool:
    treads = np.diff(changes, prepend=0)[-6:]
    directions = np.sign(values[changes] - values[changes - 1])[-_RECENT:]
    steady = np.mean(directions[1:] != directions[:-1]) <= 0.2
    return bool(steady and ((treads > 1).sum() >= 3 or (treads[-2:] > 2).all()))
