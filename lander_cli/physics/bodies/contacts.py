"""Lasting contacts, as warm-started soft constraints (Erin Catto, "Solver2D", 2024).

Each substep solves them once with a stiff, overdamped spring that pushes overlaps apart, and once
more after the move without it, which takes back the speed that the push gave.
"""

from math import pi, sqrt

from lander_cli.numerics.jit import Floats, inlined, kernel, prefetch
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.bodies.impacts import closing, exchange, gripped, owner
from lander_cli.physics.bodies.neighbours import near
from lander_cli.physics.bodies.segments import Segments, faces, nearest
from lander_cli.physics.bodies.state import (
    BIAS,
    BLOCK,
    GRIP,
    INDEX,
    INVERSE_MASS,
    MASS,
    NORMAL_X,
    NORMAL_Y,
    PUSH,
    RADIUS,
    USED,
    BodiesModel,
    BodiesState,
    Contacts,
    Links,
    X,
    Y,
)

_TURN = 2.0 * pi / 5.0  # the spring's phase in one substep
_DAMPING_RATIO = 10.0
_MENDED = _TURN / (2.0 * _DAMPING_RATIO + _TURN)  # the share of an overlap, in one substep
_YIELD = 1.0 / (1.0 + _TURN * (2.0 * _DAMPING_RATIO + _TURN))
_MOST_MENDED = 0.025  # radii in one substep
# Pairs in a row share a body, and each would wait for the one before. So they are taken in strides.
_STRIDE = 16
# A processor cannot foresee those strides, so in a large scene each would wait for memory.
_AHEAD = 64  # contacts


@kernel
def gather_pairs(model: BodiesModel, state: BodiesState, pairs: Links, contacts: Contacts) -> int:
    """Collect and warm-start the pairs that touch or nearly touch. Returns their number.

    It goes a block at a time, so that each pair is fetched from memory once.
    """
    bodies, total, count = state.bodies, pairs.first[state.tallies[USED]], 0
    chosen = contacts.chosen
    for block in range(0, total, BLOCK):
        found, first = 0, count
        for index in range(block, min(block + BLOCK, total)):
            pair = index & INDEX
            a, b = pairs.ends[pair, 0], pairs.ends[pair, 1]
            x, y = bodies[b, X] - bodies[a, X], bodies[b, Y] - bodies[a, Y]
            radius = lesser(bodies[a, RADIUS], bodies[b, RADIUS])
            reach = bodies[a, RADIUS] + bodies[b, RADIUS] + near(model, radius)
            touching = x * x + y * y < reach * reach
            chosen[found & INDEX] = pair  # written in any case, and kept by counting
            found += touching
            pairs.impulses[pair, PUSH] *= touching
            pairs.impulses[pair, GRIP] *= touching
        for lane in range(min(_STRIDE, found)):
            for index in range(lane, found, _STRIDE):
                _begin_pair(model, bodies, pairs, chosen[index & INDEX], contacts, count & INDEX)
                count += 1
        warm_start(bodies, contacts, first, count, pairs)
    return count


@inlined
def _begin_pair(
    model: BodiesModel, bodies: Floats, pairs: Links, pair: int, contacts: Contacts, contact: int
) -> None:
    a, b = pairs.ends[pair, 0], pairs.ends[pair, 1]
    x, y = bodies[b, X] - bodies[a, X], bodies[b, Y] - bodies[a, Y]
    distance = length = sqrt(x * x + y * y)
    if distance == 0.0:  # at one point: any direction will do, but a crowd needs several
        x, y = 1.0, (pair * 7 % 16) / 3.0 - 2.4
        length = sqrt(x * x + y * y)
    gap = distance - (bodies[a, RADIUS] + bodies[b, RADIUS])
    radius, scale = lesser(bodies[a, RADIUS], bodies[b, RADIUS]), 1.0 / length
    _begin(model, bodies, pairs, pair, contacts, contact, a, b, x * scale, y * scale, gap, radius)


