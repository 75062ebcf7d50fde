"""Many autopilot flights stepped side by side, so that the CPU's vector units take several at once.

Each of WIDTH lanes holds one flight, and takes the next when that ends. The loops over lanes have
no branches, and handle only uneventful steps. A lane that is near the ground, standing on it, or
about to end takes that step through the ordinary `step` instead, so the bits are the same.
"""

from math import isfinite

import numpy as np

from lander_cli.kinds.lander.autopilot import Plan, guide, ridge_ahead, tuned
from lander_cli.kinds.lander.box import Box
from lander_cli.kinds.lander.contact import Clearing, stays_clear
from lander_cli.kinds.lander.dynamics import SHARED_FIELDS, Drive, Model, glide, turn_towards
from lander_cli.kinds.lander.loop import craft_in, motion_between, step
from lander_cli.kinds.lander.state import (
    ACCEL,
    ANGLE,
    ATTITUDE,
    COS,
    FLOOR,
    FRAME,
    FUEL,
    GOING,
    LEFT,
    LEVEL,
    LOCKED,
    RIGHT,
    SIN,
    SLOTS,
    THROTTLE,
    TURN,
    VX,
    VY,
    X,
    Y,
)
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel, widest_vectors

WIDTH = 64

# Slot s of lane k is lanes[s × WIDTH + k]. After a state's own slots come these.
_MODEL = SLOTS  # the nine fields of Model from gravity on
_GAINS = _MODEL + 9  # the five fields of Plan from clearance on
_CASE = _GAINS + 5  # which flight this is; -1 in an idle lane
_RIDGE = _CASE + 1
_EVENT = _RIDGE + 1  # 1 if this step must be taken alone


def empty_lanes() -> Floats:
    """Room for the lanes, starting on a cache line so that no vector straddles two."""
    size = (_EVENT + 1) * WIDTH
    room = np.empty(size + 8)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + size]


@Entry
def fly_side_by_side(
    model: Model,
    box: Box,
    ground: Ground,
    plan: Plan,
    numbers: Floats,
    states: Floats,
    statuses: Integers,
    lanes: Floats,
    last_frame: int,
) -> None:
    """Fly each of `states` whose status is GOING to its end, in place.

    A row of `numbers` holds that flight's Model from gravity on, and its two speed limits.
    """
    waiting, flying = 0, 0
    for lane in range(WIDTH):
        _board(model, box, plan, numbers, states, 0, lanes, lane)  # idle lanes compute too
        lanes[_CASE * WIDTH + lane] = -1.0
    while waiting < len(states) or flying > 0:
        # Flights board only here, so that all of them decide on the same frames.
        for lane in range(WIDTH if flying < WIDTH else 0):
            while waiting < len(states) and lanes[_CASE * WIDTH + lane] < 0.0:
                if statuses[waiting] == GOING:
                    _board(model, box, plan, numbers, states, waiting, lanes, lane)
                    flying += 1
                waiting += 1
        _decide(model, box, ground, plan, lanes)
        for _ in range(plan.period):
            _steer(model, lanes)
            for substep in range(model.substeps):
                if _glide(model, box, ground, lanes, substep, last_frame) == 0:
                    continue
                for lane in range(WIDTH):
                    if lanes[_EVENT * WIDTH + lane] != 0.0:
                        case = int(lanes[_CASE * WIDTH + lane])
                        state = states[case]
                        statuses[case] = _step_alone(
                            model, box, ground, lanes, lane, state, substep
                        )
                        if statuses[case] != GOING or state[FRAME] >= last_frame:
                            lanes[_CASE * WIDTH + lane] = -1.0
                            flying -= 1


@kernel
def _board(
    model: Model,
    box: Box,
    plan: Plan,
    numbers: Floats,
    states: Floats,
    case: int,
    lanes: Floats,
    lane: int,
) -> None:
    for slot in range(SLOTS):
        lanes[slot * WIDTH + lane] = states[case, slot]
    for field in range(9):
        lanes[(_MODEL + field) * WIDTH + lane] = numbers[case, field]
    own = _model_in(model, lanes, lane)
    plan = tuned(plan, own, box, states[case, FUEL], numbers[case, 9], numbers[case, 10])
    for field, gain in enumerate((plan.clearance, plan.sink, plan.creep, plan.lag, plan.sideways)):
        lanes[(_GAINS + field) * WIDTH + lane] = gain
    lanes[_CASE * WIDTH + lane] = case


@kernel
def _decide(model: Model, box: Box, ground: Ground, plan: Plan, lanes: Floats) -> None:
    widest_vectors()
    for lane in range(WIDTH):
        x, vx = lanes[X * WIDTH + lane], lanes[VX * WIDTH + lane]
        lanes[_RIDGE * WIDTH + lane] = ridge_ahead(_plan_in(plan, lanes, lane), ground, box, x, vx)
    for lane in range(WIDTH):
        x, y, vx, vy, _, _, cos, fuel, _, _ = craft_in(lanes, lane, WIDTH)
        ridge, locked = lanes[_RIDGE * WIDTH + lane], lanes[LOCKED * WIDTH + lane]
        own, gains = _model_in(model, lanes, lane), _plan_in(plan, lanes, lane)
        throttle, attitude = guide(own, gains, ridge, x, y, vx, vy, cos, fuel, locked)
        lanes[THROTTLE * WIDTH + lane], lanes[ATTITUDE * WIDTH + lane] = throttle, attitude


