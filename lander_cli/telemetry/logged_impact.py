"""The impact as a logged vertical speed shows it, which is sharper than any noisy height.

The row that the height puts at the contact may be at rest already, or in between: a centred
difference, a filter and springy legs all spread an impact over several rows.
"""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags, first
from lander_cli.telemetry.bounds import BRAKING, COARSE_STEP, GRAVITY, SPARE
from lander_cli.telemetry.descents import BELOW, TOUCHING
from lander_cli.telemetry.final_approach import DEVIATIONS
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.series import integral, range_ahead
from lander_cli.telemetry.steady_thrust import engine_braking, is_steady

_FALLING = 0.25  # m/s
_LEFT = 0.25  # of a descent's speed: with less, it has stopped
_JOLT, _TREND = 0.45, 0.5  # seconds, that an impact may last, and that show an acceleration
_MOMENT = 0.05  # seconds, by which the speeds may lead or lag the heights
_LAG, _FADING = 1.5, 5.0  # the most seconds and the least m/s² with which a filtered speed fades
_STILL, _SETTLES = 0.1, 0.3  # m/s and m
_ABRUPT = 2.0  # m/s², from a steady descent on: a controller brakes more gently at first
_UNSEEN = 5.0  # m
_DRIFT = 4.0  # m, by which an altimeter may be off for a moment
_RIGID = 0.011  # m, by which a simulation's height may be rounded
_LATEST, _CALM = 5.0, 2.5  # seconds: from a jolt to a flag, and of the flight before a jolt
_MOST_TRIED = 200  # stops


class Impact(NamedTuple):
    row: int  # the last in flight
    speed: float  # at the contact, which follows that row
    uncertainty: float


def logged_impact(
    t: Floats, vy: Floats, altitude: Floats, instant: float, band: float, at_feet: bool = False
) -> Impact | None:
    """Return the hardest stop of the logged descent that can be the contact at about an instant.

    `band` is how far the altitude may be off. It is `at_feet` if the log itself reads 0 on the
    ground. Returns None if the speed never ends at a stroke.
    """
    rows = np.flatnonzero(~np.isnan(vy + altitude))
    if len(rows) < 3:
        return None
    t, sinks, heights = t[rows], -vy[rows], altitude[rows]
    start, stop = _on_the_ground(t, sinks, heights, instant, band)
    flown = t[: stop + 1], sinks[: stop + 1]
    noise = 0.0 if is_steady(*flown) else noise_of(*flown).size
    rests = (sinks[start:stop] <= 0.0) & (heights[start:stop] <= heights[start:stop].min() + band)
    row = start + (first(rests) or 0)
    at_feet &= abs(heights[row]) <= TOUCHING
    timely = t[max(row - 2, 0)] < instant  # and not a later rest, after a bounce
    if (
        band < _RIGID
        and timely
        and _is_rigid(t[:stop], sinks[:stop], heights[:stop], row, band, at_feet)
    ):
        impact = impact_before(t, sinks, heights, row, noise, band)
        return impact._replace(row=int(rows[impact.row]))
    # A stop has little left of the speed of a moment ago, or of two rows ago.
    ends = np.arange(start, stop)
    earlier = np.maximum(np.minimum(t.searchsorted(t[ends] - _JOLT), ends - 2), 0)
    before = np.maximum(sinks[earlier], sinks[ends - 1])
    stopped = (sinks[ends] < _LEFT * before) & (before > max(_FALLING, 3.5 * noise))
    if stop == len(t) > 4 and abs(heights[-1]) <= TOUCHING:  # a log may end amid the jolt
        losses = sinks[-4:-1] - sinks[-3:]
        stopped[-1] |= losses[1:].sum() > 4.0 * (abs(losses[0]) + noise) + 0.05 * sinks[-3]
    # After a hard burn, a slow row in the air is still on its way down.
    slow = sinks[ends] > np.maximum(_FALLING, 0.4 * sinks[ends - 1])
    stopped &= ~(slow & (heights[ends] > band + 0.01))
    firsts = ends[stopped & ~np.append(False, stopped[:-1])][:_MOST_TRIED]
    found = [each for end in firsts if (each := _before(t, sinks, heights, int(end), noise, band))]
    stroke = _stroke_before(t, sinks, heights, instant)
    if stroke and all(_outweighs(t, stroke, each) for each in found):
        found = [stroke]
    if not found:
        return None
    hardest = min(found, key=lambda each: each.speed)
    # Noise makes a later stop of any craft that creeps on.
    chosen = hardest if hardest.speed < 1.1 * found[0].speed - 3.0 * noise else found[0]
    if noise:
        doubt = max(chosen.uncertainty, _lost_in_lag(t, sinks, chosen.row, noise))
        if (row := _fade_start(t, sinks, heights, chosen.row, band)) < chosen.row:
            doubt = max(doubt, round(float(sinks[row]) + chosen.speed + DEVIATIONS * noise, 3))
        chosen = chosen._replace(uncertainty=doubt)
    return chosen._replace(row=int(rows[chosen.row]))


