"""How a box at rest lies against the ground: what touches, and whether it is sunk into it."""

from math import sqrt

from lander_cli.numerics.angles import bearing
from lander_cli.numerics.jit import kernel
from lander_cli.numerics.scalars import clamp, greater
from lander_cli.physics.lander.box import TOP_RIGHT, Box, altitude_of, corner_at
from lander_cli.physics.lander.contact import Pose, gap, meets, rounding_at
from lander_cli.world.ground import Ground, is_peak, segment_at

STEEPEST_FOOTING = 45.0  # degrees; anything steeper is a wall


@kernel
def classify_contact(ground: Ground, box: Box, pose: Pose) -> tuple[bool, float]:
    """Whether this contact is a hull strike, and the slope of the steepest segment touched."""
    near = 100.0 * rounding_at(pose.x, pose.y)
    hull, slope, between_feet = False, 0.0, False
    for corner in range(4):
        x, y = corner_at(box, corner, pose.x, pose.y, pose.sin, pose.cos)
        for index in range(segment_at(ground, x - near), segment_at(ground, x + near) + 1):
            if _distance_to_segment(ground, index, x, y) <= near:
                slope = greater(slope, _slope_of(ground, index))
                hull = hull or (corner >= TOP_RIGHT and box.half_height > 0.0)
    first = segment_at(ground, pose.x - box.radius - near)
    for index in range(first, segment_at(ground, pose.x + box.radius + near) + 1):
        if is_peak(ground, index):
            dx, dy = ground.xs[index] - pose.x, ground.ys[index] - pose.y
            across = abs(dx * pose.cos - dy * pose.sin)
            above_feet = dx * pose.sin + dy * pose.cos + box.half_height
            if (
                across <= box.half_width + near
                and -near <= above_feet <= 2 * box.half_height + near
            ):
                slope = greater(slope, _slope_of(ground, index - 1))
                slope = greater(slope, _slope_of(ground, index))
                hull = hull or above_feet > near
                between_feet = between_feet or across < box.half_width - near
    if between_feet:
        altitude = altitude_of(ground, box, pose.x, pose.y, pose.sin, pose.cos)
        hull = hull or altitude > box.half_height / 2.0 + near  # a quarter of the height
    return hull or slope > STEEPEST_FOOTING, slope


@kernel
def is_sunk(ground: Ground, box: Box, pose: Pose) -> bool:
    """Whether any of the box lies inside the ground. Resting on it is not."""
    lowest = pose.y - abs(box.half_width * pose.sin) - abs(box.half_height * pose.cos)
    if lowest >= ground.top:
        return False
    slack = rounding_at(pose.x, pose.y)
    first = segment_at(ground, pose.x - box.radius)
    for index in range(first, segment_at(ground, pose.x + box.radius) + 1):
        if ground.ys[index] <= lowest and ground.ys[index + 1] <= lowest:
            continue
        for feature in range(8):
            sunk = gap(ground, box, pose, feature, index) < -slack
            if sunk and meets(ground, box, pose, feature, index):
                return True
    return False


@kernel
def _slope_of(ground: Ground, segment: int) -> float:
    rise = abs(ground.ys[segment + 1] - ground.ys[segment])
    return bearing(rise, ground.xs[segment + 1] - ground.xs[segment])


@kernel
def _distance_to_segment(ground: Ground, segment: int, x: float, y: float) -> float:
    # Measure from the nearer end: the other may be the far end of an apron.
    xs, ys = ground.xs, ground.ys
    near, far = segment, segment + 1
    if x - xs[near] > xs[far] - x:
        near, far = far, near
    run, rise = xs[far] - xs[near], ys[far] - ys[near]
    dx, dy = x - xs[near], y - ys[near]
    share = clamp((dx * run + dy * rise) / (run * run + rise * rise), 0.0, 1.0)
    dx, dy = dx - run * share, dy - rise * share
    return sqrt(dx * dx + dy * dy)
