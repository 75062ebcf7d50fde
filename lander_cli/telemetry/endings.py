"""The signs of a touchdown in a flight that seems to have none. Each is a question."""

import numpy as np

from lander_cli.errors import quoted
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Answer, Question
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.drift import DRIFT
from lander_cli.telemetry.evidence import span_of
from lander_cli.telemetry.flags import DETECTOR_WAITS
from lander_cli.telemetry.levels import offset_to
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.logged_impact import sharpest_jolt
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.series import range_ahead
from lander_cli.telemetry.stops import Stop
from lander_cli.text import number

ENDING = 4.0  # seconds, for which a log may go on after an impact that ends it
_MOMENT, _FADED = 0.25, 0.4  # the seconds over which a speed is taken, and m/s of a descent
_RECENT, _FEWEST_ROWS = 30, 5
_LOW, _OF_FLIGHT = 1.0, 0.05  # m, and a share of the range of heights


def check_ending(draft: Draft, name: str) -> None:
    log = draft.given
    if log.has_stated_ground:
        return
    _check_reports(log)
    if not (draft.hovers or "landed" in log.columns) and len(log.known(name)) >= _FEWEST_ROWS:
        _check_low_end(log, name, draft)
        _check_return(log, name, draft.band)


def stops_at_end(t: Floats, heights: Floats, vy: Floats) -> list[Stop]:
    return _stop_at_end(t, heights, vy) or _jolt_at_end(t, heights, vy)


def _check_return(log: Log, name: str, band: float) -> None:
    """Ask about a flight that comes back down to about the level on which it stood at first."""
    rows = log.known(name)
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    opening = heights[: max(int(t.searchsorted(t[0] + DETECTOR_WAITS)), 3)]
    if np.ptp(opening) > 10.0 * _LOW:  # a rocket's logger keeps only a moment before the launch
        opening = heights[: max(int(t.searchsorted(t[0] + _MOMENT)), 3)]
    pad, lowest = float(np.median(opening)), float(heights[int(heights.argmax()) :].min())
    near = min(2.0 * DRIFT * (climb := heights.max() - pad), 10.0 * _LOW) + 2.0 * band
    if np.ptp(opening) < near < climb / 4.0 and lowest > 0.0 and -climb / 4.0 < lowest - pad < near:
        cause = f"the craft comes back down to about {number(pad, 'm')}, where it took off"
        offsets = offset_to(max(pad, lowest)), 0.0
        answers = [{"offset": {log.source.key(name): each}} for each in offsets]
        raise Question(f"{cause}, which may be the ground", log.where(), answers=answers)


def _check_reports(log: Log) -> None:
    """Ask about a message of a touchdown, in a flight that has none."""
    heights = log.columns[log.height]
    came_down = np.fmax.accumulate(heights) - heights > span_of(heights) / 2.0
    for report in reversed(log.own_reports):
        row = len(log) - 1 if report.row is None else int(np.abs(log.rows - report.row).argmin())
        if came_down[row] and (report.row is not None or report.speed):
            cause = f"the log says {quoted(report.words)}, but its height shows no touchdown"
            answers: list[Answer] = [{"touchdown_at": log.moment(row)}, {"map": {"state": "none"}}]
            raise Question(cause, log.where(row), answers=answers)


def _check_low_end(log: Log, name: str, draft: Draft) -> None:
    """Ask about a descent that ends close to the ground, where a craft's centre may rest."""
    rows = log.known(name)
    heights = draft.columns[name][rows]
    pad = float(np.median(heights[:_RECENT]))
    pad *= 0.0 < pad < heights.max() / 3.0
    span = float(np.ptp(heights))
    near = min(_LOW, max(pad + _OF_FLIGHT * span, min(_LOW / 10.0, span / 4.0)))
    near = max(near, min(10.0 * _LOW, _OF_FLIGHT / 10.0 * span))  # a large craft flies high
    start = int(np.flatnonzero(heights > near).max(initial=0)) + 1
    if not (start < len(rows) and abs(heights[-1]) <= near < heights[start - 1]):
        return
    row = start + (first(heights[start:] <= heights[start:].min() + draft.band) or 0)
    t = log.columns["t"][rows]
    fall = np.interp(t[row] - 2.0 * _MOMENT, t, heights) - heights[row]
    if fall > _FADED * _MOMENT + draft.band or abs(heights[-1]) < min(_LOW, 1e-3 * span):
        level = number(round(float(log.columns[name][rows[row]]), 3), "m")
        # Where the rows are close, they show the legs stop the craft before its lowest point.
        if t[-1] - t[row] > _MOMENT > 10.0 * (t[row] - t[row - 1]):
            row = int(np.flatnonzero(heights[:row] > heights[row] + fall / 10.0).max(initial=1))
        cause = f"the craft comes down to {level}, which may be the ground"
        answers: list[Answer] = [{"touchdown_at": log.moment(int(rows[row]))}]
        answers.append({"offset": {log.source.key(name): 0}})
        raise Question(cause, log.where(int(rows[row])), answers=answers)


def _stop_at_end(t: Floats, heights: Floats, vy: Floats) -> list[Stop]:
    """Find a steady descent that the very last rows end, as a game does when it is over."""
    if len(t) < _FEWEST_ROWS or t[-1] - t[-2] > _MOMENT or np.isnan(heights[-1]):
        return []
    if np.isnan(vy[-1]):
        vy = np.append(0.0, np.diff(heights) / np.diff(t))
        if not vy[-_RECENT:-3][1:].all():  # a sensor that repeats its readings
            return []
    least = max(_FADED, 8.0 * noise_of(t[-99:], np.nan_to_num(vy[-99:])).size)
    for row in range(len(t) - 3, len(t)):
        steady = (
            vy[row - 1] < min(-least, 0.8 * vy[row - 2]) and heights[row - 1] < heights[row - 3]
        )
        if steady and vy[row] > 0.8 * vy[row - 1] and abs(vy[-1]) < -0.15 * vy[row - 1]:
            return [Stop(row, -float(vy[row - 1]), float(heights[-1]))]
    return []


def _jolt_at_end(t: Floats, heights: Floats, vy: Floats) -> list[Stop]:
    """Find a jolt in a logged descent, after which the height only drifts. Its row is the next."""
    if len(rows := np.flatnonzero(~np.isnan(heights + vy))) < _RECENT:
        return []
    t, heights, vy = t[rows], heights[rows], vy[rows]
    moves = range_ahead(heights)
    ending = t > t[-1] - ENDING
    jolt = sharpest_jolt(t, vy, heights, ending | (moves < _LOW))
    if jolt is None or not (moves[jolt.row + 1] < _LOW or vy[jolt.row :][:3].max() > 0.0):
        return []
    return [Stop(int(rows[jolt.row + 1]), -jolt.speed, float(heights[jolt.row + 1]))]
