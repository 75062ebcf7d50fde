"""Many flights of one mission at once, for sweeps and for Gymnasium.

For each key that `can_batch` accepts, the mission may hold an array with a value for each flight.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.lander import simd
from lander_cli.kinds.lander.autopilot import route_for, tune_plan
from lander_cli.kinds.lander.box import Box, box_of
from lander_cli.kinds.lander.faults import Faults, apply_faults, faults_of
from lander_cli.kinds.lander.loop import step_frame
from lander_cli.kinds.lander.model import (
    BATCH_KEYS,
    COLUMNS,
    MODEL_FIELDS,
    SLOTS,
    Model,
    load_model,
    model_of,
    slot,
)
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.simulation import advance_until
from lander_cli.kinds.lander.status import GOING, INVALID_KEYS, TOUCHED, launch
from lander_cli.kinds.sweep import Arrays, columns_in, table_of
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Entry, Floats, Integers, count_steps, use_compiled

# The lanes cannot be interrupted, so they take only flights of at most this many substeps.
_LONGEST_IN_LANES = 1_000_000


def can_batch(mission: LanderMission, keys: Collection[str]) -> bool:
    """Whether flights that differ in these keys share their ground, box, clock and route."""
    one_route = mission.pilot != "auto" or len(mission.pads) == 1 or "start.x" not in keys
    return one_route and all(k in BATCH_KEYS or k.startswith(("limits.", "faults.")) for k in keys)


def uses_simd(mission: LanderMission) -> bool:
    steps = mission.sim.last_frame * mission.sim.substeps
    return mission.pilot == "auto" and mission.faults is None and steps <= _LONGEST_IN_LANES


def simulate_fleet(mission: LanderMission, cues: Cues | None, count: int) -> tuple[Arrays, Arrays]:
    """Return each flight's ending; and for each key that can make one invalid, those it did."""
    states, statuses = launch(mission, count)
    box, ground, shared = box_of(mission), mission.terrain.ground, model_of(mission)
    models = table_of((getattr(shared, name) for name in MODEL_FIELDS), count)
    route = route_for(mission, box) if cues is None else None

    # Interpreted, idle lanes cost as much as busy ones, so a few flights go one by one.
    if route and uses_simd(mission) and (use_compiled() or count >= simd.WIDTH):
        first = load_model(models[0].tolist(), 0, 1, shared)
        flat = models.ravel(), states.ravel()
        simd.simulate_lanes(first, box, ground, route, *flat, statuses, simd.empty_lanes())
        count_steps(int(states[:, slot.frame].sum()) * shared.substeps)
    else:
        until = shared.last_frame
        faults, rows = table_of(faults_of(mission), count), np.empty((len(COLUMNS), until + 1))
        for case in np.flatnonzero(statuses == GOING).tolist():
            model, state = load_model(models[case].tolist(), 0, 1, shared), states[case]
            pilot: Any = cues
            if route:
                pilot = tune_plan(route, model, box, float(state[slot.fuel]))
            else:
                pilot.fired[0] = 0
            own_faults = Faults(*faults[case].tolist())
            statuses[case] = advance_until(
                model, box, ground, own_faults, pilot, state, rows, until
            )
    invalid = {key: statuses == status for status, key in INVALID_KEYS.items()}
    return endings_in(states, statuses), invalid


def endings_in(states: Floats, statuses: Integers) -> Arrays:
    """Return what the judge needs of flights that have ended: see `judge.ending_of`."""
    last = columns_in(COLUMNS, states)
    touched = statuses == TOUCHED  # contact ends these flights, so their last state is at it
    return {**last, **{f"touchdown_{k}": np.where(touched, v, np.nan) for k, v in last.items()}}


def step_fleet(mission: LanderMission, states: Floats, statuses: Integers) -> None:
    """Take one frame of each flight that is GOING, under the controls in its state."""
    constants = model_of(mission), box_of(mission), mission.terrain.ground, faults_of(mission)
    _step_each(*constants, states.ravel(), statuses)


@Entry
def _step_each(
    model: Model, box: Box, ground: Ground, faults: Faults, states: Floats, statuses: Integers
) -> None:
    for case in range(len(statuses)):
        if statuses[case] == GOING:
            state = states[case * SLOTS : (case + 1) * SLOTS]
            frame, throttle, turn = int(state[slot.frame]), state[slot.throttle], state[slot.turn]
            drive = apply_faults(faults, frame, throttle, turn)
            statuses[case] = step_frame(model, box, ground, drive, state)
