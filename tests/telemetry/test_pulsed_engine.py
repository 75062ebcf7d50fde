"""A game's engine is on or off, and may be far stronger than a real one. Its pulses are flight."""

from collections import Counter

import numpy as np
import pytest

from lander_cli.errors import LanderError
from tests.telemetry.logs import flown, imported, table


def played(seed, digits=4):
    """Return the columns of a game's log, and the exact speed at which it meets the ground."""
    random = np.random.default_rng(seed)
    gravity, step = random.choice([1.62, 9.81]), 1 / random.choice([30, 50, 60])
    thrust, aim = gravity + random.uniform(2, 25), random.uniform(0.5, 3)
    hold, y = random.uniform(0.08, 0.4), random.uniform(10, 40)
    rows, vy, until = [], 0.0, 0.0
    while y > 0:
        if (t := len(rows) * step) >= until:
            on = vy < -(aim + 0.6 * y) and t < 40  # then the fuel is gone
            until = t + hold * random.uniform(0.5, 1)
        rows.append((y, vy))
        push = thrust * on - gravity
        y, vy = y + vy * step + push * step**2 / 2, vy + push * step
    speed = (rows[-1][1] ** 2 - 2 * push * rows[-1][0]) ** 0.5
    rows += [(0, 0)] * random.choice([1, 60])
    kept = np.arange(len(rows))[:: -random.choice([1, 1, 3])][::-1]
    heights, speeds = np.array(rows)[kept].T
    ground = random.choice([0, 0, 0.5])
    columns = {
        "t": (kept * step).round(4),
        "y": (heights + ground).round(digits),
        "vy": speeds.round(digits),
    }
    return columns | ({"landed": 1 * (heights == 0)} if ground else {}), speed


@pytest.mark.parametrize("digits", [2, 4])
def test_100_players(digits):
    count = Counter()
    for seed in range(100):
        columns, speed = played(seed, digits)
        try:
            passed = imported(table(**columns))[0].checks[0].passed
        except LanderError as error:
            assert " gives " in str(error), seed
            continue
        assert passed in (None, speed < 2), seed
        count[passed] += 1
    assert count[True] + count[False] >= 70


@pytest.mark.parametrize("ground", [0, 0.5])
def test_a_late_burn_lands_at_the_feet_but_may_be_legs_at_the_centre(result, ground):
    t, heights, speeds = flown(9.63, (1.8, -5, -5), (0.2, -5, -1), (0.03, -1, -1), step=0.02)
    heights, speeds = (np.append(each, [0] * 60) for each in (heights, speeds))
    t, down = np.arange(len(heights)) * 0.02, 1 * (heights == 0)
    path = table(t=t.round(2), y=heights + ground, vy=speeds, landed=down)
    assert result(path) == ("knows", ("CRASHED", -5) if ground else ("LANDED", -1))


def test_an_outright_stop_does_not_hide_the_bounce_before_it(result):
    t, heights, speeds = flown(27.25, (3.028, -9, -9), (0.3, 1.47, -1.47), (2, 0, 0), step=0.05)
    path = table(t=t, y=heights.round(2).clip(0) + 0.0, vy=speeds)
    assert result(path) == ("knows", ("CRASHED", -9))
