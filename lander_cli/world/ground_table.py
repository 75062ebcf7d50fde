"""A ground for each of many flights, any of which can be replaced."""

from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Integers
from lander_cli.world.ground import Ground, Grounds, ground_of

MOST_POINTS = 25_000_000  # in all the grounds together; each takes 40 bytes
_ARRAYS = 5  # the first fields of a `Ground`


def check_room(flights: int, ground: Ground) -> None:
    """Refuse to give this many flights a ground each, if those would take too much memory."""
    if (points := (len(ground.xs) - 2) * flights) > MOST_POINTS:
        raise LanderError(
            f"need {points:,} terrain points in all, over the limit of {MOST_POINTS:,}",
            "the environments",
            "Use fewer, or raise terrain.spacing.",
        )


class GroundTable:
    """Every flight has room for as many vertices as the largest ground has had."""

    def __init__(self, grounds: Grounds, flights: int) -> None:
        self._cells = np.zeros((_ARRAYS, flights, 0))
        self._sizes, self._tops = np.zeros(flights, np.int64), np.zeros(flights)
        self.put(np.arange(flights), grounds)

    def put(self, flights: Integers, grounds: Grounds) -> Grounds:
        """Give each of these flights its own of the grounds, and return those of all flights."""
        for index, flight in enumerate(flights.tolist()):
            ground: Any = ground_of(grounds, index)
            if (more := len(ground.xs) - self._cells.shape[2]) > 0:
                check_room(len(self._tops), ground)
                self._cells = np.pad(self._cells, ((0, 0), (0, 0), (0, more)))
            for row, values in zip(self._cells[:, flight], ground[:_ARRAYS], strict=True):
                row[: len(values)] = values
            self._sizes[flight], self._tops[flight] = len(ground.xs), ground.top
        starts = np.arange(len(self._tops), dtype=np.int64) * self._cells.shape[2]
        xs, ys, slopes, low_xs, low_ys = self._cells.reshape(_ARRAYS, -1)
        left, right = float(xs[1]), float(xs[self._sizes[0] - 2])
        joined = Ground(xs, ys, slopes, low_xs, low_ys, left, right, 0.0, 0.0)
        return Grounds(starts, starts + self._sizes, self._tops, joined, one_width=False)
