"""The forces on the craft. Each is one function that returns an acceleration (x, y) in m/s²."""

from lander_cli.kinds.lander.model import Craft, Model
from lander_cli.numerics.jit import inlined

Vector = tuple[float, float]

# No force along an axis. Adding -0.0 changes no bit of any number, while adding 0.0 can.
NONE = -0.0


@inlined
def acceleration(model: Model, craft: Craft) -> Vector:
    """Return the sum of all forces. The order of the sum is part of every stored flight."""
    total = thrust(craft)
    return _add(total, gravity(model))


@inlined
def thrust(craft: Craft) -> Vector:
    """The main engine, along the craft's axis: a = accel × (sin angle, cos angle).

    `accel` is the engine's thrust over the craft's mass, in m/s².
    """
    return craft.accel * craft.sin, craft.accel * craft.cos


@inlined
def gravity(model: Model) -> Vector:
    """Uniform gravity: a = (0, -g), where g is `physics.gravity` in m/s²."""
    return NONE, -model.gravity


@inlined
def _add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1]
