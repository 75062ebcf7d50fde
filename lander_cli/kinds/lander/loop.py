"""The frame loop: read the controls, record a row, and take the frame's substeps."""

from math import isnan

from lander_cli.kinds.cues import Cues, due_cue
from lander_cli.kinds.lander import faults as fault
from lander_cli.kinds.lander.autopilot import Plan, guide, ridge_ahead
from lander_cli.kinds.lander.box import Box, altitude_of
from lander_cli.kinds.lander.contact import (
    Motion,
    clearing_around,
    first_contact,
    pose_at,
    stays_clear,
)
from lander_cli.kinds.lander.dynamics import (
    Drive,
    integrate_substep,
    turn_towards,
    velocity_at_contact,
)
from lander_cli.kinds.lander.faults import Faults, apply_faults, noise
from lander_cli.kinds.lander.model import (
    COLUMNS,
    CONTROL_SLOTS,
    CRASHED,
    FLYING,
    OUT_OF_FUEL,
    READY,
    Craft,
    Model,
    load_clearing,
    load_craft,
    slot,
    store_clearing,
    store_craft,
    with_motion,
)
from lander_cli.kinds.lander.status import GOING, status_at
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.ground import Ground
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import NEVER

_COLUMN_COUNT = len(COLUMNS)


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
    """Simulate up to frame `until`, writing frame k to `rows[:, k]`. Returns the status.

    A plan whose period is not 0 is followed in place of the cues. After contact the state is
    CRASHED, until the judge finds that it was a landing.
    """
    for frame in range(int(state[slot.frame]), until):
        if plan.period == 0:
            cue = due_cue(cues, frame, state)
            if cue >= 0:
                for control, at in enumerate(CONTROL_SLOTS):
                    state[at] = cues.values[cue, control]
        elif frame >= state[slot.next_decision]:
            _decide(model, box, ground, faults, plan, state, frame)
        if not isnan(state[slot.attitude]):
            state[slot.turn] = turn_towards(model, state[slot.attitude], state[slot.angle])
        for column in range(_COLUMN_COUNT):
            rows[column, frame] = state[column]

        drive = Drive(state[slot.throttle], state[slot.turn], 1.0, 0.0)
        if faults.present:
            throttle, turn = 0.0, 0.0
            if frame >= faults.delay:
                sent = frame - int(faults.delay)
                throttle, turn = rows[slot.throttle, sent], rows[slot.turn, sent]
            drive = apply_faults(faults, frame, throttle, turn)
        status = step_frame(model, box, ground, drive, state)
        if status != GOING:
            return status
    return GOING


@inlined
def _decide(
    model: Model, box: Box, ground: Ground, faults: Faults, plan: Plan, state: Floats, frame: int
) -> None:
    """Let the autopilot set the throttle and the attitude, from what its sensors read."""
    craft = load_craft(state, 0, 1)
    x, y, vx, vy, tilt_error = craft.x, craft.y, craft.vx, craft.vy, 0.0
    if faults.present:
        x += noise(faults, frame, fault.NOISE_X)
        y += noise(faults, frame, fault.NOISE_Y)
        vx += noise(faults, frame, fault.NOISE_VX)
        vy += noise(faults, frame, fault.NOISE_VY)
        tilt_error = noise(faults, frame, fault.NOISE_ANGLE)
    ridge, sensed = ridge_ahead(plan, ground, box, x, vx), with_motion(craft, x, y, vx, vy)
    state[slot.throttle], attitude = guide(model, plan, ridge, sensed, state[slot.locked])
    state[slot.attitude] = attitude - tilt_error
    state[slot.next_decision] = (frame // plan.period + 1) * plan.period


@inlined
def step_frame(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats) -> int:
    status = GOING
    for substep in range(model.substeps):
        status = step(model, box, ground, drive, state, substep)
        if status != GOING:
            break
    return status


@inlined
def step(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats, substep: int) -> int:
    """Take one substep and return the status. The last substep, or a contact, ends the frame."""
    share = _move(model, box, ground, drive, state)
    frame, touched = state[slot.frame], share != NEVER
    if not touched and substep + 1 < model.substeps:
        return GOING
    part = (substep + share) / model.substeps if touched else 1.0
    state[slot.frame], state[slot.t] = frame + 1.0, (frame + part) / model.rate
    return status_at(model, ground, load_craft(state, 0, 1), frame + 1.0, touched)


@inlined
def _move(model: Model, box: Box, ground: Ground, drive: Drive, state: Floats) -> float:
    """Move the craft, and return the share of the substep that passed before contact, or NEVER."""
    locked = state[slot.locked] != 0.0
    if locked:
        drive = Drive(drive.throttle, 0.0, *drive[2:])
    before = load_craft(state, 0, 1)
    after, turned = integrate_substep(model, before, drive)
    if locked and state[slot.state] == READY and not after.accel > model.gravity:
        # It burns fuel, but keeps its place and its speeds.
        store_craft(with_motion(after, before.x, before.y, before.vx, before.vy), state, 0, 1)
        return NEVER
    store_craft(after, state, 0, 1)
    state[slot.state] = FLYING if after.fuel > 0.0 else OUT_OF_FUEL

    motion = motion_between(before, after, turned)
    share = NEVER
    if not stays_clear(load_clearing(state, 0, 1), box, motion):
        clearing = clearing_around(ground, box, motion)
        store_clearing(clearing, state, 0, 1)
        if not stays_clear(clearing, box, motion):
            share = first_contact(ground, box, motion)
    x, y, sin, cos = after.x, after.y, after.sin, after.cos
    if share != NEVER:
        x, y, sin, cos = pose_at(motion, share)
        state[slot.x], state[slot.y], state[slot.sin], state[slot.cos] = x, y, sin, cos
        state[slot.angle] = wrap(before.angle + turned * share)
        state[slot.vx] = velocity_at_contact(model, before.vx, after.vx, share)
        state[slot.vy] = velocity_at_contact(model, before.vy, after.vy, share)
        state[slot.state] = CRASHED

    state[slot.altitude] = altitude_of(ground, box, x, y, sin, cos)
    if locked and state[slot.altitude] > box.half_width:
        state[slot.locked] = 0.0
    return share


@inlined
def motion_between(before: Craft, after: Craft, turned: float) -> Motion:
    return Motion(before.x, before.y, before.angle, after.x - before.x, after.y - before.y, turned)
