"""One substep of a craft that has touched the ground.

The forces of free flight are worked out as ever, and held over the substep. Near the ground the
substep is then cut into pieces, each of which ends when something new is about to touch:

1. Points that strike the ground get an instant impulse, with the bounce of the feet.
2. The ground's force is whatever leaves no point moving into it at the end of the piece.
3. The craft moves by the trapezoid rule, which is exact for a slide, a bounce or a steady crush.
4. Struts that yield take up what has sunk in. The rest, which is rounding, is pushed out.

Before that last step, springs extend as far as they can.
Nothing but a spring may add energy. What a step's error would add is taken from the craft's speed.
"""

from math import inf, nan, sqrt

from lander_cli.numerics.angles import RADIAN, sincos, wrap
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, Box
from lander_cli.physics.lander.clearance import is_clear, motion_between
from lander_cli.physics.lander.drive import Drive
from lander_cli.physics.lander.dynamics import integrate_substep
from lander_cli.physics.lander.legs.impacts import note_tip_margin, record_impact, record_touchdown
from lander_cli.physics.lander.legs.impulses import (
    Support,
    Velocity,
    along_strut,
    can_hold,
    can_yield,
    carries,
    closing_speed,
    normal_response,
    pushed,
    put_in_order,
    solve,
    strut_of,
)
from lander_cli.physics.lander.legs.outline import (
    HULL,
    SKIN,
    Load,
    RigidBody,
    altitude_of_feet,
    body_in,
    contact_at,
    find_contacts,
    reach_of,
    set_load,
    turning_of,
)
from lander_cli.physics.lander.legs.struts import extended, longest_on_springs, strut_over
from lander_cli.physics.lander.model import (
    FLYING,
    OUT_OF_FUEL,
    Craft,
    Extras,
    Features,
    Model,
    slot,
    store_craft,
)
from lander_cli.world.ground import Ground

REST_SECONDS = 0.5  # a craft that has been still for this long is at rest
_LONGEST_PIECE = 1.0 / 60.0
_MOST_PIECES = 4096.0  # in a substep, besides those that a contact cuts short
_LEAST_BOUNCE = 0.02  # m/s; a slower impact does not bounce
_LEAST_ACCEL = 1e-4  # m/s²; a craft that stands on the ground and gains less speed is still
_LEAST_SWAY = 1e-3  # m/s; springs never quite stop, so a craft on them is still below this
_LEAST_CRUSH = 1e-6  # m/s
# Rolling resistance, as a share of the craft's radius. Without it, a craft that lies across a
# rounded hill would rock for many minutes. It does not act on the feet.
_ROLLING = 0.01
_SUNK = 1e-9  # metres
_MOST_CORRECTIONS = 40
_SETTLED = 1e-11  # m/s


@kernel
def move_on_legs(
    model: Model,
    extras: Extras,
    box: Box,
    ground: Ground,
    drive: Drive,
    before: Craft,
    state: Floats,
    substep: int,
    share: float,
) -> None:
    """Take a substep from `before`. If the first contact came in it, `share` of it has passed."""
    landing = state[slot.impacts] == 0.0
    if state[slot.touching] == 0.0 and drive.turn != 0.0 and before.altitude > box.half_width:
        state[slot.tumbling] = 0.0
    # Without inertia `turn` sets the spin, but not while the ground has the craft tumbling.
    inertia = model.features.inertia or state[slot.tumbling] == 1.0
    rigid = Model(Features(True, model.features.rocket, inertia, *model.features[3:]), *model[1:])
    after, turned = integrate_substep(rigid, before, drive, False)
    state[slot.state] = FLYING if after.fuel > 0.0 else OUT_OF_FUEL

    spin, each = before.spin if inertia else after.spin, model.rate * model.substeps
    accel = Velocity(
        (after.vx - before.vx) * each,
        (after.vy - before.vy) * each,
        (after.spin - spin) * RADIAN * each,
    )
    velocity = _faster(Velocity(before.vx, before.vy, spin * RADIAN), accel, share * model.h)
    state[slot.t] = (state[slot.frame] + (substep + share) / model.substeps) / model.rate
    body = body_in(state, model.stroke if model.features.springs else 0.0)
    if landing:
        record_touchdown(extras, box, ground, body_in(state, 0.0), velocity, state)
    else:
        store_craft(after, state, 0, 1)
        motion = motion_between(before, after, turned)
        if state[slot.touching] == 0.0 and is_clear(ground, box, motion, state):
            if model.features.springs:
                state[slot.stroke_left] = extended(model, body.left, model.h)
                state[slot.stroke_right] = extended(model, body.right, model.h)
            state[slot.altitude] = altitude_of_feet(ground, box, body_in(state, 0.0))
            return
    _move_near_ground(model, extras, box, ground, body, velocity, accel, state, share)
    if after.level > before.level and after.level < drive.throttle:
        state[slot.still_since] = nan  # the engine is still spooling up


