"""From a flight to a video or a picture."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike as AnyPath

import numpy as np

from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike, atomic_write, check_outputs, display_path, suffix_of
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.kinds.settings import Mission
from lander_cli.text import counted
from lander_cli.video.canvas import Canvas
from lander_cli.video.drawable import check_drawable, check_one_value
from lander_cli.video.gif import write_gif
from lander_cli.video.options import DEFAULTS, Options
from lander_cli.video.painters import Look, Painter, painter_for
from lander_cli.video.palette import Palette
from lander_cli.video.sheet import contact_sheet
from lander_cli.video.timeline import Timeline, clip_of, plan_timeline, still

Source = Flight | PathLike
Progress = Callable[[int, int], None]

_LONG_SECONDS = 120
_LARGE_PIXELS = {".gif": 6e8, ".mp4": 4e9}  # in all the pictures together


def check_format(output: PathLike) -> str:
    return suffix_of(output, DEFAULTS)


def render(
    flight: Source,
    output: PathLike,
    *,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    slowmo: float | None = None,
    slowmo_window: tuple[float, float] | None = None,
    slowmo_touchdown: float | None = None,
    speed: float | None = None,
    duration: float | None = None,
    start: float | None = None,
    end: float | None = None,
    at: float | None = None,
    outro: float | None = None,
    sheet: tuple[int, int] | None = None,
    camera: str = "follow",
    zoom: float = 1.0,
    hud: bool = True,
    debug: bool = False,
    ghost: Source | Sequence[Source] = (),
    readout: str | Sequence[str] | None = None,
    progress: Progress | None = None,
) -> None:
    """Render a flight as a video, or as one picture.

    Times are seconds of the flight. A negative one counts from its end.

    Args:
        flight: A flight, or the path of a stored one.
        output: The file to write, ending in `.gif`, `.mp4` or `.png`.
        size: Width and height in pixels. The default is 1280×720, or 640×360 for a GIF.
        fps: Pictures a second. The default is 30, or 25 for a GIF.
        slowmo: Play this many times slower.
        slowmo_window: Slow only between these two times: by `slowmo`, or else 4 times.
        slowmo_touchdown: Slow only from this many seconds before the touchdown, likewise.
        speed: Play this many times faster.
        duration: Play the flight in this many seconds.
        start: The time at which the video starts.
        end: The time at which it ends.
        at: The time that a `.png` shows. The default is the end.
        outro: Seconds added after the last frame, for the verdict. The default is 2.
        sheet: Make the `.png` a contact sheet with this many columns and rows.
        camera: "follow" the craft, or hold the whole flight in a "fixed" view.
        zoom: Magnify this many times.
        hud: Show the instruments.
        debug: Show the shapes and contacts that the physics uses.
        ghost: One or more flights to draw too, translucent.
        readout: One or more columns to show as further instruments.
        progress: Called with the number of pictures done, and their total.
    """
    readout = (readout,) if isinstance(readout, str) else tuple(readout or ())
    options = Options.among(locals())
    render_file(flight, output, options, _listed(ghost), progress)


def render_file(
    flight: Source,
    output: PathLike,
    options: Options,
    ghosts: Sequence[Source] = (),
    progress: Progress | None = None,
) -> None:
    suffix = check_format(output)
    options.check(suffix)
    check_outputs([output], [flight, *ghosts])
    flight = as_flight(flight)
    others = ghosts_of(flight.mission, ghosts)
    check_drawable(flight, *others)
    size = options.size_for(suffix)
    for name in options.readout:
        check_one_value(flight, name, "--readout")
    view = options.camera, options.zoom, options.hud, options.debug
    look = Look(size, *view, others, readouts=options.readout)
    if suffix == ".png":
        _write_picture(flight, output, options, look)
        return
    timeline, painter = checked_timeline(flight, output, options), painter_for(flight, look)
    with atomic_write(output) as scratch:
        pictures = _pictures(painter, size, timeline, progress)
        if suffix == ".gif":
            write_gif(scratch, pictures, timeline.fps, palette_for(painter, size, timeline))
        else:
            from lander_cli.video.mp4 import write_mp4  # which takes a while to import

            write_mp4(scratch, pictures, timeline.fps, size)


def checked_timeline(flight: Flight, output: PathLike, options: Options) -> Timeline:
    """Return a video's timeline, after a warning if it is long or large."""
    suffix = check_format(output)
    timeline = plan_timeline(flight, options, options.fps_for(suffix))
    width, height = options.size_for(suffix)
    if (
        timeline.seconds > _LONG_SECONDS
        or timeline.pictures * width * height > _LARGE_PIXELS[suffix]
    ):
        minutes, seconds = divmod(round(timeline.seconds), 60)
        warn(
            f"{display_path(output)} will play for "
            f"{f'{minutes} min ' if minutes else ''}{seconds} s: "
            f"{counted(timeline.pictures, 'picture')} of {width}x{height}. "
            "--duration SECONDS makes it shorter."
        )
    return timeline


def palette_for(painter: Painter, size: tuple[int, int], timeline: Timeline) -> Palette:
    """Choose a palette from samples of the flight, and of the outro, which brings new colours."""
    last = timeline.pictures - 1
    contact = last - timeline.outro * timeline.fps
    numbers = [contact * share for share in (0.05, 0.5, 0.85, 0.99)]
    numbers += [contact + seconds * timeline.fps for seconds in (0.15, 0.5)] + [last]
    canvas = Canvas(size)

    def sample(number: int) -> Canvas:
        painter.paint(canvas, timeline.moment(number))
        return canvas

    chosen = sorted({min(max(round(number), 0), last) for number in numbers})
    return Palette(sample(number).pixels for number in chosen)


def _write_picture(flight: Flight, output: PathLike, options: Options, look: Look) -> None:
    import imageio.v3

    if options.sheet:
        picture = contact_sheet(flight, look, options.sheet, *clip_of(flight, options))
    else:
        moment, canvas = still(flight, options.at), Canvas(look.size)
        painter_for(flight, look).paint(canvas, moment)
        picture = canvas.picture()
    with atomic_write(output) as scratch:
        imageio.v3.imwrite(scratch, np.asarray(picture), extension=".png", plugin="pillow")


def _pictures(
    painter: Painter, size: tuple[int, int], timeline: Timeline, progress: Progress | None
) -> Iterator[Canvas]:
    """Yield each picture. They share one canvas, so each lasts only until the next is asked for."""
    canvas, total = Canvas(size), timeline.pictures
    for number in range(total):
        painter.paint(canvas, timeline.moment(number))
        yield canvas
        if progress:
            progress(number + 1, total)


def ghosts_of(mission: Mission, sources: Source | Sequence[Source]) -> tuple[Flight, ...]:
    ghosts = tuple(map(as_flight, _listed(sources)))
    for ghost in ghosts:
        if ghost.mission.kind != mission.kind:
            cause = f"a {ghost.mission.kind} cannot be drawn beside a {mission.kind}"
            raise LanderError(cause, "--ghost", "Choose a flight of the same kind.")
    return ghosts


def _listed(sources: Source | Sequence[Source]) -> Sequence[Source]:
    return [sources] if isinstance(sources, Flight | str | AnyPath) else sources
