"""Flying, storing and drawing on an engine."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.backends import open_backend
from lander_cli.cockpit.attempt import Attempt
from lander_cli.video.overlay import panel
from tests.bad_input.forging import forge, opened
from tests.engines.games import NODE, game, level, needs_node, pids
from tests.support import ROOT, write


def fly(text="", change="", **options):
    return lander.run(level(text), engine=game(change), **options)


def test_a_flight_has_the_engines_own_columns_events_and_verdict(cli):
    fly().save("f.parquet")
    shown = cli("show", "f.parquet", "--json").json
    assert [c["name"] for c in shown["columns"]] == [
        "frame",
        "t",
        "x",
        "y",
        "vy",
        "score",
        "throttle",
        "strafe",
    ]
    # n frames of semi-implicit Euler fall g dt² n (n + 1) / 2, which first passes 4 m at n = 20.
    assert ([e["name"] for e in shown["events"]], shown["events"][0]["frame"]) == (
        ["contact"] * 2,
        20,
    )
    assert (shown["outcome"], shown["reasons"], shown["passed"]) == ("LANDED", ["at rest"], True)
    assert (shown["touchdown"]["vy"], shown["touchdown"]["fuel"]) == (approx(-4.0), None)
    (check,) = shown["checks"]
    assert (check["name"], check["margin"]) == ("max_vertical_speed", approx(-2.0))
    strict = cli("check", "f.parquet", "--set", "limits.max_vertical_speed=0.1", "--json")
    assert (strict.status, strict.json["results"][0]["checks"][0]["margin"]) == (1, approx(-3.9))
    assert cli("show", "f.parquet").status == cli("export", "f.parquet", "-o", "f.csv").status == 0
    assert fly(inputs="f.csv").hash == fly(inputs="f.parquet").hash == shown["hash"]


def test_lander_only_times_a_flight_out():
    flight = fly("sim.max_time = 300\nscript = [{at = 0, throttle = 1, strafe = 1}]")
    assert (flight.outcome, len(flight), flight.row(-1)["x"]) == ("TIMEOUT", 3001, approx(300))


def test_params_reach_the_engine_as_they_are_written(cli):
    text = (
        'params = { level = "cave3", hard = false, doors = [1, 2.5, "a", [true]] }\nstart.x = -9999'
    )
    assert (
        cli("run", level(text), "--engine", game(), "--set", "params.wind=3", "--seed", 7).status
        == 0
    )
    sent = json.loads(Path("mission.json").read_text())
    expected = {"level": "cave3", "hard": False, "doors": [1, 2.5, "a", [True]], "wind": 3.0}
    assert (sent["params"], sent["seed"]) == (expected, 7)
    assert lander.load("m.parquet").mission.params == expected


def test_an_engine_needs_neither_the_option_nor_the_key(cli):
    mission = write("m.toml", 'sim.rate = 10\nparams.level = "a"\nscript = [{at = 0, strafe = 1}]')
    assert cli("accept", mission, "--engine", game(), "--engine-protocol", 2).status == 0
    assert cli("verify", mission, "--engine", game()).status == 0
    assert "needs its engine" in cli("run", level()).err
    assert cli("run", mission, "--engine", game(), "-o", "plain.parquet").status == 0
    assert Path("plain.parquet").read_bytes() == Path("m.parquet").read_bytes()


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ('script = [{when = "score >= 5", strafe = 1}]', {}),
        ("script = [{at = 0.5, strafe = 1}]", {}),
        ('inputs = "c.csv"', {"c.csv": "t,strafe\n0.5,1"}),
        ('inputs = "k.csv"\nkeys.KeyE.strafe = 1', {"k.csv": "t,type,code\n0.5,keydown,KeyE"}),
        ('pilot = "p.py:p"', {"p.py": "p = lambda m: lambda s: {'strafe': s.score >= 5}"}),
    ],
)
def test_every_source_of_controls_works_the_engines_own(text, files):
    for name, content in files.items():
        write(f"r/{name}", content)
    flight = fly(text)
    assert flight.arrays["strafe"][:7].tolist() == [0] * 5 + [1, 1]
    assert flight.row(8)["x"] == approx(0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("script = [{at = 0, strafy = 1}]", "Did you mean strafe"),
        ('script = [{when = "fuel < 1", strafe = 1}]', "'fuel' is unknown"),
        ("script = [{at = 0, attitude = 1}]", "unknown key"),
        ('pilot = "auto"', "needs vx in m/s, angle in °, the control turn"),
    ],
)
def test_what_the_engine_lacks_is_refused_by_name(text, message):
    with pytest.raises(lander.LanderError, match=message):
        fly(text)


@needs_node
@pytest.mark.parametrize("name", ["apollo11", "attitude", "conditions", "sensor-noise"])
def test_the_autopilot_and_attitude_react_to_the_engine_as_to_our_own_physics(name):
    mission = ROOT / "replays" / f"{name}.toml"
    ours, theirs = lander.run(mission), lander.run(mission, engine=NODE, engine_protocol=2)
    for column in "x", "y", "angle", "throttle", "turn":
        assert theirs.arrays[column] == approx(ours.arrays[column], abs=1e-6)
    (result,) = lander.verify(ours, engine=NODE, engine_protocol=2, atol=1e-6).results
    assert result.status == "close" and "state" in result.notes[0]


@needs_node
def test_the_autopilot_lands_in_air_that_it_does_not_know_of():
    blind = lander.replay(
        lander.run("apollo11"),
        engine=f"{NODE} 0.05",
        engine_protocol=2,
        overrides={"sim.max_time": 40},
    )
    reacting = lander.run("apollo11", engine=f"{NODE} 0.05", engine_protocol=2)
    assert (blind.outcome != "LANDED", reacting.outcome) == (True, "LANDED")


def test_replay_and_fork(cli):
    (flight := fly("script = [{at = 0.2, strafe = 1}]")).save("f.parquet")
    assert cli("replay", "f.parquet", "--engine", game(), "--json").json["hash"] == flight.hash
    assert "an engine, and needs it" in cli("replay", "f.parquet").err
    fork = lander.replay(flight, at=1, pilot=lambda m: lambda s: {"strafe": -1}, engine=game())
    assert fork.arrays["strafe"][:12].tolist() == [0] * 2 + [1] * 8 + [-1] * 2
    windy = lander.replay(flight, overrides={"params.wind": 2}, engine=game())
    assert windy.row(10)["x"] == approx(0.8 + 2)


def test_a_replay_goes_by_frame_even_if_the_engines_clock_is_not_the_missions():
    slow = "edit = lambda row: row | {'t': 3 * row['t']}"
    with pytest.warns(lander.LanderWarning, match="0.3 s apart, but sim.rate is 10"):
        flight = fly("script = [{when = 't > 0.5', strafe = 1}]", slow)
    assert lander.verify(flight, engine=game(slow)).results[0].status == "identical"


def test_an_undeclared_key_is_stored_but_measures_nothing():
    flight = fly(change="edit = lambda row: row | {'fuel': 3}")
    assert (flight.row(-1)["fuel"], flight.touchdown["fuel"]) == (3, None)


def test_a_column_in_another_unit_is_kept_but_not_judged():
    flight = fly(change="columns['vy'] = 'px/s'")
    assert (flight.column("vy").unit, flight.checks, flight.touchdown["vy"]) == ("px/s", (), None)
    lander.render(flight, "f.png", size=(320, 300))


def test_pictures_show_only_the_columns_that_it_has(monkeypatch):
    flight, labels, paint = fly(), set(), panel.Panel.paint

    def noting(self, canvas, readings):
        labels.update(reading.label for reading in readings)
        paint(self, canvas, readings)

    monkeypatch.setattr(panel.Panel, "paint", noting)
    lander.render(flight, "f.gif", size=(480, 300), fps=2, ghost=fly("params.wind = 1"), debug=True)
    assert labels == {"TIME", "VERTICAL", "THROTTLE", "score", "strafe"}
    lander.plot(flight, "f.svg")
    chart = Path("f.svg").read_text("utf-8")
    titles = ["Vertical speed", "score", "strafe", "Fuel", "Altitude", "Tilt", "no data"]
    assert [title in chart for title in titles] == [True] * 3 + [False] * 4


def test_a_person_flies_an_engine_and_restarts_on_the_same_process():
    mission = lander.load_mission(level("keys.KeyE.strafe = 1"))
    with open_backend(game()) as engine:
        Attempt(mission, engine).advance(0.5)
        attempt = Attempt(mission, engine)
        attempt.keyboard.press("KeyE")
        attempt.advance(1.0)
        assert attempt.lately().row(-1)["x"] == approx(1.0)
        attempt.advance(10.0)
        flight = attempt.flight()
    assert (flight.origin.source, flight.outcome, len(pids())) == ("hand", "LANDED", 1)
    assert lander.verify(flight, engine=game()).passed


def test_a_sweep_its_cases_and_a_second_build(cli):
    # From 9 m up it meets the ground at 6 m/s, and from 16 m at 8 m/s.
    line = [
        "sweep",
        level(),
        "--vary",
        "params.height=choice(4,9,16)",
        "-n",
        24,
        "--engine",
        game("HARDEST = 7"),
    ]
    found = cli(
        *line,
        "--against-engine",
        game("HARDEST = 5"),
        "-o",
        "s.parquet",
        "--keep-failures",
        "kept",
        "--json",
    ).json
    case = lander.sweep_case(
        level(), 0, vary=["params.height=choice(4,9,16)"], engine=game("HARDEST = 7")
    )
    rows = pq.read_table("s.parquet").to_pydict()
    heights = np.array(rows["params.height"])
    assert rows["outcome"] == np.where(heights == 16, "CRASHED", "LANDED").tolist()
    assert (found["against"]["lost"], found["against"]["gained"]) == ((heights == 9).sum(), 0)
    assert (rows["end_score"][0], rows["touchdown_vy"][0]) == (
        case.row(-1)["score"],
        case.touchdown["vy"],
    )
    assert (
        found["reasons"]["too hard"] == (heights == 16).sum()
        and "end_score" in found["percentiles"]
    )
    assert "--engine" in found["worst"][0]["command"]
    assert lander.verify("kept", engine=game("HARDEST = 7")).passed
    one, two = (
        cli(*line, "--jobs", jobs, "-o", "one.parquet", "--plot", "s.png", "--json").json["hash"]
        for jobs in (1, 2)
    )
    assert one == two
    assert lander.verify("one.parquet", engine=game("HARDEST = 7")).passed
    assert lander.verify("one.parquet", engine=game()).results[0].status == "flipped"


def test_a_case_on_which_the_engine_fails_does_not_stop_the_sweep(cli):
    fragile = game("edit = lambda row: row if params['height'] < 9 else 1 / 0")
    result = cli(
        "sweep", level(), "--vary", "params.height=grid(1,10,4)", "--engine", fragile, "--json"
    )
    (invalid,) = result.json["invalid_cases"]
    assert (result.status, result.json["outcomes"]["LANDED"], invalid["first"]) == (2, 3, [3])
    assert "ZeroDivisionError" in invalid["error"]


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["origin"].update(controls=[["score", 0, 1]]),
        lambda d: d["origin"].update(ground=[[1, 0], [0, 0]]),
        lambda d: d["origin"].update(engine_outcome="WON"),
        lambda d: d["mission"].update(engine_protocol=None),
        lambda d: d["events"][0]["details"].pop("x"),
        lambda d: d["columns"].pop(3),
    ],
)
def test_metadata_that_does_not_fit_an_engine_is_damage(change):
    fly().save("f.parquet")
    table, document = opened("f.parquet")
    change(document)
    with pytest.raises(lander.LanderError, match="is damaged"):
        lander.load(forge("g.parquet", table, document))


def test_no_file_can_name_an_engine(cli):
    assert "unknown key" in cli("run", write("e.toml", 'engine = "node x.js"')).err
