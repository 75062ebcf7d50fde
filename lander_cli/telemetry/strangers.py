"""Columns whose headers say nothing: their numbers show what they may be."""

from collections.abc import Sequence

import numpy as np

from lander_cli.controls.key_log import is_key_log
from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import distinct
from lander_cli.tables.headers import split_header
from lander_cli.tables.numbers import filled_cells
from lander_cli.tables.options import Answer, Question
from lander_cli.tables.sheet import listed
from lander_cli.tables.units import factor_of
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.evidence import (
    agreement,
    counts_rows,
    likeness_to_height,
    same_shape,
    span_of,
)
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.speed_units import is_same_unit

MOST_DOUBTED = 4  # columns of one kind, each of which costs another import
_MOST_WEIGHED, _MOST_OFFERED = 40, 3
_FRAME_RATES = 24.0, 30.0, 60.0, 144.0
_CRAWL, _MARKS = 0.02, 100  # m/s, between so many rows
_LIKE_HEIGHT = 2.5  # points: it stays above 0 and comes down


def strangers(reading: Reading, unit: str, known: str = words.NO_MOTION) -> list[int]:
    """Return the unused columns of numbers that may be in a unit, and whose name is not `known`."""
    sheet = reading.sheet
    used = {sheet.index(n) for n in (*reading.units, "frame") if n != "t" and n in sheet}
    used.update(sheet.named_like("t"))

    def may_be(index: int) -> bool:
        named = split_header(sheet.headers[index], unit).unit
        stated = named or split_header(sheet.headers[index]).unit
        return index not in used and (not stated or bool(factor_of(stated, unit)))

    found = list(filter(may_be, sheet.matching(f"(?!(?:{known})$).*", unit)))[:_MOST_WEIGHED]
    return [index for index in found if np.nan_to_num(reading.numbers(index, unit)).any()]


def refuse_long_form(reading: Reading) -> None:
    """Refuse a table whose columns hold several signals in turn, by a name or a tag on each row."""
    sheet = reading.sheet
    valued = any(words.fits("val(?:ue)?|data", name) for name in sheet.names)
    naming = reading.find(words.SIGNAL_NAME, "") if valued else []
    if not (any(sheet.headers) or reading.given.map) and np.isnan(reading.numbers(0)).all():
        naming = [0]
    for index in naming:
        names, codes = distinct(sheet.text(index))
        if 2 * np.count_nonzero(np.diff(codes)) > len(sheet) > 4 * len(names):
            cause = f"has a row for each {reading.title(index)}, so a column mixes several signals"
            if not sheet.headers[index]:
                cause = f"mixes rows of several kinds, such as {listed(names[:2])}"
            raise LanderError(cause, sheet.header_place, "Give each signal a column instead.")


def ask_for_time(reading: Reading) -> None:
    """Offer the columns that only grow, if no header names the time, or `T` is a thrust."""
    sheet, named = reading.sheet, reading.sheet.named_like("t")
    if "t" in reading.given.map or sheet.options.rate:
        return
    if named:
        if sheet.headers[named[0]].strip() == "T":
            _check_not_thrust(reading, named[0])
        elif len(named) == 1 and not filled_cells(sheet.cells("t"), True)[1].any():
            _offer_times(reading, LanderError(f"has no time in {reading.title(named[0])}"))
        return
    if "frame" in sheet:
        index = sheet.index("frame")
        if "frame" not in reading.given.map and np.nansum(reading.as_written(index) % 1.0):
            cause = f"{reading.title(index)} has fractions, so it counts no frames"
            raise reading.question(cause, [{"map": {"t": reading.source(index), "frame": "none"}}])
        _offer_rate(reading, "counts frames, not time")
        return
    _offer_times(reading, sheet.missing("the time", "t"))
    _offer_rate(reading, "has no column for the time")


def _offer_times(reading: Reading, error: LanderError) -> None:
    grow = [i for i in strangers(reading, "s", words.COUNTER) if _grows(reading.numbers(i, "s"))]
    grow = [index for index in grow if reading.says(index, "(?i)time")] or grow
    grow.sort(key=lambda index: counts_rows(reading.numbers(index, "s")))
    if grow and len(reading.sheet.headers) > 1:
        answers = [answer for index in grow for answer in _as_time(reading, index)]
        steady = f"If rows come at a steady rate, give {reading.given.hint('rate', 'N')} a second."
        raise _question(reading, error, answers, steady)


