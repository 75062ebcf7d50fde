"""`lander import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.summary import say_flight
from lander_cli.errors import LanderError, quoted

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight

EXAMPLE = 'lander import log.csv -o log.parquet --map "vy=Sink rate" --scale vy=-1'


def command(
    table: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE",
            help="CSV, JSON, Parquet, .xlsx, .npz, .ulg or .bin. Several are joined by time.",
        ),
    ],
    output: Annotated[Path, option("F.parquet", "The flight to write.", "--output", "-o")],
    mission: Annotated[
        str | None, option("MISSION", "What was flown, so that it can be verified.")
    ] = None,
    logger: Annotated[
        str | None, option("NAME", "The logger, such as px4, if it is not recognised.", "--format")
    ] = None,
    sources: Annotated[
        list[str] | None,
        option("COLUMN=SOURCE", "A header, a number from 1, or none. Repeatable.", "--map"),
    ] = None,
    scales: Annotated[
        list[str] | None, option("COLUMN=FACTOR", "Multiply a column. Repeatable.", "--scale")
    ] = None,
    offsets: Annotated[
        list[str] | None, option("COLUMN=VALUE", "Then add to it. Repeatable.", "--offset")
    ] = None,
    start: Annotated[str | None, option("TIME", "In the table's own time.")] = None,
    end: Annotated[str | None, option("TIME", "In the table's own time.")] = None,
    touchdown_at: Annotated[
        str | None, option("TIME", "For a log that never reads altitude 0.")
    ] = None,
    rate: Annotated[
        float | None, option("N", "Rows or frames a second, if there is no time.")
    ] = None,
    rows: Annotated[str | None, option("FIRST-LAST", "Read only these lines or records.")] = None,
    sort: Annotated[
        bool, option(None, "Order the rows by time, keeping the last at each.", "--sort")
    ] = False,
    decimal: Annotated[str | None, option(".|,", "The decimal mark, if in doubt.")] = None,
    keep: Annotated[
        list[str] | None, option("NAME", "Keep this column of the log, or all. Repeatable.")
    ] = None,
    date_order: Annotated[
        str | None, option("dmy|mdy|ymd", "The dates' order, if in doubt.")
    ] = None,
    sheet: Annotated[
        str | None, option("NAME", "The sheet of a workbook, or a table in JSON.")
    ] = None,
    split: Annotated[
        bool, option(None, "Write each episode: F-1.parquet, F-2.parquet and so on.", "--split")
    ] = False,
    raw: Annotated[
        bool, option(None, "Trust every reading: no spikes, episodes or noise.", "--raw")
    ] = False,
    derive_controls: Annotated[
        bool, option(None, "Work out the controls, given --mission.", "--derive-controls")
    ] = False,
    overrides: options.Set = None,
    config: options.Config = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Turn another program's telemetry into a flight, deriving what it lacks."""
    from lander_cli.files import check_outputs, write_as_new
    from lander_cli.missions.loader import Recipe
    from lander_cli.missions.overrides import Overrides
    from lander_cli.telemetry.importer import ImportKeywords

    named = Recipe.of(mission).changed(Overrides(overrides, config)).files() if mission else []
    inputs = [*table, config, *named]
    check_outputs([output], inputs)
    given = ImportKeywords(
        mission=mission,
        format=logger,
        map=_pairs("--map", sources),
        scale=_numbers("--scale", scales),
        offset=_numbers("--offset", offsets),
        start=start,
        end=end,
        touchdown_at=touchdown_at,
        rate=rate,
        rows=rows,
        sort=sort,
        decimal=decimal,
        keep=keep,
        date_order=date_order,
        sheet=sheet,
        raw=raw,
        derive_controls=derive_controls,
        overrides=overrides,
        config=config,
    )
    if not split:
        (flight := lander.import_flight(table, **given)).save(output, force=force)
        result = _said(flight, output, as_json)
    else:
        flights = lander.import_episodes(table, **given)
        digits = len(str(len(flights)))
        paths = [output.with_stem(f"{output.stem}-{n + 1:0{digits}}") for n in range(len(flights))]
        pairs = zip(flights, paths, strict=True)
        result = {"flights": [_said(f, write_as_new(path, f.save), as_json) for f, path in pairs]}
    if as_json:
        console.say_json(result)


def _said(flight: "Flight", path: Path, as_json: bool) -> dict[str, Any]:
    """Print a stored flight, unless JSON is wanted. Returns what that would hold."""
    from lander_cli.flight.origin import notes_of

    if not as_json:
        for note in notes_of(flight.origin):
            console.say(note)
        say_flight(flight, path=path)
    return flight.summary() | {"path": str(path), "origin": flight.origin.summary()}


def _pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            example = "altitude=3" if option == "--map" else "altitude=0.3048"
            raise LanderError(
                f"{quoted(text)} is not COLUMN=VALUE", option, f"Write it as {example}."
            )
        if name.lower() in pairs:
            raise LanderError(f"names {name} twice", option, "Keep one.")
        pairs[name.lower()] = value
    return pairs


def _numbers(option: str, texts: list[str] | None) -> dict[str, float]:
    numbers = {}
    for name, text in _pairs(option, texts).items():
        above, _, below = text.partition("/")
        try:
            numbers[name] = float(above) / float(below or 1)
        except (ValueError, ZeroDivisionError):
            remedy = "Give a number such as -0.3048, or a fraction such as 1/60."
            raise LanderError(f"{name} cannot be {quoted(text)}", option, remedy) from None
    return numbers
