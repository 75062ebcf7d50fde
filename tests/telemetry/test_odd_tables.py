"""Tables whose headers or order of rows could mislead."""

import json

import numpy as np
import pyarrow as pa
import pytest

import lander_cli as lander
from lander_cli.physics.lander.model import READY
from tests.support import write
from tests.telemetry.logs import flown, imported, table

T, HEIGHTS, SPEEDS = flown(30, (5, 0, -6), (4, -6, -1), (1, -1, -1), (2, 0, 0))
LANDS, SPOILT = ("LANDED", -1), ("CRASHED", -1)


@pytest.mark.parametrize("seed", range(12))
def test_a_barometers_noise_on_the_pad_is_no_landing_beside_a_clean_range_finder(seed):
    random = np.random.default_rng(seed)
    stages = (3, 0, 0), (4, 2, 2), (5, -1, -1), (1, -3, -3), (3, 0, 0)
    t, heights, _ = flown(0, *stages, step=0.05)
    baro = (heights + random.normal(0, 0.2, len(t))).round(2)
    lidar = np.where(heights > 4, 0, heights + 0.1 + random.normal(0, 0.01, len(t))).round(2)
    flight, _ = imported(table(t=t, baro_alt=baro, lidar=lidar))
    assert (flight.outcome, flight.duration) == ("CRASHED", pytest.approx(13, abs=0.1))


def test_a_second_angle_of_any_name_beside_a_roll(result):
    path = table(t=T, alt=HEIGHTS, **{"Roll (deg)": 2 + 0 * T, "Nick (deg)": 25 + 0 * T})
    assert result(path) == ("asks", SPOILT)


def test_a_yaw_in_degrees_shows_the_unit_of_a_small_pitch(result):
    angles = {"roll": 0.5 + 0 * T, "pitch": 4.5 * np.sin(T), "yaw": 77 + T}
    assert result(table(t=T, alt=HEIGHTS, **angles)) == ("knows", LANDS)


def test_a_height_on_the_scale_of_a_range_in_whole_numbers(result):
    t, heights, _ = flown(0, (2, 0, 0), (3, 0.6, 0.6), (6, 0, 0), (4.5, -0.4, -0.4), (3, 0, 0))
    path = table(time=t, h=(100 * heights).round(), tof=(100 * heights).round() + 10)
    assert result(path) == ("asks", ("LANDED", -0.4))


@pytest.mark.parametrize(
    "names", ["obs.y obs.vy", "global_position.y velocity.y", "z z_dot", "h hdot", "z vz_true"]
)
def test_more_names_of_a_height_and_its_speed(names):
    flight, _ = imported(table(t=T, **dict(zip(names.split(), (HEIGHTS, SPEEDS), strict=True))))
    assert (flight.outcome, flight.touchdown["vy"]) == LANDS
    assert "vy" not in flight.origin.derived


def test_a_thrust_named_t_is_no_time(result):
    assert result(table(tout=T, h=HEIGHTS, T=9000 * (SPEEDS < -3))) == ("asks", LANDS)
    assert result(table(T=T, h=HEIGHTS, burnt=3 * T)) == ("knows", LANDS)


def test_a_column_with_its_slope_beside_it_is_offered_first(result):
    others = {"qpos.3": 1 - 0.01 * np.minimum(T, 9), "qpos.4": 0.02 * np.minimum(T, 9)}
    path = table(time=T, **others, **{"qpos.2": HEIGHTS, "qvel.2": SPEEDS})
    assert result(path) == ("asks", LANDS)


def test_the_evidence_of_a_log_with_the_newest_row_first(result):
    stamps = np.datetime64("2024-05-01T10:00:00") + (1000 * T).round().astype("timedelta64[ms]")
    columns = {"created_at": stamps.astype(str), "z": -HEIGHTS, "vz": -SPEEDS}
    assert result(table(**{name: v[::-1] for name, v in columns.items()})) == ("asks", LANDS)


def test_a_mapped_y_that_lands_at_its_top_is_a_question(cli):
    path = table(t=T, depth=40 - HEIGHTS, landed=T >= 10)
    error = cli("import", path, "-o", "f.parquet", "--map", "y=depth").err
    assert "(1) --scale y=-1 gives LANDED at 10 s" in error


