"""The ground: a polyline with increasing x, level beyond its ends."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import greater

# How far the level ground is laid beyond each end. Heights past that are still level.
_APRON = 1e15


class Ground(NamedTuple):
    """Segment i joins vertices i and i + 1. The first and last segments are the level aprons."""

    xs: Floats
    ys: Floats
    left: float
    right: float
    top: float
    density: float  # segments per metre, on average


def ground_through(points: Sequence[tuple[float, float]]) -> Ground:
    flat = np.fromiter(chain.from_iterable(points), np.float64, 2 * len(points))
    (left, first), (right, last) = points[0], points[-1]
    xs = np.concatenate(([left - _APRON], flat[0::2], [right + _APRON]))
    ys = np.concatenate(([first], flat[1::2], [last]))
    return Ground(xs, ys, left, right, float(ys.max()), (len(points) - 1) / (right - left))


@inlined
def segment_at(ground: Ground, x: float) -> int:
    """The segment above or below x; on a vertex, the one to its right."""
    xs = ground.xs
    if not x >= ground.left:
        return 0
    if x >= ground.right:
        return len(xs) - 2
    guess = int((x - ground.left) * ground.density) + 1  # right at once if evenly spaced
    if xs[guess] <= x and x < xs[guess + 1]:
        return guess
    return _bisect(xs, x)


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
    """The height at x of the endless line through a segment."""
    xa, ya = ground.xs[segment], ground.ys[segment]
    xb, yb = ground.xs[segment + 1], ground.ys[segment + 1]
    # Measuring from the lower end gives mirrored ground the same bits.
    height: float = (ya if ya < yb else yb) + (yb - ya) / (xb - xa) * (x - (xa if ya < yb else xb))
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
    if vertex == 0:
        return False
    xs, ys = ground.xs, ground.ys
    rise_before = (ys[vertex] - ys[vertex - 1]) * (xs[vertex + 1] - xs[vertex])
    rise_after = (ys[vertex + 1] - ys[vertex]) * (xs[vertex] - xs[vertex - 1])
    peak: bool = rise_before > rise_after
    return peak
