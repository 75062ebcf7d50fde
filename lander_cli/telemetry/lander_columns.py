"""Settles which of a table's columns give a lander's, by a known logger or by the evidence."""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.units import factor_of
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.attitude import take_attitude, take_cosine, take_quaternion
from lander_cli.telemetry.bounds import SIDEWAYS
from lander_cli.telemetry.evidence import (
    Agreement,
    agreement,
    counts_rows,
    excess,
    last_descent,
    same_shape,
    scale_between,
    span_of,
    traces_ground,
)
from lander_cli.telemetry.flags import remark_of_failure
from lander_cli.telemetry.heights import Height, choose_height, doubt_other_heights, misleads
from lander_cli.telemetry.jolts import jolts_in
from lander_cli.telemetry.noise import noise_of, quantum_of
from lander_cli.telemetry.reading import RIVALS, Reading
from lander_cli.telemetry.recognition import read_as_logger
from lander_cli.telemetry.reports import reports_in
from lander_cli.telemetry.series import integral
from lander_cli.telemetry.sideways import (
    check_level_axes,
    doubt_other_speeds,
    doubt_standing_still,
)
from lander_cli.telemetry.speed_units import (
    LENGTHS,
    convert_vector,
    explains,
    is_same_unit,
    settle_sign,
    settle_units,
    unit_near,
)
from lander_cli.telemetry.strangers import ask_for_time, refuse_long_form, strangers
from lander_cli.telemetry.unnamed_units import infer_units

_EXACT = 0.03  # the scatter within which a speed of no stated direction is the height's slope
_RECENT, _WITHIN_NOISE = 10.0, 1.5  # seconds, and deviations of the height's noise
_PULSE = 800.0  # µs, below a radio control's shortest
_COARSE = 1.0  # m; steps in a height beyond which any agreeing speed says more than they do


def choose_columns(reading: Reading, logger: str | None) -> None:
    reading.sheet.spread_vectors()
    if not read_as_logger(reading, logger):
        refuse_long_form(reading)
        ask_for_time(reading)
        _weigh(reading)
    height = "y" if "y" in reading.sheet else "altitude"
    simulated = reading.logger is not None and reading.logger.rate is not None
    if not simulated:
        axes = (height, "vy"), ("x", "vx"), ("cross", "vcross")
        for position, speed in axes:
            settle_sign(reading, position, speed)
        infer_units(reading, height)
        for position, speed in axes:
            settle_units(reading, position, speed)
    if reading.logger is None:
        _take_terrain(reading)
        taken = [reading.sheet.index(name) for name in ("y", "altitude") if name in reading.sheet]
        reading.smoothed = any(reading.says(index, words.SMOOTHED) for index in taken)
        reading.jolts = jolts_in(reading)
        doubt_other_heights(reading, "altitude" if "altitude" in reading.sheet else "y")
        check_level_axes(reading, height)
        doubt_other_speeds(reading, height)
        doubt_standing_still(reading, height)
        take_attitude(reading)
        take_quaternion(reading)
        take_cosine(reading)
    if "state" in reading.given.map:
        said = [reading.sheet.index("state")] if "state" in reading.sheet else []
        reading.flags = dict.fromkeys(words.FLAGS, said)
    elif not simulated:
        reports = reading.sheet.holding(words.CRASH_REPORT)
        reading.flags["crashed"] = sorted({*reading.flags.get("crashed", ()), *reports})
        reading.flags["failed"] = reading.find(
            f"{words.STATUS}|{words.FAILED}|{words.SUCCEEDED}", ""
        )
        reading.failure = remark_of_failure(reading.sheet.remarks)
        reading.reports = reports_in(reading.sheet, _unit_of_speeds(reading, height))


def _unit_of_speeds(reading: Reading, height: str) -> float:
    """Return the m/s of a bare speed in a message: the unit of vy, or the height's a second."""
    name, unit = ("vy", "m/s") if "vy" in reading.sheet else (height, "m")
    named = name in reading.sheet and factor_of(reading.sheet.stated_unit(name), unit)
    return min(abs(reading.sheet.options.scale.get(name, 1.0)) * float(named or 1), 1.0)


