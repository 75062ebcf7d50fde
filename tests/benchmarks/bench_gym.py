"""`LunarLander-v0` beside Gymnasium's `LunarLander-v3`, both flown by Gymnasium's `heuristic`."""

import os
import time
from importlib.util import find_spec
from unittest import mock

import gymnasium
import numpy as np

from tests.benchmarks.figures import Figure

OURS, THEIRS = "lander_cli.gym:LunarLander-v0", "LunarLander-v3"
SETTINGS = {
    "discrete": {},
    "continuous": {"continuous": True},
    "discrete, in wind": {"enable_wind": True},
    "continuous, in wind": {"continuous": True, "enable_wind": True},
}


def batched_speed(name, lanes, heuristic, warm_up=300, steps=300):
    """Steps a second inside `step`, once episodes end and restart all the time."""
    envs, pilot = gymnasium.make_vec(name, lanes), gymnasium.make(THEIRS)
    seen, seconds = envs.reset(seed=0)[0], []
    for _ in range(warm_up + steps):
        actions = np.array([heuristic(pilot, each) for each in seen.tolist()])
        start = time.process_time()
        seen = envs.step(actions)[0]
        seconds.append(time.process_time() - start)
    return lanes * steps / sum(seconds[warm_up:])


def episodes(name, keywords, heuristic, count=200):
    """The per cent that land, the mean return, and the steps a second with the pilot's time."""
    env, landed, earned, steps = gymnasium.make(name, **keywords), 0, 0.0, 0
    env.reset(seed=0)
    env.step(env.action_space.sample())  # compile first
    start = time.process_time()
    for seed in range(count):
        seen, over = env.reset(seed=seed)[0], False
        while not over:
            seen, reward, terminated, truncated, _ = env.step(heuristic(env, seen))
            earned, steps, over = earned + reward, steps + 1, terminated or truncated
        landed += terminated and reward == 100
    return 100 * landed / count, earned / count, steps / (time.process_time() - start)


def measure():
    if find_spec("Box2D") is None:
        yield Figure("Box2D is installed", 0, "pip install 'gymnasium[box2d]'", at_least=1)
        return
    from gymnasium.envs.box2d.lunar_lander import heuristic

    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        theirs = batched_speed(THEIRS, 64, heuristic)
        yield Figure("Gymnasium's make_vec, thousand steps a second", theirs / 1e3)
        for lanes in (16, 256, 4096):
            ours = batched_speed(OURS, lanes, heuristic)
            detail = f"{ours / 1e3:,.0f} thousand steps a second"
            yield Figure(f"make_vec of {lanes:,}, times Gymnasium's", ours / theirs, detail)
        for setting, keywords in SETTINGS.items():
            ours, theirs = (episodes(name, keywords, heuristic) for name in (OURS, THEIRS))
            detail = f"return {ours[1]:.0f}; Gymnasium {theirs[0]:g}, return {theirs[1]:.0f}"
            least = -np.inf if "enable_wind" in keywords else 90
            yield Figure(f"per cent landed, {setting}", ours[0], detail, least)
            if not keywords:
                yield Figure("a single environment, times Gymnasium's", ours[2] / theirs[2])
