"""Holds the vertical speed at a touchdown against the other evidence. The harder counts."""

import numpy as np

from lander_cli.errors import quoted, warn
from lander_cli.numerics.jit import Floats
from lander_cli.tables.options import Question
from lander_cli.telemetry.bounds import COARSE_STEP, GRAVITY, SPARE, VIOLENT
from lander_cli.telemetry.derived_speed import Derived
from lander_cli.telemetry.descents import NEAR, running_mean
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.final_approach import DEVIATIONS
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.series import fitted_line, integral
from lander_cli.telemetry.touchdown import (
    LoggedContact,
)
from lander_cli.text import number

_FAR_OFF = 5.0  # m/s, by which no sloping ground makes a logged speed exceed the height's
_NOISIER = 2.0  # times the uncertainty of the height's fall
_WORTH_A_NOTE = 0.05  # m/s, of uncertainty
_EARLY = 0.5  # seconds
_LAST, _KNOCK = 1.5, 0.15  # seconds
_FINE = 0.011  # m, to which a simulation may round
_WASH = 0.8  # m/s, that rotors may add to a barometer's descent near the ground
_RECENT = 20  # rows
_SAME_SPEED = 0.3  # m/s, within which a logged speed and a slope are not in conflict


def settle_sink(
    draft: Draft, contact: LoggedContact, heights: Floats, slope: Derived | None
) -> None:
    """Settle vy on a draft's last row. `slope` is the height's, if it rivals a logged vy."""
    logged = draft.log.columns.keys()
    before = draft.columns["vy"][-1], draft.uncertainty.get("vy")
    if impact := contact.impact:
        draft.columns["vy"][-1] = impact.speed
        draft.uncertainty |= {"vy": impact.uncertainty} if impact.uncertainty else {}
    elif "vy" in logged and contact.row > 1:
        _allow_for_last_step(draft, contact.row)
    reason = _hold_against(draft, slope, contact) if slope else ""
    if not (contact.stated or draft.log.raw or draft.is_exact()):
        _cover_last_fall(draft, heights, contact.row)
        if not ("vy" in logged or draft.swings):
            _cover_knocks(draft, heights, contact.row)
        _allow_for_pulse(draft, heights, contact.t)
        if "vy" not in logged:
            _allow_for_dip(draft, heights, contact.t)
    if contact.stated and contact.row == len(heights) - 1 and not draft.log.has_mission:
        _cover_rest_of_fall(draft, float(heights[-1]))
    if "vy" in logged or before != (draft.columns["vy"][-1], draft.uncertainty.get("vy")):
        _restate(draft, reason)


def _restate(draft: Draft, reason: str = "") -> None:
    """Note the speed at the touchdown with its uncertainty, in place of an earlier estimate."""
    lead = "vy at touchdown is"
    draft.notes[:] = [note for note in draft.notes if not note.startswith(lead)]
    if (doubt := draft.uncertainty.get("vy", 0.0)) >= _WORTH_A_NOTE:
        vy = number(float(draft.columns["vy"][-1]))
        draft.notes.append(f"{lead} {vy} ± {number(doubt, 'm/s')}{reason}")


def count_reports(draft: Draft) -> None:
    """Take a speed that a message reports at the touchdown, if it is harder than the rows'."""
    vy, where = draft.columns["vy"], draft.log.where()
    across = float(np.nan_to_num(draft.columns["vx"][-1])) if "vx" in draft.columns else 0.0
    for report in () if draft.log.raw else draft.log.own_reports:
        sink = max(report.speed**2 - across**2 * (not report.vertical), 0.0) ** 0.5
        if (more := sink + vy[-1]) > draft.uncertainty.get("vy", 0.0) and sink:
            said = f"the log says {quoted(report.words)}, which is harder than its rows show"
            draft.notes.append(f"{said}, and counts (--map state=none ignores that)")
            if more > _SAME_SPEED:
                warn(f"{where}: {said}")
            vy[-1], draft.uncertainty["vy"] = -round(sink, 9), round(float(more), 9)
            _restate(draft)


