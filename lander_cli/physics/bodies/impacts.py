"""Bounces, one pair at a time. Each conserves momentum and cannot add energy, so no chain can."""

from math import sqrt

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import NEVER, clamp
from lander_cli.physics.bodies.neighbours import near
from lander_cli.physics.bodies.segments import (
    PADDLE_SEGMENT,
    Segments,
    circles_meet,
    faces,
    nearest,
)
from lander_cli.physics.bodies.state import (
    FIXED,
    HITS,
    INDEX,
    INVERSE_MASS,
    PADDLE,
    RADIUS,
    RIM,
    USED,
    VX,
    VY,
    BodiesModel,
    BodiesState,
    Links,
    X,
    Y,
)

_ROUNDS = 4  # in one substep; what still closes after them is stopped by the contacts


@inlined
def closing(bodies: Floats, a: int, b: int, nx: float, ny: float) -> float:
    """Return how fast two bodies approach along the normal from a to b."""
    speed: float = (bodies[a, VX] - bodies[b, VX]) * nx + (bodies[a, VY] - bodies[b, VY]) * ny
    return speed


@inlined
def gripped(
    bodies: Floats, a: int, b: int, nx: float, ny: float, mass: float, grip: float, most: float
) -> float:
    """Apply Coulomb friction: return the sideways impulse that stops the slip, at most `most` in
    size.

    A disc turns twice as readily as it moves, so its edge has a third of the mass.
    """
    sliding = (bodies[b, VY] - bodies[a, VY]) * nx - (bodies[b, VX] - bodies[a, VX]) * ny
    return clamp(
        grip - (sliding + (bodies[a, RIM] + bodies[b, RIM])) * (mass * (1 / 3)), -most, most
    )


@inlined
def exchange(
    bodies: Floats, a: int, b: int, nx: float, ny: float, push: float, grip: float
) -> None:
    """Apply equal and opposite impulses, along the normal and across it."""
    px, py = push * nx - grip * ny, push * ny + grip * nx
    ours, theirs = bodies[a, INVERSE_MASS], bodies[b, INVERSE_MASS]
    bodies[a, VX] -= px * ours
    bodies[a, VY] -= py * ours
    bodies[a, RIM] += (grip + grip) * ours
    bodies[b, VX] += px * theirs
    bodies[b, VY] += py * theirs
    bodies[b, RIM] += (grip + grip) * theirs


@inlined
def owner(segment: int) -> int:
    return PADDLE if segment == PADDLE_SEGMENT else FIXED


@kernel
def bounce(model: BodiesModel, state: BodiesState, a: int, b: int, nx: float, ny: float) -> bool:
    """Apply Newton's law of restitution, if they approach fast enough.

    Returns whether they bounced.
    """
    bodies = state.bodies
    speed = closing(bodies, a, b, nx, ny)
    if speed <= model.rest_speed:
        return False
    mass = 1.0 / (bodies[a, INVERSE_MASS] + bodies[b, INVERSE_MASS])
    push = (1.0 + (model.paddle_restitution if a == PADDLE else model.restitution)) * speed * mass
    grip = gripped(bodies, a, b, nx, ny, mass, 0.0, model.friction * push)
    exchange(bodies, a, b, nx, ny, push, grip)
    if a == PADDLE and ny > 0.0:
        state.tallies[HITS] += 1
    return True


@kernel
def bounce_all(
    model: BodiesModel,
    state: BodiesState,
    segments: Segments,
    pairs: Links,
    links: Links,
    stirring: bool,
) -> None:
    """Bounce the bodies that would meet in this substep, and those driven into a segment they lie
    on.

    A body that a heap presses into a corner may lie a hair away from it. Were that left to its
    sweep, it would bounce in every substep, and no contact would ever take up its load.
    """
    bodies, used = state.bodies, state.tallies[USED]
    for turn in range(_ROUNDS):
        bounced = stirring and _bounce_pairs(model, state, pairs, turn)
        for link in range(links.first[used]):
            b, segment = links.ends[link, 0], links.ends[link, 1]
            x, y, radius = bodies[b, X], bodies[b, Y], bodies[b, RADIUS]
            distance, nx, ny = nearest(segments.rows, segment, x, y)
            reach = radius + near(model, radius) if state.grounded[b] else radius
            lying = distance <= reach and faces(segments.rows, segment, x, y)
            if lying and bounce(model, state, owner(segment), b, nx, ny):
                state.rounds[b], bounced, stirring = turn + 2, True, True
        if not bounced:
            break


@kernel
def _bounce_pairs(model: BodiesModel, state: BodiesState, pairs: Links, turn: int) -> bool:
    """Make one round of bounces.

    Rounds alternate in direction, so that a blow travels along a row either way. A body that
    bounces takes part in the next round too.
    """
    bodies, rounds, ends, h, bounced = state.bodies, state.rounds, pairs.ends, model.h, False
    slow, total = model.rest_speed * model.rest_speed, pairs.first[state.tallies[USED]]
    for index in range(total):
        pair = (total - 1 - index if turn & 1 else index) & INDEX
        a, b = ends[pair, 0], ends[pair, 1]
        if (rounds[a] <= turn) & (rounds[b] <= turn):
            continue
        vx, vy = bodies[b, VX] - bodies[a, VX], bodies[b, VY] - bodies[a, VY]
        x, y = bodies[b, X] - bodies[a, X], bodies[b, Y] - bodies[a, Y]
        reach, square = bodies[a, RADIUS] + bodies[b, RADIUS], x * x + y * y
        inwards = -(x * vx + y * vy)
        # One test that nearly all fail: closing fast enough, and by as much as the gap.
        if (inwards * abs(inwards) > slow * square) & (2.0 * h * inwards > square - reach * reach):
            share = circles_meet(x, y, vx * h, vy * h, reach)
            x, y = x + vx * h * share, y + vy * h * share
            distance = sqrt(x * x + y * y)
            met = share != NEVER and distance > 0.0
            if met and bounce(model, state, a, b, x / distance, y / distance):
                rounds[a], rounds[b], bounced = turn + 2, turn + 2, True
    return bounced
