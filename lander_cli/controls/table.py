"""Control tables: a time on each row, and any of the controls."""

from typing import Any

import numpy as np

from lander_cli.controls.driver import CueDriver, cues_for
from lander_cli.errors import LanderError, nearest, quoted, warn
from lander_cli.kinds.protocol import Kind
from lander_cli.kinds.settings import Sim
from lander_cli.numerics.jit import Floats
from lander_cli.tables import Table


def table_driver(kind: Kind[Any], sim: Sim, table: Table) -> CueDriver:
    _check_header(kind, table)
    given = {c.name: table.numbers(c.name) for c in kind.controls if c.name in table.names}
    for control in kind.controls:
        if (values := given.get(control.name)) is None:
            continue
        if (row := _first((values < control.low) | (values > control.high))) is not None:
            raise LanderError(
                f"{control.name} is {values[row]:g}",
                table.where(row),
                f"It runs from {control.low:g} to {control.high:g}.",
            )
        if control.steers in given:
            row = _first(~np.isnan(values) & ~np.isnan(given[control.steers]))
            if row is not None:
                raise LanderError(
                    f"sets both {control.name} and {control.steers}",
                    table.where(row),
                    "Leave one of the two cells empty.",
                )
    cues = cues_for(kind.controls, _frames(sim, table), given)

    def review(fired: int, last_frame: int) -> None:
        if fired < len(cues.frames) and not np.nan_to_num(cues.values[:fired]).any():
            row = _first(np.nan_to_num(cues.values).any(axis=1))
            if row is not None:
                warn(
                    f"{table.where(row)}: the inputs start after the flight has ended, at "
                    f"{last_frame / sim.rate:.2f} s. Are the times in seconds from the start?"
                )

    return CueDriver(cues, review)


def _check_header(kind: Kind[Any], table: Table) -> None:
    controls = [control.name for control in kind.controls]
    known = {*controls, *(column.name for column in kind.columns)}
    unknown = [name for name in table.names if name not in known]
    for name in unknown:
        if match := nearest(name, controls, cutoff=0.75):
            raise LanderError(
                f"unknown column {quoted(name)}", table.path, f"Did you mean {match}?"
            )
    if not set(controls) & set(table.names):
        raise LanderError(
            "has no control column", table.path, f"Name any of {', '.join(controls)} in the header."
        )
    if not {"t", "frame"} & set(table.names):
        raise LanderError("has no time column", table.path, "Name one t (seconds) or frame.")
    if unknown:
        warn(f"{table.path}: ignoring the columns {', '.join(map(quoted, unknown))}")


def _frames(sim: Sim, table: Table) -> Floats:
    name = "t" if "t" in table.names else "frame"
    times = table.numbers(name)
    if (row := _first(~(times >= 0.0))) is not None:
        raise LanderError(f"{name} is empty or negative", table.where(row), "Count from 0.")
    if (row := _first(times[1:] < times[:-1])) is not None:
        raise LanderError(
            f"{name} goes back from {times[row]:g} to {times[row + 1]:g}",
            table.where(row + 1),
            "Put the rows in order of time.",
        )
    if name == "t":
        frames: Floats = sim.frame_at(np.minimum(times, 1e15))
        return frames
    if (row := _first(times != np.floor(times))) is not None:
        raise LanderError("frame is not whole", table.where(row), "For seconds, name the column t.")
    return times


def _first(flags: Any) -> int | None:
    return int(flags.argmax()) if flags.any() else None
