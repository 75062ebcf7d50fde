"""Which of a table's columns is the height, and which way is up.

Each candidate gets points for its header, its shape, and a vertical speed that is its slope.
Columns that rise and fall together are one candidate. The best is taken only if it clearly wins.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.bounds import SCREEN
from lander_cli.telemetry.evidence import (
    agreement,
    ends_at_zero,
    lags,
    likeness_to_height,
    returns,
    same_shape,
    scale_between,
    span_of,
)
from lander_cli.telemetry.flags import flag_values
from lander_cli.telemetry.homing import homes, hops_last, outruns
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.speed_units import LENGTHS, is_same_unit, unit_near
from lander_cli.telemetry.stops import stops_in_height
from lander_cli.telemetry.strangers import check_crawl, strangers, unnamed_height

_CLEAR = 2.0  # points by which the best must lead
_NAMED, _VERTICAL_SPEED = 4.0, 3.0
# The points for an axis's name, with its positive direction up and down. None rules that out.
_AXES = {"y": (1.5, 0.0), "z": (1.5, 1.0), "up": (_NAMED, None), "down": (None, _NAMED)}
_MOUNTED = 0.05  # m; a range finder that ends so much higher than a height is not at the feet
_HOLDS, _SINKS = 0.05, 0.5  # m and m/s; between the two, an axis is only drifting sideways
_HOMING = 5.0  # points: those for a rest at 0, and one more
_SAME_SCALE = 0.05
_WIDEST_SCREEN = 20_000.0  # pixels, of a world that scrolls
_TOP = 0.005  # of a column's range
_SLIGHT = 0.05  # of the widest candidate's range: a column that moves less is only drifting


class Height(NamedTuple):
    column: int
    sign: float = 1.0
    axis: str | None = None  # None for an altitude, which counts from the ground or the sea
    points: float = _NAMED

    @property
    def name(self) -> str:
        return "y" if self.axis else "altitude"


def choose_height(reading: Reading) -> Height | None:
    """Return the table's height, or None if it has none. Raises a `Question` if it is in doubt."""
    found = list(_candidates(reading))
    if not found and (index := unnamed_height(reading)) is not None:
        # Without it, advice to offset the altitude would sum that from vy instead.
        reading.implied = {"map": {reading.given.label + "altitude": reading.source(index)}}
        return Height(index)
    if len(found) < 2:
        return found[0] if found else None
    check_crawl(reading, [each.column for each in found])
    widest = max(span_of(reading.numbers(each.column)) for each in found)
    scored = [each._replace(points=_points(reading, each, widest)) for each in found]
    best, *rivals = _distinct(reading, sorted(scored, key=lambda each: -each.points))
    if screen := next((e for e in scored if _may_be_screen(reading, e, best)), None):
        speeds = reading.find(f"{words.AXES['y'][1]}|{words.CLIMB}|{words.SINK}", "m/s")
        if not any(reading.names_unit(index, "m/s") for index in speeds):
            return screen  # whose unit is then asked for
        best, rivals = screen._replace(sign=1.0), [screen]
    close = [each for each in rivals if best.points - each.points < _CLEAR and widest]
    if best.axis and _is_buried(reading, best):
        close += [e for e in rivals if e not in close and e.column != best.column and e.axis]
        close = [e for e in close if not _is_buried(reading, e) or best.points - e.points < _CLEAR]
    if likelier := [each for each in scored if _is_likelier(reading, each, best)]:
        best, close = likelier[0], [best]
    if close := close or [each for each in scored if _may_be_aloft(reading, each, best)]:
        one = all(each.column == best.column for each in close)
        titles = " or ".join(dict.fromkeys(reading.title(e.column) for e in (best, *close)))
        offered = [best, *close]
        values = reading.numbers(best.column)
        values = values[~np.isnan(values)]
        # A flight that ends lower than it began is the likelier, but z seldom falls from 0.
        if one and not (best.axis == "z" and ends_at_zero(values[::-1])):
            offered.sort(
                key=lambda each: each.sign * (values[-1] - values[0]) > 0.5 * np.ptp(values)
            )
        else:
            offered.sort(key=lambda each: _is_buried(reading, each))
        raise reading.question(
            f"does not show which way is up in {titles}"
            if one
            else f"does not show whether {titles} is the height",
            [_answer(reading, each) for each in offered],
        )
    return best


