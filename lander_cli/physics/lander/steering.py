"""How `attitude` becomes `turn`: the quickest turn to an angle that does not overshoot it."""

from math import sqrt

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, lesser
from lander_cli.physics.lander.dynamics import damping, horizon_spin, turn_accel
from lander_cli.physics.lander.model import Craft, Model

_BRAKING = 0.9  # the share of `turn_accel` with which a turn is planned to stop
_LEAST_TURN = 1e-12  # anything less is rounding


@inlined
def turn_towards(model: Model, craft: Craft, attitude: float, angle: float, spin: float) -> float:
    """Return the `turn` that brings a craft at this angle and spin to `attitude`.

    Without inertia it gets there in one frame, or as near as it can. With inertia it aims for the
    spin from which it could just stop there, but for no more than `turn_rate`.
    """
    error = wrap(attitude - angle)
    if not model.features.inertia:
        if model.turn_rate == 0.0:
            return 0.0
        return clamp(error * model.rate / model.turn_rate, -1.0, 1.0)
    if model.turn_accel < 1e-100:
        return 0.0
    drift = horizon_spin(model, craft)
    # A frame's turn is a blend of the spins at its two ends. The first is already decided.
    decided = 0.5 if model.features.trapezoid else 0.5 - 0.5 / model.substeps
    error -= (spin - drift) * (decided / model.rate)
    speed, _ = approach(abs(error), _BRAKING * model.turn_accel, 1.5 / model.rate)
    speed = lesser(speed, model.turn_rate)
    wanted = drift + (speed if error > 0.0 else -speed)
    turn = ((wanted - spin) * model.rate + damping(model) * spin) / turn_accel(model)
    return clamp(turn, -1.0, 1.0) if abs(turn) > _LEAST_TURN else 0.0


@inlined
def approach(distance: float, slowing: float, lag: float) -> tuple[float, float]:
    """Return the speed that stops in `distance` after `lag` seconds, and its derivative."""
    coasting = slowing * lag
    root = sqrt(2.0 * slowing * distance + coasting * coasting)
    return root - coasting, slowing / root
