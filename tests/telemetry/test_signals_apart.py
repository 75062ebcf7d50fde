"""Logs whose signals each have rows of their own, or begin at different times."""

import json

import numpy as np
import pytest
from pytest import approx

from lander_cli.errors import LanderError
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


SOFT_T, SOFT_Y, SOFT_VY = flown(10, (10, -1, -1), (2, 0, 0))


@pytest.mark.parametrize("every", [2, 3, 4, 7, 13])
@pytest.mark.parametrize(("name", "value"), [("roll", 21), ("angle", 21), ("vx", 1.5)])
def test_a_signal_on_rows_of_its_own_counts_at_the_touchdown(name, value, every):
    cells = [value if row % every == 1 else "" for row in range(len(SOFT_T))]
    assert imported(table(t=SOFT_T, alt=SOFT_Y, **{name: cells}))[0].outcome == "CRASHED"


@pytest.mark.parametrize(("name", "value"), [("angle", 21), ("vx", 1.5)])
def test_one_empty_cell_at_the_touchdown_hides_no_crash(name, value):
    cells = ["" if t == 10 else value for t in SOFT_T]
    assert imported(table(t=SOFT_T, alt=SOFT_Y, **{name: cells}))[0].outcome == "CRASHED"


@pytest.mark.parametrize(("word", "outcome"), [("Done", "LANDED"), ("CRASH!", "CRASHED")])
def test_messages_among_the_rows_of_a_table(word, outcome):
    lines = [f"{t},{y},{vy}" for t, y, vy in zip(SOFT_T, SOFT_Y, SOFT_VY, strict=True)]
    text = "\n".join(["t,alt,vy", *lines[:40], "Buzzer on, 2 Hz", *lines[40:], word, ""])
    flight, _ = imported(write("log.txt", text))
    assert (flight.outcome, flight.duration) == (outcome, 10)


def test_a_late_flag_on_coarse_rows_does_not_delay_the_touchdown():
    t = np.arange(70.0)
    heights = np.maximum(6 * (58.2 - t), 0) + np.random.default_rng(0).normal(0, 0.3, len(t))
    flight, _ = imported(table(t=t, alt=heights, landed=t > 58.2))
    assert flight.duration == approx(58.2, abs=0.3)


@pytest.mark.parametrize("others", [{"vx": 0.3}, {"vx": 0.3, "vy": 0.4}])
def test_a_speed_on_rows_of_its_own_is_still_held_against_the_height(others):
    speeds = {name: every_third(value + 0 * T, 1) for name, value in others.items()}
    path = table(t=T, alt=every_third(HEIGHTS, 0), vz=every_third(SPEEDS, 1), **speeds)
    flight, _ = imported(path)
    assert abs(flight.touchdown["vx"]) == approx(np.hypot.reduce([*others.values()]))


def test_one_column_of_values_for_several_signals_is_refused():
    rows = 2 * len(SOFT_T)
    values = np.c_[SOFT_Y, 12 + 0 * SOFT_Y].ravel()
    path = table(t=np.arange(rows) / 20, Name=["alt", "volts"] * (rows // 2), value=values)
    with pytest.raises(LanderError, match="a row for each 'Name'"):
        imported(path, map={"altitude": "value"})


def test_rows_of_several_kinds_with_no_header_are_refused():
    lines = (f"BARO,{t},{y}\nIMU,{t + 0.05},0.3\n" for t, y in zip(SOFT_T, SOFT_Y, strict=True))
    with pytest.raises(LanderError, match="several kinds, such as 'BARO', 'IMU'"):
        imported(write("log.txt", "".join(lines)))


def test_an_old_reading_keeps_no_limit():
    cells = ["" if t > 9.2 else 2 for t in SOFT_T]
    assert imported(table(t=SOFT_T, alt=SOFT_Y, angle=cells))[0].touchdown["angle"] is None


def test_a_crash_before_the_first_height_is_not_left_out():
    heights = ["" if t < 2 else y for t, y in zip(SOFT_T, SOFT_Y, strict=True)]
    with pytest.raises(LanderError, match="reported before the first height"):
        imported(table(t=SOFT_T, alt=heights, crashed=SOFT_T == 1))
