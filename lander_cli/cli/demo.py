"""`lander demo`."""

import os
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lander_cli.cli import console, options
from lander_cli.cli.summary import say_flight
from lander_cli.errors import LanderError
from lander_cli.text import command_line

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight

EXAMPLE = "lander demo"


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to put the flight and its videos.")
    ] = Path("lander-demo"),
    as_json: options.Json = False,
) -> None:
    """Fly a built-in mission, store, check and replay it, and film it."""
    import lander_cli as lander
    from lander_cli.files import unused_path, write_as_new

    flight = lander.run("apollo11")
    stored, gif, mp4 = _outputs(folder, flight)
    videos = {"gif": gif, "mp4": mp4}
    flight.save(stored)
    passed = lander.check(stored).passed
    identical = lander.replay(stored).hash == flight.hash
    for kind, video in videos.items():
        with console.progress(f"Rendering {video.suffix}") as advance:
            videos[kind] = write_as_new(video, partial(lander.render, flight, progress=advance))

    say_flight(flight, as_json, path=stored, **videos)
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
                (
                    "render",
                    stored,
                    "-o",
                    unused_path(Path("slow.mp4")),
                    "--start",
                    -3,
                    "--slowmo",
                    4,
                    "slow motion",
                ),
                ("check", stored, "--set", "limits.max_vertical_speed=0.5", "a stricter judge"),
                ("verify", stored, "--set", "physics.gravity=1.63", "what would this change?"),
                ("new", unused_path(Path("mine.toml")), "a mission of your own"),
            )
        )
    if not (passed and identical):
        raise typer.Exit(1)


def _outputs(folder: Path, flight: "Flight") -> list[Path]:
    """Name the three files: those of an earlier demo, or else new ones."""
    from lander_cli.flight.reader import load

    for copy in count(1):
        stem = f"apollo11-{copy}" if copy > 1 else "apollo11"
        paths = [folder / f"{stem}.{suffix}" for suffix in ("parquet", "gif", "mp4")]
        if not any(map(os.path.lexists, paths)):
            break
        with suppress(LanderError):
            old = load(paths[0])
            if (old.hash, old.origin, old.mission) == (flight.hash, flight.origin, flight.mission):
                break
    return paths
