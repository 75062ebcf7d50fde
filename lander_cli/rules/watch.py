"""Evaluates rules over whole tables, and keeps each flight's least room while a fleet flies."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from lander_cli.numerics.jit import Entry, Floats, inlined, kernel
from lander_cli.numerics.scalars import lesser
from lander_cli.rules.interpreter import SPAN, Postfix, Programs, assemble, evaluate


class Watch(NamedTuple):
    """Some rules, and the flights that are held to them."""

    least: Floats  # each flight's least room so far under each rule
    own_pads: Floats  # the centre of each flight's pad; empty if they share their pads
    rules: Programs


def watch_over(rules: Sequence[Postfix], pads: Sequence[Any], flights: int = 0) -> Watch:
    """`pads` are centres, or one array with the centre of each flight's own pad."""
    least = np.full(flights * len(rules), inf)
    if len(pads) == 1 and isinstance(pads[0], np.ndarray):
        programs = assemble(rules, [0.0] * SPAN)._replace(pad_of_each_row=True)
        return Watch(least, np.array(pads[0], np.float64), programs)
    return Watch(least, np.empty(0), assemble(rules, pads))


UNWATCHED = watch_over((), ())


def values_on(watch: Watch, rule: int, table: Floats) -> Floats:
    """Return a rule's room, or a score, on each row of `table[column, row]`.

    Where flights have their own pads, the table has one row of each flight.
    """
    values = np.empty(table.shape[1])
    _fill.expect(len(values) / 8)
    _fill(watch, rule, table.ravel(), values)
    return values


def note_table(watch: Watch, flight: int, table: Floats) -> None:
    """Lower one flight's least rooms by the rows of `table[column, row]`."""
    _note_rows(watch, flight, table.ravel(), table.shape[1], table.shape[1])


@inlined
def rule_count(watch: Watch) -> int:
    return len(watch.rules.spans) - 1


@inlined
def assign_row(watch: Watch, row: int, flight: int) -> None:
    """Say which flight a row of the next `evaluate` belongs to, so that it gets that one's pad."""
    if len(watch.own_pads):
        watch.rules.pads[row] = watch.own_pads[flight]


@kernel
def note_rows(watch: Watch, flight: int, table: Floats, stride: int, count: int) -> None:
    """Lower one flight's least rooms by `count` rows, whose columns are `stride` apart."""
    for row in range(min(SPAN, count)):
        assign_row(watch, row, flight)
    for rule in range(rule_count(watch)):
        at = flight * rule_count(watch) + rule
        for first in range(0, count, SPAN):
            rows = min(SPAN, count - first)
            evaluate(watch.rules, rule, table[first:], stride, rows)
            for row in range(rows):
                watch.least[at] = lesser(watch.least[at], watch.rules.registers[row])


_note_rows = Entry(note_rows)


@Entry
def _fill(watch: Watch, rule: int, table: Floats, values: Floats) -> None:
    for first in range(0, len(values), SPAN):
        count = min(SPAN, len(values) - first)
        for row in range(count):
            assign_row(watch, row, first + row)
        evaluate(watch.rules, rule, table[first:], len(values), count)
        for row in range(count):
            values[first + row] = watch.rules.registers[row]