def _outweighs(t: Floats, stroke: Impact, stop: Impact) -> bool:
    """Whether a stroke is harder than a stop: clearly so, unless the stop is a later event."""
    margin = _FALLING * (t[stop.row] < t[stroke.row] + _TREND / 4.0)
    return bool(stroke.speed < stop.speed - stop.uncertainty - margin)


def _fade_start(t: Floats, sinks: Floats, heights: Floats, last: int, band: float) -> int:
    """Return the row from which a filtered speed may have faded, with the craft down already."""
    row, earliest = last, int(t.searchsorted(t[last] - _JOLT))
    while row > earliest and heights[row] <= band and sinks[row - 1] > sinks[row]:
        row -= 1
    return row


def _lost_in_lag(t: Floats, sinks: Floats, last: int, noise: float) -> float:
    """Return what a filter may hide of a speed that still grows. Its fading shows that lag."""
    faded = last + (first(sinks[last:] < sinks[last] / np.e) or 1)
    lag = min(float(t[min(faded, len(t) - 1)] - t[last + 1]), _JOLT)
    return round(1.3 * lag * max(_trend(t, sinks, last, noise), 0.0), 3)


def _stroke_before(t: Floats, sinks: Floats, heights: Floats, instant: float) -> Impact | None:
    """Return a stop or a jolt that only an estimator's lag and drift part from the ground."""
    impact = last_stop(t, -sinks, heights)
    if impact and t[impact.row] <= instant + _JOLT and heights[impact.row + 1] < _DRIFT:
        sunk = np.interp([t[impact.row] + _JOLT, instant], t, integral(t, sinks))
        return impact if sunk[1] - sunk[0] < BELOW else None
    left = np.append(heights[1:], np.inf) - np.interp(instant, t, heights)
    near = (np.abs(left) < _SETTLES + _MOMENT * sinks) & (t < instant) & (t > instant - _LATEST)
    return sharpest_jolt(t, -sinks, heights, near)


def sharpest_jolt(t: Floats, vy: Floats, heights: Floats, among: Flags) -> Impact | None:
    """Return the sharpest loss of a descent on these rows, if the flight before has none like it.

    An estimator's speed may keep a bias on the ground, so it need not stop there.
    """
    sinks = -vy
    later = np.minimum(t.searchsorted(t + _MOMENT), len(t) - 1)
    losses = (sinks - sinks[later]) * (t[later] - t < 1.5 * COARSE_STEP)
    least = np.minimum(0.4 * sinks, 1.5 * BRAKING * (t[later] - t))
    rows = np.flatnonzero(among & (sinks > _FALLING) & (losses > least))
    if not len(rows) or engine_braking(t, heights, vy) * is_steady(t, vy):
        return None
    row = int(rows[losses[rows].argmax()])
    calm = slice(*t.searchsorted(t[row] - np.array([_CALM, 3.0 * _MOMENT])))
    if calm.stop - calm.start < 4 or losses[row] < 2.0 * (losses * (sinks > 0.0))[calm].max():
        return None
    if sinks[row] < 6.0 * noise_of(t[: row + 1], sinks[: row + 1]).size:
        return None
    # It may have begun a row or two before.
    start = min(int(t.searchsorted(t[row] - 3.0 * _MOMENT)), row - 1)
    rates = -np.diff(sinks[start : later[row] + 1]) / np.diff(t[start : later[row] + 1])
    gentle = np.flatnonzero(rates[: rates.argmax()] < rates.max() / 4.0)
    last = start + int(gentle.max(initial=-1)) + 1
    doubt = np.abs(np.diff(sinks[max(last - 2, 0) : last + 1])).max(initial=0.0)
    return Impact(last, -float(sinks[last]), round(float(doubt), 3))


