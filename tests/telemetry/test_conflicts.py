"""Logs whose columns contradict each other, or the likeliest guess."""

import numpy as np
import openpyxl
import pytest
from pytest import approx

from lander_cli import LanderError
from tests.telemetry.logs import imported, table

T = np.arange(161) / 10
SOFT = np.interp(T, [0, 6, 12], [30, 6, 0]).round(9)  # down at 12 s, at 1 m/s
HARD = np.interp(T, [0, 4, 12], [64, 32, 0]).round(9)  # at 4 m/s


def verdict(options=None, t=T, **columns):
    flight, _ = imported(table(t=t, **columns), **options or {})
    return flight.outcome, flight.touchdown and approx(flight.touchdown["vy"], abs=0.01)


def question(t=T, **columns):
    with pytest.raises(LanderError, match="Add one of these") as caught:
        imported(table(t=t, **columns))
    return str(caught.value)


def smoothed(values, rows=12):
    return np.convolve(np.pad(values, (rows - 1, 0), "edge"), np.ones(rows) / rows, "valid")


def test_the_answers_to_a_question_are_numbered(cli):
    asked = cli("import", table(t=T, alt=SOFT + 9), "-o", "f.parquet")
    assert "\\n" not in asked.err
    assert "(1) --offset altitude=-9" in asked.err and "(2) --offset altitude=0 gives" in asked.err


@pytest.mark.parametrize("options", [{}, {"map": {"altitude": "alt (m)"}}])
@pytest.mark.parametrize(
    "rival",
    [
        {"lidar": HARD + 0.9},
        {"lidar": HARD + 2.5},
        {"sonar": smoothed(HARD)},
        {"sonar": HARD * 100},
        {"radar_alt": HARD / 0.3048},
        {"height (m)": smoothed(HARD)},
    ],
)
def test_a_clean_height_beats_a_rival_that_is_offset_late_or_in_another_unit(rival, options):
    assert verdict(options, **rival, **{"alt (m)": HARD}) == ("CRASHED", -4)


def test_a_rounded_height_is_clean_enough_to_beat_an_offset_range_finder():
    alt = np.maximum(np.maximum(12 - T, 0) * 4 + np.maximum(9 - T, 0) ** 2 / 7, 0).round(4)
    assert verdict(alt=alt, lidar=alt + 1.2) == ("CRASHED", -4)


def test_a_range_finder_on_another_scale_is_a_question_if_no_unit_is_named():
    remedy = question(alt=SOFT, radar_alt=3 * SOFT)
    assert "altitude=alt gives LANDED" in remedy and "altitude=radar_alt gives CRASHED" in remedy


def test_a_dead_stop_above_the_ground_of_a_range_finder_is_a_question():
    remedy = question(alt=HARD + 200, lidar=HARD + 3)
    assert "CRASHED" in remedy and "STOPPED" in remedy


@pytest.mark.parametrize("options", [{}, {"touchdown_at": 11.9}])
@pytest.mark.parametrize("header", ["status", "gameState", "what happened"])
def test_a_reported_crash_counts_under_any_header_and_after_a_stated_touchdown(header, options):
    said = {header: np.where(T < 12.5, "fine", "CRASHED")}
    assert verdict(options, alt=SOFT, **said)[0] == "CRASHED"
    assert verdict(options | {"end": 12.3}, alt=SOFT, **said)[0] == "LANDED"


@pytest.mark.parametrize("text", ["crash test 3", "craft not crashed"])
def test_other_mentions_of_a_crash_are_no_report(text):
    assert verdict(alt=SOFT, remark=[text] * len(T)) == ("LANDED", -1)


def test_the_next_episodes_crash_is_not_that_of_a_stated_touchdown():
    columns = {"episode": 1 * (T > 14), "status": np.where(T > 15, "CRASHED", "")}
    assert verdict({"touchdown_at": 11.9}, alt=SOFT, **columns)[0] == "LANDED"


LONG = np.arange(401) / 10


def through(*corners):
    return np.interp(LONG, *zip(*corners, strict=True)).round(9)


