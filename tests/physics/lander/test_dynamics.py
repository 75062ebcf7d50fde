"""Motion against closed forms and published flights."""

import math

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import fly, hold

FOOT, MILE, POUND = 0.3048, 1609.344, 0.45359237
ROCKET = {"dry_mass": 1000, "max_thrust": 30000, "exhaust_speed": 2500}


def states(flight):
    return list(dict.fromkeys(flight.table["state"].to_pylist()))


def test_free_fall_by_the_trapezoid_rule_is_the_parabola():
    flight = fly(start__y=101.5, start__vx=3, sim__integrator="trapezoid")
    t = flight.arrays["t"][:-1]
    assert flight.arrays["altitude"][:-1] == approx(100 - 1.62 * t * t / 2, abs=1e-9)
    assert flight.arrays["x"][:-1] == approx(3 * t)
    assert flight.touchdown["t"] == approx(math.sqrt(200 / 1.62), abs=1e-5)
    assert flight.touchdown["vy"] == approx(-1.62 * flight.touchdown["t"], abs=1e-9)


@pytest.mark.parametrize("substeps", [1, 4])
def test_semi_implicit_free_fall_leads_by_half_a_step(substeps):
    flight = fly(start__y=101.5, sim__substeps=substeps)
    t, h = flight.arrays["t"][:-1], 1 / 60 / substeps
    assert flight.arrays["altitude"][:-1] == approx(100 - 1.62 * t * (t + h) / 2, abs=1e-9)
    whole_steps = math.ceil(flight.duration / h)
    assert flight.touchdown["vy"] == approx(-1.62 * whole_steps * h)


def test_time_is_frame_over_rate():
    flight = fly(sim__rate=49, sim__max_time=3)
    assert flight.arrays["t"].tolist() == [frame / 49 for frame in range(148)]


def test_a_full_tank_burns_for_462_96_seconds_and_gives_all_its_speed():
    flight = fly(script=hold(throttle=1), sim__rate=10, sim__max_time=470, physics__gravity=0)
    empty = int(np.argmax(flight.arrays["fuel"] == 0))
    assert empty == math.ceil(100 / (18 * 0.012) * 10)
    assert [flight.row(k)["state"] for k in (empty - 1, empty)] == ["FLYING", "OUT_OF_FUEL"]
    assert flight.row(-1)["vy"] == approx(100 / 0.012)
    assert flight.row(-1)["accel"] == 0


def test_the_rocket_equation():
    flight = fly(
        rocket=ROCKET,
        start__fuel=500,
        script=hold(throttle=1),
        sim__max_time=45,
        physics__gravity=0,
    )
    assert flight.row(1200)["vy"] == approx(2500 * math.log(1500 / (1500 - 12 * 20)), rel=1e-8)
    assert flight.row(-1)["vy"] == approx(2500 * math.log(1.5), rel=1e-8)


@pytest.mark.parametrize(("throttle", "share"), [(0, 0), (0.01, 0.2), (0.5, 0.5)])
def test_a_lit_rocket_gives_at_least_its_minimum(throttle, share):
    rocket = ROCKET | {"min_throttle": 0.2}
    flight = fly(rocket=rocket, script=hold(throttle=throttle), sim__max_time=1)
    assert 100 - flight.row(-1)["fuel"] == approx(12 * share)


def test_the_level_follows_the_throttle_at_its_rate():
    script = [{"at": 0, "throttle": 0.6}, {"at": 4, "throttle": 0}]
    flight = fly(script=script, physics__throttle_rate=0.25, sim__rate=1, sim__max_time=7)
    assert flight.arrays["accel"] / 18 == approx([0, 0.25, 0.5, 0.6, 0.6, 0.35, 0.1, 0])


def test_the_engine_pushes_along_the_angle_after_the_turn():
    row = fly(script=hold(throttle=0.5, turn=0.5), sim__rate=1, sim__max_time=1).row(1)
    assert (row["angle"], row["vx"], row["vy"]) == approx((30, 4.5, 9 * math.sqrt(0.75) - 1.62))


def test_with_no_fuel_the_engine_is_dead_but_turning_works():
    flight = fly(
        script=hold(throttle=1, turn=1), start__fuel=0, physics__fuel_per_dv=0, sim__max_time=4
    )
    assert not flight.arrays["accel"].any()
    assert flight.row(-1)["angle"] == approx(-120)
    assert states(flight) == ["READY", "OUT_OF_FUEL"]


