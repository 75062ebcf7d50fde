"""Many autopilot flights stepped side by side, so that the CPU's vector units take several at once.

Each of WIDTH lanes holds one flight, and takes the next when that one ends. The loops over lanes
have no branches, and are right only for a substep in free flight. A lane that is near the ground,
standing on it or about to end takes that substep again through the ordinary `step`, so the bits
are the same. There is no physics here, and no field of the model or the craft is listed.
"""

import numpy as np

from lander_cli.kinds.lander.autopilot import Plan, guide, ridge_ahead, tune_plan
from lander_cli.kinds.lander.box import Box
from lander_cli.kinds.lander.contact import stays_clear
from lander_cli.kinds.lander.dynamics import Drive, integrate_substep, turn_towards
from lander_cli.kinds.lander.loop import motion_between, step
from lander_cli.kinds.lander.model import (
    MODEL_SLOTS,
    SLOTS,
    Features,
    Model,
    load_clearing,
    load_craft,
    load_model,
    slot,
    store_craft,
)
from lander_cli.kinds.lander.status import GOING, status_at
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.slots import accessors, slotted_fields

WIDTH = 64

# Slot s of lane k is lanes[s × WIDTH + k]. The state comes first, and then these.
_BEFORE = SLOTS * WIDTH  # the craft before the last substep
_MODEL = 2 * SLOTS * WIDTH
_PLAN = _MODEL + MODEL_SLOTS * WIDTH
_CASE = _PLAN + len(slotted_fields(Plan)) * WIDTH  # which flight this is; -1 in an idle lane
_RIDGE = _CASE + WIDTH
_REDO = _RIDGE + WIDTH  # 1 if the last substep must be taken again by `step`

_NO_FEATURES = Features()
_load_plan, _store_plan = accessors(Plan)


def empty_lanes() -> Floats:
    """Allocate the lanes, starting on a cache line so that no vector straddles two."""
    size = _REDO + WIDTH
    room = np.empty(size + 8)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + size]


@Entry
def simulate_lanes(
    model: Model,
    box: Box,
    ground: Ground,
    plan: Plan,
    models: Floats,
    states: Floats,
    statuses: Integers,
    lanes: Floats,
) -> None:
    """Simulate each of `states` whose status is GOING to its end, in place.

    `model` and `plan` give what the flights share. `models` and `states` are flat: each flight's
    parameters, and its state, follow those of the flight before.
    """
    waiting, flying = 0, 0
    for lane in range(WIDTH):
        _fill_lane(model, box, plan, models, states, 0, lanes, lane)  # idle lanes compute too
        lanes[_CASE + lane] = -1.0
    while waiting < len(statuses) or flying > 0:
        # Flights enter only here, so that all of them decide on the same frames.
        for lane in range(WIDTH if flying < WIDTH else 0):
            while waiting < len(statuses) and lanes[_CASE + lane] < 0.0:
                if statuses[waiting] == GOING:
                    _fill_lane(model, box, plan, models, states, waiting, lanes, lane)
                    lanes[_CASE + lane] = waiting
                    flying += 1
                waiting += 1
        _decide(model, box, ground, plan, lanes)
        for _ in range(plan.period):
            _steer(model, lanes)
            for substep in range(model.substeps):
                if _step_all(model, box, ground, lanes, substep) == 0:
                    continue
                for lane in range(WIDTH):
                    if lanes[_REDO + lane] != 0.0:
                        case = int(lanes[_CASE + lane])
                        state = states[case * SLOTS : (case + 1) * SLOTS]
                        statuses[case] = _redo(model, box, ground, lanes, lane, state, substep)
                        if statuses[case] != GOING:
                            lanes[_CASE + lane] = -1.0
                            flying -= 1


@kernel
def _fill_lane(
    model: Model,
    box: Box,
    plan: Plan,
    models: Floats,
    states: Floats,
    case: int,
    lanes: Floats,
    lane: int,
) -> None:
    parameters, state = models[case * MODEL_SLOTS :], states[case * SLOTS :]
    for at in range(SLOTS):
        lanes[at * WIDTH + lane] = state[at]
    for at in range(MODEL_SLOTS):
        lanes[_MODEL + at * WIDTH + lane] = parameters[at]
    own = tune_plan(plan, load_model(parameters, 0, 1, model), box, state[slot.fuel])
    _store_plan(own, lanes, _PLAN + lane, WIDTH)


