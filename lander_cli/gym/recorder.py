"""Keeps the lanes' controls, and flies an episode again from them to make an ordinary flight."""

from typing import Any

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

Controls = NDArray[np.float32]  # its last axis has throttle, turn and strafe
_FIRST_STEPS = 256


class Recorder:
    """`ring[row, lane]` holds the latest steps' controls, as far back as any lane's episode goes.

    Whoever steps the lanes fills the `next_row`, and then adds 1 to `steps`.
    """

    def __init__(self, cases: EpisodeCases) -> None:
        self._cases, self._names = cases, kind_for(cases.mission).stored_controls
        self.ring: Controls = np.zeros((_FIRST_STEPS, len(cases.seeds), 3), np.float32)
        self.steps = self._fits_until = 0
        # For a lane, the number of the episode that was flown again, and how far that has got.
        self._shadows: dict[int, tuple[int, LanderMission, LanderSimulation]] = {}
        if rules_of(cases.mission):  # refuse a faulty rule now, and not after the training
            _flight_of(cases.mission, LanderSimulation(cases.mission))

    def next_row(self) -> int:
        """Return the row for a step's controls. This may replace `ring`."""
        if self.steps >= self._fits_until:
            oldest = int(self._cases.fleet.states[:, slot.frame].max())
            self._make_room(oldest + 1)
            self._fits_until = self.steps + len(self.ring) - oldest
        return self.steps % len(self.ring)

    def latest(self, steps: int, lanes: Any = slice(None)) -> Controls:
        """Return the controls of the latest steps, as `[step, lane]`."""
        return self.ring[:, lanes].take(np.arange(self.steps - steps, self.steps), 0, mode="wrap")

    def rewrite(self, lanes: Integers, controls: Controls) -> None:
        """Give some lanes these controls for their latest steps."""
        self._make_room(len(controls))
        rows = np.arange(self.steps - len(controls), self.steps) % len(self.ring)
        self.ring[rows[:, None], lanes], self._fits_until = controls, 0

    def _make_room(self, steps: int) -> None:
        """Copies of a ring keep each step in its place."""
        if steps > len(self.ring):
            self.ring = np.tile(self.ring, (-(-steps // len(self.ring)), 1, 1))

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
        if self._shadows.get(lane, (None,))[0] != (number := int(cases.numbers[lane])):
            self._shadows[lane] = number, (own := cases.mission_of(lane)), LanderSimulation(own)
        _, mission, simulation = self._shadows[lane]
        if (until := int(cases.fleet.states[lane, slot.frame])) > simulation.frame:
            recent = self.latest(until - simulation.frame, lane)[:, : len(self._names)]
            self._fly(simulation, recent.astype(np.float64), until)
        return _flight_of(mission, simulation)

    def flight(self, lane: int) -> Flight:
        """Return `so_far`; but a crash that is still moving goes on, with its engines off.

        Only a flight that is STOPPED may be broken off: a replay of any other runs to its end.
        """
        flight = self.so_far(lane)
        _, mission, shadow = self._shadows[lane % len(self._cases.seeds)]
        if shadow.ended or flight.outcome == "STOPPED":
            return flight
        controls = np.column_stack([flight.arrays[name] for name in self._names])
        controls[-1] = 0.0
        self._fly(simulation := LanderSimulation(mission), controls, mission.sim.last_frame)
        return _flight_of(mission, simulation)

    def _fly(self, simulation: LanderSimulation, controls: Floats, until: int) -> None:
        frames = simulation.frame + np.arange(len(controls), dtype=np.float64)
        given = dict(zip(self._names, controls.T, strict=True))
        simulation.advance(cues_for(CONTROLS, frames, given), until)


def _flight_of(mission: LanderMission, simulation: LanderSimulation) -> Flight:
    # Copies, because the simulation goes on writing to its own.
    arrays = {name: values.copy() for name, values in simulation.frames().items()}
    verdict = judge(mission, arrays, events := simulation.events())
    origin = FromTable("gymnasium")
    return with_rules(Flight(portable(mission), arrays, verdict, origin, events=events))