@inlined
def is_at_rest(state: Floats) -> bool:
    rests: bool = state[slot.t] - state[slot.still_since] >= REST_SECONDS - 1e-9
    return rests


@kernel
def _move_near_ground(
    model: Model,
    extras: Extras,
    box: Box,
    ground: Ground,
    body: RigidBody,
    velocity: Velocity,
    accel: Velocity,
    state: Floats,
    share: float,
) -> None:
    contacts, left = extras.contacts, (1.0 - share) * model.h
    touching, count = find_contacts(ground, box, body, contacts)
    while left > 0.0:
        put_in_order(velocity, contacts, touching)
        instant = _support(model, box, body, 0.0, 0.0, 0.0)
        if _is_struck(instant, velocity, contacts, touching, state):
            _store(ground, box, body, velocity, state)
            record_impact(extras, box, instant, body, velocity, touching, state)
            velocity = _strike(model, instant, velocity, contacts, touching)
        if touching > 0:
            state[slot.tumbling] = 1.0

        span = _longest_piece(model, box, velocity, left)
        rates = 0.0, 0.0
        if model.features.springs and touching > 0:
            leverage = box.half_width * box.half_width * instant.turning
            span = lesser(
                span, greater(longest_on_springs(model, leverage), model.h / _MOST_PIECES)
            )
            rates = _stroke_rates(instant, velocity, contacts, touching)
        support = _support(model, box, body, span, *rates)
        end = _press(support, velocity, accel, contacts, touching, span)
        if touching > 0 and _speed(box, velocity) + _speed(box, end) < _LEAST_ACCEL * span:
            if not state[slot.still_since] >= 0.0:
                state[slot.still_since] = state[slot.t]
                body = _moved_out(instant.turning, body, contacts, touching, True)
                body, touching, count = _settle(model, box, ground, body, contacts, False, False)
            velocity = Velocity(0.0, 0.0, 0.0)
            _note_contacts(box, body, contacts, touching, state)
            break  # the forces are steady, so it stays still for the rest of the substep
        if not (model.features.springs and touching > 0 and _speed(box, end) < _LEAST_SWAY):
            state[slot.still_since] = nan
        elif not state[slot.still_since] >= 0.0:
            state[slot.still_since] = state[slot.t]

        change = _faster(end, velocity, -1.0)
        part = _share_until_touch(velocity, change, contacts, touching, count, span)
        end = _faster(velocity, change, part) if part < 1.0 else end
        yields = _yielding_struts(support, velocity, end, contacts, touching)
        mean = _faster(velocity, change, 0.5 * part)
        moved = _displaced(body, mean, part * span)
        if model.features.springs:
            moved = _sprung_back(model, box, ground, moved, contacts, part * span)
            yields = True, True
        moved, touching, count = _settle(model, box, ground, moved, contacts, *yields)
        allowed = _energy(instant.turning, velocity) + _work(instant.turning, accel, body, moved)
        if model.features.springs:
            state[slot.most_stroke] = greater(state[slot.most_stroke], greater(*moved[5:7]))
            allowed = inf if body.left + body.right + moved.left + moved.right > 0.0 else allowed
        if allowed < 0.0:  # it would have stopped within the piece, and not got so far
            moved = body
            touching, count = find_contacts(ground, box, body, contacts)
        body, velocity = moved, _within(instant.turning, end, allowed)
        _note_contacts(box, body, contacts, touching, state)
        left = left - part * span if part < 1.0 or span < left else 0.0
        state[slot.t] += part * span
    _store(ground, box, body, velocity, state)


