"""Turns the values that an engine printed into columns, without losing any."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.metadata import MAX_CELL_TEXT
from lander_cli.model.schema import Column
from lander_cli.model.settings import EXACT_INTEGER

LARGEST = 1e100  # so that differences cannot overflow


def flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a value under its name or, for an object, each of its values under a dotted name."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from flattened(f"{name}.{key}", inner)
    elif value is not None:
        yield name, value if _is_number(value) else _as_text(value)


def numbers(column: Column, values: Sequence[Any]) -> tuple[Column, NDArray[Any]]:
    """Return floats or, where those would round an integer, 64-bit integers if all fit."""
    if any(map(_would_round, values)) and all(value == int(value) for value in values):
        for dtype in ("int64", "uint64"):
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return column._replace(dtype=dtype), np.array(list(map(int, values)), dtype)
    return column, np.array(values, np.float64)


def undeclared(name: str, cells: Mapping[int, Any], rows: int) -> tuple[Column, NDArray[Any]]:
    """Return numbers if those are exact, or else text. A row without the key has a gap."""
    column, values = Column(name, role="extra"), list(cells.values())
    if all(map(_is_number, values)):
        if len(values) == rows and (whole := numbers(column, values))[0].dtype != "float64":
            return whole
        if not any(map(_would_round, values)):
            (array := np.full(rows, np.nan))[list(cells)] = values
            return column, array
    labels: dict[str, int] = {}
    codes = [labels.setdefault(_as_text(cells.get(row, "")), len(labels)) for row in range(rows)]
    return column._replace(dtype="int32", labels=tuple(labels)), np.array(codes, np.int32)


def rounded_among(values: Sequence[Any]) -> dict[int, int]:
    """Return, by row, the integers that a column of floats cannot hold."""
    return {row: value for row, value in enumerate(values) if _would_round(value)}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and -LARGEST < value < LARGEST


def _would_round(value: Any) -> bool:
    return type(value) is int and abs(value) > EXACT_INTEGER


def _as_text(value: Any) -> str:
    """Spell anything else as JSON. The end of a long text is replaced by the digest of it all."""
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    if len(text) <= MAX_CELL_TEXT:
        return text
    return f"{text[: MAX_CELL_TEXT - 33]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"
