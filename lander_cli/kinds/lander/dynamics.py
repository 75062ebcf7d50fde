"""How the craft moves. Functions of plain numbers, for one flight or for many side by side."""

from math import inf
from typing import NamedTuple

from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, greater, lesser


class Model(NamedTuple):
    """The constants of a flight."""

    rate: float
    substeps: int
    h: float  # seconds in one substep
    trapezoid: bool
    rocket: bool
    # From here on, each flight of a fleet may have its own.
    gravity: float
    turn_rate: float
    level_step: float  # the most that the engine's level changes in one substep
    max_accel: float
    fuel_per_dv: float
    dry_mass: float
    max_thrust: float
    exhaust_speed: float
    min_throttle: float


SHARED_FIELDS = Model._fields.index("gravity")


class Craft(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    angle: float
    sin: float
    cos: float
    fuel: float
    accel: float
    level: float


class Drive(NamedTuple):
    """What reaches the craft during one frame."""

    throttle: float
    turn: float
    health: float  # the share of its thrust that the engine still has
    leak: float  # fuel lost in a second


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
def glide(model: Model, craft: Craft, drive: Drive) -> tuple[Craft, float]:
    """The craft after one substep in free flight, and the degrees that it turned."""
    turned = drive.turn * model.turn_rate * model.h
    angle = wrap(craft.angle + turned)
    sin, cos = (craft.sin, craft.cos) if angle == craft.angle else sincos(angle)
    level = clamp(drive.throttle, craft.level - model.level_step, craft.level + model.level_step)
    accel, fuel = _burn(model, level, drive.health, craft.fuel)
    fuel = greater(fuel - drive.leak * model.h, 0.0) if drive.leak > 0.0 else fuel
    x, vx = _integrate(model, craft.x, craft.vx, accel * sin)
    y, vy = _integrate(model, craft.y, craft.vy, accel * cos - model.gravity)
    return Craft(x, y, vx, vy, angle, sin, cos, fuel, accel, level), turned


@inlined
def _burn(model: Model, level: float, health: float, fuel: float) -> tuple[float, float]:
    """The engine's acceleration over one substep, and the fuel left after it."""
    if model.rocket:
        level = greater(level, model.min_throttle) if level > 0.0 else 0.0
        push = level * model.max_thrust * health
        wanted = push / model.exhaust_speed * model.h
    else:
        push = level * model.max_accel * health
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
def _integrate(model: Model, position: float, velocity: float, accel: float) -> tuple[float, float]:
    """Position and velocity along one axis after one substep."""
    h = model.h
    faster = velocity + accel * h
    if model.trapezoid:
        return position + (velocity * h + accel * h * h / 2.0), faster
    return position + faster * h, faster


@inlined
def velocity_at_contact(model: Model, before: float, after: float, share: float) -> float:
    return before + (after - before) * share if model.trapezoid else after
