"""The record of a landing on legs: its touchdown, each impact, and the worst of them.

The state keeps what the judge needs, so a sweep needs no log. One flight also logs each impact,
and `events_of` turns that log into its events.
"""

from math import ceil, isnan

from lander_cli.model.schema import CONTACT, Event
from lander_cli.numerics.jit import Floats, kernel
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.kind import used_columns
from lander_cli.physics.lander.box import Box, tipping_angle
from lander_cli.physics.lander.legs.impulses import Support, Velocity, can_yield, closing_speed
from lander_cli.physics.lander.legs.outline import (
    HULL,
    LEFT,
    RIGHT,
    UNDERSIDE,
    RigidBody,
    contact_at,
    find_contacts,
)
from lander_cli.physics.lander.model import COLUMNS, WORST, Extras, slot
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.world.ground import Ground

REST = "rest"
MOST_IMPACTS = 10_000  # that get an event of their own
# A record of the log is a row of the flight, and then these.
_COLUMN_COUNT = len(COLUMNS)
_PARTS, _SPEED, _AT_X, _AT_Y, RECORD_SLOTS = range(_COLUMN_COUNT, _COLUMN_COUNT + 5)
_WORST_SLOTS = tuple(getattr(slot, name) for name in WORST)
_FIRST_WORST, _FIRST_AT_TOUCHDOWN = getattr(slot, f"worst_{WORST[0]}"), slot.touchdown_frame
LEAST_IMPACT = 0.02  # m/s; a gentler one counts only if that part has never touched before


@kernel
def record_touchdown(
    extras: Extras, box: Box, ground: Ground, body: RigidBody, velocity: Velocity, state: Floats
) -> None:
    """Record the first contact, at which the state now is."""
    touching, _ = find_contacts(ground, box, body, extras.contacts)
    parts, speed, rx, ry = 0, 0.0, 0.0, 0.0
    for index in range(touching):
        contact = contact_at(extras.contacts, index)
        parts |= int(contact.part)
        speed = greater(speed, closing_speed(velocity, contact))
        rx, ry = rx + contact.rx / touching, ry + contact.ry / touching
    state[slot.touching] = parts
    log_impact(extras.log, parts, speed, body.x + rx, body.y + ry, state)


@kernel
def record_impact(
    extras: Extras,
    box: Box,
    support: Support,
    body: RigidBody,
    velocity: Velocity,
    touching: int,
    state: Floats,
) -> None:
    """Record the contacts that strike the ground now, if any does, from the state just before."""
    before, now = int(state[slot.touching]), 0
    parts, count, fastest, rx, ry = 0, 0.0, 0.0, 0.0, 0.0
    for index in range(touching):
        contact = contact_at(extras.contacts, index)
        part, speed = int(contact.part), closing_speed(velocity, contact)
        now |= part
        if part == UNDERSIDE and state[slot.altitude] > box.half_height / 2.0:
            part = HULL  # as at the first contact: a rock that stands this high between the feet
        crushing = part & before != 0 and can_yield(support, contact)
        if part & int(state[slot.touched]) == 0 or (speed > LEAST_IMPACT and not crushing):
            parts, count, fastest = parts | part, count + 1.0, greater(fastest, speed)
            rx, ry = rx + contact.rx, ry + contact.ry
    state[slot.touching] = now
    # The touchdown is on record already.
    if count > 0.0 and state[slot.t] > state[slot.touchdown_t]:
        log_impact(extras.log, parts, fastest, body.x + rx / count, body.y + ry / count, state)


@kernel
def log_impact(log: Floats, parts: int, speed: float, x: float, y: float, state: Floats) -> None:
    """Count an impact, and log it. Once the log is full, each replaces the last."""
    for column in range(0 if state[slot.impacts] else _COLUMN_COUNT):
        state[_FIRST_AT_TOUCHDOWN + column] = state[column]
    for index, at in enumerate(_WORST_SLOTS):
        if not abs(state[at]) <= abs(state[_FIRST_WORST + index]):
            state[_FIRST_WORST + index] = state[at]
    record = int(lesser(state[slot.impacts], len(log) // RECORD_SLOTS - 1.0)) * RECORD_SLOTS
    for column in range(_COLUMN_COUNT):
        log[record + column] = state[column]
    log[record + _PARTS], log[record + _SPEED] = parts, speed
    log[record + _AT_X], log[record + _AT_Y] = x, y
    state[slot.impacts] += 1.0
    state[slot.touched] = int(state[slot.touched]) | parts


@kernel
def note_tip_margin(box: Box, body: RigidBody, state: Floats) -> None:
    """Note how near a craft on the ground is to overturning."""
    room = tipping_angle(box, body.right if body.angle > 0.0 else body.left) - abs(body.angle)
    state[slot.tip_margin] = lesser(state[slot.tip_margin], room)


def events_of(mission: LanderMission, log: Floats, state: Floats, rests: bool) -> tuple[Event, ...]:
    """Return an event for each impact so far, and one for the rest.

    If there were more impacts than the log holds, the last event stands for all that are left. It
    has their number as `merged`, and the worst values of any impact.
    """
    count, last = int(state[slot.impacts]), float(state[slot.t])
    records = log.reshape(-1, RECORD_SLOTS)[:count].tolist()
    names = [c.name for c in used_columns(COLUMNS, mission)[2:] if not c.labels]
    events: list[Event] = []
    for record in records:
        details: dict[str, float | str] = {name: record[getattr(slot, name)] for name in names}
        details |= {"part": name_of(int(record[_PARTS])), "speed": record[_SPEED]}
        details |= {"at_x": record[_AT_X], "at_y": record[_AT_Y]}
        if count > len(records) and record is records[-1]:
            details |= {name: float(state[_FIRST_WORST + at]) for at, name in enumerate(WORST)}
            details["merged"] = float(count - len(records) + 1)
            details["part"] = "hull" if int(state[slot.touched]) & HULL else details["part"]
        t = min(max(record[slot.t], events[-1].t if events else 0.0), last)
        events.append(Event(t, int(record[slot.frame]) + 1, CONTACT, details))
    if rests and not isnan(since := float(state[slot.still_since])):
        frame = max(ceil(since * mission.sim.rate - 1e-9), events[-1].frame)
        place = {"x": float(state[slot.x]), "angle": float(state[slot.angle])}
        events.append(Event(since, frame, REST, place))
    return tuple(events)


def name_of(parts: int) -> str:
    if parts & HULL:
        return "hull"
    feet = {LEFT: "left foot", RIGHT: "right foot", LEFT | RIGHT: "both feet"}
    return feet.get(parts & ~UNDERSIDE, "underside")
