"""One substep of the car. docs/rover.md gives the equations.

Whatever decays is divided by `1 + rate × h`, which is stable for any step and has the steady
state of the differential equation.
"""

from math import sqrt
from typing import NamedTuple

from lander_cli.numerics.angles import RADIAN, sincos, wrap
from lander_cli.numerics.exponential import exp
from lander_cli.numerics.jit import inlined
from lander_cli.numerics.scalars import clamp, lesser
from lander_cli.physics.rover.settings import RoverMission

# A decay ends here, rather than crawling on through the slow subnormal numbers.
_NEGLIGIBLE = 1e-12


class CarModel(NamedTuple):
    """Every field is a float, so that a sweep can hold them in one table."""

    rate: float
    substeps: float
    h: float
    radius: float
    ground_grip: float
    ground_drag: float
    weather: float  # the share of grip that it leaves
    max_accel: float
    reverse: float
    braking: float
    handbraking: float
    friction: float
    friction_fade: float
    drag: float
    turn_radius: float
    turn_rate: float
    turn_fade: float
    turn_damping: float
    handbrake_turn: float
    grip: float
    throttle_grip_loss: float
    brake_grip_loss: float
    handbrake_grip_loss: float
    slip_grip_loss: float
    slip_gain: float
    slip_decay: float
    slip_fade: float


class Car(NamedTuple):
    vx: float
    vy: float
    heading: float
    sin: float
    cos: float
    yaw_rate: float
    slip: float


class CarControls(NamedTuple):
    throttle: float
    brake: float
    steer: float
    handbrake: float


def model_of(mission: RoverMission) -> CarModel:
    """Read the parameters. Where the mission holds an array for a key, so does the field."""
    sim, physics = mission.sim, dict(mission.physics)
    return CarModel(
        rate=sim.rate,
        substeps=float(sim.substeps),
        h=1.0 / (sim.rate * sim.substeps),
        radius=mission.craft.radius,
        ground_grip=mission.ground.grip,
        ground_drag=mission.ground.drag,
        weather=1.0 - physics.pop("wet_grip_loss") * mission.weather.wetness,
        **physics,
    )


@inlined
def integrate_substep(
    model: CarModel, car: Car, controls: CarControls, traction: float, drag: float
) -> Car:
    """Return the car one substep later, on a surface with this traction and this extra drag.

    Steering goes by the velocity before the substep, and a constant is inverted before it meets a
    variable. The CPU can then overlap the parts, where one long chain would keep it waiting.
    """
    throttle, brake, steer, handbrake = controls
    h = model.h
    push = throttle * model.max_accel * (model.reverse if throttle < 0.0 else 1.0) * h
    vx, vy = car.vx + push * car.sin, car.vy + push * car.cos

    speed = sqrt(vx * vx + vy * vy)
    braking = (brake * model.braking + handbrake * model.handbraking) * traction
    left = speed - (braking + friction_at(model, speed)) * h
    if not left > _NEGLIGIBLE:
        return Car(0.0, 0.0, car.heading, car.sin, car.cos, 0.0, slip_after(model, car.slip, 0.0))
    kept = left * (1.0 / (speed * (1.0 + (model.drag + drag) * h)))
    vx, vy = vx * kept, vy * kept

    forward, _ = split(car.vx, car.vy, car.sin, car.cos)
    limit = turn_limit(model, sqrt(car.vx * car.vx + car.vy * car.vy), forward, handbrake)
    wanted, damping = steer * (limit if forward > 0.0 else -limit), model.turn_damping * h
    yaw_rate = (car.yaw_rate + wanted * damping) * (1.0 / (1.0 + damping))
    yaw_rate = _settled(clamp(yaw_rate, -limit, limit))
    heading = wrap(car.heading + yaw_rate * h)
    sin, cos = sincos(heading)

    _, sideways = split(vx, vy, sin, cos)
    grip = grip_of(model, controls, traction, car.slip) * h
    lost = sideways * (grip / (1.0 + grip))
    slip = slip_after(model, car.slip, sideways - lost)
    return Car(vx - lost * cos, vy + lost * sin, heading, sin, cos, yaw_rate, slip)


@inlined
def split(vx: float, vy: float, sin: float, cos: float) -> tuple[float, float]:
    """Return a vector's parts along a heading, and to the right of it."""
    return vx * sin + vy * cos, vx * cos - vy * sin


@inlined
def friction_at(model: CarModel, speed: float) -> float:
    return model.friction * exp(speed * (-1.0 / model.friction_fade))


@inlined
def turn_limit(model: CarModel, speed: float, forward: float, handbrake: float) -> float:
    """Return the fastest that the car can turn, in degrees a second."""
    loose = model.turn_rate * (1.0 + model.handbrake_turn * handbrake)
    by_speed = loose * model.turn_fade / (model.turn_fade + speed)
    return lesser(by_speed, abs(forward) * (1.0 / (model.turn_radius * RADIAN)))


@inlined
def speed_for_radius(model: CarModel, radius: float) -> float:
    """Return the speed at which the falling `turn_limit` just holds a circle."""
    fade = model.turn_fade
    return (sqrt(fade * fade + 4.0 * fade * radius * model.turn_rate * RADIAN) - fade) / 2.0


@inlined
def grip_of(model: CarModel, controls: CarControls, traction: float, slip: float) -> float:
    """Return the rate, per second, at which the tyres take away sideways speed."""
    pedals = (
        (1.0 - model.throttle_grip_loss * abs(controls.throttle))
        * (1.0 - model.brake_grip_loss * controls.brake)
        * (1.0 - model.handbrake_grip_loss * controls.handbrake)
    )
    return model.grip * traction * pedals * (1.0 - model.slip_grip_loss * slip)


@inlined
def slip_after(model: CarModel, slip: float, sideways: float) -> float:
    """Return the accumulator, which stays within 0 and 1, after a substep of sliding at this
    speed.
    """
    growth = model.slip_gain * model.h * abs(sideways)
    decay = model.slip_decay * model.h * model.slip_fade / (model.slip_fade + abs(sideways))
    return _settled((slip + growth) / (1.0 + growth + decay))


@inlined
def _settled(value: float) -> float:
    return value if abs(value) > _NEGLIGIBLE else 0.0
