"""One lander flight under way: its state, the rows so far, and the calls into the loop."""

from functools import cached_property
from typing import Any

import numpy as np

from lander_cli.errors import InvalidMission
from lander_cli.kinds.cues import Cues, no_cues
from lander_cli.kinds.lander import faults as fault
from lander_cli.kinds.lander import loop
from lander_cli.kinds.lander.autopilot import Plan, route_for, tuned
from lander_cli.kinds.lander.box import Box, box_of
from lander_cli.kinds.lander.columns import COLUMNS, CONTROLS, STATES
from lander_cli.kinds.lander.dynamics import Model, model_of
from lander_cli.kinds.lander.faults import Faults, faults_of, noise
from lander_cli.kinds.lander.judge import judge_contact
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.state import (
    CONTACT,
    FRAME,
    GOING,
    OVERFLOW,
    SLOTS,
    START_KEYS,
    STATE,
    begin,
)
from lander_cli.kinds.protocol import Frames, single_row
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Floats, compiling, expect_steps, plain

_NAMES = [column.name for column in COLUMNS]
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


def fly_until(
    model: Model,
    box: Box,
    ground: Ground,
    faults: Faults,
    pilot: Cues | Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    """The loop, in pieces. Returns its last status."""
    controls = (pilot, _NO_PLAN) if isinstance(pilot, Cues) else (_NO_CUES, pilot)
    status = GOING
    while status == GOING and (start := int(state[FRAME])) < until:
        steps = _STEPS_COMPILED if compiling() else _STEPS_INTERPRETED
        stop = min(until, start + steps // model.substeps)
        status = loop.advance(model, box, ground, faults, *controls, state, rows, stop)
        expect_steps((int(state[FRAME]) - start) * model.substeps)
    return status


class LanderSimulation:
    def __init__(self, mission: LanderMission) -> None:
        self._mission = mission
        self._model, self._faults = model_of(mission), faults_of(mission)
        self._box = box_of(mission.craft.width, mission.craft.height)
        self._ground = mission.terrain.ground
        self._last_frame = mission.sim.last_frame
        self._state = np.empty(SLOTS)
        start = np.array([getattr(mission.start, key) for key in START_KEYS], np.float64)
        begin(plain(self._ground), self._box, plain(start), self._state)
        self._rows: Floats = np.empty((len(COLUMNS), min(self._last_frame + 1, 5000)))
        self._status = GOING

    @property
    def frame(self) -> int:
        return int(self._state[FRAME])

    @property
    def ended(self) -> bool:
        return self._status != GOING or self.frame >= self._last_frame

    def row(self) -> dict[str, Any]:
        row = dict(zip(_NAMES, self._state.tolist(), strict=False))
        return row | {"frame": self.frame, "state": STATES[int(row["state"])]}

    def present(self) -> Frames:
        return single_row(COLUMNS, self._state)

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
            self._status = fly_until(*constants, pilot, self._state, self._rows, stop)
            self._conclude()

    def frames(self) -> Frames:
        self._rows[:, self.frame] = self._state[: len(COLUMNS)]
        return {
            column.name: values[: self.frame + 1].astype(column.dtype, copy=False)
            for column, values in zip(COLUMNS, self._rows, strict=True)
        }

    @cached_property
    def _plan(self) -> Plan:
        mission, limits = self._mission, self._mission.limits
        speeds = limits.max_vertical_speed, limits.max_horizontal_speed
        return tuned(
            route_for(mission, self._box), self._model, self._box, mission.start.fuel, *speeds
        )

    def _room(self) -> int:
        """How many more frames fit, besides the row of the present state. At least one."""
        size, frame = self._rows.shape[1], self.frame
        if frame + 1 == size:
            rows = np.empty((len(COLUMNS), min(4 * size, self._last_frame + 1)))
            rows[:, :size] = self._rows
            self._rows = rows
        return int(self._rows.shape[1]) - 1 - frame

    def _conclude(self) -> None:
        if self._status == CONTACT:
            outcome = judge_contact(self._mission, self.row()).outcome
            self._state[STATE] = STATES.index(outcome)
        elif self._status == OVERFLOW:
            raise InvalidMission(
                f"the state stopped being finite at frame {self.frame}",
                f"mission {self._mission.name}",
                "Look for a speed, thrust or gravity that is far too large.",
            ).blaming("overflow")
