"""Episodes of one mission, flown in step. A single environment is the same with one lane."""

from collections import deque
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.driver import cues_for
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.gym.task import ENDING, Task
from lander_cli.kinds.lander.fleet import endings_in, step_fleet
from lander_cli.kinds.lander.judge import OUTCOMES, assess, judge
from lander_cli.kinds.lander.model import CONTROLS, SLOTS, slot
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.simulation import LanderSimulation
from lander_cli.kinds.lander.status import GOING, OVERFLOW, TIMED_OUT, launch
from lander_cli.kinds.settings import Mission
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.numerics.jit import Floats, Integers, count_steps
from lander_cli.sweeps.blocks import with_arrays
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of

_MOST_DRAWS = 100
_STEPS_IN_AN_EPISODE = 1000


class Episodes:
    def __init__(
        self,
        count: int,
        continuous: bool = False,
        mission: Mission | PathLike = "apollo11",
        overrides: Settings | None = None,
        vary: Vary = None,
        max_time: float | None = 60.0,
    ) -> None:
        ours: dict[str, Any] = dict.fromkeys(CONTROL_KEYS, False)
        if max_time is not None:
            ours["sim.max_time"] = max_time
        recipe = Recipe.of(mission).changed(Overrides(ours)).changed(Overrides(overrides))
        if vary is None:
            start = _checked(Cases(recipe, (), 0)).start
            usual = {
                "start.vx": f"uniform({start.vx - 3.0},{start.vx + 3.0})",
                "start.vy": f"uniform({start.vy - 3.0},{start.vy})",
            }
            vary = {} if start.on_ground else usual
        self._cases = Cases(recipe, distributions_of(vary), 0)
        self.mission = _checked(self._cases)
        self.task = Task(self.mission, continuous)
        self._tanks = np.ones(count)
        self.states, self._statuses = np.zeros((count, SLOTS)), np.zeros(count, np.int64)
        self._standing = np.zeros(count)
        # An episode's start follows from its lane's seed, and from how many came before it.
        self.seeds, self._rounds = np.full(count, -1), np.zeros(count, np.int64)
        self.over = np.ones(count, bool)
        self._history: deque[NDArray[np.float32]] = deque(maxlen=self.mission.sim.last_frame)
        self._shadows: dict[int, tuple[LanderMission, LanderSimulation]] = {}
        count_steps(count * _STEPS_IN_AN_EPISODE)

    def seed(self, lanes: Integers, seeds: Any) -> None:
        self.seeds[lanes], self._rounds[lanes] = [int(seed) % 2**32 for seed in seeds], 0

    def reset(self, lanes: Integers) -> None:
        """Start new episodes. A start that is impossible is drawn again."""
        self.over[lanes] = False
        for lane in self._shadows.keys() & set(lanes.tolist()):
            del self._shadows[lane]
        for _ in range(_MOST_DRAWS):
            self._rounds[lanes] += 1
            mission, invalid_key = with_arrays(
                self.mission, self._cases.draw(self.seeds[lanes], self._rounds[lanes]), len(lanes)
            )
            states, statuses = launch(mission, len(lanes))
            self.states[lanes], self._statuses[lanes] = states, statuses
            self._tanks[lanes] = np.maximum(states[:, slot.fuel], 1e-300)
            self._standing[lanes] = self.task.standing(states)
            lanes = lanes[(statuses != GOING) | (invalid_key != "")]
            if not len(lanes):
                return
        raise LanderError(f"gave no valid start in {_MOST_DRAWS} draws", "vary", "Narrow it.")

    def observe(self) -> NDArray[np.float32]:
        return self.task.observe(self.states, self._tanks)

    def step(
        self, actions: Any
    ) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_], NDArray[Any]]:
        """Step every lane. Return each one's reward, terminated and truncated flags, and outcome.

        A lane whose episode was over starts the next instead, and its action is unused.
        """
        states, waiting = self.states, np.flatnonzero(self.over)
        controls = self.task.controls(actions, len(states))
        self._history.append(controls)
        states[:, slot.throttle], states[:, slot.turn] = controls[:, 0], controls[:, 1]
        step_fleet(self.mission, states, self._statuses)
        count_steps(len(states))
        if (self._statuses == OVERFLOW).any():
            remedy = "Look for a speed, thrust or gravity that is far too large."
            raise LanderError("the state stopped being finite", self.mission.name, remedy)

        before, self._standing = self._standing, self.task.standing(states)
        rewards = self._standing - before - self.task.cost(states)
        if len(waiting):
            self.reset(waiting)
            rewards[waiting] = 0.0
        self.over, truncated = self._statuses != GOING, self._statuses == TIMED_OUT
        terminated = self.over & ~truncated
        outcomes = np.full(len(states), None)
        if len(ended := np.flatnonzero(self.over)):
            codes = assess(self.mission, endings_in(states[ended], self._statuses[ended])).outcome
            outcomes[ended] = [OUTCOMES[code] for code in codes.tolist()]
            rewards[ended] += (
                np.where(codes == OUTCOMES.index("LANDED"), ENDING, -ENDING) * terminated[ended]
            )
        return rewards, terminated, truncated, outcomes

    def cut_off(self, steps: int) -> NDArray[np.bool_]:
        """End the episodes that have taken this many steps. Returns which those are."""
        reached: NDArray[np.bool_] = self.states[:, slot.frame] >= steps
        self.over |= reached
        return reached

    def flight(self, lane: int) -> Flight:
        """Return the lane's episode so far, flown again by the ordinary simulation from its
        actions.
        """
        lane = range(len(self.seeds))[lane]
        if self.seeds[lane] < 0:
            raise LanderError("there is no episode yet", remedy="Call reset first.")
        if lane not in self._shadows:
            own: Any = self._cases.mission(
                self._cases.settings(int(self.seeds[lane]), int(self._rounds[lane]))
            )
            self._shadows[lane] = own, LanderSimulation(own)
        mission, simulation = self._shadows[lane]
        frames = np.arange(simulation.frame, self.states[lane, slot.frame])
        if len(frames):
            recent = np.array(
                [step[lane] for step in islice(reversed(self._history), len(frames))], np.float64
            )[::-1]
            given = {"throttle": recent[:, 0], "turn": recent[:, 1]}
            simulation.advance(cues_for(CONTROLS, frames, given), int(frames[-1]) + 1)
        # Copies, because the simulation goes on writing to its own.
        arrays = {name: values.copy() for name, values in simulation.frames().items()}
        verdict = judge(mission, arrays, events := simulation.events())
        return Flight(
            portable(mission), arrays, verdict, Origin("table", "gymnasium"), events=events
        )


def _checked(cases: Cases) -> LanderMission:
    for key in cases.keys:
        if not key.startswith("start."):
            raise LanderError("cannot vary between episodes", f"vary: {key}", "Vary start.* only.")
    mission = cases.template()
    if not isinstance(mission, LanderMission):
        raise LanderError(f"is a mission of {mission.kind}", mission.name, "Pass a lander mission.")
    if mission.pilot or mission.inputs or mission.script:
        raise LanderError("cannot take effect: the agent flies", "controls", "Leave them out.")
    faults = mission.faults
    if faults and (
        faults.control_delay or faults.position_noise or faults.velocity_noise or faults.angle_noise
    ):
        remedy = "Use Gymnasium's wrappers for those."
        raise LanderError(
            "control delay and sensor noise cannot take effect here", "faults", remedy
        )
    return mission