def _as_time(reading: Reading, index: int) -> list[Answer]:
    """A microcontroller's ticks and stamps are milliseconds more often than seconds."""
    chosen: Answer = {"map": {"t": reading.source(index)}}
    times = reading.in_file_order(index, "s")
    step = np.median(np.diff(times[~np.isnan(times)]))
    bare = not reading.names_unit(index, "s") and "t" not in reading.given.scale
    if bare and 5.0 <= step <= 2000.0 and reading.says(index, "(?i)tick|stamp|uptime"):
        return [{**chosen, "scale": {"t": factor}} for factor in (1e-3, 1)]
    return [chosen]


def _offer_rate(reading: Reading, lack: str) -> None:
    """Offer the rate of a game's frames, if it logs how long each takes."""
    if reading.frame_rate is None and (index := reading.first(words.FRAME_TIME, "s")) is not None:
        step = float(np.nan_to_num(reading.numbers(index, "s")).mean())
        if step > 0.0:
            rate = (1000.0 if step > 1.0 else 1.0) / step  # a game's step is under a second
            # A step that is printed as 0.033 is a thirtieth of a second.
            rounded = (e for e in _FRAME_RATES if abs(round(1.0 / e, 3) * rate - 1.0) < 1e-6)
            rate = next(rounded, rate)
            whole = abs(rate - round(rate)) < 0.005 * rate
            cause = f"{lack}, though {reading.title(index)} may be the length of a step"
            raise reading.question(cause, [{"rate": round(rate, None if whole else 2)}])


def _check_not_thrust(reading: Reading, index: int) -> None:
    steps = np.diff(reading.in_file_order(index, "s"))
    if np.count_nonzero(steps > 0.0) <= 10 * np.count_nonzero(steps < 0.0) + 1:
        others = reading.sheet.matching(f"(?!(?:{words.COUNTER})$).*", "s")[:_MOST_WEIGHED]
        grow = [i for i in others if i != index and _grows(reading.in_file_order(i, "s"))]
        if grow:
            answers = [{"map": {"t": reading.source(i)}} for i in (*grow[:_MOST_OFFERED], index)]
            raise reading.question("'T' does not keep growing, so it may not be the time", answers)


