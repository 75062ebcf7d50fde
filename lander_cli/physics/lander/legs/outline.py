"""The craft as a rigid body, and where its outline touches the ground or is about to.

The outline is the craft's box, with each foot drawn up by the stroke that its strut has used. As in
free flight, a corner can meet a segment of the ground, and a peak of the ground can meet an edge.
Springs do not carry the underside, which lies where their stroke ends.
"""

from math import inf, sqrt
from typing import NamedTuple

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.numerics.slots import accessors, slotted_fields
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, TOP_RIGHT, Box
from lander_cli.physics.lander.model import Model, slot
from lander_cli.world.ground import Ground, height_at, line_at, segment_at

# The parts that can touch. The column `touching` is their sum.
LEFT, RIGHT, UNDERSIDE, HULL = 1, 2, 4, 8
NO_STRUT = -1.0

SKIN = 1e-4  # metres; what is nearer than this touches
_LEAST_BEND = 1e-9  # a smaller change of slope is rounding, not a peak
_FLUSH = 1e-3  # radians; an edge that is this near to parallel with the ground lies flat on it
_WALL = 0.7071067811865475  # the upward part of the normal of ground at 45°


class RigidBody(NamedTuple):
    x: float
    y: float
    angle: float
    sin: float
    cos: float
    left: float  # the stroke that each strut has used
    right: float
    belly: float  # how far a rigid underside is above the extended feet; 0 if the struts carry it


class Contact(NamedTuple):
    """A point of the outline, and the ground that it touches or is near."""

    gap: float  # negative if it is sunk
    nx: float  # the normal, which points out of the ground
    ny: float
    rx: float  # from the centre to the point
    ry: float
    part: float
    strut: float  # LEFT_FOOT or RIGHT_FOOT if a strut carries it, or else NO_STRUT
    lever: float  # how far the point moves for each metre of that strut's stroke
    rolls: float  # 1 where an edge lies on a peak, or 0 at a corner


class Load(NamedTuple):
    """What the solver keeps for a contact. The tangent is the normal turned clockwise."""

    normal: float  # the impulse so far, for each kilogram
    tangent: float
    normal_goal: float  # the point's speed once the contact holds
    tangent_goal: float


CONTACT_SLOTS = len(slotted_fields(Contact)) + len(slotted_fields(Load))
MOST_CONTACTS = 64
_LOAD = len(slotted_fields(Contact))
_load_contact, _store_contact = accessors(Contact)
_load_load, _store_load = accessors(Load)


@inlined
def contact_at(contacts: Floats, index: int) -> Contact:
    return _load_contact(contacts, index * CONTACT_SLOTS, 1)


@inlined
def set_contact(contacts: Floats, index: int, contact: Contact) -> None:
    _store_contact(contact, contacts, index * CONTACT_SLOTS, 1)


@inlined
def load_at(contacts: Floats, index: int) -> Load:
    return _load_load(contacts, index * CONTACT_SLOTS + _LOAD, 1)


@inlined
def set_load(contacts: Floats, index: int, load: Load) -> None:
    _store_load(load, contacts, index * CONTACT_SLOTS + _LOAD, 1)


@inlined
def body_in(state: Floats, belly: float) -> RigidBody:
    x, y, angle = state[slot.x], state[slot.y], state[slot.angle]
    left, right = state[slot.stroke_left], state[slot.stroke_right]
    return RigidBody(x, y, angle, state[slot.sin], state[slot.cos], left, right, belly)


@inlined
def turning_of(model: Model, box: Box) -> float:
    """Return 1 / gyration², or 0 for a point."""
    square = model.gyration * model.gyration
    if square == 0.0:
        square = box.radius * box.radius / 3.0
    return 1.0 / square if square > 0.0 else 0.0


@inlined
def reach_of(box: Box) -> float:
    """Return how far ahead contacts are looked for, and so how far a point may move at once."""
    return greater(0.05 * box.radius, 0.02)


