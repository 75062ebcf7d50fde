"""When each row of a sheet happened: by its time column, its frame column, or a steady rate."""

import re
from fractions import Fraction
from itertools import pairwise
from math import log

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.files import as_text
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import TEXT, first
from lander_cli.tables.dates import AmbiguousDates
from lander_cli.tables.headers import name_key
from lander_cli.tables.numbers import Notation, filled_cells, scaled
from lander_cli.tables.options import Answer
from lander_cli.tables.sheet import Sheet, Wanted
from lander_cli.tables.times import TimeReader, since
from lander_cli.tables.units import NO_TIME_UNIT

_TIMES = "time seconds secs sec elapsed elapsedtime simtime ms millis milliseconds minutes"
_RARE_TIMES = (
    "ts flighttime missiontime met timeboot epochtime unixtime utc timeutc utctime hhmmss micros "
    "second ticksms testtime simulationtime runtime exptime logtime systemtime "
    "epoch flytime osdflytime timetime gametime createdat ticksmsec tout ut get "
    "timesincemark timesincelaunch timesincestart timesinceboot "
    "timer clock osclock msec totalgametime zeit temps tiempo tempo 时间 время "
    "stampsec headerstampsec headerstampsecs"
)
_FRACTION = re.compile(".*(?:nanosec(?:ond)?|nsec)s?")
_SERIAL_DAYS = 25_000, 719_000  # about 1968, as spreadsheets and as MATLAB count dates
_CENTURY_AND_MORE = 50_000  # days
_USUAL_STEP, _SLOWEST_STEP = 0.1, 600.0  # seconds
_EPOCH = 1e9, 4e9  # seconds, from 2001 to 2096
TIME_COLUMNS = {
    "t": Wanted("s", (*_TIMES.split(), "datetime", "timestamp"), tuple(_RARE_TIMES.split())),
    "frame": Wanted("count", ("framecount", "framenumber", "frames", "tick")),
}


