"""The JavaScript example engine: verifying its flights, and a closed loop against a bare one."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lander_cli as lander
from lander_cli.backends import open_backend
from tests.benchmarks.figures import Figure, best_seconds
from tests.support import ROOT

FLIGHTS, STEPS = 200, 20_000
SCRIPT = ROOT / "examples" / "engine.js"
ENGINE = f'node "{SCRIPT}"'
# It lands each `apollo11` flight, whose controls become a table.
MISSION = 'base = "apollo11"\nseed = {0}\ninputs = "{0}.csv"\n'


def verifying(folder):
    for seed in range(FLIGHTS):
        lander.export(lander.run("apollo11", seed=seed), Path(folder, f"{seed}.csv"))
        Path(folder, f"{seed}.toml").write_text(MISSION.format(seed))
    made = lander.accept(folder, engine=ENGINE, jobs=None)
    assert {result.outcome for result in made.results} == {"LANDED"}
    (alone := Path(folder, ".alone")).mkdir()
    for path in Path(folder).glob("*.parquet"):
        shutil.copy(path, alone)

    def verify(path):
        line = [sys.executable, "-m", "lander_cli", "verify", path, "--engine", ENGINE]
        return lambda: subprocess.run([*line, "--jobs", "1"], check=True, capture_output=True)

    bare, beside = best_seconds(verify(alone), verify(folder), rounds=2)
    yield Figure(f"verifying {FLIGHTS} flights, seconds", bare)
    yield Figure("with their missions and their tables, times that", beside / bare, at_most=2)


def closed_loop():
    keys = {"engine_protocol": 2, "sim.max_time": STEPS / 60, "terrain.points": [[0, 0], [400, 0]]}
    mission = lander.load_mission("apollo11", overrides=keys | {"start.vx": 0, "start.fuel": 1000})

    def hover(vy):
        return {"throttle": 0.2 if vy < 0.0 else 0.0, "turn": 0.0}

    def bare():
        def trade(message):
            process.stdin.write(json.dumps(message).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        row = trade({"start": mission.model_dump()})
        for _ in range(STEPS):
            row = trade({"step": {name: [value] for name, value in hover(row["vy"]).items()}})
        assert "outcome" not in row

    def ours():
        flight = engine.simulate(mission, lambda _: lambda state: hover(state.vy))
        assert len(flight) == STEPS + 1

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(["node", SCRIPT], **pipes) as process,
        open_backend(ENGINE) as engine,
    ):
        process.stdout.readline()
        theirs, mine = best_seconds(bare, ours)
    detail = f"{STEPS / mine:,.0f} steps a second against {STEPS / theirs:,.0f}"
    return Figure(
        "a Python pilot in a closed loop, over a bare one", theirs / mine, detail, at_least=0.5
    )


def measure():
    yield closed_loop()
    with tempfile.TemporaryDirectory() as folder:
        yield from verifying(folder)
