import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.sweeps.statistics import paired_interval, wilson
from tests.support import write

WILD = {
    "start.x": "uniform(-10,400)",
    "start.y": "uniform(3,40)",
    "start.vx": "normal(0,8)",
    "start.angle": "uniform(-200,200)",
    "start.fuel": "uniform(-0.05,1)",
    "physics.gravity": "choice(1.62,3.7)",
    "limits.max_slope": "uniform(0,9)",
}
QUICK = {"sim.rate": 20, "sim.max_time": 14}
EXTENDED = {"sim.rate": 10, "sim.max_time": 20, "start.x": 205, "start.y": 18}
EXTENDED |= {"physics.turn_accel": 90, "physics.drag": 0.05, "physics.gusts": 2}
EXTENDED |= {"legs.crush_accel": 9, "legs.restitution": 0.3}
# A free fall that lands below 2 m/s from under 2² / (2 × 1.62) = 1.2346 m.
DROP = """
sim.integrator = "trapezoid"
craft.height = 0
terrain.points = [[0, 0], [400, 0]]
start.y = 1
"""
HEIGHTS = ("--vary", "start.y=uniform(0.5,2)")


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")


@pytest.fixture
def drop():
    return write("drop.toml", DROP)


def rows_of(path):
    return pq.read_table(path).to_pylist()


