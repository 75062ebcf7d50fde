import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import lander_cli as lander
from tests.support import fly, hold, mission

SPIKE = [[-100, 0], [49.9, 0], [50, 30], [50.1, 0], [100, 0]]


def ridge(height, half_width):
    return [[-50, 0], [-half_width, 0], [0, height], [half_width, 0], [50, 0]]


def lower(points, y, **keys):
    """Comes straight down at 0.5 m/s."""
    return fly(points, start__y=y, start__vy=-0.5, physics__gravity=0, **keys)


def test_500_metres_a_second_straight_down_stops_at_the_surface():
    flight = fly(start__y=101.5, start__vy=-500, physics__gravity=0, sim__rate=7)
    assert flight.reasons == ("max_vertical_speed",)
    assert (flight.duration, flight.row(-1)["y"]) == approx((0.2, 1.5))


@pytest.mark.parametrize("rate", [1, 60])
def test_500_metres_a_second_sideways_hits_a_thin_spike(rate):
    flight = fly(SPIKE, start__y=16.5, start__vx=500, physics__gravity=0, sim__rate=rate)
    assert "hull" in flight.reasons
    assert flight.touchdown["x"] == approx(49.95 - 2)  # the foot, halfway up the spike


@pytest.mark.parametrize(("gap", "outcome"), [(0.001, "OUT_OF_BOUNDS"), (-0.001, "CRASHED")])
def test_a_near_miss_is_none(gap, outcome):
    assert fly(SPIKE, start__y=31.5 + gap, start__vx=500, physics__gravity=0).outcome == outcome


def test_balancing_on_a_spike_between_the_feet_is_no_landing():
    flight = lower(ridge(2, 0.1), 4, start__x=0.7)
    assert flight.reasons == ("hull",)
    assert flight.row(-1)["y"] == approx(3.5)


@pytest.mark.parametrize(("height", "reasons"), [(0.74, ()), (0.75, ()), (0.76, ("hull",))])
def test_a_bump_may_hold_the_feet_a_quarter_of_the_height_up(height, reasons):
    assert lower(ridge(height, 1.5), 3).reasons == reasons


@pytest.mark.parametrize(("rise", "reasons"), [(9.99, ()), (10, ()), (10.01, ("hull",))])
def test_brushing_ground_steeper_than_45_degrees_is_no_landing(rise, reasons):
    assert lower([[-50, 0], [1, 0], [11, rise], [50, rise]], 3).reasons == reasons


def test_upside_down_is_a_crash_whatever_the_limits():
    assert lower([[-9, 0], [9, 0]], 3, start__angle=180, limits__max_tilt=360).reasons == ("hull",)


def test_a_peak_against_the_side_is_a_hull_strike():
    flight = lower(ridge(1, 3), 4, start__angle=85, limits__max_tilt=360)
    assert flight.reasons == ("hull",)
    assert flight.row(-1)["y"] == approx(1 + 2 / math.sin(math.radians(85)))


@pytest.mark.parametrize(("width", "height"), [(0, 0), (4, 0), (0, 3)])
def test_a_corner_that_is_also_a_foot_is_a_foot(width, height):
    flight = lower([[-9, 0], [0, 0], [9, 0]], 2, craft__width=width, craft__height=height)
    assert (flight.outcome, flight.row(-1)["y"]) == ("LANDED", approx(height / 2))


@pytest.mark.parametrize("angle", [0, 4])
def test_level_ground_gives_the_same_bits_as_one_segment_or_a_thousand(angle):
    # The upright feet, at -2 and 2, stand exactly on vertices.
    many = [[(index - 500) / 4, 5] for index in range(1001)]
    one, thousand = (fly(g, start__y=7.3, start__angle=angle) for g in ([many[0], many[-1]], many))
    assert one.outcome == "LANDED"
    assert (one.hash, one.verdict) == (thousand.hash, thousand.verdict)


def test_a_corner_that_dips_in_and_out_within_one_step_is_caught():
    keys = {"physics__gravity": 0, "physics__turn_rate": 180, "sim__rate": 1}
    flight = fly(start__y=2.4, script=hold(turn=1), **keys)
    # The foot lies 2.5 from the centre, and starts asin(1.5 / 2.5) below the horizontal.
    angle = math.degrees(math.asin(2.4 / 2.5) - math.asin(1.5 / 2.5))
    assert (flight.touchdown["angle"], flight.duration) == approx((angle, angle / 180))


def test_a_start_that_just_touches_lands_at_once():
    flight = fly(start__y=1.5)
    assert (flight.outcome, flight.arrays["t"].tolist()) == ("LANDED", [0, 0])


@pytest.mark.parametrize(
    ("points", "keys", "message"),
    [
        (ridge(0, 1), {"start__y": 1.49}, "inside the ground"),
        (ridge(0, 1), {"start__y": -50}, "inside the ground"),
        (ridge(0, 1), {"start__y": 1.6, "start__angle": 20}, "inside the ground"),
        (ridge(20, 0.1), {"start__y": 10}, "would rest at y = 21.5"),
        (ridge(0, 1), {"start__x": 51}, "outside the terrain"),
    ],
)
def test_an_impossible_start_is_a_mission_error(points, keys, message):
    with pytest.raises(lander.LanderError, match=message):
        mission(points, **keys)


def clearance(points, x, y, angle):
    """The least height above the ground of the box's outline, from dense samples of it."""
    xs, ys = np.array(points, float).T
    along = np.linspace(-1, 1, 801)
    right = 2 * np.concatenate([along, along, along * 0 + 1, along * 0 - 1])
    up = 1.5 * np.concatenate([along * 0 + 1, along * 0 - 1, along, along])
    sin, cos = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    return (y + up * cos - right * sin - np.interp(x + right * cos + up * sin, xs, ys)).min()


@settings(max_examples=60)
@given(
    heights=st.lists(st.integers(0, 40), min_size=30, max_size=30),
    vx=st.floats(-30, 30),
    vy=st.floats(-60, -5),
    angle=st.floats(-180, 180),
    turn=st.floats(-1, 1),
    rate=st.sampled_from([1, 5, 60]),
)
def test_contact_is_the_first_touch_that_dense_sampling_finds(heights, vx, vy, angle, turn, rate):
    points = [[-999, 0], *([1.5 * (i - 15), h / 10] for i, h in enumerate(heights)), [999, 0]]
    start = {"start__y": 8, "start__vx": vx, "start__vy": vy, "start__angle": angle}
    flight = fly(points, script=hold(turn=turn), sim__rate=rate, physics__gravity=0, **start)

    def at(t):
        return clearance(points, vx * t, 8 + vy * t, angle + 60 * turn * t)

    assert -1e-6 < at(flight.duration) < 0.01  # samples lie 5 mm apart, on slopes of up to 2.7
    assert min(map(at, np.linspace(0, flight.duration, 60))) > -4e-4
