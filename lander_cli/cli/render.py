"""`lander render`."""

import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.errors import LanderError, quoted

if TYPE_CHECKING:
    from lander_cli.video.batch import Rendered

EXAMPLE = "lander render apollo11.parquet -o touchdown.mp4 --start -3 --slowmo 4"


_time = partial(option, rich_help_panel="Time")
_picture = partial(option, rich_help_panel="Picture")


class _Picture(TypedDict):
    """The keywords that one video and a folder of them share."""

    size: tuple[int, int] | None
    fps: float | None
    slowmo: float | None
    slowmo_window: tuple[float, float] | None
    slowmo_touchdown: float | None
    speed: float | None
    duration: float | None
    start: float | None
    end: float | None
    at: float | None
    outro: float | None
    sheet: tuple[int, int] | None
    camera: str
    zoom: float
    hud: bool
    debug: bool
    readout: tuple[str, ...]
    theme: str | None
    units: str
    title: str | None
    caption: tuple[tuple[float, str], ...]
    game: Path | None
    watch: Path | None


def _expanded(paths: list[Path] | None) -> list[Path]:
    return options.expand_wildcards(paths or [])


def command(
    output: Annotated[
        Path,
        option(
            "OUT",
            ".gif, .mp4, .webm, .webp, .png or .html; for many flights, a folder.",
            "--output",
            "-o",
        ),
    ],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH...",
            help="Flights, and folders to search for them. With --swarm, one or none.",
            callback=_expanded,
        ),
    ] = None,
    size: Annotated[
        str | None, _picture("WxH", "In pixels. Default: 1280x720; GIF and WebP, 640x360.")
    ] = None,
    camera: Annotated[
        str, _picture("follow|fixed", "Follow the craft, or hold the whole flight.")
    ] = "follow",
    zoom: Annotated[float, _picture("N", "Magnify N times.")] = 1.0,
    hud: Annotated[bool, _picture(None, "Show the instruments.", "--hud/--no-hud")] = True,
    debug: Annotated[bool, _picture(None, "Show what the physics sees.", "--debug")] = False,
    ghost: Annotated[
        list[Path] | None, _picture("FLIGHT", "Draw this flight too, translucent. Repeatable.")
    ] = None,
    beside: Annotated[
        list[Path] | None, _picture("FLIGHT", "Show this flight in a second view. Repeatable.")
    ] = None,
    swarm: Annotated[
        list[Path] | None,
        _picture("PATH", "Draw these flights as one cloud. Repeatable.", callback=_expanded),
    ] = None,
    theme: Annotated[
        str | None, _picture("NAME_OR_FILE", "moon, mars, vector, light, or a .toml file.")
    ] = None,
    units: Annotated[str, _picture("metric|imperial", "Of lengths and speeds.")] = "metric",
    title: Annotated[str | None, _picture("TEXT", "In place of the mission's name.")] = None,
    caption: Annotated[
        list[str] | None, _picture("T:TEXT", "Show from T seconds until the next. Repeatable.")
    ] = None,
    readout: Annotated[
        list[str] | None, _picture("NAME", "Show this column as an instrument. Repeatable.")
    ] = None,
    sheet: Annotated[
        str | None, _picture("COLSxROWS", "Make the .png a contact sheet, such as 4x3.")
    ] = None,
    fps: Annotated[
        float | None, _time("N", "Pictures a second. Default: 30; GIF and WebP, 25.")
    ] = None,
    slowmo: Annotated[float | None, _time("N", "Play N times slower.")] = None,
    slowmo_window: Annotated[
        str | None, _time("A:B", "Slow only these seconds: by --slowmo, or else 4 times.")
    ] = None,
    slowmo_touchdown: Annotated[
        float | None, _time("SECONDS", "Slow only this long on each side of the touchdown.")
    ] = None,
    speed: Annotated[float | None, _time("N", "Play N times faster.")] = None,
    duration: Annotated[float | None, _time("SECONDS", "Play the flight in this time.")] = None,
    start: Annotated[float | None, _time("SECONDS", "Negative counts from the end.")] = None,
    end: Annotated[float | None, _time("SECONDS", "Negative counts from the end.")] = None,
    at: Annotated[float | None, _time("SECONDS", "The moment of a .png. Default: the end.")] = None,
    outro: Annotated[
        float | None, _time("SECONDS", "Added after the last frame, for the verdict. Default: 2.")
    ] = None,
    format: Annotated[
        str | None, option("mp4|gif|webm|webp|png|html", "What to fill a folder with.")
    ] = None,
    game: options.Game = None,
    watch: options.Watch = None,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    force: Annotated[
        bool, option(None, "In a folder, replace the files that are there.", "--force")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Film a stored flight, or many into a folder."""
    from lander_cli.video.options import FORMATS, VideoOptions, captions_from

    asked = _Picture(
        size=options.pair(size, "--size", "1280x720"),
        fps=fps,
        slowmo=slowmo,
        slowmo_window=_window(slowmo_window),
        slowmo_touchdown=slowmo_touchdown,
        speed=speed,
        duration=duration,
        start=start,
        end=end,
        at=at,
        outro=outro,
        sheet=options.pair(sheet, "--sheet", "4x3"),
        camera=camera,
        zoom=zoom,
        hud=hud,
        debug=debug,
        readout=tuple(readout or ()),
        theme=theme,
        units=units,
        title=title,
        caption=captions_from(caption),
        game=game,
        watch=watch,
    )
    paths, ghosts = paths or [], ghost or ()
    many = len(paths) > 1 or any(map(os.path.isdir, paths)) or format or only or shard or scheduler
    if os.path.isdir(output) and output.suffix.lower() not in FORMATS:
        many = True
    if many and (beside or swarm):
        remedy = "Name at most one flight as PATH, and a file after -o."
        raise LanderError(
            "makes one video, not a folder", "--swarm" if swarm else "--beside", remedy
        )
    if not (many and paths):
        with console.progress("Rendering") as advance:
            flight = paths[0] if paths else None
            lander.render(
                flight,
                output,
                **asked,
                ghost=ghosts,
                beside=beside or (),
                swarm=swarm or (),
                progress=advance,
            )
        console.say_written(output, as_json)
        return

    from lander_cli.video.batch import render_folder

    format = format or ("png" if sheet or at is not None else "mp4")
    with console.progress("Rendering") as advance:
        results = render_folder(
            paths,
            output,
            VideoOptions(**asked),
            format=format,
            ghosts=ghosts,
            force=force,
            only=only,
            shard=shard,
            jobs=jobs,
            scheduler=scheduler,
            progress=advance,
        )
    _say_results(results, as_json)


def _say_results(results: "list[Rendered]", as_json: bool) -> None:
    passed = not any(result.error for result in results)
    for result in results:
        if result.error:
            console.show_error(LanderError(result.error, result.path))
        elif not as_json:
            console.say(f"wrote {result.output}")
    if as_json:
        console.say_json({"passed": passed, "results": [asdict(result) for result in results]})
    if not passed:
        raise typer.Exit(2)


def _window(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        first, second = map(float, text.split(":"))
    except ValueError:
        remedy = "Write it as 12:14.5, in seconds of the flight."
        raise LanderError(f"cannot be {quoted(text)}", "--slowmo-window", remedy) from None
    return first, second