def test_flights_side_by_side_are_not_sorted_into_one():
    heights = np.c_[np.maximum(30 - 9 * T, 0), HEIGHTS].ravel()
    path = table(t=np.repeat(T, 2), env_id=[0, 1] * len(T), alt=heights)
    with pytest.raises(lander.LanderError, match="holds 2 flights side by side, by 'env_id'"):
        imported(path)


def test_a_simulation_that_turns_round_below_0_has_crashed(result):
    t, heights, speeds = flown(85.3, (5, -10, -10), (10, -10, 0))
    assert result(table(t=t, h=heights, hdot=speeds))[1] == ("CRASHED", -(29.4**0.5))


SOFT_T, SOFT_Y, SOFT_VY = flown(12, (10, -1.2, -1.2), (3, 0, 0), step=0.02)
SPACE = {"x": 0 * SOFT_T, "y": 0 * SOFT_T, "z": SOFT_Y, "vz": SOFT_VY}


@pytest.mark.parametrize(
    "names",
    ["r p yaw", "phi theta psi", "rpy_0 rpy_1 rpy_2", "ori_roll a b", "est_body_pitch_raw a b"],
)
def test_an_attitude_by_other_names(result, names):
    angles = dict(zip(names.split(), np.outer([0.3, 0.01, 0.02], 1 + 0 * SOFT_T), strict=True))
    assert result(table(t=SOFT_T, **SPACE, **angles)) == ("asks", ("CRASHED", -1.2))


def test_euler_angles_in_one_cell_give_the_whole_tilt():
    euler = ['"(8.0, 135.0, 352.0)"'] * len(SOFT_T)
    flight, _ = imported(table(t=SOFT_T, x=0 * SOFT_T, y=SOFT_Y, z=0 * SOFT_T, eulerAngles=euler))
    whole = np.degrees(np.arccos(np.cos(np.radians(8)) ** 2))
    assert abs(flight.touchdown["angle"]) == pytest.approx(whole) and flight.outcome == "CRASHED"


@pytest.mark.parametrize("prefix", ["Run 1: ", "GLOBAL_POSITION."])
def test_a_prefix_that_all_headers_share(result, prefix):
    columns = {"time": SOFT_T, "alt": SOFT_Y, "vx": 3.0 * (SOFT_Y > 0)}
    path = table(**{prefix + name: values for name, values in columns.items()})
    assert result(path) == ("knows", ("CRASHED", -1.2))


def test_a_signed_speed_is_used_beside_a_noisy_height():
    noisy = SOFT_Y + np.random.default_rng(0).normal(0, 0.3, len(SOFT_T))
    flight, _ = imported(table(t=SOFT_T, baro_alt=noisy, kf_vel=SOFT_VY))
    assert flight.touchdown["vy"] == pytest.approx(-1.2, abs=0.01)


def test_millimetres_of_noise_at_50_rows_a_second_leave_a_landing_judged():
    noisy = SOFT_Y + np.random.default_rng(0).normal(0, 0.002, len(SOFT_T))
    assert imported(table(t=SOFT_T, alt=noisy.round(4)))[0].checks[0].passed


def test_x_may_be_up(result):
    homing = {"r_y": SOFT_Y / 5, "v_y": SOFT_VY / 5, "r_z": 0 * SOFT_T, "v_z": 0 * SOFT_T}
    assert result(table(t=SOFT_T, r_x=SOFT_Y, v_x=SOFT_VY, **homing)) == ("asks", ("LANDED", -1.2))


def test_the_length_of_a_frame_gives_the_rate(result):
    path = table(frame=np.arange(len(SOFT_T)), dt=0.02 + 0 * SOFT_T, alt=SOFT_Y)
    assert result(path) == ("asks", ("LANDED", -1.2))


def test_a_climb_to_a_cruise_is_no_landing(result):
    t, heights, _ = flown(0, (3, 0, 0), (10, 2, 2), (15, 0, 0))
    noisy = heights + np.random.default_rng(0).normal(0, 0.05, len(t))
    assert result(table(t=t, alt=noisy)) == ("knows", ("STOPPED", None))


