"""The rover through the commands that every kind shares."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from pytest import approx

import lander_cli as lander
from lander_cli.reports.chart_kinds import CHARTS
from tests.physics.rover.drives import circle, drive
from tests.support import ROOT, write

SLALOM = """
kind = "rover"
waypoint = [{ x = 0, y = 25 }]
obstacle = [{ x = 5, y = 12 }]
sim.max_time = 4
limits = { max_time = 3.1, max_speed = 15 }
"""


def test_a_key_log_works_every_control():
    keys = ["w", "ArrowDown", "r", "ArrowLeft", "ArrowRight", "Space"]
    events = [f"{2 * i},keydown,{key}\n{2 * i + 1},keyup,{key}\n" for i, key in enumerate(keys)]
    rows = drive(1, inputs=str(write("k.csv", "frame,type,key\n" + "".join(events)))).arrays
    held = [{n: rows[n][k] for n in list(rows)[10:14] if rows[n][k]} for k in range(0, 14, 2)]
    assert held == [
        *({"throttle": 1}, {"brake": 1}, {"throttle": -1}),
        *({"steer": -1}, {"steer": 1}, {"handbrake": 1}, {}),
    ]


def test_a_python_pilot_sees_the_course_and_the_state():
    def pilot(mission):
        return lambda state: {"throttle": 1 if state.y < mission.waypoint[state.waypoint].y else 0}

    flight = lander.run(write("m.toml", SLALOM), pilot=pilot)
    assert (
        flight.hash == lander.run("m.toml", overrides={"script": [{"at": 0, "throttle": 1}]}).hash
    )


@pytest.mark.parametrize(
    ("controls", "vary"),
    [
        ('pilot = "auto"', ["driver.margin=uniform(0,6)", "limits.max_speed=uniform(5,20)"]),
        ("script = [{ at = 0, throttle = 1 }]", ["physics.max_accel=uniform(5,9)"]),
        ("script = [{ at = 0, throttle = 1 }]", ["sim.substeps=uniform(1,4)"]),
        ('pilot = "auto"', ["limits.max_peak_slip=uniform(0,0.2)"]),
        (
            "script = [{ at = 0, throttle = 1 }, { at = 0.1, throttle = 0.9 }]",
            ["limits.max_peak_speed=uniform(9,16)", "sim.substeps=uniform(1,4)"],
        ),
    ],
)
def test_each_case_of_a_sweep_is_that_flight_flown_alone(cli, controls, vary):
    write("m.toml", SLALOM + controls)
    vary = [*vary, "start.x=uniform(-3,7)", "start.y=uniform(0,12)", "weather.wetness=uniform(0,1)"]
    options = [f"--vary={each}" for each in vary]
    result = cli("sweep", "m.toml", "-n", 30, "-o", "s.parquet", "--jobs", 1, *options)
    assert result.status == 0
    cases = pq.read_table("s.parquet").to_pylist()
    assert {"FINISHED", "CRASHED", "INVALID"} <= {case["outcome"] for case in cases}
    for case in cases:
        settings = {key: case[key] for key in (each.partition("=")[0] for each in vary)}
        settings |= {key: int(case[key]) for key in settings if key == "sim.substeps"}
        if case["outcome"] == "INVALID":
            with pytest.raises(lander.LanderError, match="inside an obstacle"):
                lander.run("m.toml", overrides=settings)
            continue
        flight = lander.run("m.toml", overrides=settings)
        assert (case["outcome"], case["reasons"] or "") == (
            flight.outcome,
            ", ".join(flight.reasons),
        )
        assert (case["end_x"], case["end_y"]) == (flight.row(-1)["x"], flight.row(-1)["y"])
        margins = {k[7:]: v for k, v in case.items() if k[:7] == "margin_" and v is not None}
        assert margins == {check.name: check.margin for check in flight.checks}


@pytest.mark.parametrize(
    ("name", "key"), [("racer", "driver.pace"), ("sensor-noise", "faults.position_noise")]
)
def test_a_replay_refuses_a_key_that_only_a_pilot_reads(cli, name, key):
    stored = ROOT / "replays" / f"{name}.parquet"
    with pytest.raises(lander.LanderError, match="a replay flies the recorded controls"):
        lander.replay(stored, overrides={key: 0.5})
    flown = lander.replay(stored, pilot="auto", overrides={key: 0.5})
    assert flown.hash != lander.load(stored).hash


def test_diff_names_the_frame_at_which_the_rain_first_tells(cli):
    script = [{"at": 1, "brake": 1}]
    for name, wetness in (("dry", 0), ("wet", 1)):
        drive(2, script=script, start__vy=9, weather__wetness=wetness).save(f"{name}.parquet")
    result = cli("diff", "dry.parquet", "wet.parquet", "--json")
    assert (result.status, result.json["results"][0]["first_divergence"]["frame"]) == (1, 61)


def test_the_plot_shows_the_speed_and_which_limits_hold_only_at_the_end():
    limits = {"max_peak_speed": 14, "max_speed": 3}
    flight = drive(1, start__vx=-6, start__vy=8, waypoint=[circle(0, 99, 1)], limits=limits)
    assert CHARTS["rover"].series(flight)["speed"][0] == 10
    lander.plot(flight, "f.svg")
    assert all(text in Path("f.svg").read_text() for text in ("Speed (m/s)", "14, 3 at the end"))


def test_charts_show_the_course(cli):
    write("m.toml", SLALOM + 'pilot = "auto"')
    cli("run", "m.toml", "-o", "f.parquet")
    cli("plot", "f.parquet", "-o", "path.png")
    cli("sweep", "m.toml", "-n", 5, "--vary=start.x=uniform(-1,1)", "--jobs", 1, "--plot", "s.png")
    for name in ("path.png", "s.png"):
        pixels = np.asarray(Image.open(name).convert("RGB"))
        assert (pixels == (0x66, 0x66, 0x66)).all(axis=2).sum() > 150  # the obstacle


@pytest.mark.parametrize("name", ["racer", "rover-obstacle", "rover-too-fast", "rover-timeout"])
def test_an_exported_flight_imports_as_itself(cli, name):
    stored = ROOT / "replays" / f"{name}.parquet"
    cli("export", stored, "-o", "log.csv")
    flight = lander.import_flight("log.csv", mission=stored.with_suffix(".toml"))
    original = lander.load(stored)
    assert (flight.outcome, flight.reasons) == (original.outcome, original.reasons)
    for column, values in original.arrays.items():
        assert flight.arrays[column] == approx(values, abs=1e-9), column


def test_a_bare_path_is_laid_over_the_course_and_can_be_drawn(cli):
    write("log.csv", "t,x,y\n" + "".join(f"{t},0,{10 * t}\n" for t in range(5)))
    mission = drive(waypoint=[circle(0, 29, 4)], limits={"max_speed": 11, "max_slip": 1}).mission
    flight = lander.import_flight("log.csv", mission=mission)
    assert (flight.outcome, flight.passed, flight.duration) == ("FINISHED", None, approx(2.5))
    assert [(check.value, check.passed) for check in flight.checks] == [(None, None), (10, True)]
    flight.save("f.parquet")
    assert cli("render", "f.parquet", "-o", "f.png", "--debug", "--size", "320x180").status == 0
    with pytest.raises(lander.LanderError, match="neither x nor vx"):
        lander.import_flight(write("log.csv", "t,y\n0,0\n1,1\n"), mission=mission)
