"""The opt-in physics: its speed, and how it lands."""

import os
from unittest import mock

import lander_cli as lander
from tests.benchmarks.bench_sweep import LUNAR_LANDER, OVERRIDES, VARY
from tests.benchmarks.figures import Figure, best_seconds
from tests.benchmarks.rivals import gymnasium_python, last_number
from tests.physics.lander.touchdowns import compare_with_pymunk

REAL = ["physics.turn_accel=120", "physics.drag=0.02", "physics.wind=3", "physics.gusts=1"]
REAL += ["air.density=0.02", "air.drag_area=9", "air.scale_height=11000", "craft.mass=1000"]
REAL += ["legs.stroke=0.3", "legs.crush_accel=12"]
GUSTS = "physics.gust_seed=uniform(0,1e9)"
DESCENT_ERRORS = [
    "rocket.max_thrust=normal(43670,436.7)",
    "start.x=normal(0,500)",
    "start.y=normal(15053,500)",
]


def swept_to_rest(pilot, cases=40_000):
    """Returns a sweep on one core, and its shortest time."""
    keys = {"vary": [*VARY, GUSTS], "overrides": OVERRIDES + REAL, "pilot": pilot, "jobs": 1}
    found = []
    (seconds,) = best_seconds(lambda: found.append(lander.sweep("apollo11", cases, **keys)))
    return found[0], seconds


def landings():
    """Yields what each of the `apollo` pilot's sweeps is, and its success rate."""
    yield (
        "descents with 1% thrust error and 500 m of position error",
        lander.sweep("apollo11-descent", 10_000, vary=DESCENT_ERRORS),
    )
    unknown = ["faults.thrust_loss=uniform(0,0.02)", *DESCENT_ERRORS[1:]]
    yield (
        "the same, with up to 2% less thrust than it expects",
        lander.sweep("apollo11-descent", 10_000, vary=unknown),
    )
    delayed = [*OVERRIDES, "faults.control_delay=0.3"]
    yield (
        "`apollo11` with a delay of 0.3 s",
        lander.sweep("apollo11", 10_000, vary=VARY, overrides=delayed, pilot="apollo"),
    )
    drifts, delay = ["start.vx=uniform(-10,10)"], ["faults.control_delay=0.3"]
    yield (
        "the same, on its own small tank",
        lander.sweep("apollo11", 10_000, vary=drifts, overrides=delay, pilot="apollo"),
    )


def measure():
    theirs = last_number(gymnasium_python(), "-W", "ignore", "-c", LUNAR_LANDER)
    with mock.patch.dict(os.environ, LANDER_JIT="1"):
        for pilot in ("apollo", "auto"):
            found, seconds = swept_to_rest(pilot)
            speed = found.steps / seconds
            what = f"inertia, air and legs, flown to rest by {pilot}, times Gymnasium"
            detail = f"{speed / 1e6:.0f} M steps a second, {found.success_rate:.2%} landed"
            yield Figure(what, speed / theirs, detail, at_least=1200)
        for what, found in landings():
            yield Figure(f"percent landed: {what}", 100 * found.success_rate, at_least=99)
        agreed, farthest = compare_with_pymunk(range(500))
    yield Figure("percent of 500 touchdowns that end as in pymunk", 100 * agreed, at_least=97)
    yield Figure("percent of speed that moves the others over the boundary", farthest, at_most=5)
