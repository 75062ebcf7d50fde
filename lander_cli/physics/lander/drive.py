"""What moves the craft during one frame."""

from typing import NamedTuple

from lander_cli.numerics.jit import inlined


class Drive(NamedTuple):
    """The controls that reach the craft during one frame, after any faults."""

    throttle: float
    turn: float
    strafe: float
    health: float  # the share of its thrust that the engine still has
    leak: float  # fuel lost in a second


@inlined
def faultless(throttle: float, turn: float, strafe: float) -> Drive:
    return Drive(throttle, turn, strafe, 1.0, 0.0)
