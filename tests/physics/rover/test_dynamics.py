"""The car against closed forms, published figures and an independent integration."""

from itertools import pairwise
from math import atan, cos, degrees, exp, hypot, log, radians, sin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from lander_cli.physics.rover.settings import RoverPhysics
from tests.physics.rover.drives import FRICTIONLESS, drive, slip_angles, speeds

SLALOM = [
    {"at": 0, "throttle": 1, "steer": 0.3},
    {"at": 2, "steer": -1},
    {"at": 3, "handbrake": 1, "steer": 1},
    {"at": 3.5, "handbrake": 0, "brake": 0.3},
]


def test_the_lrv_tops_out_at_13_km_an_hour():
    assert 3.6 * speeds(drive(40, "lrv", throttle=1)).max() == approx(13, rel=0.03)


def test_the_lrv_turns_in_its_published_radius_at_walking_pace():
    flight = drive(40, "lrv", throttle=0.42, steer=1)
    assert speeds(flight)[-1] == approx(1.35, abs=0.15)
    for axis in "xy":
        assert np.ptp(flight.arrays[axis][len(flight) // 2 :]) / 2 == approx(3.05, rel=0.05)


@pytest.mark.parametrize(("throttle", "top"), [(1, 30), (0.5, 15), (-1, -15)])
def test_speed_nears_drive_over_drag_exponentially(throttle, top):
    flight = drive(throttle=throttle, physics__friction=0, start__heading=90, sim__substeps=10)
    assert flight.arrays["vx"] == approx(top * (1 - np.exp(-0.2 * flight.arrays["t"])), rel=1e-3)
    assert not flight.arrays["y"].any()


@pytest.mark.parametrize("rate", [5, 60])
@pytest.mark.parametrize("control", ["brake", "handbrake"])
@pytest.mark.parametrize("vy", [12, -12])
def test_braking_stops_dead_with_no_reversal_or_jitter(rate, control, vy):
    flight = drive(8, **{control: 1}, start__vy=vy, sim__rate=rate)
    stop = int(np.argmin(speeds(flight)))
    assert (np.diff(speeds(flight)[: stop + 1]) < 0).all()
    assert (flight.arrays["vy"] * vy >= 0).all()
    assert stop < len(flight) / 2
    assert not speeds(flight)[stop:].any()
    assert np.ptp(flight.arrays["y"][stop:]) == 0


@pytest.mark.parametrize(("wetness", "grip"), [(0, 1), (1, 1), (0, 0.5)])
def test_the_braking_distance_is_v_squared_over_twice_the_deceleration(wetness, grip):
    keys = {"weather__wetness": wetness, "ground__grip": grip, "sim__substeps": 10}
    flight = drive(brake=1, start__vy=18, **FRICTIONLESS, **keys)
    assert flight.row(-1)["y"] == approx(18**2 / (2 * 9 * grip * (1 - 0.4 * wetness)), rel=2e-3)


def test_friction_alone_stops_the_car_when_its_closed_form_says():
    # v' = -f exp(-v / u), so exp(v / u) falls at the steady rate f / u.
    flight = drive(8, start__vy=2, physics__drag=0)
    assert flight.row(120)["vy"] == approx(1.5 * log(exp(2 / 1.5) - 2 * 0.8 / 1.5), rel=2e-3)
    stopped = flight.arrays["t"][np.argmin(speeds(flight))]
    assert stopped == approx((exp(2 / 1.5) - 1) * 1.5 / 0.8, abs=0.03)


@pytest.mark.parametrize("held", [{}, {"throttle": 0.1}, {"throttle": 1, "brake": 1}])
def test_a_car_at_rest_neither_turns_nor_creeps(held):
    last = drive(steer=1, start__heading=30, **held).row(-1)
    assert (last["x"], last["y"], last["heading"], last["yaw_rate"]) == (0, 0, 30, 0)


def test_the_turn_rate_limit_falls_with_speed():
    keys = {**FRICTIONLESS, "physics__grip": 1e6, "sim__substeps": 20}
    rates = [drive(1, steer=1, start__vy=v, **keys).row(-1)["yaw_rate"] for v in (8, 16, 32, 64)]
    assert rates == approx([60, 40, 24, 120 / 9], rel=2e-3)


def test_steering_is_damped_and_in_reverse_swings_the_nose_the_other_way():
    keys = {**FRICTIONLESS, "physics__grip": 1e6, "sim__substeps": 50}
    for vy in (16, -16):
        rows = drive(0.5, steer=0.5, start__vy=vy, **keys).arrays
        assert rows["yaw_rate"] == approx(
            np.sign(vy) * 20 * (1 - np.exp(-10 * rows["t"])), rel=0.01
        )


def test_in_a_steady_turn_the_path_lags_the_nose_by_yaw_rate_over_grip():
    flight = drive(40, throttle=0.6, steer=1, sim__substeps=4)
    last = flight.row(-1)
    grip = 14 * (1 - 0.15 * 0.6) * (1 - 0.5 * last["slip"]) + 0.2  # drag slows a slide too
    assert slip_angles(flight)[-1] == approx(degrees(atan(radians(last["yaw_rate"]) / grip)), 0.01)
    assert slip_angles(flight)[-1] < 5  # a car, not a hovercraft


@pytest.mark.parametrize(
    "loose",
    [
        {"handbrake": 1, "physics__handbrake_turn": 0},
        {"weather__wetness": 1},
        {"surface": [{"region": [-99, -99, 99, 99], "grip": 0.5}]},
        {"throttle": 1, "physics__max_accel": 0},
        {"brake": 1, "physics__braking": 0},
    ],
    ids=str,
)
def test_each_loss_of_grip_increases_slip(loose):
    plain, slid = (drive(1, steer=1, start__vy=20, **keys) for keys in ({}, loose))
    assert slid.row(-1)["slip"] > 1.15 * plain.row(-1)["slip"] > 0
    assert slip_angles(slid)[-1] > 1.15 * slip_angles(plain)[-1]


def test_grip_returns_on_the_straight():
    script = [{"at": 0, "steer": 1, "handbrake": 1}, {"at": 1, "steer": 0, "handbrake": 0}]
    flight = drive(3, script=script, start__vy=20)
    assert flight.row(60)["slip"] > 0.7
    assert flight.row(-1)["slip"] < 0.001
    assert slip_angles(flight)[-1] < 0.01
    assert speeds(flight)[-1] > 3  # it has not merely stopped


def test_left_and_right_are_mirror_images_to_the_bit():
    mirrored = [step | {"steer": -step["steer"]} if "steer" in step else step for step in SLALOM]
    right, left = (drive(12, script=script).arrays for script in (SLALOM, mirrored))
    assert np.ptp(right["heading"]) > 300
    for name, values in right.items():
        sign = -1 if name in ("x", "vx", "heading", "yaw_rate", "steer") else 1
        assert np.array_equal(left[name], sign * values), name


def test_the_error_against_64_substeps_falls_steadily():
    *paths, exact = (
        (rows := drive(script=SLALOM, sim__substeps=n).arrays)["x"] + 1j * rows["y"]
        for n in (1, 2, 4, 8, 16, 64)
    )
    errors = [np.abs(path - exact).max() for path in paths]
    assert errors[0] < 1
    assert all(1.8 < coarse / fine < 2.6 for coarse, fine in pairwise(errors))


def test_a_handbrake_turn_follows_the_equations_of_the_manual():
    """Integrated by the midpoint rule, in the car's own axes."""

    def slope(state):
        _, _, heading, forward, side, yaw, slip = state
        speed = hypot(forward, side)
        slowing = (3 * 0.6 + 0.8 * exp(-speed / 1.5)) / speed + 0.2
        grip = 14 * 0.6 * (1 - 0.15 * 0.5) * (1 - 0.75) * (1 - 0.5 * slip)
        limit = min(radians(120) * 2.2 / (1 + speed / 8), forward / 5)
        return np.array(
            [
                forward * sin(heading) + side * cos(heading),
                forward * cos(heading) - side * sin(heading),
                yaw,
                3 - slowing * forward + yaw * side,
                -(slowing + grip) * side - yaw * forward,
                10 * (0.6 * limit - yaw),
                0.6 * abs(side) * (1 - slip) - 6 * slip / (1 + abs(side)),
            ]
        )

    state = np.array([0, 0, 0, 20.0, 0, 0, 0])
    for _ in range(1500):
        state = state + 0.001 * slope(state + 0.0005 * slope(state))
    keys = {"start__vy": 20, "weather__wetness": 1, "sim__substeps": 64}
    last = drive(1.5, throttle=0.5, steer=0.6, handbrake=1, **keys).row(-1)
    found = last["x"], last["y"], radians(last["heading"]), last["slip"]
    assert found == approx(state[[0, 1, 2, 6]], rel=2e-3)


def between(low, high):
    return st.sampled_from([low, high]) | st.floats(low, high)


_STEPS = st.lists(
    st.fixed_dictionaries(
        dict.fromkeys(("throttle", "steer"), between(-1, 1))
        | dict.fromkeys(("brake", "handbrake"), between(0, 1))
    ),
    min_size=1,
    max_size=20,
)


def jerked(steps, rate, **keys):
    script = [step | {"at": 5 * index / rate} for index, step in enumerate(steps)]
    return drive(120 / rate, script=script, sim__rate=rate, **keys)


@given(_STEPS, st.sampled_from([0.001, 0.5, 5, 60]), between(0, 1), between(-30, 30))
def test_no_controls_make_the_state_blow_up(steps, rate, wetness, vx):
    flight = jerked(steps, rate, weather__wetness=wetness, start__vx=vx)
    assert speeds(flight).max() <= 6 / 0.2 + 1e-9
    assert np.abs(flight.arrays["yaw_rate"]).max() <= 120 * 2.2
    assert 0 <= flight.arrays["slip"].min() <= flight.arrays["slip"].max() <= 1


def _extremes(field):
    return [
        getattr(rule, end) for rule in field.metadata for end in ("ge", "le") if hasattr(rule, end)
    ]


@settings(max_examples=60)
@given(
    _STEPS,
    st.sampled_from([0.001, 60, 1e6]),
    st.fixed_dictionaries(
        {
            f"physics__{name}": st.sampled_from([*_extremes(field), field.default])
            for name, field in RoverPhysics.model_fields.items()
        }
    ),
)
def test_nor_does_any_physics_that_a_mission_may_hold(steps, rate, physics):
    course = {"pilot": "auto", "waypoint": [{"x": -50, "y": -9}], "obstacle": [{"x": -20, "y": -4}]}
    driven = drive(60 / rate, sim__rate=rate, **course, **physics)
    for flight in (jerked(steps, rate, start__vy=1e9, **physics), driven):
        assert all(np.isfinite(values).all() for values in flight.arrays.values())
