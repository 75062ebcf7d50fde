"""Gymnasium environments on the lander's physics. Importing this registers them.

env = gymnasium.make("lander_cli.gym:Lander-v0")
envs = gymnasium.make_vec("lander_cli.gym:Lander-v0", num_envs=4096)
"""

import warnings

try:
    from gymnasium import register
except ImportError as error:
    raise ImportError("Gymnasium is missing. In a clone of lander: pip install '.[gym]'") from error

from lander_cli.gym.environments import (
    LanderEnv,
    LanderVectorEnv,
    LunarLanderEnv,
    LunarLanderVectorEnv,
)

__all__ = ["LanderEnv", "LanderVectorEnv", "LunarLanderEnv", "LunarLanderVectorEnv"]

for _name, _steps, _solved in (("Lander", None, None), ("LunarLander", 1000, 200.0)):
    for _continuous in (False, True):
        register(
            f"{_name}{'Continuous' if _continuous else ''}-v0",
            entry_point=f"{__name__}:{_name}Env",
            vector_entry_point=f"{__name__}:{_name}VectorEnv",
            reward_threshold=_solved,
            max_episode_steps=_steps,
            kwargs={"continuous": _continuous},
        )

# Gymnasium takes these two for old versions of its own, and would advise upgrading to those.
warnings.filterwarnings(
    "ignore", r".*environment LunarLander(Continuous)?-v0 is out of date", DeprecationWarning
)