def _weigh(reading: Reading) -> None:
    height = choose_height(reading)
    vertical = _take_height(reading, height)
    _take_vertical_speed(reading, vertical)
    if height is None and vertical == "z":
        _ask_which_way(reading)
    _take_level_axes(reading, vertical)
    if unit := _unit_of_axis(reading, vertical):
        convert_vector(
            reading, reading.find(words.AXES[vertical or ""][0])[0], ("x", "cross"), unit
        )
    for name in ("left_leg", "right_leg", "reward", "path_speed"):
        reading.take(name, None)
    if "turn" in reading.sheet and counts_rows(reading.column("turn")):
        reading.take("turn", None)
    pulses = reading.column("throttle")
    if not {"throttle"} & {*reading.given.map, *reading.given.scale} and (pulses > _PULSE).all():
        reading.notes.append(
            f"{reading.sheet.source('throttle')} is a servo's pulse, and is not used"
        )
        reading.take("throttle", None)
    _take_range_finder(reading, height)
    for name, pattern in words.FLAGS.items():
        reading.flags[name] = reading.find(pattern, "") + reading.find(words.STATUS, "")


def _ask_which_way(reading: Reading) -> None:
    """Ask whether a speed along z counts up or down, if there is no height to hold it against."""
    speeds = np.nan_to_num(reading.column("vy"))
    if not speeds.any() or "vy" in {*reading.given.map, *reading.given.scale}:
        return
    # A craft that begins at rest most likely takes off, and any other comes down.
    moves = np.abs(speeds) > 0.2 * np.abs(speeds).max()
    rests = not moves[: len(moves) // 50 + 1].any()
    up = np.sign(speeds[moves.argmax()] if rests else -speeds.sum()) or 1.0
    cause = f"has no height to show which way is up in {reading.sheet.source('vy')}"
    raise reading.question(cause, [{"scale": {"vy": int(sign)}} for sign in (up, -up)])


def _take_terrain(reading: Reading) -> None:
    """Take the ground's own height, if the craft ends nearer to that than to 0."""
    name = "altitude" if "altitude" in reading.sheet else "y"
    reading.take("terrain", None)
    if name not in reading.sheet or (name == "y" and reading.frame_rate is not None):
        return
    heights, scale = reading.column(name), reading.sheet.options.scale.get(name, 1.0)
    heights = heights - reading.given.offset.get(name, 0.0)
    for index in reading.find(words.TERRAIN):
        factor = float(np.sign(scale)) if reading.names_unit(index) else scale
        ground = reading.numbers(index) * factor
        if same_shape(ground, heights) and is_same_unit(scale_between(ground, heights)):
            continue  # a `surface_altitude` may be the craft's, over the surface
        above = heights - ground
        last = np.flatnonzero(~np.isnan(above))[-1:]
        if same_shape(above, heights, 0.0) and abs(above[last[0]]) < abs(heights[last[0]]) - 1e-6:
            reading.notes.append(f"{name} counts from {reading.title(index)}")
            reading.take("terrain", index, factor)
            break


def _take_height(reading: Reading, height: Height | None) -> str | None:
    """Take `altitude` and `y`. Returns the axis that is vertical, if the table has such a one."""
    if height is None:
        reading.take("altitude", None)
        speeds = (a for a in ("down", "up", "z") if reading.find(words.AXES[a][1], "m/s"))
        return next(speeds, "y")
    if height.axis:
        stated = "y" in reading.given.map  # then an altitude beside it is no rival
        reading.take("altitude", reading.first(words.HEIGHT) if stated else None)
        reading.take("y", height.column, height.sign)
        if height.sign < 0.0:
            reading.notes.append(f"{reading.title(height.column)} is taken to count downwards")
        return height.axis
    reading.take("altitude", height.column)
    altitude, x = reading.column("altitude"), reading.first(words.AXES["x"][0])
    axes = {
        a: i for a in ("y", "z", "up", "down") if (i := reading.first(words.AXES[a][0])) is not None
    }
    flat_world = [*axes] == ["y"] and "angle" in reading.sheet
    reading.take("y", None)
    for index in reading.find(words.AXES["z"][1], "m/s")[: reading.frame_rate is None]:
        found = agreement(reading.t, altitude, reading.numbers(index, "m/s"))
        if found and abs(abs(found.ratio) - 1.0) < _EXACT > found.scatter and "z" not in axes:
            return "z"  # however much y looks like a height
    for axis, index in axes.items():
        if axis == "y" and reading.frame_rate is not None:  # the mission says that y is up
            reading.take("y", index)
            return axis
        # An axis that the user has not scaled may be in the altitude's own unit.
        sizes = dict.fromkeys((1.0, abs(reading.given.scale.get("altitude", 1.0))))
        for factor in (size * sign for size in sizes for sign in (1.0, -1.0)):
            y = reading.numbers(index) * reading.given.scale.get("y", factor)
            if traces_ground(
                y, altitude, None if x is None else reading.numbers(x), flat_world and factor == 1.0
            ):
                if axis == "y" and (factor == 1.0 or "y" in reading.given.scale):
                    reading.take("y", index)
                return axis
    return next((axis for axis in axes if _unit_of_axis(reading, axis)), None)


def _unit_of_axis(reading: Reading, axis: str | None) -> float | None:
    """Return the factor of an axis that is the altitude again, in a unit that it does not name."""
    index = reading.first(words.AXES[axis][0]) if axis in words.AXES else None
    if index is None or reading.names_unit(index) or "altitude" not in reading.sheet:
        return None
    values, altitude = reading.numbers(index), reading.column("altitude")
    alike = any(same_shape(sign * values, altitude) for sign in (1.0, -1.0))
    sure = alike and reading.has_unit("altitude")
    return LENGTHS.get(unit_near(scale_between(altitude, values), LENGTHS) or "") if sure else None


def _take_range_finder(reading: Reading, height: Height | None) -> None:
    """Take a range finder as a witness of the ground, unless the user has chosen the height."""
    finder = reading.first(words.RANGE_FINDER)
    if finder is not None and height is not None:
        chosen = height.name in reading.given.map
        finder = None if chosen or misleads(reading, finder, height) else finder
    own = height is not None and finder == height.column
    reading.take("clearance", finder, reading.given.scale.get("altitude", 1.0) if own else 1.0)


def _take_vertical_speed(reading: Reading, vertical: str | None) -> None:
    """Take the speed that is the height's slope, or else one whose header says that it is."""
    name = "y" if "y" in reading.sheet else "altitude"
    heights = reading.column(name)
    named = [(words.CLIMB, 1.0), (words.SINK, -1.0)]
    named += [(words.AXES[axis][1], sign) for axis, sign in (("up", 1.0), ("down", -1.0))]
    turned = -1.0 if reading.sheet.options.scale.get(name, 1.0) < 0.0 else 1.0
    if vertical in ("y", "z"):
        named.insert(0, (words.AXES[vertical][1], turned))
    if name in reading.sheet and words.fits(words.AXES["x"][0], reading.sheet.header(name)):
        named.insert(0, (words.AXES["x"][1], turned))
    # The speed along an axis that has no position may be the height's.
    likely = [(s, 1.0) for p, s in (words.AXES["y"], words.AXES["z"]) if not reading.find(p)]
    if not reading.find(words.AXES["z"][1], "m/s") and not reading.find(words.AXES["z"][0]):
        named += likely  # in two dimensions, vy is vertical
    elif len(likely) == 2 and not reading.find(words.AXES["y"][1], "m/s"):
        named += likely  # and so is vz beside vx alone
    elif len(likely) == 2:
        likely += [(words.AXES["x"][1], 1.0)] * (not reading.find(words.AXES["x"][0]))
    for index in reading.find(words.RATE_OF_H, "m/s"):
        found = agreement(reading.t, heights, reading.numbers(index, "m/s"))
        if found and found.ratio > 0.0 and is_same_unit(found.ratio) and found.scatter < _EXACT:
            return reading.take("vy", index)
    # A filter's own speed is the slope of its own height, which has less noise.
    twins = (reading.numbers(index) for index in reading.find(words.LIKE_HEIGHT))
    twins_alike = [each for each in twins if same_shape(each, heights, 0.9)]
    fallback = None
    for pattern, sign in [*named, *likely, (words.ANY_SPEED, 1.0)]:
        # A simulation's own speed outweighs an estimate of it.
        for index in sorted(
            reading.find(pattern, "m/s"), key=lambda i: not reading.says(i, "(?i)true")
        ):
            if pattern == words.ANY_SPEED and _climbs_with(reading, index, twins_alike):
                return reading.take("vy", index)
            found = agreement(reading.t, heights, reading.numbers(index, "m/s"))
            if (pattern, sign) in named or (
                (pattern, sign) in likely and reading.is_misspelt(index)
            ):
                fallback = fallback or (index, sign)
            elif found and not explains(found.ratio):
                continue
            if found and (pattern != words.ANY_SPEED or _is_slope(reading, heights, index, found)):
                return reading.take("vy", index, sign)
    return reading.take("vy", *(fallback or _exact_slope(reading, heights)))


def _exact_slope(reading: Reading, heights: Floats) -> tuple[int | None, float]:
    """Return a column of any name that is just the height's slope, and its sign."""
    axes = (pattern for pair in words.AXES.values() for pattern in pair)
    known = "|".join((words.NO_MOTION, words.ANY_SPEED, words.LEVEL_SPEED, *axes, words.LEVEL_PART))
    for index in strangers(reading, "m/s", known)[: 2 * RIVALS]:
        speeds = reading.numbers(index, "m/s") * reading.given.scale.get("vy", 1.0)
        found = agreement(reading.t, heights, speeds)
        if found and max(abs(abs(found.ratio) - 1.0), found.scatter) < _EXACT and span_of(speeds):
            return index, float(np.sign(found.ratio))
    return None, 1.0


def _climbs_with(reading: Reading, index: int, heights: list[Floats]) -> bool:
    speeds = reading.numbers(index, "m/s")
    found = (agreement(reading.t, each, speeds) for each in heights if len(heights) > 1)
    return any(f and abs(f.ratio - 1.0) < _EXACT and f.scatter < 10.0 * _EXACT for f in found)


def _is_slope(reading: Reading, heights: Floats, index: int, found: Agreement) -> bool:
    """Whether a plain `speed` should be used as vy. One in another unit must be, to settle that."""
    coarse = quantum_of(heights[~np.isnan(heights)]) > _COARSE
    last, speeds = last_descent(reading.t, heights), reading.numbers(index, "m/s")
    across = excess(reading.t[last], speeds[last], heights[last])
    known = ~np.isnan(reading.t + heights + speeds)
    if found.ratio > 0.0 and (speeds[last] < 0.0).any() and (np.diff(reading.t[known]) > 0.0).all():
        # It has a sign, as no speed along the path has. So only the height's noise need explain it.
        t, heights, speeds = reading.t[known], heights[known], speeds[known]
        recent = t > reading.t[last.stop - 1] - _RECENT
        noise = noise_of(t, heights).size
        if np.std((heights - integral(t, speeds))[recent]) < _WITHIN_NOISE * noise:
            return True
    return (found.scatter < _EXACT and across < SIDEWAYS) or coarse or not is_same_unit(found.ratio)


def _take_level_axes(reading: Reading, vertical: str | None) -> None:
    """Take the one or two horizontal axes. A second one that never moves is left out."""
    sheet = reading.sheet
    used = {sheet.index(name) for name in ("y", "altitude", "vy") if name in sheet}
    level = []
    for axis in ("x", "north", "east", "y", "z"):
        position, speed = (
            _moving(reading, [i for i in reading.find(pattern, unit) if i not in used])
            for pattern, unit in zip(words.AXES[axis], ("m", "m/s"), strict=True)
        )
        if position is not None and speed is not None and span_of(reading.numbers(position)):
            speed = None if _is_zero(reading.numbers(speed)) else speed  # it is not in use
        moves = any(
            span_of(np.append(reading.numbers(i), [0.0] * (i == speed))) or reading.is_misspelt(i)
            for i in (position, speed)
            if i is not None
        )
        if axis != vertical and (moves or (axis == "x" and (position, speed) != (None, None))):
            level.append((axis, position, speed))
    x_is_up = "vy" in sheet and words.fits(words.AXES["x"][1], sheet.names[sheet.index("vy")])
    if x_is_up:
        level = [each for each in level if each[0] != "x"]
    # In a plane of y and z, as of a quadrotor, y is the horizontal axis.
    first = "x", "north", "east", *["y"] * (vertical == "z")
    if not level or not (x_is_up or level[0][0] in first):
        level = [("x", None, None)]
    (along, x, vx), *others = level
    others.sort(key=lambda each: (each[0] in "yz") != (along == "x"))  # of the same frame
    reading.take("x", x)
    if vx is None and not others:
        vx = next((i for i in reading.find(words.LEVEL_SPEED, "m/s") if i not in used), None)
    reading.take("vx", vx)
    _, cross, vcross = others[0] if others and reading.frame_rate is None else ("", None, None)
    reading.take("cross", cross)
    reading.take("vcross", vcross)


def _moving(reading: Reading, found: list[int]) -> int | None:
    """Return the first column that is not 0 throughout, as an unused estimator's is; else any."""
    live = (i for i in found[:-1] if not _is_zero(reading.numbers(i)))
    return next(live, found[-1] if found else None)


def _is_zero(values: Floats) -> bool:
    return bool((values == 0.0).any() and not np.nan_to_num(values).any())
