"""Things that go wrong. They come between the controls and the craft, so recordings replay.

A fault is written here alone: its keys, its fields of `Faults`, their values in `faults_of`, and
what it does in `apply_faults`.
"""

from math import inf
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from lander_cli.model.settings import CaseSeed, KeyTable, NotNegative, Seconds, Share, Sim, Size
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.random import stream
from lander_cli.numerics.slots import accessors
from lander_cli.physics.lander.drive import Drive


class FaultKeys(KeyTable):
    engine_out_at: Seconds | None = None
    engine_out_for: Seconds | None = None
    thrust_loss: Share = 0.0
    thrust_loss_at: Seconds = 0.0
    stuck_turn: Annotated[float, Field(strict=True, ge=-1, le=1)] | None = None
    stuck_turn_at: Seconds = 0.0
    stuck_turn_for: Seconds | None = None
    fuel_leak: NotNegative = 0.0
    fuel_leak_at: Seconds = 0.0
    control_delay: Seconds = 0.0
    position_noise: Size = 0.0
    velocity_noise: Size = 0.0
    angle_noise: Size = 0.0
    noise_seed: CaseSeed = 0


NOISE_KEYS = tuple(f"faults.{key}" for key in FaultKeys.model_fields if "noise" in key)
# For a key that turns a fault on, the keys that have no effect without it.
FAULT_DETAILS = {
    "engine_out_at": ("engine_out_for",),
    "stuck_turn": ("stuck_turn_at", "stuck_turn_for"),
    "thrust_loss": ("thrust_loss_at",),
    "fuel_leak": ("fuel_leak_at",),
}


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


_NO_FAULTS = Faults(*[0.0] * len(Faults._fields))
load_faults, _ = accessors(Faults)


def faults_of(keys: FaultKeys | None, sim: Sim, seed: Any) -> Faults:
    """Read a mission's faults. Where it holds an array for a key, so does the field."""
    if keys is None:
        return _NO_FAULTS

    def frame(at: Any, lasting: Any = 0.0) -> Any:
        return inf if at is None or lasting is None else sim.frame_at(at + lasting)

    stuck_at = None if keys.stuck_turn is None else keys.stuck_turn_at
    key = stream(seed, "sensors")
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
def apply_faults(faults: Faults, frame: float, asked: Drive) -> Drive:
    """Return what reaches the craft of these controls on this frame."""
    health = 1.0 - faults.loss if frame >= faults.loss_from else 1.0
    return Drive(
        asked.throttle,
        faults.stuck if (faults.stuck_from <= frame) & (frame < faults.stuck_until) else asked.turn,
        asked.strafe,
        0.0 if (faults.out_from <= frame) & (frame < faults.out_until) else health,
        faults.leak if frame >= faults.leak_from else 0.0,
    )
