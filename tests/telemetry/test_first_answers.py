"""The first answer to a question is the likeliest reading, and needless questions are not put."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from tests.support import write
from tests.telemetry.logs import flown, imported, notes, rocket, table

T, HEIGHTS, SPEEDS = flown(30, (5, 0, -6), (4, -6, -1), (1, -1, -1), (2, 0, 0))
LANDS, SPOILT = ("LANDED", -1), ("CRASHED", -1)
FOOT = 0.3048


@pytest.mark.parametrize("name", ["angle", "ori_x", "pitch"])
def test_an_angle_that_would_swing_wildly_in_radians_is_likelier_in_degrees(result, name):
    assert result(table(t=T, alt=HEIGHTS, **{name: 1.6 * np.sin(T)})) == ("asks", LANDS)


def test_an_angle_that_comes_upright_from_level_flight_is_likelier_in_radians(result):
    angles = np.interp(T, [0, 10], [1.57, 0.3])
    assert result(table(t=T, alt=HEIGHTS, theta=angles)) == ("asks", SPOILT)


def test_a_pitch_beyond_pi_to_both_sides_is_in_degrees(result):
    assert result(table(t=T, alt=HEIGHTS, pitch=4.4 * np.sin(T))) == ("knows", LANDS)


def test_the_slope_of_the_path_is_no_tilt():
    vx = np.interp(T, [0, 9], [20, 0.1])
    slopes = np.degrees(np.arctan2(SPEEDS, vx))
    flight, _ = imported(table(t=T, alt=HEIGHTS, vx=vx, vy=SPEEDS, angle=slopes))
    assert (flight.outcome, flight.touchdown["angle"]) == ("LANDED", None)


def test_a_height_is_likelier_than_a_slide_that_would_be_below_0_all_along(result):
    _, slide, _ = flown(0.01, (10, 3.2, 1.9), (1, 1.9, 0.2), (1, 0.2, 0.2))
    assert result(table(t=T, x=0 * T, y=HEIGHTS + 0.5, z=slide)) == ("asks", SPOILT)


def test_a_thermometer_in_fahrenheit_points_to_feet(result):
    path = table(t=T, alt=HEIGHTS / FOOT, **{"Temperature (F)": 50 + T / 10})
    assert result(path) == ("asks", LANDS)


def test_a_spike_near_the_apogee_does_not_hide_a_coast_in_feet(result):
    t = np.arange(0, 40, 0.05)
    heights = np.where(t < 8, 9.81 * (8 * t - t * t / 2), np.maximum(313.92 - 12 * (t - 8), 0))
    heights = (heights + np.random.default_rng(0).normal(0, 0.4, len(t))) / FOOT
    heights[150] = 200
    assert result(table(t=t, alt=heights.round())) == ("asks", ("CRASHED", -12))


def test_a_descent_from_orbit_is_no_skydive(result):
    t = np.arange(100.0)
    assert result(table(t=t, alt=30_000 - 150 * t)) == ("knows", ("STOPPED", None))


def test_a_range_in_whole_numbers_asks_for_the_unit_of_a_hover(cli):
    random, t = np.random.default_rng(0), np.arange(0, 60, 0.1)
    aloft = t > 0.25
    tof = np.where(aloft, random.integers(70, 90, len(t)), 10)
    path = table(t=t, tof=tof, height=aloft * random.choice([30, 40, 40], len(t)))
    assert "(1) --scale altitude=0.01" in cli("import", path, "-o", "f.parquet").err


def test_a_rounded_step_gives_the_usual_frame_rate(cli):
    path = table(frame=np.arange(len(T)), dt=0.033 + 0 * T, alt=HEIGHTS)
    assert "(1) --rate 30 " in cli("import", path, "-o", "f.parquet").err


def test_a_hover_under_any_name_is_offered_with_its_own_speed(cli):
    columns = {"my": 0.3 * np.sin(T), "mz": 1 + 0.2 * np.sin(2 * T)}
    columns |= {"vy": 0.3 * np.cos(T), "vz": 0.4 * np.cos(2 * T)}
    error = cli("import", table(t=T, **columns), "-o", "f.parquet").err
    assert "(1) --map altitude=mz --map vy=vz " in error


def test_advice_on_the_ground_keeps_a_height_that_no_header_names(result):
    t, heights, speeds = flown(30, (5, 0, -5), (3, -5, -1), (2, -1, -1), (3, 0, 0))
    assert result(table(t=t, hoogte=heights, vy=speeds)) == ("asks", LANDS)


def test_a_rest_just_below_the_take_off_is_likelier_the_ground_than_a_hover(result):
    t, heights, _ = flown(0, (10, 4, 4), (10, -3, -3), (7, -3, 0), (15, 0, 0))
    noisy = heights - 0.1 * (t > 5) + np.random.default_rng(0).normal(0, 0.03, len(t))
    assert result(table(t=t, alt=noisy))[1][0] == "LANDED"


def test_a_craft_that_eases_to_a_level_below_its_launch_is_no_sure_hover(cli):
    t, heights, _ = flown(1500, (20, 5, 5), (40, -5, -5), (20, -5, 0), (30, 0, 0))
    error = cli("import", table(t=t, **{"alt (m)": heights}), "-o", "f.parquet").err
    assert "(1) --offset altitude=-1350 gives LANDED" in error


@pytest.mark.parametrize("pad", [0, 0.003, 0.02])
@pytest.mark.parametrize(("early", "late"), [(-0.05, -0.03), (-0.042, -0.0327)])
def test_an_estimators_drift_on_the_floor_is_no_part_of_the_descent(pad, early, late):
    hop = (1, 0, 0), (2, 0.5, 0.5), (2, 0, 0), (2, -0.5, -0.5)
    t, heights, _ = flown(pad, *hop, (0.7, early, late), (1.2, late, late), step=0.01)
    flight, _ = imported(table(t=t, z=heights))
    assert flight.duration == approx(7, abs=0.02)
    assert flight.touchdown["vy"] == approx(-0.5, abs=0.05)


def test_a_height_gives_the_speed_where_the_logged_one_is_far_noisier():
    t, heights = rocket()
    flight, _ = imported(table(t=t, alt=heights, vy=np.gradient(heights, t)))
    assert flight.touchdown["vy"] == approx(-8, abs=0.3)
    assert flight.checks[0].passed is False and "since vy is noisier" in notes(flight)


def test_a_height_that_never_changes_is_a_question():
    with pytest.raises(lander.LanderError, match="never changes"):
        imported(table(t=T, alt=0 * T))


def test_a_climb_whose_speed_names_its_unit_is_not_taken_to_count_downwards(cli):
    t, y, vy = flown(10, (40, 7, 7), (7, 7, 1), (1, 1, 1), (5, 0, 0))
    run = cli("import", table(t=t, y=y, **{"vy (m/s)": vy}), "-o", "f.parquet")
    assert run.status == 2 and "which way is up" in run.err


def test_a_screens_y_gets_no_answer_that_takes_a_pixel_for_a_metre():
    with pytest.raises(lander.LanderError) as caught:
        imported(table(t=T, x=300 + T, y=550 - 12 * HEIGHTS))
    assert "y=-1/N" in str(caught.value) and "--offset y=550/N" in str(caught.value)
    assert "gives" not in str(caught.value)


def test_inav_needs_no_options():
    columns = {"time (us)": 31e6 + T * 1e6, "BaroAlt (cm)": HEIGHTS * 100 + 80}
    for name, parts in {
        "navPos": (30 * T, 40 * T, HEIGHTS * 100),
        "navVel": (30 + 0 * T, 40 + 0 * T, SPEEDS * 100),
        "attitude": (0 * T, 45 + 0 * T, 1800 + 0 * T),
    }.items():
        columns |= {f"{name}[{place}]": values.round() for place, values in enumerate(parts)}
    flight, _ = imported(table(**columns))
    sizes = [abs(flight.touchdown[name]) for name in ("t", "vx", "vy", "angle")]
    assert flight.outcome == "LANDED" and sizes == approx([10, 0.5, 1, 4.5], abs=0.01)


def test_a_log_that_ends_as_a_bodys_centre_stops_just_above_0(result):
    assert result(table(t=T[:101], alt=HEIGHTS[:101] + 0.6)) == ("asks", LANDS)


def test_a_craft_that_eases_into_a_low_hover_is_no_question(result):
    assert result(table(t=T, alt=0.6 + 30 * np.exp(-T))) == ("knows", ("STOPPED", None))


@pytest.mark.parametrize("drift", [(0.036, 0.027), (-0.06, -0.038), (-0.01, -0.003)])
def test_a_hard_stop_counts_though_the_height_then_drifts_unevenly(result, drift):
    hop = (1, 0, 0), (2, 2.3, 2.3), (2, 0.04, 0.04), (2, -2.3, -2.3)
    t, heights, _ = flown(0, *hop, (3, *drift), step=0.02)
    assert result(table(t=t, z=heights))[1] == ("CRASHED", -2.3)


def test_a_y_that_drifts_as_the_altitude_falls_is_not_the_height():
    t = np.arange(0, 75.01, 0.1)
    y = 850 - 7.7 * t + 8 * np.exp(-t / 2) * np.sin(t)
    columns = {"x": 800 - 1.5 * t, "y": y, "altitude": 750 - 10 * t, "vz": -10 + 0 * t}
    flight, _ = imported(table(t=t, **columns))
    sizes = [abs(flight.touchdown[name]) for name in ("vx", "vy")]
    assert sizes == approx([np.hypot(1.5, 7.7), 10], abs=0.01)


def test_a_last_hop_of_a_high_flight_is_no_noise_on_the_ground(result):
    stages = (100, -50, -50), (20, -50, 0), (3, 0, 2), (5, 2, -3.2)
    t, heights, speeds = flown(5500.9, *stages, step=1)
    assert result(table(t=t, alt=heights, vy=speeds)) == ("asks", ("CRASHED", -3.2))


def test_the_axis_that_leaves_first_and_comes_back_last_is_the_height(cli):
    t = np.arange(0, 30, 0.05)
    z = np.interp(t, [2, 4, 22, 27], [0, 0.5, 0.5, 0])
    y = np.interp(t, [6, 12, 14, 21], [0, 2, 2, 0])
    error = cli("import", table(t=t, x=0 * t, y=y, z=z), "-o", "f.parquet").err
    assert "(1) --map y=z gives LANDED at 27 s" in error


def test_a_z_that_counts_down_is_likelier_than_a_y_that_is_mostly_below_0(cli):
    t = np.arange(0, 60, 0.2)
    y = np.interp(t, [0, 15, 30, 45], [-20, 8, -5.5, -5.5])
    error = cli("import", table(t=t, x=t, y=y, z=-2 - 0.4 * t), "-o", "f.parquet").err
    assert "(1) --map y=z --scale y=-1 gives STOPPED" in error


def test_a_microcontrollers_ticks_are_likelier_milliseconds(cli):
    path = table(timeTick=(9000 + T * 1e3).round(), alt=HEIGHTS * 1e3)
    assert "(1) --map t=timeTick --scale t=0.001" in cli("import", path, "-o", "f.parquet").err


def test_milliseconds_are_settled_before_the_axes(result):
    homing = 70 * (HEIGHTS / 30) ** 2
    path = table(time=(9000 + T * 1e3).round(), x=0 * T, y=homing, z=HEIGHTS + 0.5)
    assert result(path) == ("asks", LANDS)


def test_a_dip_in_pressure_on_the_pad_is_no_impact(cli):
    t, heights, _ = flown(0, (2, 0, 0), (1, 4, 4), (0.1, -40, -40), (2, 0, 0), step=0.01)
    run = cli("import", table(t=t, **{"alt (m)": heights}), "-o", "f.parquet")
    assert run.status == 2 and "would reach 40 m/s in a fall of" in run.err


def test_a_rest_back_on_the_pad_counts_though_the_craft_is_then_picked_up(result):
    hop = (2, 0, 0), (2, 0.7, 0.7), (2, -0.7, -0.7), (6, 0, 0), (1, 0.05, 0.3)
    t, heights, _ = flown(0.083, *hop, step=0.02)
    assert result(table(t=t, z=heights)) == ("knows", ("LANDED", -0.7))


def test_an_unsteady_descent_may_have_stopped_within_a_long_last_step():
    heights = [0, 50, 100, 120, 120, 120, 120, 80, 20, 0]
    flight, _ = imported(table(t=5 * np.arange(10), alt=heights))
    assert flight.checks[0].passed is None


def test_a_bump_in_the_roll_out_does_not_hide_a_fast_touchdown():
    stages = (10, -1, -1), (1, -1, -0.5), (3.7, 0, 0), (0.3, -0.9, -0.9), (6, 0, 0)
    t, heights, speeds = flown(10.75, *stages)
    noise = np.random.default_rng(0).normal(0, 1, (2, len(t)))
    vx = np.interp(t, [11, 14], [10, 0.5])
    columns = {"alt": np.maximum(heights, 0) + 0.15 * noise[0], "vy": speeds + 0.02 * noise[1]}
    assert imported(table(t=t, vx=vx, **columns))[0].reasons == ("max_horizontal_speed",)


def test_a_clock_that_repeats_its_seconds_is_offered(cli):
    path = table(alt=HEIGHTS, sent=1_556_369_867 + np.floor(T * 6))
    assert "(1) --map t=sent" in cli("import", path, "-o", "f.parquet").err


def test_a_clocks_format_is_no_unit_and_an_accelerometer_no_position(result):
    clock = [f"01:42:{t:06.3f}" for t in T]
    path = table(**{"Time [hh:mm:ss.ms]": clock, "X [g]": np.sin(T), "z_estimate": HEIGHTS})
    assert result(path) == ("knows", LANDS)


def test_a_short_coast_that_is_far_too_abrupt_for_metres_is_a_question(cli):
    t = np.arange(0, 30, 0.03)
    heights = np.where(t < 4, 55 * (4 * t - t * t / 2), np.maximum(440 - 23 * (t - 4), 0))
    assert "may be in feet" in cli("import", table(t=t, alt=heights), "-o", "f.parquet").err


def test_the_wander_of_a_hover_is_no_take_off(cli):
    t = np.arange(0, 40, 0.5)
    wander = np.interp(t, [3, 8, 14, 18], [0.705, 0.77, 0.68, 0.703])
    run = cli("import", table(t=t, alt=wander), "-o", "f.parquet")
    assert "LANDED" not in run.out


def test_a_flag_is_no_speed(result):
    path = table(t=T, alt=HEIGHTS, vx=0.2 + 0 * T, vel_valid=1 + 0 * T)
    assert result(path) == ("knows", LANDS)


def test_matlabs_days(result):
    path = table(t=738339.42 + T / 86400, **{"Z-Coordinate": HEIGHTS})
    assert result(path) == ("asks", LANDS)


@pytest.mark.parametrize(("word", "outcome"), [("fine", "LANDED"), ("crashed", "CRASHED")])
def test_a_footer_after_a_comment_is_no_row(word, outcome):
    path = Path(table(date=["5/23/2018"] * len(T), t=T, alt=HEIGHTS, fuel=50 - T))
    path.write_text(f"{path.read_text()}#Session End\nDate,5/23/2018 20:54\nResult,{word}\n")
    assert imported(path)[0].outcome == outcome


@pytest.mark.parametrize("ground", [1.15, 50])
@pytest.mark.parametrize(("resting", "logged"), [(0, True), (1, True), (1, False), (2, False)])
def test_a_game_that_ends_a_row_or_two_after_its_stop(result, ground, resting, logged):
    t, y, vy = flown(10 + ground, (10, -1, -1), (0.05 * resting + 0.001, 0, 0), step=0.05)
    assert result(table(t=t, y=y, **({"vy": vy} if logged else {}))) == ("asks", LANDS)


def test_the_vertical_one_of_three_speeds_may_be_x():
    path = table(t=T, alt=HEIGHTS, vx=SPEEDS, vy=0.2 + 0 * T, vz=0.1 + 0 * T)
    flight, _ = imported(path)
    assert (flight.outcome, abs(flight.touchdown["vx"])) == ("LANDED", approx(0.05**0.5))


def test_the_slow_end_of_a_long_descent_is_no_rest(result):
    t, heights, speeds = flown(2510.12, (100, -49, -1), (10, -1, -1), step=1)
    assert result(table(t=t, alt=heights, vy=speeds)) == ("knows", LANDS)


def test_an_axis_that_swings_about_0_is_not_the_likelier_height(result):
    t = np.arange(0, 30, 0.05)
    path = table(t=t, x=5 * np.sin(t / 2), y=5 * np.cos(t / 2), z=2 - 2 * np.exp(-t))
    assert result(path)[1] == ("STOPPED", None)


def test_an_axis_that_goes_out_and_back_during_a_hop_is_not_taken_for_the_height(cli):
    t = np.arange(0, 26, 0.05)
    z = np.interp(t, [2, 4, 22, 25], [0.03, 0.35, 0.3, 0.04])
    y = np.interp(t, [5, 9, 16, 20], [0, -1, -1, 0])
    error = cli("import", table(t=t, x=0 * t, y=y, z=z), "-o", "f.parquet").err
    assert "(1) --map y=z " in error


def test_a_flare_that_the_floor_cuts_short_ends_before_the_drift():
    hop = (1, 0, 0), (2, 0.5, 0.5), (2, 0, 0), (0.6, -1.1667, -1.1667), (0.4, -1.05, -0.45)
    t, heights, _ = flown(0.02, *hop, (0.7, -0.05, -0.03), (1.2, -0.03, -0.03), step=0.01)
    flight, _ = imported(table(t=t, z=heights))
    assert (flight.duration, flight.touchdown["vy"]) == approx((6, -0.45), abs=0.05)


def test_a_return_to_the_pad_above_the_sea_is_likelier_than_a_hover(result):
    stages = (3, 0, 0), (10, 2, 2), (3, 0, 0), (8, -2, -2), (4, -1.6, -0.4), (8, 0, 0)
    t, heights, _ = flown(322, *stages)
    noise = np.random.default_rng(0).normal(0, 0.1, len(t))
    assert result(table(t=t, altitude_m=heights + noise))[1][0] == "LANDED"


def test_a_column_of_seconds_is_offered_before_a_count_of_rows(result):
    t, heights, _ = flown(10, (10, -1, -1), (1, 0, 0), step=0.01)
    path = write("log.csv", "".join(f"{n},{t[n]},{heights[n]}\n" for n in range(len(t))))
    assert result(path) == ("asks", LANDS)


def test_a_speed_downwards_names_its_axis(result):
    t = np.arange(0, 30, 0.05)
    z, y = -2 + 2 * np.exp(-t), t / 6 + np.sin(t)
    assert result(table(t=t, x=t, y=y, z=z, vd=-2 * np.exp(-t)))[1] == ("STOPPED", None)


def test_a_payloads_height_is_no_load_and_v_h_is_not_in_hours():
    path = table(**{"t": T, "payload.p_z": HEIGHTS, "v_h": 0.4 + 0 * T})
    flight, _ = imported(path)
    assert (flight.outcome, flight.touchdown["vx"]) == ("LANDED", approx(0.4))


def test_a_stated_ground_does_not_pass_a_filtered_impact(cli):
    t = np.arange(0, 15, 0.02)
    heights = 100 + np.where(t < 10, 2.5 + 5 * (10 - t), 2.5 * np.exp((10 - t) / 0.5))
    said = cli("import", table(t=t, alt=heights), "-o", "f.parquet", "--offset", "altitude=-100.01")
    assert said.status == 2 and "fades away" in said.err


def test_z_that_leaves_0_for_a_hover_counts_upwards(result):
    t = np.arange(0, 30, 0.05)
    z = np.interp(t, [3, 7, 10, 15, 20], [0, 4, 4, 0.4, 4])
    assert result(table(t=t, x=0 * t, y=0 * t, z=z))[1] == ("STOPPED", None)


def test_a_barometer_above_the_sea_may_end_a_little_off_its_pad(result):
    stages = (9, 0, 0), (10, 2.5, 2.5), (10, -2, -2), (4, -2, -0.2), (20, 0, 0)
    t, heights, _ = flown(312, *stages)
    noise = np.random.default_rng(0).normal(0, 0.1, len(t))
    assert result(table(t=t, altitude_m=heights + noise))[1][0] == "LANDED"


def test_a_receivers_course_and_its_variance_are_no_tilt():
    path = table(t=T, alt=HEIGHTS, cog_rad=1 + 0 * T, c_variance_rad=1.5 + 0 * T)
    assert imported(path)[0].outcome == "LANDED"


def test_a_length_of_each_step_is_offered_as_the_rate(result):
    t, heights, _ = flown(6, (2, -3, -3), (1, 0, 0), step=0.02)
    assert result(table(dt=0.02 + 0 * t, alt=heights)) == ("asks", ("CRASHED", -3))


def test_a_bouncing_balls_distance_from_a_sensor_overhead_is_turned_round(result):
    hops = [(0.5, 0, -4.9), (0.7, 3.43, -3.43), (0.5, 2.45, -2.45), (0.3, 1.47, -1.47)]
    t, heights, _ = flown(1.225, *hops, (0.2, 0.98, -0.98), step=0.02)
    how, (outcome, _) = result(table(Time=t, **{"Position (m)": 2 - heights}))
    assert (how, outcome) == ("asks", "CRASHED")


def test_a_climb_to_orbit_is_on_no_screen(result):
    t, heights, speeds = flown(1, (500, 0, 1600), step=5)
    assert result(table(t=t, x=t * 400, y=heights, vy=speeds)) == ("knows", ("STOPPED", None))


def test_the_quaternion_of_a_sensor_on_its_side_is_not_offered_first_as_the_tilt(result):
    t, heights, _ = flown(6, (6, -1, -1), (2, 0, 0))
    parts = {"qx": 0, "qy": -0.8, "qz": 0, "qw": 0.6}
    path = table(t=t, z=heights, **{name: part + 0 * t for name, part in parts.items()})
    assert result(path) == ("asks", ("LANDED", -1))


def test_a_climb_into_a_very_still_hover_is_not_offered_first_as_a_landing(result):
    t = np.arange(0, 12, 0.02)
    heights = 1.01 - np.exp(-2 * t) + np.random.default_rng(1).normal(0, 2e-4, len(t))
    assert result(table(t=t, alt=heights))[1] == ("STOPPED", None)


def test_a_formula_that_is_filled_down_past_the_ground_hits_it_at_0(result):
    t = np.arange(31) / 10
    assert result(table(t=t, height=20 - 4.905 * t**2))[1] == ("CRASHED", -19.81)


def test_a_cruise_far_above_the_first_row_is_not_offered_first_as_the_ground(result):
    t, heights, _ = flown(15_000, (40, 10, 10), (4, -10, -10), (100, 0, 0), step=1)
    assert result(table(t=t, alt=heights))[1] == ("STOPPED", None)


def test_a_low_end_is_offered_before_the_legs_have_stopped_the_craft(result):
    stages = (4, -0.3, -0.3), (0.06, -0.3, 0), (0.1, 0.05, 0), (0.3, 0.02, 0.02)
    t, heights, _ = flown(1.3, *stages, step=0.005)
    assert result(table(t=t, alt=heights)) == ("asks", ("LANDED", -0.3))
