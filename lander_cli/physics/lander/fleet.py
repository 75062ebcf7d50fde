"""Many flights of one mission at once, for sweeps and for Gymnasium.

For each key that `can_batch` accepts, the mission may hold an array with a value for each flight.
"""

import sys
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from lander_cli.model.settings import BUILT_IN_PILOTS
from lander_cli.numerics.jit import Entry, Floats, Integers, count_steps, inlined, use_compiled
from lander_cli.physics.cues import Cues
from lander_cli.physics.fleet import Arrays, columns_in, table_of
from lander_cli.physics.lander import simd
from lander_cli.physics.lander.altimeter import altimeter_for
from lander_cli.physics.lander.box import Box, box_of
from lander_cli.physics.lander.faults import Faults, apply_faults, faults_of
from lander_cli.physics.lander.lanes import WIDTH, Fleet, empty_lanes
from lander_cli.physics.lander.legs.outline import HULL
from lander_cli.physics.lander.loop import step_frame
from lander_cli.physics.lander.model import (
    BATCH_KEYS,
    COLUMNS,
    MODEL_FIELDS,
    SLOTS_WITH_LEGS,
    WORST,
    Extras,
    Model,
    load_model,
    model_of,
    slot,
    specialised,
)
from lander_cli.physics.lander.pilots import tuned
from lander_cli.physics.lander.routes import route_of, routes_for
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import advance_until, extras_for
from lander_cli.physics.lander.status import GOING, INVALID_KEYS, TOUCHED, launch
from lander_cli.rules.interpreter import Rules, note_flight, reads
from lander_cli.world import terrain
from lander_cli.world.ground import Grounds, ground_of

# The lanes cannot be interrupted, so they take only flights of at most this many substeps.
_LONGEST_IN_LANES = 1_000_000
_LONGEST_DELAY_IN_LANES = 1000  # frames
_FLOATS_IN_A_BATCH = 4_000_000  # for its terrain and routes
_FLOATS_A_POINT = 6  # of a terrain and its route


def can_batch(mission: LanderMission, keys: Collection[str]) -> bool:
    """Whether flights that differ in these keys share their box, their clock and their width."""
    known = BATCH_KEYS | terrain.BATCH_KEYS
    return all(key in known or key.startswith(("limits.", "faults.")) for key in keys)


