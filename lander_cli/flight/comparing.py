"""Where two flights part, and by how much."""

from collections.abc import Collection
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.alignment import Aligned, align, difference
from lander_cli.flight.record import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.kinds.protocol import Column


@dataclass(frozen=True)
class Divergence:
    """The first value that differs. None is a value, or a row, that a flight lacks."""

    frame: int
    t: float
    column: str
    expected: float | int | str | None
    actual: float | int | str | None


@dataclass(frozen=True)
class ColumnError:
    """A column's largest error; None if the second flight lacks values that the first has."""

    column: str
    error: float | None
    frame: int
    t: float
    unit: str = ""


@dataclass(frozen=True)
class Comparison:
    close: bool
    # The first value beyond the tolerance or, if there is none, the first that differs at all.
    first_divergence: Divergence | None = None
    errors: tuple[ColumnError, ...] = ()
    not_compared: tuple[str, ...] = ()  # columns that the first flight has no data for


def compare(expected: Flight, actual: Flight, tolerance: Tolerance) -> Comparison:
    if expected.kind is not actual.kind:
        cause = f"a {expected.mission.kind} cannot be compared with a {actual.mission.kind}"
        raise LanderError(cause, remedy="Compare flights of one kind.")
    tolerance.check(expected.kind.columns)
    if expected.hash == actual.hash:
        return Comparison(close=True)
    rows = align(expected, actual)
    changed, beyond, errors, unknown = {}, {}, [], []
    for column in rows.columns:
        ours, theirs = rows.expected[column.name], rows.actual[column.name]
        if np.isnan(ours).all():
            unknown.append(column.name)
        differs = _differs(ours, theirs)
        if column.name in tolerance.ignored or not differs.any():
            continue
        changed[column] = beyond[column] = differs
        if column.dtype == "float64":
            error = np.where(differs, np.abs(difference(column, ours, theirs)), 0.0)
            atol, rtol = tolerance.bounds(column.name)
            beyond[column] = differs & ~(error <= atol + rtol * np.abs(ours))  # NaN never passes
            row = int(error.argmax())
            frame, t = int(rows.frame[row]), float(rows.t[row])
            errors.append(
                ColumnError(column.name, _value(column, error[row]), frame, t, column.unit)
            )

    parted = _first(rows, beyond) or (None if rows.same_length else _end(rows, expected, actual))
    return Comparison(
        parted is None, parted or _first(rows, changed), tuple(errors), tuple(unknown)
    )


def first_divergence(
    expected: Flight, actual: Flight, columns: Collection[str] | None = None
) -> Divergence | None:
    """The first value that differs at all: in any column, or in these."""
    if columns is None:
        return compare(expected, actual, Tolerance()).first_divergence
    rows = align(expected, actual)
    chosen = [column for column in rows.columns if column.name in columns]
    return _first(rows, {c: _differs(rows.expected[c.name], rows.actual[c.name]) for c in chosen})


def _differs(expected: NDArray[Any], actual: NDArray[Any]) -> NDArray[np.bool_]:
    """By bits, so 0.0 and -0.0 differ. Where nothing is expected, nothing differs."""
    flags: NDArray[np.bool_] = (expected != actual) | (np.signbit(expected) != np.signbit(actual))
    flags &= ~np.isnan(expected)
    return flags


def _first(rows: Aligned, flags: dict[Column, NDArray[np.bool_]]) -> Divergence | None:
    firsts = {column: int(flagged.argmax()) for column, flagged in flags.items() if flagged.any()}
    if not firsts:
        return None
    column = min(firsts, key=firsts.__getitem__)
    row = firsts[column]
    expected, actual = (
        _value(column, side[column.name][row]) for side in (rows.expected, rows.actual)
    )
    return Divergence(int(rows.frame[row]), float(rows.t[row]), column.name, expected, actual)


def _end(rows: Aligned, expected: Flight, actual: Flight) -> Divergence:
    """Nothing differs until one of them ends."""
    return Divergence(
        int(rows.frame[-1]) + 1, float(rows.t[-1]), "t", expected.duration, actual.duration
    )


def _value(column: Column, value: Any) -> Any:
    return column.labels[value] if column.labels else value.item() if isfinite(value) else None
