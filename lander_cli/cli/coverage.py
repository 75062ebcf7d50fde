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
    game: options.Game = None,
    watch: options.Watch = None,
    only: options.Only = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """List what stored flights exercise, and what they never do. With --game, its lines too."""
    with console.progress("Reading") as advance:
        found = lander.coverage(
            paths, game=game, watch=watch, only=only, jobs=jobs, progress=advance
        )
    unrun = {name: lines for name, lines in (found.source or {}).items() if lines}
    if as_json:
        console.say_json(found.summary())
    else:
        for title, items in (("covered", found.covered), ("missing", found.missing)):
            if items:
                console.say(console.good_or_bad(f"{title}:", title == "covered"))
                console.say_table((item.kind, item.name, item.detail) for item in items)
        if unrun:
            console.say(console.good_or_bad("lines that no flight runs:", False))
            console.say_table((name, _spans(lines)) for name, lines in unrun.items())
        totals = f"{len(found.covered)} covered, {len(found.missing)} missing"
        skipped = f"; skipped {counted(len(found.skipped), 'sweep table')}" * bool(found.skipped)
        console.say(f"{counted(found.flights, 'flight')}: {totals}{skipped}")
        if any(item.kind != "game" for item in found.missing):
            console.say("`lander sweep MISSION --vary ... --keep-corpus DIR` looks for the rest.")
    raise typer.Exit(1 if strict and (found.missing or unrun) else 0)


def _spans(lines: tuple[int, ...]) -> str:
    there = set(lines)
    firsts = [line for line in lines if line - 1 not in there]
    lasts = [line for line in lines if line + 1 not in there]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
