"""`lander coverage`."""

from typing import Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.text import counted

EXAMPLE = "lander coverage flights"


def command(
    paths: options.Paths,
    strict: Annotated[bool, option(None, "Exit 1 if anything is missing.", "--strict")] = False,
    only: options.Only = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """List what stored flights exercise, and what they never do. It never simulates."""
    with console.progress("Reading") as advance:
        found = lander.coverage(paths, only=only, jobs=jobs, progress=advance)
    if as_json:
        console.say_json(found.summary())
    else:
        for title, items in (("covered", found.covered), ("missing", found.missing)):
            if items:
                console.say(console.good_or_bad(f"{title}:", title == "covered"))
                console.say_table((item.kind, item.name, item.detail) for item in items)
        totals = f"{len(found.covered)} covered, {len(found.missing)} missing"
        skipped = f"; skipped {counted(len(found.skipped), 'sweep table')}" * bool(found.skipped)
        console.say(f"{counted(found.flights, 'flight')}: {totals}{skipped}")
        if found.missing:
            console.say("`lander sweep MISSION --vary ... --keep-corpus DIR` looks for the rest.")
    raise typer.Exit(1 if strict and found.missing else 0)
