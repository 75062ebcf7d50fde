"""`lander show`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lander_cli.cli import console, options
from lander_cli.cli.summary import say_flight
from lander_cli.errors import LanderError

if TYPE_CHECKING:
    from lander_cli.flight.record import Flight

EXAMPLE = "lander show apollo11.parquet --at 12.5"


def command(
    path: options.FlightFile,
    frame: Annotated[
        int | None,
        typer.Option("--frame", metavar="N", help="Print one state; -1 is the last."),
    ] = None,
    at: Annotated[
        float | None,
        typer.Option("--at", metavar="SECONDS", help="Print the state nearest a time."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print a stored flight's outcome, touchdown, checks and mission, or one of its states."""
    from lander_cli.flight.parquet import load

    if frame is not None and at is not None:
        raise LanderError("cannot be used beside --frame", "--at", "Keep one.")
    flight = load(path)
    index = frame if at is None else flight.index_at(at)
    if index is not None:
        _say_row(flight, flight.row(index), as_json)
    elif as_json:
        more = {"origin": flight.origin.summary(), "mission": flight.mission.model_dump()}
        console.say_json(flight.summary() | more)
    else:
        say_flight(flight)
        origin = flight.origin
        console.say(
            f"  origin {origin.source} {origin.name or ''}", ", by an engine" * bool(origin.engine)
        )
        for note in origin.notes or ():
            console.say("    ", note)
        _say_mission(flight.mission.model_dump())


def _say_row(flight: "Flight", row: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        console.say_json(row)
        return
    console.say_table(
        (
            [c.name, "no data" if row[c.name] is None else f"{row[c.name]} {c.unit}"]
            for c in flight.kind.columns
        ),
        indent="",
    )


def _say_mission(mission: Mapping[str, Any]) -> None:
    from lander_cli.missions.layers import brief

    tables: dict[str, Mapping[str, Any]]
    tables = {"mission": {key: v for key, v in mission.items() if not isinstance(v, Mapping)}}
    tables |= {key: value for key, value in mission.items() if isinstance(value, Mapping) and value}
    console.say()
    console.say_table(
        [name, ", ".join(f"{key} = {brief(v)}" for key, v in table.items() if v is not None)]
        for name, table in tables.items()
    )
