"""The two engine protocols on the same JavaScript physics, and a closed loop against a bare one."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import lander_cli as lander
from lander_cli.backends.engine import running
from tests.benchmarks.figures import Figure, best_seconds
from tests.support import ROOT

FLIGHTS, STEPS = 200, 20_000
ENGINES = {1: ROOT / "examples" / "engine.js", 2: ROOT / "examples" / "engine2.js"}
# It lands each `apollo11` flight, whose controls become a table that suits both protocols.
MISSION = 'base = "apollo11"\nseed = {0}\ninputs = "{0}.csv"\n'


def verifying(folder):
    for protocol, script in ENGINES.items():
        (corpus := Path(folder, str(protocol))).mkdir()
        for seed in range(FLIGHTS):
            lander.export(lander.run("apollo11", seed=seed), corpus / f"{seed}.csv")
            (corpus / f"{seed}.toml").write_text(MISSION.format(seed))
        made = lander.accept(corpus, engine=f'node "{script}"', engine_protocol=protocol, jobs=None)
        assert {result.outcome for result in made.results} == {"LANDED"}

    def verify(protocol):
        line = [sys.executable, "-m", "lander_cli", "verify", Path(folder, str(protocol))]
        line += ["--engine", f'node "{ENGINES[protocol]}"', "--jobs", "1"]
        return lambda: subprocess.run(line, check=True, capture_output=True)

    def ratio(what):
        first, second = best_seconds(verify(1), verify(2), rounds=2)
        detail = f"{first:.1f} s against {second:.1f} s"
        return Figure(f"{what}, protocol 2 over protocol 1", first / second, detail, at_least=5)

    yield ratio("verifying flights, their missions and their tables")
    for path in [*Path(folder).rglob("*.toml"), *Path(folder).rglob("*.csv")]:
        path.unlink()
    yield ratio("verifying flights alone")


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
        subprocess.Popen(["node", ENGINES[2]], **pipes) as process,
        running(f'node "{ENGINES[2]}"', None, None) as engine,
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
