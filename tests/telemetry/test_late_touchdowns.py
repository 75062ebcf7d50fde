"""A craft that settles, drifts or is flagged after its contact has the speed of that contact."""

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.telemetry.instruments import logged
from tests.telemetry.logs import flown, imported, table

HOP = (3, 0, 0), (1, 0, 2), (2, 2, 2), (1, 2, 0), (4, 0, 0)  # to 6 m, by 11 s


def noise(like, size, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(like))


def on_legs(speed, rate=50):
    """A steady descent for 5 s, and then critically damped legs that take the weight in 1.5 s."""
    t = np.arange(0, 9, 1 / rate)
    since = np.maximum(t - 5, 0)
    stroke = speed * since * np.exp(-20 * since) + 0.05 * np.minimum(since / 1.5, 1)
    return t, (np.maximum(speed * (5 - t), 0) - stroke + 0.05).round(5)


@pytest.mark.parametrize("rest", [0, 1.2])
@pytest.mark.parametrize(("speed", "outcome"), [(0.75, "LANDED"), (3.2, "CRASHED")])
def test_legs_that_settle_hide_no_contact(result, rest, speed, outcome):
    t, heights = on_legs(speed)
    assert result(table(t=t, altitude=heights + rest))[1] == (outcome, -speed)


def test_a_throttle_that_opens_shows_that_it_is_the_engine_which_brakes():
    t, heights, _ = flown(5.4, (5, -1, -1), (0.3, -1, 0), (1, 0, 0), (1, -0.25, -0.25), (2, 0, 0))
    flight, _ = imported(table(t=t, altitude=heights, throttle=0.4 + 0.4 * (abs(t - 5.15) < 0.2)))
    assert flight.touchdown["vy"] == approx(-0.25, abs=0.01)


@pytest.mark.parametrize(("speed", "bias"), [(6.0, 0.7), (0.5, 0.1)])
def test_a_jolt_in_a_biased_speed_comes_before_a_late_flag(speed, bias):
    t, heights, speeds = flown(2, *HOP, (13 / speed / 2, -speed, -speed), (1.7, -0.1, -0.1))
    contact = 11 + 6.5 / speed
    speeds = np.where(t > contact, -bias, speeds) + noise(t, 0.01)
    landed = (t < 3) | (t > contact + 1.55)
    flight, _ = imported(table(t=t, alt=heights, vz=speeds, landed=landed * 1, roll=30 + 0 * t))
    assert (flight.duration, flight.touchdown["vy"]) == approx((contact, -speed), abs=0.15)


def test_a_jolt_after_which_the_height_sinks_on_is_a_question(result):
    t, heights, speeds = flown(5, *HOP, (10, -0.55, -0.55), (3.5, -0.1, -0.3))
    path = table(t=t, alt=heights, vz=speeds + noise(t, 0.005))
    assert result(path) == ("asks", ("LANDED", -0.55))


def test_a_receiver_that_drifts_down_to_its_take_off_level(result):
    stages = *HOP, (9, -0.65, -0.65), (11, -0.014, -0.014)
    t, heights, speeds = flown(488, *stages, step=0.2)
    wander = 0.03 * np.sin(1.5 * t) * (t > 20) * (t < 29)
    path = table(t=t, alt_msl=heights + wander, vel_d=noise(t, 0.005) - speeds)
    assert result(path)[1] == ("LANDED", -0.65)


def test_a_low_hover_by_a_range_finder_alone(result, cli):
    t = np.arange(0, 15, 0.04)
    speeds = np.where(t < 2, -2, -2 * np.exp((2 - t) / 0.8))
    heights = 0.4 + np.where(t < 2, 5.6 - 2 * t, -0.8 * speeds)
    path = table(t=t, lidar_m=heights + noise(t, 0.01), vz=speeds + noise(t, 0.03, 1))
    assert result(path)[1] == ("STOPPED", None)
    flight, warnings = imported(path, offset={"altitude": 0})
    assert (flight.arrays["altitude"][0], warnings) == (approx(6, abs=0.05), "")


def test_a_hover_before_the_motors_stop_is_no_ground(cli):
    hop = (2, 0, 0), (2, 0.25, 0.25), (5, 0, 0), (1.4, -0.25, -0.25), (0.4, -0.25, 0), (0.6, 0, 0)
    t, heights, speeds = flown(0.015, *hop, (0.12, 0, -1.18), step=0.01)
    path = table(t=t, z=heights + noise(t, 5e-4), vz=speeds + noise(t, 0.005, 1))
    run = cli("import", path, "-o", "f.parquet")
    assert "at 11.5" in run.err or "after 11.5" in run.out


def test_a_simulations_slow_descent_is_no_rest():
    t, heights, speeds = flown(600, (40, -24, -0.12), (60, -0.12, -0.12))
    assert imported(table(t=t, alt=heights, vy=speeds))[0].outcome == "STOPPED"


