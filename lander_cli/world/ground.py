"""The ground: a polyline with increasing x, level beyond its ends."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel, prefer_wide_vectors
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


class Grounds(NamedTuple):
    """The ground that many flights share, or one for each."""

    starts: Integers  # ground i has the vertices from starts[i] up to ends[i]
    ends: Integers
    tops: Floats
    joined: Ground  # the arrays of all the grounds, with the first one's left and right
    one_width: bool = True  # whether those are every one's


def ground_through(points: Sequence[tuple[float, float]], flat: Floats | None = None) -> Ground:
    """Build the ground. `flat` is the same numbers in one array, if the caller has that."""
    assert points
    if flat is None:
        flat = np.fromiter(chain.from_iterable(points), np.float64, 2 * len(points))
    table = ground_table(len(points) + 2)
    table[0, 1:-1], table[1, 1:-1] = flat[0::2], flat[1::2]
    return grounds_through(table, np.array([0, len(points) + 2], np.int64)).joined


def ground_table(vertices: int) -> Floats:
    """Return room for the arrays of `Ground`, a row for each. The caller fills the first two."""
    return np.empty((5, vertices))


def grounds_through(table: Floats, starts: Integers) -> Grounds:
    """Build many grounds of one width, each of which ends where the next starts.

    Each one's first and last vertex are left free, for its aprons.
    """
    (xs, ys), segments = table[:2], table[2:, :-1]
    first, last, left, right = starts[:-1], starts[1:] - 1, float(xs[1]), float(xs[-2])
    xs[first], xs[last] = left - _APRON, right + _APRON
    ys[first], ys[last] = ys[first + 1], ys[last - 1]
    _find_all_segments.expect(len(xs) / 40)
    _find_all_segments(xs, ys, *segments)
    density = (int(starts[1]) - 3) / (right - left) if right > left else 0.0
    tops = np.maximum.reduceat(ys, first)
    joined = Ground(xs, ys, *segments, left, right, float(tops.max()), density)  # type: ignore[call-arg]
    return Grounds(first, starts[1:], tops, joined)


def shared_by_all(ground: Ground) -> Grounds:
    bounds = np.array([0, len(ground.xs)], np.int64)
    return Grounds(bounds[:1], bounds[1:], np.array([ground.top]), ground)


def some_of(grounds: Grounds, flights: Integers) -> Grounds:
    """Return the grounds of these flights, which must be equally wide."""
    first = ground_of(grounds, int(flights[0]))
    if len(grounds.tops) == 1 or len(flights) == 1:
        return shared_by_all(first)
    joined = grounds.joined._replace(left=first.left, right=first.right)
    return Grounds(grounds.starts[flights], grounds.ends[flights], grounds.tops[flights], joined)


@kernel
def find_segments(xs: Floats, ys: Floats, slopes: Floats, low_xs: Floats, low_ys: Floats) -> None:
    prefer_wide_vectors()
    for at in range(len(slopes)):
        x, y, next_x, next_y = xs[at], ys[at], xs[at + 1], ys[at + 1]
        # Points out of order are reported by whoever checks them.
        slopes[at] = slope = (next_y - y) / (next_x - x) if next_x != x else 0.0
        low_xs[at], low_ys[at] = (x, y) if slope > 0.0 else (next_x, next_y)


_find_all_segments = Entry(find_segments)


@inlined
def ground_of(grounds: Grounds, flight: int) -> Ground:
    if len(grounds.tops) == 1:
        return grounds.joined
    xs, ys, slopes, low_xs, low_ys, left, right, _, _ = grounds.joined
    start, end = grounds.starts[flight], grounds.ends[flight]
    if not grounds.one_width:
        left, right = float(xs[start + 1]), float(xs[end - 2])
    return Ground(
        xs[start:end],
        ys[start:end],
        slopes[start : end - 1],
        low_xs[start : end - 1],
        low_ys[start : end - 1],
        left,
        right,
        float(grounds.tops[flight]),
        float(end - start - 3) / (right - left),
    )


@Entry
def fill_heights(grounds: Grounds, xs: Floats, heights: Floats) -> None:
    """Find the height of each flight's ground at its own x."""
    for flight in range(len(xs)):
        heights[flight] = height_at(ground_of(grounds, flight), xs[flight])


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
