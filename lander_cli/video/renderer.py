"""From a flight to a video or a picture."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lander_cli.backends.games.program import is_inherited
from lander_cli.errors import LanderError, quoted, warn
from lander_cli.files import (
    PathLike,
    atomic_write,
    check_outputs,
    display_path,
    suffix_of,
    write_bytes,
)
from lander_cli.flight.drawable import check_one_value
from lander_cli.flight.model import Flight
from lander_cli.text import counted, printable
from lander_cli.video.canvas import Canvas
from lander_cli.video.cast import Cast, Film, Sources, listed, members_of
from lander_cli.video.cast import Source as Source
from lander_cli.video.cast import ghosts_of as ghosts_of
from lander_cli.video.clip import MAX_MEGABYTES, Clip
from lander_cli.video.gif import write_gif
from lander_cli.video.options import FORMATS, PAGE, Captions, VideoOptions, captions_from
from lander_cli.video.painters import Look, Projector
from lander_cli.video.palette import Palette
from lander_cli.video.sheet import contact_sheet
from lander_cli.video.theme_file import load_theme, theme_of
from lander_cli.video.timeline import Filmed, Timeline, clip_of, plan_timeline, still
from lander_cli.video.typeface import lacking

Progress = Callable[[int, int], None]

# Pixels in all the pictures together.
MAX_WEBP_PIXELS = 10**9  # its encoder holds the whole file in memory
_LARGE_PIXELS = {".gif": 6e8, ".mp4": 4e9, ".webm": 4e9, ".webp": 6e8}
_LONG_SECONDS = 120
_CLIP_SIZE, _CLIP_SECONDS = (960, 540), 30.0  # of a clip, unless others are asked for


def check_format(output: PathLike) -> str:
    return suffix_of(output, FORMATS)


def render(
    flight: Source | None,
    output: PathLike | None = None,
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
    beside: Sources = (),
    swarm: Sources = (),
    theme: PathLike | None = None,
    units: str = "metric",
    title: str | None = None,
    caption: Captions | None = None,
    game: PathLike | None = None,
    watch: PathLike | None = None,
    progress: Progress | None = None,
) -> Clip | None:
    """Render a flight as a video, or as one picture.

    Times are seconds of the flight. A negative one counts from its end.

    Args:
        flight: A flight, or the path of a stored one. With a `swarm`, it may be None.
        output: The file to write, ending in `.gif`, `.mp4`, `.webm`, `.webp` or `.png`;
            or in `.html`, for a page on which to scrub through it.
            Without one, the result is a `Clip`, which a notebook displays.
        size: Width and height in pixels. The default is 1280×720, or 640×360 for a GIF or a WebP.
        fps: Pictures a second. The default is 30, or 25 for a GIF or a WebP.
        slowmo: Play this many times slower.
        slowmo_window: Slow only between these two times: by `slowmo`, or else 4 times.
        slowmo_touchdown: Slow only this many seconds on each side of the touchdown, likewise.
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
        beside: Up to three more flights, each in a view of its own, on one clock and scale.
        swarm: Flights, or folders of them, to draw as one cloud that is coloured by outcome.
        theme: "moon", "mars", "vector", "light", or a theme file. By default, the mission's.
        units: "metric" or "imperial".
        title: Words to show in place of the mission's name.
        caption: Texts by the time from which they show, or "T:TEXT" texts.
        game: The `.html` or `.py` file of the game that was recorded, to film its own pictures.
        watch: A script that defines that game's state function.
        progress: Called with the number of pictures done, and their total.
    """
    readout = (readout,) if isinstance(readout, str) else tuple(readout or ())
    caption = captions_from(caption)
    options = VideoOptions(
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
        readout=readout,
        theme=theme,
        units=units,
        title=title,
        caption=caption,
        game=game,
        watch=watch,
    )
    if output is not None:
        render_file(flight, output, options, ghost, progress, beside, swarm)
        return None
    suffix = ".mp4" if at is None and sheet is None else ".png"
    options.check(suffix)
    cast = _cast_of(flight, listed(ghost), listed(beside), members_of(swarm), options)
    return _clip(cast, suffix, options, progress)


def _clip(cast: Cast, suffix: str, options: VideoOptions, progress: Progress | None) -> Clip:
    if options.size is None and options.sheet is None and not options.game:
        options = replace(options, size=_CLIP_SIZE)
    start, end = clip_of(cast.extent, options)
    if suffix == ".mp4" and not options.paced and end - start > _CLIP_SECONDS:
        options = replace(options, speed=(end - start) / _CLIP_SECONDS)
    with TemporaryDirectory() as folder:
        render_cast(cast, path := Path(folder, f"clip{suffix}"), options, progress)
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            cause = f"the clip is over the limit of {MAX_MEGABYTES} MB for a notebook"
            raise LanderError(cause, remedy="Name a file to write, or shorten it with duration.")
        return Clip(path.read_bytes(), suffix)


def render_file(
    flight: Source | None,
    output: PathLike,
    options: VideoOptions,
    ghosts: Sources = (),
    progress: Progress | None = None,
    beside: Sources = (),
    swarm: Sources = (),
) -> None:
    options.check(suffix := check_format(output))
    ghosts, beside, members = listed(ghosts), listed(beside), members_of(swarm)
    check_outputs([output], [flight, *ghosts, *beside, *members])
    if suffix != PAGE:
        render_cast(_cast_of(flight, ghosts, beside, members, options), output, options, progress)
    elif beside or members:
        option = "--beside" if beside else "--swarm"
        raise LanderError("cannot take effect on a page", option, "Add flights with --ghost.")
    else:
        write_bytes(output, _page(_cast_of(flight, ghosts, [], [], options), options.title))


def player(flight: Source, *, ghost: Source | Sequence[Source] = ()) -> Clip:
    """Return the page of `render` to an `.html` file, which a notebook displays.

    Args:
        flight: A flight, or the path of a stored one.
        ghost: One or more flights to show with it.
    """
    return Clip(_page(Cast.of(flight, ghost), None), PAGE)


def _page(cast: Cast, title: str | None) -> bytes:
    from lander_cli.playback.page import flight_page

    flights: dict[str, Flight] = {}
    for flight in (*cast.views, *cast.ghosts[::-1]):
        labels = (flight.name, *(f"{flight.name} ({n})" for n in range(2, len(flights) + 2)))
        flights = {next(label for label in labels if label not in flights): flight} | flights
    return flight_page(flights, printable(cast.views[0].name if title is None else title))


def _cast_of(
    flight: Source | None,
    ghosts: list[Source],
    beside: list[Source],
    members: list[Source],
    options: VideoOptions,
) -> Cast:
    if members:
        unused = {
            "--ghost": ghosts,
            "--beside": beside,
            "--debug": options.debug,
            "--readout": options.readout,
        }
        for option in filter(unused.get, unused):
            raise LanderError("cannot take effect with --swarm", option, "Keep one.")
        return Cast.swarming(flight, members)
    if flight is None:
        raise LanderError("there is nothing to render", remedy="Name a flight, or give --swarm.")
    cast = Cast.of(flight, ghosts, beside)
    return replace(cast, ends_together=options.start is not None and options.start < 0)


def render_cast(
    cast: Cast,
    output: PathLike,
    options: VideoOptions,
    progress: Progress | None = None,
    projector: Projector | None = None,
) -> None:
    """`projector` gives the pictures of a game, in place of the one in the options."""
    inherited = options.game and is_inherited(options.game)
    with ExitStack() as running:
        if options.game and not projector and (cast.is_of_games or not inherited):
            from lander_cli.video.games.projector import projecting

            projector = running.enter_context(projecting(options.game, options.watch))
        if projector:
            options = _for_footage(cast, options, check_format(output), projector)
        _render(cast, output, options, progress, projector)


def _for_footage(
    cast: Cast, options: VideoOptions, suffix: str, projector: Projector
) -> VideoOptions:
    """Refuse what a game's own pictures cannot show, and give the video their shape by default."""
    unused = {
        "--ghost": cast.ghosts,
        "--debug": options.debug,
        "--zoom": options.zoom != 1.0,
        "--swarm": cast.cloud,
    }
    for option in filter(unused.get, unused):
        raise LanderError(
            "cannot take effect on a game's own pictures", option, "Leave out --game."
        )
    if options.size or options.sheet:
        return options
    (width, height), tall = projector(cast.views[0])(0.0).size, options.size_for(suffix)[1]
    wide = tall * width / height * (len(cast.views) if len(cast.views) < 4 else 1)
    shrink = min(1.0, 2.7 * tall / wide)
    return replace(
        options, size=(max(2 * round(wide * shrink / 2), 16), 2 * round(tall * shrink / 2))
    )


