"""How the craft moves. Functions of plain numbers, for one flight or for many side by side."""

from math import inf
from typing import NamedTuple

from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, greater, lesser


class Model(NamedTuple):
    """The constants of a flight."""

    rate: float
    substeps: int
    h: float  # seconds in one substep
    trapezoid: bool
    gravity: float
    turn_rate: float
    level_step: float  # the most that the engine's level changes in one substep
    max_accel: float
    fuel_per_dv: float
    rocket: bool
    dry_mass: float
    max_thrust: float
    exhaust_speed: float
    min_throttle: float


def model_of(mission: LanderMission) -> Model:
    sim, physics, rocket = mission.sim, mission.physics, mission.rocket
    h = 1.0 / (sim.rate * sim.substeps)
    return Model(
        rate=sim.rate,
        substeps=sim.substeps,
        h=h,
        trapezoid=sim.integrator == "trapezoid",
        gravity=physics.gravity,
        turn_rate=physics.turn_rate,
        level_step=inf if physics.throttle_rate is None else physics.throttle_rate * h,
        max_accel=physics.max_accel,
        fuel_per_dv=physics.fuel_per_dv,
        rocket=rocket is not None,
        dry_mass=rocket.dry_mass if rocket else 1.0,
        max_thrust=rocket.max_thrust if rocket else 0.0,
        exhaust_speed=rocket.exhaust_speed if rocket else 1.0,
        min_throttle=rocket.min_throttle if rocket else 0.0,
    )


@inlined
def turn_towards(model: Model, attitude: float, angle: float) -> float:
    """The `turn` that reaches `attitude` in one frame, or gets as near as it can."""
    if model.turn_rate == 0.0:
        return 0.0
    return clamp(wrap(attitude - angle) * model.rate / model.turn_rate, -1.0, 1.0)


@inlined
def swing(model: Model, turn: float) -> float:
    """The degrees turned in one substep."""
    return turn * model.turn_rate * model.h


@inlined
def spool(model: Model, level: float, throttle: float) -> float:
    """The engine's level after one substep."""
    return clamp(throttle, level - model.level_step, level + model.level_step)


@inlined
def burn(model: Model, level: float, fuel: float) -> tuple[float, float]:
    """The engine's acceleration over one substep, and the fuel left after it."""
    if model.rocket:
        push = (greater(level, model.min_throttle) if level > 0.0 else 0.0) * model.max_thrust
        wanted = push / model.exhaust_speed * model.h
    else:
        push = level * model.max_accel
        wanted = push * model.fuel_per_dv * model.h
    burnt = lesser(wanted, fuel)
    if fuel <= 0.0:
        push = 0.0
    elif burnt < wanted:
        push *= burnt / wanted
    if model.rocket:
        push /= model.dry_mass + fuel - burnt / 2.0
    return push, fuel - burnt


@inlined
def full_thrust(model: Model, fuel: float) -> float:
    """The acceleration that the engine could give with this much fuel on board."""
    return model.max_thrust / (model.dry_mass + fuel) if model.rocket else model.max_accel


@inlined
def integrate(model: Model, position: float, velocity: float, accel: float) -> tuple[float, float]:
    """Position and velocity along one axis after one substep."""
    h = model.h
    faster = velocity + accel * h
    if model.trapezoid:
        return position + (velocity * h + accel * h * h / 2.0), faster
    return position + faster * h, faster


@inlined
def move(
    model: Model, x: float, y: float, vx: float, vy: float, accel: float, sin: float, cos: float
) -> tuple[float, float, float, float]:
    """x, y, vx and vy after one substep, with the engine pushing along (sin, cos)."""
    x, vx = integrate(model, x, vx, accel * sin)
    y, vy = integrate(model, y, vy, accel * cos - model.gravity)
    return x, y, vx, vy


@inlined
def velocity_at_contact(model: Model, before: float, after: float, share: float) -> float:
    return before + (after - before) * share if model.trapezoid else after