def most_together(mission: LanderMission, keys: Collection[str]) -> int:
    fitting = max(_FLOATS_IN_A_BATCH // len(mission.terrain.ground.xs), 1)
    if terrain.varies(mission.terrain, keys):
        return max(fitting // _FLOATS_A_POINT, 1)
    few_routes = "start.x" not in keys or 0 < len(mission.target_pads) <= fitting
    return sys.maxsize if few_routes or mission.pilot not in BUILT_IN_PILOTS else fitting


def resolve(
    mission: LanderMission, keys: Collection[str], count: int
) -> tuple[LanderMission, Arrays]:
    if not terrain.varies(mission.terrain, keys):
        return mission, {}
    each, unfit = terrain.resolve_terrains(mission.terrain, mission.seed, count)
    return mission.model_copy(update={"terrain": each}), {"terrain.pad_width": unfit}


def uses_simd(mission: LanderMission) -> bool:
    steps = mission.sim.last_frame * mission.sim.substeps
    return (
        mission.pilot in BUILT_IN_PILOTS
        and steps <= _LONGEST_IN_LANES
        and np.max(faults_of(mission).delay) <= _LONGEST_DELAY_IN_LANES
    )


def simulate_fleet(
    mission: LanderMission, cues: Cues | None, count: int, rules: Rules
) -> tuple[Arrays, Arrays]:
    """Return each flight's ending; and for each key that can make one invalid, those it did."""
    states, statuses = launch(mission, count)
    box, grounds, shared = box_of(mission), mission.terrain.grounds, model_of(mission)
    models = table_of((getattr(shared, name) for name in MODEL_FIELDS), count)
    faults, extras = table_of(faults_of(mission), count), extras_for(mission, impacts=1)
    routes = routes_for(mission, box, count) if cues is None else None

    # Interpreted, idle lanes cost as much as busy ones, so a few flights go one by one.
    # Lanes keep no `state` between contacts, and a craft with legs leaves its lane at the first.
    observable = not len(rules.least) or not (mission.legs or reads(rules, slot.state))
    if routes and uses_simd(mission) and observable and (use_compiled() or count >= WIDTH):
        first = load_model(models[0].tolist(), 0, 1, shared)
        fleet = Fleet(models.ravel(), faults.ravel(), states.ravel(), statuses, grounds, routes)
        simulate = partial(simd.simulate_extended_lanes, extras) if extras else simd.simulate_lanes
        simulate(
            first, box, fleet, empty_lanes(faults_of(mission), rules), rules, altimeter_for(grounds)
        )
        count_steps(int(states[:, slot.frame].sum()) * shared.substeps)
    else:
        until = shared.last_frame
        rows = np.empty((len(COLUMNS), until + 1))
        for case in np.flatnonzero(statuses == GOING).tolist():
            model, state = load_model(models[case].tolist(), 0, 1, shared), states[case]
            own_faults = Faults(*faults[case].tolist())
            pilot: Any = cues
            if routes:
                route = route_of(routes, case)
                pilot = tuned(extras, route, model, box, float(state[slot.fuel]), own_faults.delay)
            else:
                pilot.fired[0] = 0
            statuses[case] = advance_until(
                model, extras, box, ground_of(grounds, case), own_faults, pilot, state, rows, until
            )
            note_flight(rules, case, rows, int(state[slot.frame]))
    return endings_in(states, statuses), invalid_in(statuses)


def invalid_in(statuses: Integers) -> Arrays:
    return {key: statuses == status for status, key in INVALID_KEYS.items()}


def endings_in(states: Floats, statuses: Integers) -> Arrays:
    """Return what the judge needs of flights that have ended: see `judge.ending_of`."""
    last = columns_in(COLUMNS, states)
    touched = statuses == TOUCHED
    if states.shape[1] < SLOTS_WITH_LEGS:
        # Contact ends these flights, so their last state is at it.
        at = {f"touchdown_{k}": np.where(touched, v, np.nan) for k, v in last.items()}
        return {**last, **at}
    kept = [*(f"touchdown_{name}" for name in last), *(f"worst_{name}" for name in WORST)]
    return {
        **last,
        **{name: states[:, getattr(slot, name)] for name in kept},
        "hull_touched": np.floor(states[:, slot.touched] / HULL),
        "rest_t": np.where(touched, states[:, slot.still_since], np.nan),
    }


def step_fleet(mission: LanderMission, states: Floats, statuses: Integers) -> None:
    """Take one frame of each flight that is GOING, under the controls in its state."""
    constants = model_of(mission), box_of(mission), mission.terrain.grounds, faults_of(mission)
    if extras := extras_for(mission, impacts=1):
        _step_extended_fleet(extras, *constants, states.ravel(), statuses)
    else:
        _step_plain_fleet(*constants, states.ravel(), statuses)


@Entry
def _step_plain_fleet(
    model: Model, box: Box, grounds: Grounds, faults: Faults, states: Floats, statuses: Integers
) -> None:
    _step_each(specialised(model, None), None, box, grounds, faults, states, statuses)


@Entry
def _step_extended_fleet(
    extras: Extras,
    model: Model,
    box: Box,
    grounds: Grounds,
    faults: Faults,
    states: Floats,
    statuses: Integers,
) -> None:
    _step_each(model, extras, box, grounds, faults, states, statuses)


@inlined
def _step_each(
    model: Model,
    extras: Extras | None,
    box: Box,
    grounds: Grounds,
    faults: Faults,
    states: Floats,
    statuses: Integers,
) -> None:
    size = len(states) // len(statuses)
    for case in range(len(statuses)):
        if statuses[case] == GOING:
            state = states[case * size : (case + 1) * size]
            frame, throttle, turn = int(state[slot.frame]), state[slot.throttle], state[slot.turn]
            drive = apply_faults(faults, frame, throttle, turn, state[slot.strafe])
            statuses[case] = step_frame(model, extras, box, ground_of(grounds, case), drive, state)
