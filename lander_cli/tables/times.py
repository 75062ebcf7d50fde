"""Cells as seconds: numbers, clock times, dates, epoch stamps and packed digits."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import TEXT, contains, first, matching, text_array, to_flags, to_numpy
from lander_cli.tables.dates import DAY, microseconds
from lander_cli.tables.numbers import (
    CellError,
    Notation,
    filled_cells,
    read_numbers,
    scaled,
    spread,
)
from lander_cli.tables.packed_times import Packing, as_digits, packing_of, unpacked

_CLOCK = r"^[-+]?[0-9]{1,9}(:[0-5]?[0-9]){0,2}([.,][0-9]+)?$"
_DATED = re.compile(r"(?i).*(?:\d[-/.]\d.*:|[a-z].*:|:.*[a-z]|:.*:.*:)")
_HOUR, _DAY = 3600.0, 86_400.0
_COUNTERS = (_DAY, 7 * _DAY, 2**32 / 1e6)  # seconds of the day, of the GPS week, and of `micros()`
_EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_EPOCH_YEARS = 9.4e8, 4.2e9  # in seconds since 1970: from late 1999 to 2103
_AGES = 1e10  # as seconds, three centuries: such a number is in a smaller unit
_LONGEST_STEP = 60.0  # seconds; longer steps suggest a counter in a smaller unit


def is_clock(cells: pa.Array) -> bool:
    """Whether the times are written with colons, and so carry their own unit."""
    return bool(cells.type == TEXT and contains(cells, ":"))


@dataclass
class TimeReader:
    """Reads a column of times, and afterwards single times that are written in the same way.

    Dates and epoch stamps count from the column's first row, which is `zero` seconds after 1970.
    """

    unit_stated: bool  # by the header or an option, so that the numbers' size tells nothing
    packed: bool = False  # the header says hhmmss
    date_order: str | None = None
    zero: float = 0.0
    has_unit: bool = False  # whether the cells have shown their unit
    doubtful: bool = False  # as large as epoch stamps, but of another age or too far apart
    notes: list[str] = field(default_factory=list)
    _packing: Packing | None = None
    _first_stamp: int | None = None  # in microseconds
    _epoch: tuple[float, int] | None = None  # the first number, and how many make a second
    _rollover: tuple[float, float] | None = None  # the period, and the middle of the times

    def column(self, cells: pa.Array, notation: Notation) -> Floats:
        """Parse a column of times as seconds, with NaN for each empty cell."""
        text, present = cells, np.ones(len(cells), np.bool_)
        if is_clock(cells) or self._may_be_packed(cells):
            text, present = filled_cells(cells, notation.gaps)
        try:
            if len(text) and not is_clock(text) and self._may_be_packed(cells):
                text = text if cells.type == TEXT else as_digits(cells.filter(present))
                if packing := packing_of(text, self.packed):
                    self._packing, text = packing, unpacked(text, packing)
                    self.date_order = self.date_order or "ymd"
                    self.notes.append(
                        f"times read as packed digits, from {text[0].as_py()[:-1].rstrip('.')}"
                    )
            seconds = self._spelt(text, notation) if is_clock(text) else self._plain(text, notation)
        except CellError as error:
            error.row = int(np.flatnonzero(present)[error.row])
            raise
        return spread(seconds, present)

    def moment(self, cell: str, notation: Notation) -> float:
        """Return the seconds of one time, or NaN if it is none."""
        text = text_array([cell.strip()])
        text = unpacked(text, self._packing) if self._packing else text
        try:
            if not is_clock(text):
                seconds = self._from_epoch(read_numbers(text, notation))
            elif self._first_stamp is None:
                seconds = scaled(_clock_seconds(text, notation), notation.scale)
            else:
                micros = microseconds(text.to_pylist(), self.date_order)[0]
                if 0 <= micros[0] < DAY <= self._first_stamp:  # a time of day alone: the next such
                    micros = self._first_stamp + (micros - self._first_stamp) % DAY
                seconds = scaled((micros - self._first_stamp) / 1e6, notation.scale)
        except CellError:
            return np.nan
        if self._rollover:
            period, middle = self._rollover
            seconds = _to_nanoseconds(seconds + period * np.rint((middle - seconds) / period))
        return float(seconds[0])

    def _may_be_packed(self, cells: pa.Array) -> bool:
        opening = "".join(map(str, cells[:1].to_pylist())).strip()
        return self.packed or (not self.unit_stated and bool(re.match(r"\d{4}[-\d]", opening)))

    def _spelt(self, text: pa.Array, notation: Notation) -> Floats:
        self.has_unit = True
        if _DATED.match(text[0].as_py()[:100]):
            micros, self.date_order = microseconds(text.to_pylist(), self.date_order)
            self._first_stamp = int(micros[0])
            self.zero, seconds = self._first_stamp / 1e6, (micros - micros[0]) / 1e6
            periods: tuple[float, ...] = (_DAY,) if 0 <= micros.max() < DAY else ()
        else:
            seconds = _clock_seconds(text, notation)
            hours = int(seconds.max() // _HOUR)
            periods = {12: (_DAY / 2,), 23: (_DAY,)}.get(hours, ())
            periods = (_HOUR,) if not hours and text[0].as_py().count(":") == 1 else periods
        for period in periods:
            seconds = self._unrolled(seconds, period, period / 24)
        scaled_seconds: Floats = scaled(seconds, notation.scale)
        return scaled_seconds

    def _plain(self, cells: pa.Array, notation: Notation) -> Floats:
        numbers = read_numbers(cells, notation)
        known = ~np.isnan(numbers)
        if not known.any() or (largest := numbers[known].max()) < 0.99 * min(_COUNTERS):
            return numbers
        steps = np.abs(np.diff(numbers[known]))
        step = float(np.quantile(steps, 0.5, method="lower")) if len(steps) else 0.0
        for period in _COUNTERS:
            if period - 10 * step < largest <= period and step < period / 1000:
                numbers[known] = self._unrolled(numbers[known], period, 10 * step)
        opening = float(numbers[known][0])
        self.doubtful = not self.unit_stated and opening > _AGES
        for name, per_second in () if self.unit_stated else _EPOCH_UNITS.items():
            if _EPOCH_YEARS[0] < opening / per_second < _EPOCH_YEARS[1]:
                self.doubtful = step / per_second > _LONGEST_STEP
                if not self.doubtful:
                    self._epoch, self.zero = (opening, per_second), opening / per_second
                    self.has_unit = True
                    self.notes.append(f"times read as {name} since 1970")
        return self._from_epoch(numbers)

    def _from_epoch(self, numbers: Floats) -> Floats:
        if self._epoch is None:
            return numbers
        opening, per_second = self._epoch
        seconds = scaled(since(numbers, opening), Fraction(1, per_second))
        # A float holds nanoseconds since 1970 only to a quarter of a microsecond.
        counted: Floats = np.rint(seconds * 1e6) / 1e6
        return counted

    def _unrolled(self, seconds: Floats, period: float, slack: float) -> Floats:
        """Carry on the times of a clock that starts again after `period`, in any order of rows."""
        steps = np.diff(seconds, prepend=seconds[0])
        turns = np.cumsum(np.where(np.abs(np.abs(steps) - period) <= slack, -np.sign(steps), 0.0))
        if not turns.any():
            return seconds
        seconds = _to_nanoseconds(seconds + period * (turns - turns.min()))
        self._rollover = period, float(seconds.min() + seconds.max()) / 2.0
        when = "at midnight" if period == _DAY else f"after {period:g} s"
        self.notes.append(f"the clock starts again {when}, and the times carry on")
        return seconds


def since(seconds: Floats, origin: float) -> Floats:
    """Return times from `origin`, rounded to remove the error that subtracting large numbers
    leaves.
    """
    if origin == 0.0:
        return seconds
    whole_digits = len(str(int(max(abs(origin), np.nanmax(np.abs(seconds))))))
    scale = float(10 ** max(0, 15 - whole_digits))
    counted: Floats = np.rint((seconds - origin) * scale) / scale
    return counted


def _clock_seconds(text: pa.Array, notation: Notation) -> Floats:
    if (row := first(~matching(text, _CLOCK))) is not None:
        raise CellError(row, "not a time such as 62.5, 1:02.5, 0:01:02 or 1969-07-20T20:17:40Z")
    fields = pc.split_pattern(pc.replace_substring(text, ",", "."), ":")
    parts, ends = np.abs(to_numpy(fields.flatten())), to_numpy(fields.offsets, "int64")
    counts, last = np.diff(ends), ends[1:] - 1
    seconds = parts[last]
    for place, size in ((1, 60.0), (2, 3600.0)):
        seconds += np.where(counts > place, parts[np.maximum(last - place, 0)] * size, 0.0)
    if notation.unit == 3600:  # under such a header, 1:30 is an hour and a half
        seconds[counts == 2] *= 60.0
    seconds[counts == 1] = scaled(seconds[counts == 1], notation.unit)
    rounded = _to_nanoseconds(seconds)
    rounded[to_flags(pc.starts_with(text, "-"))] *= -1.0
    return rounded


def _to_nanoseconds(seconds: Floats) -> Floats:
    """Round, so that 1:02.3 is the same float as 62.3."""
    rounded: Floats = np.rint(seconds * 1e9) / 1e9
    return rounded
