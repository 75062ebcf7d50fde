"""The frame loop on one core, with contact, recording every row of the `apollo11` landing."""

import os
import time
from unittest import mock

import lander_cli as lander
from lander_cli.controls.driver import BuiltInPilot, recording_driver
from tests.benchmarks.figures import Figure


def steps_a_second(flight, make_driver, flights):
    """Times `drive` alone: the loop, the calls into it, and judging the touchdown."""
    best = 0.0
    for _ in range(7):
        seconds = 0.0
        for _ in range(flights):
            simulation, driver = flight.kind.start(flight.mission), make_driver()
            start = time.perf_counter()
            driver.drive(simulation, len(flight))
            seconds += time.perf_counter() - start
            assert simulation.row() == flight.row(-1)
        best = max(best, flights * (len(flight) - 1) / seconds)
    return best


def measure():
    for rate in (60, 600):
        flight = lander.run("apollo11", overrides={"sim.rate": rate})
        drivers = {
            "autopilot": BuiltInPilot,
            "recorded controls": lambda f=flight: recording_driver(f.kind, f.mission.sim, f.arrays),
        }
        for name, make_driver in drivers.items():
            with mock.patch.dict(os.environ, LANDER_JIT="0"):
                interpreted = steps_a_second(flight, make_driver, 1)
            with mock.patch.dict(os.environ, LANDER_JIT="1"):
                compiled = steps_a_second(flight, make_driver, 200)
            detail = f"{compiled / interpreted:.0f} times the interpreted {interpreted / 1e6:.2f}"
            yield Figure(f"{name}, {rate}, M steps a second", compiled / 1e6, detail, at_least=15)
