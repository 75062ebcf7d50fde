"""Drag, wind, gusts and a round body, against closed forms and published figures."""

import math

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import fly, hold, mission

WIDE = [[-1e9, 0], [1e9, 0]]
MOON, GRAVITY = 1_737_400.0, 1.62
GM = GRAVITY * MOON**2
POINT = {"craft__width": 0, "craft__height": 0}


@pytest.mark.parametrize("integrator", ["semi-implicit", "trapezoid"])
@pytest.mark.parametrize("rate", [60, 10, 7, 5.4, 2, 1, 0.1])
def test_terminal_speeds_are_right_at_any_step(rate, integrator):
    keys = {"sim__rate": rate, "sim__integrator": integrator, "sim__max_time": 60}
    keys |= {"physics__gravity": 9.81, "start__y": 900}
    parachute = fly(**keys, air__density=1.2, air__drag_area=5, craft__mass=1).arrays["vy"]
    assert parachute[-1] == approx(-math.sqrt(2 * 9.81 / (1.2 * 5)), rel=1e-6)
    assert parachute.min() > 1.25 * parachute[-1]
    syrup = fly(**keys, physics__drag=8, physics__wind=2).row(-1)
    assert (syrup["vx"], syrup["vy"]) == approx((2, -9.81 / 8), rel=1e-6)
    damped = {"physics__turn_accel": 40, "physics__spin_damping": 8, "physics__drag": 8}
    assert fly(**keys, **damped, script=hold(turn=1)).row(-1)["spin"] == approx(40 / 8)


def test_linear_drag_brings_the_craft_to_the_wind_and_to_terminal_speed():
    flight = fly(physics__drag=0.5, physics__wind=-4, start__vx=6, sim__max_time=10)
    t, decay = flight.arrays["t"], np.exp(-0.5 * flight.arrays["t"])
    assert t[-1] == 10
    assert flight.arrays["vx"] == approx(-4 + 10 * decay, abs=0.02)
    assert flight.arrays["vy"] == approx(-GRAVITY / 0.5 * (1 - decay), abs=0.01)


@pytest.mark.parametrize(
    "mass",
    [{"craft__mass": 300}, {"rocket": {"dry_mass": 200, "max_thrust": 0, "exhaust_speed": 1}}],
)
def test_a_fall_through_even_air_follows_the_hyperbolic_tangent(mass):
    flight = fly(air={"density": 1.2, "drag_area": 9}, sim__max_time=12, **mass)
    terminal = math.sqrt(2 * 300 * GRAVITY / (1.2 * 9))
    expected = -terminal * np.tanh(GRAVITY * flight.arrays["t"] / terminal)
    assert flight.arrays["vy"] == approx(expected, rel=2e-3)


def test_there_is_no_air_above_the_ceiling_and_drag_never_reverses_the_craft():
    air = {"density": 1e6, "drag_area": 1e6, "ceiling": 110}
    rows = fly(air=air, craft__mass=1, sim__max_time=5).arrays
    high = rows["y"] > 110
    assert rows["vy"][high] == approx(-GRAVITY * rows["t"][high])
    assert -0.03 < rows["vy"][-1] <= 0


@pytest.mark.parametrize(
    ("height", "seconds", "speed"), [(10e3, 83.5, 176.04), (200e3, 361.67, 330.1)]
)
def test_the_falls_on_mars(height, seconds, speed):
    """Cambridge Engineering's Mars Lander handout, recomputed with a fine step."""
    flight = fly(
        physics={"radius": 3386e3, "gravity": 6.673e-11 * 6.42e23 / 3386e3**2},
        air={"density": 0.017, "scale_height": 11e3, "ceiling": 200e3, "drag_area": math.pi},
        craft__mass=200,
        start__y=height,
        **POINT,
    )
    assert flight.touchdown["t"] == approx(seconds, rel=1e-3)
    assert -flight.touchdown["vy"] == approx(speed, rel=3e-3)


