"""Walls, ground, fixed segments and the paddle: one list of segments, under a tree of boxes."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.kinds.bodies.state import Slots
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp

# A segment runs from its start along a unit vector. The ground's are JOINED to the one before.
START_X, START_Y, ALONG_X, ALONG_Y, LENGTH, JOINED = range(6)
PADDLE_SEGMENT = 0  # in a world without a paddle, it is in no box


class Segments(NamedTuple):
    rows: Floats
    boxes: Floats  # left, bottom, right, top. Node n has the children 2n and 2n + 1.
    found: Slots  # what the last search found


def segments_of(paddle: Floats | None, loose: Floats, ground: Floats) -> Segments:
    """Each has rows of x0, y0, x1 and y1. The paddle's box holds it wherever it may move."""
    ends = np.vstack((np.array([0.0, 0, 1, 0]) if paddle is None else paddle, _kd(loose), ground))
    count, run = len(ends), ends[:, 2:] - ends[:, :2]
    length = np.sqrt(run[:, 0] * run[:, 0] + run[:, 1] * run[:, 1])
    rows = np.zeros((count + 1, 6))  # so that every segment has one after it
    rows[:count, :JOINED] = np.column_stack((ends[:, :2], run / length[:, None], length))
    rows[count - len(ground) + 1 : count, JOINED] = 1.0

    leaves = 1 << (count - 1).bit_length()
    boxes = np.tile((inf, inf, -inf, -inf), (2 * leaves, 1))
    boxes[leaves : leaves + count, :2] = np.minimum(ends[:, :2], ends[:, 2:])
    boxes[leaves : leaves + count, 2:] = np.maximum(ends[:, :2], ends[:, 2:])
    boxes[leaves + PADDLE_SEGMENT, 0::2] = (inf, -inf) if paddle is None else (-inf, inf)
    while leaves := leaves // 2:
        below = boxes[2 * leaves : 4 * leaves]
        boxes[leaves : 2 * leaves, :2] = np.minimum(below[0::2, :2], below[1::2, :2])
        boxes[leaves : 2 * leaves, 2:] = np.maximum(below[0::2, 2:], below[1::2, 2:])
    return Segments(rows, boxes, np.zeros(count, np.uint32))


def _kd(ends: Floats) -> Floats:
    """Halved again and again across their longer spread, so that neighbours share a box."""
    if len(ends) <= 8:
        return ends
    middles = ends[:, :2] + ends[:, 2:]
    ends = ends[np.argsort(middles[:, np.ptp(middles, axis=0).argmax()], kind="stable")]
    return np.vstack((_kd(ends[: len(ends) // 2]), _kd(ends[len(ends) // 2 :])))


@inlined
def place_paddle(segments: Segments, x: float) -> None:
    segments.rows[PADDLE_SEGMENT, START_X] = x - 0.5 * segments.rows[PADDLE_SEGMENT, LENGTH]


@kernel
def search(segments: Segments, x: float, y: float, across: float, up: float) -> int:
    """List in `found` the segments whose boxes come this near to a point. Returns how many."""
    boxes, node, count = segments.boxes, 1, 0
    left, bottom, right, top, leaves = x - across, y - up, x + across, y + up, len(boxes) // 2
    while True:
        if (
            boxes[node, 3] >= bottom
            and boxes[node, 0] <= right
            and boxes[node, 2] >= left
            and boxes[node, 1] <= top
        ):
            if node < leaves:
                node *= 2
                continue
            segments.found[count] = node - leaves
            count += 1
        while node & 1:
            node >>= 1
        if node == 0:
            return count
        node += 1


@inlined
def _local(rows: Floats, segment: int, x: float, y: float) -> tuple[float, float]:
    """A point's distance along a segment from its start, and to its left."""
    dx, dy = x - rows[segment, START_X], y - rows[segment, START_Y]
    ux, uy = rows[segment, ALONG_X], rows[segment, ALONG_Y]
    return dx * ux + dy * uy, dy * ux - dx * uy


@kernel
def nearest(rows: Floats, segment: int, x: float, y: float) -> tuple[float, float, float]:
    """A point's distance from a segment, and the direction from the segment to it."""
    along, side = _local(rows, segment, x, y)
    ux, uy = rows[segment, ALONG_X], rows[segment, ALONG_Y]
    beyond = along - clamp(along, 0.0, rows[segment, LENGTH])
    distance = sqrt(beyond * beyond + side * side)
    if distance == 0.0:
        return 0.0, -uy, ux
    return distance, (beyond * ux - side * uy) / distance, (beyond * uy + side * ux) / distance


@kernel
def faces(rows: Floats, segment: int, x: float, y: float) -> bool:
    """False where a neighbour in the ground is nearer, so that a joint is no bump."""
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
    """The share of a move at which a circle that is clear of a segment first touches it."""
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
    """The share of a move at which a point, heading inwards, is within `reach` of the origin."""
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
