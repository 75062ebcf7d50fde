"""When each row of a sheet happened: by its time column, its frame column, or a steady rate."""

from fractions import Fraction

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.files import as_text
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import TEXT, first, text_array
from lander_cli.tables.headers import name_key
from lander_cli.tables.numbers import CellError, Notation, filled_cells, scaled
from lander_cli.tables.sheet import Sheet, Wanted
from lander_cli.tables.times import is_clock, read_seconds, since

_TIMES = "time seconds secs sec elapsed elapsedtime simtime ms millis milliseconds minutes"
TIME_COLUMNS = {
    "t": Wanted("s", (*_TIMES.split(), "datetime", "timestamp")),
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
            counts = self._frames(gaps) if self.column else np.arange(float(len(sheet)))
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
        # A stamp counts from the table's first, so that is read along with it.
        cells = filled_cells(sheet.cells("t"), gaps=True)[0][:1].to_pylist() if named == "t" else []
        try:
            plain = notation._replace(decimal=None if "," in text else ".")
            opening = [cell for cell in cells if ":" in cell]
            moment = float(read_seconds(text_array([*opening, text]), plain)[-1])
        except CellError:
            moment = np.nan
        if np.isnan(moment):
            example = f", such as {cells[0]}" if cells else ""
            remedy = f"Write it as the table writes its times{example}."
            raise LanderError(f"{quoted(value)} is not a time", option, remedy)
        moment += sheet.options.offset.get(named, 0.0)
        return moment / self.rate if self.rate and named else moment

    def written(self, row: int) -> str:
        """Return a row's time as the table has it."""
        if self.column is None:
            return f"{self.seconds[row]:g}"
        return str(self._sheet.cells(self.column)[row : row + 1].cast(TEXT)[0].as_py()).strip()[:40]

    def check_present(self, start: int, stop: int) -> None:
        if (row := first(np.isnan(self.seconds[start:stop]))) is not None:
            remedy = f"Give every row a time{self._sheet.part(start, stop).leave_out(row)}."
            raise LanderError("has no time", self._sheet.where(start + row), remedy)

    def check_order(self, start: int, stop: int, remedy: str, repeats: bool = True) -> None:
        """Refuse times that go backwards, and without `repeats` also times that occur twice."""
        steps = np.diff(self.seconds[start:stop])
        if (step := first(steps < 0.0 if repeats else steps <= 0.0)) is None:
            return
        sheet, row = self._sheet, start + step + 1
        cause = f"the time {self.written(row)} comes twice"
        if steps[step] < 0.0:
            cause = f"time goes back from {self.written(row - 1)} to {self.written(row)}"
            runs = f"{sheet.rows_hint(start, row)} or {sheet.rows_hint(row, stop)}"
            remedy = f"If another run starts there, choose one with {runs}. {remedy}"
        raise LanderError(cause, sheet.where(row), remedy)

    def _times(self, events: bool, gaps: bool) -> Floats:
        sheet, options = self._sheet, self._sheet.options
        stamps = name_key(sheet.header("t")).startswith("timestamp")
        stated = sheet.stated_unit("t") or "t" in options.scale or is_clock(sheet.cells("t"))
        if stamps and not stated and not events and "t" not in options.map:
            raise LanderError(
                f"{sheet.source('t')} may be in seconds or in milliseconds",
                sheet.path,
                f"Add {options.hint('scale', 1, 't')} or {options.hint('scale', 0.001, 't')}.",
            )
        if name_key(sheet.header("t")) == "datetime" and not stated and "t" not in options.map:
            raise LanderError(
                f"{sheet.source('t')} holds plain numbers: a spreadsheet's days, or seconds",
                sheet.path,
                f"Add {options.hint('scale', 86400, 't')} or {options.hint('scale', 1, 't')}.",
            )
        seconds = sheet.numbers("t", gaps, read_seconds)
        if not (stamps and events) or np.isnan(seconds[0]):
            return seconds
        seconds = since(seconds, seconds[0])
        if not stated:
            seconds = scaled(seconds, Fraction(1, 1000))
        return seconds + options.offset.get("t", 0.0)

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


def sorted_by_time(sheet: Sheet, frame_rate: float | None, events: bool = False) -> Sheet:
    """Return the sheet in order of time. Rows of the same time keep their order."""
    clock = Clock(sheet, frame_rate, events)
    clock.check_present(0, len(sheet))
    return sheet.reordered(np.argsort(clock.seconds, kind="stable"))
