"""The environments for Stable-Baselines3, which is imported only when one is asked for."""

from typing import Any, cast

import gymnasium
from gymnasium.vector import AutoresetMode

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.gym.batches import LanderVectorEnv
from lander_cli.gym.registry import IDS


def sb3_vec_env(
    id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> Any:
    """Return a batched environment as a Stable-Baselines3 `VecEnv`.

    Args:
        id: One of lander's, with or without `lander_cli.gym:`.
        n_envs: How many lanes it has.
        seed: That of the first reset.
        env_kwargs, keywords: Those of `gymnasium.make_vec`, in either form.
    """
    try:
        from lander_cli.gym.sb3_env import Sb3VecEnv
    except ModuleNotFoundError as error:
        raise ImportError("sb3_vec_env needs: pip install stable-baselines3") from error
    if (name := id.removeprefix(f"{__package__}:")) not in IDS:
        raise LanderError(f"{quoted(id)} is not one of lander's", "id", suggest(name, IDS))
    keywords |= env_kwargs or {}
    for key in keywords.keys() & {"monitor_dir", "wrapper_class", "vec_env_cls", "start_index"}:
        remedy = "Wrap the result in VecMonitor or another VecEnvWrapper, or use make_vec_env."
        raise LanderError("is not for a batch", f"sb3_vec_env: {key}", remedy)
    batch = gymnasium.make_vec(name, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords)
    envs = Sb3VecEnv(cast(LanderVectorEnv, batch))
    if seed is not None:
        envs.seed(seed)
    return envs
