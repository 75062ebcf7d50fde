"""The frame loop: take the controls, record a row, step, and move along the state table."""

from math import isfinite, isnan

from lander_cli.kinds.cues import Cues, due_cue
from lander_cli.kinds.lander.autopilot import Plan, decide
from lander_cli.kinds.lander.box import Box, altitude_of
from lander_cli.kinds.lander.columns import COLUMNS, CRASHED, FLYING, OUT_OF_FUEL, READY
from lander_cli.kinds.lander.contact import (
    NO_CONTACT,
    Clearing,
    Motion,
    clearing_around,
    first_contact,
    pose_at,
    stays_clear,
)
from lander_cli.kinds.lander.dynamics import (
    Model,
    burn,
    move,
    spool,
    swing,
    turn_towards,
    velocity_at_contact,
)
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Entry, Floats, inlined

# The state is one array: the columns of a row, then what a row does not show.
FRAME, T, X, Y, VX, VY, ANGLE, ALTITUDE, FUEL, ACCEL, THROTTLE, TURN, STATE = range(len(COLUMNS))
LEVEL = 13  # the engine's
ATTITUDE = 14  # the angle being held, or NaN
LOCKED = 15  # 1 from standing on the ground until high enough to turn
NEXT_DECISION = 16  # the frame on which the autopilot decides again
SIN, COS = 17, 18  # of the angle
LEFT, RIGHT, FLOOR = 19, 20, 21  # the clearing
SLOTS = 22

# Why `advance` returned.
GOING, CONTACT, OUTSIDE, OVERFLOW = range(4)


@Entry
def advance(
    model: Model,
    box: Box,
    ground: Ground,
    cues: Cues,
    plan: Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    """Fly to frame `until`, writing frame k to `rows[:, k]`. A plan with a period is followed
    in place of the cues. After contact the state is CRASHED until a judge finds otherwise."""
    for frame in range(int(state[FRAME]), until):
        if plan.period > 0:
            if frame >= state[NEXT_DECISION]:
                row = (
                    state[X],
                    state[Y],
                    state[VX],
                    state[VY],
                    state[COS],
                    state[FUEL],
                    state[LOCKED],
                )
                state[THROTTLE], state[ATTITUDE] = decide(model, plan, ground, box, row)
                state[NEXT_DECISION] = (frame // plan.period + 1) * plan.period
        else:
            cue = due_cue(cues, frame, state)
            if cue >= 0:
                state[THROTTLE], state[TURN] = cues.values[cue, 0], cues.values[cue, 1]
                state[ATTITUDE] = cues.values[cue, 2]
        if not isnan(state[ATTITUDE]):
            state[TURN] = turn_towards(model, state[ATTITUDE], state[ANGLE])
        for column in range(STATE + 1):
            rows[column, frame] = state[column]

        state[FRAME] = frame + 1
        state[T] = (frame + 1) / model.rate
        for substep in range(model.substeps):
            share = _step(model, box, ground, state)
            if share != NO_CONTACT:
                state[T] = (frame + (substep + share) / model.substeps) / model.rate
                break
        if not isfinite(state[X] + state[ALTITUDE] + state[VX] + state[VY] + state[ACCEL]):
            return OVERFLOW
        if state[STATE] == CRASHED:
            return CONTACT
        if state[X] < ground.left or state[X] > ground.right:
            return OUTSIDE
    return GOING


@inlined
def _step(model: Model, box: Box, ground: Ground, state: Floats) -> float:
    """One substep. Returns the share of it that passed before contact, or NO_CONTACT."""
    level = spool(model, state[LEVEL], state[THROTTLE])
    accel, fuel = burn(model, level, state[FUEL])
    state[LEVEL], state[ACCEL], state[FUEL] = level, accel, fuel
    locked = state[LOCKED] != 0.0
    if state[STATE] == READY and locked and not accel > model.gravity:
        return NO_CONTACT
    state[STATE] = FLYING if fuel > 0.0 else OUT_OF_FUEL

    x0, y0, vx0, vy0, angle0 = state[X], state[Y], state[VX], state[VY], state[ANGLE]
    turned = 0.0 if locked else swing(model, state[TURN])
    angle = wrap(angle0 + turned)
    sin, cos = (state[SIN], state[COS]) if angle == angle0 else sincos(angle)
    x, y, vx, vy = move(model, x0, y0, vx0, vy0, accel, sin, cos)

    motion = Motion(x0, y0, angle0, x - x0, y - y0, turned)
    share = NO_CONTACT
    if not stays_clear(Clearing(state[LEFT], state[RIGHT], state[FLOOR]), box, motion):
        clearing = clearing_around(ground, box, motion)
        state[LEFT], state[RIGHT], state[FLOOR] = clearing
        if not stays_clear(clearing, box, motion):
            share = first_contact(ground, box, motion)
    if share != NO_CONTACT:
        x, y, sin, cos = pose_at(motion, share)
        angle = wrap(angle0 + turned * share)
        vx = velocity_at_contact(model, vx0, vx, share)
        vy = velocity_at_contact(model, vy0, vy, share)
        state[STATE] = CRASHED

    altitude = altitude_of(ground, box, x, y, sin, cos)
    if locked and altitude > box.half_width:
        state[LOCKED] = 0.0
    state[X], state[Y], state[VX], state[VY] = x, y, vx, vy
    state[ANGLE], state[SIN], state[COS], state[ALTITUDE] = angle, sin, cos, altitude
    return share
