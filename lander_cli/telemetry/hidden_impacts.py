"""The signs that the true impact came at another time than the touchdown. Each is a question."""

import numpy as np

from lander_cli.model.schema import Frames
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Question
from lander_cli.telemetry.bounces import Bounce
from lander_cli.telemetry.descents import BELOW, NEAR
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.drift import long_stay
from lander_cli.telemetry.flags import DETECTOR_WAITS
from lander_cli.telemetry.levels import offset_to
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import is_white, noise_of
from lander_cli.telemetry.series import integral
from lander_cli.telemetry.stops import HARD, cushioned_stop
from lander_cli.text import number

_SAME_GROUND = 0.5  # m
_SECOND, _AROUND = 1.0, 2.0  # seconds: over which a slow speed is taken, and beside a touchdown
_LAGS, _MOMENT = 1.5, 0.25  # seconds, by which a filter may lag, and over which a speed is taken
_FADED, _STEADY = 0.4, 0.8  # m/s and m/s²
_CANOPY = 60.0  # seconds, of a steady descent that is a parachute's
_RECENT = 30  # rows


def check_legs(draft: Draft, name: str, frames: Frames, touchdown: float | None) -> None:
    """Ask about a stop on springy legs, if the flight ends later and softer, or in a hover."""
    log, t = draft.given, draft.t
    witnessed = log.logger or {"landed", "clearance"} & log.columns.keys()
    if witnessed or (log.has_stated_ground and touchdown is None):
        return
    if not (stop := cushioned_stop(t, log.columns[name], log.get("vy"))):
        return
    earlier, throttle = np.interp(
        t[stop.row] + np.array([-1, 0.5]) * _MOMENT, t, log.get("throttle")
    )
    # An uncertainty covers the stop only if it is that of the same moment, or of a large swing.
    timely = frames["t"][-1] < t[stop.row] + _MOMENT or (draft.swings and stop.speed > 2.0)
    most = draft.uncertainty.get("vy", 0.0) * timely - frames["vy"][-1]
    missed = touchdown is None or (touchdown > t[stop.row] and most < 0.7 * stop.speed)
    if missed and not throttle > earlier + 0.1:
        cause = (
            f"a descent at {number(round(stop.speed, 2), 'm/s')} ends abruptly at "
            f"{log.written(stop.row)}, as on springy legs"
        )
        question = _impact_question(log, cause, stop.row, touchdown or t[-1])
        if touchdown is None:
            question.answers = [question.answers[0], {"offset": {log.source.key(name): 0}}]
        raise question


def check_lingering(draft: Draft, name: str, frames: Frames) -> None:
    """Ask about a touchdown with no speed, long after the descent has ended just above it.

    The height has then drifted through the ground's level, at rest or in a low hover.
    """
    log, t, heights = draft.given, frames["t"], frames["altitude"]
    if -frames["vy"][-1] > _FADED / 2.0 or not (draft.moved or draft.band or log.has_stated_ground):
        return
    low = min(_SAME_GROUND, 0.1 * float(heights.max())) + draft.band
    start = int(np.flatnonzero(heights > low).max(initial=0))
    sunk = integral(t, np.nan_to_num(frames["vy"])) if "vy" in log.columns else heights
    sinks = (sunk - np.interp(t + _SECOND, t, sunk)) / _SECOND
    row = start + (first(sinks[start:] < _FADED / 8.0) or 0)
    # An altimeter's wander does not hide a stay, but that may begin before the descent has ended.
    if stay := long_stay(t, heights):
        ended = sinks <= _FADED / 8.0 if "vy" in log.columns else heights <= stay.level + draft.band
        lag = first(ended[stay.row :][:_RECENT])
        if lag is not None or "vy" not in log.columns:
            start, row = stay.row, min(row, stay.row + (lag or 0))
    if not (start and t[-1] - t[row] > _LAGS):
        return
    cause = f"the descent ends at {log.written(row)}, and {name} then only drifts to the ground"
    # The last row at its full speed, if the ground cut that short.
    recent = -frames["vy"][: row + 1] * (t[: row + 1] > t[row] - 2.0 * _MOMENT)
    last = int(np.flatnonzero(np.nan_to_num(recent) >= 0.8 * np.nanmax(recent))[-1])
    question = _impact_question(log, cause, last, t[-1])
    offset = lifting(log, name, t[-1])
    lifted = offset + np.ceil(1.0 + 2.0 * draft.band)
    hover = {"offset": {log.source.key(name): float(lifted)}}
    early, late = question.answers
    aloft = heights[0] > _SAME_GROUND and offset < -_SAME_GROUND / 3.0
    eased = [hover, late] if aloft else [late, hover]
    question.answers = [early, late, hover] if recent[last] > 0.6 * _FADED else eased
    raise question


