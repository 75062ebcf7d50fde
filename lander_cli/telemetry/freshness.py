"""Readings that are older than their rows, and would make speeds that no craft had."""

from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import quantum_of
from lander_cli.text import number

_POSITIONS, _SPEEDS = ("x", "cross", "y", "altitude"), ("vx", "vcross", "vy")
_BURST, _MISTIMED = 0.003, 0.2  # seconds between its rows, and m/s that their stamps would add
_FEWEST_ROWS, _FEWEST_READINGS = 30, 8
_RESTS = 2.5  # periods; a reading that stays for longer is the same because the craft is


def with_fresh_readings(log: Log) -> Log:
    """Empty the cells that only repeat a slower sensor, or that come early in a burst."""
    columns, notes = dict(log.columns), list(log.notes)
    has_slow_sensor = False
    for name in (each for each in (*_POSITIONS, *_SPEEDS) if each in columns):
        rows = log.known(name)
        t, values = columns["t"][rows], columns[name][rows]
        if len(rows) < _FEWEST_ROWS or (name in _SPEEDS and not has_slow_sensor):
            continue
        if period := _period(t, values):
            stale, has_slow_sensor = _repeats(t, values, period), True
            every = number(float(f"{period:.2g}"), "s")
            notes.append(f"{name} is renewed only every {every}, so its repeats are left out")
        elif name in _POSITIONS and (stale := _early_in_bursts(t, values)).any():
            notes.append(f"{name} is used only on the last row of each burst")
        else:
            continue
        columns[name] = columns[name].copy()
        columns[name][rows[stale]] = np.nan
    return replace(log, columns=columns, notes=notes)


def _period(t: Floats, values: Floats) -> float:
    """Return the seconds between a sensor's readings, if the rows come faster; or else 0.

    Rounding makes stairs too, but those are all of one height.
    """
    rows = np.flatnonzero(np.diff(values)) + 1
    if len(rows) < _FEWEST_READINGS or np.mean(np.diff(rows) == 1) > 0.2:
        return 0.0
    treads, rises = np.diff(t[rows]), np.abs(values[rows] - values[rows - 1])
    period, step = float(np.median(treads)), float(np.median(np.diff(t)))
    regular = np.mean(np.abs(treads - period) < 1.1 * step + 0.25 * period) > 0.6
    tall = np.mean(rises > 1.5 * quantum_of(values[rows - 1])) > 0.4
    return period if regular and tall else 0.0


def _repeats(t: Floats, values: Floats, period: float) -> Flags:
    """Return the rows between two readings. Of a long repeat, one in each period is a reading."""
    fresh = np.append(True, np.diff(values) != 0.0)
    began, which = t[fresh], np.cumsum(fresh) - 1
    treads = np.diff(began, append=t[-1] + period)
    count = np.floor((t - began[which]) / period + 1e-6)
    again = np.append(False, np.diff(count) > 0.0) & (treads[which] > _RESTS * period)
    again &= (which == len(began) - 1) | (t < (began + treads)[which] - period / 2.0)
    stale: Flags = ~(fresh | again)
    return stale


def _early_in_bursts(t: Floats, values: Floats) -> Flags:
    """Return all but the last row of each burst, if rows are stamped as their messages arrive."""
    steps = np.diff(t, append=np.inf)
    if steps.min() > _BURST:
        return np.zeros(len(t), np.bool_)
    early: Flags = steps < min(_BURST, np.quantile(steps[:-1], 0.9) / 10.0)
    early[0] = False
    off = np.abs(values[early] - np.interp(t[early], t[~early], values[~early]))
    return early & (np.count_nonzero(off > _MISTIMED * steps[early]) > 5)
