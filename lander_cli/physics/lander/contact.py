"""Swept contact: the first instant in a step at which the box meets the ground.

Two convex features can meet first in only two ways: a corner of the box comes down through a
segment, or a peak of the ground comes up through a downward-facing edge. Each such pair has a
signed gap, and contact is the first root of any gap that lies within its segment or edge.
"""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.numerics.angles import RADIAN, sincos
from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp, greater, lesser
from lander_cli.physics.lander.box import Box, corner_at
from lander_cli.world.ground import Ground, highest_between, is_peak, line_at, segment_at

# A turning box moves along curves, and a gap could close and reopen unseen. The step is cut into
# slices so short that only a graze shallower than this (in metres) can do so.
_GRAZE = 1e-4
_MOST_SLICES = 4096.0


class Motion(NamedTuple):
    """A pose, and how it changes over one step."""

    x: float
    y: float
    angle: float
    dx: float
    dy: float
    swing: float


class Clearing(NamedTuple):
    """A stretch of x in which no ground rises above `floor`. It saves looking at every step."""

    left: float
    right: float
    floor: float


class Pose(NamedTuple):
    x: float
    y: float
    sin: float
    cos: float


@inlined
def pose_at(motion: Motion, share: float) -> Pose:
    sin, cos = sincos(motion.angle + motion.swing * share)
    return Pose(motion.x + motion.dx * share, motion.y + motion.dy * share, sin, cos)


@inlined
def rounding_at(x: float, y: float) -> float:
    """Return a length well above the rounding error of coordinates of this size."""
    return 1e-9 + 2e-15 * (abs(x) + abs(y))


@inlined
def stays_clear(clearing: Clearing, box: Box, motion: Motion) -> bool:
    """Whether the whole step lies within the clearing, which rules contact out."""
    left, right, lowest = _reach(box, motion)
    return (left > clearing.left) & (right < clearing.right) & (lowest > clearing.floor)


@kernel
def clearing_around(ground: Ground, box: Box, motion: Motion) -> Clearing:
    """Return a clearing that is likely to hold this step and the next several."""
    left, right, lowest = _reach(box, motion)
    if lowest > ground.top:
        return Clearing(-inf, inf, ground.top)
    left -= 0.05 * box.radius + 16.0 * greater(-motion.dx, 0.0) + _GRAZE
    right += 0.05 * box.radius + 16.0 * greater(motion.dx, 0.0) + _GRAZE
    return Clearing(left, right, highest_between(ground, left, right))


@inlined
def _reach(box: Box, motion: Motion) -> tuple[float, float, float]:
    """Return bounds on the left, the right and the bottom of the swept box."""
    tilt = (abs(motion.angle) + abs(motion.swing)) * RADIAN
    below = lesser(box.radius, box.half_height + box.half_width * tilt) + _GRAZE
    x, y = motion.x + motion.dx, motion.y + motion.dy
    return (
        lesser(motion.x, x) - box.radius,
        greater(motion.x, x) + box.radius,
        lesser(motion.y, y) - below,
    )


@kernel
def first_contact(ground: Ground, box: Box, motion: Motion) -> float:
    """Return the share of the step that passes before contact, or NEVER."""
    turned = abs(motion.swing) * RADIAN
    # How far any corner, or any vertex seen from the box, can stray from a straight line.
    bend = turned * (box.radius * turned / 8.0 + (abs(motion.dx) + abs(motion.dy)) / 4.0)
    if not bend >= 0.0:  # the state has overflowed, which the caller reports
        return NEVER
    slices = int(lesser(sqrt(bend / _GRAZE), _MOST_SLICES)) + 1
    for piece in range(slices):
        share = _sweep_slice(ground, box, motion, piece / slices, (piece + 1) / slices)
        if share != NEVER:
            return share
    return NEVER


