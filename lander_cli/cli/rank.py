"""`lander rank`."""

from pathlib import Path
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.text import counted

EXAMPLE = "lander rank apollo11 auto pilots/*.py -n 1000 --vary 'start.vx=normal(0,5)' -o ranks.csv"


def command(
    mission: options.Mission,
    pilots: Annotated[
        list[str],
        typer.Argument(
            metavar="PILOT...", help="auto, apollo, FILE.py:NAME, or FILE.py for its `pilot`."
        ),
    ],
    n: options.Cases = None,
    vary: options.Vary = None,
    sample_seed: options.SampleSeed = 0,
    output: Annotated[Path | None, option("F.csv", "Write the ranking.", "--output", "-o")] = None,
    pilot_timeout: Annotated[
        float, option("SECONDS", "For a pilot's own code in each flight.")
    ] = 10.0,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Fly many pilots on the same cases, blind, and rank them. This is not a sandbox."""
    specs = [spec for pilot in pilots for spec in _expanded(pilot)]
    with console.progress("Ranking") as advance:
        found = lander.rank(
            mission,
            specs,
            n,
            vary=vary,
            sample_seed=sample_seed,
            output=output,
            pilot_timeout=pilot_timeout,
            overrides=overrides,
            config=config,
            seed=seed,
            **Project().engine(engine, engine_protocol, engine_timeout),
            jobs=jobs,
            progress=advance,
        )
    if as_json:
        console.say_json(found.summary() | ({"path": str(output)} if output else {}))
        return
    invalid = f", of which {found.invalid:,} are invalid and not in the rates" * bool(found.invalid)
    console.say(f"{found.name}: {counted(found.cases, 'case')}{invalid}")
    console.say_table(found.rows())
    for each in (each for each in found.ranking if each.error):
        console.say(console.Tinted(each.pilot, "yellow"), f": {each.error}")
    if output:
        console.say(f"wrote {output}")


def _expanded(pilot: str) -> list[str]:
    """Expand wildcards in the file's part, which no shell does before `:NAME`."""
    file, colon, name = pilot.rpartition(":") if ".py:" in pilot else (pilot, "", "")
    return [f"{path}{colon}{name}" for path in options.expand_wildcards([Path(file)])]
