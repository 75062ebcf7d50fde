"""One lander flight under way: its state, the rows so far, and the calls into the loop."""

from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.kinds.cues import Cues, make_cues
from lander_cli.kinds.lander import loop
from lander_cli.kinds.lander.autopilot import Plan, plan_for
from lander_cli.kinds.lander.box import altitude_of, box_of, standing_y
from lander_cli.kinds.lander.columns import COLUMNS, CONTROLS, STATES
from lander_cli.kinds.lander.dynamics import model_of
from lander_cli.kinds.lander.judge import judge_contact
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.protocol import Frames
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats, compiling, expect_steps, plain

_NAMES = [column.name for column in COLUMNS]
_NO_CUES = make_cues(np.zeros(0, np.int64), np.zeros((0, len(CONTROLS))))
_NO_PLAN = Plan(np.zeros(1), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, period=0)
# The most steps in one call into the loop. Between calls, Ctrl-C is heard and numba may take over.
_STEPS_INTERPRETED, _STEPS_COMPILED = 10_000, 2_000_000


class LanderSimulation:
    def __init__(self, mission: LanderMission) -> None:
        self._mission = mission
        self._model = model_of(mission)
        self._box = box_of(mission.craft.width, mission.craft.height)
        self._ground = mission.terrain.ground
        self._last_frame = mission.sim.last_frame
        self._state = self._start()
        self._rows: Floats = np.empty((len(COLUMNS), min(self._last_frame + 1, 5000)))
        self._status = loop.GOING

    @property
    def frame(self) -> int:
        return int(self._state[loop.FRAME])

    @property
    def ended(self) -> bool:
        return self._status != loop.GOING or self.frame >= self._last_frame

    def row(self) -> dict[str, Any]:
        row = dict(zip(_NAMES, self._state.tolist(), strict=False))
        return row | {"frame": self.frame, "state": STATES[int(row["state"])]}

    def advance(self, cues: Cues | None, until: int) -> None:
        model, until = self._model, min(until, self._last_frame)
        controls = (_NO_CUES, self._plan) if cues is None else (cues, _NO_PLAN)
        while self._status == loop.GOING and (start := self.frame) < until:
            steps = _STEPS_COMPILED if compiling() else _STEPS_INTERPRETED
            stop = min(until, start + steps // model.substeps, start + self._room())
            self._status = loop.advance(
                model, self._box, self._ground, *controls, self._state, self._rows, stop
            )
            expect_steps((self.frame - start) * model.substeps)
            self._conclude()

    def frames(self) -> Frames:
        self._rows[:, self.frame] = self._state[: len(COLUMNS)]
        return {
            column.name: values[: self.frame + 1].astype(column.dtype, copy=False)
            for column, values in zip(COLUMNS, self._rows, strict=True)
        }

    @cached_property
    def _plan(self) -> Plan:
        return plan_for(self._mission, self._model, self._box)

    def _start(self) -> Floats:
        start, ground = self._mission.start, plain(self._ground)
        state = np.zeros(loop.SLOTS)
        if start.on_ground:
            y, angle = standing_y(ground, self._box, start.x), 0.0
            state[loop.LOCKED] = 1.0
        else:
            y, angle = start.y, wrap(start.angle)
            state[loop.VX], state[loop.VY] = start.vx, start.vy
        state[loop.X], state[loop.Y], state[loop.ANGLE] = start.x, y, angle
        state[loop.SIN], state[loop.COS] = sincos(angle)
        state[loop.ALTITUDE] = altitude_of(ground, self._box, start.x, y, *sincos(angle))
        state[loop.FUEL], state[loop.ATTITUDE] = start.fuel, nan
        return state

    def _room(self) -> int:
        """How many more frames fit, besides the row of the present state. At least one."""
        size, frame = self._rows.shape[1], self.frame
        if frame + 1 == size:
            rows = np.empty((len(COLUMNS), min(4 * size, self._last_frame + 1)))
            rows[:, :size] = self._rows
            self._rows = rows
        return int(self._rows.shape[1]) - 1 - frame

    def _conclude(self) -> None:
        if self._status == loop.CONTACT:
            outcome = judge_contact(self._mission, self.row()).outcome
            self._state[loop.STATE] = STATES.index(outcome)
        elif self._status == loop.OVERFLOW:
            raise LanderError(
                f"the state stopped being finite at frame {self.frame}",
                f"mission {self._mission.name}",
                "Look for a speed, thrust or gravity that is far too large.",
            )
