"""Numbers that name no unit, as games, simulators and toy drones write them."""

import re
import shlex

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.telemetry.logs import flown, imported, table

T, HEIGHTS, SPEEDS = flown(30, (5, 0, -6), (4, -6, -1), (1, -1, -1), (1, 0, 0), step=1 / 60)


@pytest.mark.parametrize("per_frame", [False, True])
@pytest.mark.parametrize("more", [{"altitude": 12 * HEIGHTS}, {"landed": T >= 10}], ids=len)
def test_pixels_on_a_screen_are_a_question_whose_advice_gives_metres(cli, per_frame, more):
    sinks = -12 * SPEEDS / (60 if per_frame else 1)
    path = table(t=T, x=400 + 0 * T, y=560 - 12 * HEIGHTS, vy=sinks, **more)
    error = cli("import", path, "-o", "f.parquet").err
    advice = re.search(r"With N pixels to the metre, add (.*); for metres", error)[1]
    options = shlex.split(advice.replace("/N", "/12"))
    assert cli("import", path, "-o", "f.parquet", *options).status == 0
    flight = lander.load("f.parquet")
    assert (flight.outcome, flight.touchdown["vy"]) == ("LANDED", approx(-1))


def test_advice_on_feet_keeps_the_sign_of_a_speed_that_counts_downwards(cli):
    columns = {"t": T, "alt": HEIGHTS / 0.3048, "vs": -SPEEDS / 0.3048, "fuel (lb)": 90 - T}
    assert "--scale vy=-0.3048" in cli("import", table(**columns), "-o", "f.parquet").err


def test_a_barometer_in_metres_shows_a_height_in_centimetres(result):
    t, heights, _ = flown(0, (2, 0, 0), (3, 0.6, 0.6), (6, 0, 0), (4.5, -0.4, -0.4), (3, 0, 0))
    baro = 123.4 + heights + np.random.default_rng(0).normal(0, 0.08, len(t))
    path = table(time=t, h=(10 * heights).round() * 10, baro=baro.round(2))
    assert result(path) == ("asks", ("LANDED", -0.4))


def test_beside_feet_a_minute_a_ground_speed_is_in_knots(result):
    columns = {"alt": HEIGHTS / 0.3048, "vs": SPEEDS / 0.00508, "ground_speed": 6.0 * (T <= 10)}
    assert result(table(t=T, **columns)) == ("asks", ("CRASHED", -1))
    assert lander.load("f.parquet").touchdown["vx"] == approx(6 * 1852 / 3600)


def test_a_tick_with_fractions_is_offered_as_the_time(result):
    assert result(table(tick=(1.7e9 + T).round(4), y=HEIGHTS, vy=SPEEDS)) == (
        "asks",
        ("LANDED", -1),
    )


@pytest.mark.parametrize(
    ("height", "speed"), [("translation.y", "linvel.y"), ("surface_altitude", "vertical_speed")]
)
def test_the_names_of_game_engines(result, height, speed):
    path = table(t=T, **{height: HEIGHTS, speed: SPEEDS})
    assert result(path) == ("knows", ("LANDED", -1))


def test_a_throttle_out_of_range_can_be_left_out():
    path = table(t=T, alt=HEIGHTS, throttle=100 + 5 * T)
    with pytest.raises(lander.LanderError, match="--map throttle=none leaves"):
        imported(path)
    assert imported(path, map={"throttle": "none"})[0].outcome == "LANDED"


@pytest.mark.parametrize("header", ["height (in)", "Height above floor / inches"])
def test_inches(header):
    t = np.arange(0, 3, 0.1)
    flight, _ = imported(table(t=t, **{header: (100 - 50 * t).clip(0)}))
    assert flight.touchdown["vy"] == approx(-1.27)


def test_a_low_flight_at_a_rockets_speed_may_be_in_kilometres(result):
    t, heights, speeds = flown(0, (100, 0, 900), (200, 900, -900), (100, -900, 0), step=1)
    path = table(t=t[:-20], altitude=heights[:-20] / 1000, velocity=np.abs(speeds[:-20]) * 1.5)
    assert result(path) == ("asks", ("STOPPED", None))
    assert lander.load("f.parquet").arrays["altitude"].max() == approx(90_000)
