"""The built-in driver: it aims at the next waypoint, or past whatever is in the way, as fast as
the corners ahead allow. It has no memory, so it can take over a drive at any frame."""

from collections.abc import Sequence
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.angles import RADIAN, bearing, sincos, wrap
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.rover.course import Course, clearance, length, surface_at
from lander_cli.physics.rover.dynamics import (
    Car,
    CarControls,
    CarModel,
    friction_at,
    grip_of,
    speed_for_radius,
    split,
    turn_limit,
)
from lander_cli.physics.rover.obstacle_avoidance import Viewpoint, clear_turn, way_round
from lander_cli.physics.rover.settings import RoverMission

_DECISIONS = 1.5  # in the time that the steering takes to respond
_FEWEST_DECISIONS = 6.0  # a second
_STEERING, _PEDALS = 4.0, 4.0  # per second: how fast an error of heading, or of speed, is closed
_BRAKES_PLANNED = 0.6  # the share of the brakes that it counts on
_FINISH_SHARE = 0.7  # of limits.max_speed
_ROUNDING = 0.001  # metres; more than it can move a distance
_PEAK_SHARE = 0.9  # of limits.max_peak_speed
_SLIDING = CarControls(0.0, 1.0, 0.0, 0.0)  # the pedals under which it reckons its grip
_WIDER = 1.2  # than its steering alone would make it, a turn is taken to be


class DrivePlan(NamedTuple):
    speeds: Floats  # the most at which to reach each waypoint
    period: int  # frames between decisions
    pace: float
    margin: float
    handbrake_angle: float
    top_speed: float


def driver_settings_of(mission: RoverMission) -> tuple[float, ...]:
    """Return the last arguments of `plan_for`. Where the mission holds arrays, so do they."""
    driver, limits = mission.driver, mission.limits
    top = inf if limits.max_peak_speed is None else _PEAK_SHARE * limits.max_peak_speed
    finish = inf if limits.max_speed is None else _FINISH_SHARE * limits.max_speed
    return driver.pace, driver.margin, driver.handbrake_angle, top, finish


def plan_for(
    model: CarModel, course: Course, start: Sequence[float], habits: Sequence[float]
) -> DrivePlan:
    period = max(1, int(model.rate / max(_DECISIONS * model.turn_damping, _FEWEST_DECISIONS)))
    pace, margin, handbrake_angle, top, finish = habits
    plan = DrivePlan(np.empty(len(course.waypoints)), period, pace, margin, handbrake_angle, top)
    _plan_speeds(model, course, plan, start[0], start[1], finish)
    return plan


@Entry
def _plan_speeds(
    model: CarModel, course: Course, plan: DrivePlan, start_x: float, start_y: float, finish: float
) -> None:
    """Plan the speed at each waypoint, from the finish backwards, leaving room to brake for the
    next.
    """
    points = course.waypoints
    for index in range(len(points)):
        plan.speeds[index] = finish
    for index in range(len(points) - 2, -1, -1):
        x, y, radius = points[index, 0], points[index, 1], points[index, 2]
        from_x = points[index - 1, 0] if index else start_x
        from_y = points[index - 1, 1] if index else start_y
        right, up = points[index + 1, 0] - x, points[index + 1, 1] - y
        corner = wrap(bearing(right, up) - bearing(x - from_x, y - from_y))
        traction, _, _ = surface_at(model, course, x, y)
        run = length(right, up) - points[index + 1, 2]
        gap = clearance(course, model.radius, x, y, model.turn_radius + radius)
        room = clamp(gap - model.turn_radius, 0.0, radius)
        plan.speeds[index] = lesser(
            _corner_speed(model, plan, corner, room, traction),
            _speed_before(model, plan.speeds[index + 1], run, traction),
        )