def test_a_barometer_that_settles_in_two_stages_is_a_question(result):
    t = np.arange(0.0, 140)
    left = np.maximum(t - 100, 0)
    heights = 3 * np.maximum(100 - t, 0) + np.exp(-left) + 3 * np.exp(-left / 2.5) - 0.3
    assert result(table(t=t, alt_m=heights.round(3))) == ("asks", ("CRASHED", -3))


def test_a_clean_flare_into_a_steady_descent_is_no_swing_and_no_filter(result):
    t = np.arange(0, 8, 0.05)
    heights = np.maximum(0.5 * (6 - t) + 9 * np.exp(-((np.minimum(t, 6) / 1.5) ** 2)), 0)
    assert result(table(t=t, y=heights.round(4))) == ("knows", ("LANDED", -0.5))


def filtered(t, values, seconds):
    share, result = 1 - np.exp(-(t[1] - t[0]) / seconds), [values[0]]
    for value in values[1:]:
        result.append(result[-1] + share * (value - result[-1]))
    return np.array(result)


@pytest.mark.parametrize("speed", [0.9, 3.0])
def test_a_variometer_that_lags_gives_the_speed_before_it_fades(speed):
    stages = (3, -speed - 1, -speed - 1), (3.95, -speed, -speed), (5, 0, 0)
    t, heights, speeds = flown(6.95 * speed + 3, *stages, step=0.2)
    vario = (filtered(t, speeds, 0.3) + noise(t, 0.04)).round(1)
    flight, _ = imported(table(t=t, alt=(heights + noise(t, 0.12, 1)).round(1), vs=vario))
    assert flight.touchdown["vy"] == approx(-speed, abs=0.15)


def test_the_uncertainty_covers_what_a_filter_hides_of_a_last_drop():
    t, heights, speeds = flown(
        0.85 + 1.2, (4, -0.5, -0.5), (0.1, -0.5, -1.48), (2, 0, 0), step=0.01
    )
    heights, speeds = (filtered(t, each, 0.05) for each in (heights - heights[-1], speeds))
    flight, _ = imported(table(t=t, z=heights + noise(t, 0.002), vz=speeds + noise(t, 0.005, 1)))
    assert 0.2 < 1.48 + flight.touchdown["vy"] < flight.origin.uncertainty["vy"] < 0.8


def test_a_stated_touchdown_at_rest_above_0_makes_no_speed_of_that_height():
    t = np.arange(0, 3, 0.01)
    flight, _ = imported(table(t=t, alt=0.2 + (t - 2) ** 2), touchdown_at=2.02)
    assert abs(flight.touchdown["vy"]) < 0.05


def test_a_climb_that_swings_into_a_hover_has_no_touchdown(result):
    t, heights, speeds = flown(0, (9, 0, 0), (3, 0, 2), (2, 2, 0), (1, -0.1, 0), (4, 0, 0))
    assert result(table(t=t, alt=heights, vy=speeds)) == ("knows", ("STOPPED", None))


def test_a_speed_along_z_with_no_height_is_asked_for_its_sign(cli):
    t, _, speeds = flown(0, *HOP)
    path = table(t=t, vx=0 * t, vy=0 * t, vz=-speeds, landed=0 * t)
    start = "import", path, "-o", "f.parquet", "--offset", "altitude=1"
    assert "(1) --scale vy=-1 gives STOPPED" in cli(*start).err
    assert "the craft flies on" in cli(*start, "--scale", "vy=1").err


def test_advice_to_lift_the_ground_counts_from_the_offset_that_was_given(cli):
    t = np.arange(0, 15, 0.04)
    path = table(t=t, alt=100.3 + 1.5 * np.exp(-t) + noise(t, 0.005) - 0.002 * t)
    run = cli("import", path, "-o", "f.parquet", "--offset", "altitude=-100.28")
    assert "--offset altitude=-98." in run.err


def test_a_jolt_that_takes_a_third_of_a_fast_fall_is_the_impact():
    stages = (4, -0.2, -0.2), (0.34, -0.2, -3.5), (0.02, -2.3, -2.3), (0.3, -0.3, 0.5)
    t, heights, speeds = flown(1.47, *stages, step=0.01)
    speeds = np.where(t > 4.345, -2.3, speeds)  # the estimator misses most of the impact
    flight, _ = imported(table(t=t, z=heights, vz=speeds + noise(t, 0.003)))
    assert flight.touchdown["vy"] == approx(-3.5, abs=0.15)


