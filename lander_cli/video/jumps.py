"""Jumps in position, as in a game that wraps round. A video cuts at each, and never joins it up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats

_SUDDEN = 5.0  # times the distance that the speeds on both sides of a step account for
_INSTANT = 1e-6  # of the step's time


class Jumps:
    def __init__(self, flight: Flight, least: float) -> None:
        """A step of under `least` metres is no jump. lander's own physics makes none."""
        foreign = flight.origin.engine or flight.origin.source == "import"
        times = flight.arrays["t"]
        self.rows = _sudden_steps(flight, least) if foreign else np.zeros(0, np.intp)
        self.times: Floats = times[self.rows + 1]  # of the row after each
        self._before = self.times - _INSTANT * (self.times - times[self.rows])

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    def stretch_of(self, times: Any) -> Any:
        """Return the number of jumps up to each time."""
        return self.times.searchsorted(times + 1e-9, side="right")

    def within(self, times: Floats, t: float) -> Floats:
        """Return the times, clamped to the unbroken stretch of the flight that holds `t`."""
        if not self:
            return times
        index = int(self.stretch_of(t))
        first = self.times[index - 1] if index else -np.inf
        return times.clip(first, self._before[index] if index < len(self.rows) else np.inf)

    def held(self, times: Floats, *values: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the samples with one more just before each jump, which repeats the one before."""
        places = times.searchsorted(self._before)
        repeated = (np.insert(each, places, each[np.maximum(places - 1, 0)]) for each in values)
        return [np.insert(times, places, self._before), *repeated]


def _sudden_steps(flight: Flight, least: float) -> NDArray[np.intp]:
    rows = flight.arrays
    spans, gone = np.diff(rows["t"]), np.hypot(np.diff(rows["x"]), np.diff(rows["y"]))
    # A log may lack velocities, so the steps on either side speak for the speed too.
    paces = np.pad(gone / np.where(spans > 0, spans, np.nan), 1, constant_values=np.nan)
    stated = np.hypot(rows["vx"], rows["vy"])
    usual = np.fmax.reduce([stated[:-1], stated[1:], paces[:-2], paces[2:]])
    return np.flatnonzero(gone > _SUDDEN * usual * spans + least)
