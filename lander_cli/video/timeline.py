"""Which moment of the flight each picture shows."""

from dataclasses import dataclass
from math import isfinite

from lander_cli.errors import LanderError

MAX_PICTURES = 1_000_000


@dataclass(frozen=True)
class Timeline:
    start: float
    end: float
    speed: float  # seconds of flight in a second of video
    outro: float
    fps: float

    @property
    def seconds(self) -> float:
        return (self.end - self.start) / self.speed + self.outro

    @property
    def pictures(self) -> int:
        return max(1, round(self.seconds * self.fps))

    def moment(self, picture: int) -> tuple[float, float]:
        """The flight's time, and the seconds of video since its last frame."""
        played, playing = picture / self.fps, (self.end - self.start) / self.speed
        return min(self.start + played * self.speed, self.end), max(played - playing, 0.0)


def flight_time(option: str, t: float, first: float, last: float) -> float:
    """A time within the flight; a negative one counts from the end."""
    if not t <= last:
        raise LanderError(f"{t:g} s is outside the flight", option, f"It ends at {last:g} s.")
    return max(first, last + t if t < 0 else t)


def plan_timeline(
    start: float,
    end: float,
    fps: float,
    outro: float,
    slowmo: float | None,
    speed: float | None,
    duration: float | None,
) -> Timeline:
    paces = {"--slowmo": slowmo, "--speed": speed, "--duration": duration}
    given = {option: value for option, value in paces.items() if value is not None}
    if len(given) > 1:
        raise LanderError("set the same thing", " and ".join(given), "Keep one.")
    for option, value in (given | {"--fps": fps}).items():
        if not (isfinite(value) and value > 0):
            raise LanderError(f"cannot be {value:g}", option, "Give a number above 0.")
    if not (isfinite(outro) and outro >= 0):
        raise LanderError(f"cannot be {outro:g}", "--outro", "Give 0 or more seconds.")
    if end < start:
        raise LanderError("comes before --start", "--end", "Swap them.")
    pace = 1.0 / slowmo if slowmo else (end - start) / duration if duration else speed
    timeline = Timeline(start, end, pace or 1.0, outro, fps)
    if not timeline.seconds * fps <= MAX_PICTURES:
        raise LanderError(
            f"the video would be over the limit of {MAX_PICTURES:,} pictures",
            remedy="Shorten it with --duration, or with --start and --end.",
        )
    return timeline
