"""The frame loop: read the controls, record a row, and take the frame's substeps.

It is compiled twice from the same lines: plain, and extended with the physics that is opt-in.
"""

from math import isnan, nan

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Entry, Floats, inlined
from lander_cli.numerics.scalars import NEVER
from lander_cli.physics.cues import Cues, due_cue
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box, altitude_of
from lander_cli.physics.lander.clearance import is_clear, motion_between
from lander_cli.physics.lander.contact import first_contact, pose_at
from lander_cli.physics.lander.delay import Sent, after_delay, arriving, delay_of
from lander_cli.physics.lander.dynamics import Drive, integrate_substep, velocity_at_contact
from lander_cli.physics.lander.faults import Faults, as_sensed, errors_at
from lander_cli.physics.lander.forces import gravity
from lander_cli.physics.lander.legs.motion import is_at_rest, move_on_legs
from lander_cli.physics.lander.model import (
    COLUMNS,
    CONTROL_SLOTS,
    CRASHED,
    FLYING,
    OUT_OF_FUEL,
    PLAIN_COLUMNS,
    READY,
    Craft,
    Extras,
    Model,
    load_craft,
    slot,
    specialised,
    store_craft,
    with_motion,
)
from lander_cli.physics.lander.pilots import commands, ridge_for
from lander_cli.physics.lander.status import GOING, status_at
from lander_cli.physics.lander.steering import turn_towards
from lander_cli.physics.lander.wind import update_wind
from lander_cli.world.ground import Ground

_COLUMN_COUNT, _PLAIN_COLUMN_COUNT = len(COLUMNS), len(PLAIN_COLUMNS)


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
    plain = specialised(model, None)
    return advance_frames(plain, None, box, ground, faults, cues, plan, state, rows, until)


