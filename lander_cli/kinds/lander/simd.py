"""Many autopilot flights stepped side by side, so that the CPU's vector units take several at once.

Each of WIDTH lanes holds one flight, and takes the next when that one ends. The loops over lanes
have no branches, and are right only for a substep in free flight. A lane that is near the ground,
standing on it or about to end takes that substep again through the ordinary `step`, so the bits
are the same. A craft with legs leaves its lane at the first contact, and comes to rest alone.
There is no physics here, and no field of the model or the craft is listed.
"""

from math import inf

import numpy as np

from lander_cli.kinds.lander.autopilot import Plan
from lander_cli.kinds.lander.box import Box, altitude_of
from lander_cli.kinds.lander.clearance import motion_between
from lander_cli.kinds.lander.contact import stays_clear
from lander_cli.kinds.lander.dynamics import Drive, integrate_substep
from lander_cli.kinds.lander.loop import is_down, shut_down, step
from lander_cli.kinds.lander.model import (
    MODEL_SLOTS,
    SLOTS,
    Extras,
    Features,
    Model,
    load_clearing,
    load_craft,
    load_gust,
    load_model,
    slot,
    specialised,
    store_craft,
)
from lander_cli.kinds.lander.pilots import commands, ridge_for, tuned
from lander_cli.kinds.lander.status import GOING, status_at
from lander_cli.kinds.lander.steering import turn_towards
from lander_cli.kinds.lander.wind import gust_number, update_wind, wind_at
from lander_cli.kinds.rules import SPAN, Rules, evaluate
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.scalars import lesser
from lander_cli.numerics.slots import accessors, slotted_fields

WIDTH = SPAN

# Slot s of lane k is lanes[s × WIDTH + k]. The state comes first, and then these.
_BEFORE = SLOTS * WIDTH  # the craft before the last substep
_MODEL = 2 * SLOTS * WIDTH
_PLAN = _MODEL + MODEL_SLOTS * WIDTH
_CASE = _PLAN + len(slotted_fields(Plan)) * WIDTH  # which flight this is; -1 in an idle lane
_RIDGE = _CASE + WIDTH
_REDO = _RIDGE + WIDTH  # 1 if the last substep must be taken again by `step`
_LEAST = _REDO + WIDTH  # the least room so far under each rule

_NO_FEATURES = Features()
_load_plan, _store_plan = accessors(Plan)


def empty_lanes(rules: Rules) -> Floats:
    """Allocate the lanes, starting on a cache line so that no vector straddles two."""
    size = _LEAST + (len(rules.spans) - 1) * WIDTH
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
    rules: Rules,
    altitudes: bool,
) -> None:
    """Simulate each of `states` whose status is GOING to its end, in place.

    `model` and `plan` give what the flights share. `models` and `states` are flat: each flight's
    parameters, and its state, follow those of the flight before. `altitudes` is whether any of
    the rules reads that column.
    """
    _simulate(model, None, box, ground, plan, models, states, statuses, lanes, rules, altitudes)


@Entry
def simulate_extended_lanes(
    extras: Extras,
    model: Model,
    box: Box,
    ground: Ground,
    plan: Plan,
    models: Floats,
    states: Floats,
    statuses: Integers,
    lanes: Floats,
    rules: Rules,
    altitudes: bool,
) -> None:
    """Like `simulate_lanes`, for a mission that `is_extended`."""
    _simulate(model, extras, box, ground, plan, models, states, statuses, lanes, rules, altitudes)


