"""One frame of every body: the order in which the rules apply."""

from lander_cli.kinds.bodies.contacts import (
    gather_pairs,
    gather_segments,
    remember,
    solve,
    warm_start,
)
from lander_cli.kinds.bodies.grid import Grid
from lander_cli.kinds.bodies.impacts import bounce_all
from lander_cli.kinds.bodies.motion import accelerate, move
from lander_cli.kinds.bodies.neighbours import adopt, list_pairs, list_segments, outgrown
from lander_cli.kinds.bodies.segments import Segments
from lander_cli.kinds.bodies.state import (
    KICK_X,
    KICK_Y,
    STALE,
    USED,
    WANTED,
    Contacts,
    Links,
    Model,
    State,
)
from lander_cli.numerics.jit import Entry, Floats


def run_frame(
    model: Model,
    state: State,
    segments: Segments,
    forces: Floats,
    grid: Grid,
    pairs: Links,
    links: Links,
    fresh_pairs: Links,
    fresh_links: Links,
    contacts: Contacts,
    frame: int,
    done: int,
) -> int:
    """Run the substeps from `done` on, and return how many are done then.

    It stops short, before a substep, if that needs room for more links: as many as are WANTED.
    """
    bodies, tallies, used = state.bodies, state.tallies, state.tallies[USED]
    for substep in range(done, model.substeps):
        if tallies[STALE] or outgrown(model, state):
            wanted = list_pairs(model, state, grid, fresh_pairs)
            tallies[WANTED] = max(wanted, list_segments(state, grid, segments, fresh_links))
            tallies[STALE] = tallies[WANTED] > len(pairs.ends)
            if tallies[STALE]:
                return substep
            adopt(pairs, fresh_pairs, used, True)
            adopt(links, fresh_links, used, False)
        bounce_all(model, state, segments, pairs, links)
        between = gather_pairs(model, state, pairs, contacts)
        count = gather_segments(model, state, segments, links, contacts, between)
        accelerate(model, state, forces, frame)
        if model.lag > 0.0:  # a body that is held up does not follow a parabola
            for contact in range(count):
                for end in range(2):
                    a = contacts.ends[contact, end]
                    state.notes[a, KICK_X] = state.notes[a, KICK_Y] = 0.0
        warm_start(bodies, contacts, count)
        solve(model, bodies, contacts, count, True)
        move(model, state, segments, links)
        solve(model, bodies, contacts, count, False)
        remember(contacts, 0, between, pairs)
        remember(contacts, between, count, links)
    return model.substeps


compiled_frame = Entry(run_frame)
