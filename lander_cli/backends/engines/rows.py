"""Reads and checks the rows of one of an engine's flights."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, NoReturn

from pydantic_core import from_json

from lander_cli.backends.engines.channel import Channel
from lander_cli.backends.engines.columns import numbers, rounded_among, undeclared
from lander_cli.backends.engines.greeting import (
    MAX_DECLARED,
    MAX_TEXT,
    RESERVED,
    ROW_WORDS,
    Greeting,
)
from lander_cli.backends.engines.program import EngineError, Program
from lander_cli.errors import quoted
from lander_cli.flight.cells import EMPTY, LARGEST, flattened
from lander_cli.flight.engine_kind import ALWAYS, MAX_GROUND_POINTS, is_ground
from lander_cli.flight.entities import Entities, EntityLog, is_list_of_entities
from lander_cli.flight.metadata import MAX_EVENTS
from lander_cli.flight.validation import MAX_CELLS
from lander_cli.model.schema import Column, Event, Frames
from lander_cli.model.settings import EXACT_INTEGER

_MOST_TEXT = 200_000_000  # characters in a flight
_LESS = "Report only the lists and the fields that matter."


class EngineRows:
    def __init__(self, program: Program, greeting: Greeting, outcomes: Collection[str]) -> None:
        self._program, self._outcomes, self._states = program, outcomes, greeting.states
        self.names = [column.name for column in greeting.states]
        self._quote, self._text = program.quote, 0
        self._taken = {*RESERVED, *(column.name for column in greeting.columns)}
        self._columns = len(greeting.columns)
        self._declared, self._pick = set(self.names), itemgetter(*self.names)
        self.values: list[tuple[float, ...]] = []  # one tuple a row, in the order of `names`
        self.events: list[Event] = []
        self.outcome: str | None = None
        self.reason: str | None = None
        self.ground: tuple[tuple[float, float], ...] | None = None
        self.undeclared: dict[str, dict[int, Any]] = {}  # each key's values, by row
        self._entities, self._lists = EntityLog(program.masked), dict[str, list[Any]]()
        self._empty = Counter[str]()  # the rows in which each key is an empty list

    def ask(self, channel: Channel, message: bytes, count: int) -> None:
        """Send a message, and take `count` rows, or fewer if one has an outcome."""
        wanted = len(self.values) + count
        while len(self.values) < wanted and not self.outcome:
            try:
                lines = channel.exchange(message)
            except EngineError as error:
                raise self._error(error.cause, error.remedy) from None
            for line in lines:
                if len(self.values) < wanted and not self.outcome:
                    self.take(line)
                else:
                    remedy = "Print one row for each value of a step, and none after an outcome."
                    raise self._error(f"printed the extra line {self._quote(line)}", remedy)
            message = b""
        if wanted > (most := MAX_CELLS // 10 // (self._columns + len(self.undeclared))):
            raise self._error(f"is over the limit of {most:,} rows", "Lower sim.max_time.")

    def record(
        self,
        columns: Sequence[Column],
        frames: Frames,
        more: Mapping[str, dict[int, Any]] | None = None,
    ) -> tuple[tuple[Column, ...], Frames, Entities]:
        """Complete the declared columns: with large integers unrounded, and undeclared keys."""
        extras = {**self.undeclared, **(more or {})}
        try:
            entities = self._entities.so_far(
                [name for name, rows in self._empty.items() if rows == len(extras[name])]
            )
        except ValueError as error:
            raise self._error(str(error), _LESS) from None
        found = {column.name: (column, frames[column.name]) for column in columns}
        for at, column in enumerate(self._states):
            if column.name not in ALWAYS and abs(frames[column.name]).max() >= EXACT_INTEGER:
                found[column.name] = numbers(column, values := [row[at] for row in self.values])
                if found[column.name][0].dtype == "float64" and (lost := rounded_among(values)):
                    extras[f"{column.name}.exact"] = lost
        for name in extras.keys() & entities.index.lists:  # an empty list has no entities
            if others := {row: cell for row, cell in extras.pop(name).items() if cell != EMPTY}:
                extras[f"{name}.other"] = others
        for name in sorted(extras):
            column, array = undeclared(name, extras[name], len(self.values))
            found[name] = (
                column._replace(labels=tuple(map(self._program.masked, column.labels))),
                array,
            )
        return tuple(c for c, _ in found.values()), {k: v for k, (_, v) in found.items()}, entities

    def take(self, line: bytes, row: Any = None) -> None:
        """Take one row: a line, or what has been parsed from it."""
        try:
            row = row or from_json(line)
            values = self._pick(row)
            sound = -LARGEST < sum(map(abs, values)) < LARGEST
        except (ValueError, TypeError, LookupError, OverflowError):
            sound = False
        if not sound:
            self._refuse(line)
        if not (self.values[-1][0] <= values[0] if self.values else values[0] == 0):
            remedy = (
                "Start each flight at t = 0, and count up. Print no row that was not asked for."
            )
            raise self._error(f"printed {self._quote(line)}, whose t is out of order", remedy)
        if len(row) > len(values):
            self._take_words(row, values, line)
        try:
            self._entities.add(self._lists)
        except ValueError as error:
            raise self._error(str(error), _LESS) from None
        self._lists = {}
        self.values.append(values)

    def _take_words(self, row: dict[str, Any], values: tuple[float, ...], line: bytes) -> None:
        """Take what a row holds besides its columns."""

        def refuse(key: str, remedy: str) -> EngineError:
            said = f"printed {self._quote(line)}" if line else f"reported {quoted(row[key])}"
            return self._error(
                f"{said}, whose {key} is not valid" if line else f"{said} as its {key}", remedy
            )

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
        read = ("event", "outcome", "terrain", "reason" if outcome else None)
        for key, value in row.items():
            if key not in read and key not in self._declared:
                self._keep(key, value, line)

    def _keep(self, key: str, value: Any, line: bytes) -> None:
        """Keep what the greeting did not declare. A name that is taken gets a prefix."""
        key = f"{self._program.noun}.{key}" if key in self._taken else key
        if type(value) is dict and value:
            for inner, each in value.items():
                self._keep(f"{key}.{inner}", each, line)
            return
        if is_list_of_entities(value) and _is_word(key) and key not in self._lists:
            self._lists[key] = value
            return
        if value == []:
            self._empty[key] += 1
        for name, cell in flattened(key, value):
            cells = self.undeclared.setdefault(name, {})
            self._text += len(cell) if isinstance(cell, str) else 0
            if len(self.values) in cells or name in self._taken or not _is_word(name):
                cause = f"has the key {quoted(name)} twice, or it is empty or too long"
                remedy = f"Give each value a name of its own, of up to {MAX_TEXT} characters."
                raise self._error(f"printed {self._quote(line)}, which {cause}", remedy)
            if (
                self._columns + len(self.undeclared) > MAX_DECLARED + len(ALWAYS)
                or self._text > _MOST_TEXT
            ):
                cause = f"is over the limit of {MAX_DECLARED} keys, or {_MOST_TEXT:,} characters"
                raise self._error(f"{cause}, in a flight", "Print less in each row.")
            cells[len(self.values)] = cell

    def _refuse(self, line: bytes) -> NoReturn:
        try:
            row = from_json(line)
        except ValueError:
            row = None
        cause, remedy = "is not a JSON object", "Print banners and logs on stderr."
        for name in self.names if isinstance(row, dict) else ():
            cause, remedy = f"has no {name}", "Print every declared column in every row."
            if name in row:
                cause, remedy = f"has {name} = {quoted(row[name])}", "Give a finite number."
            if not isinstance(row.get(name), int | float) or not abs(row[name]) < LARGEST / 1000:
                break
        raise self._error(f"printed {self._quote(line)}, which {cause}", remedy)

    def _error(self, cause: str, remedy: str) -> EngineError:
        return self._program.error(f"at frame {len(self.values)}, {cause}", remedy)


def _is_word(text: Any) -> bool:
    return isinstance(text, str) and 0 < len(text) <= MAX_TEXT