@kernel
def _sweep_slice(ground: Ground, box: Box, motion: Motion, start: float, end: float) -> float:
    before, after = pose_at(motion, start), pose_at(motion, end)
    left, right, earliest = before.x, before.x, NEVER
    for corner in range(4):
        x0, _ = corner_at(box, corner, before.x, before.y, before.sin, before.cos)
        x1, _ = corner_at(box, corner, after.x, after.y, after.sin, after.cos)
        low, high = lesser(x0, x1) - _GRAZE, greater(x0, x1) + _GRAZE
        left, right = lesser(left, low), greater(right, high)
        for index in range(segment_at(ground, low), segment_at(ground, high) + 1):
            share = _closing(ground, box, motion, corner, index, (start, end), (before, after))
            earliest = lesser(earliest, share)
    lowest = lesser(before.y, after.y) - box.radius - _GRAZE
    for index in range(segment_at(ground, left), segment_at(ground, right) + 1):
        if ground.ys[index] >= lowest and is_peak(ground, index):
            for edge in range(4, 8):
                share = _closing(ground, box, motion, edge, index, (start, end), (before, after))
                earliest = lesser(earliest, share)
    return earliest


@kernel
def _closing(
    ground: Ground,
    box: Box,
    motion: Motion,
    feature: int,
    index: int,
    shares: tuple[float, float],
    poses: tuple[Pose, Pose],
) -> float:
    """Return the share of the step at which this pair meets between two poses, or NEVER."""
    gap_after = gap(ground, box, poses[1], feature, index)
    if not gap_after <= 0.0:
        return NEVER
    gap_before = gap(ground, box, poses[0], feature, index)
    if not gap_after < gap_before:  # only a closing gap counts, so lifting off is no contact
        return NEVER
    share = shares[0]
    if gap_before > 0.0:
        share = _root(ground, box, motion, feature, index, shares[0], shares[1])
    return share if meets(ground, box, pose_at(motion, share), feature, index) else NEVER


@kernel
def gap(ground: Ground, box: Box, pose: Pose, feature: int, index: int) -> float:
    """Return the signed gap of one pair, which is positive while they are apart.

    Features 0 to 3 are the corners, against the line of segment `index`. 4 to 7 are the edges'
    lines, against vertex `index`.
    """
    x, y = corner_at(box, feature % 4, pose.x, pose.y, pose.sin, pose.cos)
    if feature < 4:
        return y - line_at(ground, index, x)
    out_x, out_y = _outward(pose, feature - 4)
    distance: float = (ground.xs[index] - x) * out_x + (ground.ys[index] - y) * out_y
    return distance


@kernel
def meets(ground: Ground, box: Box, pose: Pose, feature: int, index: int) -> bool:
    """Whether a gap that is closed lies within the segment or the edge, not on its extension."""
    slack = rounding_at(pose.x, pose.y)
    x, y = corner_at(box, feature % 4, pose.x, pose.y, pose.sin, pose.cos)
    xs, ys = ground.xs, ground.ys
    if feature < 4:
        top = greater(ys[index], ys[index + 1])
        within: bool = xs[index] - slack <= x <= xs[index + 1] + slack and y <= top + slack
        return within
    next_x, next_y = corner_at(box, (feature + 1) % 4, pose.x, pose.y, pose.sin, pose.cos)
    # An edge faces down if it runs to the right.
    return x < next_x and x <= xs[index] <= next_x and ys[index] >= lesser(y, next_y) - slack


@inlined
def _outward(pose: Pose, edge: int) -> tuple[float, float]:
    if edge == 0:
        return -pose.sin, -pose.cos
    if edge == 1:
        return pose.cos, -pose.sin
    if edge == 2:
        return pose.sin, pose.cos
    return -pose.cos, pose.sin


@kernel
def _root(
    ground: Ground, box: Box, motion: Motion, feature: int, index: int, low: float, high: float
) -> float:
    """Find where a gap closes, by the Illinois method.

    A box that is not turning takes one round.
    """
    gap_low = gap(ground, box, pose_at(motion, low), feature, index)
    gap_high = gap(ground, box, pose_at(motion, high), feature, index)
    share, moved = high, 0
    for _ in range(64):
        share = clamp(low + (high - low) * (gap_low / (gap_low - gap_high)), low, high)
        pose = pose_at(motion, share)
        left_over = gap(ground, box, pose, feature, index)
        if not abs(left_over) > rounding_at(pose.x, pose.y) / 4.0:
            break
        if left_over > 0.0:
            low, gap_low = share, left_over
            gap_high, moved = (gap_high / 2.0 if moved > 0 else gap_high), 1
        else:
            high, gap_high = share, left_over
            gap_low, moved = (gap_low / 2.0 if moved < 0 else gap_low), -1
    return share
