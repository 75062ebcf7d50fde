"""A sensor's repeats and dropouts make neither a touchdown nor its speed."""

import numpy as np
import pytest
from pytest import approx

from lander_cli import LanderError
from tests.telemetry.logs import flown, imported, notes, table


def held(values, rows):
    return values[np.arange(len(values)) // rows * rows]


@pytest.mark.parametrize("rows", [2, 5, 10])
@pytest.mark.parametrize("speed", [1.2, 3.0])
def test_rows_that_repeat_a_slower_sensor_give_the_true_speed(rows, speed):
    t, heights, _ = flown(
        20 + 12.03 * speed, (5, -8 + speed, -speed), (12.03, -speed, -speed), (4, 0, 0), step=0.02
    )
    flight, _ = imported(table(t=t, alt=held(heights, rows).round(3)))
    assert flight.touchdown["vy"] == approx(-speed, abs=0.05)
    assert flight.duration == approx(17.03, abs=0.02 * rows)
    assert f"renewed only every {0.02 * rows:g} s" in notes(flight)


def test_rounding_is_no_slower_sensor():
    t, heights, _ = flown(12, (10, -1.2, -1.2), (4, 0, 0), step=0.02)
    assert "renewed" not in notes(imported(table(t=t, alt=heights.round(1)))[0])


@pytest.mark.parametrize("rows", [1, 5])
def test_a_receiver_that_drops_to_0_aloft_has_not_landed(result, rows):
    t, heights, _ = flown(300, (40, -5, -5), step=0.2)
    read = held(heights + np.random.default_rng(3).normal(0, 0.4, len(t)), rows) * (t < 30)
    assert result(table(t=t, gps_alt=read.round(1)))[1] == ("STOPPED", None)


def test_a_height_that_drops_out_loses_to_one_that_does_not(result):
    t, heights, _ = flown(100, (20, -5, -5), (5, 0, 0))
    gps = (heights + 300) * ((t % 7 < 5) & (t < 15))
    assert result(table(t=t, gps_alt=gps, barometer_alt=heights)) == ("knows", ("CRASHED", -5))


def test_a_crash_that_is_flagged_after_an_episodes_last_height_counts():
    t, heights, _ = flown(12, (10, -1.2, -1.2), (1, 0, 0))
    cells = [*heights[:-2], "", "", *(heights + 30)]
    rows = np.arange(len(cells))
    path = table(t=rows / 10, alt=cells, crashed=1 * (rows == len(t) - 1), episode=rows // len(t))
    assert imported(path)[0].outcome == "CRASHED"


def test_motion_capture_that_stands_still_on_a_table_is_no_sure_hover(result):
    t, heights, _ = flown(2.0, (2, -0.5, -0.5), (1, -0.5, 0), (4, 0, 0), step=0.01)
    jitter = np.random.default_rng(0).normal(0, 2e-4, len(t))
    how, (outcome, _) = result(table(t=t, z=(heights + jitter).round(5)))
    assert (how, outcome) == ("asks", "LANDED")
    assert result(table(t=t, z=heights)) == ("knows", ("STOPPED", None))


def test_a_flag_that_is_always_down_and_a_still_height_are_no_flight():
    t = np.arange(0, 20, 0.1)
    flight, _ = imported(table(t=t, alt=(0.05 * np.cos(t)).round(3), landed=1 + 0 * t))
    assert flight.touchdown is None and "never took off" in notes(flight)


def test_a_gentle_braking_before_the_last_stop_is_the_engines():
    t, heights, speeds = flown(10.95, (4, -2, -2), (2, -2, -0.95), (3, 0, 0), step=0.02)
    flight, _ = imported(table(t=t, alt=heights + 1.5, vy=speeds, landed=1 * (t > 7)))
    assert (flight.duration, flight.touchdown["vy"]) == approx((6, -0.95), abs=0.03)


def test_a_y_that_is_mostly_below_its_ground_may_be_on_a_map(result):
    t, across, _ = flown(0, (2, 0, -0.2), (20, 0, 0), (2, 0, 2), (1.2, -1.5, -1.5), (2, 0, 0))
    assert result(table(t=t, x=t / 10, y=across)) == ("asks", ("STOPPED", None))


def test_the_warning_names_the_spike_that_is_furthest_from_the_path():
    t, heights, _ = flown(400, (50, -8, -8), (3, 0, 0))
    heights[[20, 200]] += [30, -150]
    assert "line 202: altitude leaps off its path, to 90 m" in imported(table(t=t, alt=heights))[1]


@pytest.mark.parametrize("phase", np.linspace(0, 2 * np.pi, 8, endpoint=False))
def test_a_swing_that_ends_with_the_impact_is_no_failure_of_the_sensor(phase):
    t, heights, _ = flown(210, (30, -7, -7), (6, 0, 0), step=0.04)
    swing = 9 * np.sin(2.3 * t + phase) * (t < 30)
    noise = np.random.default_rng(5).normal(0, 0.2, len(t))
    flight, _ = imported(table(t=t, alt=(heights + swing + noise).round(1)))
    assert abs(flight.duration - 30) < 1.5
    assert abs(flight.touchdown["vy"] + 7) < flight.origin.uncertainty["vy"]


def test_a_receiver_that_sinks_among_buildings_and_comes_back_has_not_flown():
    stages = (200, 0, 0), (10, -3, -3), (40, -0.1, -0.1), (40, 0.85, 0.85), (5, 0, 0)
    t, heights, speeds = flown(265, *stages, step=0.2)
    path = table(time=t, hMSL=heights, velN=-speeds.clip(max=0), velE=0 * t, velD=-speeds)
    assert imported(path)[0].outcome == "STOPPED"


def test_a_flight_that_swings_about_its_first_height_has_no_ground_there():
    t = np.arange(0, 21.005, 0.02)
    heights = 2.2 + 0.75 * np.sin(np.pi * (t - 1).clip(0) / 2)
    assert imported(table(t=t, alt=heights.round(4)))[0].outcome == "STOPPED"


def test_a_horizontal_speed_may_begin_late():
    t, heights, _ = flown(8, (8, -1, -1), (1, 0, 0))
    flight, _ = imported(table(t=t, alt=heights, vx=np.where(t < 2, np.nan, 0.5)))
    assert (flight.touchdown["x"], flight.touchdown["vx"]) == pytest.approx((4, 0.5))


def test_the_uncertainty_covers_a_filtered_speed_that_fades_on_the_ground():
    within = 0
    for random in map(np.random.default_rng, range(30)):
        t, impact = np.arange(0, 22, 0.2), random.uniform(15, 16)
        heights = (impact - t).clip(0) + random.normal(0, 0.1, len(t))
        speeds = -np.exp((impact - t).clip(max=0) / 0.25) + random.normal(0, 0.08, len(t))
        flight, _ = imported(table(t=t, alt=heights.round(1), vy=speeds.round(1)))
        within += abs(flight.touchdown["vy"] + 1) <= flight.origin.uncertainty["vy"]
    assert within >= 27


def test_a_drift_of_centimetres_below_0_is_not_offered_as_a_landing():
    t = np.arange(0, 1, 0.04)
    with pytest.raises(LanderError, match="below the ground") as caught:
        imported(table(t=t, altitude=-1.2 - 0.046 * t))
    assert "LANDED" not in str(caught.value)


def test_an_estimator_that_reads_0_throughout_hides_no_sideways_speed():
    t, heights, _ = flown(8, (8, -1, -1), (1, 0, 0))
    path = table(t=t, alt=heights, v_x=0 * t, **{"stateEstimate.vx": 3.0 * (heights > 0)})
    assert imported(path)[0].reasons == ("max_horizontal_speed",)
    path = table(t=t, alt=heights, v_x=np.where(t > 0, 0, np.nan), x=3 * t.clip(max=8))
    assert imported(path)[0].reasons == ("max_horizontal_speed",)


def test_a_rocket_that_is_logged_from_just_before_its_launch_comes_back_to_its_pad(result):
    stages = (0.3, 0, 0), (2, 0, 80), (8, 80, 0), (52.7, -7.4, -7.4), (2, -7.4, 3)
    t, heights, _ = flown(0, *stages, step=0.02)
    how, (outcome, _) = result(table(t=t, **{"height (m)": heights}))
    assert how == "asks" and outcome != "STOPPED"
