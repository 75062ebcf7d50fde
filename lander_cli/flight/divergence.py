"""Where two flights part, and by how much."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.alignment import Aligned, aligned_blocks, difference, shared_columns
from lander_cli.flight.cells import EMPTY
from lander_cli.flight.entity_divergence import Place, entity_partings
from lander_cli.flight.model import Flight, same_frames
from lander_cli.flight.origin import PLAYED_COLUMNS
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.schema import BODY, NO_BODY, Column

_Flags = dict[Column, NDArray[np.bool_]]


@dataclass(frozen=True)
class Divergence:
    """The first value that differs. None is a value, or a row, that a flight lacks."""

    frame: int
    t: float
    column: str
    expected: float | int | str | None
    actual: float | int | str | None


@dataclass(frozen=True)
class BodyDivergence(Divergence):
    """A divergence in one body, for a kind with several rows a frame."""

    body: int


@dataclass(frozen=True)
class ColumnError:
    """A column's largest error; None if the second flight lacks values that the first has."""

    column: str
    error: float | None
    frame: int
    t: float
    unit: str = ""


@dataclass(frozen=True)
class FrameChanges:
    close: bool
    # The first value beyond the tolerance or, if there is none, the first that differs at all.
    first_divergence: Divergence | None = None
    errors: tuple[ColumnError, ...] = ()
    not_compared: tuple[str, ...] = ()  # columns that the first flight has no data for


def compare_frames(expected: Flight, actual: Flight, tolerance: Tolerance) -> FrameChanges:
    if expected.mission.kind != actual.mission.kind:
        ours, theirs = expected.mission.kind, actual.mission.kind
        cause = f"a {ours} flight cannot be compared with a {theirs} flight"
        raise LanderError(cause, remedy="Compare flights of one kind.")
    if tolerance.loosens:
        known = names_in(expected) | names_in(actual)
        if expected.origin.source == "game":  # whose entities may show a field in few attempts
            lists = tuple(f"{name}." for name in actual.entities.index.lists)
            known |= {name for name in tolerance.ignored if name.startswith(lists)}
        tolerance.check([Column(name) for name in sorted(known)])
    if same_frames(expected, actual):
        return FrameChanges(close=True)
    lone, skipped = _lone_columns(expected, actual, tolerance)
    divergence, changed = None, None
    largest: dict[str, ColumnError] = {}
    unknown = {column.name for column in expected.columns}
    for rows in aligned_blocks(expected, actual):
        unknown &= {c.name for c in rows.columns if np.isnan(rows.expected[c.name]).all()}
        differing, beyond, errors = _examined(rows, tolerance)
        divergence = divergence or _earlier(_first(rows, beyond), _unpaired(rows))
        changed = changed or _first(rows, differing)
        for error in errors:
            largest[error.column] = max(largest.get(error.column, error), error, key=_size)

    names = [column.name for column in rows.columns]
    for name, parting in entity_partings(expected, actual, tolerance).items():
        divergence = _earlier(divergence, placed(parting.beyond, expected))
        changed = _earlier(changed, placed(parting.first, expected))
        if parting.error:
            t = expected.arrays["t"].item(parting.error_row)
            largest[name], names = (
                ColumnError(name, parting.error, parting.error_row, t),
                [*names, name],
            )

    divergence = _earlier(
        lone, divergence, None if rows.same_length or divergence else _end(rows, expected, actual)
    )
    return FrameChanges(
        divergence is None,
        divergence or changed,
        tuple(largest[name] for name in names if name in largest),
        (*(name for name in names if name in unknown), *skipped),
    )


def names_in(flight: Flight) -> set[str]:
    """Return what a tolerance may name: columns, entities, and the details of events."""
    details = (name for event in flight.events for name in event.details)
    possible = PLAYED_COLUMNS if flight.origin.source == "game" else ()
    return {*flight.arrays, *flight.entities.names(), *details, *possible}


def placed(place: Place | None, flight: Flight) -> Divergence | None:
    return Divergence(place[0], flight.arrays["t"].item(place[0]), *place[1:]) if place else None


def _lone_columns(
    expected: Flight, actual: Flight, tolerance: Tolerance
) -> tuple[Divergence | None, list[str]]:
    """Return the first value of a column that only one flight has, and the columns skipped.

    An import is expected to lack things, so what only the second flight has is then skipped.
    """
    settled = {*(column.name for column in shared_columns(expected, actual)), *tolerance.ignored}
    ours, theirs = (
        [c.name for c in f.columns if c.name not in settled] for f in (expected, actual)
    )
    skipped = theirs if expected.origin.source == "import" else []
    firsts = [_first_value(name, expected, actual) for name in ours]
    for name in (name for name in theirs if name not in skipped):
        if first := _first_value(name, actual, expected):
            firsts.append(replace(first, expected=None, actual=first.expected))
    return _earlier(*firsts), skipped


