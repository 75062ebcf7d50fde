"""A new machine: lander's own choice of when to compile, beside always and never compiling."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lander_cli.numerics.jit.cache import processor
from tests.benchmarks.figures import Figure
from tests.support import ROOT

RELEASED = "2fee0d7"
SIZES = 10, 100, 300, 600, 1000, 2000, 10_000, 1_000_000
_MOST_INTERPRETED = 2000  # cases; beyond this, never compiling is plainly the slower


def seconds(*words, jit="", cache=None, package=ROOT, rounds=2):
    """The shortest time of a command, whose cache is empty or a copy of the given one."""

    def once():
        with tempfile.TemporaryDirectory() as folder:
            if cache:
                shutil.copytree(cache, folder, dirs_exist_ok=True)
            return timed(words, folder, jit, package)

    return min(once() for _ in range(rounds))


def timed(words, cache, jit, package=ROOT):
    settings = dict.fromkeys(("LANDER_CACHE_DIR", "NUMBA_CACHE_DIR"), str(cache))
    start, line = time.perf_counter(), [sys.executable, "-m", "lander_cli", *map(str, words)]
    env = os.environ | settings | {"LANDER_JIT": jit}
    subprocess.run(line, env=env, cwd=package, check=True, capture_output=True)
    return time.perf_counter() - start


def sweep(cases):
    return "sweep", "apollo11", "-n", cases, "--vary", "start.vx=uniform(-5,5)"


def measure():
    compileall.compile_dir(ROOT / "lander_cli", quiet=1)
    cold, never = seconds("verify", "replays"), seconds("verify", "replays", "--jobs", 1, jit="0")
    what = "`verify replays` with an empty cache, over interpreting on one core"
    yield Figure(what, cold / never, f"{cold:.1f} s against {never:.1f} s", at_most=0.75)

    with tempfile.TemporaryDirectory() as foreign:
        timed(sweep(100), foreign, "1")
        for file in list(Path(foreign).rglob("*.gz")):
            file.rename(file.with_name(file.name.replace(processor(), "another")))
        for cases in SIZES:
            rounds = 5 if cases <= 100 else 1
            best = seconds(*sweep(cases), jit="1", rounds=1)
            if cases <= _MOST_INTERPRETED:
                best = min(best, seconds(*sweep(cases), jit="0", rounds=rounds))
            for name, cache in (("an empty cache", None), ("another processor's", foreign)):
                own = seconds(*sweep(cases), cache=cache, rounds=rounds)
                what = f"{cases:,} cases with {name}, over the better of always and never"
                yield Figure(what, own / best, f"{own:.1f} s", at_most=1.1)

    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", RELEASED, "lander_cli"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        compileall.compile_dir(old, quiet=1)
        now, then = (seconds(*sweep(5000), package=package) for package in (ROOT, old))
    detail = f"{now:.1f} s against {then:.1f} s"
    yield Figure(
        "a first sweep of 5,000, over the released commit's", now / then, detail, at_most=0.5
    )
