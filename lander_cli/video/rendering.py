"""From a flight to a video or a picture."""

from collections.abc import Callable, Iterator, Sequence

from PIL import Image

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, replacing, suffix_of
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.video.encoders import write_gif, write_mp4
from lander_cli.video.lander import COLOURS, LanderPainter
from lander_cli.video.timeline import flight_time, plan_timeline

# The size and the pictures a second, unless others are asked for.
_DEFAULTS = {".gif": ((640, 360), 25.0), ".mp4": ((1280, 720), 30.0), ".png": ((1280, 720), 1.0)}
_GIF_FPS = 50  # browsers slow down delays under 20 ms


def check_format(output: PathLike) -> str:
    return suffix_of(output, _DEFAULTS)


def render(
    flight: Flight | PathLike,
    output: PathLike,
    *,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    slowmo: float | None = None,
    speed: float | None = None,
    duration: float | None = None,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
    outro: float = 2.0,
    hud: bool = True,
    ghost: Sequence[Flight | PathLike] = (),
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Write a `.gif`, an `.mp4`, or one `.png` of the moment `at` (by default, the end)."""
    suffix = check_format(output)
    check_outputs([output], [flight, *ghost])
    flight = as_flight(flight)
    size, fps = size or _DEFAULTS[suffix][0], _DEFAULTS[suffix][1] if fps is None else fps
    if not (16 <= size[0] <= 7680 and 16 <= size[1] <= 4320):
        raise LanderError(f"cannot be {size[0]}x{size[1]}", "--size", "Choose 16x16 to 7680x4320.")
    if suffix == ".mp4" and (size[0] % 2 or size[1] % 2):
        raise LanderError("an MP4 needs even sides", "--size", "Add a pixel.")
    if suffix == ".gif" and fps > _GIF_FPS:
        raise LanderError(f"a GIF plays at most {_GIF_FPS}", "--fps", "Lower it, or write an MP4.")
    first, last = float(flight.arrays["t"][0]), float(flight.arrays["t"][-1])
    painter = LanderPainter(flight, size, hud, [as_flight(other) for other in ghost])
    if suffix == ".png":
        t = last if at is None else flight_time("--at", at, first, last)
        with replacing(output) as scratch:
            painter.paint(t, outro if at is None else 0.0).save(scratch, "PNG")
        return

    start = first if start is None else flight_time("--start", start, first, last)
    end = last if end is None else flight_time("--end", end, first, last)
    timeline = plan_timeline(start, end, fps, outro, slowmo, speed, duration)

    def pictures() -> Iterator[Image.Image]:
        for index in range(timeline.pictures):
            yield painter.paint(*timeline.moment(index))
            if progress:
                progress(index + 1, timeline.pictures)

    with replacing(output) as scratch:
        if suffix == ".gif":
            write_gif(scratch, pictures(), timeline.fps, COLOURS)
        else:
            write_mp4(scratch, pictures(), timeline.fps)
