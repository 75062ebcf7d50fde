"""Ends a draft at its contact, with the speeds there and their uncertainty."""

from math import hypot

import numpy as np

from lander_cli.errors import quoted, warn
from lander_cli.numerics.jit import Floats
from lander_cli.tables.options import Question
from lander_cli.telemetry.bounds import COARSE_STEP, GRAVITY, STALE
from lander_cli.telemetry.derived_speed import Derived, derive_speed, never_upwards
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.final_approach import DEVIATIONS
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.positions import check_positions
from lander_cli.telemetry.series import has_own_rows, held, integral
from lander_cli.telemetry.several_tables import speeds_until
from lander_cli.telemetry.side_view import side_view
from lander_cli.telemetry.speeds import hidden_change
from lander_cli.telemetry.touchdown import (
    LoggedContact,
    contact_at,
    cut_at,
)
from lander_cli.text import counted, number

_FAR_OFF = 5.0  # m/s, by which no sloping ground makes a logged speed exceed the height's
_OF_HIDDEN = 0.25  # of the change in speed that noise could hide: the least uncertainty of a fit
_NOISIER = 2.0  # times the uncertainty of the height's fall
_WORTH_A_NOTE = 0.05  # m/s, of uncertainty
_EARLY = 0.5  # seconds
_LAST = 1.5  # seconds
_SAME_SPEED = 0.3  # m/s, within which a logged speed and a slope are not in conflict


def end_at(draft: Draft, contact: LoggedContact | None) -> None:
    """Add the speeds, and drop what follows the contact."""
    flying = len(draft.t) if contact is None else max(2, contact.row)
    check_positions(draft, flying)
    derived: dict[str, tuple[str, Derived]] = {}
    for speed, position in (("vx", "x"), ("vcross", "cross"), ("vy", draft.height)):
        if speed in draft.columns:
            _use_logged(draft, speed, contact, flying)
        elif speed == "vy" or position in draft.log.columns:
            derived[speed] = position, _speed_of(draft, position, contact)
            draft.derive(speed, derived[speed][1].values, f"derived from {position}")
    if contact is None:
        return
    logged = draft.log.columns.keys()
    rivals = "vy" in logged and logged & {"y", "altitude"} and not draft.log.raw
    lacking = np.isnan(draft.columns["vy"][contact.row - 1 : contact.row + 1]).any()
    trusted = contact.stated and not lacking
    slope = _speed_of(draft, draft.height, contact) if rivals and not trusted else None
    rate, heights = draft.mission.sim.rate, draft.readings("altitude")
    whole_steps = draft.log.has_mission and draft.mission.sim.integrator == "semi-implicit"
    draft.columns, notes = cut_at(draft.columns, contact, 1.0 / rate if whole_steps else 0.0)
    draft.notes += notes
    check_positions(draft, len(draft.columns["t"]))
    _fill_from_last_readings(draft)
    for speed, (position, found) in derived.items():
        _settle(draft, speed, position, found)
    if impact := contact.impact:
        draft.columns["vy"][-1] = impact.speed
        draft.uncertainty |= {"vy": impact.uncertainty} if impact.uncertainty else {}
    elif "vy" in logged and contact.row > 1:
        _allow_for_last_step(draft, contact.row)
    reason = _hold_against(draft, slope, contact) if slope else ""
    if not (contact.stated or draft.log.raw or draft.is_exact()):
        _cover_last_fall(draft, heights, contact.row)
    if "vy" in logged and (doubt := draft.uncertainty.get("vy", 0.0)) >= _WORTH_A_NOTE:
        vy = number(float(draft.columns["vy"][-1]))
        draft.notes.append(f"vy at touchdown is {vy} ± {number(doubt, 'm/s')}{reason}")
    if (left := len(draft.t) - contact.row - (contact.share > 0.0)) > 0:
        draft.notes.append(f"{counted(left, 'row')} after the touchdown left out")


def _fill_from_last_readings(draft: Draft) -> None:
    """Fill the touchdown's empty cells. An older reading can break a limit, but not keep it."""
    t, limits = draft.columns["t"], draft.mission.limits
    most = dict.fromkeys(("vx", "vcross", "path_speed"), limits.max_horizontal_speed)
    most |= dict.fromkeys(("angle", "roll", "pitch"), limits.max_tilt)
    for name, limit in most.items():
        if name in draft.log.columns and np.isnan((values := draft.columns[name])[-1]):
            last = held(t, values, STALE)[-1]
            values[-1] = last if abs(last) > limit else held(t, values, COARSE_STEP)[-1]
            if not np.isnan(values[-1]):
                draft.notes.append(f"{name} at touchdown is its last reading")


def count_reports(draft: Draft) -> None:
    """Take a speed that a message reports at the touchdown, if it is harder than the rows'."""
    vy, where = draft.columns["vy"], draft.log.where()
    across = float(np.nan_to_num(draft.columns["vx"][-1])) if "vx" in draft.columns else 0.0
    for report in () if draft.log.raw else draft.log.own_reports:
        sink = max(report.speed**2 - across**2 * (not report.vertical), 0.0) ** 0.5
        if (more := sink + vy[-1]) > max(draft.uncertainty.get("vy", 0.0), _WORTH_A_NOTE) and sink:
            said = f"the log says {quoted(report.words)}, which is harder than its rows show"
            draft.notes.append(f"{said}, and counts (--map state=none ignores that)")
            if more > _SAME_SPEED:
                warn(f"{where}: {said}")
            vy[-1], draft.uncertainty["vy"] = -round(sink, 9), round(float(more), 3)


