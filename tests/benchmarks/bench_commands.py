"""Each command and its Python twin, on a short flight and a long one, beside a bare read."""

import contextlib
import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import lander_cli as lander
from tests.benchmarks.figures import Figure, best_seconds
from tests.support import ROOT

ENGINE = f'node "{ROOT / "examples/engine.js"}"'
HOVER = """
inputs = "controls.csv"
sim.max_time = {}
start = {{ y = 20000, vx = 0, vy = 0, fuel = 1e5 }}
"""
HEAVIER = "physics.gravity=1.621"
# Each command's words, and the same in Python.
JOBS = {
    "run m.toml -o new.parquet": lambda: lander.run("m.toml").save("new.parquet"),
    "replay f.parquet -o new.parquet": lambda: lander.replay("f.parquet").save("new.parquet"),
    "show f.parquet": lambda: lander.load("f.parquet").summary(),
    "check f.parquet": lambda: lander.check("f.parquet"),
    "verify f.parquet": lambda: lander.verify("f.parquet"),
    f"verify f.parquet --set {HEAVIER}": lambda: lander.verify("f.parquet", overrides=[HEAVIER]),
    "accept f.parquet": lambda: lander.accept("f.parquet"),
    "diff f.parquet g.parquet": lambda: lander.diff("f.parquet", "g.parquet"),
    "coverage f.parquet": lambda: lander.coverage("f.parquet"),
    "export f.parquet -o f.csv": lambda: lander.export("f.parquet", "f.csv"),
    "import f.csv -o i.parquet": lambda: lander.import_flight("f.csv").save("i.parquet"),
    "plot f.parquet -o f.png": lambda: lander.plot("f.parquet", "f.png"),
    "render f.parquet -o f.png": lambda: lander.render("f.parquet", "f.png"),
}


def command(*words, cold=False):
    with tempfile.TemporaryDirectory() as empty:
        cache = {"LANDER_CACHE_DIR": empty} if cold else {}
        env = os.environ | cache | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run([sys.executable, *words], env=env, capture_output=True)
    assert done.returncode in (0, 1), done.stderr


def prepare(frames):
    rows = (f"{k / 60},{0.108 + 0.01 * math.sin(k / 50):.5f}" for k in range(frames))
    Path("controls.csv").write_text("\n".join(["t,throttle", *rows]))
    Path("m.toml").write_text(HOVER.format(frames / 60))
    lander.run("m.toml").save("f.parquet")
    lander.run("m.toml", overrides=[HEAVIER]).save("g.parquet")


def measure():
    read = "import pyarrow.parquet as pq; pq.ParquetFile('f.parquet').read()"
    for frames in (1000, 300_000):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            prepare(frames)
            (least,) = best_seconds(partial(command, "-c", read))
            for line, twin in JOBS.items():
                cli = partial(command, "-m", "lander_cli", *line.split())
                cold, warm, inside = best_seconds(partial(cli, cold=True), cli, twin, rounds=2)
                detail = f"{warm:.2f} s; {cold:.2f} s cold; {inside:.3f} s in Python"
                yield Figure(f"{frames:,} frames: `{line}` over a bare read", warm / least, detail)
            if frames > 1000:
                cli = partial(command, "-m", "lander_cli")
                run, verify = best_seconds(
                    partial(cli, "run", "m.toml", "-o", "e.parquet", "--engine", ENGINE),
                    partial(cli, "verify", "e.parquet", "--set", HEAVIER, "--engine", ENGINE),
                    rounds=2,
                )
                yield Figure("an engine's failing `verify` over its `run`", verify / run)
