"""The loggers that need no options, each described as data.

A header is a pattern for its name as `name_key` gives it, without a unit. Each factor converts the
logger's unit and direction to ours, after any unit that the header names.
"""

from collections.abc import Mapping
from math import degrees
from typing import NamedTuple


class Field(NamedTuple):
    header: str
    factor: float = 1.0


class Logger(NamedTuple):
    title: str
    marks: tuple[str, ...]  # the headers by which it is recognised
    fields: Mapping[str, Field]  # by our column. One that the table lacks is left out.
    preamble: str = ""  # a pattern for the text above the rows, if the marks are not enough
    hovers: bool = True  # if not, a craft that keeps its height is on the ground
    repeats_times: bool = False
    # A simulator's steps a second. Its rows have no times, and its episodes their own verdicts.
    rate: float | None = None
    signals: tuple[str, ...] = ()  # the headers that are always kept


_FOOT = 0.3048


def _autopilot(time: Field, headers: str) -> dict[str, Field]:
    """`headers` are those of the position and then the speed, each in north, east and down."""
    axes = zip(("x", "cross", "altitude", "vx", "vcross", "vy"), headers.split(), strict=True)
    return {
        "t": time,
        **{name: Field(own, -1.0 if name in ("altitude", "vy") else 1.0) for name, own in axes},
        **{name: Field(name) for name in ("roll", "pitch", "yaw", "landed")},
    }


def _vector(header: str, names: str, factor: float) -> dict[str, Field]:
    return {name: Field(f"{header}{place}", factor) for place, name in enumerate(names.split())}


def _observation(index: int, names: str) -> str:
    return f"(?:obs|observations?|states?|s|column){index}|{names}"


# LunarLander divides x by 10 m, y by 20/3 m, vx by 5 m/s and vy by 7.5 m/s.
_LUNAR_LANDER = {
    "x": Field(_observation(0, "x|xpos(?:ition)?|pos(?:ition)?x|xcoord"), 10.0),
    "y": Field(_observation(1, "y|ypos(?:ition)?|pos(?:ition)?y|ycoord"), 20.0 / 3.0),
    "vx": Field(_observation(2, "vx|xvel(?:ocity)?|vel(?:ocity)?x|xspeed"), 5.0),
    "vy": Field(_observation(3, "vy|yvel(?:ocity)?|vel(?:ocity)?y|yspeed"), 7.5),
    "angle": Field(_observation(4, "angle|theta|ang|landerangle"), -degrees(1.0)),
    "left_leg": Field(_observation(6, ".*left.*|leg1.*|legl|lleg|contact1")),
    "right_leg": Field(_observation(7, ".*right.*|leg2.*|legr|rleg|contact2")),
    "reward": Field("rewards?|r|rew"),
}

LOGGERS = {
    # The topic vehicle_local_position, from a .ulg or from ulog2csv.
    "px4": Logger(
        "PX4", ("xyvalid", "zvalid"), _autopilot(Field("timestamp", 1e-6), "x y z vx vy vz")
    ),
    # The message XKF1, NKF1 or EKF1, from a .bin or from mavlogdump. TimeUS names its own unit.
    "ardupilot": Logger(
        "ArduPilot",
        ("pn", "pe", "pd", "vd", "time[um]s|dpd|gx"),
        _autopilot(Field("time"), "pn pe pd vn ve vd"),
    ),
    # A blackbox log from blackbox_decode: north, east and up in cm, and tenths of a degree.
    "inav": Logger(
        "INAV",
        ("navpos2", "navvel2"),
        {
            "t": Field("time", 1e-6),
            **_vector("navpos", "x cross altitude", 0.01),
            **_vector("navvel", "vx vcross vy", 0.01),
            **_vector("attitude", "roll pitch yaw", 0.1),
        },
    ),
    # Under a parachute, this speed and PerfectFlite's only lag the barometer that gives the height.
    "altos": Logger(
        "AltOS",
        ("serial", "statename", "height"),
        {"t": Field("time"), "altitude": Field("height"), "landed": Field("statename")},
        hovers=False,
        repeats_times=True,
    ),
    "flysight": Logger(
        "FlySight",
        ("time", "hmsl", "veln", "vele", "veld"),  # a receiver's own messages have no `time`
        {
            "t": Field("time"),
            "altitude": Field("hmsl"),
            "vx": Field("veln"),
            "vcross": Field("vele"),
            "vy": Field("veld", -1.0),
        },
        hovers=False,
    ),
    "airdata": Logger(
        "Airdata",
        ("heightabovetakeoff", "zspeed"),
        {
            "t": Field("time"),
            "altitude": Field("heightabovetakeoff"),
            "vx": Field("xspeed"),
            "vcross": Field("yspeed"),
            "vy": Field("zspeed", -1.0),
            "roll": Field("roll"),
            "pitch": Field("pitch"),
            "yaw": Field("compassheading"),
            "clearance": Field("heightsonar"),
        },
        repeats_times=True,
    ),
    "perfectflite": Logger(
        "PerfectFlite",
        ("time", "altitude"),
        {"t": Field("time"), "altitude": Field("altitude", _FOOT)},
        preamble=r"(?i)perfectflite|Data: *\(Time, *Altitude",
        hovers=False,
    ),
    "gymnasium": Logger(
        "Gymnasium's LunarLander",
        tuple(_LUNAR_LANDER[name].header for name in ("x", "y", "vx", "vy")),
        _LUNAR_LANDER,
        rate=50.0,
        signals=(r"actions?\d?", _LUNAR_LANDER["reward"].header),
    ),
}