def test_a_flare_that_is_cut_short_before_the_estimate_drifts_through_0(result):
    hop = (3, 0, 0), (2, 0.5, 0.5), (5, 0, 0), (0.5, 0, -1.2), (0.7, -1.2, -0.8)
    t, heights, _ = flown(0.05, *hop, (0.3, 0.1, -0.1), (2, -0.17, -0.16), step=0.01)
    flight_speed = result(table(t=t, z=heights))[1][1]
    assert flight_speed == -0.82


def test_legs_that_begin_to_brake_on_the_last_row_of_a_burn():
    t, heights, speeds = flown(65, (5, -24.4, -2.4), (0.15, -2, 0), (3, 0, 0), step=0.1)
    flight, _ = imported(table(t=t, alt=(heights - heights[-1]).round(3), vy=speeds))
    assert flight.outcome == "CRASHED"


@pytest.mark.parametrize(("hit", "kept"), [(4.85, 0.71), (2.62, 0.6)])
def test_a_ball_that_bounces_to_its_rest_in_a_video(result, hit, kept):
    t, heights, speed, start = np.arange(0, 4, 1 / 30), np.zeros(120), hit, -hit / 9.81
    while speed > 0.1:
        heights = np.maximum(heights, speed * (t - start) - 9.81 * (t - start) ** 2 / 2)
        start, speed = start + 2 * speed / 9.81, kept * speed
    result(table(t=t, y=(heights + 0.033 + noise(t, 0.001)).round(3)))
    flight = lander.load("f.parquet")
    assert (flight.outcome, flight.duration) == ("CRASHED", approx(hit / 9.81, abs=0.04))
    assert flight.touchdown["vy"] == approx(-hit, abs=flight.origin.uncertainty["vy"])
    assert flight.origin.uncertainty["vy"] < 0.4 * hit


def test_a_barometers_dip_in_the_wash_of_rotors_widens_the_uncertainty():
    t, heights, _ = flown(0, *HOP, (6 / 0.7, -0.7, -0.7), (5, 0, 0), step=0.05)
    wash = 0.9 * np.clip(1 - heights / 1.2, 0, 1) * np.exp(-np.maximum(t - 19.57, 0) / 0.2)
    flight, _ = imported(table(t=t, alt=heights - wash * (t > 11) + noise(t, 0.08)))
    assert flight.touchdown["vy"] == approx(-0.7, abs=flight.origin.uncertainty["vy"])


def test_a_corner_touches_first_under_an_engine_that_fires_on_every_other_step():
    stages = (5, -1.3, -1.3), (0.27, -0.6, -0.94), (0.1, 0.1, -0.05), (9, 0, 0)
    t, _, speeds = flown(0, *stages, step=1 / 60)
    speeds += 0.0125 * (-1.0) ** np.arange(len(t)) * (t < 5)
    heights = 0.618 + (np.cumsum(speeds) - speeds.sum()) / 60
    angle = np.interp(t, [4.99, 5.26], [14, 0])
    flight, _ = imported(table(t=t, y=heights.round(4), vy=speeds.round(4), angle_deg=angle))
    assert (flight.reasons, flight.touchdown["angle"]) == (("max_tilt",), 14)


def test_a_program_that_snaps_the_craft_to_the_ground(result):
    t = np.arange(40.0)
    heights = 6.46 + 1.85 * (38 - t)
    assert result(table(t=t, alt=heights * (heights > 5))) == ("asks", ("LANDED", -1.85))


def test_a_small_drone_that_skids_a_little_below_its_pad(result):
    stages = (2, 0, 0), (2, 0.25, 0.25), (5, 0, 0), (2.5, -0.2, -0.2), (0.5, 0, 0)
    skid = (0.2, -0.15, -0.15), (0.3, 0.2, 0.2), (0.3, -0.09, -0.09)
    t, heights, _ = flown(0.03, *stages, *skid, step=0.01)
    assert result(table(t=t, z=heights))[1] == ("LANDED", -0.2)


@pytest.mark.parametrize("seed", [10228, 11076, 11535])
def test_the_burn_before_a_jolt_is_no_part_of_it(seed):
    case = logged(seed)
    flight, _ = imported(table(**case.columns))
    assert flight.touchdown["vy"] == approx(case.vy, abs=0.1)


def test_a_speed_along_a_tilted_bodys_axis_does_not_soften_the_fall():
    t, heights, speeds = flown(11, (1.6, 0, -15.7), step=0.01)
    flight, _ = imported(table(t=t[:151], z=heights[:151], vz=(speeds * np.cos(0.38 * t))[:151]))
    assert flight.touchdown["vy"] == approx(-((2 * 9.8125 * 11) ** 0.5), abs=0.1)


@pytest.mark.parametrize("axis", ["roll_deg", "pitch_deg"])
def test_a_tilt_that_counts_to_360_is_taken_before_the_ground_rights_it(axis):
    t = np.arange(0, 8, 1 / 30)
    tilt = -11.5 * np.exp(-np.maximum(t - 5.475, 0) / 0.07) % 360
    flight, _ = imported(table(t=t, y=np.maximum(1.2 * (5.475 - t), 0), **{axis: tilt}))
    assert (flight.reasons, abs(flight.touchdown["angle"])) == (("max_tilt",), approx(11.5))


