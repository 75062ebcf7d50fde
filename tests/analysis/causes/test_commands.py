"""`causes` through `verify`, `diff` and `report`, and how the reports word them."""

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import lander_cli as lander
from lander_cli.text import apart, command_line
from tests.analysis.causes.corpus import flight_of, plan
from tests.support import ROOT, fly, hold, write

TOY = f'"{sys.executable}" "{ROOT / "tests" / "analysis" / "causes" / "toy_engine.py"}"'
HEAVY = ("--set", "physics.gravity=1.7")


@pytest.fixture
def drops():
    """Falls of 1.2, 1 and 9 m. The first lands at 1.97 m/s, just inside the limit of 2."""
    for name, height in (("close", 1.2), ("soft", 1.0), ("hard", 9.0)):
        fly(name=name, start__y=1.5 + height, start__angle=0).save(f"r/{name}.parquet")


def summary(report):
    return [
        (c.name, c.before, c.after, c.flights, [Path(p).stem for p in c.flips])
        for c in report.causes
    ]


def suggested(output):
    return shlex.split(re.search(r": lander (.*)", output)[1])


def test_nothing_changed_gives_no_causes(cli, drops):
    assert cli("verify", "r", "--json").json["causes"] == []
    assert cli("diff", "r", "r", "--json").json["causes"] == []


def test_each_setting_is_tried_alone(drops):
    changes = {"physics.gravity": 1.7, "start.vx": 0.1, "limits.max_tilt": 20, "name": "x"}
    assert summary(lander.verify("r", overrides=changes)) == [
        ("physics.gravity", 1.62, 1.7, 3, ["close"]),
        ("start.vx", 0, 0.1, 3, []),
    ]


def test_a_flip_that_another_setting_cancels_is_still_named(drops):
    report = lander.verify("r/close.parquet", overrides={"physics.gravity": 1.7, "start.y": 2.6})
    assert report.results[0].status == "drifted"
    assert summary(report)[0] == ("physics.gravity", 1.62, 1.7, 1, ["close"])


def test_a_config_a_limit_and_a_stale_key_are_settings(drops):
    write("c.toml", "limits.max_vertical_speed = 1.9")
    expected = [("limits.max_vertical_speed", 2, 1.9, 3, ["close"])]
    assert summary(lander.verify("r", config="c.toml")) == expected
    write("m/a.toml", "sim.max_time = 1")
    lander.accept("m")
    write("m/a.toml", "sim.max_time = 1\nseed = 4\nphysics.gravity = 2")
    assert summary(lander.verify("m")) == [
        ("physics.gravity", 1.62, 2, 1, []),
        ("seed", 0, 4, 1, []),
    ]


def test_every_format_leads_with_the_cause_also_from_shards(cli, drops):
    for index in (1, 2):
        write(f"{index}.json", cli("verify", "r", *HEAVY, "--shard", f"{index}/2", "--json").out)
    whole = cli("verify", "r", *HEAVY, "--json").json["causes"]
    assert cli("report", "1.json", "2.json", "--json").json["causes"] == whole
    out = cli("report", "1.json", "2.json", "--junit", "j.xml", "--markdown", "s.md").out
    assert out.splitlines()[:2] == [
        "physics.gravity   1.62 -> 1.7 m/s²   in 3 flights; alone it flips close",
        "This explains all of the drift.",
    ]
    # sqrt(2 × 1.7 × 1.2) = 2.02 m/s, to within one frame's gain of 0.03.
    assert re.search(
        r"close.parquet: LANDED -> CRASHED .* at 2\.0\d+ m/s against a limit of 2", out
    )
    assert Path("s.md").read_text("utf-8").splitlines()[2].startswith("- **physics.gravity** 1.62")
    message = ElementTree.parse("j.xml").find(".//failure").get("message")
    assert message.startswith("cause: physics.gravity 1.62 -> 1.7 m/s²; flipped: LANDED")


