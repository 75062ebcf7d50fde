"""One frame of every body: the order in which the rules apply."""

from lander_cli.numerics.jit import Entry, Floats, kernel
from lander_cli.physics.bodies.contacts import (
    gather_pairs,
    gather_segments,
    solve,
    warm_start,
)
from lander_cli.physics.bodies.dynamics import accelerate, move
from lander_cli.physics.bodies.grid import Grid
from lander_cli.physics.bodies.impacts import bounce_all
from lander_cli.physics.bodies.neighbours import adopt, list_pairs, list_segments, survey
from lander_cli.physics.bodies.segments import Segments
from lander_cli.physics.bodies.state import (
    KICK_X,
    KICK_Y,
    STALE,
    USED,
    WANTED,
    BodiesModel,
    BodiesState,
    Contacts,
    Links,
)


def advance(
    model: BodiesModel,
    state: BodiesState,
    segments: Segments,
    forces: Floats,
    grid: Grid,
    pairs: Links,
    links: Links,
    fresh_pairs: Links,
    fresh_links: Links,
    touching: Contacts,
    lying: Contacts,
    frame: int,
    done: int,
) -> int:
    """Run the substeps from `done` on, and return how many are done then.

    It stops short, before a substep, if that needs room for more links: as many as are WANTED.
    """
    bodies, tallies, used = state.bodies, state.tallies, state.tallies[USED]
    for substep in range(done, model.substeps):
        outgrown, stirring = survey(model, state)
        if outgrown or tallies[STALE] > 0:
            wanted = list_pairs(model, state, grid, fresh_pairs)
            tallies[WANTED] = max(wanted, list_segments(state, grid, segments, fresh_links))
            tallies[STALE] = tallies[WANTED] > len(pairs.ends)
            if tallies[STALE]:
                return substep
            adopt(pairs, fresh_pairs, used, True)
            adopt(links, fresh_links, used, False)
        bounce_all(model, state, segments, pairs, links, stirring)
        lie = gather_segments(model, state, segments, links, lying)
        accelerate(model, state, forces, frame)
        touch = gather_pairs(model, state, pairs, touching)
        warm_start(bodies, lying, 0, lie, links)
        if model.lag > 0.0:
            _hold(state, touching, touch)
            _hold(state, lying, lie)
        for stage in range(2):
            solve(model, bodies, touching, touch, pairs, stage == 0)
            solve(model, bodies, lying, lie, links, stage == 0)
            if stage == 0:
                move(model, state, segments, links)
    return model.substeps


compiled_advance = Entry(advance, compiles_in=4)


@kernel
def _hold(state: BodiesState, contacts: Contacts, count: int) -> None:
    """Stop using the trapezoid rule for bodies in contact, since they do not follow a parabola."""
    for contact in range(count):
        for end in range(2):
            a = contacts.ends[contact, end]
            state.notes[a, KICK_X] = state.notes[a, KICK_Y] = 0.0
