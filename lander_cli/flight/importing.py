"""Another program's telemetry as a flight."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, as_text, shown
from lander_cli.flight.log_table import LogTable, Moment, Window
from lander_cli.flight.record import Flight, Origin
from lander_cli.kinds import kind_named
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.telemetry import Log, LogError, Telemetry
from lander_cli.missions.layers import CONTROL_KEYS
from lander_cli.missions.loading import change_mission, portable, read_mission, restore_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.tables.options import Options, typed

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
    overrides: Settings | None = None,
    config: PathLike | None = None,
) -> Flight:
    """Read a table of telemetry. The options are those of `lander import`.

    `flight.origin.notes` tells all that was derived, assumed or left out.
    """
    options = Options(_spell, map or {}, {}, scale or {}, offset or {}, decimal, rows, rate)
    base = _mission_for(table, mission, Overrides(overrides, config))
    kind, telemetry = kind_named(base.kind), _telemetry_of(base)
    window, given = Window(start, end, touchdown_at, sort), mission is not None
    read = LogTable(table, kind, telemetry, options, window, base.sim.rate if given else None)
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
        raise LanderError("gives a speed that is not finite", shown(table), remedy) from None

    # A fitted mission is checked now as it will be when the flight is opened.
    stored = portable(base) if given else restore_mission(made.mission.model_dump(), shown(table))
    origin = Origin(
        "import",
        as_text(Path(table).name),
        mission=stored.name if given else None,
        derived=tuple(made.derived) or None,
        notes=(*read.notes, *made.notes),
    )
    return Flight(stored, made.frames, kind.judge(stored, made.frames), origin)


def _mission_for(
    table: PathLike, mission: Mission | PathLike | None, changes: Overrides
) -> Mission:
    if isinstance(mission, Mission):
        return change_mission(mission, changes, _RECORDED)
    if mission is not None:
        return read_mission(mission, changes, _RECORDED)
    default = restore_mission({"name": as_text(Path(table).stem)[:200] or "import"}, shown(table))
    reason = "without --mission, it follows from the table"
    fitted = dict.fromkeys(_telemetry_of(default).fitted, reason)
    return change_mission(default, changes, _RECORDED | fitted)


def _telemetry_of(mission: Mission) -> Telemetry:
    if (load := kind_named(mission.kind).telemetry) is None:
        cause = f"the telemetry of a {mission.kind} mission cannot be imported"
        raise LanderError(cause, "--mission", "Give a mission of another kind.")
    return load()


def _spell(option: str, value: object, column: str) -> str:
    return f"--{option} " + typed(f"{column}{column and '='}{value}")
