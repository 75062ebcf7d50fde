"""Holds a finished import against the whole log, whichever way its touchdown was found.

The verdict must explain all that the log shows. What it does not explain is a question.
"""

import numpy as np

from lander_cli.model.schema import Frames
from lander_cli.physics.lander.model import CRASHED, LANDED
from lander_cli.tables.options import Answer, Question
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.drift import RESTS_FOR
from lander_cli.telemetry.endings import ENDING, check_ending, stops_at_end
from lander_cli.telemetry.evidence import same_shape, span_of
from lander_cli.telemetry.flags import DETECTOR_WAITS, never_took_off, said_down
from lander_cli.telemetry.hidden_impacts import (
    bounce_question,
    check_burn,
    check_depth,
    check_flare,
    check_jolts,
    check_legs,
    check_lingering,
    lifting,
)
from lander_cli.telemetry.levels import offset_to
from lander_cli.telemetry.log import Log, LogError
from lander_cli.telemetry.logged_impact import last_stop
from lander_cli.telemetry.sensor_faults import check_gain, check_gap, check_last_step, check_snap
from lander_cli.telemetry.series import fill_gaps
from lander_cli.telemetry.stops import HARD, Stop, impacts_in_height, only_creeps, stops_in_speed
from lander_cli.text import number

_SAME_GROUND, _FAR_BELOW = 0.5, 50.0  # m
_SAME_IMPACT, _LAGS = 1.0, 1.5  # seconds, and those by which a filter may lag
_AROUND = 2.0  # seconds to each side of a touchdown
_RAGGED = 10  # rows at the end, among which each signal has its last
_STILL = 0.4  # m/s


def audit(draft: Draft, frames: Frames) -> None:
    """Raise a `Question`, unless the user has settled the matter."""
    log, bounces, limit = draft.given, draft.bounces, draft.mission.limits.max_vertical_speed
    heights = [name for name in ("y", "altitude") if name in log.columns]
    state = frames["state"][-1]
    touchdown = float(frames["t"][-1]) if state in (LANDED, CRASHED) else None
    if touchdown and not (heights or log.raw):
        _check_sign(frames)
    if log.raw or log.end is not None or never_took_off(log):
        return
    if not heights:
        _check_sum(log, touchdown or np.inf)
        return
    name = heights[-1]
    free = name not in log.anchored  # no --offset states its ground
    if touchdown is not None:  # beside a steady y, the altitude leaps wherever the ground does
        check_gap(log, heights[0], touchdown)
        check_last_step(log, heights[0], touchdown, -frames["vy"][-1], draft.swings)
        check_snap(log, heights[0], touchdown)
        if not (log.has_mission or "vy" in log.columns):
            check_gain(log, frames, draft.uncertainty.get("vy", 0.0))
        _check_buried(log, frames)
    soft = touchdown is None or -frames["vy"][-1] <= limit  # though it may break another limit
    if free and soft:
        _check_stops(log, name, touchdown, limit)
    if log.has_mission and "y" in heights:  # its ground is exact
        return
    hard = [each for each in bounces if each.speed - each.error > 1.1 * limit]
    if touchdown is None:
        check_legs(draft, name, frames, touchdown)
        check_ending(draft, name)
    elif state == LANDED and hard:
        raise bounce_question(log, max(hard), touchdown)
    else:
        if free and state == CRASHED:
            check_burn(log, name, touchdown)
        if free and (state == LANDED or -frames["vy"][-1] < HARD):
            _check_witnesses(log, name, touchdown)
        if not log.merged:
            check_jolts(log, name, frames, limit)
        if state == LANDED and log.logger is None:
            check_flare(log, name, frames, limit, draft.uncertainty.get("vy", 0.0))
        if soft:
            check_legs(draft, name, frames, touchdown)
        if "landed" not in log.columns and (state == LANDED or draft.band):
            check_lingering(draft, name, frames)
        if state == LANDED and "landed" not in log.columns:
            check_depth(log, name, frames, limit)


def _check_sign(frames: Frames) -> None:
    """Refuse a touchdown at the top of a height that is summed from vy."""
    if frames["y"][-1] > frames["y"].max() - 0.05 * np.ptp(frames["y"]):
        cause = "vy says that the craft climbs to its touchdown"
        remedy = "If it counts downwards, add --scale vy=-1; or choose a height with --map."
        raise LogError(cause, remedy)


