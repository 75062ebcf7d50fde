"""Pairs the rows of two flights: by frame if they tick alike, else by time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.model import Flight
from lander_cli.model.schema import BLOCK_ROWS, BODY, NO_BODY, Column, Frames
from lander_cli.numerics.jit import Floats, Integers


class Unpaired(NamedTuple):
    """A body that only one of two flights has in a frame."""

    frame: int
    t: float
    body: int
    expected: bool  # whether the first flight is the one


@dataclass(frozen=True)
class Aligned:
    """Both flights at the same moments, for as long as both last."""

    columns: tuple[Column, ...]  # those that can be compared
    frame: NDArray[Any]
    t: Floats
    expected: Frames
    actual: Frames
    same_length: bool
    unpaired: Unpaired | None = None  # the first


def aligned_blocks(expected: Flight, actual: Flight) -> Iterator[Aligned]:
    """Yield the aligned rows in order, in blocks that fit in memory. A block may be empty."""
    if expected.kind.several_rows:
        return _by_body(expected, actual)
    return iter([align(expected, actual)])


def align(expected: Flight, actual: Flight) -> Aligned:
    """Align two flights that have one row a frame."""
    if not tick_alike(expected, actual):
        return _by_time(expected, actual)
    rows = min(len(expected), len(actual))
    ours, theirs = ({k: v[:rows] for k, v in f.arrays.items()} for f in (expected, actual))
    same_length, columns = len(expected) == len(actual), shared_columns(expected, actual)
    if not same_length:
        theirs |= _last_controls_alike(expected, ours, theirs)
    for column in (column for column in columns if column.labels):
        codes = {label: code for code, label in enumerate(column.labels)}
        recoded = np.array([codes[label] for label in actual.column(column.name).labels])
        theirs[column.name] = recoded[theirs[column.name]]
    return Aligned(columns, ours["frame"], ours["t"], ours, theirs, same_length)


def tick_alike(expected: Flight, actual: Flight) -> bool:
    """Whether row k of each flight is the same moment."""
    imported = "import" in (expected.origin.source, actual.origin.source)
    return not imported and expected.mission.sim.rate == actual.mission.sim.rate


def shared_columns(expected: Flight, actual: Flight) -> tuple[Column, ...]:
    """Return the columns that both flights have, of one type. Text has the labels of both."""
    theirs = {column.name: column for column in actual.columns}
    return tuple(
        column._replace(labels=tuple(dict.fromkeys(column.labels + other.labels)))
        for column in expected.columns
        if (other := theirs.get(column.name))
        if other.dtype == column.dtype or (other.labels and column.labels)
    )


def difference(column: Column, expected: Floats, actual: Floats) -> Floats:
    change: Floats = actual - expected
    # Angles lie within one turn. One that has left it is a fault, which must not be wrapped away.
    return change - 360.0 * np.clip(np.round(change / 360.0), -1, 1) if column.wraps else change


def _by_time(expected: Flight, actual: Flight) -> Aligned:
    """Align at the times of the coarser flight, and at each event.

    The ends may differ by less than one of its steps.
    """
    coarse = max(expected, actual, key=_step)
    step, shorter = _step(coarse), min(expected.duration, actual.duration)
    elapsed = coarse.arrays["t"] - coarse.arrays["t"][0]
    rows = int(np.searchsorted(elapsed, shorter + 1e-6 * step, side="right"))
    columns = tuple(
        c for c in shared_columns(expected, actual) if c.dtype == "float64" and c.name != "t"
    )
    ours, theirs = (_sampled(flight, columns, elapsed[:rows]) for flight in (expected, actual))
    theirs |= _last_controls_alike(expected, ours, theirs)
    same_length = abs(expected.duration - actual.duration) < step * (1.0 - 1e-6) or step == 0.0
    frame, t = coarse.arrays["frame"][:rows], coarse.arrays["t"][:rows]
    # An event falls between the shared times, so its state is compared as one more row.
    for event, other in zip(expected.events, actual.events, strict=False):
        at = int(t.searchsorted(event.t, side="right"))
        frame, t = np.insert(frame, at, event.frame), np.insert(t, at, event.t)
        for column in columns:
            values: list[Any] = [each.details.get(column.name) for each in (event, other)]
            if column.role != "state" or None in values:
                values = [np.nan, np.nan]
            for side, value in zip((ours, theirs), values, strict=True):
                side[column.name] = np.insert(side[column.name], at, value)
    return Aligned(columns, frame, t, ours, theirs, same_length)


def _by_body(expected: Flight, actual: Flight) -> Iterator[Aligned]:
    """Align the bodies that both flights have, at the times that both store."""
    flights = expected, actual
    times = [flight.outline["t"] for flight in flights]
    shared, *places = np.intersect1d(times[0], times[1], assume_unique=True, return_indices=True)
    same_length = len(shared) == len(times[0]) == len(times[1])
    alike = expected.mission.sim.rate == actual.mission.sim.rate
    columns = tuple(c for c in shared_columns(expected, actual) if alike or c.name != "frame")
    rows_before = expected.edges[places[0]] + actual.edges[places[1]]
    cuts = np.flatnonzero(np.diff(rows_before // (2 * BLOCK_ROWS))) + 1
    for part in np.split(np.arange(len(shared)), cuts):
        ours, theirs = (
            _rows_at(flight, place[part]) for flight, place in zip(flights, places, strict=True)
        )
        ours, theirs, unpaired = _paired(shared[part], ours, theirs)
        if expected.duration != actual.duration:
            ending = ours["t"] == min(times[0][-1], times[1][-1])
            controls = [name for name in expected.controls if name in actual.controls]
            theirs = {**theirs, **{c: np.where(ending, ours[c], theirs[c]) for c in controls}}
        yield Aligned(columns, ours["frame"], ours["t"], ours, theirs, same_length, unpaired)


def _rows_at(flight: Flight, places: Integers) -> Frames:
    rows = flight.rows_of(places[0], places[-1] - places[0] + 1)
    if places[-1] - places[0] + 1 == len(places):
        return rows
    return _chosen(rows, np.isin(rows["t"], flight.outline["t"][places]))


def _paired(times: Floats, ours: Frames, theirs: Frames) -> tuple[Frames, Frames, Unpaired | None]:
    sides = ours, theirs
    if all(np.array_equal(ours[name], theirs[name]) for name in ("t", BODY)):
        return ours, theirs, None
    keys = [(times.searchsorted(side["t"]) << 32) + side[BODY] for side in sides]
    paired = np.isin(keys[0], keys[1]), np.isin(keys[1], keys[0])
    lone = [
        Unpaired(int(side["frame"][row]), float(side["t"][row]), int(side[BODY][row]), side is ours)
        for side, flags in zip(sides, paired, strict=True)
        for row in np.flatnonzero(~flags & (side[BODY] != NO_BODY))[:1]
    ]
    first = min(lone, key=lambda row: (row.t, row.body), default=None)
    return _chosen(ours, paired[0]), _chosen(theirs, paired[1]), first


def _chosen(rows: Frames, flags: NDArray[np.bool_]) -> Frames:
    return {name: values[flags] for name, values in rows.items()}


def _last_controls_alike(flight: Flight, ours: Frames, theirs: Frames) -> Frames:
    """Make the last row's controls equal.

    They only repeat the row before, and are never applied.
    """
    controls = [name for name in flight.controls if name in theirs]
    return {name: np.concatenate((theirs[name][:-1], ours[name][-1:])) for name in controls}


def _step(flight: Flight) -> float:
    if flight.origin.source == "import":
        return flight.duration / max(len(flight) - 1, 1)
    return 1.0 / flight.mission.sim.rate


def _sampled(flight: Flight, columns: tuple[Column, ...], elapsed: Floats) -> dict[str, Floats]:
    """Interpolate states, and hold other columns. A time within rounding of a row is that row."""
    times = flight.arrays["t"] - flight.arrays["t"][0]
    near = 1e-3 * _step(flight)
    row = np.searchsorted(times, elapsed + near, side="right") - 1
    after = np.minimum(row + 1, len(times) - 1)
    between = (elapsed - times[row] > near) & (after > row)
    share = (elapsed - times[row]) / np.where(between, times[after] - times[row], 1.0)
    sampled = {}
    for column in columns:
        values = flight.arrays[column.name]
        sampled[column.name] = values[row]
        if column.role == "state":
            moved = values[row] + share * difference(column, values[row], values[after])
            sampled[column.name] = np.where(between, moved, values[row])
    return sampled
