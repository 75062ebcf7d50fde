"""Where a log shows a descent that ends at a stroke, in its heights or in its vertical speed."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.telemetry.bounds import VIOLENT
from lander_cli.telemetry.descents import running_mean
from lander_cli.telemetry.flags import DETECTOR_WAITS, said_down
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import Noise, noise_of
from lander_cli.telemetry.steady_thrust import engine_braking

HARD = 2.5  # m/s; heights alone do not tell a slower impact from braking
_MOMENT, _STAYS, _LONGEST = 0.3, 1.5, 1.3  # seconds: of a window, a stay, and the widest window
_AGILE = 12.0  # m/s², beyond a multicopter's braking
_SLOWEST, _SPRING = 0.3, 0.1  # m/s and seconds
_CREEP, _CREEPS_FOR = 0.5, 6.0  # m/s and seconds, of an altimeter's drift or a walk downhill
_STROKE, _BOUNCE, _SOFTEST = 0.4, 3.0, 1.5  # of springy legs: m, m and m/s²
_PER_WINDOW = 6  # instants that are tried


class Stop(NamedTuple):
    row: int  # the first at rest
    speed: float
    level: float
    sure: bool = True  # if not, noise could hide a multicopter's braking


def impacts_in_height(log: Log, name: str) -> list[Stop]:
    """Return the stops in a log's height that neither its vy nor its land detector denies."""
    t, rows, down = log.columns["t"], log.known(name), said_down(log)
    times, heights = t[rows], log.columns[name][rows]

    def denied(row: int) -> bool:
        start, stop, waited = t.searchsorted(t[row] + np.array([-1.0, 1.0, 2.0 * DETECTOR_WAITS]))
        if "vy" in log.columns and stop - start > 3:
            losses = np.diff(log.columns["vy"][start:stop])
            if losses.max() < min(0.4 * losses.sum(), _AGILE * np.diff(t[start:stop]).max()):
                return True
        return "landed" in log.columns and not down[row:waited].any()

    stops = stops_in_height(times, heights, noise_of(times, heights)) if len(rows) > 3 else []
    return [each._replace(row=row) for each in stops if not denied(row := int(rows[each.row]))]


def only_creeps(log: Log, name: str, stop: Stop) -> bool:
    """Whether a height never changes after a stop as fast as a flight's does."""
    rows = log.known(name)
    rows = rows[rows >= stop.row]
    t, heights = (running_mean(log.columns[each][rows], 9) for each in ("t", name))
    moves = np.interp(t + _CREEPS_FOR, t, heights) - heights
    return bool(np.abs(moves).max() < _CREEP * _CREEPS_FOR)


def stops_in_height(t: Floats, heights: Floats, noise: Noise) -> list[Stop]:
    """Find each fall that keeps its speed to the last moment, after which the craft stays.

    The readings are averaged over windows that are wide enough for their noise. If those, or the
    steps, are so long that an engine could have stopped the craft within one, it is no stop.
    """
    if len(t) < 8:
        return []
    step = float(np.median(np.diff(t)))
    if not (noise.stepped or np.ptp(heights[-4:])):  # a game may end its log soon after the impact
        t, heights = np.append(t, t[-1] + 2.0 * _STAYS), np.append(heights, heights[-1])
    scatter = max(noise.white, noise.quantum / 2.0 * noise.stepped) * step**0.5
    window = max(_MOMENT, step, (12.0 * scatter / HARD) ** (2 / 3))
    if window > _LONGEST:
        return []
    least = HARD if step < _MOMENT else VIOLENT * step
    count = min(int((t[-1] - t[0]) / window * _PER_WINDOW), _PER_WINDOW * len(t))
    times = np.linspace(t[0], t[-1], count + 1)
    areas = np.append(0.0, np.cumsum((heights[1:] + heights[:-1]) / 2.0 * np.diff(t)))
    if step > window / _PER_WINDOW:  # the area between two rows is not linear
        even = np.interp(times, t, heights)
        areas = np.append(0.0, np.cumsum((even[1:] + even[:-1]) / 2.0 * np.diff(times)))
    else:
        areas = np.interp(times, t, areas)
    later = max(round(_STAYS / window), 3)
    if (tried := count + 1 - (3 + later) * _PER_WINDOW) < 1:
        return []
    window = float(times[_PER_WINDOW] - times[0])
    means = (areas[_PER_WINDOW:] - areas[:-_PER_WINDOW]) / window
    far, middle, near, *stay = (means[n * _PER_WINDOW :][:tried] for n in range(3 + later))
    fall, slack = (far - near) / 2.0, 3.0 * scatter / window**0.5
    keeps = (np.minimum(middle - near, far - middle) > 0.85 * fall) & (fall > least * window)
    stays = np.ptp(stay, axis=0) < 0.04 * fall + slack + 0.01
    corner = np.abs(near - stay[0] - fall / 2.0) < 0.1 * fall
    found = np.flatnonzero(keeps & stays & corner)
    stops = []
    for index in found[np.diff(found, prepend=-np.inf) > _PER_WINDOW]:
        row = int(t.searchsorted(times[index + 3 * _PER_WINDOW]))
        if row + 2 < len(t) and np.diff(t[row - 1 : row + 2]).max() < max(_MOMENT, 1.5 * step):
            speed = float(fall[index] / window)
            sure = (noise.clean and noise.quantum < 0.05) or speed > _AGILE * window
            stops.append(Stop(row, speed, float(stay[-1][index]), sure))
    return stops


