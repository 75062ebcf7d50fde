"""How the craft moves in free flight. One flight and the vector lanes both call these functions."""

from typing import NamedTuple

from lander_cli.kinds.lander.forces import acceleration
from lander_cli.kinds.lander.model import Craft, Model, with_motion
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, greater, lesser


class Drive(NamedTuple):
    """The controls that reach the craft during one frame, after any faults."""

    throttle: float
    turn: float
    health: float  # the share of its thrust that the engine still has
    leak: float  # fuel lost in a second


@inlined
def turn_towards(model: Model, attitude: float, angle: float) -> float:
    """Return the `turn` that reaches `attitude` in one frame, or gets as near as it can."""
    if model.turn_rate == 0.0:
        return 0.0
    return clamp(wrap(attitude - angle) * model.rate / model.turn_rate, -1.0, 1.0)


@inlined
def integrate_substep(model: Model, craft: Craft, drive: Drive) -> tuple[Craft, float]:
    """Return the craft after one substep in free flight, and the degrees that it turned.

    The craft turns and burns first. The forces then act on it as it is after that.
    """
    turned = drive.turn * model.turn_rate * model.h
    angle = wrap(craft.angle + turned)
    sin, cos = (craft.sin, craft.cos) if angle == craft.angle else sincos(angle)
    most = model.throttle_rate * model.h
    level = clamp(drive.throttle, craft.level - most, craft.level + most)
    accel, fuel = _burn(model, level, drive.health, craft.fuel)
    fuel = greater(fuel - drive.leak * model.h, 0.0) if drive.leak > 0.0 else fuel
    x, y, vx, vy, altitude = craft.x, craft.y, craft.vx, craft.vy, craft.altitude
    craft = Craft(x, y, vx, vy, angle, altitude, fuel, accel, level, sin, cos)

    ax, ay = acceleration(model, craft)
    x, vx = _integrate(model, x, vx, ax)
    y, vy = _integrate(model, y, vy, ay)
    return with_motion(craft, x, y, vx, vy), turned


@inlined
def _burn(model: Model, level: float, health: float, fuel: float) -> tuple[float, float]:
    """Return the engine's acceleration over one substep, in m/s², and the fuel left after it.

    The simple engine gives accel = level × max_accel, and burns accel × fuel_per_dv × h.
    A rocket gives F = level × max_thrust in N, burns F / exhaust_speed × h in kg, and accelerates
    by F over its mass halfway through the substep. If the fuel does not last the substep, the
    thrust shrinks to burn exactly what is left.
    """
    if model.features.rocket:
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
    if model.features.rocket:
        push /= model.dry_mass + fuel - burnt / 2.0
    return push, fuel - burnt


@inlined
def full_thrust(model: Model, fuel: float) -> float:
    """Return the acceleration that the engine could give with this much fuel on board."""
    return model.max_thrust / (model.dry_mass + fuel) if model.features.rocket else model.max_accel


@inlined
def _integrate(model: Model, position: float, velocity: float, accel: float) -> tuple[float, float]:
    """Return the position and velocity along one axis after one substep.

    Semi-implicit Euler moves by the new velocity. The trapezoid rule moves by v h + a h² / 2.
    """
    h = model.h
    faster = velocity + accel * h
    if model.features.trapezoid:
        return position + (velocity * h + accel * h * h / 2.0), faster
    return position + faster * h, faster


@inlined
def velocity_at_contact(model: Model, before: float, after: float, share: float) -> float:
    return before + (after - before) * share if model.features.trapezoid else after
