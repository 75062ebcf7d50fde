"""Another program's telemetry as a flight."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

import numpy as np

from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike, as_text, display_path
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported
from lander_cli.flight.signals import with_signals
from lander_cli.flight.uncertainty import is_only_likely, limits_within
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import (
    MissionSource,
    Recipe,
    change_mission,
    portable,
    read_mission,
    restore_mission,
)
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import Verdict
from lander_cli.physics import kind_for
from lander_cli.tables.dataframes import as_file
from lander_cli.tables.options import Answer, Question, TableOptions
from lander_cli.telemetry import lander, rover
from lander_cli.telemetry.episodes import Episode, LogRequest, all_episodes, first_episode
from lander_cli.telemetry.log import Completed, Log, LogError, Telemetry
from lander_cli.telemetry.log_table import Moment
from lander_cli.telemetry.questions import check_doubt, joined, spelt_option, with_tried_answers
from lander_cli.telemetry.reading import Doubt
from lander_cli.telemetry.several_tables import MAX_TABLES
from lander_cli.text import number

_TELEMETRY = {"lander": lander.TELEMETRY, "rover": rover.TELEMETRY}
_RECORDED = dict.fromkeys(
    (*CONTROL_KEYS, "params", "keys", "table"), "an import keeps the table's own controls"
)


class ImportKeywords(TypedDict, total=False):
    """The keywords of `import_flight`."""

    mission: MissionSource | None
    format: str | None
    map: Mapping[str, str | int] | None
    scale: Mapping[str, float] | None
    offset: Mapping[str, float] | None
    start: Moment
    end: Moment
    touchdown_at: Moment
    rate: float | None
    rows: str | None
    sort: bool
    decimal: str | None
    keep: str | Sequence[str] | None
    date_order: str | None
    sheet: str | None
    raw: bool
    derive_controls: bool
    overrides: Settings | None
    config: PathLike | None


def import_flight(
    table: Any,
    *,
    mission: MissionSource | None = None,
    format: str | None = None,
    map: Mapping[str, str | int] | None = None,
    scale: Mapping[str, float] | None = None,
    offset: Mapping[str, float] | None = None,
    start: Moment = None,
    end: Moment = None,
    touchdown_at: Moment = None,
    rate: float | None = None,
    rows: str | None = None,
    sort: bool = False,
    decimal: str | None = None,
    keep: str | Sequence[str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    raw: bool = False,
    derive_controls: bool = False,
    overrides: Settings | None = None,
    config: PathLike | None = None,
) -> Flight:
    """Turn another program's telemetry into a flight.

    `flight.origin.notes` lists everything that was derived, assumed or left out.

    Args:
        table: A dataframe, or a CSV, TSV, JSON, JSON Lines, Parquet, .xlsx, .npz, .ulg or .bin
            file; or a list of files, each with some of the columns on its own times.
        mission: What was flown. With it and the log's controls, the flight can be verified.
        format: The logger that wrote it, such as "px4", if that is not recognised.
        map: For any of our columns, its header in the table, its number from 1, or "none".
            Among several tables, "2:vy" or "climb.csv:vy" is a column of that one.
        scale: A factor for any of our columns.
        offset: A number to add to any of our columns, after scaling.
        start: The first time to import, written as the table writes its times.
        end: The last time to import.
        touchdown_at: The time of contact, for a log whose altitude never reaches 0.
        rate: Rows or frames a second, for a table with no time column.
        rows: The lines or records to read, as "FIRST-LAST".
        sort: Order the rows by time, and keep the last value at each time.
        decimal: The decimal mark, "." or ",", where the table leaves it in doubt.
        keep: Headers of the table's own columns to store as signals; "all" keeps every numeric one.
        date_order: "dmy", "mdy" or "ymd", where the dates leave it in doubt.
        sheet: The sheet of a workbook, or the key of one of several tables in JSON.
        raw: Take every reading as it is: look for no spikes, episodes or noise.
        derive_controls: Work out the controls that fly `mission` along the log's path.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
    """
    given = ImportKeywords(
        mission=mission,
        format=format,
        map=map,
        scale=scale,
        offset=offset,
        start=start,
        end=end,
        touchdown_at=touchdown_at,
        rate=rate,
        rows=rows,
        sort=sort,
        decimal=decimal,
        keep=keep,
        date_order=date_order,
        sheet=sheet,
        raw=raw,
        derive_controls=derive_controls,
        overrides=overrides,
        config=config,
    )
    return _imported(table, False, given)[0]


def import_episodes(table: Any, **options: Unpack[ImportKeywords]) -> list[Flight]:
    """Turn a log of several episodes, runs or hops into one flight for each.

    Args:
        table: The log, as for `import_flight`.
        options: Any keywords of `import_flight`, except `start`, `end` and `touchdown_at`.
    """
    inspect.signature(import_flight).bind(table, **options)  # to refuse an unknown keyword
    return _imported(table, True, options)


def _imported(table: Any, split: bool, given: ImportKeywords) -> list[Flight]:
    if isinstance(table, list | tuple):
        return _flights_or_question(table, split, given)
    with as_file(table) as file:
        return _flights_or_question([file], split, given)


def _flights_or_question(
    paths: Sequence[PathLike], split: bool, given: ImportKeywords
) -> list[Flight]:
    def attempt(answer: Answer, doubting: bool = True) -> list[Flight]:
        reading = _Import(paths, cast(ImportKeywords, joined(given, answer)))
        flights = reading.flights(split)
        for doubt in reading.doubts if doubting else ():
            check_doubt(doubt, flights, lambda other: attempt(joined(answer, other), False))
        return flights

    try:
        return attempt({})
    except Question as question:
        raise with_tried_answers(question, attempt) from None


class _Import:
    def __init__(self, paths: Sequence[PathLike], given: ImportKeywords) -> None:
        self._paths = list(paths)
        self.doubts: Sequence[Doubt] = ()  # of the log, once it is read
        if not 1 <= len(self._paths) <= MAX_TABLES:
            raise LanderError(f"takes 1 to {MAX_TABLES} tables", "import", "Name the log's files.")
        self._given, self._has_mission = given, given.get("mission") is not None
        changes = Overrides(given.get("overrides"), given.get("config"))
        self._mission = _mission_for(self._paths[0], given.get("mission"), changes)
        self._telemetry = _telemetry_of(self._mission)
        if given.get("derive_controls") and not (
            self._has_mission and self._telemetry.derive_controls
        ):
            remedy = "Add --mission, with a lander mission that describes the craft."
            raise LanderError("needs the physics that was flown", "--derive-controls", remedy)

    def flights(self, split: bool) -> list[Flight]:
        given, keep = self._given, self._given.get("keep") or ()
        options = TableOptions(
            spelt_option,
            map=given.get("map") or {},
            scale=given.get("scale") or {},
            offset=given.get("offset") or {},
            decimal=given.get("decimal"),
            rows=given.get("rows"),
            rate=given.get("rate"),
            sort=given.get("sort", False),
            date_order=given.get("date_order"),
            sheet=given.get("sheet"),
        )
        request = LogRequest(
            self._paths,
            options,
            (given.get("start"), given.get("end"), given.get("touchdown_at")),
            [keep] if isinstance(keep, str) else keep,
            self._mission.sim.rate if self._has_mission else None,
            given.get("raw", False),
            given.get("format"),
        )
        find = all_episodes if split else first_episode
        episodes = find(request, kind_for(self._mission), self._telemetry)
        self.doubts = episodes[0].log.doubts
        return [self._flight(each) for each in episodes]

    def _flight(self, episode: Episode) -> Flight:
        log, name = replace(episode.log, has_mission=self._has_mission), self._paths[0]
        made = self._completed(log)
        # A fitted mission is checked now as it will be when the flight is opened.
        stored = portable(made.mission)
        if not self._has_mission:
            stored = restore_mission(made.mission.model_dump(), display_path(name))
        origin = Imported(
            ", ".join(as_text(Path(path).name) for path in self._paths),
            mission=stored.name if self._has_mission else None,
            derived=tuple(made.derived),
            notes=(*episode.notes, *made.notes),
            uncertainty=dict(made.uncertainty) or None,
            outcome=made.outcome,
            reason=made.reason,
            own_keys=Recipe.of(source).own_keys(stored)
            if (source := self._given.get("mission"))
            else (),
        )
        flight = Flight(
            stored,
            made.frames,
            Verdict(""),
            origin,
            events=made.events or kind_for(stored).find_events(made.frames),
        )
        flight = with_signals(flight, log.columns["t"], log.signals).judged(stored)
        for time, warning in episode.warnings:  # what follows the touchdown does not matter
            if time <= log.zero + flight.duration or flight.touchdown is None:
                warn(warning)
        _warn_of_close_limits(flight, made, log.where())
        return flight

    def _completed(self, log: Log) -> Completed:
        try:
            with np.errstate(over="raise", divide="raise"):
                made = self._telemetry.complete(self._mission, log)
                if self._given.get("derive_controls") and self._telemetry.derive_controls:
                    return self._telemetry.derive_controls(made)
                return made
        except Question as question:
            question.answers = [joined(log.implied, each) for each in question.answers]
            raise
        except LogError as error:
            raise LanderError(error.cause, log.where(error.row), error.remedy) from None
        except (FloatingPointError, OverflowError):
            remedy = "Look for two rows at almost the same time, or a value that is far too large."
            raise LanderError("gives a speed that is not finite", log.where(), remedy) from None


def _warn_of_close_limits(flight: Flight, made: Completed, where: str) -> None:
    unjudged = limits_within(flight.verdict, flight.mission, made.uncertainty)
    likelier = f". {flight.outcome} is only the likelier outcome" * is_only_likely(flight.verdict)
    for check in unjudged:
        warn(
            f"{where}: {check.name} is not judged, since its limit of "
            f"{number(check.limit, check.unit)} lies within the "
            f"uncertainty of the speed{likelier}"
        )
    for check in limits_within(flight.verdict, flight.mission, made.worst_case):
        if check not in unjudged:
            warn(
                f"{where}: the verdict on {check.name} holds only if the thrust did not change in "
                "the last moments, "
                "which noise or a gap in the log would hide"
            )


def _mission_for(table: PathLike, mission: MissionSource | None, changes: Overrides) -> Mission:
    if isinstance(mission, Mission):
        return change_mission(mission, changes, _RECORDED)
    if mission is not None:
        return read_mission(mission, changes, _RECORDED)
    default = restore_mission(
        {"name": as_text(Path(table).stem)[:200] or "import"}, display_path(table)
    )
    reason = "without --mission, it follows from the table"
    fitted = dict.fromkeys(_telemetry_of(default).fitted, reason)
    return change_mission(default, changes, _RECORDED | fitted)


def _telemetry_of(mission: Mission) -> Telemetry:
    if mission.kind not in _TELEMETRY:
        cause = f"the telemetry of a {mission.kind} mission cannot be imported"
        raise LanderError(cause, "--mission", "Give a mission of another kind.")
    return _TELEMETRY[mission.kind]
