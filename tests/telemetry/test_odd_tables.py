"""Tables whose headers or order of rows could mislead."""

import numpy as np
import pytest

import lander_cli as lander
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
