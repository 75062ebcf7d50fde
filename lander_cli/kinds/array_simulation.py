"""What the lander's and the rover's simulations share: a state that is one array of floats."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lander_cli.kinds.protocol import used_columns
from lander_cli.kinds.schema import Column, Frames
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.verdict import Verdict
from lander_cli.numerics.jit import Floats


class ArraySimulation:
    """Reads a state whose first slots hold `columns`, starting with the frame number."""

    verdict: Verdict | None = None

    def __init__(self, mission: Mission, columns: Sequence[Column], state: Floats) -> None:
        self._state, self._last_frame = state, mission.sim.last_frame
        self._columns = [(columns.index(c), c) for c in used_columns(columns, mission)]
        self._places = np.array([at for at, _ in self._columns])
        self._names = [column.name for _, column in self._columns]
        self._not_floats = [column for _, column in self._columns if column.dtype != "float64"]

    @property
    def frame(self) -> int:
        return int(self._state[0])

    def row(self) -> dict[str, Any]:
        row = dict(zip(self._names, self._state.take(self._places).tolist(), strict=True))
        for column in self._not_floats:
            row[column.name] = column.plain(row[column.name])
        return row

    def present(self) -> Frames:
        return self._named(self._state[:, None].copy())

    def impose(self, row: Mapping[str, float]) -> None:
        """Take these columns' values from another program, and go on from there even if ended."""
        for at, column in self._columns:
            self._state[at] = row.get(column.name, 0.0 if column.labels else self._state[at])

    def _named(self, rows: Floats) -> Frames:
        """Name the columns of `rows[slot, frame]`."""
        return {c.name: rows[at].astype(c.dtype, copy=False) for at, c in self._columns}
