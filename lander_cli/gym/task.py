"""What an agent sees, does and earns. Every function takes the states of many flights at once."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.kinds.lander.autopilot import route_for
from lander_cli.kinds.lander.box import box_of
from lander_cli.kinds.lander.model import slot
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.jit import Floats

ENDING = 100.0  # earned by a landing, and lost by a crash or by leaving the terrain
_BOUND = 10.0
# The throttle and turn of each discrete action: nothing, left, fire, right.
_BUTTONS = np.array([[0, 0], [0, -1], [1, 0], [0, 1]], np.float32)


class Task:
    def __init__(self, mission: LanderMission, continuous: bool) -> None:
        route = route_for(mission, box_of(mission))
        self._goal, self._seconds = (route.pad_x, route.pad_y), 1.0 / mission.sim.rate
        self._continuous = continuous
        self.observation_space = spaces.Box(-_BOUND, _BOUND, (8,), np.float32)
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1.0, 1.0, (2,), np.float32)
            if continuous
            else spaces.Discrete(len(_BUTTONS))
        )

    def controls(self, actions: Any, count: int) -> NDArray[np.float32]:
        """Return a new array with each flight's throttle and turn."""
        actions = np.asarray(actions)
        if self._continuous and actions.shape == (count, 2) and not np.isnan(actions).any():
            return np.array(np.clip(actions, (0, -1), 1), np.float32)
        whole = not self._continuous and actions.shape == (count,) and actions.dtype.kind in "iu"
        if whole and actions.min() >= 0 and actions.max() < len(_BUTTONS):
            return np.asarray(_BUTTONS.take(actions, axis=0))
        raise LanderError(
            "is not in the action space", "action", f"Give one of {self.action_space}."
        )

    def observe(self, states: Floats, tanks: Floats) -> NDArray[np.float32]:
        seen = np.empty((len(states), 8), np.float32)
        seen[:, 0] = (states[:, slot.x] - self._goal[0]) / 100.0
        seen[:, 1] = (states[:, slot.y] - self._goal[1]) / 100.0
        seen[:, 2] = states[:, slot.altitude] / 100.0
        seen[:, 3], seen[:, 4] = states[:, slot.vx] / 10.0, states[:, slot.vy] / 10.0
        seen[:, 5], seen[:, 6] = states[:, slot.sin], states[:, slot.cos]
        seen[:, 7] = states[:, slot.fuel] / tanks
        return np.clip(seen, -_BOUND, _BOUND, out=seen)

    def standing(self, states: Floats) -> Floats:
        """Return a score that rises as the craft gets nearer, slower and more upright.

        A step earns its change.
        """
        dx, dy = states[:, slot.x] - self._goal[0], states[:, slot.y] - self._goal[1]
        vx, vy = states[:, slot.vx], states[:, slot.vy]
        distance, speed = np.sqrt(dx * dx + dy * dy), np.sqrt(vx * vx + vy * vy)
        standing: Floats = -(0.5 * distance + 2.0 * speed + 0.2 * np.abs(states[:, slot.angle]))
        return standing

    def cost(self, states: Floats) -> Floats:
        """Return the cost of the last step's thrust."""
        return 0.1 * self._seconds * states[:, slot.accel]
