"""Obstacles, waypoints, surfaces, limits and the built-in driver."""

import random
from math import cos, dist, radians, sin, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import lander_cli as lander
from tests.physics.rover.drives import FRICTIONLESS, circle, drive, slip_angles, speeds
from tests.support import ROOT


def coast(speed=10, seconds=5, **keys):
    return drive(seconds, start__vy=speed, **FRICTIONLESS, **keys)


@given(st.floats(1.3, 9), st.floats(-180, 180), st.floats(-0.99, 0.99) | st.floats(1.01, 2))
def test_an_obstacle_cannot_be_jumped_at_any_speed(power, heading, aside):
    speed, east, north = 10**power, sin(radians(heading)), cos(radians(heading))
    pebble = circle(10 * east + 0.02 * aside * north, 10 * north - 0.02 * aside * east, 0.01)
    start = {"vx": speed * east, "vy": speed * north, "heading": heading}
    flight = drive(1, start=start, obstacle=[pebble], craft__radius=0.01, **FRICTIONLESS)
    if abs(aside) > 1:
        assert flight.outcome == "TIMEOUT"
    else:
        assert (flight.outcome, flight.reasons) == ("CRASHED", ("obstacle",))
        assert flight.duration * speed == approx(10 - 0.02 * sqrt(1 - aside**2))


def test_the_first_obstacle_is_struck_and_no_waypoint_behind_it_counts():
    course = {
        "obstacle": [circle(0, 90, 1), circle(0, 50, 1.2)],
        "waypoint": [circle(0, 20, 1), circle(0, 60, 1)],
    }
    last = coast(1e5, **course).row(-1)
    assert (last["y"], last["waypoint"], last["state"]) == (approx(47), 1, "CRASHED")


@pytest.mark.parametrize("speed", [10, 1e5])
def test_waypoints_count_only_in_order_even_within_one_step(speed):
    near, far = circle(0, 10, 1), circle(3, 30, 5)
    flight = coast(speed, waypoint=[near, far], sim__substeps=3)
    assert (flight.outcome, flight.duration * speed) == ("FINISHED", approx(26))
    flight = coast(speed, waypoint=[far, near])
    assert (flight.outcome, flight.row(-1)["waypoint"]) == ("TIMEOUT", 1)


@pytest.mark.parametrize(
    "zone",
    [
        circle(4, 15, 5),
        {"region": [-1, 12, 1, 18]},
        {"points": [[-9, 99], [-9, 15], [9, 15]], "width": 6},
    ],
    ids=str,
)
def test_a_surface_takes_its_drag_times_the_distance_across_it(zone):
    # v' = -k v, so dv = -k dy; each zone is 6 m across.
    assert speeds(coast(surface=[zone | {"drag": 0.5}], sim__substeps=10))[-1] == approx(7, 2e-3)


def test_the_later_surface_lies_on_top():
    mud, plank = {"region": [-5, 10, 5, 20], "drag": 0.5}, circle(0, 15, 2)
    ends = [speeds(coast(surface=s, sim__substeps=10))[-1] for s in ([mud, plank], [plank, mud])]
    assert ends == approx([7, 5], rel=5e-3)


@pytest.mark.parametrize(
    ("limits", "outcome", "reasons", "margins"),
    [
        ({"max_time": 3, "max_slip": 0.1, "max_speed": 11}, "FINISHED", (), [0.95, 0.1, 1]),
        ({"max_time": 2}, "TIMEOUT", ("max_time",), [-0.05]),
        ({"max_speed": 10}, "CRASHED", ("max_speed",), [0]),
        ({"max_time": 2, "max_slip": 0}, "CRASHED", ("max_time", "max_slip"), [-0.05, 0]),
    ],
)
def test_limits_are_judged_at_the_finish_and_again_by_check(cli, limits, outcome, reasons, margins):
    course = [circle(0, 24.5, 4)]
    flight = coast(waypoint=course, limits=limits)
    assert (flight.outcome, flight.reasons) == (outcome, reasons)
    assert [check.margin for check in flight.checks] == approx(margins)
    coast(waypoint=course, limits={"max_speed": 1}).save("strict.parquet")
    changes = [f"--set=limits.{k}={v}" for k, v in ({"max_speed": "false"} | limits).items()]
    (result,) = cli("check", "strict.parquet", "--json", *changes).json["results"]
    assert (result["stored_outcome"], result["outcome"]) == ("CRASHED", outcome)


