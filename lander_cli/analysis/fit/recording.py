"""A recorded flight, as `fit` holds a simulation against it."""

from collections.abc import Collection, Mapping
from copy import copy

import numpy as np

from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides
from lander_cli.model.schema import CONTACT, Column, Frames
from lander_cli.model.settings import Mission, setting
from lander_cli.numerics.jit import Floats

_MOST_ROWS, _FEWEST_ROWS = 400, 8
_RATES = {"x": "vx", "y": "vy", "altitude": "vy"}


class Recording:
    """The measured columns of a flight, at up to 400 of its rows."""

    def __init__(self, flight: Flight, label: str, changes: Overrides, free: Collection[str]):
        self.flight, frames = flight, flight.arrays
        _check_usable(flight, label)
        self.columns = _measured(flight)
        # A flight's last row is an instant of contact, unless it went on after that.
        contacts = [event.frame for event in flight.events if event.name in (CONTACT, "end")]
        count = len(flight) - (len(flight) - 1 in contacts)
        if count < 3 or not self.columns:
            raise LanderError("has too few measurements to fit", label, "Give a longer flight.")
        rows = np.unique(np.linspace(0, count - 1, _MOST_ROWS).round().astype(int))
        self.times = frames["t"][rows] - frames["t"][0]
        self.values = {c.name: _continuous(c, frames[c.name])[rows] for c in self.columns}
        self.controls = _controls(flight)
        fixed = {*free, *changes.given_keys()}
        starts = {key: value for key, value in _starts(flight).items() if key not in fixed}
        self.mission = change_mission(change_mission(flight.mission, changes), Overrides(starts))

    def a_row_earlier(self) -> "Recording":
        """Return an import as it reads if each row holds the controls which led to it."""
        if self.flight.origin.source != "import":
            return self
        moved, frames = copy(self), self.flight.arrays
        logged = (self.controls.keys() & frames.keys()) - {*(self.flight.origin.derived)}
        moved.controls = self.controls | {name: frames[name][1:] for name in logged}
        return moved

    def errors(self, settings: Mapping[str, float], share: float) -> dict[str, Floats]:
        """Return simulated less recorded values, over this share of the flight; NaN in its gaps."""
        count = max(round(share * len(self.times)), _FEWEST_ROWS)
        times = self.times[:count]
        frames = self._simulated(change_mission(self.mission, Overrides(settings)), times[-1])
        # After an early end the craft coasts on, so that the errors keep pointing the right way.
        overtime = np.maximum(times - frames["t"][-1], 0.0)
        errors = {}
        for column in self.columns:
            name = column.name
            values = np.interp(times, frames["t"], _continuous(column, frames[name]))
            values += overtime * frames[_RATES[name]][-1] if name in _RATES else 0.0
            error = values - self.values[name][:count]
            errors[name] = error - 360.0 * np.round(error[0] / 360.0) if column.wraps else error
        return errors

    def _simulated(self, mission: Mission, seconds: float) -> Frames:
        kind, sim = self.flight.kind, mission.sim
        simulation = kind.start(mission)
        until = min(int(sim.frame_at(seconds)) + 1, sim.last_frame)
        when = sim.frame_at(self.flight.arrays["t"][:-1])
        CueDriver(cues_for(kind.controls, when, self.controls)).drive(simulation, until)
        return simulation.frames()


def _check_usable(flight: Flight, label: str) -> None:
    if flight.kind.several_rows:
        raise LanderError("holds colliding bodies, which cannot be fitted", label, "Leave it out.")
    controls = [c.name for c in flight.kind.columns_for(flight.mission) if c.role == "control"]
    if lacking := [name for name in controls if name not in flight.arrays]:
        cause = f"has no {lacking[0]}, so lander's physics cannot fly its controls"
        raise LanderError(cause, label, "Leave it out.")
    if all(np.isnan(flight.arrays[name]).all() for name in controls):
        remedy = "Import it again, and --map its control columns."
        raise LanderError("was imported without controls", label, remedy)


def _controls(flight: Flight) -> dict[str, Floats]:
    """Return the controls from each row to the next. With no `turn`, the angle is steered for."""
    frames = flight.arrays
    given = {name: frames[name][:-1] for name in flight.kind.stored_controls if name in frames}
    if "turn" in given and np.isnan(given["turn"]).all() and "angle" in frames:
        given["attitude"] = frames["angle"][1:]
    return given


def _measured(flight: Flight) -> list[Column]:
    """Return the columns of the state that were recorded, and that lander simulates."""
    simulated = {column.name for column in flight.kind.columns_for(flight.mission)}
    # `accel` means something else in each program.
    unused = {"t", "accel", *(flight.origin.derived)}
    columns = [
        column
        for column in flight.columns
        if (column.role, column.dtype) == ("state", "float64")
        and column.name in simulated - unused
        and not np.isnan(flight.arrays[column.name]).all()
    ]
    has_y = any(column.name == "y" for column in columns)
    return [column for column in columns if not (has_y and column.name == "altitude")]


def _starts(flight: Flight) -> dict[str, float]:
    """Return an import's first values where they differ from its mission's by more than noise."""
    start, found = setting(flight.mission, "start"), {}
    if flight.origin.source != "import" or getattr(start, "on_ground", False):
        return {}
    for name in flight.arrays.keys() & dict(start).keys():
        values = flight.arrays[name][~np.isnan(flight.arrays[name])]
        if len(values) > 3 and values[0] == flight.arrays[name][0]:
            noise = np.median(abs(np.diff(values, 3)))
            if abs(values[0] - getattr(start, name)) > noise:
                found[f"start.{name}"] = float(values[0])
    return found


def _continuous(column: Column, values: Floats) -> Floats:
    """Return an angle without its jumps at 180°."""
    if not column.wraps:
        return values
    values, known = values.copy(), ~np.isnan(values)
    values[known] = np.unwrap(values[known], period=360.0)
    return values
