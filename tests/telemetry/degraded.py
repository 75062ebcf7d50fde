"""Simulated flights, logged as badly as real instruments do."""

from functools import cache
from typing import NamedTuple

import numpy as np

import lander_cli as lander
from lander_cli.errors import suppress_warnings
from tests.support import mission

# Rocket altimeters log 20 to 100 rows a second, with 0.07 to 0.4 m of noise near the ground.
NOISES = (0.0, 0.01, 0.03, 0.1, 0.2, 0.5)  # m
QUANTA = (0.0, 0.0, 0.01, 0.1, 0.3048, 1.0)  # m
RATES = (10, 20, 50, 100)  # rows a second
FLIGHTS = 50  # each is degraded in several ways


class Case(NamedTuple):
    t: np.ndarray
    altitude: np.ndarray
    vy: float | None  # the true speed at touchdown; None if the log is cut off before it
    how: str


def approach(sink, gain):
    """A pilot that slows as it nears the ground, and arrives at `sink` m/s."""

    def pilot(_):
        def step(state):
            wanted = -sink - gain * state.altitude
            return {"throttle": min(max(0.09 + 0.15 * (wanted - state.vy), 0), 1)}

        return step

    return pilot


@cache
def flown(number):
    """The autopilot's landings, hand-flown approaches, burns that end at any height, and hops."""
    random = np.random.default_rng([1, number])
    keys = {
        "start__y": random.uniform(25, 120),
        "start__vy": random.uniform(-8, 0),
        "sim__rate": 30,
    }
    if (style := number % 5) == 0:
        return lander.run(mission(pilot="auto", **keys))
    if style in (1, 2):
        pilot = approach(np.exp(random.uniform(np.log(0.4), np.log(6))), random.uniform(0.05, 0.3))
        return lander.run(mission(**keys), pilot=pilot)
    if style == 3:
        script = [
            {
                "when": f"altitude < {random.uniform(3, 25):.2f}",
                "throttle": random.uniform(0.1, 0.8),
            },
            {
                "when": f"vy > {-random.uniform(0.5, 4):.2f}",
                "throttle": float(random.choice([0, 0.08, 0.09])),
            },
        ]
        with suppress_warnings():  # the second step fires only if the burn began high enough
            return lander.run(mission(script=script, **keys))
    script = [
        {"at": 0, "throttle": random.uniform(0.3, 1)},
        {"at": random.uniform(1, 2), "throttle": 0},
    ]
    return lander.run(mission(script=script, start__on_ground=True, sim__rate=30))


def degraded(seed, noises=NOISES, rates=RATES):
    random, flight = np.random.default_rng([2, seed]), flown(seed % FLIGHTS)
    noise, quantum, rate = (random.choice(each) for each in (noises, QUANTA, rates))
    times, heights, end = flight.arrays["t"], flight.arrays["altitude"], flight.duration
    pad = random.uniform(0, 10) if heights[0] == 0 else 0.0
    ending = random.choice(["rest", "rest", "rest", "brief", "contact", "cut"])
    after = {"rest": random.uniform(1, 10), "brief": 2.5 / rate, "contact": 0, "cut": -0.4 * end}[
        ending
    ]
    t = np.arange(-pad, end + after, 1 / rate)
    t += random.choice([0, 0.1, 0.4]) / rate * random.uniform(-1, 1, len(t))
    kept = random.random(len(t)) >= random.choice([0, 0.05, 0.3])
    if random.random() < 0.3:  # a second of silence
        kept &= np.abs(t - random.uniform(0, end)) > 0.5
    kept[[0, -1]] = True
    t = t[kept]
    if ending == "contact":
        t = np.append(t[t < end - 1e-3], end)
    # Between two frames the craft keeps the first one's acceleration.
    frame = np.clip(times.searchsorted(t) - 1, 0, len(times) - 2)
    bend = (
        (np.diff(flight.arrays["vy"]) * 30)[frame] / 2 * (t - times[frame]) * (t - times[frame + 1])
    )
    altitude = np.interp(t, times, heights) + np.where((t > 0) & (t < end), bend, 0)
    altitude += random.normal(0, noise, len(t))
    if quantum:
        altitude = np.round(altitude / quantum) * quantum
    how = (
        f"seed {seed}: flight {seed % FLIGHTS}, noise {noise}, steps of {quantum}, {rate} Hz, "
        f"{ending}"
    )
    return Case(t + pad + 1, altitude, None if ending == "cut" else flight.touchdown["vy"], how)
