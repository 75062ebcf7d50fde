"""Gymnasium's legs on the ground, in the order of Box2D's step.

The contacts at the start of a substep hold the craft, which then moves, and a foot that has sunk in
folds its leg. A motor holds each leg open with a fixed torque, and opens it again at a fixed speed.
Box2D does not quite solve for that motor, which makes it act through a damped spring.
"""

from math import inf, sqrt

from lander_cli.numerics.angles import RADIAN
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, Box
from lander_cli.physics.lander.legs.impacts import LEAST_IMPACT, log_impact, note_tip_margin
from lander_cli.physics.lander.legs.impulses import (
    Support,
    Velocity,
    along_strut,
    carries,
    closing_speed,
    solve,
    strut_load,
)
from lander_cli.physics.lander.legs.outline import (
    HULL,
    LEFT,
    Load,
    altitude_of_feet,
    body_in,
    contact_at,
    load_at,
    set_load,
    turning_of,
)
from lander_cli.physics.lander.legs.struts import Strut
from lander_cli.physics.lander.lunarlander.shape import (
    Foot,
    add_foot,
    foot_of,
    hull_contact,
    leg_of,
)
from lander_cli.physics.lander.model import Craft, Extras, Model, slot
from lander_cli.world.ground import Ground

_OPENING = 0.3  # radians a second
_SETTLED = 1e-4  # m/s
# Box2D's joints stretch under a blow that a leg cannot fold away from. So a substep takes no more
# than this speed from the craft, and lifts it out of the ground by no more than this.
_HARDEST, _FARTHEST = 2.5, 0.02
# Box2D reports a contact in the step that makes it only if it is this deep. From the next step on,
# it brings such a foot out of the ground at once, and any other by this share in each step.
_AT_ONCE, _EASING = -0.01, 0.2


@kernel
def hold(
    model: Model, box: Box, ground: Ground, craft: Craft, contacts: Floats, state: Floats
) -> Velocity:
    """Return what the ground adds to a velocity in free flight, and move the legs.

    The state is that at the start of the substep.
    """
    body, count = body_in(state, 0.0), 0
    feet = foot_of(ground, box, body, LEFT_FOOT), foot_of(ground, box, body, RIGHT_FOOT)
    for side in range(2):
        count, segments = add_foot(ground, body, feet[side], side, contacts, count)
        _note_segments(state, side, segments)
    for index in range(count):
        set_load(contacts, index, Load(0.0, 0.0, 0.0, 0.0))
    left = _leg(model, box, feet[0], LEFT_FOOT, state)
    right = _leg(model, box, feet[1], RIGHT_FOOT, state)
    support = Support(turning_of(model, box), model.friction, 0.0, _SETTLED, left, right)
    free = Velocity(craft.vx, craft.vy, craft.spin * RADIAN)
    held = solve(support, free, contacts, count) if count else free

    for side in range(2):
        leg, load, forced = left if side == LEFT_FOOT else right, 0.0, -inf
        for index in range(count):
            contact, impulse = contact_at(contacts, index), load_at(contacts, index)
            if contact.strut == side and carries(leg, contact):
                load += strut_load(leg, contact, impulse.normal, impulse.tangent)
                each = along_strut(leg, contact) * contact.lever
                forced = greater(forced, closing_speed(held, contact) / each)
        rate = clamp(greater(leg.unloaded + leg.give * load, forced), leg.least, leg.greatest)
        stroke = state[slot.stroke_left + side]
        opening, strongest = _motor(model, box, stroke)
        slack = state[slot.slack_left + side] - 0.5 * model.stiffness * (rate + opening) * model.h
        state[slot.slack_left + side] = clamp(slack, 0.0, 2.0 * strongest)
        stroke = 0.0 if rate <= leg.least else lesser(stroke + rate * model.h, model.stroke)
        state[slot.stroke_left + side] = stroke
    dx, dy, dspin = held.x - free.x, held.y - free.y, held.spin - free.spin
    share = _HARDEST / greater(sqrt(dx * dx + dy * dy), _HARDEST)
    return Velocity(dx * share, dy * share, dspin * share)


