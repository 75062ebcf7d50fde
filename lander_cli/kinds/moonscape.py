"""Generates lunar ground from a seed: rolling hills, a few craters, and one level pad.

Only element-wise arithmetic is used. `np.interp`, `np.convolve` and reductions may fuse or
reorder operations differently on another CPU.
"""

from math import ceil

import numpy as np

from lander_cli.numerics.jit import Floats, floor
from lander_cli.numerics.random import stream, uniforms

_KNOT_GAP = 32.0  # metres between the hills' knots, on average
_SMOOTHING = 1.6  # metres; corners are rounded over about twice this
_PER_METRE = 10_000.0  # values are kept to 0.1 mm, which halves their size in a flight file


def moonscape(
    seed: int, width: float, roughness: float, spacing: float, pad_width: float
) -> tuple[Floats, Floats, tuple[float, float]]:
    """Return the vertices' x and y, and the pad's ends."""
    shift, level = uniforms(stream(seed, "pad"), 2).tolist()
    room = width - pad_width
    left = floor(room * (0.5 + 0.1 * (shift - 0.5)) + 0.5) if room > 2.0 else 0.0
    right = left + pad_width

    xs = _rounded(np.arange(ceil(width / spacing - 0.01), dtype=np.float64) * spacing)
    xs = xs[(np.abs(xs - left) > spacing / 100) & (np.abs(xs - right) > spacing / 100)]
    xs = np.sort(np.concatenate((xs, [0.0, left, right, width])))
    xs = xs[np.diff(xs, prepend=-1.0) > 0.0]  # np.unique would import numpy.ma, which is slow

    # Heights are shares of `roughness` until the last line.
    gap = max(_KNOT_GAP, 8.0 * spacing)
    ys = _smoothed(0.14 + 0.78 * _knots(xs, gap, seed, "hills"), spacing)
    ys += _craters(xs, gap, seed) + 0.035 * (_knots(xs, gap / 9.0, seed, "rubble") - 0.5)
    ys = _smoothed(ys, max(spacing, _SMOOTHING / 2.0))

    away = np.clip(np.maximum(left - xs, xs - right) / (0.6 * gap), 0.0, 1.0)
    pad_level = 0.15 + 0.3 * level
    ys = pad_level + (ys - pad_level) * (away * away * (3.0 - 2.0 * away))
    return xs, np.clip(_rounded(ys * roughness), 0.0, roughness), (left, right)


def _knots(xs: Floats, gap: float, seed: int, purpose: str) -> Floats:
    """Return random heights in [0, 1) at unevenly spaced knots, joined by straight lines."""
    count = int(xs[-1] / gap) + 4
    draws = uniforms(stream(seed, purpose), 2 * count)
    places = (np.arange(count) - 1.0 + 0.6 * (draws[0::2] - 0.5)) * gap
    heights = draws[1::2]
    knot = np.searchsorted(places, xs, side="right") - 1
    share = (xs - places[knot]) / (places[knot + 1] - places[knot])
    joined: Floats = heights[knot] + (heights[knot + 1] - heights[knot]) * share
    return joined


def _craters(xs: Floats, gap: float, seed: int) -> Floats:
    """Return one crater with a raised rim in each stretch of `gap` metres. Most are small."""
    cell = np.floor(xs / gap).astype(np.int64)
    draws = uniforms(stream(seed, "craters"), 2 * (int(cell[-1]) + 1))
    size, place = draws[0::2][cell], draws[1::2][cell]
    radius = gap * (0.06 + 0.22 * size * size)
    centre = cell * gap + 1.7 * radius + place * (gap - 3.4 * radius)
    distance = np.abs(xs - centre) / radius
    skirt = np.clip((1.7 - distance) / 0.7, 0.0, 1.0)
    shape = np.where(distance < 1.0, 1.4 * distance * distance - 1.0, 0.4 * skirt * skirt)
    depth: Floats = shape * (0.42 * radius / gap)
    return depth


def _smoothed(ys: Floats, spacing: float) -> Floats:
    """Average each point with neighbours 1, 2, 4... points away, up to `_SMOOTHING` metres."""
    reach = 1
    while reach == 1 or reach * spacing <= _SMOOTHING:
        padded = np.concatenate((np.full(reach, ys[0]), ys, np.full(reach, ys[-1])))
        ys = (padded[: -2 * reach] + padded[2 * reach :] + 2.0 * ys) / 4.0
        reach *= 2
    return ys


def _rounded(values: Floats) -> Floats:
    return np.floor(values * _PER_METRE + 0.5) / _PER_METRE
