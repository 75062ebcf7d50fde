"""The verdict must explain the whole log. Each gives the true one, or offers it first."""

import json

import numpy as np
import pytest
from pytest import approx

from tests.support import write
from tests.telemetry.logs import flown, imported, rocket, table

T, SOFT, SINK = flown(27.5, (3, 0, -3), (7, -3, -1), (9, -1, -1), (5, 0, 0), step=0.05)
_, HARD, FALL = flown(70, (3, 0, -4), (16, -4, -4), (5, 0, 0), step=0.05)
AIR, STILL = SOFT > 0, 0 * T
LANDS, HITS, SPOILT, ALOFT = ("LANDED", -1), ("CRASHED", -4), ("CRASHED", -1), ("STOPPED", None)
WIDE = np.cos(0.35) + STILL, np.sin(0.35) + STILL  # of a quaternion that turns by 40°


def noisy(values, size):
    return values + np.random.default_rng(4).normal(0, size, len(values))


def lagging(values, share=0.05):
    memory = share * (1 - share) ** np.arange(len(values))
    return values[0] + np.convolve(values - values[0], memory)[: len(values)]


def quaternion(**parts):
    return {f"q{axis}": parts.get(axis, STILL) for axis in "xyzw"}


@pytest.mark.parametrize(
    ("columns", "how", "truth"),
    [
        ({"filtered_alt": lagging(HARD), "raw_alt": noisy(HARD, 0.05) + 0.7}, "knows", HITS),
        ({"alt": lagging(HARD, 0.1), "baro": HARD + 250}, "asks", HITS),
        ({"alt": lagging(HARD), "vz": FALL}, "asks", HITS),
        ({"alt_setpoint": SOFT, "alt_measured": HARD}, "knows", HITS),
        ({"y": HARD + 30 + T / 10, "terrain_height": 30 + T / 10}, "knows", HITS),
        ({"alt": SOFT, "ground_elevation": STILL + 400}, "knows", LANDS),
        ({"alt": SOFT, "GSpd(kmh)": 20.0 * AIR}, "knows", SPOILT),
        ({"alt": SOFT, "drift_mps": 3.0 * AIR}, "asks", SPOILT),
        ({"alt": SOFT, "GS (kt)": 9.0 * AIR}, "knows", SPOILT),
        ({"alt": SOFT, "track_kmh": 20.0 * AIR}, "asks", SPOILT),
        ({"alt": SOFT, "thrust (kN)": 9.0 * AIR, "loop_ms": STILL + 16}, "knows", LANDS),
        ({"alt": SOFT, "roll": noisy(STILL, 1), "pitch": noisy(STILL, 1)}, "knows", LANDS),
        ({"y": SOFT + 0.2, "z": STILL + 9, "grounded": ~AIR}, "knows", LANDS),
        ({"alt": SOFT, "wind_speed": STILL + 8, "motor_speed": 900 * AIR}, "knows", LANDS),
        ({"alt": SOFT, "bank": 30 * AIR}, "asks", SPOILT),
        ({"y": SOFT, "vy": SINK} | quaternion(w=WIDE[0], z=WIDE[1]), "knows", SPOILT),
        ({"z": SOFT, "vz": SINK} | quaternion(w=WIDE[0], z=WIDE[1]), "knows", LANDS),
        ({"alt": SOFT} | quaternion(w=WIDE[0], x=WIDE[1]), "asks", SPOILT),
        ({"alt": SOFT, "angle": STILL + 91}, "asks", LANDS),
        ({"height": SOFT * 100}, "asks", LANDS),
        ({"relative_alt": HARD * 1000, "vz": FALL * -100}, "asks", HITS),
        ({"Alt AGL": SOFT / 0.3048, "VS": SINK / 0.00508}, "asks", LANDS),
        ({"alt": HARD, "vy": FALL / 60}, "asks", HITS),
        ({"alt": SOFT + 6, "in_air": T < 20}, "knows", LANDS),
        ({"alt": SOFT + 6, "Situation": np.where(AIR, "FLYING", "LANDED")}, "knows", LANDS),
        ({"stateEstimate.z": SOFT, "Turn": np.arange(len(T))}, "knows", LANDS),
        ({"alt": np.where(T < 9, noisy(HARD, 0.03), 0)}, "knows", ALOFT),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_every_column_is_accounted_for(result, columns, how, truth):
    assert result(table(t=T, **columns)) == (how, truth)


@pytest.mark.parametrize(("header", "factor"), [("MET", 1), ("time_boot_ms", 1000)])
def test_other_names_for_the_time(result, header, factor):
    assert result(table(**{header: T * factor}, alt=HARD)) == ("knows", HITS)


@pytest.mark.parametrize("logged", [False, True])
def test_a_log_that_ends_just_after_an_impact_on_a_hill(result, logged):
    rows = T < 19.4
    speed = {"vy": FALL[rows]} if logged else {}
    assert result(table(t=T[rows], y=HARD[rows] + 20, **speed)) == ("knows", HITS)


def test_a_sensor_that_fails_to_zero_is_no_impact(result):
    t, heights = rocket()
    assert result(table(t=t, alt=np.where(t < 55, heights, 0))) == ("asks", ALOFT)


@pytest.mark.parametrize("rows", [3, 9, 21])
def test_a_smoothed_speed_does_not_soften_a_noisy_impact(rows):
    vy = np.convolve(FALL, np.ones(rows) / rows, "same")
    assert imported(table(t=T, alt=noisy(HARD, 0.1), vz=vy))[0].outcome == "CRASHED"


def test_a_logged_flare_counts_though_the_height_wanders():
    t, h, vy = flown(506.2, (100, -5, -5), (2, -5, -0.7), (0.7, -0.7, -0.7), (20, 0, 0), step=0.2)
    wander = np.cumsum(noisy(0 * t, 0.1))
    columns = {"hMSL": h + 300 + wander, "velN": 0 * t, "velE": 0 * t, "velD": noisy(-vy, 0.05)}
    flight, _ = imported(table(time=t, **columns))
    assert flight.outcome == "LANDED" and flight.touchdown["t"] == approx(102.7, abs=0.2)


def test_springy_legs_are_no_hover(result):
    t, h, vy = flown(21, (5, -4, -4), (0.1, -4, 0), (0.4, 0.25, 0.25), (3, 0, 0), step=0.01)
    assert result(table(t=t, z=h, vz=vy))[1][0] == "CRASHED"


def test_the_first_of_several_bounces_counts(result):
    hops = [(2 * up / 1.62, up, -up) for up in (1.62, 0.81, 0.405)]
    t, y, vy = flown(40, (10, -4, -4), *hops, (2, 0, 0), step=1 / 60)
    y[600], vy[600] = 0.001, -4  # as rounding leaves it
    assert result(table(t=t.round(3), y=y.round(3), vy=vy.round(3))) == ("knows", HITS)


@pytest.mark.parametrize(("ground", "moved", "how"), [(0, -5, "knows"), (12, -12, "asks")])
def test_carrying_a_wreck_away_does_not_land_it(result, ground, moved, how):
    walk = (60, moved / 60, moved / 60)
    t, h, _ = flown(240 + ground, (40, -6, -6), (40, 0, 0), walk, (20, 0, 0), step=0.05)
    assert result(table(t=t, alt=noisy(h, 0.2))) == (how, ("CRASHED", -6))


def test_braking_hard_into_a_hover_is_no_impact(result):
    stages = (8, -4, -4), (0.8, -4, 0), (9, 0, 0), (3, -0.5, -0.5), (4, 0, 0)
    t, h, vy = flown(35.1, *stages)
    assert result(table(t=t, alt=h.round(1), vz=vy)) == ("knows", ("LANDED", -0.5))


def test_a_logged_speed_times_the_landing_when_the_height_reads_low():
    cushion = np.exp(-SOFT / 0.4) * (T < 20)
    flight, _ = imported(table(t=T, alt=noisy(SOFT - cushion, 0.05), vz=noisy(SINK, 0.05)))
    assert (flight.touchdown["t"], flight.touchdown["vy"]) == approx((19, -1), abs=0.12)


@pytest.mark.parametrize("options", [{}, {"touchdown_at": 19}])
def test_a_crash_that_is_told_without_a_time_counts(options):
    rows = [{"t": t, "alt": h} for t, h in zip(T.tolist(), SOFT.tolist(), strict=True)]
    rows += [{"event": "end"}, {"result": "crashed"}]
    path = write("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert imported(path, **options)[0].outcome == "CRASHED"
