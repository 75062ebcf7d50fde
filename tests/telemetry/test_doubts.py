"""Logs whose likeliest reading is wrong. Each gives the true verdict, or offers it first."""

import json

import numpy as np
import openpyxl
import pytest
from pytest import approx

from lander_cli import LanderError, load
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, table

FOOT = 0.3048


T, SOFT, SINK = flown(40.7, (7, -7, -1.2), (10, -1.2, -1.2), (4, 0, 0))
_, HARD, FALL = flown(85.25, (7, -7, -4.5), (10, -4.5, -4.5), (4, 0, 0))
AIR, STILL = SOFT > 0, 0 * T
LANDS, HITS, SPOILT = ("LANDED", -1.2), ("CRASHED", -4.5), ("CRASHED", -1.2)
ALOFT = "STOPPED", None


def said(flying, down):
    return np.where(AIR, flying, down)


@pytest.mark.parametrize(
    ("columns", "how", "truth"),
    [
        ({"vx": 5.0 * AIR}, "knows", SPOILT),
        ({"vx": STILL, "ground speed": 3.0 * AIR}, "asks", SPOILT),
        ({"vx": 0.5 * AIR, "ground speed": 1.8 * AIR}, "knows", LANDS),
        ({"speed": 8.0 * AIR}, "asks", SPOILT),
        ({"vy": SINK, "vx": 0.4 * AIR, "speed": np.hypot(SINK, 0.4 * AIR)}, "knows", LANDS),
        ({"lat": 48 + np.minimum(T, 17) * 6 / 111_195, "lon": STILL + 11}, "asks", SPOILT),
        ({"lat": STILL + 48, "lon": STILL + 11}, "knows", LANDS),
        ({"pitch_deg": STILL + 30}, "knows", SPOILT),
        ({"roll (rad)": STILL - 0.4}, "knows", SPOILT),
        ({"roll": STILL + 340, "pitch": STILL}, "knows", SPOILT),
        ({"roll": STILL + 0.6, "pitch": STILL}, "asks", SPOILT),
        ({"pitch": STILL + 60}, "asks", SPOILT),
        ({"pitch": STILL + 88}, "knows", LANDS),
        ({"angle": STILL + 0.6}, "asks", SPOILT),
        ({"angle": STILL + 0.05}, "asks", LANDS),
        ({"angle": STILL + 0.6, "vx": 1.62 * np.radians(0.6) * T}, "knows", LANDS),
        ({"rotation": STILL + 25}, "asks", SPOILT),
        ({"angle": np.interp(T, [17.3, 19], [0, 90])}, "knows", SPOILT),
        ({"angle": np.interp(T, [17.3, 18, 19], [0, 20, 0])}, "knows", LANDS),
        ({"vy": SINK, "angle": 25.0 * AIR}, "knows", SPOILT),
        ({"status": STILL + 1, "crashed": STILL, "failed": STILL}, "knows", LANDS),
        ({"status": said("flying", "failed")}, "knows", SPOILT),
        ({"gameState": said("", "Mission failure: too fast")}, "knows", SPOILT),
        ({"alive": AIR}, "knows", SPOILT),
        ({"success": ~AIR}, "knows", LANDS),
        ({"status": np.where(abs(T - 5) < 1, "failed", "ok")}, "knows", LANDS),
        ({"status": said("ok", "GPS failed"), "gps_status": said("ok", "lost")}, "knows", LANDS),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_other_columns_bear_on_a_soft_landing(result, columns, how, truth):
    assert result(table(t=T, alt=SOFT, **columns)) == (how, truth)


def test_tipping_over_counts_under_a_mission_with_legs():
    path = table(t=T, alt=SOFT, vy=SINK, vx=STILL, angle=np.interp(T, [17.2, 19], [0, 90]))
    flight, _ = imported(path, mission="tip-over")
    assert flight.outcome == "CRASHED" and "tipped over from 18." in notes(flight)
    flight.save("tipped.parquet")
    assert load("tipped.parquet").judged(flight.mission).reasons == ("tipped",)


def test_the_last_word_counts_after_a_stated_touchdown():
    for last, outcome in ((True, "LANDED"), (False, "CRASHED")):
        path = table(t=T, alt=SOFT, success=(T > 19) & last)
        assert imported(path, touchdown_at=16.9)[0].outcome == outcome


@pytest.mark.parametrize(
    ("around", "truth"),
    [
        ({"result": "CRASHED"}, SPOILT),
        ({"meta": {"success": False}}, SPOILT),
        ({"result": "landed", "crashed": False, "name": "crash test"}, LANDS),
    ],
)
def test_the_values_around_the_rows_of_json_count(result, around, truth):
    rows = [{"t": t, "alt": alt} for t, alt in zip(T, SOFT, strict=True)]
    assert result(write("log.json", json.dumps(around | {"frames": rows}))) == ("knows", truth)


@pytest.mark.parametrize("form", ["Pilot,Ann\nOutcome,Crashed\n\n{}", "{}# result: failed\n"])
def test_a_title_or_a_last_comment_may_report_a_crash(result, form):
    rows = "t,alt\n" + "".join(f"{t},{alt}\n" for t, alt in zip(T, SOFT, strict=True))
    assert result(path := write("log.csv", form.format(rows))) == ("knows", SPOILT)
    assert imported(path, map={"state": "none"})[0].outcome == "LANDED"


def dropped(gravity):
    """The heights of a free fall of 3 s, then a burn, and a landing at 1.2 m/s."""
    speed = 3 * gravity
    stages = (3, 0, -speed), (4, -speed, -1.2), (10, -1.2, -1.2), (4, 0, 0)
    return flown(3.5 * speed + 14.4, *stages)[1]


@pytest.mark.parametrize(
    ("columns", "how", "truth"),
    [
        ({"time": T * 1000, "alt": HARD}, "asks", HITS),
        ({"time": T * 1e6, "alt": HARD}, "asks", HITS),
        ({"timestamp": T * 1e6 + 5e7, "alt": HARD}, "asks", HITS),
        ({"time": T * 30, "alt": HARD, "vy": FALL}, "asks", HITS),
        ({"t": T, "alt": HARD / 1000}, "asks", HITS),
        ({"t": T, "alt": SOFT / FOOT, "alt_msl (m)": SOFT + 412}, "knows", LANDS),
        ({"t": T, "alt": dropped(9.81) / FOOT}, "knows", LANDS),
        ({"t": T, "alt": dropped(9.81) * 100}, "knows", LANDS),
        ({"t": T, "alt": dropped(9.81), "wind (mph)": T}, "knows", LANDS),
        ({"t": T, "alt": dropped(1.62) / FOOT}, "asks", LANDS),
        ({"t": T, "alt": SOFT / FOOT, "wind (mph)": T}, "asks", LANDS),
        ({"t": T, "alt": HARD}, "knows", HITS),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_units_that_are_not_named(result, columns, how, truth):
    assert result(table(**columns)) == (how, truth)


def test_an_unknown_unit_in_a_number_format_needs_a_scale():
    book = openpyxl.Workbook()
    book.active.append(["time", "alt"])
    for row, values in enumerate(zip(T.tolist(), (SOFT / 0.9144).tolist(), strict=True), 2):
        book.active.append(values)
        book.active.cell(row, 2).number_format = '0.0" yards"'
    book.save("log.xlsx")
    with pytest.raises(LanderError, match=r"'yards'.* not a known unit of altitude.*--scale"):
        imported("log.xlsx")
    assert imported("log.xlsx", scale={"altitude": 0.9144})[0].touchdown["vy"] == approx(-1.2)


UP_AND_BACK = (4, 0, 0), (3, 0, 3), (3, 3, 0), (3, 0, -3), (3, -3, 0), (6, 0, 0)
SOFTLY_BELOW = (10, -1.5, -1.5), (3, -1.5, 1.5), (12, 1.5, 1.5)
INTO_VALLEY = (3, 0, 0), (5, 3, 3), (16, -1.5, -1.5)


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize(
    ("path", "how", "truth"),
    [
        (flown(12, *UP_AND_BACK), "asks", ALOFT),
        (flown(340, (4, 0, 0), (4, 3, 3), (10, -1.2, -1.2), (6, 0, 0)), "knows", LANDS),
        (flown(41.5, (10, -3, -3), (1, -3, 0), (10, 0, 0), step=1), "asks", ALOFT),
        (flown(15, (6, 0, 0), (5, 2, 2), (5, -2, -2), (8, 0, 0), step=1), "asks", ALOFT),
        (flown(900, (30, -4.5, -4.5), (9, 0, 0), step=1), "asks", HITS),
        (flown(0, *INTO_VALLEY, (3, -1.5, 2), (14, 2, 2)), "knows", ALOFT),
        (flown(0, *INTO_VALLEY, (3, -1.5, 2), (2, 2, 2)), "asks", ALOFT),
        (flown(0, *INTO_VALLEY, (3, -1.5, 0), (6, 0, 0)), "asks", ALOFT),
        (flown(0, *INTO_VALLEY, (2, -4.5, -4.5), (4, 0, 0), (12, 2, 2)), "asks", HITS),
        (flown(9, *SOFTLY_BELOW, (10, -1.2, -1.2), (4, 0, 0)), "knows", LANDS),
    ],
    ids=range(10),
)
def test_hovers_and_valleys_with_no_flag(result, path, how, truth, logged):
    t, alt, vy = path
    assert result(table(t=t, alt=alt, **({"vy": vy} if logged else {}))) == (how, truth)


def test_a_wreck_on_its_back_has_crashed_though_its_estimate_sinks_on_and_its_flag_stays_0(result):
    t, alt, vy = flown(45, (10, -4.5, -4.5), (4, -4.5, 0), (5, 2, 2), (5, 0, 0))
    path = table(t=t, alt=alt, vy=vy, angle=170 * (t > 10.2), landed=0 * t)
    assert result(path) == ("knows", HITS)


def test_an_altimeter_that_drifts_before_the_flag_drops_has_not_landed(result):
    alt = np.interp(T, [0, 4, 10, 14, 21], [0, 2, -0.5, 0, 6])
    assert result(table(t=T, alt=alt, landed=1 * (T < 14))) == ("knows", ALOFT)


@pytest.mark.parametrize("seed", range(8))
def test_a_slide_counts_though_noise_mistimes_the_touchdown(seed):
    alt = SOFT + np.random.default_rng(seed).normal(0, 0.25, len(T))
    assert imported(table(t=T, alt=alt, vx=3.0 * AIR))[0].touchdown["vx"] == 3


def test_an_answer_names_the_table_that_it_is_for():
    paths = [table("engine.csv", t=T, throttle=STILL + 0.5), table(t=T, alt=SOFT + 30)]
    with pytest.raises(LanderError, match="--offset 2:altitude=-30 gives LANDED"):
        imported(paths)
    with pytest.raises(LanderError, match="altitude is read from another table"):
        imported(paths, offset={"altitude": -30})


SWAPPED = np.r_[0:40, 41, 40, 42 : len(T)]


@pytest.mark.parametrize(
    "columns",
    [
        {"t": T[SWAPPED], "alt": HARD[SWAPPED]},
        {"t": np.floor(T), "alt": HARD},
        {"t": np.r_[T, T], "alt": np.r_[HARD, SOFT]},
        {"time": 5 * T, "vy": SINK, "Time": T, "alt": HARD},
        {"Timestamp": 45300.5 + T / 86400, "alt": HARD},
    ],
    ids=["out of order", "coarse", "two runs", "two clocks", "days"],
)
def test_advice_on_times_is_tried(result, columns):
    assert result(table(**columns)) == ("asks", HITS)


def test_answers_have_a_line_each_and_the_users_text_stays_text(cli):
    book = openpyxl.Workbook()
    for title in ("$(id)", "two\nlines"):
        sheet = book.create_sheet(title)
        for row in (("t", "alt"), *zip(T.tolist(), HARD.tolist(), strict=True)):
            sheet.append(row)
    book.save("log.xlsx")
    assert cli("import", "log.xlsx", "-o", "f.parquet").err.splitlines()[2:] == [
        "    (1) --sheet '$(id)' gives CRASHED at 17 s, with vy -4.5 m/s.",
        '    (2) --sheet "two\\nlines" gives CRASHED at 17 s, with vy -4.5 m/s.',
    ]


def test_a_slow_swing_on_a_braking_descent_is_within_the_uncertainty():
    t, alt, _ = flown(53.4, (4, -4, -10), (3, -10, -1.2), (4, -2.8, -1.5), (3, 0, 0), step=0.05)
    for rate in (2.0, 2.7, 3.4):
        flight, _ = imported(table(t=t, alt=alt + 1.4 * np.sin(rate * t) * np.minimum(alt, 1)))
        assert abs(flight.touchdown["vy"] + 1.5) < flight.origin.uncertainty["vy"]
        assert flight.checks[0].passed is not False
