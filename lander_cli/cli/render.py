"""`lander render`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import console, options
from lander_cli.errors import LanderError

EXAMPLE = "lander render apollo11.parquet -o touchdown.mp4 --start -3 --slowmo 4"


def command(
    path: options.FlightFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help=".gif, .mp4, or one .png.")
    ],
    size: Annotated[str | None, typer.Option(metavar="WxH", help="In pixels.")] = None,
    fps: Annotated[float | None, typer.Option(metavar="N", help="Pictures a second.")] = None,
    slowmo: Annotated[float | None, typer.Option(metavar="N", help="Play N times slower.")] = None,
    speed: Annotated[float | None, typer.Option(metavar="N", help="Play N times faster.")] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Play the flight in this time.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Negative counts from the end.")
    ] = None,
    end: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Negative counts from the end.")
    ] = None,
    at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The moment of a .png; default the end.")
    ] = None,
    outro: Annotated[
        float, typer.Option(metavar="SECONDS", help="Added after the last frame, for the verdict.")
    ] = 2.0,
    hud: Annotated[bool, typer.Option("--hud/--no-hud", help="Show the instruments.")] = True,
    as_json: options.Json = False,
) -> None:
    """Film a stored flight."""
    from lander_cli.video.rendering import render

    with console.progress("Rendering") as advance:
        render(
            path,
            output,
            size=_size(size) if size else None,
            fps=fps,
            slowmo=slowmo,
            speed=speed,
            duration=duration,
            start=start,
            end=end,
            at=at,
            outro=outro,
            hud=hud,
            progress=advance,
        )
    console.say_written(output, as_json)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise LanderError(f"{text!r} is not WxH", "--size", "Write it as 1280x720.")
    return int(match[1]), int(match[2])