def doubt_other_heights(reading: Reading, name: str) -> None:
    """Doubt the height, if another column of its shape shows an impact that it does not."""
    if name not in reading.sheet:
        return
    own, heights = reading.sheet.index(name), reading.column(name)
    unknown = strangers(reading, "m", f"{words.NO_MOTION}|{words.LIKE_SPEED}")

    def impact(values: Floats) -> float:
        known = ~np.isnan(reading.t + values)
        t, values = reading.t[known], values[known]
        stops = stops_in_height(t, values, noise_of(t, values)) if (np.diff(t) > 0.0).all() else []
        return max((stop.speed for stop in stops), default=0.0)

    for index in dict.fromkeys(reading.find(words.LIKE_HEIGHT) + unknown):
        if index == own or not same_shape(rival := reading.numbers(index), heights, 0.9):
            continue
        ratio = scale_between(heights, rival)
        unit = None if reading.names_unit(index) else unit_near(ratio, LENGTHS)
        if impact(rival * (factor := LENGTHS[unit] if unit else 1.0)) > 1.2 * impact(heights):
            other: dict[str, Any] = {"map": {"y": "none", "altitude": reading.source(index)}}
            reading.doubt(
                f"{reading.title(index)} shows an impact that {reading.title(own)} does not",
                other | ({"scale": {"altitude": factor}} if unit else {}),
                {"map": {name: reading.source(own)}},
            )


def misleads(reading: Reading, finder: int, height: Height) -> bool:
    """Whether a range finder follows a height late, or in another unit that it does not name."""
    ranges, heights = reading.numbers(finder), reading.numbers(height.column) * height.sign
    if not same_shape(ranges, heights):
        return False
    unnamed = reading.names_unit(height.column) and not reading.names_unit(finder)
    return lags(ranges, heights) or (unnamed and not is_same_unit(scale_between(ranges, heights)))


def _candidates(reading: Reading) -> Iterator[Height]:
    sheet, given = reading.sheet, reading.given
    if "altitude" in given.map and "altitude" in sheet:
        yield Height(sheet.index("altitude"))
        return
    if "y" in given.map and "y" in sheet:
        index = sheet.index("y")
        header = sheet.names[index]
        axis = next((a for a, (name, _) in words.AXES.items() if words.fits(name, header)), "")
        _check_mapped(reading, index)
        yield Height(index, 1.0, axis or "mapped")
        return
    if "altitude" not in given.map:
        named, ranging = reading.find(words.HEIGHT), reading.find(words.RANGE_FINDER)
        others = [index for index in named if index not in ranging]
        axes = reading.find("|".join(words.AXES[axis][0] for axis in _AXES))
        yield from map(Height, others)
        for index in ranging:  # out of its range it reads anything, so another height must agree
            alike = (same_shape(reading.numbers(index), reading.numbers(i)) for i in others)
            if any(alike) or (not others and (index in named or axes)):
                yield Height(index)
    for axis, points in _AXES.items() if "y" not in given.map else ():
        # A mission or a scale has already said which way is up.
        by_mission = axis == "y" and reading.frame_rate is not None
        stated = by_mission or (axis in "yz" and "y" in given.scale)
        for index in reading.find(words.AXES[axis][0]):
            for sign, prior in zip((1.0, -1.0), points, strict=True):
                if prior is not None and not (stated and sign < 0.0):
                    yield Height(index, sign, axis, prior + 2.0 * stated)


def _check_mapped(reading: Reading, index: int) -> None:
    """Ask which way is up in a mapped `y` that ends at its top, where the craft has landed."""
    stated = "y" in {*reading.given.scale, *reading.given.offset} or reading.frame_rate is not None
    if not stated and _lands_on_top(reading, reading.numbers(index)):
        cause = f"the craft lands at the top of {reading.title(index)}, so that may count downwards"
        raise reading.question(cause, [{"scale": {"y": sign}} for sign in (-1, 1)])


def _lands_on_top(reading: Reading, values: Floats) -> bool:
    """Whether the log says that the craft is down at the top of its flight, where none lands."""
    known, down = values[~np.isnan(values)], _said_landed(reading)
    landed = down is not None and down[-1] and len(known)
    return bool(landed and known.max() - known[-1] < _TOP * np.ptp(known))


