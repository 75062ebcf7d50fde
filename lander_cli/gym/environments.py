"""The `Env` and the `VectorEnv` of each task. Both take that task's keywords."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.gym.episodes import Episodes
from lander_cli.gym.lander_task import LanderTask
from lander_cli.gym.lunar_task import LunarTask
from lander_cli.gym.task import Observation, Task

_PICTURE = (600, 400)
_ONLY = np.array([0])


class LanderEnv(gymnasium.Env[Observation, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012
    _task: Callable[..., Task] = LanderTask

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self._episodes = Episodes(self._task(1, **keywords))
        self.observation_space = self._episodes.task.observation_space
        self.action_space = self._episodes.task.action_space
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": self._episodes.cases.mission.sim.rate}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` fix keys of the start, or varied keys, for this episode: `{"start.x": 90}`."""
        episodes = self._episodes
        fixed = episodes.cases.checked_options(options or {})
        super().reset(seed=seed)
        if seed is not None or episodes.cases.seeds[0] < 0:
            episodes.cases.seed(_ONLY, [self.np_random.integers(2**32) if seed is None else seed])
        episodes.reset(_ONLY, fixed)
        return episodes.observe()[0], {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if episodes.over[0]:
            raise gymnasium.error.ResetNeeded("The episode is over. Call reset.")
        rewards, terminated, truncated, outcomes = episodes.step([action])
        info = {} if outcomes is None else {"outcome": outcomes[0]}
        return episodes.observe()[0], rewards.item(), terminated.item(), truncated.item(), info

    def render(self) -> Any:
        return (
            _picture(self._episodes.recorder.so_far(0)) if self.render_mode == "rgb_array" else None
        )

    def flight(self) -> Flight:
        """Return the episode so far, as an ordinary flight."""
        return self._episodes.recorder.flight(0)


class LanderVectorEnv(VectorEnv[Any, Any, Any]):
    """Gives what a `SyncVectorEnv` of `LanderEnv`s gives, from one call into compiled code."""

    metadata = LanderEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _task: Callable[..., Task] = LanderTask

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        """`max_episode_steps` acts like the `TimeLimit` wrapper that `make` puts on a single
        environment.
        """
        try:
            self._mode = AutoresetMode(autoreset_mode)
        except ValueError:
            remedy = f"Choose {', '.join(mode.value for mode in AutoresetMode)}."
            raise LanderError(f"cannot be {autoreset_mode!r}", "autoreset_mode", remedy) from None
        self._most_steps = None if max_episode_steps == -1 else max_episode_steps
        if self._most_steps is not None and self._most_steps < 1:
            raise LanderError(
                f"cannot be {max_episode_steps}", "max_episode_steps", "Give 1 or more."
            )
        if num_envs < 1:
            raise LanderError(f"cannot be {num_envs}", "num_envs", "Give 1 or more.")
        self._episodes = Episodes(self._task(num_envs, **keywords))
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space = self._episodes.task.observation_space
        self.single_action_space = self._episodes.task.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        rate = self._episodes.cases.mission.sim.rate
        self.metadata = self.metadata | {"render_fps": rate, "autoreset_mode": self._mode}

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
        lanes, fixed = np.flatnonzero(mask), episodes.cases.checked_options(options)
        super().reset(seed=int(seed) if one_seed else None)
        seeds = [None] * self.num_envs if seed is None else seed
        seeds = range(seed, seed + self.num_envs) if one_seed else seeds
        if len(seeds) != self.num_envs:
            raise ValueError(f"Give one seed, or a list of {self.num_envs}.")
        given = np.array([lane for lane in lanes if seeds[lane] is not None], np.int64)
        episodes.cases.seed(given, [seeds[lane] for lane in given])
        unseeded = np.flatnonzero(episodes.cases.seeds < 0)
        episodes.cases.seed(unseeded, self.np_random.integers(2**32, size=len(unseeded)))
        episodes.reset(np.union1d(lanes, unseeded), fixed)
        return episodes.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        episodes = self._episodes
        if episodes.cases.seeds[0] < 0:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if self._mode is AutoresetMode.DISABLED and episodes.over.any():
            raise gymnasium.error.ResetNeeded("An episode is over. Call reset with a reset_mask.")
        rewards, terminated, truncated, outcomes = episodes.step(actions)
        info = {} if outcomes is None else {"outcome": outcomes, "_outcome": episodes.over.copy()}
        if self._most_steps is not None:
            truncated |= episodes.cut_off(self._most_steps)
        if self._mode is AutoresetMode.SAME_STEP and episodes.over.any():
            info = self._restart(info)
        return episodes.observe(), rewards, terminated, truncated, info

    def _restart(self, info: dict[str, Any]) -> dict[str, Any]:
        """Start anew the episodes that are over. Returns the info that tells how they ended."""
        episodes = self._episodes
        over, seen, last = episodes.over.copy(), episodes.observe(), np.full(self.num_envs, None)
        for lane in (lanes := np.flatnonzero(over)):
            last[lane] = seen[lane]
        episodes.reset(lanes)
        return {"final_obs": last, "_final_obs": over, "final_info": info, "_final_info": over}

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        return tuple(
            _picture(self._episodes.recorder.so_far(lane)) for lane in range(self.num_envs)
        )

    def flight(self, lane: int) -> Flight:
        """Return a lane's episode so far. One that has ended is available until the next step."""
        return self._episodes.recorder.flight(lane)


class LunarLanderEnv(LanderEnv):
    """Gymnasium's LunarLander, on lander's physics."""

    _task = LunarTask

    @property
    def continuous(self) -> bool:
        """Whether the actions are continuous. Gymnasium's `heuristic` reads this."""
        return self._episodes.task.continuous


class LunarLanderVectorEnv(LanderVectorEnv):
    """The batched form of `LunarLanderEnv`."""

    _task = LunarTask
    continuous = LunarLanderEnv.continuous


def _picture(flight: Flight) -> NDArray[np.uint8]:
    from lander_cli.video.canvas import Canvas
    from lander_cli.video.painters import Look, Moment, painter_for

    canvas = Canvas(_PICTURE)
    moment = Moment(flight.duration, clock=flight.duration)
    painter_for(flight, Look(_PICTURE)).paint(canvas, moment)
    return np.array(canvas.picture())
