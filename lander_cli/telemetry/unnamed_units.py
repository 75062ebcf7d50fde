"""The units of a height and a time that name none, where no logged speed settles them."""

import re

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Floats
from lander_cli.tables.headers import split_header
from lander_cli.tables.options import Answer
from lander_cli.tables.units import factor_of
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.bounds import GRAVITY, SCREEN
from lander_cli.telemetry.evidence import (
    agreement,
    ends_at_zero,
    same_shape,
    scale_between,
    span_of,
)
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.series import running_median
from lander_cli.telemetry.speed_units import LENGTHS, PACES, is_same_unit, unit_near, unnamed

_MOON = 1.62  # m/s²
_ROUGHLY, _COASTS = 0.25, 2.5  # the same through noise and drag, and the seconds before an apogee
_SKYDIVE, _STEADY = (130.0, 220.0), 8.0  # ft/s of a person in free fall, and seconds
_HIGHEST_JUMP = 25_000.0  # ft
_FREE, _FALLS_FOR = 0.025, 0.6  # how nearly a free fall keeps to gravity, and for how many seconds
_CRAWL = 0.1  # m/s: no craft comes down so slowly
_LONG_STEP, _SLOW = 5.0, 1.0  # seconds and m/s: nor is one that is so slow logged so seldom
_SHORTEST = 0.5  # seconds, of a descent
_FARTHEST_RANGE = 1200.0  # cm, of a small range finder
_FRAME_RATES = 15.0, 250.0
_UNREAL = "^Log(?:Temp|BlueprintUserMessages):"
_CAPTURED, _ROOM = 0.011, 10.0  # seconds between rows of motion capture, and the metres of its room
_LOW, _SONIC = 500.0, 340.0  # m and m/s: few craft fly so low and so fast
_MOST_MARKS = 100_000
_PLUNGE, _ARC = 3.0, 10.0  # times gravity: no craft gathers speed downwards, or turns over, so fast


def infer_units(reading: Reading, height: str) -> None:
    """Convert a height whose unit the log shows. Ask, if metres and seconds are implausible."""
    if height not in reading.sheet:
        step, lasts = reading.bare_step, span_of(reading.t)
        if "vy" in reading.sheet and step >= _LONG_STEP and lasts * 1e-3 >= _SHORTEST:
            cause = f"{reading.sheet.source('t')} may be in milliseconds, as its step is {step:g}"
            raise reading.question(cause, [reading.scaling({"t": f}) for f in (1e-3, 1.0)])
        return
    t, heights = reading.t, reading.column(height)
    paced = agreement(t, heights, reading.column("vy")) if "vy" in reading.sheet else None
    if paced and reading.has_unit("vy"):
        return
    # The advice on a speed that counts by the frame needs the times.
    if not reading.has_unit(height) and reading.frame_rate is None and span_of(t):
        _check_screen(reading, height, abs(paced.ratio) if paced else 1.0)
    if paced and not is_same_unit(paced.ratio):
        return
    known = ~np.isnan(t + heights)
    # A mission's log is in the mission's units.
    sure = reading.has_unit(height) or reading.frame_rate is not None or _by_rival(reading, height)
    if not (paced and sure):
        _check_pace(reading, height, t[known], reading.column(height)[known], sure, bool(paced))
    if not (sure or _by_free_fall(reading, height, t[known], heights[known])):
        title = reading.sheet.source(height)
        if reading.sheet.is_lettered(reading.sheet.index(height)) or reading.sheet.holding(_UNREAL):
            cause = f"{title} names no unit, and is spelt as in Unreal Engine, which counts in cm"
            raise reading.question(cause, [_all_in(reading, each) for each in (LENGTHS["cm"], 1.0)])
        _check_smaller_rival(reading, height)
        _check_range_finder(reading, height)
        _check_kilometres(reading, height)
        _check_plunge(reading, title, t[known], heights[known])
        if sign := _sign_of_feet(reading, t[known], heights[known]):
            answers = [_all_in(reading, factor) for factor in (LENGTHS["ft"], 1.0)]
            raise reading.question(
                f"{title} names no unit, and may be in feet, since {sign}", answers
            )
        feet = reading.given.hint(
            "scale", reading.scaling({height: LENGTHS["ft"]})["scale"][height], height
        )
        reading.notes.append(
            f"{title} names no unit, and is taken to be in metres ({feet} for feet)"
        )


