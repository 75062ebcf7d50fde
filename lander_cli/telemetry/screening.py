"""Screens a lander's log before it is searched for a touchdown: spikes out, episodes apart."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Integers
from lander_cli.telemetry.descents import TOUCHING, survey
from lander_cli.telemetry.freshness import with_fresh_readings
from lander_cli.telemetry.glitches import find_glitches
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.lunar_episode import episode_starts
from lander_cli.telemetry.noise import noise_of
from lander_cli.text import counted, number

_SETTLES = 0.5  # seconds, that no first episode is over in
_HOP = 0.05  # of the greatest height; what stays lower after a landing is a bounce


def screen(log: Log) -> tuple[Log, list[tuple[float, str]]]:
    """Empty the cells of a height's spikes, and mark the seams between episodes.

    Returns the log, and warnings with the times that they concern.
    """
    if log.logger and log.logger.rate:  # a simulator has no spikes
        return replace(log, seams=sorted({*log.seams, *episode_starts(log)})), []
    names = [name for name in ("y", "altitude") if name in log.columns]
    if log.raw or not names:
        return log, []
    log = with_fresh_readings(log)
    columns, seams, warnings = dict(log.columns), set(log.seams), []
    start, stop = 0, len(log)
    for name in names:
        rows = log.known(name)
        t, heights = columns["t"][rows], columns[name][rows]
        found = find_glitches(t, heights, noise_of(t, heights))
        if name == names[0]:
            seams.update(rows[found.seams].tolist() if log.end is None else ())
            early = [row for row in rows[found.seams] if columns["t"][row] < _SETTLES]
            if early and not log.seams and columns["t"][-1] > 10.0 * _SETTLES:
                start = int(early[-1])
                cause = f"{name} leaps as an estimator does at its start, so the rows before are"
                warnings.append((log.zero, f"{log.where(start)}: {cause} left out (not by --raw)"))
            spikes = rows[found.spikes]
        else:  # beside a steady y, the altitude leaps wherever the ground does
            spikes = rows[found.spikes & (heights <= TOUCHING)]
        spikes = _unexplained(log, name, spikes)
        in_time = len(rows) > 1 and (log.end is None or t[0] < log.end)
        if name == log.height and in_time and not log.merged:
            start = max(start, int(rows[0]))  # a sensor may begin late, or have rows of its own
            if t[0] > _SETTLES:
                where = log.where(start)
                warnings.append(
                    (log.zero, f"{where}: the rows before have no {name}, and are left out")
                )
        if not len(spikes):
            continue
        sound = np.setdiff1d(rows, spikes, assume_unique=True)
        path = np.interp(columns["t"][spikes], columns["t"][sound], columns[name][sound])
        worst = int(spikes[np.abs(columns[name][spikes] - path).argmax()])
        warnings.append(
            (
                log.zero + float(columns["t"][spikes[0]]),
                f"{log.where(worst)}: {name} leaps off its path, to "
                f"{number(float(columns[name][worst]), 'm')} at worst; "
                f"{counted(len(spikes), 'such reading')} left out as a sensor's spike (--raw "
                "keeps them)",
            )
        )
        columns[name] = columns[name].copy()
        columns[name][spikes] = np.nan
        start = max(start, int(sound[0])) if spikes[0] < sound[0] else start
        stop = min(stop, int(sound[-1]) + 1) if spikes[-1] > sound[-1] else stop
    if any(log.get(flag, 0.0)[:start].any() for flag in ("crashed", "failed")):
        cause = "a crash or a failure is reported before the first height that can be used"
        remedy = "Import that part with --raw and --end, or the rest with --start."
        raise LanderError(cause, log.where(start), remedy)
    log = replace(log, columns=columns, seams=sorted(seams))
    return log if (start, stop) == (0, len(log)) else log.part(start, stop), warnings


def _unexplained(log: Log, name: str, spikes: Integers) -> Integers:
    """Keep the spikes, except those to which the logged speed leads: they are motion."""
    if "vy" not in log.columns:
        return spikes
    t, heights, vy = (log.columns[each] for each in ("t", name, "vy"))
    before = np.maximum(spikes - 1, 0)
    change, told = heights[spikes] - heights[before], vy[spikes] * (t[spikes] - t[before])
    found: Integers = spikes[~(np.abs(change - told) < 0.2 * np.abs(told))]
    return found


def relaunches(log: Log) -> list[int]:
    """Return the rows from which the craft takes off again. A bounce is no take-off."""
    name = next((name for name in ("altitude", "y") if name in log.columns), None)
    if name is None or (log.logger and log.logger.rate):
        return []
    rows = log.known(name)
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    descents = survey(t, heights, noise_of(t, heights)).descents
    return [
        int(rows[max((before.low + after.start) // 2, min(before.low + 1, after.start - 1))])
        for before, after in pairwise(descents)
        if after.peak
        > (_HOP * heights.max() if after.start - before.low > 2 else 0.8 * before.peak)
    ]