def test_a_filtered_impact_after_a_burn_is_offered_at_its_own_time(cli):
    t, heights, speeds = flown(16.9, (2.4, -5, -5), (1.28, -5, -2.6), (4, 0, 0), step=0.05)
    heights, speeds = (filtered(t, each, 0.15) for each in (heights - heights[-1], speeds))
    run = cli("import", table(t=t, kf_alt=heights, kf_vel=speeds), "-o", "f.parquet")
    assert "CRASHED at 3.6" in run.err or "CRASHED (max_vertical_speed) after 3.7" in run.out


@pytest.mark.parametrize("option", ["--offset=altitude=40", "--touchdown-at=10"])
def test_a_lone_speed_that_counts_downwards_does_not_land_at_the_top(cli, option):
    t, _, speeds = flown(40, (10, -4, -4), (2, 0, 0))
    path = table(t=t, vy=-speeds, landed=1 * (t >= 10))
    assert "--scale vy=-1" in cli("import", path, "-o", "f.parquet", option).err
    assert "CRASHED" in cli("import", path, "-o", "f.parquet", option, "--scale=vy=-1").out


def test_a_hop_onto_a_ledge_is_no_climb_into_a_hover(cli):
    t, heights, _ = flown(0, (3, 0, 0), (3, 1, 1), (1, 0, 0), (0.2, -1, -1), (4, 0, 0), step=0.02)
    run = cli("import", table(t=t, alt=heights), "-o", "f.parquet")
    assert run.status == 2 and "gives LANDED at 7.2 s, with vy -1 m/s" in run.err


@pytest.mark.parametrize(
    ("step", "speed", "seconds"), [(1, 0.3, 5.1), (1, 0.5, 6.9), (0.2, 0.14, 10.1)]
)
@pytest.mark.parametrize("start", [600, 14_000])
def test_a_slow_end_after_hard_braking_is_no_rest(start, step, speed, seconds):
    cruise = (start - speed * seconds - (20 + speed) * 3) / 20
    stages = (cruise, -20, -20), (6, -20, -speed), (seconds + step, -speed, -speed)
    t, heights, speeds = flown(start, *stages, step=step)
    flight, _ = imported(table(t=t, alt=heights.round(2), vy=speeds.round(2)))
    assert flight.duration == pytest.approx(cruise + 6 + seconds, abs=0.1)
    assert not any("counts from" in note for note in flight.origin.notes)


def test_a_speed_that_is_kept_on_the_first_row_on_the_ground_does_not_delay_the_touchdown():
    t, heights, _ = flown(56.2, (26, -2.83, -2.83), step=1)
    speeds = np.where(t <= 20, -2.8, 0)
    flight, _ = imported(table(t=t, alt=heights.clip(0).round(1), vy=speeds))
    assert (flight.duration, flight.touchdown["vy"]) == pytest.approx((19.9, -2.8), abs=0.11)


def test_a_speed_that_fades_to_the_ground_with_the_height_is_no_drift(result):
    t, heights, speeds = flown(
        595.2, (100, -10, -1), (60, -1, -0.4), (16, -0.4, 0), (9, 0, 0), step=1
    )
    path = table(t=t, alt=heights.round(1), vy=speeds.round(2))
    assert result(path)[0] == "knows"
    assert imported(path)[0].duration == approx(175, abs=1.5)


@pytest.mark.parametrize("logs_vy", [False, True])
def test_a_steady_descent_lands_within_the_long_step_that_ends_at_0(logs_vy):
    t = np.arange(0, 6, 0.5)
    heights = (6.15 - 1.5 * t).clip(0).round(3)
    speeds = {"vy": np.where(t < 4.6, -1.5, 0)} if logs_vy else {}
    flight, _ = imported(table(t=t, alt=heights, **speeds))
    assert (flight.duration, flight.touchdown["vy"]) == approx((4.1, -1.5))


def test_pulling_out_of_a_dive_into_a_low_hover_is_no_impact():
    dive = (2, 0, 0), (1, 0, -1.6), (0.25, -1.6, 0), (5, 0, 0), (5, -0.08, -0.08), (3, 0, 0)
    t, heights, speeds = flown(1.4, *dive, step=0.02)
    speeds = speeds + np.random.default_rng(3).normal(0, 0.01, len(t))
    flight, _ = imported(table(t=t, alt=heights, vy=speeds.round(3), throttle=0.5 * (t < 13.3)))
    assert (flight.duration, flight.touchdown["vy"]) == approx((13.25, -0.08), abs=0.1)