def _check_screen(reading: Reading, height: str, ratio: float) -> None:
    """Ask about a flat world whose y counts down from above the craft, as a screen's does.

    The height changes `ratio` times as fast as its speed says.
    """
    index, heights = reading.first(words.AXES["y"][0]), reading.column(height)
    if index is None or reading.names_unit(index) or reading.find(words.AXES["z"][0]):
        return
    y, by_frame = reading.numbers(index), _FRAME_RATES[0] < ratio < _FRAME_RATES[1]
    fills = same_shape(-y, heights, 0.9) and min(np.nanmax(y), 2.0 * span_of(y)) > SCREEN
    if fills and (by_frame or is_same_unit(ratio)) and not _falls_at(reading.t, heights, GRAVITY):
        speeds = dict.fromkeys(unnamed(reading, PACES), round(ratio) if by_frame else 1.0)
        scales = reading.scaling(dict.fromkeys(unnamed(reading), 1.0) | speeds)["scale"]
        hints = " ".join(reading.given.hint("scale", f"{f:g}/N", n) for n, f in scales.items())
        remedy = f"With N pixels to the metre, add {hints}; for metres, N is 1."
        if height == "y":
            ground = reading.given.hint("offset", f"{np.nanmax(y):g}/N", "y")
            upwards = reading.given.hint("scale", 1, "y")
            remedy += f" If it ends on the ground, add {ground} too."
            remedy += f" If it counts upwards, add only {upwards}."
        cause = f"{reading.title(index)} may count downwards, as on a screen, and be in pixels"
        raise LanderError(cause, reading.sheet.path, remedy)


def _check_smaller_rival(reading: Reading, height: str) -> None:
    """Ask if another measure of the height, in metres, would put this one in a smaller unit."""
    heights = reading.column(height)
    for index in reading.find(words.LIKE_HEIGHT):
        if same_shape(rival := reading.numbers(index), heights, 0.9):
            ratio = scale_between(rival, heights)
            metric = (u for u in ("cm", "mm") if abs(ratio / LENGTHS[u] - 1) < _ROUGHLY)
            if unit := next(metric, unit_near(ratio, {"ft": LENGTHS["ft"]})):
                raise reading.question(
                    f"{reading.sheet.source(height)} names no unit, and would agree with "
                    f"{reading.title(index)} if it were in {unit}",
                    [_all_in(reading, factor) for factor in (LENGTHS[unit], 1.0)],
                )


def _check_range_finder(reading: Reading, height: str) -> None:
    """Ask about a short-range sensor that counts in whole numbers, which are seldom metres."""
    heights = reading.column(height)
    for index in (reading.sheet.index(height), *reading.find(words.RANGE_FINDER)):
        ranges = reading.numbers(index)
        bare = reading.says(index, words.SHORT_RANGE) and not reading.names_unit(index)
        if not (bare and span_of(ranges) and span_of(heights)) or np.nansum(ranges % 1.0):
            continue
        alike = same_shape(ranges, heights, 0.9) and is_same_unit(scale_between(ranges, heights))
        # In a hover, the two have no shape to compare.
        if alike or (
            not np.nansum(heights % 1.0) and 0.4 < span_of(ranges) / span_of(heights) < 2.5
        ):
            units = ("mm", "cm") if np.nanmax(heights) > _FARTHEST_RANGE else ("cm", "mm")
            factors = (*map(LENGTHS.__getitem__, units), 1.0)
            cause = f"{reading.title(index)} names no unit, and is a range in whole numbers"
            raise reading.question(cause, [_all_in(reading, factor) for factor in factors])


