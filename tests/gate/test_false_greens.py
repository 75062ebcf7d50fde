"""Changes and damage that the gate must not pass, and work that it must not lose."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.physics.lander import autopilot, dynamics
from tests.support import fly, hold, write

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
FALL = "sim.rate = 10\nstart.y = {}\nterrain.points = [[0, 0], [400, 0]]\n"
AUTO = FALL.format(12) + 'pilot = "auto"\nstart.x = 200\n'


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    """So that the physics can be edited in place."""
    monkeypatch.setenv("LANDER_JIT", "0")


def only(report):
    (result,) = report.results
    return result


def reorder_a_sum(monkeypatch):
    def integrate(model, position, velocity, accel):
        h = model.h
        return position + velocity * h + accel * h * h, velocity + accel * h

    monkeypatch.setattr(dynamics, "_integrate", integrate)


@pytest.mark.parametrize("beside", [True, False], ids=["with its mission", "alone"])
@pytest.mark.parametrize(
    "bounds", [{"atol": 1e-6}, {"atol": ["y=1e-6", "altitude=1e-6", "t=1e-6"]}]
)
def test_a_tolerance_does_not_hide_a_broken_autopilot(monkeypatch, beside, bounds):
    lander.accept(toml := write("m.toml", AUTO))
    if not beside:
        toml.unlink()
    reorder_a_sum(monkeypatch)
    assert only(lander.verify("m.parquet", **bounds)).status == "close"

    def careless(*arguments):
        plan = tune(*arguments)
        return plan._replace(sink=10 * plan.sink)

    tune = autopilot.tune_plan
    monkeypatch.setattr(autopilot, "tune_plan", careless)
    result = only(lander.verify("m.parquet", **bounds))
    assert (result.status, result.outcome) == ("stale", "CRASHED")
    assert [(key.name, key.expected.split()[0]) for key in result.changed_keys] == [
        ("pilot", "throttle")
    ]


def shards(cli, between):
    for height in range(3, 7):
        fly(start__y=height).save(f"r/{height}.parquet")
    write("1.json", cli("verify", "r", "--shard", "1/2", "--json").out)
    between()
    write("2.json", cli("verify", "r", "--shard", "2/2", "--json").out)


@pytest.mark.parametrize("name", ["0", "9", "3"], ids=["first", "last", "replaced"])
def test_shards_of_different_flights_do_not_merge(cli, name):
    shards(cli, lambda: fly(start__y=20).save(f"r/{name}.parquet"))
    result = cli("report", "1.json", "2.json")
    assert (result.status, "2.json: is a shard of other flights" in result.err) == (2, True)


def test_diff_across_rates_compares_the_touchdown():
    keys = {"sim__integrator": "trapezoid", "physics__gravity": 0, "start__y": 33, "start__vy": -3}
    coarse = fly(sim__rate=1, **keys)
    late_turn = [{"at": 10.25, "turn": 1}]
    turned = fly(sim__rate=4, physics__turn_rate=720, script=late_turn, **keys)
    result = only(lander.diff(coarse, turned))
    errors = {error.column: error.error for error in result.largest_errors}
    assert (result.status, errors["angle"]) == ("drifted", turned.touchdown["angle"])
    alike = only(lander.diff(coarse, fly(sim__rate=4, **keys), atol=1e-6))
    assert alike.status == "close" and "coarser flight's rows" in alike.notes[0]


@needs_links
@pytest.mark.parametrize("name", ["a.toml", "new.toml", "levels", "v1.2", "b.parquet"])
def test_a_broken_link_is_an_error(cli, name):
    fly().save("r/a.parquet")
    Path("r", name).symlink_to("gone")
    result = cli("verify", "r")
    assert (result.status, f"{name}: is a broken link, to gone" in result.err) == (2, True)


@needs_links
def test_a_broken_link_to_another_type_of_file_is_not():
    fly().save("r/a.parquet")
    Path("r/notes.txt").symlink_to("gone")
    assert lander.verify("r").passed


@pytest.mark.parametrize("command", ["verify", "check"])
def test_a_cut_flight_that_a_mission_flies_is_not_taken_for_a_table(cli, command):
    fly().save("r/a.parquet")
    write("r/cut.parquet", Path("r/a.parquet").read_bytes()[:900])
    write("r/_uses.toml", 'inputs = "cut.parquet"')
    result = cli(command, "r")
    assert (result.status, "cut.parquet: is damaged (cut off)" in result.err) == (2, True)


def test_refly_passes_drift_only_in_a_flight_that_flew_again():
    write("c.csv", "t,throttle\n0,0.01")
    nudge = {"overrides": {"physics.gravity": 1.6201}, "refly": True}
    scripted, recorded = (
        only(lander.verify(fly(**keys), **nudge))
        for keys in ({"script": hold(throttle=0.01)}, {"inputs": "c.csv"})
    )
    assert (scripted.status, scripted.passed) == ("drifted", True)
    assert (recorded.status, recorded.passed) == ("drifted", False)
    assert "--refly does not apply" in recorded.notes[-1]


PILOT = "{}\ndef pilot(mission):\n    return lambda state: {{'throttle': 0.01}}\n"


@pytest.mark.parametrize(
    ("line", "edited"),
    [
        ("import gains", "gains.py"),
        ("def later():\n    from gains import K", "gains.py"),
        ("import law", "law/__init__.py"),
        ("from law import inner", "law/deep.py"),
        ("import law.inner", "gains.py"),
        ("from plain import part", "plain/part.py"),
        ("import importlib\nimportlib.import_module('gains')", "gains.py"),
    ],
)
def test_an_edit_to_a_module_that_a_pilot_imports_is_stale(line, edited):
    for name in "gains.py", "unused.py", "law/__init__.py", "plain/part.py":
        write(f"r/{name}", "K = 1\n")
    write("r/law/inner.py", "from . import deep\n")
    write("r/law/deep.py", "import gains\n")
    write("r/p.py", PILOT.format(line))
    lander.accept(write("r/m.toml", FALL.format(3) + 'pilot = "p.py:pilot"'))
    write("r/unused.py", "K = 2\n")
    assert lander.verify("r").passed
    write(f"r/{edited}", "K = 2\n")
    result = only(lander.verify("r"))
    changes = {key.expected: key.actual for key in result.changed_keys}
    assert (result.status, changes[edited]) == ("stale", "the file was edited")
    assert only(lander.accept("r")).action == "rewritten" and lander.verify("r").passed


def test_a_flight_that_did_not_record_its_pilots_modules_is_stale():
    write("gains.py", "K = 1\n")
    write("p.py", PILOT.format("import gains"))
    flight = lander.run(write("m.toml", FALL.format(3) + 'pilot = "p.py:pilot"'))
    replace(flight, origin=replace(flight.origin, imports=())).save("m.parquet")
    result = only(lander.verify("m.parquet"))
    assert (result.status, result.changed_keys[0].expected) == ("stale", "gains.py")


def test_invalid_cases_count_as_failures_unless_they_are_allowed(cli):
    line = ["sweep", write("m.toml", FALL.format(2)), "--vary", "start.y=grid(-7,2,10)"]
    counted = cli(*line, "--min-success", 1)
    assert (counted.status, "9 of 10 cases failed; 9 invalid" in counted.out) == (1, True)
    assert cli(*line, "--min-success", 1, "--max-invalid", 0.9).status == 0
    strict = cli(*line, "--min-success", 1, "--max-invalid", 0.5)
    assert (strict.status, strict.err) == (1, "")
    assert "90% of the cases are invalid, over the limit of 50%" in strict.out
    assert cli(*line, "--max-invalid", 0.9, "--json").json["passed"] is True
    assert cli(*line, "--max-invalid", 2).status == 2


@pytest.mark.parametrize("command", [["verify", "r"], ["diff", "r", "r"], ["accept", "r"]])
def test_a_tolerance_may_name_a_column_that_only_some_kinds_have(cli, command):
    fly().save("r/a.parquet")
    lander.run("racer", overrides={"sim.max_time": 0.5}).save("r/b.parquet")
    assert cli(*command, "--atol", "fuel=0.01", "--ignore", "slip").status == 0
    typo = cli(*command, "--atol", "fuel=0.01", "--ignore", "feul")
    assert (typo.status, typo.err.count("'feul' is not a column")) == (2, 2)


def test_accept_leaves_a_flight_that_is_within_the_tolerance(monkeypatch):
    lander.accept(write("m.toml", AUTO))
    before = Path("m.parquet").read_bytes()
    reorder_a_sum(monkeypatch)
    assert only(lander.accept("m.toml", atol=1e-6)).action == "unchanged"
    assert Path("m.parquet").read_bytes() == before
    assert only(lander.accept("m.toml")).action == "rewritten"


def test_accept_orders_a_chain_of_inputs():
    for name, source in ("a", "b"), ("b", "c"), ("c", "d"):
        write(f"r/{name}.toml", FALL.format(3) + f'inputs = "{source}.parquet"')
    for throttle in 0.01, 0.02:
        write("r/d.toml", FALL.format(3) + f"script = [{{at = 0, throttle = {throttle}}}]")
        assert lander.accept("r", allow_flips=True).passed and lander.verify("r").passed
        assert lander.load("r/a.parquet").row(0)["throttle"] == throttle
    write("r/d.toml", 'inputs = "a.parquet"')
    with pytest.raises(lander.LanderError, match="each other's inputs"):
        lander.accept("r")


@needs_links
@pytest.mark.parametrize("paths", ["r", "r/b.toml"])
def test_accept_never_writes_through_a_link_into_another_missions_flight(paths):
    lander.accept(write("r/a.toml", FALL.format(2)))
    write("r/b.toml", FALL.format(2.1))
    Path("r/b.parquet").symlink_to("a.parquet")
    worst = lander.accept(paths).results[0]
    assert worst.status == "error" and "a.toml, which it would replace" in worst.error
    assert lander.verify("r/a.parquet").passed


@needs_links
def test_accept_writes_through_a_link_into_a_store():
    fly(start__y=2).save("store/1.parquet")
    write("r/b.toml", FALL.format(2.1))
    Path("r/b.parquet").symlink_to(os.path.abspath("store/1.parquet"))
    assert lander.accept("r").passed
    assert lander.load("store/1.parquet").mission.start.y == approx(2.1)


def test_a_fork_needs_the_controls_that_came_before_it(cli):
    write("log.csv", "t,altitude\n0,100\n30,50\n60,0\n")
    lander.import_flight("log.csv").save("f.parquet")
    result = cli("replay", "f.parquet", "--at", 40, "--pilot", "auto")
    assert (result.status, "no controls, so nothing can replay it" in result.err) == (2, True)


def test_no_status_is_read_from_a_name():
    result = only(lander.verify(write("the rule breaker.toml", FALL.format(3))))
    assert (result.status, result.flipped) == ("stale", False)


def test_a_stale_sweep_whose_cases_flip_counts_as_flipped():
    toml = write("m.toml", FALL.format(2))
    lander.sweep(toml, vary={"start.x": [0, 1]}, output="m.parquet")
    write("m.toml", FALL.format(30))
    result = only(lander.verify("m.parquet"))
    assert (result.status, result.flipped) == ("stale", True)
    assert result.sweep.flips == {"LANDED -> CRASHED": 2}
