"""From a flight to a video or a picture."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike as AnyPath

from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike, check_outputs, replacing, shown, suffix_of
from lander_cli.flight.drawable import check_drawable
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.text import counted
from lander_cli.video.canvas import Canvas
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
    progress: Progress | None = None,
) -> None:
    """Write a `.gif`, an `.mp4`, or one `.png` of the moment `at` (by default, the end).

    The arguments are the options of `lander render`; `sheet` is (columns, rows). `progress` is
    told how many pictures are done, and of how many.
    """
    options = Options(
        size=size,
        fps=fps,
        slowmo=slowmo,
        slowmo_window=slowmo_window,
        slowmo_touchdown=slowmo_touchdown,
        speed=speed,
        duration=duration,
        start=start,
        end=end,
        at=at,
        outro=outro,
        sheet=sheet,
        camera=camera,
        zoom=zoom,
        hud=hud,
        debug=debug,
    )
    film(flight, output, options, _listed(ghost), progress)


def film(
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
    look = Look(size, options.camera, options.zoom, options.hud, options.debug, others)
    if suffix == ".png":
        _write_picture(flight, output, options, look)
        return
    timeline, painter = announced(flight, output, options), painter_for(flight, look)
    with replacing(output) as scratch:
        pictures = _pictures(painter, size, timeline, progress)
        if suffix == ".gif":
            write_gif(scratch, pictures, timeline.fps, palette_for(painter, size, timeline))
        else:
            from lander_cli.video.mp4 import write_mp4  # which takes a while to import

            write_mp4(scratch, pictures, timeline.fps, size)


def announced(flight: Flight, output: PathLike, options: Options) -> Timeline:
    """A video's timeline, after a warning if it is long or large."""
    suffix = check_format(output)
    timeline = plan_timeline(flight, options, options.fps_for(suffix))
    width, height = options.size_for(suffix)
    if (
        timeline.seconds > _LONG_SECONDS
        or timeline.pictures * width * height > _LARGE_PIXELS[suffix]
    ):
        minutes, seconds = divmod(round(timeline.seconds), 60)
        warn(
            f"{shown(output)} will play for {f'{minutes} min ' if minutes else ''}{seconds} s: "
            f"{counted(timeline.pictures, 'picture')} of {width}x{height}. "
            "--duration SECONDS makes it shorter."
        )
    return timeline


def palette_for(painter: Painter, size: tuple[int, int], timeline: Timeline) -> Palette:
    """Sampled through the flight, and closely through the outro, which brings new colours."""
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
    if options.sheet:
        picture = contact_sheet(flight, look, options.sheet, *clip_of(flight, options))
    else:
        moment, canvas = still(flight, options.at), Canvas(look.size)
        painter_for(flight, look).paint(canvas, moment)
        picture = canvas.picture()
    with replacing(output) as scratch:
        picture.save(scratch, "PNG")


def _pictures(
    painter: Painter, size: tuple[int, int], timeline: Timeline, progress: Progress | None
) -> Iterator[Canvas]:
    """On one canvas, so a picture lasts until the next is asked for."""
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
