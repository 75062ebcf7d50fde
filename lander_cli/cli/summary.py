"""A flight's verdict, as `run`, `replay`, `show` and `demo` print it."""

from pathlib import Path
from typing import TYPE_CHECKING

from lander_cli.cli.console import good_or_bad, say, say_json, say_table
from lander_cli.text import counted, number

if TYPE_CHECKING:
    from lander_cli.flight.model import Flight


def say_flight(flight: "Flight", as_json: bool = False, **written: Path | None) -> None:
    """Print a flight's verdict. `written` gives each file that was written, by its JSON key."""
    from lander_cli.flight.uncertainty import is_only_likely
    from lander_cli.model.verdict import RuleCheck

    files = {key: str(path) for key, path in written.items() if path}
    if as_json:
        say_json(flight.summary() | files)
        return
    reasons = f" ({', '.join(flight.reasons)})" if flight.reasons else ""
    reasons += " (uncertain)" * is_only_likely(flight.verdict)
    expect = flight.mission.expect
    expected = "" if expect == type(flight.mission).model_fields["expect"].default else expect
    frames = len(flight.outline["t"])
    say(
        f"{flight.name}: ",
        good_or_bad(flight.outcome, flight.passed),
        f"{reasons} after {number(flight.duration, 's')}, {counted(frames, 'frame')}",
        f" in {counted(len(flight), 'row')}" if len(flight) != frames else "",
        f"; {expected} is expected" if expected else "",
    )
    if flight.touchdown:
        values = [
            f"{name.replace('_', ' ')} {number(value, flight.kind.unit_of(name))}"
            for name, value in flight.touchdown.items()
            if value is not None and name != "t"
        ]
        say("  touchdown: ", ", ".join(values))
    if rest := flight.rest:
        places = (
            f"{name} {number(value, flight.kind.unit_of(name))}" for name, value in rest.items()
        )
        say("  at rest: ", ", ".join(places))
    say_table(
        [
            good_or_bad({True: "ok", False: "BROKEN", None: "not judged"}[c.passed], c.passed),
            c.name,
            number(c.value, c.unit),
            c.limit if isinstance(c, RuleCheck) else f"limit {number(c.limit, c.unit)}",
            ("" if c.margin is None else f"margin {number(c.margin, c.unit)}")
            + (f" at {number(c.t, 's')}" if isinstance(c, RuleCheck) and c.t is not None else ""),
        ]
        for c in flight.checks
    )
    if flight.mission.score is not None:
        say("  score ", number(flight.score))
    say("  hash ", flight.hash)
    for path in files.values():
        say("wrote ", path)
