"""`lander sweep`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypedDict

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.summary import say_flight
from lander_cli.cli.sweep_summary import say_sweep
from lander_cli.errors import LanderError
from lander_cli.text import command_line, counted

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Case, Sweep

EXAMPLE = "lander sweep apollo11 -n 100000 --vary 'start.vx=uniform(-10,10)' --plot sweep.png"


class _CaseKeywords(TypedDict):
    """What decides each case, whether it is flown alone or in the sweep."""

    cases: Path | None
    vary: list[str] | None
    sample_seed: int
    inputs: Path | None
    pilot: str | None
    pilot_timeout: float | None
    overrides: list[str] | None
    config: Path | None
    seed: int | None
    blind: bool


def command(
    mission: options.Mission,
    n: Annotated[
        int | None,
        option("N", "Cases, or draws for each row. Default: each point of the grids.", "-n"),
    ] = None,
    table: Annotated[
        str | None, option("TABLE", "One case a row, with mission keys as headers.", "--cases")
    ] = None,
    vary: options.Vary = None,
    sample_seed: options.SampleSeed = 0,
    output: Annotated[
        Path | None, option("F.parquet", "A row a case; or the --case's flight.", "--output", "-o")
    ] = None,
    case: Annotated[int | None, option("K", "Fly just this case, from 0.")] = None,
    min_success: Annotated[
        float | None,
        option("RATE", "Exit 1 unless the success rate is shown to be this high, 0 to 1."),
    ] = None,
    max_invalid: Annotated[
        float | None, option("SHARE", "Allow this share of invalid cases, 0 to 1; exit 1 above it.")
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
    worst: Annotated[int, option("N", "How many of the worst and best cases to list.")] = 5,
    plot: Annotated[Path | None, option("OUT", "Chart the dispersion and the envelope.")] = None,
    video: Annotated[Path | None, option("OUT", "Film up to 200 cases as one cloud.")] = None,
    inputs: options.Inputs = None,
    pilot: options.Pilot = None,
    pilot_timeout: options.PilotTimeout = None,
    pilot_errors: Annotated[
        str, option("stop|fail", "Whether a pilot's error ends the sweep, or fails its case.")
    ] = "stop",
    blind: Annotated[
        bool, option(None, "Hide the faults and the drawn values from the pilot.", "--blind")
    ] = False,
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
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fly many variations of a mission, and say how often it succeeds and why it fails."""
    from lander_cli.files import check_outputs, check_parquet_name, suffix_of
    from lander_cli.missions.loader import Recipe
    from lander_cli.missions.overrides import Overrides

    if table and table.isdecimal() and n is None:  # as `rank` takes it
        n, table = int(table), None
    file = None if table is None else Path(table)
    if plot:
        suffix_of(plot, (".png", ".svg"))
    recipe = Recipe.of(mission).changed(Overrides(overrides, config, seed, inputs, pilot))
    check_outputs([output, plot, video], [*recipe.files(), *filter(None, [file])])
    if video:
        from lander_cli.video.sweep_film import check_filmable, film_sweep

        check_filmable(recipe, video)
    check_parquet_name(output)

    on = Project().engine(engine, engine_protocol, engine_timeout)
    cases = _CaseKeywords(
        cases=file,
        vary=vary,
        sample_seed=sample_seed,
        inputs=inputs,
        pilot=pilot,
        pilot_timeout=pilot_timeout,
        overrides=overrides,
        config=config,
        seed=seed,
        blind=blind,
    )
    if case is not None:
        unused = {
            "--against": against,
            "--against-engine": against_engine,
            "--keep-failures": keep_failures,
            "--keep-corpus": keep_corpus,
            "--plot": plot,
            "--video": video,
            "--min-success": min_success,
            "--max-invalid": max_invalid,
        }
        for name in (name for name, value in unused.items() if value is not None):
            raise LanderError("cannot take effect beside --case", name, "Leave it out.")
        with console.stdout_kept_clean():
            flight = lander.sweep_case(mission, case, **cases, **on)
        if output:
            flight.save(output, force=force)
        say_flight(flight, as_json, path=output)
        return

    one_case = _case_arguments(mission, cases, engine)
    try:
        with console.progress("Sweeping") as advance, console.stdout_kept_clean():
            found = lander.sweep(
                mission,
                n,
                **cases,
                **on,
                output=output,
                against=against,
                against_engine=against_engine,
                keep_failures=keep_failures,
                keep_corpus=keep_corpus,
                worst=worst,
                min_success=min_success,
                max_invalid=max_invalid,
                force=force,
                pilot_errors=pilot_errors,
                jobs=jobs,
                scheduler=scheduler,
                progress=advance,
            )
    except LanderError as error:
        if error.case is not None:
            error.remedy += f" To fly that case: {command_line(*one_case, '--case', error.case)}"
        raise
    if plot:
        lander.plot_sweep(found, plot)
    if video:
        with console.progress("Rendering") as advance, console.stdout_kept_clean():
            filmed = film_sweep(
                recipe,
                found.cases,
                video,
                table=file,
                vary=vary,
                sample_seed=sample_seed,
                engine=engine,
                engine_timeout=on["engine_timeout"],
                pilot_timeout=pilot_timeout,
                blind=blind,
                progress=advance,
            )
        video = video if filmed else None
    found = _with_commands(found, one_case)

    written = {"path": output, "plot": plot, "video": video}
    files = {key: str(path) for key, path in written.items() if path}
    if as_json:
        console.say_json(found.summary() | files)
    else:
        say_sweep(found, files.values())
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
    raise typer.Exit(1 if found.passed is False else 0)


def _case_arguments(mission: str, asked: _CaseKeywords, engine: str | None) -> list[str]:
    """Return the words of a command that flies one of this sweep's cases, but for `--case`."""
    from lander_cli.backends.engines.program import is_typed

    given = [("--vary", each) for each in asked["vary"] or ()]
    given += [("--set", each) for each in asked["overrides"] or ()]
    single = {
        "--cases": asked["cases"],
        "--inputs": asked["inputs"],
        "--pilot": asked["pilot"],
        "--pilot-timeout": asked["pilot_timeout"],
        "--config": asked["config"],
        "--seed": asked["seed"],
        "--engine": engine if is_typed(engine) else None,
    }
    given += [(name, str(value)) for name, value in single.items() if value is not None]
    given += [("--sample-seed", str(asked["sample_seed"]))] if asked["sample_seed"] else []
    return [
        "sweep",
        mission,
        *(word for pair in given for word in pair),
        *["--blind"] * asked["blind"],
    ]


def _with_commands(found: "Sweep", arguments: list[str]) -> "Sweep":
    """Add to each listed case the command line that stores it."""

    from lander_cli.files import unused_path

    def commanded(cases: "tuple[Case, ...]") -> "tuple[Case, ...]":
        lines = (
            command_line(
                *arguments, "--case", c.case, "-o", unused_path(Path(f"case-{c.case}.parquet"))
            )
            for c in cases
        )
        return tuple(replace(case, command=line) for case, line in zip(cases, lines, strict=True))

    return replace(found, worst=commanded(found.worst), best=commanded(found.best))