def test_a_drift_that_fades_like_the_descent_is_not_the_height(result):
    t, heights, speeds = flown(40, (10, -7, -1), (3, 0, 0), step=0.02)
    drift = 3 * ((heights / 40) ** 1.15 - 1)
    axes = {"PosX": 0 * t, "PosY": heights + 1.15, "PosZ": drift, "VelY": speeds}
    assert result(table(t=t, **axes, IsGrounded=t >= 10)) == ("knows", ("LANDED", -1))


def test_unreal_engines_vectors_in_centimetres():
    places = [
        f"X=5.0 Y={20 * min(t, 10):.1f} Z={100 * y:.1f}"
        for t, y in zip(SOFT_T, SOFT_Y, strict=True)
    ]
    path = table(t=SOFT_T, Location=places, Rotation=["P=3.0 Y=45.0 R=20.0"] * len(SOFT_T))
    flight, _ = imported(path, scale={"y": 0.01, "x": 0.01, "cross": 0.01})
    assert flight.reasons == ("max_tilt",) and flight.touchdown["t"] == pytest.approx(10)


@pytest.mark.parametrize(
    ("columns", "how"),
    [
        ({"rotation_degrees": '"(5.0, 0.0, 0.0)"', "rot_deg_y": 11}, "knows"),
        ({"upDot": 0.9}, "knows"),
        ({"s_3": 0.984808, "s_4": 0.173648, "s_5": 0, "s_6": 0}, "asks"),
    ],
)
def test_a_tilt_with_a_unit_as_a_cosine_or_in_a_quaternion_of_no_name(result, columns, how):
    columns = {name: [value] * len(SOFT_T) for name, value in columns.items()}
    assert result(table(t=SOFT_T, **SPACE, **columns)) == (how, ("CRASHED", -1.2))


def test_all_axes_of_a_vector_share_the_unit_that_its_height_shows():
    parts = {"Pos": (50 * np.minimum(SOFT_T, 10), 0 * SOFT_T, 100 * SOFT_Y)}
    parts["Vel"] = 50.0 * (SOFT_T < 10), 0 * SOFT_T, 100 * SOFT_VY
    columns = {f"nav{name}[{n}]": v for name, axes in parts.items() for n, v in enumerate(axes)}
    found = imported(table(t=SOFT_T, alt_m=SOFT_Y, **columns))[0].touchdown
    assert (found["x"], found["vx"], found["vy"]) == pytest.approx((5, 0.5, -1.2))


def test_vh_may_be_the_rate_of_h(result):
    path = table(t=SOFT_T, h=SOFT_Y, vx=0.3 + 0 * SOFT_T, vh=SOFT_VY)
    assert result(path) == ("knows", ("LANDED", -1.2))


def test_a_noisy_rocket_that_coasts_to_its_apogee_at_32_is_in_feet(result):
    t, heights, _ = flown(
        0, (2, 0, 0), (1.5, 0, 322), (10, 322, 0), (92.575, -20, -20), (5, 0, 0), step=0.5
    )
    noisy = (heights + np.random.default_rng(0).normal(0, 2, len(t))).round()
    how, (outcome, vy) = result(table(T=t, Alt=noisy))
    assert (how, outcome) == ("asks", "CRASHED") and vy.expected == pytest.approx(-6.1, abs=1)


@pytest.mark.parametrize("up", "yz")
@pytest.mark.parametrize(("ground", "rest"), [(0, 0), (1.15, 3), (-6, 3)])
def test_an_axis_that_homes_on_the_pad_is_not_the_height(result, up, ground, rest):
    t, heights, _ = flown(30, (10, -3, -3), (rest + 0.01, 0, 0), step=0.05)
    axes = {"y": 12 * (heights / 30) ** 2, "z": 12 * (heights / 30) ** 2, up: heights + ground}
    assert result(table(t=t, x=0 * t, **axes, grounded=heights < 1e-6))[1] == ("CRASHED", -3)


def test_metres_at_56_rows_a_second_are_not_gymnasiums():
    t, heights, speeds = flown(3, (2.5, -1.2, -1.2), (1, 0, 0), step=1 / 56.25)
    flight, _ = imported(table(t=t, x=0 * t, y=heights, vx=0 * t, vy=speeds))
    assert flight.touchdown["vy"] == pytest.approx(-1.2)


