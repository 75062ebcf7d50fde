"""Reads the tables that users bring."""

import csv
import io
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, decode, read_bytes, shown
from lander_cli.numerics.jit import Floats

MAX_MEGABYTES = 1000


@dataclass(frozen=True)
class Table:
    path: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def numbers(self, name: str) -> Floats:
        """A column, with NaN for each empty cell."""
        column = self.names.index(name)
        return np.array([self._number(row, column) for row in range(len(self.rows))])

    def _number(self, row: int, column: int) -> float:
        cells = self.rows[row]
        if column >= len(cells) or not cells[column].strip():
            return nan
        try:
            if isfinite(value := float(cells[column])):
                return value
        except ValueError:
            pass
        raise LanderError(
            f"{self.names[column]} is {quoted(cells[column])}, not a finite number",
            self.where(row),
            "Write a number, or leave the cell empty.",
        )


def read_table(path: PathLike) -> Table:
    reader = csv.reader(io.StringIO(decode(read_bytes(path, MAX_MEGABYTES)), newline=""))
    try:
        found = [(cells, reader.line_num) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        where = f"{shown(path)}, line {reader.line_num}"
        raise LanderError(f"is not CSV ({error})", where, "Save it as CSV.") from None
    if len(found) < 2:
        raise LanderError("has no rows", shown(path), "Write a header and at least one row.")
    names = [name.strip().lower() for name in found[0][0]]
    table = Table(shown(path), names, [row for row, _ in found[1:]], [n for _, n in found[1:]])
    for row, cells in enumerate(table.rows):
        if len(cells) > len(names):
            raise LanderError("has more cells than the header", table.where(row), "Remove some.")
    return table
