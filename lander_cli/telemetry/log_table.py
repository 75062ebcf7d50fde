"""From a table of telemetry to a log: the wanted rows in order of time, in our units."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np

from lander_cli.controls.key_log import KEY_COLUMNS, is_key_log
from lander_cli.controls.table import control_values, frame_limit, wanted_controls
from lander_cli.errors import LanderError, quoted, warn
from lander_cli.files import PathLike
from lander_cli.model.schema import Column
from lander_cli.model.settings import MAX_FRAMES
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.kind import Kind
from lander_cli.tables.arrays import distinct, first
from lander_cli.tables.clock import TIME_COLUMNS, Clock
from lander_cli.tables.headers import name_key
from lander_cli.tables.no_data import no_data_rows
from lander_cli.tables.numbers import filled_cells
from lander_cli.tables.options import Answer, TableOptions, typed
from lander_cli.tables.sheet import Sheet, Wanted, listed
from lander_cli.tables.table import ANY_ROWS
from lander_cli.tables.times import since
from lander_cli.telemetry.clocks import check_one_clock
from lander_cli.telemetry.flags import flag_values
from lander_cli.telemetry.kept_columns import kept_columns
from lander_cli.telemetry.last_line import mend_last_line
from lander_cli.telemetry.log import Log, Telemetry
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.vocabulary import CRAFT_ID
from lander_cli.text import counted

Moment = float | str | None  # in the table's own time
_EPISODE = {"episode": Wanted(aliases=("episodeid", "episodenumber", "episodeindex", "trial"))}


class Window(NamedTuple):
    """The times that the user chose, as seconds of a table's clock."""

    low: float = -inf
    high: float = inf
    touchdown: float = inf


def open_sheet(
    path: PathLike, kind: Kind[Any], telemetry: Telemetry, options: TableOptions, whole: bool
) -> Sheet:
    """Open a table of telemetry. Unless it is wanted `whole`, it may have any number of rows."""
    shares = wanted_controls(kind)
    wanted = {
        c.name: shares.get(c.name) or Wanted(c.unit, telemetry.aliases.get(c.name, ()))
        for c in _columns_of(kind, telemetry)
    }
    limit = frame_limit(options) if whole else ANY_ROWS
    return Sheet(path, TIME_COLUMNS | wanted | KEY_COLUMNS | _EPISODE, options, limit)


class ZeroNote(str):
    """The note on where a flight's clock starts, which each part of a log has its own of."""

    @classmethod
    def at(cls, written: str) -> "ZeroNote":
        return cls(f"t = 0 is the table's {written}")


