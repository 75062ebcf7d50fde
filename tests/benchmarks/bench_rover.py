"""Rover sweeps on one core, with the built-in driver: drawing, driving and judging every case."""

import os
from unittest import mock

import lander_cli as lander
from tests.benchmarks.figures import Figure, best_seconds

VARY = ["weather.wetness=uniform(0,1)", "start.heading=uniform(0,20)"]


def measure():
    for name, cases in (("racer", 1000), ("lrv", 3000)):
        found = []

        def sweep(name=name, cases=cases, found=found):
            found.append(lander.sweep(name, cases, vary=VARY, jobs=1))

        with mock.patch.dict(os.environ, LANDER_JIT="1"):
            (seconds,) = best_seconds(sweep, rounds=4)
        detail = f"{cases:,} cases, of which {found[-1].success_rate:.0%} pass"
        speed = found[-1].steps / seconds / 1e6
        yield Figure(f"{name}, M substeps a second", speed, detail, at_least=5)
