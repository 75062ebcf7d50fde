"""`lander plot`."""

from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import console, options

EXAMPLE = "lander plot before.parquet after.parquet -o both.png"


def command(
    paths: options.Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help=".png or .svg.")],
    only: options.Only = None,
    as_json: options.Json = False,
) -> None:
    """Chart the path and the instruments, with the limits marked. Several flights overlay."""
    from lander_cli.batch.finding import find_flights
    from lander_cli.reports.charts import plot

    plot(find_flights(paths, only), output)
    console.say_written(output, as_json)
