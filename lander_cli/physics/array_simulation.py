"""What the lander's and the rover's simulations share: a state that is one array of floats."""

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from math import trunc
from typing import Any

from lander_cli.model.schema import Column, Frames
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import Verdict
from lander_cli.numerics.jit import Floats
from lander_cli.physics.kind import is_used

RowReader = Callable[[Floats], dict[str, Any]]


@cache
def _row_reader(columns: tuple[tuple[int, Column], ...]) -> RowReader:
    """Generate the function that names a state's values, given each column's slot.

    A Python pilot needs it on every frame, and one dict display takes half the time of a loop.
    """

    def cell(at: int, column: Column) -> str:
        value = f"slots[{at}]" if column.dtype == "float64" else f"trunc(slots[{at}])"
        return f"{column.name!r}: " + (f"{column.labels!r}[{value}]" if column.labels else value)

    scope: dict[str, Any] = {"unpack": struct.Struct(f"{columns[-1][0] + 1}d").unpack_from}
    scope["trunc"] = trunc  # twice as quick as `int`
    cells = ", ".join(cell(*each) for each in columns)
    exec(f"def read(state): slots = unpack(state); return {{{cells}}}", scope)
    return scope["read"]  # type: ignore[no-any-return]


class ArraySimulation:
    """Reads a state whose first slots hold `columns`, starting with the frame number."""

    verdict: Verdict | None = None

    def __init__(self, mission: Mission, columns: Sequence[Column], state: Floats) -> None:
        self._state, self._last_frame = state, mission.sim.last_frame
        self._columns = [(at, c) for at, c in enumerate(columns) if is_used(c, mission)]

    @property
    def frame(self) -> int:
        return int(self._state[0])

    def row(self) -> dict[str, Any]:
        return self._read_row(self._state)

    @cached_property
    def _read_row(self) -> RowReader:
        return _row_reader(tuple(self._columns))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the generated reader, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_read_row"}

    def present(self) -> Frames:
        return self._named(self._state[:, None].copy())

    def impose(self, row: Mapping[str, float]) -> None:
        """Take these columns' values from another program, and go on from there even if ended."""
        for at, column in self._columns:
            self._state[at] = row.get(column.name, 0.0 if column.labels else self._state[at])

    def _named(self, rows: Floats) -> Frames:
        """Name the columns of `rows[slot, frame]`."""
        return {
            c.name: rows[at] if c.dtype == "float64" else rows[at].astype(c.dtype)
            for at, c in self._columns
        }
