"""Holds a finished import against the whole log, whichever way its touchdown was found.

The verdict must explain all that the log shows. What it does not explain is a question.
"""

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.model.schema import Frames
from lander_cli.physics.lander.model import CRASHED, LANDED
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Answer, Question
from lander_cli.telemetry.bounces import Bounce
from lander_cli.telemetry.descents import BELOW, NEAR
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.drift import long_stay
from lander_cli.telemetry.endings import ENDING, check_ending, stops_at_end
from lander_cli.telemetry.evidence import same_shape, span_of
from lander_cli.telemetry.flags import DETECTOR_WAITS, never_took_off, said_down
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.logged_impact import last_stop
from lander_cli.telemetry.noise import is_white, noise_of
from lander_cli.telemetry.series import fill_gaps, integral
from lander_cli.telemetry.stops import (
    HARD,
    Stop,
    cushioned_stop,
    impacts_in_height,
    only_creeps,
    stops_in_speed,
)
from lander_cli.text import number

_SAME_GROUND, _FAR_BELOW = 0.5, 50.0  # m
_SAME_IMPACT = 1.0  # seconds
_AROUND = 2.0  # seconds to each side of a touchdown
_LEAP, _FAR_LEAP = 8.0, 25.0  # times any other step of the descent
_NO_FALL = 100.0  # m/s², that such a step would take
_LAGS, _MOMENT = 1.5, 0.25  # seconds, by which a filter may lag, and over which a speed is taken
_FADED, _STEADY = 0.4, 0.8  # m/s and m/s²
_GAP, _CANOPY = 2.0, 60.0  # seconds
_RECENT, _FEWEST_ROWS = 30, 5


def audit(draft: Draft, frames: Frames) -> None:
    """Raise a `Question`, unless the user has settled the matter."""
    log, bounces, limit = draft.given, draft.bounces, draft.mission.limits.max_vertical_speed
    heights = [name for name in ("y", "altitude") if name in log.columns]
    if log.raw or log.end is not None or never_took_off(log):
        return
    state = frames["state"][-1]
    touchdown = float(frames["t"][-1]) if state in (LANDED, CRASHED) else None
    if not heights:
        _check_sum(log, touchdown or np.inf)
        return
    name = heights[-1]
    free = name not in log.anchored  # no --offset states its ground
    if touchdown is not None:  # beside a steady y, the altitude leaps wherever the ground does
        _check_gap(log, heights[0], touchdown)
        _check_last_step(log, heights[0], touchdown, -frames["vy"][-1])
        if not (log.has_mission or "vy" in log.columns):
            _check_gain(log, frames, draft.uncertainty.get("vy", 0.0))
    if free and (touchdown is None or -frames["vy"][-1] <= limit):
        _check_stops(log, name, touchdown, limit)
    if log.has_mission and "y" in heights:  # its ground is exact
        return
    hard = [each for each in bounces if each.speed - each.error > 1.1 * limit]
    if state != CRASHED:
        _check_legs(draft, name, frames, touchdown)
    if touchdown is None:
        check_ending(draft, name)
    elif state == LANDED and hard:
        raise _bounce_question(log, max(hard), touchdown)
    else:
        if free and state == CRASHED:
            _check_burn(log, name, touchdown)
        if free and (state == LANDED or -frames["vy"][-1] < HARD):
            _check_witnesses(log, name, touchdown)
        if not log.merged:
            _check_jolts(log, name, frames, limit)
        if state == LANDED and log.logger is None:
            _check_flare(log, name, frames, limit, draft.uncertainty.get("vy", 0.0))
        if state == LANDED and "landed" not in log.columns:
            _check_lingering(draft, name, frames)
            _check_depth(log, name, frames, limit)


def _check_sum(log: Log, touchdown: float) -> None:
    """Refuse a touchdown of a height that is summed from vy, if the log's flag denies it."""
    t = log.columns["t"]
    denied = "landed" in log.columns and not said_down(log)[t >= touchdown].any()
    if denied and t[-1] - touchdown > DETECTOR_WAITS:
        cause = "the sum of vy comes down to the ground, but the log says that the craft flies on"
        remedy = "Check the start that --offset gives and the sign of vy, or add --map state=none."
        raise LanderError(cause, log.where(int(t.searchsorted(touchdown))), remedy)


