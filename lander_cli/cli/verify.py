"""`lander verify`."""

from pathlib import Path
from typing import Annotated

from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.verdicts import conclude

EXAMPLE = "lander verify flights --set physics.gravity=1.63 --html report.html"


def command(
    paths: options.Paths,
    overrides: options.Set = None,
    config: options.Config = None,
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    ignore: options.Ignore = None,
    refly: Annotated[
        bool | None,
        option(
            None,
            "Let scripts and the autopilot react; pass the same outcome.",
            "--refly/--no-refly",
        ),
    ] = None,
    engine: options.Engine = None,
    engine_protocol: options.EngineProtocol = None,
    engine_timeout: options.EngineTimeout = None,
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
    from lander_cli.gate.verify import verify

    given = options.with_defaults(locals())
    with console.progress("Verifying") as advance:
        report = options.call(verify, given, paths, refly=bool(given["refly"]), progress=advance)
    if video:
        from lander_cli.reports.flip_videos import film_flips

        for path in film_flips(report, video, engine, given["engine_timeout"]):
            console.say(f"wrote {path}", aside=as_json)
    files = {"junit": junit, "markdown": markdown, "html": html}
    conclude(
        report, as_json, everything, engine=engine, engine_timeout=given["engine_timeout"], **files
    )
