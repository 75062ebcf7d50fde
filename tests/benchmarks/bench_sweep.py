"""Sweeps and the batched environment, beside Gymnasium's LunarLander with its heuristic pilot."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np

import lander_cli as lander
from tests.benchmarks.figures import Figure, best_seconds, peak_megabytes
from tests.benchmarks.rivals import gymnasium_python, last_number

VARY = [
    "start.x=uniform(60,340)",
    "start.vx=uniform(-10,10)",
    "start.vy=uniform(-15,0)",
    "start.angle=uniform(-30,30)",
]
OVERRIDES = ["start.fuel=100", "limits.require_pad=true"]
RULES = [
    "limits.always.g_load=accel < 20",
    "limits.always.glide_slope={} + 1 > 0.1 * miss_distance",
    "limits.at_end.quick=t < 60",
]
PADS = "terrain.pads=[[40, 64], [188, 212], [330, 354]]"
LUNAR_LANDER = """
import time, gymnasium
from gymnasium.envs.box2d.lunar_lander import heuristic
env, best = gymnasium.make("LunarLander-v3"), 0
for _ in range(3):
    steps, start = 0, time.perf_counter()
    for seed in range(40):
        (state, _), over = env.reset(seed=seed), False
        while not over:
            state, _, ended, cut, _ = env.step(heuristic(env, state))
            steps, over = steps + 1, ended or cut
    best = max(best, steps / (time.perf_counter() - start))
print(best)
"""


def swept(cases, jobs=1, vary=VARY, more=()):
    """The steps, and the seconds for all of `lander.sweep`: drawing, judging and summing up too."""
    found = []
    (seconds,) = best_seconds(
        lambda: found.append(
            lander.sweep("apollo11", cases, vary=vary, overrides=[*OVERRIDES, *more], jobs=jobs)
        ),
        rounds=3,
    )
    return found[0], seconds


def cost_of_rules(cases):
    """The sweeps take turns, since a machine's speed drifts by more than the rules cost."""
    heights, steps = ("y", "altitude"), set()  # only `altitude` has to look the ground up

    def sweep(rules):
        found = lander.sweep("apollo11", cases, vary=VARY, overrides=[*OVERRIDES, *rules], jobs=1)
        steps.add(found.steps)

    choices = [[], *([rule.format(height) for rule in RULES] for height in heights)]
    plain, *ruled = best_seconds(*(partial(sweep, rules) for rules in choices))
    assert len(steps) == 1
    for height, seconds in zip(heights, ruled, strict=True):
        what = f"time with three rules, one on {height}, over that without"
        yield Figure(what, seconds / plain, at_most=1.3)


def cost_of_a_table(cases):
    """The same cases, drawn and then given as a dictionary of arrays."""
    sweep = partial(lander.sweep, "apollo11", overrides=OVERRIDES)
    drawn = sweep(cases, vary=VARY)
    table = {key: np.asarray(drawn.table[key]) for key in drawn.vary}
    varied, given = best_seconds(partial(sweep, cases, vary=VARY), partial(sweep, cases=table))
    what = f"time for a table of {cases:,} cases, over that for drawing them"
    return Figure(what, given / varied, f"{1000 * given:.1f} ms", at_most=1.5)


def vector_steps_a_second(lanes=4096, steps=2000):
    """Through the public `step`, for long enough that episodes end and restart all the time."""
    envs = gymnasium.make_vec("lander_cli.gym:Lander-v0", lanes)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).choice(4, (101, lanes), p=[0.75, 0.1, 0.05, 0.1])
    (seconds,) = best_seconds(
        lambda: [envs.step(actions[k % 101])[1][0] for k in range(steps)], rounds=3
    )
    return lanes * steps / seconds


def command(cases, folder):
    options = [*(f"--vary={text}" for text in VARY), *(f"--set={text}" for text in OVERRIDES)]
    output = Path(folder, "cases.parquet")
    return [
        sys.executable,
        "-m",
        "lander_cli",
        "sweep",
        "apollo11",
        "-n",
        str(cases),
        "-o",
        output,
        *options,
    ]


def seconds_to_stop(folder):
    with subprocess.Popen(command(10**9, folder)) as process:
        time.sleep(5)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        return time.perf_counter() - start


def measure():
    theirs = last_number(gymnasium_python(), "-W", "ignore", "-c", LUNAR_LANDER)
    yield Figure("Gymnasium's LunarLander, thousand steps a second", theirs / 1e3)
    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        (found, one), (_, two) = swept(200_000), swept(200_000, jobs=2)
        detail = (
            f"{found.steps / one / 1e6:.0f} M steps and {found.cases / one:,.0f} landings a second"
        )
        yield Figure("sweep on one core, times Gymnasium", found.steps / one / theirs, detail, 1500)
        yield Figure("two jobs over one", one / two, at_least=1.7)
        yield Figure("percent landed", 100 * found.success_rate, at_least=99.9)
        yield from cost_of_rules(200_000)
        yield from map(cost_of_a_table, (30, 100_000))
        for name, cases, varied, more, target in (
            ("lost thrust", 50_000, ["faults.thrust_loss=uniform(0,0.3)"], [], 1500),
            ("a delay", 50_000, ["faults.control_delay=uniform(0,0.1)"], [], 1500),
            ("sensor noise", 50_000, ["faults.velocity_noise=uniform(0,0.1)"], [], 1500),
            ("a choice of three pads", 50_000, [], [PADS], 1500),
            ("new terrain", 10_000, ["seed=uniform(0,1e9)"], [], 1200),
        ):
            found, seconds = swept(cases, vary=[*VARY, *varied], more=more)
            ratio = found.steps / seconds / theirs
            yield Figure(f"with {name} in each case, times Gymnasium", ratio, at_least=target)
        speed = vector_steps_a_second()
    detail = f"{speed / 1e6:.1f} M steps a second"
    yield Figure("VectorEnv of 4,096, times Gymnasium", speed / theirs, detail, at_least=200)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (peak_megabytes(*command(cases, folder)) for cases in (10**5, 10**6))
        detail = f"{large:.0f} MB against {small:.0f} MB"
        yield Figure("memory for 1,000,000 cases over 100,000", large / small, detail, at_most=1.15)
        yield Figure("seconds from Ctrl-C to exit", seconds_to_stop(folder), at_most=2)
