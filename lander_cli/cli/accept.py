"""`lander accept`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.verdicts import conclude
from lander_cli.text import counted

if TYPE_CHECKING:
    from lander_cli.reports.report import Report
    from lander_cli.reports.results import Result

EXAMPLE = "lander accept replays --dry-run"
_MOST_EDITS = 10


def command(
    paths: options.Paths,
    overrides: options.Set = None,
    config: options.Config = None,
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    ignore: options.Ignore = None,
    allow_flips: Annotated[
        bool, option(None, "Also rewrite flights whose outcome changes.", "--allow-flips")
    ] = False,
    dry_run: Annotated[bool, option(None, "Only say what would be done.", "--dry-run")] = False,
    pilot_timeout: options.PilotTimeout = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    game: options.Game = None,
    watch: options.Watch = None,
    summary: Annotated[Path | None, option("FILE", "Keep a line of text for each flight.")] = None,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Rewrite the flights that differ today, and write those that a folder's missions lack.

    --set and --config are written into the mission file beside each flight that is rewritten.
    """
    project = Project()
    with console.progress("Accepting") as advance, console.stdout_kept_clean():
        report = lander.accept(
            paths,
            overrides=overrides,
            config=config,
            **project.tolerance(atol, rtol, ignore),
            allow_flips=allow_flips,
            dry_run=dry_run,
            **project.engine(engine, engine_protocol, engine_timeout, game),
            game=game,
            watch=watch,
            pilot_timeout=pilot_timeout,
            summary=summary,
            only=only,
            shard=shard,
            jobs=project.jobs(jobs),
            progress=advance,
        )
    _say_edits(report, everything, as_json)
    conclude(report, as_json, everything)


def _say_edits(report: "Report[Result]", everything: bool, as_json: bool) -> None:
    from lander_cli.gate.accept import Edited

    files = sorted(str(result.other) for result in report.results if isinstance(result, Edited))
    shown = files if everything else files[:_MOST_EDITS]
    for file in shown:
        console.say("would edit " if report.request.dry_run else "edited ", file, aside=as_json)
    if len(shown) < len(files):
        rest = counted(len(files) - len(shown), "more mission file")
        console.say(f"and {rest}; --all prints them", aside=as_json)
