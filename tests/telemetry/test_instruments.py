"""Whatever the instrument, the import has the speed before the impact, or asks."""

from collections import Counter

import numpy as np
import pytest

from lander_cli.errors import LanderError
from tests.support import write
from tests.telemetry.instruments import logged
from tests.telemetry.logs import flown, imported, table

T, SOFT, SINK = flown(40.7, (7, -7, -1.2), (10, -1.2, -1.2), (4, 0, 0))
AIR, FOOT = SOFT > 0, 0.3048
LANDS, SPOILT = ("LANDED", -1.2), ("CRASHED", -1.2)


def test_400_instruments():
    count = Counter()
    for case in map(logged, range(400)):
        try:
            flight, _ = imported(table(**case.columns))
        except LanderError as error:
            assert " gives " in str(error), case.how
            continue
        passed = flight.touchdown and flight.checks[0].passed
        if case.steady:
            assert passed in (None, case.vy > -2), case.how
        count.update(right=int(passed == (case.vy > -2)), wrong=int(passed == (case.vy < -2)))
    assert count["right"] >= 320 and count["wrong"] <= 4


@pytest.mark.parametrize("step", [0.02, 0.1, 0.2, 0.5])
@pytest.mark.parametrize("rounding", [0.001, 1])
@pytest.mark.parametrize("rest", [0, 3])
def test_a_centred_difference_does_not_soften_the_impact(step, rounding, rest):
    t = np.arange(0, 10.03 + rest + step, step)
    true = np.maximum(3.2 * (10.03 - t), 0)
    read = (np.round(true / rounding) * rounding).round(3)
    flight, _ = imported(table(t=t.round(3), alt=read, vy=np.gradient(true, t).round(3)))
    assert flight.outcome == "CRASHED"
    assert abs(flight.touchdown["vy"] + 3.2) <= (flight.origin.uncertainty or {}).get("vy", 1e-9)


def test_a_speed_between_rows_a_second_apart_follows_its_trend(result):
    t, heights, speeds = flown(25.6, (3.2, -12.8, -3.2), (4.8, 0, 0), step=1)
    assert result(table(t=t, alt=heights, vy=speeds)) == ("knows", ("CRASHED", -3.2))


@pytest.mark.parametrize(
    ("step", "speed", "left", "how"),
    [
        (0.1, 1.2, 0.05, "knows"),
        (0.5, 56, 4.5, "knows"),
        (1, 3, 2.5, "asks"),
        (0.1, 70, 30, "asks"),
    ],
)
def test_a_log_that_stops_just_above_the_ground(result, step, speed, left, how):
    t = np.arange(30) * step
    path = table(t=t, alt_m=left + speed * (t[-1] - t))
    assert result(path) == (how, ("LANDED" if speed < 2 else "CRASHED", -speed))


@pytest.mark.parametrize("lag", [0.3, 1])
def test_a_filtered_impact_is_no_flare(result, lag):
    t = np.arange(0, 20, 0.05)
    heights = np.where(t < 10, 5 * (10 + lag - t), 5 * lag * np.exp((10 - t) / lag))
    assert result(table(t=t, alt=heights.round(2))) == ("asks", ("CRASHED", -5))