@inlined
def corner_of(box: Box, body: RigidBody, corner: int) -> tuple[float, float]:
    """Return a corner's offset from the centre."""
    right = box.half_width if RIGHT_FOOT <= corner <= TOP_RIGHT else -box.half_width
    up = box.half_height
    if corner < TOP_RIGHT:
        up = (body.left if corner == LEFT_FOOT else body.right) - box.half_height
    return right * body.cos + up * body.sin, up * body.cos - right * body.sin


@kernel
def altitude_of_feet(ground: Ground, box: Box, body: RigidBody) -> float:
    lowest = inf
    for foot in range(2):
        rx, ry = corner_of(box, body, foot)
        lowest = lesser(lowest, body.y + ry - height_at(ground, body.x + rx))
    return lowest


@kernel
def find_contacts(ground: Ground, box: Box, body: RigidBody, contacts: Floats) -> tuple[int, int]:
    """List the contacts within reach, those that touch first. Returns both counts."""
    count, reach = 0, reach_of(box)
    first = segment_at(ground, body.x - box.radius - reach)
    last = segment_at(ground, body.x + box.radius + reach)
    top, peaks = ground.ys[first], False
    for vertex in range(first + 1, last + 2):
        top = greater(top, ground.ys[vertex])
        peaks |= vertex <= last and is_sharp(ground, vertex)
    for corner in range(4 if box.half_height > 0.0 else 2):
        rx, ry = corner_of(box, body, corner)
        if body.y + ry <= top + reach:
            count = _add_corner(ground, body, corner, rx, ry, reach, contacts, count)
    if body.belly > 0.0:
        body = RigidBody(*body[:5], body.belly, body.belly, body.belly)
    for vertex in range(first + 1, last + 1 if peaks else 0):
        if is_sharp(ground, vertex):
            count = _add_peak(ground, box, body, vertex, contacts, count)

    touching = 0
    for index in range(count):
        contact = contact_at(contacts, index)
        if contact.gap <= SKIN:
            set_contact(contacts, index, contact_at(contacts, touching))
            set_contact(contacts, touching, contact)
            touching += 1
    return touching, count


@inlined
def is_sharp(ground: Ground, vertex: int) -> bool:
    sharp: bool = ground.slopes[vertex - 1] - ground.slopes[vertex] > _LEAST_BEND
    return sharp


@inlined
def _is_in_valley(ground: Ground, segment: int, x: float, across: float) -> bool:
    """Whether x is in the valley at the end of a segment beyond which `across` lies.

    Both sides of a valley bar the way, even where the point is not yet over one of them.
    """
    vertex = segment if across < ground.xs[segment] else segment + 1
    if not 0 < vertex < len(ground.xs) - 1:
        return False
    hollow: bool = ground.slopes[vertex] - ground.slopes[vertex - 1] > _LEAST_BEND
    return hollow and ground.xs[vertex - 1] <= x <= ground.xs[vertex + 1]


@kernel
def _add_corner(
    ground: Ground,
    body: RigidBody,
    corner: int,
    rx: float,
    ry: float,
    reach: float,
    contacts: Floats,
    count: int,
) -> int:
    """Add a corner's contacts with nearby segments. If it is sunk, the nearest is the way out."""
    x, y = body.x + rx, body.y + ry
    sunk, nearest, touches = Contact(0.0, 0.0, 1.0, rx, ry, 0.0, NO_STRUT, 1.0, 0.0), inf, False
    for segment in range(segment_at(ground, x - reach), segment_at(ground, x + reach) + 1):
        slope = ground.slopes[segment]
        ny = 1.0 / sqrt(1.0 + slope * slope) if slope != 0.0 else 1.0
        nx, gap = -slope * ny, (y - line_at(ground, segment, x)) * ny
        across = x - gap * nx  # the x of the nearest point on the segment's line
        beyond = greater(ground.xs[segment] - across, across - ground.xs[segment + 1]) / ny
        foot = corner < TOP_RIGHT
        part = float(LEFT + corner if foot and ny >= _WALL else HULL)
        contact = Contact(gap, nx, ny, rx, ry, part, float(corner) if foot else NO_STRUT, 1.0, 0.0)
        if gap < -SKIN:
            away = gap * gap + (beyond * beyond if beyond > 0.0 else 0.0)
            if away < nearest:
                sunk, nearest = contact, away
        elif gap <= SKIN:
            if beyond <= 0.01 * SKIN or _is_in_valley(ground, segment, x, across):
                count, touches = _add(contacts, count, contact), True
        elif gap <= reach and beyond <= reach:
            count = _add(contacts, count, contact)
    # A spring can take a foot under a valley, to lie on one side's line and be sunk in the other.
    depth = 0.0 if not touches else 10.0 * SKIN if body.belly > 0.0 else inf
    if nearest < inf and y + depth < height_at(ground, x):
        count = _add(contacts, count, sunk)
    return count


