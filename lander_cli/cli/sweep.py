"""`lander sweep`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.summary import say_flight
from lander_cli.cli.sweep_summary import say_sweep, verdicts_on
from lander_cli.errors import LanderError
from lander_cli.text import command_line, counted

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Sweep

EXAMPLE = "lander sweep apollo11 -n 100000 --vary 'start.vx=uniform(-10,10)' --plot sweep.png"


def command(
    mission: options.Mission,
    n: Annotated[
        int | None, option("N", "Default: each point of the grids.", "--cases", "-n")
    ] = None,
    vary: Annotated[
        list[str] | None,
        option(
            "KEY=DISTRIBUTION",
            "uniform(A,B), normal(MEAN,SD), choice(A,B,...) or grid(A,B,COUNT). Repeatable.",
        ),
    ] = None,
    sample_seed: Annotated[int, option("N", "Draw other cases.")] = 0,
    output: Annotated[
        Path | None, option("F.parquet", "A row a case; or the --case's flight.", "--output", "-o")
    ] = None,
    case: Annotated[int | None, option("K", "Fly just this case, from 0.")] = None,
    min_success: Annotated[
        float | None, option("RATE", "Exit 1 below this success rate, 0 to 1.")
    ] = None,
    max_invalid: Annotated[
        float | None, option("SHARE", "Exit 1 if more of the cases are invalid, 0 to 1.")
    ] = None,
    against: Annotated[
        list[str] | None, option("KEY=VALUE", "Fly each case with this change too. Repeatable.")
    ] = None,
    keep_failures: Annotated[
        Path | None, option("DIR", "Store the worst failures as flights.")
    ] = None,
    keep_corpus: Annotated[
        Path | None, option("DIR", "Add the few cases that fill the gaps in its coverage.")
    ] = None,
    worst: Annotated[int, option("N", "How many cases to list and keep.")] = 5,
    plot: Annotated[Path | None, option("OUT", "Chart the dispersion and the envelope.")] = None,
    inputs: options.Inputs = None,
    pilot: options.Pilot = None,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    against_engine: Annotated[
        str | None, option("COMMAND", "Fly each case on this build of the engine too.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Fly many variations of a mission, and say how often it succeeds and why it fails."""
    from lander_cli.files import check_outputs, check_parquet_name, suffix_of
    from lander_cli.missions.loader import Recipe
    from lander_cli.missions.overrides import Overrides
    from lander_cli.sweeps.api import sweep, sweep_case

    for name, share in ("--min-success", min_success), ("--max-invalid", max_invalid):
        if share is not None and not 0.0 <= share <= 1.0:
            raise LanderError(f"cannot be {share:g}", name, "Give 0 to 1, such as 0.99.")
    if plot:
        suffix_of(plot, (".png", ".svg"))
    recipe = Recipe.of(mission).changed(Overrides(overrides, config, seed, inputs, pilot))
    check_outputs([output, plot], recipe.files())
    check_parquet_name(output)

    asked = options.with_defaults(locals(), engine_only=True)
    if case is not None:
        unused = {
            "--against": against,
            "--against-engine": against_engine,
            "--keep-failures": keep_failures,
            "--keep-corpus": keep_corpus,
            "--plot": plot,
            "--min-success": min_success,
            "--max-invalid": max_invalid,
        }
        for name in (name for name, value in unused.items() if value is not None):
            raise LanderError("cannot take effect beside --case", name, "Leave it out.")
        with console.stdout_kept_clean():
            flight = options.call(sweep_case, asked, mission, case)
        if output:
            flight.save(output)
        say_flight(flight, as_json, path=output)
        return

    with console.progress("Sweeping") as advance, console.stdout_kept_clean():
        found = options.call(sweep, asked, mission, n, progress=advance)
    if plot:
        from lander_cli.reports.sweep_charts import plot_sweep

        plot_sweep(found, plot)
    shared = {"inputs": inputs, "pilot": pilot, "config": config, "seed": seed}
    shared |= {"engine": engine, "engine-protocol": asked["engine_protocol"]}
    given = [("--vary", each) for each in vary or ()] + [("--set", s) for s in overrides or ()]
    given += [(f"--{name}", str(value)) for name, value in shared.items() if value is not None]
    given += [("--sample-seed", str(sample_seed))] if sample_seed else []
    found = _with_commands(found, mission, *(word for pair in given for word in pair))

    verdicts = verdicts_on(found, min_success, max_invalid)
    passed = False if found.engine_faults else all(verdicts.values()) if verdicts else None
    files = {key: str(path) for key, path in (("path", output), ("plot", plot)) if path}
    if as_json:
        console.say_json(found.summary() | {"passed": passed} | files)
    else:
        say_sweep(found, verdicts, files.values())
        for kept in found.corpus:
            console.say(f"kept {kept.path}: {'; '.join(kept.adds) or 'one of a pair'}")
        if keep_corpus and not found.corpus:
            console.say(f"kept nothing: no case adds to the flights in {keep_corpus}")
    if found.engine_faults:
        cause = (
            f"the engine failed on {counted(found.engine_faults, 'flight')}, which count as invalid"
        )
        console.show_error(LanderError(cause, remedy="Fly one alone with --case K."))
        raise typer.Exit(2)
    raise typer.Exit(1 if passed is False else 0)


def _with_commands(found: "Sweep", *arguments: str) -> "Sweep":
    """Add to each of the worst cases the command line that stores it."""

    def line(case: int) -> str:
        return command_line("sweep", *arguments, "--case", case, "-o", f"case-{case}.parquet")

    return replace(found, worst=tuple(replace(c, command=line(c.case)) for c in found.worst))
