"""A height that drifts after the landing, as a barometer's and a satellite receiver's do."""

from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.telemetry.descents import NEAR, running_mean
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.rest import Rest
from lander_cli.telemetry.series import fitted_line, integral
from lander_cli.telemetry.stops import Stop, impacts_in_height, only_creeps

DRIFT = 0.01  # of the range of heights: how far an altimeter's zero may move during a flight
RESTS_FOR, ZEROED = 8.0, 2.0  # the seconds of a sure rest, and its metres from 0 or the pad
_CLOSE = 0.5  # m
_STAYS = 0.04  # of a descent's height, within which a long stay after it wanders
_CREEP, _STILL, _WALKS = 0.3, 0.7, 3.0  # m/s: of a height, of vy's noise, and sideways
_FLARE = 3.0  # seconds
_FEWEST_ROWS = 10
_FLIGHT = 0.1  # of the range of heights: a descent that is less may be a walk, or a glitch


def without_drift(log: Log, name: str) -> tuple[Log, str]:
    """Undo the drift of a height after a landing that the logged speed or a stop shows.

    Returns a note too.
    """
    t, heights = log.columns["t"], log.columns[name]
    row = _rest_by_speeds(log, name)
    if row is not None and not log.may_hover:
        columns = _led_by_speeds(log, name, row)
        note = f"{name} may drift or lag in such a log, so vy gives its last {RESTS_FOR:g} s"
    elif row is not None and _only_drifts(log, name, row):
        rows = row + np.flatnonzero(~np.isnan(heights[row : t.searchsorted(t[row] + 1.0)]))
        columns = {name: np.where(t < t[row], heights, fitted_line(t[rows], heights[rows])[1])}
        note = f"{name} only drifts after {log.written(row)}, where vy shows a rest"
    elif name not in log.anchored and (row := _rest_by_impact(log, name) or _rest_at_0(log, name)):
        columns = {name: np.where(t < t[row] + RESTS_FOR, heights, np.nan)}
        note = f"{name} only creeps after the rest at {log.written(row)}, which is no flight"
    else:
        return log, ""
    return replace(log, columns={**log.columns, **columns}), note


def long_stay(t: Floats, heights: Floats, seconds: float = RESTS_FOR) -> Rest | None:
    """Return where a descent ends, if the readings then only wander, for at least `seconds`."""
    level = float(np.median(heights[t > t[-1] - seconds]))
    band, top = _STAYS * (heights.max() - level), int(heights.argmax())
    start = int(np.flatnonzero(heights >= level + band)[-1]) + 1
    if not top < start < len(t) or heights[start:].min() < level - band:
        return None
    halfway = int(np.flatnonzero(heights > level + band / _STAYS / 2.0)[-1])
    creep = min(_CREEP, 0.2 * (heights[halfway] - heights[start]) / (t[start] - t[halfway]))
    falls = -_change(t, heights, seconds)[start:]
    if (row := first(falls < creep * seconds)) is None:
        return None
    row += start
    rows = slice(*t.searchsorted(t[row] + seconds * np.array([0.5, 1.0]), "right"))
    if len(t) - row < _FEWEST_ROWS or rows.stop == rows.start:
        return None
    stay = Rest(row, float(np.median(heights[rows])))
    sinks_on = stay.level - level > creep * (t[-1] - t[row]) / 2.0 + band / 10.0
    low = heights[row:].min() + 0.05 * np.ptp(heights[row:])
    plunges = heights[-1] < min(low, heights[-2] - _STILL * (t[-1] - t[-2]))
    return None if sinks_on or plunges else stay


def _rest_by_speeds(log: Log, name: str) -> int | None:
    """Return the row from which the speeds are still for a while, after the last long descent."""
    rows = np.flatnonzero(~np.isnan(log.columns[name] + log.get("vy")))
    t, vy = log.columns["t"][rows], log.get("vy")[rows]
    if len(rows) < 2 * _FEWEST_ROWS:
        return None
    told = integral(t, vy)
    still = np.abs(_change(t, told, 1.0)) < _STILL
    still &= np.abs(_change(t, told, RESTS_FOR)) < _STILL * RESTS_FOR / 2.0
    still &= _change(t, integral(t, across(log)[rows]), RESTS_FOR) < _WALKS * RESTS_FOR
    if not len(rests := np.flatnonzero(still)):
        return None
    falls = -np.diff(told[rests], prepend=told[: rests[0] + 1].max())
    if not len(ends := rests[falls > max(_FLIGHT * np.ptp(told), _STILL * RESTS_FOR)]):
        return None
    return int(rows[ends[-1] + (first(vy[ends[-1] :] > -_STILL / 2.0) or 0)])


