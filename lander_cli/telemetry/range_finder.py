"""The ground as a range finder shows it."""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.options import Question
from lander_cli.telemetry.drift import long_stay
from lander_cli.telemetry.evidence import same_shape
from lander_cli.telemetry.flags import DETECTOR_WAITS
from lander_cli.telemetry.levels import CLOSE, Ground, Levels
from lander_cli.telemetry.rest import arrival
from lander_cli.text import number

_LAST_DESCENT, _RANGED = 120.0, 2.0  # the seconds and metres of it that are held against the height
_ALIKE = 0.75  # their correlation; a barometer is disturbed by the rotors near the ground
_FASTER = 1.4  # times the fall of a clean height: a range finder that shows more contradicts it


def ranged_ground(levels: Levels) -> Ground | None:
    """Return the ground as a range finder shows it, if that follows the height's last descent.

    Out of its range it reads anything. So the ground is taken to be level before that, except
    where the two agree within the height's noise, which must not pass for a touchdown.
    """
    t, heights = levels.log.columns["t"], levels.log.columns[levels.name]
    ranges = levels.log.get("clearance")
    rows = np.flatnonzero(~np.isnan(ranges + heights) & (t > t[-1] - _LAST_DESCENT))
    if len(rows) < 5:
        return None
    highest = min(ranges[rows].max(), ranges[rows[-1]] + _RANGED)
    rows = rows[np.flatnonzero(ranges[rows] >= highest)[-1] :]
    fallen = ranges[rows[0]] - ranges[rows[-1]]
    if len(rows) < 5 or fallen < CLOSE or not same_shape(heights[rows], ranges[rows], _ALIKE):
        return None
    if _drops_to_floor(ranges[rows], heights[rows]):
        return None
    last = float(np.median(ranges[rows[-5:]]))
    if _outweighs(levels, last, fallen, heights[rows[0]] - heights[rows[-1]]):
        return None
    began = levels.pad() is not None and abs(np.median(ranges[:5]) - last) <= 0.1 * CLOSE
    if last > CLOSE and not began and np.array_equal(ranges[rows], heights[rows]):
        return None  # it is the height itself, and may be mounted well above the feet
    if CLOSE / 3.0 < last <= CLOSE and not began and _eases_in(levels):
        return None  # that may be a low hover
    stands = (last <= CLOSE or began) and np.ptp(ranges[rows[-5:]]) <= 0.1 * CLOSE + levels.band
    ground = np.interp(t, t[rows], heights[rows] - ranges[rows] + last * stands)
    below = heights - ranges + last * stands
    agree = abs(below - np.median(below[rows])) < 2.0 * levels.band
    agree &= ranges < np.nanmax(ranges)  # it may stick at the end of its range
    ground[agree] = below[agree]
    if np.array_equal(ranges[rows], heights[rows]):  # it is the height itself
        note = f"{levels.name} counts from {number(last, 'm')}, which it reads on the ground"
        return Ground(ground, note if last and stands else "")
    since = f"from {levels.log.written(int(rows[0]))} on, and wherever the two agree"
    return Ground(ground, f"{levels.name} follows the range finder {since}")


def _eases_in(levels: Levels) -> bool:
    t, heights = levels.t, levels.heights
    rest = long_stay(t, heights, DETECTOR_WAITS) or levels.rest()
    came = rest and levels.flagged is None and arrival(t, heights, rest, levels.noise)
    return bool(came and (came.eases or came.last < 0.6 * came.earlier))


def _outweighs(levels: Levels, last_range: float, ranged: float, fallen: float) -> bool:
    """Whether a clean height that rests at 0 shows the ground better than a range finder.

    Raises a `Question` if the craft may stand as well as hover where that reads well above 0,
    or if the last descent is `ranged` as far longer than the height has `fallen`.
    """
    if not levels.noise.clean or (rest := levels.rest()) is None:
        return False
    at_zero = abs(rest.level) <= levels.band
    came = arrival(levels.t, levels.heights, rest, levels.noise)
    if last_range > CLOSE and levels.flagged is None and (came.eases if at_zero else came.is_hard):
        cause = (
            f"the craft stops as if on the ground, but the range finder reads "
            f"{number(last_range, 'm')} there"
        )
        offsets = (round(0.0 - rest.level, 6), round(last_range - rest.level, 6))
        answers = [{"offset": {levels.key: value}} for value in offsets]
        raise Question(cause, levels.log.where(), answers=answers)
    if at_zero and ranged > _FASTER * fallen > 0.0:
        ratio = float(f"{ranged / fallen:.3g}")
        cause = f"the range finder falls {ratio:g} times as fast as {levels.name}"
        ignored = {"map": {"clearance": "none"}}
        raise Question(cause, levels.log.where(), answers=[{"scale": {levels.key: ratio}}, ignored])
    return at_zero


def _drops_to_floor(ranges: Floats, heights: Floats) -> bool:
    """Whether a range finder leaps to a fixed reading, as many do below their shortest range."""
    row = int(np.flatnonzero(ranges != ranges[-1]).max(initial=0))
    if row < 3:
        return False
    leap, usual = ranges[row] - ranges[-1], np.abs(np.diff(ranges[max(row - 5, 0) : row + 1])).max()
    return bool(leap > 2.5 * usual and heights[row] - heights[row + 1] < leap / 2.0)
