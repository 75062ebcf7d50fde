"""Holds a logged speed against its position, to settle the sign and the units of both."""

import re
from collections.abc import Sequence

from lander_cli.errors import warn
from lander_cli.tables.headers import name_key
from lander_cli.tables.options import Answer
from lander_cli.tables.units import factor_of
from lander_cli.telemetry.evidence import agreement, same_shape
from lander_cli.telemetry.reading import Doubt, Reading
from lander_cli.telemetry.series import integral

# The units that a log may use without naming them, the likelier first.
LENGTHS = {"ft": 0.3048, "km": 1000.0, "cm": 0.01, "mm": 0.001, "mi": 1609.344}
SPEEDS = {
    "ft/s": 0.3048,
    "km/h": 1 / 3.6,
    "cm/s": 0.01,
    "ft/min": 0.00508,
    "mph": 0.44704,
    "kn": 1852 / 3600,
    "km/s": 1000.0,
    "dm/s": 0.1,
}
# The units of lengths, of the vertical speed and of others, in flight simulators and in MAVLink.
_SYSTEMS = ("ft", "ft/min", "kn"), ("mm", "cm/s", "cm/s")
_TICKS = {"ms": 1e-3, "µs": 1e-6, "ns": 1e-9} | {f"1/{n} s": 1 / n for n in (24, 30, 50, 60, 100)}
_FEWEST_MILLISECONDS = 5.0  # a step; with fewer, a height in km is likelier
_POSITIONS, PACES = ("y", "altitude", "x", "cross", "clearance"), ("vx", "vy", "vcross")
_TOLERANCE = 0.04  # of a unit's factor; ft/s and km/h are 9% apart
# With no other unit near, so that noise may put them further off.
_ALONE = "cm", "mm", "cm/s", "ms", "µs", "ns"


def is_same_unit(ratio: float) -> bool:
    return 0.7 < abs(ratio) < 1.4


def explains(ratio: float) -> bool:
    """Whether the units alone could make a position change this much faster than its speed."""
    single = unit_near(1 / ratio, LENGTHS) or unit_near(ratio, SPEEDS)
    return bool(is_same_unit(ratio) or single or _system_near(ratio))


def _system_near(ratio: float) -> tuple[float, float, float] | None:
    factors = ((LENGTHS[length], SPEEDS[up], SPEEDS[level]) for length, up, level in _SYSTEMS)
    return next((f for f in factors if abs(abs(ratio) * f[0] / f[1] - 1) < 2 * _TOLERANCE), None)


def unnamed(reading: Reading, names: Sequence[str] = (*_POSITIONS, *PACES)) -> list[str]:
    return [name for name in names if name in reading.sheet and not reading.has_unit(name)]


def settle_sign(reading: Reading, position: str, speed: str) -> None:
    """Turn a speed round if it counts against its position. Advice on units needs that first."""
    sheet = reading.sheet
    if position not in sheet or speed not in sheet or speed in reading.given.scale:
        return
    t, positions, speeds = reading.t, reading.column(position), reading.column(speed)
    found = agreement(t, positions, speeds)
    # Where a swing or noise hides the size of each change, the whole path may still show the sign.
    if found.ratio < 0.0 if found else same_shape(positions, -integral(t, speeds), 0.8):
        reading.rescale(speed, -1.0)
        reading.notes.append(
            f"{sheet.source(speed)} is turned round, to agree with the change in "
            f"{sheet.source(position)}"
        )


def settle_units(reading: Reading, position: str, speed: str) -> None:
    """Convert whichever the evidence shows to need it. Ask, if either could."""
    sheet = reading.sheet
    if position not in sheet or speed not in sheet:
        return
    found = agreement(reading.t, reading.column(position), reading.column(speed))
    ours, theirs = sheet.source(position), sheet.source(speed)
    ratio = abs(found.ratio) if found else 1.0
    if is_same_unit(ratio):
        return
    cause = f"{ours} changes {ratio:.3g} times as fast as {theirs} says"
    length = None if reading.has_unit(position) else unit_near(1 / ratio, LENGTHS)
    pace = None if reading.has_unit(speed) else unit_near(ratio, SPEEDS)
    if pace == "km/h" and factor_of(sheet.stated_unit(position), "m") == factor_of("ft", "m"):
        pace = "ft/s"  # which is within an inertial speed's drift of that
    tick = unit_near(ratio, _TICKS)
    if tick and reading.bare_step < (_FEWEST_MILLISECONDS if length else 1.0):
        tick = None
    sure = reading.has_unit(position) and reading.has_unit(speed) and not tick
    chosen = bool({position, speed, "t"} & reading.given.scale.keys())
    if length and reading.has_unit(speed) and not tick:
        convert_vector(reading, sheet.index(position), _POSITIONS, LENGTHS[length])
        reading.notes.append(f"{ours} is taken to be in {length}, since {cause}")
    elif pace and reading.has_unit(position) and not tick:
        convert_vector(reading, sheet.index(speed), PACES, SPEEDS[pace])
        reading.notes.append(f"{theirs} is taken to be in {pace}, since {cause}")
    elif speed != "vy" or (sure and chosen):
        warn(f"{sheet.path}: {cause}; --scale or --rate may be needed")
        answers: list[Answer] = [{"map": {name: "none"}} for name in (speed, position)]
        if speed != "vy":  # whose conflicts are settled at the touchdown
            reading.doubts.append(Doubt(reading.question(cause, answers), answers[0]))
    elif sure:
        answers = [{"map": {speed: "none"}}, reading.scaling({position: 1 / ratio})]
        raise reading.question(f"{cause}, so a header names the wrong unit", answers)
    else:
        scales = [{"t": _TICKS[tick]}] if tick else []
        system = _system_near(ratio)
        if system and not (reading.has_unit(position) or reading.has_unit(speed)):
            lengths, paces = (unnamed(reading, names) for names in (_POSITIONS, PACES))
            factors = dict.fromkeys(lengths, system[0]) | dict.fromkeys(paces, system[2])
            scales.append(factors | {speed: system[1]})
        scales += [{position: LENGTHS[length]}] if length else []
        scales += [{speed: SPEEDS[pace]}] if pace else []
        # A speed is often per frame or per step, while a height is seldom in so odd a unit.
        scales = scales or [{speed: ratio}, {position: 1 / ratio}]
        answers = [reading.scaling(factors) for factors in scales]
        cause += ", so a unit is not metres or seconds"
        raise reading.question(cause, answers)


def convert_vector(reading: Reading, index: int, names: Sequence[str], factor: float) -> None:
    """Convert a column, and any of `names` that is another axis of its vector, with no unit."""

    def stem(column: int) -> str:
        name = name_key(reading.sheet.names[column])
        return re.sub(r"[xyzned]$|^[xyz]", "*", name, count=1)

    for name in unnamed(reading, names):
        if stem(reading.sheet.index(name)) == stem(index):
            reading.rescale(name, factor)
            reading.inferred.add(name)


def unit_near(factor: float, units: dict[str, float]) -> str | None:
    offs = {unit: abs(abs(factor) / size - 1) for unit, size in units.items()}
    return next(
        (u for u, off in offs.items() if off < _TOLERANCE * (3 if u in _ALONE else 1)), None
    )
