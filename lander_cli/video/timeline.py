"""Which moment of the flight each picture shows."""

from dataclasses import dataclass
from typing import NamedTuple

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.model.schema import first_contact_of
from lander_cli.video.options import OUTRO, VideoOptions
from lander_cli.video.painters import Moment

MAX_PICTURES = 1_000_000
WINDOW_SLOWMO = 4.0
_SHOWN_TO = 0.005  # times are printed to a hundredth, and the end as printed must be the end
_CARD_WAIT, _CARD_FADE = 0.3, 0.1  # shares of the outro, or of the usual one if that is shorter


class Extent(NamedTuple):
    """The times of what is filmed: one flight, or several on one clock."""

    first: float
    last: float
    touchdown: float  # the last time, if there is none


Filmed = Flight | Extent


class Stretch(NamedTuple):
    """A part of the flight that plays at one pace."""

    start: float
    end: float
    seconds: float  # of video


@dataclass(frozen=True)
class Timeline:
    stretches: tuple[Stretch, ...]
    end: float
    finishes: bool  # whether it runs to the flight's end; if not, the outro holds the last picture
    outro: float
    fps: float

    @property
    def seconds(self) -> float:
        return sum(stretch.seconds for stretch in self.stretches) + self.outro

    @property
    def pictures(self) -> int:
        return max(1, round(self.seconds * self.fps))

    def moment(self, picture: int) -> Moment:
        clock = left = picture / self.fps
        last = picture == self.pictures - 1  # which shows the end, however short the outro
        speed = 1.0
        for start, end, seconds in self.stretches:
            speed = (end - start) / seconds
            if left < seconds and not last:
                return Moment(start + left * speed, clock=clock, speed=speed)
            left -= seconds
        if not (self.finishes and self.outro):
            return Moment(self.end, clock=clock, speed=speed)
        card = 1.0 if last else card_opacity(left, self.outro)
        return Moment(self.end, max(left, 0.0), card, clock)


def card_opacity(after: float, outro: float) -> float:
    return min(max((after / min(outro, OUTRO) - _CARD_WAIT) / _CARD_FADE, 0.0), 1.0)


def still(flight: Filmed, at: float | None) -> Moment:
    """Return the moment of a single picture: by default the end, once the dust has settled."""
    if at is None:
        return Moment(extent_of(flight).last, OUTRO, verdict=1.0)
    return Moment(flight_time("--at", at, flight))


def flight_time(option: str, t: float, flight: Filmed) -> float:
    """Return a time within the flight.

    A negative one counts from the end, and stops at the start.
    """
    first, last, _ = extent_of(flight)
    if t < 0:
        return max(first, last + t)
    if not first - _SHOWN_TO <= t <= last + _SHOWN_TO:
        remedy = f"Choose a time from {first:g} to {last:g}."
        raise LanderError(f"{t:g} s is outside the flight", option, remedy)
    return min(max(t, first), last)


def clip_of(flight: Filmed, options: VideoOptions) -> tuple[float, float]:
    """Return the times that `--start` and `--end` choose."""
    first, last, _ = extent_of(flight)
    start = first
    if options.start is not None and not 0 <= options.start <= first:
        start = flight_time("--start", options.start, flight)
    end = last if options.end is None else flight_time("--end", options.end, flight)
    if last - end <= _SHOWN_TO:
        end = last
    if end < start:
        raise LanderError(f"{end:g} s comes before --start, {start:g} s", "--end", "Swap them.")
    return start, end


def plan_timeline(flight: Filmed, options: VideoOptions, fps: float) -> Timeline:
    start, end = clip_of(flight, options)
    window = _window(flight, options, start, end)
    slow, fast = window or (end, end)
    slow_seconds = (fast - slow) * (options.slowmo or WINDOW_SLOWMO)
    rest = (slow - start) + (end - fast)
    if options.duration is None:
        stretch = (1.0 if window else options.slowmo or 1.0) / (options.speed or 1.0)
    elif rest > 0 and options.duration > slow_seconds:
        stretch = (options.duration - slow_seconds) / rest
    elif window:
        cause = f"cannot be met, since the slow motion alone takes {slow_seconds:.3g} s"
        raise LanderError(cause, "--duration", "Raise it, or slow down less of the flight.")
    else:
        stretch = 0.0  # a single instant, which only the outro shows
    stretches = (
        Stretch(start, slow, (slow - start) * stretch),
        Stretch(slow, fast, slow_seconds),
        Stretch(fast, end, (end - fast) * stretch),
    )
    timeline = Timeline(
        tuple(part for part in stretches if part.end > part.start and part.seconds > 1e-9),
        end,
        finishes=end == extent_of(flight).last,
        outro=OUTRO if options.outro is None else options.outro,
        fps=fps,
    )
    if not timeline.seconds * fps <= MAX_PICTURES:
        raise LanderError(
            f"the video would be over the limit of {MAX_PICTURES:,} pictures",
            remedy="Shorten it with --duration, or with --start and --end.",
        )
    return timeline


def _window(
    flight: Filmed, options: VideoOptions, start: float, end: float
) -> tuple[float, float] | None:
    """Return the part of the clip that is slowed."""
    if options.slowmo_touchdown is not None:
        # With legs, or on an engine, a flight goes on after its touchdown.
        option, touchdown = "--slowmo-touchdown", extent_of(flight).touchdown
        slow, fast = touchdown - options.slowmo_touchdown, touchdown + options.slowmo_touchdown
    elif options.slowmo_window is not None:
        option = "--slowmo-window"
        slow, fast = (flight_time(option, t, flight) for t in options.slowmo_window)
    else:
        return None
    if not max(slow, start) < min(fast, end):
        raise LanderError(
            f"{slow:g} to {fast:g} s holds none of the video",
            option,
            f"Choose an earlier and a later time between {start:g} and {end:g}.",
        )
    return max(slow, start), min(fast, end)


def extent_of(flight: Filmed) -> Extent:
    if isinstance(flight, Extent):
        return flight
    contact, last = first_contact_of(flight.events), float(flight.outline["t"][-1])
    return Extent(float(flight.outline["t"][0]), last, contact.t if contact else last)
