"""`lander replay`."""

from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import console, options
from lander_cli.cli.summary import say_flight

EXAMPLE = "lander replay crash.parquet --at 5 --pilot auto -o saved.parquet"


def command(
    path: options.FlightFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="G.parquet", help="Store the replay.")
    ] = None,
    at: Annotated[
        float | None,
        typer.Option("--at", metavar="SECONDS", help="Hand over to --inputs or --pilot then."),
    ] = None,
    inputs: options.Inputs = None,
    pilot: options.Pilot = None,
    settings: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Simulate a stored flight again, from its own mission and controls."""
    from lander_cli.files import check_outputs, check_parquet_name
    from lander_cli.flight.flying import fly_again
    from lander_cli.flight.parquet import load
    from lander_cli.missions.overrides import Overrides

    stored = load(path)
    overrides = Overrides(settings, config, seed, inputs, pilot)
    check_outputs([output], [path, *overrides.files(stored.kind.settings)])
    check_parquet_name(output)
    with console.stdout_kept_clean():
        flight = fly_again(stored, overrides, at)
    if output:
        flight.save(output)
    say_flight(flight, as_json, path=output)
    if not as_json:
        same = flight.hash == stored.hash
        console.say(f"identical to {path}" if same else f"differs from {path} ({stored.outcome})")
