"""Lets lander's own pilots, `attitude` and sensor noise work on an engine's state.

They live inside lander's own loop, so that loop is given the engine's state and takes one frame.
The controls that it chose are kept, and where it would have moved is thrown away.
"""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.flight.engine_kind import shared_with
from lander_cli.model.schema import Column
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_for
from lander_cli.physics.cues import make_cues


class Shadow:
    def __init__(self, mission: Mission, columns: Sequence[Column]) -> None:
        self._mission, self._kind = mission, kind_for(mission)
        self._shared = shared_with(self._kind, columns)
        self._read = [c.name for c in self._shared if c.role == "state"]
        self._simulation: Any = self._kind.start(mission)

    def require_pilot(self) -> None:
        """Refuse an engine that lacks what a built-in pilot reads or works."""
        needed = [
            f"{column.name} in {column.unit}" if column.unit else f"the control {column.name}"
            for column in self._kind.columns
            if column.name in ("vx", "vy", *self._kind.stored_controls) or column.wraps
            if column not in self._shared
        ]
        if needed:
            remedy = "Declare that in the engine, or write a pilot for the columns that it has."
            raise LanderError(f"needs {', '.join(needed)}", f"pilot {self._mission.pilot}", remedy)

    def controls(
        self, row: Mapping[str, float], helpers: Mapping[str, float] | None
    ) -> dict[str, Any]:
        """Return the controls that these helpers give or, with None, the built-in pilot."""
        cues = None
        if helpers is not None:
            values = [helpers.get(c.name, nan) if c.steers else 0.0 for c in self._kind.controls]
            cues = make_cues(np.zeros(1, np.int64), np.array([values]))
        self._impose(row)
        self._simulation.advance(cues, self._simulation.frame + 1)
        chosen: dict[str, Any] = self._simulation.row()
        return {name: chosen[name] for name in self._kind.stored_controls}

    def sensed(self, row: Mapping[str, float]) -> dict[str, Any]:
        self._impose(row)
        noisy = self._simulation.sensed()
        return {**row, **{name: noisy[name] for name in self._read}}

    def _impose(self, row: Mapping[str, float]) -> None:
        self._simulation.impose({name: row[name] for name in self._read})