@pytest.mark.parametrize(
    "alt",
    [
        through((0, 8), (14, -6), (24, 9), (40, 20)),
        through((0, 12), (20, -8)),
        through((3, 15), (10, 22), (17, 15)),
        through((0, 60), (30, 0.3)),
        through((0, 90), (20, 10)),
    ],
    ids=["dip", "valley", "first level", "low", "abrupt"],
)
def test_a_flag_of_0_beats_a_guess_at_the_ground(alt):
    columns = {"alt": alt, "landed": 0 * LONG, "throttle": 0.6 + 0 * LONG}
    assert verdict(t=LONG, **columns) == ("STOPPED", None)


def test_the_touchdown_below_0_is_where_the_flag_says():
    alt = through((0, 5), (8, -3), (11, -18), (14, -18), (26, 6), (32, 0))
    landed = 1 * (((LONG >= 11) & (LONG < 14)) | (LONG >= 32))
    assert verdict(t=LONG, alt=alt, landed=landed) == ("CRASHED", -5)


def test_a_wreck_need_not_raise_the_flag():
    assert verdict(alt=HARD, landed=0 * T) == ("CRASHED", -4)
    assert "CRASHED" in question(alt=HARD + 40, landed=0 * T)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"angle": np.interp(T, [12.2, 14], [0, 35])}, "max_tilt"),
        ({"vx": 2.0 * (T > 12.5)}, "max_horizontal_speed"),
        ({"x": 2.0 * np.maximum(T - 12.5, 0)}, "max_horizontal_speed"),
    ],
)
def test_a_softer_touch_that_breaks_another_limit_counts(columns, reason):
    alt = SOFT + np.maximum(0.3 * (T - 12) * (14 - T), 0).round(9)
    flight, _ = imported(table(t=T, alt=alt, **columns))
    assert (flight.outcome, flight.duration) == ("CRASHED", approx(14, abs=0.1))
    assert reason in flight.reasons


@pytest.mark.parametrize(
    ("time", "height"),
    [
        ((1000, '0" ms"'), (1, r"0.0\ \m")),
        ((1, "0.0_s"), (0.001, '0.000 "km";[Red]-0.000 "km"')),
        ((1, 'General" s"'), (1 / 0.3048, '#,##0" ft"_)')),
        ((1, "General"), (1, '0.0," km"')),
    ],
)
def test_a_unit_in_a_workbooks_number_format_is_used(time, height):
    book = openpyxl.Workbook()
    book.active.append(["time", "alt"])
    for row, values in enumerate(zip(T.tolist(), HARD.tolist(), strict=True), 2):
        for column, (factor, shown) in enumerate((time, height)):
            book.active.cell(row, column + 1, values[column] * factor).number_format = shown
    book.save("log.xlsx")
    flight, _ = imported("log.xlsx")
    assert (flight.duration, flight.touchdown["vy"]) == approx((12, -4))


def test_an_earlier_dead_stop_at_another_height_is_a_question():
    alt = through((0, 35), (4, 15), (8, 15), (12, 18), (30, 0))
    remedy = question(t=LONG, alt=alt)
    assert "=-15 gives CRASHED at 4 s" in remedy and "=0 gives LANDED at 30 s" in remedy
    assert verdict(t=LONG, alt=alt, landed=1 * (LONG >= 30)) == ("LANDED", -1)


@pytest.mark.parametrize("seed", range(12))
def test_a_drop_from_a_low_hover_is_not_taken_for_drift(seed):
    alt = through((0, 25), (24, 1), (36.6, 1), (37, 0))
    vy = np.append(np.diff(alt) * 10, 0).round(6)
    alt += np.random.default_rng(seed).normal(0, 0.15, len(alt))
    assert verdict(t=LONG, alt=alt, vy=vy) == ("CRASHED", -2.5)


@pytest.mark.parametrize("axes", ["yz", "zy"])
@pytest.mark.parametrize("height", [8 + 0 * T, 50 - 1.2 * T, HARD + 90])
def test_an_axis_that_homes_on_0_is_not_surely_the_height(axes, height):
    remedy = question(x=0 * T, **dict(zip(axes, (SOFT, height), strict=True)))
    assert "--map y=y" in remedy and "--map y=z" in remedy


def test_a_range_finder_that_shows_a_harder_landing_is_a_question():
    remedy = question(alt=SOFT, lidar=np.minimum(HARD, 9))
    assert "CRASHED" in remedy and "clearance=none gives LANDED" in remedy
