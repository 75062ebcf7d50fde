"""A reading of a table: the column and the factor that give each of ours."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.tables.arrays import matching
from lander_cli.tables.clock import Clock
from lander_cli.tables.headers import split_header
from lander_cli.tables.numbers import Notation, read_numbers, without_unit
from lander_cli.tables.options import Answer, Question
from lander_cli.tables.sheet import Sheet
from lander_cli.tables.units import factor_of, without_datum
from lander_cli.telemetry.loggers import Logger
from lander_cli.telemetry.reports import Report
from lander_cli.telemetry.series import on_every_row, running_median

_PLAIN = r"^\s*[-+]?[0-9]{1,15}(?:\.[0-9]*)?\s*$"
_NAMES_UNIT = re.compile(r"(?i)sec|^ms$|milli|micro|minute")  # as the whole header of the times
RIVALS = 10  # the most columns that are weighed for one purpose


class Doubt(NamedTuple):
    """A question to ask if the `other` reading would spoil a landing, or find a touchdown."""

    question: Question
    other: Answer


@dataclass
class Reading:
    """Settles a sheet's columns one by one. What the user's options say is never changed."""

    sheet: Sheet
    units: Mapping[str, str]  # of our columns
    frame_rate: float | None  # the mission's, if there is one
    logger: Logger | None = None
    notes: list[str] = field(default_factory=list)
    # The columns whose numbers or words raise each flag.
    flags: dict[str, list[int]] = field(default_factory=dict)
    signals: list[str] = field(default_factory=list)  # the columns to keep, by number
    inferred: set[str] = field(default_factory=set)  # our columns whose unit the evidence gave
    smoothed: bool = False  # as `Log` has it
    jolts: Sequence[int] = ()  # the same
    reports: Sequence[Report] = ()  # the same
    failure: str | None = None  # what the text around the rows says of one
    implied: Answer = field(default_factory=dict)  # as `Log` has it
    doubts: list[Doubt] = field(default_factory=list)  # as `Log` has them

    def __post_init__(self) -> None:
        self.given = self.sheet.options
        self._parsed: dict[int, tuple[Floats, str]] = {}  # as written, with their unit
        self._taken: dict[tuple[str, int, float], Floats] = {}

    def find(self, pattern: str, unit: str = "m") -> list[int]:
        """Return the columns with such a name, but no accelerometer's `X [g]` for a length."""
        found = self.sheet.matching(pattern, unit)[:RIVALS]
        units = (split_header(self.sheet.headers[i], unit).unit for i in found)
        return [
            i
            for i, own in zip(found, units, strict=True)
            if unit != "m" or not factor_of(own, "m/s²")
        ]

    def first(self, pattern: str, unit: str = "m") -> int | None:
        return next(iter(self.find(pattern, unit)), None)

    def take(self, name: str, index: int | None, factor: float = 1.0) -> None:
        if name not in self.given.map:
            self.sheet = self.sheet.taking(name, index)
            if index is not None:
                self.rescale(name, factor)

    def rescale(self, name: str, factor: float) -> None:
        if factor != 1.0 and name not in self.given.scale:
            scale = self.sheet.options.scale
            self.set_options(scale={**scale, name: scale.get(name, 1.0) * factor})

    def set_options(self, **changes: Any) -> None:
        self.sheet = self.sheet.part(0, len(self.sheet))
        self.sheet.options = replace(self.sheet.options, **changes)

    def as_asked(self) -> Sheet:
        """Return the sheet with the user's own options alone."""
        sheet = self.sheet.part(0, len(self.sheet))
        sheet.options = self.given
        return sheet

    def numbers(self, index: int, unit: str = "m") -> Floats:
        """Return a column, converted by any unit that it names, with NaN for each bad cell.

        Such a cell must not make the column lose to a rival. It is reported if the column is used.
        """
        if index not in self._parsed:
            values, own = np.full(len(self.sheet), np.nan), ""
            with suppress(LanderError):
                values, own = self.sheet.as_written(index, required=False)
                if np.isnan(values).all():
                    cells = self.sheet.text(index)
                    plain = matching(cells, _PLAIN)
                    values[plain] = read_numbers(cells.filter(plain), Notation(unit, decimal="."))
            self._parsed[index] = _on_every_row(_without_spikes(values[self.order])), own
        values, own = self._parsed[index]
        return values * float(factor_of(own, unit) or 1)

    def in_file_order(self, index: int, unit: str) -> Floats:
        values = np.empty(len(self.sheet))
        values[self.order] = self.numbers(index, unit)
        return values

    def is_misspelt(self, index: int) -> bool:
        """Whether a column has numbers that cannot be read, so that its evidence is missing."""
        if not np.isnan(self.as_written(index)).all():
            return False
        return bool(matching(self.sheet.text(index), r"\d").any())

    def as_written(self, index: int) -> Floats:
        """Return a column with its spikes, or NaN."""
        with suppress(LanderError):
            return self.sheet.as_written(index, required=False)[0][self.order]
        return np.full(len(self.sheet), np.nan)

    def column(self, name: str) -> Floats:
        """Return one of our columns as it is read so far, or NaN."""
        with suppress(LanderError):
            if name in self.sheet:
                key = name, self.sheet.index(name), self.sheet.options.scale.get(name, 1.0)
                if key not in self._taken:
                    self._taken[key] = _on_every_row(
                        self.sheet.numbers(name, gaps=True)[self.order]
                    )
                return self._taken[key]
        return np.full(len(self.sheet), np.nan)

    def has_unit(self, name: str) -> bool:
        """Whether the table, the logger, the user or the evidence has given a column's unit."""
        if self.logger or name in self.given.scale or name in self.inferred:
            return True
        cells = self.sheet.cells(name)[:1]
        return bool(without_datum(self.sheet.stated_unit(name)) or without_unit(cells, "")[1])

    def names_unit(self, index: int, unit: str = "m") -> bool:
        return bool(without_datum(split_header(self.sheet.headers[index], unit).unit))

    def says(self, index: int, pattern: str) -> bool:
        return bool(re.search(pattern, self.sheet.headers[index]))

    def question(self, cause: str, answers: Sequence[Answer], aside: str = "") -> Question:
        return self.given.question(cause, self.sheet.path, answers, aside=aside)

    def scaling(self, factors: Mapping[str, float]) -> Answer:
        """Return the answer that scales columns further than they are so far."""
        so_far = self.sheet.options.scale
        return {"scale": {n: float(f"{so_far.get(n, 1.0) * f:.6g}") for n, f in factors.items()}}

    def doubt(self, cause: str, other: Answer, taken: Answer, likely: bool = True) -> None:
        """Note another reading than the one taken, unless the user has settled its columns."""
        settled = {*self.given.map, *self.given.scale}
        if not any(name in settled for columns in taken.values() for name in columns):
            answers = [other, taken] if likely else [taken, other]
            self.doubts.append(Doubt(self.question(cause, answers), other))

    def title(self, index: int) -> str:
        return self.sheet.title(index)

    def source(self, index: int) -> str | int:
        """Return what `--map` takes for a column: its header, or its number if that cannot do."""
        header = self.sheet.headers[index]
        typable = header.isprintable() and self.sheet.headers.count(header) == 1
        return header.strip() if typable else index + 1

    @cached_property
    def _clock(self) -> Clock | None:
        """A fault in the times is reported later, when they are read for use."""
        with suppress(LanderError), suppress_warnings():
            whole = self.sheet.part(0, len(self.sheet) - self.sheet.ends_mid_line)
            return Clock(whole, self.frame_rate, gaps=True)
        return None

    @cached_property
    def t(self) -> Floats:
        return self._seconds[self.order]

    @cached_property
    def order(self) -> Integers | slice:
        """The sheet's rows as the evidence has them: by time, if the newest may come first."""
        steps = np.diff(self._seconds)
        backs = np.count_nonzero(steps < 0.0)
        if backs > (0 if self.given.sort else np.count_nonzero(steps > 0.0)):
            return np.argsort(self._seconds, kind="stable")
        return slice(None)

    @cached_property
    def _seconds(self) -> Floats:
        if self._clock is None:
            return np.full(len(self.sheet), np.nan)
        return np.append(self._clock.seconds, [np.nan] * self.sheet.ends_mid_line)

    @cached_property
    def bare_step(self) -> float:
        """The usual step of times that are plain numbers with no unit, or else 0."""
        clock, steps = self._clock, np.diff(self.t)
        if clock is None or clock.column != "t" or not (steps > 0.0).any():
            return 0.0
        named = (
            clock.reader.has_unit
            or self.has_unit("t")
            or _NAMES_UNIT.search(self.sheet.header("t"))
        )
        return 0.0 if named else float(np.median(steps[steps > 0.0]))


def _without_spikes(values: Floats) -> Floats:
    """Empty each cell that lies further from its neighbours than their whole path is long."""
    values = np.where(np.abs(values) < 1e15, values, np.nan)
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) >= 10:
        usual = running_median(values[rows])
        values[rows[np.abs(values[rows] - usual) > np.ptp(usual)]] = np.nan
    return values


def _on_every_row(values: Floats) -> Floats:
    """Fill gaps by the count of rows, since the times may not be known yet."""
    return on_every_row(np.arange(float(len(values))), values)
