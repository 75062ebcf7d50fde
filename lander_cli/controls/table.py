"""A mission's `inputs`: a table of controls or a log of keys, with a time on each row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.controls.key_log import KEY_COLUMNS, is_key_log, key_controls, keys_in
from lander_cli.errors import LanderError, nearest, quoted, warn
from lander_cli.files import PathLike
from lander_cli.model.schema import Control
from lander_cli.model.settings import MAX_FRAMES, InputTable, Mission, Sim
from lander_cli.numerics.jit import Floats
from lander_cli.physics.kind import Kind
from lander_cli.tables.arrays import first
from lander_cli.tables.clock import TIME_COLUMNS, Clock, sorted_by_time
from lander_cli.tables.headers import is_among, name_key, split_header
from lander_cli.tables.options import TableOptions, typed
from lander_cli.tables.sheet import Sheet, Wanted, listed
from lander_cli.tables.table import RowLimit

_KEY_EVENT = ["type", "code", "key", "keyCode"]  # the columns that say what happened


def table_driver(kind: Kind[Any], mission: Mission, path: PathLike) -> CueDriver:
    sheet, sim = _open(mission, path, wanted_controls(kind)), mission.sim
    keyed = _holds_keys(kind, sheet)
    if sheet.options.sort:
        sheet = sorted_by_time(sheet, sim.rate, events=keyed)
    if keyed:
        frames = _frames(sheet, sim, _KEY_EVENT, events=True)
        rows, frames, given = key_controls(kind, mission, sheet, frames)
    else:
        _check_header(kind, sheet)
        controls = [control for control in kind.controls if control.name in sheet]
        frames = _frames(sheet, sim, [control.name for control in controls])
        given = {control.name: control_values(sheet, control) for control in controls}
        _check_helpers(controls, sheet, given)
    cues = cues_for(kind.controls, frames, given)

    def review(fired: int, last_frame: int) -> None:
        acts = np.nan_to_num(cues.values).any(axis=1)
        if (cue := first(acts)) is not None and cue >= fired:
            name, hint = "t" if "t" in sheet else "frame", sheet.options.hint
            fault = LanderError(
                f"the inputs start after the flight has ended, at {last_frame / sim.rate:.2f} s",
                sheet.where(int(rows[cue]) if keyed else cue),
                f"For times in ms add {hint('scale', 0.001, 't')}; "
                f"to shift them, {hint('offset', '-START', name)}",
            )
            # A flight may end early. Times beyond its longest are on another clock.
            if cues.frames[-1] > max(sim.last_frame, sim.frame_at(Sim().max_time)):
                raise fault
            warn(str(fault))

    return CueDriver(cues, review)


def key_events(mission: Mission, path: PathLike) -> Iterator[tuple[int, str, str, str]]:
    """Return a key log's events as `keys_in` does, for a game that binds its own keys."""
    sheet = _open(mission, path, {})
    if not is_key_log(sheet):
        raise _no_key_log(sheet)
    if sheet.options.sort:
        sheet = sorted_by_time(sheet, mission.sim.rate, events=True)
    return keys_in(sheet, _frames(sheet, mission.sim, _KEY_EVENT, events=True))


def reads_keys(kind: Kind[Any], mission: Mission, path: PathLike) -> bool:
    """Whether these inputs are a key log."""
    return _holds_keys(kind, _open(mission, path, wanted_controls(kind)))


def wanted_controls(kind: Kind[Any]) -> dict[str, Wanted]:
    """Describe the controls' table columns.

    A helper is an angle, and one with no unit is a share.
    """
    return {
        c.name: Wanted("°" if c.steers else kind.unit_of(c.name) or "share") for c in kind.controls
    }


def control_values(sheet: Sheet, control: Control, gaps: bool = False) -> Floats:
    name, values = control.name, sheet.numbers(control.name, gaps)
    if (row := first((values < control.low) | (values > control.high))) is not None:
        size = float(np.nanmax(np.abs(values)))
        remedy = f"Correct the cell, or convert with {sheet.options.hint('scale', 'FACTOR', name)}."
        if 2.0 <= size <= 100.0 and name not in sheet.options.scale and control.steers is None:
            remedy = f"If that is per cent, add {sheet.options.hint('scale', 0.01, name)}."
        if gaps:  # a log is of use without its controls
            remedy += f" {sheet.options.hint('map', 'none', name)} leaves the column out."
        raise LanderError(
            f"{name} is {values[row]:.15g}, but runs from {control.low:g} to {control.high:g}",
            sheet.where(row),
            remedy,
        )
    return values


