"""`lander new`."""

from pathlib import Path
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import completion, console, options
from lander_cli.cli.options import option
from lander_cli.text import command_line

EXAMPLE = "lander new mine.toml --from hop"


def command(
    path: Annotated[Path, typer.Argument(metavar="NAME.toml", help="The file to write.")],
    source: Annotated[
        str | None,
        option("MISSION", "Start from this mission.", "--from", autocompletion=completion.missions),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a commented mission to edit."""
    path = path if path.suffix or not path.name else path.with_suffix(".toml")
    lander.new_mission(path, source)
    if as_json:
        console.say_json({"path": str(path)})
    else:
        console.say(f"wrote {path}. Edit it, then: {command_line('run', path)}")
