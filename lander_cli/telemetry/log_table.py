"""From a table of telemetry to a log: the wanted rows in order of time, in our units."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lander_cli.controls.key_log import KEY_COLUMNS, is_key_log
from lander_cli.controls.table import control_values, frame_limit, wanted_controls
from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike
from lander_cli.kinds.protocol import Kind
from lander_cli.kinds.schema import Column
from lander_cli.kinds.settings import MAX_FRAMES
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.tables.arrays import TEXT, distinct
from lander_cli.tables.clock import TIME_COLUMNS, Clock
from lander_cli.tables.headers import name_key
from lander_cli.tables.options import Options
from lander_cli.tables.sheet import Sheet, Wanted, listed
from lander_cli.tables.table import ANY_ROWS
from lander_cli.tables.times import since
from lander_cli.telemetry.kept_columns import kept_columns
from lander_cli.telemetry.log import Telemetry
from lander_cli.text import counted

Moment = float | str | None  # in the table's own time


class Window(NamedTuple):
    start: Moment
    end: Moment
    touchdown: Moment
    sort: bool


class LogTable:
    def __init__(
        self,
        path: PathLike,
        kind: Kind[Any],
        telemetry: Telemetry,
        options: Options,
        window: Window,
        frame_rate: float | None,
        keep: Sequence[str] = (),
    ) -> None:
        shares = wanted_controls(kind)
        columns = [column for column in kind.columns if column.name not in TIME_COLUMNS]
        wanted = {
            c.name: shares.get(c.name) or Wanted(c.unit, telemetry.aliases.get(c.name, ()))
            for c in columns
        }
        whole = (window.start, window.end, window.touchdown) == (None, None, None)
        limit = frame_limit(options) if whole else ANY_ROWS
        self.sheet = sheet = Sheet(path, TIME_COLUMNS | wanted | KEY_COLUMNS, options, limit)
        if not any(name in sheet for name in wanted):
            if is_key_log(sheet):
                remedy = "Fly it with `lander run MISSION --inputs FILE`."
                raise LanderError("is a key log, not telemetry", sheet.path, remedy)
            timed = "t" in sheet or options.rate
            height = telemetry.positions[-1]
            raise sheet.missing(f"the {height}", *([] if timed else ["t"]), height)
        self._clock = clock = Clock(sheet, frame_rate, gaps=True)
        times = sheet.source(clock.column) if clock.column else "the rows"
        self.notes = [f"t from {times}" + (f", {clock.rate:g} a second" if clock.rate else "")]
        start, stop = self._choose_rows(window)

        part, controls = sheet.part(start, stop), {c.name: c for c in kind.controls}
        self.columns: dict[str, Floats] = {}
        for column in columns:
            if (name := column.name) not in sheet:
                continue
            if column.labels:
                values = _labelled(part, column)
            elif name in controls:
                values = control_values(part, controls[name], gaps=True)
            else:
                values = part.numbers(name, gaps=True)
            if np.isnan(values := self._merged(values[self._rows - start])).all():
                self.notes.append(f"{sheet.source(name)} holds no {name}")
            else:
                self.columns[name] = values
        sheet.check_used([clock.column or "", *self.columns], telemetry.positions)
        self.notes[0] += "".join(f"; {name} from {sheet.source(name)}" for name in self.columns)
        ours, imported = [c.name for c in kind.columns], [clock.column or "", *self.columns]
        kept = kept_columns(part, keep, ours, imported)
        self.signals = {c: self._merged(values[self._rows - start]) for c, values in kept.values()}
        if kept:
            self.notes.append(f"kept as signals: {listed([c.name for c in self.signals])}")
        if unused := sheet.unused([*TIME_COLUMNS, *wanted], kept):
            self.notes.append(f"not used: {listed(unused)}")
        self.columns["t"] = self._t[self._firsts]

    def where(self, row: int | None) -> str:
        """Return the file and line of one of the log's rows."""
        return self.sheet.path if row is None else self.sheet.where(self._rows[self._firsts[row]])

    def _choose_rows(self, window: Window) -> tuple[int, int]:
        """Choose the rows and their times. Returns the range of the sheet that holds them."""
        clock, sheet = self._clock, self.sheet
        low = -np.inf if window.start is None else clock.moment(window.start, "--start")
        high = np.inf if window.end is None else clock.moment(window.end, "--end")
        contact = window.touchdown
        instant = np.inf if contact is None else clock.moment(contact, "--touchdown-at")
        inside = np.flatnonzero((clock.seconds >= low) & (clock.seconds <= high))
        # The row after a touchdown is needed to place it. What follows need not even be readable.
        if len(late := np.flatnonzero(clock.seconds[inside] >= instant)) and not window.sort:
            inside = inside[: max(2, late[0] + 1)]
        self._check_count(len(inside))
        start = 0 if window.start is None else int(inside[0])
        stop = len(sheet) if high == instant == np.inf else int(inside[-1]) + 1
        clock.check_present(start, stop)
        if not window.sort:
            remedy = "Add --sort to order the rows by time and keep the last value at each."
            clock.check_order(start, stop, remedy, repeats=False)

        self._rows: Integers = inside[np.argsort(clock.seconds[inside], kind="stable")]
        seconds = clock.seconds[self._rows]
        times = since(
            np.append(seconds, min(instant, 1e15) if contact is not None else []), seconds[0]
        )
        self._t = times[: len(seconds)]
        self._firsts = np.flatnonzero(np.diff(self._t, prepend=-1.0) > 0.0)
        self._check_count(len(self._firsts))
        self.end = None if contact is None else self._checked_end(float(times[-1]), contact)

        if seconds[0] != 0.0:
            self.notes.append(f"t = 0 is the table's {clock.written(self._rows[0])}")
        if cut := len(sheet) - len(inside):
            self.notes.append(f"{counted(cut, 'row')} outside the chosen times left out")
        back = int((np.diff(clock.seconds[inside]) < 0.0).sum())
        if (merged := len(inside) - len(self._firsts)) or back:
            self.notes.append(
                f"sorted by time, which went back {counted(back, 'time')}; "
                f"{counted(merged, 'row')} gave way to a later one of the same time"
            )
        return start, stop

    def _check_count(self, rows: int) -> None:
        if not 2 <= rows <= MAX_FRAMES:
            clock, last = self._clock, len(self.sheet) - 1
            clock.check_present(0, 1)
            raise LanderError(
                f"has {counted(rows, 'moment')} to import, and a flight has 2 to {MAX_FRAMES:,}",
                self.sheet.path,
                f"Its times run from {clock.written(0)} to {clock.written(last)}; "
                "--start and --end choose among them.",
            )

    def _checked_end(self, end: float, given: object) -> float:
        """Validate the stated touchdown. A log may stop up to one step before it."""
        t = self._t[self._firsts]
        if not 0.0 < end <= t[-1] + (t[-1] - t[-2]) * 1.001:
            first, last = (self._clock.written(self._rows[index]) for index in (0, -1))
            remedy = (
                f"Choose a time after {first}, and up to {last}, as the table writes its times."
            )
            raise LanderError(f"{quoted(given)} is outside the flight", "--touchdown-at", remedy)
        return end

    def _merged(self, values: Floats) -> Floats:
        """Return the last known value at each time."""
        known = np.where(np.isnan(values), -1, np.arange(len(values)))
        last = np.maximum.reduceat(known, self._firsts)
        return np.where(last < 0, np.nan, values[last])


def _labelled(sheet: Sheet, column: Column) -> Floats:
    """Return indexes into the labels.

    Other words count as no data, unless the column was mapped.
    """
    words, indexes = distinct(sheet.cells(column.name).cast(TEXT))
    codes = {name_key(label): float(code) for code, label in enumerate(column.labels)}
    values = np.array([codes.get(name_key(word), np.nan) for word in words])
    for index, word in enumerate(words if column.name in sheet.options.map else ()):
        if word.strip() and np.isnan(values[index]):
            raise LanderError(
                f"{column.name} is {quoted(word)}",
                sheet.where(int((indexes == index).argmax())),
                f"Use {', '.join(column.labels)}, or leave out its --map.",
            )
    labelled: Floats = values[indexes]
    return labelled
