"""The impulses with which the ground holds the craft: Coulomb friction, and struts that yield.

Everything is for each kilogram of the craft, so an impulse is a change of speed. Contacts are
solved in turn, each one exactly, until the velocity stops changing (block Gauss-Seidel). That only
tends towards rest, so whether two contacts can stop the craft dead is first tested in closed form.
"""

from math import inf
from typing import NamedTuple

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import clamp, greater, lesser
from lander_cli.physics.lander.box import LEFT_FOOT
from lander_cli.physics.lander.legs.outline import (
    NO_STRUT,
    SKIN,
    Contact,
    Load,
    contact_at,
    load_at,
    set_contact,
    set_load,
)
from lander_cli.physics.lander.legs.struts import Strut

_MOST_ROUNDS = 400
_UNMOVED = 1e-7  # m/s, and radians a second
_ROUNDING = 1e-8  # m/s, or radians a second; what is left below this is taken for 0
_SIDE_LOAD = 0.2  # a strut that is more nearly parallel to the ground than this cosine cannot yield


class Velocity(NamedTuple):
    """A velocity or an acceleration. The spin is in radians, clockwise."""

    x: float
    y: float
    spin: float


class Support(NamedTuple):
    """How the craft answers an impulse."""

    turning: float  # 1 / gyration², or 0 for a point
    friction: float
    rolling: float  # metres: the greatest moment against rolling, for each unit of normal impulse
    settled: float  # m/s; the rounds end when no impulse changes by more
    left: Strut
    right: Strut


@inlined
def speed_along(velocity: Velocity, contact: Contact, dx: float, dy: float) -> float:
    """Return the speed of a contact's point in a direction."""
    return velocity.x * dx + velocity.y * dy + velocity.spin * _arm(contact, dx, dy)


@inlined
def closing_speed(velocity: Velocity, contact: Contact) -> float:
    return -speed_along(velocity, contact, contact.nx, contact.ny)


@inlined
def strut_of(support: Support, contact: Contact) -> Strut:
    return support.left if contact.strut == LEFT_FOOT else support.right


@inlined
def can_yield(support: Support, contact: Contact) -> bool:
    """Whether a strut that has stroke left carries this contact."""
    strut = strut_of(support, contact)
    return strut.yields and carries(strut, contact)


@inlined
def carries(strut: Strut, contact: Contact) -> bool:
    return contact.strut != NO_STRUT and along_strut(strut, contact) > _SIDE_LOAD


@inlined
def along_strut(strut: Strut, contact: Contact) -> float:
    """Return the cosine between the contact's normal and the strut."""
    return contact.nx * strut.sin + contact.ny * strut.cos


@inlined
def _across_strut(strut: Strut, contact: Contact) -> float:
    return contact.nx * strut.cos - contact.ny * strut.sin


@inlined
def _arm(contact: Contact, dx: float, dy: float) -> float:
    return contact.ry * dx - contact.rx * dy


@inlined
def pushed(
    velocity: Velocity, turning: float, contact: Contact, normal: float, tangent: float
) -> Velocity:
    """Return the velocity after an impulse at a contact."""
    px, py = normal * contact.nx + tangent * contact.ny, normal * contact.ny - tangent * contact.nx
    return Velocity(
        velocity.x + px, velocity.y + py, velocity.spin + turning * _arm(contact, px, py)
    )


@inlined
def normal_response(turning: float, contact: Contact) -> float:
    """Return the speed that a contact's point gains along its normal, from a unit impulse there."""
    arm = _arm(contact, contact.nx, contact.ny)
    return 1.0 + turning * arm * arm


@kernel
def put_in_order(velocity: Velocity, contacts: Floats, count: int) -> None:
    """Sort contacts from back to front, so that a mirrored craft solves them in the same order."""
    sense = velocity.x if velocity.x != 0.0 else velocity.spin
    if sense == 0.0:
        for index in range(count):
            sense += contact_at(contacts, index).nx + contact_at(contacts, index).rx
    sense = -1.0 if sense < 0.0 else 1.0
    for index in range(1, count):
        contact, place = contact_at(contacts, index), index
        while place > 0 and _rank(contact_at(contacts, place - 1), sense) > _rank(contact, sense):
            set_contact(contacts, place, contact_at(contacts, place - 1))
            place -= 1
        set_contact(contacts, place, contact)


@inlined
def _rank(contact: Contact, sense: float) -> float:
    return sense * (contact.rx + SKIN * contact.nx) + SKIN * contact.ry


