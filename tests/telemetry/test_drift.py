"""A height that drifts after the landing neither delays the touchdown nor hides it."""

import numpy as np
import pytest
from pytest import approx

from tests.support import write
from tests.telemetry.logs import flown, imported, table

# A canopy comes down at 4 m/s, 3 m/s sideways, on ground 300 m above the sea, at 100 s.
T, HEIGHTS, SPEEDS = flown(700, (100, -4, -4), (200, 0, 0), step=0.2)
DRIFTS = {
    "sinks on": -25 * (1 - np.exp(-np.maximum(T - 100, 0) / 20)),
    "wanders": 40 * np.sin(np.maximum(T - 100, 0) / 30) ** 3,
}


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(T))


def flysight(heights, speeds, across):
    speeds = {"velN": across + noise(0.1, 1), "velE": noise(0.1, 2), "velD": noise(0.1) - speeds}
    return table(time=T, hMSL=heights + noise(0.05, 3), **speeds)


@pytest.mark.parametrize("drift", DRIFTS)
def test_a_receivers_speed_shows_the_landing(drift):
    flight, _ = imported(flysight(HEIGHTS + DRIFTS[drift], SPEEDS, 3.0 * (T < 100)))
    assert (flight.outcome, flight.duration) == ("CRASHED", approx(100, abs=0.4))
    assert (flight.touchdown["vy"], flight.touchdown["vx"]) == approx((-4, 3), abs=0.4)


@pytest.mark.parametrize("drift", DRIFTS)
def test_so_does_that_of_an_unknown_logger(drift, result):
    path = table(t=T, alt=HEIGHTS + DRIFTS[drift] + noise(0.05), vy=SPEEDS + noise(0.03, 1))
    assert result(path)[1] == ("CRASHED", -4)


def test_a_receiver_that_only_finds_its_fix_has_not_flown():
    flight, _ = imported(flysight(30 + 20 * np.exp(-T / 8), 0 * T, 0 * T))
    assert (flight.outcome, flight.touchdown) == ("STOPPED", None)


def test_a_slow_landing_after_a_hover_is_no_drift(result):
    stages = (40, -2, -2), (20, 0, 0), (40, -0.3, -0.3), (200, 0, 0)
    _, heights, speeds = flown(92, *stages, step=0.2)
    drift = 4 * np.sin(np.maximum(T - 120, 0) / 10) ** 2
    flight, _ = imported(table(t=T, alt=heights + drift, vy=speeds + noise(0.01)))
    assert flight.duration == approx(100, abs=0.5)


@pytest.mark.parametrize("ground", [-12, 4, 300])
def test_a_long_stay_that_wanders_is_no_flight_without_a_touchdown(ground, result):
    wander = np.convolve(noise(1.0), np.hanning(40), "same") * 0.15 * (T > 101)
    path = table(t=T, alt=HEIGHTS - 300 + ground + wander + noise(0.04, 1))
    assert result(path)[1] == ("CRASHED", -4)


def test_a_speed_that_fades_for_longer_than_a_flare_is_no_soft_landing():
    fading = np.where(T < 100, -4, -4 * np.exp((100 - T) / 2))
    flight, _ = imported(flysight(HEIGHTS, fading, 0 * T))
    assert (flight.outcome, flight.duration) == ("CRASHED", approx(100, abs=1))


def test_a_flare_is_a_soft_landing():
    stages = (98, -4, -4), (2, -4, -0.8), (200, 0, 0)
    flight, _ = imported(flysight(*flown(700, *stages, step=0.2)[1:], 0 * T))
    assert (flight.outcome, flight.duration) == ("LANDED", approx(100, abs=0.4))


def test_a_receivers_first_readings_do_not_hide_that_it_is_back_at_its_launch(result):
    stages = (30, 0, 0), (100, 5, 5), (122, -4, -4), (6, -4, 0), (42, 0, 0)
    heights = flown(30, *stages, step=0.2)[1] - 60 * np.exp(-T)
    assert result(table(t=T, alt=heights + 2 * (T > 100) + noise(0.02)))[1][0] == "LANDED"


