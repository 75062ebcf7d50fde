"""`lander missions`."""

from lander_cli.cli import console, options
from lander_cli.missions.catalogue import builtin_kind, builtin_missions

EXAMPLE = "lander missions"


def command(as_json: options.Json = False) -> None:
    """List the built-in missions."""
    missions = builtin_missions()
    if as_json:
        listed = [{"name": name, "description": text} for name, text in missions.items()]
        console.say_json({"missions": listed})
        return
    console.say_table(((n, builtin_kind(n), text) for n, text in missions.items()), indent="")
    console.say()
    console.say(
        "Fly one with `lander run NAME`, or copy it with `lander new mine.toml --from NAME`."
    )
