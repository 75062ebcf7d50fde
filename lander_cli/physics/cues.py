"""Cues: the one form in which scripts, tables and recordings reach a simulation.

Cue i fires once, after cue i - 1, on the first frame that is at least `frames[i]` and on which
its condition (if it has one) holds. Its row of `values` is then in force until the next fires.
"""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers, inlined, kernel

# A condition is a postfix program of (operation, argument) pairs. Truth is 1.0, falsehood 0.0.
NUMBER, COLUMN, NEGATE, ABS, NOT, ADD, SUBTRACT, MULTIPLY, DIVIDE = range(9)
LESS, LESS_EQUAL, EQUAL, AND, OR = range(9, 14)

Condition = Sequence[tuple[int, float]]


class Cues(NamedTuple):
    frames: Integers
    values: Floats  # a row a cue, a column a control; NaN in a helper control that is off
    spans: Integers  # cue i's condition is program[spans[i]:spans[i + 1]]; empty if none has one
    program: Floats
    stack: Floats  # scratch space for conditions
    fired: Integers  # one number: how many cues have fired


def make_cues(frames: Integers, values: Floats, conditions: Sequence[Condition] = ()) -> Cues:
    lengths = [len(condition) for condition in conditions]
    program = [step for condition in conditions for step in condition]
    return Cues(
        frames=np.array(frames, np.int64),
        values=np.array(values, np.float64, order="C"),
        spans=np.cumsum([0, *lengths] if program else [], dtype=np.int64),
        program=np.array(program or [(NUMBER, 0.0)], np.float64),
        stack=np.zeros(max(lengths, default=0) + 1),
        fired=np.zeros(1, np.int64),
    )


def no_cues(controls: int) -> Cues:
    """Return empty cues, to pass to a loop while its built-in pilot flies."""
    return make_cues(np.zeros(0, np.int64), np.zeros((0, controls)))


@inlined
def due_cue(cues: Cues, frame: int, row: Floats) -> int:
    """Fire every cue that is due. Returns the last of them, or -1 if there was none."""
    first = cue = cues.fired[0]
    while cue < len(cues.frames) and cues.frames[cue] <= frame:
        if len(cues.spans) > 0 and not _holds(cues, cue, row):
            break
        cue += 1
    cues.fired[0] = cue
    return cue - 1 if cue > first else -1


@kernel
def _holds(cues: Cues, cue: int, row: Floats) -> bool:
    stack, top = cues.stack, 0
    stack[0] = 1.0
    for step in range(cues.spans[cue], cues.spans[cue + 1]):
        operation, argument = cues.program[step, 0], cues.program[step, 1]
        if operation <= COLUMN:
            top += 1
            stack[top] = row[int(argument)] if operation == COLUMN else argument
        elif operation == NEGATE:
            stack[top] = -stack[top]
        elif operation == ABS:
            stack[top] = abs(stack[top])
        elif operation == NOT:
            stack[top] = 1.0 - stack[top]
        else:
            top -= 1
            stack[top] = _combine(operation, stack[top], stack[top + 1])
    holds: bool = stack[top] == 1.0
    return holds


@kernel
def _combine(operation: float, a: float, b: float) -> float:
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation in (MULTIPLY, AND):
        return a * b
    if operation == DIVIDE:
        return a / b if b != 0.0 else nan  # which is neither less than, equal to nor above anything
    if operation == LESS:
        return 1.0 if a < b else 0.0
    if operation == LESS_EQUAL:
        return 1.0 if a <= b else 0.0
    if operation == EQUAL:
        return 1.0 if a == b else 0.0
    return 1.0 if a + b > 0.0 else 0.0  # OR