HOP = (3, 0, 0), (4, 0.5, 0.5), (3, 0, 0)


def test_a_craft_that_stays_armed_on_the_ground_is_not_taken_to_hover(result):
    t, heights, speeds = flown(0, *HOP, (3.9, -0.5, -0.5), (5, 0, 0))
    assert result(table(t=t, alt=heights, vy=speeds, landed=0 * t)) == ("asks", ("LANDED", -0.5))


def test_an_estimator_that_sinks_on_after_its_stop_does_not_soften_it(result):
    t, heights, speeds = flown(0, *HOP, (4, -0.5, -0.5), (2, -0.14, 0), (3, 0, 0))
    noise = np.random.default_rng(0).normal(0, 1e-3, len(t))
    path = table(t=t, alt=heights, vy=speeds + noise, landed=1 * (t > 17))
    assert result(path) == ("knows", ("LANDED", -0.5))


def test_an_estimator_that_overshoots_a_pad_above_the_sea_is_a_question(result):
    t, heights, _ = flown(412, *HOP, (4.6, -0.5, -0.5))
    assert result(table(t=t, alt=heights)) == ("asks", ("LANDED", -0.5))


def test_a_rebound_just_before_the_end_is_a_question_however_the_height_has_drifted(result):
    t, heights, speeds = flown(0, (10, 0.6, 0.6), (5, -0.5, -0.5), (1, 1.6, 0))
    noise = np.random.default_rng(0).normal(0, 0.003, len(t))
    assert result(table(t=t, alt=heights.round(1), vy=speeds + noise)) == ("asks", ("LANDED", -0.5))


def test_a_large_crafts_centre_ends_well_above_the_terrain(result):
    t, heights, _ = flown(5031.8, (100, -97, -3), (10, -3, -3), step=0.2)
    path = table(TimeSinceMark=t, AltitudeASL=heights + 3400 - 6 * t, AltitudeTrue=heights)
    assert result(path) == ("asks", ("CRASHED", -3))


def test_a_row_of_units_may_have_a_comma_too_many():
    rows = "".join(f"{t},{h},0,0,{-v},9\n" for t, h, v in zip(T, HEIGHTS, SPEEDS, strict=True))
    path = write("log.csv", "time,hMSL,velN,velE,velD,numSV\n,(m),(m/s),(m/s),(m/s),,\n" + rows)
    assert imported(path)[0].touchdown["vy"] == approx(-4)


def test_a_drift_at_rest_does_not_smooth_a_last_fall_away():
    stages = (10, 0, 0), (10, 2, 2), (7, -2, -2), (0.92, -2, -11.04), (40, 0, 0)
    t, heights, _ = flown(0, *stages, step=0.05)
    drift = -0.4 * np.clip(t / 28, 0, 1) - np.clip((t - 40) / 10, 0, 1)
    flight, _ = imported(table(t=t, alt=heights + drift + noise(0.15)[: len(t)]))
    assert flight.touchdown["vy"] == approx(-11, abs=2)


def test_no_craft_hovers_2_cm_up():
    t, heights, _ = flown(4.02, (6, -1.2, -0.1), (2, -0.1, 0), (4, 0, 0))
    assert imported(table(t=t, alt=heights))[0].outcome == "LANDED"


@pytest.mark.parametrize("flagged", [True, False])
def test_a_land_detector_that_flickers_on_the_pad_hides_no_crash(result, flagged):
    t, heights, speeds = flown(0, (10, 0, 0), (6, 2, 2), (4, -3, -3), (4, 0, 0))
    landed = (t < 5) | ((t > 7) & (t < 9)) | ((t > 22) & flagged)
    path = table(t=t, alt=heights - 1e-4 * np.minimum(t, 8), vy=speeds, landed=1 * landed)
    assert result(path)[1] == ("CRASHED", -3)


