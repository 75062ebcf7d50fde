"""Arguments and options that are spelled the same wherever they apply."""

import re
from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import completion
from lander_cli.errors import LanderError, quoted

FlightFile = Annotated[Path, typer.Argument(metavar="FLIGHT", help="A stored flight (.parquet).")]
Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Flights, and folders to search for them.")
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one mission key. Repeatable.",
        autocompletion=completion.keys,
    ),
]
Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE.toml", help="Change the keys in a partial mission."),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="Change the mission's seed.")]
Inputs = Annotated[
    Path | None,
    typer.Option("--inputs", metavar="FILE", help="Fly a control table or a stored flight."),
]
Pilot = Annotated[
    str | None,
    typer.Option("--pilot", metavar="auto|FILE.py:NAME", help="Let the autopilot or yours fly."),
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="GLOB", help="Take only the flights that match. Repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", help="Processes; by default as many as the work is worth."),
]
Shard = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Take every Nth flight, from the Ith.")
]
Atol = Annotated[
    list[str] | None,
    typer.Option("--atol", metavar="[COLUMN=]N", help="Allow this absolute error. Repeatable."),
]
Rtol = Annotated[
    list[str] | None,
    typer.Option("--rtol", metavar="[COLUMN=]N", help="Allow this relative error. Repeatable."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option("--ignore", metavar="COLUMN", help="Do not compare this column. Repeatable."),
]
Engine = Annotated[
    str | None, typer.Option("--engine", metavar="COMMAND", help="Let this program simulate.")
]
EngineTimeout = Annotated[
    float | None,
    typer.Option("--engine-timeout", metavar="SECONDS", help="For each flight; default 60."),
]
Junit = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]
Markdown = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Write a Markdown summary.")
]
Html = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write one page, with pictures.")
]
All = Annotated[bool, typer.Option("--all", help="Print every flight in full, not just the worst.")]
Mission = Annotated[
    str,
    typer.Argument(
        metavar="MISSION",
        help="A mission file, or a built-in's name.",
        autocompletion=completion.missions,
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]


def pair(text: str | None, option: str, example: str) -> tuple[int, int] | None:
    """Two whole numbers with an x between them."""
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise LanderError(f"cannot be {quoted(text)}", option, f"Write it as {example}.")
    return int(match[1]), int(match[2])
