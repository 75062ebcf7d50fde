"""Numbers that stand for no data, such as the -32768 in a void of an elevation model."""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags
from lander_cli.tables.numbers import scaled
from lander_cli.tables.sheet import Sheet

_NINES = [sign * (10.0**digits - 1) for digits in range(3, 10) for sign in (-1, 1)]
_WORD_ENDS = [-32768.0, -32767.0, -32766.0, 32767.0, 65535.0, -(2.0**31), 2.0**31 - 1, 2.0**32 - 1]
_MARKS = np.array([*_NINES, *_WORD_ENDS, -999.9, -999.25, -9999.9, 999.9, 9999.9, -8888.0])


def no_data_rows(sheet: Sheet, name: str, values: Floats) -> Flags:
    """Return the rows of a column that hold a usual mark for no data.

    The Moon has real depths of -999 m. So a mark counts only if it lies far outside the other
    values, or if the column leaps to it by many times its usual step.
    """
    notation = sheet.notation(name)
    marks = scaled(_MARKS, notation.unit * notation.scale) + sheet.options.offset.get(name, 0.0)
    with np.errstate(over="ignore"):  # under a huge scale
        marked = np.isin(values.astype(np.float32), marks.astype(np.float32))
    others = np.flatnonzero(~marked & ~np.isnan(values))
    if not marked.any() or len(others) < 2:
        return np.zeros(len(values), np.bool_)
    rest, rows = values[others], np.flatnonzero(marked)
    places = np.searchsorted(others, rows)
    before, after = rest[np.maximum(places - 1, 0)], rest[np.minimum(places, len(rest) - 1)]
    beyond = np.maximum(
        values[rows] - np.maximum(before, after), np.minimum(before, after) - values[rows]
    )
    leap = max(
        10.0 * float(np.quantile(np.abs(np.diff(rest)), 0.75)), 0.05 * np.abs(values[rows]).min()
    )
    marked[rows] = beyond > min(
        leap, max(3.0 * float(np.ptp(rest)), 0.5 * np.abs(values[rows]).min())
    )
    return marked