def _check_legs(draft: Draft, name: str, frames: Frames, touchdown: float | None) -> None:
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
    most = draft.uncertainty.get("vy", 0.0) - frames["vy"][-1]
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


def _check_lingering(draft: Draft, name: str, frames: Frames) -> None:
    """Ask about a touchdown with no speed, long after the descent has ended just above it.

    The height has then drifted through the ground's level, at rest or in a low hover.
    """
    log, t, heights = draft.given, frames["t"], frames["altitude"]
    if -frames["vy"][-1] > _FADED / 2.0 or not (draft.moved or draft.band or log.has_stated_ground):
        return
    low = min(_SAME_GROUND, 0.1 * float(heights.max())) + draft.band
    start = int(np.flatnonzero(heights > low).max(initial=0))
    sunk = integral(t, np.nan_to_num(frames["vy"])) if "vy" in log.columns else heights
    sinks = (sunk - np.interp(t + _SAME_IMPACT, t, sunk)) / _SAME_IMPACT
    row = start + (first(sinks[start:] < _FADED / 8.0) or 0)
    if stay := long_stay(t, heights):  # which an altimeter's wander does not hide
        start, row = stay.row, min(row, stay.row)
    if not (start and t[-1] - t[row] > _LAGS):
        return
    cause = f"the descent ends at {log.written(row)}, and {name} then only drifts to the ground"
    # The last row at its full speed, if the ground cut that short.
    recent = -frames["vy"][: row + 1] * (t[: row + 1] > t[row] - 2.0 * _MOMENT)
    last = int(np.flatnonzero(np.nan_to_num(recent) >= 0.8 * np.nanmax(recent))[-1])
    question = _impact_question(log, cause, last, t[-1])
    lifted = _lifting(log, name, t[-1]) + np.ceil(1.0 + 2.0 * draft.band)
    hover = {"offset": {log.source.key(name): float(lifted)}}
    early, late = question.answers
    aloft = heights[0] > _SAME_GROUND and _lifting(log, name, t[-1]) < -_SAME_GROUND / 3.0
    eased = [hover, late] if aloft else [late, hover]
    question.answers = [early, late, hover] if recent[last] > 0.6 * _FADED else eased
    raise question


def _check_depth(log: Log, name: str, frames: Frames, limit: float) -> None:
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


def _check_burn(log: Log, name: str, touchdown: float) -> None:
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


def _check_jolts(log: Log, name: str, frames: Frames, limit: float) -> None:
    """Ask about a spike of acceleration near the ground, after which a fast descent slows down."""
    t, heights, sinks = frames["t"], frames["altitude"], -frames["vy"]
    for row in np.flatnonzero(np.isin(log.rows[: len(t) - 1], log.jolts)).tolist():
        speed = float(np.median(sinks[int(t.searchsorted(t[row] - _SAME_IMPACT)) : row + 1]))
        slows = t[-1] - t[row] > _MOMENT and sinks[-1] < 0.85 * speed
        fades = np.interp(t[row] + 2.0 * _AROUND, t, heights) < heights[row] / 3.0
        fades &= heights[t > t[row] + _AROUND].max(initial=0.0) < heights[row]
        if row > 1 and slows and fades and 1.1 * limit < speed > heights[row] / _AROUND:
            cause = (
                f"an acceleration spikes at {log.written(row)}, as in an impact that {name} lags"
            )
            raise _impact_question(log, cause, row - 1, t[-1])


def _impact_question(log: Log, cause: str, row: int, touchdown: float) -> Question:
    """Offer a row as the impact, and else the touchdown that was found."""
    # A logged speed on the row at the contact may be halfway through its jolt.
    found = int(log.columns["t"].searchsorted(touchdown)) - ("vy" in log.columns)
    rows = row, min(found, len(log) - 1)
    offset, name = _lifting(log, log.height, touchdown), log.height
    far = abs(offset) > 2.0 * BELOW and not (log.has_stated_ground or log.has_mission)
    ground = {"offset": {log.source.key(name): offset}} if far else {}
    answers = [{**ground, "touchdown_at": log.moment(each)} for each in rows]
    return Question(cause, log.where(), answers=answers)


