"""A log's last line, if it has no line end. A kill may have cut it anywhere, or nowhere."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lander_cli.errors import LanderError, quoted, warn
from lander_cli.tables.arrays import TEXT
from lander_cli.tables.cuts import warn_of_cut
from lander_cli.tables.sheet import Sheet
from lander_cli.tables.times import is_clock

_COMPARED = 3  # the rows before it, which show what a whole line looks like


class Mended(NamedTuple):
    sheet: Sheet
    held: str | None = None  # a column whose last cell must give way to the one before


def mend_last_line(sheet: Sheet, names: Collection[str], needed: Collection[str]) -> Mended:
    """Leave out what a cut has spoilt, with a warning.

    `names` are the columns that are read. Without one of the `needed`, a row is of no use.
    """
    names = sorted((name for name in names if name in sheet), key=sheet.index)
    if not sheet.ends_mid_line or len(sheet) <= _COMPARED:
        return Mended(sheet)
    end = sheet.part(len(sheet) - _COMPARED - 1, len(sheet))
    cells = {
        name: [cell.strip() for cell in end.cells(name).cast(TEXT).to_pylist()] for name in names
    }
    filled = [name for name in names if cells[name][-1]]
    lost = [
        name
        for name in names[names.index(filled[-1]) + 1 if filled else 0 :]
        if all(cells[name][:-1])
    ]
    last = filled[-1] if filled and sheet.index(filled[-1]) == end.last_filled() else None
    spoilt = last is not None and _is_spoilt(end, last, cells[last])
    if set(lost) & set(needed) or (spoilt and (last in needed or lost)) or not filled:
        warn_of_cut(sheet.path, sheet.place(len(sheet) - 1), "stops short")
        return Mended(sheet.part(0, len(sheet) - 1))
    if last is not None and (spoilt or _has_fewer_decimals(cells[last])):
        result = "the row before's is used" if spoilt else "it is used as it is"
        warn(
            f"{sheet.where(len(sheet) - 1)}: {last} is {quoted(cells[last][-1])} and the line has "
            "no "
            f"end, so it may have been cut off; {result}. If it is whole, add a line end"
        )
    elif lost:
        warn_of_cut(sheet.path, sheet.place(len(sheet) - 1), f"stops before its {lost[0]}")
    return Mended(sheet, last if spoilt else None)


def _is_spoilt(end: Sheet, name: str, cells: list[str]) -> bool:
    """Whether the last cell is the beginning of what the cells before it lead one to expect."""
    *before, last = cells
    if is_clock(end.cells(name)):
        return len(last) < min(len(re.sub(r"[.,]\d*$", "", cell)) for cell in before)
    if not re.search(r"\d", before[-1]):
        return False
    if re.fullmatch(r"[-+.]+|.*\d[eE][-+]?", last):
        return True
    if last.endswith(".") and not any(cell.endswith(".") for cell in before):
        return True
    try:
        numbers = end.as_written(end.index(name), required=True)[0]
    except LanderError:
        return False
    if not re.fullmatch(r"-0|[-+]?[1-9]\d*", last) or np.isnan(numbers).any():
        return False
    expected = 2.0 * numbers[-2] - numbers[-3]
    if last == "-0" or expected * numbers[-1] <= 0.0 or abs(expected) < 5.0 * abs(numbers[-1]):
        return False
    # The digits that are there must be those with which the expected number begins, or nearly.
    lead = abs(expected) / 10.0 ** (len(str(int(abs(expected)))) - len(last.lstrip("+-")))
    return bool(abs(numbers[-1]) - 0.3 <= lead <= abs(numbers[-1]) + 1.3) and abs(expected) >= 9.0


def _has_fewer_decimals(cells: list[str]) -> bool:
    *before, last = (len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in cells)
    return len(set(before)) == 1 and last < before[0] and before[0] > 1 and cells[-1] != "0"
