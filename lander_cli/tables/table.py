"""A file's cells, before anything is made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Integers
from lander_cli.tables.arrays import text_array

MAX_COLUMNS = 10_000


class RowLimit(NamedTuple):
    """The most rows that a caller can use. A table with more is refused as early as it shows."""

    most: int = 100_000_000
    named: str = f"{100_000_000:,} rows"
    remedy: str = "Use fewer."

    def check(self, rows: int, where: str) -> None:
        if rows > self.most:
            raise LanderError(f"is over the limit of {self.named}", where, self.remedy)


ANY_ROWS = RowLimit()


class OpaqueColumnError(LanderError):
    """A column holds neither numbers nor text. That is a fault only if its numbers are needed."""


@dataclass(frozen=True)
class Table:
    path: str  # as messages name it
    headers: Sequence[str]  # all empty, if the file has no header
    # A column by its index: text, or float64 where the format has numbers. Built when asked for.
    column: Callable[[int], pa.Array]
    places: Integers  # each row's line or record, from 1
    noun: str = "line"
    overlong: Sequence[int] = ()  # the rows that have more cells than there are columns
    asides: Sequence[int] = ()  # the places of the rows that are messages, and take no time
    header_line: int | None = None
    preamble: str = ""  # the text above the rows, with the header
    remarks: str = ""  # titles above the header, comments at the end, or the values around an array
    open_ended: bool = False  # the last row has no line end, so its last cell may be cut short
    has_sheets: bool = False  # its file names its tables, so that an option may choose one
    arrays: Callable[[int], pa.Array] | None = None  # like `column`, where cells can be real lists

    def arrays_in(self, index: int) -> pa.Array:
        return (self.arrays or self.column)(index)


def check_width(width: int, where: str) -> None:
    if width > MAX_COLUMNS:
        raise LanderError(
            f"is over the limit of {MAX_COLUMNS:,} columns", where, "Write one row for each moment."
        )


def table_of_rows(
    path: str,
    headers: Sequence[str],
    rows: Sequence[Sequence[str]],
    places: Sequence[int],
    noun: str = "line",
) -> Table:
    """Build a table from rows of any length. The cells that a short row lacks are empty."""
    width = len(headers)

    @cache
    def column(index: int) -> pa.Array:
        return text_array([row[index] if index < len(row) else "" for row in rows])

    overlong = [
        n for n, row in enumerate(rows) if len(row) > width and "".join(row[width:]).strip()
    ]
    return Table(path, headers, column, np.array(places, np.int64), noun, overlong)


def filled_lines(data: bytes) -> Integers:
    """Return the index of each line that is not empty."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return np.flatnonzero(np.diff(ends, prepend=-1, append=len(data)) > 1)
