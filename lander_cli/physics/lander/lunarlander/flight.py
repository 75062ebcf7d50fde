"""Gymnasium's craft in free flight: engines that scatter, and a wind that stops on the ground.

Gymnasium gives its sizes in pixels, of which 30 make a metre. Its hull and legs are taken as one
rigid body, with the legs open.
"""

from typing import NamedTuple

from lander_cli.numerics.angles import RADIAN, sincos, wrap
from lander_cli.numerics.exponential import bounded_exp
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.random import Stream, threefry
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.dynamics import integrate_substep, rotate
from lander_cli.physics.lander.legs.impulses import Velocity
from lander_cli.physics.lander.model import Craft, Model

MASS = 4.958889  # kg
# Along the craft's axis, from its centre of mass, in metres.
ORIGIN = -0.0888  # the point about which the legs turn, and whose place Gymnasium reports
HULL_CENTRE = 0.0125  # the hull's own centre of mass, whose velocity it reports
_SIDE_ARM = 14 / 30 + ORIGIN  # a side engine's, on an upright craft
_SIDE_SKEW = 3 / 30 / _SIDE_ARM  # Gymnasium places that engine by 17 pixels in x, but by 14 in y
_PHASES, _SCATTER = 1 << 31, (1 << 31) + 1  # counters in the stream of gusts, beyond their own


class Disturbance(NamedTuple):
    """What chance adds to a frame."""

    along: float  # each engine's error along the craft's axis and across it, from -1 to 1
    across: float
    wind: float  # N, to the right
    torque: float  # N m, anticlockwise


@inlined
def scatter_at(model: Model, frame: float) -> tuple[float, float]:
    along, across = threefry(_key(model), _SCATTER + int(frame), int(model.episode))
    return model.scatter * (along / 2.0**31 - 1.0), model.scatter * (across / 2.0**31 - 1.0)


@inlined
def first_phases(model: Model) -> tuple[float, float]:
    """Return the numbers from which the wind and the turbulence count their frames."""
    wind, turbulence = threefry(_key(model), _PHASES, int(model.episode))
    return (wind * 19_998 >> 32) - 9999.0, (turbulence * 19_998 >> 32) - 9999.0


@inlined
def is_windy(model: Model) -> bool:
    return model.wind_power + model.turbulence_power > 0.0


@inlined
def wind_at(model: Model, blown: float) -> tuple[float, float]:
    """Return the wind's force and torque, once it has blown for this many frames."""
    wind, torque = first_phases(model)
    return model.wind_power * _wave(wind + blown), model.turbulence_power * _wave(torque + blown)


@inlined
def _wave(number: float) -> float:
    """Return tanh(sin(0.02 n) + sin(0.01 π n)), which the wind and the turbulence both follow."""
    both = sincos(number * (0.02 / RADIAN))[0] + sincos(1.8 * number)[0]
    return 1.0 - 2.0 / (bounded_exp(2.0 * both) + 1.0)


@inlined
def fly(model: Model, turning: float, before: Craft, drive: Drive, chance: Disturbance) -> Craft:
    """Return the craft after a substep, but with its old angle, by which the engines have acted."""
    unturned = Craft(*before[:11], 0.0, *before[12:])
    craft = integrate_substep(model, unturned, Drive(drive.throttle, 0.0, *drive[2:]), False)[0]
    sin, cos, side, along, across = before.sin, before.cos, abs(craft.side), *chance[:2]
    slip = 0.25 * across * craft.accel  # the main engine's push to the right, which acts at ORIGIN
    right, up = slip + 0.25 * across * side, along * (0.5 * craft.accel + side / 12.0)
    wind = chance.wind / MASS

    turn = (drive.turn + 0.25 * across * abs(drive.turn)) * (1.0 + _SIDE_SKEW * sin * sin)
    turn -= _SIDE_SKEW * sin * cos * along / 12.0 * abs(drive.turn)
    twist = (ORIGIN * slip + HULL_CENTRE * cos * wind - chance.torque / MASS) * turning
    spin = rotate(model, before, before.spin, turn)[0]
    craft = Craft(*craft[:4], before.angle, *craft[5:9], sin, cos, spin, *craft[12:])
    more = Velocity(right * cos + up * sin + wind, up * cos - right * sin, twist)
    return kicked(model, craft, Velocity(more.x * model.h, more.y * model.h, more.spin * model.h))


@inlined
def kicked(model: Model, craft: Craft, change: Velocity) -> Craft:
    """Return a craft that `fly` gave, had its velocity been this much more all the substep."""
    x, y = craft.x + change.x * model.h, craft.y + change.y * model.h
    spin = craft.spin + change.spin * (1.0 / RADIAN)
    return Craft(x, y, craft.vx + change.x, craft.vy + change.y, *craft[4:11], spin, *craft[12:])


@inlined
def turned(model: Model, craft: Craft) -> Craft:
    """Complete the substep, by turning the craft at the spin that it has ended with."""
    angle = wrap(craft.angle + craft.spin * model.h)
    sin, cos = sincos(angle)
    return Craft(*craft[:4], angle, *craft[5:9], sin, cos, *craft[11:])


@inlined
def _key(model: Model) -> Stream:
    return Stream(int(model.gust_key_low), int(model.gust_key_high))