def _points(reading: Reading, height: Height, widest: float) -> float:
    values = reading.numbers(height.column) * height.sign
    if height.name in reading.given.scale:
        values = reading.numbers(height.column) * np.sign(reading.given.scale[height.name])
    values = values + reading.given.offset.get(height.name, 0.0)
    if not (span := span_of(values)):
        return height.points - 10.0
    points = height.points + likeness_to_height(values)
    points -= 4.0 * (height.axis is not None and span < _SLIGHT * widest)
    points -= _CLEAR * _lands_on_top(reading, values)
    points -= _CLEAR * (np.count_nonzero(np.diff(values) < -span / 2.0) > 1)  # it drops out
    paced = False
    for pattern, axis, sign in ((words.CLIMB, "up", 1.0), (words.SINK, "down", -1.0)):
        for index in reading.find(f"{pattern}|{words.AXES[axis][1]}", "m/s")[:1]:
            if found := agreement(reading.t, values, sign * reading.numbers(index, "m/s")):
                points, paced = points + _VERTICAL_SPEED + (found.ratio > 0.0), True
    if height.axis in ("y", "z") and (other := _other_axis(reading, height)) is not None:
        points += _CLEAR * returns(values) + _CLEAR / 2.0 * (span > 2.0 * span_of(other))
        points += _CLEAR * (height.axis == "z" and height.sign > 0.0 and _is_robots(reading))
        points -= _CLEAR * (height.axis == "y" and height.sign < 0.0)  # only a flat screen's is so
        points -= _HOMING * (not paced and homes(reading.t, values, other))
    return points


def _is_robots(reading: Reading) -> bool:
    """Whether the headers are those of robotics, where z is vertical. In most games y is."""
    return any(reading.says(index, words.ROBOTICS) for index in range(len(reading.sheet.headers)))


def _other_axis(reading: Reading, height: Height) -> Floats | None:
    """Return `z` for `y`, and `y` for `z`, if the log has it and no mission has chosen."""
    index = reading.first(words.AXES["z" if height.axis == "y" else "y"][0])
    return None if index is None or reading.frame_rate is not None else reading.numbers(index)


def _said_landed(reading: Reading) -> Floats | None:
    flags = reading.find(f"{words.FLAGS['landed']}|{words.STATUS}", "")
    down = flag_values(reading.sheet, "landed", flags)
    return None if down is None else down[reading.order]


def _is_buried(reading: Reading, height: Height) -> bool:
    """Whether a craft would be well below 0 for most of its flight, or far below and come back."""
    values = reading.numbers(height.column) * height.sign
    deep = np.logical_or.accumulate(values < -0.3 * (span := span_of(values)))
    known = values[~np.isnan(values)]
    # It may also come down to lower ground.
    lower = span and known[-1] < known.min() + 0.05 * span and known.max() > 0.05 * span
    mostly = np.mean(values < -0.1 * span) > 0.5 and not lower
    return bool(mostly or (values[deep] > 0.3 * span).any())


def _is_likelier(reading: Reading, rival: Height, best: Height) -> bool:
    """Whether the better of `y` and `z` only goes out and back, while the other is aloft."""
    if {rival.axis, best.axis} != {"y", "z"} or rival.sign < 0.0 or reading.frame_rate is not None:
        return False
    heights, other = (reading.numbers(each.column) * each.sign for each in (rival, best))
    if _is_buried(reading, rival) or span_of(heights) < _SLIGHT * span_of(other):
        return False
    # No craft overshoots far into the ground, and comes back to it, while it holds a level.
    overshoots = np.fmin.reduce(other) < -0.15 * span_of(other) and ends_at_zero(other)
    holds = np.fmin.reduce(heights) >= 0.0 and ends_at_zero(heights[::-1])
    return hops_last(heights, other) or bool(overshoots and holds)


def _may_be_screen(reading: Reading, rival: Height, best: Height) -> bool:
    """Whether a flat world's `y` that ends at its top may count pixels from a screen's top."""
    if (rival.column, rival.axis) != (best.column, "y") or rival.sign > 0.0:
        return False
    values, bare = reading.numbers(best.column), not reading.names_unit(best.column)
    known = values[~np.isnan(values)]
    falls = len(known) and known[0] > 0.0 and known.max() - known[-1] < _TOP * np.ptp(known)
    return bool(
        bare
        and falls
        and SCREEN < min(known[-1], 2.0 * np.ptp(known)) < _WIDEST_SCREEN
        and _other_axis(reading, best) is None
    )


