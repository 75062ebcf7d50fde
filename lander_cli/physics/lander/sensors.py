"""What a pilot reads: the state, with the noise of `[faults]`."""

from typing import NamedTuple

from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.random import Stream, normal
from lander_cli.physics.lander.faults import Faults
from lander_cli.physics.lander.model import Craft, load_craft, slot, store_craft, with_motion

# The reading that each of a frame's draws disturbs.
READINGS = 5
NOISE_X, NOISE_Y, NOISE_VX, NOISE_VY, NOISE_ANGLE = range(READINGS)


class Errors(NamedTuple):
    """What the sensors get wrong, in the order of the readings.

    The defaults change no bit, even of a zero.
    """

    x: float = -0.0
    y: float = -0.0
    vx: float = -0.0
    vy: float = -0.0
    angle: float = 0.0  # a built-in pilot subtracts this from its attitude


_NO_ERRORS = Errors()


@inlined
def errors_at(faults: Faults, frame: int) -> Errors:
    if not faults.present:
        return _NO_ERRORS
    return Errors(
        _noise(faults, frame, NOISE_X),
        _noise(faults, frame, NOISE_Y),
        _noise(faults, frame, NOISE_VX),
        _noise(faults, frame, NOISE_VY),
        _noise(faults, frame, NOISE_ANGLE),
    )


@inlined
def as_sensed(craft: Craft, errors: Errors) -> Craft:
    x, y, vx, vy = (
        craft.x + errors.x,
        craft.y + errors.y,
        craft.vx + errors.vx,
        craft.vy + errors.vy,
    )
    return with_motion(craft, x, y, vx, vy)


@inlined
def add_noise(faults: Faults, state: Floats) -> None:
    """Turn a copy of a state into what its sensors read."""
    errors = errors_at(faults, int(state[slot.frame]))
    store_craft(as_sensed(load_craft(state, 0, 1), errors), state, 0, 1)
    state[slot.altitude] += errors.y
    state[slot.angle] = wrap(state[slot.angle] + errors.angle)
    state[slot.sin], state[slot.cos] = sincos(state[slot.angle])


@kernel
def _noise(faults: Faults, frame: int, reading: int) -> float:
    """Return the error in one of a pilot's readings on this frame."""
    return 0.0 if noise_size(faults, reading) == 0.0 else drawn_noise(faults, frame, reading)


@inlined
def drawn_noise(faults: Faults, frame: int, reading: int) -> float:
    """Like `_noise`, but it draws even for a size of 0, so that a loop of it can use vectors."""
    key, size = Stream(int(faults.key_low), int(faults.key_high)), noise_size(faults, reading)
    error = size * normal(key, frame * READINGS + reading, int(faults.noise_seed))
    return 0.0 if size == 0.0 else error


@inlined
def noise_size(faults: Faults, reading: int) -> float:
    size = faults.position_noise if reading <= NOISE_Y else faults.velocity_noise
    return faults.angle_noise if reading == NOISE_ANGLE else size