def check_crawl(reading: Reading, columns: Sequence[int]) -> None:
    """Ask for the unit of time first if most would hardly move, since speeds tell them apart."""
    if reading.bare_step < 1.0 or np.nansum(reading.t % 1.0) or span_of(reading.t) < 1e3:
        return
    rows = slice(None, None, max(len(reading.t) // _MARKS, 1))
    changes = np.abs([np.diff(reading.numbers(index)[rows]) for index in columns])
    speeds = np.nan_to_num(changes / np.maximum(np.diff(reading.t[rows]), 1.0)).max(axis=1)
    if speeds.any() and np.median(speeds[speeds > 0.0]) < _CRAWL:
        cause = f"{reading.sheet.source('t')} may be in milliseconds, or the craft hardly moves"
        raise reading.question(cause, [reading.scaling({"t": factor}) for factor in (1e-3, 1.0)])


def unnamed_height(reading: Reading) -> int | None:
    """Return the column whose slope is the vertical speed. With no such speed, offer the likeliest.

    The user may also want the height to be summed from that speed.
    """
    sheet, given = reading.sheet, reading.given
    # An offset starts that sum, unless it can only be a range finder's height on its mount.
    ranged = reading.find(words.RANGE_FINDER)
    offsets = (name for name, value in given.offset.items() if value > 0.0 or not ranged)
    chosen = {*given.map, *offsets} & {"y", "altitude", *["vy"] * ("vy" in sheet)}
    if reading.frame_rate is not None or chosen:
        return None
    found = strangers(reading, "m") + ([sheet.index("x")] if "x" in sheet else [])
    found = [i for i in found if not np.isin(reading.numbers(i), (0.0, 1.0)).all()]  # no flags
    if found:
        check_crawl(reading, found)
    scores = {index: likeness_to_height(reading.numbers(index)) for index in found}
    likely = sorted((i for i in found if scores[i] >= _LIKE_HEIGHT), key=lambda i: -scores[i])
    vertical = "|".join((words.CLIMB, words.SINK, *(words.AXES[a][1] for a in ("y", "z", "down"))))
    if speeds := reading.find(vertical, "m/s"):
        sloping = [index for index in likely if _is_slope(reading, speeds[0], index)]
        alike = all(same_shape(reading.numbers(i), reading.numbers(sloping[0])) for i in sloping)
        _check_other_axes(reading, likely)
        if not sloping:
            _offer_any_slope(reading, speeds)
        return sloping[0] if sloping and alike else None
    # A distance from a sensor overhead need not come to rest, since a ball bounces on.
    least = {i: _LIKE_HEIGHT * (not words.fits(words.LIKE_DISTANCE, sheet.names[i])) for i in found}
    fallen = [i for i in found if likeness_to_height(-reading.numbers(i)) > least[i]]
    # A flight that never comes down shows its height by a slope alone.
    aloft = (i for i in found[: _MOST_OFFERED * 3] if i not in likely and scores[i] > 0.0)
    varied = [
        i for i in found if span_of(v := reading.numbers(i)) > 0.2 * span_of(np.append(v, 0.0))
    ]
    likely += [one for one in aloft if any(_is_slope(reading, other, one) for other in varied)]
    if not (likely or fallen) or is_key_log(sheet):
        return None
    # A column that is another's slope is a speed, however much it looks like a height. One that
    # has a slope beside it is a position.
    likely.sort(key=lambda one: not any(_is_slope(reading, other, one) for other in found))
    likely.sort(key=lambda one: any(_is_slope(reading, one, other) for other in likely + fallen))
    likely.sort(key=lambda one: _is_spike(reading.numbers(one)))
    answers: list[Answer] = [{"map": {"altitude": reading.source(i)}} for i in likely]
    paced = any(_is_slope(reading, other, one) for one in likely[:1] for other in found)
    paced |= any(words.fits(words.LIKE_DISTANCE, sheet.names[i]) for i in likely[:1])
    for index in fallen:
        turned: Answer = {"map": {"altitude": reading.source(index)}, "scale": {"altitude": -1}}
        if any(_is_slope(reading, other, index) for other in found):
            answers.insert(int(paced and scores[likely[0]] >= _LIKE_HEIGHT), turned)
        elif words.fits(words.LIKE_DISTANCE, sheet.names[index]):
            answers.insert(int(paced), turned)
    if not answers:
        return None
    raise _question(reading, sheet.missing("the altitude", "altitude"), answers)


def _offer_any_slope(reading: Reading, speeds: list[int]) -> None:
    """Offer each column that has one of these slopes, though it never comes down or is `mz`."""
    found = strangers(reading, "m", words.COUNTER)
    pairs = [(i, speed) for i in found for speed in speeds if _is_slope(reading, speed, i)]
    if pairs:
        pairs.sort(key=lambda pair: -np.mean(reading.numbers(pair[0]) > 0.0).round(1))
        raise _pairs_question(reading, pairs)


def _pairs_question(reading: Reading, pairs: list[tuple[int, int]]) -> Question:
    maps = ({"altitude": reading.source(i), "vy": reading.source(s)} for i, s in pairs)
    error = reading.sheet.missing("the altitude", "altitude")
    return _question(reading, error, [{"map": each} for each in maps])


def _check_other_axes(reading: Reading, likely: list[int]) -> None:
    """Ask if the column that comes down furthest has another slope than `vy`, such as `vx`."""
    speeds = [reading.first(words.AXES[axis][1], "m/s") for axis in "xyz"]
    if None in speeds or reading.find(f"{words.CLIMB}|{words.SINK}", "m/s"):
        return
    widest = sorted(likely, key=lambda index: -span_of(reading.numbers(index)))
    pairs = [(i, s) for i in widest for s in speeds if s is not None and _is_slope(reading, s, i)]
    if pairs and pairs[0][1] != speeds[1]:
        raise _pairs_question(reading, pairs)


def _question(
    reading: Reading, error: LanderError, answers: Sequence[Answer], aside: str = ""
) -> Question:
    where, likeliest = reading.sheet.header_place, answers[:_MOST_OFFERED]
    return reading.given.question(error.cause, where, likeliest, aside=aside)


def _is_slope(reading: Reading, speed: int, position: int) -> bool:
    found = agreement(reading.t, reading.numbers(position), reading.numbers(speed, "m/s"))
    return found is not None and is_same_unit(found.ratio)


def _is_spike(values: Floats) -> bool:
    """Whether a column is near its top for a moment only, as a rate of turn is in a knock."""
    return bool(np.mean(values > np.nanmax(values) - 0.75 * span_of(values)) < 0.05)


def _grows(values: Floats) -> bool:
    """A clock may start again, or be coarser than the rows."""
    steps = np.diff(values[~np.isnan(values)])
    if np.count_nonzero(values > 0.0) <= np.count_nonzero(values < 0.0) / 3:
        return False
    coarse = not ((steps < 0.0).any() or (steps % 1.0).any())
    return bool(span_of(values) and np.mean(steps > 0.0) > (0.4 if coarse else 0.95))