def test_mirrored_inputs_give_a_mirrored_flight():
    ground = [[-90, 9], [-20, 1], [3, 4], [31, 0], [90, 7]]
    right, left = (
        fly(
            sorted([side * x, y] for x, y in ground),
            start__y=30,
            start__vx=side * 2,
            script=[
                {"at": 0, "throttle": 0.05, "turn": side * 0.7},
                {"at": 3, "attitude": side * 20},
            ],
        )
        for side in (1, -1)
    )
    assert right.outcome == "CRASHED"
    for name, values in right.arrays.items():
        sign = -1 if name in ("x", "vx", "angle", "turn") else 1
        assert (left.arrays[name] == sign * values).all(), name


def test_a_craft_on_the_ground_waits_for_more_than_gravity():
    script = [{"at": 0, "throttle": 0.125, "turn": 1}, {"at": 1, "throttle": 0.2}]
    keys = {"physics__gravity": 2, "physics__max_accel": 16, "sim__max_time": 4}
    flight = fly(start__on_ground=True, script=script, **keys)
    waiting = flight.row(60)
    assert (waiting["state"], waiting["y"], waiting["vy"], waiting["angle"]) == ("READY", 1.5, 0, 0)
    assert waiting["fuel"] == approx(100 - 2 * 0.012)
    assert flight.row(61)["state"] == "FLYING"


def test_turning_at_lift_off_is_no_touchdown():
    slope = [[-50, -10], [50, 10]]
    flight = fly(slope, start__on_ground=True, script=hold(throttle=0.2, turn=1), sim__max_time=2)
    assert flight.outcome == "TIMEOUT"
    assert flight.row(0)["y"] == approx(0.4 + 1.5)
    cleared = int(np.argmax(flight.arrays["altitude"] > 2))
    assert not flight.arrays["angle"][: cleared + 1].any()
    assert flight.row(cleared + 1)["angle"] == approx(1)


def test_the_ways_to_end_without_contact():
    assert fly(sim__max_time=1).outcome == "TIMEOUT"
    flight = fly([[-10, 0], [10, 0]], start__vx=-6)
    assert (flight.outcome, flight.touchdown, flight.passed) == ("OUT_OF_BOUNDS", None, False)
    assert flight.row(-1)["x"] < -10 <= flight.row(-2)["x"]


def test_a_state_that_overflows_is_an_error():
    with pytest.raises(lander.LanderError, match="stopped being finite"):
        fly(physics__max_accel=1e308, physics__fuel_per_dv=0, script=hold(throttle=1))


def test_the_1969_schedule_follows_the_exact_rocket_equation_to_the_published_impact():
    flight = lander.run("lunar-1969")
    height, speed, mass = 120.0, 1.0, 32500.0  # miles, miles a second downwards, pounds
    for tens, burn in enumerate([0] * 7 + [170] + [200] * 6 + [190] + [0] * 6, 1):
        log = math.log(mass / (mass - 10 * burn))
        lifted = 1.8 * (10 - (mass / burn - 10) * log) if burn else 0
        height -= speed * 10 + 0.001 * 50 - lifted
        speed, mass = speed + 0.01 - 1.8 * log, mass - 10 * burn
        row = flight.row(600 * tens)
        assert row["altitude"] == approx(height * MILE, abs=0.1 * FOOT)
        assert -row["vy"] / MILE * 3600 == approx(speed * 3600, abs=0.001)
    assert flight.touchdown["t"] == approx(214.03, abs=0.005)
    assert -flight.touchdown["vy"] / MILE * 3600 == approx(102.10, abs=0.01)
    assert flight.touchdown["fuel"] / POUND == approx(319.47, abs=0.2)


def test_mars_follows_the_puzzles_rules():
    asked = [(-60, 4)] * 6 + [(35, 2)] * 8 + [(0, 4)] * 6  # rotate (to the left) and power
    script = [{"at": t, "attitude": -r, "throttle": p / 4} for t, (r, p) in enumerate(asked)]
    flight = lander.run("mars", overrides={"script": script, "sim.max_time": 20})
    x, y, vx, vy, fuel, rotate, power = 2600, 2500, 10, 0, 750, 0, 0
    for second, (to_rotate, to_power) in enumerate(asked, 1):
        rotate += max(-15, min(15, to_rotate - rotate))
        power += max(-1, min(1, to_power - power))
        ax = -power * math.sin(math.radians(rotate))
        ay = power * math.cos(math.radians(rotate)) - 3.711
        x, y, vx, vy, fuel = x + vx + ax / 2, y + vy + ay / 2, vx + ax, vy + ay, fuel - power
        row = flight.row(second)
        found = [row[name] for name in ("x", "y", "vx", "vy", "fuel", "angle")]
        assert found == approx([x, y, vx, vy, fuel, -rotate], abs=1e-9)