def last_stop(t: Floats, vy: Floats, heights: Floats) -> Impact | None:
    """Return the stroke that ends a logged descent for good, however the height then wanders."""
    rows = np.flatnonzero(~np.isnan(vy + heights))
    t, sinks, heights = t[rows], -vy[rows], heights[rows]
    end = int(np.flatnonzero(np.abs(sinks) > _FALLING).max(initial=0)) + 1
    if not 5 < end < len(t) or t[-1] - t[end] < _JOLT or t[end] - t[end - 1] > COARSE_STEP:
        return None
    recent = slice(int(t.searchsorted(t[end] - _LAG / 2.0)), end)
    speed, noise = float(sinks[recent].max()), noise_of(t[:end], sinks[:end]).size
    last = int(np.flatnonzero(sinks[:end] >= 0.9 * speed)[-1]) if speed > 0.0 else 0
    if speed < max(1.5 * _FALLING, 8.0 * noise) or last < 2:
        return None
    # It loses half at a stroke, as no engine of its own has made it do.
    half = last + (first(sinks[last:] < speed / 2.0) or 0)
    braking = (sinks[last] - sinks[half]) / (t[half] - t[last] or np.inf)
    engine = engine_braking(t, heights, -sinks) * is_steady(t[:end], -sinks[:end])
    falls = np.interp(t[last] - _JOLT, t, heights) - heights[last] > 0.4 * speed * _JOLT
    stays = heights[end] - np.interp(t[end] + 2.0 * _JOLT, t, heights) < speed * _JOLT + _SETTLES
    if not (falls and stays) or t[half] - t[last] > _JOLT / 2.0 or braking < max(engine, _ABRUPT):
        return None
    rates = -np.diff(sinks[last : half + 1]) / np.diff(t[last : half + 1])
    last += first(rates > min(_ABRUPT, rates.max() / 4.0)) or 0  # until then, the engine brakes
    found = _carried_on(t, sinks, heights - heights[last + 1], last, last + 1, noise, BELOW)
    return found._replace(row=int(rows[last]))


def impact_before(
    t: Floats, sinks: Floats, heights: Floats, row: int, noise: float = 0.0, band: float = 0.0
) -> Impact:
    """Return the impact of a simulation whose ground acts within the step before a row."""
    impact = _carried_on(t, sinks, heights - heights[row], row - 1, row, noise, band)
    # A game judges the speed at the end of its step.
    final = sinks[row - 1] + _trend(t, sinks, row - 1, noise) * min(t[row] - t[row - 1], _MOMENT)
    doubt = max(impact.uncertainty, abs(final + impact.speed), _unseen(t, sinks, heights, row))
    return impact._replace(uncertainty=round(float(doubt), 3))


def _is_rigid(
    t: Floats, sinks: Floats, heights: Floats, row: int, band: float, at_feet: bool
) -> bool:
    """Whether a game's ground stops the craft outright on a row, with no legs to slow it first.

    All braking before that row is then the engine's, however hard and late it is.
    """
    if not 3 <= row < len(t) or sinks[row] > 0.0 or sinks[row:].max() >= sinks[row - 1]:
        return False
    height, speed, step = heights[row - 1] - heights[row], sinks[row - 1], t[row] - t[row - 1]
    if not (speed > _STILL and 0.0 <= height < (speed + GRAVITY * step) * step + band):
        return False
    jolt = min(int(t.searchsorted(t[row] - _JOLT)), row - 3)
    sunk = integral(t[jolt:row], sinks[jolt:row])[-1]
    if abs(heights[jolt] - heights[row - 1] - sunk) > np.abs(sinks[jolt:row]).max() * step + band:
        return False  # the height or the speed is filtered
    losses = -np.diff(sinks[jolt:row]) / np.diff(t[jolt:row])
    seen = losses.max() < engine_braking(t, heights, -sinks)
    if not height:  # rounding puts the last row of flight on the ground, as a centred speed is
        return bool(seen and band and step < _MOMENT)
    # A moving average and crushed legs arrive with no speed left, and a forward difference just so.
    spent = speed**2 < 2.2 * losses[-1] * (height + band)
    if spent or (abs(height - speed * step) < 0.002 * height + band and losses[-1] > 0.0):
        return bool(seen and (losses[-3:].min() < 0.8 * losses[-1] or not spent))
    return bool(at_feet or losses[-1] < 0.0 or seen)


