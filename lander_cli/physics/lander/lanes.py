"""The memory of the vector lanes: which flight each holds, and where its numbers lie."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers, inlined, kernel
from lander_cli.numerics.slots import accessors, slotted_fields
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.delay import Sent
from lander_cli.physics.lander.dynamics import Drive
from lander_cli.physics.lander.faults import (
    READINGS,
    Errors,
    Faults,
    errors_at,
    load_faults,
    noise_size,
)
from lander_cli.physics.lander.model import (
    COLUMNS,
    MODEL_SLOTS,
    SLOTS,
    Extras,
    Model,
    load_model,
    slot,
)
from lander_cli.physics.lander.pilots import tuned
from lander_cli.physics.lander.routes import Routes, route_of
from lander_cli.rules.interpreter import SPAN, Rules, reads
from lander_cli.world.ground import Grounds

WIDTH = SPAN
_FAULT_SLOTS, _COLUMN_COUNT = len(Faults._fields), len(COLUMNS)

# Slot s of lane k is cells[s × WIDTH + k]. The state comes first, and then these.
MODEL = SLOTS * WIDTH
PLAN = MODEL + MODEL_SLOTS * WIDTH
FAULTS = PLAN + len(slotted_fields(Plan)) * WIDTH
ERRORS = FAULTS + _FAULT_SLOTS * WIDTH
DRIVE = ERRORS + len(Errors._fields) * WIDTH
DRIVE_TURN = DRIVE + Drive._fields.index("turn") * WIDTH
CASE = DRIVE + len(Drive._fields) * WIDTH  # which flight this is; -1 in an idle lane
RIDGE = CASE + WIDTH
ALONE = RIDGE + WIDTH  # 1 if the lane must take this substep alone, through `step`
LEAST = ALONE + WIDTH  # the least room so far under each rule

load_plan, _store_plan = accessors(Plan)
load_errors, _store_errors = accessors(Errors)
load_drive, store_drive = accessors(Drive)


class Fleet(NamedTuple):
    """The flights. In each flat table, a flight's numbers follow those of the flight before."""

    models: Floats
    faults: Floats
    states: Floats
    statuses: Integers
    grounds: Grounds
    routes: Routes


class Lanes(NamedTuple):
    """The lanes, and which of the slower work any of their flights needs."""

    cells: Floats
    rings: Floats  # each lane's latest controls, under a delay
    faulty: bool
    delayed: bool
    noisy: int  # a bit for each reading
    times: bool  # a rule reads `t`
    altitudes: bool  # a rule reads `altitude`


def empty_lanes(faults: Faults, rules: Rules) -> Lanes:
    """Allocate the lanes, starting on a cache line so that no vector straddles two."""
    size = LEAST + (len(rules.spans) - 1) * WIDTH
    room = np.empty(size + 8)
    start = -room.ctypes.data % 64 // 8
    delay = int(np.max(faults.delay))
    rings = np.empty((WIDTH * _COLUMN_COUNT, 1 << delay.bit_length()))
    noisy = sum(1 << each for each in range(READINGS) if np.any(noise_size(faults, each)))
    read = reads(rules, slot.t), reads(rules, slot.altitude)
    return Lanes(room[start : start + size], rings, bool(faults.present), delay > 0, noisy, *read)


@kernel
def fill_lane(
    model: Model, extras: Extras | None, box: Box, fleet: Fleet, case: int, cells: Floats, lane: int
) -> None:
    state, parameters = fleet.states[state_start(fleet, case) :], fleet.models[case * MODEL_SLOTS :]
    for at in range(SLOTS):
        cells[at * WIDTH + lane] = state[at]
    for at in range(MODEL_SLOTS):
        cells[MODEL + at * WIDTH + lane] = parameters[at]
    for at in range(_FAULT_SLOTS):
        cells[FAULTS + at * WIDTH + lane] = fleet.faults[case * _FAULT_SLOTS + at]
    own, faults = load_model(parameters, 0, 1, model), load_faults(cells, FAULTS + lane, WIDTH)
    plan = tuned(extras, route_of(fleet.routes, case), own, box, state[slot.fuel], faults.delay)
    _store_plan(plan, cells, PLAN + lane, WIDTH)
    _store_errors(errors_at(faults, 0), cells, ERRORS + lane, WIDTH)
    store_drive(Drive(0.0, 0.0, 1.0, 0.0, 0.0), cells, DRIVE + lane, WIDTH)
    cells[CASE + lane] = case


@inlined
def state_start(fleet: Fleet, case: int) -> int:
    return case * (len(fleet.states) // len(fleet.statuses))


@inlined
def ring_of(lanes: Lanes, lane: int) -> Sent:
    return Sent(lanes.rings, lane * _COLUMN_COUNT, lanes.rings.shape[1] - 1)


@inlined
def send(ring: Sent, frame: int, state: Floats, at: int, stride: int) -> None:
    """Keep the controls of a state, whose slots lie `stride` apart, in a lane's ring."""
    for control in (slot.throttle, slot.turn, slot.strafe):
        ring.rows[ring.first + control, frame & ring.mask] = state[at + control * stride]