def _check_kilometres(reading: Reading, height: str) -> None:
    """Ask about a low flight at a rocket's speed, which would be a steep one in kilometres."""
    heights = reading.column(height)
    for index in reading.find(words.ANY_SPEED, "m/s") if np.fmax.reduce(heights) < _LOW else ():
        speeds = np.abs(np.nan_to_num(reading.numbers(index, "m/s")))
        flown = np.nansum(speeds[1:] * np.diff(reading.t)) / LENGTHS["km"]
        if speeds.max() > _SONIC and 0.9 * span_of(heights) < flown < 20.0 * span_of(heights):
            cause = f"{reading.sheet.source(height)} names no unit, and {reading.title(index)}"
            answers = [reading.scaling({height: factor}) for factor in (LENGTHS["km"], 1.0)]
            raise reading.question(f"{cause} would suit kilometres", answers)


def _check_plunge(reading: Reading, title: str, t: Floats, heights: Floats) -> None:
    """Ask about a height that, in metres, would gather speed downwards far faster than a stone."""
    if len(t) < 8 or not (np.diff(t) >= 0.0).all():
        return
    for unit in ("cm", "mm"):
        if _falls_roughly(t, heights, unit):
            answers = [_all_in(reading, factor) for factor in (LENGTHS[unit], 1.0)]
            raise reading.question(f"{title} names no unit, and falls as in {unit}", answers)
    if t[-1] - t[0] < 1.0:
        return
    arc = _tightest_arc(t, running_median(heights))
    gain = arc if arc > _ARC * GRAVITY else _lasting_gain(t, heights)
    if gain > _PLUNGE * GRAVITY:
        sizes = (LENGTHS[unit] for unit in ("ft", "cm", "mm"))
        factors = [size for size in sizes if gain * size < (1.0 + 2.0 * _ROUGHLY) * GRAVITY]
        if np.median(np.diff(t)) < _CAPTURED and np.ptp(heights) * LENGTHS["cm"] > _ROOM:
            factors.sort()
        raise reading.question(
            f"{title} names no unit, and in metres it would fall at {gain:.0f} m/s²",
            [_all_in(reading, factor) for factor in (*factors, 1.0)],
        )


def _lasting_gain(t: Floats, heights: Floats) -> float:
    """Return the most m/s² with which a fall gains a speed that it then keeps."""
    seconds = np.linspace(t[0], t[-1], min(max(int(t[-1] - t[0]), 12), len(t)) + 1)
    step = seconds[1] - seconds[0]
    sinks = np.maximum(-np.diff(np.interp(seconds, t, heights)) / step, 0.0)
    # The speed must last, unlike a spike's, and not have been there before a sensor stuck.
    lasting = np.min([sinks[2:-2], sinks[3:-1], sinks[4:]], axis=0)
    earlier = np.maximum.accumulate(sinks)[:-4]
    gain = float((lasting - earlier).max()) / (2.0 * step)
    if 0.0 < heights[0] - heights[2] < 0.5 * lasting[0] * (t[2] - t[0]):  # it begins from rest
        gain = max(gain, float(lasting[0]) / (5.0 * step))
    return float(gain)


def _tightest_arc(t: Floats, heights: Floats) -> float:
    """Return the most m/s² that a fall gains for a while and over a good way, as no spike does."""
    gain, step = 0.0, max(float(np.median(np.diff(t))), 0.1, (t[-1] - t[0]) / _MOST_MARKS)
    while 4.0 * step <= t[-1] - t[0]:
        marks = np.arange(t[0], t[-1], step / 2.0)
        sinks = (np.interp(marks, t, heights) - np.interp(marks + step, t, heights))[:-2]
        gains = sinks[2:] - sinks[:-2]
        three = np.array([gains[:-4], gains[2:-2], gains[4:]])
        lasting = three.min(axis=0)
        lasting *= (sinks[6:] > 0.0) & (3.0 * lasting > three.max(axis=0))
        if (most := lasting.max(initial=0.0)) > 0.02 * np.ptp(heights):
            gain = max(gain, float(most) / step**2)
        step *= 1.5
    return gain


