"""The batched environments, which give what a `SyncVectorEnv` of single ones would."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.gym.environments import LanderEnv, LunarLanderEnv
from lander_cli.gym.episodes import Observation
from lander_cli.gym.snapshots import restore, snapshot_of


class LanderVectorEnv(VectorEnv[Any, Any, Any]):
    metadata = LanderEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _single: type[LanderEnv] = LanderEnv

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        """`max_episode_steps` acts like the `TimeLimit` of a single environment."""
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            remedy = f"Choose {', '.join(mode.value for mode in AutoresetMode)}."
            raise LanderError(f"cannot be {autoreset_mode!r}", "autoreset_mode", remedy) from None
        most_steps = None if max_episode_steps == -1 else max_episode_steps
        if most_steps is not None and most_steps < 1:
            raise LanderError(f"cannot be {most_steps}", "max_episode_steps", "Give 1 or more.")
        if num_envs < 1:
            raise LanderError(f"cannot be {num_envs}", "num_envs", "Give 1 or more.")
        self._episodes = episodes = self._single.episodes_type(num_envs, **keywords)
        episodes.most_steps = int(most_steps or episodes.most_steps)
        self.num_envs, self.render_mode, self.continuous = (
            num_envs,
            render_mode,
            episodes.continuous,
        )
        self.single_observation_space = episodes.observation_space
        self.single_action_space = episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        rate = episodes.cases.mission.sim.rate
        self.metadata = self.metadata | {"render_fps": rate, "autoreset_mode": self.autoreset_mode}
        self._seeded_by: np.random.Generator | None = None
        self._has_begun = False

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Lane k gets `seed + k`, or `seed[k]` of a list.

        `options["reset_mask"]` picks lanes. Other options are those of a single environment.
        """
        episodes, one_seed = self._episodes, isinstance(seed, int | np.integer)
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs)))
        if mask.shape != (self.num_envs,):
            remedy = f"Give one flag for each of the {self.num_envs} environments."
            raise LanderError(f"has the shape {mask.shape}", "reset_mask", remedy)
        fixed = episodes.cases.checked_options(options)
        super().reset(seed=int(seed) if one_seed else None)
        seeds = [None] * self.num_envs if seed is None else seed
        seeds = range(seed, seed + self.num_envs) if one_seed else seeds
        if len(seeds) != self.num_envs:
            raise ValueError(f"Give one seed, or a list of {self.num_envs}.")
        unseeded = episodes.cases.seeds < 0
        lanes = np.flatnonzero(mask.astype(bool) | unseeded)
        fresh = lanes[unseeded[lanes] | (self.np_random is not self._seeded_by)]
        episodes.cases.seed(fresh, self.np_random.integers(2**32, size=len(fresh)))
        given = np.array([lane for lane in lanes if seeds[lane] is not None], np.int64)
        episodes.cases.seed(given, [seeds[lane] for lane in given])
        episodes.reset(lanes, fixed)
        self._seeded_by, self._has_begun = self.np_random, True
        return episodes.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        episodes, mode = self._episodes, self.autoreset_mode
        if not self._has_begun:
            raise ResetNeeded("Call reset before step.")
        if mode is AutoresetMode.DISABLED and episodes.over.any():
            raise ResetNeeded("An episode is over. Call reset with a reset_mask.")
        seen, rewards, terminated, truncated, outcomes = episodes.step(actions)
        info = {}
        if outcomes is not None:
            info = {"outcome": outcomes, "_outcome": episodes.has_outcome()}
        if mode is AutoresetMode.SAME_STEP and episodes.over.any():
            seen, info = self._restart(seen, info)
        return seen, rewards, terminated, truncated, info

    def _restart(
        self, seen: Observation, info: dict[str, Any]
    ) -> tuple[Observation, dict[str, Any]]:
        """Start anew the episodes that are over. The info tells how they ended."""
        episodes = self._episodes
        over, last = episodes.over.copy(), np.full(self.num_envs, None)
        for lane in (lanes := np.flatnonzero(over)).tolist():
            last[lane] = seen[lane]
        episodes.reset(lanes)
        info = {"final_obs": last, "_final_obs": over, "final_info": info, "_final_info": over}
        return episodes.observe(), info

    def render(self) -> Any:
        return self.call("render") if self.render_mode == "rgb_array" else None

    def flight(self, lane: int) -> Flight:
        """Return a lane's episode so far. One that has ended is available until the next step."""
        return self._episodes.recorder.flight(lane)

    def get_state(self) -> NDArray[np.void]:
        """Return a snapshot. It is an array with an entry for each lane."""
        return snapshot_of(self._episodes)

    def set_state(self, state: Any, lanes: Any = None) -> Observation:
        """Go on from a snapshot, and return the observations of all lanes.

        Args:
            state: An entry for each of `lanes`, one that all of them get, or a whole snapshot from
                which each takes its own.
            lanes: Their numbers, or a flag for each. By default, all.
        """
        restore(self._episodes, state, lanes)
        self._seeded_by, self._has_begun = self.np_random, self._episodes.cases.seeds.min() >= 0
        return self._episodes.observe()

    @cached_property
    def envs(self) -> list[LanderEnv]:
        """A view of each lane, as a single environment that cannot be stepped or reset."""
        lanes = range(self.num_envs)
        return [self._single.of_lane(self._episodes, k, self.render_mode, self.spec) for k in lanes]

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return each lane's attribute, or the result of calling it."""
        found = (getattr(env, name) for env in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give every lane this value, or its own of a list or a tuple."""
        each: Sequence[Any] = (
            values if isinstance(values, list | tuple) else [values] * self.num_envs
        )
        if len(each) != self.num_envs:
            raise ValueError(f"Give one value, or a list of {self.num_envs}.")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)


class LunarLanderVectorEnv(LanderVectorEnv):
    """The batched form of `LunarLanderEnv`."""

    _single = LunarLanderEnv
