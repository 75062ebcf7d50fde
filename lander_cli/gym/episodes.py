"""The episodes of a task, flown in step. A single environment is the same with one lane."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.gym.cases import Flags
from lander_cli.gym.recorder import Recorder
from lander_cli.gym.task import Observation, Task
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.cues import NO_CUES
from lander_cli.physics.lander.judge import OUTCOMES
from lander_cli.physics.lander.model import slot

_LANDED, _TIMEOUT = OUTCOMES.index("LANDED"), OUTCOMES.index("TIMEOUT")
_NAMES = np.array(OUTCOMES, object)


class Episodes:
    def __init__(self, task: Task) -> None:
        self.task, self.cases, self.recorder = task, task.cases, Recorder(task.cases)
        self.over = np.ones(len(task.cases.seeds), bool)
        self._slots = [getattr(slot, name) for name in self.recorder.names]

    def reset(self, lanes: Integers, fixed: Mapping[str, float] | None = None) -> None:
        """Start new episodes, with these keys fixed."""
        if not len(lanes):
            return
        self.over[lanes] = True  # and they stay so, if no start is found
        self.recorder.forget(lanes)
        self.cases.launch(lanes, fixed or {})
        self.task.begin(lanes)
        self.over[lanes] = False

    def observe(self) -> Observation:
        return self.task.observe(self.cases.fleet.sensed_states())

    def step(self, actions: Any) -> tuple[Floats, Flags, Flags, NDArray[Any] | None]:
        """Step every lane. Return the rewards, the terminated and truncated flags, and outcomes.

        The outcomes are None if no episode has ended. A lane whose episode was over starts the
        next instead, and its action is unused.
        """
        task, fleet, (waiting,) = self.task, self.cases.fleet, self.over.nonzero()
        controls = task.controls(task.checked(actions))
        self.recorder.keep(controls)
        for index, at in enumerate(self._slots):
            fleet.states[:, at] = controls[:, index]
        if fleet.advance(NO_CUES, 1) < len(controls) and fleet.overflowed():
            remedy = "Look for a speed, thrust or gravity that is far too large."
            raise LanderError("the state stopped being finite", self.cases.mission.name, remedy)
        rewards = task.rewards(controls)
        if len(waiting):
            self.reset(waiting)
            rewards[waiting] = 0.0

        self.over, truncated = task.ended(), np.zeros(len(rewards), bool)
        (ended,), outcomes = self.over.nonzero(), None
        if len(ended):
            codes, outcomes = self.cases.outcomes(ended), np.full(len(rewards), None)
            outcomes[ended] = _NAMES[codes]
            # By the outcome, since a craft with legs may crash and still move when the time is up.
            truncated[ended] = timed_out = codes == _TIMEOUT
            last = task.last_rewards(rewards[ended], codes == _LANDED)
            rewards[ended] = np.where(timed_out, rewards[ended], last)
        return rewards, self.over & ~truncated, truncated, outcomes

    def cut_off(self, steps: int) -> Flags:
        """End the episodes that have taken this many steps. Returns which those are."""
        reached: Flags = self.cases.fleet.states[:, slot.frame] >= steps
        self.over |= reached
        return reached