def test_a_speed_that_the_last_row_ends_is_a_question(result):
    t, heights, speeds = flown(41.15, (10, -4, -4), (0.01, 0, 0), step=0.05)
    assert result(table(t=t, y=heights, vy=speeds)) == ("asks", ("CRASHED", -4))


@pytest.mark.parametrize("name", ["velY", "velZ"])
def test_a_speed_that_cannot_be_read_is_not_passed_over(name):
    speeds = {
        "velX": 0 * SOFT_T,
        "velY": SOFT_VY,
        "velZ": 0 * SOFT_T,
        name: ["(3.0)"] * len(SOFT_T),
    }
    with pytest.raises(lander.LanderError, match=r"line 2: .* is '\(3.0\)'"):
        imported(table(t=SOFT_T, height=SOFT_Y, **speeds))


def test_a_whole_speed_gives_what_the_descent_leaves_of_it():
    t, heights, speeds = flown(45, (10, -7, -1), (5, -1, -1), (2, 0, 0))
    path = table(t=t, alt=heights, speed=np.hypot(speeds, 1.6 * (heights > 0)))
    with pytest.raises(lander.LanderError, match=r"\(1\) --map path_speed=speed gives CRASHED"):
        imported(path)
    assert imported(path, map={"path_speed": "speed"})[0].touchdown["vx"] == pytest.approx(1.6)


def test_a_range_finder_that_drops_to_its_floor_shows_no_fall(result):
    t, heights, _ = flown(3, (6, -0.5, -0.5), (3, 0, 0))
    ranges = np.where(heights > 0.2, 100 * heights + 10, 10).round()
    path = table(t=t, height_cm=(100 * heights).round(-1), tof_cm=ranges)
    assert result(path)[1][0] == "LANDED"


def test_a_lagging_speed_neither_moves_nor_hides_a_clean_heights_touchdown():
    t, heights, speeds = flown(33, (3, -14, -8), (3, 0, 0), step=0.05)
    lagging = [-14.0]
    for speed in speeds[1:]:
        lagging.append(lagging[-1] + (speed - lagging[-1]) / 8)
    flight, _ = imported(table(t=t, alt=heights, vy=lagging))
    assert flight.duration == pytest.approx(3, abs=0.03)
    assert flight.touchdown["vy"] == pytest.approx(-8, abs=flight.origin.uncertainty["vy"] + 0.05)


def test_a_last_record_with_a_time_and_an_event_alone(result):
    rows = [{"t": t / 10, "x": 0, "y": 5 - t / 10} for t in range(50)] + [
        {"t": 5, "event": "exploded"}
    ]
    path = write("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert result(path) == ("knows", ("CRASHED", -1))


def test_a_falling_thrust_named_t_is_not_a_log_with_its_newest_row_first(result):
    path = table(tout=SOFT_T, h=SOFT_Y, T=5000 - 100 * SOFT_T + 30 * np.sin(4 * SOFT_T))
    assert result(path) == ("asks", ("LANDED", -1.2))


def test_a_surface_altitude_that_is_the_crafts_is_no_terrain():
    t, heights, _ = flown(600, (10, -20, 0), (10, 0, 20))
    flight, _ = imported(table(ut=t, mean_altitude=heights + 400, surface_altitude=heights))
    assert flight.arrays["altitude"] == pytest.approx(heights)


def test_a_change_of_vx_on_impact_does_not_show_that_an_angle_is_in_degrees(result):
    down = SOFT_Y <= 0
    path = table(t=SOFT_T, y=SOFT_Y, vx=0.3 * ~down, vy=SOFT_VY, angle=0.35 * ~down)
    assert result(path) == ("asks", ("CRASHED", -1.2))


def test_a_touchdown_between_rows_a_second_apart_is_timed_by_the_speed():
    t, heights, speeds = flown(12.4, (12.4 / 1.2, -1.2, -1.2), (4, 0, 0), step=1)
    assert imported(table(t=t, alt=heights, vy=speeds))[0].duration == pytest.approx(12.4 / 1.2)


def test_north_east_and_down_alone_are_not_ardupilots(result):
    axes = {"pn": 0 * SOFT_T, "pe": 0 * SOFT_T, "pd": -SOFT_Y, "vd": -SOFT_VY}
    path = table(t=SOFT_T, **axes, roll=0.35 + 0 * SOFT_T)
    assert result(path) == ("asks", ("CRASHED", -1.2))


def test_a_craft_that_says_it_stands_is_ready_though_its_height_has_drifted():
    t, heights, _ = flown(0.04, (3, 0, 0), (2, 1, 1), (2.04, -1, -1), (3, 0, 0))
    flight, _ = imported(table(t=t, alt=heights, landed=1 * ((t <= 3) | (t > 7.5))))
    assert set(flight.arrays["state"][:30]) == {READY}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"ang_from_up": 31}, ("asks", ("CRASHED", -1.2))),
        ({"lean_angle": 31}, ("asks", ("CRASHED", -1.2))),
        ({"range_flag": 31, "gimbal_angle": 31, "angular_rate": 31}, ("knows", ("LANDED", -1.2))),
        ({"throttle": 1400}, ("knows", ("LANDED", -1.2))),
    ],
)
def test_other_names_of_an_angle_and_a_servos_pulse(result, columns, expected):
    columns = {name: [value] * len(SOFT_T) for name, value in columns.items()}
    assert result(table(t=SOFT_T, alt=SOFT_Y, vx=0 * SOFT_T, **columns)) == expected


