"""A drive's changing state is one array: the columns of a row, then what a row does not show."""

import numpy as np

from lander_cli.kinds.rover.columns import COLUMNS
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats

FRAME, T, X, Y, VX, VY, HEADING, YAW_RATE, SLIP, WAYPOINT = range(10)
THROTTLE, BRAKE, STEER, HANDBRAKE, STATE = range(10, len(COLUMNS))
SIN, COS = 15, 16  # of the heading
TRACTION, SURFACE_DRAG = 17, 18  # of what is under the car
SAME_FOR = 19  # the metres that it can go before that may change
CLEAR_FOR = 20  # the metres that it can go before it may strike anything
NEXT_DECISION = 21  # the frame on which the built-in driver decides again
SLOTS = 22


def first_state(x: float, y: float, vx: float, vy: float, heading: float) -> Floats:
    state = np.zeros(SLOTS)
    state[X : HEADING + 1] = x, y, vx, vy, wrap(heading)
    state[SIN], state[COS] = sincos(wrap(heading))
    return state
