"""Readings that are weighed against each other, evidence in conflict, and honest touchdowns."""

import re
import shlex
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli import LanderError
from tests.support import fly, mission
from tests.telemetry.disguised import disguised
from tests.telemetry.logs import imported, notes, table

T = np.arange(141) / 10
FALL = np.maximum(50 - 5 * T, 0).round(9)  # down at 10 s
SINK = np.where(T < 10, 5.0, 0.0)


def touchdown(flight):
    return flight.outcome, approx(flight.touchdown["t"], abs=0.11), approx(flight.touchdown["vy"])


def answers(cli, path):
    """The flights that a question's answers give, in order."""
    asked = cli("import", path, "-o", "f.parquet")
    assert asked.status == 2
    for line in re.findall(r"(--\S+ .*?) +gives", asked.err):
        assert cli("import", path, "-o", "f.parquet", *shlex.split(line)).status == 0
        yield lander.load("f.parquet")


def test_1000_disguised_flights():
    count = Counter()
    for case in map(disguised, range(1000)):
        try:
            flight, _ = imported(table(**case.columns))
        except LanderError as error:
            assert " gives " in str(error), case.how
            continue
        assert (flight.touchdown is None) == (case.vy is None), case.how
        passed = flight.checks[0].passed if flight.touchdown else False
        assert passed in (None, case.vy is not None and abs(case.vy) < 2), case.how
        count.update(imported=1, judged=passed is not None)
    assert count["imported"] >= 850 and count["judged"] >= 800


@pytest.mark.parametrize(
    "columns",
    [
        {"x": 3 + 0 * T, "y": 7 - T / 10, "altitude": FALL},
        {"y": 200 + T / 100, "alt": FALL},
        {"x": T / 50, "y": np.sin(T) / 50, "z": -FALL, "vz": SINK},
        {"pos_n": 0 * T, "pos_d": -FALL},
        {"height": FALL, "altitude": FALL - 31},
        {"altitude": FALL + 420, "gps_alt": FALL + 433, "h": FALL},
        {"altitude": FALL + 420},
        {"altitude": FALL - 12},
        {"altitude": FALL, "VS": SINK},
        {"altitude": FALL / 0.3048, "vy (m/s)": -SINK},
        {"altitude (m)": FALL, "sink rate": SINK * 3.6},
        {"altitude": FALL, "lidar": np.where(FALL > 8, 0, FALL), "speed": 9 + T},
    ],
    ids=" ".join,
)
def test_the_evidence_settles_a_fall_at_5_metres_a_second(columns):
    assert touchdown(lander.import_flight(table(t=T, **columns))) == ("CRASHED", 10, -5)


def test_a_speed_in_another_unit_than_the_height_is_a_question(cli):
    flight = next(answers(cli, table(t=T, altitude=FALL / 1000, velocity=SINK)))
    assert touchdown(flight) == ("CRASHED", 10, -5)


def test_two_axes_that_both_come_down_are_a_question(cli):
    path = table(t=T, y=FALL, z=np.maximum(16 - T**2, 0) * np.minimum(T, 1))
    assert sorted(round(flight.duration) for flight in answers(cli, path)) == [4, 10]


def slowing_to(level, speed=1.0):
    return np.maximum(level + speed * (10 - T), level)


def test_a_soft_stop_above_0_is_the_ground_or_a_hover(cli):
    ground, hover = answers(cli, table(t=T, altitude=slowing_to(6)))
    assert (touchdown(ground), hover.outcome) == (("LANDED", 10, -1), "STOPPED")


@pytest.mark.parametrize(
    ("witness", "outcome"),
    [
        ({"landed": 1 * (T > 11.5)}, "LANDED"),
        ({"status": np.where(T > 11.5, "on ground", "descending")}, "LANDED"),
        ({"throttle": 0.4 * (T < 10)}, "LANDED"),
        ({"sonar": np.minimum(slowing_to(0.2), 3)}, "LANDED"),
        ({"landed": 0 * T}, "STOPPED"),
        ({"sonar": np.minimum(slowing_to(2), 5)}, "STOPPED"),
    ],
)
def test_a_witness_tells_the_ground_from_a_hover(witness, outcome):
    flight = lander.import_flight(table(t=T, altitude=slowing_to(6), **witness))
    assert flight.outcome == outcome
    assert outcome == "STOPPED" or touchdown(flight) == ("LANDED", 10, -1)


def test_easing_into_a_hover_is_no_landing():
    flight = lander.import_flight(table(t=T, altitude=3 + 0.2 * np.maximum(10 - T, 0) ** 2))
    assert flight.outcome == "STOPPED" and "a hover, since it eases" in notes(flight)


def test_a_fall_through_0_is_a_question(cli):
    zero, lowest = answers(cli, table(t=T, altitude=50 - 5 * T))
    assert (touchdown(lowest), touchdown(zero)) == (("CRASHED", 14, -5), ("CRASHED", 10, -5))


def test_an_altimeter_that_wanders_on_the_pad_has_not_flown():
    t = np.arange(0, 40, 0.2)
    flown = np.interp(t, [20, 26, 30, 33], [0, 12, 12, 0])
    flight, _ = imported(table(t=t, alt=np.where(t < 20, -1.5 * np.sin(np.pi * t / 5), flown)))
    assert touchdown(flight) == ("CRASHED", 33, -4)


