"""The pilot `auto`: climb clear of the hills, cross to the pad, and come straight down.

Like a real guidance computer it decides a few times a second, and its throttle and attitude hold
in between. On each axis it picks the speed from which it could just stop at its goal, and
accelerates towards that speed. Every gain follows from the mission's gravity, thrust and rates.
"""

from math import sqrt
from typing import NamedTuple

from lander_cli.numerics.jit import Floats, floor, inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.dynamics import full_thrust
from lander_cli.physics.lander.forces import drag
from lander_cli.physics.lander.model import Craft, Model
from lander_cli.physics.lander.steering import approach
from lander_cli.world.ground import Ground, segment_at

_BRAKING = 0.8  # the share of its spare thrust that it plans on; the rest corrects errors
_MOST_TILT = 45.0


class Plan(NamedTuple):
    """What the autopilot works out before the flight."""

    ridges: Floats  # for each segment, the highest ground from there to the pad, above the pad
    pad_x: float
    pad_y: float  # the craft's y when it stands there
    room: float  # how far from pad_x it may come down
    period: int  # frames between decisions
    apollo: int = 0  # 1 if `apollo.py` flies it
    # The gains, which `tune_plan` fills in.
    clearance: float = 0.0  # how high it keeps above the ridges
    sink: float = 0.0  # the speed at which it touches down
    creep: float = 0.0  # the sideways speed that it may have by then
    lag: float = 0.0  # about how many seconds the craft takes to obey
    sideways: float = 0.0  # the acceleration that it can keep up without losing height
    turn_rate: float = 0.0  # the mean rate of a turn, with its start and its stop
    throttle_lag: float = 0.0  # for `apollo`: about how many seconds the engine takes to obey


@kernel
def tune_plan(route: Plan, model: Model, box: Box, fuel: float) -> Plan:
    """Add the gains to a route, for a craft with these parameters and this much fuel."""
    vertical = clamp(model.max_vertical_speed, 0.01, 50.0)
    horizontal = clamp(model.max_horizontal_speed, 0.01, 40.0)
    turn_rate = mean_turn_rate(model, _MOST_TILT)
    turning = _MOST_TILT / turn_rate if turn_rate > 0.0 else 0.0
    spooling = 0.5 * model.h / greater(model.throttle_rate * model.h, 1e-300)
    lag = greater(greater(0.5, 1.5 * route.period / model.rate), greater(turning, spooling))
    thrust, gravity = full_thrust(model, fuel), model.gravity
    sideways = clamp(sqrt(greater(thrust * thrust - gravity * gravity, 0.0)), 0.01, gravity + 0.05)
    clearance = 2.0 + box.radius + 2.0 * vertical
    sink, creep = 0.45 * vertical, 0.25 * horizontal
    return Plan(*route[:6], clearance, sink, creep, lag, sideways, turn_rate, 0.0)


@inlined
def mean_turn_rate(model: Model, degrees: float) -> float:
    """Return about how many degrees a second a turn of this size makes, from rest to rest."""
    if not model.features.inertia or model.turn_rate == 0.0:
        return model.turn_rate
    peak = lesser(model.turn_rate, sqrt(model.turn_accel * degrees))
    return degrees / (degrees / peak + peak / model.turn_accel) if peak > 0.0 else 0.0


@inlined
def ridge_ahead(plan: Plan, ground: Ground, box: Box, x: float, vx: float) -> float:
    """Return the highest ground on the way to the pad, from here and from where the craft could
    stop.
    """
    stop = x + drift(plan, vx)
    return greater(
        plan.ridges[segment_at(ground, lesser(x, stop) - box.radius)],
        plan.ridges[segment_at(ground, greater(x, stop) + box.radius)],
    )


@inlined
def drift(plan: Plan, vx: float) -> float:
    """Return how far the craft will travel sideways before it can stop."""
    return vx * (plan.lag + abs(vx) * (0.5 / plan.sideways))


@inlined
def guide(
    model: Model, plan: Plan, ridge: float, craft: Craft, lifting: float
) -> tuple[float, float]:
    """Return the throttle and attitude. `lifting` is 1 until a craft that stood still is clear."""
    x, y, vx, vy, cos, fuel = craft.x, craft.y, craft.vx, craft.vy, craft.cos, craft.fuel
    thrust, dx, height = full_thrust(model, fuel), plan.pad_x - x, y - plan.pad_y
    gravity, lag, sideways = model.gravity, plan.lag, plan.sideways
    gain = 1.0 / lag

    # Stay above the ridge until the craft is slow, and it and its stopping point are over the pad.
    miss = greater(abs(dx), abs(dx - drift(plan, vx))) * (1.0 / plan.room)
    away = clamp(greater(miss, abs(vx) * (1.0 / plan.creep)) - 1.0, lifting, 1.0)
    above = height - away * (ridge + plan.clearance)

    # Brake gently near the ground, and with most of the engine from far up.
    slowing = lesser(_BRAKING * (thrust - gravity), 2.0 * gravity + 0.002 * above + 0.5)
    slowing = greater(slowing if above > 0.0 else 0.5 * gravity, 0.01)
    speed, rate = approach(abs(above), slowing, 0.5 * lag)
    wanted_vy = (-speed if above > 0.0 else speed) - (1.0 - away) * plan.sink
    up = gravity + (wanted_vy - vy) * 2.0 * gain - rate * vy

    # Below the ridge, climb before crossing.
    cleared = clamp(1.5 + above * (2.0 / plan.clearance), 0.0, 1.0)
    speed, rate = approach(greater(abs(dx) - 0.05 * plan.room, 0.0), 0.7 * sideways, 2.0 * lag)
    wanted_vx = (speed if dx > 0.0 else -speed) * cleared
    across = (wanted_vx - vx) * gain - rate * vx * cleared
    if model.features.drag:
        air_x, air_y = drag(model, craft)
        across, up = across - air_x, up - air_y
    across, up = clamp(across, -sideways, sideways), clamp(up, 0.0, thrust)

    # Pushing sideways takes some thrust even when falling would do.
    up = greater(up, lesser(abs(across), 0.95 * gravity))
    # Height comes first: near full thrust, lean only a little.
    most = greater(1.5 * (thrust - up), 0.2 * thrust)
    lean = clamp(clamp(across, -most, most) / greater(up, 0.5 * gravity + 0.01), -1.0, 1.0)
    # Be upright by touchdown, with time to spare.
    seconds_left = height / greater(-vy, 2.0 * plan.sink) - 2.0 * plan.period / model.rate
    tilt = greater(0.5 * plan.turn_rate * seconds_left + away * _MOST_TILT, 0.0)
    # Within a third of a degree of the arctangent of the lean, which is near enough to steer by.
    attitude = clamp(lean * (_MOST_TILT + 15.6 * (1.0 - abs(lean))), -tilt, tilt)

    throttle = clamp(up / (cos * thrust), 0.0, 1.0) if cos * thrust > 0.3 * thrust else 0.0
    if throttle < 0.5 * model.min_throttle:
        throttle = 0.0
    # Whole steps, as on a digital stick: they take far less room in a flight file.
    return stepped(throttle, 4096.0), stepped(attitude, 64.0)


@inlined
def stepped(value: float, steps: float) -> float:
    size = floor(abs(value) * steps + 0.5) / steps
    return 0.0 - size if value < 0.0 else size