def _check_buried(log: Log, frames: Frames) -> None:
    """Ask about a lone `y` that is mostly below its ground, as one on a map may be."""
    heights, steps = frames["altitude"], np.diff(frames["t"])
    lone = "x" in log.columns and not {"altitude", "cross", "landed"} & log.columns.keys()
    below = steps[heights[1:] < -0.05 * np.ptp(heights)].sum()
    if lone and below > steps.sum() / 2.0 and not (log.has_mission or log.has_stated_ground):
        cause = "y is below the ground for most of the flight, so it may be no height"
        offsets = float(np.ceil(1.0 - np.nanmin(log.columns["y"]))), lifting(log, "y", steps.sum())
        answers: list[Answer] = [{"offset": {log.source.key("y"): each}} for each in offsets]
        raise Question(cause, log.where(), answers=answers)


def _check_sum(log: Log, touchdown: float) -> None:
    """Refuse a touchdown of a height that is summed from vy, if the log's flag denies it."""
    if _flag_denies(log, touchdown):
        cause = "the sum of vy comes down to the ground, but the log says that the craft flies on"
        remedy = "Check the start that --offset gives and the sign of vy, or add --map state=none."
        raise LogError(cause, remedy, int(log.columns["t"].searchsorted(touchdown)))


def _flag_denies(log: Log, touchdown: float) -> bool:
    """Whether a flag for a landing stays at 0 for longer than a land detector waits."""
    t = log.columns["t"]
    waited = "landed" in log.columns and t[-1] - touchdown > DETECTOR_WAITS
    return bool(waited and not said_down(log)[t >= touchdown].any())


def _check_witnesses(log: Log, name: str, touchdown: float) -> None:
    """Ask about a touchdown that only the height shows, as a drifting one does of a low pass."""
    t, heights = log.columns["t"], log.columns[name]
    if said_down(log)[t >= touchdown].any():
        return
    near = np.abs(t - touchdown) < _AROUND
    ranges = log.get("clearance")[near]
    leaves = span_of(heights[t >= touchdown]) > 2.0 * _SAME_GROUND
    if _flag_denies(log, touchdown):
        denial = "the log says that the craft flies on"
    elif leaves and same_shape(ranges, heights[near], 0.75) and np.nanmin(ranges) > _SAME_GROUND:
        denial = f"the range finder reads {number(round(float(np.nanmin(ranges)), 2), 'm')} or more"
    else:
        return
    offsets = float(np.ceil(2.0 - np.nanmin(heights))), lifting(log, name, touchdown)
    moment = log.written(min(int(t.searchsorted(touchdown)), len(t) - 1))
    cause = f"{name} comes down to the ground at {moment}, but {denial}, so it may have drifted"
    answers: list[Answer] = [{"offset": {log.source.key(name): each}} for each in offsets]
    raise Question(cause, log.where(), answers=answers)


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
            stays |= not (np.abs(log.get("vy", np.inf)[t > t[stop.row] + _LAGS]) > _STILL).any()
            matters = stop.speed > limit or stays or t[-1] - t[stop.row] < ENDING
        else:
            matters = stop.speed > 1.1 * limit
        if matters:
            question = _question(log, name, stop, ground)
            # A receiver that is carried indoors after the landing shows falls too.
            if not log.may_hover and t[stop.row] > (touchdown or np.inf) + RESTS_FOR:
                question.answers = question.answers[::-1]
            raise question


def _question(log: Log, name: str, stop: Stop, ground: float) -> Question:
    # A stated touchdown has its own row's speed, unless that is a dead stop.
    t, sinks = log.columns["t"], -log.get("vy", 0.0)[: stop.row + 1]
    full = np.flatnonzero((sinks > 0.9 * stop.speed) & (t[: len(sinks)] > t[stop.row] - _LAGS))
    row = int(full[-1]) if len(full) else stop.row
    moment = log.moment(row + (row < stop.row and abs(sinks[row + 1]) < stop.speed / 20.0))
    answers: list[Answer] = [
        {"offset": {log.source.key(name): offset_to(level)}} for level in (stop.level, ground)
    ]
    exact = (
        np.abs(log.columns[name][stop.row + 1 : stop.row + 3] - stop.level).max(initial=0.0) < 1e-6
    )
    if not exact or abs(stop.level - ground) <= _SAME_GROUND:
        answers[0] = {"touchdown_at": moment}
    heights = log.columns[name]
    at_top = np.nanmax(heights) - stop.level < min(0.1 * span_of(heights), _SAME_GROUND)
    falls_on = -np.nan_to_num(log.get("vy")[-_RAGGED:]).min() > 2.0 * stop.speed
    if at_top or falls_on or np.nanmin(heights[stop.row :]) < stop.level - _FAR_BELOW:
        answers.reverse()
    cause = (
        f"the craft stops dead at {number(round(stop.level, 3), 'm')} at {moment}, "
        "which may be an impact on other ground"
    )
    return Question(cause, log.where(), answers=answers)
