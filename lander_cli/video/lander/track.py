"""The state of a lander flight at any instant, between its rows too."""

from collections.abc import Callable
from functools import cached_property
from math import floor, isnan, log2
from typing import Any, NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.model.schema import CONTACT, Event
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats
from lander_cli.physics.lander.dynamics import full_thrust
from lander_cli.physics.lander.model import CRASHED, model_of
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.video.canvas import ragged
from lander_cli.video.jumps import Jumps

_PATH_POINTS = 32  # at each spacing
_LONGEST_PIECE, _MOST_POINTS = 0.05, 200_000  # of the outline; the first in seconds
_LONGEST_PATH = 4.5  # radians round the body
_SMOOTH = {"x", "y", "vx", "vy", "altitude", "fuel", "stroke_left", "stroke_right"}
_SHATTERS = 3.0  # times the limit on vertical speed, at which a craft with legs breaks up
_VIOLENT = {"hull", "max_vertical_speed", "max_horizontal_speed", "max_tilt", "max_spin"}


class LanderInstant(NamedTuple):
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
    # Only some missions have these.
    strafe: float = 0.0
    wind: float = 0.0
    stroke_left: float = 0.0
    stroke_right: float = 0.0
    touching: float = 0.0

    @property
    def lean(self) -> float:
        """The angle to draw: upright, if it is not known."""
        return 0.0 if isnan(self.angle) else self.angle


