"""The library of terms for a craft seen from the side, whichever columns its flights have."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from lander_cli.analysis.causes.law import Parameter, Steps, input_of
from lander_cli.flight.model import Flight
from lander_cli.missions.values import value_at
from lander_cli.model.settings import setting
from lander_cli.numerics.jit import Floats, Integers

STATE = ("x", "y", "vx", "vy", "angle", "spin", "fuel")
_COMMON = (
    Parameter("gravity", key="physics.gravity", unit="m/s²", uniform=True),
    Parameter("drag", key="physics.drag", unit="/s"),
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
    # The share of its thrust that the engine gives at the lightest touch of the throttle.
    Parameter("idle_thrust", "decoy", resembles="thrust", habit=True),
    Parameter("sideways_thrust", "decoy", default=1.0, resembles="thrust", habit=True),
    Parameter("vertical_drag", "decoy", resembles="drag"),
    Parameter("steady_turn", "decoy", habit=True),  # a spin that the flight has no column for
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
_TURNING = (Parameter("turn_rate", key="physics.turn_rate", unit="°/s"),)
_INERTIA = (
    Parameter("turn_accel", key="physics.turn_accel", unit="°/s²"),
    Parameter("spin_damping", key="physics.spin_damping", unit="/s"),
)
_STRAFE = (Parameter("side_accel", key="physics.side_accel", unit="m/s²"),)
_ROUND = (Parameter("radius", key="physics.radius", unit="m"),)
PARAMETERS = (*_SIMPLE_ENGINE, *_ROCKET, *_COMMON, *_TURNING, *_INERTIA, *_STRAFE, *_ROUND)
CONTROLS = ("throttle", "turn", "strafe")  # an engine's others get terms of their own
INTEGRATORS = {"explicit": 0.0, "trapezoid": 0.5, "semi-implicit": 1.0}


@dataclass(frozen=True)
class CraftLaw:
    columns: tuple[str, ...]
    controls: tuple[str, ...]
    rocket: bool
    round: bool
    air: bool
    speed_unit: str = "m/s"

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        inertia = "spin" in self.columns
        turning, *_ = rotation = _INERTIA if inertia else _TURNING
        own = [
            Parameter(f"{term.name} by {control}", unit=term.unit)
            for control in self._own_controls
            for term in (_SIMPLE_ENGINE[0], *_STRAFE, turning)
        ]
        optional = *_STRAFE * ("strafe" in self.controls), *_ROUND * self.round
        engine = _ROCKET if self.rocket else _SIMPLE_ENGINE
        every = *engine, *_COMMON, *rotation, *optional, *own
        return tuple(each._replace(unit=self._own_unit(each.unit)) for each in every)

    def _own_unit(self, unit: str) -> str:
        """Restate a unit for an engine whose speeds are not in m/s."""
        if (speed := self.speed_unit) == "m/s":
            return unit
        accel = f"{speed}²" if speed.endswith("/s") else f"{speed} per s"
        return {"m/s²": accel, "per m/s": f"per {speed}", "/m": "", "m": ""}.get(unit, unit)

    @cached_property
    def _own_controls(self) -> list[str]:
        return [name for name in self.controls if name not in CONTROLS]

    def constants(self, flight: Flight) -> dict[str, float]:
        mission = flight.mission
        constants = {
            "integrator": INTEGRATORS[mission.sim.integrator],
            "throttle_rate": setting(mission, "physics.throttle_rate", 1e300),
            "min_throttle": setting(mission, "rocket.min_throttle", 0.0),
        }
        mass = value_at(mission, "craft.mass")
        if self.rocket:
            constants["fuel_burn"] = 1.0 / setting(mission, "rocket.exhaust_speed")
            mass = setting(mission, "rocket.dry_mass") + setting(mission, "start.fuel")
        if self.air:  # the term is that at y = 0, and at the first mass
            air = setting(mission, "air")
            constants["quadratic_drag"] = 0.5 * air.density * air.drag_area / mass
            constants |= {"mass": mass, "scale_height": air.scale_height or inf}
            constants["ceiling"] = inf if air.ceiling is None else air.ceiling
        return constants

    def drive(self, flight: Flight) -> dict[str, Floats]:
        mission, count = flight.mission, len(flight)
        delay = min(int(mission.sim.frame_at(setting(mission, "faults.control_delay", 0))), count)
        drive = {
            input_of(name): np.concatenate((np.zeros(delay), flight.arrays[name][: count - delay]))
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
        fuelled: Any = np.ones(len(rows))
        if faults := setting(mission, "faults"):
            health[_during(flight, rows, "thrust_loss")] -= faults.thrust_loss
            health[_during(flight, rows, "engine_out")] = 0.0
            leak[_during(flight, rows, "fuel_leak")] = faults.fuel_leak
        if "fuel" in self.columns:
            # Programs differ in what they do in the step that empties the tank.
            left = frames["fuel"][rows] > 0.0
            free *= left == (frames["fuel"][rows + 1] > 0.0)
            health, leak, fuelled = health * left, leak * left, left * 1.0
        if setting(mission, "start.on_ground") and not mission.for_engine:
            height = frames["altitude"] if "altitude" in frames else frames["y"] - frames["y"][0]
            aloft = np.append(height > setting(mission, "craft.width") / 2.0, True)
            free *= rows >= aloft.argmax()
        wind = frames["wind"][rows] if "wind" in frames else np.zeros(len(rows))
        return {"health": health, "leak": leak, "fuelled": fuelled, "wind": wind, "free": free}

    def increments(self, values: Steps, steps: Steps, substeps: int) -> Steps:
        h = steps["dt"] * values["time_step"] / substeps
        start = {name: steps.get(name, 0.0) for name in STATE}
        moved: dict[str, Any] = dict.fromkeys(STATE, 0.0)
        level, most = steps["level"], steps["throttle_rate"] * steps["dt"] / substeps
        for _ in range(substeps):
            now = {name: start[name] + moved[name] for name in STATE}
            level = np.clip(steps["throttle"], level - most, level + most)
            spun, turned = self._rotation(values, steps, now, h)
            along, across, burnt = self._engines(values, steps, now, level, h)
            aim = np.radians(now["angle"] + values["turns_first"] * turned)
            sin, cos = np.sin(aim) * values["sideways_thrust"], np.cos(aim)
            ax = along * sin + across * cos + values["side_force"]
            ay = along * cos - across * sin + self._gravity(values, now["y"], now["vx"])
            now["fuel"] = now["fuel"] - burnt
            drag_x, drag_y = self._drag(values, steps, now, ax * h, ay * h)
            gains = self._travel(values, now, (ax - drag_x) * h, (ay - drag_y) * h, h)
            gains |= {"angle": turned, "spin": spun, "fuel": -burnt}
            moved = {name: moved[name] + gains[name] for name in STATE}
        return moved

    def _driven(self, term: str, control: str, values: Steps, steps: Steps) -> Any:
        """Return a term times its usual control, plus the like for each of an engine's own."""
        own = (values[f"{term} by {name}"] * steps[input_of(name)] for name in self._own_controls)
        return sum(own, values[term] * steps[control] if control in steps else 0.0)

    def _rotation(self, values: Steps, steps: Steps, now: Steps, h: Any) -> tuple[Any, Any]:
        """Return the change of spin and of angle in a substep."""
        if "spin" not in self.columns:
            return 0.0, (
                self._driven("turn_rate", "turn", values, steps) + values["steady_turn"]
            ) * h
        torque = self._driven("turn_accel", "turn", values, steps)
        spun = (torque - values["spin_damping"] * now["spin"]) * h
        horizon = np.degrees(now["vx"] / (values["radius"] + now["y"])) if self.round else 0.0
        return spun, (now["spin"] + values["integrator"] * spun - horizon) * h

    def _engines(self, values: Steps, steps: Steps, now: Steps, level: Any, h: Any) -> Any:
        """Return the acceleration along the craft and across it, and the fuel lost in a substep."""
        lit, level = level > 0.0, np.maximum(level, steps["min_throttle"])
        level = lit * (level + values["idle_thrust"] * (1.0 - level))
        full = values["thrust"] + values["thrust_by_height"] * now["y"]
        along = level * (full + values["thrust_by_throttle"] * level)
        along = (along + self._driven("thrust", "", values, steps)) * steps["health"]
        across = self._driven("side_accel", "strafe", values, steps) * steps["fuelled"]
        burnt, cost = along * values["fuel_burn"] * h, values["fuel_burn"] * h
        if self.rocket:
            mass = values["dry_mass"] + now["fuel"]
            along, cost = along / (mass - values["burns_first"] * burnt), cost * (mass - burnt)
        return along, across, burnt + abs(across) * cost + steps["leak"] * h

    def _gravity(self, values: Steps, y: Any, vx: Any) -> Any:
        gravity = values["gravity"] + values["gravity_by_height"] * y
        if not self.round:
            return -gravity
        distance = values["radius"] + y
        return vx * vx / distance - gravity * np.square(values["radius"] / distance)

    def _drag(self, values: Steps, steps: Steps, now: Steps, *gains: Any) -> tuple[Any, Any]:
        ux = now["vx"] - steps["wind"] + values["drags_last"] * gains[0]
        uy = now["vy"] + values["drags_last"] * gains[1]
        speed, quadratic = np.sqrt(ux * ux + uy * uy), values["quadratic_drag"]
        if self.air:
            density = np.exp(-now["y"] / steps["scale_height"]) * (now["y"] <= steps["ceiling"])
            lightness = steps["mass"] / (values["dry_mass"] + now["fuel"]) if self.rocket else 1.0
            quadratic = quadratic * density * lightness
        across, down = (
            values["drag"] + quadratic * (speed + values["drags_each_axis"] * (abs(u) - speed))
            for u in (ux, uy)
        )
        return across * ux, (down + values["vertical_drag"]) * uy

    def _travel(self, values: Steps, now: Steps, dvx: Any, dvy: Any, h: Any) -> dict[str, Any]:
        """Return the changes of position and velocity, given what the forces add in a substep."""
        new = values["integrator"]
        dx, dy = (now["vx"] + new * dvx) * h, (now["vy"] + new * dvy) * h
        if self.round:  # angular momentum is kept, and x is measured along the surface
            start, end = (values["radius"] + now["y"] + rise for rise in (0.0, dy))
            vx = now["vx"] + (dvx := (dvx * start - now["vx"] * dy) / end)
            dx = values["radius"] * h * (new * vx / end + (1.0 - new) * now["vx"] / start)
            pull = self._gravity(values, now["y"], now["vx"])
            dvy = dvy + (1.0 - new) * h * (self._gravity(values, now["y"] + dy, vx) - pull)
        return {"x": dx * values["x_scale"], "y": dy * values["y_scale"], "vx": dvx, "vy": dvy}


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