@kernel
def gather_segments(
    model: BodiesModel, state: BodiesState, segments: Segments, links: Links, contacts: Contacts
) -> int:
    """Collect the bodies that lie on segments. One that is about to strike is left to its sweep."""
    bodies, count = state.bodies, 0
    for b in range(state.tallies[USED]):
        state.grounded[b] = 0
    for link in range(links.first[state.tallies[USED]]):
        b, segment = links.ends[link, 0], links.ends[link, 1]
        x, y, radius, a = bodies[b, X], bodies[b, Y], bodies[b, RADIUS], owner(segment)
        distance, nx, ny = nearest(segments.rows, segment, x, y)
        gap = distance - radius
        if (
            gap < near(model, radius)
            and (gap <= 0.0 or closing(bodies, a, b, nx, ny) <= model.rest_speed)
            and faces(segments.rows, segment, x, y)
        ):
            _begin(model, bodies, links, link, contacts, count, a, b, nx, ny, gap, radius)
            state.grounded[b] = 1
            count += 1
        else:
            links.impulses[link, PUSH] = links.impulses[link, GRIP] = 0.0
    return count


@inlined
def _begin(
    model: BodiesModel,
    bodies: Floats,
    links: Links,
    link: int,
    contacts: Contacts,
    contact: int,
    a: int,
    b: int,
    nx: float,
    ny: float,
    gap: float,
    radius: float,
) -> None:
    rows = contacts.rows
    contacts.ends[contact, 0], contacts.ends[contact, 1] = a, b
    contacts.ends[contact, 2] = link
    rows[contact, NORMAL_X], rows[contact, NORMAL_Y] = nx, ny
    lightness = bodies[a, INVERSE_MASS] + bodies[b, INVERSE_MASS]
    rows[contact, MASS] = 1.0 / lightness
    # The speed at which they may close: all of a gap, or less than none if they overlap. The
    # limit on that leaves room for what the spring yields to its load, or a weight would crush it.
    yielded = links.impulses[link, PUSH] * lightness * (_YIELD * model.h)
    mended = greater(_MENDED * gap, -_MOST_MENDED * radius - yielded)
    rows[contact, BIAS] = greater(gap, mended) * (1.0 / model.h)


@kernel
def warm_start(bodies: Floats, contacts: Contacts, first: int, stop: int, links: Links) -> None:
    ends, rows = contacts.ends, contacts.rows
    for index in range(first, stop):
        contact = index & INDEX
        nx, ny = rows[contact, NORMAL_X], rows[contact, NORMAL_Y]
        a, b, link = ends[contact, 0], ends[contact, 1], ends[contact, 2]
        exchange(bodies, a, b, nx, ny, links.impulses[link, PUSH], links.impulses[link, GRIP])


@kernel
def solve(
    model: BodiesModel, bodies: Floats, contacts: Contacts, count: int, links: Links, spring: bool
) -> None:
    """Make one pass over the contacts, with the spring or without."""
    ends, rows = contacts.ends, contacts.rows
    for contact in range(count):
        if contact + _AHEAD < count:
            later = (contact + _AHEAD) & INDEX
            prefetch(bodies, ends[later, 0])
            prefetch(bodies, ends[later, 1])
            prefetch(links.impulses, ends[later, 2])
        a, b, link = ends[contact, 0], ends[contact, 1], ends[contact, 2]
        nx, ny = rows[contact, NORMAL_X], rows[contact, NORMAL_Y]
        mass, bias = rows[contact, MASS], rows[contact, BIAS]
        pushed, held = links.impulses[link, PUSH], links.impulses[link, GRIP]
        allowed = bias if spring else greater(bias, 0.0)
        # The second pass wakes no contact: what a bounce has just set closing must bounce too.
        kept = 1.0 - _YIELD * (bias < 0.0) if spring else 1.0 * (pushed > 0.0)
        push = greater(kept * (pushed + mass * (closing(bodies, a, b, nx, ny) - allowed)), 0.0)
        # On circles, the push changes no slip, so both come from the same velocities.
        grip = gripped(bodies, a, b, nx, ny, mass, held, model.friction * push)
        links.impulses[link, PUSH], links.impulses[link, GRIP] = push, grip
        exchange(bodies, a, b, nx, ny, push - pushed, grip - held)
