"""The ground: a polyline with increasing x, level beyond its ends."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import greater

# How far the level ground is laid beyond each end. Heights past that are still level.
_APRON = 1e15
# Masking tells the compiler that an index is not negative, which saves a test at each use.
_INDEX = 0xFFFFFFF


class Ground(NamedTuple):
    """Segment i joins vertices i and i + 1. The first and last segments are the level aprons."""

    xs: Floats
    ys: Floats
    slopes: Floats
    # Each segment's lower end. Measuring from there gives mirrored ground the same bits.
    low_xs: Floats
    low_ys: Floats
    left: float
    right: float
    top: float
    density: float  # segments per metre, on average


def ground_through(points: Sequence[tuple[float, float]], flat: Floats | None = None) -> Ground:
    """Build the ground. `flat` is the same numbers in one array, if the caller has that."""
    if flat is None:
        flat = np.fromiter(chain.from_iterable(points), np.float64, 2 * len(points))
    (left, first), (right, last) = points[0], points[-1]
    xs = np.concatenate(([left - _APRON], flat[0::2], [right + _APRON]))
    ys = np.concatenate(([first], flat[1::2], [last]))
    with np.errstate(all="ignore"):  # points out of order are reported by whoever checks them
        slopes = (ys[1:] - ys[:-1]) / (xs[1:] - xs[:-1])
    density = (len(points) - 1) / (right - left) if right > left else 0.0
    low_xs, low_ys = (np.where(slopes > 0.0, ends[:-1], ends[1:]) for ends in (xs, ys))
    return Ground(xs, ys, slopes, low_xs, low_ys, left, right, float(ys.max()), density)


@inlined
def is_above(ground: Ground, x: float) -> bool:
    """Whether x lies within the terrain's own range."""
    return (ground.left <= x) & (x <= ground.right)


@inlined
def segment_at(ground: Ground, x: float) -> int:
    """Return the segment above or below x; on a vertex, the one to its right."""
    # Right at once if the points are evenly spaced.
    along = (x - ground.left) * ground.density if ground.left <= x < ground.right else 0.0
    segment = (int(along) & _INDEX) + 1
    if not ground.xs[segment] <= x < ground.xs[segment + 1]:
        segment = _bisect(ground.xs, x)
    return segment & _INDEX


@kernel
def _bisect(xs: Floats, x: float) -> int:
    low, high = 0, len(xs) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if xs[middle] <= x:
            low = middle
        else:
            high = middle
    return low


@inlined
def line_at(ground: Ground, segment: int, x: float) -> float:
    """Return the height at x of the endless line through a segment."""
    height: float = ground.low_ys[segment] + ground.slopes[segment] * (x - ground.low_xs[segment])
    return height


@inlined
def height_at(ground: Ground, x: float) -> float:
    return line_at(ground, segment_at(ground, x), x)


@kernel
def highest_between(ground: Ground, left: float, right: float) -> float:
    highest = greater(height_at(ground, left), height_at(ground, right))
    for vertex in range(segment_at(ground, left) + 1, segment_at(ground, right) + 1):
        highest = greater(highest, ground.ys[vertex])
    return highest


@inlined
def is_peak(ground: Ground, vertex: int) -> bool:
    """Whether the ground bends downwards here. Only such a vertex can poke a straight edge."""
    peak: bool = vertex > 0 and ground.slopes[vertex - 1] > ground.slopes[vertex]
    return peak