@inlined
def guide(
    model: CarModel,
    course: Course,
    plan: DrivePlan,
    car: Car,
    x: float,
    y: float,
    reached: int,
    traction: float,
    drag: float,
    free: float,
) -> CarControls:
    """Return the controls. `free` is a distance within which the car is known to strike nothing."""
    right, up = course.waypoints[reached, 0] - x, course.waypoints[reached, 1] - y
    radius, speed = course.waypoints[reached, 2], length(car.vx, car.vy)
    run = greater(length(right, up) - radius, 0.0)
    view = Viewpoint(x, y, car.heading, model.radius + plan.margin)
    error = wrap(way_round(course, view, bearing(right, up), run) - car.heading)

    steadiest = model.rate / (2.0 * plan.period)  # a higher gain would overshoot
    eagerness = lesser(_PEDALS, steadiest)
    lag = speed / eagerness  # the metres by which the speed follows what is asked of it
    widest = _widest_turn(car, right, up, radius / 2.0) / _WIDER
    wanted = lesser(
        _corner_speed(model, plan, error, radius, traction),
        _speed_before(model, plan.speeds[reached], run - lag, traction),
    )
    wanted = lesser(wanted, speed_for_radius(model, greater(widest, model.turn_radius)))
    wanted = lesser(wanted, plan.top_speed)
    if widest < model.turn_radius:
        error = 0.0  # the waypoint is inside the turning circle: run on, and come back to it

    view = Viewpoint(x, y, car.heading, model.radius + plan.margin / 3.0)
    drift = speed / greater(grip_of(model, _SLIDING, traction, 1.0), 0.01)
    error, clear = _safe_turn(model, course, view, error, speed, drift, free)
    if clear < inf:
        crawl = speed_for_radius(model, model.turn_radius) / 2.0
        wanted = lesser(wanted, _speed_before(model, crawl, clear / 2.0 - lag, traction))

    sliding = abs(error) > plan.handbrake_angle and speed > 0.5 * wanted and clear == inf
    handbrake = 1.0 if sliding else 0.0
    limit = turn_limit(model, speed, split(car.vx, car.vy, car.sin, car.cos)[0], handbrake)
    quickness = lesser(_STEERING, lesser(model.turn_damping / 2.0, steadiest))
    steer = _share_of(quickness * error, limit)
    accel = eagerness * (wanted - speed) + friction_at(model, speed) + (model.drag + drag) * speed
    if accel > 0.0:
        return CarControls(_share_of(accel, model.max_accel), 0.0, steer, handbrake)
    return CarControls(0.0, _share_of(0.0 - accel, model.braking * traction), steer, handbrake)


@inlined
def _widest_turn(car: Car, right: float, up: float, near: float) -> float:
    """Return the radius of the widest turn that passes this near to a point."""
    aside = abs(split(right, up, car.sin, car.cos)[1])
    return (right * right + up * up - near * near) / (2.0 * (aside - near)) if aside > near else inf


@inlined
def _safe_turn(
    model: CarModel,
    course: Course,
    view: Viewpoint,
    angle: float,
    speed: float,
    drift: float,
    free: float,
) -> tuple[float, float]:
    """Return the turn to make, and the metres of it that are clear.

    It is `angle`, unless even the tightest turn that way would strike something. The car slides
    `drift` metres wide.
    """
    tightest = _WIDER * model.turn_radius
    present = greater(tightest, _WIDER * speed / (turn_limit(model, speed, inf, 0.0) * RADIAN))
    arc = (present + drift) * abs(angle) * RADIAN
    known = free - (view.berth - model.radius) - _ROUNDING
    if known > arc or clearance(course, view.berth, view.x, view.y, arc) > arc:
        return angle, inf
    clear = lesser(
        clear_turn(course, view, angle, present), clear_turn(course, view, angle, present + drift)
    )
    best = inf if clear == inf else clear_turn(course, view, angle, tightest)
    if best == inf:
        return angle, clear
    other = angle - 360.0 if angle > 0.0 else angle + 360.0
    return (other if clear_turn(course, view, other, tightest) > best else angle), 0.0


@inlined
def _corner_speed(
    model: CarModel, plan: DrivePlan, corner: float, room: float, traction: float
) -> float:
    """Return the speed at which turning through this angle swings the car out by about `room`."""
    swing = 1.0 - sincos(corner)[1]
    radius = model.turn_radius + room / greater(swing, 1e-6)
    if abs(corner) > plan.handbrake_angle:
        radius *= 1.0 + model.handbrake_turn
    return plan.pace * speed_for_radius(model, radius * sqrt(clamp(traction, 0.01, 1.0)))


@inlined
def _speed_before(model: CarModel, speed: float, run: float, traction: float) -> float:
    """Return the speed from which the car brakes to `speed` in `run` metres."""
    braking = greater(_BRAKES_PLANNED * model.braking * traction, 0.01)
    return sqrt(speed * speed + 2.0 * braking * greater(run, 0.0))


@inlined
def _share_of(wanted: float, most: float) -> float:
    """Return a control's position, from -1 to 1."""
    return clamp(wanted / most, -1.0, 1.0) if most > 0.0 else 0.0