def test_a_swinging_barometer_gives_the_speed_of_the_descent():
    t = np.arange(0, 24, 0.05)
    flight, _ = imported(table(t=t, alt=np.where(t < 20, 140 - 7 * t + 4 * np.sin(3.3 * t), 0)))
    assert (flight.touchdown["vy"], flight.passed) == (approx(-7, abs=0.3), False)
    assert flight.origin.uncertainty["vy"] > 2 and "swings by 4 m" in notes(flight)


def test_a_landing_within_one_coarse_step_is_not_judged_on_the_steps():
    t = np.arange(0, 25, 0.1)
    left = np.maximum(20 - t, 0)
    steps = np.round((0.5 * left + 4 * left**2) / 100) * 100
    assert imported(table(t=t, altitude=steps))[0].checks[0].passed is None
    flight, _ = imported(table(t=t, altitude=steps, speed=(0.5 + 8 * left) * (left > 0)))
    assert touchdown(flight) == ("LANDED", 20, -0.5)


@pytest.mark.parametrize(
    "columns",
    [
        {"altitude": FALL, "vy": np.where(T < 9.85, -5, -1.5 * (T <= 10))},
        {"altitude": FALL, "vy": -SINK, "state": np.where(T < 12, "FLYING", "LANDED")},
        {
            "altitude": FALL + np.maximum((T - 10) * (11 - T), 0),
            "state": np.where(T < 11, "FLYING", "LANDED"),
        },
        {"altitude": np.interp(T, [0, 3, 8, 9], [3, 0, 5, 0])},
        {"altitude": FALL / 5, "state": np.where(T < 10, "FLYING", "CRASHED")},
        {"altitude": FALL / 5, "crashed": T > 10.5},
    ],
    ids=["smoothed", "late", "bounce", "harder later", "says so", "flag"],
)
def test_evidence_of_a_crash_is_never_a_pass(cli, columns):
    flight, _ = imported(table(t=T, vx=0 * T, angle=0 * T, **columns))
    assert flight.outcome == "CRASHED" and not flight.passed
    flight.save("f.parquet")
    assert cli("check", "f.parquet").status == 1


def test_no_limit_undoes_a_reported_crash():
    path = table(t=T, altitude=FALL / 5, result=np.where(T < 10, "", "crash"))
    lander.import_flight(path).save("f.parquet")
    flight = lander.load("f.parquet")
    assert flight.judged(flight.mission).reasons == ("reported",)


def test_a_speed_that_has_run_away_is_a_question(cli):
    path = table(t=T, altitude=FALL, vy=-SINK - 40 * np.maximum(T - 8, 0))
    assert [touchdown(flight) for flight in answers(cli, path)] == [("CRASHED", 10, -5)]


@pytest.mark.parametrize("columns", ["all", "t x y vx vy angle state", "t altitude"])
def test_limits_apply_under_a_mission_with_legs(columns):
    keys = {"start__y": 5, "start__vy": -14, "legs__restitution": 0.2}
    flown = fly(**keys)
    lander.export(flown, "all.csv")
    if columns != "all":
        table("all.csv", **{name: flown.table[name].to_pylist() for name in columns.split()})
    flight, _ = imported("all.csv", mission=mission(**keys))
    assert (flight.outcome, flight.touchdown["vy"]) == ("CRASHED", approx(-14.4, abs=0.2))


def test_readings_that_the_logged_speed_explains_are_no_spikes():
    vy = np.where(np.arange(141) == 50, 60.0, np.where(np.arange(141) == 51, -62.0, -1.0))
    altitude = 20 + np.cumsum(vy) / 10
    assert lander.import_flight(table(t=T, altitude=altitude, vy=vy)).arrays["altitude"][50] == 21


@pytest.mark.parametrize("logged", [True, False])
def test_three_dimensions_become_a_side_view_with_the_true_speed_and_tilt(logged):
    columns = {"x": 9 - 0.9 * T, "y": 1.2 * T, "z": FALL, "roll": 6 + 0 * T, "pitch": -8 + 0 * T}
    speeds = {"vx": -0.9 + 0 * T, "vy": 1.2 + 0 * T} if logged else {}
    flight = lander.import_flight(table(t=T, **columns, **speeds))
    tilt = np.degrees(np.arccos(np.cos(np.radians(6)) * np.cos(np.radians(8))))
    assert [flight.touchdown[name] for name in ("vx", "vy", "angle")] == approx([1.5, -5, tilt])
    assert np.diff(flight.arrays["x"]) == approx(0.15)


def test_one_bad_cell_does_not_change_which_column_is_the_height():
    flight, _ = imported(table(t=T, y=np.where(T == 3, -9999, FALL)))
    assert touchdown(flight) == ("CRASHED", 10, -5)
    with pytest.raises(LanderError, match="line 32: altitude is 'oops'"):
        lander.import_flight(table(t=T, y=FALL / 9, altitude=np.where(T == 3, "oops", FALL)))


def test_a_speed_that_is_empty_throughout_is_derived():
    flight = lander.import_flight(table(t=T, altitude=FALL, sink_rate=[""] * len(T)))
    assert touchdown(flight) == ("CRASHED", 10, -5)
