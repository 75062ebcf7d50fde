"""Box2D's rigid bodies meet the ground with a corner, and then pivot, bounce or slide."""

from collections import Counter

import numpy as np
import pytest

from lander_cli.errors import LanderError
from tests.telemetry.logs import imported, table

STEP = 0.02


def dropped(seed):
    """Return a log's columns, and the first contact's time with the speeds and tilt before it."""
    random = np.random.default_rng(seed)
    gravity, ground = random.choice([1.62, 3.71, 9.81]), random.choice([0, 0, -4.5, 12])
    world = pytest.importorskip("Box2D").b2World(gravity=(0, -gravity))
    world.CreateStaticBody(position=(0, ground - 5)).CreatePolygonFixture(box=(500, 5), friction=1)
    body = world.CreateDynamicBody(position=(0, ground + random.uniform(10, 40)))
    size, bounce = (random.uniform(0.5, 1.5), random.uniform(0.3, 1)), random.choice([0, 0.2, 0.4])
    body.CreatePolygonFixture(box=size, density=1, friction=0.6, restitution=bounce)
    drift, tilt, sink = (
        random.uniform(*(bad if random.random() < 0.25 else good))
        for good, bad in (((-0.7, 0.7), (1.3, 3)), ((-7, 7), (13, 25)), ((0.5, 1.5), (2.5, 6)))
    )
    rows, first = [], None
    while first is None or len(rows) < first + 150:
        touches = any(each.contact.touching for each in body.contacts)
        first = first or (len(rows) if touches else None)
        (x, y), (vx, vy) = body.position, body.linearVelocity
        rows.append((len(rows) * STEP, x, y, vx, vy, -np.degrees(body.angle), int(touches)))
        if first is None:
            wanted = -((sink**2 + 0.5 * gravity * max(y - ground - 2.5, 0)) ** 0.5)
            push = np.clip(gravity + 4 * (wanted - vy), 0, 2 * gravity)
            body.ApplyForceToCenter((body.mass * (drift - vx), body.mass * push), True)
            body.angularVelocity = 1.5 * (np.radians(tilt) - body.angle)
        world.Step(STEP, 8, 3)
    kept = np.array(rows[:: random.choice([1, 1, 2, 5])]).round(random.choice([2, 3, 6])).T
    columns = dict(zip(("t", "x", "y", "vx", "vy", "angle_deg", "contact"), kept, strict=True))
    for name in ["contact"] * (random.random() < 0.5):
        del columns[name]
    return columns, (rows[first][0], *rows[first - 1][3:6])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_150_bodies():
    count = Counter()
    for seed in range(150):
        columns, (t, vx, vy, tilt) = dropped(seed)
        try:
            flight, _ = imported(table(**columns))
        except LanderError as error:
            assert " gives " in str(error), seed
            continue
        if abs(vx) > 1.1 or vy < -2.1 or abs(tilt) > 11:
            assert flight.outcome == "CRASHED", seed
        found = flight.touchdown
        count[abs(found["t"] - t) < 0.11 and abs(found["vy"] - vy) < 0.2] += 1
    assert count[True] >= 135


@pytest.mark.parametrize(("rest", "stated"), [(0.6, {}), (0.6, {"offset": {"y": -0.6}}), (0, {})])
def test_the_tilt_of_the_first_corner_counts_and_not_that_of_the_flop(rest, stated):
    t = np.arange(0, 12, STEP).round(2)
    flopped = np.clip((t - 10) / 0.5, 0, 1) ** 2  # the centre sinks 0.2 m as the body pivots
    y = rest + 0.2 + 1.2 * np.maximum(10 - t, 0) - 0.2 * flopped
    vy = np.select([t < 10, t < 10.5], [-1.2, -1.6 * (t - 10)], 0)
    flight, _ = imported(table(t=t, y=y, vy=vy, angle_deg=18 * (1 - flopped)), **stated)
    assert flight.reasons == ("max_tilt",) and flight.touchdown["t"] == pytest.approx(10)


def test_a_body_that_rocks_to_its_rest_is_not_taken_for_a_noisy_one():
    t = np.arange(0, 14, 0.05).round(2)
    since = np.maximum(t - 10.5, 0)
    rocks = 0.2 * np.exp(-since) * np.sin(25 * since)
    vy = np.select([t < 10, t < 10.5], [-1.2 + 0.5 * np.exp(-t), -0.2 - 1.6 * (t - 10)], rocks)
    y = np.append(0, np.cumsum(vy[:-1] + vy[1:]) * 0.025)
    tilt = 22 * np.clip((10.5 - t) / 0.55, 0, 1)
    flight, _ = imported(table(t=t, y=y - y[-1] + 0.6, vy=vy, angle_deg=tilt))
    assert flight.reasons == ("max_tilt",) and flight.touchdown["t"] == pytest.approx(10)
