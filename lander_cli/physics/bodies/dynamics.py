"""Forces change the velocities, and velocities move the bodies, never through a segment."""

from math import sqrt

from lander_cli.numerics.angles import RADIAN, wrap
from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp
from lander_cli.physics.bodies.impacts import bounce, closing, exchange, owner
from lander_cli.physics.bodies.segments import (
    PADDLE_SEGMENT,
    START_Y,
    Segments,
    faces,
    meeting,
    nearest,
    place_paddle,
    search,
)
from lander_cli.physics.bodies.state import (
    ANCHOR_X,
    ANCHOR_Y,
    ANGLE,
    FIRST,
    FORCE_X,
    FORCE_Y,
    FX,
    FY,
    INVERSE_MASS,
    KICK_X,
    KICK_Y,
    MARGIN,
    MISSES,
    OUTWARD,
    PADDLE,
    RADIUS,
    RANGE,
    RIM,
    START,
    STOP,
    USED,
    VX,
    VY,
    BodiesModel,
    BodiesState,
    Links,
    X,
    Y,
)

_MOST_LEGS = 16  # of one body's path in a substep; it waits out the rest
_CORE = 0.5  # the share of its radius that never enters a segment, however hard it is pressed
_GRAZE = 1e-9  # radii; a move that goes no deeper than this is along the segment


@kernel
def accelerate(model: BodiesModel, state: BodiesState, forces: Floats, frame: int) -> None:
    bodies, notes, used = state.bodies, state.notes, state.tallies[USED]
    for a in range(FIRST, used):
        notes[a, KICK_X], notes[a, KICK_Y] = 0.0, -model.gravity * model.h
        bodies[a, VY] += notes[a, KICK_Y]
    for force in range(len(forces)):
        if forces[force, START] <= frame < forces[force, STOP]:
            _add_force(model, state, forces, force)
    if model.damping > 0.0:
        for a in range(FIRST, used):
            for part in range(VX, RIM + 1):
                bodies[a, part] /= 1.0 + model.damping * model.h


@kernel
def _add_force(model: BodiesModel, state: BodiesState, forces: Floats, force: int) -> None:
    bodies, notes = state.bodies, state.notes
    for a in range(FIRST, state.tallies[USED]):
        x, y = bodies[a, X] - forces[force, FORCE_X], bodies[a, Y] - forces[force, FORCE_Y]
        distance = sqrt(x * x + y * y)
        if distance < forces[force, RANGE]:
            scale = (1.0 - distance / forces[force, RANGE]) * bodies[a, INVERSE_MASS] * model.h
            outward = forces[force, OUTWARD] / distance if distance > 0.0 else 0.0
            kick_x = (forces[force, FX] + outward * x) * scale
            kick_y = (forces[force, FY] + outward * y) * scale
            notes[a, KICK_X] += kick_x
            notes[a, KICK_Y] += kick_y
            bodies[a, VX] += kick_x
            bodies[a, VY] += kick_y


@kernel
def move(model: BodiesModel, state: BodiesState, segments: Segments, links: Links) -> None:
    """Take one substep of every body, and of the paddle."""
    bodies, notes, h = state.bodies, state.notes, model.h
    for a in range(FIRST, state.tallies[USED]):
        dx, dy = _path(model, state, a, 1.0)
        x, y = bodies[a, X] + dx, bodies[a, Y] + dy
        gone_x, gone_y = x - notes[a, ANCHOR_X], y - notes[a, ANCHOR_Y]
        listed = gone_x * gone_x + gone_y * gone_y <= notes[a, MARGIN] * notes[a, MARGIN]
        if listed and links.first[a] == links.first[a + 1]:
            bodies[a, X], bodies[a, Y] = x, y
        else:
            _sweep(model, state, segments, links, a, listed)
        bodies[a, ANGLE] = wrap(
            bodies[a, ANGLE] + bodies[a, RIM] * (h / RADIAN) / bodies[a, RADIUS]
        )
    bodies[PADDLE, X] += bodies[PADDLE, VX] * h
    place_paddle(segments, bodies[PADDLE, X])


