"""Struts that spring back, against the closed form of a damped spring."""

import math
import random

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.physics.lander.test_legs import G, contacts, deepest, energy, land, rough_landing


def springs(stiffness, damping, **keys):
    struts = {"legs__stroke": 1.2, "legs__stiffness": stiffness, "legs__damping": damping}
    return land(**(struts | keys))


def stroke_at(t, stiffness, damping, speed):
    """Solves s'' + c s' + k s = g, from s = 0 and s' = speed."""
    first, second = np.roots([1, damping, stiffness]).astype(complex)
    sag = G / stiffness
    b = (speed + first * sag) / (second - first)
    return (sag + (-sag - b) * np.exp(first * t) + b * np.exp(second * t)).real


@pytest.mark.parametrize("rate", [10, 60, 500])
@pytest.mark.parametrize(
    ("stiffness", "damping", "speed"), [(9, 0.6, 0.2), (20, 8, 1), (6, 12, 1.5), (400, 30, 0.1)]
)
def test_a_level_landing_follows_a_damped_spring(stiffness, damping, speed, rate):
    flight = springs(stiffness, damping, start__vy=-speed, sim__rate=rate, sim__max_time=6)
    rows = flight.arrays
    expected = stroke_at(rows["t"], stiffness, damping, speed)
    assert rows["stroke_left"] == approx(expected, abs=0.004 * expected.max())
    assert rows["stroke_right"] == approx(rows["stroke_left"], abs=1e-8)
    assert rows["y"] == approx(1.5 - rows["stroke_left"], abs=1e-8)


def test_it_rests_where_the_springs_bear_its_weight_and_the_check_has_the_peak():
    flight = springs(20, 5, start__vy=-1.2)
    peak = stroke_at(np.linspace(0, 1, 10_000), 20, 5, 1.2).max()
    assert flight.outcome == "LANDED"
    assert flight.row(-1)["stroke_left"] == approx(G / 20, abs=1e-3 / math.sqrt(20))
    assert (flight.checks[-1].name, flight.checks[-1].value) == ("stroke", approx(peak, rel=0.004))


def test_with_no_damping_it_leaves_as_fast_as_it_came_and_never_rests():
    flight = springs(50, 0, start__vy=-2, sim__max_time=12)
    assert [event.details["speed"] for event in contacts(flight)[:4]] == approx([2] * 4, rel=0.01)
    assert flight.outcome == "TIMEOUT"


def test_a_strut_that_reaches_its_stop_has_bottomed_although_it_springs_back():
    flight = springs(20, 5, start__vy=-3, legs__stroke=0.3)
    assert (flight.reasons, flight.checks[-1].value) == (("bottomed",), 0.3)
    assert flight.row(-1)["stroke_left"] == approx(G / 20, abs=1e-3 / math.sqrt(20))


def test_springs_too_soft_for_the_weight_rest_on_their_stops():
    flight = springs(1, 1, legs__stroke=0.3)
    assert (flight.reasons, flight.row(-1)["y"]) == (("bottomed",), approx(1.2, abs=1e-4))
    assert flight.rest is not None


def test_crush_accel_caps_the_force_of_a_spring():
    flight = springs(2000, 300, start__vy=-2, legs__crush_accel=6)
    assert flight.checks[-1].value == approx(2**2 / (2 * (6 - G)), rel=0.005)
    assert flight.row(-1)["stroke_left"] == approx(G / 2000, rel=0.01)


def test_in_the_air_a_strut_extends_as_its_damper_allows():
    script = [{"at": 0, "throttle": 0}, {"at": 1, "throttle": 1}]
    rows = springs(6, 12, start__vy=-1.5, script=script, sim__max_time=4).arrays
    t, stroke = rows["t"][70:], rows["stroke_left"][70:]
    assert rows["touching"][70:].max() == 0
    assert stroke == approx(stroke[0] * np.exp(-6 / 12 * (t - t[0])), rel=1e-6)


def test_hops_do_not_add_up():
    """Struts that only crush would be used up by the third."""
    script = [
        {"at": 2.2 * hop + at, "throttle": level}
        for hop in range(6)
        for at, level in ((0, 0), (1, 0.25), (1.2, 0))
    ]
    struts = {"legs__stroke": 0.2, "legs__crush_accel": 6, "start__vy": -0.8, "script": script}
    flight = springs(60, 10, **struts)
    assert (flight.outcome, len(contacts(flight))) == ("LANDED", 7)


@pytest.mark.parametrize("seed", range(10))
def test_any_landing_on_springs_rests_without_sinking_or_gaining_energy(seed):
    draw = random.Random(seed).uniform
    stiffness = math.exp(draw(3, 6))
    keys = {"legs__stroke": 0.45, "legs__stiffness": stiffness}
    flight = rough_landing(seed, **keys, legs__damping=draw(0.5, 3) * math.sqrt(stiffness))
    assert flight.rest is not None
    assert deepest(flight) < 1e-3 or "tipped" in flight.reasons
    assert energy(flight).max() < energy(flight)[0] + 1e-6


def test_a_sweep_gives_the_bits_of_single_flights():
    keys = {"legs.stroke": 0.5, "legs.damping": 8, "start.y": 40}
    vary = {"legs.stiffness": "uniform(10,80)"}
    swept = lander.sweep("apollo11", n=3, overrides=keys, vary=vary)
    drawn = swept.table["legs.stiffness"].to_pylist()
    flights = [lander.run("apollo11", overrides=keys | {"legs.stiffness": each}) for each in drawn]
    margins = [flight.checks[-1].margin for flight in flights]
    assert swept.table["margin_stroke"].to_pylist() == margins


def test_a_spring_needs_a_stroke_and_damping_needs_a_spring():
    with pytest.raises(lander.LanderError, match=r"needs legs\.stroke"):
        land(legs__stiffness=5)
    with pytest.raises(lander.LanderError, match="no springs"):
        lander.run("tip-over", overrides={"legs.damping": 2})
