"""`lander report`."""

from pathlib import Path
from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import options
from lander_cli.cli.verdicts import Outputs, conclude

EXAMPLE = "lander report shard-1.json shard-2.json --junit junit.xml"


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULT.json...",
            help="What each shard's --json printed.",
            callback=options.expand_wildcards,
        ),
    ],
    junit: options.Junit = None,
    markdown: options.Markdown = None,
    html: options.Html = None,
    everything: options.All = False,
    as_json: options.Json = False,
) -> None:
    """Merge the results of several shards into one report. A missing shard fails it."""
    from lander_cli.files import check_outputs

    check_outputs([junit, markdown, html], paths)
    conclude(lander.merge_reports(paths), as_json, everything, Outputs(junit, markdown, html))
