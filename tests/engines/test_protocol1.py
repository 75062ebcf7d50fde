import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import lander_cli as lander
from tests.support import ROOT, write

NODE = f'node "{ROOT / "examples" / "engine.js"}"'
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

# Falls as the mission says for a second, whatever the controls, and then reports contact.
FALL = """
import json, sys
request = json.load(sys.stdin)
open("request.json", "w").write(json.dumps(request))
rows = [
    dict(t=k / 60, x=160, y=2.5 - k / 60, vx=0, vy=-1, angle=0, altitude=1 - k / 60, fuel=1,
         accel=0, state="READY" if k == 0 else "FLYING" if k < 60 else "CRASHED")
    for k in range(61)
]
{}
for row in rows:
    print(json.dumps(row))
"""


def engine(twist=""):
    write("engine.py", FALL.format(twist))
    return f'"{sys.executable}" engine.py'


@pytest.fixture(autouse=True)
def mission():
    write("c.csv", "t,throttle\n0.5,0.01\n9,1\n")
    return write(
        "r/m.toml", 'inputs = "../c.csv"\nstart.y = 2.5\nterrain.points = [[0, 0], [400, 0]]'
    )


@needs_node
def test_the_javascript_example_agrees_on_the_whole_corpus_until_it_has_drag():
    landers = [p for p in ROOT.glob("replays/*.parquet") if lander.load(p).mission.kind == "lander"]
    assert len(landers) > 40
    assert lander.verify(landers, engine=NODE, atol=1e-6).passed
    dragged = lander.verify(
        ROOT / "replays/crash-too-fast.parquet", engine=f"{NODE} 0.02", atol=1e-6
    )
    assert (dragged.results[0].status, dragged.results[0].first_divergence.frame) == ("drifted", 2)


def test_an_engine_gets_the_mission_and_every_control_and_we_judge_its_contact(cli, mission):
    flown = cli("run", mission, "--engine", engine(), "--json").json
    assert (flown["outcome"], flown["frames"]) == ("LANDED", 61)
    assert lander.load("m.parquet").row(-1)["state"] == "LANDED"
    request = json.loads(Path("request.json").read_text())
    assert (request["protocol"], request["last_frame"]) == (1, 36000)
    assert request["mission"]["physics"]["gravity"] == 1.62
    assert request["controls"]["throttle"] == [0] * 30 + [0.01] * 510 + [1]


def test_the_gate_works_on_a_teams_own_physics(cli):
    assert cli("accept", "r", "--engine", engine()).status == 0
    assert cli("verify", "r", "--engine", engine()).status == 0
    ours = cli("verify", "r")
    assert (ours.status, "--engine" in ours.out, cli("accept", "r").status) == (1, True, 1)
    changed = cli("verify", "r", "--engine", engine("rows[9]['vx'] = 0.5"), "--json")
    assert changed.json["results"][0]["first_divergence"]["frame"] == 9
    write("c.csv", "t,throttle\n0.5,0.02\n")
    assert cli("verify", "r", "--engine", engine(), "--json").json["counts"]["stale"] == 1


def test_no_file_can_name_an_engine(cli):
    assert "unknown key" in cli("run", write("e.toml", 'engine = "node x.js"')).err


@pytest.mark.parametrize(
    ("twist", "message"),
    [
        ("raise KeyError('drag')", "exited with status 1\n  It said: KeyError: 'drag'"),
        ("print('hello')", "line 1 is 'hello', not a JSON object"),
        ("rows = []", "printed no frames"),
        ("del rows[3]['vy']", "line 4 has no vy"),
        ("rows[3]['vy'] = float('nan')", "line 4 has vy = nan"),
        ("rows[3]['state'] = 'fine'", "one of READY"),
        ("rows[3]['t'] = 0", "do not count up"),
        ("rows.pop()", "stopped at frame 59"),
        ("rows.append(rows[-1])", "went on after contact at frame 60"),
        ("rows = rows[:1] * 99999", "went on past frame 36000"),
    ],
)
def test_a_faulty_engine_gets_a_clear_error(cli, mission, twist, message):
    result = cli("run", mission, "--engine", engine(twist))
    assert (result.status, message in result.err, Path("m.parquet").exists()) == (2, True, False)


def test_an_engine_that_hangs_or_is_missing(cli, mission):
    hung = cli(
        "run", mission, "--engine", engine("import time; time.sleep(99)"), "--engine-timeout", 0.5
    )
    assert "did not finish within 0.5 s" in hung.err
    assert "no such program" in cli("verify", "r", "--engine", "no-such-engine").err


LANDS = "rows[-1]['state'] = 'LANDED'"


def test_a_change_in_the_engines_own_verdict_is_a_flip(cli):
    assert cli("accept", "r", "--engine", engine(LANDS)).status == 0
    assert lander.load("r/m.parquet").origin.engine_outcome == "LANDED"
    result = cli("verify", "r", "--engine", engine(), "--json")
    (found,) = result.json["results"]
    assert (result.status, found["status"], found["outcome"]) == (1, "flipped", "LANDED")
    assert found["notes"][0] == "the engine's own verdict: LANDED -> CRASHED"
    assert cli("accept", "r", "--engine", engine()).status == 1


def test_a_baseline_without_the_engines_verdict_stays_green_and_says_so(cli, mission):
    flight = lander.run(mission, engine=engine(LANDS))
    older = replace(flight.origin, protocol=None, engine_outcome=None)
    replace(flight, origin=older).save("r/m.parquet")
    result = cli("verify", "r", "--engine", engine(LANDS))
    assert (result.status, "not compared: the engine's own verdict" in result.out) == (0, True)


def test_disagreement_and_dropped_keys_are_warned_of(cli, mission):
    warned = cli("run", mission, "--engine", engine("rows[5].update(score=1, frame=5)")).err
    assert "the engine says CRASHED, but the mission's limits say LANDED" in warned
    assert "protocol 1 has no such column: 'score'\n" in warned


@pytest.mark.parametrize("word", ["LANDED", "CRASHED"])
def test_an_ending_in_the_air_is_a_crash(cli, mission, word):
    lifted = f"rows[-1].update(state={word!r}, y=51.5, altitude=50)"
    flown = cli("run", mission, "--engine", engine(lifted), "--json").json
    assert (flown["outcome"], flown["reasons"]) == ("CRASHED", ["airborne"])
    assert cli("check", "m.parquet", "--json").json["results"][0]["outcome"] == "CRASHED"


def test_refly_does_not_pass_an_engines_flight_without_the_engine(cli):
    write(
        "r/m.toml",
        "start = { y = 2.5, vy = -1 }\nphysics.gravity = 0.1\nterrain.points = [[0, 0], [400, 0]]",
    )
    assert cli("accept", "r", "--engine", engine(LANDS)).status == 0
    assert cli("verify", "r", "--refly").status == 1
