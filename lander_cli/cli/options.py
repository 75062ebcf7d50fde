"""Arguments and options that are spelled the same wherever they apply."""

from pathlib import Path
from typing import Annotated

import typer

FlightFile = Annotated[Path, typer.Argument(metavar="FLIGHT", help="A stored flight (.parquet).")]
Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Flights, and folders to search for them.")
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one mission key. Repeatable."),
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
