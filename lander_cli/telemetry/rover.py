"""Makes a rover flight of another program's log, by laying its path over the mission's course."""

from itertools import pairwise
from math import nan
from typing import Any

import numpy as np

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats, as_memoryviews
from lander_cli.numerics.scalars import NEVER
from lander_cli.physics.rover.columns import COLUMNS, CRASHED, DRIVING, FINISHED, READY
from lander_cli.physics.rover.course import course_of, first_strike, length, progress
from lander_cli.physics.rover.judge import judge
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.telemetry.log import Completed, Log, LogError, Telemetry
from lander_cli.telemetry.noise import Noise, noise_of
from lander_cli.telemetry.series import fill_gaps, integral
from lander_cli.telemetry.speeds import slopes
from lander_cli.text import counted

# In metres. A log that ends on the edge of a circle has reached it, however it was rounded.
_TOUCHING, _SAME_PLACE = 1e-6, 1e-3
_MOTION = ("t", "x", "y", "vx", "vy", "yaw_rate", "slip")


def complete(mission: RoverMission, log: Log) -> Completed:
    if log.end is not None:
        raise LogError("a rover has no touchdown", "Leave out --touchdown-at, or use --end.")
    columns, t = dict(log.columns), log.columns["t"]
    sources = {}
    for axis, speed in (("x", "vx"), ("y", "vy")):
        if axis not in columns and speed in columns:
            start = log.starts.get(axis, getattr(mission.start, axis))
            columns[axis], sources[axis] = start + integral(t, fill_gaps(t, columns[speed])), speed
        if axis not in columns:
            raise LogError(f"has neither {axis} nor {speed}", f"Add --map {axis}=COLUMN.")
        columns[axis] = fill_gaps(t, columns[axis])
        if len(gaps := np.flatnonzero(np.isnan(columns[axis]))):
            remedy = "Leave such rows out with --start and --end."
            raise LogError(f"{axis} is not known here", remedy, int(gaps[0]))
        if speed not in columns:
            noise = Noise() if log.raw else noise_of(t, columns[axis])
            columns[speed], sources[speed] = slopes(t, columns[axis], noise), axis

    reached, share, last_state = _follow(mission, columns["x"], columns["y"])
    rows = len(reached)
    frames: dict[str, Any] = {c.name: columns.get(c.name, t * nan)[:rows].copy() for c in COLUMNS}
    _cut_last_step(frames, share)
    frames["heading"] = np.array([wrap(angle) for angle in frames["heading"].tolist()])
    frames["frame"], frames["waypoint"] = np.arange(rows), np.array(reached)
    frames["state"] = np.array([READY, *[DRIVING] * (rows - 2), last_state])
    if judge(mission, frames).outcome == "CRASHED":
        frames["state"][-1] = CRASHED

    notes = [f"{name} derived from {source}" for name, source in sources.items()]
    notes.append("waypoint and state derived from the path and the mission's course")
    if rows < len(t):
        notes.append(f"{counted(len(t) - rows, 'row')} after the end of the drive left out")
    typed = {c.name: frames[c.name].astype(c.dtype) for c in COLUMNS}
    return Completed(mission, typed, [*sources, "waypoint", "state"], notes)


def _follow(mission: RoverMission, xs: Floats, ys: Floats) -> tuple[list[int], float, int]:
    """Return the waypoints reached by each row up to the end, the share of the last step that was
    driven, and the last state.
    """
    course, radius = course_of(mission), mission.craft.radius + _TOUCHING
    course.waypoints[:, 2] += _TOUCHING
    course, counts = as_memoryviews(course), [0]
    for (x, y), (to_x, to_y) in pairwise(zip(xs.tolist(), ys.tolist(), strict=True)):
        step = x, y, to_x - x, to_y - y
        strike = first_strike(course, radius, *step)
        reached, finish = progress(course, counts[-1], *step, strike)
        counts.append(reached)
        if (share := min(strike, finish)) != NEVER:
            whole = (1.0 - share) * length(*step[2:]) < _SAME_PLACE
            return counts, 1.0 if whole else share, CRASHED if finish == NEVER else FINISHED
    return counts, 1.0, DRIVING


def _cut_last_step(frames: dict[str, Floats], share: float) -> None:
    if share < 1.0:
        for name in (*_MOTION, "heading"):
            before, after = frames[name][-2:].tolist()
            change = wrap(after - before) if name == "heading" else after - before
            frames[name][-1] = before + share * change


TELEMETRY = Telemetry(
    aliases={"x": ("east",), "y": ("north",), "heading": ("yaw", "bearing")},
    positions=("x", "y"),
    fitted=(),  # a rover's log is always given its mission
    complete=complete,
)
