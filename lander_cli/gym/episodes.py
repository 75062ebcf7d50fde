"""Episodes that are flown in step, a lane for each. A single environment has one lane."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.gym.cases import EpisodeCases, Flags
from lander_cli.gym.recorder import Recorder
from lander_cli.numerics.jit import Floats, Integers

Observation = NDArray[np.float32]
# The observations, the rewards, the terminated and truncated flags; and each lane's outcome or
# None, or just None if no lane has one.
Step = tuple[Observation, Floats, Flags, Flags, NDArray[Any] | None]
OneStep = tuple[Observation, float, bool, bool, dict[str, Any]]
ENDING = 100.0  # earned by a landing, and lost by a crash or by leaving the terrain


class Episodes(ABC):
    """What an agent sees, does and earns. A subclass takes its environment's keywords.

    Attributes:
        over: Which lanes' episodes have ended.
        most_steps: After how many steps an episode is cut off.
    """

    observation_space: spaces.Space[Any]

    def __init__(self, cases: EpisodeCases, continuous: bool, axes: int, buttons: int) -> None:
        """An action is a number for each of `axes` if `continuous`, or else one of `buttons`."""
        self.cases, self.recorder, self.continuous = cases, Recorder(cases), bool(continuous)
        self.over, self.most_steps = np.ones(len(cases.seeds), bool), 2**62
        self._shape = (len(cases.seeds), axes)[: 2 if continuous else 1]
        self._kinds = "biuf" if continuous else "iu"
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1.0, 1.0, (axes,), np.float32) if continuous else spaces.Discrete(buttons)
        )

    def reset(self, lanes: Integers, fixed: Mapping[str, float] | None = None) -> None:
        """Start new episodes, with these keys fixed."""
        if not len(lanes):
            return
        self.over[lanes] = True  # and they stay so, if no start is found
        self.recorder.forget(lanes)
        self.cases.launch(lanes, fixed or {})
        self._begin(lanes)
        self.over[lanes] = False

    def has_outcome(self) -> Flags:
        """Return which lanes' flights have ended, and were not just cut off."""
        return self.cases.fleet.statuses.astype(bool)

    @abstractmethod
    def observe(self) -> Observation:
        """Return a new array with what the agent sees of each lane."""

    @abstractmethod
    def step(self, actions: Any) -> Step:
        """Step every lane. One whose episode was over starts the next, and its action is unused."""

    @abstractmethod
    def step_one(self, action: Any) -> OneStep:
        """Step the only lane, as a single environment does."""

    @abstractmethod
    def memory(self) -> dict[str, NDArray[Any]]:
        """Return what it keeps of each lane's episode, besides the state and the controls."""

    @abstractmethod
    def _begin(self, lanes: Integers) -> None:
        """Take note of the episodes that these lanes have just started."""

    def _as_array(self, actions: Any) -> NDArray[Any]:
        given = np.asarray(actions)
        if given.shape != self._shape or given.dtype.kind not in self._kinds:
            raise self._bad_action()
        return given

    def _bad_action(self) -> LanderError:
        remedy = f"Give one of {self.action_space}."
        return LanderError("is not in the action space", "action", remedy)

    def _overflow(self) -> LanderError:
        remedy = "Look for a speed, thrust or gravity that is far too large."
        return LanderError("the state stopped being finite", self.cases.mission.name, remedy)


def of_only_lane(step: Step) -> OneStep:
    seen, rewards, terminated, truncated, outcomes = step
    info = {} if outcomes is None else {"outcome": outcomes[0]}
    return seen[0], rewards.item(), terminated.item(), truncated.item(), info
