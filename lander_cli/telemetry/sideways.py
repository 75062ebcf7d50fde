"""Columns that may show more horizontal speed than those that were taken."""

from math import cos, radians

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.headers import split_header
from lander_cli.tables.units import factor_of
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.bounds import SIDEWAYS
from lander_cli.telemetry.descents import NEAR
from lander_cli.telemetry.evidence import (
    agreement,
    excess,
    last_descent,
    same_shape,
    scale_between,
    span_of,
)
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.reading import RIVALS, Reading
from lander_cli.telemetry.series import fitted_line, integral
from lander_cli.telemetry.speed_units import SPEEDS, explains, is_same_unit, unit_near
from lander_cli.telemetry.strangers import MOST_DOUBTED, strangers

_DEGREE = 111_195  # m of latitude, on a sphere of the Earth's mean radius
_TWO_MEANINGS = "ms", "fps"  # milliseconds and frames a second, more often than speeds
_FASTEST = 100.0  # m/s, beyond any horizontal speed at a landing
_RESTS_FOR = 1.0  # seconds
_GALE = 12.0  # m/s; an airspeed beyond this is no wind's
_NOT_LEVEL = f"{words.NO_MOTION}|{words.CLIMB}|{words.SINK}|.*z|w|ele|ail|rud|.*(?:pos|ctrl).*"
_ALIKE = 0.15  # the scatter within which two speeds are one


def doubt_other_speeds(reading: Reading, height: str) -> None:
    """Doubt the horizontal speed, if a ground speed or a plain speed is not explained by it."""
    sheet, t = reading.sheet, reading.t
    used = [sheet.index(name) for name in ("vx", "vy") if name in sheet]
    ground = [i for i in reading.find(words.LEVEL_SPEED, "m/s") if i not in used]
    used += [*ground, *(sheet.index(name) for name in ("vcross",) if name in sheet)]
    known_axes = [speed for _, speed in words.AXES.values()] + [words.CLIMB, words.SINK]
    loose = f"(?!(?:{'|'.join(known_axes)})$){words.OWN_MOTION}"
    named = reading.find(f"{words.ANY_SPEED}|{loose}{words.LIKE_SPEED}", "m/s")
    by_unit = [i for i in sheet.matching(f"{loose}.*", "m/s") if _is_in_speeds(sheet.headers[i])]
    last = last_descent(t, reading.column(height))
    unknown = [] if _moves_sideways(reading) else strangers(reading, "m/s", _NOT_LEVEL)
    unknown = [i for i in unknown if _may_be_speed(reading, i, height, last)][:MOST_DOUBTED]
    for index in () if _moves_sideways(reading) else reading.find(words.AIRSPEED, "m/s"):
        unknown += [index] * bool((reading.numbers(index, "m/s")[last] > _GALE).any())
    plain = [
        index
        for index in dict.fromkeys(named + by_unit[:RIVALS] + unknown)
        if index not in used and not _is_flag(reading.numbers(index, "m/s"))
    ]
    for place, index in enumerate(plain):  # `dx` is a distance, if `dx_dot` is beside it
        rates = reading.find(f"{split_header(sheet.names[index]).name}dot", "m/s")
        plain[place] = rates[0] if rates else index
    if not (ground or plain) or "path_speed" in sheet:
        return
    steps = [_steps(reading, *each) for each in (("x", "vx"), ("cross", "vcross"), (height, "vy"))]
    for index in (*ground, *(i for i in plain if not _is_climb(reading, i, height))):
        # From the top of the flight on, a speed with a sign and one without differ in that alone.
        rows = slice(int(np.nan_to_num(reading.column(height), nan=-np.inf).argmax()), None)
        level = index in ground or words.fits(words.LEVEL_PART, sheet.names[index])
        path = np.append(0.0, np.cumsum(np.linalg.norm(steps[: 3 - level], axis=0)))
        speeds = np.abs(reading.numbers(index, "m/s"))
        found = agreement(t[rows], path[rows], speeds[rows])
        known = is_same_unit if reading.names_unit(index, "m/s") else explains
        if not (
            found
            and known(found.ratio)
            and found.scatter < _ALIKE
            and excess(t[last], speeds[last] * found.ratio, path[last]) < SIDEWAYS
        ):
            own = reading.source(sheet.index("vx")) if "vx" in sheet else "none"
            shows = "shows" if index in (*ground, *named, *by_unit) else "may show"
            flat = {"cross": "none", "vcross": "none"} if steps[1].any() else {}
            factor = _unit_of_family(reading, index, height)
            part = level or words.fits(".*[y0-9]", sheet.names[index])  # of a vector
            whole = not part and _is_whole(reading, speeds, height)
            # A `speed` that never changes is more likely a setting.
            reading.doubt(
                f"{reading.title(index)} {shows} a horizontal speed that the other columns do not",
                {"map": {"path_speed" if whole else "vx": reading.source(index)} | flat}
                | ({"scale": {"vx": factor}} if factor and not whole else {}),
                {"map": {"vx": own}},
                likely=bool(span_of(speeds)) or not words.fits("speed", sheet.names[index]),
            )