def test_gusts_have_their_deviation_and_depend_on_the_seed_and_the_time_alone():
    def wind(**keys):
        usual = {"physics__drag": 0.01, "physics__wind": 3, "physics__gusts": 2, "sim__rate": 1}
        usual |= {"physics__gravity": 0, "sim__max_time": 20}
        return fly(WIDE, **(usual | keys))

    long = wind(sim__max_time=6000).arrays["wind"]
    for phase in (long[0::2], long[1::2]):
        assert (phase.mean(), phase.std()) == approx((3, 2), abs=0.12)
    first = wind()
    assert wind(sim__rate=8, sim__substeps=2).arrays["wind"][::8] == approx(long[:21], abs=1e-12)
    assert len({first.hash, wind(seed=1).hash, wind(physics__gust_seed=1).hash}) == 3
    assert lander.replay(first).hash == first.hash
    assert lander.replay(first, overrides={"seed": 1}).hash == wind(seed=1).hash


def orbit(speed_up, seconds, integrator, **keys):
    speed = speed_up * math.sqrt(GM / (MOON + 100e3))
    sim = {"rate": 0.2, "max_time": seconds, "integrator": integrator}
    start = {"start__y": 100e3, "start__vx": speed}
    return fly(WIDE, physics__radius=MOON, sim=sim, **start, **keys).arrays


@pytest.mark.parametrize("integrator", ["semi-implicit", "trapezoid"])
def test_a_circular_orbit_keeps_its_height_for_ten_turns(integrator):
    period = 2 * math.pi * math.sqrt((MOON + 100e3) ** 3 / GM)
    rows = orbit(1, 10 * period, integrator)
    assert np.abs(rows["y"] - 100e3).max() < 1e-6 * MOON
    assert rows["x"][-1] == approx(10 * 2 * math.pi * MOON, rel=1e-4)


@pytest.mark.parametrize("integrator", ["semi-implicit", "trapezoid"])
def test_an_ellipse_has_keplers_period_and_does_not_decay(integrator):
    low = MOON + 100e3
    axis = low / (2 - 1.15**2)
    period = 2 * math.pi * math.sqrt(axis**3 / GM)
    rows = orbit(1.15, 3.01 * period, integrator)
    assert np.interp(3 * 2 * math.pi * MOON, rows["x"], rows["t"]) == approx(3 * period, rel=1e-4)
    last_turn = rows["y"][rows["t"] > 2.01 * period] + MOON
    assert (last_turn.min(), last_turn.max()) == approx((low, 2 * axis - low), rel=1e-4)


def test_a_craft_with_inertia_keeps_its_direction_in_space_unless_it_steers():
    free = orbit(1, 1000, "trapezoid", physics__turn_accel=1)
    assert free["angle"] == approx(-np.degrees(free["x"] / MOON))
    held = orbit(1, 1000, "trapezoid", physics__turn_accel=1, script=hold(attitude=0))
    assert held["angle"][-1] == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"air": {"density": 1, "drag_area": 1}}, "needs the craft's mass"),
        ({"physics__wind": 3}, "feels no wind"),
        ({"start__spin": 3}, "has no inertia"),
        ({"points": [[-9, -50], [9, 0]], "physics__radius": 40}, "past the body's centre"),
        ({"terrain__target": 1}, "there is no pad 1"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(lander.LanderError, match=message):
        mission(**keys)


def test_a_sweep_steps_a_flight_alone_where_its_drag_is_too_strong_for_the_step(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")
    chute = mission(
        pilot="auto", sim__rate=2, sim__max_time=9, air__density=1, air__drag_area=1, craft__mass=1
    )
    vary = {"air.drag_area": "uniform(0,9)", "start.y": "uniform(2,5)"}
    rows = lander.sweep(chute, 70, vary=vary).table.to_pylist()
    for row in rows:
        touchdown = lander.sweep_case(chute, row["case"], vary=vary).touchdown or {}
        assert row["touchdown_vy"] == touchdown.get("vy")
    assert sum(row["touchdown_vy"] is not None for row in rows) > 9
