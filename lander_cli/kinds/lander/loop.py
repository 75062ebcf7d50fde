"""The frame loop: take the controls, record a row, step, and move along the state table."""

from math import isfinite, isnan

from lander_cli.kinds.cues import Cues, due_cue
from lander_cli.kinds.lander import faults as fault
from lander_cli.kinds.lander.autopilot import Plan, guide, ridge_ahead
from lander_cli.kinds.lander.box import Box, altitude_of
from lander_cli.kinds.lander.columns import CRASHED, FLYING, OUT_OF_FUEL, READY
from lander_cli.kinds.lander.contact import (
    Clearing,
    Motion,
    clearing_around,
    first_contact,
    pose_at,
    stays_clear,
)
from lander_cli.kinds.lander.dynamics import (
    Craft,
    Drive,
    Model,
    glide,
    turn_towards,
    velocity_at_contact,
)
from lander_cli.kinds.lander.faults import Faults, failing, noise
from lander_cli.kinds.lander.state import (
    ACCEL,
    ALTITUDE,
    ANGLE,
    ATTITUDE,
    CONTACT,
    COS,
    FLOOR,
    FRAME,
    FUEL,
    GOING,
    LEFT,
    LEVEL,
    LOCKED,
    NEXT_DECISION,
    OUTSIDE,
    OVERFLOW,
    RIGHT,
    SIN,
    STATE,
    THROTTLE,
    TURN,
    VX,
    VY,
    T,
    X,
    Y,
)
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.ground import Ground, is_above
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import NEVER


@Entry
def advance(
    model: Model,
    box: Box,
    ground: Ground,
    faults: Faults,
    cues: Cues,
    plan: Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    """Fly to frame `until`, writing frame k to `rows[:, k]`. A plan with a period is followed
    in place of the cues. After contact the state is CRASHED until a judge finds otherwise."""
    for frame in range(int(state[FRAME]), until):
        if plan.period == 0:
            cue = due_cue(cues, frame, state)
            if cue >= 0:
                state[THROTTLE], state[TURN] = cues.values[cue, 0], cues.values[cue, 1]
                state[ATTITUDE] = cues.values[cue, 2]
        elif frame >= state[NEXT_DECISION]:
            _decide(model, box, ground, faults, plan, state, frame)
        if not isnan(state[ATTITUDE]):
            state[TURN] = turn_towards(model, state[ATTITUDE], state[ANGLE])
        for column in range(STATE + 1):
            rows[column, frame] = state[column]

        drive = Drive(state[THROTTLE], state[TURN], 1.0, 0.0)
        if faults.present:
            throttle, turn = 0.0, 0.0
            if frame >= faults.delay:
                sent = frame - int(faults.delay)
                throttle, turn = rows[THROTTLE, sent], rows[TURN, sent]
            turn, health, leak = failing(faults, frame, turn)
            drive = Drive(throttle, turn, health, leak)
        status = fly_frame(model, box, ground, drive, state)
        if status != GOING:
            return status
    return GOING


@inlined
def _decide(
    model: Model, box: Box, ground: Ground, faults: Faults, plan: Plan, state: Floats, frame: int
) -> None:
    x, y, vx, vy, tilted = state[X], state[Y], state[VX], state[VY], 0.0
    if faults.present:
        x, y = x + noise(faults, frame, fault.NOISE_X), y + noise(faults, frame, fault.NOISE_Y)
        vx, vy = (
            vx + noise(faults, frame, fault.NOISE_VX),
            vy + noise(faults, frame, fault.NOISE_VY),
        )
        tilted = noise(faults, frame, fault.NOISE_ANGLE)
    ridge = ridge_ahead(plan, ground, box, x, vx)
    state[THROTTLE], attitude = guide(
        model, plan, ridge, x, y, vx, vy, state[COS], state[FUEL], state[LOCKED]
    )
    state[ATTITUDE] = attitude - tilted
    state[NEXT_DECISION] = (frame // plan.period + 1) * plan.period


@inlined
def fly_frame(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats) -> int:
    status = GOING
    for substep in range(model.substeps):
        status = step(model, box, ground, drive, state, substep)
        if status != GOING:
            break
    return status


@inlined
def step(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats, substep: int) -> int:
    """One substep, which closes the frame if it is the last or ends in contact."""
    share = _move(model, box, ground, drive, state)
    frame = state[FRAME]
    if share == NEVER and substep + 1 < model.substeps:
        return GOING
    state[FRAME] = frame + 1.0
    part = 1.0 if share == NEVER else (substep + share) / model.substeps
    state[T] = (frame + part) / model.rate
    if not isfinite(state[X] + state[ALTITUDE] + state[VX] + state[VY] + state[ACCEL]):
        return OVERFLOW
    if share != NEVER:
        return CONTACT
    return GOING if is_above(ground, state[X]) else OUTSIDE


@inlined
def _move(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats) -> float:
    """Returns the share of the substep that passed before contact, or NEVER."""
    locked = state[LOCKED] != 0.0
    if locked:
        drive = Drive(drive.throttle, 0.0, drive.health, drive.leak)
    before = craft_in(state, 0, 1)
    after, turned = glide(model, before, drive)
    x, y, vx, vy, angle, sin, cos, fuel, accel, level = after
    state[LEVEL], state[ACCEL], state[FUEL] = level, accel, fuel
    if locked and state[STATE] == READY and not accel > model.gravity:
        return NEVER
    state[STATE] = FLYING if fuel > 0.0 else OUT_OF_FUEL

    motion = motion_between(before, after, turned)
    share = NEVER
    if not stays_clear(Clearing(state[LEFT], state[RIGHT], state[FLOOR]), box, motion):
        clearing = clearing_around(ground, box, motion)
        state[LEFT], state[RIGHT], state[FLOOR] = clearing
        if not stays_clear(clearing, box, motion):
            share = first_contact(ground, box, motion)
    if share != NEVER:
        x, y, sin, cos = pose_at(motion, share)
        angle = wrap(before.angle + turned * share)
        vx = velocity_at_contact(model, before.vx, vx, share)
        vy = velocity_at_contact(model, before.vy, vy, share)
        state[STATE] = CRASHED

    altitude = altitude_of(ground, box, x, y, sin, cos)
    if locked and altitude > box.half_width:
        state[LOCKED] = 0.0
    state[X], state[Y], state[VX], state[VY] = x, y, vx, vy
    state[ANGLE], state[SIN], state[COS], state[ALTITUDE] = angle, sin, cos, altitude
    return share


@inlined
def craft_in(states: Floats, lane: int, lanes: int) -> Craft:
    """From one state, or from one of several whose slots are interleaved."""
    return Craft(
        states[X * lanes + lane],
        states[Y * lanes + lane],
        states[VX * lanes + lane],
        states[VY * lanes + lane],
        states[ANGLE * lanes + lane],
        states[SIN * lanes + lane],
        states[COS * lanes + lane],
        states[FUEL * lanes + lane],
        states[ACCEL * lanes + lane],
        states[LEVEL * lanes + lane],
    )


@inlined
def motion_between(before: Craft, after: Craft, turned: float) -> Motion:
    return Motion(before.x, before.y, before.angle, after.x - before.x, after.y - before.y, turned)
