"""Derived speeds, their uncertainty, and the verdicts that rest on them."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.series import running_median
from tests.support import fly, mission
from tests.telemetry.degraded import degraded
from tests.telemetry.logs import imported, notes, rocket, table


def test_500_degraded_flights():
    count = Counter()
    for case in map(degraded, range(500)):
        flight, warned = imported(table(t=case.t, altitude=case.altitude))
        if case.vy is None:
            assert flight.touchdown is None, case.how
            continue
        passed = flight.checks[0].passed
        assert passed == (abs(case.vy) < 2) or "max_vertical_speed" in warned, case.how
        assert flight.touchdown["vy"] <= 0, case.how
        error = abs(flight.touchdown["vy"] - case.vy)
        within = error <= flight.origin.uncertainty["vy"]
        count.update(landings=1, judged=passed is not None, within=int(within))
    assert count["landings"] > 400
    assert count["judged"] >= 0.8 * count["landings"]
    assert count["within"] >= 0.9 * count["landings"]


@pytest.mark.parametrize("size", [0.01, 0.3, 2])
def test_noise_is_measured_through_the_motion_and_uneven_steps(size):
    random = np.random.default_rng(3)
    t = np.cumsum(random.uniform(0.02, 0.08, 1500))
    noise = noise_of(t, 100 * np.sin(t / 3) + random.normal(0, size, 1500))
    assert (noise.size, noise.white, noise.clean) == (approx(size, rel=0.15),) * 2 + (False,)


@pytest.mark.parametrize(("quantum", "speed"), [(10, 90), (10, 20), (1, 0.7), (0.3048, 5), (1, 13)])
@pytest.mark.parametrize("rounding", [np.round, np.floor])
def test_a_rounded_fall_has_its_true_speed_throughout(quantum, speed, rounding):
    t = np.arange(0, 14 * quantum / speed, 0.02)
    altitude = rounding(np.maximum(12.3 * quantum - speed * t, 0) / quantum) * quantum
    flight, _ = imported(table(t=t, altitude=altitude))
    assert flight.touchdown["vy"] == approx(-speed, rel=0.05)
    assert np.median(flight.arrays["vy"]) == approx(-speed, rel=0.1)
    assert flight.outcome == ("LANDED" if speed < 2 else "CRASHED")


def test_a_slow_sensor_that_is_logged_fast():
    t = np.arange(0, 12, 0.01)
    flight, _ = imported(table(t=t, altitude=np.maximum(50.3 - 5.1 * np.floor(t * 4) / 4, 0)))
    assert flight.touchdown["vy"] == approx(-5.1, rel=0.05)


def test_speeds_are_smoothed_in_steady_flight_and_follow_a_manoeuvre():
    t, altitude = rocket()
    vy = lander.import_flight(table(t=t, altitude=altitude)).arrays["vy"]
    assert np.abs(vy[500:1200] + 8).max() < 1  # three rows would be off by 15 m/s
    assert vy[200] == approx(20 * np.pi, rel=0.05)


@pytest.mark.parametrize("heights", [[0, 0, 0, 5, 0], [30, 12, 4, 3, 0], [9, 2, 1, 0]])
def test_a_falling_craft_never_touches_down_upwards(heights):
    flight, _ = imported(table(t=range(len(heights)), altitude=heights))
    assert flight.touchdown["vy"] == -heights[-2]


def test_a_limit_inside_the_uncertainty_is_not_judged_now_or_later(cli):
    t = np.arange(0, 12, 0.1)
    noise = np.random.default_rng(1).normal(0, 0.3, (2, len(t)))
    path = table(t=t, altitude=np.maximum(20 - 2 * t, 0) + noise[0], x=0.1 * t + noise[1] / 9)
    flight, warned = imported(path)
    assert [check.passed for check in flight.checks[:2]] == [None, True]
    assert (flight.passed, flight.reasons) == (None, ())
    assert "max_vertical_speed is not judged" in warned and "has noise of about 0." in notes(flight)
    assert f"± {flight.origin.uncertainty['vy']} m/s" in notes(flight)
    flight.save("f.parquet")
    for limit, status in [(2, "unjudged"), (0.3, "failed"), (2.02, "unjudged")]:
        result = cli("check", "f.parquet", "--json", "--set", f"limits.max_vertical_speed={limit}")
        assert (result.status, result.json["results"][0]["status"]) == (1, status)
    wide = lander.check("f.parquet", overrides={"limits.max_vertical_speed": 5}).results[0]
    assert wide.checks[0].passed is True


@pytest.mark.parametrize("every", [1, 6, 30])
@pytest.mark.parametrize("digits", [6, 17])
def test_a_clean_log_keeps_its_three_point_speeds(every, digits):
    flown = fly(pilot="auto", start__vx=3)
    rows = np.append(np.arange(0, len(flown) - 1, every), len(flown) - 1)
    path = table(
        **{name: flown.arrays[name][rows].round(digits) for name in ("t", "x", "altitude")}
    )
    flight, _ = imported(path)
    assert flight.hash == lander.import_flight(path, raw=True).hash
    t, altitude = flight.arrays["t"], flight.arrays["altitude"]
    assert flight.arrays["vy"][:-2] == approx(np.gradient(altitude, t, edge_order=2)[:-2])


def test_empty_cells_before_a_crash_do_not_soften_it(result):
    altitude = [*range(60, 15, -3), *[""] * 14, 0, 0]
    path = table(t=np.arange(len(altitude)) / 2, altitude=altitude)
    assert result(path) == ("asks", ("CRASHED", -6))


def test_rough_ground_is_not_noise():
    random = np.random.default_rng(5)
    ground = np.c_[np.arange(-50, 150, 0.1), random.uniform(0, 0.5, 2000)].tolist()
    rough = mission(ground, start__vx=9, start__y=30, craft__width=0)
    flown = lander.run(rough)
    path = table(**{name: flown.arrays[name] for name in ("t", "x", "y", "vx", "vy", "altitude")})
    assert lander.import_flight(path, mission=rough).touchdown["t"] == flown.duration


def test_the_running_median_is_that_of_five_sorted_values():
    values = np.random.default_rng(0).integers(0, 9, 500).astype(float)
    expected = [sorted(values[row - 2 : row + 3])[2] for row in range(2, 498)]
    assert running_median(values)[2:-2].tolist() == expected
