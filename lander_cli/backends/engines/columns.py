"""Turns the values that an engine printed into columns, without losing any."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.cells import cell_text, is_number, would_round
from lander_cli.model.schema import Column


def numbers(column: Column, values: Sequence[Any]) -> tuple[Column, NDArray[Any]]:
    """Return floats or, where those would round an integer, 64-bit integers if all fit."""
    if any(map(would_round, values)) and all(value == int(value) for value in values):
        for dtype in ("int64", "uint64"):
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return column._replace(dtype=dtype), np.array(list(map(int, values)), dtype)
    return column, np.array(values, np.float64)


def undeclared(name: str, cells: Mapping[int, Any], rows: int) -> tuple[Column, NDArray[Any]]:
    """Return numbers if those are exact, or else text. A row without the key has a gap."""
    column, values = Column(name, role="extra"), list(cells.values())
    if all(map(is_number, values)):
        if len(values) == rows and (whole := numbers(column, values))[0].dtype != "float64":
            return whole
        if not any(map(would_round, values)):
            (array := np.full(rows, np.nan))[list(cells)] = values
            return column, array
    labels: dict[str, int] = {}
    codes = [labels.setdefault(cell_text(cells.get(row, "")), len(labels)) for row in range(rows)]
    return column._replace(dtype="int32", labels=tuple(labels)), np.array(codes, np.int32)


def rounded_among(values: Sequence[Any]) -> dict[int, int]:
    """Return, by row, the integers that a column of floats cannot hold."""
    return {row: value for row, value in enumerate(values) if would_round(value)}
