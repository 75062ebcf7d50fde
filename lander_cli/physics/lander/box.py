"""The craft's shape: a box about (x, y), whose bottom corners are its feet."""

from math import sqrt
from typing import NamedTuple

from lander_cli.numerics.angles import bearing
from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.scalars import lesser
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.world.ground import Ground, height_at, highest_between

# Corners run anticlockwise. Edge i joins corner i to the next, so edge 0 lies between the feet.
LEFT_FOOT, RIGHT_FOOT, TOP_RIGHT, TOP_LEFT = range(4)


class Box(NamedTuple):
    half_width: float
    half_height: float
    radius: float  # from the centre to a corner


def box_of(mission: LanderMission) -> Box:
    width, height = mission.craft.width, mission.craft.height
    return Box(width / 2.0, height / 2.0, sqrt(width * width + height * height) / 2.0)


@inlined
def corner_at(
    box: Box, corner: int, x: float, y: float, sin: float, cos: float
) -> tuple[float, float]:
    right = box.half_width if RIGHT_FOOT <= corner <= TOP_RIGHT else -box.half_width
    up = box.half_height if corner >= TOP_RIGHT else -box.half_height
    return x + (right * cos + up * sin), y + (up * cos - right * sin)


@inlined
def altitude_of(ground: Ground, box: Box, x: float, y: float, sin: float, cos: float) -> float:
    """Return the smaller height of the two feet above the ground beneath each."""
    left_x, left_y = corner_at(box, LEFT_FOOT, x, y, sin, cos)
    right_x, right_y = corner_at(box, RIGHT_FOOT, x, y, sin, cos)
    return lesser(left_y - height_at(ground, left_x), right_y - height_at(ground, right_x))


@kernel
def tipping_angle(box: Box, stroke: float) -> float:
    """Return the tilt at which the centre stands over a foot whose strut has used this stroke."""
    return bearing(box.half_width, box.half_height - stroke) if box.half_height > 0.0 else 90.0


@kernel
def standing_y(ground: Ground, box: Box, x: float) -> float:
    """Return the y at which the upright box rests on the ground."""
    return highest_between(ground, x - box.half_width, x + box.half_width) + box.half_height