def _only_drifts(log: Log, name: str, row: int) -> bool:
    """Whether a height moves from a row on far more than any flight that vy shows too."""
    rows = row + np.flatnonzero(~np.isnan(log.columns[name] + log.columns["vy"])[row:])
    t, heights, vy = (log.columns[each][rows] for each in ("t", name, "vy"))
    told = integral(t, vy)
    seen, said = (np.nan_to_num(_change(t, path, RESTS_FOR)) for path in (heights, told))
    least = ZEROED + 2.0 * NEAR * noise_of(t, heights).roughness
    alike = np.minimum(np.abs(seen), np.abs(said)) * (seen * said > 0.0)
    flown = integral(t, alike * (alike > ZEROED))[-1] / RESTS_FOR
    drift = min(np.ptp(heights), np.ptp(heights - told))
    return bool((np.abs(seen - said) > least).any() and np.ptp(vy) and drift > 2.0 * flown)


def _led_by_speeds(log: Log, name: str, rest: int) -> dict[str, Floats]:
    """Return a parachute's height and speeds, with the height's end summed from vy.

    Even a height that drifts little misplaces the flare, which the speeds show well. A flare
    is brief, so a speed that fades for longer than that only lags the impact.
    """
    t, heights, vy = (log.columns[each] for each in ("t", name, "vy"))
    fast = np.flatnonzero((np.hypot(vy, across(log)) > _WALKS)[:rest] & ~np.isnan(heights[:rest]))
    flying = int(fast[-1]) if len(fast) else rest
    columns = {}
    if t[rest] - t[flying] > _FLARE:
        rest = flying
        names = {"vx", "vcross", "vy"} & log.columns.keys()
        columns = {each: log.columns[each] * (t <= t[rest]) for each in names}
    rows = np.flatnonzero(~np.isnan(heights + vy) & (t >= t[rest] - RESTS_FOR) & (t <= t[rest]))
    summed = heights[rows[0]] + integral(t[rows], vy[rows])
    return columns | {name: np.where(t < t[rows[0]], heights, np.interp(t, t[rows], summed))}


def across(log: Log) -> Floats:
    speeds: Floats = np.nan_to_num(np.hypot(log.get("vx", 0.0), log.get("vcross", 0.0)))
    return speeds


def _change(t: Floats, path: Floats, seconds: float) -> Floats:
    """Return the change over the seconds after each row; NaN where the log ends sooner."""
    ahead: Floats = np.interp(t + seconds, t, path, right=np.nan) - path
    return ahead


def _rest_by_impact(log: Log, name: str) -> int | None:
    """Return the row of an impact at ground level, if the heights only creep from there.

    An altimeter drifts, and a craft is carried away. Neither undoes the impact.
    """
    stop = next(reversed(impacts_in_height(log, name)), None)
    if not (stop and stop.sure and only_creeps(log, name, stop)):
        return None
    t, heights = log.columns["t"], log.columns[name]
    known, end = heights[log.known(name)], int(t.searchsorted(t[stop.row] + RESTS_FOR))
    off = min(abs(stop.level), abs(stop.level - known[0]))
    rested = np.abs(running_mean(heights[stop.row : end], 9) - stop.level)
    if end == len(t) or off > min(DRIFT * np.ptp(known), ZEROED) or (rested > _CLOSE).any():
        return None
    return None if abs(np.median(known[-20:]) - stop.level) < _CLOSE / 2.0 else stop.row


def _rest_at_0(log: Log, name: str) -> int | None:
    """Return the row on which a noisy height comes to rest about 0, if it later creeps away."""
    rows = log.known(name)
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    top = int(heights.argmax()) if len(rows) else 0
    if not (row := first(heights[top:] <= 0.0)) or t[-1] - t[row := top + row] < 2.0 * RESTS_FOR:
        return None
    rested = heights[slice(*t.searchsorted(t[row] + np.array([1.0, RESTS_FOR])))]
    if len(rested) < _FEWEST_ROWS or noise_of(t, heights).clean:
        return None
    level, means = float(np.median(rested)), running_mean(rested, 9)
    drift = abs(np.median(heights[row:]) - level)
    rests = abs(level) < ZEROED and np.ptp(means) < min(2.0 * _CLOSE, 2.0 * drift)
    stop = Stop(int(rows[row]), 0.0, level)
    return stop.row if rests and drift > _CLOSE / 2.0 and only_creeps(log, name, stop) else None