def _may_be_aloft(reading: Reading, rival: Height, best: Height) -> bool:
    """Whether `y` or `z` may be the height, while the other only homes on a target at 0.

    Such a height stays above 0, and either holds or comes down a good way.
    """
    if {rival.axis, best.axis} != {"y", "z"} or reading.frame_rate is not None:
        return False
    heights, homing = (reading.numbers(each.column) * each.sign for each in (rival, best))
    # An axis that only grows from 0 is no depth: that of north, east and down ends at about 0.
    if (rival.sign > 0.0 or (heights > 0.0).mean() > 0.5) and outruns(reading.t, heights, homing):
        return True
    if rival.sign < 0.0:
        return False
    known, reach = heights[~np.isnan(heights)], span_of(homing)
    if not (len(known) and known.min() > 0.0 and ends_at_zero(homing)):
        return False
    if ends_at_zero(homing[::-1]):  # it took off from there
        return False
    if not ends_at_zero(homing[: -max(len(homing) // 15, 1)]):  # only the ground ends a log at 0
        return False
    speeds = [i for pattern in (words.CLIMB, words.SINK) for i in reading.find(pattern, "m/s")]
    if any(agreement(reading.t, homing, reading.numbers(i, "m/s")) for i in speeds):
        return False
    down = _said_landed(reading)
    if down is not None and span_of(down) and not span_of(known):
        return False  # a craft does not land at a height that never changes
    third = max(len(known) // 3, 1)
    holds = (
        span_of(known) < 0.02 * reach and abs(known[:third].mean() - known[-third:].mean()) < _HOLDS
    )
    fall, times = known.max() - known[-1], reading.t[~np.isnan(heights)]
    return bool(holds or fall > max(0.4 * reach, _SINKS * (times[-1] - times[known.argmax()])))


def _distinct(reading: Reading, ranked: list[Height]) -> list[Height]:
    """Keep one of each group that measures the same thing, with the group's best points."""

    def signed(height: Height) -> Any:
        return reading.numbers(height.column) * height.sign

    def preference(height: Height) -> tuple[bool, ...]:
        return (
            ends_at_zero(signed(height)),
            not reading.says(height.column, words.SMOOTHED),
            not reading.says(height.column, words.OVER_SEA),
            height.axis is None,
            reading.says(height.column, words.OVER_GROUND),
            reading.names_unit(height.column),
        )

    def gives_way(height: Height, other: Height) -> bool:
        if height == other or not same_shape(signed(height), signed(other)):
            return False
        if reading.says(other.column, words.OVER_SEA) and ends_at_zero(signed(height)):
            return False  # the ground's own slope may pass for a lag
        if height.column not in finders or other.column in finders:
            ratio = scale_between(signed(height), signed(other))
            one_scale = not other.axis or abs(ratio - 1.0) < _SAME_SCALE
            return one_scale and lags(signed(height), signed(other))
        ends = [abs(v[~np.isnan(v)][-1]) for v in (signed(height), signed(other))]
        mounted = ends_at_zero(signed(other)) and ends[0] > ends[1] + _MOUNTED
        return mounted or misleads(reading, height.column, other)

    def alike(one: Height, other: Height) -> bool:
        # A drift along one axis may fade just as the descent along another does.
        if not same_shape(signed(one), signed(other)) or {one.axis, other.axis} == {"y", "z"}:
            return False
        # A range finder on another scale is a rival, unless only one of the two names its unit.
        return (
            (one.column in finders) == (other.column in finders)
            or reading.names_unit(one.column) != reading.names_unit(other.column)
            or is_same_unit(scale_between(signed(one), signed(other)))
        )

    def best_of(group: list[Height]) -> Height:
        sound = [each for each in group if not any(gives_way(each, other) for other in group)]
        return max(sound or group, key=preference)._replace(points=group[0].points)

    finders = reading.find(words.RANGE_FINDER)
    groups: list[list[Height]] = []
    for height in ranked:
        home = next((g for g in groups if alike(g[0], height)), None)
        if home is None:
            groups.append([height])
        else:
            home.append(height)
    return [best_of(group) for group in groups]


def _answer(reading: Reading, height: Height) -> dict[str, Any]:
    answer: dict[str, Any] = {"map": {height.name: reading.source(height.column)}}
    if height.axis and reading.find(words.HEIGHT):
        answer["map"]["altitude"] = "none"
    return answer | ({"scale": {"y": -1}} if height.sign < 0.0 else {})
