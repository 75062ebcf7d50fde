"""Without legs, a craft that would overturn has crashed."""

from math import cos, degrees, hypot, radians, sin, sqrt, tan

import numpy as np
import pytest

import lander_cli as lander
from tests.support import LEVEL, fly, mission, write

G = 1.62
LOOSE = {"limits__max_horizontal_speed": 99, "limits__max_tilt": 80}


def verdict(points=LEVEL, **keys):
    flight = fly(points, **LOOSE, **keys)
    return flight.outcome, flight.reasons


def ending(tips):
    return ("CRASHED", ("tipped",)) if tips else ("LANDED", ())


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("share", [0.99, 1.01])
def test_tripping_on_a_foot(share, side):
    b, h = 1, 3
    length = hypot(b, h)
    least = sqrt(2 * G * (length - h) * (length**2 / 3 + length**2)) / h
    keys = {"craft__width": 2 * b, "craft__height": 2 * h, "start__y": h + 1e-9}
    found = verdict(**keys, start__vx=side * share * least, sim__rate=10_000)
    assert found == ending(share > 1)


@pytest.mark.parametrize("share", [0.99, 1.01])
def test_a_spin_at_touchdown(share):
    b, h, k = 2, 1.5, 3
    length = hypot(b, h)
    least = degrees(sqrt(2 * G * (length - h) * (k * k + length**2)) / (k * k))
    keys = {"physics__turn_accel": 1, "craft__gyration": k, "start__y": h + 1e-9}
    assert verdict(**keys, start__spin=share * least, sim__rate=10_000) == ending(share > 1)


@pytest.mark.parametrize("slope", [13.9, 14.2])  # its centre stands over a foot at 14.04°
def test_standing_on_a_slope(slope):
    rise = 100 * tan(radians(slope))
    keys = {"craft__width": 2, "craft__height": 8, "start__angle": slope, "sim__rate": 10_000}
    place = {"start__x": 4 * sin(radians(slope)), "start__y": 4 * cos(radians(slope)) + 1e-8}
    assert verdict([[-100, rise], [100, -rise]], **keys, **place) == ending(slope > 14.04)


@pytest.mark.parametrize(("x", "tips"), [(-0.05, False), (0.05, True)])
def test_the_brink_of_a_steep_slope(x, tips):
    tall = {"craft__width": 1, "craft__height": 3, "start__x": x, "start__y": 21.501}
    assert verdict([[-50, 20], [0, 20], [30, 0]], **tall) == ending(tips)


def test_a_tilt_beyond_the_foot_and_a_wild_spin():
    assert verdict(craft__width=1, craft__height=10, start__y=5.2, start__angle=9) == ending(True)
    spinning = {"physics__turn_accel": 100, "start__spin": 720, "start__vy": -1}
    assert verdict(**spinning, start__y=1.501) == ending(True)


@pytest.mark.parametrize("size", [{"craft__width": 0}, {"craft__height": 0}])
def test_a_craft_of_no_width_or_height_is_exempt(size):
    assert verdict(
        **size, start__y=1.51 if size.get("craft__height", 1) else 0.5, start__vx=20, start__angle=5
    ) == ending(False)


def test_the_default_craft_within_the_default_limits_lands_on_level_ground():
    vary = {"start.vx": "grid(-1,1,9)", "start.angle": "grid(-9.99,9.99,9)"}
    vary |= {"start.vy": "grid(-1.6,0,5)"}
    table = lander.sweep(mission(start__y=1.9, limits__max_horizontal_speed=1.01), vary=vary).table
    assert set(table["outcome"].to_pylist()) == {"LANDED"}


def test_a_sweep_judges_as_its_flights_do():
    tall = mission(craft__width=1, craft__height=6, start__y=3.2)
    vary = {"start.vx": "uniform(-1,1)", "physics.gravity": "uniform(1,3)"}
    rows = lander.sweep(tall, 30, vary=vary).table.to_pylist()
    assert {row["reasons"] for row in rows} == {"", "tipped"}
    for row in rows:
        assert row["outcome"] == lander.sweep_case(tall, row["case"], vary=vary).outcome


def test_a_log_without_a_mission_has_no_craft_to_tip():
    log = write("log.csv", "t,x,altitude,vx,vy\n0,0,2,9,-1\n1,9,1,9,-1\n2,18,0,9,-1\n")
    flight = lander.import_flight(log)
    (result,) = lander.check(flight, overrides={"limits.max_horizontal_speed": 10}).results
    assert result.outcome == "LANDED"


def touchdowns(seed, count):
    """Crafts from squat to slender, on slopes and on hills, each just above the ground."""
    random = np.random.default_rng(seed)
    for number in range(count):
        width, height = random.uniform(1, 6), random.uniform(1, 10)
        rise = 200 * tan(radians(random.uniform(-25, 25) * (number % 4 > 0)))
        ground = {"terrain.points": [[0, 0], [400, 2 * rise]]} if number % 4 < 3 else {}
        keys = {"craft.width": width, "craft.height": height, "seed": number, **ground}
        keys |= {"physics.gravity": random.choice([1.62, 3.71, 9.81]), "physics.turn_accel": 1}
        keys |= {"start.x": (x := random.uniform(50, 350)), "start.vx": random.uniform(-1, 1)}
        keys |= {"start.angle": random.uniform(-9, 9), "start.spin": random.uniform(-10, 10)}
        high = lander.load_mission(keys | {"start.y": 999})
        across = np.linspace(-width / 2, width / 2, 50)
        tilt = radians(keys["start.angle"])
        under = high.ground_height(x + across * cos(tilt) - height / 2 * sin(tilt))
        clear = (under + across * sin(tilt)).max() + height / 2 * cos(tilt)
        yield keys | {"start.y": clear + 0.03, "start.vy": random.uniform(-1.8, 0)}


def agreement(seed, count):
    """The share of touchdowns within the limits that end as on legs, and the share that tip."""
    pairs = []
    for keys in touchdowns(seed, 2 * count):
        if set((plain := lander.run(keys)).reasons) <= {"tipped"}:
            on_legs = lander.run(keys | {"legs.friction": 10, "sim.max_time": 120})
            pairs.append((plain.outcome == "CRASHED", "tipped" in on_legs.reasons))
        if len(pairs) == count:
            break
    assert len(pairs) == count
    return np.mean([a == b for a, b in pairs]), np.mean([b for _, b in pairs])


def test_the_verdict_agrees_with_rigid_legs_that_do_not_slide(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")
    agreed, tipped = agreement(seed=1, count=2000)
    assert agreed >= 0.97 and 0.2 < tipped < 0.8
