"""The touchdown of a physics engine's rigid body, which may meet the ground with one corner.

Such a body is knocked, and then pivots, bounces or slides to its rest. So its height does not show
the first contact, and its speed does not stop there.
"""

from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags
from lander_cli.telemetry.bounds import BRAKING, SPARE, VIOLENT
from lander_cli.telemetry.descents import TOUCHING
from lander_cli.telemetry.draft import Draft
from lander_cli.telemetry.flags import flagged_rows
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.logged_impact import impact_before
from lander_cli.telemetry.noise import quantum_of
from lander_cli.telemetry.side_view import tilt_of
from lander_cli.telemetry.steady_thrust import engine_braking, is_smooth
from lander_cli.telemetry.touchdown import LoggedContact
from lander_cli.text import number

_LEAST = 0.15  # m/s, of a descent and of its loss in a knock
_PIVOTS = 1.5  # m, by which a body's centre may sink after the first contact
_SLOP = 0.03  # m, by which an engine lets a body into the ground
_COARSEST = 0.12  # seconds between rows
_UNHEARD_OF = 3.0  # times any earlier change of a sideways speed or a spin
_SPIN = 5.0  # °/s, the least change that counts
_ROUNDED = 0.02  # of a step, by which rounded times make it uneven
_WIDEST = 2.0  # m, from a body's centre to its corner
_FEWEST_ROWS = 12


def knocked_contact(draft: Draft) -> LoggedContact | None:
    """Return the contact that knocks show, and count the height from there; or None."""
    log, t, name = draft.log, draft.t, draft.log.height
    if log.raw or log.end is not None:
        return None
    heights = log.get(name)
    if log.has_mission and "y" in log.columns:  # the mission's craft has its own shape
        return None
    if log.logger or log.merged or draft.touch is not None or len(t) < _FEWEST_ROWS:
        return None
    path = log.get("y") if "y" in log.columns else heights  # an altitude may be a corner's
    if np.isnan(heights + path).any() or (vy := _speeds(log, path)) is None:
        return None
    knocks, sure = _knocks(log, heights, path, vy)
    if not len(knocks) or not _is_ground(log, heights, vy, row := int(knocks[0]), sure[knocks[0]]):
        return None
    # The hardest impact counts, but a body that only flops down has touched before.
    hardest = int(knocks[vy[knocks - 1].argmin()])
    if -vy[hardest - 1] > max(-1.1 * vy[row - 1], draft.mission.limits.max_vertical_speed):
        row = hardest
    if not (_is_at_zero(t, heights, vy, int(knocks[0])) or name in log.anchored):
        level = float(heights[row])
        draft.columns[name] = np.round(heights - level, 9)
        draft.log, draft.moved = replace(log, columns=dict(draft.columns)), True
        draft.notes.append(
            f"{name} counts from {number(level, 'm')}, since the ground knocks the craft there "
            f"(--offset {log.source.key(name)}=0 does not)"
        )
    impact = impact_before(t, -vy, path, row) if "vy" in log.columns else None
    return LoggedContact(row, 1.0, float(t[row]), False, True, True, impact, knocked=True)


def _speeds(log: Log, heights: Floats) -> Floats | None:
    """Return a simulation's vy, or its last step's mean. None for a measured or a coarse log."""
    t, steps = log.columns["t"], np.diff(log.columns["t"])
    if (step := float(np.median(steps))) > _COARSEST:
        return None
    if "vy" in log.columns:
        vy = log.columns["vy"]
        return vy if not np.isnan(vy).any() and is_smooth(t, heights, vy) else None
    even = np.abs(steps / step - 1.0) < _ROUNDED
    vy = np.diff(heights) / np.where(even, steps[even].mean() if even.any() else step, steps)
    vy = np.append(vy[0], vy)
    fine = quantum_of(heights) < _LEAST * step / 2.0 and step < _COARSEST / 2.0
    return vy if fine and is_smooth(t, heights, vy) else None


