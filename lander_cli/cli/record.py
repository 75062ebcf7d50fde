"""`lander record`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lander_cli as lander
from lander_cli.cli import console, options
from lander_cli.cli.options import option
from lander_cli.cli.project import Project
from lander_cli.cli.summary import say_flight

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight

EXAMPLE = "lander record index.html -o flights/first.parquet"


def command(
    game: Annotated[
        Path, typer.Argument(metavar="GAME", help="An .html file, or a .py file that uses pygame.")
    ],
    output: Annotated[
        Path | None, option("F.parquet", "The first attempt; then F-2, F-3...", "--output", "-o")
    ] = None,
    watch: options.Watch = None,
    inputs: Annotated[
        Path | None, option("KEYLOG", "Let this key log play instead, with no window.")
    ] = None,
    overrides: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    engine_timeout: options.EngineTimeout = None,
    port: options.Port = 0,
    no_open: options.NoOpen = False,
    as_json: options.Json = False,
) -> None:
    """Play your real game. Each attempt is saved under a new name, and then replayed.

    It exits 1 if the game does not repeat one.
    """

    from lander_cli.reports.lawfulness import law_in_words

    def on_ready(address: str) -> None:
        console.say(address, aside=as_json)
        console.say("Play at that address. Close the tab, or press Ctrl-C, to end.", aside=True)

    def on_saved(flight: "Flight", path: Path) -> None:
        if not as_json:
            say_flight(flight, path=path)

    recorded = lander.record(
        game,
        output,
        watch=watch,
        inputs=inputs,
        overrides=overrides,
        config=config,
        seed=seed,
        engine_timeout=Project().engine(None, None, engine_timeout, game)["engine_timeout"],
        port=port,
        open_browser=not no_open,
        on_ready=on_ready,
        on_saved=on_saved,
    )
    passed = all(each.repeats for each in recorded)
    if as_json:
        results = [
            each.flight.summary()
            | {"path": str(each.path), "repeats": each.repeats, "detail": each.detail}
            | {"law": {"fits": each.law.fits, **asdict(each.law), "detail": law_in_words(each.law)}}
            for each in recorded
        ]
        console.say_json({"passed": passed, "results": results})
    for each in () if as_json else recorded:
        words = {
            True: "replays identically",
            False: "is kept, but is no baseline",
            None: "was not replayed",
        }
        console.say(
            f"{each.path} ",
            console.good_or_bad(words[each.repeats], each.repeats),
            f": {each.detail}" * bool(each.detail),
        )
    if recorded and not as_json:  # one attempt may be too short or too plain to show the law
        best = max(recorded, key=lambda each: (each.law.insight, len(each.flight)))
        console.say(law_in_words(best.law))
    if not (recorded or as_json):
        console.say("nothing was played")
    if False in (each.repeats for each in recorded) and not as_json:
        console.say("`lander accept --game` stores the replay in its place, if that repeats.")
    if not passed:
        raise typer.Exit(1)
