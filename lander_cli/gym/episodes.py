"""Episodes of one mission, flown in step. A single environment is the same with one lane."""

from collections import deque
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.driver import cues_for
from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.gym.sensors import sensed
from lander_cli.gym.task import ENDING, Task
from lander_cli.kinds.lander.faults import faults_of
from lander_cli.kinds.lander.fleet import endings_in, step_fleet
from lander_cli.kinds.lander.judge import OUTCOMES, assess, judge
from lander_cli.kinds.lander.model import CONTROLS, slot
from lander_cli.kinds.lander.settings import NOISE_KEYS, LanderMission
from lander_cli.kinds.lander.simulation import LanderSimulation
from lander_cli.kinds.lander.status import GOING, OVERFLOW, launch
from lander_cli.kinds.settings import Mission, setting
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.numerics.jit import Floats, Integers, count_steps
from lander_cli.sweeps.blocks import with_arrays
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of

_MOST_DRAWS = 100
_STEPS_IN_AN_EPISODE = 1000
_OPTIONS = tuple(f"start.{key}" for key in ("x", "y", "vx", "vy", "angle", "spin", "fuel"))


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
        self.states, self._statuses = launch(self.mission, count)
        self._delay = int(faults_of(self.mission).delay)
        self._fixed: dict[int, Mapping[str, float]] = {}  # the options of each lane's last reset
        self._standing = np.zeros(count)
        # An episode's start follows from its lane's seed, and from how many came before it.
        self.seeds, self._rounds = np.full(count, -1), np.zeros(count, np.int64)
        self.over = np.ones(count, bool)
        self._history: deque[NDArray[np.float32]] = deque(maxlen=self.mission.sim.last_frame)
        self._shadows: dict[int, tuple[LanderMission, LanderSimulation]] = {}
        count_steps(count * _STEPS_IN_AN_EPISODE)

    def seed(self, lanes: Integers, seeds: Any) -> None:
        self.seeds[lanes], self._rounds[lanes] = [int(seed) % 2**32 for seed in seeds], 0

    def checked_options(self, options: Mapping[str, Any]) -> dict[str, float]:
        """Return the keys of `start` that the options of a reset fix, or refuse them."""
        for key in options:
            if key not in _OPTIONS:
                remedy = f"Give any of {', '.join(_OPTIONS)}."
                raise LanderError(f"has no option {quoted(key)}", "reset", remedy)
        if not options:
            return {}
        mission = self._cases.recipe.build(options, "reset", checked="reset")
        return {key: setting(mission, key) for key in options}

    def reset(self, lanes: Integers, fixed: Mapping[str, float] | None = None) -> None:
        """Start new episodes, with these keys fixed. An impossible start is drawn again."""
        self.over[lanes] = False
        for lane in (self._shadows.keys() | self._fixed.keys()) & set(lanes.tolist()):
            self._shadows.pop(lane, None)
            self._fixed.pop(lane, None)
        if fixed:
            self._fixed |= dict.fromkeys(lanes.tolist(), fixed)
        for _ in range(_MOST_DRAWS):
            self._rounds[lanes] += 1
            drawn = self._cases.draw(self.seeds[lanes], self._rounds[lanes])
            drawn |= {key: np.full(len(lanes), value) for key, value in (fixed or {}).items()}
            mission, invalid_key = with_arrays(self.mission, drawn, len(lanes))
            states, statuses = launch(mission, len(lanes))
            self.states[lanes], self._statuses[lanes] = states, statuses
            self._tanks[lanes] = np.maximum(states[:, slot.fuel], 1e-300)
            self._standing[lanes] = self.task.standing(states)
            lanes = lanes[(statuses != GOING) | (invalid_key != "")]
            if not len(lanes):
                return
        raise LanderError(f"gave no valid start in {_MOST_DRAWS} draws", "vary", "Narrow it.")

    def observe(self) -> NDArray[np.float32]:
        return self.task.observe(
            sensed(self.mission, self.states, self.seeds, self._rounds), self._tanks
        )

    def step(
        self, actions: Any
    ) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_], NDArray[Any]]:
        """Step every lane. Return each one's reward, terminated and truncated flags, and outcome.

        A lane whose episode was over starts the next instead, and its action is unused.
        """
        states, waiting = self.states, np.flatnonzero(self.over)
        controls = self.task.controls(actions, len(states))
        self._history.append(controls)
        if self._delay:  # nothing reaches a craft until its episode is as old as the delay
            sent = self._history[-min(self._delay + 1, len(self._history))]
            controls = np.where(states[:, [slot.frame]] >= self._delay, sent, np.float32(0.0))
        for index, name in enumerate(self.task.control_names):
            states[:, getattr(slot, name)] = controls[:, index]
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
        self.over, truncated = self._statuses != GOING, np.zeros(len(states), bool)
        outcomes = np.full(len(states), None)
        if len(ended := np.flatnonzero(self.over)):
            codes = assess(self.mission, endings_in(states[ended], self._statuses[ended])).outcome
            outcomes[ended] = [OUTCOMES[code] for code in codes.tolist()]
            # A craft with legs may crash, and still be moving when the time is up.
            truncated[ended] = codes == OUTCOMES.index("TIMEOUT")
            rewards[ended] += (
                np.where(codes == OUTCOMES.index("LANDED"), ENDING, -ENDING) * ~truncated[ended]
            )
        return rewards, self.over & ~truncated, truncated, outcomes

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
            drawn = self._cases.settings(int(self.seeds[lane]), int(self._rounds[lane]))
            own: Any = self._cases.mission({**drawn, **self._fixed.get(lane, {})})
            self._shadows[lane] = own, LanderSimulation(own)
        mission, simulation = self._shadows[lane]
        frames = np.arange(simulation.frame, self.states[lane, slot.frame])
        if len(frames):
            recent = np.array(
                [step[lane] for step in islice(reversed(self._history), len(frames))], np.float64
            )[::-1]
            given = dict(zip(self.task.control_names, recent.T, strict=True))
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
    # The agent reads the sensors, as a pilot would.
    mission = cases.template(ineffective=dict.fromkeys(NOISE_KEYS, ""))
    if not isinstance(mission, LanderMission):
        raise LanderError(f"is a mission of {mission.kind}", mission.name, "Pass a lander mission.")
    if mission.pilot or mission.inputs or mission.script:
        raise LanderError("cannot take effect: the agent flies", "controls", "Leave them out.")
    return mission
