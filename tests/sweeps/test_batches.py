"""Cases that are flown together get the bits that each gets alone, whatever they differ in."""

import numpy as np
import pytest

import lander_cli as lander
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.sweeps.api import cases_of
from lander_cli.sweeps.blocks import Variant

HILLS = {"base": "apollo11", "sim.rate": 20, "terrain.spacing": 1.5, "start.y": 40, "start.x": 170}
STEPS = [[0, 3], [40, 3], [60, 9], [90, 1], [130, 1], [150, 8], [170, 0], [220, 0]]
PADS = {"pilot": "auto", "sim.rate": 20, "terrain.points": STEPS, "start": {"x": 20, "y": 30}}
LEGS = {"legs.restitution": 0.3, "physics.turn_accel": 90, "physics.drag": 0.05, "sim.max_time": 40}
SEED, X = "seed=uniform(-1e12,1e12)", "start.x=uniform(-10,225)"
SLOPE = {"limits.always.slope": "altitude > 0.2 * miss_distance - 1", "score": "-miss_distance"}
FAULTS = [
    "faults.thrust_loss=uniform(0,0.9)",
    "faults.engine_out_at=uniform(0,20)",
    "faults.engine_out_for=uniform(0,2)",
    "faults.fuel_leak=uniform(0,0.02)",
]
STUCK = {"faults": {"stuck_turn": 0.2, "stuck_turn_for": 1}}
NOISE = {"faults": {"position_noise": 0.1, "velocity_noise": 0.05, "angle_noise": 1}}
DELAY = "faults.control_delay=uniform(0,0.45)"


@lander.batched
def hugging(mission):
    left, right = mission.pads[0]

    def step(state):
        height = state.y - mission.ground_height(state.x)
        return {
            "throttle": 0.09 - 0.05 * (state.vy + 0.2 * height),
            "attitude": 0.1 * ((left + right) / 2 - state.x) - 3 * state.vx,
        }

    return step


@pytest.mark.parametrize(
    ("mission", "vary", "pilot"),
    [
        (HILLS | SLOPE, [SEED], None),
        (HILLS, ["terrain.roughness=uniform(-5,60)", "terrain.pad_width=uniform(1,450)"], None),
        (HILLS | {"start.on_ground": True}, [SEED, X], None),
        (HILLS | {"terrain.pads": [[50, 90], [300, 340]]}, [SEED, X], None),
        ({"start.y": 16, "sim.rate": 20} | SLOPE, [SEED], None),
        (HILLS | SLOPE, [SEED, DELAY], hugging),
        (PADS | SLOPE, [X], None),
        (PADS | {"limits.always.pace": "y > 25 - 2 * t"}, [X], None),
        (PADS | {"start.on_ground": True}, [X], None),
        (PADS | {"terrain.pads": []}, [X], None),
        (PADS | NOISE, [SEED], None),
        (HILLS, FAULTS, None),
        (HILLS | STUCK | SLOPE, [DELAY, "faults.stuck_turn_at=uniform(0,20)"], None),
        (HILLS | LEGS | STUCK | {"physics.gusts": 2}, [SEED, DELAY, FAULTS[3]], None),
        (HILLS | LEGS | NOISE | {"pilot": "apollo"}, [SEED, DELAY], None),
    ],
)
def test_together_as_alone(mission, vary, pilot, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "1")
    changes = Overrides(pilot=pilot and "<python>:hugging")
    variant = Variant.of(cases := cases_of(Recipe.of(mission), vary, 0, changes, BUILT_IN, pilot))
    assert variant.as_fleet
    numbers = np.arange(90)  # more than the lanes, so that some are filled again
    drawn = cases.draw(numbers)
    together = variant.simulate(numbers, drawn)
    alone = Variant(cases, variant.template, as_fleet=False).simulate(numbers, drawn)
    assert len(set(alone["touchdown_vy"])) > 10
    for name, values in alone.items():
        np.testing.assert_array_equal(together[name], values, name)


def test_the_seed_leaves_given_ground_alone():
    stored = lander.load_mission(HILLS | NOISE)
    table = lander.sweep(stored, 3, vary=SEED).table
    for case, x in enumerate(table["touchdown_x"].to_pylist()):
        flight = lander.sweep_case(stored, case, vary=SEED)
        assert (flight.touchdown["x"], flight.mission.pads) == (x, stored.pads)
