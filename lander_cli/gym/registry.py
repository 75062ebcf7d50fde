"""The ids under which Gymnasium finds the environments."""

import sys
import warnings
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

IDS = ("Lander-v0", "LanderContinuous-v0", "LunarLander-v0", "LunarLanderContinuous-v0")
_MAKE_VEC = gymnasium.make_vec.__code__


class _Spec(EnvSpec):
    """Hides the batched form from a `make_vec` that has `wrappers` or `vector_kwargs`.

    Gymnasium refuses those beside a batched form, but takes them for its own LunarLander, which has
    none. It offers no hook for this, so the arguments are read from its frame.
    """

    def __getattribute__(self, name: str) -> Any:
        if name == "vector_entry_point" and (call := sys._getframe(1)).f_code is _MAKE_VEC:
            given = call.f_locals
            is_free = given.get("vectorization_mode") is None
            if is_free and (given.get("wrappers") or given.get("vector_kwargs")):
                return None
        return super().__getattribute__(name)


def register_all() -> None:
    for name in IDS:
        task, is_lunar = name.removesuffix("-v0").removesuffix("Continuous"), "Lunar" in name
        gymnasium.registry[name] = _Spec(
            name,
            entry_point=f"{__package__}:{task}Env",
            vector_entry_point=f"{__package__}:{task}VectorEnv",
            reward_threshold=200.0 if is_lunar else None,
            max_episode_steps=1000 if is_lunar else None,
            kwargs={"continuous": "Continuous" in name},
        )
    # Gymnasium takes these two for old versions of its own, and would advise upgrading to those.
    warnings.filterwarnings(
        "ignore", r".*environment LunarLander(Continuous)?-v0 is out of date", DeprecationWarning
    )
