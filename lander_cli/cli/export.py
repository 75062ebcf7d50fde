"""`lander export`."""

from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import console, options

EXAMPLE = "lander export apollo11.parquet -o apollo11.csv"


def command(
    path: options.FlightFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help=".csv or .jsonl.")],
    as_json: options.Json = False,
) -> None:
    """Write a flight's frames as a table, which `run --inputs` can fly again."""
    from lander_cli.flight.exporting import export

    export(path, output)
    console.say_written(output, as_json)
