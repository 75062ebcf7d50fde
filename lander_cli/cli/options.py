"""Arguments and options that are spelled the same wherever they apply."""

import glob
import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from lander_cli.cli import completion
from lander_cli.errors import LanderError, quoted


def option(metavar: str | None, help: str, *names: str, **more: Any) -> Any:
    """Declare an option. Without `names`, it is named after its parameter."""
    return typer.Option(*names, metavar=metavar, help=help, **more)


def expand_wildcards(paths: list[Path]) -> list[Path]:
    """Expand each pattern that is not itself a file. Windows shells leave that to programs."""
    expanded: list[Path] = []
    for path in paths:
        matches = [] if os.path.lexists(path) else glob.glob(str(path))  # noqa: PTH207
        expanded += sorted(map(Path, matches)) or [path]
    return expanded


FlightFile = Annotated[Path, typer.Argument(metavar="FLIGHT", help="A stored flight (.parquet).")]
Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...",
        help="Flights, and folders to search for them.",
        callback=expand_wildcards,
    ),
]
Set = Annotated[
    list[str] | None,
    option(
        "KEY=VALUE", "Change one mission key. Repeatable.", "--set", autocompletion=completion.keys
    ),
]
Config = Annotated[
    Path | None, option("FILE.toml", "Change the keys in a partial mission.", "--config")
]
Seed = Annotated[int | None, option("N", "Change the mission's seed.", "--seed")]
Inputs = Annotated[
    Path | None, option("FILE", "Fly a control table or a stored flight.", "--inputs")
]
Pilot = Annotated[
    str | None, option("auto|apollo|FILE.py:NAME", "Let a built-in pilot or yours fly.", "--pilot")
]
Only = Annotated[
    list[str] | None, option("GLOB", "Take only the flights that match. Repeatable.", "--only")
]
Json = Annotated[bool, option(None, "Print one JSON document.", "--json")]
Force = Annotated[bool, option(None, "Let -o replace a flight that was flown by hand.", "--force")]
Jobs = Annotated[
    int | None, option("N", "Processes; by default as many as the work is worth.", "--jobs")
]
Shard = Annotated[str | None, option("I/N", "Take every Nth flight, from the Ith.", "--shard")]
Atol = Annotated[
    list[str] | None, option("[COLUMN=]N", "Allow this absolute error. Repeatable.", "--atol")
]
Rtol = Annotated[
    list[str] | None, option("[COLUMN=]N", "Allow this relative error. Repeatable.", "--rtol")
]
Ignore = Annotated[
    list[str] | None, option("COLUMN", "Do not compare this column. Repeatable.", "--ignore")
]
Engine = Annotated[
    str | None, option("COMMAND", "Let this program simulate.", "--engine", envvar="LANDER_ENGINE")
]
Game = Annotated[
    Path | None, option("GAME", "Replay on this .html or .py game.", "--game", envvar="LANDER_GAME")
]
Watch = Annotated[
    Path | None, option("FILE", "A script with the game's state function.", "--watch")
]
EngineProtocol = Annotated[
    int | None, option("2", "The only protocol is 2.", "--engine-protocol", hidden=True)
]
EngineTimeout = Annotated[
    float | None, option("SECONDS", "For each flight; default 60.", "--engine-timeout")
]
Junit = Annotated[Path | None, option("FILE", "Write JUnit XML.", "--junit")]
Markdown = Annotated[Path | None, option("FILE", "Write a Markdown summary.", "--markdown")]
Html = Annotated[Path | None, option("FILE", "Write one page, with pictures.", "--html")]
All = Annotated[bool, option(None, "Print every flight in full, not just the worst.", "--all")]
Mission = Annotated[
    str,
    typer.Argument(
        metavar="MISSION",
        help="A mission file, or a built-in's name.",
        autocompletion=completion.missions,
    ),
]
PilotTimeout = Annotated[
    float | None, option("SECONDS", "For a pilot's own code in each flight.", "--pilot-timeout")
]
Cases = Annotated[int | None, option("N", "Default: each point of the grids.", "--cases", "-n")]
Vary = Annotated[
    list[str] | None,
    option(
        "KEY=DISTRIBUTION",
        "uniform(A,B), normal(MEAN,SD), choice(A,B,...), each(A,B,...) or grid(A,B,COUNT). "
        "Repeatable.",
        "--vary",
    ),
]
SampleSeed = Annotated[int, option("N", "Draw other cases.", "--sample-seed")]
Scheduler = Annotated[str | None, option("ADDRESS", "Work on this Dask cluster.", "--scheduler")]
Refly = Annotated[
    bool | None,
    option(
        None,
        "Let scripts and the autopilot react; pass the same outcome.",
        "--refly/--no-refly",
    ),
]
Since = Annotated[
    str | None, option("REF", "Name the lines, changed since this git revision, that did it.")
]
Search = Annotated[
    float | None, option("SECONDS", "Look for new flights on which the two builds differ.")
]
KeepFound = Annotated[Path | None, option("DIR", "Store those, as the old build flies them.")]
Strict = Annotated[bool, option(None, "Fail if no flight runs a changed line.", "--strict")]
Port = Annotated[int, option("N", "Serve on this port. Default: any that is free.")]
NoOpen = Annotated[bool, option(None, "Only print the address.", "--no-open")]


def pair(text: str | None, option: str, example: str) -> tuple[int, int] | None:
    """Parse two whole numbers with an x between them."""
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise LanderError(f"cannot be {quoted(text)}", option, f"Write it as {example}.")
    return int(match[1]), int(match[2])
