"""`lander verify`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.verdicts import Outputs, conclude

EXAMPLE = "lander verify flights --set physics.gravity=1.63 --html report.html"


def command(
    paths: options.Paths,
    overrides: options.Set = None,
    config: options.Config = None,
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    ignore: options.Ignore = None,
    refly: options.Refly = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
    game: options.Game = None,
    watch: options.Watch = None,
    since: options.Since = None,
    search: options.Search = None,
    keep_found: options.KeepFound = None,
    strict: options.Strict = False,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    video: Annotated[
        Path | None, option("DIR", "Film each flip into this folder, before beside after.")
    ] = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Compare stored flights with today's physics, and explain what changed. It writes none."""
    project = Project()
    with _head_start(game, watch), console.progress("Verifying") as advance:
        on = project.engine(engine, engine_protocol, engine_timeout, game)
        report = lander.verify(
            paths,
            overrides=overrides,
            config=config,
            **project.tolerance(atol, rtol, ignore),
            refly=project.refly(refly),
            **on,
            game=game,
            watch=watch,
            since=since,
            search=search,
            keep_found=keep_found,
            strict=strict,
            only=only,
            shard=shard,
            jobs=project.jobs(jobs),
            scheduler=scheduler,
            progress=advance,
        )
    conclude(
        report,
        as_json,
        everything,
        Outputs(junit, markdown, html, video, engine, on["engine_timeout"], game, watch),
    )


def _head_start(game: Path | None, watch: Path | None) -> AbstractContextManager[None]:
    if not game:
        return nullcontext()
    from lander_cli.backends.games.launch import head_start

    return head_start(game, watch)
