"""`coverage`, and `sweep --keep-corpus`, which fills the gaps that it finds."""

from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import game, level
from tests.support import ROOT, fly, hold, write

DROP = """
terrain.points = [[0, 0], [100, 0]]
start = {x = 50, y = 2}
sim = {rate = 20, max_time = 3}
inputs = "controls.csv"
"""
VARY = ("--vary", "start.vy=uniform(-3,3)", "--vary", "start.vx=normal(0,9)")


def names(items):
    return {item.name for item in items}


def test_one_soft_landing_leaves_everything_else_missing():
    found = lander.coverage(fly(start__y=2))
    limits = ("max_vertical_speed", "max_horizontal_speed", "max_tilt")
    met = {f"limit {name} met" for name in limits}
    assert names(found.covered) == {
        "outcome LANDED",
        "event contact",
        "control throttle at 0",
        *met,
    }
    assert names(found.missing) == {
        *(f"outcome {name}" for name in ("CRASHED", "OUT_OF_BOUNDS", "TIMEOUT")),
        *(f"limit {name} broken" for name in limits),
        *("control throttle at 1", "control turn at -1", "control turn at 1"),
        *("reason hull", "fuel runs out", "edge left", "edge right"),
    }


@pytest.mark.parametrize(
    ("keys", "gained"),
    [
        ({"start__vx": -900}, {"outcome OUT_OF_BOUNDS", "edge left"}),
        ({"start__vx": 900}, {"outcome OUT_OF_BOUNDS", "edge right"}),
        ({"start__y": 9}, {"outcome CRASHED", "limit max_vertical_speed broken"}),
        (
            {"start__y": 2.4, "start__angle": 180},
            {"outcome CRASHED", "reason hull", "limit max_tilt broken"},
        ),
        (
            {"script": hold(throttle=1, turn=-1), "start__fuel": 0.01, "sim__max_time": 1},
            {"outcome TIMEOUT", "fuel runs out", "control throttle at 1", "control turn at -1"},
        ),
    ],
)
def test_each_flight_fills_its_own_gaps(keys, gained):
    soft = fly(start__y=2)
    before, after = (lander.coverage(flights) for flights in (soft, [soft, fly(**keys)]))
    assert names(before.missing) - names(after.missing) == gained


def test_a_limit_that_never_judged_a_flight_is_missing_on_both_sides(cli):
    fly(sim__max_time=1, limits__min_fuel=3).save("r/a.parquet")
    lander.sweep("hop", 1, output="r/table.parquet", overrides={"sim.max_time": 1})
    found = cli("coverage", "r", "--json").json
    assert {"limit min_fuel met", "limit min_fuel broken"} < {i["name"] for i in found["missing"]}
    assert (found["flights"], len(found["skipped"])) == (1, 1)
    assert [cli("coverage", "r", *more).status for more in ((), ("--strict",))] == [0, 1]
    write("r/junk.parquet", "junk")
    assert "junk.parquet" in cli("coverage", "r").err


def test_the_reference_flights_leave_nothing_out():
    assert lander.coverage(ROOT / "replays").missing == ()


def test_a_kept_corpus_is_a_baseline_with_pairs_around_each_limit(cli):
    write("m/drop.toml", DROP)
    write("m/controls.csv", "t,throttle\n0,0.01\n")
    mine = write("r/max_vertical_speed-met.toml", "# not a mission")
    line = "sweep", "m/drop.toml", "-n", 150, *VARY, "--keep-corpus", "r", "--json"
    kept = cli(*line).json["corpus"]
    assert (len(kept) <= 8, mine.read_text()) == (True, "# not a mission")
    mine.unlink()
    assert cli("verify", "r", "--json").json["counts"]["identical"] == len(kept)
    assert cli("check", "r").status == 0
    assert {"edge left", "edge right", "outcome TIMEOUT"} < names(lander.coverage("r").covered)
    # A limit that moves by 1.1% either way now flips or rejudges a flight.
    for limit, value in (("max_vertical_speed", 2), ("max_horizontal_speed", 1)):
        for factor in (0.989, 1.011):
            before, after = (
                [r.reasons for r in sorted(report.results, key=lambda r: r.path)]
                for report in (
                    lander.check("r"),
                    lander.check("r", overrides={f"limits.{limit}": value * factor}),
                )
            )
            assert before != after
    assert cli(*line).json["corpus"] == []


def test_a_kept_corpus_has_a_pair_around_a_rule():
    keys, vary = {"limits.always.low": "y < 30", "sim.max_time": 1}, {"start.y": "uniform(20,40)"}
    lander.sweep("scripted", 30, vary=vary, overrides=keys | {"start.vy": 0}, keep_corpus="r")
    sides = [lander.load(f"r/low-{side}.parquet").mission.start.y for side in ("met", "broken")]
    assert 29.99 <= sides[0] < 30 <= sides[1] <= 30.01


def test_an_engines_events_columns_and_kept_corpus():
    mission, engine = level("script = [{at = 0, throttle = 0}]", "m.toml"), game()
    vary = {"params.height": "uniform(0.2,40)"}
    lander.sweep(mission, 12, vary=vary, engine=engine, keep_corpus="r")
    assert lander.verify("r", engine=engine).passed
    found = lander.coverage("r")
    assert {"reason too hard", "reason at rest", "event contact"} < names(found.covered)
    assert {"column x varies", "control strafe at 1"} < names(found.missing)
    assert not any("fuel" in name or "tilt" in name for name in names(found.missing))
    assert all(path.with_suffix(".toml").exists() for path in Path("r").glob("*.parquet"))