@kernel
def _decide(model: Model, box: Box, ground: Ground, plan: Plan, lanes: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):  # apart from the next loop, which could not be vectorised with it
        craft, gains = load_craft(lanes, lane, WIDTH), _load_plan(lanes, _PLAN + lane, WIDTH, plan)
        lanes[_RIDGE + lane] = ridge_ahead(gains, ground, box, craft.x, craft.vx)
    for lane in range(WIDTH):
        craft, gains = load_craft(lanes, lane, WIDTH), _load_plan(lanes, _PLAN + lane, WIDTH, plan)
        own = load_model(lanes, _MODEL + lane, WIDTH, model)
        ridge, locked = lanes[_RIDGE + lane], lanes[slot.locked * WIDTH + lane]
        throttle, attitude = guide(own, gains, ridge, craft, locked)
        lanes[slot.throttle * WIDTH + lane] = throttle
        lanes[slot.attitude * WIDTH + lane] = attitude


@kernel
def _steer(model: Model, lanes: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):
        own = load_model(lanes, _MODEL + lane, WIDTH, model)
        attitude, angle = lanes[slot.attitude * WIDTH + lane], lanes[slot.angle * WIDTH + lane]
        lanes[slot.turn * WIDTH + lane] = turn_towards(own, attitude, angle)


@kernel
def _step_all(model: Model, box: Box, ground: Ground, lanes: Floats, substep: int) -> int:
    """Take the substep in every lane. Returns how many must take it again."""
    prefer_wide_vectors()
    # A vector computes both sides of every branch. With constant features, one side is dropped.
    if model.features == _NO_FEATURES:
        return _step_lanes(Model(_NO_FEATURES, *model[1:]), box, ground, lanes, substep)
    return _step_lanes(model, box, ground, lanes, substep)


@inlined
def _step_lanes(model: Model, box: Box, ground: Ground, lanes: Floats, substep: int) -> int:
    prefer_wide_vectors()
    count, tick = 0, _tick(model, substep)
    for lane in range(WIDTH):
        own, before = load_model(lanes, _MODEL + lane, WIDTH, model), load_craft(lanes, lane, WIDTH)
        after, turned = integrate_substep(own, before, _drive_in(lanes, lane))
        frame, motion = lanes[slot.frame * WIDTH + lane], motion_between(before, after, turned)
        free = (
            stays_clear(load_clearing(lanes, lane, WIDTH), box, motion)
            & (status_at(own, ground, after, frame + 1.0, False) == GOING)
            & (lanes[slot.locked * WIDTH + lane] == 0.0)
        )
        redo = (not free) & (lanes[_CASE + lane] >= 0.0)
        lanes[_REDO + lane] = 1.0 if redo else 0.0
        count += redo
        # Storing both crafts is faster than choosing one, which needs a masked store.
        store_craft(before, lanes, _BEFORE + lane, WIDTH)
        store_craft(after, lanes, lane, WIDTH)
        lanes[slot.frame * WIDTH + lane] = frame + tick
    return count


@kernel
def _redo(
    model: Model, box: Box, ground: Ground, lanes: Floats, lane: int, state: Floats, substep: int
) -> int:
    """Undo one lane's substep, and take it through `step`. Returns the status."""
    for at in range(SLOTS):
        state[at] = lanes[at * WIDTH + lane]
    store_craft(load_craft(lanes, _BEFORE + lane, WIDTH), state, 0, 1)
    state[slot.frame] -= _tick(model, substep)
    own = load_model(lanes, _MODEL + lane, WIDTH, model)
    status = step(own, box, ground, _drive_in(lanes, lane), state, substep)
    for at in range(SLOTS):
        lanes[at * WIDTH + lane] = state[at]
    return status


@inlined
def _tick(model: Model, substep: int) -> float:
    """Return what this substep adds to the frame number."""
    return 1.0 if substep + 1 == model.substeps else 0.0


@inlined
def _drive_in(lanes: Floats, lane: int) -> Drive:
    return Drive(lanes[slot.throttle * WIDTH + lane], lanes[slot.turn * WIDTH + lane], 1.0, 0.0)
