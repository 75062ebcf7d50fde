"""`lander review`."""

from contextlib import ExitStack

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.project import Project
from lander_cli.cli.verdicts import conclude

EXAMPLE = "lander review flights --game index.html --since main"


def command(
    paths: options.Paths,
    overrides: options.Set = None,
    config: options.Config = None,
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    ignore: options.Ignore = None,
    refly: options.Refly = None,
    engine: options.Engine = None,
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
    port: options.Port = 0,
    no_open: options.NoOpen = False,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Verify, and then watch and accept each change in a browser on this machine."""
    project = Project()
    timeout = project.engine(engine, None, engine_timeout, game)["engine_timeout"]

    def on_ready(address: str) -> None:
        bar.close()
        console.say(address, aside=as_json)
        console.say("Review at that address. Ctrl-C ends this, and says what is left.", aside=True)

    with ExitStack() as bar:
        advance = bar.enter_context(console.progress("Verifying"))
        report = lander.review(
            paths,
            overrides=overrides,
            config=config,
            **project.tolerance(atol, rtol, ignore),
            refly=project.refly(refly),
            engine=engine,
            engine_timeout=timeout,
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
            port=port,
            open_browser=not no_open,
            on_ready=on_ready,
            progress=advance,
        )
    conclude(report, as_json, everything)
