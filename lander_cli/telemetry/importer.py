"""Another program's telemetry as a flight."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, as_text, display_path
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.flight.signals import with_signals
from lander_cli.kinds import kind_for
from lander_cli.kinds.settings import Mission
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loader import change_mission, portable, read_mission, restore_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.tables.options import Options, typed
from lander_cli.telemetry import lander, rover
from lander_cli.telemetry.log import Log, LogError, Telemetry
from lander_cli.telemetry.log_table import LogTable, Moment, Window

_TELEMETRY = {"lander": lander.TELEMETRY, "rover": rover.TELEMETRY}
_RECORDED = dict.fromkeys(
    (*CONTROL_KEYS, "params", "keys", "table"), "an import keeps the table's own controls"
)


def import_flight(
    table: PathLike,
    *,
    mission: Mission | PathLike | None = None,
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
    overrides: Settings | None = None,
    config: PathLike | None = None,
) -> Flight:
    """Turn another program's telemetry into a flight.

    `flight.origin.notes` lists everything that was derived, assumed or left out.

    Args:
        table: A CSV, TSV, JSON, JSON Lines or Parquet file.
        mission: What was flown. With it and the log's controls, the flight can be verified.
        map: For any of our columns, its header in the table, its number from 1, or "none".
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
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
    """
    options = Options(_spell, map or {}, {}, scale or {}, offset or {}, decimal, rows, rate)
    base = _mission_for(table, mission, Overrides(overrides, config))
    kind, telemetry = kind_for(base), _telemetry_of(base)
    window, given = Window(start, end, touchdown_at, sort), mission is not None
    keep = [keep] if isinstance(keep, str) else keep or ()
    read = LogTable(table, kind, telemetry, options, window, base.sim.rate if given else None, keep)
    starts = {name: v for name, v in options.offset.items() if name not in read.columns}
    try:
        with np.errstate(over="raise", divide="raise"):
            made = telemetry.complete(
                base, Log(read.columns, starts, options.scale, read.end, given)
            )
    except LogError as error:
        raise LanderError(error.cause, read.where(error.row), error.remedy) from None
    except (FloatingPointError, OverflowError):
        remedy = "Look for two rows at almost the same time, or a value that is far too large."
        raise LanderError("gives a speed that is not finite", display_path(table), remedy) from None

    # A fitted mission is checked now as it will be when the flight is opened.
    stored = (
        portable(base) if given else restore_mission(made.mission.model_dump(), display_path(table))
    )
    origin = Origin(
        "import",
        as_text(Path(table).name),
        mission=stored.name if given else None,
        derived=tuple(made.derived) or None,
        notes=(*read.notes, *made.notes),
    )
    flight = Flight(stored, made.frames, kind.judge(stored, made.frames), origin)
    return with_signals(flight, read.columns["t"], read.signals)


def _mission_for(
    table: PathLike, mission: Mission | PathLike | None, changes: Overrides
) -> Mission:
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


def _spell(option: str, value: object, column: str) -> str:
    return f"--{option} " + typed(f"{column}{column and '='}{value}")
