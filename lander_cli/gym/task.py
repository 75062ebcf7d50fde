"""What an agent sees, does and earns. A task works on all of its lanes at once."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.gym.cases import EpisodeCases, Flags
from lander_cli.gym.recorder import Controls
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.lander.status import GOING

Observation = NDArray[np.float32]


class Task(ABC):
    """A subclass is made from the number of lanes and its environment's keywords."""

    observation_space: spaces.Space[Any]

    def __init__(self, cases: EpisodeCases, continuous: bool, axes: int, buttons: int) -> None:
        """An action is a number for each of `axes` if `continuous`, or else one of `buttons`."""
        self.cases, self.continuous = cases, continuous
        self._shape, self._buttons = (len(cases.seeds), axes)[: 2 if continuous else 1], buttons
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1.0, 1.0, (axes,), np.float32) if continuous else spaces.Discrete(buttons)
        )

    def checked(self, actions: Any) -> NDArray[Any]:
        """Return the actions as an array, or refuse them. Continuous ones may be out of bounds."""
        given = np.asarray(actions)
        if given.shape == self._shape and given.dtype.kind in ("biuf" if self.continuous else "iu"):
            low = given.min()  # NaN if any is
            if low == low if self.continuous else (low >= 0 and given.max() < self._buttons):
                return given
        remedy = f"Give one of {self.action_space}."
        raise LanderError("is not in the action space", "action", remedy)

    def ended(self) -> Flags:
        """Return which episodes are over."""
        return np.not_equal(self.cases.fleet.statuses, GOING)

    @abstractmethod
    def begin(self, lanes: Integers) -> None:
        """Take note of the episodes that these lanes have just started."""

    @abstractmethod
    def controls(self, actions: NDArray[Any]) -> Controls:
        """Return a new array with the controls for these checked actions."""

    @abstractmethod
    def observe(self, states: Floats) -> Observation:
        """Return what the agent sees of these states, one for each lane."""

    @abstractmethod
    def rewards(self, controls: Controls) -> Floats:
        """Return what the step that was just taken, with these controls, has earned."""

    @abstractmethod
    def last_rewards(self, rewards: Floats, landed: Flags) -> Floats:
        """Return the rewards of steps that terminated their episodes."""
