"""Logs as particular programs lay them out give the flight of a plain table."""

import json

import numpy as np
import pytest
from pytest import approx

from lander_cli.errors import LanderError
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, table

T, HEIGHTS, SPEEDS = flown(18, (2, 0, -4), (4, -4, -1), (4, -1, -1), (1, 0, 0))
ROWS = list(zip(T.tolist(), HEIGHTS.tolist(), SPEEDS.tolist(), strict=True))
COLUMNS = {"t": T.tolist(), "alt": HEIGHTS.tolist()}
SERIES = {"z": {"time": T.tolist(), "data": HEIGHTS.tolist()}}


def touchdown(path, **options):
    flight, _ = imported(path, **options)
    return flight.outcome, approx((flight.duration, flight.touchdown["vy"]), abs=0.01)


LANDS = "LANDED", (10, -1)


def lines(form, top="", end=""):
    text = (form.format(t=t, h=h, v=v, n=n, cm=100 * h) for n, (t, h, v) in enumerate(ROWS))
    return write("log.txt", top + "".join(f"{each}\n" for each in text) + end)


@pytest.mark.parametrize(
    ("form", "top"),
    [
        ("[2025.05.17-14.22.07:033][{n:3}]LogGame: Warning: Time={t} Alt={h}", ""),
        ("[node-2] [INFO] [1700000000.{n}] [node]: t={t} alt={h}", ""),
        ("Time={t} Location=(X=0 Y=0 Z={h}) Velocity=(X=0 Y=0 Z={v})", ""),
        ("[{n}]: {{'t': {t}, 'alt': {h}}}", ""),
        ("[{t}, {h}, True]", "t, alt, armed\n"),
        ("({t}, {h})", "(t, alt)\n"),
        ("{t},{h}", "Time (s) Run #1,Height (m) Run #1\n"),
        ("{t},{h}", "x,1,2,3,4,5,6\ny,1,2,3,4,5,6\nt,alt\n"),
        ("{t};{h}", "Zeit (s);Höhe (m)\n"),
        ("{t},{h},9", "t,/robot/odom/pose/position/z,/robot/battery/voltage\n"),
    ],
)
def test_lines(form, top):
    assert touchdown(lines(form, top)) == LANDS


def test_a_simulators_paths_name_its_height_speed_and_flag():
    t, heights, speeds = flown(6.2, (5, -1, -1), (0.3, -0.6, 0), (2, 0, 0))
    columns = {"position/h-agl-ft": heights / 0.3048, "velocities/h-dot-fps": speeds / 0.3048}
    columns["gear/unit[0]/WOW"] = 1 * (t > 4.95)
    flight, _ = imported(table(Time=t, **{f"/fdm/sim/{k}": v for k, v in columns.items()}))
    assert (flight.duration, flight.touchdown["vy"]) == approx((5, -1), abs=0.11)
    assert "not used" not in notes(flight)


def test_a_flag_under_a_shared_prefix_counts():
    columns = {"time": T, "height": HEIGHTS, "crashed": 1 * (T > 10)}
    assert touchdown(table(**{f"Run 1: {k}": v for k, v in columns.items()}))[0] == "CRASHED"


def test_unreal_engines_printout_is_asked_about_as_centimetres(result):
    assert result(lines("LogTemp: Time={t} Z={cm}")) == ("asks", ("LANDED", -1))


def test_a_message_with_more_words_than_columns_counts():
    path = lines("{t} {h} {v}", "TIME ALT VY\n", "CONTACT AT 10 SEC, VELOCITY 3.50 M/S\n")
    flight, _ = imported(path)
    assert (flight.outcome, flight.touchdown["vy"]) == ("CRASHED", approx(-3.5, abs=0.01))


def test_a_line_for_each_signal():
    signals = [",".join(map(str, [name, *values])) for name, values in COLUMNS.items()]
    assert touchdown(write("log.csv", "\n".join(["Aircraft,C172", *signals, ""]))) == LANDS
    assert touchdown(write("log.csv", "\n".join(["Result,crashed", *signals, ""])))[0] == "CRASHED"


@pytest.mark.parametrize(
    "document",
    [
        {"drone": SERIES, "mocap": {}},
        {"flight": {"log": COLUMNS, "start": {"pos": [0, 18]}}},
        {"run": {"log": COLUMNS}},
        {"run": {"steps": [{"t": t, "alt": h} for t, h, _ in ROWS]}},
        {"t": T.tolist(), "pos": {"y": HEIGHTS.tolist()}, "pad": {"x": [1, 2]}},
    ],
)
def test_a_table_within_json(document):
    assert touchdown(write("log.json", json.dumps(document))) == LANDS


def test_several_tables_in_json_are_a_question_and_each_has_its_own_result(result):
    runs = {"a": {"rows": COLUMNS | {"vy": SPEEDS.tolist()}}}
    runs["b"] = runs["a"] | {"result": "crashed"}
    path = write("log.json", json.dumps(runs))
    assert result(path) == ("asks", ("LANDED", -1))
    assert touchdown(path, sheet="b.rows")[0] == "CRASHED"
    with pytest.raises(LanderError, match="no table 'c'"):
        imported(path, sheet="c")
    with pytest.raises(LanderError, match="cannot take effect"):
        imported(write("log.json", json.dumps(COLUMNS)), sheet="a")