def check_depth(log: Log, name: str, frames: Frames, limit: float) -> None:
    """Ask about a fast pass through the level of a later landing: a valley, or ignored ground."""
    t, heights, sinks = frames["t"], frames["altitude"], -frames["vy"]
    deepest = int(heights.argmin())
    above = np.flatnonzero(heights[:deepest] > 0.0)
    if heights[deepest] > -BELOW or not len(above) or log.has_stated_ground:
        return
    row = int(above[-1])
    depth = -heights[deepest] - NEAR * noise_of(t, heights).size
    if sinks[row] > 1.1 * limit and depth > BELOW and t[deepest] - t[row] > DETECTOR_WAITS:
        cause = (
            f"the craft falls at {number(round(float(sinks[row]), 2), 'm/s')} through the level on "
            f"which it later lands, at {log.written(row)}, so {name} may pass through the ground"
        )
        raise _impact_question(log, cause, row, t[-1])


def check_burn(log: Log, name: str, touchdown: float) -> None:
    """Ask about a logged speed that brakes to a stop long after the height has reached 0."""
    rows = np.flatnonzero(log.get("vy") < 0.0)
    t, sinks = log.columns["t"][rows], -log.get("vy")[rows]
    if not len(rows) or t[-1] < touchdown + 2.0 * _LAGS:
        return
    earlier, speed, later = np.interp(touchdown + np.array([-_LAGS, 0.0, _LAGS]), t, sinks)
    stop = first((t > touchdown) & (sinks < 0.05 * speed))
    if stop and 0.0 < speed - later < 1.5 * (earlier - speed) and later > speed / 2.0 > HARD:
        cause = f"{name} reads 0, but vy goes on braking until {log.written(int(rows[stop]))}"
        raise _impact_question(log, cause, int(rows[stop]), touchdown)


def check_jolts(log: Log, name: str, frames: Frames, limit: float) -> None:
    """Ask about a spike of acceleration near the ground, after which a fast descent slows down."""
    t, heights, sinks = frames["t"], frames["altitude"], -frames["vy"]
    for row in np.flatnonzero(np.isin(log.rows[: len(t) - 1], log.jolts)).tolist():
        speed = float(np.median(sinks[int(t.searchsorted(t[row] - _SECOND)) : row + 1]))
        slows = t[-1] - t[row] > _MOMENT and sinks[-1] < 0.85 * speed
        fades = np.interp(t[row] + 2.0 * _AROUND, t, heights) < heights[row] / 3.0
        fades &= heights[t > t[row] + _AROUND].max(initial=0.0) < heights[row]
        if row > 1 and slows and fades and 1.1 * limit < speed > heights[row] / _AROUND:
            cause = (
                f"an acceleration spikes at {log.written(row)}, as in an impact that {name} lags"
            )
            raise _impact_question(log, cause, row - 1, t[-1])


