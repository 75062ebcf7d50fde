"""Drives of one mission as arrays. Each varied key of the mission may hold a value for each."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.numerics.jit import Floats
from lander_cli.physics.cues import NO_CUES, Cues
from lander_cli.physics.fleet import Arrays, columns_in, table_of
from lander_cli.physics.rover import loop
from lander_cli.physics.rover.autopilot import DrivePlan, driver_settings_of, plan_for
from lander_cli.physics.rover.columns import COLUMNS, FINISHED
from lander_cli.physics.rover.course import course_of
from lander_cli.physics.rover.dynamics import CarModel, model_of
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.physics.rover.state import launch, peaks_in, slot
from lander_cli.rules.watch import UNWATCHED, Watch, note_table

_NO_PLAN = DrivePlan(np.zeros(1), 0, 0.0, 0.0, 0.0, 0.0)
_NO_ROWS = np.zeros((1, 0))
# The most steps in one call into the loop. Between calls, Ctrl-C is heard and numba may take over.
_MOST_STEPS = 16_000


class RoverFleet:
    """`pieces`, if it is set to a list, gets the rows of a fleet of one."""

    def __init__(self, mission: RoverMission, count: int = 1, watch: Watch = UNWATCHED) -> None:
        self._mission, self._watch, self._course = mission, watch, course_of(mission)
        self.states, gaps = launch(mission, self._course, count)
        self._blocked, self._starts = gaps <= 0.0, self.states[:, [slot.x, slot.y]].tolist()
        self._models = list(map(CarModel._make, table_of(model_of(mission), count).tolist()))
        self._plans: dict[int, DrivePlan] = {}  # of the drives that are under way
        self.pieces: list[Floats] | None = None

    def advance(self, cues: Cues | None, frames: int) -> int:
        for drive in np.flatnonzero(self.going()).tolist():
            self.advance_one(drive, cues, int(self.states[drive, slot.frame]) + frames)
        return int(self.going().sum())

    def advance_one(self, drive: int, cues: Cues | None, until: int) -> None:
        model, state, watched = self._models[drive], self.states[drive], len(self._watch.least)
        pilot = (NO_CUES, self._plan(drive)) if cues is None else (cues, _NO_PLAN)
        substeps, last_frame = int(model.substeps), self._mission.sim.last_frame
        until, kept = min(until, last_frame), watched or self.pieces is not None
        while state[slot.state] < FINISHED and (first := int(state[slot.frame])) < until:
            count = min(until - first, _MOST_STEPS // substeps)
            rows = np.empty((count, len(COLUMNS))) if kept else _NO_ROWS
            loop.advance(model, self._course, *pilot, drive, state, rows, count)
            driven = int(state[slot.frame]) - first
            if watched:
                note_table(self._watch, drive, rows[:driven].T.copy())
            if self.pieces is not None:
                self.pieces.append(rows[:driven])
        if until == last_frame:
            self._plans.pop(drive, None)

    def hold(self, control: str, values: Floats) -> None:
        np.copyto(self.states[:, getattr(slot, control)], values, where=self.going())

    def going(self) -> NDArray[np.bool_]:
        in_time = self.states[:, slot.frame] < self._mission.sim.last_frame
        return np.asarray(in_time & (self.states[:, slot.state] < FINISHED) & ~self._blocked)

    def sensed(self) -> Arrays:
        row: dict[str, Any] = {}
        for column, values in zip(COLUMNS, self.states.T, strict=False):
            typed = values.astype(column.dtype)
            row[column.name] = np.array(column.labels)[typed] if column.labels else typed
        return row

    def endings(self) -> Arrays:
        return {**columns_in(COLUMNS, self.states), **peaks_in(self.states)}

    def invalid(self) -> Arrays:
        return {"start.x": self._blocked}

    @cached_property
    def _habits(self) -> list[list[float]]:
        habits: list[list[float]] = table_of(
            driver_settings_of(self._mission), len(self.states)
        ).tolist()
        return habits

    def _plan(self, drive: int) -> DrivePlan:
        if drive not in self._plans:
            model, start = self._models[drive], self._starts[drive]
            self._plans[drive] = plan_for(model, self._course, start, self._habits[drive])
        return self._plans[drive]
