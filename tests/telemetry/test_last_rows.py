"""What the last rows of a flight may hide of its speeds is in their uncertainty."""

import numpy as np
from pytest import approx

from tests.telemetry.logs import flown, imported, table


def covers(flight, name, truth):
    return abs(flight.touchdown[name] - truth) <= flight.origin.uncertainty[name] + 0.01


def test_a_knock_over_several_rows_is_no_soft_landing():
    t = np.arange(0, 4, 0.02)
    knocked = [-3.1542, -3.1756, -3.1735, -3.1702, -3.1699, -3.1721, -3.1768]
    y = np.r_[-3.1228 + 2.5 * (2.98 - t[:150]), knocked, [-3.184] * 43].round(4)
    flight, _ = imported(table(t=t, y=y), offset={"y": 3.184})
    assert flight.touchdown["vy"] == approx(-2.5, abs=0.05) and flight.outcome == "CRASHED"
    (stated,) = (note for note in flight.origin.notes if note.startswith("vy at touchdown is"))
    assert float(stated.split()[4]) == approx(flight.touchdown["vy"], abs=1e-3)


def test_a_stated_last_row_may_be_short_of_the_ground():
    # It falls freely on the Moon from 1.2 m, and the log ends 0.39 m up.
    t, heights, speeds = flown(1.2, (1, 0, -1.62), step=0.25)
    flight, _ = imported(table(t=t, alt=heights, vy=speeds), touchdown_at=1)
    assert covers(flight, "vy", -((2 * 1.62 * 1.2) ** 0.5))


def test_a_barometers_step_at_the_impact_is_no_sure_speed():
    t, heights, _ = flown(110, (20, -5, -5), (0.3, -33.3, -33.3), (10, 0, 0), step=0.02)
    flight, _ = imported(table(t=t, alt=heights + np.random.default_rng(0).normal(0, 0.3, len(t))))
    assert (
        flight.outcome == "CRASHED"
        and flight.origin.uncertainty["vy"] > 0.6 * -flight.touchdown["vy"]
    )


def test_a_videos_jitter_is_not_carried_into_the_sideways_speed():
    t = np.arange(60) / 30
    y = np.maximum(2.4 - 1.5 * t, 0)
    for seed in range(5):
        x = 0.15 * np.minimum(t, 1.6) + np.random.default_rng(seed).normal(0, 0.003, len(t))
        flight, _ = imported(table(t=t, x=x, y=y))
        assert flight.checks[1].passed and covers(flight, "vx", 0.15)


def test_the_speed_of_a_height_named_x_is_vertical():
    t, heights, speeds = flown(15, (10, -1.5, -1.5), (1, 0, 0))
    flight, _ = imported(table(t=t, x=heights, x_dot=speeds), map={"altitude": "x"})
    assert (flight.outcome, flight.touchdown["vy"]) == ("LANDED", approx(-1.5))


def test_a_noisy_speed_follows_a_last_free_fall():
    t, heights, speeds = flown(5.249, (10, -0.5, -0.5), (0.18, -0.5, -2.266), (2, 0, 0), step=0.01)
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(0, 0.02, len(t))
        flight, _ = imported(table(t=t, alt=heights + noise / 5, vy=speeds + noise))
        assert flight.checks[0].passed is False and covers(flight, "vy", -2.266)
