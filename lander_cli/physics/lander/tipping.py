"""Whether a craft without legs would overturn where and how it touches down.

It is taken for a rigid box, with its engine off, that neither slides nor bounces. So it can only
swing about a foot, or about a peak under it, and each swing has a closed form:

1. An impact keeps the angular momentum about the point that strikes.
2. The swing keeps the energy. Without enough to lift the centre over that point, it falls back.
3. The swing ends where a corner's circle first meets the ground, or a peak's meets an edge.

It has overturned if the hull comes down. It never will once it has fallen back from both sides.
"""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.lander.box import TOP_RIGHT, Box, corner_at
from lander_cli.physics.lander.contact import Pose
from lander_cli.physics.lander.legs.impulses import Velocity
from lander_cli.physics.lander.legs.outline import SKIN, is_sharp
from lander_cli.world.ground import Ground, height_at, line_at, segment_at

_MOST_SWINGS = 500  # rolling over a rounded hill takes one for each of its points
_STEEPEST = 1.0  # the slope of ground on which a foot still stands


class _Point(NamedTuple):
    x: float
    y: float


@kernel
def would_tip(
    ground: Ground, box: Box, pose: Pose, velocity: Velocity, gravity: float, gyration: float
) -> bool:
    """`gyration` is 0 for that of a uniform box."""
    square = gyration * gyration if gyration > 0.0 else box.radius * box.radius / 3.0
    if _is_safe_on_level_ground(ground, box, pose, velocity, gravity, square):
        return False
    fell_back_from = 0.0
    for _ in range(_MOST_SWINGS):
        left, right = _supports(ground, box, pose)
        pivot, spin, side = right, _spin_about(right, pose, velocity, square), 1.0
        if not spin > 0.0:
            pivot, spin, side = left, _spin_about(left, pose, velocity, square), -1.0
            if not spin < 0.0:  # the impact stops it, and only its weight can start it again
                if left.x <= pose.x <= right.x:
                    return False
                pivot, spin, side = (right, 0.0, 1.0) if pose.x > right.x else (left, 0.0, -1.0)

        tangent, hull = _next_contact(ground, box, pose, pivot, side)
        swung = _swung(pose, pivot, side * lesser(tangent, 1e6))
        dx, dy = pose.x - pivot.x, pose.y - pivot.y
        inertia = square + dx * dx + dy * dy
        passes_over = side * dx < 0.0 < side * (swung.x - pivot.x) or (hull and side * dx < 0.0)
        top = pivot.y + sqrt(dx * dx + dy * dy) if passes_over else greater(pose.y, swung.y)
        if 0.5 * inertia * spin * spin < gravity * (top - pose.y):
            if fell_back_from == -side or spin == 0.0:
                return False
            fell_back_from, spin = side, -spin
        elif hull:
            return True
        else:
            gained = 2.0 * gravity * (pose.y - swung.y) / inertia
            pose, spin = swung, side * sqrt(greater(spin * spin + gained, 0.0))
        velocity = Velocity(spin * (pose.y - pivot.y), -spin * (pose.x - pivot.x), spin)
    return False


@inlined
def _is_safe_on_level_ground(
    ground: Ground, box: Box, pose: Pose, velocity: Velocity, gravity: float, square: float
) -> bool:
    """Whether all of its energy could not lift the centre over a foot. That settles most."""
    first = segment_at(ground, pose.x - box.radius)
    for segment in range(first, segment_at(ground, pose.x + box.radius) + 1):
        if ground.slopes[segment] != 0.0:
            return False
    speeds = velocity.x * velocity.x + velocity.y * velocity.y
    energy = 0.5 * (speeds + square * velocity.spin * velocity.spin)
    upright = abs(pose.sin) * box.half_height < pose.cos * box.half_width
    safe: bool = upright and energy < gravity * (ground.ys[first] + box.radius - pose.y)
    return safe


@inlined
def _spin_about(point: _Point, pose: Pose, velocity: Velocity, square: float) -> float:
    """Return the spin after an impact that stops this point of the craft."""
    dx, dy = pose.x - point.x, pose.y - point.y
    momentum = square * velocity.spin + dy * velocity.x - dx * velocity.y
    return momentum / (square + dx * dx + dy * dy)