@kernel
def _add_peak(
    ground: Ground, box: Box, body: RigidBody, vertex: int, contacts: Floats, count: int
) -> int:
    """Add a peak's contacts with the edges near it. If it is inside, the nearest is its way out."""
    rx, ry, reach = ground.xs[vertex] - body.x, ground.ys[vertex] - body.y, reach_of(box)
    if abs(rx * body.sin + ry * body.cos) > box.half_height + reach:
        return count
    best, outside = Contact(-inf, 0.0, 1.0, rx, ry, 0.0, NO_STRUT, 1.0, 1.0), False
    for edge in range(4 if box.half_height > 0.0 else 3):
        x0, y0 = corner_of(box, body, edge)
        x1, y1 = corner_of(box, body, (edge + 1) % 4)
        length = sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0))
        if length <= SKIN:
            continue
        nx, ny = (y0 - y1) / length, (x1 - x0) / length  # into the craft
        gap, along = (x0 - rx) * nx + (y0 - ry) * ny, (rx - x0) * ny - (ry - y0) * nx
        beyond, share = greater(-along, along - length), clamp(along / length, 0.0, 1.0)
        contact = Contact(gap, nx, ny, rx, ry, float(HULL), NO_STRUT, 1.0, 1.0)
        if edge == 0:  # the nearer strut carries the underside
            strut, lever = float(RIGHT_FOOT if share > 0.5 else LEFT_FOOT), 0.5 + abs(share - 0.5)
            strut = NO_STRUT if body.belly > 0.0 else strut
            contact = Contact(gap, nx, ny, rx, ry, float(UNDERSIDE), strut, lever, 1.0)
        if gap > SKIN:
            outside = True
            if gap <= reach and beyond <= reach:
                count = _add(contacts, count, contact)
        elif beyond <= SKIN and gap > greater(best.gap, -2.0 * reach):
            best = contact if _can_push(ground, vertex, nx, ny) else best
    return count if outside or best.gap == -inf else _add(contacts, count, best)


@inlined
def _can_push(ground: Ground, vertex: int, nx: float, ny: float) -> bool:
    """Whether a direction lies between the normals of a peak's two sides.

    If not, the edge is only passing the peak, as when a foot slides over it.
    """
    before, after = ground.slopes[vertex - 1], ground.slopes[vertex]
    within: bool = nx + ny * before >= -_FLUSH * (1.0 + abs(before)) and (
        nx + ny * after <= _FLUSH * (1.0 + abs(after))
    )
    return within


@kernel
def _add(contacts: Floats, count: int, contact: Contact) -> int:
    """Append a contact. If there is no room, the farthest of them all is dropped."""
    if count < MOST_CONTACTS:
        set_contact(contacts, count, contact)
        return count + 1
    farthest = 0
    for index in range(count):
        if contact_at(contacts, index).gap > contact_at(contacts, farthest).gap:
            farthest = index
    if contact.gap < contact_at(contacts, farthest).gap:
        set_contact(contacts, farthest, contact)
    return count