@pytest.mark.parametrize("names", [("sec", "nanosec"), ("header.stamp.sec", "header.stamp.nsec")])
def test_a_stamp_in_seconds_and_nanoseconds(names):
    stamps = dict(zip(names, np.divmod((T * 10).round().astype(int), 10), strict=True))
    stamps[names[0]] += 1_700_000_000
    stamps[names[1]] *= 10**8
    assert touchdown(table(**stamps, alt=HEIGHTS)) == LANDS
    cut = table(**{name: cells[:99] for name, cells in (stamps | {"alt": HEIGHTS}).items()})
    with pytest.raises(LanderError, match=r"1700000009\.800000000 gives LANDED at 9\.8 s"):
        imported(cut)


def test_rows_that_arrive_in_bursts_make_no_speed():
    t, heights, _ = flown(3, (3, -1, -1), (1, 0, 0), step=0.02)
    t, heights = (t[:, None] + [0, 2e-5, 4e-5]).ravel(), np.repeat(heights, 3)
    x = np.random.default_rng(0).normal(0, 1e-4, len(t))
    flight, _ = imported(table(t=t, x=x, z=heights))
    assert (flight.touchdown["vx"], flight.touchdown["vy"]) == approx((0, -1), abs=0.03)


@pytest.mark.parametrize(("unit", "top"), [(0.01, 0.8), (0.001, 2.4)])
def test_motion_capture_is_asked_about_its_unit(result, unit, top):
    stages = (30, 0, 0), (2, 0, top / 2), (2, top / 2, 0), (3, 0, 0), (1, 0, -0.6)
    t, heights, _ = flown(0, *stages, ((top - 0.3) / 0.6, -0.6, -0.6), (9, 0, 0), step=0.01)
    if unit == 0.01:  # it is tossed, in too brief an arc to show gravity
        heights = np.maximum(0.8 - 6 * (t - 20) ** 2, 0)
    speed = -0.6 if unit == 0.001 else -((4 * 6 * 0.8) ** 0.5)
    asks, (_, vy) = result(table(t=t, z=(heights / unit).round(3)))
    assert (asks, vy) == ("asks", speed)


def test_a_depth_of_unknown_name_with_its_speed_is_offered_first(result):
    columns = {"Xe_1": 1 - np.exp(-T), "Xe_3": -HEIGHTS, "Ve_1": np.exp(-T), "Ve_3": -SPEEDS}
    assert result(table(t=T, **columns)) == ("asks", ("LANDED", -1))


def test_pixels_a_frame_are_advised_on_once_the_rate_is_known(cli):
    columns = {"y": 540 - 20 * HEIGHTS, "vy": -SPEEDS / 3, "x": 300 + 20 * T}
    path = table(frame=np.arange(len(T)) * 6, **columns)
    assert "--rate N" in cli("import", path, "-o", "f.parquet").err
    assert "vy=-60/N" in cli("import", path, "-o", "f.parquet", "--rate", "60").err


def test_a_sideways_speed_that_is_scaled_too_small_does_not_pass(cli):
    path = table(t=T, alt=HEIGHTS, x=3 * T, vx=3 + 0 * T)
    run = cli("import", path, "-o", "f.parquet", "--scale", "vx=0.02")
    assert run.status == 2 and "(1) --map vx=none gives CRASHED" in run.err


def test_a_table_that_is_aligned_with_bars_is_read_by_its_rows():
    top = "Landing:\n    time |  alt |   vs | a | b | c\n" + "-" * 40 + "\n"
    assert touchdown(lines("{t:8.2f} | {h:9.4f} | {v:7.3f} | 0 | 0 | 0", top)) == LANDS


def test_robloxs_studs_are_28_cm():
    assert touchdown(table(t=T, **{"height (studs)": HEIGHTS / 0.28})) == LANDS


def test_times_that_were_rounded_from_even_steps_make_no_jolts():
    t, heights, speeds = flown(9.4, (4, -2, -2), (0.7, -2, -0.9), (0.425, -0.9, -0.9), step=1 / 30)
    rounded = imported(table(t=t.round(2), alt=heights))[0]
    assert rounded.arrays["vy"][:-1] == approx(speeds[: len(rounded.arrays["vy"]) - 1], abs=0.03)
    assert "rounded, from about 30" in notes(rounded)


def test_an_autopilot_on_the_bench_has_no_touchdown():
    t = np.arange(0, 9, 0.1)
    z = np.where(t < 3, 0.02, -0.13) + 0.01 * np.sin(t)
    path = table(timestamp=(t * 1e6).round(), xy_valid=1 + 0 * t, z_valid=1 + 0 * t, z=z)
    assert imported(path)[0].outcome == "STOPPED"


def test_an_autopilots_low_hop_is_no_test_on_the_bench():
    t, heights, speeds = flown(
        0, (3, 0, 0), (1, 0.25, 0.25), (2, 0, 0), (0.5, -0.5, -0.5), (3, 0, 0)
    )
    valid = dict.fromkeys(("xy_valid", "z_valid"), 1 + 0 * t)
    path = table(timestamp=(t * 1e6).round(), **valid, z=-heights, vz=-speeds)
    assert touchdown(path) == ("LANDED", (6.5, -0.5))


def test_the_path_of_a_set_point_is_not_taken_for_the_height():
    with pytest.raises(LanderError, match="no column for the altitude"):
        imported(table(t=T, **{"/craft/setpoint/position/z": HEIGHTS}))
