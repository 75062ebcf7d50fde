"""The library of terms for a craft seen from the side, whichever columns its flights have."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.gate.causes.law import Parameter, Steps
from lander_cli.kinds.settings import setting
from lander_cli.numerics.jit import Floats, Integers

STATE = ("x", "y", "vx", "vy", "angle", "spin", "fuel")
_COMMON = (
    Parameter("gravity", key="physics.gravity", unit="m/s²", uniform=True),
    Parameter("turn_rate", key="physics.turn_rate", unit="°/s"),
    Parameter("drag", unit="/s"),
    Parameter("quadratic_drag", unit="/m"),
    Parameter("side_force", unit="m/s²", uniform=True),
    Parameter("time_step", unit="frames", default=1.0),
    # The share of a step's change of velocity that the position already moves by.
    Parameter("integrator", key="sim.integrator"),
    Parameter("turns_first", "form", default=1.0),  # thrust acts at the new angle, or the old
    Parameter("drags_last", "form"),  # drag acts on the new velocity, or the old
    Parameter("drags_each_axis", "form"),  # quadratic drag goes by each component, or the speed
    Parameter("gravity_by_height", "decoy", resembles="gravity"),
    Parameter("thrust_by_height", "decoy", resembles="thrust"),
    Parameter("thrust_by_throttle", "decoy", resembles="thrust"),
    Parameter("sideways_thrust", "decoy", default=1.0, resembles="thrust"),
    Parameter("vertical_drag", "decoy", resembles="drag"),
    Parameter("x_scale", "decoy", default=1.0),
    Parameter("y_scale", "decoy", default=1.0),
)
_SIMPLE_ENGINE = (
    Parameter("thrust", key="physics.max_accel", unit="m/s²"),
    Parameter("fuel_burn", key="physics.fuel_per_dv", unit="per m/s"),
)
_ROCKET = (
    Parameter("thrust", key="rocket.max_thrust", unit="N"),
    Parameter("fuel_burn", unit="kg/(N s)"),
    Parameter("dry_mass", key="rocket.dry_mass", unit="kg"),
    Parameter("burns_first", "form", default=0.5),  # the share of a step's fuel that is gone
)
PARAMETERS = (*_SIMPLE_ENGINE, *_ROCKET, *_COMMON)
INTEGRATORS = {"explicit": 0.0, "trapezoid": 0.5, "semi-implicit": 1.0}


@dataclass(frozen=True)
class CraftLaw:
    columns: tuple[str, ...]
    controls: tuple[str, ...]
    rocket: bool

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*(_ROCKET if self.rocket else _SIMPLE_ENGINE), *_COMMON)

    def constants(self, flight: Flight) -> dict[str, float]:
        mission = flight.mission
        constants = {
            "integrator": INTEGRATORS[mission.sim.integrator],
            "throttle_rate": setting(mission, "physics.throttle_rate", 1e300),
            "min_throttle": setting(mission, "rocket.min_throttle", 0.0),
        }
        if self.rocket:
            constants["fuel_burn"] = 1.0 / setting(mission, "rocket.exhaust_speed")
        return constants

    def drive(self, flight: Flight) -> dict[str, Floats]:
        mission, count = flight.mission, len(flight)
        delay = min(int(mission.sim.frame_at(setting(mission, "faults.control_delay", 0))), count)
        drive = {
            name: np.concatenate((np.zeros(delay), flight.arrays[name][: count - delay]))
            for name in self.controls
        }
        if (stuck := setting(mission, "faults.stuck_turn")) is not None and "turn" in drive:
            drive["turn"][_during(flight, np.arange(count), "stuck_turn")] = stuck
        rate = setting(mission, "physics.throttle_rate")
        drive["level"] = drive.setdefault("throttle", np.zeros(count))
        if rate is not None:
            drive["level"] = _levels(drive["throttle"], rate / mission.sim.rate)
        return drive

    def conditions(self, flight: Flight, rows: Integers) -> dict[str, Floats]:
        mission, frames = flight.mission, flight.arrays
        health, leak, free = np.ones(len(rows)), np.zeros(len(rows)), np.ones(len(rows))
        if faults := setting(mission, "faults"):
            health[_during(flight, rows, "thrust_loss")] -= faults.thrust_loss
            health[_during(flight, rows, "engine_out")] = 0.0
            leak[_during(flight, rows, "fuel_leak")] = faults.fuel_leak
        if "fuel" in self.columns:
            # Programs differ in what they do in the step that empties the tank.
            left = frames["fuel"][rows] > 0.0
            free *= left == (frames["fuel"][rows + 1] > 0.0)
            health, leak = health * left, leak * left
        if setting(mission, "start.on_ground"):
            height = frames["altitude"] if "altitude" in frames else frames["y"] - frames["y"][0]
            aloft = np.append(height > setting(mission, "craft.width") / 2.0, True)
            free *= rows >= aloft.argmax()
        return {"health": health, "leak": leak, "free": free}

    def increments(self, values: Steps, steps: Steps, substeps: int) -> Steps:
        h = steps["dt"] * values["time_step"] / substeps
        start = {name: steps.get(name, 0.0) for name in STATE}
        moved: dict[str, Any] = dict.fromkeys(STATE, 0.0)
        level, most = steps["level"], steps["throttle_rate"] * steps["dt"] / substeps
        for _ in range(substeps):
            now = {name: start[name] + moved[name] for name in STATE}
            turned = steps.get("turn", 0.0) * values["turn_rate"] * h
            level = np.clip(steps["throttle"], level - most, level + most)
            accel, burnt = self._engine(values, steps, now, level, h)
            aim = np.radians(now["angle"] + values["turns_first"] * turned)
            ax = accel * np.sin(aim) * values["sideways_thrust"] + values["side_force"]
            ay = accel * np.cos(aim) - values["gravity"] - values["gravity_by_height"] * now["y"]
            ahead = values["drags_last"] * h
            drag_x, drag_y = _drag(values, now["vx"] + ax * ahead, now["vy"] + ay * ahead)
            for axis, gain in (("x", (ax - drag_x) * h), ("y", (ay - drag_y) * h)):
                velocity = now[f"v{axis}"] + values["integrator"] * gain
                moved[axis] = moved[axis] + velocity * h * values[f"{axis}_scale"]
                moved[f"v{axis}"] = moved[f"v{axis}"] + gain
            moved["angle"] = moved["angle"] + turned
            moved["fuel"] = moved["fuel"] - burnt - steps["leak"] * h
        return moved

    def _engine(self, values: Steps, steps: Steps, now: Steps, level: Any, h: Any) -> Any:
        """Return the engine's acceleration, and the fuel that it burns in a substep."""
        level = np.where(level > 0.0, np.maximum(level, steps["min_throttle"]), 0.0)
        full = values["thrust"] + values["thrust_by_height"] * now["y"]
        push = level * steps["health"] * (full + values["thrust_by_throttle"] * level)
        burnt = push * values["fuel_burn"] * h
        if self.rocket:
            push = push / (values["dry_mass"] + now["fuel"] - values["burns_first"] * burnt)
        return push, burnt


def _drag(values: Steps, vx: Any, vy: Any) -> tuple[Any, Any]:
    speed, apart = np.sqrt(vx * vx + vy * vy), values["drags_each_axis"]
    across, down = (
        values["drag"] + values["quadratic_drag"] * (speed + apart * (abs(v) - speed))
        for v in (vx, vy)
    )
    return across * vx, (down + values["vertical_drag"]) * vy


def _during(flight: Flight, rows: Integers, fault: str) -> Any:
    """Whether a fault is in force in each of these rows."""
    faults, sim = setting(flight.mission, "faults"), flight.mission.sim
    start, lasting = getattr(faults, f"{fault}_at"), getattr(faults, f"{fault}_for", None)
    first = inf if start is None else sim.frame_at(start)
    last = inf if start is None or lasting is None else sim.frame_at(start + lasting)
    return (rows >= first) & (rows < last)


def _levels(throttle: Floats, most: float) -> Floats:
    """Return the level of a slow engine at the start of each frame."""
    level, levels = 0.0, []
    for wanted in throttle.tolist():
        levels.append(level)
        level = level + most if wanted > level + most else max(wanted, level - most)
    return np.array(levels)
