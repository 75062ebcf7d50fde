"""Things that go wrong. They come between the controls and the craft, so recordings replay."""

from math import inf
from typing import Any, NamedTuple

from lander_cli.numerics.jit import inlined, kernel
from lander_cli.numerics.random import Stream, normal, stream
from lander_cli.numerics.slots import accessors
from lander_cli.physics.lander.dynamics import Drive
from lander_cli.physics.lander.model import Craft, with_motion
from lander_cli.physics.lander.settings import FaultKeys, LanderMission

# The reading that each of a frame's draws disturbs.
READINGS = 5
NOISE_X, NOISE_Y, NOISE_VX, NOISE_VY, NOISE_ANGLE = range(READINGS)


class Faults(NamedTuple):
    """Times are frames. Every field is a float, so that a sweep can hold them in one table."""

    present: float
    out_from: float
    out_until: float
    loss: float
    loss_from: float
    stuck: float
    stuck_from: float
    stuck_until: float
    leak: float
    leak_from: float
    delay: float
    position_noise: float
    velocity_noise: float
    angle_noise: float
    key_low: float
    key_high: float
    noise_seed: float


class Errors(NamedTuple):
    """What a built-in pilot's sensors get wrong, in the order of the readings.

    The defaults change no bit, even of a zero.
    """

    x: float = -0.0
    y: float = -0.0
    vx: float = -0.0
    vy: float = -0.0
    angle: float = 0.0  # which is subtracted


_NO_FAULTS, _NO_ERRORS = Faults(*[0.0] * len(Faults._fields)), Errors()
load_faults, _ = accessors(Faults)


def faults_of(mission: LanderMission) -> Faults:
    """Read the faults. Where the mission holds an array for a key, so does the field."""
    keys: FaultKeys | None = mission.faults
    if keys is None:
        return _NO_FAULTS

    def frame(at: Any, lasting: Any = 0.0) -> Any:
        return inf if at is None or lasting is None else mission.sim.frame_at(at + lasting)

    stuck_at = None if keys.stuck_turn is None else keys.stuck_turn_at
    key = stream(mission.seed, "sensors")
    return Faults(
        present=1.0,
        out_from=frame(keys.engine_out_at),
        out_until=frame(keys.engine_out_at, keys.engine_out_for),
        loss=keys.thrust_loss,
        loss_from=frame(keys.thrust_loss_at),
        stuck=0.0 if keys.stuck_turn is None else keys.stuck_turn,
        stuck_from=frame(stuck_at),
        stuck_until=frame(stuck_at, keys.stuck_turn_for),
        leak=keys.fuel_leak,
        leak_from=frame(keys.fuel_leak_at),
        delay=frame(keys.control_delay),
        position_noise=keys.position_noise,
        velocity_noise=keys.velocity_noise,
        angle_noise=keys.angle_noise,
        key_low=key.low * 1.0,
        key_high=key.high * 1.0,
        noise_seed=keys.noise_seed * 1.0,
    )


@inlined
def apply_faults(
    faults: Faults, frame: float, throttle: float, turn: float, strafe: float
) -> Drive:
    """Return what reaches the craft of these controls on this frame."""
    health = 1.0 - faults.loss if frame >= faults.loss_from else 1.0
    return Drive(
        throttle,
        faults.stuck if (faults.stuck_from <= frame) & (frame < faults.stuck_until) else turn,
        0.0 if (faults.out_from <= frame) & (frame < faults.out_until) else health,
        faults.leak if frame >= faults.leak_from else 0.0,
        strafe,
    )


@inlined
def errors_at(faults: Faults, frame: int) -> Errors:
    if not faults.present:
        return _NO_ERRORS
    return Errors(
        noise(faults, frame, NOISE_X),
        noise(faults, frame, NOISE_Y),
        noise(faults, frame, NOISE_VX),
        noise(faults, frame, NOISE_VY),
        noise(faults, frame, NOISE_ANGLE),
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


@kernel
def noise(faults: Faults, frame: int, reading: int) -> float:
    """Return the error in one of a pilot's readings on this frame."""
    return 0.0 if noise_size(faults, reading) == 0.0 else drawn_noise(faults, frame, reading)


@inlined
def drawn_noise(faults: Faults, frame: int, reading: int) -> float:
    """Like `noise`, but it draws even for a size of 0, so that a loop of it can use vectors."""
    key, size = Stream(int(faults.key_low), int(faults.key_high)), noise_size(faults, reading)
    error = size * normal(key, frame * READINGS + reading, int(faults.noise_seed))
    return 0.0 if size == 0.0 else error


@inlined
def noise_size(faults: Faults, reading: int) -> float:
    size = faults.position_noise if reading <= NOISE_Y else faults.velocity_noise
    return faults.angle_noise if reading == NOISE_ANGLE else size
