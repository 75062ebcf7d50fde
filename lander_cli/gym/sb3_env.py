"""A batched environment as a Stable-Baselines3 `VecEnv`. Only `sb3_vec_env` imports this."""

from time import time
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from lander_cli.gym.batches import LanderVectorEnv


class Sb3VecEnv(VecEnv):  # type: ignore[misc]
    """Like what `make_vec_env` gives: an ended episode's info has `episode`, as from a `Monitor`.

    `batch` is the environment itself, which resets in the same step.
    """

    def __init__(self, batch: LanderVectorEnv) -> None:
        self.batch, self._began = batch, time()
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata["render_fps"] = batch.metadata["render_fps"]
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)

    def reset(self) -> Any:
        for at, options in enumerate(self._options):
            if options not in self._options[:at]:
                mask = np.array([each == options for each in self._options])
                seen, _ = self.batch.reset(seed=self._seeds, options=options | {"reset_mask": mask})
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0.0, 0
        return seen

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        seen, rewards, terminated, truncated, info = self.batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        over = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(len(over))]
        for lane in over.nonzero()[0].tolist():
            total, length = round(float(self._returns[lane]), 6), int(self._lengths[lane])
            infos[lane] = {
                "TimeLimit.truncated": not terminated[lane],
                "terminal_observation": info["final_obs"][lane],
                "episode": {"r": total, "l": length, "t": round(time() - self._began, 6)},
            }
            if info["final_info"] and (outcome := info["final_info"]["outcome"][lane]):
                infos[lane]["outcome"] = outcome
            self._returns[lane], self._lengths[lane] = 0.0, 0
        return seen, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        self.batch.close()

    def get_images(self) -> list[Any]:
        return list(self.batch.call("render"))

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.batch.envs[lane], attr_name) for lane in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for lane in self._get_indices(indices):
            setattr(self.batch.envs[lane], attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        return [method(*args, **keywords) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
