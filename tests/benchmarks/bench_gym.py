"""`LunarLander-v0` beside Gymnasium's `LunarLander-v3` and EnvPool's: speed, memory and returns.

To compare trained policies too, name a folder of them in LANDER_POLICIES. Each is an `.npz` with
the layers `w0`, `b0`, `w1` and so on. They have tanh between them, or ReLU if the file's name has
"dqn", and give continuous actions if it has "continuous".
"""

import os
import time
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np

from tests.benchmarks import batch_speed
from tests.benchmarks.figures import Figure
from tests.benchmarks.rivals import envpool_python, last_number

OURS, THEIRS = "lander_cli.gym:LunarLander-v0", "LunarLander-v3"
TIMES_ENVPOOL = {16: 12, 256: 40, 4096: 60}
EPISODES = 1000


def single_speed(name, steps):
    env = gymnasium.make(name)
    env.reset(seed=0)
    env.step(0)
    actions, start = np.random.default_rng(0).integers(4, size=steps).tolist(), time.process_time()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return steps / (time.process_time() - start)


def growth_in_memory(lanes=4096, steps=100_000_000):
    """The peak memory after all the steps, over that after a tenth of them."""
    import resource

    envs, peaks = gymnasium.make_vec(OURS, lanes), []
    envs.reset(seed=0)
    draw = np.random.default_rng(0).integers
    for _ in range(10):
        for _ in range(steps // lanes // 10 + 1):
            envs.step(draw(4, size=lanes))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return peaks[-1] / peaks[0]


def network(path):
    weights = dict(np.load(path))

    def policy(values):
        for layer in range(layers := len(weights) // 2):
            values = values @ weights[f"w{layer}"].T + weights[f"b{layer}"]
            if layer + 1 < layers:
                values = values.clip(0) if "dqn" in path.stem else np.tanh(values)
        if "continuous" in path.stem:
            return values.clip(-1, 1)
        return values.reshape(len(values), -1, 4).mean(axis=1).argmax(axis=1)  # of any quantiles

    return policy


def policies():
    from gymnasium.envs.box2d.lunar_lander import heuristic

    for name in ("heuristic", "heuristic_continuous"):
        env = gymnasium.make(THEIRS, continuous="continuous" in name)
        yield name, lambda seen, env=env: np.array([heuristic(env, each) for each in seen.tolist()])
    for path in sorted(Path(os.environ.get("LANDER_POLICIES", os.devnull)).glob("*.npz")):
        yield path.stem, network(path)


def results(name, policy, **keywords):
    """The mean return and the per cent that land, of episodes that start a hundred at once."""
    envs, earned, landed = [gymnasium.make(name, **keywords) for _ in range(100)], 0.0, 0
    for first in range(0, EPISODES, len(envs)):
        flying = {env: env.reset(seed=first + k)[0] for k, env in enumerate(envs)}
        while flying:
            for env, action in zip([*flying], policy(np.array([*flying.values()])), strict=True):
                flying[env], reward, terminated, truncated, _ = env.step(action)
                earned, landed = earned + reward, landed + (terminated and reward == 100)
                if terminated or truncated:
                    del flying[env]
    return earned / EPISODES, 100 * landed / EPISODES


def measure():
    if find_spec("Box2D") is None:
        yield Figure("Box2D is installed", 0, "pip install 'gymnasium[box2d]'", at_least=1)
        return
    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        yield Figure("memory after 100 M steps, over 10 M", growth_in_memory(), at_most=1.02)
        ours, theirs = single_speed(OURS, 1_000_000), single_speed(THEIRS, 80_000)
        detail = f"{ours:,.0f} steps a second against {theirs:,.0f}"
        yield Figure("one environment, times Gymnasium's", ours / theirs, detail, 4)
        for lanes, least in TIMES_ENVPOOL.items():
            ours = batch_speed.speed(gymnasium.make_vec(OURS, lanes), lanes)
            theirs = last_number(envpool_python(), batch_speed.__file__, str(lanes))
            detail = f"{ours:,.0f} steps a second against {theirs:,.0f}"
            yield Figure(f"{lanes:,} environments, times EnvPool's", ours / theirs, detail, least)
        for name, policy in policies():
            for windy in (False, True):
                keywords = {"continuous": "continuous" in name, "enable_wind": windy}
                ours, theirs = (results(each, policy, **keywords) for each in (OURS, THEIRS))
                for at, (what, most) in enumerate((("return", 20), ("per cent landed", 10))):
                    title = f"{name}{' in wind' * windy}: {what}, points from Gymnasium's"
                    detail = f"{ours[at]:.0f} against {theirs[at]:.0f}"
                    yield Figure(title, abs(ours[at] - theirs[at]), detail, at_most=most)
