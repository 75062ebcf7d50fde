"""How a log ends: between coarse rows, in the air, behind a filter, or on a brief stay."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.telemetry.glitches import find_glitches
from lander_cli.telemetry.noise import noise_of
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, rocket, table

T, SOFT, SINK = flown(40.7, (7, -7, -1.2), (10, -1.2, -1.2), (4, 0, 0))


@pytest.mark.parametrize("seed", range(24))
def test_a_moving_average_of_an_impact_does_not_pass(seed):
    random = np.random.default_rng(seed)
    rate, speed = random.choice([5, 10, 20, 50]), random.uniform(3, 9)
    t, rows = np.arange(0, 30, 1 / rate), max(3, int(random.uniform(0.4, 2.5) * rate))
    read = np.maximum(speed * (17.3 - t), 0) + random.normal(0, [0, 0.05, 0.3][seed % 3], len(t))
    mean = np.convolve(read, np.ones(rows) / rows, "valid")
    try:
        flight, _ = imported(table(t=t[: len(mean)].round(3), alt=mean.round(3)))
    except lander.LanderError as error:
        assert "(1) --touchdown-at" in str(error) and "gives CRASHED" in str(error)
    else:
        assert not flight.passed


def test_a_burn_after_a_free_fall_is_no_moving_average(result):
    t, heights, _ = flown(40.5, (6, 0, -9), (2.7, -9, -1), (3, 0, 0), step=0.02)
    assert result(table(t=t, alt=heights)) == ("knows", ("LANDED", -1))


def test_a_speed_that_brakes_on_after_the_height_reads_0(result):
    t, heights, speeds = flown(1251.5, (24.5, -100, -2), (2, -2, 0), (9, 0, 0), step=0.1)
    how, (outcome, _) = result(table(t=t, alt_m=np.maximum(heights - 60, 0), vy=speeds))
    assert (how, outcome) == ("asks", "LANDED")


def test_a_brief_stay_far_above_the_launch_is_a_question(result):
    stages = (3, 0, 0), (12, 150, 0), (3, 0, -25), (20, -25, -25), (2.5, 0, 0)
    t, heights, _ = flown(0, *stages, step=0.05)
    assert result(table(t=t, alt_m=heights)) == ("asks", ("STOPPED", None))


def test_a_fast_fall_that_ends_under_half_a_second_up_is_a_question(result):
    t = np.arange(200) / 20
    assert result(table(t=t, alt_m=2 + 5 * (t[-1] - t))) == ("asks", ("CRASHED", -5))


def test_a_touchdown_beyond_the_end_is_asked_if_a_burn_could_change_its_verdict(result):
    t = np.arange(60) / 5
    assert result(table(t=t, alt_m=0.4 + 2.3 * (t[-1] - t))) == ("asks", ("CRASHED", -2.3))


def test_a_burn_between_coarse_rows_leaves_the_outcome_uncertain(cli):
    t = np.arange(14.0)
    heights = np.maximum(2.1 * (9.9 - t), 0) + np.random.default_rng(1).normal(0, 0.15, len(t))
    run = cli("import", table(t=t, alt=heights.round(2)), "-o", "f.parquet")
    assert "(uncertain)" in run.out and lander.load("f.parquet").passed is None


def test_a_height_that_settles_after_the_speed_has_stopped(result):
    t, heights, speeds = flown(15.2, (5, -3, -3), (4, 0, 0))
    settling = heights - 0.2 * np.clip((t - 5) / 1.5, 0, 1)
    assert result(table(t=t, alt=settling.round(4), vy=speeds)) == ("knows", ("CRASHED", -3))


def test_messages_with_no_time_are_left_out():
    lines = [f"{t},{h},\n" for t, h in zip(T, SOFT, strict=True)]
    lines[50:50] = [",,legs out\n", ",,radar on\n"]
    flight, _ = imported(write("log.csv", "t,alt,message\n" + "".join(lines)))
    assert flight.touchdown["vy"] == approx(-1.2) and flight.duration == approx(17)
    assert "2 rows with no time left out" in notes(flight)


def test_a_reading_with_no_time_is_an_error():
    with pytest.raises(lander.LanderError, match="line 3"):
        imported(write("log.csv", "t,alt\n0,9\n,8\n2,7\n3,6\n"))


def test_a_spike_of_acceleration_keeps_its_row_among_messages(cli):
    t, heights, _ = flown(57.2, (10, -5, -5), (2, -5, -1), (1.2, -1, -1), (4, 0, 0))
    rows = [f"{a},{h},{9.81 + 25 * (a == 10.1)},\n" for a, h in zip(t, heights, strict=True)]
    rows[5:5] = [",,,waiting\n"] * 30
    run = cli("import", write("log.csv", "t,alt,acc_z,note\n" + "".join(rows)), "-o", "f.parquet")
    assert "an acceleration spikes at 10.1" in run.err


def test_a_range_finder_is_the_height_beside_axes_that_stand_still(result):
    path = table(t=T, x=0 * T, y=0 * T, z=0 * T, lidar=SOFT)
    assert result(path) == ("knows", ("LANDED", -1.2))


def test_coarse_rows_do_not_show_that_a_slow_descent_eases_into_a_hover(result):
    t = np.arange(45.0)
    path = table(t=t, alt=(412 + np.maximum(0.47 * (39.02 - t), 0)).round(2))
    assert result(path) == ("asks", ("LANDED", -0.47))


def test_a_slow_descent_to_ground_below_0_is_not_taken_for_noise():
    t, heights, speeds = flown(20, (6, -5, -0.5), (13, -0.5, -0.5), (0.5, 0, 0))
    read = heights + np.random.default_rng(2).normal(0, 0.1, len(t))
    with pytest.raises(lander.LanderError, match=r"gives LANDED at 1[89]"):
        imported(table(t=t, alt=read.round(1), vy=speeds))


def test_a_pulse_in_a_barometer_on_the_ground_is_no_second_flight(result):
    t, heights = rocket(rate=100)
    pulse = 20 * np.maximum(1 - ((t - 70) / 0.12) ** 2, 0)
    assert result(table(t=t, alt_m=heights + pulse)) == ("knows", ("CRASHED", -8))


def test_a_parachute_that_opens_low_is_no_impact(result):
    t, heights, _ = flown(175.1, (5, -28, -28), (0.1, -28, -2.7), (12.5, -2.7, -2.7), step=0.05)
    path = table(t=t, alt_m=heights, acc_z=253 * ((t > 5) & (t <= 5.1)))
    assert result(path) == ("knows", ("CRASHED", -2.7))


@pytest.mark.parametrize("seed", range(6))
def test_a_sideways_speed_is_not_extrapolated_from_the_jitter_of_three_rows(seed):
    t, heights, _ = flown(2, (5, -0.4, -0.4), (2, 0, 0), step=0.01)
    noise = np.random.default_rng(seed).normal(0, 1, (2, len(t)))
    flight, _ = imported(table(t=t, alt=heights + noise[0] / 50, x=0.5 * t + noise[1] / 10_000))
    assert flight.touchdown["vx"] == approx(0.5, abs=0.1)


def test_a_start_below_the_ground_where_the_path_ends():
    t = np.arange(20.0)
    path = table(t=t, x=t / 20, y=np.minimum(0.03 + t / 10, 1), angle=np.maximum(8 - t, 0))
    assert imported(path, map={"y": "y"})[0].outcome == "STOPPED"


def test_a_range_in_whole_numbers_is_offered_in_centimetres(result):
    t, heights, _ = flown(0.1, (2, 0, 0), (4, 0.5, 0.5), (9, 0, 0), (4, -0.5, -0.5), (3, 0, 0))
    path = table(t=t, x=0 * t, y=0 * t, tof=(100 * heights).round())
    assert result(path) == ("asks", ("LANDED", -0.5))


def test_a_leap_at_the_launch_does_not_make_the_wait_on_the_pad_an_episode():
    t = np.arange(300) / 10
    heights = np.where(t < 5, 0, np.maximum(8 * (25 - t), 0))
    heights = heights + np.random.default_rng(0).normal(0, 0.02, len(t))
    assert find_glitches(t, heights, noise_of(t, heights)).seams == []


def test_only_an_outcome_that_hangs_on_an_uncertain_limit_is_called_likelier():
    t, heights = rocket()
    _, warned = imported(table(t=t, alt_m=heights, x=t + heights - rocket(seed=1)[1]))
    assert "max_horizontal_speed is not judged" in warned and "likelier" not in warned


@pytest.mark.parametrize("header", ["eulerAngles.z", "transform.localEulerAngles.z"])
def test_a_tilt_in_euler_angles_does_not_pass_unseen(result, header):
    path = table(t=T, x=0 * T, y=SOFT, **{header: 0 * T + 332.5})
    assert result(path) == ("knows", ("CRASHED", -1.2))


@pytest.mark.parametrize(("step", "noise"), [(0.02, 0.02), (0.1, 0.01)])
@pytest.mark.parametrize("logs_speed", [False, True])
def test_a_fall_through_the_level_of_a_later_landing_is_a_question(result, step, noise, logs_speed):
    stages = (4, -8, -8), (2, -8, 0), (2, 0, 10), (2, 10, 0), (1, 0, -1), (3.5, -1, -1), (3, 0, 0)
    t, heights, speeds = flown(24, *stages, step=step)
    read = heights + np.random.default_rng(0).normal(0, noise, len(t))
    path = table(t=t, alt=read.round(3), **({"vy": speeds} if logs_speed else {}))
    assert result(path) == ("asks", ("CRASHED", -8))


def test_an_x_that_rises_and_falls_with_the_height_is_a_question(result):
    t, heights, speeds = flown(
        0, (2, 0, 0), (4, 9.75, 0), (2, 0, -1.5), (12, -1.5, -1.5), (3, 0, 0)
    )
    path = table(t=t, alt=heights, KF_PosX=heights, KF_VelX=speeds)
    assert result(path) == ("asks", ("LANDED", -1.5))


def test_a_fast_pass_into_a_valley_is_settled_by_the_second_answer():
    t, heights, _ = flown(9, (5, -3, -3), (3, -3, 3), (6, 3, 3), (10, -1.2, -1.2), (4, 0, 0))
    with pytest.raises(lander.LanderError, match=r"\(2\) .* gives LANDED at 24 s, with vy -1.2"):
        imported(table(t=t, alt=heights))


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_the_uncertainty_covers_a_swing_that_an_engine_makes(share):
    """The engine is off for 0.25 s and on for as long, so the craft sinks at 0 to 2.45 m/s."""
    cycle, last = [(0.25, 0, -2.45), (0.25, -2.45, 0)], 2.45 * share
    start = 30 * 0.6125 + last**2 / 19.6
    t, heights, _ = flown(start, *cycle * 30, (share / 4, 0, -last), (2, 0, 0), step=0.02)
    flight, _ = imported(table(t=t, alt=heights))
    assert abs(flight.touchdown["vy"] + last) <= flight.origin.uncertainty["vy"]