def test_a_late_flag_of_a_soft_hop_hides_no_later_crash(result):
    stages = *HOP, (4, -0.5, -0.5), (4, 0, 0), (6, 2, 2), (4, -3, -3), (4, 0, 0)
    t, heights, _ = flown(0, *stages)
    landed = (t < 3) | ((t > 16) & (t < 18)) | (t > 30)
    assert result(table(t=t, alt=heights, landed=1 * landed)) == ("knows", ("CRASHED", -3))


@pytest.mark.parametrize("drift", [-1.5, -0.5, 0.5])
@pytest.mark.parametrize("sink", [1.5, 3])
def test_a_filtered_speeds_stop_counts_however_the_height_wanders_on(result, sink, drift):
    t, heights, speeds = flown(0, (3, 0, 0), (6, 2, 2), (12 / sink, -sink, -sink), (7, 0, 0))
    since = np.maximum(t - 9 - 12 / sink, 0)
    speeds = np.where(since > 0, -sink * np.exp(-since / 0.1), speeds)
    speeds[round(90 + 120 / sink)] = -sink
    heights = heights + drift * (np.minimum(t / 9, 1) / 2 + 0.5 * (1 - np.exp(-since / 2)))
    heights += 0.6 * (drift < 0) * np.minimum(t / 9, 1) + noise(0.015)[: len(t)]
    path = table(t=t, alt=heights, vy=speeds + noise(0.01, 1)[: len(t)])
    assert result(path)[1] == ("LANDED" if sink < 2 else "CRASHED", -sink)


def test_a_first_hover_that_the_craft_passes_through_is_no_pad(result):
    t = np.arange(0, 73, 0.1)
    heights = 1.1 + 0.35 * np.sin(np.clip(t - 5, 0, 62.83) / 5)
    assert result(table(t=t, alt=heights))[1] == ("STOPPED", None)


def test_a_bobbing_end_of_a_very_high_descent_is_a_question(result):
    t, heights, _ = flown(10025, (100, -199.8, -0.2), (122, -0.2, -0.2))
    bobbing = 0.05 * np.sin(8 * (t - t[-1] + 0.2)) * (t > 150)
    assert result(table(t=t, alt=heights + bobbing))[1][0] == "LANDED"


def test_a_late_flag_of_a_crash_on_a_roof_counts_beside_a_later_soft_landing(result):
    stages = (3, 0, 0), (8, 2, 2), (4, -3, -3), (5, 0, 0), (2, 1, 1), (6, -1, -1), (4, 0, 0)
    t, heights, speeds = flown(0, *stages)
    landed = (t < 3) | ((t > 17.5) & (t < 20)) | (t > 30)
    assert result(table(t=t, alt=heights, vy=speeds, landed=1 * landed))[1] == ("CRASHED", -3)


def test_an_estimate_that_freezes_after_the_apogee_is_no_impact(result):
    t, heights, _ = flown(0, (3, 0, 0), (30, 300, 0), (3, 0, -30), (10, 0, 0))
    assert result(table(t=t, alt=heights)) == ("asks", ("STOPPED", None))


def test_an_estimator_whose_speed_only_halves_at_the_contact(result):
    t, heights, speeds = flown(0.12, *HOP, (4, -0.5, -0.5), (2, -0.27, -0.25))
    noise = np.random.default_rng(0).normal(0, 1e-3, len(t))
    assert result(table(t=t, alt=heights, vy=speeds + noise)) == ("knows", ("LANDED", -0.5))


def test_level_flight_in_the_jump_plane_is_no_rest():
    _, heights, speeds = flown(
        1500, (270, 2, 2), (6, -1.5, -1.5), (3, -1.5, 0), (21, 0, 0), step=0.2
    )
    assert imported(flysight(heights, speeds, 45 + 0 * T))[0].outcome == "STOPPED"
