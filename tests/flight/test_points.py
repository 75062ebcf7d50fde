"""A stored terrain is read in bulk, to what the standard JSON reader gives or not at all."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lander_cli as lander
from lander_cli.flight.terrain_points import Points, points_in
from tests.support import fly, hold

NUMBER = st.floats(-1e9, 1e9) | st.integers(-(10**9), 10**9)
PAIRS = st.lists(st.tuples(NUMBER, NUMBER), min_size=2, max_size=6)


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def as_floats(pairs):
    return repr(tuple((float(x), float(y)) for x, y in pairs))


@given(PAIRS)
def test_any_points_come_back_to_the_bit(pairs):
    points = points_in(compact(pairs))
    assert repr(points) == as_floats(pairs)
    assert points.flat.tolist() == [number for pair in pairs for number in pair]


def test_no_edit_of_one_character_is_misread():
    text, read = compact([[1, 2.5], [-3.0, 4e-7], [50.0, 6]]), 0
    for at in range(len(text) + 1):
        for new in ["", *'[],.-+e07 "']:
            for end in (at, at + 1):
                edited = text[:at] + new.encode() + text[end:]
                if (points := points_in(edited)) is not None:
                    assert repr(points) == as_floats(json.loads(edited)), edited
                    read += 1
    assert read > 50


@pytest.mark.parametrize(
    "text",
    [
        b"[[0,0]]",
        b"[[0,0,0],[1]]",
        b"[[0,0],[1,NaN]]",
        b"[[0,0],[1,true]]",
        b"[[0,0],[1,2e9]]",
        b"[[0,0],[1,1e999]]",
        b"[[0,0],[1,%d]]" % 10**400,
    ],
)
def test_what_a_terrain_cannot_hold_is_left_to_the_usual_checks(text):
    assert points_in(text) is None


def test_a_stored_mission_is_the_one_that_was_flown():
    flight = fly([[-9, 1.5], [0, -0.0], [9, 1e-7]], start__y=5, script=hold(throttle=0))
    flight.save("f.parquet")
    stored = lander.load("f.parquet").mission
    assert type(stored.terrain.points) is Points
    assert stored == flight.mission == pickle.loads(pickle.dumps(stored))
    assert stored.model_dump_json() == flight.mission.model_dump_json()
    assert type(stored.model_dump()["terrain"]["points"]) is tuple
