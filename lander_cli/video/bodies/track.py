"""The bodies of a stored flight at any instant, between its frames too."""

from typing import NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.model.schema import BODY, Frames
from lander_cli.physics.bodies.measures import living
from lander_cli.physics.bodies.settings import BodiesMission


class BodiesInstant(NamedTuple):
    t: float
    frame: int  # the stored one, at or before `t`
    bodies: Frames
    paddle_x: float
    hits: int
    misses: int
    push: tuple[float, float, float]  # its strength, x and y


class BodiesTrack:
    def __init__(self, flight: Flight) -> None:
        assert isinstance(flight.mission, BodiesMission)
        self.mission, self._flight = flight.mission, flight

    def at(self, t: float) -> BodiesInstant:
        """Return the state at time t, clamped to the flight. At most two stored frames are read."""
        flight, outline = self._flight, self._flight.outline
        times = outline["t"]
        t = min(max(t, float(times[0])), float(times[-1]))
        place = int(times.searchsorted(t + 1e-9, side="right")) - 1
        bodies, paddle_x = living(flight.rows_of(place)), float(outline["paddle_x"][place])
        if t > times[place]:
            span = float(times[place + 1] - times[place])
            share = (t - times[place]) / span
            bodies = between(bodies, flight.rows_of(place + 1), share, span)
            paddle_x += share * (outline["paddle_x"][place + 1] - paddle_x)
        frame, hits, misses = (int(outline[name][place]) for name in ("frame", "hits", "misses"))
        push, x, y = (float(outline[name][place]) for name in ("push", "push_x", "push_y"))
        return BodiesInstant(t, frame, bodies, paddle_x, hits, misses, (push, x, y))


def between(before: Frames, after: Frames, share: float, span: float) -> Frames:
    """Interpolate bodies on straight lines, since a curve through a bounce would pass through the
    wall. A body that is about to expire stays where it is.
    """
    row = np.minimum(after[BODY].searchsorted(before[BODY]), len(after[BODY]) - 1)
    shares = share * (after[BODY][row] == before[BODY])
    moved = {name: before[name] + shares * (after[name][row] - before[name]) for name in "xy"}
    # The spin tells how many whole turns lie between two angles.
    spun = before["spin"] * span
    turned = spun + (after["angle"][row] - before["angle"] - spun + 180) % 360 - 180
    return {**before, **moved, "angle": before["angle"] + shares * turned}
