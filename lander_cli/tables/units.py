"""The units that a header or a cell may name, by the unit of ours that they convert to."""

import re
import unicodedata
from fractions import Fraction
from math import pi

_FOOT, _MILE = Fraction("0.3048"), Fraction("1609.344")
_STUD = Fraction("0.28")  # Roblox's

# What a header may say of its times without giving them a unit.
NO_TIME_UNIT = (
    "utc",
    "iso",
    "epoch",
    "unix",
    "hhmmss",
    "hhmmss.s",
    "hhmmss.ss",
    "hhmmss.sss",
    "yymmddhhmmss",
    "yyyymmddhhmmss",
)
# What a height counts from, which a header may add to its name or its unit.
ABOVE_GROUND = (
    r"agl|above[ _]?(?:the[ _]?)?"
    r"(?:ground(?:[ _]?level)?|take[ _-]?off|launch|terrain|surface|pad|floor)"
)
ABOVE_SEA = r"a?msl|asl|above[ _]?(?:mean[ _])?sea(?:[ _]?level)?"
_DATUM = re.compile(rf"(?i)[ _,-]*(?:{ABOVE_GROUND}|{ABOVE_SEA})[ _,-]*")

# Each group's name is the symbol for its words.
_WORD = re.compile(
    r"(?<![a-z])(?:(?P<s>sec(?:ond)?s?)|(?P<min>min(?:ute)?s?)|(?P<h>h(?:ou)?rs?)|(?P<ft>foot|feet)"
    r"|(?P<m>met(?:er|re)s?)|(?P<km>kilomet(?:er|re)s?)|(?P<mi>miles?))(?![a-z])"
)
_SPELLINGS: dict[str, dict[str, Fraction | int]] = {
    "s": {
        "s mm:ss mm:ss.s mm:ss.ss mm:ss.sss m:ss hh:mm:ss h:mm:ss "
        "hh:mm:ss.s hh:mm:ss.ss hh:mm:ss.sss hh:mm:ss.ms hh:mm:ss.fff hh:mm:ss:ms": 1,
        " ".join(NO_TIME_UNIT): 1,
        "ms msec millis millisecond milliseconds": Fraction(1, 10**3),
        "us μs usec micros microseconds": Fraction(1, 10**6),
        "ns nanos nanoseconds": Fraction(1, 10**9),
        "min": 60,
        "h hh:mm h:mm": 3600,
    },
    "m": {
        "m": 1,
        "km": 1000,
        "dm": Fraction(1, 10),
        "cm": Fraction(1, 100),
        "mm": Fraction(1, 1000),
        "ft": _FOOT,
        "inch inches": _FOOT / 12,
        "mi": _MILE,
        "nmi": 1852,
        "studs": _STUD,
    },
    "m/s": {
        "m/s mps ms ms-1": 1,
        "km/s": 1000,
        "cm/s": Fraction(1, 100),
        "km/h kmh kph": Fraction(1000, 3600),
        "ft/s fps": _FOOT,
        "ft/min fpm": _FOOT / 60,
        "mi/s": _MILE,
        "studs/s": _STUD,
        "mph mi/h": _MILE / 3600,
        "kn kt kts knots kias ktas ktgs": Fraction(1852, 3600),
    },
    "m/s²": {
        "m/s2 m/s/s mps2 ms2 ms-2": 1,
        "ft/s2 ft/s/s fps2": _FOOT,
        "g": Fraction("9.80665"),
    },
    "°": {
        "° deg degs degree degrees grados degrés": 1,
        "cd cdeg centidegrees": Fraction(1, 100),
        "rad rads radian radians": Fraction(180 / pi),
    },
    # A control, as a share of its full travel.
    "share": {"0-1 0..1 -1..1 fraction": 1, "% pct percent 0-100 0-100%": Fraction(1, 100)},
    # Fuel is kilograms for a rocket, and otherwise in whatever the mission counts.
    "": {"kg units % pct percent l": 1, "lb lbs lbm": Fraction("0.45359237")},
}

UNITS = {
    ours: {name: Fraction(factor) for names, factor in theirs.items() for name in names.split()}
    for ours, theirs in _SPELLINGS.items()
}


def factor_of(unit: str, ours: str) -> Fraction | None:
    """Return the factor from `unit` to ours, or None if it is not a unit of that quantity."""
    if ours == "m" and has_datum(unit):
        unit = without_datum(unit) or "m"
    return UNITS.get(ours, {}).get(_plain(unit))


def has_datum(unit: str) -> bool:
    """Whether a unit says what it counts from, as `ft AGL` does."""
    return bool(_DATUM.search(unit[:60]))


def without_datum(unit: str) -> str:
    return _DATUM.sub("", unit[:60]).strip(" ()[]")


def is_unit(text: str) -> bool:
    plain = _plain(text)
    return any(plain in units for units in UNITS.values()) or factor_of(text, "m") is not None


def _plain(unit: str) -> str:
    """Normalise a unit's spelling: `feet_per_sec`, `FT. / S` and `ft_s` all become `ft/s`."""
    text = unicodedata.normalize("NFKC", unit[:40]).casefold().replace("−", "-")
    text = re.sub(r"[ _]per[ _]|_", "/", text.strip(" ()[]"))
    text = re.sub(r"(?<=[a-z])\.(?=/|$)|[\s^]", "", text)
    return _WORD.sub(lambda word: word.lastgroup or "", text)
