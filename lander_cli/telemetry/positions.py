"""Gives a draft its positions: counted from the ground, without gaps, or summed from speeds."""

from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Question
from lander_cli.telemetry.draft import POSITIONS, Draft
from lander_cli.telemetry.drift import without_drift
from lander_cli.telemetry.evidence import span_of
from lander_cli.telemetry.flags import never_took_off
from lander_cli.telemetry.ground_level import find_ground
from lander_cli.telemetry.levels import CLOSE, Ground, offset_to
from lander_cli.telemetry.log import Log, LogError
from lander_cli.telemetry.series import fill_gaps, held, integral
from lander_cli.text import counted, number

_RAGGED = 0.25  # seconds


def over_terrain(log: Log) -> Log:
    """Count a height from the ground that is logged beside it."""
    name = log.height
    if not {name, "terrain"} <= log.columns.keys():
        return log
    terrain = fill_gaps(log.columns["t"], log.columns["terrain"])
    return replace(log, columns={**log.columns, name: np.round(log.columns[name] - terrain, 9)})


def count_from_ground(draft: Draft) -> None:
    """Make a logged height count from the ground on which the craft comes down."""
    log, name = draft.log, draft.log.height
    known = log.has_mission and "y" in log.columns  # the mission's ground is exact
    if known or log.raw or log.end is not None or name not in log.columns or never_took_off(log):
        return
    log, note = without_drift(log, name)
    draft.log = log
    draft.columns |= {n: log.columns[n] for n in (name, "vx", "vcross", "vy") if n in log.columns}
    ground = Ground(None) if name in log.anchored else find_ground(log, name)
    draft.notes += filter(None, (note, ground.note))
    draft.hovers = ground.hovers
    if ground.readings is not None:
        draft.columns[name] = np.round(log.columns[name] - ground.readings, 9)
        draft.log, draft.moved = replace(log, columns=dict(draft.columns)), True


def add_positions(draft: Draft) -> None:
    """Derive x and altitude, and also y if the log or the mission says where the ground is."""
    columns, log = draft.columns, draft.log
    if "x" not in columns:
        x = log.starts.get("x", draft.mission.start.x if log.has_mission else 0.0)
        if "vx" in columns:
            draft.derive("x", x + _travel(draft, "vx"), f"derived from vx, from {number(x, 'm')}")
        else:  # what vy leaves of a whole speed is added once vy is settled
            how = (
                "derived from vx, and starts"
                if "path_speed" in columns
                else "has no data, and stays"
            )
            draft.derive("x", np.full(len(draft.t), x), f"{how} at {x:g} m")
    if "vcross" in columns and "cross" not in columns:
        columns["cross"] = _travel(draft, "vcross")
    for name in (*POSITIONS, "cross"):
        if name in log.columns and np.isnan(columns[name]).any():
            columns[name] = _with_gaps_filled(draft, name)
    heights = [name for name in ("y", "altitude") if name in columns or name in log.starts]
    if len(heights) == 2 and (idle := [name for name in heights if name in log.starts]):
        cause = f"--offset {idle[-1]} cannot take effect: y and altitude follow from each other"
        raise LogError(cause, "Offset only the one that is read, or that vy counts from.")
    if not {"y", "altitude"} & columns.keys():
        _height_from_speed(draft)
    if not log.has_mission:
        if "altitude" not in columns:
            draft.derive("altitude", columns["y"], "taken to be y, with the feet down at y = 0")
    elif "y" not in columns:
        draft.derive("y", columns["altitude"] + draft.standing(), "derived from altitude")
    elif "altitude" not in columns:
        draft.derive("altitude", columns["y"] - draft.standing(), "derived from y")
    if np.nanmax(columns["altitude"], initial=-np.inf) < 0.0 and not never_took_off(log):
        raise _below_ground(log)


