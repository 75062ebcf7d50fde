"""How a strut answers a load: by yielding at a fixed force, as a damped spring, or both.

Each of the two struts has half of the mission's `crush_accel`, `stiffness` and `damping`. A foot
has no mass, so a strut can only push, and in the air it extends as fast as its damper allows.
"""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.numerics.exponential import bounded_exp
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.model import Model

_PHASE = 0.15  # radians of a spring's swing in one piece; its period is then 0.2% long


class Strut(NamedTuple):
    """A strut over some time. Its load is an impulse, and its rate is how fast it shortens.

    A spring's rate is `unloaded` + `give` × load, held between `least` and `greatest`.
    """

    sin: float  # of the direction in which its foot retracts
    cos: float
    yields: bool  # whether it has stroke left
    most: float  # the greatest load that it passes on
    give: float  # 0 if it is no spring
    unloaded: float
    least: float
    greatest: float


@inlined
def strut_over(
    model: Model, sin: float, cos: float, stroke: float, rate: float, seconds: float
) -> Strut:
    """Return a strut that starts at this stroke and rate. `unloaded` is a rate at the end.

    By the trapezoid rule, the mean rate r gives the load (k (stroke + r T / 2) + c r) T / 2.
    """
    yields, sprung = stroke < model.stroke, model.features.springs and seconds > 0.0
    most = 0.5 * model.crush_accel * seconds if seconds > 0.0 else 0.0
    give = unloaded = 0.0
    if sprung:
        give = 8.0 / ((model.stiffness * seconds + 2.0 * model.damping) * seconds)
        unloaded = -rate - 0.5 * model.stiffness * stroke * seconds * give
    return Strut(
        sin, cos, yields, most if yields else inf, give, unloaded, -inf, inf if yields else 0.0
    )


@inlined
def extended(model: Model, stroke: float, seconds: float) -> float:
    """Return what is left of a stroke after this time with no load."""
    if model.stiffness * seconds >= 40.0 * model.damping:
        return 0.0
    left = stroke * bounded_exp(-model.stiffness * seconds / model.damping)
    return left if left > 1e-9 else 0.0


@inlined
def longest_on_springs(model: Model, leverage: float) -> float:
    """Return the longest piece that follows the springs. `leverage` is (half-width / gyration)²."""
    response = greater(leverage, 1.0)
    return _PHASE / (sqrt(model.stiffness * response) + 0.25 * model.damping * response)
