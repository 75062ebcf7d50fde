"""Logs whose signals each have rows of their own, or begin at different times."""

import json

import numpy as np
import pytest
from pytest import approx

from tests.support import write
from tests.telemetry.logs import flown, imported, table

T, HEIGHTS, SPEEDS = flown(
    30.75, (5, 0, -6), (3, -6, -2.5), (1.2, -2.5, -2.5), (2, 0, 0), step=0.01
)
LANDS_AT = 9.2


def every_third(values, first):
    return [value if row % 3 == first % 3 else "" for row, value in enumerate(values)]


@pytest.mark.parametrize("turn", range(3))
@pytest.mark.parametrize("rows", [921, len(T)], ids=["ends on impact", "rests"])
def test_signals_that_take_turns_give_the_same_crash(result, turn, rows):
    signals = {"z": HEIGHTS, "vz": SPEEDS, "x": 0.5 * np.minimum(T, LANDS_AT)}
    cells = {n: every_third(v[:rows], turn + i) for i, (n, v) in enumerate(signals.items())}
    assert result(table(t=T[:rows], **cells))[1] == ("CRASHED", -2.5)


def test_the_height_gives_a_speed_that_is_missing_at_the_touchdown():
    speeds = [speed if t < 8.5 else "" for t, speed in zip(T, SPEEDS, strict=True)]
    flight, _ = imported(table(t=T, alt=HEIGHTS, vy=speeds))
    assert (flight.outcome, flight.touchdown["vy"]) == ("CRASHED", approx(-2.5))


def test_a_height_that_begins_late():
    heights = [height if t >= 2 else "" for t, height in zip(T, HEIGHTS, strict=True)]
    flight, warnings = imported(table(t=T, alt=heights))
    assert flight.duration == approx(LANDS_AT - 2) and "line 202: the rows before" in warnings


def test_json_with_times_for_each_signal():
    signals = {
        "z": {"time": T[::2].tolist(), "data": HEIGHTS[::2].tolist()},
        "vx": {"time": T[::5].tolist(), "data": [0.4] * len(T[::5])},
        "started": 5,
    }
    flight, _ = imported(write("log.json", json.dumps(signals)))
    assert [flight.touchdown[name] for name in ("t", "vx", "vy")] == approx([LANDS_AT, 0.4, -2.5])


def test_an_empty_column_of_times_gives_way_to_one_that_grows(result):
    path = table(SIM_TimeMS=[""] * len(T), GPS_TimeMS=(T * 1e3).round(), alt=HEIGHTS)
    assert result(path) == ("asks", ("CRASHED", -2.5))


def test_an_estimators_first_moments_are_no_episode():
    t, heights, _ = flown(0, (1, 0, 0), (2, 0.5, 0.5), (2, -0.5, -0.5), (2, 0, 0), step=0.01)
    heights[:25] = -0.2 - 0.02 * np.arange(25)
    flight, warnings = imported(table(t=t, alt=heights))
    assert flight.touchdown["vy"] == approx(-0.5) and "as an estimator does" in warnings