class LanderTrack:
    def __init__(self, flight: Flight, earlier: "LanderTrack | None" = None) -> None:
        """`earlier` is the same flight a moment ago, with rows that it may since have dropped."""
        assert isinstance(flight.mission, LanderMission)
        self.mission = flight.mission
        self._frames = {
            column.name: flight.arrays[column.name]
            for column in flight.columns
            if column.name in LanderInstant._fields
            and (column.role != "signal" or column.name not in LanderInstant._field_defaults)
        }
        self._drift: tuple[Floats, Floats] | None = None
        self.windy = "wind" in self._frames
        self._times, self._model = flight.arrays["t"], model_of(flight.mission)
        self.start, self.end = float(self._times[0]), float(self._times[-1])
        self._blown_before: float | None = None
        if earlier and earlier._drift and earlier.start <= self.start:
            self._blown_before = float(np.interp(self.start, earlier._times, earlier._drift[0]))
        self.jumps = Jumps(flight, max(self.mission.craft.width, self.mission.craft.height, 1.0))
        self.last = self.at(self.end)
        self.contacts = [event for event in flight.events if event.name == CONTACT]
        self._contact_times = np.array([contact.t for contact in self.contacts])
        self.touchdown = self.at(self.contacts[0].t) if self.contacts else None
        self.wreck = self._break_up(flight)

    def _break_up(self, flight: Flight) -> LanderInstant | None:
        """Return the state in which the craft breaks up. One that only misses its pad does not."""
        if "touching" not in self._frames:
            violent = flight.origin.engine or not flight.reasons or _VIOLENT & {*flight.reasons}
            return self.last if self.last.state == CRASHED and violent else None
        least = _SHATTERS * max(self.mission.limits.max_vertical_speed, 1.0)
        for index, contact in enumerate(self.contacts):
            speed, vx, vy = (number_in(contact, name) for name in ("speed", "vx", "vy"))
            # A craft that falls over stays in one piece.
            if speed >= least and not (index and contact.details.get("part") == "hull"):
                return self.at(contact.t)._replace(vx=vx, vy=vy)
        return None

    def contacts_between(self, start: float, end: float) -> list[Event]:
        return self.contacts[slice(*self._contact_times.searchsorted((start, end)))]

    def at(self, t: float) -> LanderInstant:
        """Return the state at time t, clamped to the flight."""
        t = min(max(t, self.start), self.end)
        # The nudge keeps a time that is a frame's but for rounding on that frame.
        row = int(self._times.searchsorted(t + 1e-9, side="right")) - 1
        pairs = {name: values[row : row + 2].tolist() for name, values in self._frames.items()}
        now = {name: pair[0] for name, pair in pairs.items()}
        span = pairs["t"][-1] - now["t"]
        share = max(t - now["t"], 0.0) / span if span > 0 else 0.0
        if share and not (self.jumps and row in self.jumps.rows):
            bends = {}
            for axis in "xy":
                (here, there), (before, after) = pairs[axis], pairs[f"v{axis}"]
                bends[axis] = float(_bend(there - here, before, after, span, share))
            for name in pairs.keys() & _SMOOTH:
                now[name] += _or_zero(pairs[name][1] - now[name]) * share + bends.get(name, 0.0)
            now["altitude"] += bends["y"]
            now["angle"] += wrap(_or_zero(pairs["angle"][1] - now["angle"])) * share
        if not isnan(now["angle"]):
            now["angle"] = wrap(now["angle"])
        now |= {name: _or_zero(now[name]) for name in LanderInstant._field_defaults.keys() & now}
        # A row's `accel` is that of the step which led to it.
        now.update(t=t, accel=pairs["accel"][-1], share=share)
        return LanderInstant(**now)

    def places(self, times: Floats) -> tuple[Floats, Floats]:
        """Return approximately the x and y of `at`, for many times at once."""
        known, xs, ys = self.outline
        return np.interp(times, known, xs), np.interp(times, known, ys)

    @cached_property
    def outline(self) -> Floats:
        """Rows of t, x and y, close enough together for straight lines to join them."""
        outline = self._unbroken_outline()
        return np.array(self.jumps.held(*outline)) if self.jumps else outline

    def _unbroken_outline(self) -> Floats:
        times = self._times
        spans, most = np.diff(times), max(1, _MOST_POINTS // len(times))
        pieces = np.ceil(spans / _LONGEST_PIECE).clip(1, most).astype(np.intp)
        pieces[self.jumps.rows] = 1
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
        if radius := self.mission.physics.radius:  # or the turns of an orbit would pile up
            xs, _ = self.places(times)
            times = times[abs(xs - xs[-1]) < _LONGEST_PATH * radius]
        return times

    def sampled(self, name: str, times: Floats) -> Floats:
        """Return a column at many times: 0 outside the flight, or if the flight lacks it."""
        if name not in self._frames:
            return np.zeros(len(times))
        rows = self._times.searchsorted(times, side="right") - 1
        values: Floats = np.nan_to_num(self._frames[name][rows])
        return values * ((rows >= 0) & (times <= self.end))

    def blown(self, t: float, pace: Callable[[Floats], Floats]) -> tuple[float, float]:
        """Return how far something that the wind moves at this `pace` has gone, and its speed."""
        if self._drift is None:
            speeds = pace(np.nan_to_num(self._frames["wind"]))
            first = speeds[0] * self.start if self._blown_before is None else self._blown_before
            steps = np.append(first, speeds[:-1] * np.diff(self._times))
            self._drift = np.cumsum(steps), speeds
        gone, speed = (float(np.interp(t, self._times, each)) for each in self._drift)
        return gone + speed * max(t - self.end, 0.0), speed

    def thrust(self, state: LanderInstant) -> float:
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


def number_in(event: Event, name: str, missing: float = 0.0) -> float:
    """Return a number among an event's details, which an engine may leave out."""
    value = event.details.get(name)
    return value if isinstance(value, float) and not isnan(value) else missing


def _bend(gone: Any, before: Any, after: Any, span: Any, share: Any) -> Floats:
    """Return how far the cubic through two rows' places and velocities lies from the straight line.

    Telemetry may lack velocities, or hold some that its places belie. The line is then better.
    """
    early, late = before * span - gone, after * span - gone
    agree = abs(early + late) <= 0.5 * abs(gone) + 1.001 * abs(early - late)
    return np.where(agree, share * (1 - share) * ((1 - share) * early - share * late), 0.0)


def _or_zero(value: float) -> float:
    return 0.0 if isnan(value) else value