def _knocks(log: Log, heights: Floats, path: Floats, vy: Floats) -> tuple[np.ndarray, Flags]:
    """Return each row that follows a knock; and for all rows, whether no engine could knock so."""
    t = log.columns["t"]
    steps, gains = np.diff(t, prepend=t[0] - 1.0), np.diff(vy, prepend=vy[0])
    pushes, engine = gains / steps, engine_braking(t, path, vy)
    before, next_one, next_two = (np.roll(pushes, shift) for shift in (1, -1, -2))
    low = path < path[-1] + 2.0 * _PIVOTS
    engine = max(engine, SPARE * np.minimum(pushes, before)[~low].max(initial=0.0))
    # A speed that comes from the height spreads a knock over two rows.
    peaks = pushes if "vy" in log.columns else np.maximum(pushes, next_one)
    falls = (np.roll(vy, 1) < -_LEAST) & (np.arange(len(t)) > 2)
    sudden = falls & (peaks * steps > _LEAST)
    sudden &= gains - np.minimum(before, engine) * steps > _LEAST / 2.0
    brief = sudden & (np.minimum(next_one, next_two) < peaks / 2.0)
    sure = brief & (peaks > max(engine, BRAKING, VIOLENT * (not engine)))
    sure |= brief & low & (peaks > 1.5 * before) & _is_thrown(log, low)
    earlier = np.roll(heights, 1)
    told = np.isin(np.arange(len(t)), flagged_rows(log))
    told |= (heights < np.minimum(earlier, TOUCHING)) & (earlier > 0.0) & sudden
    # The engine's own braking may hide a first knock that the log tells of.
    rows = np.flatnonzero(sure | (told & (sudden | (falls & low & sure.any()))))
    if len(rows) and (pivot := _pivot_before(log, path, vy, int(rows[0]))):
        rows, sure[pivot] = np.append(pivot, rows), True
    # A hard and abrupt braking before them may be a knock that the rows do not show.
    abrupt = low & (pushes > np.maximum(max(engine, BRAKING), 1.5 * before))
    return rows[: 0 if len(rows) and abrupt[: rows[0]].any() else None], sure


def _pivot_before(log: Log, path: Floats, vy: Floats, flop: int) -> int | None:
    """Return the row on which a corner touches too softly to knock, if the body then falls flat.

    From there on it turns towards upright ever faster, and sinks by about its width times that.
    """
    t, tilts = log.columns["t"][:flop], tilt_of(log.columns)[:flop]
    spins = -np.diff(tilts) / np.diff(t)
    gathers = (spins[1:] > _SPIN / 5.0) & (spins[1:] > 0.8 * spins[:-1])
    start = int(np.flatnonzero(~gathers[:-1]).max(initial=0)) + 2  # the last row before it turns
    if not 2 < start < flop - 2:
        return None
    turned = np.radians(tilts[start] - tilts[-1])
    checked = (np.diff(vy[start - 2 : start + 3], 2) > _LEAST / 5.0).any()
    flat = tilts[-1] < tilts[start] / 2.0 > _SPIN / 2.0 and spins[-2:].max() > 2.0 * spins[start]
    return (
        start + 1 if checked and flat and path[start] - path[flop - 1] < _WIDEST * turned else None
    )


def _is_thrown(log: Log, low: Flags) -> Flags:
    """Whether each row's sideways speed or spin changes far more than any has while aloft."""
    t, thrown = log.columns["t"], np.zeros(len(log), bool)
    spins = np.diff(tilt_of(log.columns)) / np.diff(t)
    for values, least in ((log.get("vx"), 2.0 * _LEAST), (np.append(spins[0], spins), _SPIN)):
        changes = np.abs(np.diff(values, prepend=values[0]))
        aloft = np.nan_to_num(changes[3:][~low[3:]])
        if len(aloft) >= _FEWEST_ROWS:
            thrown |= changes > max(least, _UNHEARD_OF * aloft.max())
    return thrown | np.roll(thrown, -1)  # an engine may move a body a step after the knock


def _is_ground(log: Log, heights: Floats, vy: Floats, row: int, sure: bool) -> bool:
    """Whether the first knock is the ground's, and leaves a motion that would mislead."""
    after = heights[row:]
    if row < heights.argmax() or after.min() < heights[row] - _PIVOTS:
        return False
    if after.max() > heights[row] + max(vy[row - 1] ** 2 / 3.0, _PIVOTS / 3.0):
        return False  # it flies again, higher than it could bounce on the Moon
    if log.height in log.anchored:
        return bool(after.min() < _SLOP < heights[row])
    flagged, at_zero = row in flagged_rows(log), _is_at_zero(log.columns["t"], heights, vy, row)
    if (
        not np.ptp(after)
        and not vy[row + 1 :].any()
        and (vy[row] == 0.0 or "vy" not in log.columns)
    ):
        # An outright stop counts only if the craft passed through 0 before it.
        return flagged and heights[row] < 0.0 and not at_zero
    # A height that rests at 0 is that of the feet, or else counts from the body's upright rest.
    tilts = np.radians(np.nan_to_num(tilt_of(log.columns)[row - 1 :]))
    leans = heights[row] < _WIDEST * tilts[0] and tilts.min() < tilts[0] / 2.0
    return bool(flagged or at_zero or (sure and (leans or abs(heights[-1]) > _SLOP)))


def _is_at_zero(t: Floats, heights: Floats, vy: Floats, row: int) -> bool:
    """Whether a knock is where the height reads 0, or up to a step's fall below."""
    return bool(vy[row - 1] * (t[row] - t[row - 1]) - _SLOP < heights[row] < _SLOP)
