"""The task of `Lander-v0`: any lander mission, seen from its pad."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.files import PathLike
from lander_cli.gym.cases import Flags, episode_cases, usual_vary
from lander_cli.gym.recorder import Controls
from lander_cli.gym.task import Observation, Task
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.lander.legs.outline import LEFT, RIGHT
from lander_cli.physics.lander.model import slot
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of

_ENDING = 100.0  # earned by a landing, and lost by a crash or by leaving the terrain
_LARGEST = float(np.finfo(np.float32).max)  # Gymnasium's checker warns of an infinite bound
# The throttle, turn and strafe of each discrete action: nothing, left, fire, right; and for a craft
# with side thrusters, strafe left and strafe right.
_BUTTONS = np.array(
    [[0, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]], np.float32
)


class LanderTask(Task):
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
        recipe = Recipe.of(mission).changed(Overrides(ours))
        recipe = recipe.changed(Overrides(overrides, option="overrides"))
        vary = usual_vary(recipe, sideways=3.0, down=3.0, up=0.0) if vary is None else vary
        cases = episode_cases(Cases(recipe, distributions_of(vary), 0), count)

        physics, self._legs = cases.mission.physics, cases.mission.legs is not None
        self._strafes = physics.side_accel is not None
        self._spins = self._legs or physics.turn_accel is not None
        self._table = _BUTTONS if self._strafes else _BUTTONS[:4, :2].copy()
        super().__init__(cases, continuous, self._table.shape[1], len(self._table))
        self._size = 8 + self._spins + 2 * self._legs
        self.observation_space = spaces.Box(-_LARGEST, _LARGEST, (self._size,), np.float32)
        self._tanks, self._standings = np.ones(count), np.zeros(count)

    def begin(self, lanes: Integers) -> None:
        states, goals = self.cases.fleet.states[lanes], self.cases.goals[lanes]
        self._tanks[lanes] = np.maximum(states[:, slot.fuel], 1e-300)
        self._standings[lanes] = _standing(states, goals)

    def controls(self, actions: NDArray[Any]) -> Controls:
        if self.continuous:
            return np.array(np.clip(actions, (0, -1, -1)[: actions.shape[1]], 1), np.float32)
        return np.asarray(self._table.take(actions, axis=0))

    def rewards(self, controls: Controls) -> Floats:
        states = self.cases.fleet.states
        before, self._standings = self._standings, _standing(states, self.cases.goals)
        accel, seconds = states[:, slot.accel], 1.0 / self.cases.mission.sim.rate
        cost = 0.1 * seconds * (accel + abs(states[:, slot.side]) if self._strafes else accel)
        return self._standings - before - cost

    def last_rewards(self, rewards: Floats, landed: Flags) -> Floats:
        return rewards + np.where(landed, _ENDING, -_ENDING)

    def observe(self, states: Floats) -> Observation:
        seen, goals = np.empty((len(states), self._size), np.float32), self.cases.goals
        seen[:, 0] = (states[:, slot.x] - goals[:, 0]) / 100.0
        seen[:, 1] = (states[:, slot.y] - goals[:, 1]) / 100.0
        seen[:, 2] = states[:, slot.altitude] / 100.0
        seen[:, 3], seen[:, 4] = states[:, slot.vx] / 10.0, states[:, slot.vy] / 10.0
        seen[:, 5], seen[:, 6] = states[:, slot.sin], states[:, slot.cos]
        seen[:, 7] = states[:, slot.fuel] / self._tanks
        if self._spins:
            seen[:, 8] = states[:, slot.spin] / 100.0
        if self._legs:
            touching = states[:, slot.touching].astype(np.int64)
            seen[:, 9], seen[:, 10] = touching & LEFT != 0, touching & RIGHT != 0
        return seen


def _standing(states: Floats, goals: Floats) -> Floats:
    """Return a score that rises as the craft gets nearer, slower and more upright."""
    dx, dy = states[:, slot.x] - goals[:, 0], states[:, slot.y] - goals[:, 1]
    vx, vy = states[:, slot.vx], states[:, slot.vy]
    distance, speed = np.sqrt(dx * dx + dy * dy), np.sqrt(vx * vx + vy * vy)
    standing: Floats = -(0.5 * distance + 2.0 * speed + 0.2 * np.abs(states[:, slot.angle]))
    return standing
