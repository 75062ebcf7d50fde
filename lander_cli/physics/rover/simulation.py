"""One drive under way: a fleet of one, whose rows are kept."""

from collections.abc import Mapping

import numpy as np

from lander_cli.model.schema import Event, Frames, last_row
from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats
from lander_cli.physics.array_simulation import ArraySimulation
from lander_cli.physics.cues import Cues
from lander_cli.physics.rover.columns import COLUMNS, CRASHED, FINISHED
from lander_cli.physics.rover.fleet import RoverFleet
from lander_cli.physics.rover.judge import find_events, judge_row
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.physics.rover.state import peaks_in, slot


class RoverSimulation(ArraySimulation):
    def __init__(self, mission: RoverMission) -> None:
        self._mission, self._fleet = mission, RoverFleet(mission)
        super().__init__(mission, COLUMNS, self._fleet.states[0])
        self._pieces: list[Floats] = []
        self._fleet.pieces = self._pieces

    @property
    def ended(self) -> bool:
        return bool(self._state[slot.state] >= FINISHED) or self.frame >= self._last_frame

    sensed = ArraySimulation.row

    def advance(self, cues: Cues | None, until: int) -> None:
        self._fleet.advance_one(0, cues, until)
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
