"""Gymnasium environments on the lander's physics. Importing this registers them.

env = gymnasium.make("lander_cli.gym:LunarLander-v0")
envs = gymnasium.make_vec("lander_cli.gym:LunarLander-v0", num_envs=4096)
"""

try:
    import gymnasium  # noqa: F401
except ImportError as error:
    raise ImportError("Gymnasium is missing. In a clone of lander: pip install '.[gym]'") from error

from lander_cli.gym.batches import LanderVectorEnv, LunarLanderVectorEnv
from lander_cli.gym.environments import LanderEnv, LunarLanderEnv
from lander_cli.gym.record_flights import RecordFlights
from lander_cli.gym.registry import register_all
from lander_cli.gym.sb3 import sb3_vec_env

__all__ = [
    "LanderEnv",
    "LanderVectorEnv",
    "LunarLanderEnv",
    "LunarLanderVectorEnv",
    "RecordFlights",
    "sb3_vec_env",
]

register_all()
