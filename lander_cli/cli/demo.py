"""`lander demo`."""

from pathlib import Path
from typing import Annotated

import typer

from lander_cli.cli import console, options
from lander_cli.cli.summary import say_flight
from lander_cli.text import command_line

EXAMPLE = "lander demo"


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to put the flight and its videos.")
    ] = Path("lander-demo"),
    as_json: options.Json = False,
) -> None:
    """Fly a built-in mission, store, check and replay it, and film it."""
    import lander_cli as lander

    stored, gif, mp4 = (folder / f"apollo11.{suffix}" for suffix in ("parquet", "gif", "mp4"))
    flight = lander.run("apollo11")
    flight.save(stored)
    passed = lander.check(stored).passed
    identical = lander.replay(stored).hash == flight.hash
    for video in (gif, mp4):
        with console.progress(f"Rendering {video.suffix}") as advance:
            lander.render(flight, video, progress=advance)

    say_flight(flight, as_json, path=stored, gif=gif, mp4=mp4)
    if not as_json:
        console.say("check: ", console.good_or_bad("passed" if passed else "failed", passed))
        console.say(
            "replay: ", console.good_or_bad("identical" if identical else "differs", identical)
        )
        console.say()
        console.say("Try next:")
        console.say_table(
            [command_line(*words), f"# {purpose}"]
            for *words, purpose in (
                ("render", stored, "-o", "slow.mp4", "--start", -3, "--slowmo", 4, "slow motion"),
                ("check", stored, "--set", "limits.max_vertical_speed=0.5", "a stricter judge"),
                ("verify", stored, "--set", "physics.gravity=1.63", "what would this change?"),
                ("new", "mine.toml", "a mission of your own"),
            )
        )
    if not (passed and identical):
        raise typer.Exit(1)
