"""One lander flight under way: its state, the rows so far, and the calls into the loop."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from lander_cli.errors import InvalidMission
from lander_cli.kinds.array_simulation import ArraySimulation
from lander_cli.kinds.cues import Cues, no_cues
from lander_cli.kinds.lander import faults as fault
from lander_cli.kinds.lander import loop
from lander_cli.kinds.lander.autopilot import Plan, route_for, tune_plan
from lander_cli.kinds.lander.box import Box, box_of
from lander_cli.kinds.lander.faults import Faults, faults_of, noise
from lander_cli.kinds.lander.judge import find_events, judge
from lander_cli.kinds.lander.model import COLUMNS, CONTROLS, FLYING, STATES, Model, model_of, slot
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.status import GOING, INVALID_KEYS, OVERFLOW, TOUCHED, launch
from lander_cli.kinds.schema import Event, Frames
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Floats, count_steps, use_compiled

_NO_CUES = no_cues(len(CONTROLS))
_NO_PLAN = Plan(np.zeros(1), 0.0, 0.0, 0.0, period=0)
_READINGS = {
    "x": fault.NOISE_X,
    "y": fault.NOISE_Y,
    "altitude": fault.NOISE_Y,
    "vx": fault.NOISE_VX,
    "vy": fault.NOISE_VY,
    "angle": fault.NOISE_ANGLE,
}
# The most steps in one call into the loop. Between calls, Ctrl-C is heard and numba may take over.
_STEPS_INTERPRETED, _STEPS_COMPILED = 10_000, 2_000_000


def advance_until(
    model: Model,
    box: Box,
    ground: Ground,
    faults: Faults,
    pilot: Cues | Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    """Run the loop up to frame `until` in short calls, and return the status."""
    controls = (pilot, _NO_PLAN) if isinstance(pilot, Cues) else (_NO_CUES, pilot)
    status = GOING
    while status == GOING and (start := int(state[slot.frame])) < until:
        steps = _STEPS_COMPILED if use_compiled() else _STEPS_INTERPRETED
        stop = min(until, start + steps // model.substeps)
        status = loop.advance(model, box, ground, faults, *controls, state, rows, stop)
        count_steps((int(state[slot.frame]) - start) * model.substeps)
    return status


class LanderSimulation(ArraySimulation):
    def __init__(self, mission: LanderMission) -> None:
        super().__init__(mission, COLUMNS, launch(mission)[0][0])
        self._mission, self._box, self._ground = mission, box_of(mission), mission.terrain.ground
        self._model, self._faults = model_of(mission), faults_of(mission)
        self._rows: Floats = np.empty((len(COLUMNS), min(self._last_frame + 1, 5000)))
        self._status = GOING
        self._events: tuple[Event, ...] = ()

    @property
    def ended(self) -> bool:
        return self._status != GOING

    def sensed(self) -> dict[str, Any]:
        row = self.row()
        if self._faults.present:
            for name, reading in _READINGS.items():
                row[name] += noise(self._faults, self.frame, reading)
            row["angle"] = wrap(row["angle"])
        return row

    def advance(self, cues: Cues | None, until: int) -> None:
        constants = self._model, self._box, self._ground, self._faults
        pilot, until = self._plan if cues is None else cues, min(until, self._last_frame)
        while self._status == GOING and self.frame < until:
            stop = min(until, self.frame + self._room())
            self._status = advance_until(*constants, pilot, self._state, self._rows, stop)
            self._conclude()

    def impose(self, row: Mapping[str, float]) -> None:
        state, self._status, self._events = self._state, GOING, ()
        super().impose(row)
        state[slot.sin], state[slot.cos] = sincos(state[slot.angle])
        state[slot.state] = FLYING

    def frames(self) -> Frames:
        self._rows[:, self.frame] = self._state[: len(COLUMNS)]
        return self._named(self._rows[:, : self.frame + 1])

    def events(self) -> tuple[Event, ...]:
        return self._events

    @cached_property
    def _plan(self) -> Plan:
        route = route_for(self._mission, self._box)
        return tune_plan(route, self._model, self._box, self._mission.start.fuel)

    def _room(self) -> int:
        """Return how many more frames fit, besides the row of the present state. At least one."""
        size, frame = self._rows.shape[1], self.frame
        if frame + 1 == size:
            rows = np.empty((len(COLUMNS), min(4 * size, self._last_frame + 1)))
            rows[:, :size] = self._rows
            self._rows = rows
        return int(self._rows.shape[1]) - 1 - frame

    def _conclude(self) -> None:
        if self._status == TOUCHED:
            self._events += find_events(row := self.present())
            self.verdict = judge(self._mission, row, self._events)
            self._state[slot.state] = STATES.index(self.verdict.outcome)
        elif self._status == OVERFLOW:
            raise InvalidMission(
                f"the state stopped being finite at frame {self.frame}",
                f"mission {self._mission.name}",
                "Look for a speed, thrust or gravity that is far too large.",
            ).with_key(INVALID_KEYS[OVERFLOW])