def _below_ground(log: Log) -> Question | LogError:
    """A height that comes down only lacks an offset. Any other may count downwards."""
    name, cause = log.height, "the craft is below the ground on every row"
    heights = log.get(name)[~np.isnan(log.get(name))]
    came_down = span_of(heights) > CLOSE and heights[-1] < (heights.min() + heights.max()) / 2.0
    turning = f"If down is positive add --scale {name}=-1"
    remedy = f"{turning}; to lift it, --offset {name}=N."
    if not came_down or log.has_mission or log.has_stated_ground:
        return LogError(cause, remedy)
    lifted = {"offset": {log.source.key(name): offset_to(heights.min())}}
    return Question(cause, log.where(), remedy, [lifted], f"{turning}.")


def check_positions(draft: Draft, rows: int) -> None:
    """Refuse a gap at either end of a position, or of the speed that gave it: it cannot be
    filled.
    """
    for name in sorted(POSITIONS, key=lambda name: name in draft.derived):
        if name in draft.columns and (gaps := np.isnan(draft.columns[name][:rows])).any():
            row = min(int(gaps.argmax()), len(draft.t) - 1)
            cause = f"{name} has no data, nor a row on each side"
            if row > 1 and not draft.log.merged:
                answers = [{"end": draft.log.moment(row - 1)}]
                raise Question(cause, draft.log.where(row), answers=answers, aside="Fill it in.")
            remedy = "Fill it in, or keep the rows that have it with --start and --end."
            raise LogError(cause, remedy, row)


def _with_gaps_filled(draft: Draft, name: str) -> Floats:
    values = draft.columns[name]
    filled, t, known = fill_gaps(draft.t, values), draft.t, np.flatnonzero(~np.isnan(values))
    # Where each signal has rows of its own, one begins and ends a moment apart from the others.
    ends = (
        [(known[:2], t < t[known[0]]), (known[:-3:-1], t > t[known[-1]])] if len(known) > 1 else []
    )
    for pair, edge in ends:
        if np.ptp(pair) > 1 and not draft.log.merged:
            step = np.ptp(t[pair])
            near = edge & (np.abs(t - t[pair[0]]) <= max(min(3.0 * step, _RAGGED), 1.5 * step))
            slope = np.diff(values[pair]) / np.diff(t[pair])
            filled[near] = values[pair[0]] + slope * (t[near] - t[pair[0]])
    count = int(np.isnan(values).sum() - np.isnan(filled).sum())
    if count and not draft.log.merged:
        draft.notes.append(f"{counted(count, 'gap')} in {name} bridged by straight lines")
    return filled


def _travel(draft: Draft, speed: str) -> Floats:
    t, speeds = draft.t, fill_gaps(draft.t, draft.columns[speed])
    # It may have rows of its own, and so begin and end a moment apart from the others.
    speeds = held(-t[::-1], held(t, speeds, 2.0 * _RAGGED)[::-1], 2.0 * _RAGGED)[::-1]
    if speed != "vy" and (row := first(~np.isnan(speeds))):  # only x depends on it
        speeds[:row] = speeds[row]
    if np.isnan(speeds[0]):
        raise LogError(f"{speed} has no data to start from", "Begin later, with --start.", 0)
    return integral(t, speeds)


def _height_from_speed(draft: Draft) -> None:
    log, mission = draft.log, draft.mission
    if "vy" not in draft.columns:
        raise LogError(
            "has no column for altitude, y or vy", "Choose one with --map altitude=HEADER."
        )
    climb = _travel(draft, "vy")
    if name := next((name for name in ("altitude", "y") if name in log.starts), None):
        start = log.starts[name]
        draft.height = "y" if name == "y" else draft.height
    elif log.has_mission:
        name = "altitude" if mission.start.on_ground else "y"
        start = 0.0 if mission.start.on_ground else mission.start.y
    elif log.end is not None:
        name, start = "altitude", -float(np.interp(log.end, draft.t, climb))
    else:
        raise LogError(
            "has a vertical speed, but no height to count from",
            "Give the first row's with --offset altitude=METRES, or give --touchdown-at.",
        )
    if name == "altitude" and log.has_mission:  # vy changes y, while the ground may slope
        name, start = "y", start + float(draft.standing()[0])
    draft.derive(name, start + climb, f"derived from vy, from {number(start, 'm')}")