def _first_value(name: str, flight: Flight, other: Flight) -> Divergence | None:
    """Where a column has a gap, or a game's pace is 0, it agrees with a flight that lacks it."""
    column = next(column for column in flight.columns if column.name == name)
    values, is_list = flight.arrays[name], name in other.entities.index.lists
    blank = [code for code, text in enumerate(column.labels) if text in ("", EMPTY * is_list)]
    blank += [0] * (name in PLAYED_COLUMNS and not column.labels)
    filled = ~(np.isnan(values) | np.isin(values, blank))
    if is_list and not filled.any():
        return None
    row = flight.row(int(filled.argmax()))
    return Divergence(row["frame"], row["t"], name, row[name], None)


def first_divergence(
    expected: Flight, actual: Flight, columns: Collection[str] | None = None
) -> Divergence | None:
    """Return the first value that differs at all: in any column, or in these."""
    held = _held_controls(expected, actual, columns) if expected.kind.several_rows else None
    if columns is None:
        return _earlier(compare_frames(expected, actual, Tolerance()).first_divergence, held)
    for rows in aligned_blocks(expected, actual):
        chosen = [column for column in rows.columns if column.name in columns]
        flags = {c: _differs(c, rows.expected[c.name], rows.actual[c.name]) for c in chosen}
        if divergence := _first(rows, flags):
            return _earlier(divergence, held)
    return held


def _held_controls(
    expected: Flight, actual: Flight, columns: Collection[str] | None
) -> Divergence | None:
    """Find where the controls first differ, holding them over frames that are not stored."""
    sides = expected.outline, actual.outline
    t = np.union1d(sides[0]["t"], sides[1]["t"])
    t = t[t < min(expected.duration, actual.duration)]
    found = []
    for name in filter(actual.controls.__contains__, expected.controls):
        ours, theirs = (side[name][side["t"].searchsorted(t, side="right") - 1] for side in sides)
        for row in np.flatnonzero(ours != theirs)[:1] if columns is None or name in columns else ():
            frame = int(expected.mission.sim.frame_at(t[row]))
            found.append(
                Divergence(frame, float(t[row]), name, ours[row].item(), theirs[row].item())
            )
    return _earlier(*found)


def _examined(rows: Aligned, tolerance: Tolerance) -> tuple[_Flags, _Flags, list[ColumnError]]:
    """Return the values that differ, those beyond the tolerance, and each column's worst error."""
    changed, beyond, errors = {}, {}, []
    for column in rows.columns:
        ours, theirs = rows.expected[column.name], rows.actual[column.name]
        differs = _differs(column, ours, theirs)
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
    return changed, beyond, errors


def _size(error: ColumnError) -> float:
    return inf if error.error is None else error.error


def _earlier(*found: Divergence | None) -> Divergence | None:
    return min(filter(None, found), key=lambda divergence: divergence.t, default=None)


def _unpaired(rows: Aligned) -> Divergence | None:
    if rows.unpaired is None:
        return None
    frame, t, body, expected = rows.unpaired
    ours, theirs = (body, None) if expected else (None, body)
    return BodyDivergence(frame, t, BODY, ours, theirs, body)


def _differs(column: Column, expected: NDArray[Any], actual: NDArray[Any]) -> NDArray[np.bool_]:
    """Compare by bits, so 0.0 and -0.0 differ.

    Where the first flight has no data nothing differs, except that the gaps of a signal or an
    extra must match.
    """
    flags: NDArray[np.bool_] = (expected != actual) | (np.signbit(expected) != np.signbit(actual))
    flags &= ~(np.isnan(expected) & (True if column.declared else np.isnan(actual)))
    return flags


def _first(rows: Aligned, flags: _Flags) -> Divergence | None:
    firsts = {column: int(flagged.argmax()) for column, flagged in flags.items() if flagged.any()}
    if not firsts:
        return None
    column = min(firsts, key=firsts.__getitem__)
    row = firsts[column]
    expected, actual = (
        _value(column, side[column.name][row]) for side in (rows.expected, rows.actual)
    )
    frame, t = int(rows.frame[row]), float(rows.t[row])
    body = int(rows.expected[BODY][row]) if BODY in rows.expected else NO_BODY
    if body == NO_BODY or column.shared:
        return Divergence(frame, t, column.name, expected, actual)
    return BodyDivergence(frame, t, column.name, expected, actual, body)


def _end(rows: Aligned, expected: Flight, actual: Flight) -> Divergence:
    """Describe the point at which one flight ends, or stores a frame that the other does not."""
    if expected.kind.several_rows:
        t = float(np.setxor1d(expected.outline["t"], actual.outline["t"])[0])
        ours = t in expected.outline["t"]
        frame = int((expected if ours else actual).mission.sim.frame_at(t))
        return Divergence(frame, t, "frame", *((frame, None) if ours else (None, frame)))
    return Divergence(
        int(rows.frame[-1]) + 1, float(rows.t[-1]), "t", expected.duration, actual.duration
    )


def _value(column: Column, value: Any) -> Any:
    return column.plain(value) if isfinite(value) else None