def test_y_is_horizontal_in_a_plane_of_y_and_z(result):
    path = table(t=SOFT_T, y=2 * np.minimum(SOFT_T, 10), z=SOFT_Y, z_dot=SOFT_VY)
    assert result(path) == ("knows", ("CRASHED", -1.2))


def test_a_row_for_each_signal_is_not_sorted_into_one_of_them():
    values = np.c_[SOFT_Y, 90 - SOFT_T].ravel()
    path = table(t=SOFT_T.repeat(2), signal=["alt", "fuel"] * len(SOFT_T), value=values)
    with pytest.raises(lander.LanderError, match="a row for each 'signal'"):
        imported(path, map={"altitude": "value"})


def test_a_screens_y_that_ends_on_the_ground_is_no_climb(cli):
    t = np.arange(0, 9.01, 0.02)
    run = cli("import", table(t=t, x=300 + t, y=100 + 50 * t), "-o", "f.parquet")
    assert run.status == 2 and "pixels" in run.err


def test_a_radar_altitude_may_rest_well_above_0(result):
    t, heights, speeds = flown(31.85, (30.05, -1, -1), (2, 0, 0), step=0.2)
    path = table(t=t, radarAlt=heights, vSpd=speeds, hSpd=3.5 * (speeds < 0))
    assert result(path) == ("asks", ("CRASHED", -1))


def test_unreal_engines_spelling_points_to_centimetres(result):
    places = [f"X=5.0 Y=0.0 Z={100 * y:.1f}" for y in SOFT_Y]
    assert result(table(t=SOFT_T, Location=places)) == ("asks", ("LANDED", -1.2))


def test_th_beside_its_rate_may_be_the_tilt(result):
    path = table(t=SOFT_T, z=SOFT_Y, th=0 * SOFT_T - 0.4, thdot=0 * SOFT_T)
    assert result(path) == ("asks", ("CRASHED", -1.2))


def test_the_tilt_is_not_that_of_a_row_on_which_the_ground_has_begun_to_right_the_craft():
    t, heights, _ = flown(10.03, (10.03, -1, -1), (2, 0, 0))
    tilt = 13 * np.exp(-np.maximum(t - 10.03, 0) / 0.2)
    assert imported(table(t=t, alt=heights, angle_deg=tilt))[0].touchdown["angle"] == 13


def test_a_unit_after_a_hyphen_and_a_tilt_at_the_end_of_a_path(result):
    columns = {"h-agl-ft": SOFT_Y / 0.3048, "/fdm/attitude/theta-rad": 0.37 + 0 * SOFT_T}
    assert result(table(t=SOFT_T, **columns)) == ("asks", ("CRASHED", -1.2))


def test_a_speed_in_knots_over_the_ground():
    path = table(t=SOFT_T, alt=SOFT_Y, V_ktgs=1.5 + 0 * SOFT_T)
    found = imported(path, map={"vx": "V_ktgs"})[0].touchdown
    assert found["vx"] == pytest.approx(1.5 * 1852 / 3600)


