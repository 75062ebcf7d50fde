"""Reads and checks the rows of one of an engine's flights."""

from collections.abc import Collection
from contextlib import suppress
from operator import itemgetter
from typing import Any

from pydantic_core import from_json

from lander_cli.backends.engines.channel import Channel, as_quote
from lander_cli.backends.engines.greeting import MAX_TEXT, ROW_WORDS, Greeting
from lander_cli.backends.engines.program import EngineError
from lander_cli.errors import quoted
from lander_cli.flight.engine_kind import MAX_GROUND_POINTS, is_ground
from lander_cli.flight.metadata import MAX_EVENTS
from lander_cli.flight.validation import MAX_CELLS
from lander_cli.model.schema import Event

_LARGEST = 1e100  # so that differences cannot overflow
_MOST_UNDECLARED = 8


class EngineRows:
    def __init__(self, channel: Channel, greeting: Greeting, outcomes: Collection[str]) -> None:
        self._channel, self._outcomes = channel, outcomes
        self.names = [column.name for column in greeting.states]
        self._pick = itemgetter(*self.names)
        self._most_rows = MAX_CELLS // 10 // len(greeting.columns)  # they are held as objects
        self.values: list[tuple[float, ...]] = []  # one tuple a row, in the order of `names`
        self.events: list[Event] = []
        self.outcome: str | None = None
        self.reason: str | None = None
        self.ground: tuple[tuple[float, float], ...] | None = None
        self.undeclared: dict[str, None] = {}

    def ask(self, message: bytes, count: int) -> None:
        """Send a message, and take `count` rows, or fewer if one has an outcome."""
        wanted = len(self.values) + count
        while len(self.values) < wanted and not self.outcome:
            try:
                lines = self._channel.exchange(message)
            except EngineError as error:
                raise self._error(error.cause, error.remedy) from None
            for line in lines:
                if len(self.values) < wanted and not self.outcome:
                    self._take(line)
                elif line.strip():
                    remedy = "Print one row for each value of a step, and none after an outcome."
                    raise self._error(f"printed the extra line {as_quote(line)}", remedy)
            message = b""
        if wanted > self._most_rows:
            raise self._error(
                f"is over the limit of {self._most_rows:,} rows", "Lower sim.max_time."
            )

    def _take(self, line: bytes) -> None:
        try:
            row = from_json(line)
            values = self._pick(row)
            sound = -_LARGEST < sum(map(abs, values)) < _LARGEST
        except (ValueError, TypeError, LookupError, OverflowError):
            sound = False
        if not sound:
            return self._refuse(line)
        if not (self.values[-1][0] <= values[0] if self.values else values[0] == 0):
            remedy = (
                "Start each flight at t = 0, and count up. Print no row that was not asked for."
            )
            raise self._error(f"printed {as_quote(line)}, whose t is out of order", remedy)
        if len(row) > len(values):
            self._take_words(row, values, line)
        self.values.append(values)
        return None

    def _take_words(self, row: dict[str, Any], values: tuple[float, ...], line: bytes) -> None:
        """Take what a row holds besides its columns."""

        def refuse(key: str, remedy: str) -> EngineError:
            return self._error(f"printed {as_quote(line)}, whose {key} is not valid", remedy)

        event, outcome, reason, terrain = map(row.get, ROW_WORDS)
        for name in event if isinstance(event, list) else [event] if event else ():
            if not _is_word(name) or len(self.events) == MAX_EVENTS:
                remedy = f"Give a name or an array of names, at most {MAX_EVENTS:,} in a flight."
                raise refuse("event", remedy)
            details = dict(zip(self.names[1:], map(float, values[1:]), strict=True))
            self.events.append(Event(float(values[0]), len(self.values), name, details))
        if outcome:
            if outcome not in self._outcomes or not self.values:
                remedy = (
                    f"Give one of {', '.join(self._outcomes)}, after row 0. Say more in reason."
                )
                raise refuse("outcome", remedy)
            if reason and not _is_word(reason):
                raise refuse("reason", f"Give text of up to {MAX_TEXT} characters.")
            self.outcome, self.reason = outcome, reason or None
        if terrain is not None:
            with suppress(TypeError, ValueError, OverflowError):
                self.ground = tuple((x + 0.0, y + 0.0) for x, y in terrain)
            if self.values or not is_ground(self.ground or ()):
                remedy = f"Give 2 to {MAX_GROUND_POINTS:,} points [x, y] with rising x, in row 0."
                raise refuse("terrain", remedy)
        for key in row:
            if (
                key not in self.names
                and key not in ROW_WORDS
                and len(self.undeclared) < _MOST_UNDECLARED
            ):
                self.undeclared[quoted(key)] = None

    def _refuse(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            row = from_json(line)
        except ValueError:
            row = None
        cause, remedy = "is not a JSON object", "Print banners and logs on stderr."
        for name in self.names if isinstance(row, dict) else ():
            cause, remedy = f"has no {name}", "Print every declared column in every row."
            if name in row:
                cause, remedy = f"has {name} = {quoted(row[name])}", "Give a finite number."
            if not isinstance(row.get(name), int | float) or not abs(row[name]) < _LARGEST / 1000:
                break
        raise self._error(f"printed {as_quote(line)}, which {cause}", remedy)

    def _error(self, cause: str, remedy: str) -> EngineError:
        return self._channel.program.error(f"at frame {len(self.values)}, {cause}", remedy)


def _is_word(text: Any) -> bool:
    return isinstance(text, str) and 0 < len(text) <= MAX_TEXT
