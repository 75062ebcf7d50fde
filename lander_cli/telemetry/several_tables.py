"""Several tables as one log: each gives some of the columns, on its own times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, display_path
from lander_cli.model.schema import Column
from lander_cli.numerics.jit import Floats
from lander_cli.physics.kind import Kind
from lander_cli.tables.arrays import Flags, first
from lander_cli.tables.clock import TIME_COLUMNS
from lander_cli.tables.options import TableOptions
from lander_cli.telemetry.log import Log, Telemetry
from lander_cli.telemetry.series import fill_gaps
from lander_cli.telemetry.vocabulary import FLAGS

MAX_TABLES = 32
SPEEDS = ("vx", "vy")
T = TypeVar("T")


def options_by_table(paths: Sequence[PathLike], options: TableOptions) -> list[TableOptions]:
    """Share out the options. `2:vy` or `climb.csv:vy` is a column of that table alone.

    An option for the time that names no table is for all of them. One for another column goes to
    the table that the column is mapped from, and else to the first. So do `rows` and `sheet`.
    """
    homes = {
        key.rpartition(":")[2]: _table_named(paths, key) or 0
        for key, source in options.map.items()
        if str(source).lower() != "none"
    }

    def own(values: Mapping[str, T], index: int) -> dict[str, T]:
        chosen: dict[str, T] = {}
        for key, value in sorted(values.items(), key=lambda item: ":" in item[0]):
            name, table = key.rpartition(":")[2], _table_named(paths, key)
            everywhere = name in TIME_COLUMNS or str(value).lower() == "none"
            if table == index or (table is None and (everywhere or homes.get(name, 0) == index)):
                chosen[name] = value
        return chosen

    return [
        replace(
            options,
            label=f"{index + 1}:" if len(paths) > 1 else "",
            map=own(options.map, index),
            scale=own(options.scale, index),
            offset=own(options.offset, index),
            rows=None if index else options.rows,
            sheet=None if index else options.sheet,
        )
        for index in range(len(paths))
    ]


def merged(logs: Sequence[Log], kind: Kind[Any], telemetry: Telemetry) -> tuple[Log, list[str]]:
    """Return one log with a row at every table's times, for as long as the height is known.

    Controls, states and signals hold until their next value, and other columns run straight to
    it. Positions and speeds keep their gaps, so that only real readings are searched and fitted.
    """
    _check_distinct(logs)
    leading = (*reversed(telemetry.positions), "vy")
    base = next((log for name in leading for log in logs if name in log.columns), logs[0])
    own = base.columns["t"]
    # To the microsecond, so that two tables' spellings of one instant make one row.
    times = [
        own if log is base else np.round(log.columns["t"] + (log.zero - base.zero), 6)
        for log in logs
    ]
    t = np.unique(np.concatenate([each[(each > 0.0) & (each < own[-1])] for each in times]))
    t = np.union1d(t[~_is_among(t, own)], own)

    columns, notes = {"t": t}, []
    signals: dict[Column, Floats] = {}
    declared = {column.name: column for column in (*kind.columns, *telemetry.witnesses)}
    for log, theirs in zip(logs, times, strict=True):
        if theirs[0] >= t[-1] or theirs[-1] <= 0.0:
            raise LanderError(
                f"shares no time with {base.where()}: it runs from {theirs[0]:.6g} s to "
                f"{theirs[-1]:.6g} s of that table's 0 to {t[-1]:.6g} s",
                log.where(),
                f"Put both on one clock, with --scale and --offset for {logs.index(log) + 1}:t.",
            )
        if theirs[0] > 1e-6 or theirs[-1] < min(t[-1], base.end or t[-1]) - 1e-6:
            notes.append(
                f"{Path(log.where()).name} has data only from t = {max(theirs[0], 0.0):g} to "
                f"{min(theirs[-1], t[-1]):g} s"
            )
        signals |= {column: _held(t, theirs, values) for column, values in log.signals.items()}
        for name, values in log.columns.items():
            if name == "t":
                continue
            if name in ("crashed", "failed"):  # any table's report counts
                columns[name] = np.fmax(columns.get(name, 0.0), _held(t, theirs, values))
            elif name in FLAGS or declared[name].role == "control" or declared[name].labels:
                columns[name] = _held(t, theirs, values)
            else:
                columns[name] = _placed(t, theirs, values, declared[name].wraps)
            if name in (*telemetry.positions, *SPEEDS):
                between = ~_is_among(t, theirs[~np.isnan(values)])
                between[0], between[-1] = False, between[-1] and name in SPEEDS
                columns[name][between] = np.nan
    rows = base.rows[own.searchsorted(t, side="right") - 1]
    seams = t.searchsorted(own[list(base.seams)]).tolist()
    log = replace(base, columns=columns, signals=signals, rows=rows, seams=seams, merged=True)
    log = replace(log, doubts=[doubt for each in logs for doubt in each.doubts])
    others = [
        report._replace(row=None)
        for each in logs
        if each is not base
        for report in each.own_reports
    ]
    return replace(log, reports=[*base.reports, *others]), notes


def speeds_until(t: Floats, speeds: Floats, end: float) -> Floats:
    """Fill a speed's gaps. The first reading of a craft at rest after `end` gives way to the last
    one in flight, which holds for up to two of its steps.
    """
    known = np.flatnonzero(~np.isnan(speeds))
    if (flying := int(t[known].searchsorted(end))) < 2:
        return fill_gaps(t, speeds)
    last = speeds[known[flying - 1]]
    if (resting := first(speeds[known[flying:]] * last < last * last / 20.0)) is not None:
        known = known[: flying + resting]
    filled = np.interp(t, t[known], speeds[known], left=np.nan)
    reach = t[known[-1]] + 2.0 * float(np.diff(t[known[-10:]]).max())
    return np.where(np.minimum(t, end) <= reach, filled, np.nan)


def _held(t: Floats, times: Floats, values: Floats) -> Floats:
    known = ~np.isnan(values)
    return np.append(np.nan, values[known])[times[known].searchsorted(t + 1e-6, side="right")]


def _placed(t: Floats, times: Floats, values: Floats, wraps: bool) -> Floats:
    times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    placed = np.interp(t, times, np.unwrap(values, period=360.0) if wraps else values)
    return np.where((t < times[0] - 1e-6) | (t > times[-1] + 1e-6), np.nan, placed)


def _is_among(t: Floats, times: Floats) -> Flags:
    nearest = times[np.minimum(times.searchsorted(t - 1e-6), len(times) - 1)]
    found: Flags = np.abs(nearest - t) <= 1e-6
    return found


def _check_distinct(logs: Sequence[Log]) -> None:
    homes: dict[str, int] = {}
    for index, log in enumerate(logs):
        for name in [
            *log.columns.keys() - {"t", "failed", *FLAGS},
            *(column.name for column in log.signals),
        ]:
            if homes.setdefault(name, index) != index:
                choice = f"Leave one out with --map {index + 1}:{name}=none."
                raise LanderError(
                    f"has {quoted(name)}, and so has {logs[homes[name]].where()}",
                    log.where(),
                    choice if name in log.columns else "Rename one, or do not keep it.",
                )


def _table_named(paths: Sequence[PathLike], key: str) -> int | None:
    name = key.rpartition(":")[0].casefold()
    if not name:
        return None
    found = [
        index
        for index, path in enumerate(map(Path, paths))
        if name
        in (
            str(index + 1),
            path.name.casefold(),
            path.stem.casefold(),
            display_path(path).casefold(),
        )
    ]
    if len(found) != 1:
        remedy = f"Begin it with a table's file name, or its number from 1 to {len(paths)}."
        raise LanderError(f"names {'several tables' if found else 'no table'}", quoted(key), remedy)
    return found[0]