@Entry
def advance_extended(
    extras: Extras,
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
    """Like `advance`, for a mission that `is_extended`."""
    return advance_frames(model, extras, box, ground, faults, cues, plan, state, rows, until)


@inlined
def advance_frames(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    faults: Faults,
    cues: Cues,
    plan: Plan,
    state: Floats,
    rows: Floats,
    until: int,
) -> int:
    sent = Sent(rows, 0, -1)
    # In the plain loop `auto` steers as if there were no delay: stored flights depend on that.
    foreseen = delay_of(model, faults) if plan.period == 0 or extras is not None else 0
    for frame in range(int(state[slot.frame]), until):
        if plan.period == 0:
            cue = due_cue(cues, frame, state)
            if cue >= 0:
                for control in range(cues.values.shape[1]):
                    state[CONTROL_SLOTS[control]] = cues.values[cue, control]
        elif is_down(model, state):
            shut_down(state)
        elif frame >= state[slot.next_decision]:
            _decide(model, extras, box, ground, faults, plan, state, frame)
        if not isnan(state[slot.attitude]):
            craft = load_craft(state, 0, 1)
            angle, spin = craft.angle, craft.spin
            if foreseen > 0:
                angle, spin = after_delay(model, craft, sent, frame, foreseen)
            state[slot.turn] = turn_towards(model, craft, state[slot.attitude], angle, spin)
        for column in range(_PLAIN_COLUMN_COUNT if extras is None else _COLUMN_COUNT):
            rows[column, frame] = state[column]

        drive = Drive(state[slot.throttle], state[slot.turn], 1.0, 0.0, state[slot.strafe])
        if faults.present:
            drive = arriving(model, faults, sent, frame)
        status = step_frame(model, extras, box, ground, drive, state)
        if status != GOING:
            return status
    return GOING


@inlined
def is_down(model: Model, state: Floats) -> bool:
    """Whether a craft with legs has had its first contact."""
    down: bool = model.features.legs and state[slot.impacts] > 0.0
    return down


@inlined
def shut_down(state: Floats) -> None:
    """Let go of every control, as the built-in pilots do at the first contact."""
    state[slot.throttle] = state[slot.turn] = state[slot.strafe] = 0.0
    state[slot.attitude] = nan


@inlined
def _decide(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    faults: Faults,
    plan: Plan,
    state: Floats,
    frame: int,
) -> None:
    """Let the built-in pilot set the controls, from what its sensors read."""
    errors = errors_at(faults, frame)
    sensed = as_sensed(load_craft(state, 0, 1), errors)
    ridge = ridge_for(extras, plan, ground, box, sensed.x, sensed.vx)
    throttle, attitude, strafe = commands(model, extras, plan, ridge, sensed, state[slot.locked])
    state[slot.throttle], state[slot.strafe] = throttle, strafe
    state[slot.attitude] = attitude - errors.angle
    state[slot.next_decision] = (frame // plan.period + 1) * plan.period


@inlined
def step_frame(
    model: Model, extras: Extras | None, box: Box, ground: Ground, drive: Drive, state: Floats
) -> int:
    status = GOING
    for substep in range(model.substeps):
        status = step(model, extras, box, ground, drive, state, substep)
        if status != GOING:
            break
    return status


@inlined
def step(
    model: Model,
    extras: Extras | None,
    box: Box,
    ground: Ground,
    drive: Drive,
    state: Floats,
    substep: int,
) -> int:
    """Take one substep and return the status. The last substep ends the frame.

    So does a contact, unless the craft has legs.
    """
    before, down = load_craft(state, 0, 1), is_down(model, state)
    share = 0.0 if down else _move(model, box, ground, drive, before, state)
    if extras is not None and model.features.legs and share != NEVER:
        move_on_legs(model, extras, box, ground, drive, before, state, substep, share)
        share = NEVER
    frame, touched = state[slot.frame], share != NEVER
    if not touched and substep + 1 < model.substeps:
        return GOING
    part = (substep + share) / model.substeps if touched else 1.0
    state[slot.frame], state[slot.t] = frame + 1.0, (frame + part) / model.rate
    if extras is not None and model.features.gusts:
        update_wind(model, state, 0, 1)
    over = touched or (down and is_at_rest(state))
    return status_at(model, ground, load_craft(state, 0, 1), frame + 1.0, over)


@inlined
def _move(
    model: Model, box: Box, ground: Ground, drive: Drive, before: Craft, state: Floats
) -> float:
    """Move the craft, and return the share of the substep that passed before contact, or NEVER."""
    locked = state[slot.locked] != 0.0
    if locked:
        drive = Drive(drive.throttle, 0.0, *drive[2:])
    after, turned = integrate_substep(model, before, drive)
    if locked and state[slot.state] == READY and not _lifts(model, before, after):
        # It burns fuel, but keeps its place and its speeds.
        store_craft(with_motion(after, before.x, before.y, before.vx, before.vy), state, 0, 1)
        return NEVER
    store_craft(after, state, 0, 1)
    state[slot.state] = FLYING if after.fuel > 0.0 else OUT_OF_FUEL

    motion = motion_between(before, after, turned)
    share = NEVER if is_clear(ground, box, motion, state) else first_contact(ground, box, motion)
    x, y, sin, cos = after.x, after.y, after.sin, after.cos
    if share != NEVER:
        x, y, sin, cos = pose_at(motion, share)
        state[slot.x], state[slot.y], state[slot.sin], state[slot.cos] = x, y, sin, cos
        state[slot.angle] = wrap(before.angle + turned * share)
        state[slot.vx] = velocity_at_contact(model, before.vx, after.vx, share)
        state[slot.vy] = velocity_at_contact(model, before.vy, after.vy, share)
        if model.features.inertia:
            state[slot.spin] = velocity_at_contact(model, before.spin, after.spin, share)
        state[slot.state] = CRASHED

    state[slot.altitude] = altitude_of(ground, box, x, y, sin, cos)
    if locked and state[slot.altitude] > box.half_width:
        state[slot.locked] = 0.0
    return share


@inlined
def _lifts(model: Model, before: Craft, after: Craft) -> bool:
    """Whether the engine beats the gravity at the place where the craft stands."""
    return after.accel > -gravity(model, before.y, 0.0)[1]
