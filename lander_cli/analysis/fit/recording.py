"""A recorded flight, as `fit` holds a simulation against it."""

from collections.abc import Collection, Mapping
from copy import copy
from typing import Any

import numpy as np

from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.errors import LanderError, quoted
from lander_cli.flight.engine_kind import shared_with
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import engine_ground
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.model.schema import CONTACT, Column, Frames
from lander_cli.model.settings import Mission, setting
from lander_cli.numerics.jit import Floats
from lander_cli.physics import kind_for
from lander_cli.physics.kind import Kind
from lander_cli.telemetry.noise import noise_of

_MOST_ROWS, _FEWEST_ROWS = 400, 8
_NOISIEST_ANGLE = 1.0  # degrees; in a slow log, manoeuvres look like more
_RATES = {"x": "vx", "y": "vy", "altitude": "vy"}
# For a control, the columns from which it can be derived.
_SOURCES = {"throttle": ("x", "y", "vx", "vy", "altitude"), "turn": ("angle", "spin")}


class Recording:
    """The measured columns of a flight, at up to 400 of its rows.

    Attributes:
        foreign: Whether another program made it, so that its mission may not describe it.
        values: Each column's readings, without its gaps.
        starts: The keys of `[start]` that its rows may correct, with the first guess of each.
        moved: Whether its first row plainly differs from its mission's start.
        circular: The columns that its controls were derived from.
    """

    def __init__(self, flight: Flight, label: str, mission: Mission, fixed: Collection[str]):
        """`mission` is the one to fly, in which the keys `fixed` are given or fitted."""
        self.flight, self.label, self.kind = flight, label, kind_for(mission)
        frames, origin = flight.arrays, flight.origin
        self.foreign = origin.source == "import" or origin.engine is not None
        _check_controls(flight, self.kind, label)
        shared = _states(flight, self.kind)
        self.columns, count = _measured(flight, shared), _rows_flown(flight, mission)
        rows = np.unique(np.linspace(0, max(count - 1, 0), _MOST_ROWS).round().astype(int))
        self._rows = {c.name: np.flatnonzero(np.isfinite(frames[c.name][rows])) for c in shared}
        self.columns = [column for column in self.columns if len(self._rows[column.name]) >= 3]
        if not self.columns:
            raise LanderError("has too few measurements to fit", label, "Give a longer flight.")
        self.times = frames["t"][rows] - frames["t"][0]
        self.values = {
            c.name: _continuous(c, frames[c.name])[rows[self._rows[c.name]]] for c in self.columns
        }
        self.controls = _controls(flight, self.kind)
        self._angle_noise = _angle_noise(frames["t"][1:], self.controls.get("attitude"))
        self.circular = {name for control in origin.derived for name in _SOURCES.get(control, ())}
        self.mission = _on_its_ground(flight, mission, fixed)
        self.starts: dict[str, float] = {}
        self.moved = False
        if self.foreign and not getattr(start := setting(mission, "start"), "on_ground", False):
            unusable = {*fixed, *self.kind.ineffective_keys(mission)}
            for name, own in start:
                if name in self._rows and (key := f"start.{name}") not in unusable:
                    self.starts[key] = _first_value(frames[name], own)
                    self.moved |= self.starts[key] != own

    def a_row_earlier(self) -> "Recording":
        """Return an import as it reads if each row holds the controls which led to it."""
        frames, origin = self.flight.arrays, self.flight.origin
        logged = (self.controls.keys() & frames.keys()) - {*origin.derived}
        earlier = {name: frames[name][1:] for name in logged}
        same = (np.array_equal(earlier[n], self.controls[n], equal_nan=True) for n in logged)
        if origin.source != "import" or all(same):
            return self
        moved = copy(self)
        moved.controls = self.controls | earlier
        return moved

    def shaken(self, draw: np.random.Generator) -> "Recording":
        """If it is steered to a noisy angle, return it with as much noise again."""
        if not self._angle_noise:
            return self
        shaken, angles = copy(self), draw.normal(self.controls["attitude"], self._angle_noise)
        shaken.controls = self.controls | {"attitude": angles}
        return shaken

    def errors(self, settings: Mapping[str, float], share: float) -> dict[str, Floats]:
        """Return simulated less recorded values, over this share of the flight."""
        times = self.times[: max(round(share * len(self.times)), _FEWEST_ROWS)]
        # One value may leave another key without effect, which is no reason to refuse it here.
        mission = change_mission(self.mission, Overrides(settings), dict.fromkeys(settings, ""))
        frames = self._simulated(mission, times[-1])
        errors = {}
        for column in self.columns:
            name, rows = column.name, self._rows[column.name]
            when = times[rows[rows < len(times)]]
            values = np.interp(when, frames["t"], _continuous(column, frames[name]))
            # After an early end the craft coasts on, so that the errors still point the way.
            if name in _RATES:
                values += np.maximum(when - frames["t"][-1], 0.0) * frames[_RATES[name]][-1]
            error = np.nan_to_num(values, posinf=0.0, neginf=0.0) - self.values[name][: len(when)]
            errors[name] = error - 360.0 * np.round(error[:1] / 360.0) if column.wraps else error
        return errors

    def _simulated(self, mission: Mission, seconds: float) -> Frames:
        sim, t = mission.sim, self.flight.arrays["t"]
        simulation = self.kind.start(mission)
        cues = cues_for(self.kind.controls, sim.frame_at(t[:-1] - t[0]), self.controls)
        CueDriver(cues).drive(simulation, min(int(sim.frame_at(seconds)) + 1, sim.last_frame))
        return simulation.frames()