@inlined
def _path(model: BodiesModel, state: BodiesState, a: int, left: float) -> tuple[float, float]:
    """Return a body's move in what is left of the substep, if nothing is in its way."""
    lag, seconds = model.lag * left, model.h * left
    return (
        (state.bodies[a, VX] - lag * state.notes[a, KICK_X]) * seconds,
        (state.bodies[a, VY] - lag * state.notes[a, KICK_Y]) * seconds,
    )


@kernel
def _sweep(
    model: BodiesModel, state: BodiesState, segments: Segments, links: Links, a: int, listed: bool
) -> None:
    """Move a body from one segment that it meets to the next."""
    bodies, rows, left = state.bodies, segments.rows, 1.0
    radius, slide = bodies[a, RADIUS], bodies[PADDLE, VX] * model.h
    for leg in range(_MOST_LEGS):
        x, y = bodies[a, X], bodies[a, Y]
        dx, dy = _path(model, state, a, left)
        if listed and leg == 0:
            count = links.first[a + 1] - links.first[a]
            for index in range(count):
                segments.found[index] = links.ends[links.first[a] + index, 1]
        else:
            across, up = 0.5 * abs(dx) + radius, 0.5 * abs(dy) + radius
            count = search(segments, x + 0.5 * dx, y + 0.5 * dy, across, up)
        soonest, met, nx, ny = NEVER, -1, 0.0, 0.0
        for index in range(count):
            segment = segments.found[index]
            shift = slide if segment == PADDLE_SEGMENT else 0.0  # as the paddle sees it
            start, run = x - shift * (1.0 - left), dx - shift * left
            share, mx, my = _first_touch(rows, segment, start, y, run, dy, radius)
            if share < soonest:
                soonest, met, nx, ny = share, int(segment), mx, my
        share = 1.0 if met < 0 else soonest
        # Only the paddle, crushing a body against a wall, could take its centre out of the box.
        bodies[a, X] = clamp(x + dx * share, model.left, model.right)
        bodies[a, Y] = clamp(y + dy * share, model.bottom, model.top)
        if bodies[a, Y] < rows[PADDLE_SEGMENT, START_Y] <= y:
            state.tallies[MISSES] += 1
        if met < 0:
            return
        left *= 1.0 - share
        state.grounded[a] = 1
        _strike(model, state, owner(met), a, nx, ny, left)


@kernel
def _first_touch(
    rows: Floats, segment: int, x: float, y: float, dx: float, dy: float, radius: float
) -> tuple[float, float, float]:
    """Return the share of a move at which a segment stops it, and the normal there.

    A body that already lies on the segment is held by its contact, and only its core is stopped.
    """
    distance, nx, ny = nearest(rows, segment, x, y)
    deeper = -(dx * nx + dy * ny)  # the distance is convex, so it never falls by more than this
    if deeper <= _GRAZE * radius or deeper < distance - radius:
        return NEVER, nx, ny
    if distance <= _CORE * radius:
        return 0.0, nx, ny
    share = meeting(rows, segment, x, y, dx, dy, radius) if distance > radius else NEVER
    if share == NEVER or not faces(rows, segment, x + dx * share, y + dy * share):
        share = meeting(rows, segment, x, y, dx, dy, _CORE * radius)
    _, nx, ny = nearest(rows, segment, x + dx * share, y + dy * share)
    return share, nx, ny


@kernel
def _strike(
    model: BodiesModel, state: BodiesState, a: int, b: int, nx: float, ny: float, left: float
) -> None:
    """Bounce with the velocity of that instant, which lacks the kick still to come: otherwise
    every bounce would gain energy. A body that cannot get clear slides along instead."""
    bodies, notes = state.bodies, state.notes
    bodies[b, VX] -= left * notes[b, KICK_X]
    bodies[b, VY] -= left * notes[b, KICK_Y]
    bounce(model, state, a, b, nx, ny)
    bodies[b, VX] += left * notes[b, KICK_X]
    bodies[b, VY] += left * notes[b, KICK_Y]
    speed = closing(bodies, a, b, nx, ny)
    if speed >= 0.0:
        exchange(bodies, a, b, nx, ny, speed / bodies[b, INVERSE_MASS], 0.0)
        notes[b, KICK_X] = notes[b, KICK_Y] = 0.0
