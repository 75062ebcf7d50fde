"""Where Gymnasium's craft touches the ground: its two feet, which swing out and up, and its hull.

The feet are the corners of the mission's box. Each lies at the end of a leg that turns about
`ORIGIN`, and its stroke is how far it has risen. From there the leg's sole rises outwards, for 4
pixels. Box2D takes each segment of the ground alone, so a sole can catch on a joint between two.
"""

from math import sqrt
from typing import NamedTuple

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import clamp
from lander_cli.physics.lander.box import LEFT_FOOT, Box
from lander_cli.physics.lander.legs.outline import LEFT, Contact, RigidBody, set_contact
from lander_cli.physics.lander.lunarlander.flight import ORIGIN
from lander_cli.world.ground import Ground, height_at, highest_between, line_at, segment_at

# Box2D's shapes touch within 20 mm of each other, and come to rest 15 mm apart.
MARGIN, _SKIN = 0.005, 0.02
_MOST_A_FOOT = 8  # contacts
# The hull's right half, from its centre of mass.
_HULL = (17 / 30, ORIGIN - 10 / 30), (17 / 30, ORIGIN), (14 / 30, ORIGIN + 17 / 30)
HULL_REACH = 0.75
_OUTER = 1.072, 0.104  # a leg's outer corner over its foot, as complex numbers from the hinge


class Foot(NamedTuple):
    """A leg's sole, from the craft's centre."""

    inner_x: float
    inner_y: float
    outer_x: float
    outer_y: float
    sin: float  # of the direction in which the end nearer the ground moves, as the leg folds
    cos: float
    lever: float  # how far that moves for each metre of stroke


@inlined
def leg_of(box: Box, stroke: float) -> tuple[float, float]:
    """Return how far a foot is out from its hinge, and down from it."""
    open_by = box.half_height + ORIGIN
    square, down = box.half_width * box.half_width + open_by * open_by, open_by - stroke
    return sqrt(square - down * down), down


@inlined
def foot_of(ground: Ground, box: Box, body: RigidBody, side: int) -> Foot:
    out, down = leg_of(box, body.left if side == LEFT_FOOT else body.right)
    inner = _corner(body, side, out, down, out)
    further, higher = _OUTER[0] * out + _OUTER[1] * down, _OUTER[0] * down - _OUTER[1] * out
    outer = _corner(body, side, further, higher, out)
    rise = height_at(ground, body.x + outer[0]) - height_at(ground, body.x + inner[0])
    nearer = outer if outer[1] - inner[1] < rise else inner
    return Foot(*inner[:2], *outer[:2], *nearer[2:])


@inlined
def _corner(
    body: RigidBody, side: int, out: float, down: float, foot_out: float
) -> tuple[float, ...]:
    sense, length = -1.0 if side == LEFT_FOOT else 1.0, sqrt(out * out + down * down)
    right, up, sin, cos = sense * out, ORIGIN - down, body.sin, body.cos
    across, along = sense * down / length, out / length
    place = right * cos + up * sin, up * cos - right * sin
    return *place, across * cos + along * sin, along * cos - across * sin, length / foot_out


@inlined
def add_foot(
    ground: Ground, body: RigidBody, foot: Foot, side: int, contacts: Floats, count: int
) -> tuple[int, int]:
    """List a foot's contacts. Returns the new count, and a bit for each segment that it touches."""
    x0, y0, x1, y1 = foot[:4] if foot.inner_x < foot.outer_x else (*foot[2:4], *foot[:2])
    first, last, segments = segment_at(ground, body.x + x0), segment_at(ground, body.x + x1), 0
    for segment in range(first, last + 1, 1 + (last - first) // _MOST_A_FOOT):
        slope, rx, ry = ground.slopes[segment], x0, y0
        if y1 - y0 < slope * (x1 - x0):
            rx, ry = x1, y1
        end = clamp(body.x + rx, ground.xs[segment], ground.xs[segment + 1])
        if end != body.x + rx:  # the segment ends under the sole, and that end pushes square to it
            slope, rx = (y1 - y0) / (x1 - x0), end - body.x
            ry = y0 + slope * (rx - x0)
        ny = 1.0 / sqrt(1.0 + slope * slope)
        gap = (body.y + ry - line_at(ground, segment, end)) * ny
        if gap <= MARGIN:
            kind = float(LEFT + side), float(side), foot.lever, 0.0
            set_contact(contacts, count, Contact(gap, -slope * ny, ny, rx, ry, *kind))
            count, segments = count + 1, segments | 1 << (segment & 31)
    return count, segments


@kernel
def hull_contact(ground: Ground, body: RigidBody) -> tuple[bool, float, float]:
    """Whether the hull touches, and where, from the centre."""
    left, right = body.x - HULL_REACH, body.x + HULL_REACH
    if body.y - HULL_REACH > highest_between(ground, left, right):
        return False, 0.0, 0.0
    for half, up in _HULL:
        for out in (-half, half):
            rx, ry = out * body.cos + up * body.sin, up * body.cos - out * body.sin
            if body.y + ry - _SKIN <= height_at(ground, body.x + rx):
                return True, rx, ry
    for vertex in range(segment_at(ground, left) + 1, segment_at(ground, right) + 1):
        rx, ry = ground.xs[vertex] - body.x, ground.ys[vertex] - body.y
        out, up = abs(rx * body.cos - ry * body.sin), rx * body.sin + ry * body.cos
        if out <= _HULL[0][0] + _SKIN and _HULL[0][1] - _SKIN <= up <= _HULL[2][1] + _SKIN:
            return True, rx, ry
    return False, 0.0, 0.0
