"""One frame of one flight, which both kernels take wherever the ground is near."""

from math import nan

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats, inlined
from lander_cli.numerics.scalars import NEVER
from lander_cli.physics.lander.box import Box, altitude_of
from lander_cli.physics.lander.clearance import is_clear, motion_between
from lander_cli.physics.lander.contact import first_contact, pose_at
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.dynamics import integrate_substep, velocity_at_contact
from lander_cli.physics.lander.forces import gravity
from lander_cli.physics.lander.legs.motion import is_at_rest, move_on_legs
from lander_cli.physics.lander.model import (
    CRASHED,
    FLYING,
    OUT_OF_FUEL,
    READY,
    Craft,
    Extras,
    Model,
    load_craft,
    slot,
    store_craft,
    with_motion,
)
from lander_cli.physics.lander.status import GOING, status_at
from lander_cli.physics.lander.wind import update_wind
from lander_cli.world.ground import Ground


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
    after, turned = integrate_substep(model, before, drive, False)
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
