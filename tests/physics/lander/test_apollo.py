"""The pilot `apollo`, and the built-in missions that show the optional physics."""

import math

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.physics.lander.apollo11 import FEET, FOOT, SECONDS, heights


def flown(mission, **keys):
    overrides = {key.replace("__", "."): value for key, value in keys.items()}
    return lander.run(mission, pilot="apollo", overrides=overrides)


def test_the_descent_lands_on_its_pad_on_the_real_propellant():
    flight = lander.run("apollo11-descent")
    rows, rocket = flight.arrays, flight.mission.rocket
    assert rocket.dry_mass + rows["fuel"][0] == approx(15151)
    assert (flight.outcome, flight.rest["x"]) == ("LANDED", approx(260 * 1852, abs=10))
    assert flight.touchdown["fuel"] > 698 * 0.4536  # what Eagle had left
    assert rows["throttle"][rows["throttle"] > 0].min() >= rocket.min_throttle
    assert np.abs(rows["spin"]).max() < flight.mission.physics.turn_rate + 0.1


def test_the_descent_differs_from_the_recorded_one_as_the_manual_says():
    flight = lander.run("apollo11-descent")
    t, altitude = flight.arrays["t"], heights(flight)
    lower = FEET * FOOT - np.interp(SECONDS, t, altitude)
    assert lower.min() > 0 and lower.max() == approx(2300, abs=100)
    assert t[altitude < 7129 * FOOT][0] == approx(471, abs=2)
    assert (flight.touchdown["t"], flight.touchdown["fuel"]) == approx((622, 950), abs=2)


@pytest.mark.parametrize(
    "keys",
    [
        {"faults__thrust_loss": 0.03, "start__x": 1500, "start__y": 13500},
        {"faults__control_delay": 0.3, "start__x": -1500, "start__y": 16500},
    ],
    ids=str,
)
def test_the_descent_survives_three_deviations_of_error(keys):
    assert flown("apollo11-descent", **keys).outcome == "LANDED"


def test_from_far_off_it_coasts_in_orbit_until_it_must_brake():
    far = {"terrain__points": [[-5e5, 0], [6e5, 0]], "terrain__pads": [[481490, 481550]]}
    flight = flown("apollo11-descent", start__x=-4e5, start__vy=0, start__vx=1670.5, **far)
    assert flight.outcome == "LANDED"
    assert flight.arrays["fuel"][flight.arrays["t"] < 100].min() == flight.mission.start.fuel


def test_on_a_flat_moon_it_brakes_from_orbital_speed_without_skimming_the_ground():
    start = {"x": 0, "y": 15000, "vx": 1690, "vy": -1.2, "angle": -90, "fuel": 8100}
    terrain = {"points": [[0, 0], [9e5, 0]], "pads": [[480e3, 481e3]]}
    flight = flown("apollo-lm", start=start, terrain=terrain, sim={"rate": 10, "max_time": 1200})
    assert flight.outcome == "LANDED"
    assert flight.arrays["altitude"][flight.arrays["vx"] > 100].min() > 100


def test_it_stops_a_fast_craft_that_has_barely_enough_thrust_and_fuel():
    start = {"x": 6600, "y": 2800, "vx": -100, "angle": -90, "fuel": 600}
    points = [[0, 200], [900, 450], [1400, 100], [3000, 100], [5100, 1500], [6999, 1900]]
    assert flown("mars", start=start, terrain__points=points).outcome == "LANDED"


@pytest.mark.parametrize("delay", [0, 0.3])
@pytest.mark.parametrize("name", ["apollo11", "apollo-lm", "hop", "arcade", "lunar-1969"])
def test_it_lands_the_small_missions_with_or_without_a_delay(name, delay):
    assert flown(name, faults__control_delay=delay).outcome == "LANDED"


def test_an_entry_leaves_the_braking_to_the_air():
    rows = lander.run("mars-entry").arrays
    lit = np.flatnonzero(rows["throttle"])[0]
    assert math.hypot(rows["vx"][lit], rows["vy"][lit]) < 0.15 * rows["vx"][0]


@pytest.mark.parametrize(("target", "centre"), [(0, 66), (1, 110), (2, 148.5)])
def test_it_heads_for_the_target_pad(target, centre):
    flight = flown("arcade", terrain__target=target)
    assert (flight.outcome, flight.rest["x"]) == ("LANDED", approx(centre, abs=1))


def test_falling_back_wins_hop_but_not_hop_target():
    blip = {"script": [{"at": 0, "throttle": 0.15}, {"at": 0.5, "throttle": 0}]}
    assert lander.run("hop", overrides=blip).outcome == "LANDED"
    lost = lander.run("hop-target", overrides=blip)
    assert (lost.reasons, lost.touchdown["miss_distance"]) == (("require_pad",), approx(60))


def test_tip_over_tips_without_its_legs_too_and_a_sweep_charts_its_margins():
    script = [{"at": 0, "throttle": 0.09}]
    assert lander.run("tip-over", overrides={"legs": False, "script": script}).reasons == (
        "tipped",
    )
    sweep = lander.sweep("tip-over", vary=["start.vx=each(-0.5,0.9)"])
    for case, speed in enumerate((-0.5, 0.9)):
        flight = lander.run("tip-over", overrides={"start.vx": speed})
        assert flight.reasons[-1:] == (("tipped",) if speed > 0 else ())
        margins = {f"margin_{check.name}": check.margin for check in flight.checks}
        assert {"margin_overturn", "margin_stroke"} <= margins.keys()
        assert {name: sweep.table[name][case].as_py() for name in margins} == margins
    overturn = lander.plot_sweep(sweep).axes[-2]
    drawn = [y for dots in overturn.lines[:2] for y in dots.get_ydata()]
    assert sorted(drawn) == sorted(sweep.table["margin_overturn"].to_pylist())