def _unseen(t: Floats, sinks: Floats, heights: Floats, row: int) -> float:
    """Return what a pulsed engine could add or take before a row, if the log skips frames."""
    rows, step = slice(min(int(t.searchsorted(t[row] - _LAG)), row - 3), row), t[row] - t[row - 1]
    wait = min((heights[row - 1] - heights[row]) / sinks[row - 1], step) * (step > _MOMENT / 2.0)
    return float(np.ptp(np.diff(sinks[rows]) / np.diff(t[rows])) * wait)


def _on_the_ground(
    t: Floats, sinks: Floats, heights: Floats, instant: float, band: float
) -> tuple[int, int]:
    """Return the rows around an instant on which the craft may be on the ground.

    They go on for as long as the speed alone sinks on, since a height may read 0 too early.
    """
    row = min(max(int(t.searchsorted(instant)), 1), len(t) - 1)
    level = max(float(np.interp(instant, t, heights)), 0.0)
    # An estimator's height settles for a while after its speed has stopped.
    moved = np.flatnonzero(np.abs(sinks[:row]) > _STILL).max(initial=0) + 1
    if moved < row and heights[moved] < level + _SETTLES:
        level = max(level, float(heights[moved]))
    aloft = np.flatnonzero(heights[:row] > level + band + np.abs(sinks[:row]) * _MOMENT)
    start = max(int(aloft.max(initial=0)) + (not band), 1)
    # However unsure the height is, a craft whose speed goes on sinking a long way is still aloft.
    before = integral(t[: row + 1], sinks[: row + 1])
    start = max(start, int(np.flatnonzero(before[-1] - before > 3.0 * _DRIFT).max(initial=0)))
    sunk = integral(t[row:], np.maximum(sinks[row:], 0.0))
    fallen = np.maximum.accumulate(-heights[row:])
    left = (
        (sunk > _DRIFT + band)
        | (np.minimum(sunk, fallen) > BELOW)
        | (heights[row:] > level + max(2.0 * band, BELOW / 4.0))
    )
    left |= t[row:] > t[row] + _JOLT + _DRIFT / _FALLING
    left[0] = False
    stop = row + (max(int(left.argmax()), 2) if left.any() else len(left))
    return min(start, row), stop


def _before(
    t: Floats, sinks: Floats, heights: Floats, end: int, noise: float, band: float
) -> Impact | None:
    """Return the impact that a row at rest follows, unless the craft only slows down there."""
    last, blur = _last_in_flight(t, sinks, heights, end, noise, band), 4.0 * noise + 0.02
    after = sinks[min(end + 1, len(t) - 1) : max(int(t.searchsorted(t[end] + _JOLT)), end + 2)]
    sinks_on = (
        end + 1 < len(t)
        and sinks[end] > -blur
        and after.mean() - blur / len(after) ** 0.5 > min(0.1 * sinks[last], _FALLING)
    )
    if sinks[last] < _FALLING / 2.0 or sinks_on:
        return None
    return _carried_on(t, sinks, heights, last, end, noise, band)


def _carried_on(
    t: Floats, sinks: Floats, heights: Floats, last: int, end: int, noise: float, band: float
) -> Impact:
    """Carry the speed of the `last` row in flight on to the contact. The row `end` is at rest."""
    blur = 4.0 * noise + 0.02
    trend, step = _trend(t, sinks, last, noise), t[last + 1] - t[last]
    recent = slice(
        max(last - 4, int(t.searchsorted(t[last] - _TREND))) if noise else last, last + 1
    )
    speed = float(np.median(sinks[recent] + trend * (t[last] - t[recent])))
    # A craft that brakes unseen within a coarse step of its height is aiming at the ground.
    change = trend * step * (1.0 if trend < 0.0 and band > _UNSEEN else 0.5)
    doubts = [abs(change)]
    if band < speed * step / 2.0:  # the height says how much of the step was left
        squared = speed**2 + 2.0 * trend * np.clip(heights[last], 0.0, speed * step)
        change = max(squared, 0.0) ** 0.5 - speed
        ceases = change < 0.0 and step >= COARSE_STEP  # as the braking may, in a long step
        doubts = [max(abs(change), *doubts) / 2.0, -change * ceases]
        least = 2.0 * (heights[last] - max(heights[last + 1], 0.0) - band) / step - speed
        if end == last + 1 and trend < 0.0 and least > speed + change + _FALLING:
            # So much braking would have kept it in the air, so the engine was cut.
            change, doubts = least - speed, [least - speed - change]
    if abs(sinks[last] - speed) > blur:  # the thrust has changed within those rows
        doubts.append(abs(sinks[last] - speed - change))
    # A row that is softer than its trend may be a flare's as well as a jolt's.
    if (
        last
        and (surprise := sinks[last - 1] + _trend(t, sinks, last - 1, noise) * step - speed) > blur
    ):
        doubts.append(surprise - change)
        if trend < 0.0 and step < COARSE_STEP and (end > last + 1 or sinks[end] > blur):
            change = surprise  # the stop is spread over rows, so the legs have begun it
    if last + 1 < end and blur < (loss := speed - sinks[last + 1]) < BRAKING * step:
        doubts.append(loss)
    doubt = round(float(max(doubts)) + DEVIATIONS * noise, 3)
    return Impact(last, -round(float(max(speed + change, 0.0)), 9), doubt)