def test_a_true_speed_outweighs_its_estimate_and_an_angle_may_be_spanish(result):
    columns = {"vz_est": 0.9 * SOFT_VY, "vz_true": SOFT_VY, "Ángulo (grados)": 19 + 0 * SOFT_T}
    assert result(table(t=SOFT_T, z_true=SOFT_Y, **columns)) == ("asks", ("CRASHED", -1.2))


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_line_that_is_quoted_as_one_cell_is_a_row(result, quote):
    rows = (f"{quote}{t},{h},{v}{quote}\n" for t, h, v in zip(T, HEIGHTS, SPEEDS, strict=True))
    assert result(write("log.csv", '"t, alt, vy"\n' + "".join(rows))) == ("knows", LANDS)


def test_a_clock_a_relative_position_and_a_climb_rate_by_their_short_names():
    flight, _ = imported(table(Clock=T, r_north=0 * T, r_down=-HEIGHTS, CRt=SPEEDS))
    assert (flight.outcome, flight.touchdown["vy"]) == LANDS and "vy" not in flight.origin.derived


@pytest.mark.parametrize("header", ["extra", "state", "status"])
@pytest.mark.parametrize(
    "cell",
    [[0.5] * 40, [[0.5]], b"\xff\x00", [{"a": 1}], {"a": {"b": 1}}, ["calm", "clear"], [False]],
    ids=lambda cell: str(cell)[:20],
)
def test_a_parquet_column_of_any_type_that_is_not_needed_is_passed_over(header, cell):
    flight, _ = imported(pa.table({"t": T, "alt": HEIGHTS, header: [cell] * len(T)}))
    assert (flight.outcome, flight.touchdown["vy"]) == ("LANDED", pytest.approx(-1))


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        (lambda h: [0, 0, h], {}),
        (lambda h: [0] * 30 + [h], {"map": {"altitude": "position.30"}}),
        (lambda h: {"pose": {"position": {"x": 0, "y": 0, "z": h}}}, {}),
    ],
)
def test_a_height_in_a_parquet_list_or_in_nested_structures(cell, options):
    flight, _ = imported(pa.table({"t": T, "position": [*map(cell, HEIGHTS)]}), **options)
    assert (flight.duration, flight.touchdown["vy"]) == pytest.approx((10, -1))


@pytest.mark.parametrize("form", ["json", "arrow"])
@pytest.mark.parametrize(
    ("header", "calm", "last"),
    [
        ("crashed", [False], [True]),
        ("crashed", [False] * 2, [False, True]),
        ("log", [], ["crashed"]),
    ],
)
def test_a_crash_that_a_list_reports_counts(form, header, calm, last):
    columns = {"t": T.tolist(), "alt": HEIGHTS.tolist(), header: [calm] * 100 + [last] * 21}
    rows = pa.table(columns)
    flight, _ = imported(write("a.json", json.dumps(rows.to_pylist())) if form == "json" else rows)
    assert (flight.outcome, flight.reasons) == ("CRASHED", ("reported",))


def test_a_heading_in_a_numbered_quaternion_is_not_offered_first_as_a_tilt(result):
    half = np.radians(60) / 2
    parts = dict(zip("3456", (np.cos(half), 0, 0, np.sin(half)), strict=True))
    path = table(t=T, height=HEIGHTS, **{f"qpos{n}": part + 0 * T for n, part in parts.items()})
    assert result(path) == ("asks", LANDS)


def test_a_turn_about_the_axis_that_is_mapped_as_the_height_is_a_heading():
    path = table(t=T, TZ=HEIGHTS, **{"RZ (deg)": 70 + 0 * T})
    assert imported(path, map={"altitude": "TZ"})[0].outcome == "LANDED"


def test_small_angles_with_one_decimal_are_offered_first_as_degrees(result):
    roll, pitch = (0.3 + 0.5 * np.sin(T / 3)).round(1), (0.4 + 0.3 * np.cos(T / 4)).round(1)
    assert result(table(t=T, height=HEIGHTS, roll=roll, pitch=pitch)) == ("asks", LANDS)


