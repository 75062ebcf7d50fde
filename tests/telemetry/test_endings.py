"""How a log ends: between coarse rows, in the air, behind a filter, or on a brief stay."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, table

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
