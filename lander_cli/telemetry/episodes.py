"""Reads an import's tables, and parts what they hold into episodes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lander_cli.errors import LanderError, quoted, warn
from lander_cli.files import PathLike
from lander_cli.physics.kind import Kind
from lander_cli.tables.options import TableOptions
from lander_cli.telemetry.clocks import unrounded
from lander_cli.telemetry.flags import said_down
from lander_cli.telemetry.log import Log, Telemetry
from lander_cli.telemetry.log_table import LogTable, Moment, Window, ZeroNote, open_sheet
from lander_cli.telemetry.several_tables import merged, options_by_table

MAX_EPISODES = 10_000
_LISTED = 5


class LogRequest(NamedTuple):
    paths: Sequence[PathLike]
    options: TableOptions
    times: tuple[Moment, Moment, Moment]  # the start, the end and the touchdown
    keep: Sequence[str]
    frame_rate: float | None
    raw: bool
    logger: str | None


class Episode(NamedTuple):
    log: Log
    notes: Sequence[str]
    warnings: Sequence[tuple[float, str]]  # each with the time that it concerns


def first_episode(request: LogRequest, kind: Kind[Any], telemetry: Telemetry) -> list[Episode]:
    """Return the first episode alone, with a warning that lists any others."""
    whole = _read(request, _open(request, kind, telemetry), kind, telemetry)
    log, spans = whole.log, _spans(whole.log)
    if len(spans) < 2 or log.end is not None or log.raw:
        return [whole]
    choices = ", ".join(log.choosing(*span) for span in spans[1 : _LISTED + 1])
    warn(
        f"{log.where(spans[0][1])}: the log jumps to another episode, and holds {len(spans):,}. "
        "Only the first is imported, as "
        f"{log.choosing(*spans[0])} would; choose another with "
        f"{choices}{', ...' * (len(spans) > _LISTED + 1)}, "
        "or write each with --split. If it is all one flight, add --raw"
    )
    return [_part(whole, *spans[0])]


def all_episodes(request: LogRequest, kind: Kind[Any], telemetry: Telemetry) -> list[Episode]:
    """Return every run, every episode in a run, and every flight that takes off again in one."""
    if request.times != (None, None, None):
        remedy = "Leave out --start, --end and --touchdown-at, or import one episode at a time."
        raise LanderError("takes the whole log", "--split", remedy)
    tables, found = _open(request, kind, telemetry), []
    for run in tables[0].runs() if len(tables) == 1 else [None]:
        if run and run[1] - run[0] < 2:
            warn(f"{tables[0].where(run[0])}: an episode of one row is left out")
            continue
        whole = _read(request, tables, kind, telemetry, run)
        for start, stop in _spans(whole.log):
            episode = _part(whole, start, stop)
            edges = [0, *telemetry.relaunches(episode.log), stop - start - 1]
            # The row on which one hop has come to rest is also the one on which the next begins.
            found += [_part(episode, first, last + 1) for first, last in pairwise(edges)]
            if len(found) > MAX_EPISODES:
                cause = f"is over the limit of {MAX_EPISODES:,} episodes"
                raise LanderError(cause, whole.log.where(), "Choose some with --rows FIRST-LAST.")
    return [
        each._replace(
            notes=[
                *each.notes,
                f"episode {number} of {len(found)}: {each.log.choosing(0, len(each.log))}",
            ]
        )
        for number, each in enumerate(found, 1)
    ]


def _open(request: LogRequest, kind: Kind[Any], telemetry: Telemetry) -> list[LogTable]:
    paths, whole = request.paths, request.times == (None, None, None)
    shares = zip(paths, options_by_table(paths, request.options), strict=True)
    sheets = [open_sheet(path, kind, telemetry, options, whole) for path, options in shares]
    # A column to keep is the first table's, unless only a later one has that header.
    homes = {
        name: next((s for s in sheets if name in s.headers), sheets[0]) for name in request.keep
    }
    tables = []
    for number, sheet in enumerate(sheets, 1):
        keep = [name for name, home in homes.items() if home is sheet or name == "all"]
        logger = request.logger if number == 1 else None
        tables.append(LogTable(sheet, kind, telemetry, request.frame_rate, keep, logger))
    return tables


def _read(
    request: LogRequest,
    tables: Sequence[LogTable],
    kind: Kind[Any],
    telemetry: Telemetry,
    run: tuple[int, int] | None = None,
) -> Episode:
    main, window = tables[0], tables[0].window(*request.times)
    log, notes = main.read(window, run)
    if len(tables) == 1 and not request.raw and (even := unrounded(log.columns["t"])) is not None:
        log = replace(log, columns={**log.columns, "t": even})
        notes.append(f"the times are taken to be rounded, from about {1.0 / even[1]:.3g} a second")
    if len(tables) > 1:
        logs, notes = [log], [f"{Path(main.where(None)).name}: {note}" for note in notes]
        for table in tables[1:]:
            shift = main.clock.reader.zero - table.clock.reader.zero
            other, own = table.read(Window(*(time + shift for time in window)), margin=1)
            logs.append(other)
            notes += [
                f"{Path(table.where(None)).name}: {note}"
                for note in own
                if not isinstance(note, ZeroNote)
            ]
        log, more = merged(logs, kind, telemetry)
        notes += more
    if log.end is not None:
        _check_end(log, request.times[2])
    offsets = {name: v for table in tables for name, v in table.sheet.options.offset.items()}
    for table in tables if len(tables) > 1 else ():
        for name in (log.columns.keys() - {"t", *table.names}) & table.sheet.options.offset.keys():
            options = table.sheet.options
            cause = f"cannot take effect: {name} is read from another table"
            raise options.error("offset", options.offset[name], name, cause, "Name that table.")
    starts = {name: value for name, value in offsets.items() if name not in log.columns}
    log, warnings = telemetry.screen(replace(log, starts=starts, anchored=offsets, raw=request.raw))
    return Episode(log, notes, warnings)


def _check_end(log: Log, given: object) -> None:
    """Validate the stated touchdown. A log may stop up to one step before it."""
    t = log.columns["t"]
    step = t[-1] - t[log.rows < log.rows[-1]][-1] if log.merged else t[-1] - t[-2]
    if not 0.0 < (log.end or 0.0) <= t[-1] + step * 1.001:
        first, last = log.written(0), log.written(-1)
        remedy = f"Choose a time after {first}, and up to {last}, as the table writes its times."
        raise LanderError(f"{quoted(given)} is outside the flight", "--touchdown-at", remedy)


def _spans(log: Log) -> list[tuple[int, int]]:
    """Return the rows of each episode. A single row is none, and stays with the one before."""
    starts = [start for start, stop in pairwise([0, *log.seams, len(log)]) if stop - start > 1]
    return list(pairwise([0, *starts[1:], len(log)]))


def _part(whole: Episode, start: int, stop: int) -> Episode:
    log = whole.log
    if (start, stop) == (0, len(log)):
        return whole
    telling = ~np.isnan(log.get(log.height)) | said_down(log) | (log.get("failed") > 0.0)
    if len(known := np.flatnonzero(telling[start:stop])) > 1:
        stop = start + int(known[-1]) + 1  # spikes may lie between two episodes
    low = log.zero + log.columns["t"][start] if start else -inf
    high = log.zero + log.columns["t"][stop] if stop < len(log) else inf
    warnings = [each for each in whole.warnings if low <= each[0] < high]
    notes = [note for note in whole.notes if not (start and isinstance(note, ZeroNote))]
    notes += [ZeroNote.at(log.written(start))] if start else []
    return Episode(log.part(start, stop), notes, warnings)
