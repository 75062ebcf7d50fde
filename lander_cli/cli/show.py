"""`lander show`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.summary import say_flight
from lander_cli.errors import LanderError
from lander_cli.text import number

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight

EXAMPLE = "lander show apollo11.parquet --at 12.5"
_MOST_EVENTS = 10


def command(
    path: options.FlightFile,
    frame: Annotated[int | None, option("N", "Print one state; -1 is the last.")] = None,
    at: Annotated[float | None, option("SECONDS", "Print the state nearest a time.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print a stored flight's outcome, touchdown, checks and mission, or one of its states."""
    from lander_cli.flight.reader import load

    if frame is not None and at is not None:
        raise LanderError("cannot be used beside --frame", "--at", "Keep one.")
    flight = load(path)
    index = frame if at is None else flight.index_at(at)
    if index is not None and flight.kind.several_rows:
        _say_rows(flight, index if frame is None else _place_of(flight, frame), as_json)
    elif index is not None:
        _say_row(flight, flight.row(index), flight.entities.at(index % len(flight)), as_json)
    elif as_json:
        more = {
            "origin": {
                k: v for k, v in flight.origin.summary().items() if k not in ("tape", "draws")
            },
            "mission": flight.mission.model_dump(),
            "columns": [column.summary() for column in flight.columns],
            "entities": flight.entities.index.lists,
            "events": [asdict(event) for event in flight.events],
        }
        console.say_json(flight.summary() | more)
    else:
        say_flight(flight)
        from lander_cli.flight.origin import notes_of

        origin = flight.origin
        source = f"{origin.source} {origin.name or ''}".rstrip()
        by_engine = origin.engine is not None and not origin.engine.is_game
        console.say(f"  origin {source}{', by an engine' * by_engine}")
        for note in notes_of(origin):
            console.say("    ", note)
        _say_contents(flight)
        if origin.source != "game":  # whose mission describes nothing of the game
            _say_mission(flight.mission.model_dump())


def _say_contents(flight: "Flight") -> None:
    """Print the flight's columns, the range of each signal, and its first events."""
    import numpy as np

    console.say("  columns ", ", ".join(c.name for c in flight.columns if c.role != "signal"))
    for column in (c for c in flight.columns if c.role == "signal"):
        values = flight.arrays[column.name]
        low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
        span = f"{number(low)} to {number(high, column.unit)}" if low == low else "no data"
        console.say(f"  signal {column.name}: {', '.join(column.labels) or span}")
    for name, fields in flight.entities.index.lists.items():
        console.say("  entities ", f"{name}: {', '.join(fields)}")
    for event in flight.events[:_MOST_EVENTS]:
        console.say(f"  event {event.name} at {number(event.t, 's')}, frame {event.frame}")
    if (more := len(flight.events) - _MOST_EVENTS) > 0:
        console.say(f"  and {more:,} more events; --json lists them")


def _place_of(flight: "Flight", frame: int) -> int:
    """Return a frame's place among the stored frames. A flight of bodies may store only some."""
    stored = flight.outline["frame"]
    wanted = frame if frame >= 0 else int(stored[-1]) + 1 + frame
    place = int(stored.searchsorted(min(max(wanted, 0), int(stored[-1]))))
    if stored[place] != wanted:
        remedy = f"It stores {len(stored):,} frames from 0 to {stored[-1]}; try {stored[place]}."
        raise LanderError(f"has no frame {frame}", f"flight {flight.name}", remedy)
    return place


def _say_rows(flight: "Flight", place: int, as_json: bool) -> None:
    columns = {name: values.tolist() for name, values in flight.rows_of(place).items()}
    rows = list(zip(*columns.values(), strict=True))
    if as_json:
        named = [dict(zip(columns, row, strict=True)) for row in rows]
        console.say_json({"frame": columns["frame"][0], "t": columns["t"][0], "rows": named})
    else:
        console.say_table([list(columns), *(list(map(number, row)) for row in rows)], indent="")


def _say_row(
    flight: "Flight", row: Mapping[str, Any], lists: Mapping[str, Any], as_json: bool
) -> None:
    if as_json:
        console.say_json({**row, **lists})
        return
    console.say_table(
        (
            [c.name, "no data" if row[c.name] is None else f"{row[c.name]} {c.unit}"]
            for c in flight.columns
        ),
        indent="",
    )
    for name, entities in lists.items():
        for place, each in enumerate(entities):
            values = ", ".join(f"{key} {value}" for key, value in each.items() if key != "id")
            console.say(f"{name}[{each.get('id', place)}]  ", values)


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