def test_the_page_names_the_cause_the_next_step_the_statuses_and_every_flip():
    for k in range(9):
        fly(name=f"drop{k}", start__y=2.7, start__x=k).save(f"r/drop{k}.parquet")
    fly(start__y=2).save("r/soft.parquet")
    report = lander.verify("r", overrides=HEAVY[1:])
    lander.write_report(report, html="p.html")
    main = Path("p.html").read_text("utf-8").partition("<main>")[2]
    text = re.sub(r"<option.*?</option>|<[^>]*>", "", main)
    order = ["physics.gravity 1.62 → 1.7", "lander accept", "flipped the outcome changed"]
    order += ["9 × LANDED → CRASHED", *(f"drop{k}.parquet" for k in range(9)), "soft.parquet"]
    assert (places := [text.index(words) for words in order]) == sorted(places)


def test_the_suggested_accept_succeeds(cli, drops):
    assert cli(*suggested(cli("verify", "r", *HEAVY).out)).status == 0
    assert lander.load("r/close.parquet").outcome == "CRASHED"


def test_rounding_suggests_the_least_tolerance_and_not_accept(cli):
    for seed in range(3):
        flight_of(plan(seed)).save(f"a/{seed}.parquet")
        flight_of(plan(seed), float32=1).save(f"b/{seed}.parquet")
    out = cli("diff", "a", "b").out
    *command, atol = suggested(out)
    assert (out.split()[0], "accept" in out) == ("rounding", False)
    assert [cli(*command, bound).status for bound in (atol, float(atol) / 2)] == [0, 1]


def test_an_engine_with_a_setting_as_well():
    for seed in range(2):
        flight_of(plan(seed)).save(f"r/{seed}.parquet")
    engine = f"{TOY} drag=0.002 thrust=1.01"
    report = lander.verify("r", engine=engine, overrides={"physics.turn_rate": 50})
    assert sorted(cause[:3] for cause in summary(report)) == [
        ("drag", 0, 0.002),
        ("physics.turn_rate", 60, 50),
        ("thrust", 18, 18.18),
    ]


def test_an_engine_with_its_own_controls_and_no_velocities():
    engine = """
import sys
from lander_cli.engine import serve
gravity, power = map(float, sys.argv[1:])
def start(mission):
    global y, v
    y, v = 50.0, 0.0
    return {"x": 0, "y": y}
def step(controls):
    global y, v
    v += (power * controls["burner"] - gravity) / 10
    y += v / 10
    return {"x": 0, "y": y}
serve(start, step, columns={}, controls={"burner": [0, 1]})
"""
    command = f'"{sys.executable}" {write("engine.py", engine)}'
    steps = "[{at = 1, burner = 1}, {at = 2, burner = 0.3}]"
    write("r/m.toml", f"engine_protocol = 2\nsim = {{rate = 10, max_time = 4}}\nscript = {steps}")
    lander.accept("r", engine=f"{command} 3 5")
    found = summary(lander.verify("r", engine=f"{command} 3.1 4"))
    assert found == [("gravity", 3, 3.1, 1, []), ("thrust", 5, 4, 1, [])]


def test_a_measured_cause_does_not_vouch_for_an_engines_own_column(cli):
    engine = """
import sys
from lander_cli.engine import serve
gravity, cost = map(float, sys.argv[1:])
def start(mission):
    global row
    row = {"x": 0, "y": 50.0, "vy": 0.0, "score": 0.0}
    return row
def step(controls):
    row["vy"] -= gravity / 10
    row["y"] += row["vy"] / 10
    row["score"] -= cost
    return row
serve(start, step, columns={"vy": "m/s", "score": ""}, controls={"throttle": [0, 1]})
"""
    command = f'"{sys.executable}" {write("engine.py", engine)}'
    write("r/m.toml", "engine_protocol = 2\nsim = {rate = 10, max_time = 4}\nscript = []")
    lander.accept("r", engine=f"{command} 3 2")
    alone = cli("verify", "r", "--engine", f"{command} 3.1 2").out
    assert "This explains all of the drift.\n" in alone
    both = cli("verify", "r", "--engine", f"{command} 3.1 3").out
    assert "drift in the motion. A further change to score would not be seen." in both
    kept = cli("verify", "r", "--engine", f"{command} 3.1 2", "--set", "params.a=1").out
    assert (
        command_line("accept", "r", "--engine", f"{command} 3.1 2", "--set", "params.a=1") in kept
    )