class LogTable:
    """One table of telemetry. It is also the `Source` of the logs that are read from it."""

    def __init__(
        self,
        sheet: Sheet,
        kind: Kind[Any],
        telemetry: Telemetry,
        frame_rate: float | None,
        keep: Sequence[str] = (),
        logger: str | None = None,
    ) -> None:
        self._columns = {column.name: column for column in _columns_of(kind, telemetry)}
        units = {"t": "s"} | {name: column.unit for name, column in self._columns.items()}
        self.reading = reading = Reading(sheet, units, frame_rate)
        if telemetry.choose_columns:
            telemetry.choose_columns(reading, logger)
        elif logger:
            raise LanderError("names a logger of landings", "--format", "Leave it out.")
        self._kind, self._telemetry, self._keep = kind, telemetry, [*keep, *reading.signals]
        sheet = reading.sheet
        self.names = [name for name in self._columns if name in sheet]
        if not self.names and not keep:
            if is_key_log(sheet):
                remedy = "Fly it with `lander run MISSION --inputs FILE`."
                raise LanderError("is a key log, not telemetry", sheet.path, remedy)
            timed = sheet.named_like("t") or "t" in sheet or sheet.options.rate
            height = telemetry.positions[-1]
            more = "" if timed else f"; or {sheet.options.hint('rate', 'N')} rows a second for t"
            raise sheet.missing(f"the {height}", *([] if timed else ["t"]), height, more=more)
        check_one_clock(reading, self.names, telemetry.positions)
        needed = [*TIME_COLUMNS, *telemetry.positions]
        self.sheet, self._held = mend_last_line(sheet, [*TIME_COLUMNS, *self.names], needed)
        self.clock = Clock(self.sheet, frame_rate, gaps=True)
        self._told = self._leave_out_messages(frame_rate)

    def _leave_out_messages(self, frame_rate: float | None) -> Integers:
        """Leave out the rows with no time, if none has a reading or any tells of a crash.

        Returns the row before each that does tell of one, which advice to cut would hide.
        """
        untimed, flags = np.isnan(self.clock.seconds), self.reading.flags
        if untimed.all() or not untimed.any():
            return np.zeros(0, np.int64)
        rows = np.flatnonzero(untimed)
        events, tells = self.sheet.reordered(rows), np.zeros(len(rows), np.bool_)
        for name in ("crashed", "failed"):
            if (raised := flag_values(events, name, flags.get(name, ()))) is not None:
                tells |= raised > 0.0
        before: Integers = np.cumsum(~untimed)[rows[tells]] - 1
        numbers = (name for name in self.names if not self._columns[name].labels)
        if len(before) or not any(filled_cells(events.cells(n), True)[1].any() for n in numbers):
            timed = np.flatnonzero(~untimed)
            self.sheet = self.sheet.reordered(timed)
            self.reading.jolts = timed.searchsorted(self.reading.jolts).tolist()
            self.reading.reports = [
                each._replace(row=each.row and int(timed.searchsorted(each.row, "right")) - 1)
                for each in self.reading.reports
            ]
            self.clock = Clock(self.sheet, frame_rate, gaps=True)
            self.reading.notes.append(f"{counted(len(rows), 'row')} with no time left out")
        return before

    def where(self, row: int | None) -> str:
        return self.sheet.path if row is None else self.sheet.where(row)

    def moment(self, row: int) -> str:
        return self.clock.written(row)

    def choosing(self, first: int, last: int) -> str:
        if self.sheet.options.sort:
            return f"--start {typed(self.moment(first))} --end {typed(self.moment(last))}"
        return self.sheet.rows_hint(first, last + 1)

    def key(self, name: str) -> str:
        return self.sheet.options.label + name

    def window(self, start: Moment, end: Moment, touchdown: Moment) -> Window:
        given = zip(
            (start, end, touchdown), ("--start", "--end", "--touchdown-at"), Window(), strict=True
        )
        return Window(
            *(
                usual if value is None else self.clock.moment(value, option)
                for value, option, usual in given
            )
        )

    def runs(self) -> list[tuple[int, int]]:
        """Return the rows of each run, where the time starts again."""
        starts = self.clock.restarts(0, len(self.sheet))
        if not self.sheet.options.sort:  # a new episode may also begin at the last one's time
            again = np.flatnonzero(np.diff(self.clock.seconds) <= 0.0) + 1
            starts = sorted(
                {*starts, *np.intersect1d(again, self._seams(np.arange(len(self.sheet)))).tolist()}
            )
        return list(pairwise([0, *starts, len(self.sheet)]))

    def read(
        self, window: Window, run: tuple[int, int] | None = None, margin: int = 0
    ) -> tuple[Log, list[str]]:
        """Read the rows in a window, and `margin` more at each end. Returns them with notes."""
        sheet, clock = self.sheet, self.clock
        rows, notes = self._choose_rows(window, run or (0, len(sheet)), margin)
        seconds = clock.seconds[rows]
        stated = [min(window.touchdown, 1e15)] if window.touchdown < inf else []
        times = since(np.append(seconds, stated), seconds[0])
        firsts = np.flatnonzero(np.diff(times[: len(rows)], prepend=-1.0) > 0.0)
        self._check_count(len(firsts))

        start = int(rows.min())
        part = sheet.part(start, int(rows.max()) + 1)
        columns = {name: self._values(part, name)[rows - start] for name in self.names}
        ours, imported = [c.name for c in self._kind.columns], [clock.column or "", *columns]
        kept = kept_columns(part, self._keep, ours, imported)
        signals = {column: values[rows - start] for column, values in kept.values()}
        notes += self._repeats(rows, firsts, [*columns.values(), *signals.values()])
        for name in [name for name, values in columns.items() if np.isnan(values).all()]:
            notes.append(f"{sheet.source(name)} holds no {name}")
            del columns[name]
        self.reading.as_asked().check_used(
            [clock.column or "", *columns, "episode"], self._telemetry.positions
        )

        timing = sheet.source(clock.column) if clock.column else "the rows"
        sources = f"t from {timing}" + (f", {clock.rate:g} a second" if clock.rate else "")
        sources += "".join(f"; {name} from {sheet.source(name)}" for name in columns)
        said: list[int] = []
        for name, indexes in self.reading.flags.items():
            if (raised := flag_values(part, name, indexes)) is not None:
                columns[name], said = raised[rows - start], [*said, *indexes]
        if stated:
            notes += self._add_later_word(columns, rows, window.high)
        # A stated touchdown leaves out the later rows of its run, but not what they say.
        last = int(rows.max())
        if len(self._told) and stated and window.high == inf:
            last = next(stop - 1 for _, stop in self.runs() if stop > last)
        if len(told := self._told[(self._told >= start) & (self._told <= last)]):
            tells = np.isin(rows, np.minimum(told, rows.max())) * 1.0
            columns["crashed"] = np.maximum(columns.get("crashed", 0.0), tells)
            notes.append("a row with no time says that it crashed")
        if self.reading.failure:
            columns["crashed"] = np.ones(len(rows))
            notes.append(
                f"the file says {quoted(self.reading.failure)} (--map state=none ignores that)"
            )
        notes = [sources, *self.reading.notes, *clock.reader.notes, *notes]
        if kept:
            notes.append(f"kept as signals: {listed([c.name for c in signals])}")
        if unused := sheet.unused([*TIME_COLUMNS, *self.names], [*kept, *said]):
            notes.append(f"not used: {listed(unused)}")
        log = Log(
            {name: _last_known(v, firsts) for name, v in columns.items()} | {"t": times[firsts]},
            {column: _last_known(values, firsts) for column, values in signals.items()},
            self,
            rows[firsts],
            zero=clock.reader.zero + float(seconds[0]),
            end=float(times[-1]) if stated else None,
            seams=self._seams(rows[firsts]),
            logger=self.reading.logger,
            doubts=self.reading.doubts,
            implied=self.reading.implied,
            smoothed=self.reading.smoothed,
            jolts=self.reading.jolts,
            reports=self.reading.reports,
        )
        return log, notes

    def _add_later_word(self, columns: dict[str, Floats], rows: Integers, end: float) -> list[str]:
        """Count what the same episode says after a stated touchdown, by `end`. Returns notes."""
        last = int(rows.max())
        seconds = self.clock.seconds[last:]
        beyond = (seconds > end) | (seconds < np.fmax.accumulate(seconds))
        seams = [row for row in self._seams(np.arange(len(self.sheet))) if row > last]
        stop = min([last + (first(beyond) or len(seconds)), *seams])
        if stop <= last + 1 or beyond[0]:
            return []
        later, flags = self.sheet.part(last, stop), self.reading.flags
        failed, crashed = (flag_values(later, n, flags.get(n, ())) for n in ("failed", "crashed"))
        columns["failed"] = np.full(len(rows), 0.0 if failed is None else failed[-1])
        if crashed is None or (row := first(crashed[1:] > 0.0)) is None:
            return []
        columns["crashed"] = np.ones(len(rows))
        return [f"a crash is reported at {self.moment(last + 1 + row)} (--end can leave it out)"]

    def _choose_rows(
        self, window: Window, run: tuple[int, int], margin: int
    ) -> tuple[Integers, list[str]]:
        """Return the sheet's rows to read, in order of time, and notes on them."""
        clock, sort, (start, stop) = self.clock, self.sheet.options.sort, run
        seconds, (low, high, touchdown) = clock.seconds[start:stop], window
        if margin:
            low = np.max(seconds[seconds <= low], initial=-inf)
            high = np.min(seconds[seconds >= high], initial=inf)
        inside = np.flatnonzero((seconds >= low) & (seconds <= high)) + start
        # The row after a touchdown is needed to place it. What follows need not even be readable.
        if len(late := np.flatnonzero(clock.seconds[inside] >= touchdown)) and not sort:
            inside = inside[: max(2, late[0] + 1)]
        self._check_count(len(inside))
        start = start if low == -inf else int(inside[0])
        stop = stop if high == touchdown == inf else int(inside[-1]) + 1
        clock.check_present(start, stop)
        if not sort:
            clock.check_order(start, stop, "", " --split writes each as a flight.")
        elif restarts := clock.restarts(start, stop):
            warn(
                f"{self.where(restarts[0])}: time starts again, so --sort may have mixed several "
                "runs. "
                f"Choose one with {self.sheet.rows_hint(start, restarts[0])}, or write each with "
                "--split"
            )
        rows = inside[np.argsort(clock.seconds[inside], kind="stable")]
        notes: list[str] = []
        if clock.seconds[rows[0]] != 0.0:
            notes.append(ZeroNote.at(clock.written(rows[0])))
        if cut := len(seconds) - len(inside):
            notes.append(f"{counted(cut, 'row')} outside the chosen times left out")
        return rows, notes

    def _repeats(self, rows: Integers, firsts: Integers, columns: Sequence[Floats]) -> list[str]:
        """Account for the rows that repeat a time. Without --sort they must repeat its values."""
        repeats = np.setdiff1d(np.arange(len(rows)), firsts, assume_unique=True)
        if self.sheet.options.sort:
            back = int((np.diff(self.clock.seconds[np.sort(rows)]) < 0.0).sum())
            order = f"sorted by time, which went back {counted(back, 'time')}"
            again = f"{counted(len(repeats), 'row')} gave way to a later one of the same time"
            return [order] * bool(back) + [again] * bool(len(repeats))
        differs = np.zeros(len(repeats), np.bool_)
        for values in columns:
            now, before = values[repeats], values[repeats - 1]
            differs |= (now != before) & ~(np.isnan(now) & np.isnan(before))
        if (repeat := first(differs)) is not None:
            row, answers = int(rows[repeats[repeat]]), list[Answer]([{"sort": True}])
            self._refuse_side_by_side(rows, firsts, row)
            if 2 * len(repeats) >= len(rows) and (rate := self._steady_rate(rows, firsts)):
                # The clock is coarser than the rows, unless each row of a time has other columns.
                counts = [np.add.reduceat(~np.isnan(values) * 1, firsts) for values in columns]
                joins = all(np.median(count) <= 1 for count in counts)
                off = self.clock.seconds[rows[firsts]] - firsts / rate
                uneven = np.ptp(off) > 5.0 * np.median(np.diff(self.clock.seconds[rows[firsts]]))
                answers.insert(int(joins or uneven), {"map": {"t": "none"}, "rate": rate})
            cause = f"the time {self.clock.written(row)} comes twice"
            raise self.sheet.options.question(cause, self.where(row), answers)
        return [f"{counted(len(repeats), 'duplicate row')} left out"] if len(repeats) else []

    def _refuse_side_by_side(self, rows: Integers, firsts: Integers, row: int) -> None:
        """Refuse several crafts' rows at each time, since --sort would hide all but one."""
        for index in self.reading.find(CRAFT_ID, "") if 2 * len(firsts) <= len(rows) else ():
            names, codes = distinct(self.sheet.text(index))
            if 2 * np.count_nonzero(np.diff(codes[rows])) > len(rows) > 2 * len(names):
                raise LanderError(
                    f"holds {len(names)} flights side by side, by {self.reading.title(index)}",
                    self.where(row),
                    "Order its rows by that column, and then write each flight with --split.",
                )

    def _steady_rate(self, rows: Integers, firsts: Integers) -> float | None:
        """Return the rows a second between the clock's ticks. The log may begin within one."""
        ticks = firsts[1:] if len(firsts) > 2 else firsts
        seconds = float(np.ptp(self.clock.seconds[rows[ticks]]))
        return float(f"{np.ptp(ticks) / seconds:.4g}") if seconds else None

    def _values(self, part: Sheet, name: str) -> Floats:
        column = self._columns[name]
        if column.labels:
            return _labelled(part, column)
        if name == self._held and part.ends_mid_line:
            values = self._values(part.part(0, len(part) - 1), name)
            return np.append(values, values[-1])
        if control := next((c for c in self._kind.controls if c.name == name), None):
            return control_values(part, control, gaps=True)
        values = part.numbers(name, gaps=True)
        if (row := first(voids := no_data_rows(part, name, values))) is not None:
            warn(
                f"{part.where(row)}: {name} is {str(part.cells(name)[row].as_py()).strip()}, which "
                f"stands for no data; {counted(int(voids.sum()), 'such cell')} taken to be empty"
            )
        return np.where(voids, np.nan, values)

    def _seams(self, rows: Integers) -> list[int]:
        """Return the places among these rows at which a column of episodes changes."""
        if "episode" not in self.sheet:
            return []
        words, indexes = distinct(self.sheet.text(self.sheet.index("episode")))
        places = np.flatnonzero(np.array([bool(word.strip()) for word in words])[indexes[rows]])
        seams: list[int] = places[1:][np.diff(indexes[rows][places]) != 0].tolist()
        return seams if 2 * len(seams) < len(rows) else []

    def _check_count(self, rows: int) -> None:
        if not 2 <= rows <= MAX_FRAMES:
            clock, last = self.clock, len(self.sheet) - 1
            clock.check_present(0, 1)
            raise LanderError(
                f"has {counted(rows, 'moment')} to import, and a flight has 2 to {MAX_FRAMES:,}",
                self.sheet.path,
                f"Its times run from {clock.written(0)} to {clock.written(last)}; "
                "--start and --end choose among them.",
            )


def _columns_of(kind: Kind[Any], telemetry: Telemetry) -> list[Column]:
    return [c for c in (*kind.columns, *telemetry.witnesses) if c.name not in TIME_COLUMNS]


def _last_known(values: Floats, firsts: Integers) -> Floats:
    """Return the last known value of each group of rows."""
    known = np.where(np.isnan(values), -1, np.arange(len(values)))
    last = np.maximum.reduceat(known, firsts)
    return np.where(last < 0, np.nan, values[last])


def _labelled(sheet: Sheet, column: Column) -> Floats:
    """Return indexes into the labels.

    Other words count as no data, unless the column was mapped.
    """
    words, indexes = distinct(sheet.text(sheet.index(column.name)))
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
