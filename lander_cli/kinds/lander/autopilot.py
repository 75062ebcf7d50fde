"""The built-in pilot: climb clear of the hills, cross to the pad, and come straight down.

Like a real guidance computer it decides a few times a second, and its throttle and attitude hold
in between. On each axis it picks the speed from which it could just stop at its goal, and
accelerates towards that speed. Every gain follows from the mission's gravity, thrust and rates.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.kinds.lander.box import Box
from lander_cli.kinds.lander.dynamics import Model, burn
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import bearing
from lander_cli.numerics.ground import Ground, highest_between, segment_at
from lander_cli.numerics.jit import Floats, floor, inlined, kernel, plain
from lander_cli.numerics.scalars import clamp, greater, lesser

_DECISIONS_A_SECOND = 10.0
_BRAKING = 0.8  # the share of its spare thrust that it plans on; the rest corrects errors
_MOST_TILT = 45.0


class Plan(NamedTuple):
    """What the autopilot works out before the flight."""

    ridges: Floats  # for each segment, the highest ground from there to the pad, above the pad
    pad_x: float
    pad_y: float  # the craft's y when it stands there
    room: float  # how far from pad_x it may come down
    clearance: float  # how high it keeps above the ridges
    sink: float  # the speed at which it touches down
    lag: float  # about how many seconds the craft takes to obey
    period: int  # frames between decisions


def plan_for(mission: LanderMission, model: Model, box: Box) -> Plan:
    ground = mission.terrain.ground
    left, right = _chosen_pad(mission)
    pad_x = (left + right) / 2.0
    level = highest_between(plain(ground), pad_x - box.half_width, pad_x + box.half_width)
    tops = np.maximum(ground.ys[:-1], ground.ys[1:]) - level
    middle = segment_at(ground, pad_x)
    tops[middle] = 0.0
    ridges = np.concatenate(
        (np.maximum.accumulate(tops[middle::-1])[:0:-1], np.maximum.accumulate(tops[middle:]))
    )
    period = max(1, int(model.rate / _DECISIONS_A_SECOND))
    turning = _MOST_TILT / model.turn_rate if model.turn_rate > 0.0 else 0.0
    spooling = 0.5 * model.h / model.level_step
    return Plan(
        ridges=ridges,
        pad_x=pad_x,
        pad_y=level + box.half_height,
        room=greater(0.5 * ((right - left) / 2.0 - box.half_width), 0.05),
        clearance=2.0 + box.radius + 2.0 * mission.limits.max_vertical_speed,
        sink=0.45 * mission.limits.max_vertical_speed,
        lag=max(0.5, turning, spooling, 1.5 * period / model.rate),
        period=period,
    )


def _chosen_pad(mission: LanderMission) -> tuple[float, float]:
    """The nearest pad, but for the one that the craft starts on. With none, the ground below."""
    x = mission.start.x
    pads = list(mission.pads)
    if mission.start.on_ground:
        pads = [(left, right) for left, right in pads if not left <= x <= right] or pads
    if not pads:
        return x - mission.craft.width - 1.0, x + mission.craft.width + 1.0
    return min(pads, key=lambda pad: max(pad[0] - x, x - pad[1]))


@kernel
def decide(
    model: Model, plan: Plan, ground: Ground, box: Box, row: tuple[float, ...]
) -> tuple[float, float]:
    """The throttle and attitude for a row of x, y, vx, vy, cos(angle) and fuel."""
    x, y, vx, vy, cos, fuel = row
    thrust, _ = burn(model, 1.0, fuel)
    stop = x + drift(model, plan, thrust, vx)
    ridge = greater(
        plan.ridges[segment_at(ground, lesser(x, stop) - box.radius)],
        plan.ridges[segment_at(ground, greater(x, stop) + box.radius)],
    )
    return guide(model, plan, thrust, ridge, plan.pad_x - x, y - plan.pad_y, vx, vy, cos)


@inlined
def drift(model: Model, plan: Plan, thrust: float, vx: float) -> float:
    """How far the craft will travel sideways before it can stop."""
    return vx * (plan.lag + abs(vx) / (2.0 * _sideways(model, thrust)))


@inlined
def guide(
    model: Model,
    plan: Plan,
    thrust: float,
    ridge: float,
    dx: float,
    height: float,
    vx: float,
    vy: float,
    cos: float,
) -> tuple[float, float]:
    """The throttle and attitude, from the way to the pad and the highest ground on that way."""
    gravity, lag = model.gravity, plan.lag
    sideways = _sideways(model, thrust)

    # Stay above the ridge until both the craft and its stopping point are over the pad.
    miss = greater(abs(dx), abs(dx - drift(model, plan, thrust, vx))) + 2.0 * lag * abs(vx)
    away = clamp(miss / plan.room - 1.0, 0.0, 1.0)
    above = height - away * (ridge + plan.clearance)

    spare = greater(thrust - gravity, 0.01)
    slowing = lesser(_BRAKING * spare, 2.0 * gravity + 0.002 * abs(above) + 0.5)
    slowing = slowing if above > 0.0 else 0.5 * gravity + 0.01
    speed, rate = _approach(abs(above), slowing, 0.5 * lag)
    wanted_vy = (-speed if above > 0.0 else speed) - (1.0 - away) * plan.sink
    up = gravity + (wanted_vy - vy) * 2.0 / lag - rate * vy

    # Below the ridge, climb before crossing.
    cleared = clamp(1.5 + 2.0 * above / plan.clearance, 0.0, 1.0)
    speed, rate = _approach(greater(abs(dx) - 0.2 * plan.room, 0.0), 0.7 * sideways, 2.5 * lag)
    wanted_vx = (speed if dx > 0.0 else -speed) * cleared
    across = clamp((wanted_vx - vx) / (1.2 * lag) - rate * vx * cleared, -sideways, sideways)

    # Height comes first: tilt only as far as leaves enough thrust to hold it.
    up = clamp(up, 0.0, thrust)
    left_over = sqrt(greater(thrust * thrust - up * up, 0.04 * thrust * thrust))
    across = clamp(across, -left_over, left_over)
    up = greater(up, lesser(abs(across), 0.95 * gravity))
    # Be upright by touchdown, with time to spare.
    seconds_left = height / greater(-vy, 0.01) - 2.0 * plan.period / model.rate
    tilt = clamp(0.5 * model.turn_rate * seconds_left + away * _MOST_TILT, 0.0, _MOST_TILT)
    attitude = clamp(bearing(across, greater(up, 0.5 * gravity)), -tilt, tilt)

    throttle = clamp(up / (cos * thrust), 0.0, 1.0) if cos * thrust > 0.3 * thrust else 0.0
    if throttle < 0.5 * model.min_throttle:
        throttle = 0.0
    # Whole steps, as on a digital stick: they take far less room in a flight file.
    return _stepped(throttle, 4096.0), _stepped(attitude, 64.0)


@inlined
def _sideways(model: Model, thrust: float) -> float:
    """The sideways acceleration that the craft can keep up without losing height."""
    gravity = model.gravity
    return clamp(sqrt(greater(thrust * thrust - gravity * gravity, 0.0)), 0.01, gravity + 0.05)


@inlined
def _approach(distance: float, slowing: float, lag: float) -> tuple[float, float]:
    """The speed that stops in `distance` after `lag` seconds, and its slope with distance."""
    coasting = slowing * lag
    root = sqrt(2.0 * slowing * distance + coasting * coasting)
    return root - coasting, slowing / root


@inlined
def _stepped(value: float, steps: float) -> float:
    size = floor(abs(value) * steps + 0.5) / steps
    return 0.0 - size if value < 0.0 else size