@kernel
def _store(ground: Ground, box: Box, body: RigidBody, velocity: Velocity, state: Floats) -> None:
    state[slot.x], state[slot.y], state[slot.angle] = body.x, body.y, body.angle
    state[slot.sin], state[slot.cos] = body.sin, body.cos
    state[slot.stroke_left], state[slot.stroke_right] = body.left, body.right
    state[slot.vx], state[slot.vy] = velocity.x, velocity.y
    state[slot.spin] = velocity.spin / RADIAN
    state[slot.altitude] = altitude_of_feet(ground, box, body)


@kernel
def _note_contacts(
    box: Box, body: RigidBody, contacts: Floats, touching: int, state: Floats
) -> None:
    """Note how near the craft is to overturning, and which of the parts that touched still do.

    A part that is new is left to `record_impact`.
    """
    parts = 0
    for index in range(touching):
        parts |= int(contact_at(contacts, index).part)
    state[slot.touching] = parts & int(state[slot.touching])
    if touching > 0:
        note_tip_margin(box, body, state)


@inlined
def _support(
    model: Model, box: Box, body: RigidBody, seconds: float, left_rate: float, right_rate: float
) -> Support:
    """Return how the craft answers impulses over this time, with its struts at these rates."""
    return Support(
        turning_of(model, box),
        model.friction,
        _ROLLING * box.radius if seconds > 0.0 else 0.0,
        _SETTLED,
        strut_over(model, body.sin, body.cos, body.left, left_rate, seconds),
        strut_over(model, body.sin, body.cos, body.right, right_rate, seconds),
    )


@inlined
def _stroke_rates(
    support: Support, velocity: Velocity, contacts: Floats, count: int
) -> tuple[float, float]:
    """Return how fast the ground is shortening each strut, or 0 for one that it does not touch."""
    left = right = -inf
    for index in range(count):
        contact = contact_at(contacts, index)
        strut = strut_of(support, contact)
        if carries(strut, contact):
            rate = closing_speed(velocity, contact) / (along_strut(strut, contact) * contact.lever)
            if contact.strut == LEFT_FOOT:
                left = greater(left, rate)
            else:
                right = greater(right, rate)
    return left if left > -inf else 0.0, right if right > -inf else 0.0


@kernel
def _sprung_back(
    model: Model, box: Box, ground: Ground, body: RigidBody, contacts: Floats, seconds: float
) -> RigidBody:
    """Extend both struts as they would with no load, or as far as the ground lets them."""
    left = greater(extended(model, body.left, seconds), body.left - reach_of(box))
    right = greater(extended(model, body.right, seconds), body.right - reach_of(box))
    for index in range(find_contacts(ground, box, body, contacts)[1]):
        contact = contact_at(contacts, index)
        along = contact.nx * body.sin + contact.ny * body.cos
        room = greater(contact.gap, 0.0) / along if along > 0.0 else inf
        left = greater(left, body.left - room) if contact.strut == LEFT_FOOT else left
        right = greater(right, body.right - room) if contact.strut == RIGHT_FOOT else right
    return RigidBody(*body[:5], left, right, body.belly)


@inlined
def _is_struck(
    support: Support, velocity: Velocity, contacts: Floats, count: int, state: Floats
) -> bool:
    """Whether a part has just come to touch, or a rigid one is moving into the ground."""
    for index in range(count):
        contact = contact_at(contacts, index)
        if int(contact.part) & int(state[slot.touching]) == 0:
            return True
        if closing_speed(velocity, contact) > _LEAST_BOUNCE and not can_yield(support, contact):
            return True
    return False


