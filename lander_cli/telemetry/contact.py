"""Settles a draft's contact among the witnesses: the user, the height, the speed and the flags."""

import numpy as np

from lander_cli.telemetry.bounds import COARSE_STEP
from lander_cli.telemetry.descents import BELOW, NEAR
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.flags import DETECTOR_WAITS, flagged_rows, never_took_off, said_down
from lander_cli.telemetry.logged_impact import logged_impact
from lander_cli.telemetry.touchdown import (
    LoggedContact,
    contact_at,
    contact_on_row,
)
from lander_cli.telemetry.touchdown_search import TouchdownSearch

_ROLLS_OUT = 1.0  # seconds
_MOST_TOUCHES = 20  # of each kind, that are judged one by one


def find_contact(draft: Draft) -> LoggedContact | None:
    """Find the contact: at the stated time, else by the altitude, else where the log says."""
    log, t = draft.log, draft.t
    if log.end is not None:
        return contact_at(t, log.end)._replace(stated=True)
    if never_took_off(log):
        draft.notes.append("no touchdown, since the log shows that the craft never took off")
        return None
    limit = draft.mission.limits.max_vertical_speed
    search = TouchdownSearch(log, draft.readings("altitude"), draft.is_exact(), limit)
    contact = _by_height_or_flag(draft, search)
    draft.band = max(NEAR * search.noise.size * (not search.noise.clean), search.noise.quantum)
    return contact and _timed_by_speed(draft, _before_clamp(draft, contact))


def _before_clamp(draft: Draft, contact: LoggedContact) -> LoggedContact:
    """Time a steady descent that reaches the ground early in a long step, which ends at 0."""
    log, row = draft.log, contact.row
    if log.raw or log.has_mission or contact.share < 1.0 or row < 3:
        return contact
    t, heights = draft.t[row - 3 : row + 1], draft.columns["altitude"][row - 3 : row + 1]
    earlier, speed, last = -np.diff(heights) / np.diff(t)
    logged = log.get("vy", 0.0)[row - 2 : row + 1]
    steady = abs(speed - earlier) < 0.02 * speed and not np.ptp(logged)
    if steady and t[3] - t[2] >= COARSE_STEP and heights[3] == 0.0 and 0.0 < last < 0.8 * speed:
        return contact_at(draft.t, float(t[2] + heights[2] / speed))._replace(fitted=True)
    return contact


def _by_height_or_flag(draft: Draft, search: TouchdownSearch) -> LoggedContact | None:
    log, t, columns, flagged = draft.log, draft.t, draft.columns, flagged_rows(draft.log)
    if draft.touch is not None:
        draft.notes.append("of several touches, one that breaks a limit is taken")
    if isinstance(draft.touch, int):
        return contact_on_row(columns, draft.touch)
    down = said_down(log)
    latest = float(t[flagged[-1] if down[-1] else -1]) if flagged else np.inf
    found = search.find(latest, draft.moved, draft.touch)
    draft.notes += search.notes
    draft.bounces = search.bounces
    for touches in (search.descents, flagged):
        draft.touches += touches[:_MOST_TOUCHES] if len(touches) > 1 else []
    if found and flagged:  # a late flag shows nothing of its impact, so the heights before it must
        instants = np.append(t[flagged], found.t)
        before = (np.interp(instants - s, t, columns[draft.height]) for s in (DETECTOR_WAITS, 0.0))
        *falls, own = np.subtract(*before)
        flies_on = [not down[row : t.searchsorted(found.t)].all() for row in flagged]
        flagged = [
            r for r, fall, on in zip(flagged, falls, flies_on, strict=True) if fall >= own or not on
        ]
    if flagged and draft.touch is None:  # the hardest, if it comes no later than the altitude's
        slopes = np.append(0.0, np.diff(columns[draft.height]) / np.diff(t))
        row = min(flagged, key=lambda row: np.nan_to_num(slopes[row - 1 : row + 1]).min())
        # Within a long step, a fitted instant is nearer than the flag's row.
        fitted = found and found.estimate and found.t < t[row] - COARSE_STEP
        if found is None or (found.t > t[row - 1] and not (found.bounced or fitted)):
            draft.found = found and found._replace(estimate=None)
            return contact_on_row(columns, row)
    draft.found = found
    if found is None:
        return None
    if found.bounced:
        return contact_at(t, found.t)._replace(fitted=True, stops_dead=True)
    contact = contact_at(t, found.t)
    if found.estimate and "vy" in log.columns and found.first_zero is not None:
        reach = max(found.estimate.t_uncertainty, t[contact.row] - t[contact.row - 1])
        if abs(found.first_zero - found.t) <= reach:
            found = found._replace(t=found.first_zero)
            contact = contact_at(t, found.t)
    if found.t != found.first_zero:
        return contact._replace(fitted=True)
    plain = contact_on_row(columns, contact.row)
    return plain if abs(plain.t - found.t) < 1e-9 else contact._replace(fitted=True)


def _timed_by_speed(draft: Draft, contact: LoggedContact) -> LoggedContact:
    log, t, altitude = draft.log, draft.t, draft.columns["altitude"]
    if "vy" not in log.columns or log.merged or log.raw or draft.is_exact():
        return contact
    at_feet = not (draft.moved or log.has_stated_ground)
    impact = logged_impact(t, draft.columns["vy"], altitude, contact.t, draft.band, at_feet)
    if impact is None:
        return contact
    # An estimator that is clearly below the ground has only gone on falling for a moment.
    earlier = draft.columns["vy"][contact.row - 1]
    if (
        altitude[impact.row + 1] < -draft.band - BELOW
        and abs(impact.speed / (earlier or 1e-9) - 1) < 0.1
    ):
        return contact
    soft = -impact.speed <= draft.mission.limits.max_vertical_speed  # a wreck's engine may run on
    if soft and _flies_on(draft, impact.row + 1, contact.row):
        return contact
    # In long steps, a program may keep the speed of the impact on its first row on the ground.
    fall = -impact.speed * (step := t[impact.row + 1] - t[impact.row])
    if step >= COARSE_STEP and altitude[impact.row] == 0.0 and fall > 2.0 * draft.band > 0.0:
        return contact
    rolls_out = t[impact.row] - contact.t > _ROLLS_OUT
    if impact.row > contact.row and (rolls_out or contact.row in flagged_rows(log)):
        # The craft sinks or rolls on after it touched, perhaps askew.
        if draft.touch == contact.row:
            return contact._replace(stops_dead=True, knocked=True)
        draft.touches.append(contact.row)
    if (row := impact.row + 1) != contact.row:
        contact = LoggedContact(row, 1.0, float(t[row]), fitted=True)
    left = altitude[row - 1] - altitude[row]
    wait = -2.0 * left / min(impact.speed + draft.columns["vy"][row - 1], -1e-9)
    if step >= COARSE_STEP and draft.band < left / 2.0 and wait < 0.8 * step:
        contact = contact_at(t, float(t[row - 1] + wait))._replace(fitted=True)
    return contact._replace(stops_dead=True, impact=impact)


def _flies_on(draft: Draft, stop: int, contact: int) -> bool:
    """Whether the engine holds the craft up long after a stop, which then only ended a dive."""
    t, throttle = draft.t, draft.log.get("throttle", 0.0)
    if t[min(contact, len(t) - 1)] - t[stop] < DETECTOR_WAITS:
        return False
    before = throttle[min(int(t.searchsorted(t[stop] - DETECTOR_WAITS)), stop - 1) : stop]
    return bool(np.quantile(throttle[stop:contact], 0.1) > 0.7 * np.median(before) > 0.0)
