"""Evaluates conditions and scores, on one row or on many at once.

A comparison gives its *room*: how far it is from turning false, which is negative once it has.
`and` takes the smaller room, `or` the larger, and `not` the opposite. Equal sides give ±TIE, so the
sign alone tells whether a condition holds. A comparison with a missing value has a room of -inf,
and so has its opposite.
"""

from collections.abc import Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers, inlined, prefer_wide_vectors
from lander_cli.numerics.scalars import greater, lesser

SPAN = 64  # the most rows that are evaluated together
TIE = 1e-300

# A parsed text is a postfix list of (operation, argument). MISS is the distance from the column of
# its argument to the nearest pad, and COPY stands for a score that is only a column or a number.
NUMBER, COLUMN, NEGATE, ABS, NOT, MISS, COPY = range(7)
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, LESS_EQUAL, EQUAL, AND, OR = range(7, 16)
Postfix = list[tuple[int, float]]


class Programs(NamedTuple):
    """Parsed texts as steps, each of which reads two operands and writes one register.

    An operand is the number of a register or, if negative, `~` that of a column. A program's last
    step writes register 0, the one before it register 1, and so on. Numbers take the later ones.
    """

    steps: Integers  # a row a step: the operation and its operands, which are equal if it takes one
    spans: Integers  # program i is steps spans[i] up to spans[i + 1]
    registers: Floats  # `width` values each
    pads: Floats  # their centres
    width: int  # the most rows that one call can evaluate
    pad_of_each_row: bool  # `pads` holds one for each row, where it is otherwise all rows' pads


def assemble(texts: Sequence[Postfix], pads: Sequence[float] = (), width: int = SPAN) -> Programs:
    registers = [0.0] * max(map(len, texts), default=0)
    programs = [_steps_of(text, registers) for text in texts]
    return Programs(
        np.array([step for program in programs for step in program], np.int64).reshape(-1, 3),
        np.cumsum([0, *map(len, programs)], dtype=np.int64),
        np.repeat(registers, width),
        np.array(pads, np.float64),
        width,
        False,
    )


def _steps_of(text: Postfix, registers: list[float]) -> list[tuple[int, int, int]]:
    """Translate one text, and append its numbers to the registers."""
    steps: list[tuple[int, int, int]] = []
    operands, last = [], sum(operation > COLUMN for operation, _ in text) - 1
    for operation, argument in text:
        if operation == NUMBER:
            operands.append(len(registers))
            registers.append(argument)
        elif operation == COLUMN:
            operands.append(~int(argument))
        else:
            b = ~int(argument) if operation == MISS else operands.pop()
            a = operands.pop() if operation >= ADD else b
            operands.append(last - len(steps))
            steps.append((operation, a, b))
    return steps or [(COPY, operand, operand) for operand in operands]


def reads(programs: Programs, column: int) -> bool:
    return ~column in programs.steps[:, 1:]


@inlined
def holds(programs: Programs, program: int, row: Floats) -> bool:
    """Whether a condition holds on one row. An empty one does."""
    if programs.spans[program] == programs.spans[program + 1]:
        return True
    evaluate(programs, program, row, 1, 1)
    kept: bool = programs.registers[0] > 0.0
    return kept


@inlined
def evaluate(programs: Programs, program: int, table: Floats, stride: int, count: int) -> None:
    """Leave in register 0 the values on `count` rows, whose columns are `stride` apart."""
    prefer_wide_vectors()
    steps, spans, registers, _, width, _ = programs
    last = spans[program + 1] - 1
    for step in range(spans[program], last + 1):
        operation, first, second = steps[step, 0], steps[step, 1], steps[step, 2]
        a = table[~first * stride :] if first < 0 else registers[first * width :]
        b = table[~second * stride :] if second < 0 else registers[second * width :]
        result = registers[(last - step) * width :]
        if operation == MISS:
            _miss(programs, a, result, count)
        else:
            _apply(operation, a, b, result, count)


@inlined
def _miss(programs: Programs, xs: Floats, result: Floats, count: int) -> None:
    pads = programs.pads
    if programs.pad_of_each_row:
        for row in range(count):
            result[row] = abs(xs[row] - pads[row])
        return
    first = pads[0] if len(pads) else nan
    for row in range(count):
        result[row] = abs(xs[row] - first)
    for pad in pads[1:]:
        for row in range(count):
            result[row] = lesser(result[row], abs(xs[row] - pad))


@inlined
def _apply(operation: int, a: Floats, b: Floats, result: Floats, count: int) -> None:
    if LESS <= operation <= EQUAL:
        tie = -TIE if operation == LESS else TIE
        for row in range(count):
            room = b[row] - a[row]
            room = -abs(room) if operation == EQUAL else room
            result[row] = tie if room == 0.0 else greater(-inf, room)  # which turns NaN to -inf
    elif operation == ADD:
        for row in range(count):
            result[row] = a[row] + b[row]
    elif operation == SUBTRACT:
        for row in range(count):
            result[row] = a[row] - b[row]
    elif operation == MULTIPLY:
        for row in range(count):
            result[row] = a[row] * b[row]
    elif operation == DIVIDE:
        for row in range(count):
            result[row] = a[row] / b[row] if b[row] != 0.0 else nan
    elif operation == AND:
        for row in range(count):
            result[row] = lesser(a[row], b[row])
    elif operation == OR:
        for row in range(count):
            result[row] = greater(a[row], b[row])
    elif operation == ABS:
        for row in range(count):
            result[row] = abs(a[row])
    elif operation == NOT:
        for row in range(count):
            result[row] = a[row] if a[row] == -inf else -a[row]
    else:
        for row in range(count):
            result[row] = a[row] if operation == COPY else -a[row]
