"""`lander check`."""

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.project import Project
from lander_cli.cli.verdicts import Outputs, conclude

EXAMPLE = "lander check flights --set limits.max_tilt=5"


def command(
    paths: options.Paths,
    overrides: options.Set = None,
    config: options.Config = None,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Judge stored flights against their limits, or others. It never simulates."""
    project = Project()
    with console.progress("Checking") as advance:
        report = lander.check(
            paths,
            overrides=overrides,
            config=config,
            only=only,
            shard=shard,
            jobs=project.jobs(jobs),
            progress=advance,
        )
    conclude(report, as_json, everything, Outputs(junit, markdown, html))