def _check_flare(log: Log, name: str, frames: Frames, limit: float, unsure: float) -> None:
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
    if fades or drifts:
        cause = (
            f"the fall at {number(round(speed, 2), 'm/s')} fades away from {log.written(top)} on, "
            f"as an impact does if {name} is filtered"
        )
        question = _impact_question(log, cause, top, t[-1])
        if heights[top] > 0.6 * heights.max():  # it slows for most of the way, as if controlled
            question.answers = question.answers[::-1]
        raise question


def _bounce_question(log: Log, bounce: Bounce, touchdown: float) -> Question:
    row = min(int(log.columns["t"].searchsorted(bounce.t)), len(log) - 1) - 1
    cause = (
        f"the craft falls at {number(round(float(bounce.speed), 2), 'm/s')} just above the ground "
        f"at {log.written(row)}, and may have bounced before the next row"
    )
    return _impact_question(log, cause, row, touchdown)


def _check_witnesses(log: Log, name: str, touchdown: float) -> None:
    """Ask about a touchdown that only the height shows, as a drifting one does of a low pass."""
    t, heights = log.columns["t"], log.columns[name]
    if said_down(log)[t >= touchdown].any():
        return
    near = np.abs(t - touchdown) < _AROUND
    ranges = log.get("clearance")[near]
    leaves = span_of(heights[t >= touchdown]) > 2.0 * _SAME_GROUND
    if "landed" in log.columns and t[-1] - touchdown > DETECTOR_WAITS:
        denial = "the log says that the craft flies on"
    elif leaves and same_shape(ranges, heights[near], 0.75) and np.nanmin(ranges) > _SAME_GROUND:
        denial = f"the range finder reads {number(round(float(np.nanmin(ranges)), 2), 'm')} or more"
    else:
        return
    offsets = float(np.ceil(2.0 - np.nanmin(heights))), _lifting(log, name, touchdown)
    moment = log.written(min(int(t.searchsorted(touchdown)), len(t) - 1))
    cause = f"{name} comes down to the ground at {moment}, but {denial}, so it may have drifted"
    answers: list[Answer] = [{"offset": {log.source.key(name): each}} for each in offsets]
    raise Question(cause, log.where(), answers=answers)


def _lifting(log: Log, name: str, touchdown: float) -> float:
    """Return the offset that puts the ground where the height reads at a touchdown."""
    rows = log.known(name)
    ground = np.interp(touchdown, log.columns["t"][rows], log.columns[name][rows])
    return float(np.floor(round((log.anchored.get(name, 0.0) - ground) * 100.0, 1)) / 100.0 + 0.0)


def _check_stops(log: Log, name: str, touchdown: float | None, limit: float) -> None:
    """Ask about a dead stop that a soft touchdown, or a flight with none, leaves unexplained."""
    t, rows = log.columns["t"], log.known(name)
    heights = fill_gaps(t, log.columns[name])  # vy may have rows of its own
    stops = stops_in_speed(t, heights, log.get("vy"))
    if not (log.has_mission and name == "y"):  # the mission's ground is exact
        stops += [
            stop
            for stop in impacts_in_height(log, name)
            if (stop.sure or only_creeps(log, name, stop))
            # The touchdown's own speed allows for a swing, and a stop's does not.
            and (touchdown is None or abs(t[stop.row] - touchdown) > _SAME_IMPACT)
        ]
    if not log.has_mission and (last := last_stop(t, log.get("vy"), heights)):
        row = last.row + 1
        unexplained = touchdown is None or abs(t[row] - touchdown) > _SAME_IMPACT
        stops += [Stop(row, -last.speed, float(heights[row]))] * bool(unexplained)
    if touchdown is None and not log.has_mission:
        stops += stops_at_end(t, heights, log.get("vy"))
    ground = 0.0 if touchdown is None else float(np.interp(touchdown, t[rows], heights[rows]))
    for stop in sorted(stops, key=lambda stop: -stop.speed):
        if touchdown is None:  # even a soft one is a landing, if the craft stays there
            stays = np.nanmax(np.abs(heights[stop.row :] - stop.level)) < _SAME_GROUND
            stays |= not (np.abs(log.get("vy", np.inf)[t > t[stop.row] + _LAGS]) > _FADED).any()
            matters = stop.speed > limit or stays or t[-1] - t[stop.row] < ENDING
        else:
            matters = stop.speed > 1.1 * limit
        if matters:
            raise _question(log, name, stop, ground)