@pytest.mark.parametrize(
    ("columns", "how", "truth"),
    [
        ({"u": 2.0 * AIR, "w": -SINK, "mass": 900 - T}, "asks", SPOILT),
        ({"vitesse": np.hypot(SINK, 1.8 * AIR)}, "asks", SPOILT),
        ({"vitesse": np.abs(SINK)}, "knows", LANDS),
        ({"Range (m)": 2.5 * np.minimum(T, 17)}, "asks", SPOILT),
        ({"Neigung (deg)": 25 + 0 * T}, "asks", SPOILT),
        ({"twist.linear.x": 2.6 * AIR, "twist.linear.z": SINK}, "knows", SPOILT),
        ({"velocity": [f'"(2.6, {vy}, 0)"' for vy in SINK]}, "knows", SPOILT),
        ({"navVel[0]": 160.0 * AIR, "navVel[2]": 100 * SINK}, "asks", SPOILT),
        ({"navVel[0]": 0.0 * AIR, "navVel[2]": 100 * SINK}, "knows", LANDS),
        ({"KIAS": 60 - 4 * np.maximum(T - 17, 0)}, "asks", SPOILT),
        ({"vel_forward": 0.8 * AIR, "vel_right": 0.8 * AIR}, "knows", SPOILT),
        ({"roll_cd": 2500 + 0 * T}, "knows", SPOILT),
        ({"speed": np.hypot(SINK, 1.4 * AIR)}, "asks", SPOILT),
        ({"result": np.where(AIR, "", "game over: missed the pad")}, "knows", SPOILT),
        ({"result": np.where(AIR, "on", "off")}, "knows", LANDS),
        ({"v_lat": 2.0 * AIR}, "knows", SPOILT),
        ({"Geschwindigkeit [km/h]": 10.8 * AIR}, "asks", SPOILT),
        ({"sin_theta": 0.5 + 0 * T}, "asks", SPOILT),
        ({"event": np.where(AIR, "", "explosion")}, "knows", SPOILT),
        ({"armed": AIR * 1, "cell": 3.9 - T / 100, "rpm": 40.0 * AIR}, "knows", LANDS),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_a_column_of_any_name_may_spoil_a_landing(result, columns, how, truth):
    assert result(table(t=T, alt=SOFT, **columns)) == (how, truth)


def test_the_time_and_the_height_are_found_by_their_numbers(result):
    path = table(aika=T, nopeus=SINK, polttoaine=90 - T, korkeus=SOFT)
    assert result(path) == ("asks", LANDS)
    assert result(table(t=T, radar=SOFT, vspeed=SINK)) == ("knows", LANDS)
    assert result(
        write("bare.txt", "".join(f"{t} {h}\n" for t, h in zip(T, SOFT, strict=True)))
    ) == (
        "asks",
        LANDS,
    )


def test_a_pause_does_not_change_the_units(result):
    assert result(table(t=T + 12 * (T > 9), alt=SOFT, vy=SINK)) == ("knows", LANDS)


def test_signs_of_feet_and_centimetres(result):
    pounds = table(t=T, alt=SOFT / FOOT, vy=SINK / FOOT, fuel_lbs=900 - T)
    assert result(pounds) == ("asks", LANDS)
    t, heights, _ = flown(1390.5, (15, -54, -54), (3, -54, -5), (98.4, -5, -5), (5, 0, 0))
    assert result(table(t=t, alt=heights / FOOT)) == ("asks", ("CRASHED", -5))
    t = np.arange(0, 0.8, 1 / 30)
    drop = np.maximum(122.6 - 981 * t**2 / 2, 0).round(1)
    assert result(table(t=t, height=drop)) == ("asks", ("CRASHED", -4.905))


def test_a_short_log_in_centimetres_and_a_speed_in_kilometres(result):
    t = np.arange(0, 4, 1 / 30)
    fallen = 1.4**2 / 9.81 * np.log(np.cosh(9.81 * t / 1.4))  # under a parachute
    path = table(t=t, height=np.maximum(400 - 100 * fallen, 0).round())
    assert result(path) == ("asks", ("LANDED", -1.4))
    assert result(table(t=T, alt=SOFT / 1000, vy=SINK / 1000)) == ("asks", LANDS)


def test_a_raw_height_of_any_name_outweighs_its_moving_average(result):
    t, heights, _ = flown(70.1, (20.03, -3.5, -3.5), (8, 0, 0))
    raw = np.maximum(heights, 0)
    mean = np.convolve(np.r_[[raw[0]] * 24, raw], np.ones(25) / 25, "valid")
    assert result(table(t=t, Raw=raw, Altitude=mean)) == ("asks", ("CRASHED", -3.5))


def test_a_centre_of_mass_that_rings_down_on_its_legs_has_landed(result):
    t = np.arange(0, 12, 0.05)
    since = np.maximum(t - 8.04, 0)
    rings = -2.75 / 12 * np.exp(-2 * since) * np.sin(12 * since)
    path = table(t=t, z=1.2 + 2.75 * np.maximum(8.04 - t, 0) + rings)
    assert result(path) == ("knows", ("CRASHED", -2.75))


@pytest.mark.parametrize("seed", range(6))
def test_a_derived_slide_counts_though_noise_mistimes_the_touchdown(seed):
    t, heights, _ = flown(6, (10, -0.6, -0.6), (4, 0, 0), step=0.05)
    noisy = heights + np.random.default_rng(seed).normal(0, 0.05, len(t))
    flight, _ = imported(table(t=t, alt=noisy, x=(2.2 * np.minimum(t, 10)).round(2)))
    assert flight.touchdown["vx"] == pytest.approx(2.2, abs=0.15)


def test_a_turn_about_the_vertical_is_no_tilt(result):
    axes = {"posX": 0 * T, "posY": SOFT, "posZ": 0 * T, "velY": SINK}
    assert result(table(t=T, **axes, rotY=135 + 0 * T)) == ("knows", LANDS)
    assert result(table(t=T, **axes, rotZ=35 + 0 * T)) == ("knows", SPOILT)


def test_a_craft_that_sinks_in_on_impact_has_not_landed_below_the_ground(result):
    t = np.arange(0, 16, 0.1)
    heights = np.where(t < 10.04, 6.3 * (10.04 - t), 0.9 * np.expm1(7 * (10.04 - t).clip(max=0)))
    assert result(table(t=t, alt=heights.round(3))) == ("knows", ("CRASHED", -6.3))


def test_a_heading_in_a_flat_world_may_be_the_tilt(result):
    assert result(table(t=T, x=0 * T, y=SOFT, heading=30 + 0 * T)) == ("asks", SPOILT)
    assert result(table(t=T, alt=SOFT, heading=30 + 0 * T)) == ("knows", LANDS)


def test_a_distance_fallen_is_offered_as_the_height(result):
    assert result(table(t=T, **{"Distance fallen (m)": SOFT[0] - SOFT})) == ("asks", LANDS)


def test_a_hard_burn_is_no_impact(result):
    t, heights, speeds = flown(52.05, (1.03, -25, -25), (2.02, -25, -1), (0.04, -1, -1), step=0.2)
    heights, speeds = (np.append(each, [0] * 5) for each in (heights, speeds))
    flight, _ = imported(table(t=np.arange(len(heights)) / 5, alt=heights, vy=speeds))
    assert flight.outcome == "LANDED" and flight.duration > t[-1]


def test_a_latitude_and_a_longitude_in_one_cell(result):
    places = [f"{48 + 3 * min(t, 17) / 111_195:.7f} 11.5000000" for t in T]
    assert result(table(t=T, alt=SOFT, GPS=places)) == ("asks", SPOILT)


@pytest.mark.parametrize("seed", range(8))
def test_a_late_flare_after_a_long_steady_descent_is_no_crash(seed):
    t, heights, _ = flown(
        755.1, (150, -5, -5), (1, -5, -1.3), (1.5, -1.3, -1.3), (9, 0, 0), step=0.25
    )
    read = ((heights + np.random.default_rng(seed).normal(0, 0.2, len(t))) / FOOT).round()
    assert imported(table(t=t, alt_ft=read))[0].checks[0].passed is not False


def test_a_height_that_sinks_on_below_the_ground_does_not_delay_the_touchdown():
    t, heights, speeds = flown(33, (10.6, -3.3, -3.3), (0.4, 0, 0), step=0.2)
    read = np.append(heights + np.random.default_rng(1).normal(0, 0.1, len(t)), [0] * 9)
    path = table(t=np.arange(len(read)) / 5, alt=read, vy=np.append(speeds, [0] * 9))
    assert imported(path)[0].duration == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(("lasts", "expected"), [(0.1, ("asks", ("CRASHED", -5))), (3, None)])
def test_a_spike_of_acceleration_is_an_impact_but_a_burn_is_not(result, lasts, expected):
    t, heights, _ = flown(57.2, (10, -5, -5), (2, -5, -1), (1.2, -1, -1), (4, 0, 0))
    path = table(t=t, alt=heights, acc_z=9.81 + 25 * ((t > 10) & (t < 10.01 + lasts)))
    assert result(path) == (expected or ("knows", ("LANDED", -1)))


def test_a_rounded_height_that_reads_0_only_after_a_rebound(result):
    case = logged(10550)
    assert result(table(**case.columns)) == ("knows", ("CRASHED", case.vy))


def test_a_brief_rest_shows_in_the_means_of_noisy_rows(result):
    case = logged(11674)
    assert result(table(**case.columns)) == ("asks", ("CRASHED", case.vy))