@kernel
def meet_ground(model: Model, extras: Extras, box: Box, ground: Ground, state: Floats) -> bool:
    """Bring the feet out of the ground once the craft has moved, and log what has struck it.

    Returns whether a foot touches.
    """
    contacts, velocity, touches = extras.contacts, _velocity_in(state), False
    for side in range(2):
        body = body_in(state, 0.0)
        foot = foot_of(ground, box, body, side)
        count, segments = add_foot(ground, body, foot, side, contacts, 0)
        if not count:
            continue
        contact, touches = contact_at(contacts, 0), True
        for index in range(1, count):
            other = contact_at(contacts, index)
            contact = other if other.gap < contact.gap else contact
        was_clear = state[slot.segments_left + side] == 0.0
        if contact.gap < _AT_ONCE:
            _note_segments(state, side, segments | int(state[slot.segments_left + side]))
        share = 0.0 if was_clear else 1.0 if contact.gap < _AT_ONCE else _EASING
        sunk, leg = share * greater(-contact.gap, 0.0), _leg(model, box, foot, side, state)
        if carries(leg, contact):
            each, stroke = along_strut(leg, contact) * contact.lever, state[slot.stroke_left + side]
            more = lesser(sunk / each, model.stroke - stroke)
            state[slot.stroke_left + side], sunk = stroke + more, sunk - more * each
        state[slot.x] += lesser(sunk, _FARTHEST) * contact.nx
        state[slot.y] += lesser(sunk, _FARTHEST) * contact.ny
        speed, part = closing_speed(velocity, contact), LEFT + side
        if (was_clear and speed > LEAST_IMPACT) or int(state[slot.touched]) & part == 0:
            _log(extras, box, ground, part, speed, contact.rx, contact.ry, state)
        note_tip_margin(box, body, state)
    body = body_in(state, 0.0)
    state[slot.most_stroke] = greater(state[slot.most_stroke], greater(body.left, body.right))
    struck, rx, ry = hull_contact(ground, body)
    if struck:
        state[slot.touching] = int(state[slot.touching]) | HULL
        _log(
            extras, box, ground, HULL, greater(rx * velocity.spin - velocity.y, 0.0), rx, ry, state
        )
        note_tip_margin(box, body, state)
    return touches


@inlined
def _motor(model: Model, box: Box, stroke: float) -> tuple[float, float]:
    """Return the rate at which a leg's motor shortens this stroke, and its greatest force."""
    out = leg_of(box, stroke)[0]
    return _OPENING * out, 0.5 * model.crush_accel * box.half_width / out


@inlined
def _leg(model: Model, box: Box, foot: Foot, side: int, state: Floats) -> Strut:
    """Return a leg over one substep. Its spring's force is the motor's greatest, less the slack."""
    stroke = state[slot.stroke_left + side]
    opening, strongest = _motor(model, box, stroke)
    each = 0.5 * (model.stiffness * model.h + model.damping)  # the force for each m/s
    unloaded = -opening - (strongest - state[slot.slack_left + side]) / each
    yields = stroke < model.stroke
    most, greatest = (strongest * model.h, inf) if yields else (inf, 0.0)
    give = 1.0 / (each * model.h)
    return Strut(foot.sin, foot.cos, yields, most, give, unloaded, -stroke / model.h, greatest)


@inlined
def _note_segments(state: Floats, side: int, segments: int) -> None:
    """Keep Gymnasium's flag, which drops when a foot leaves a segment, even for the next one."""
    before, touching = int(state[slot.segments_left + side]), int(state[slot.touching])
    if segments & ~before:
        state[slot.touching] = touching | (LEFT + side)
    elif segments != before:
        state[slot.touching] = touching & ~(LEFT + side)
    state[slot.segments_left + side] = segments


@inlined
def _velocity_in(state: Floats) -> Velocity:
    return Velocity(state[slot.vx], state[slot.vy], state[slot.spin] * RADIAN)


@kernel
def _log(
    extras: Extras,
    box: Box,
    ground: Ground,
    part: int,
    speed: float,
    rx: float,
    ry: float,
    state: Floats,
) -> None:
    state[slot.altitude] = altitude_of_feet(ground, box, body_in(state, 0.0))
    log_impact(extras.log, part, speed, state[slot.x] + rx, state[slot.y] + ry, state)