def _allow_for_last_step(draft: Draft, row: int) -> None:
    """A speed may change in any way between the last row in flight and the next."""
    earlier, last, taken = draft.columns["vy"][-3:].tolist()
    change = abs(last - earlier) if taken == last else 0.0
    if row < len(draft.t) and taken != last and not (draft.is_exact() or draft.log.has_mission):
        across = abs(draft.log.columns["vy"][row] - last)
        change = across / 2.0 if across > _SAME_SPEED else 0.0
    if change := round(float(change), 3):
        draft.uncertainty["vy"] = max(draft.uncertainty.get("vy", 0.0), change)


def _cover_last_fall(draft: Draft, heights: Floats, row: int) -> None:
    """Speed up a touchdown that is too slow for the height that was lost in a long last step."""
    if row >= len(heights) or (step := float(draft.t[row] - draft.t[row - 1])) < COARSE_STEP:
        return
    speed, fall = -float(draft.columns["vy"][-1]), float(heights[row - 1] - heights[row])
    unseen = fall - np.fmax(speed, (speed - draft.columns["vy"][-2]) / 2.0) * step
    if unseen > draft.band + _SAME_SPEED * max(step, 1.0) and speed < GRAVITY * step:
        # Under a steady push the speed gains twice as much as its mean, or more if it began late.
        gain = round(min(2.0 * unseen / step, GRAVITY * step), 3)
        draft.columns["vy"][-1] = -speed - gain
        draft.uncertainty["vy"] = max(draft.uncertainty.get("vy", 0.0), round(gain / 2.0, 3))
        draft.notes.append(f"vy is raised to cover the last step's fall of {number(fall, 'm')}")


def _cover_knocks(draft: Draft, heights: Floats, row: int) -> None:
    """Count a speed that was lost just before the touchdown, faster than by any engine."""
    t, speed = draft.t[:row], -float(draft.columns["vy"][-1])
    rows = np.flatnonzero((t > t[-1] - _KNOCK) & ~np.isnan(heights[:row]))
    if draft.band > _FINE or len(rows) < 3:
        return
    steps, known = np.diff(t[rows]), ~np.isnan(heights[:row])
    noise = noise_of(t[known], heights[:row][known])
    sinks = (-np.diff(heights[rows]) - NEAR * max(noise.roughness, noise.quantum)) / steps
    lost = sinks[sinks - speed > np.maximum(VIOLENT * (t[-1] - t[rows[:-1]]), _SAME_SPEED)]
    if len(lost):
        draft.columns["vy"][-1] = -round(float(lost.max()), 3)
        draft.uncertainty["vy"] = round(float(lost.max()) - speed, 3)
        draft.notes.append(
            f"vy is {number(-lost.max(), 'm/s')}, as before a knock on the last rows"
        )


def _allow_for_pulse(draft: Draft, heights: Floats, instant: float) -> None:
    """Doubt a speed that no fall could gain so late: an impact also shakes a barometer."""
    rows = (np.abs(instant - 1.0 - draft.t) < _EARLY) & ~np.isnan(heights)
    if draft.band > _FINE and np.count_nonzero(rows) >= _RECENT:
        t = draft.t[rows]
        gain = fitted_line(t, heights[rows])[0] - float(draft.columns["vy"][-1])
        if gain > SPARE * GRAVITY:  # in that last second
            draft.uncertainty["vy"] = max(draft.uncertainty.get("vy", 0.0), round(gain, 3))


def _allow_for_dip(draft: Draft, heights: Floats, instant: float) -> None:
    """Doubt a height that dips below the ground and comes back, as in the wash of rotors."""
    after = heights[(draft.t > instant) & (draft.t < instant + 2.0 * _LAST) & ~np.isnan(heights)]
    if draft.band > _FINE and len(after) > _RECENT / 2:
        means = running_mean(after, 3)
        if (dip := min(0.0, float(means[-1])) - float(means.min())) > draft.band:
            doubt = round(min(dip / _EARLY, -float(draft.columns["vy"][-1]) / 2.0, _WASH), 3)
            draft.uncertainty["vy"] = max(draft.uncertainty.get("vy", 0.0), doubt)