@inlined
def _simulate(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    plan: Plan,
    models: Floats,
    states: Floats,
    statuses: Integers,
    lanes: Floats,
    rules: Rules,
    altitudes: bool,
) -> None:
    waiting, flying, count = 0, 0, len(statuses)
    size, rule_count = len(states) // count, len(rules.spans) - 1
    for lane in range(WIDTH):  # idle lanes compute too
        _fill_lane(model, extras, box, plan, models, states, lanes, lane)
        lanes[_CASE + lane] = -1.0
    while waiting < count or flying > 0:
        # Flights enter only here, so that all of them decide on the same frames.
        for lane in range(WIDTH if flying < WIDTH else 0):
            while waiting < count and lanes[_CASE + lane] < 0.0:
                if statuses[waiting] == GOING:
                    own, state = models[waiting * MODEL_SLOTS :], states[waiting * size :]
                    _fill_lane(model, extras, box, plan, own, state, lanes, lane)
                    lanes[_CASE + lane] = waiting
                    for rule in range(rule_count):
                        lanes[_LEAST + rule * WIDTH + lane] = inf
                    flying += 1
                waiting += 1
        _decide(model, extras, box, ground, plan, lanes)
        for _ in range(plan.period):
            _steer(model, extras, lanes)
            if rule_count:
                _observe(model, box, ground, lanes, rules, altitudes)
            for substep in range(model.substeps):
                if _step_all(model, extras, box, ground, lanes, substep) == 0:
                    continue
                for lane in range(WIDTH):
                    if lanes[_REDO + lane] != 0.0:
                        case = int(lanes[_CASE + lane])
                        state = states[case * size : (case + 1) * size]
                        statuses[case] = _redo(
                            model, extras, box, ground, lanes, lane, state, substep
                        )
                        if statuses[case] != GOING:
                            lanes[_CASE + lane] = -1.0
                            flying -= 1
                            for rule in range(rule_count):
                                least = lanes[_LEAST + rule * WIDTH + lane]
                                rules.least[case * rule_count + rule] = least
            if extras is not None and model.features.gusts:
                _blow(model, extras, lanes)


@kernel
def _fill_lane(
    model: Model,
    extras: Extras | None,
    box: Box,
    plan: Plan,
    parameters: Floats,
    state: Floats,
    lanes: Floats,
    lane: int,
) -> None:
    for at in range(SLOTS):
        lanes[at * WIDTH + lane] = state[at]
    for at in range(MODEL_SLOTS):
        lanes[_MODEL + at * WIDTH + lane] = parameters[at]
    own = tuned(extras, plan, load_model(parameters, 0, 1, model), box, state[slot.fuel], 0.0)
    _store_plan(own, lanes, _PLAN + lane, WIDTH)


@kernel
def _decide(
    model: Model, extras: Extras | None, box: Box, ground: Ground, plan: Plan, lanes: Floats
) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):  # apart from the next loop, which could not be vectorised with it
        craft, gains = load_craft(lanes, lane, WIDTH), _load_plan(lanes, _PLAN + lane, WIDTH, plan)
        lanes[_RIDGE + lane] = ridge_for(extras, gains, ground, box, craft.x, craft.vx)
    for lane in range(WIDTH):
        craft, gains = load_craft(lanes, lane, WIDTH), _load_plan(lanes, _PLAN + lane, WIDTH, plan)
        own = load_model(lanes, _MODEL + lane, WIDTH, specialised(model, extras))
        ridge, locked = lanes[_RIDGE + lane], lanes[slot.locked * WIDTH + lane]
        throttle, attitude, strafe = commands(own, extras, gains, ridge, craft, locked)
        lanes[slot.throttle * WIDTH + lane] = throttle
        lanes[slot.attitude * WIDTH + lane] = attitude
        lanes[slot.strafe * WIDTH + lane] = strafe


@kernel
def _steer(model: Model, extras: Extras | None, lanes: Floats) -> None:
    prefer_wide_vectors()
    for lane in range(WIDTH):
        own = load_model(lanes, _MODEL + lane, WIDTH, specialised(model, extras))
        attitude, craft = lanes[slot.attitude * WIDTH + lane], load_craft(lanes, lane, WIDTH)
        turn = turn_towards(own, craft, attitude, craft.angle, craft.spin)
        lanes[slot.turn * WIDTH + lane] = turn