@kernel
def solve(support: Support, free: Velocity, contacts: Floats, count: int) -> Velocity:
    """Return the velocity once the contacts have acted. Each one's `Load` gives its goal."""
    velocity, twist = free, 0.0
    for _ in range(_MOST_ROUNDS):
        change, resistance, before = 0.0, 0.0, velocity
        for index in range(count):
            contact, old = contact_at(contacts, index), load_at(contacts, index)
            velocity = pushed(velocity, support.turning, contact, -old.normal, -old.tangent)
            into = speed_along(velocity, contact, contact.nx, contact.ny) - old.normal_goal
            slip = speed_along(velocity, contact, contact.ny, -contact.nx) - old.tangent_goal
            strut = strut_of(support, contact)
            if strut.give > 0.0 and carries(strut, contact):
                others = -_less_others(0.0, strut, contacts, count, index)
                normal, tangent = _sprung_impulse(support, strut, contact, into, slip, others)
            else:
                normal, tangent = _rigid_impulse(support, contact, into, slip)
            if can_yield(support, contact):
                most = greater(_less_others(strut.most, strut, contacts, count, index), 0.0)
                if strut_load(strut, contact, normal, tangent) > most:
                    normal, tangent = _yielding_impulse(support, strut, contact, into, slip, most)
            velocity = pushed(velocity, support.turning, contact, normal, tangent)
            set_load(contacts, index, Load(normal, tangent, old.normal_goal, old.tangent_goal))
            change = greater(change, abs(normal - old.normal) + abs(tangent - old.tangent))
            resistance += contact.rolls * normal * support.rolling * support.turning
        more = clamp(twist - velocity.spin, -resistance, resistance) - twist
        velocity, twist = Velocity(velocity.x, velocity.y, velocity.spin + more), twist + more
        if abs(more) <= support.settled and (change <= support.settled or count == 1):
            break
        # Two feet that hold can go on squeezing each other, which moves nothing. Without springs
        # the rounds run on all the same, since stored flights have those bits.
        moved = abs(velocity.x - before.x) + abs(velocity.y - before.y)
        if support.left.give > 0.0 and moved + abs(velocity.spin - before.spin) <= _UNMOVED:
            break
    return Velocity(_cleaned(velocity.x), _cleaned(velocity.y), _cleaned(velocity.spin))


@inlined
def _cleaned(value: float) -> float:
    return 0.0 if abs(value) < _ROUNDING else value


@inlined
def _rigid_impulse(
    support: Support, contact: Contact, into: float, slip: float
) -> tuple[float, float]:
    """Return the impulse that stops a point or, if friction cannot, lets it slide."""
    nn, tt, nt = _responses(support.turning, contact)
    return _stopping_impulse(support.friction, nn, tt, nt, nn + tt - 1.0, into, slip)


@inlined
def _sprung_impulse(
    support: Support, strut: Strut, contact: Contact, into: float, slip: float, others: float
) -> tuple[float, float]:
    """Like `_rigid_impulse`, for a point on a spring that bears `others` already."""
    dn = contact.lever * along_strut(strut, contact)  # the point's speeds for each unit of rate
    dt = -contact.lever * _across_strut(strut, contact)
    nn, tt, nt = _responses(support.turning, contact)
    nn, tt, nt = nn + strut.give * dn * dn, tt + strut.give * dt * dt, nt + strut.give * dn * dt
    rate = strut.unloaded + strut.give * others
    normal, tangent = _stopping_impulse(
        support.friction, nn, tt, nt, nn * tt - nt * nt, into + dn * rate, slip + dt * rate
    )
    rate += strut.give * (dn * normal + dt * tangent)
    held = clamp(rate, strut.least, strut.greatest)
    if held == rate:
        return normal, tangent
    return _rigid_impulse(support, contact, into + dn * held, slip + dt * held)


@inlined
def _responses(turning: float, contact: Contact) -> tuple[float, float, float]:
    """Return the speeds that a unit impulse gives a point: normal, tangential, and crosswise."""
    a, b = _arm(contact, contact.nx, contact.ny), _arm(contact, contact.ny, -contact.nx)
    return 1.0 + turning * a * a, 1.0 + turning * b * b, turning * a * b


@inlined
def _stopping_impulse(
    mu: float, nn: float, tt: float, nt: float, determinant: float, into: float, slip: float
) -> tuple[float, float]:
    if into >= 0.0:
        return 0.0, 0.0
    inverse = 1.0 / determinant
    normal, tangent = (nt * slip - tt * into) * inverse, (nt * into - nn * slip) * inverse
    if abs(tangent) <= mu * normal:
        return normal, tangent
    friction = mu if tangent > 0.0 else -mu
    normal = -into / greater(nn + friction * nt, 1e-9)
    return normal, friction * normal