def _last_in_flight(
    t: Floats, sinks: Floats, heights: Floats, end: int, noise: float, band: float
) -> int:
    """Go back from a row at rest, past those that are down already or that feel the ground."""
    last, blur = end - 1, 4.0 * noise + 0.02
    falls = heights[last - 1] - heights[last], heights[last] - heights[end]
    if last and falls[0] > 4.0 * band and falls[1] < 0.03 * falls[0]:
        last -= 1
    # One soft row is a centred difference's, unless the height shows a flare too.
    if last > 1 and not _is_flare(t, sinks, heights, last, blur, band):
        last -= 1
    # A filtered speed dies away while the height stands still.
    rows = np.arange(max(int(t.searchsorted(t[end] - _LAG)), 1), end + 1)
    sunk = integral(t[rows], sinks[rows])
    sunk, moved = sunk[-1] - sunk, range_ahead(heights[rows])
    stands = moved < np.minimum(0.35 * sunk, 4.0 * band + _SETTLES / 6.0)
    dies = sinks[rows - 1] - sinks[last] > np.maximum(_FADING * (t[last] - t[rows - 1]), blur)
    if len(down := rows[dies & (sunk > max(1.5 * band, _FALLING)) & stands]):
        return int(down[0]) - 1
    earliest = max(int(t.searchsorted(t[end] - _JOLT)) - 1, 0)
    braking = max(BRAKING, -SPARE * _trend(t, sinks, earliest, noise))  # an engine's is not sudden
    losses = -np.diff(sinks[earliest : last + 2]) / np.diff(t[earliest : last + 2])
    if len(losses) > 1 and losses[:-1].max() < min(BRAKING, losses[-1] / 4.0):
        return last  # a dead stop ends a braking that an engine could make
    for row in range(last - 1, earliest - 1, -1):
        loss, time = sinks[row] - sinks[last], t[last] - t[row]
        usual = max(2.0 * abs(_trend(t, sinks, row, noise)) * time, 0.05 * sinks[row])
        brief = t[end] - t[row] < _JOLT / 2.0 or (end - row <= 3 and time < _JOLT)
        if loss > blur + (min(usual, braking * time) if brief else braking * time):
            last = row
    return last


def _is_flare(
    t: Floats, sinks: Floats, heights: Floats, row: int, blur: float, band: float
) -> bool:
    """Whether a row's speed keeps to the trend, or the fall before it bears out its loss."""
    change, loss = -np.diff(sinks[row - 2 : row + 1])
    if loss < blur + max(3.0 * abs(change), 0.1 * sinks[row - 1]):
        return True
    fall = heights[row - 1] - heights[row] + band / 2.0
    return bool(fall < (sinks[row - 1] - loss / 6.0) * (t[row] - t[row - 1]))


def _trend(t: Floats, sinks: Floats, row: int, noise: float) -> float:
    """Return the acceleration up to a row: of its last step, or of more if noise hides that."""
    if row < 1:
        return 0.0
    start = row - 1
    if abs(sinks[row] - sinks[start]) < 6.0 * noise:
        start = max(min(int(t.searchsorted(t[row] - _TREND)), row - 2), 0)
        if row - 4 > start and sinks[row] - sinks[row - 4] > 6.0 * noise:  # a last fall
            start = row - 4
    return float(sinks[row] - sinks[start]) / float(t[row] - t[start])
