"""Walls, ground, fixed segments and the paddle: one list of segments, under a tree of boxes."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.box_tree import ITEM, bounding_boxes, build_tree, next_leaf, spatial_order
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp
from lander_cli.physics.bodies.state import Slots

# A segment runs from its start along a unit vector. The ground's are JOINED to the one before.
START_X, START_Y, ALONG_X, ALONG_Y, LENGTH, JOINED = range(6)
PADDLE_SEGMENT = 0  # in a world without a paddle, it is in no box


class Segments(NamedTuple):
    rows: Floats
    tree: Floats
    found: Slots  # what the last search found


def segments_of(paddle: Floats | None, loose: Floats, ground: Floats) -> Segments:
    """Index the segments, given as rows of x0, y0, x1 and y1.

    The paddle's box covers its whole rail.
    """
    loose = loose[spatial_order(loose[:, :2] + loose[:, 2:])]
    ends = np.vstack((np.array([0.0, 0, 1, 0]) if paddle is None else paddle, loose, ground))
    count, run = len(ends), ends[:, 2:] - ends[:, :2]
    length = np.sqrt(run[:, 0] * run[:, 0] + run[:, 1] * run[:, 1])
    rows = np.zeros((count + 1, 6))  # so that every segment has one after it
    rows[:count, :JOINED] = np.column_stack((ends[:, :2], run / length[:, None], length))
    rows[count - len(ground) + 1 : count, JOINED] = 1.0

    boxes = bounding_boxes(ends[:, :2], ends[:, 2:])
    boxes[PADDLE_SEGMENT, 0::2] = (inf, -inf) if paddle is None else (-inf, inf)
    return Segments(rows, build_tree(boxes, np.arange(count)), np.zeros(count, np.uint32))


@inlined
def place_paddle(segments: Segments, x: float) -> None:
    segments.rows[PADDLE_SEGMENT, START_X] = x - 0.5 * segments.rows[PADDLE_SEGMENT, LENGTH]


@kernel
def search(segments: Segments, x: float, y: float, across: float, up: float) -> int:
    """List in `found` the segments whose boxes come this near to a point. Returns how many."""
    tree, count = segments.tree, 0
    leaf = next_leaf(tree, 0, x, y, across, up)
    while leaf:
        segments.found[count] = int(tree[leaf, ITEM])
        leaf, count = next_leaf(tree, leaf, x, y, across, up), count + 1
    return count


@inlined
def _local(rows: Floats, segment: int, x: float, y: float) -> tuple[float, float]:
    """Return a point's distance along a segment from its start, and to its left."""
    dx, dy = x - rows[segment, START_X], y - rows[segment, START_Y]
    ux, uy = rows[segment, ALONG_X], rows[segment, ALONG_Y]
    return dx * ux + dy * uy, dy * ux - dx * uy


@kernel
def nearest(rows: Floats, segment: int, x: float, y: float) -> tuple[float, float, float]:
    """Return a point's distance from a segment, and the direction from the segment to it."""
    along, side = _local(rows, segment, x, y)
    ux, uy = rows[segment, ALONG_X], rows[segment, ALONG_Y]
    beyond = along - clamp(along, 0.0, rows[segment, LENGTH])
    distance = sqrt(beyond * beyond + side * side)
    if distance == 0.0:
        return 0.0, -uy, ux
    return distance, (beyond * ux - side * uy) / distance, (beyond * uy + side * ux) / distance


@kernel
def faces(rows: Floats, segment: int, x: float, y: float) -> bool:
    """Whether a point is nearest to this segment and not its neighbour, so that joints cause no
    bumps.
    """
    along, _ = _local(rows, segment, x, y)
    if along < 0.0:
        return bool(rows[segment, JOINED] == 0.0)
    if along < rows[segment, LENGTH] or rows[segment + 1, JOINED] == 0.0:
        return True
    return _local(rows, segment + 1, x, y)[0] < 0.0


@kernel
def meeting(
    rows: Floats, segment: int, x: float, y: float, dx: float, dy: float, radius: float
) -> float:
    """Return the share of a move at which a circle that is clear of a segment first touches it."""
    along, side = _local(rows, segment, x, y)
    ux, uy, length = rows[segment, ALONG_X], rows[segment, ALONG_Y], rows[segment, LENGTH]
    forward, sideways = dx * ux + dy * uy, dy * ux - dx * uy
    gap = abs(side) - radius
    closing: float = -sideways if side > 0.0 else sideways
    if gap >= 0.0:
        if closing <= gap:
            return NEVER
        if 0.0 <= along + forward * (gap / closing) <= length:
            return gap / closing
    start = circles_meet(along, side, forward, sideways, radius)
    end = circles_meet(along - length, side, forward, sideways, radius)
    return start if start < end else end


@inlined
def circles_meet(x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """Return the share of a move at which a point, heading inwards, is within `reach` of the
    origin.
    """
    inwards, outside = -(x * dx + y * dy), x * x + y * y - reach * reach
    if inwards <= 0.0:
        return NEVER
    if outside <= 0.0:
        return 0.0
    square = inwards * inwards - (dx * dx + dy * dy) * outside
    if square <= 0.0:
        return NEVER
    share = outside / (inwards + sqrt(square))
    return share if share <= 1.0 else NEVER
