"""The lists of what is near each body. They have a margin, and last until a body has used it up.

So no contact is missed between two listings, and a pile at rest is never listed again.
"""

from math import sqrt

from lander_cli.numerics.jit import Floats, inlined, kernel
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.bodies.grid import Grid, find_pairs
from lander_cli.physics.bodies.segments import Segments, search
from lander_cli.physics.bodies.state import (
    ANCHOR_X,
    ANCHOR_Y,
    FIRST,
    MARGIN,
    RADIUS,
    USED,
    VX,
    VY,
    BodiesModel,
    BodiesState,
    Links,
    X,
    Y,
)

# All in radii.
NEAR = 0.04  # the gap within which a contact is solved
_SKIN = 0.25  # the margin of a body at rest
_LONGEST_STEP = 16.0  # in one substep; a faster body may pass through others


@inlined
def near(model: BodiesModel, radius: float) -> float:
    """Return the gap within which a body is in contact: at least what a slow one closes in a
    substep.
    """
    return NEAR * radius + lesser(1.25 * model.rest_speed * model.h, radius)


@inlined
def _speed(bodies: Floats, a: int) -> float:
    return sqrt(bodies[a, VX] * bodies[a, VX] + bodies[a, VY] * bodies[a, VY])


@inlined
def _step(model: BodiesModel, bodies: Floats, a: int) -> float:
    return lesser(_speed(bodies, a) * model.h, _LONGEST_STEP * bodies[a, RADIUS])


@kernel
def survey(model: BodiesModel, state: BodiesState) -> tuple[bool, bool]:
    """Whether any body could leave its margin in the next substep, and whether any is fast enough
    to bounce off its like. Those that are get a round of bounces."""
    bodies, notes, outgrown, stirring = state.bodies, state.notes, False, False
    for a in range(FIRST, state.tallies[USED]):
        dx, dy = bodies[a, X] - notes[a, ANCHOR_X], bodies[a, Y] - notes[a, ANCHOR_Y]
        left = notes[a, MARGIN] - _step(model, bodies, a)
        fast = _speed(bodies, a) > 0.5 * model.rest_speed
        state.rounds[a] = 1 if fast else 0
        outgrown |= (left < 0.0) | (dx * dx + dy * dy > left * left)
        stirring |= fast
    return outgrown, stirring


@kernel
def list_pairs(model: BodiesModel, state: BodiesState, grid: Grid, pairs: Links) -> int:
    """Give each body a margin for about a frame, and link those that can meet within theirs."""
    bodies, notes, used = state.bodies, state.notes, state.tallies[USED]
    for a in range(FIRST, used):
        radius, step = bodies[a, RADIUS], _step(model, bodies, a)
        margin = _SKIN * radius + greater(lesser(step * model.substeps, 4.0 * radius), step)
        notes[a, ANCHOR_X], notes[a, ANCHOR_Y] = bodies[a, X], bodies[a, Y]
        notes[a, MARGIN] = margin
        grid.circles[a, 0], grid.circles[a, 1] = bodies[a, X], bodies[a, Y]
        grid.circles[a, 2] = radius + margin + near(model, radius)
    return find_pairs(grid, FIRST, used, pairs)


@kernel
def list_segments(state: BodiesState, grid: Grid, segments: Segments, links: Links) -> int:
    """Link each body to the segments within the same reach. Returns how many links it takes."""
    circles, used, count = grid.circles, state.tallies[USED], 0
    for a in range(FIRST, used):
        links.first[a] = count
        for index in range(
            search(segments, circles[a, 0], circles[a, 1], circles[a, 2], circles[a, 2])
        ):
            if count < len(links.ends):
                links.ends[count, 0], links.ends[count, 1] = a, segments.found[index]
            count += 1
        if count > 2 * len(links.ends):
            break
    links.first[used] = count
    return count


@kernel
def adopt(kept: Links, fresh: Links, used: int, mutual: bool) -> None:
    """Make the fresh links the kept ones. A link that was there before keeps its impulses."""
    count = fresh.first[used]
    for link in range(count):
        a, b = fresh.ends[link, 0], fresh.ends[link, 1]
        old = _link_between(kept, a, b)
        if old < 0 and mutual:
            old = _link_between(kept, b, a)
        for part in range(2):
            fresh.impulses[link, part] = kept.impulses[old, part] if old >= 0 else 0.0
    for link in range(count):
        for part in range(2):
            kept.ends[link, part] = fresh.ends[link, part]
            kept.impulses[link, part] = fresh.impulses[link, part]
    for a in range(used + 1):
        kept.first[a] = fresh.first[a]


@inlined
def _link_between(links: Links, a: int, b: int) -> int:
    for link in range(links.first[a], links.first[a + 1]):
        if links.ends[link, 1] == b:
            return link
    return -1
