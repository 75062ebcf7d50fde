"""Bounces, drops and low passes, whose right values follow from free fall."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.errors import LanderError
from tests.telemetry.logs import flown, imported, table

G = 9.81


def rebounding(since, speed, restitution, gravity=G):
    """Heights and speeds at some times since an impact, of a steady descent and its bounces."""
    heights, speeds = np.maximum(-speed * since, 0), -speed * (since < 0)
    began = 0
    while (speed := speed * restitution) > 0.2:
        own = since - began
        rows = (own >= 0) & (own < 2 * speed / gravity)
        heights[rows] = (speed * own - gravity * own**2 / 2)[rows]
        speeds[rows] = (speed - gravity * own)[rows]
        began += 2 * speed / gravity
    return heights, speeds


def bouncing(seed):
    random = np.random.default_rng(seed)
    speed = random.uniform(2.8, 8) if seed % 4 else random.uniform(0.6, 1.5)
    restitution, gravity = random.uniform(0, 0.8), random.choice([G, G, 1.62])
    rate, noise = random.choice([2, 4, 5, 10, 20, 50, 100]), random.choice([0, 0, 0.005, 0.05])
    impact = random.uniform(8, 9)
    t = np.arange(0, impact + 2 * speed * restitution / gravity / (1 - restitution) + 4, 1 / rate)
    heights, speeds = rebounding(t - impact, speed, restitution, gravity)
    read = heights + random.choice([0, 0, 1.7]) + random.normal(0, noise, len(t))
    columns = {"t": t.round(3), "alt": read.round(4)}
    if random.random() < 0.5:
        columns["vy"] = (speeds + random.normal(0, noise, len(t))).round(4)
    if random.random() < 0.5:
        columns["on_ground"] = 1 * (heights < 0.005)
    return (
        columns,
        speed,
        f"{seed=} {rate=:g} {noise=:g} {restitution=:.2f} {gravity=:g} {[*columns]}",
    )


def test_no_bounce_hides_an_impact():
    count = Counter()
    for columns, speed, how in map(bouncing, range(200)):
        try:
            flight, _ = imported(table(**columns))
        except LanderError as error:
            assert " gives " in str(error), how
            continue
        assert flight.outcome == ("CRASHED" if speed > 2 else "LANDED"), how
        count.update(imported=1)
    assert count["imported"] >= 150


def low_pass(seed):
    """A hover or a go-around at 1 m, which a barometer's drift puts on the ground."""
    random = np.random.default_rng(seed)
    after = (15, 0, 0) if seed % 2 else (8, 0, 3)
    t, heights, _ = flown(22, (10, -2, -2), (1, -2, 0), after, step=random.choice([0.05, 0.1, 0.2]))
    drift = t / 11 * random.uniform(0.9, 1.2)
    columns = {"t": t, "baro_alt": heights - drift + random.normal(0, 0.1, len(t))}
    witnesses = {
        "in_air": t >= 0,
        "status": ["FLYING"] * len(t),
        "sonar": np.where(heights < 7, heights + random.normal(0, 0.02, len(t)), 0),
    }
    name = [*witnesses][seed % 3]
    return columns | {name: witnesses[name]}


@pytest.mark.parametrize("seed", range(18))
def test_drift_is_no_landing(result, seed):
    assert result(table(**low_pass(seed)))[1] == ("STOPPED", None)


@pytest.mark.parametrize("extra", [(), ("vy",), ("vy", "on_ground")])
def test_a_small_bounce_between_rows(result, extra):
    t = np.arange(140) / 10
    heights, speeds = rebounding(t - 10.04, 4.2, 0.3)
    known = {"vy": speeds, "on_ground": heights == 0}
    path = table(t=t, alt=heights, **{name: known[name] for name in extra})
    assert result(path) == ("knows", ("CRASHED", -4.2))


@pytest.mark.parametrize(("rate", "restitution"), [(30, 0), (30, 0.7), (60, 0.5), (12, 0.6)])
def test_a_drop_that_counts_from_its_release(result, rate, restitution):
    t, speed = np.arange(0, 1.8 + 6 * restitution**3 * 1.5, 1 / rate), (2 * G * 1.5) ** 0.5
    since = t - 0.4 - speed / G
    falling = 1.5 - G * np.maximum(t - 0.4, 0) ** 2 / 2
    heights = np.where(since < 0, falling, rebounding(since, speed, restitution)[0])
    y = heights - 1.5 + np.random.default_rng(1).normal(0, 0.002, len(t))
    assert result(table(t=t, y=y))[1][0] == "CRASHED"
    flight = lander.load("f.parquet")
    assert flight.touchdown["t"] == approx(0.4 + speed / G, abs=0.02)
    assert flight.touchdown["vy"] == approx(-speed, abs=flight.origin.uncertainty["vy"])


def test_a_smoothed_speed_is_taken_from_before_the_impact(result):
    t, heights, speeds = flown(40.2, (10.05, -4, -4), (4, 0, 0))
    smoothed = np.convolve(np.r_[[-4] * 4, speeds], np.ones(5) / 5, "valid")
    read = heights + np.random.default_rng(3).normal(0, 0.1, len(t))
    assert result(table(t=t, alt=read, vs=smoothed)) == ("knows", ("CRASHED", -4))


def test_a_screens_y_is_offered_downwards_first(result):
    t, heights, speeds = flown(30, (10, -3, -3), (2, 0, 0))
    state = np.where(heights > 0, "flying", "crashed")
    path = table(t=t, pos_y=500 - heights, vel_y=-speeds, state=state)
    assert result(path)[1] == ("CRASHED", -3)


def test_frozen_telemetry_is_no_impact(result):
    t, heights, speeds = flown(120, (18, -5, -5))
    rows, noise = np.minimum(np.arange(len(t)), 140), np.random.default_rng(2).normal(size=len(t))
    path = table(t=t, alt=(heights + noise / 5)[rows], vs=(speeds + noise[::-1] / 10)[rows])
    assert result(path) == ("asks", ("STOPPED", None))