def check_fittable(flight: Flight, label: str) -> None:
    """Refuse a flight that no mission could describe."""
    if flight.origin.source == "game":
        cause = (
            f"is a recording of the game {quoted(flight.origin.name)}, "
            "whose inputs lander's physics cannot fly"
        )
        remedy = "Leave it out, or export it and import its state with the controls as columns."
        raise LanderError(cause, label, remedy)
    if flight.kind.several_rows:
        raise LanderError("holds colliding bodies, which cannot be fitted", label, "Leave it out.")


def _check_controls(flight: Flight, kind: Kind[Any], label: str) -> None:
    frames = flight.arrays
    needed = [c.name for c in kind.controls if not (c.steers or c.needs)]
    if lacking := [name for name in needed if name not in frames]:
        cause = f"has no {lacking[0]}, so lander's physics cannot fly its controls"
        raise LanderError(cause, label, "Leave it out.")
    if all(np.isnan(frames[name]).all() for name in flight.controls):
        remedy = "Import it again, and --map its control columns."
        raise LanderError("was imported without controls", label, remedy)
    for name in flight.controls:
        if name not in kind.stored_controls and np.nan_to_num(frames[name]).any():
            key = kind.lacking_controls.get(name)
            cause = f"uses the control {name}, which {'the mission' if key else 'lander'} lacks"
            raise LanderError(cause, label, f"Set or free {key}." if key else "Leave it out.")


def _controls(flight: Flight, kind: Kind[Any]) -> dict[str, Floats]:
    """Return the controls from each row to the next. With no `turn`, the angle is steered for."""
    frames = flight.arrays
    given = {name: frames[name][:-1] for name in kind.stored_controls if name in frames}
    if "turn" in given and np.isnan(given["turn"]).all() and "angle" in frames:
        given["attitude"] = frames["angle"][1:]
    return given


def _angle_noise(t: Floats, angles: Floats | None) -> float:
    if angles is None:
        return 0.0
    known = np.isfinite(angles)
    return min(noise_of(t[known], np.unwrap(angles[known], period=360.0)).white, _NOISIEST_ANGLE)


def _states(flight: Flight, kind: Kind[Any]) -> list[Column]:
    """Return the columns of the simulated state of which the flight has values."""
    return [
        column
        for column in shared_with(kind, flight.columns)
        if (column.role, column.dtype) == ("state", "float64")
        and np.isfinite(flight.arrays[column.name]).any()
    ]


def _measured(flight: Flight, states: list[Column]) -> list[Column]:
    # `accel` means something else in each program.
    unused = {"t", "accel", *flight.origin.derived}
    if "y" not in unused and any(column.name == "y" for column in states):
        unused.add("altitude")
    return [column for column in states if column.name not in unused]


def _rows_flown(flight: Flight, mission: Mission) -> int:
    """Return how many rows the mission can show. Only legs take it beyond a contact."""
    last = len(flight) - 1
    for event in flight.events:
        stops = event.name == CONTACT and not getattr(mission, "legs", True)
        if stops or (event.name in (CONTACT, "end") and event.frame == last):
            return event.frame  # that row is the instant of contact, which lies between frames
    return len(flight)


def _on_its_ground(flight: Flight, mission: Mission, fixed: Collection[str]) -> Mission:
    ground = engine_ground(flight.origin)
    if not (ground and hasattr(mission, "terrain")) or any(k.startswith("terrain") for k in fixed):
        return mission
    return change_mission(mission, Overrides({"terrain.points": [list(point) for point in ground]}))


def _first_value(values: Floats, expected: float) -> float:
    """Return the first reading, or the expected value if noise explains the difference."""
    values = values[np.isfinite(values)]
    noise = np.median(abs(np.diff(values, 3))) if len(values) > 3 else 0.0
    return float(values[0]) if abs(values[0] - expected) > noise else expected


def _continuous(column: Column, values: Floats) -> Floats:
    """Return an angle without its jumps at 180°."""
    if not column.wraps:
        return values
    values, known = values.copy(), ~np.isnan(values)
    values[known] = np.unwrap(values[known], period=360.0)
    return values
