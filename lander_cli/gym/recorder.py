"""Keeps the lanes' controls, and flies an episode again from them to make an ordinary flight."""

from collections import deque
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.driver import cues_for
from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight, with_rules
from lander_cli.flight.origin import FromTable
from lander_cli.gym.cases import EpisodeCases
from lander_cli.missions.loader import portable
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics import kind_for
from lander_cli.physics.lander.judge import judge
from lander_cli.physics.lander.model import CONTROLS, slot
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import LanderSimulation
from lander_cli.rules.mission_rules import rules_of

Controls = NDArray[np.float32]  # a row for each lane, in the order of `Recorder.names`
_SPARE_STEPS = 64  # that are kept between two looks at how old the episodes are


class Recorder:
    def __init__(self, cases: EpisodeCases) -> None:
        self._cases, self.names = cases, kind_for(cases.mission).stored_controls
        self._history: deque[Controls] = deque()
        self._longest = _SPARE_STEPS
        self._shadows: dict[int, tuple[LanderMission, LanderSimulation]] = {}
        if rules_of(cases.mission):  # refuse a faulty rule now, and not after the training
            _flight_of(cases.mission, LanderSimulation(cases.mission))

    def keep(self, controls: Controls) -> None:
        """Keep a step's controls, for as long as any lane's episode goes back."""
        history = self._history
        if len(history) >= self._longest:
            oldest = int(self._cases.fleet.states[:, slot.frame].max())
            for _ in range(len(history) - oldest):
                history.popleft()
            self._longest = oldest + _SPARE_STEPS
        history.append(controls)

    def forget(self, lanes: Integers) -> None:
        """Let go of these lanes' episodes."""
        for lane in self._shadows.keys() & set(lanes.tolist()) if self._shadows else ():
            del self._shadows[lane]

    def so_far(self, lane: int) -> Flight:
        """Return the lane's episode up to its present frame."""
        cases = self._cases
        lane = range(len(cases.seeds))[lane]
        if cases.seeds[lane] < 0:
            raise LanderError("there is no episode yet", remedy="Call reset first.")
        if lane not in self._shadows:
            self._shadows[lane] = (own := cases.mission_of(lane)), LanderSimulation(own)
        mission, simulation = self._shadows[lane]
        if steps := (until := int(cases.fleet.states[lane, slot.frame])) - simulation.frame:
            recent = [step[lane] for step in islice(reversed(self._history), steps)]
            self._fly(simulation, np.array(recent[::-1], np.float64), until)
        return _flight_of(mission, simulation)

    def flight(self, lane: int) -> Flight:
        """Return `so_far`; but a crash that is still moving goes on, with its engines off.

        Only a flight that is STOPPED may be broken off: a replay of any other runs to its end.
        """
        flight = self.so_far(lane)
        mission, shadow = self._shadows[lane % len(self._cases.seeds)]
        if shadow.ended or flight.outcome == "STOPPED":
            return flight
        controls = np.column_stack([flight.arrays[name] for name in self.names])
        controls[-1] = 0.0
        self._fly(simulation := LanderSimulation(mission), controls, mission.sim.last_frame)
        return _flight_of(mission, simulation)

    def _fly(self, simulation: LanderSimulation, controls: Floats, until: int) -> None:
        frames = simulation.frame + np.arange(len(controls), dtype=np.float64)
        given = dict(zip(self.names, controls.T, strict=True))
        simulation.advance(cues_for(CONTROLS, frames, given), until)


def _flight_of(mission: LanderMission, simulation: LanderSimulation) -> Flight:
    # Copies, because the simulation goes on writing to its own.
    arrays = {name: values.copy() for name, values in simulation.frames().items()}
    verdict = judge(mission, arrays, events := simulation.events())
    origin = FromTable("gymnasium")
    return with_rules(Flight(portable(mission), arrays, verdict, origin, events=events))
