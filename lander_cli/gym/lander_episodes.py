"""The episodes of `Lander-v0`: any lander mission, seen from its pad."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from lander_cli.files import PathLike
from lander_cli.gym.cases import episode_cases, usual_vary
from lander_cli.gym.episodes import ENDING, Episodes, Observation, OneStep, Step, of_only_lane
from lander_cli.gym.recorder import Controls
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Entry, Floats, Integers
from lander_cli.physics.cues import NO_CUES
from lander_cli.physics.lander.judge import OUTCOMES
from lander_cli.physics.lander.legs.outline import LEFT, RIGHT
from lander_cli.physics.lander.model import slot
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of

_LANDED, _TIMEOUT = OUTCOMES.index("LANDED"), OUTCOMES.index("TIMEOUT")
_NAMES = np.array(OUTCOMES, object)
_LARGEST = float(np.finfo(np.float32).max)  # Gymnasium's checker warns of an infinite bound
# The throttle, turn and strafe of each discrete action: nothing, left, fire, right; and for a craft
# with side thrusters, strafe left and strafe right.
_BUTTONS = np.array(
    [[0, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]], np.float32
)


class LanderEpisodes(Episodes):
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
        vary = usual_vary(recipe, push=3.0) if vary is None else vary
        cases = episode_cases(Cases(recipe, distributions_of(vary), 0), count)

        physics, self._legs = cases.mission.physics, cases.mission.legs is not None
        self._strafes = physics.side_accel is not None
        self._spins = self._legs or physics.turn_accel is not None
        self._table = _BUTTONS if self._strafes else _BUTTONS[:4, :2].copy()
        super().__init__(cases, continuous, self._table.shape[1], len(self._table))
        self._size = 8 + self._spins + 2 * self._legs
        self.observation_space = spaces.Box(-_LARGEST, _LARGEST, (self._size,), np.float32)
        self._tanks, self._standings = np.ones(count), np.zeros(count)

    def step(self, actions: Any) -> Step:
        fleet, (waiting,) = self.cases.fleet, self.over.nonzero()
        controls = self._controls(self._as_array(actions))
        row = self.recorder.next_row()
        _apply(controls, fleet.states, self.recorder.ring[row])
        self.recorder.steps += 1
        if fleet.advance(NO_CUES, 1) < len(controls) and fleet.overflowed():
            raise self._overflow()
        rewards = self._rewards()
        self.reset(waiting)
        rewards[waiting] = 0.0

        ended, truncated, outcomes = ~fleet.going(), np.zeros(len(rewards), bool), None
        if len(lanes := ended.nonzero()[0]):
            codes, outcomes = self.cases.outcomes(lanes), np.full(len(rewards), None)
            outcomes[lanes] = _NAMES[codes]
            # By the outcome, since a craft with legs may crash and still move when the time is up.
            truncated[lanes] = timed_out = codes == _TIMEOUT
            rewards[lanes] += np.where(codes == _LANDED, ENDING, -ENDING) * ~timed_out
        cut_off = fleet.states[:, slot.frame] >= self.most_steps
        self.over = ended | cut_off
        return self.observe(), rewards, ended & ~truncated, truncated | cut_off, outcomes

    def step_one(self, action: Any) -> OneStep:
        if self.over[0]:
            raise ResetNeeded("The episode is over. Call reset.")
        return of_only_lane(self.step([action]))

    def memory(self) -> dict[str, NDArray[Any]]:
        return {"standing": self._standings}

    def _begin(self, lanes: Integers) -> None:
        states, goals = self.cases.fleet.states[lanes], self.cases.goals[lanes]
        self._tanks[lanes] = np.maximum(states[:, slot.fuel], 1e-300)
        self._standings[lanes] = _standing(states, goals)

    def _controls(self, actions: NDArray[Any]) -> Controls:
        low = actions.min()  # NaN if any is
        if low != low if self.continuous else (low < 0 or actions.max() >= len(self._table)):
            raise self._bad_action()
        if self.continuous:
            return np.array(
                np.clip(actions, (0, -1, -1)[: actions.shape[1]], 1), np.float32, order="C"
            )
        return np.asarray(self._table.take(actions, axis=0))

    def _rewards(self) -> Floats:
        states = self.cases.fleet.states
        before, self._standings = self._standings, _standing(states, self.cases.goals)
        accel, seconds = states[:, slot.accel], 1.0 / self.cases.mission.sim.rate
        cost = 0.1 * seconds * (accel + abs(states[:, slot.side]) if self._strafes else accel)
        return self._standings - before - cost

    def observe(self) -> Observation:
        states = self.cases.fleet.sensed_states()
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


@Entry
def _apply(controls: Controls, states: Floats, kept: Controls) -> None:
    """Put each lane's controls in force, and keep them."""
    for lane in range(len(controls)):
        states[lane, slot.throttle] = kept[lane, 0] = controls[lane, 0]
        states[lane, slot.turn] = kept[lane, 1] = controls[lane, 1]
        if controls.shape[1] > 2:
            states[lane, slot.strafe] = kept[lane, 2] = controls[lane, 2]


def _standing(states: Floats, goals: Floats) -> Floats:
    """Return a score that rises as the craft gets nearer, slower and more upright."""
    dx, dy = states[:, slot.x] - goals[:, 0], states[:, slot.y] - goals[:, 1]
    vx, vy = states[:, slot.vx], states[:, slot.vy]
    distance, speed = np.sqrt(dx * dx + dy * dy), np.sqrt(vx * vx + vy * vy)
    standing: Floats = -(0.5 * distance + 2.0 * speed + 0.2 * np.abs(states[:, slot.angle]))
    return standing
