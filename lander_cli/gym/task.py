"""What an agent sees, does and earns. Every function takes the states of many flights at once."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.kinds import kind_for
from lander_cli.kinds.lander.box import box_of
from lander_cli.kinds.lander.legs.outline import LEFT, RIGHT
from lander_cli.kinds.lander.model import slot
from lander_cli.kinds.lander.routes import route_for
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.jit import Floats

ENDING = 100.0  # earned by a landing, and lost by a crash or by leaving the terrain
_BOUND = 10.0
# The throttle, turn and strafe of each discrete action: nothing, left, fire, right; and for a craft
# with side thrusters, strafe left and strafe right.
_BUTTONS = np.array(
    [[0, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]], np.float32
)


class Task:
    def __init__(self, mission: LanderMission, continuous: bool) -> None:
        route = route_for(mission, box_of(mission))
        self._goal, self._seconds = (route.pad_x, route.pad_y), 1.0 / mission.sim.rate
        self._continuous = continuous
        self.control_names = kind_for(mission).stored_controls
        self._strafes, self._legs = "strafe" in self.control_names, mission.legs is not None
        self._spins = self._legs or mission.physics.turn_accel is not None
        self._buttons = _BUTTONS if self._strafes else _BUTTONS[:4, :2].copy()
        self._size = 8 + self._spins + 2 * self._legs
        self.observation_space = spaces.Box(-_BOUND, _BOUND, (self._size,), np.float32)
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1.0, 1.0, (len(self.control_names),), np.float32)
            if continuous
            else spaces.Discrete(len(self._buttons))
        )

    def controls(self, actions: Any, count: int) -> NDArray[np.float32]:
        """Return a new array with each flight's controls, in the order of `control_names`."""
        actions, width = np.asarray(actions), len(self.control_names)
        if self._continuous and actions.shape == (count, width) and not np.isnan(actions).any():
            return np.array(np.clip(actions, (0, -1, -1)[:width], 1), np.float32)
        whole = not self._continuous and actions.shape == (count,) and actions.dtype.kind in "iu"
        if whole and actions.min() >= 0 and actions.max() < len(self._buttons):
            return np.asarray(self._buttons.take(actions, axis=0))
        raise LanderError(
            "is not in the action space", "action", f"Give one of {self.action_space}."
        )

    def observe(self, states: Floats, tanks: Floats) -> NDArray[np.float32]:
        seen = np.empty((len(states), self._size), np.float32)
        seen[:, 0] = (states[:, slot.x] - self._goal[0]) / 100.0
        seen[:, 1] = (states[:, slot.y] - self._goal[1]) / 100.0
        seen[:, 2] = states[:, slot.altitude] / 100.0
        seen[:, 3], seen[:, 4] = states[:, slot.vx] / 10.0, states[:, slot.vy] / 10.0
        seen[:, 5], seen[:, 6] = states[:, slot.sin], states[:, slot.cos]
        seen[:, 7] = states[:, slot.fuel] / tanks
        if self._spins:
            seen[:, 8] = states[:, slot.spin] / 100.0
        if self._legs:
            touching = states[:, slot.touching].astype(np.int64)
            seen[:, 9], seen[:, 10] = touching & LEFT != 0, touching & RIGHT != 0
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
        accel = states[:, slot.accel]
        return 0.1 * self._seconds * (accel + abs(states[:, slot.side]) if self._strafes else accel)