def check_flare(log: Log, name: str, frames: Frames, limit: float, unsure: float) -> None:
    """Ask about a fast descent that fades into the ground, as an impact does in a filtered height.

    Through a low-pass filter, what is left of the height halves in equal times; under steady
    braking the third halving takes half as long as the first. A moving average brakes steadily,
    but leaves no speed at the ground, to within what is `unsure`, and no white noise.
    """
    t, heights, sinks = frames["t"], frames["altitude"], -np.nan_to_num(frames["vy"])
    sunk = integral(t, sinks)  # noise that is filtered too would pass for a speed
    sinks[:-1] = (np.interp(t + _MOMENT, t, sunk) - sunk)[:-1] / _MOMENT
    fast = np.flatnonzero(sinks > 1.1 * limit)
    if not len(fast) or np.nan_to_num(frames["throttle"][fast[-1] :]).any():
        return
    recent = slice(int(t.searchsorted(t[fast[-1]] - 2.0 * _LAGS)), fast[-1] + 1)
    speed = float(np.quantile(sinks[recent], 0.9))
    top, bend = (int(np.flatnonzero(sinks >= share * speed)[-1]) for share in (0.95, 0.8))
    # Long steps do not show how a parachute's steady descent fades, nor quite where.
    step = float(np.median(np.diff(t[-_RECENT:])))
    usual = (np.interp(t[top] - _CANOPY, t, heights, np.inf) - heights[top]) / _CANOPY
    drifts = step > 2.0 * _MOMENT and 0.6 * speed < usual < 1.5 * speed
    if not (top and 0.0 < heights[bend] < (_LAGS + 2.0 * step * drifts) * sinks[bend]):
        return
    left = np.minimum.accumulate(heights[bend:])
    if (heights[bend:] - left).max() > max(heights[bend], 2.0 * BELOW):
        return  # it flies on
    halvings = np.diff(np.interp(-heights[bend] / 2.0 ** np.arange(4), -left, t[bend:]))
    fades = halvings.max() < 1.4 * halvings[-1] and sinks[-1] < min(0.25 * speed, 1.0)
    earlier, last = np.interp(t[-1] - _MOMENT * np.array([3.0, 1.0]), t, sinks)
    fades |= log.smoothed
    fades &= not _FADED / 2.0 < earlier < 1.15 * last  # no filter ends on a steady descent
    if "vy" not in log.columns and not is_white(t, heights):
        # A burn follows a free fall more often than a steady descent, as under a parachute.
        gain = np.diff(np.interp(t[top] - _LAGS * np.arange(3), t, heights), 2)[0] / _LAGS**2
        steady = abs(gain) < _STEADY and not log.has_mission
        fades |= sinks[-1] - 3.0 * unsure * steady < _FADED
    drifts &= not np.allclose(log.get("vy")[: len(t) - 1][-3:], -last, rtol=0.02)  # vy shows it
    if fades or drifts:
        top = _knee(t, -np.nan_to_num(frames["vy"]), top, limit)
        cause = (
            f"the fall at {number(round(speed, 2), 'm/s')} fades away from {log.written(top)} on, "
            f"as an impact does if {name} is filtered"
        )
        question = _impact_question(log, cause, top, t[-1])
        if heights[top] > 0.6 * heights.max():  # it slows for most of the way, as if controlled
            question.answers = question.answers[::-1]
        raise question


def _knee(t: Floats, sinks: Floats, start: int, limit: float) -> int:
    """Return where a braking from a row on turns far harder, above the limit; or else that row."""
    rates = (sinks - np.interp(t + _MOMENT / 2.0, t, sinks)) / (_MOMENT / 2.0)
    row = start + int((rates * (sinks > limit))[start:].argmax())
    braked = (sinks[start] - sinks[row]) / max(t[row] - t[start], _MOMENT)
    return row if t[row] - t[start] > 3.0 * _MOMENT and rates[row] > 2.0 * braked else start


def bounce_question(log: Log, bounce: Bounce, touchdown: float) -> Question:
    row = min(int(log.columns["t"].searchsorted(bounce.t)), len(log) - 1) - 1
    cause = (
        f"the craft falls at {number(round(float(bounce.speed), 2), 'm/s')} just above the ground "
        f"at {log.written(row)}, and may have bounced before the next row"
    )
    return _impact_question(log, cause, row, touchdown)


def lifting(log: Log, name: str, touchdown: float) -> float:
    """Return the offset that puts the ground where the height reads at a touchdown."""
    rows = log.known(name)
    ground = np.interp(touchdown, log.columns["t"][rows], log.columns[name][rows])
    return offset_to(float(ground) - log.anchored.get(name, 0.0))


def _impact_question(log: Log, cause: str, row: int, touchdown: float) -> Question:
    """Offer a row as the impact, and else the touchdown that was found."""
    # A logged speed on the row at the contact may be halfway through its jolt.
    found = int(log.columns["t"].searchsorted(touchdown)) - ("vy" in log.columns)
    rows = row, min(found, len(log) - 1)
    offset, name = lifting(log, log.height, touchdown), log.height
    far = abs(offset) > 2.0 * BELOW and not (log.has_stated_ground or log.has_mission)
    ground = {"offset": {log.source.key(name): offset}} if far else {}
    answers = [{**ground, "touchdown_at": log.moment(each)} for each in rows]
    return Question(cause, log.where(), answers=answers)