@inlined
def _swung(pose: Pose, pivot: _Point, tangent: float) -> Pose:
    """Turn the craft clockwise about a point. `tangent` is that of half the angle."""
    scale = 1.0 / (1.0 + tangent * tangent)
    sin, cos = 2.0 * tangent * scale, (1.0 - tangent * tangent) * scale
    dx, dy = pose.x - pivot.x, pose.y - pivot.y
    return Pose(
        pivot.x + dx * cos + dy * sin,
        pivot.y + dy * cos - dx * sin,
        pose.sin * cos + pose.cos * sin,
        pose.cos * cos - pose.sin * sin,
    )


@kernel
def _corner(box: Box, pose: Pose, corner: int) -> _Point:
    x, y = corner_at(box, corner % 4, pose.x, pose.y, pose.sin, pose.cos)
    return _Point(x, y)


@kernel
def _supports(ground: Ground, box: Box, pose: Pose) -> tuple[_Point, _Point]:
    """Return the outermost points of the underside that touch, or are the nearest to touching."""
    a, b = _corner(box, pose, 0), _corner(box, pose, 1)
    if not a.x < b.x:  # it stands on one foot, with the other above or behind it
        return (a, a) if a.y < b.y else (b, b)
    first, last = segment_at(ground, a.x), segment_at(ground, b.x) + 1
    left, right, least = a, a, inf
    for vertex in range(first, last + 1):
        x = a.x if vertex == first else b.x if vertex == last else ground.xs[vertex]
        point = _Point(x, a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x))
        gap = point.y - height_at(ground, x)
        if gap < least - SKIN:
            left = point
        if gap <= least + SKIN:
            right, least = point, lesser(least, gap)
    return left, right


@kernel
def _next_contact(
    ground: Ground, box: Box, pose: Pose, pivot: _Point, side: float
) -> tuple[float, bool]:
    """Return the tangent of half the angle to the next contact, and whether that is the hull's."""
    least, hull, reach = inf, True, 2.0 * box.radius
    for index in range(
        segment_at(ground, pivot.x - reach), segment_at(ground, pivot.x + reach) + 1
    ):
        start = _point_on(ground, index, greater(ground.xs[index], pivot.x - reach))
        end = _point_on(ground, index, lesser(ground.xs[index + 1], pivot.x + reach))
        peak = is_sharp(ground, index) & (start.x == ground.xs[index])
        for corner in range(4):
            point = _corner(box, pose, corner)
            tangent = _meeting(pivot, side, point, start, end)
            if tangent < least:
                least, hull = tangent, corner >= TOP_RIGHT or abs(ground.slopes[index]) > _STEEPEST
            if peak:  # seen from the craft, the peak swings the other way
                tangent = _meeting(pivot, -side, start, _corner(box, pose, corner + 1), point)
                if tangent < least:
                    least, hull = tangent, corner > 0
    return least, hull


@kernel
def _point_on(ground: Ground, segment: int, x: float) -> _Point:
    return _Point(x, line_at(ground, segment, x))


@kernel
def _meeting(pivot: _Point, side: float, point: _Point, start: _Point, end: _Point) -> float:
    """Return the tangent of half the angle at which a swinging point enters a segment, or inf.

    The segment's outside is on its left.
    """
    rx, ry, dx, dy = point.x - pivot.x, point.y - pivot.y, end.x - start.x, end.y - start.y
    square, length = rx * rx + ry * ry, sqrt(dx * dx + dy * dy)
    if square < SKIN * SKIN or length == 0.0:
        return inf
    dx, dy = dx / length, dy / length
    px, py = pivot.x - start.x, pivot.y - start.y
    outside = py * dx - px * dy
    if outside * outside > square:
        return inf
    along = side * sqrt(square - outside * outside)
    if not -SKIN <= px * dx + py * dy + along <= length + SKIN:
        return inf
    qx, qy = along * dx + outside * dy, along * dy - outside * dx
    sine, both = side * (ry * qx - rx * qy), square + rx * qx + ry * qy
    if both > square and -SKIN * sqrt(square) <= sine <= 0.0:  # it touches already
        return 0.0
    return sine / both if sine > 0.0 and both > 0.0 else inf
