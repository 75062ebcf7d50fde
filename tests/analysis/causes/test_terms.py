"""Edits to an engine that is written apart from the product, and what they are blamed on."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.analysis.causes.corpus import ROCKET, causes_between, causes_of, flight_of, plan

STATED = {"gravity": 1.62, "thrust": 18.0, "turn_rate": 60.0, "fuel_burn": 0.012}
ADDED = {"drag": 0.05, "quadratic_drag": 0.004, "side_force": 0.3}
SWITCHES = {"integrator": ["explicit", "trapezoid"], "control_lag": [1, 2]}
STOCKS = [{}, ADDED, ADDED | {"damps_last": 1, "turns_last": 1, "gravity": 2.0}]
GAMES = [{}, {"uneven": 0.4}, {"pixels": 10}]
# The toy engine reads none of these, though lander's law reads the last two.
IDLE = [
    {"sim__max_time": 700, "limits__max_tilt": 11},
    {"name": "other", "craft__width": 2.5},
    {"physics__drag": 0.02},
    {"sim__integrator": "trapezoid"},
]


def random_edit(draw, stock):
    """Return one or two edits of 0.01% to 20%, and each term's true values before and after."""
    edits, truth = {}, {}
    for term in draw.sample([*STATED, *ADDED, *SWITCHES], draw.randint(1, 2)):
        share = 10 ** draw.uniform(-4, -0.699)
        if term in SWITCHES:
            edits[term] = draw.choice(SWITCHES[term])
            truth[term] = ("semi-implicit" if term == "integrator" else 0), edits[term]
            continue
        before, unit = stock.get(term, float(term in STATED)), STATED.get(term, 1.0)
        edits[term] = before * (1 + draw.choice([-1, 1]) * share) or share * ADDED[term]
        truth[term] = before * unit, edits[term] * unit
    return edits, truth


def is_right(cause, before, after):
    if cause.term in SWITCHES:
        return (cause.before, cause.after) == (before, after)
    values = pytest.approx((before, after), abs=0.01 * abs(after - before))
    return (cause.before, cause.after) == values


def plans_with(**keys):
    """Nine flights that stay aloft for a time, and three that are down within two seconds."""
    low, keys = {"start__y": 9, "start__vy": -5}, {"sim__max_time": 600} | keys
    return [plan(seed, **(low if seed > 8 else {}), **keys) for seed in range(12)]


def test_two_hundred_random_edits():
    """Among them are verdict edits and idle settings, in games with uneven frames or pixels."""
    draw, right = random.Random(16), Counter()
    plans = [plans_with(), *(plans_with(**keys) for keys in IDLE)]
    stocks = [stock | game | {"soft": 100} for game in GAMES for stock in STOCKS]
    baselines = [[flight_of(each, **stock) for each in plans[0]] for stock in stocks]
    for trial in range(200):
        stock, before = stocks[trial % len(stocks)], baselines[trial % len(stocks)]
        edits, truth = random_edit(draw, stock) if trial % 10 else ({}, {})
        judged = {"soft": 1} if not truth or draw.random() < 0.3 else {}
        after = [flight_of(each, **stock | edits | judged) for each in draw.choice(plans)]
        causes = causes_between(before, after)
        # An edit may happen to be just what the idle key says.
        causes = [
            replace(c, term="integrator", key=None) if c.key == "sim.integrator" else c
            for c in causes
        ]
        measured = [cause for cause in causes if cause.term in truth]
        others = {cause.name for cause in causes} - set(truth)
        # A flight that is otherwise the same still differs in the limit that it is held to.
        same = sum(old.hash == new.hash for old, new in zip(before, after, strict=True))
        others -= {
            c.name
            for c in causes
            if c.key == "limits.max_tilt" and c.flights <= same and not c.flips
        }
        assert others <= {"unexplained", *["verdict"] * bool(judged)}, (trial, edits)
        assert all(is_right(cause, *truth[cause.term]) for cause in measured), (trial, edits)
        # Nothing was flown, so no term can be said to flip a flight, nor to explain its ending.
        assert all(not cause.flips and "ending" in cause.untested for cause in measured)
        named = len(measured) == len(truth) and "unexplained" not in others
        right["pixels" in stock, named and bool(causes)] += 1
    assert right[False, False] <= 3
    # Whole pixels hide the order of the update, which about a fifth of the edits change.
    assert right[True, True] >= 2 * right[True, False]


@pytest.mark.parametrize("stock", STOCKS)
@pytest.mark.parametrize(
    "edit", [{"reordered": 1}, {"float32": 1}, {"float32_constants": 1}, {"decimals": 4}], ids=str
)
def test_rounding_is_never_blamed_on_a_term(stock, edit):
    assert list(causes_of(edit, stock)) == ["rounding"]


