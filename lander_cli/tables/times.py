"""Cells as seconds: numbers, `mm:ss.s`, `hh:mm:ss`, or ISO 8601 stamps counted from the first."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.numerics.jit import Floats, Integers
from lander_cli.tables.arrays import TEXT, contains, first, matching, to_flags, to_numpy
from lander_cli.tables.numbers import (
    CellError,
    Notation,
    filled_cells,
    read_numbers,
    scaled,
    spread,
)

_STAMP = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = r"^[-+]?[0-9]{1,9}(:[0-5]?[0-9]){0,2}([.,][0-9]+)?$"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def is_clock(cells: pa.Array) -> bool:
    """Whether the times are written with colons, and so carry their own unit."""
    return bool(cells.type == TEXT and contains(cells, ":"))


def read_seconds(cells: pa.Array, notation: Notation) -> Floats:
    """Parse a column of times as seconds, with NaN for each empty cell."""
    if not is_clock(cells):
        return read_numbers(cells, notation)
    text, present = filled_cells(cells, notation.gaps)
    try:
        if _STAMP.match(text[0].as_py()):
            micros = _microseconds(text)
            seconds = (micros - micros[0]) / 1e6
        else:
            seconds = _clock_seconds(text, notation)
    except CellError as error:
        error.row = int(np.flatnonzero(present)[error.row])
        raise
    return spread(scaled(seconds, notation.scale), present)


def since(seconds: Floats, origin: float) -> Floats:
    """Return times from `origin`, rounded to remove the error that subtracting large numbers
    leaves.
    """
    if origin == 0.0:
        return seconds
    whole_digits = len(str(int(max(abs(origin), np.nanmax(np.abs(seconds))))))
    scale = float(10 ** max(0, 15 - whole_digits))
    counted: Floats = np.rint((seconds - origin) * scale) / scale
    return counted


def _clock_seconds(text: pa.Array, notation: Notation) -> Floats:
    if (row := first(~matching(text, _CLOCK))) is not None:
        raise CellError(row, "not a time such as 62.5, 1:02.5, 0:01:02 or 1969-07-20T20:17:40Z")
    fields = pc.split_pattern(pc.replace_substring(text, ",", "."), ":")
    parts, ends = np.abs(to_numpy(fields.flatten())), to_numpy(fields.offsets, "int64")
    counts, last = np.diff(ends), ends[1:] - 1
    seconds = parts[last]
    for place, size in ((1, 60.0), (2, 3600.0)):
        seconds += np.where(counts > place, parts[np.maximum(last - place, 0)] * size, 0.0)
    if notation.unit == 3600:  # under such a header, 1:30 is an hour and a half
        seconds[counts == 2] *= 60.0
    seconds[counts == 1] = scaled(seconds[counts == 1], notation.unit)
    # To the nanosecond, so that 1:02.3 is the same float as 62.3.
    rounded: Floats = np.rint(seconds * 1e9) / 1e9
    rounded[to_flags(pc.starts_with(text, "-"))] *= -1.0
    return rounded


def _microseconds(text: pa.Array) -> Integers:
    micros, zoned = np.empty(len(text), np.int64), None
    for row, cell in enumerate(text.to_pylist()):
        try:
            stamp = datetime.fromisoformat(cell.upper())
        except ValueError:
            raise CellError(row, "not a time such as 1969-07-20T20:17:40Z") from None
        zoned = stamp.tzinfo is not None if zoned is None else zoned
        if zoned != (stamp.tzinfo is not None):
            raise CellError(row, f"but the first time {'has a' if zoned else 'has no'} zone")
        micros[row] = (stamp.replace(tzinfo=stamp.tzinfo or UTC) - _EPOCH) // timedelta.resolution
    return micros