@kernel
def _steer(model: Model, lanes: Floats) -> None:
    widest_vectors()
    for lane in range(WIDTH):
        attitude, angle = lanes[ATTITUDE * WIDTH + lane], lanes[ANGLE * WIDTH + lane]
        lanes[TURN * WIDTH + lane] = turn_towards(_model_in(model, lanes, lane), attitude, angle)


@kernel
def _glide(
    model: Model, box: Box, ground: Ground, lanes: Floats, substep: int, last_frame: int
) -> int:
    """Take the step in every lane where it is uneventful. Returns how many others there are."""
    widest_vectors()
    # A vector takes both sides of every branch, so the usual craft gets a loop without the other.
    if model.rocket or model.trapezoid:
        return _glide_lanes(model, box, ground, lanes, substep, last_frame)
    usual = Model(model.rate, model.substeps, model.h, False, False, *model[SHARED_FIELDS:])
    return _glide_lanes(usual, box, ground, lanes, substep, last_frame)


@inlined
def _glide_lanes(
    model: Model, box: Box, ground: Ground, lanes: Floats, substep: int, last_frame: int
) -> int:
    widest_vectors()
    # The compiler turns "store the new value or the old" into a masked store, which is slow without
    # AVX-512. A factor that it cannot know to be 1 prevents that, and changes no bit.
    one = model.rate / model.rate
    events, tick = 0, 1.0 if substep + 1 == model.substeps else 0.0
    for lane in range(WIDTH):
        before = craft_in(lanes, lane, WIDTH)
        after, turned = glide(_model_in(model, lanes, lane), before, _drive_in(lanes, lane))
        frame = lanes[FRAME * WIDTH + lane]
        clearing = Clearing(
            lanes[LEFT * WIDTH + lane], lanes[RIGHT * WIDTH + lane], lanes[FLOOR * WIDTH + lane]
        )
        calm = (
            stays_clear(clearing, box, motion_between(before, after, turned))
            & is_above(ground, after.x)
            & isfinite(after.y + after.vx + after.vy + after.accel)
            & (lanes[LOCKED * WIDTH + lane] == 0.0)
            & (frame + 1.0 < last_frame)
        )
        event = (not calm) & (lanes[_CASE * WIDTH + lane] >= 0.0)
        lanes[_EVENT * WIDTH + lane] = 1.0 if event else 0.0
        events += event
        now, frame = (after, frame + tick) if calm else (before, frame)
        lanes[FRAME * WIDTH + lane] = frame * one
        lanes[X * WIDTH + lane], lanes[Y * WIDTH + lane] = now.x * one, now.y * one
        lanes[VX * WIDTH + lane], lanes[VY * WIDTH + lane] = now.vx * one, now.vy * one
        lanes[SIN * WIDTH + lane], lanes[COS * WIDTH + lane] = now.sin * one, now.cos * one
        lanes[ANGLE * WIDTH + lane], lanes[FUEL * WIDTH + lane] = now.angle * one, now.fuel * one
        lanes[ACCEL * WIDTH + lane], lanes[LEVEL * WIDTH + lane] = now.accel * one, now.level * one
    return events


@kernel
def _step_alone(
    model: Model, box: Box, ground: Ground, lanes: Floats, lane: int, state: Floats, substep: int
) -> int:
    for slot in range(SLOTS):
        state[slot] = lanes[slot * WIDTH + lane]
    status = step(
        _model_in(model, lanes, lane), box, ground, _drive_in(lanes, lane), state, substep
    )
    for slot in range(SLOTS):
        lanes[slot * WIDTH + lane] = state[slot]
    return status


@inlined
def _drive_in(lanes: Floats, lane: int) -> Drive:
    return Drive(lanes[THROTTLE * WIDTH + lane], lanes[TURN * WIDTH + lane], 1.0, 0.0)


@inlined
def _model_in(shared: Model, lanes: Floats, lane: int) -> Model:
    at = _MODEL * WIDTH + lane
    return Model(
        shared.rate,
        shared.substeps,
        shared.h,
        shared.trapezoid,
        shared.rocket,
        lanes[at],
        lanes[at + WIDTH],
        lanes[at + 2 * WIDTH],
        lanes[at + 3 * WIDTH],
        lanes[at + 4 * WIDTH],
        lanes[at + 5 * WIDTH],
        lanes[at + 6 * WIDTH],
        lanes[at + 7 * WIDTH],
        lanes[at + 8 * WIDTH],
    )


@inlined
def _plan_in(shared: Plan, lanes: Floats, lane: int) -> Plan:
    at = _GAINS * WIDTH + lane
    return Plan(
        shared.ridges,
        shared.pad_x,
        shared.pad_y,
        shared.room,
        shared.period,
        lanes[at],
        lanes[at + WIDTH],
        lanes[at + 2 * WIDTH],
        lanes[at + 3 * WIDTH],
        lanes[at + 4 * WIDTH],
    )
