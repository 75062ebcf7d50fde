"""`lander diff`."""

from pathlib import Path
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.project import Project
from lander_cli.cli.verdicts import Outputs, conclude

EXAMPLE = "lander diff before.parquet after.parquet --atol 1e-6"


def command(
    expected: Annotated[Path, typer.Argument(metavar="A", help="A flight, or a folder of them.")],
    actual: Annotated[Path, typer.Argument(metavar="B", help="What to hold against it.")],
    atol: options.Atol = None,
    rtol: options.Rtol = None,
    ignore: options.Ignore = None,
    only: options.Only = None,
    shard: options.Shard = None,
    jobs: options.Jobs = None,
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Compare two flights, or two folders paired by name. It never simulates."""
    project = Project()
    with console.progress("Comparing") as advance:
        report = lander.diff(
            expected,
            actual,
            **project.tolerance(atol, rtol, ignore),
            only=only,
            shard=shard,
            jobs=project.jobs(jobs),
            progress=advance,
        )
    conclude(report, as_json, everything, Outputs(junit, markdown, html))
