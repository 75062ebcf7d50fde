"""One guidance law as a plain and as a batched pilot, beside the first release's plain pilot."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.bench_sweep import OVERRIDES, VARY
from tests.benchmarks.figures import Figure
from tests.benchmarks.rivals import first_release
from tests.support import ROOT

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


def steps_a_second(package, folder, pilot, cases):
    env = os.environ | {"PYTHONPATH": str(package), "LANDER_JIT": "1"}
    command = [sys.executable, "-c", SWEEP, pilot, str(cases)]
    done = subprocess.run(command, cwd=folder, env=env, check=True, stdout=subprocess.PIPE)
    return map(float, done.stdout.split())


def measure():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "law.py").write_text(LAW)
        marked = "import lander_cli as lander, law\nbatched = lander.batched(law.batched)"
        Path(folder, "fast.py").write_text(marked)
        turns = [  # so that a busy spell slows both alike
            next(steps_a_second(package, folder, "law.py:plain", 60))
            for package in (first_release(), ROOT) * 3
        ]
        before, plain = max(turns[::2]), max(turns[1::2])
        batched, landed = steps_a_second(ROOT, folder, "fast.py:batched", 10_240)
    yield Figure("the first release's plain pilot, thousand steps a second", before / 1e3)
    detail = f"{plain / 1e3:.0f} thousand steps a second"
    yield Figure("a plain pilot, times that", plain / before, detail, at_least=3)
    detail = f"{batched / 1e6:.1f} M steps a second; {landed:.0%} land"
    yield Figure("a batched pilot, times that", batched / before, detail, at_least=100)
