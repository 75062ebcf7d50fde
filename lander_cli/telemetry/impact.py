"""Ends a draft at its contact, with the speeds there and their uncertainty."""

from math import hypot

import numpy as np

from lander_cli.telemetry.bounds import COARSE_STEP, STALE
from lander_cli.telemetry.derived_speed import Derived, derive_speed, never_upwards
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.final_approach import DEVIATIONS
from lander_cli.telemetry.impact_speed import settle_sink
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
from lander_cli.text import counted

_OF_HIDDEN = 0.25  # of the change in speed that noise could hide: the least uncertainty of a fit
_EARLY = 0.5  # seconds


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
        _settle(draft, speed, position, found, contact.stated)
    settle_sink(draft, contact, heights, slope)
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


def _settle(draft: Draft, speed: str, position: str, found: Derived, stated: bool) -> None:
    """Give the last row the best estimate of a derived speed, and record its uncertainty."""
    values = draft.columns[speed]
    if speed == "vy" and found.fitted is None and not draft.log.raw:
        rows = slice(-1 if stated and len(values) > 2 else None)  # its height was set to 0
        path = draft.columns["t"][rows], draft.columns[position][rows]
        found = never_upwards(found, values[-1], *path)
    values[-1] = values[-1] if found.fitted is None else found.fitted
    draft.swings |= bool(found.swing)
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