def _question(log: Log, name: str, stop: Stop, ground: float) -> Question:
    # A stated touchdown has its own row's speed, unless that is a dead stop.
    t, sinks = log.columns["t"], -log.get("vy", 0.0)[: stop.row + 1]
    full = np.flatnonzero((sinks > 0.9 * stop.speed) & (t[: len(sinks)] > t[stop.row] - _LAGS))
    row = int(full[-1]) if len(full) else stop.row
    moment = log.moment(row + (row < stop.row and abs(sinks[row + 1]) < stop.speed / 20.0))
    answers: list[Answer] = [
        {"offset": {log.source.key(name): np.floor(round(-level * 1e3, 3)) / 1e3 + 0.0}}
        for level in (stop.level, ground)
    ]
    exact = (
        np.abs(log.columns[name][stop.row + 1 : stop.row + 3] - stop.level).max(initial=0.0) < 1e-6
    )
    if not exact or abs(stop.level - ground) <= _SAME_GROUND:
        answers[0] = {"touchdown_at": moment}
    heights = log.columns[name]
    at_top = np.nanmax(heights) - stop.level < min(0.1 * span_of(heights), _SAME_GROUND)
    if at_top or np.nanmin(heights[stop.row :]) < stop.level - _FAR_BELOW:
        answers.reverse()
    cause = (
        f"the craft stops dead at {number(round(stop.level, 3), 'm')} at {moment}, "
        "which may be an impact on other ground"
    )
    return Question(cause, log.where(), answers=answers)


def _check_gap(log: Log, name: str, touchdown: float) -> None:
    """Ask about a touchdown within a hole in the log, where anything may have happened."""
    rows = log.known(name)
    t = log.columns["t"][rows]
    end = int(np.clip(t.searchsorted(touchdown), 1, len(t) - 1))
    if (gap := t[end] - t[end - 1]) > max(_GAP, 5.0 * np.median(np.diff(t))):
        moment = log.moment(int(rows[end - 1]))
        cause = f"the craft comes down within a gap of {number(float(gap), 's')} after {moment}"
        answers = [{option: moment} for option in ("touchdown_at", "end")]
        raise Question(cause, log.where(int(rows[end])), answers=answers)


def _check_last_step(log: Log, name: str, touchdown: float, speed: float) -> None:
    """Ask about a touchdown that is one leap of the height, as when a sensor fails to 0."""
    rows = log.known(name)
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    end = int(t.searchsorted(touchdown))
    near = slice(max(end - _RECENT, 0), end + _RECENT)
    falls, steps = -np.diff(heights[near]), np.diff(t[near])
    if np.count_nonzero(falls) < 4:
        return
    leap = int(falls.argmax())
    others = np.abs(np.delete(falls, leap)).max()
    usual = others * max(steps[leap] / np.median(steps), 1.0)
    # A barometer's error may vanish on impact, which does no harm unless the speed comes from it.
    ratio = _LEAP if speed * np.median(steps) > 2.0 * others else _FAR_LEAP
    if falls[leap] > max(ratio * usual, _NO_FALL * steps[leap] ** 2, 2.0 * _SAME_GROUND):
        row = int(rows[near][leap])
        cause = (
            f"{name} leaps down by {number(round(float(falls[leap]), 3), 'm')} in one row, as no "
            "craft can, so its sensor may have failed; --raw trusts it"
        )
        answer = {"end": log.moment(row)}
        raise Question(cause, log.where(row + 1), answers=[answer])


def _check_gain(log: Log, frames: Frames, unsure: float) -> None:
    """Ask about a speed that no fall from the top of the flight could reach."""
    top, speed = int(frames["y"].argmax()), -float(frames["vy"][-1]) - unsure
    drop = float(frames["y"][top] - frames["y"][-1])
    if top >= _FEWEST_ROWS and speed > np.sqrt(2.0 * _NO_FALL * drop) + HARD:
        cause = (
            f"the craft would reach {speed:.0f} m/s in a fall of {number(round(drop, 2), 'm')}, "
            "so its sensor may have failed; --raw trusts it"
        )
        raise Question(cause, log.where(top), answers=[{"end": log.moment(top)}])
