"""How the craft moves in free flight. One flight and the vector lanes both call these functions."""

from lander_cli.numerics.angles import RADIAN, sincos, wrap
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.forces import acceleration, distance, gravity
from lander_cli.physics.lander.model import Craft, Model, with_motion


@inlined
def integrate_substep(model: Model, craft: Craft, drive: Drive, quick: bool) -> tuple[Craft, float]:
    """Return the craft after one substep in free flight, and the degrees that it turned.

    The craft turns and burns first. The forces then act on it as it is after that.
    `quick` gives NaN for a substep that is too long for its drag.
    """
    spin, turned = rotate(model, craft, craft.spin, drive.turn)
    angle = wrap(craft.angle + turned)
    sin, cos = (craft.sin, craft.cos) if angle == craft.angle else sincos(angle)
    most = model.throttle_rate * model.h
    level = clamp(drive.throttle, craft.level - most, craft.level + most)
    accel, fuel = _burn(model, level, drive.health, craft.fuel)
    side = craft.side
    if model.features.strafe:
        side, fuel = _burn_sideways(model, drive.strafe, fuel)
    fuel = greater(fuel - drive.leak * model.h, 0.0) if drive.leak > 0.0 else fuel
    x, y, vx, vy, altitude = craft.x, craft.y, craft.vx, craft.vy, craft.altitude
    craft = Craft(
        x, y, vx, vy, angle, altitude, fuel, accel, level, sin, cos, spin, side, craft.wind
    )

    ax, ay = acceleration(model, craft, quick)
    x, vx = _integrate(model, x, vx, ax)
    y, vy = _integrate(model, y, vy, ay)
    if model.features.round:
        x, vx, vy = _follow_curve(model, craft, y, vx, vy)
    return with_motion(craft, x, y, vx, vy), turned


@inlined
def rotate(model: Model, craft: Craft, spin: float, turn: float) -> tuple[float, float]:
    """Return the spin after one substep, in °/s, and the degrees turned against the horizon.

    Without inertia the craft turns at turn × turn_rate. With it, the spin changes by
    turn × turn_accel − spin_damping × spin each second.
    """
    if not model.features.inertia:
        rate = turn * model.turn_rate
        return (rate if model.features.legs else spin), rate * model.h
    torque = turn * turn_accel(model) - damping(model) * spin
    turned, spin = _integrate(model, 0.0, spin, torque)
    return spin, turned - horizon_spin(model, craft) * model.h


@inlined
def damping(model: Model) -> float:
    """Return `spin_damping`, but no more than stops the spin within one substep."""
    return lesser(model.spin_damping, model.rate * model.substeps)


@inlined
def turn_accel(model: Model) -> float:
    """Return `turn_accel`, cut as `damping` is, so that the terminal spin is right at any step."""
    each = model.rate * model.substeps
    return model.turn_accel * (each / greater(model.spin_damping, each))


@inlined
def horizon_spin(model: Model, craft: Craft) -> float:
    """Return how fast the local horizon turns under the craft, in °/s: vx / r on a round body."""
    return craft.vx / (RADIAN * distance(model, craft.y)) if model.features.round else 0.0


@inlined
def _follow_curve(
    model: Model, before: Craft, y: float, vx: float, vy: float
) -> tuple[float, float, float]:
    """Correct a substep for a round body, and return x, vx and vy.

    Rising or falling keeps the angular momentum r × vx, and x advances by vx × R / r. Under the
    trapezoid rule, vy takes the mean of the field at both ends (velocity Verlet). Either way the
    step is symplectic, so an orbit neither grows nor decays.
    """
    start, end = distance(model, before.y), distance(model, y)
    vx *= start / end
    sweep = vx / end  # radians a second
    if model.features.trapezoid:
        sweep = 0.5 * (sweep + before.vx / start)
        change = gravity(model, y, vx)[1] - gravity(model, before.y, before.vx)[1]
        vy += 0.5 * change * model.h
    return before.x + sweep * model.radius * model.h, vx, vy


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
def _burn_sideways(model: Model, strafe: float, fuel: float) -> tuple[float, float]:
    """Return the side thrusters' acceleration, strafe × side_accel, and the fuel left after it.

    Each m/s costs what it costs from the main engine: fuel_per_dv, or mass / exhaust_speed.
    """
    push, cost = strafe * model.side_accel, model.fuel_per_dv
    if model.features.rocket:
        cost = (model.dry_mass + fuel) / model.exhaust_speed
    wanted = abs(push) * cost * model.h
    if fuel <= 0.0:
        return 0.0, fuel
    return (push, fuel - wanted) if wanted <= fuel else (push * (fuel / wanted), 0.0)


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
