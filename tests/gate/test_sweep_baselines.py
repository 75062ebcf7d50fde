from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from tests.support import ROOT, fly, write

# A fall of h lands below 2 m/s while 2 g h < 4: up to y = 1.5 + 2 / g.
DROP = 'sim = { rate = 20, integrator = "trapezoid" }\nterrain.points = [[0, 0], [400, 0]]\n'
HEIGHTS = {"start.y": "grid(2.1,3,10)"}


@pytest.fixture
def stored():
    lander.sweep(write("drop.toml", DROP), vary=HEIGHTS, output="r/s.parquet")
    return "r/s.parquet"


def test_verify_reports_how_the_rate_and_the_cases_moved(cli, stored):
    assert cli("verify", "r", "--json").json["counts"]["identical"] == 1
    result = cli("verify", "r", "--set", "physics.gravity=1.9", "--json")
    (found,) = result.json["results"]
    assert (result.status, found["status"]) == (1, "flipped")
    assert found["sweep"] | {"first_divergence": None} == {
        "largest_error": None,
        "cases": 10,
        "stored_success_rate": 0.7,  # up to y = 2.73
        "success_rate": 0.5,  # up to y = 2.55
        "flips": {"LANDED -> CRASHED": 2},
        "drifted": 8,
        "first_divergence": None,
    }
    printed = cli("verify", "r", "--set", "physics.gravity=1.9", "--html", "r.html").out
    assert "success 70% -> 50%" in printed and "2 cases LANDED -> CRASHED" in printed


def test_a_rule_that_turns_is_a_flip_even_in_a_case_that_fails_anyway():
    rules = 'limits.at_end = { never = "t < 0", quick = "t < 9" }'
    lander.sweep(write("drop.toml", DROP + rules), vary=HEIGHTS, output="r/s.parquet")
    # A fall of h takes sqrt(2 h / g): over 1.3 s from y = 2.87.
    (found,) = lander.verify("r", overrides={"limits.at_end.quick": "t < 1.3"}, refly=True).results
    assert (found.status, found.sweep.flips) == ("flipped", {"keeping quick -> breaking it": 2})
    (scored,) = lander.verify("r", overrides={"score": "t"}).results
    assert (scored.status, scored.notes[0]) == ("drifted", "the column score is new")


def test_a_key_that_the_sweep_varies_cannot_be_tested_by_setting_it(cli, stored):
    result = cli("verify", "r", "--set", "start.y=50")
    assert (result.status, result.out.startswith("unchecked")) == (1, True)
    assert "varies start.y" in result.out
    assert cli("accept", "r", "--set", "start.y=50").status == 1


def test_sweeps_that_only_drift_are_one_line_beside_a_cause(cli, stored):
    for k in range(12):
        fly(sim__max_time=0.1, start__vx=k).save(f"r/{k}.parquet")
    printed = cli("verify", "r", "--set", "physics.gravity=1.621").out
    assert "1 sweep with the same outcomes" in printed and "10 cases" not in printed


def test_tolerances_apply_to_a_sweeps_columns(stored):
    def status(**options):
        nudge = {"physics.gravity": 1.62 + 1e-9}
        return lander.verify(stored, overrides=nudge, **options).results[0].status

    assert (status(), status(atol=1e-6)) == ("drifted", "close")
    assert status(atol=["1e-6", "vy=0"]) == "drifted"


def test_accept_rewrites_a_sweep_but_not_its_flips(stored):
    before, heavier = Path(stored).read_bytes(), {"physics.gravity": 1.9}
    assert lander.accept("r").results[0].action == "unchanged"
    assert lander.accept("r", overrides=heavier).results[0].action == "left"
    assert lander.accept("r", overrides=heavier, allow_flips=True, dry_run=True).passed
    assert Path(stored).read_bytes() == before
    assert lander.accept("r", overrides=heavier, allow_flips=True).passed
    assert lander.verify("r").passed
    assert pq.read_table(stored)["passed"].to_pylist() == [True] * 5 + [False] * 5


@pytest.mark.parametrize(
    "vary",
    [
        {"seed": "uniform(0,1e6)"},
        {"terrain.roughness": "uniform(1,9)"},
        {"craft.width": "uniform(2,6)"},
    ],
)
def test_a_sweep_over_generated_terrain_is_flown_again_from_its_table_alone(vary):
    quick = {"sim.rate": 2, "terrain.spacing": 4}
    lander.sweep("apollo11", 3, vary=vary, overrides=quick, sample_seed=5, output="s.parquet")
    assert lander.verify("s.parquet").results[0].status == "identical"


def test_the_first_releases_sweep_verifies():
    assert lander.verify(ROOT / "tests/promises/format-1/sweep.parquet").passed


def test_a_mission_beside_a_sweep_makes_it_stale(stored):
    write("r/s.toml", DROP + 'name = "drop"')
    assert lander.verify("r").passed
    write("r/s.toml", DROP + 'name = "drop"\nlimits.max_tilt = 5')
    (result,) = lander.verify("r").results
    assert (result.status, result.changed_keys[0].name) == ("stale", "limits.max_tilt")
    assert lander.accept("r").passed and lander.verify("r").passed


def test_an_edited_table_is_not_vouched_for_by_its_stored_hash(stored):
    table = pq.read_table(stored)
    place = table.column_names.index("touchdown_vy")
    pq.write_table(table.set_column(place, "touchdown_vy", pa.array([-1.0] * 10)), "edited.parquet")
    for report in lander.verify("edited.parquet"), lander.diff(stored, "edited.parquet"):
        assert report.results[0].sweep.first_divergence.column == "touchdown_vy"


def test_what_cannot_be_flown_again_is_said():
    write("c.csv", "t,throttle\n0,0.01")
    write("p.py", "def pilot(mission):\n    return lambda state: {}")
    mission = lander.load_mission(write("drop.toml", DROP))  # which has no file
    lander.sweep(mission, vary=HEIGHTS, inputs="c.csv", output="r/inputs.parquet")
    lander.sweep(mission, vary=HEIGHTS, pilot="p.py:pilot", output="r/pilot.parquet")
    lander.sweep(mission, vary=HEIGHTS, against=["physics.gravity=2"], output="r/both.parquet")
    inputs, both, pilot = lander.verify("r").results
    assert "flown with c.csv" in inputs.error and "came from p.py:pilot" in pilot.notes[0]
    assert (both.status, pilot.status) == ("unchecked", "unchecked")
    assert lander.verify(both.path, ignore=["against"]).passed
    assert (
        lander.accept(both.path, overrides={"physics.gravity": 1.621}).results[0].action == "left"
    )


def test_check_holds_a_sweep_to_the_rate_that_it_was_asked_for(cli, stored):
    assert "3 of 10 cases failed" in cli("check", "r").out
    for least, status in (0.5, "failed"), (0.3, "passed"):  # 7 of 10 shows 39.7%
        lander.sweep("drop.toml", vary=HEIGHTS, output=stored, min_success=least)
        assert lander.check("r").results[0].status == status
    assert lander.check("r", overrides={"limits.max_tilt": 5}).passed is None
    write("drop.toml", DROP + "limits.max_vertical_speed = 2.1")
    assert lander.check("r").passed is None
    assert lander.accept("r", allow_flips=True).passed and lander.check("r").passed


def test_plot_skips_a_sweep_among_flights_and_says_so(cli, stored):
    fly(start__y=2).save("r/a.parquet")
    plotted = cli("plot", "r", "-o", "a.svg")
    assert (plotted.status, "skipped 1 sweep table" in plotted.err) == (0, True)
