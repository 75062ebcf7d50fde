"""`lander accept`."""

from pathlib import Path
from typing import Annotated

from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.verdicts import conclude

EXAMPLE = "lander accept replays --dry-run"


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
    summary: Annotated[Path | None, option("FILE", "Keep a line of text for each flight.")] = None,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Rewrite the flights that differ today, and write those that a folder's missions lack."""
    from lander_cli.gate.accept import accept

    with console.progress("Accepting") as advance, console.stdout_kept_clean():
        report = options.call(accept, options.with_defaults(locals()), paths, progress=advance)
    conclude(report, as_json, everything)
