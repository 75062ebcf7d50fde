"""Gymnasium environments on the lander's physics. Importing this registers them.

env = gymnasium.make("lander_cli.gym:Lander-v0")
envs = gymnasium.make_vec("lander_cli.gym:Lander-v0", num_envs=4096)
"""

try:
    from gymnasium import register
except ImportError as error:
    raise ImportError("Gymnasium is missing. In a clone of lander: pip install '.[gym]'") from error

from lander_cli.gym.environments import LanderEnv, LanderVectorEnv

__all__ = ["LanderEnv", "LanderVectorEnv"]

for _name, _continuous in (("Lander-v0", False), ("LanderContinuous-v0", True)):
    register(
        _name,
        entry_point=f"{__name__}:LanderEnv",
        vector_entry_point=f"{__name__}:LanderVectorEnv",
        kwargs={"continuous": _continuous},
    )