@kernel
def _strike(
    model: Model, support: Support, velocity: Velocity, contacts: Floats, count: int
) -> Velocity:
    """Return the velocity just after an impact. A foot leaves at `restitution` times its speed."""
    bounces = False
    for index in range(count):
        contact = contact_at(contacts, index)
        speed = closing_speed(velocity, contact)
        springs = speed > _LEAST_BOUNCE and (contact.part != HULL or contact.strut >= 0.0)
        goal = model.restitution * speed if springs else 0.0
        set_load(contacts, index, Load(0.0, 0.0, goal, 0.0))
        bounces |= goal > 0.0
    if not bounces and can_hold(support, velocity, contacts, count):
        return Velocity(0.0, 0.0, 0.0)
    after = solve(support, velocity, contacts, count)
    return _within(support.turning, after, _energy(support.turning, velocity))


@kernel
def _press(
    support: Support,
    velocity: Velocity,
    accel: Velocity,
    contacts: Floats,
    count: int,
    seconds: float,
) -> Velocity:
    """Return the velocity after this time, under the ground's steady force."""
    free = _faster(velocity, accel, seconds)
    if support.left.give == 0.0 and can_hold(support, free, contacts, count):
        return Velocity(0.0, 0.0, 0.0)
    # By then each point will have swung on, which adds spin² × r × seconds towards the centre.
    swing = velocity.spin * velocity.spin * seconds
    for index in range(count):
        contact = contact_at(contacts, index)
        normal = contact.rx * contact.nx + contact.ry * contact.ny
        tangent = contact.rx * contact.ny - contact.ry * contact.nx
        set_load(contacts, index, Load(0.0, 0.0, swing * normal, swing * tangent))
    return solve(support, free, contacts, count)


@inlined
def _longest_piece(model: Model, box: Box, velocity: Velocity, left: float) -> float:
    """Return a time in which no point can move beyond the contacts that have been listed."""
    speed, reach = _speed(box, velocity), 0.5 * reach_of(box)
    longest = reach / speed if speed * _LONGEST_PIECE > reach else _LONGEST_PIECE
    longest = greater(longest, model.h / _MOST_PIECES)
    return left if left < 1.001 * longest else longest


@kernel
def _share_until_touch(
    velocity: Velocity, change: Velocity, contacts: Floats, first: int, count: int, seconds: float
) -> float:
    """Return the share of a piece that passes before one more contact touches, or 1."""
    earliest = 1.0
    for index in range(first, count):
        contact = contact_at(contacts, index)
        # Over the share s, the gap shrinks by steady × s + growing × s² / 2.
        swing = contact.rx * contact.nx + contact.ry * contact.ny
        swing *= velocity.spin * velocity.spin * seconds
        steady = closing_speed(velocity, contact) * seconds
        growing = (closing_speed(change, contact) + swing) * seconds
        square = steady * steady + 2.0 * growing * contact.gap
        both = steady + sqrt(square) if square >= 0.0 else 0.0
        if both > 0.0:
            earliest = lesser(earliest, 2.0 * contact.gap / both)
    return greater(earliest, 1e-3)


@inlined
def _yielding_struts(
    support: Support, start: Velocity, end: Velocity, contacts: Floats, count: int
) -> tuple[bool, bool]:
    """Return whether each strut is being crushed in a piece with these velocities at its ends."""
    left = right = False
    for index in range(count):
        contact = contact_at(contacts, index)
        speed = greater(closing_speed(start, contact), closing_speed(end, contact))
        if speed > _LEAST_CRUSH and can_yield(support, contact):
            left |= contact.strut == LEFT_FOOT
            right |= contact.strut != LEFT_FOOT
    return left, right


