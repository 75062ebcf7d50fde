"""Evaluates rules and scores, on the rows of a flight or on the lanes of a sweep.

A rule is a postfix program, as a cue's condition is. Here a comparison gives its *room*: how far it
is from turning false, which is negative once it has. `and` takes the smaller room, `or` the larger,
and `not` the opposite. Equal sides give ±TIE, so the sign alone tells whether the rule holds.
"""

from collections.abc import Sequence
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from lander_cli.kinds import cues
from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, kernel, prefer_wide_vectors
from lander_cli.numerics.scalars import greater, lesser

SPAN = 64  # rows that are evaluated together
TIE = 1e-300
# One more operation: the distance from the column of its argument to the nearest of the `pads`.
MISS = cues.OR + 1


class Rules(NamedTuple):
    program: Floats  # operation, argument, operation and so on
    spans: Integers  # rule i is operations spans[i] up to spans[i + 1]
    pads: Floats  # their centres
    own_pads: Floats  # where each flight of a sweep has its own pad, those centres in their place
    row_pads: Floats  # which of those each row now has; see `aim`
    stack: Floats  # scratch space, SPAN for each level
    least: Floats  # in a sweep, each flight's least room so far under each rule


def make_rules(programs: Sequence[cues.Condition], pads: Sequence[Any], flights: int = 0) -> Rules:
    """`pads` are centres, or one array with the centre of each flight's own pad."""
    own = len(pads) == 1 and isinstance(pads[0], np.ndarray)
    return Rules(
        np.array([number for program in programs for step in program for number in step], float),
        np.cumsum([0, *map(len, programs)], dtype=np.int64),
        np.array(() if own else pads, np.float64),
        np.array(pads[0] if own else (), np.float64),
        np.zeros(SPAN),
        np.zeros(SPAN * max(map(len, programs), default=0)),
        np.full(flights * len(programs), inf),
    )


def reads(rules: Rules, column: int) -> bool:
    operations, arguments = rules.program.reshape(-1, 2).T
    return bool(((operations == cues.COLUMN) & (arguments == column)).any())


def rule_values(rules: Rules, rule: int, table: Floats, count: int, flight: int = -1) -> Floats:
    """Return a rule's room, or a score, on the first `count` rows of `table[column, row]`.

    In a sweep the rows are those of one `flight`, or by default one row of each flight.
    """
    values = np.empty(count)
    _fill(rules, rule, table.ravel(), table.shape[1], flight, values)
    return values


def note_flight(rules: Rules, flight: int, table: Floats, count: int) -> None:
    """Lower one flight's least rooms by the first `count` rows of `table[column, row]`."""
    for rule in range(total := len(rules.spans) - 1):
        least = rules.least[flight * total + rule]
        rooms = rule_values(rules, rule, table, count, flight)
        rules.least[flight * total + rule] = rooms.min(initial=least)


@Entry
def _fill(rules: Rules, rule: int, table: Floats, stride: int, flight: int, values: Floats) -> None:
    for first in range(0, len(values), SPAN):
        count = min(SPAN, len(values) - first)
        for row in range(count):
            aim(rules, row, flight if flight >= 0 else first + row)
        evaluate(rules, rule, table[first:], stride, count)
        for row in range(count):
            values[first + row] = rules.stack[row]


@inlined
def aim(rules: Rules, row: int, flight: int) -> None:
    """Say which flight a row of the next `evaluate` belongs to."""
    if len(rules.own_pads):
        rules.row_pads[row] = rules.own_pads[flight]


@kernel
def evaluate(rules: Rules, rule: int, table: Floats, stride: int, count: int) -> None:
    """Leave in `stack[:count]` the values on up to SPAN rows, whose columns lie `stride` apart."""
    prefer_wide_vectors()
    top = -SPAN
    for step in range(rules.spans[rule], rules.spans[rule + 1]):
        operation, argument = int(rules.program[2 * step]), rules.program[2 * step + 1]
        if operation == cues.NUMBER:
            top += SPAN
            ours = rules.stack[top:]
            for row in range(count):
                ours[row] = argument
        elif operation in (cues.COLUMN, MISS):
            top += SPAN
            _load(operation, rules, table[int(argument) * stride :], rules.stack[top:], count)
        elif operation <= cues.NOT:
            ours = rules.stack[top:]
            for row in range(count):
                ours[row] = abs(ours[row]) if operation == cues.ABS else -ours[row]
        else:
            top -= SPAN
            _combine(operation, rules.stack[top:], count)


@inlined
def _load(operation: int, rules: Rules, column: Floats, ours: Floats, count: int) -> None:
    if operation == cues.COLUMN:
        for row in range(count):
            ours[row] = column[row]
        return
    if len(rules.own_pads):
        for row in range(count):
            ours[row] = abs(column[row] - rules.row_pads[row])
        return
    pads = rules.pads
    first = pads[0] if len(pads) else nan
    for row in range(count):
        ours[row] = abs(column[row] - first)
    for pad in pads[1:]:
        for row in range(count):
            ours[row] = lesser(ours[row], abs(column[row] - pad))


@inlined
def _combine(operation: int, pair: Floats, count: int) -> None:
    """Replace the first SPAN values by their combination with the next SPAN."""
    if operation == cues.ADD:
        for row in range(count):
            pair[row] += pair[row + SPAN]
    elif operation == cues.SUBTRACT:
        for row in range(count):
            pair[row] -= pair[row + SPAN]
    elif operation == cues.MULTIPLY:
        for row in range(count):
            pair[row] *= pair[row + SPAN]
    elif operation == cues.DIVIDE:
        for row in range(count):
            pair[row] = pair[row] / pair[row + SPAN] if pair[row + SPAN] != 0.0 else nan
    elif operation == cues.AND:
        for row in range(count):
            pair[row] = lesser(pair[row], pair[row + SPAN])
    elif operation == cues.OR:
        for row in range(count):
            pair[row] = greater(pair[row], pair[row + SPAN])
    else:
        tie = -TIE if operation == cues.LESS else TIE
        for row in range(count):
            room = pair[row + SPAN] - pair[row]
            room = -abs(room) if operation == cues.EQUAL else room
            pair[row] = tie if room == 0.0 else room if room == room else -inf  # NaN never holds