@pytest.mark.parametrize(
    ("mission", "vary", "overrides"),
    [
        ("apollo11", WILD, QUICK),
        ("apollo11", WILD, QUICK | {"sim.substeps": 3, "physics.throttle_rate": 2}),
        (
            "hop",
            {"physics.max_accel": "uniform(1,9)", "physics.turn_rate": "uniform(5,90)"},
            {"sim.rate": 10, "sim.max_time": 30},
        ),
        (
            "apollo-lm",
            {"rocket.max_thrust": "uniform(9e3,5e4)", "start.fuel": "uniform(0,400)"},
            {"sim.rate": 10, "sim.integrator": "trapezoid"},
        ),
        (
            "hop",
            {
                "faults.engine_out_at": "uniform(0,30)",
                "faults.noise_seed": "uniform(0,99)",
                "faults.control_delay": "uniform(0,0.4)",
            },
            {"sim.rate": 10, "faults.velocity_noise": 0.1},
        ),
        (
            "apollo11",
            {"start.vx": "normal(0,3)", "legs.stroke": "uniform(0,1.6)"}
            | {"physics.gust_seed": "uniform(0,1e6)", "physics.spin_damping": "uniform(0,2)"},
            EXTENDED | {"sim.substeps": 2},
        ),
        (
            "apollo11",
            {"start.fuel": "uniform(0,0.6)", "air.density": "uniform(0,1)"},
            EXTENDED
            | {"pilot": "apollo", "physics.radius": 1e4, "physics.side_accel": 1}
            | {"air.drag_area": 9, "air.scale_height": 99, "craft.mass": 500},
        ),
        ("scripted", {"start.x": "normal(160,9)"}, {"sim.rate": 10}),
        ("scripted", {"script.4.throttle": "uniform(0.2,1.1)", "sim.rate": "choice(10,20)"}, {}),
        (
            "apollo11",
            {"seed": "uniform(0,1e6)", "terrain.roughness": "uniform(0,99)"},
            {"sim.rate": 10, "terrain.spacing": 2},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::lander_cli.errors.LanderWarning")
def test_each_row_is_bit_for_bit_its_case_flown_alone(
    mission, vary, overrides, compiled, monkeypatch
):
    found = lander.sweep(mission, 90, vary=vary, overrides=overrides, output="cases.parquet")
    rows = rows_of("cases.parquet")
    assert len({row["touchdown_t"] for row in rows}) > 20
    for row in rows:
        if row["outcome"] == "INVALID":
            with pytest.raises(lander.LanderError, match=row["reasons"].split(".")[-1]):
                lander.sweep_case(mission, row["case"], vary=vary, overrides=overrides)
            continue
        flight = lander.sweep_case(mission, row["case"], vary=vary, overrides=overrides)
        assert (row["outcome"], row["passed"], row["reasons"]) == (
            flight.outcome,
            flight.passed,
            ", ".join(flight.reasons),
        )
        assert row["steps"] == (len(flight) - 1) * flight.mission.sim.substeps
        for name, value in (flight.touchdown or {"x": None}).items():
            assert row[name if name in row else f"touchdown_{name}"] == value
        assert all(row[f"rest_{name}"] == value for name, value in (flight.rest or {}).items())
        assert all(row[f"margin_{check.name}"] == check.margin for check in flight.checks)
    monkeypatch.setenv("LANDER_JIT", "0")
    assert lander.sweep(mission, 90, vary=vary, overrides=overrides).hash == found.hash


@pytest.mark.parametrize("vary", [WILD, WILD | {"faults.fuel_leak": "uniform(0,0.1)"}])
def test_threads_and_processes_change_no_result(vary, compiled):
    one, two = (
        lander.sweep("apollo11", 5000, vary=vary, overrides=QUICK, jobs=jobs) for jobs in (1, 2)
    )
    assert one.summary() | {"seconds": 0} == two.summary() | {"seconds": 0}
    assert all(one.outcomes.values())


def test_a_case_depends_only_on_the_sample_seed_and_its_number(drop):
    def heights(n, seed, **more):
        lander.sweep(
            drop,
            n,
            vary={**more, "start.y": "uniform(0.5,2)"},
            sample_seed=seed,
            output="c.parquet",
        )
        return [row["start.y"] for row in rows_of("c.parquet")]

    assert heights(9, 1) == heights(30, 1, **{"start.vx": "normal(0,1)"})[:9] != heights(9, 2)


def test_the_summary_against_the_closed_form(cli, drop, compiled):
    found = cli(
        "sweep",
        drop,
        "-n",
        20000,
        *HEIGHTS,
        "--vary",
        "start.x=uniform(9,99)",
        "-o",
        "c.parquet",
        "--json",
    ).json
    assert found["interval"][0] < (4 / 3.24 - 0.5) / 1.5 < found["interval"][1]
    assert (found["cases"], found["invalid"], found["shares"]) == (20000, 0, {"on_pad": 1})
    assert found["outcomes"]["LANDED"] == round(found["success_rate"] * 20000)
    assert found["reasons"] == {"max_vertical_speed": found["outcomes"]["CRASHED"]}
    margins = found["percentiles"]["margin_max_vertical_speed"]
    for name, height in (("min", 2), ("p25", 1.625), ("p50", 1.25), ("max", 0.5)):
        assert margins[name] == approx(2 - (3.24 * height) ** 0.5, abs=0.015)
    height, place = found["drivers"]
    assert (height["key"], height["explains"] > 0.9, place["explains"] < 0.002) == (
        "start.y",
        True,
        True,
    )
    table = pq.read_table("c.parquet")
    assert found["steps"] == sum(table["steps"].to_pylist())
    assert [case["case"] for case in found["worst"]] == np.argsort(table["start.y"])[::-1][
        :5
    ].tolist()
    assert json.loads(table.schema.metadata[b"lander_sweep"])["hash"] == found["hash"]
    assert "table of a sweep" in cli("show", "c.parquet").err


def test_intervals_against_published_examples():
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    assert wilson(81, 263) == approx((0.2553, 0.3662), abs=5e-5)
    assert wilson(0, 20) == approx((0, 0.1611), abs=5e-5)
    # With many pairs it is Wald's: 0.01 ± 1.96 × sqrt(0.05 - 0.01²) / 1000.
    assert paired_interval(30_000, 20_000, 10**6) == approx((0.009562, 0.010438), abs=1e-6)


def test_grids_visit_every_point_and_against_pairs_them(cli, drop):
    grids = ("--vary", "start.y=grid(0.5,2,7)", "--vary", "start.vx=grid(0,1.2,3)")
    found = cli(
        "sweep", drop, *grids, "--against", "physics.gravity=2.5", "-o", "c.parquet", "--json"
    ).json
    points = [(row["start.y"], row["start.vx"]) for row in rows_of("c.parquet")]
    assert points == [(y / 4, vx) for vx in (0, 0.6, 1.2) for y in range(2, 9)]
    against = found["against"]  # only heights under 0.8 m now pass
    assert (found["outcomes"]["LANDED"], against["gained"], against["lost"]) == (6, 0, 2)
    assert against["difference"] == approx(-2 / 21)


def test_the_gate_the_kept_failures_and_the_command_that_replays_one(cli, drop):
    line = ("sweep", drop, "-n", 60, *HEIGHTS, "--sample-seed", 4, "--set", "start.vx=0.5")
    assert [cli(*line, "--min-success", rate).status for rate in (0.2, 0.8, 80)] == [0, 1, 2]
    assert [path.name for path in Path().iterdir()] == ["drop.toml"]
    worst = cli(*line, "--keep-failures", "kept", "--worst", 3, "--plot", "p.svg", "--json").json[
        "worst"
    ]
    assert cli("verify", "kept", "--json").json["counts"]["identical"] == 3
    assert cli(*shlex.split(worst[0]["command"])[1:]).status == 0
    assert (
        lander.load(f"case-{worst[0]['case']}.parquet").hash == lander.load(worst[0]["path"]).hash
    )
    svg = Path("p.svg").read_text("utf-8")
    assert ("Envelope" in svg, "mathdefault" in svg) == (True, False)


def test_invalid_cases_are_counted_and_named_but_not_in_the_rate(cli, drop):
    line = ("sweep", drop, "--vary", "start.y=grid(-1,1,5)")
    found = cli(*line, "--json").json
    assert (found["cases"], found["invalid"], found["success_rate"]) == (5, 2, 1)
    assert (found["invalid_cases"][0]["key"], found["invalid_cases"][0]["first"]) == (
        "start.y",
        [0, 1],
    )
    assert "starts inside the ground" in cli(*line).out
    nothing = cli(
        "sweep", drop, "--vary", "start.y=grid(-2,-1,5)", "--min-success", 0, "--plot", "p.png"
    )
    assert nothing.status == 1


LAW = """
def guide(mission):
    calls = []
    def step(state):
        assert len(calls) == state.frame  # built afresh for each case
        calls.append(1 / (mission.params["push"] - 0.5))
        return {"throttle": mission.params["push"]}
    return step
"""


def test_a_python_pilot_is_tuned_through_its_params_on_spawned_processes(cli, drop):
    write("law.py", LAW)
    line = ("sweep", drop, "--pilot", "law.py:guide", "--set", "start.y=2", "--json")
    one, two = (
        cli(*line, "--vary", "params.push=grid(0,0.078,40)", "--jobs", j).json for j in (1, 2)
    )
    # It lands if 2 × (1.62 - 18 × push) × 2 < 2², that is from push = 0.0345 on.
    assert (one["hash"], one["outcomes"]["LANDED"]) == (two["hash"], 22)
    broken = cli(*line, "--vary", "params.push=choice(0,0.5)", "-n", 40, "--jobs", 2)
    assert (broken.status, 'law.py", line 6' in broken.err, "lander_cli" in broken.err) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-n 5 --vary start.fule=normal(0,1)", "Did you mean start.fuel"),
        ("-n 5 --vary start.vx=gauss(0,1)", "not a distribution"),
        ("-n 5 --vary start.vx=5", "KEY=DISTRIBUTION"),
        ("-n 5 --vary start.vx=uniform(5,-5)", "Swap them"),
        ("-n 5 --vary start.vx=uniform(nan,1)", "in numbers"),
        ("-n 5 --vary start.vx=grid(0,1,1)", "whole count"),
        ("-n 5 --vary limits.require_pad=choice(0,1)", "true or false"),
        ("-n 5 --vary seed=uniform(0,9)", "cannot take effect"),
        ("-n 5 --vary start.x=choice(1) --against start.x=2", "--vary sets it"),
        ("-n 5 --vary script.3.at=choice(1)", "script"),
        ("-n 5 -o drop.toml", "also an input"),
        ("-n 5 --vary start.x=choice(1) --set start.x=2", "--vary sets it"),
        ("-n 5 --vary faults.thrust_loss_at=choice(1)", "thrust_loss is not set"),
        ("-n 5 --keep-failures drop.toml", "not a folder"),
        ("-n 0", "from 1 to"),
        ("", "is needed"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_flown(cli, drop, options, message):
    result = cli("sweep", drop, *options.split())
    assert (result.status, message in result.err) == (2, True)


def test_the_autopilot_lands_from_nearly_every_start(compiled):
    vary = {
        "start.x": "uniform(60,340)",
        "start.vx": "uniform(-10,10)",
        "start.vy": "uniform(-15,0)",
        "start.angle": "uniform(-30,30)",
    }
    overrides = {"start.fuel": 100, "limits.require_pad": True}
    assert lander.sweep("apollo11", 100_000, vary=vary, overrides=overrides).success_rate >= 0.999


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_ends_a_sweep_and_leaves_no_file():
    line = [
        "-m",
        "lander_cli",
        "sweep",
        "apollo11",
        "-n",
        "1000000000",
        "-o",
        "c.parquet",
        "--jobs",
        "2",
    ]
    with subprocess.Popen([sys.executable, *line], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".*.part")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait(), list(Path().iterdir())) == (b"", 130, [])


def test_a_pilot_sees_the_same_mission_in_a_sweep_and_in_its_case(drop):
    def pilot(mission):
        return lambda state: {"throttle": 0.08 * state.fuel / mission.craft.fuel_capacity}

    vary = {"start.fuel": "uniform(0.001,0.1)"}
    lander.sweep(drop, 3, vary=vary, pilot=pilot, output="c.parquet")
    alone = lander.sweep_case(drop, 2, vary=vary, pilot=pilot)
    assert rows_of("c.parquet")[2]["touchdown_vy"] == alone.touchdown["vy"]


def test_a_slow_grid_may_begin_with_invalid_cases(drop):
    found = lander.sweep(drop, vary=["start.x=grid(9,99,200)", "physics.throttle_rate=grid(0,1,2)"])
    assert (found.cases, found.invalid) == (400, 200)


def test_a_tuned_pilot_against_the_autopilot_warns_once(cli, drop):
    write("law.py", "guide = lambda m: lambda s: {'throttle': -m.params['gain']}")
    tuned = ("--pilot", "law.py:guide", "--vary", "params.gain=uniform(1,2)")
    result = cli("sweep", drop, "-n", 4, *tuned, "--against", "pilot=auto", "--json")
    assert (result.json["against"]["pairs"], result.err.count("was clamped")) == (4, 1)
