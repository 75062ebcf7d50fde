"""The state of a lander flight at any instant, between its rows too."""

from functools import cached_property
from math import floor, isnan, log2
from typing import Any, NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.kinds.lander.dynamics import full_thrust
from lander_cli.kinds.lander.model import model_of
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.schema import first_contact_of
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats
from lander_cli.video.canvas import ragged

_PATH_POINTS = 32  # at each spacing
_LONGEST_PIECE, _MOST_POINTS = 0.05, 200_000  # of the outline; the first in seconds


class State(NamedTuple):
    """NaN stands for what an imported flight lacks."""

    t: float
    x: float
    y: float
    vx: float
    vy: float
    angle: float
    altitude: float
    fuel: float
    accel: float
    throttle: float
    turn: float
    state: int
    frame: int
    share: float  # of the time from this frame to the next

    @property
    def lean(self) -> float:
        """The angle to draw: upright, if it is not known."""
        return 0.0 if isnan(self.angle) else self.angle


class Track:
    def __init__(self, flight: Flight) -> None:
        assert isinstance(flight.mission, LanderMission)
        self.mission = flight.mission
        self._frames = {k: v for k, v in flight.arrays.items() if k in State._fields[:-1]}
        self._times, self._model = flight.arrays["t"], model_of(flight.mission)
        self.start, self.end = float(self._times[0]), float(self._times[-1])
        self.last = self.at(self.end)
        contact = first_contact_of(flight.events)
        self.touchdown = self.at(contact.t) if contact else None

    def at(self, t: float) -> State:
        """Return the state at time t, clamped to the flight."""
        t = min(max(t, self.start), self.end)
        # The nudge keeps a time that is a frame's but for rounding on that frame.
        row = int(self._times.searchsorted(t + 1e-9, side="right")) - 1
        pairs = {name: values[row : row + 2].tolist() for name, values in self._frames.items()}
        now = {name: pair[0] for name, pair in pairs.items()}
        span = pairs["t"][-1] - now["t"]
        share = max(t - now["t"], 0.0) / span if span > 0 else 0.0
        if share:
            bends = {}
            for axis in "xy":
                (here, there), (before, after) = pairs[axis], pairs[f"v{axis}"]
                bends[axis] = float(_bend(there - here, before, after, span, share))
            for name in ("x", "y", "vx", "vy", "altitude", "fuel"):
                now[name] += _or_zero(pairs[name][1] - now[name]) * share + bends.get(name, 0.0)
            now["altitude"] += bends["y"]
            now["angle"] += wrap(_or_zero(pairs["angle"][1] - now["angle"])) * share
        if not isnan(now["angle"]):
            now["angle"] = wrap(now["angle"])
        # A row's `accel` is that of the step which led to it.
        now.update(t=t, accel=pairs["accel"][-1], share=share)
        return State(**now)

    def places(self, times: Floats) -> tuple[Floats, Floats]:
        """Return approximately the x and y of `at`, for many times at once."""
        known, xs, ys = self.outline
        return np.interp(times, known, xs), np.interp(times, known, ys)

    @cached_property
    def outline(self) -> Floats:
        """Rows of t, x and y, close enough together for straight lines to join them."""
        times = self._times
        spans, most = np.diff(times), max(1, _MOST_POINTS // len(times))
        pieces = np.ceil(spans / _LONGEST_PIECE).clip(1, most).astype(np.intp)
        if not (pieces > 1).any():
            return np.array([times, self._frames["x"], self._frames["y"]])
        rows, steps = ragged(pieces)
        span, share = spans[rows], steps / pieces[rows]
        outline = [times[rows] + span * share]
        for axis in "xy":
            place, speed = self._frames[axis], self._frames[f"v{axis}"]
            gone = place[rows + 1] - place[rows]
            bend = _bend(gone, speed[rows], speed[rows + 1], span, share)
            outline.append(place[rows] + gone * share + bend)
        return np.column_stack((outline, (self.end, self.last.x, self.last.y)))

    def path_times(self, t: float) -> Floats:
        """Return times up to t that outline the path.

        Older ones lie further apart, on fixed grids, so that their number hardly grows and the line
        does not shiver.
        """
        flown = min(max(t, self.start), self.end) - self.start
        steps = 2.0 ** np.arange(-3, max(-2, floor(log2(flown / _PATH_POINTS + 1e-9)) + 2))[:, None]
        grids = (flown // steps - np.arange(_PATH_POINTS + 1)) * steps
        times: Floats = self.start + np.sort(np.append(grids[grids > 0.0], (0.0, flown)))
        return times

    def thrust(self, state: State) -> float:
        """Return the share of its full thrust that the engine gives."""
        return float(self._thrust(state.accel, state.throttle, state.fuel))

    def thrusts(self, times: Floats, fuel: float) -> Floats:
        """Return `thrust` for many times, at about this much fuel. It is 0 outside the flight."""
        rows = np.minimum(self._times.searchsorted(times, side="right"), len(self._times) - 1)
        shares = self._thrust(self._frames["accel"][rows], self._frames["throttle"][rows], fuel)
        return shares * ((times >= self.start) & (times <= self.end))

    def _thrust(self, accel: Floats | float, throttle: Floats | float, fuel: float) -> Floats:
        full = full_thrust(self._model, fuel if fuel >= 0 else self.mission.start.fuel)
        share = np.where(np.isnan(accel), throttle, accel / max(full, 1e-9))
        known: Floats = np.minimum(np.fmax(share, 0.0), 1.0)
        return known


def _bend(gone: Any, before: Any, after: Any, span: Any, share: Any) -> Floats:
    """Return how far the cubic through two rows' places and velocities lies from the straight line.

    Telemetry may lack velocities, or hold some that its places belie. The line is then better.
    """
    early, late = before * span - gone, after * span - gone
    agree = abs(early + late) <= 0.5 * abs(gone) + 1.001 * abs(early - late)
    return np.where(agree, share * (1 - share) * ((1 - share) * early - share * late), 0.0)


def _or_zero(value: float) -> float:
    return 0.0 if isnan(value) else value
