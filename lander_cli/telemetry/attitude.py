"""The columns that give the craft's tilt, and those that may show more of it."""

from math import cos, degrees, radians, sin

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.telemetry import vocabulary as words
from lander_cli.telemetry.evidence import agreement, last_descent, span_of
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.strangers import MOST_DOUBTED, strangers

_RADIAN = round(degrees(1.0), 5)
_LEVEL = 45.0  # degrees; an attitude that is mostly beyond this counts from elsewhere
_JERK = 0.5  # radians; no craft turns so far from most rows to the next
_INVERTED = 1.75  # radians
_SAME_ANGLE = 3.0  # degrees
_MOST_NUMBERED = 40  # columns that are searched for a quaternion
_WEAKEST = 0.5  # m/s², of thrust that holds a craft up. A degree of tilt gives less sideways.


def take_attitude(reading: Reading) -> None:
    """Take roll and pitch if their unit is sure, and they count from level flight."""
    found, by_axis = _attitude(reading), _turns_about_axes(reading)
    if found["roll"] is None and found["pitch"] is None:
        found |= by_axis
    tilts = {name: index for name in ("roll", "pitch") if (index := found[name]) is not None}
    for name in found:
        reading.take(name, None)
    for index in reading.find(words.TILT, "°")[: "angle" not in reading.sheet and not tilts]:
        angles = np.nan_to_num(reading.numbers(index, "°"))
        if reading.names_unit(index, "°") or not _may_be_radians(angles):
            reading.take("angle", index)
    if "angle" in reading.sheet and "angle" not in reading.given.map and _is_path_angle(reading):
        reading.notes.append(f"{reading.sheet.source('angle')} is the path's slope, and no tilt")
        reading.take("angle", None)
        return None
    if "angle" in reading.sheet:
        return _doubt_degrees(reading)
    if not tilts:
        return _doubt_upright(reading)
    angles = np.nan_to_num([reading.numbers(index, "°") for index in tilts.values()])
    sizes = np.abs((angles + 180.0) % 360.0 - 180.0)
    flying = np.median(sizes[:, : max(sizes.shape[1] // 3, 1)], axis=1)  # it may end on its side
    # Unreal Engine's rotators are in degrees.
    named = all(reading.names_unit(i, "°") or reading.sheet.is_lettered(i) for i in tilts.values())
    if (yaw := found["yaw"]) is not None and not reading.names_unit(yaw, "°"):
        # A yaw in radians may wind up, but it does not begin so.
        named |= bool(2.0 * np.pi < abs(reading.numbers(yaw, "°")[0]) <= 360.0)
    sources = {name: reading.source(index) for name, index in tilts.items()}
    titles = " and ".join(map(reading.title, tilts.values()))
    if not named and _may_be_radians(angles):
        scales = dict.fromkeys(tilts, _RADIAN)
        cause = f"does not show whether the unit of {titles} is radians or degrees"
        likely = not any(_seems_degrees(reading, each) for each in angles)
        reading.doubt(cause, {"map": sources, "scale": scales}, {"map": sources}, likely)
    elif min(flying.max(), np.median(sizes, axis=1).max()) < _LEVEL:
        for name, index in found.items():
            reading.take(name, index)
        if len(tilts) == 1:  # the other may have a name of its own
            _doubt_upright(reading)
    elif found == by_axis:  # a model may be turned to stand upright
        _doubt_upright(reading)
    elif "pitch" in tilts and abs(flying[-1] - 90.0) <= _LEVEL:
        upright = {
            "map": {"angle": sources["pitch"]},
            "scale": {"angle": -1},
            "offset": {"angle": 90},
        }
        cause = f"{reading.title(tilts['pitch'])} may be the craft's tilt, with 90° for upright"
        reading.doubt(cause, upright, {"map": {"angle": "none"}})
    return None


def _attitude(reading: Reading) -> dict[str, int | None]:
    """Return the columns of roll, pitch and yaw."""
    found = {name: reading.first(pattern, "°") for name, pattern in words.ATTITUDE.items()}
    for letters in words.ATTITUDE_LETTERS if found["roll"] is None else ():
        for index in reading.find(letters[0], "°"):
            if all(index + n in reading.find(each, "°") for n, each in enumerate(letters)):
                return {name: index + n for n, name in enumerate(found)}
    return found


def _turns_about_axes(reading: Reading) -> dict[str, int | None]:
    """Return Euler angles as roll, pitch and yaw, if the log shows which axis is up."""
    up = _vertical_axis(reading)
    if not up or reading.find(f"{words.EULER}w", ""):  # that is a quaternion
        return {}
    axes = "xzy" if up == "y" else "xyz"
    columns = [reading.first(f"{words.EULER}{axis}", "°") for axis in axes]
    if any((np.abs(reading.numbers(i, "°")) > 360.0).any() for i in columns if i is not None):
        return {}  # they may be in tenths of a degree
    return dict(zip(words.ATTITUDE, columns, strict=True))


def take_quaternion(reading: Reading) -> None:
    """Take the tilt from a unit quaternion, if the log shows which axis is up. Else doubt it."""
    for axis in "xyz":
        reading.take(f"q{axis}", None)
    sheet = reading.sheet
    if any(name in sheet for name in ("angle", "roll", "pitch")):
        return
    if not (columns := _unit_quaternion(reading)):
        return
    parts = {axis: np.nan_to_num(reading.numbers(index, "")) for axis, index in columns.items()}
    named = _vertical_axis(reading)
    sure = named and reading.says(columns["w"], "(?i)w")  # numbered parts may come in any order
    levels = {up: "xyz".replace(up, "") for up in named or "zy"}
    flying = {
        up: np.median(np.hypot(*map(parts.__getitem__, level))[: max(len(sheet) // 3, 1)])
        for up, level in levels.items()
    }
    # A sensor may be mounted on its side, and the other axis may be the one that is up.
    most = min(sin(radians(_LEVEL)), min(flying.values()) + sin(radians(_LEVEL / 8.0)))
    for up, level in levels.items():
        if sure and flying[up] < sin(radians(_LEVEL / 2.0)):
            for axis in level:
                reading.take(f"q{axis}", columns[axis])
        else:
            reading.doubt(
                f"the quaternion shows a tilt, if its {up} axis is up",
                {"map": {f"q{axis}": reading.source(columns[axis]) for axis in level}},
                {"map": {"qx": "none"}},
                likely=bool(flying[up] < most),
            )


def take_cosine(reading: Reading) -> None:
    """Take the upward part of the craft's own up, which is the cosine of its tilt."""
    sheet, up = reading.sheet, _vertical_axis(reading)
    reading.take("upright", None)
    if any(name in sheet for name in ("angle", "roll", "pitch", "qx")):
        return
    for index in reading.find(f"{words.UPRIGHT}|up{up or '$.'}", ""):
        parts = np.nan_to_num(reading.numbers(index, ""), nan=1.0)
        flying = np.median(parts[: len(parts) // 3 + 1])
        if np.abs(parts).max() <= 1.0 and flying > cos(radians(_LEVEL)) and (parts % 1.0).any():
            reading.take("upright", index)


def _unit_quaternion(reading: Reading) -> dict[str, int]:
    """Return a quaternion's columns: by name, or else any four side by side whose norm is 1."""
    named = {axis: reading.first(pattern, "") for axis, pattern in words.QUATERNION.items()}
    choices = [{axis: index for axis, index in named.items() if index is not None}]
    unknown = reading.sheet.matching(words.NUMBERED, "")[:_MOST_NUMBERED]
    for start in (i for i in unknown if {*range(i, i + 4)} <= {*unknown}):
        ends = (abs(np.nan_to_num(reading.numbers(i, "")[0])) for i in (start, start + 3))
        order = "wxyz" if next(ends) > next(ends) else "xyzw"  # w is near 1 in upright flight
        choices.append(dict(zip(order, range(start, start + 4), strict=True)))

    def miss(columns: dict[str, int]) -> float:
        parts = np.nan_to_num([reading.numbers(index, "") for index in columns.values()])
        off = np.abs(np.linalg.norm(parts, axis=0) - 1.0)
        return float(np.median(off) if columns is choices[0] else 10.0 * off.max())

    return next((each for each in choices if len(each) == 4 and miss(each) <= 0.02), {})


def _vertical_axis(reading: Reading) -> str:
    """Return `y` or `z`, if the header of the height or of its speed names that axis."""
    sheet = reading.sheet
    headers = [sheet.names[sheet.index(name)] for name in ("y", "vy", "altitude") if name in sheet]
    patterns = {axis: "|".join((*words.AXES[axis], f"t{axis}")) for axis in "zy"}  # Vicon's TZ
    return next((a for a in patterns for h in headers if words.fits(patterns[a], h)), "")


def _doubt_upright(reading: Reading) -> None:
    """A `rotation` or a `theta` may be the tilt, or a heading."""
    parts = [reading.first(pattern, "") for pattern in words.QUATERNION.values()]
    headers, sheet = reading.sheet.names, reading.sheet
    axis = _vertical_axis(reading)
    flat = axis != "z" and not reading.find(words.AXES["z"][0])
    up = axis if axis and not flat else "$."
    in_degrees = [i for i in strangers(reading, "°", words.NO_TILT) if reading.names_unit(i, "°")]
    taken = [sheet.index(name) for name in ("roll", "pitch", "y", "altitude") if name in sheet]
    turned = reading.find(words.TURNED, "°") + reading.find(words.LIKE_TILT, "°")
    turned += reading.find("th", "°") * bool(reading.find("thdot|dth|thd|omega|w", ""))
    speeds = [reading.column(name) for name in ("vx", "vcross") if name in sheet]
    moved = ((i, agreement(reading.t, reading.numbers(i), v)) for i in turned for v in speeds)
    taken += [
        i for i, found in moved if found and abs(found.ratio - 1.0) < 0.05
    ]  # `r_x` is a place
    turned = [index for index in turned if index not in taken]
    if flat and axis == "y" and "y" in sheet and "cross" not in sheet:
        turned += reading.find(words.HEADING, "°")  # a flat world has no compass
    for index in dict.fromkeys(turned + in_degrees[:MOST_DOUBTED]):
        # A turn about the vertical axis is a heading.
        if (index in parts and None not in parts) or words.fits(f".*{up}", headers[index]):
            continue
        bare = not reading.names_unit(index, "°")
        angles = np.nan_to_num(reading.numbers(index, "°"))
        radians = bare and _may_be_radians(angles)
        tilt = {"map": {"angle": reading.source(index)}} | (
            {"scale": {"angle": _RADIAN}} if radians else {}
        )
        cause = f"{reading.title(index)} may be the craft's tilt"
        if radians and _seems_degrees(reading, angles):
            reading.doubt(cause, tilt, tilt | {"scale": {"angle": 1}}, likely=False)
        else:
            reading.doubt(cause, tilt, {"map": {"angle": "none"}})


def _doubt_degrees(reading: Reading) -> None:
    """An angle with no unit that stays within 2π may be in radians, as a program's often is."""
    angles = np.nan_to_num(reading.column("angle"))
    settled = "angle" in {*reading.given.scale, *reading.given.offset}
    if not settled and reading.frame_rate is None and abs(np.median(angles) - 90.0) < _LEVEL / 2.0:
        cause = f"{reading.sheet.source('angle')} is mostly near 90°, which may be upright"
        turned = {"scale": {"angle": -1}, "offset": {"angle": 90}}
        raise reading.question(cause, [turned, {"offset": {"angle": 0}}])
    if reading.has_unit("angle") or reading.frame_rate is not None or not _may_be_radians(angles):
        return
    # The thrust of a tilted craft changes its vx, by too little if the angle is in degrees.
    t, vx = reading.t, reading.column("vx")
    if "vx" not in reading.sheet and len(t) > 2:
        with np.errstate(all="ignore"):
            vx = np.append(np.diff(reading.column("x")) / np.diff(t), np.nan)
    pushed = agreement(t, np.where(np.isfinite(vx), vx, np.nan), angles)
    if not (pushed and _WEAKEST / _RADIAN < abs(pushed.ratio) < _WEAKEST):
        cause = f"does not show whether {reading.sheet.source('angle')} is in radians or degrees"
        factors = (1, _RADIAN) if _seems_degrees(reading, angles) else (_RADIAN, 1)
        raise reading.question(cause, [{"scale": {"angle": factor}} for factor in factors])


def _seems_degrees(reading: Reading, radians: Floats) -> bool:
    """Whether radians would be too coarse, or have the craft fly upside down or swing about."""
    if len(np.unique(radians)) > 5 and np.allclose(radians, radians.round(1), rtol=0.0):
        return True
    heights = reading.column("y" if "y" in reading.sheet else "altitude")
    flown = (radians[: last_descent(reading.t, heights).stop] + np.pi) % (2.0 * np.pi) - np.pi
    if not len(flown):
        return False
    return bool(np.mean(np.abs(flown) > _INVERTED) > 0.15 or min(flown.max(), -flown.min()) > 1.0)


def _is_path_angle(reading: Reading) -> bool:
    """Whether `angle` is the direction in which the craft moves, up from the horizon."""
    vx, vy, angles = (reading.column(name) for name in ("vx", "vy", "angle"))
    off = np.abs(np.degrees(np.arctan2(vy, np.abs(vx))) - angles)
    return bool(span_of(angles) > _LEVEL and np.mean(off < _SAME_ANGLE) > 0.8)


def _may_be_radians(angles: Floats) -> bool:
    if angles.shape[-1] > 10 and np.median(np.abs(np.diff(angles))) > _JERK:
        return False
    if (
        angles.shape[-1] > 100
        and np.median(np.abs(np.diff(angles, 2)), axis=-1).max() > _JERK / 2.5
    ):
        return False  # nor does it shake so
    if np.minimum(angles.max(axis=-1), -angles.min(axis=-1)).max() > 1.1 * np.pi:
        return False  # nor does it turn right over one way, and then the other
    return bool(np.abs(angles).max() <= 2.0 * np.pi and (angles != np.rint(angles)).any())
