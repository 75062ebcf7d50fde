"""The episodes of `LunarLander-v0`, which `lunar_kernel` steps."""

from collections.abc import Callable
from math import pi
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from lander_cli.errors import LanderError, quoted
from lander_cli.gym.episodes import ENDING, Episodes, Observation, OneStep, Step, of_only_lane
from lander_cli.gym.lunar_cases import LunarCases, lunar_recipe
from lander_cli.gym.lunar_kernel import (
    BAD_ACTION,
    LANDED,
    NO_OUTCOME,
    TIMEOUT,
    Lanes,
    measure_each,
    step_lanes,
)
from lander_cli.missions.overrides import Settings
from lander_cli.numerics.jit import Integers
from lander_cli.physics.lander.flights import Flights
from lander_cli.physics.lander.judge import OUTCOMES
from lander_cli.physics.lander.lunarlander.lanes import OWN_KEYS, empty_cells
from lander_cli.physics.lander.model import MODEL_FIELDS
from lander_cli.sweeps.distributions import Vary

_HIGH = np.array([2.5, 2.5, 10.0, 10.0, 2.0 * pi, 10.0, 1.0, 1.0], np.float32)
_LOW = np.array([*-_HIGH[:6], 0.0, 0.0], np.float32)
_NAMES = np.array([*OUTCOMES[:NO_OUTCOME], None], object)
_MOST_POWER = 1000.0
_NUMBERS = (int, float, np.integer, np.floating)
_FEWEST_STEPS = 2000  # of a plain lander, that each lane is counted on to be worth
_WEATHER = ("gravity", "enable_wind", "wind_power", "turbulence_power")
_KEYS = {key.partition(".")[2]: key for key in OWN_KEYS}