def _add_rest_of_speed(draft: Draft, touched: bool) -> None:
    """Derive vx from the whole speed and vy. The touchdown has that of the last row in flight."""
    whole, vy = draft.columns["path_speed"], draft.columns["vy"]
    vx = np.sqrt(np.maximum(whole * whole - vy * vy, 0.0)).round(9).astype(np.float64)
    if touched:
        vx[-1], sink = vx[-2], abs(vy[-2])
        if doubt := draft.uncertainty.get("vy"):
            most = max(whole[-2] ** 2 - max(sink - doubt, 0.0) ** 2, 0.0) ** 0.5
            draft.uncertainty["vx"] = round(float(most - vx[-1]), 3)
    draft.derive("vx", vx, "is what vy leaves of path_speed")
    if "x" not in draft.log.columns:
        draft.columns["x"] = draft.columns["x"][0] + integral(draft.columns["t"], np.nan_to_num(vx))


def turn_sideways(draft: Draft, touched: bool) -> None:
    """Fold a second horizontal axis, a whole speed, and roll and pitch into the side view."""
    if "path_speed" in draft.columns and "vx" not in draft.columns:
        _add_rest_of_speed(draft, touched)
    seen = side_view(draft.columns)
    draft.columns |= seen
    draft.derived = [n for n in dict.fromkeys([*draft.derived, *seen]) if n != "vcross"]
    for sizes in (draft.uncertainty, draft.worst_case):
        if "vcross" in sizes:
            sizes["vx"] = round(hypot(sizes.get("vx", 0.0), sizes.pop("vcross")), 3)
    if "vx" in seen:
        draft.notes.append("x is along the approach, and vx is the whole horizontal speed")
    if "angle" in seen:
        parts = " and ".join(name for name in ("roll", "pitch") if name in draft.columns)
        draft.notes.append(f"angle is the whole tilt, from {parts}")


def _use_logged(draft: Draft, speed: str, contact: LoggedContact | None, flying: int) -> None:
    estimate = draft.found.estimate if draft.found else None
    if draft.log.merged or has_own_rows(draft.columns[speed]):
        end = contact.t - (estimate.t_uncertainty if estimate else 0.0) if contact else np.inf
        draft.columns[speed] = speeds_until(draft.t, draft.columns[speed], end)
    if estimate and speed == "vy":  # beside a noisy altitude, it is a measurement too
        rows = draft.log.known(speed)
        rows = rows[rows < flying]
        if size := noise_of(draft.t[rows], draft.columns[speed][rows]).size:
            draft.uncertainty[speed] = round(DEVIATIONS * size, 3)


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
    softer = logged - fall > max(allowed, -0.2 * fall, _SAME_SPEED)
    if softer and not (contact.stops_dead and _bears_out(draft, contact)):
        draft.columns["vy"][-1] = fall
        draft.uncertainty["vy"] = round(logged - fall, 3)
        warn(
            f"{draft.log.where()}: vy reads {number(logged, 'm/s')} at the touchdown, but the "
            f"height falls at {number(-fall, 'm/s')}, and the harder counts. If vy is "
            "smoothed across the impact, add --map vy=none"
        )
        return ", by the height's fall"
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


def _speed_of(draft: Draft, position: str, contact: LoggedContact | None) -> Derived:
    found, falls = None, position not in ("x", "cross")
    if falls and contact and not draft.is_exact():
        ground = (draft.columns[position] - draft.columns["altitude"])[: contact.row]
        found = draft.found if np.ptp(ground) < 1e-6 else None
    if not falls and contact and contact.fitted and draft.found and draft.found.estimate:
        # The ground may have stopped the craft a little before the time that noise allows.
        early = min(draft.found.estimate.t_uncertainty + _EARLY / 5.0, _EARLY)
        contact = contact_at(draft.t, max(contact.t - early, draft.t[1]))
        made = derive_speed(draft.log, draft.readings(position), contact, found, falls)
        held = np.interp(np.minimum(draft.t, contact.t), draft.t, made.values)
        return made._replace(values=held)
    return derive_speed(draft.log, draft.readings(position), contact, found, falls)


def _settle(draft: Draft, speed: str, position: str, found: Derived) -> None:
    """Give the last row the best estimate of a derived speed, and record its uncertainty."""
    values = draft.columns[speed]
    if speed == "vy" and found.fitted is None and not draft.log.raw:
        found = never_upwards(found, values[-1], draft.columns["t"], draft.columns[position])
    values[-1] = values[-1] if found.fitted is None else found.fitted
    if found.uncertainty is not None:
        draft.uncertainty[speed] = found.uncertainty
        hidden = hidden_change(draft.columns["t"], found.noise) if speed == "vy" else 0.0
        draft.worst_case[speed] = max(found.worst_case, hidden)
        if found.fitted is not None:  # however well one model fits, so might a last small change
            coarse = np.median(np.diff(draft.columns["t"][-20:])) >= COARSE_STEP
            least = draft.worst_case[speed] if coarse else _OF_HIDDEN * hidden
            draft.uncertainty[speed] = max(found.uncertainty, round(least, 3))
        found = found._replace(uncertainty=draft.uncertainty[speed])
    draft.notes += found.described(speed, float(values[-1]), position)
