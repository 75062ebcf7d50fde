"""Many flights of one mission at once, for sweeps and for Gymnasium.

The mission may hold, in place of any number in BATCH_TABLES, an array with a value for each flight.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.lander import lanes
from lander_cli.kinds.lander.autopilot import route_for, tuned
from lander_cli.kinds.lander.box import Box, box_of
from lander_cli.kinds.lander.columns import COLUMNS
from lander_cli.kinds.lander.contact import Pose
from lander_cli.kinds.lander.dynamics import SHARED_FIELDS, Drive, Model, model_of
from lander_cli.kinds.lander.faults import Faults, failing, faults_of
from lander_cli.kinds.lander.footing import is_sunk
from lander_cli.kinds.lander.loop import fly_frame
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.simulation import fly_until
from lander_cli.kinds.lander.state import (
    COS,
    FRAME,
    FUEL,
    GOING,
    LOCKED,
    OVERFLOW,
    SIN,
    SLOTS,
    START_KEYS,
    THROTTLE,
    TURN,
    X,
    Y,
    begin,
)
from lander_cli.kinds.protocol import Frames
from lander_cli.kinds.sweeping import all_within, last_rows, table_of
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import Entry, Floats, Integers, compiling

BATCH_TABLES = ("start", "physics", "rocket", "limits", "faults")

# Further statuses, for a flight that cannot start; and the key to blame for each failure.
_OFF_THE_MAP, _SUNK = 10, 11
BLAME = {_OFF_THE_MAP: "start.x", _SUNK: "start.y", OVERFLOW: "overflow"}

# Lanes cannot be interrupted, so they take only flights that are sure to end soon.
_LONGEST_IN_LANES = 1_000_000


def can_batch(mission: LanderMission, keys: Collection[str]) -> bool:
    """Whether flights that differ in these keys share their ground, box, clock and route."""
    one_route = mission.pilot != "auto" or len(mission.pads) == 1 or "start.x" not in keys
    return one_route and all_within(keys, BATCH_TABLES)


def side_by_side(mission: LanderMission) -> bool:
    steps = mission.sim.last_frame * mission.sim.substeps
    return mission.pilot == "auto" and mission.faults is None and steps <= _LONGEST_IN_LANES


def launch(mission: LanderMission, count: int) -> tuple[Floats, Integers]:
    """Each flight's first state, and its status."""
    starts = table_of([getattr(mission.start, key) for key in START_KEYS], count)
    states, statuses = np.empty((count, SLOTS)), np.zeros(count, np.int64)
    _launch(mission.terrain.ground, _box(mission), starts.ravel(), states.ravel(), statuses)
    return states, statuses


def fly_fleet(
    mission: LanderMission, cues: Cues | None, count: int
) -> tuple[Frames, dict[str, Any]]:
    """Each flight's last row; and for each key to blame, the flights that could not be flown."""
    states, statuses = launch(mission, count)
    box, ground, last_frame = _box(mission), mission.terrain.ground, mission.sim.last_frame
    model, limits = model_of(mission), mission.limits
    speeds = (limits.max_vertical_speed, limits.max_horizontal_speed)
    shared: Any = model[:SHARED_FIELDS]
    numbers = table_of([*model[SHARED_FIELDS:], *speeds], count)
    route = route_for(mission, box) if cues is None else None

    if route and side_by_side(mission) and compiling():
        first, room = Model(*shared, *numbers[0, :-2].tolist()), lanes.empty_lanes()
        lanes.fly_side_by_side(
            first, box, ground, route, numbers, states, statuses, room, last_frame
        )
    else:
        faults, rows = table_of(faults_of(mission), count), np.empty((len(COLUMNS), last_frame + 1))
        for case in np.flatnonzero(statuses == GOING).tolist():
            *fields, vertical, horizontal = numbers[case].tolist()
            own, state = Model(*shared, *fields), states[case]
            pilot: Any = cues
            if route:
                pilot = tuned(route, own, box, float(state[FUEL]), vertical, horizontal)
            else:
                pilot.fired[0] = 0
            mishaps = Faults(*faults[case].tolist())
            statuses[case] = fly_until(own, box, ground, mishaps, pilot, state, rows, last_frame)
    return last_rows(COLUMNS, states), {key: statuses == status for status, key in BLAME.items()}


def step_fleet(mission: LanderMission, states: Floats, statuses: Integers) -> None:
    """One frame of each flight that is GOING, under the controls already in its state."""
    constants = model_of(mission), _box(mission), mission.terrain.ground, faults_of(mission)
    _step_each(*constants, states.ravel(), statuses)


@Entry
def _launch(ground: Ground, box: Box, starts: Floats, states: Floats, statuses: Integers) -> None:
    keys = len(START_KEYS)
    for case in range(len(statuses)):
        state = states[case * SLOTS : (case + 1) * SLOTS]
        begin(ground, box, starts[case * keys : (case + 1) * keys], state)
        if not is_above(ground, state[X]):
            statuses[case] = _OFF_THE_MAP
        elif not state[LOCKED] and is_sunk(
            ground, box, Pose(state[X], state[Y], state[SIN], state[COS])
        ):
            statuses[case] = _SUNK


@Entry
def _step_each(
    model: Model, box: Box, ground: Ground, faults: Faults, states: Floats, statuses: Integers
) -> None:
    for case in range(len(statuses)):
        if statuses[case] == GOING:
            state = states[case * SLOTS : (case + 1) * SLOTS]
            turn, health, leak = failing(faults, int(state[FRAME]), state[TURN])
            drive = Drive(state[THROTTLE], turn, health, leak)
            statuses[case] = fly_frame(model, box, ground, drive, state)


def _box(mission: LanderMission) -> Box:
    return box_of(mission.craft.width, mission.craft.height)
