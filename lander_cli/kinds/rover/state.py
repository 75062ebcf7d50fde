"""A drive's changing state is one array: the columns of a row, then what a row does not show."""

from typing import Any

import numpy as np

from lander_cli.kinds.rover.columns import COLUMNS
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import greater

FRAME, T, X, Y, VX, VY, HEADING, YAW_RATE, SLIP, WAYPOINT = range(10)
THROTTLE, BRAKE, STEER, HANDBRAKE, STATE = range(10, len(COLUMNS))
SIN, COS = 15, 16  # of the heading
TRACTION, SURFACE_DRAG = 17, 18  # of what is under the car
SAME_FOR = 19  # the metres that it can go before that may change
CLEAR_FOR = 20  # the metres that it can go before it may strike anything
NEXT_DECISION = 21  # the frame on which the built-in driver decides again
PEAK_SLIP, PEAK_SQUARE = 22, 23  # the most of any row so far: slip, and speed squared
SLOTS = 24

# The keys of [start], in the order in which `begin` takes them.
START_KEYS = ("x", "y", "vx", "vy", "heading")


@kernel
def begin(start: Floats, state: Floats) -> None:
    """Fill in the state of row 0."""
    for slot in range(SLOTS):
        state[slot] = 0.0
    state[X], state[Y], state[VX], state[VY] = start[0], start[1], start[2], start[3]
    state[HEADING] = wrap(start[4])
    state[SIN], state[COS] = sincos(state[HEADING])
    note_peaks(state)


@inlined
def note_peaks(state: Floats) -> None:
    state[PEAK_SLIP] = greater(state[PEAK_SLIP], state[SLIP])
    state[PEAK_SQUARE] = greater(state[PEAK_SQUARE], state[VX] * state[VX] + state[VY] * state[VY])


def peaks_in(states: Floats) -> dict[str, Any]:
    """Of one state, or of each."""
    return {"peak_slip": states[..., PEAK_SLIP], "peak_speed": np.sqrt(states[..., PEAK_SQUARE])}