def test_gravity_and_engine_power_in_the_gymnasium_example():
    pytest.importorskip("Box2D")
    example = ROOT / "examples" / "gymnasium"
    for seed in range(4):
        write(f"r/{seed}.toml", f"base = '{example / 'episode.toml'}'\nseed = {seed}")
    source = (example / "engine.py").read_text("utf-8")
    lander.accept("r", engine=f'"{sys.executable}" {write("engine.py", source)}')
    power = "import gymnasium.envs.box2d.lunar_lander as game\ngame.MAIN_ENGINE_POWER *= 1.05\n"
    heavier = source.replace("continuous=True", "continuous=True, gravity=-10.1")
    for edited, term, factor in ((heavier, "gravity", 1.01), (power + source, "thrust", 1.05)):
        (cause,) = lander.verify("r", engine=f'"{sys.executable}" {write("e.py", edited)}').causes
        assert cause.term == term
        assert cause.after / cause.before - 1 == pytest.approx(factor - 1, rel=0.05)


def terms(before, after):
    return [(c.term, c.key) for c in lander.diff(before, after).causes]


def test_diff_tells_a_verdict_late_controls_and_a_start_apart():
    flight = fly(start__y=2.5)
    assert terms(flight, replace(flight, verdict=replace(flight.verdict, outcome="CRASHED"))) == [
        ("verdict", None)
    ]
    moved = replace(lander.replay(flight, overrides={"start.y": 2.6}), mission=flight.mission)
    assert terms(flight, moved) == [("start", None)]

    flown, document, controls = planned = plan(1)
    late = {name: [0.0, *values] for name, values in controls.items()}
    (cause,) = lander.diff(flight_of(planned), flight_of((flown, document, late))).causes
    assert (cause.term, cause.after, cause.unit) == ("control_lag", 1, "frames")
    other = controls | {"turn": [0.1] * 150}
    assert terms(flight_of(planned), flight_of((flown, document, other))) == [("controls", None)]


def test_diff_names_changed_keys_and_what_else_changed():
    keys = {"script": hold(throttle=0.1, turn=0.2), "sim__max_time": 1}
    flight, heavy = fly(**keys), fly(**keys, physics__gravity=2, name="other")
    assert terms(flight, heavy) == [("setting", "physics.gravity")]
    both = replace(fly(**keys, physics__gravity=2, physics__turn_rate=50), mission=heavy.mission)
    assert terms(flight, both) == [("setting", "physics.gravity"), ("turn_rate", None)]


def test_a_column_that_moves_alone_is_named_even_if_a_law_predicts_it():
    flight = fly(sim__max_time=1)
    fuel = flight.arrays["fuel"] - np.arange(len(flight)) // 20
    assert terms(flight, replace(flight, arrays={**flight.arrays, "fuel": fuel})) == [
        ("column", "fuel")
    ]


def test_many_batches_give_one_cause():
    plans = [plan(seed, physics__gravity=1 + seed) for seed in range(3)]
    for index, planned in enumerate(plans):
        for folder, edits in (("a", {}), ("b", {"gravity": 1.1})):
            flight_of(planned, **edits).save("one.parquet")
            for copy in range(50):
                write(f"{folder}/{index}-{copy}.parquet", Path("one.parquet").read_bytes())
    (cause,) = lander.diff("a", "b").causes
    assert (cause.term, cause.before, cause.factor, cause.flights) == ("gravity", None, 1.1, 150)


def test_numbers_are_printed_to_the_digits_that_differ():
    assert apart(-3.049998, -3.050001) == ("-3.049998", "-3.050001")
    assert apart(-11.101806300030475, -11.101931300030476) == ("-11.10181", "-11.10193")
    assert apart(0.0, 0.25) == ("0", "0.25")
    assert apart(0.3, 0.1 + 0.2) == ("0.3", "0.30000000000000004")
