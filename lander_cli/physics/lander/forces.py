"""The forces on the craft. Each is one function that returns an acceleration (x, y) in m/s²."""

from math import nan, sqrt

from lander_cli.numerics.exponential import bounded_exp
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.model import Craft, Model

Vector = tuple[float, float]

# No force along an axis. Adding -0.0 changes no bit of any number, while adding 0.0 can.
NONE = -0.0


@inlined
def acceleration(model: Model, craft: Craft, quick: bool) -> Vector:
    """Return the sum of all forces. The order of the sum is part of every stored flight."""
    total = thrust(craft)
    total = _add(total, gravity(model, craft.y, craft.vx))
    if model.features.strafe:
        total = _add(total, side_thrust(craft))
    if model.features.drag:
        total = _add(total, _drag_over_substep(model, craft, total, quick))
    return total


@inlined
def thrust(craft: Craft) -> Vector:
    """The main engine, along the craft's axis: a = accel × (sin angle, cos angle).

    `accel` is the engine's thrust over the craft's mass, in m/s².
    """
    return craft.accel * craft.sin, craft.accel * craft.cos


@inlined
def side_thrust(craft: Craft) -> Vector:
    """The side thrusters, along the craft's right: a = side × (cos angle, -sin angle)."""
    return craft.side * craft.cos, -craft.side * craft.sin


@inlined
def gravity(model: Model, y: float, vx: float) -> Vector:
    """Gravity: a = (0, -g), where g is `physics.gravity` in m/s².

    On a round body of radius R it falls with the square of the distance r = R + y, and the ground
    curves away under a moving craft: a = (0, vx² / r - g R² / r²).
    """
    if not model.features.round:
        return NONE, -model.gravity
    inverse = 1.0 / distance(model, y)
    share = model.radius * inverse
    return NONE, vx * vx * inverse - model.gravity * share * share


@inlined
def distance(model: Model, y: float) -> float:
    """Return the distance from a round body's centre, which is never 0."""
    return greater(model.radius + y, 1e-3)


@inlined
def drag(model: Model, craft: Craft) -> Vector:
    """Drag against the velocity u through the air: a = -(k + ½ density CdA |u| / m) u.

    k is `physics.drag` in 1/s, CdA is `air.drag_area` in m², and m is the mass in kg.
    """
    return _drag_with(model, craft, _square_law(model, craft))


@inlined
def _square_law(model: Model, craft: Craft) -> float:
    return quadratic_drag(model, craft.y, craft.fuel) if model.features.atmosphere else 0.0


@inlined
def _drag_with(model: Model, craft: Craft, square: float) -> Vector:
    ux, uy, rate = craft.vx - craft.wind, craft.vy, model.drag
    if model.features.atmosphere:
        rate += square * sqrt(ux * ux + uy * uy)
    return -rate * ux, -rate * uy


@inlined
def _drag_over_substep(model: Model, craft: Craft, others: Vector, quick: bool) -> Vector:
    """Return the drag at the start of a substep, unless that would overshoot the terminal speed.

    Then return the drag at its end (backward Euler), which gives that speed at any step. Vector
    lanes would work that out for all, so with `quick` it is NaN, and that flight steps alone.
    """
    square = _square_law(model, craft)
    ax, ay = _drag_with(model, craft, square)
    ux, uy, h = craft.vx - craft.wind, craft.vy, model.h
    free_x, free_y = ux + others[0] * h, uy + others[1] * h  # the velocity that no drag would leave
    end_x, end_y = free_x + ax * h, free_y + ay * h
    fastest = greater(ux * ux + uy * uy, end_x * end_x + end_y * end_y)
    # Within this bound, each substep at least halves what it overshoots by.
    room = 0.75 * (model.rate * model.substeps - model.drag)
    if (room >= 0.0) & (square * square * fastest <= room * room):
        return ax, ay
    if quick:
        return nan, nan
    half, square = 0.5 * (1.0 + model.drag * h), square * h
    kept = 1.0 / (half + sqrt(half * half + square * sqrt(free_x * free_x + free_y * free_y)))
    return (kept - 1.0) * free_x / h, (kept - 1.0) * free_y / h


@inlined
def quadratic_drag(model: Model, y: float, fuel: float) -> float:
    """Return ½ density CdA / m, in 1/m."""
    mass = model.dry_mass + fuel if model.features.rocket else model.mass
    return 0.5 * density(model, y) * model.drag_area / mass


@inlined
def density(model: Model, y: float) -> float:
    """Return the air's density in kg/m³: density × exp(-y / scale_height), up to the ceiling."""
    return model.density * bounded_exp(-y / model.scale_height) if y <= model.ceiling else 0.0


@inlined
def _add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1]