@kernel
def _settle(
    model: Model,
    box: Box,
    ground: Ground,
    body: RigidBody,
    contacts: Floats,
    left: bool,
    right: bool,
) -> tuple[RigidBody, int, int]:
    """Bring the outline out of the ground, first by crushing these struts. Lists its contacts."""
    support = _support(model, box, body, 0.0, 0.0, 0.0)
    touching, count = find_contacts(ground, box, body, contacts)
    for _ in range((1 + model.features.springs) if left or right else 0):
        strokes = body.left, body.right
        for index in range(touching):
            contact = contact_at(contacts, index)
            if can_yield(support, contact):
                more = -contact.gap / (
                    along_strut(strut_of(support, contact), contact) * contact.lever
                )
                if contact.strut == LEFT_FOOT and left:
                    strokes = clamp(body.left + more, strokes[0], model.stroke), strokes[1]
                elif contact.strut != LEFT_FOOT and right:
                    strokes = strokes[0], clamp(body.right + more, strokes[1], model.stroke)
        body = RigidBody(*body[:5], *strokes, body.belly)
        touching, count = find_contacts(ground, box, body, contacts)
    for _ in range(4):
        deepest = 0.0
        for index in range(touching):
            deepest = lesser(deepest, contact_at(contacts, index).gap)
        if deepest >= -_SUNK - 1e-15 * (abs(body.x) + abs(body.y)):
            break
        body = _moved_out(support.turning, body, contacts, touching, False)
        touching, count = find_contacts(ground, box, body, contacts)
    return body, touching, count


@kernel
def _moved_out(
    turning: float, body: RigidBody, contacts: Floats, count: int, closing: bool
) -> RigidBody:
    """Return the nearest pose in which no contact is sunk. With `closing`, none has a gap either.

    All contacts are corrected at once, so that their order cannot favour a side.
    """
    shift = Velocity(0.0, 0.0, 0.0)
    for _ in range(_MOST_CORRECTIONS):
        step, worst, pushing = Velocity(0.0, 0.0, 0.0), 0.0, 0.0
        for index in range(count):
            contact = contact_at(contacts, index)
            gap = contact.gap - closing_speed(shift, contact)
            if gap < 0.0 or (closing and gap < SKIN):
                step = pushed(step, turning, contact, -gap / normal_response(turning, contact), 0.0)
                worst, pushing = greater(worst, abs(gap)), pushing + 1.0
        if worst < 0.1 * _SUNK:
            break
        shift = _faster(shift, step, 1.0 / pushing)
    return _displaced(body, shift, 1.0)


@inlined
def _displaced(body: RigidBody, velocity: Velocity, seconds: float) -> RigidBody:
    angle = wrap(body.angle + velocity.spin * seconds / RADIAN)
    sin, cos = (body.sin, body.cos) if angle == body.angle else sincos(angle)
    x, y = body.x + velocity.x * seconds, body.y + velocity.y * seconds
    return RigidBody(x, y, angle, sin, cos, *body[5:])


@inlined
def _faster(velocity: Velocity, change: Velocity, times: float) -> Velocity:
    return Velocity(
        velocity.x + change.x * times,
        velocity.y + change.y * times,
        velocity.spin + change.spin * times,
    )


@inlined
def _speed(box: Box, velocity: Velocity) -> float:
    """Return a bound on the speed of any point of the craft."""
    return abs(velocity.x) + abs(velocity.y) + abs(velocity.spin) * box.radius


@inlined
def _energy(turning: float, velocity: Velocity) -> float:
    """Return the kinetic energy, in J/kg."""
    spinning = velocity.spin * velocity.spin / turning if turning > 0.0 else 0.0
    return 0.5 * (velocity.x * velocity.x + velocity.y * velocity.y + spinning)


@inlined
def _work(turning: float, accel: Velocity, start: RigidBody, end: RigidBody) -> float:
    """Return the work that the forces of free flight do between two poses, in J/kg."""
    turned = wrap(end.angle - start.angle) * RADIAN
    twisting = accel.spin * turned / turning if turning > 0.0 else 0.0
    return accel.x * (end.x - start.x) + accel.y * (end.y - start.y) + twisting


@inlined
def _within(turning: float, velocity: Velocity, most: float) -> Velocity:
    """Return the velocity, slowed if its kinetic energy is over `most`."""
    energy = _energy(turning, velocity)
    if energy <= most or energy == 0.0:
        return velocity
    return _faster(Velocity(0.0, 0.0, 0.0), velocity, sqrt(greater(most, 0.0) / energy))