def stops_in_speed(t: Floats, heights: Floats, vy: Floats) -> list[Stop]:
    """Find each row on which a logged descent is stopped or turned round, as no engine could.

    The heights must bear that out, since a speed also reads 0 when its sensor drops out.
    """
    rows = np.flatnonzero(~np.isnan(heights + vy))
    t, heights, vy = t[rows], heights[rows], vy[rows]
    if len(t) < 3:
        return []
    # Springy legs spread an impact over several rows.
    after = np.maximum(t.searchsorted(t[1:-1] + _SPRING, "right") - 1, np.arange(2, len(t)))
    before = vy[1:-1]
    sudden = np.any(
        [
            vy[later] - before > np.maximum(-0.8 * before, VIOLENT * (t[later] - t[1:-1]))
            for later in (slice(2, None), after)
        ],
        axis=0,
    )
    if engine := engine_braking(t, heights, vy):
        sudden &= vy[2:] - before > engine * np.diff(t[1:])
    sudden &= (before < -_SLOWEST) & (vy[:-2] < 0.7 * before)
    edges = np.flatnonzero(np.diff(sudden, prepend=False, append=False)) + 1
    starts, found = (each[edges[1::2] < len(t) - 1] for each in (edges[::2], edges[1::2]))
    if not len(found):
        return []
    speeds = -np.minimum(vy[starts], vy[found - 1])

    def sinking(start: float, stop: float) -> Floats:
        high, low = (np.interp(t[found] + each, t, heights) for each in (start, stop))
        return (high - low) / (stop - start)

    # A filtered height sinks on for a while, though the speed stays at 0.
    late = (t[found] + 2.0 * _STAYS < t[-1]) & (sinking(_STAYS, 2.0 * _STAYS) < 0.25 * speeds)
    late &= np.max([np.abs(np.interp(t[found] + s, t, vy)) for s in (0.3, 0.7, _STAYS)], 0) < _CREEP
    real = (sinking(-_MOMENT, 0.0) > 0.5 * speeds) & (speeds > 8.0 * noise_of(t, vy).size)
    real &= (sinking(0.0, _MOMENT) < 0.25 * speeds) | late
    return [
        Stop(int(rows[row]), float(speed), float(heights[row]))
        for row, speed in zip(found[real], speeds[real], strict=True)
    ]


def cushioned_stop(t: Floats, heights: Floats, vy: Floats) -> Stop | None:
    """Find where springy legs may end the last descent. Its row is the last at full speed.

    Such a craft stops within a short stroke, and then bounces or settles to about that level.
    """
    rows = np.flatnonzero(~np.isnan(heights))
    t, heights, vy = t[rows], heights[rows], vy[rows]
    if len(t) < 20:
        return None
    end = float(np.median(heights[-5:]))
    level = 0.0 if -2.0 * _STROKE < end < 0.0 < heights.max() else end  # an estimate may sink on
    aloft = int(np.flatnonzero(heights >= min(level + _BOUNCE, heights.max()))[-1])
    flown = slice(aloft + (first(heights[aloft:] < level + _STROKE / 2.0) or 0))
    noise = noise_of(t[flown], heights[flown]) if flown.stop > 5 else Noise(np.inf)
    window = max(float(np.median(np.diff(t))), 30.0 * max(noise.size, noise.quantum / 2.0), 0.04)
    came_down = heights.max() - level > min(1.0, np.ptp(heights) / 4.0)
    if window > _MOMENT * 0.7 or heights[aloft:].min() < end - _STROKE or not came_down:
        return None
    sinks = (heights - np.interp(t + window, t, heights)) / window
    fastest = np.maximum.accumulate(sinks * (t > t[flown.stop] - _MOMENT))
    stop = first((fastest > _SLOWEST) & (sinks < 0.15 * fastest) & (heights < level + _STROKE))
    if not stop or t[-1] - t[stop] < 2.0 * _MOMENT:
        return None
    # The knee of the speed lies furthest above its chord.
    near = slice(int(t.searchsorted(t[stop] - 3.0 * _MOMENT)), stop + 1)
    chord = np.interp(t[near], t[near][[0, -1]], sinks[near][[0, -1]])
    knee = near.start + int((sinks[near] - chord).argmax())
    speed = float(sinks[int(t.searchsorted(t[knee] - 2.0 * window)) : knee + 1].max())
    if speed < _SLOWEST + 3.0 * noise.size / window or knee == stop:
        return None
    last = int(np.flatnonzero(sinks[:stop] >= 0.9 * speed)[-1])
    lasts = t[stop] - t[last] - window / 2.0
    braked = (np.interp(t[last] - 2.0 * _MOMENT, t, sinks) - speed) / (2.0 * _MOMENT)
    steady = braked * lasts < 0.15 * speed
    engine = engine_braking(t[:last], heights[:last], vy[:last])
    left = np.interp(t[stop] - 1.5 * window, t, sinks) / speed
    if left > 0.27 + 1.1 * window / max(lasts, window):  # a flare, which the ground cuts short
        last, lasts = int(t.searchsorted(t[stop] - 1.5 * window)), window
        speed, steady = float(left * speed), left * speed > _CREEP
    if not steady or lasts > 2.0 * _MOMENT or speed < max(_SOFTEST, engine) * lasts:
        return None
    if np.isnan(vy[last]):  # a derived speed ends with the last whole step
        last += first(-np.diff(heights[last:]) < 0.9 * speed * np.diff(t[last:])) or 0
    return Stop(int(rows[last]), float(speed - 3.0 * window * max(braked, 0.0)), heights[last])
