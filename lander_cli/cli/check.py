"""`lander check`."""

from lander_cli.cli import console, options
from lander_cli.cli.verdicts import conclude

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
    from lander_cli.gate.check import check

    with console.progress("Checking") as advance:
        report = options.call(check, options.with_defaults(locals()), paths, progress=advance)
    conclude(report, as_json, everything, junit=junit, markdown=markdown, html=html)