@pytest.mark.parametrize("waypoint", [[], [circle(0, 19, 4)]])
@pytest.mark.parametrize(("limit", "reasons"), [(10.01, ()), (10, ("max_peak_speed",))])
def test_the_peak_speed_is_that_of_any_row_with_or_without_a_finish(waypoint, limit, reasons):
    keys = {"waypoint": waypoint, "limits": {"max_peak_speed": limit}, "ground__drag": 0.5}
    flight = coast(**keys)
    assert speeds(flight)[-1] < 3
    assert (flight.reasons, flight.checks[0].value) == (reasons, 10)
    assert flight.outcome == ("CRASHED" if reasons else "FINISHED" if waypoint else "TIMEOUT")
    assert flight.row(-1)["state"] == (flight.outcome if waypoint else "DRIVING")


def test_check_finds_the_racers_slide_long_before_the_finish(cli):
    stored = ROOT / "replays" / "racer.parquet"
    slip = lander.load(stored).arrays["slip"]
    (result,) = cli("check", stored, "--json", "--set=limits.max_peak_slip=0.3").json["results"]
    assert slip[-1] < 0.3 and result["reasons"] == ["max_peak_slip"]
    assert result["checks"][-1]["value"] == slip.max()


@pytest.mark.parametrize(("limit", "margins"), [(4, [-1]), (6, [])])
def test_a_drive_that_never_arrives_is_late_once_its_time_has_run_out(limit, margins):
    flight = coast(waypoint=[circle(0, 99, 4)], limits={"max_time": limit, "max_speed": 1})
    assert (flight.outcome, flight.reasons) == ("TIMEOUT", ("max_time",) * len(margins))
    assert [check.margin for check in flight.checks] == margins


def test_the_driver_keeps_to_a_speed_limit():
    flight = lander.run("racer", overrides={"limits": {"max_peak_speed": 12, "max_time": 80}})
    assert flight.passed and 10 < speeds(flight).max() < 12


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"obstacle": [circle(2, 0, 1)]}, "0.8 m inside an obstacle"),
        ({"pilot": "auto"}, "nowhere to go"),
        ({"surface": [{"x": 1, "y": 2}]}, "not one shape: it has x, y"),
        ({"surface": [{"region": [5, 0, 1, 1]}]}, "is empty"),
        ({"waypoint": [{"x": 1}]}, "waypoint.0.y"),
        ({"physics__turn_radius": 0}, "at least 0.001"),
        ({"driver__pace": 2}, "cannot take effect"),
        ({"seed": 2}, "cannot take effect"),
    ],
    ids=str,
)
def test_a_bad_mission_is_refused_by_name(keys, words):
    with pytest.raises(lander.LanderError, match=words):
        drive(**keys)


def test_the_racer_grips_but_for_one_handbrake_turn_and_is_slower_in_the_wet():
    dry, wet = (lander.run("racer", overrides={"weather.wetness": w}) for w in (0, 1))
    for lap in (dry, wet):
        assert lap.passed
        assert (np.diff(lap.arrays["handbrake"]) > 0).sum() == 1
        assert np.median(slip_angles(lap)) < 5 < 25 < slip_angles(lap)[60:].max()
    assert wet.duration > dry.duration + 1


@pytest.mark.parametrize("seed", range(12))
def test_the_driver_finishes_a_random_course(seed):
    dice = random.Random(seed)

    def somewhere(least, most):
        return circle(dice.uniform(-50, 50), dice.uniform(-50, 50), dice.uniform(least, most))

    waypoints = [somewhere(1, 5) for _ in range(4)]
    open_places = [(0, 0), *((point["x"], point["y"]) for point in waypoints)]
    obstacles = [
        rock
        for rock in (somewhere(0.5, 7) for _ in range(14))
        if all(dist((rock["x"], rock["y"]), place) > rock["radius"] + 10 for place in open_places)
    ]
    course = {"pilot": "auto", "waypoint": waypoints, "obstacle": obstacles}
    assert drive(300, "lrv" if seed % 2 else None, limits__max_time=300, **course).passed


@pytest.mark.parametrize("waypoint", [circle(4, 0, 0.5), circle(0, -6, 0.5), circle(0, 0, 1)])
def test_the_driver_reaches_a_waypoint_beside_behind_or_under_the_car(waypoint):
    assert drive(30, pilot="auto", waypoint=[waypoint]).passed


def test_the_driver_goes_round_a_wall_with_its_margin():
    wall = [circle(x, 30, 2) for x in (-6, -3, 0, 3, 6)]
    flight = drive(30, pilot="auto", waypoint=[circle(0, 70, 2)], obstacle=wall, driver__margin=3)
    gaps = [np.hypot(flight.arrays["x"] - c["x"], flight.arrays["y"] - 30).min() for c in wall]
    assert flight.passed
    assert min(gaps) - 2 - 1.8 == approx(3, abs=0.5)
