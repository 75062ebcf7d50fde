"""One guidance law as a plain and as a batched pilot, beside Gymnasium and its heuristic."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.bench_sweep import LUNAR_LANDER, OVERRIDES, VARY
from tests.benchmarks.figures import Figure
from tests.benchmarks.rivals import gymnasium_python, last_number

LAW = """
import numpy as np


def law(mission, clip):
    gravity, most = mission.physics.gravity, mission.physics.max_accel
    pad = (mission.pads[0][0] + mission.pads[0][1]) / 2

    def step(state):
        miss = pad - state.x
        lean = clip(8 * (clip(0.2 * miss, -12, 12) - state.vx), -40, 40)
        sink = clip(0.8 + 0.25 * (state.altitude - clip(abs(miss) - 4, 0, 20)), -3, 12)
        return {"throttle": clip((gravity - 2 * (sink + state.vy)) / most, 0, 1), "attitude": lean}

    return step


def plain(mission):
    return law(mission, lambda value, low, high: min(max(value, low), high))


def batched(mission):
    return law(mission, np.clip)
"""
SWEEP = f"""
import sys, time, lander_cli as lander
best = 0
for cases in (2, *[int(sys.argv[2])] * 3):
    start = time.perf_counter()
    found = lander.sweep("apollo11", cases, vary={VARY}, overrides={OVERRIDES}, pilot=sys.argv[1])
    best = max(best, found.steps / (time.perf_counter() - start))
print(best, found.success_rate)
"""


def steps_a_second(folder, pilot, cases):
    env = os.environ | {"LANDER_JIT": "1"}
    command = [sys.executable, "-c", SWEEP, pilot, str(cases)]
    done = subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.PIPE)
    return map(float, done.stdout.split())


def measure():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "law.py").write_text(LAW)
        marked = "import lander_cli as lander, law\nbatched = lander.batched(law.batched)"
        Path(folder, "fast.py").write_text(marked)
        plain, _ = steps_a_second(folder, "law.py:plain", 60)
        batched, landed = steps_a_second(folder, "fast.py:batched", 10_240)
    theirs = last_number(gymnasium_python(), "-c", LUNAR_LANDER)
    detail = f"{plain / 1e3:.0f} thousand steps a second"
    yield Figure("a plain pilot, times Gymnasium", plain / theirs, detail, at_least=6)
    detail = f"{batched / 1e6:.1f} M steps a second; {landed:.0%} land"
    yield Figure("a batched pilot, times Gymnasium", batched / theirs, detail, at_least=200)
