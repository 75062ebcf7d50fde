"""An engine's first line, in which it declares its columns and its controls."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.engines.program import UPGRADE, EngineError, Program
from lander_cli.errors import quoted
from lander_cli.flight.cells import flattened
from lander_cli.flight.engine_kind import ALWAYS, DEGREES
from lander_cli.model.schema import BODY, Column

PROTOCOL = 2
MAX_DECLARED, MAX_TEXT = 200, 100  # columns and controls together; characters in a name
ROW_WORDS = ("event", "outcome", "reason", "terrain")
RESERVED = ("frame", BODY, "at", "when", *ROW_WORDS)
_EXAMPLE = '{"protocol": 2, "columns": {"vy": "m/s"}, "controls": {"throttle": [0, 1]}}'


@dataclass(frozen=True)
class Greeting:
    states: tuple[Column, ...]  # what each row holds: t, x, y and the declared columns
    ranges: tuple[tuple[str, float, float], ...]  # of the controls
    rest: dict[str, str] | None = None  # whatever else it held, as JSON

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of its flights."""
        controls = (Column(name, role="control") for name, *_ in self.ranges)
        return Column("frame", dtype="int64"), *self.states, *controls


class NoGreeting(EngineError):
    """An engine waits for its input, and never greets."""


def connect(program: Program) -> tuple[Channel, Greeting]:
    """Start an engine, and read its greeting."""
    channel = Channel(program)
    try:
        # It may be waiting for a whole request, as under protocol 1, or be slow to start behind
        # something that reads ahead, such as Docker. Only the second greets once its input ends.
        if channel.reads_before_speaking():
            channel.end_input()
            try:
                _greeting_in(channel)
            except EngineError as error:
                cause = f"waits for its input instead of greeting, and then {error.cause}"
                raise NoGreeting(cause, program.name, UPGRADE) from None
            channel.kill()
            channel = Channel(program)
        return channel, _greeting_in(channel)
    except BaseException:
        channel.kill()
        raise


def _greeting_in(channel: Channel) -> Greeting:
    line, *more = channel.exchange()

    def refuse(cause: str, remedy: str) -> Exception:
        return channel.program.error(
            f"began with {channel.program.quote(line)}, which {cause}", remedy
        )

    try:
        said = from_json(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        said = None
    if not isinstance(said, dict) or said.get("protocol") != PROTOCOL:
        remedy = f"Print banners and logs on stderr. The first line on stdout is like {_EXAMPLE}."
        raise refuse("is not the greeting of protocol 2", remedy)
    if more:
        raise refuse(f"is followed by {channel.program.quote(more[0])}", "Then wait for a start.")
    units, ranges = said.get("columns", {}), said.get("controls", {})
    if not isinstance(units, dict) or not all(map(_is_short, units.values())):
        raise refuse(
            "does not give each column's unit", 'Write "columns": {"vy": "m/s", "score": ""}.'
        )
    if not (ranges and isinstance(ranges, dict)) or not all(map(_is_range, ranges.values())):
        raise refuse("does not give each control's range", 'Write "controls": {"turn": [-1, 1]}.')
    if len(units) + len(ranges) > MAX_DECLARED:
        raise refuse(f"is over the limit of {MAX_DECLARED} columns and controls", "Declare fewer.")
    rest = {k: v for k, v in said.items() if k not in ("protocol", "columns", "controls")}
    rest = {
        k: channel.program.masked(json.dumps(v))
        for pair in rest.items()
        for k, v in flattened(*pair)
    }
    if len(rest) > MAX_DECLARED:
        raise refuse(f"is over the limit of {MAX_DECLARED} other keys", "Print fewer.")
    units = {"t": "s", "x": "m", "y": "m"} | units
    for name in (*units, *ranges):
        if not (name and _is_short(name)) or name in RESERVED or (name in units and name in ranges):
            remedy = (
                f"Give each a name of its own, and none of {', '.join((*ALWAYS[1:], *RESERVED))}."
            )
            raise refuse(f"cannot declare {quoted(name)}", remedy)
    return Greeting(
        tuple(Column(name, unit, wraps=unit in DEGREES) for name, unit in units.items()),
        tuple((name, float(low), float(high)) for name, (low, high) in ranges.items()),
        rest or None,
    )


def _is_short(text: Any) -> bool:
    return isinstance(text, str) and len(text) <= MAX_TEXT


def _is_range(ends: Any) -> bool:
    numbers = isinstance(ends, list) and [type(end) in (int, float) for end in ends] == [True] * 2
    return numbers and -1e100 < ends[0] <= ends[1] < 1e100