def _open(mission: Mission, path: PathLike, controls: dict[str, Wanted]) -> Sheet:
    options = TableOptions(_spell, **dict(mission.table or InputTable.model_construct()))
    return Sheet(path, TIME_COLUMNS | controls | KEY_COLUMNS, options, frame_limit(options))


def _no_key_log(sheet: Sheet) -> LanderError:
    return sheet.missing(*(("the key", "code") if "type" in sheet else ("the event", "type")))


def frame_limit(options: TableOptions) -> RowLimit:
    remedy = f"Use fewer rows, or choose some with {options.hint('rows', 'FIRST-LAST')}."
    return RowLimit(MAX_FRAMES + 1, f"{MAX_FRAMES:,} frames", remedy)


def _spell(option: str, value: object, column: str) -> str:
    return "--set " + typed(f"table.{option}{column and '.'}{column}={value}")


def _holds_keys(kind: Kind[Any], sheet: Sheet) -> bool:
    controls = [control.name for control in kind.controls if control.name in sheet]
    if controls and is_key_log(sheet):
        hint = sheet.options.hint
        raise LanderError(
            "holds both controls and key events",
            sheet.path,
            f"Fly the controls with {hint('map', 'none', 'type')}, or the keys with "
            f"{' '.join(hint('map', 'none', name) for name in controls)}.",
        )
    return is_key_log(sheet)


def _check_header(kind: Kind[Any], sheet: Sheet) -> None:
    controls, hint = [control.name for control in kind.controls], sheet.options.hint
    stored = {name_key(column.name) for column in kind.columns}
    unknown = [h for h in sheet.unused([*controls, *TIME_COLUMNS]) if not is_among(h, stored)]
    unsettled = [name for name in controls if name not in sheet.options.map]
    for header in unknown:
        if match := nearest(split_header(header).name, unsettled, cutoff=0.75):
            chosen = sheet.header(match) if match in sheet else "none"
            raise LanderError(
                f"unknown column {quoted(header)}",
                sheet.header_place,
                f"Did you mean {match}? Correct the header or add {hint('map', header, match)}; "
                f"if not, add {hint('map', chosen, match)}.",
            )
    if not any(name in sheet for name in controls):
        if any(name in sheet for name in KEY_COLUMNS):
            raise _no_key_log(sheet)
        if not any(sheet.headers) and "t" not in sheet:
            raise sheet.missing("the time or a control", "t", controls[0])
        raise sheet.missing(f"any control ({', '.join(controls)})", controls[0])
    if unknown := [header for header in unknown if not is_among(header, sheet.options.map)]:
        warn(f"{sheet.path}: ignoring the columns {listed(unknown)}")


def _frames(sheet: Sheet, sim: Sim, used: list[str], events: bool = False) -> Floats:
    clock = Clock(sheet, sim.rate, events)
    sheet.check_used([clock.column or "", *(name for name in used if name in sheet)])
    clock.check_present(0, len(sheet))
    sort = sheet.options.hint("sort", "true")
    clock.check_order(0, len(sheet), f"Otherwise add {sort} to order the rows by time.")
    if clock.seconds[0] < 0.0:
        shift = sheet.options.hint("offset", "START", clock.column or "t")
        remedy = f"Count from 0, or shift the times with {shift}."
        raise LanderError(
            f"the time {clock.written(0)} is before the start", sheet.where(0), remedy
        )
    frames: Floats = sim.frame_at(clock.seconds)
    return frames


def _check_helpers(controls: list[Control], sheet: Sheet, given: Mapping[str, Floats]) -> None:
    for control in controls:
        if control.steers and control.steers in given:
            row = first(~np.isnan(given[control.name]) & ~np.isnan(given[control.steers]))
            if row is not None:
                raise LanderError(
                    f"sets both {control.name} and {control.steers}",
                    sheet.where(row),
                    "Leave one of the two cells empty, or drop a column with "
                    f"{sheet.options.hint('map', 'none', control.name)}.",
                )