class Clock:
    """The time of each row, in `seconds`, or NaN. `frame_rate` is used if the user gave no rate.

    A browser's events carry a `timeStamp` in milliseconds, which counts from the first of them.
    """

    def __init__(
        self, sheet: Sheet, frame_rate: float | None, events: bool = False, gaps: bool = False
    ) -> None:
        self._sheet, options = sheet, sheet.options
        self.reader = TimeReader(unit_stated=True)
        self._nanoseconds: Floats | None = None
        by_frame = "frame" in options.map and "t" not in options.map
        names = [name for name in TIME_COLUMNS if name in sheet]
        self.column = names[-1 if by_frame else 0] if names else None
        self.rate = options.rate or (frame_rate if self.column else None)
        if self.column == "t":
            if options.rate is not None:
                cause = f"cannot take effect: {sheet.source('t')} gives the times"
                remedy = f"Leave it out, or add {options.hint('map', 'none', 't')}."
                raise options.error("rate", options.rate, "", cause, remedy)
            self.rate, self.seconds = None, self._times(events, gaps)
        elif self.rate is not None:
            counts = self._frames(gaps) if self.column else sheet.row_counts()
            self.seconds = counts / self.rate
        elif self.column:
            remedy = f"Give the frames a second with {options.hint('rate', 'N')}."
            raise LanderError("counts frames, not time", sheet.path, remedy)
        else:
            steady = f"; if rows come at a steady rate, give {options.hint('rate', 'N')} a second"
            raise sheet.missing("the time", "t", more=steady)

    def moment(self, value: str | float, option: str) -> float:
        """Return the seconds of a time that is written as the table writes its own."""
        sheet, text = self._sheet, as_text(str(value))
        named = self.column or ""
        notation = sheet.notation(named) if named else Notation("s")
        moment = self.reader.moment(text, notation._replace(decimal=None if "," in text else "."))
        if np.isnan(moment):
            cells = filled_cells(sheet.cells("t"), True)[0][:1].to_pylist() if named == "t" else []
            example = f", such as {cells[0]}" if cells else ""
            remedy = f"Write it as the table writes its times{example}."
            raise LanderError(f"{quoted(value)} is not a time", option, remedy)
        moment += sheet.options.offset.get(named, 0.0)
        return moment / self.rate if self.rate and named else moment

    def written(self, row: int) -> str:
        """Return a row's time as the table has it."""
        if self.column is None:
            return f"{self.seconds[row]:g}"
        text = str(self._sheet.cells(self.column)[row : row + 1].cast(TEXT)[0].as_py()).strip()[:40]
        if self._nanoseconds is None or not text.isdecimal():
            return text
        return f"{text}.{self._nanoseconds[row]:09.0f}"

    def check_present(self, start: int, stop: int) -> None:
        if (row := first(np.isnan(self.seconds[start:stop]))) is not None:
            remedy = f"Give every row a time{self._sheet.part(start, stop).leave_out(row)}."
            cause = f"has no time in {self._sheet.source(self.column or 't')}"
            raise LanderError(cause, self._sheet.where(start + row), remedy)

    def check_order(self, start: int, stop: int, remedy: str, for_runs: str = "") -> None:
        """Refuse times that go backwards.

        Where sorting would mix several runs, `for_runs` is said in place of `remedy`.
        """
        if (step := first(np.diff(self.seconds[start:stop]) < 0.0)) is None:
            return
        sheet, row, restarts = self._sheet, start + step + 1, self.restarts(start, stop)
        row = restarts[0] if restarts else row
        runs = list(pairwise([start, *(restarts or [row]), stop]))
        answers: list[Answer] = [{"rows": sheet.span_of(*run)} for run in runs]
        either = " or ".join(sheet.rows_hint(*run) for run in runs[:2])
        cause = f"time goes back from {self.written(row - 1)} to {self.written(row)}"
        if restarts:
            sort = sheet.options.hint("sort", "true")
            aside = f"It holds {len(runs)} runs, and {sort} would mix them.{for_runs}"
            advice = f"{aside} Choose one with {either}."
            raise sheet.options.question(cause, sheet.where(row), answers, advice, aside)
        advice = f"If another run starts there, choose one with {either}. {remedy}"
        raise sheet.options.question(cause, sheet.where(row), [{"sort": True}, *answers], advice)

    def restarts(self, start: int, stop: int) -> list[int]:
        """Return the rows at which another run begins, over times that the last has covered."""
        t = self.seconds[start:stop]
        backs = np.flatnonzero(np.diff(t) < 0.0) + 1
        if not 0 < len(backs) < len(t) / 3:  # more are rows in no order
            return []
        edges, earliest, found = [0, *backs.tolist(), len(t)], np.nanmin(t), []
        for (before, row), after in zip(pairwise(edges), edges[2:], strict=False):
            far = t[row - 1] - t[row] > 0.25 * (t[row - 1] - earliest)
            again = ((t[row:after] >= t[before]) & (t[row:after] <= t[row - 1])).sum()
            if far and again >= 2 and t[row] < t[row - 2]:
                found.append(start + row)
        return found

    def _times(self, events: bool, gaps: bool) -> Floats:
        sheet, options = self._sheet, self._sheet.options
        name, unit = name_key(sheet.header("t")), sheet.stated_unit("t").lower()
        stamps, scale = name.startswith("timestamp"), "t" in options.scale
        stated = scale or (bool(unit) and unit not in NO_TIME_UNIT) or sheet.notation("t").unit != 1
        self.reader = reader = TimeReader(
            unit_stated=stated or "t" in options.offset,
            packed=not scale and "hhmmss" in (name, unit.partition(".")[0]),
            date_order=options.date_order,
        )
        try:
            seconds = sheet.numbers("t", gaps, reader.column)
        except AmbiguousDates as error:
            row, orders = error.args
            raise options.question(
                f"{quoted(sheet.cells('t')[row].as_py())} does not tell the day from the month",
                sheet.where(row),
                [{"date_order": order} for order in orders],
                f"Add {' or '.join(options.hint('date_order', order) for order in orders)}.",
            ) from None
        stated = stated or reader.has_unit or unit == "utc"
        self._nanoseconds = None if scale else self._fractions(seconds)
        if self._nanoseconds is not None:  # as ROS splits its stamps
            seconds = seconds + self._nanoseconds / 1e9
        if not stated and not (stamps and events):
            self._check_unit(name, seconds)
        if not (stamps and events) or np.isnan(seconds[0]):
            return seconds
        seconds = since(seconds, seconds[0])
        if not stated:
            seconds = scaled(seconds, Fraction(1, 1000))
        return seconds + options.offset.get("t", 0.0)

    def _fractions(self, seconds: Floats) -> Floats | None:
        """Return the column beside whole seconds that holds their nanoseconds, if there is one."""
        sheet = self._sheet
        beside = sheet.index("t") + 1
        named = beside < len(sheet.headers) and _FRACTION.fullmatch(name_key(sheet.headers[beside]))
        if named and not np.nansum(seconds % 1.0):
            parts = sheet.as_written(beside, required=True)[0]
            return parts if np.nanmax(parts, initial=0.0) < 1e9 else None
        return None

    def _check_unit(self, name: str, numbers: Floats) -> None:
        """Refuse plain numbers whose header, or whose size, leaves their unit in doubt."""
        sheet, hint = self._sheet, self._sheet.options.hint
        steps = np.diff(numbers[~np.isnan(numbers)])
        coarse = name == "ts" and len(steps) > 0 and np.median(np.abs(steps)) >= 5.0
        mapped = "t" in sheet.options.map
        days = _may_be_days(numbers)
        unsure = self.reader.doubtful or (not mapped and (name.startswith("timestamp") or coarse))
        if unsure and not days:
            step = float(np.median(np.abs(steps))) if len(steps) else 0.0
            # The likeliest unit is the one that brings the rows nearest to a usual step.
            factors = sorted(
                (1, 1e-3, 1e-6, 1e-9), key=lambda f: abs(log(step * f / _USUAL_STEP or 1))
            )
            if step < _SLOWEST_STEP and _EPOCH[0] < np.nanmax(numbers, initial=0.0) < _EPOCH[1]:
                factors.sort(key=lambda f: f != 1)
            raise sheet.options.question(
                f"{sheet.source('t')} may be in seconds or in milliseconds, or in less",
                sheet.path,
                [{"scale": {"t": factor}} for factor in factors[:3]],
                f"Add {hint('scale', 1, 't')} or {hint('scale', 0.001, 't')}; "
                f"for microseconds {hint('scale', '1e-6', 't')}, and for nanoseconds 1e-9.",
            )
        if (name == "datetime" and not mapped) or days:
            raise sheet.options.question(
                f"{sheet.source('t')} holds plain numbers: a spreadsheet's days, or seconds",
                sheet.path,
                [{"scale": {"t": f}} for f in ((86400, 1) if days else (1, 86400))],
                f"Add {hint('scale', 86400, 't')} or {hint('scale', 1, 't')}.",
            )

    def _frames(self, gaps: bool) -> Floats:
        frames = self._sheet.numbers("frame", gaps)
        if (row := first(frames > np.floor(frames))) is not None:
            mapping = self._sheet.options.hint("map", self._sheet.header("frame") or "N", "t")
            raise LanderError(
                f"frame is {frames[row]:g}, not a whole number",
                self._sheet.where(row),
                f"If these are seconds, name the column t or add {mapping}.",
            )
        return frames


def _may_be_days(numbers: Floats) -> bool:
    """Whether these could be a spreadsheet's dates, and would be too close together as seconds."""
    known = numbers[~np.isnan(numbers)]
    if len(known) < 2 or not any(0 < known[0] - day < _CENTURY_AND_MORE for day in _SERIAL_DAYS):
        return False
    return bool(0.0 < np.ptp(known) < min(0.5, len(known) / 5000.0))


def sorted_by_time(sheet: Sheet, frame_rate: float | None, events: bool = False) -> Sheet:
    """Return the sheet in order of time. Rows of the same time keep their order."""
    clock = Clock(sheet, frame_rate, events)
    clock.check_present(0, len(sheet))
    return sheet.reordered(np.argsort(clock.seconds, kind="stable"))