@pytest.mark.parametrize(
    ("header", "raised", "outcome"),
    [
        *((h, 1, "CRASHED") for h in ("lander_crashed", "info.crashed", "crash_flag", "bIsDead")),
        *((h, 1, "CRASHED") for h in ("crash_detected", "ship.exploded", "status.destroyed")),
        *((h, 0, "CRASHED") for h in ("info.is_success", "player_alive")),
        *((h, 1, "LANDED") for h in ("enemy.destroyed", "crash_check", "gps_failure")),
    ],
)
def test_a_flag_that_names_its_owner_or_its_role(header, raised, outcome):
    flight, _ = imported(table(t=T, alt=HEIGHTS, **{header: np.where(T > 10, raised, 1 - raised)}))
    assert flight.outcome == outcome


@pytest.mark.parametrize("form", ["json", "dictionary"])
@pytest.mark.parametrize(("last", "outcome"), [({}, "LANDED"), ({"crashed": True}, "CRASHED")])
def test_a_column_of_objects_beside_plain_ones(form, last, outcome):
    columns = {"t": T.tolist(), "alt": HEIGHTS.tolist(), "info": [{}] * 120 + [last]}
    flight, _ = imported(write("a.json", json.dumps(columns)) if form == "json" else columns)
    assert flight.outcome == outcome


@pytest.mark.parametrize(
    ("footer", "outcome"),
    [
        ("Safe if under 2.0 m/s; otherwise you crashed", "LANDED"),
        ("Crashed if over 2 m/s", "LANDED"),
        ("You crashed - press R if you want to try again", "CRASHED"),
        ("You will be missed. You crashed!", "CRASHED"),
        ("Press R if you want to try again: you crashed", "CRASHED"),
        ("The engine would not start and the lander crashed", "CRASHED"),
        ("I told you not to crash but you crashed", "CRASHED"),
    ],
)
def test_a_rule_about_crashes_is_no_report(footer, outcome):
    rows = "".join(f"{t},{h},\n" for t, h in zip(T, HEIGHTS, strict=True))
    assert imported(write("a.csv", f"t,alt,note\n{rows},,{footer}\n"))[0].outcome == outcome


def test_a_header_that_is_only_a_unit_names_it():
    flight, _ = imported(table(Sec=T, Feet=HEIGHTS / 0.3048), map={"altitude": "Feet"})
    assert flight.touchdown["vy"] == pytest.approx(-1)
    assert not any("names no unit" in note for note in flight.origin.notes)


@pytest.mark.parametrize(("header", "sign"), [("qvel.2", 1), ("ROD", -1), ("dy", 1)])
def test_a_column_of_any_name_that_is_the_heights_slope_is_vy(header, sign):
    flight, _ = imported(table(t=T, alt=HEIGHTS, **{header: sign * SPEEDS}))
    assert f"vy from '{header}'" in flight.origin.notes[0]
    assert flight.touchdown["vy"] == pytest.approx(-1)


def test_a_drift_that_equals_the_sink_is_still_a_horizontal_speed(result):
    t, heights, speeds = flown(15, (10, -1.5, -1.5), (2, 0, 0))
    assert result(table(t=t, alt=heights, drift=-speeds)) == ("asks", ("CRASHED", -1.5))


def test_a_steady_speed_that_a_noisy_fall_explains_is_not_horizontal(result):
    t, heights, speeds = flown(4.05, (3, -1.35, -1.35), (1, 0, 0))
    heights = (heights + np.random.default_rng(2).normal(0, 0.012, len(t))).round(2)
    assert result(table(t=t, alt=heights, **{"Vitesse (m/s)": -speeds}))[0] == "knows"


def test_heights_that_end_before_the_log_does_are_a_question(result):
    assert result(table(t=T, alt=np.where(T < 6, HEIGHTS, np.nan))) == ("asks", ("STOPPED", None))


def test_advice_to_scale_a_speed_of_any_name_works():
    path = table(t=T, alt=HEIGHTS * 10, dy=SPEEDS * 10)
    flight, _ = imported(path, scale={"altitude": 0.1, "vy": 0.1})
    assert "vy from 'dy'" in flight.origin.notes[0]
    assert flight.touchdown["vy"] == pytest.approx(-1)


def test_matlabs_comment_mark_before_a_header_shifts_no_name(result):
    rows = "".join(f"{t} {h} {v} 0.5\n" for t, h, v in zip(T, HEIGHTS, SPEEDS, strict=True))
    assert result(write("a.txt", f"% t altitude vy throttle\n{rows}")) == ("knows", LANDS)