class LunarEpisodes(Episodes):
    cases: LunarCases

    def __init__(
        self,
        count: int,
        continuous: bool = False,
        gravity: float = -10.0,
        enable_wind: bool = False,
        wind_power: float = 15.0,
        turbulence_power: float = 1.5,
        overrides: Settings | None = None,
        vary: Vary = None,
    ) -> None:
        given = [*map(_checked, _WEATHER, (gravity, enable_wind, wind_power, turbulence_power))]
        recipe = lunar_recipe(dict(zip(OWN_KEYS, _in_force(*given), strict=True)), overrides)
        super().__init__(LunarCases(recipe, vary, count), continuous, axes=2, buttons=4)
        self.observation_space = spaces.Box(_LOW, _HIGH)
        pull, *powers = self.cases.draws.weather[0]  # which the overrides may have changed
        wind = [1.0, *powers] if any(powers) or enable_wind else given[1:]
        self._weather = np.tile([-pull, *wind], (count, 1))
        self._lanes = Lanes(
            actions=np.zeros((count, 2)),
            kept=self.recorder.ring,
            over=self.over,
            shapings=np.zeros(count),
            seen=np.zeros((count, 8), np.float32),
            rewards=np.zeros(count),
            flags=np.zeros((2, count), bool),
            outcomes=np.full(count, NO_OUTCOME),
            cells=empty_cells(),
            most_steps=self.most_steps,
            in_vectors=self.cases.suits_vectors,
            continuous=self.continuous,
            restarts=self.cases.is_plain,
        )
        self._kernel: Callable[[int], int] | None = None  # with its arguments, once it is compiled
        self._flights: Flights | None = None  # among those arguments
        self._is_all_compiled = self.cases.is_plain and not self.cases.has_limits
        step_lanes.expect(count * _FEWEST_STEPS)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernel": None, "_flights": None}

    def weather(self, lane: int, name: str) -> float:
        """Return a keyword's value for the episodes to come; or if it varies, for this one."""
        if (key := _KEYS.get(name, "")) in self.cases.keys:
            drawn = self.cases.fleet.parameters[lane, MODEL_FIELDS.index(name)]
            return float(-drawn if key == "physics.gravity" else drawn)
        return float(self._weather[lane, _WEATHER.index(name)])

    def set_weather(self, lane: int, name: str, value: Any) -> None:
        if (key := _KEYS.get(name, "")) in self.cases.keys:
            raise LanderError(f"cannot take effect: vary draws {key}", name, "Keep one.")
        self._weather[lane, _WEATHER.index(name)] = _checked(name, value)
        self.cases.draws.weather[lane] = _in_force(*self._weather[lane])

    def observe(self) -> Observation:
        seen, fleet = self._lanes.seen.copy(), self.cases.fleet
        if fleet.noisy:
            measure_each(
                fleet.sensed_states().ravel(), np.arange(len(seen)), seen, np.empty(len(seen))
            )
        return seen

    def step(self, actions: Any) -> Step:
        lanes = self._lanes
        lanes.actions[:, slice(None) if self.continuous else 0] = self._as_array(actions)
        if self._is_all_compiled:
            ended = self._advance()
        else:
            (waiting,) = self.over.nonzero()
            ended = self._advance()
            if not lanes.restarts:
                self.reset(waiting)
            if ended and self.cases.has_limits:
                self._judge()
        return self._last_step(ended)

    def step_one(self, action: Any) -> OneStep:
        """As in Gymnasium, a step after the end is no error. It gives the last result again."""
        lanes = self._lanes
        if self.over[0]:
            if self.cases.seeds[0] < 0:
                raise ResetNeeded("Call reset before step.")
            return of_only_lane(self._last_step(lanes.outcomes[0] != NO_OUTCOME))
        if not self._is_all_compiled:
            return of_only_lane(self.step([action]))
        if self.continuous:
            lanes.actions[:] = self._as_array([action])
        else:
            try:
                lanes.actions[0, 0] = index(action)
            except (TypeError, OverflowError):
                raise self._bad_action() from None
        if self._advance():
            return of_only_lane(self._last_step(1))
        return lanes.seen[0].copy(), lanes.rewards.item(), False, False, {}

    def memory(self) -> dict[str, NDArray[Any]]:
        lanes, draws = self._lanes, self.cases.draws
        return {
            **{name: getattr(lanes, name) for name in ("shapings", "seen", "rewards", "outcomes")},
            "flags": lanes.flags.T,
            "parameters": self.cases.fleet.parameters,
            "values": draws.values,
            "in_force": draws.weather,
            "weather": self._weather,
        }

    def _begin(self, lanes: Integers) -> None:
        own = self._lanes
        measure_each(self.cases.fleet.flights.states, lanes, own.seen, own.shapings)

    def _advance(self) -> int:
        row, recorder = self.recorder.next_row(), self.recorder
        is_bound = self._flights is self.cases.fleet.flights and self._lanes.kept is recorder.ring
        ended = (self._kernel if self._kernel and is_bound else self._bind())(row)
        if ended == BAD_ACTION:
            raise self._bad_action()
        recorder.steps += 1
        if ended < 0:
            raise self._overflow()
        return ended

    def _bind(self) -> Callable[[int], int]:
        fleet = self.cases.fleet
        self._lanes = self._lanes._replace(kept=self.recorder.ring, most_steps=self.most_steps)
        self._flights = fleet.flights
        arguments = fleet.common, fleet.extras, fleet.flights, self.cases.draws, self._lanes
        is_compiled, kernel = step_lanes.is_ready(*arguments, 0), step_lanes.bound(*arguments)
        self._kernel = kernel if is_compiled else None
        return kernel

    def _judge(self) -> None:
        """Apply the mission's limits to the episodes that have ended."""
        lanes = self._lanes
        (ended,) = (lanes.outcomes != NO_OUTCOME).nonzero()
        lanes.outcomes[ended] = codes = self.cases.outcomes(ended)
        lost = ended[(codes != LANDED) & (codes != TIMEOUT)]
        lanes.rewards[lost], lanes.flags[0, lost] = -ENDING, True

    def _last_step(self, ended: int) -> Step:
        lanes = self._lanes
        terminated, truncated = lanes.flags.copy()
        outcomes = _NAMES.take(lanes.outcomes) if ended else None
        return self.observe(), lanes.rewards.copy(), terminated, truncated, outcomes


def _checked(name: str, value: Any) -> float:
    if name == "enable_wind":
        return float(bool(value))
    if name == "gravity":
        is_valid = isinstance(value, _NUMBERS) and -12.0 < value < 0.0
        remedy = "Give a number between -12 and 0: it is negative, as in Gymnasium."
    else:
        is_valid = isinstance(value, _NUMBERS) and 0.0 <= value <= _MOST_POWER
        remedy = f"Give a number from 0 to {_MOST_POWER:,.0f}."
    if not is_valid:
        raise LanderError(f"cannot be {quoted(value)}", name, remedy)
    return float(value)


def _in_force(gravity: float, windy: float, wind: float, turbulence: float) -> tuple[float, ...]:
    return -gravity, windy * wind, windy * turbulence