def _by_rival(reading: Reading, height: str) -> bool:
    """Settle the unit by another measure of the same height that names its own."""
    heights = reading.column(height)
    for index in reading.find(f"{words.HEIGHT}|{words.RANGE_FINDER}"):
        if reading.names_unit(index) and same_shape(rival := reading.numbers(index), heights, 0.99):
            ratio = scale_between(rival, heights)
            if unit := unit_near(ratio, LENGTHS):
                _convert(reading, [height], unit, f"it then agrees with {reading.title(index)}")
            if unit or is_same_unit(ratio):
                return True
    return False


def _by_free_fall(reading: Reading, height: str, t: Floats, heights: Floats) -> bool:
    if _falls_at(t, heights, GRAVITY):
        return True
    for unit in ("ft", "cm"):
        if _falls_at(t, heights, gravity := GRAVITY / LENGTHS[unit]):
            names = list(dict.fromkeys([height, *unnamed(reading)]))
            _convert(reading, names, unit, f"it falls freely at {gravity:.3g} a second squared")
            return True
    return False


def _falls_at(t: Floats, heights: Floats, gravity: float, within: float = _FREE) -> bool:
    """Whether the acceleration keeps to `gravity` for a while, in means of any number of rows."""
    lasting = _FALLS_FOR * (within == _FREE)  # a rough match only leads to a question
    while len(t) > 4 and np.median(np.diff(t)) < 2.0:
        with np.errstate(all="ignore"):
            bends = 2.0 * np.diff(np.diff(heights) / np.diff(t)) / (t[2:] - t[:-2])
        edges = np.flatnonzero(
            np.diff(np.abs(bends / gravity + 1.0) < within, prepend=False, append=False)
        )
        starts, stops = edges[::2], edges[1::2]
        runs = (stops - starts)[(stops - starts >= 4) & (t[stops] - t[starts + 1] >= lasting)]
        # Noise and spikes bend the path upwards as often as downwards.
        if runs.sum() > (0 if lasting else np.count_nonzero(bends > gravity / 2.0)):
            return True
        t, heights = ((each[1::2] + each[:-1:2]) / 2.0 for each in (t, heights))
    return False


def _sign_of_feet(reading: Reading, t: Floats, heights: Floats) -> str | None:
    units = [split_header(header).unit for header in reading.sheet.headers]
    imperial = next((unit for unit in units if re.match(words.IMPERIAL, unit)), None)
    fahrenheit = any(re.search(words.FAHRENHEIT, header) for header in reading.sheet.headers)
    imperial = imperial or "°F" * fahrenheit
    if imperial and not any(
        factor_of(unit, "m") == 1 or factor_of(unit, "m/s") == 1 for unit in units if unit != "ms"
    ):
        return f"another column is in {imperial}"
    if said := re.search(words.IMPERIAL, reading.sheet.remarks):
        return f"the file speaks of {said[0]}"
    if _falls_at(t, heights, _MOON / LENGTHS["ft"]):
        return "it falls as on the Moon in feet"
    if _falls_roughly(t, heights, "ft") or _coasts_in_feet(t, heights):
        return "it falls as on Earth in feet"
    if not len(t) or heights.max() > _HIGHEST_JUMP:
        return None
    step = _STEADY / 2.0
    marks = np.arange(t[0], min(t[-1], t[0] + _MOST_MARKS * step), step)
    sinks = -np.diff(np.interp(marks, t, heights)) / step
    dives = (sinks > _SKYDIVE[0]) & (sinks < _SKYDIVE[1])
    steady = dives[1:] & dives[:-1] & (np.abs(np.diff(sinks)) < 0.02 * sinks[1:])
    return "it falls as fast as a skydiver in feet" if steady.any() else None


