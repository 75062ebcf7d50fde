"""The seam through which a kind makes a whole flight of another program's log."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from lander_cli.model.schema import Column, Event, Frames
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.tables.options import Answer, typed
from lander_cli.tables.times import since
from lander_cli.telemetry.loggers import Logger
from lander_cli.telemetry.reading import Doubt, Reading
from lander_cli.telemetry.reports import Report


class Source(Protocol):
    """A log's table, which puts its rows into the user's terms."""

    def where(self, row: int | None) -> str:
        """Return the file, and the line of a row."""

    def moment(self, row: int) -> str:
        """Return a row's time as the table writes it."""

    def choosing(self, first: int, last: int) -> str:
        """Return the options that import these rows alone."""

    def key(self, name: str) -> str:
        """Return how an option names one of this table's columns."""


@dataclass(frozen=True)
class Log:
    """What a table holds, in our units. `t` increases from 0, and NaN marks a gap."""

    columns: Mapping[str, Floats]
    signals: Mapping[Column, Floats]  # the columns that are kept as they are
    source: Source
    rows: Integers  # for each of the log's rows, the source's
    zero: float = 0.0  # the time of the first row, on a clock that all tables share
    end: float | None = None  # the time of contact, if the user has stated it
    seams: Sequence[int] = ()  # the rows on which the table says that another episode begins
    starts: Mapping[str, float] = field(default_factory=dict)  # of positions that the table lacks
    anchored: Mapping[str, float] = field(default_factory=dict)  # the offsets that the user stated
    logger: Logger | None = None
    doubts: Sequence[Doubt] = ()
    implied: Answer = field(default_factory=dict)  # what every answer about it must also say
    smoothed: bool = False  # the height's header says so
    jolts: Sequence[int] = ()  # the source's rows on which an acceleration spikes
    reports: Sequence[Report] = ()  # of the whole source
    notes: Sequence[str] = ()  # on what screening has left out
    has_mission: bool = False  # else the mission is the default one, to be fitted to the log
    merged: bool = False  # of several tables, so that positions and speeds have their own rows
    raw: bool = False  # every reading is to be taken as it is

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, row: int | None = None) -> str:
        return self.source.where(None if row is None else int(self.rows[min(row, len(self) - 1)]))

    def written(self, row: int) -> str:
        """Return a row's time as a user would type it."""
        return typed(self.moment(row))

    def moment(self, row: int) -> str:
        return self.source.moment(int(self.rows[row]))

    def choosing(self, start: int, stop: int) -> str:
        return self.source.choosing(int(self.rows[start]), int(self.rows[stop - 1]))

    def part(self, start: int, stop: int) -> "Log":
        """Return some of the rows, with `t` counting from the first of them."""
        t = self.columns["t"]
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        return replace(
            self,
            columns=columns | {"t": since(t[start:stop], t[start])},
            signals={column: values[start:stop] for column, values in self.signals.items()},
            rows=self.rows[start:stop],
            zero=self.zero + float(t[start]),
            end=None if self.end is None else self.end - float(t[start]),
            seams=[row - start for row in self.seams if start < row < stop],
        )

    @property
    def height(self) -> str:
        """The column that is nearest to a height above the ground, though both may be missing."""
        return "altitude" if "altitude" in self.columns else "y"

    @property
    def may_hover(self) -> bool:
        return self.logger is None or self.logger.hovers

    @property
    def has_stated_ground(self) -> bool:
        return "y" in self.anchored or "altitude" in self.anchored

    @property
    def own_reports(self) -> list[Report]:
        """The messages of a touchdown that concern these rows. One may follow a stated one."""
        first, last = int(self.rows.min()), int(self.rows.max())
        if self.end is not None:
            rows = (each.row for each in self.reports if each.row and each.speed)
            last = max(last, min((row for row in rows if row > first), default=0))
        return [each for each in self.reports if each.row is None or first <= each.row <= last]

    def get(self, name: str, usual: float = np.nan) -> Floats:
        return self.columns[name] if name in self.columns else np.full(len(self), usual)

    def known(self, name: str) -> Integers:
        """Return the rows on which a column has data."""
        return np.flatnonzero(~np.isnan(self.columns[name]))


class Completed(NamedTuple):
    mission: Mission
    frames: Frames
    derived: Sequence[str]  # the columns that were worked out from others
    notes: Sequence[str]  # all that was derived, assumed or left out, in words
    uncertainty: Mapping[str, float] = {}  # of the estimated columns, at touchdown
    # How far each could be off if the noise hid a last change of thrust.
    worst_case: Mapping[str, float] = {}
    outcome: Any = None  # the log's own, if it stands
    events: tuple[Event, ...] | None = None  # unless they follow from the frames
    reason: Any = None  # for a crash that the log shows, but does not report


@dataclass(eq=False)
class LogError(Exception):
    """A log that makes no flight. The importer adds the file, and the line of `row`."""

    cause: str
    remedy: str
    row: int | None = None


class Telemetry(NamedTuple):
    aliases: Mapping[str, Sequence[str]]  # what other programs call each column
    positions: tuple[str, ...]  # the columns that can be summed from speeds, from an offset
    fitted: tuple[str, ...]  # the mission's keys that follow from a log that has no mission
    complete: Callable[[Any, Log], Completed]
    witnesses: tuple[Column, ...] = ()  # columns that are read, but that no flight has
    # Settles the columns that their headers alone do not, given any logger that the user named.
    choose_columns: Callable[[Reading, str | None], None] | None = None
    # Removes a sensor's spikes and finds more seams. Returns the log and what to warn of, by time.
    screen: Callable[[Log], tuple[Log, list[tuple[float, str]]]] = lambda log: (log, [])
    # The rows of one episode on which the craft takes off again after a landing.
    relaunches: Callable[[Log], Sequence[int]] = lambda _: ()
    derive_controls: Callable[[Completed], Completed] | None = None