def _render(
    cast: Cast,
    output: PathLike,
    options: VideoOptions,
    progress: Progress | None,
    projector: Projector | None,
) -> None:
    suffix = check_format(output)
    for name in options.readout:
        for flight in cast.views:
            check_one_value(flight, name, "--readout")
    theme = theme_of(cast.views[0]) if options.theme is None else load_theme(options.theme)
    words = "".join([options.title or "", *(text for _, text in options.caption)])
    if letters := lacking(words, theme.font):
        warn(f"the font lacks {quoted(letters)}, so ? is drawn. A theme can name another font.")
    size = options.size_for(suffix)
    look = Look(
        size,
        camera=options.camera,
        zoom=options.zoom,
        hud=options.hud,
        debug=options.debug,
        readouts=options.readout,
        theme=theme,
        units=options.units,
        title=options.title,
        projector=projector,
    )
    if suffix == ".png":
        _write_picture(cast, output, options, look)
        return
    timeline = checked_timeline(cast.extent, output, options)
    film = cast.film(look, options.caption)
    with atomic_write(output) as scratch:
        pictures = _pictures(film, size, timeline, progress)
        if suffix == ".gif":
            palette = palette_for(film, look, timeline)
            write_gif(scratch, pictures, timeline.fps, palette, dither=projector is not None)
        else:
            from lander_cli.video.encoders import write_video  # which takes a while to import

            write_video(
                scratch, suffix, pictures, timeline.fps, size, footage=projector is not None
            )


