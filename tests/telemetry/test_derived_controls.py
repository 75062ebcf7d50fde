"""`--derive-controls`: a log without controls can be replayed and forked."""

import re

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli import LanderError
from lander_cli.errors import suppress_warnings
from tests.support import fly, mission
from tests.telemetry.logs import imported, notes, table

SCRIPT = [{"at": 0, "turn": 0.3}, {"at": 1, "turn": 0, "throttle": 0.2}, {"at": 3, "throttle": 0}]
ROCKET = {"rocket": {"dry_mass": 900, "max_thrust": 9000, "exhaust_speed": 3000}}


def log_of(flight, names, every=1, noise=0.0):
    rows = np.append(np.arange(0, len(flight) - every, every), len(flight) - 1)
    columns = {name: flight.arrays[name][rows] for name in names.split()}
    columns["altitude"] += np.random.default_rng(0).normal(0, noise, len(rows))
    return table(**columns)


def stray(flight, replay, name="altitude"):
    flown = np.interp(flight.arrays["t"], replay.arrays["t"], replay.arrays[name])
    return np.abs(flown - flight.arrays[name]).max()


@pytest.mark.parametrize(
    "keys", [{}, ROCKET, {"sim__integrator": "trapezoid"}, {"physics__drag": 0.1}], ids=str
)
def test_a_clean_log_gives_back_its_controls(keys):
    flown = fly(script=SCRIPT, start__y=20, **keys)
    path = log_of(flown, "t x y vx vy angle altitude")
    flight = lander.import_flight(path, mission=mission(**keys), derive_controls=True)
    for name in ("throttle", "turn"):
        assert flight.arrays[name][:-2] == approx(flown.arrays[name][:-2], abs=1e-3)
    assert lander.replay(flight).touchdown["vy"] == approx(flown.touchdown["vy"], abs=0.01)


@pytest.mark.parametrize(
    ("names", "every", "noise", "keys"),
    [
        ("t x altitude", 6, 0, {}),
        ("t vx vy altitude", 120, 0, ROCKET),
        ("t altitude", 6, 0.3, {}),
        ("t x altitude", 12, 0, {"physics__turn_accel": 90}),
    ],
)
def test_a_coarse_log_replays_closely_and_says_how_closely(names, every, noise, keys):
    calm = {key: value for key, value in keys.items() if "turn" not in key}
    path = log_of(fly(pilot="auto", start__vx=4, **calm), names, every, noise)
    flight, _ = imported(path, mission=mission(**keys), derive_controls=True)
    replay = lander.replay(flight)
    assert stray(flight, replay) < 2.4  # 2% of the height
    stated = float(re.search(r"strays by at most (\S+) m in altitude", notes(flight))[1])
    assert stated == approx(stray(flight, replay), abs=0.001)
    assert "turn" in flight.origin.derived and flight.checks[2].passed is None
    with suppress_warnings():  # of the fork's differing from the log before it
        assert lander.replay(flight, at=2, pilot="auto").outcome == "LANDED"


def test_a_launch_from_the_ground():
    script = [{"at": 1, "throttle": 0.3}, {"at": 3, "throttle": 0}]
    path = log_of(fly(script=script, start__on_ground=True), "t altitude", 6)
    flight = lander.import_flight(path, mission=mission(), derive_controls=True)
    assert stray(flight, lander.replay(flight)) < 0.5


def test_a_mission_that_cannot_fly_the_log_is_a_warning():
    path = log_of(fly(pilot="auto"), "t altitude", 6)
    _, warned = imported(path, mission=mission(start__fuel=0.01), derive_controls=True)
    assert re.search("cannot follow the log.*fuel, which runs out", warned)


def test_it_needs_a_mission_and_something_to_derive():
    path = log_of(fly(start__y=3), "t altitude throttle turn")
    with pytest.raises(LanderError, match="Add --mission"):
        lander.import_flight(path, derive_controls=True)
    with pytest.raises(LanderError, match="has its own controls"):
        lander.import_flight(path, mission=mission(), derive_controls=True)
