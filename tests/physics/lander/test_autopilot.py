import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lander_cli as lander


def flown(mission="apollo11", seed=None, **keys):
    overrides = {key.replace("__", "."): value for key, value in keys.items()}
    return lander.run(mission, pilot="auto", overrides=overrides, seed=seed)


@pytest.mark.parametrize("name", lander.builtin_missions())
def test_each_built_in_mission_ends_as_it_expects(name):
    assert lander.run(name).passed


@pytest.mark.parametrize(
    "name",
    ["apollo11", "apollo-lm", "arcade", "hop", "hop-target", "lunar-1969", "mars", "scripted"],
)
def test_it_lands_the_built_in_missions_on_flat_worlds(name):
    assert flown(name).outcome == "LANDED"


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    x=st.floats(60, 340),
    vx=st.floats(-10, 10),
    vy=st.floats(-15, 0),
    angle=st.floats(-30, 30),
)
def test_it_reaches_the_pad_from_any_likely_start(seed, x, vx, vy, angle):
    start = {"x": x, "vx": vx, "vy": vy, "angle": angle, "fuel": 100}
    assert flown(seed=seed, start=start).outcome == "LANDED"


@pytest.mark.parametrize(
    "keys",
    [
        {"physics__gravity": 9.81},
        {"physics__gravity": 0.2},
        {"physics__max_accel": 2.5},
        {"physics__turn_rate": 15},
        {"physics__throttle_rate": 0.2},
        {"sim__rate": 5},
        {"terrain__pad_width": 6},
        {"limits": {"max_vertical_speed": 0.4, "max_horizontal_speed": 0.1, "max_tilt": 1}},
    ],
    ids=str,
)
def test_it_reads_the_craft_and_the_limits_from_the_mission(keys):
    assert flown(start__fuel=100, **keys).outcome == "LANDED"


def test_it_climbs_over_a_wall_that_is_higher_than_its_start():
    points = [[0, 0], [30, 1], [32, 80], [40, 81], [42, 0], [62, 0], [64, 60], [99, 70]]
    flight = flown("hop", terrain__points=points, start__fuel=100)
    assert flight.outcome == "LANDED"
    assert 44 < flight.touchdown["x"] < 60


def test_it_hops_on_the_spot_when_it_stands_on_the_only_pad():
    flight = flown("hop", terrain__pads=[[10, 30]])
    assert (flight.outcome, flight.arrays["altitude"].max() > 2) == ("LANDED", True)


def test_the_tank_of_apollo11_matters():
    assert flown(start__fuel=0.4).outcome == "CRASHED"


@pytest.mark.parametrize("key", ["gravity", "max_accel", "turn_rate"])
def test_a_hopeless_craft_still_gets_controls_in_range(key):
    flight = flown(sim__max_time=20, **{f"physics__{key}": 0})
    assert 0 <= flight.arrays["throttle"].min() <= flight.arrays["throttle"].max() <= 1
    assert abs(flight.arrays["turn"]).max() <= 1
