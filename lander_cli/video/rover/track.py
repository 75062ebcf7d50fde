"""The state of a rover flight at any instant, between its rows too."""

from typing import Any, NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.jumps import Jumps


class RoverInstant(NamedTuple):
    """The rover at one time, or at many. A place or a velocity is x + yi. NaN means no data."""

    t: Any
    place: Any
    velocity: Any
    nose: Any  # the heading as a vector of length 1
    slip: Any
    waypoint: Any
    throttle: Any
    brake: Any
    steer: Any
    handbrake: Any
    state: Any
    frame: Any

    def on_car(self, right: Any, ahead: Any) -> Any:
        """Return the place of a point that lies so many metres from the car's centre."""
        return self.place + self.nose * (ahead - 1j * right)


class RoverTrack:
    def __init__(self, flight: Flight) -> None:
        assert isinstance(flight.mission, RoverMission)
        self.mission, self._rows = flight.mission, flight.arrays
        rows, self.times = flight.arrays, flight.arrays["t"]
        self.start, self.end = float(self.times[0]), float(self.times[-1])
        self.places = rows["x"] + 1j * rows["y"]
        self._velocities = rows["vx"] + 1j * rows["vy"]
        # With no heading, the nose points along the path.
        along = np.nan_to_num(np.arctan2(rows["vx"], rows["vy"]))
        headings = np.where(np.isnan(rows["heading"]), along, np.radians(rows["heading"]))
        self._headings = np.unwrap(headings)
        self.jumps = Jumps(flight, least=max(2 * self.mission.craft.radius, 1.0))
        self._route = self.jumps.held(self.times, self.places) if self.jumps else None
        self.last = self.at(self.end)

    def places_at(self, t: float | Floats) -> Any:
        """Return the `place` of `at` alone."""
        return np.interp(t, *self._route or (self.times, self.places))

    def at(self, t: float | Floats) -> RoverInstant:
        """Return the state at time t, clamped to the flight."""
        t = np.minimum(np.maximum(t, self.start), self.end)
        row = self.times.searchsorted(t + 1e-9, side="right") - 1
        after = np.minimum(row + 1, len(self.times) - 1)
        span = self.times[after] - self.times[row]
        share = np.maximum(t - self.times[row], 0.0) / np.where(span > 0.0, span, 1.0)
        if self.jumps:
            share = share * ~np.isin(row, self.jumps.rows)
        place, velocity, heading, slip = (
            values[row] + share * (values[after] - values[row])
            for values in (self.places, self._velocities, self._headings, self._rows["slip"])
        )
        held = (self._rows[name][row] for name in RoverInstant._fields[5:])
        return RoverInstant(t, place, velocity, 1j * np.exp(-1j * heading), slip, *held)