@pytest.mark.parametrize("stock", [{}, ADDED, {"float32": 1}], ids=str)
@pytest.mark.parametrize(
    "edit",
    [
        {"cap": 6},
        {"cap": 2},
        {"fade": 500},
        {"fade": 1e5},
        {"thin_air": 300},
        {"thin_air": 3e4},
        {"throttle_power": 1.01},
        {"tilt_stop": 30},
    ],
    ids=str,
)
def test_an_edit_outside_the_library_is_unexplained(stock, edit):
    assert set(causes_of(edit, stock)) - {"column", "rounding"} == {"unexplained"}


@pytest.mark.parametrize("cap", [3, 6])
def test_a_speed_cap_is_located_and_witnessed(cap):
    cause = causes_of({"cap": cap})["unexplained"]
    # It binds once a step of free fall, 1.62 / 30 m/s, would pass it.
    assert -cap <= float(re.fullmatch(r"vy < (\S+)", cause.where)[1]) <= -cap + 0.06
    witness = cause.witness
    assert witness.expected["vy"] < witness.actual["vy"] == -cap


def test_a_term_is_found_beside_a_cap():
    causes = causes_of({"cap": 6, "gravity": 1.05, "turn_rate": 1.1})
    assert set(causes) == {"gravity", "turn_rate", "unexplained"}
    assert (causes["gravity"].after, causes["turn_rate"].after) == (1.701, 66)
    assert causes["unexplained"].where.startswith("vy < -5.9")


def test_a_cap_that_both_builds_have_hides_no_term_and_a_moved_one_is_not_rounding():
    assert list(causes_of({"gravity": 1.02}, {"cap": 7})) == ["gravity"]
    assert list(causes_of({"cap": 7.5}, {"cap": 7})) == ["unexplained"]


def test_float32_still_shows_a_small_change_of_gravity_and_nothing_else():
    causes = causes_of({"gravity": 1.6201 / 1.62}, {"float32": 1})
    assert list(causes) == ["gravity"]
    assert causes["gravity"].after == pytest.approx(1.6201, abs=1e-5)


def test_a_change_smaller_than_the_printed_digits_is_found_on_average():
    causes = causes_of({"gravity": 1.63 / 1.62}, {"decimals": 3})
    assert list(causes) == ["gravity"]
    assert (causes["gravity"].after, causes["gravity"].exact) == (
        pytest.approx(1.63, abs=2e-3),
        False,
    )


@pytest.mark.parametrize(
    "keys",
    [{"sim__substeps": 4}, {"physics__throttle_rate": 0.3, "sim__substeps": 3}, {"rocket": ROCKET}],
    ids=str,
)
def test_substeps_throttle_lag_and_rockets(keys):
    plans = [plan(seed, **keys) for seed in range(12)]
    causes = causes_of({"thrust": 1.001, "drag": 0.002}, plans=plans)
    thrust = 6000 if "rocket" in keys else 18
    values = {term: (cause.before, cause.after) for term, cause in causes.items()}
    assert values == {"thrust": (thrust, pytest.approx(1.001 * thrust)), "drag": (0, 0.002)}


def test_missions_that_differ_give_a_factor():
    plans = [
        plan(seed, physics__gravity=1 + seed / 4, sim__substeps=1 + seed % 3) for seed in range(9)
    ]
    plans += [plan(seed, rocket=ROCKET) for seed in range(9, 12)]
    causes = causes_of({"gravity": 1.02, "thrust": 0.9}, plans=plans)
    found = {term: (c.before, c.after, c.factor, c.offset, c.flights) for term, c in causes.items()}
    assert found == {"gravity": (None, None, 1.02, None, 12), "thrust": (None, None, 0.9, None, 12)}


def test_terms_that_the_flights_cannot_tell_apart_are_not_guessed():
    flown, document, _ = plan(0, start__angle=0, start__y=100)
    upright = flown, document, {"throttle": [0.05] * 150, "turn": [0.0] * 150}
    causes = causes_of({"gravity": 1.1}, plans=[upright], without=["fuel"])
    assert list(causes) == ["unexplained"]
    assert "gravity from thrust" in causes["unexplained"].detail


@pytest.mark.parametrize("without", [["fuel", "accel", "altitude"], ["x", "vx"]], ids=str)
def test_columns_may_be_absent(without):
    causes = causes_of({"gravity": 1.1, "thrust": 0.95}, without=without)
    assert {t: c.after for t, c in causes.items()} == {"gravity": 1.782, "thrust": 17.1}


def test_what_is_not_motion_is_told_apart():
    low = [plan(seed, start__y=6, start__vy=-4) for seed in range(4)]
    assert list(causes_of({"floor": 1.0}, plans=low)) == ["contact"]
    assert [(c.term, c.key) for c in causes_of({"altimeter": 0.5}).values()] == [
        ("column", "altitude")
    ]
    assert list(causes_of({"turns_last": 1})) == ["integrator"]
    assert list(causes_of({"drag": 0.01, "damps_last": 1})) == ["drag"]