def _cover_rest_of_fall(draft: Draft, height: float) -> None:
    """Allow for what a craft could gain after a last row that is within a step of the ground."""
    t, vy = draft.columns["t"], draft.columns["vy"]
    if len(t) > 2 and 0.0 < height < -1.2 * vy[-1] * (t[-1] - t[-2]):
        pull = min(np.nan_to_num(-np.diff(vy) / np.diff(t))[-_RECENT:].max(initial=0.0), GRAVITY)
        if gain := round(float((vy[-1] ** 2 + 2.0 * pull * height) ** 0.5 + vy[-1]), 3):
            draft.uncertainty["vy"] = max(draft.uncertainty.get("vy", 0.0), gain)


def _hold_against(draft: Draft, slope: Derived, contact: LoggedContact) -> str:
    """Overrule a logged vy that is softer or noisier than the height's fall. Returns the reason."""
    logged, t = float(draft.columns["vy"][-1]), draft.t
    last = float(slope.values[contact.row - 1])
    fall = float(np.interp(contact.t, t, slope.values)) if slope.fitted is None else slope.fitted
    doubt = abs(fall - last) if slope.uncertainty is None else slope.uncertainty
    if np.isnan(logged):
        draft.columns["vy"][-1], draft.uncertainty["vy"] = fall, round(doubt, 3)
        draft.notes.append("vy has no data at the touchdown, so that is the height's fall")
        return ""
    if contact.stated:
        return ""
    allowed = max(doubt, slope.worst_case) + draft.uncertainty.get("vy", 0.0)
    if fall - logged > max(allowed, -fall, _FAR_OFF):
        cause = (
            f"vy reads {number(logged, 'm/s')} at the touchdown, but the height changes by "
            f"{number(fall, 'm/s')}; --raw trusts vy"
        )
        raise Question(cause, draft.log.where(), answers=[{"map": {"vy": "none"}}])
    tight, loose = max(doubt, slope.worst_case), draft.uncertainty.get("vy", 0.0)
    noisier = not slope.noise.clean and loose > _NOISIER * tight + _SAME_SPEED
    if noisier and abs(fall - logged) < allowed:
        draft.columns["vy"][-1], draft.uncertainty["vy"] = fall, round(tight, 3)
        return ", by the height's fall, since vy is noisier"
    level = "y" in draft.log.columns or not {"x", "vx"} & draft.log.columns.keys()
    if slope.noise.clean and level and fall - logged > max(allowed, _SAME_SPEED):
        draft.uncertainty["vy"] = round(fall - logged, 3)  # a filtered vy lags a braking
        return f", since the height falls at only {number(-fall, 'm/s')}"
    share = 0.05 if slope.noise.clean and level else 0.2  # a speed along the body's axis is off too
    softer = logged - fall > max(allowed, -share * fall, _SAME_SPEED)
    if softer and not (contact.stops_dead and _bears_out(draft, contact)):
        draft.columns["vy"][-1] = fall
        draft.uncertainty["vy"] = round(logged - fall, 3)
        warn(
            f"{draft.log.where()}: vy reads {number(logged, 'm/s')} at the touchdown, but the "
            f"height falls at {number(-fall, 'm/s')}, and the harder counts. If vy is "
            "smoothed across the impact, add --map vy=none"
        )
        return ", by the height's fall"
    simulated = slope.swing and slope.noise.clean and not draft.log.logger  # and no sensor's swing
    if simulated and max(3.0 * abs(fall - last), _SAME_SPEED) < logged - fall:
        draft.uncertainty["vy"] = max(loose, round(logged - fall, 3))
    return ""


def _bears_out(draft: Draft, contact: LoggedContact) -> bool:
    """Whether the last readings fall as a steady logged vy says, whatever a long fit says."""
    t, logged = draft.t, draft.log.columns
    rows = slice(int(t.searchsorted(contact.t - _LAST)), contact.row)
    heights, vy = logged.get(draft.height, t * np.nan)[rows], logged["vy"][rows]
    if len(vy) < 4 or np.isnan(heights + vy).any():
        return False
    steady = min(int(t[rows].searchsorted(contact.t - _LAST / 3.0)), len(vy) - 3)
    if np.ptp(vy[steady:]) > 2.0 * _SAME_SPEED:  # as one that is smoothed across the impact does
        return False
    (gain, _), spread = np.polyfit(t[rows], heights - integral(t[rows], vy), 1, cov=True)
    return bool(abs(gain) < max(_SAME_SPEED, DEVIATIONS * spread[0, 0] ** 0.5))