def checked_timeline(flight: Filmed, output: PathLike, options: VideoOptions) -> Timeline:
    """Return a video's timeline, after a warning if it is long or large."""
    suffix = check_format(output)
    timeline = plan_timeline(flight, options, options.fps_for(suffix))
    width, height = options.size_for(suffix)
    if suffix == ".webp" and timeline.pictures > (most := MAX_WEBP_PIXELS // (width * height)):
        raise LanderError(
            f"would be over the limit of {most:,} pictures for a WebP of {width}x{height}",
            display_path(output),
            "Shorten it with --duration, or write a .webm.",
        )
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


def palette_for(film: Film, look: Look, timeline: Timeline) -> Palette:
    """Choose a palette from samples of the flight, and of the outro, which brings new colours."""
    last = timeline.pictures - 1
    contact = last - timeline.outro * timeline.fps
    numbers = [contact * share for share in (0.05, 0.5, 0.85, 0.99)]
    numbers += [contact + seconds * timeline.fps for seconds in (0.15, 0.5)] + [last]
    canvas = Canvas(look.size)

    def sample(number: int) -> Canvas:
        film.paint(canvas, timeline.moment(number))
        return canvas

    chosen = sorted({min(max(round(number), 0), last) for number in numbers})
    return Palette((sample(number).pixels for number in chosen), look.theme)


def _write_picture(cast: Cast, output: PathLike, options: VideoOptions, look: Look) -> None:
    import imageio.v3

    if options.sheet:
        picture = contact_sheet(cast, look, options.sheet, options)
    else:
        moment, canvas = still(cast.extent, options.at), Canvas(look.size)
        cast.film(look, options.caption).paint(canvas, moment)
        picture = canvas.picture()
    with atomic_write(output) as scratch:
        imageio.v3.imwrite(scratch, np.asarray(picture), extension=".png", plugin="pillow")


def _pictures(
    film: Film, size: tuple[int, int], timeline: Timeline, progress: Progress | None
) -> Iterator[Canvas]:
    """Yield each picture. They share one canvas, so each lasts only until the next is asked for."""
    canvas, total = Canvas(size), timeline.pictures
    for number in range(total):
        film.paint(canvas, timeline.moment(number))
        yield canvas
        if progress:
            progress(number + 1, total)
