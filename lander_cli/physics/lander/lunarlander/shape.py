"""Where Gymnasium's craft touches the ground: its two feet, which swing out and up, and its hull.

The feet are the corners of the mission's box. Each lies at the end of a leg that turns about
`ORIGIN`, and its stroke is how far it has risen.
"""

from math import sqrt

from lander_cli.numerics.jit import Floats, inlined, kernel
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


@inlined
def leg_of(box: Box, stroke: float) -> tuple[float, float, float]:
    """Return how far a foot is out from its hinge and down from it, and the leg's length."""
    open_by = box.half_height + ORIGIN
    square, down = box.half_width * box.half_width + open_by * open_by, open_by - stroke
    return sqrt(square - down * down), down, sqrt(square)


@inlined
def foot_of(box: Box, body: RigidBody, foot: int) -> tuple[float, float, float]:
    """Return a foot's offset from the centre, and how far it moves for each metre of stroke."""
    out, down, length = leg_of(box, body.left if foot == LEFT_FOOT else body.right)
    right, up = -out if foot == LEFT_FOOT else out, ORIGIN - down
    return right * body.cos + up * body.sin, up * body.cos - right * body.sin, length / out


@inlined
def retraction(box: Box, body: RigidBody, foot: int) -> tuple[float, float]:
    """Return the sine and cosine of the direction in which a foot moves as its leg folds."""
    out, down, length = leg_of(box, body.left if foot == LEFT_FOOT else body.right)
    right, up = (-down if foot == LEFT_FOOT else down) / length, out / length
    return right * body.cos + up * body.sin, up * body.cos - right * body.sin


@inlined
def add_foot(
    ground: Ground, box: Box, body: RigidBody, foot: int, contacts: Floats, count: int
) -> tuple[int, int]:
    """List a foot's contacts. Returns the new count, and a bit for each segment that it touches."""
    rx, ry, lever = foot_of(box, body, foot)
    x, y, segments = body.x + rx, body.y + ry, 0
    first, last = segment_at(ground, x - _SKIN), segment_at(ground, x + _SKIN)
    for segment in range(first, last + 1, 1 + (last - first) // _MOST_A_FOOT):
        slope = ground.slopes[segment]
        ny = 1.0 / sqrt(1.0 + slope * slope)
        gap = (y - line_at(ground, segment, x)) * ny
        if gap <= MARGIN:
            part, strut = float(LEFT + foot), float(foot)
            set_contact(
                contacts, count, Contact(gap, -slope * ny, ny, rx, ry, part, strut, lever, 0.0)
            )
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
