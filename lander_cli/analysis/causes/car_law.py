"""The library of terms for a car seen from above: one for each key of the rover's `[physics]`."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from lander_cli.analysis.causes.law import Parameter, Steps
from lander_cli.flight.model import Flight
from lander_cli.model.settings import setting
from lander_cli.numerics.jit import Floats, Integers

STATE = ("x", "y", "vx", "vy", "heading", "yaw_rate", "slip")
CONTROLS = ("throttle", "brake", "steer", "handbrake")
_UNITS = {
    "m/s²": "braking handbraking friction",
    "m/s": "friction_fade turn_fade slip_fade",
    "/s": "drag turn_damping grip slip_decay",
    "°/s": "turn_rate",
    "m": "turn_radius",
    "/m": "slip_gain",
    "": "reverse handbrake_turn throttle_grip_loss brake_grip_loss handbrake_grip_loss "
    "wet_grip_loss slip_grip_loss",
}
PARAMETERS = (
    Parameter("thrust", key="physics.max_accel", unit="m/s²"),
    *(
        Parameter(name, key=f"physics.{name}", unit=unit)
        for unit, names in _UNITS.items()
        for name in names.split()
    ),
    Parameter("quadratic_drag", unit="/m"),
    Parameter("time_step", unit="frames", default=1.0),
    Parameter("integrator", default=1.0),
    Parameter("thrust_by_speed", "decoy", resembles="thrust"),
)


@dataclass(frozen=True)
class CarLaw:
    columns: tuple[str, ...] = STATE
    controls: tuple[str, ...] = CONTROLS
    parameters: tuple[Parameter, ...] = PARAMETERS

    def constants(self, flight: Flight) -> dict[str, float]:
        return {"wetness": setting(flight.mission, "weather.wetness")}

    def drive(self, flight: Flight) -> dict[str, Floats]:
        return {name: flight.arrays[name] for name in CONTROLS}

    def conditions(self, flight: Flight, rows: Integers) -> dict[str, Floats]:
        ends = np.concatenate((rows, rows + 1))
        places = flight.arrays["x"][ends] + 1j * flight.arrays["y"][ends]
        ground = setting(flight.mission, "ground")
        under = np.tile([ground.grip, ground.drag], (len(ends), 1))
        for surface in setting(flight.mission, "surface"):
            under[_covers(surface, places)] = surface.grip, surface.drag
        start, end = np.split(under, 2)
        free = (start == end).all(axis=1) | (flight.mission.sim.substeps == 1)
        return {"traction": start[:, 0], "surface_drag": start[:, 1], "free": free * 1.0}

    def increments(self, values: Steps, steps: Steps, substeps: int) -> Steps:
        """Vectors are complex numbers here: x + iy."""
        h = steps["dt"] * values["time_step"] / substeps
        throttle, brake, steer, handbrake = (steps[name] for name in CONTROLS)
        traction = steps["traction"] * (1.0 - values["wet_grip_loss"] * steps["wetness"])
        braking = (brake * values["braking"] + handbrake * values["handbraking"]) * traction
        grip = values["grip"] * traction * h
        for pedal in ("throttle", "brake", "handbrake"):
            grip = grip * (1.0 - values[f"{pedal}_grip_loss"] * abs(steps[pedal]))
        pedal = throttle * np.where(throttle < 0.0, values["reverse"], 1.0) * h

        first = velocity = steps["vx"] + 1j * steps["vy"]
        yaw_rate, slip = steps["yaw_rate"], steps["slip"]
        moved: Any = 0.0
        turned: Any = 0.0
        for _ in range(substeps):
            nose, old = _nose(steps["heading"] + turned), velocity
            velocity = old + nose * pedal * (
                values["thrust"] + values["thrust_by_speed"] * abs(old)
            )
            velocity = _slowed(values, velocity, braking, steps["surface_drag"], h)
            yaw_rate = _steered(values, old, nose, yaw_rate, steer, handbrake, h) * (velocity != 0)
            turned = turned + yaw_rate * h

            right = -1j * _nose(steps["heading"] + turned)
            sideways, hold = (velocity / right).real, grip * (1.0 - values["slip_grip_loss"] * slip)
            velocity = velocity - right * sideways * hold / (1.0 + hold)
            slip = _slipped(values, slip, abs(sideways / (1.0 + hold)), h)
            moved = moved + (old + values["integrator"] * (velocity - old)) * h
        gained = velocity - first
        changes = yaw_rate - steps["yaw_rate"], slip - steps["slip"]
        parts = moved.real, moved.imag, gained.real, gained.imag, turned, *changes
        return dict(zip(STATE, parts, strict=True))


def _nose(heading: Any) -> Any:
    return 1j * np.exp(-1j * np.radians(heading))


def _slowed(values: Steps, velocity: Any, braking: Any, surface_drag: Any, h: Any) -> Any:
    speed = abs(velocity)
    friction = values["friction"] * np.exp(-speed / values["friction_fade"])
    left = np.maximum(speed - (braking + friction) * h, 0.0)
    drag = values["drag"] + surface_drag + values["quadratic_drag"] * speed
    return velocity * (left / (np.maximum(speed, 1e-300) * (1.0 + drag * h)))


def _steered(
    values: Steps, velocity: Any, nose: Any, yaw_rate: Any, steer: Any, handbrake: Any, h: Any
) -> Any:
    forward, fade = (velocity / nose).real, values["turn_fade"]
    loose = values["turn_rate"] * (1.0 + values["handbrake_turn"] * handbrake)
    by_radius = np.degrees(abs(forward) / values["turn_radius"])
    limit = np.minimum(loose * fade / (fade + abs(velocity)), by_radius)
    wanted, damping = steer * limit * np.sign(forward), values["turn_damping"] * h
    return np.clip((yaw_rate + wanted * damping) / (1.0 + damping), -limit, limit)


def _slipped(values: Steps, slip: Any, sideways: Any, h: Any) -> Any:
    growth = values["slip_gain"] * h * sideways
    decay = values["slip_decay"] * h * values["slip_fade"] / (values["slip_fade"] + sideways)
    return (slip + growth) / (1.0 + growth + decay)


def _covers(surface: Any, places: Any) -> Any:
    """Whether a rectangle, a circle or a road covers each place."""
    if surface.region:
        left, bottom, right, top = surface.region
        x, y = places.real, places.imag
        return (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    if not surface.points:
        return abs(places - complex(surface.x, surface.y)) <= surface.radius
    starts, ends = np.array(list(pairwise(complex(*p) for p in surface.points))).T[:, :, None]
    along = ((places - starts) / np.where(ends == starts, 1.0, ends - starts)).real
    nearest = starts + np.clip(along, 0.0, 1.0) * (ends - starts)
    return (abs(places - nearest) <= surface.width / 2.0).any(axis=0)
