"""The frame loop on one core: the whole `apollo11` landing, contact and every row included."""

import os
import time
from math import inf
from unittest import mock

import lander_cli as lander
from lander_cli.controls.driver import BuiltInPilot, recording_driver
from lander_cli.physics.lander.fleet import LanderFleet
from tests.benchmarks.figures import Figure, best_seconds


def steps_a_second(flight, make_driver, jit, flights):
    """Times only the calls into the fleet, in the best of several rounds of whole flights."""
    advance, spent = LanderFleet.advance, []

    def timed(*arguments):
        start = time.perf_counter()
        status = advance(*arguments)
        spent.append(time.perf_counter() - start)
        return status

    best = inf
    with (
        mock.patch.dict(os.environ, LANDER_JIT=jit),
        mock.patch.object(LanderFleet, "advance", timed),
    ):
        for _ in range(9):
            spent.clear()
            for _ in range(flights):
                simulation = flight.kind.start(flight.mission)
                make_driver().drive(simulation, len(flight))
                assert simulation.row() == flight.row(-1)
            best = min(best, sum(spent))
    return flights * (len(flight) - 1) / best


def measure():
    flight = lander.run("apollo11")
    drivers = {
        "recorded controls": lambda: recording_driver(
            flight.kind, flight.mission.sim, flight.arrays
        ),
        "autopilot": BuiltInPilot,
    }
    for name, make_driver in drivers.items():
        interpreted = steps_a_second(flight, make_driver, "0", 1)
        compiled = steps_a_second(flight, make_driver, "1", 200)
        detail = f"{compiled / interpreted:.0f} times the interpreted {interpreted / 1e6:.2f}"
        yield Figure(f"{name}, M steps a second", compiled / 1e6, detail, at_least=15)
    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        (seconds,) = best_seconds(lambda: lander.run(flight.mission), rounds=200)
    yield Figure("through `lander.run`, set-up and verdict too", (len(flight) - 1) / seconds / 1e6)