@inlined
def _yielding_impulse(
    support: Support, strut: Strut, contact: Contact, into: float, slip: float, most: float
) -> tuple[float, float]:
    """Return the impulse when the strut yields.

    Along the strut it is then known. Across the strut it stops the foot, as far as friction can.
    """
    along, mu = most / contact.lever, support.friction
    cos, sin = along_strut(strut, contact), _across_strut(strut, contact)
    a, b = _arm(contact, strut.sin, strut.cos), _arm(contact, strut.cos, -strut.sin)
    drift = into * sin + slip * cos + support.turning * a * b * along
    low = along * (sin - mu * cos) / (cos + mu * sin) if cos + mu * sin > 0.0 else -inf
    high = along * (sin + mu * cos) / (cos - mu * sin) if cos - mu * sin > 0.0 else inf
    across = clamp(-drift / (1.0 + support.turning * b * b), low, high)
    return along * cos + across * sin, across * cos - along * sin


@inlined
def strut_load(strut: Strut, contact: Contact, normal: float, tangent: float) -> float:
    along, across = along_strut(strut, contact), _across_strut(strut, contact)
    return (normal * along - tangent * across) * contact.lever


@inlined
def _less_others(total: float, strut: Strut, contacts: Floats, count: int, index: int) -> float:
    """Return `total`, less what a contact's strut bears from its other contacts."""
    side = contact_at(contacts, index).strut
    for other in range(count):
        contact, load = contact_at(contacts, other), load_at(contacts, other)
        if other != index and contact.strut == side:
            total -= strut_load(strut, contact, load.normal, load.tangent)
    return total


@kernel
def can_hold(support: Support, free: Velocity, contacts: Floats, count: int) -> bool:
    """Whether some two contacts can stop the craft dead."""
    for first in range(count):
        for second in range(count - 1, first, -1):
            a, b = contact_at(contacts, first), contact_at(contacts, second)
            if _pair_holds(support, free, a, b):
                return True
    return False


@kernel
def _pair_holds(support: Support, free: Velocity, a: Contact, b: Contact) -> bool:
    """Whether two impulses within their friction cones can cancel this velocity.

    The balance of moments fixes their parts across the line that joins the two points. That leaves
    free only how hard they squeeze along it, and each bound on an impulse cuts that range.
    """
    dx, dy = b.rx - a.rx, b.ry - a.ry
    span = dx * dx + dy * dy
    if span < SKIN * SKIN or support.turning == 0.0:
        return False
    lift = (free.spin / support.turning - _arm(a, free.x, free.y)) / span
    bx, by = -lift * dy, lift * dx
    low, high = _squeeze_range(support, b, bx, by, dx, dy)
    other_low, other_high = _squeeze_range(support, a, -free.x - bx, -free.y - by, -dx, -dy)
    low, high = greater(low, other_low), lesser(high, other_high)
    # Without a bound the craft could be wedged against any force, even one that lifts it out.
    return -inf < low <= high < inf


@inlined
def _squeeze_range(
    support: Support, contact: Contact, px: float, py: float, dx: float, dy: float
) -> tuple[float, float]:
    """Return the range of s for which the contact can give the impulse p + s d."""
    nx, ny, mu = contact.nx, contact.ny, support.friction
    normal, tangent = px * nx + py * ny, px * ny - py * nx
    more_normal, more_tangent = dx * nx + dy * ny, dx * ny - dy * nx
    low, high = _at_least_zero(-inf, inf, normal, more_normal)
    low, high = _at_least_zero(low, high, mu * normal - tangent, mu * more_normal - more_tangent)
    low, high = _at_least_zero(low, high, mu * normal + tangent, mu * more_normal + more_tangent)
    if can_yield(support, contact):
        strut = strut_of(support, contact)
        spare = strut.most - strut_load(strut, contact, normal, tangent)
        more = strut_load(strut, contact, more_normal, more_tangent)
        low, high = _at_least_zero(low, high, spare, -more)
    return low, high


@inlined
def _at_least_zero(low: float, high: float, value: float, slope: float) -> tuple[float, float]:
    """Narrow a range of s to where value + slope × s is at least 0."""
    if slope > 0.0:
        return greater(low, -value / slope), high
    if slope < 0.0:
        return low, lesser(high, -value / slope)
    return (low, high) if value >= 0.0 else (inf, -inf)
