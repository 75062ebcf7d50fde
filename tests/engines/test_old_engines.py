"""Protocol 1 is gone. Its engines are told so, and what they stored still serves."""

import shutil
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import NODE, needs_node
from tests.support import ROOT, write

STORED = ROOT / "tests" / "promises" / "protocol-1"
UPGRADE = "Port an engine of protocol 1 to protocol 2"


def engine(source):
    return f'"{sys.executable}" {write("engine.py", source)}'


@pytest.fixture
def baseline():
    shutil.copy(STORED / "landing.toml", ".")
    return shutil.copy(STORED / "landing.parquet", "landing.parquet")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has to wait for the timeout")
@pytest.mark.parametrize("reading", ["json.load(sys.stdin)", "json.loads(input())"])
def test_an_engine_that_waits_for_its_input_is_told_the_step_once(cli, reading):
    for seed in range(3):
        write(f"r/{seed}.toml", f"seed = {seed}")
    old = engine(f"import json, sys\nopen('starts', 'a').write('.')\n{reading}")
    result = cli("accept", "r", "--engine", old)
    assert (result.status, result.err.count(UPGRADE)) == (2, 3)
    assert "waits for its input instead of greeting" in result.err
    assert Path("starts").read_text() == "."


def test_a_slow_engine_behind_something_that_reads_ahead_still_flies():
    slow = engine("""
import json, queue, sys, threading, time
lines = queue.Queue()
threading.Thread(target=lambda: [*map(lines.put, sys.stdin), lines.put("")], daemon=True).start()
time.sleep(1.5)
print(json.dumps({"protocol": 2, "controls": {"throttle": [0, 1]}}), flush=True)
for t, line in enumerate(iter(lines.get, "")):
    json.loads(line)
    print(json.dumps({"t": t / 60, "x": 0, "y": 9, "outcome": "LANDED" if t else None}), flush=True)
""")
    assert lander.run("scripted", engine=slow, overrides={"script": []}).outcome == "LANDED"


def test_the_option_and_a_silent_engine_name_the_step_too(cli):
    silent = "run", "hop", "--engine", engine("import time; time.sleep(99)")
    for options in ("--engine-protocol", 1), ("--engine-timeout", 0.3):
        result = cli(*silent, *options)
        assert (result.status, UPGRADE in result.err) == (2, True)


@needs_node
def test_a_flight_that_it_stored_needs_an_engine_and_verifies_against_the_ported_one(cli, baseline):
    assert "and needs it" in (refused := cli("verify", baseline)).err and refused.status == 2
    assert cli("replay", baseline).status == 2
    assert cli("accept", baseline).status == 1
    (ported,) = lander.verify(baseline, engine=NODE).results
    assert (ported.passed, ported.first_divergence, ported.outcome) == (True, None, "LANDED")
    (dragged,) = lander.verify(baseline, engine=f"{NODE} 0.02").results
    assert (dragged.status, dragged.first_divergence.frame) == ("drifted", 1)

    assert lander.accept(baseline, engine=NODE).results[0].action == "rewritten"
    assert lander.verify(baseline, engine=NODE).results[0].status == "identical"


@pytest.mark.parametrize(
    ("name", "verdict"), [("landing", ("LANDED", [])), ("airborne", ("CRASHED", ["airborne"]))]
)
def test_its_flights_keep_their_verdicts(cli, name, verdict):
    (judged,) = cli("check", STORED / f"{name}.parquet", "--json").json["results"]
    assert (judged["outcome"], judged["reasons"]) == verdict
    assert cli("show", STORED / f"{name}.parquet", "--json").json["origin"]["protocol"] == 1


@needs_node
def test_its_sweep_lacks_only_what_lander_can_no_longer_know():
    (result,) = lander.verify(STORED / "sweep.parquet", engine=NODE).results
    assert result.notes[0] == "the column on_pad is gone" and result.sweep.drifted == 0
    (result,) = lander.verify(STORED / "sweep.parquet", engine=NODE, ignore=["on_pad"]).results
    assert (result.status, result.acceptable) == ("unchecked", True)
    lander.accept(copy := shutil.copy(STORED / "sweep.parquet", "."), engine=NODE)
    assert lander.verify(copy, engine=NODE).passed
