"""Evaluates rules and scores, on the rows of a flight or on the lanes of a sweep.

A rule is a postfix program, as a cue's condition is. Here a comparison gives its *room*: how far it
is from turning false, which is negative once it has. `and` takes the smaller room, `or` the larger,
and `not` the opposite. Equal sides give ±TIE, so the sign alone tells whether the rule holds.
A comparison with a missing value has a room of -inf, and so has its opposite.
"""

from collections.abc import Sequence
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from lander_cli.numerics.jit import Entry, Floats, Integers, inlined, prefer_wide_vectors
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics import cues

SPAN = 64  # rows that are evaluated together
TIE = 1e-300
# Two more operations. MISS is the distance from the column of its argument to the nearest of the
# `pads`, and COPY stands for a score that is only a column or a number.
MISS, COPY = cues.OR + 1, cues.OR + 2


class Rules(NamedTuple):
    """Programs as steps, each of which reads two operands and writes one register.

    An operand is the number of a register or, if negative, `~` that of a column. A rule's last
    step writes register 0, the one before it register 1, and so on. Numbers take the later ones.
    """

    steps: Integers  # a row a step: the operation and its operands, which are equal if it takes one
    spans: Integers  # rule i is steps spans[i] up to spans[i + 1]
    registers: Floats  # SPAN values each
    pads: Floats  # their centres
    own_pads: Floats  # where each flight of a sweep has its own pad, those centres in their place
    row_pads: Floats  # which of those each row now has; see `aim`
    least: Floats  # in a sweep, each flight's least room so far under each rule


def make_rules(programs: Sequence[cues.Condition], pads: Sequence[Any], flights: int = 0) -> Rules:
    """`pads` are centres, or one array with the centre of each flight's own pad."""
    own = len(pads) == 1 and isinstance(pads[0], np.ndarray)
    registers = [0.0] * max(map(len, programs), default=0)
    steps = [_steps_of(program, registers) for program in programs]
    return Rules(
        np.array([step for rule in steps for step in rule], np.int64).reshape(-1, 3),
        np.cumsum([0, *map(len, steps)], dtype=np.int64),
        np.repeat(registers, SPAN),
        np.array(() if own else pads, np.float64),
        np.array(pads[0] if own else (), np.float64),
        np.zeros(SPAN),
        np.full(flights * len(programs), inf),
    )


def _steps_of(program: cues.Condition, registers: list[float]) -> list[tuple[int, int, int]]:
    """Translate a postfix program, and append its numbers to the registers."""
    steps: list[tuple[int, int, int]] = []
    operands, last = [], sum(operation > cues.COLUMN for operation, _ in program) - 1
    for operation, argument in program:
        if operation == cues.NUMBER:
            operands.append(len(registers))
            registers.append(argument)
        elif operation == cues.COLUMN:
            operands.append(~int(argument))
        else:
            b = ~int(argument) if operation == MISS else operands.pop()
            a = operands.pop() if cues.ADD <= operation <= cues.OR else b
            operands.append(last - len(steps))
            steps.append((operation, a, b))
    return steps or [(COPY, operands[0], operands[0])]


def reads(rules: Rules, column: int) -> bool:
    return ~column in rules.steps[:, 1:]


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
            values[first + row] = rules.registers[row]


@inlined
def aim(rules: Rules, row: int, flight: int) -> None:
    """Say which flight a row of the next `evaluate` belongs to."""
    if len(rules.own_pads):
        rules.row_pads[row] = rules.own_pads[flight]


@inlined
def evaluate(rules: Rules, rule: int, table: Floats, stride: int, count: int) -> None:
    """Leave in register 0 the values on up to SPAN rows, whose columns lie `stride` apart."""
    prefer_wide_vectors()
    registers, last = rules.registers, rules.spans[rule + 1] - 1
    for step in range(rules.spans[rule], last + 1):
        operation, first, second = rules.steps[step, 0], rules.steps[step, 1], rules.steps[step, 2]
        a = table[~first * stride :] if first < 0 else registers[first * SPAN :]
        b = table[~second * stride :] if second < 0 else registers[second * SPAN :]
        result = registers[(last - step) * SPAN :]
        if operation == MISS:
            _miss(rules, a, result, count)
        else:
            _apply(operation, a, b, result, count)


@inlined
def _miss(rules: Rules, xs: Floats, result: Floats, count: int) -> None:
    if len(rules.own_pads):
        for row in range(count):
            result[row] = abs(xs[row] - rules.row_pads[row])
        return
    pads = rules.pads
    first = pads[0] if len(pads) else nan
    for row in range(count):
        result[row] = abs(xs[row] - first)
    for pad in pads[1:]:
        for row in range(count):
            result[row] = lesser(result[row], abs(xs[row] - pad))


@inlined
def _apply(operation: int, a: Floats, b: Floats, result: Floats, count: int) -> None:
    if cues.LESS <= operation <= cues.EQUAL:
        tie = -TIE if operation == cues.LESS else TIE
        for row in range(count):
            room = b[row] - a[row]
            room = -abs(room) if operation == cues.EQUAL else room
            result[row] = tie if room == 0.0 else greater(-inf, room)  # which turns NaN to -inf
    elif operation == cues.ADD:
        for row in range(count):
            result[row] = a[row] + b[row]
    elif operation == cues.SUBTRACT:
        for row in range(count):
            result[row] = a[row] - b[row]
    elif operation == cues.MULTIPLY:
        for row in range(count):
            result[row] = a[row] * b[row]
    elif operation == cues.DIVIDE:
        for row in range(count):
            result[row] = a[row] / b[row] if b[row] != 0.0 else nan
    elif operation == cues.AND:
        for row in range(count):
            result[row] = lesser(a[row], b[row])
    elif operation == cues.OR:
        for row in range(count):
            result[row] = greater(a[row], b[row])
    elif operation == cues.ABS:
        for row in range(count):
            result[row] = abs(a[row])
    elif operation == cues.NOT:
        for row in range(count):
            result[row] = a[row] if a[row] == -inf else -a[row]
    else:
        for row in range(count):
            result[row] = a[row] if operation == COPY else -a[row]
