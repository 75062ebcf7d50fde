"""`lander plot`."""

from pathlib import Path
from typing import Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option

EXAMPLE = "lander plot before.parquet after.parquet -o both.png"


def command(
    paths: options.Paths,
    output: Annotated[Path, option("OUT", ".png or .svg.", "--output", "-o")],
    column: Annotated[
        list[str] | None, option("NAME", "Chart this column too. Repeatable.")
    ] = None,
    only: options.Only = None,
    as_json: options.Json = False,
) -> None:
    """Chart the path and the instruments, with the limits marked. Several flights overlay."""
    from lander_cli.flight.discovery import find_drawable

    lander.plot(find_drawable(paths, only), output, column=column)
    console.say_written(output, as_json)
