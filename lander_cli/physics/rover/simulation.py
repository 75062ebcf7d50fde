"""One drive under way: its state, the rows so far, and the calls into the loop."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from lander_cli.model.schema import Event, Frames, last_row
from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats, count_steps
from lander_cli.physics.array_simulation import ArraySimulation
from lander_cli.physics.cues import Cues, no_cues
from lander_cli.physics.rover import loop
from lander_cli.physics.rover.autopilot import Plan, driver_settings_of, plan_for
from lander_cli.physics.rover.columns import COLUMNS, CONTROLS, CRASHED, FINISHED
from lander_cli.physics.rover.course import Course, course_of
from lander_cli.physics.rover.dynamics import Model, model_of
from lander_cli.physics.rover.judge import find_events, judge_row
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.physics.rover.state import launch, peaks_in, slot

_NO_CUES = no_cues(len(CONTROLS))
_NO_PLAN = Plan(np.zeros(1), 0, 0.0, 0.0, 0.0, 0.0)
_NO_ROWS = np.zeros((1, 0))
# The most steps in one call into the loop. Between calls, Ctrl-C is heard and numba may take over.
_MOST_STEPS = 16_000


def advance_until(
    model: Model,
    course: Course,
    pilot: Cues | Plan,
    state: Floats,
    pieces: list[Floats] | None,
    until: int,
) -> None:
    """Run the loop up to frame `until` in short calls, adding the rows to any `pieces`."""
    cues, plan = (pilot, _NO_PLAN) if isinstance(pilot, Cues) else (_NO_CUES, pilot)
    substeps = int(model.substeps)
    while state[slot.state] < FINISHED and (first := int(state[slot.frame])) < until:
        count = min(until - first, _MOST_STEPS // substeps)
        rows = _NO_ROWS if pieces is None else np.empty((count, len(COLUMNS)))
        loop.advance(model, course, cues, plan, state, rows, count)
        driven = int(state[slot.frame]) - first
        count_steps(driven * substeps)
        if pieces is not None:
            pieces.append(rows[:driven])


class RoverSimulation(ArraySimulation):
    def __init__(self, mission: RoverMission) -> None:
        self._mission, self._model, self._course = mission, model_of(mission), course_of(mission)
        super().__init__(mission, COLUMNS, launch(mission, self._course)[0][0])
        self._pieces: list[Floats] = []

    @property
    def ended(self) -> bool:
        return bool(self._state[slot.state] >= FINISHED) or self.frame >= self._last_frame

    sensed = ArraySimulation.row

    def advance(self, cues: Cues | None, until: int) -> None:
        pilot, until = self._plan if cues is None else cues, min(until, self._last_frame)
        advance_until(self._model, self._course, pilot, self._state, self._pieces, until)
        if self._state[slot.state] == FINISHED:
            row = last_row(self.present()) | peaks_in(self._state)
            if judge_row(self._mission, row).outcome == "CRASHED":
                self._state[slot.state] = CRASHED

    def impose(self, row: Mapping[str, float]) -> None:
        super().impose(row)
        self._state[slot.sin], self._state[slot.cos] = sincos(self._state[slot.heading])
        self._state[slot.same_for] = self._state[slot.clear_for] = 0.0
        self._pieces.clear()

    def frames(self) -> Frames:
        return self._named(np.vstack((*self._pieces, self._state[: len(COLUMNS)])).T.copy())

    def events(self) -> tuple[Event, ...]:
        return find_events(self.present())

    @cached_property
    def _plan(self) -> Plan:
        start = self._mission.start
        return plan_for(
            self._model, self._course, (start.x, start.y), driver_settings_of(self._mission)
        )
