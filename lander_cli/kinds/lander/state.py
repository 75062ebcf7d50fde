"""A flight's changing state is one array: the columns of a row, then what a row does not show."""

from math import nan

from lander_cli.kinds.lander.box import Box, altitude_of, standing_y
from lander_cli.kinds.lander.columns import COLUMNS
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Floats, kernel

FRAME, T, X, Y, VX, VY, ANGLE, ALTITUDE, FUEL, ACCEL, THROTTLE, TURN, STATE = range(len(COLUMNS))
LEVEL = 13  # the engine's
ATTITUDE = 14  # the angle being held, or NaN
LOCKED = 15  # 1 from standing on the ground until high enough to turn
NEXT_DECISION = 16  # the frame on which the autopilot decides again
SIN, COS = 17, 18  # of the angle
LEFT, RIGHT, FLOOR = 19, 20, 21  # the clearing
SLOTS = 22

# The keys of [start], in the order in which `begin` takes them.
START_KEYS = ("x", "y", "vx", "vy", "angle", "fuel", "on_ground")

# Whether a flight goes on, and if not, why.
GOING, CONTACT, OUTSIDE, OVERFLOW = range(4)


@kernel
def begin(ground: Ground, box: Box, start: Floats, state: Floats) -> None:
    """Fill in the state of row 0."""
    x, y, vx, vy, angle, locked = start[0], start[1], start[2], start[3], wrap(start[4]), start[6]
    if locked:
        y, vx, vy, angle = standing_y(ground, box, x), 0.0, 0.0, 0.0
    sin, cos = sincos(angle)
    for slot in range(SLOTS):
        state[slot] = 0.0
    state[X], state[Y], state[VX], state[VY], state[FUEL] = x, y, vx, vy, start[5]
    state[ANGLE], state[SIN], state[COS] = angle, sin, cos
    state[ALTITUDE] = altitude_of(ground, box, x, y, sin, cos)
    state[ATTITUDE], state[LOCKED] = nan, locked
