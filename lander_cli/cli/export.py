"""`lander export`."""

from pathlib import Path
from typing import Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option

EXAMPLE = "lander export apollo11.parquet -o apollo11.csv"


def command(
    path: options.FlightFile,
    output: Annotated[Path, option("OUT", ".csv or .jsonl.", "--output", "-o")],
    as_json: options.Json = False,
) -> None:
    """Write a flight's frames as a table, which `run --inputs` can fly again."""
    lander.export(path, output)
    console.say_written(output, as_json)
