"""Cues: the one form in which scripts, tables and recordings reach a simulation.

Cue i fires once, after cue i - 1, on the first frame that is at least `frames[i]` and on which
its condition (if it has one) holds. Its row of `values` is then in force until the next fires.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers, inlined
from lander_cli.rules.interpreter import Postfix, Programs, assemble, holds

_UNCONDITIONAL = assemble((), width=1)


class Cues(NamedTuple):
    frames: Integers
    values: Floats  # a row a cue, a column a control; NaN in a helper control that is off
    fired: Integers  # for each flight that follows them, how many cues have fired
    conditions: Programs  # one for each cue, or none at all


def make_cues(frames: Integers, values: Floats, conditions: Sequence[Postfix] = ()) -> Cues:
    """Return the cues of one flight."""
    return Cues(
        np.array(frames, np.int64),
        np.array(values, np.float64, order="C"),
        np.zeros(1, np.int64),
        assemble(conditions, width=1) if any(conditions) else _UNCONDITIONAL,
    )


# With these, the controls stay as they are.
NO_CUES = make_cues(np.zeros(0, np.int64), np.zeros((0, 1)))


def for_fleet(cues: Cues, flights: int) -> Cues:
    """Return the same cues for this many flights, none of which has started."""
    return cues._replace(fired=np.zeros(flights, np.int64))


@inlined
def are_conditional(cues: Cues) -> bool:
    return len(cues.conditions.steps) > 0


@inlined
def due_cue(cues: Cues, flight: int, frame: int, row: Floats) -> int:
    """Fire every cue that is due in one flight. Returns the last, or -1 if there was none."""
    if not len(cues.frames):
        return -1
    first = cue = cues.fired[flight]
    while cue < len(cues.frames) and cues.frames[cue] <= frame:
        if are_conditional(cues) and not holds(cues.conditions, cue, row):
            break
        cue += 1
    cues.fired[flight] = cue
    return cue - 1 if cue > first else -1
