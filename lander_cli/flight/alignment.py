"""Pairs the rows of two flights: by frame if they tick alike, else by time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.record import Flight
from lander_cli.kinds.protocol import Column, Frames
from lander_cli.numerics.jit import Floats


@dataclass(frozen=True)
class Aligned:
    """Both flights at the same moments, for as long as both last."""

    columns: tuple[Column, ...]  # those that can be compared
    frame: NDArray[Any]
    t: Floats
    expected: Frames
    actual: Frames
    same_length: bool


def align(expected: Flight, actual: Flight) -> Aligned:
    imported = "import" in (expected.origin.source, actual.origin.source)
    if imported or expected.mission.sim.rate != actual.mission.sim.rate:
        return _by_time(expected, actual)
    rows = min(len(expected), len(actual))
    ours, theirs = ({k: v[:rows] for k, v in f.arrays.items()} for f in (expected, actual))
    same_length = len(expected) == len(actual)
    if not same_length:
        theirs |= _last_controls_alike(expected, ours, theirs)
    return Aligned(expected.kind.columns, ours["frame"], ours["t"], ours, theirs, same_length)


def difference(column: Column, expected: Floats, actual: Floats) -> Floats:
    change: Floats = actual - expected
    # Angles lie within one turn. One that has left it is a fault, which must not be wrapped away.
    return change - 360.0 * np.clip(np.round(change / 360.0), -1, 1) if column.wraps else change


def _by_time(expected: Flight, actual: Flight) -> Aligned:
    """At the rows of the coarser flight. The ends may differ by less than one of its steps."""
    coarse = max(expected, actual, key=_step)
    step, shorter = _step(coarse), min(expected.duration, actual.duration)
    elapsed = coarse.arrays["t"] - coarse.arrays["t"][0]
    rows = int(np.searchsorted(elapsed, shorter + 1e-6 * step, side="right"))
    columns = tuple(c for c in expected.kind.columns if c.dtype == "float64" and c.name != "t")
    ours, theirs = (_sampled(flight, columns, elapsed[:rows]) for flight in (expected, actual))
    theirs |= _last_controls_alike(expected, ours, theirs)
    same_length = abs(expected.duration - actual.duration) < step * (1.0 - 1e-6) or step == 0.0
    frame, t = coarse.arrays["frame"][:rows], coarse.arrays["t"][:rows]
    return Aligned(columns, frame, t, ours, theirs, same_length)


def _last_controls_alike(flight: Flight, ours: Frames, theirs: Frames) -> Frames:
    """Where one flight ends, its controls only repeat the row before, and are never applied."""
    controls = flight.kind.stored_controls
    return {name: np.concatenate((theirs[name][:-1], ours[name][-1:])) for name in controls}


def _step(flight: Flight) -> float:
    if flight.origin.source == "import":
        return flight.duration / max(len(flight) - 1, 1)
    return 1.0 / flight.mission.sim.rate


def _sampled(flight: Flight, columns: tuple[Column, ...], elapsed: Floats) -> dict[str, Floats]:
    """Linear between rows, but a control holds. A time within rounding of a row is that row."""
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
        if column.name not in flight.kind.stored_controls:
            moved = values[row] + share * difference(column, values[row], values[after])
            sampled[column.name] = np.where(between, moved, values[row])
    return sampled