def _falls_roughly(t: Floats, heights: Floats, unit: str) -> bool:
    """Whether the craft falls at about g from near its apogee on. Before that, drag adds to it."""
    late = t >= t[heights.argmax()] - _COASTS if len(t) else t > 0.0
    return _falls_at(t[late], heights[late], GRAVITY / LENGTHS[unit], _ROUGHLY)


def _coasts_in_feet(t: Floats, heights: Floats) -> bool:
    """Whether a climb ends far too abruptly for metres. Near its apogee, drag adds little to g."""
    if not len(t) or not (np.diff(t) > 0.0).all():
        return False
    heights = running_median(heights)
    apogee = t[heights.argmax()]
    launch = t[
        np.flatnonzero((heights < heights[0] + 0.1 * span_of(heights)) & (t < apogee)).max(
            initial=0
        )
    ]
    rows = (t > apogee - min(1.6 * _COASTS, 0.7 * (apogee - launch))) & (t <= apogee)
    if rows.sum() < 6 or apogee - launch < _SHORTEST * 2.0:
        return False
    path = np.polynomial.Polynomial.fit(t[rows] - apogee, heights[rows], 2).convert()
    gravity = -path.deriv(2)(0.0) * LENGTHS["ft"] / GRAVITY
    fits = np.std(heights[rows] - path(t[rows] - apogee)) < 0.05 * np.ptp(heights[rows])
    return bool(fits and 1.0 - _ROUGHLY < gravity < _PLUNGE)


def _check_pace(
    reading: Reading, height: str, t: Floats, heights: Floats, sure: bool, paced: bool
) -> None:
    """Ask about a descent that would be a crawl in metres and seconds.

    The unit of the height may be `sure`. If a logged speed has `paced` it, that of the time is.
    """
    descent = heights[int(heights.argmax()) :] if len(t) else heights
    if not (fall := span_of(descent)) or fall < 0.5 * span_of(heights):
        return
    # The middle half of the descent leaves out any hover at its top, and the rest at its end.
    shares = (descent[0] - descent) / fall
    low = int((shares >= 0.75).argmax())
    high = int(np.flatnonzero(shares[:low] <= 0.25)[-1])
    times, step = t[-len(descent) :], reading.bare_step * (not paced)
    speed = (descent[high] - descent[low]) / max(times[low] - times[high], 1e-100)
    if speed >= (_SLOW if step >= _LONG_STEP else _CRAWL):
        return
    lasts = float(times[-1] - times[0])
    scales = [("t", f) for f in (1e-6, 1e-3) if step * f >= 0.999e-3 and lasts * f >= _SHORTEST]
    if not sure and fall < 200.0 and ends_at_zero(heights):
        scales.insert(len(scales) * (step >= _LONG_STEP or fall > 10.0), (height, LENGTHS["km"]))
    if scales:
        lengths = unnamed(reading) if paced else [height]
        answers = [
            reading.scaling(dict.fromkeys([n] if n == "t" else lengths, f)) for n, f in scales
        ]
        answers.append(reading.scaling(dict.fromkeys(dict(scales), 1.0)))
        cause = (
            f"the craft would come down at {speed:.2g} m/s, so a unit may not be metres or seconds"
        )
        raise reading.question(cause, answers)


def _all_in(reading: Reading, factor: float) -> Answer:
    return reading.scaling(dict.fromkeys(unnamed(reading), factor))


def _convert(reading: Reading, names: list[str], unit: str, reason: str) -> None:
    reading.notes.append(
        f"{reading.sheet.source(names[0])} is taken to be in {unit}, since {reason}"
    )
    for name in names:
        reading.rescale(name, LENGTHS[unit])
    reading.inferred.update(names)
