"""`lander replay`."""

from pathlib import Path
from typing import Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.summary import say_flight

EXAMPLE = "lander replay crash.parquet --at 5 --pilot auto -o saved.parquet"


def command(
    path: options.FlightFile,
    output: Annotated[
        Path | None, option("G.parquet", "Store the replay.", "--output", "-o")
    ] = None,
    at: Annotated[float | None, option("SECONDS", "Hand over to --inputs or --pilot then.")] = None,
    inputs: options.Inputs = None,
    pilot: options.Pilot = None,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    pilot_timeout: options.PilotTimeout = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    game: options.Game = None,
    watch: options.Watch = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Simulate a stored flight again, from its own mission and controls."""
    from lander_cli.files import check_outputs, check_parquet_name
    from lander_cli.missions.overrides import Overrides

    stored = lander.load(path)
    changes = Overrides(overrides, config, seed, inputs, pilot)
    check_outputs([output], [path, *changes.files(stored.kind.settings)])
    check_parquet_name(output)
    with console.stdout_kept_clean():
        flight = lander.replay(
            stored,
            at=at,
            inputs=inputs,
            pilot=pilot,
            pilot_timeout=pilot_timeout,
            overrides=overrides,
            config=config,
            seed=seed,
            **Project().engine(engine, engine_protocol, engine_timeout, game),
            game=game,
            watch=watch,
        )
    if output:
        flight.save(output, force=force)
    say_flight(flight, as_json, path=output)
    if not as_json:
        same = flight.hash == stored.hash
        console.say(f"identical to {path}" if same else f"differs from {path} ({stored.outcome})")