def _is_whole(reading: Reading, speeds: Floats, height: str) -> bool:
    """Whether a speed may be that along the path: it is never below the vertical one, and near."""
    t, heights = reading.t, reading.column(height)
    onward = t > np.append(-np.inf, np.fmax.accumulate(t)[:-1])
    known = np.flatnonzero(~np.isnan(heights + speeds) & onward)
    if _moves_sideways(reading) or len(known) < 10:
        return False
    marks = known[:: max(len(known) // 20, 1)]
    flown = np.diff(integral(t[known], speeds[known])[known.searchsorted(marks)])
    fallen = np.abs(np.diff(heights[marks]))
    near = same_shape(flown, fallen, 0.8) or abs(flown.sum() - fallen.sum()) < 0.1 * fallen.sum()
    slack = 0.02 * fallen.max() + NEAR * noise_of(t[known], heights[known]).size
    return bool(near and (flown > 0.9 * fallen - slack).all())


def _unit_of_family(reading: Reading, index: int, height: str) -> float | None:
    """Return the factor of a vector's part, if another of its parts is the height's slope."""
    stem = split_header(reading.sheet.names[index], "m/s").name[:-1]
    for other in () if reading.names_unit(index, "m/s") else reading.find(f"{stem}[xyz012]", "m/s"):
        found = agreement(reading.t, reading.column(height), reading.numbers(other, "m/s"))
        if other != index and found and (unit := unit_near(found.ratio, SPEEDS)):
            return SPEEDS[unit]
    return None


def _is_climb(reading: Reading, index: int, height: str) -> bool:
    """Whether a column is the height's slope, sign and all, as no speed along the path is."""
    found = agreement(reading.t, reading.column(height), reading.numbers(index, "m/s"))
    return found is not None and found.ratio > 0.0 and explains(found.ratio)


def _moves_sideways(reading: Reading) -> bool:
    return "x" in reading.sheet or "vx" in reading.sheet


def _may_be_speed(reading: Reading, index: int, height: str, last: slice) -> bool:
    """Whether a column has a speed's size before the landing, and fades if the craft is down."""
    t, heights, values = reading.t, reading.column(height), reading.numbers(index, "m/s")
    if last.stop == last.start or _copies(values, heights):
        return False
    ending = ~(t < t[-1] - _RESTS_FOR)
    size, end = (np.median(np.abs(np.nan_to_num(values[rows]))) for rows in (last, ending))
    rests = _pace(t[ending], heights[ending]) < _pace(t[last], heights[last]) / 3.0
    return bool(SIDEWAYS < size < _FASTEST and (end < 0.7 * size or not rests))


def _is_flag(values: Floats) -> bool:
    return bool(np.isin(np.nan_to_num(values), (0.0, 1.0)).all())


def _pace(t: Floats, heights: Floats) -> float:
    """Return the size of a noisy height's slope; NaN if it has too few rows."""
    known = ~np.isnan(t + heights)
    t, heights = t[known], heights[known]
    if not span_of(t):
        return np.nan
    return abs(fitted_line(t, heights)[0])


def _copies(values: Floats, heights: Floats) -> bool:
    """Whether a column is the height again, perhaps upside down or in another unit."""
    alike = any(same_shape(sign * values, heights) for sign in (1.0, -1.0))
    return alike and explains(scale_between(values, heights))


def _is_in_speeds(header: str) -> bool:
    unit = split_header(header, "m/s").unit
    return bool(factor_of(unit, "m/s")) and unit != "kN" and unit.lower() not in _TWO_MEANINGS


def doubt_standing_still(reading: Reading, height: str) -> None:
    """Doubt a log with no horizontal axis, if a distance or its place on Earth may show a speed."""
    if _moves_sideways(reading):
        return
    heights = reading.column(height)
    for index in strangers(reading, "m", f"{words.NO_MOTION}|{words.LIKE_HEIGHT}")[:RIVALS]:
        header, values = reading.sheet.names[index], reading.numbers(index)
        named = reading.names_unit(index) or words.fits(words.LIKE_DISTANCE, header)
        if named and not (words.fits(words.RANGE_FINDER, header) or _copies(values, heights)):
            cause = f"{reading.title(index)} may be a horizontal distance"
            reading.doubt(cause, {"map": {"x": reading.source(index)}}, {"map": {"x": "none"}})
    north, east = (reading.first(pattern, "°") for pattern in (words.LATITUDE, words.LONGITUDE))
    if north is None or east is None:
        return
    latitude, longitude = (
        float(np.median(np.nan_to_num(reading.numbers(i, "°")))) for i in (north, east)
    )
    scales = {"x": _DEGREE, "cross": round(_DEGREE * cos(radians(latitude)))}
    path = {
        "map": {"x": reading.source(north), "cross": reading.source(east)},
        "scale": scales,
        "offset": {
            "x": -round(latitude * scales["x"]),
            "cross": -round(longitude * scales["cross"]),
        },
    }
    cause = f"{reading.title(north)} and {reading.title(east)} show a horizontal speed, on Earth"
    reading.doubt(cause, path, {"map": {"x": "none"}})


def check_level_axes(reading: Reading, height: str) -> None:
    """Ask about a horizontal axis that rises and falls with the height, as a rocket's x does."""
    heights = reading.column(height)
    known = heights[~np.isnan(heights)]
    if not len(known) or known.max() - max(known[0], known[-1]) < span_of(known) / 2.0:
        return  # on a straight glide, the distance follows the height too
    for position, speed in (("x", "vx"), ("cross", "vcross")):
        guessed = position in reading.sheet and position not in reading.given.map
        if guessed and _copies(reading.column(position), heights):
            index = reading.sheet.index(position)
            raise reading.question(
                f"{reading.title(index)} rises and falls with the height, so it may be vertical",
                [
                    {"map": {position: "none", speed: "none"}},
                    {"map": {position: reading.source(index)}},
                ],
            )


def _steps(reading: Reading, position: str, speed: str) -> Floats:
    """Return how far the craft moves along an axis from each row to the next."""
    logged = speed in reading.sheet
    path = (
        integral(reading.t, np.nan_to_num(reading.column(speed)))
        if logged
        else reading.column(position)
    )
    return np.nan_to_num(np.diff(path))