@kernel
def _observe(
    model: Model, box: Box, ground: Ground, lanes: Floats, rules: Rules, altitudes: bool
) -> None:
    """Complete each lane's row, and lower its least room under each rule."""
    prefer_wide_vectors()
    for lane in range(WIDTH):
        lanes[slot.t * WIDTH + lane] = lanes[slot.frame * WIDTH + lane] / model.rate
    for lane in range(WIDTH if altitudes else 0):
        craft = load_craft(lanes, lane, WIDTH)
        altitude = altitude_of(ground, box, craft.x, craft.y, craft.sin, craft.cos)
        lanes[slot.altitude * WIDTH + lane] = altitude
    for rule in range(len(rules.spans) - 1):
        evaluate(rules, rule, lanes, WIDTH, WIDTH)
        least = lanes[_LEAST + rule * WIDTH :]
        for lane in range(WIDTH):
            least[lane] = lesser(least[lane], rules.stack[lane])


@kernel
def _blow(model: Model, extras: Extras, lanes: Floats) -> None:
    """Set each lane's wind. The few that are due a new draw get it one by one."""
    prefer_wide_vectors()
    due = 0
    for lane in range(WIDTH):
        own, gust = load_model(lanes, _MODEL + lane, WIDTH, model), load_gust(lanes, lane, WIDTH)
        frame = lanes[slot.frame * WIDTH + lane]
        lanes[slot.wind * WIDTH + lane] = wind_at(own, gust, frame)
        lanes[_REDO + lane] = gust_number(model, frame) - gust.gust_number
        due += lanes[_REDO + lane] != 0.0
    for lane in range(WIDTH if due else 0):
        if lanes[_REDO + lane] != 0.0:
            own = load_model(lanes, _MODEL + lane, WIDTH, model)
            update_wind(own, extras.gust_key, lanes, lane, WIDTH)


@kernel
def _step_all(
    model: Model, extras: Extras | None, box: Box, ground: Ground, lanes: Floats, substep: int
) -> int:
    """Take the substep in every lane. Returns how many must take it again."""
    prefer_wide_vectors()
    # A vector computes both sides of every branch. With constant features, one side is dropped.
    if extras is None and model.features == _NO_FEATURES:
        return _step_lanes(Model(_NO_FEATURES, *model[1:]), box, ground, lanes, substep)
    return _step_lanes(specialised(model, extras), box, ground, lanes, substep)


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
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    lanes: Floats,
    lane: int,
    state: Floats,
    substep: int,
) -> int:
    """Undo one lane's substep, and take it through `step`. Returns the status."""
    for at in range(SLOTS):
        state[at] = lanes[at * WIDTH + lane]
    store_craft(load_craft(lanes, _BEFORE + lane, WIDTH), state, 0, 1)
    state[slot.frame] -= _tick(model, substep)
    own = load_model(lanes, _MODEL + lane, WIDTH, specialised(model, extras))
    drive = _drive_in(lanes, lane)
    while True:
        status = step(own, extras, box, ground, drive, state, substep)
        if status != GOING or not is_down(own, state):
            break
        substep = (substep + 1) % model.substeps
        if substep == 0:
            shut_down(state)
            drive = Drive(0.0, 0.0, 1.0, 0.0, 0.0)
    for at in range(SLOTS):
        lanes[at * WIDTH + lane] = state[at]
    return status


@inlined
def _tick(model: Model, substep: int) -> float:
    """Return what this substep adds to the frame number."""
    return 1.0 if substep + 1 == model.substeps else 0.0


@inlined
def _drive_in(lanes: Floats, lane: int) -> Drive:
    throttle, turn = lanes[slot.throttle * WIDTH + lane], lanes[slot.turn * WIDTH + lane]
    return Drive(throttle, turn, 1.0, 0.0, lanes[slot.strafe * WIDTH + lane])
