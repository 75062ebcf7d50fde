"""Holds a logged speed against its position, to settle the sign and the units of both."""

from lander_cli.errors import warn
from lander_cli.telemetry.evidence import agreement, same_shape
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.series import integral

# The units that a log may use without naming them, the likelier first.
LENGTHS = {"ft": 0.3048, "km": 1000.0, "cm": 0.01, "mm": 0.001, "mi": 1609.344}
_SPEEDS = {
    "ft/s": 0.3048,
    "km/h": 1 / 3.6,
    "cm/s": 0.01,
    "ft/min": 0.00508,
    "mph": 0.44704,
    "kn": 1852 / 3600,
    "km/s": 1000.0,
}
_TICKS = {"ms": 1e-3, "µs": 1e-6, "ns": 1e-9} | {f"1/{n} s": 1 / n for n in (24, 30, 50, 60, 100)}
_FEWEST_MILLISECONDS = 5.0  # a step; with fewer, a height in km is likelier
_TOLERANCE = 0.04  # of a unit's factor; ft/s and km/h are 9% apart


def is_same_unit(ratio: float) -> bool:
    return 0.7 < abs(ratio) < 1.4


def explains(ratio: float) -> bool:
    """Whether the units alone could make a position change this much faster than its speed."""
    return is_same_unit(ratio) or any((unit_near(1 / ratio, LENGTHS), unit_near(ratio, _SPEEDS)))


def settle_units(reading: Reading, position: str, speed: str) -> None:
    """Turn or convert whichever the evidence shows to need it. Ask, if either could."""
    sheet = reading.sheet
    if position not in sheet or speed not in sheet:
        return
    t, positions, speeds = reading.t, reading.column(position), reading.column(speed)
    found, ours, theirs = (
        agreement(t, positions, speeds),
        sheet.source(position),
        sheet.source(speed),
    )
    # Where a swing or noise hides the size of each change, the whole path may still show the sign.
    opposed = found.ratio < 0.0 if found else same_shape(positions, -integral(t, speeds), 0.8)
    if opposed and speed not in reading.given.scale:
        reading.rescale(speed, -1.0)
        reading.notes.append(f"{theirs} is turned round, to agree with the change in {ours}")
    ratio = abs(found.ratio) if found else 1.0
    if is_same_unit(ratio):
        return
    cause = f"{ours} changes {ratio:.3g} times as fast as {theirs} says"
    length = None if reading.has_unit(position) else unit_near(1 / ratio, LENGTHS)
    pace = None if reading.has_unit(speed) else unit_near(ratio, _SPEEDS)
    tick = unit_near(ratio, _TICKS)
    if tick and reading.bare_step < (_FEWEST_MILLISECONDS if length else 1.0):
        tick = None
    if length and reading.has_unit(speed) and not tick:
        reading.rescale(position, LENGTHS[length])
        reading.notes.append(f"{ours} is taken to be in {length}, since {cause}")
    elif pace and reading.has_unit(position) and not tick:
        reading.rescale(speed, _SPEEDS[pace])
        reading.notes.append(f"{theirs} is taken to be in {pace}, since {cause}")
    elif speed != "vy" or (reading.has_unit(position) and reading.has_unit(speed) and not tick):
        warn(f"{sheet.path}: {cause}; --scale or --rate may be needed")
    else:
        scales = [("t", _TICKS[tick])] if tick else []
        scales += [(position, LENGTHS[length])] if length else []
        scales += [(speed, _SPEEDS[pace])] if pace else []
        scales = scales or [(position, 1 / ratio), (speed, ratio)]
        answers = [reading.scaling({name: factor}) for name, factor in scales]
        cause += ", so a unit is not metres or seconds"
        raise reading.question(cause, answers)


def unit_near(factor: float, units: dict[str, float]) -> str | None:
    return next((u for u, size in units.items() if abs(abs(factor) / size - 1) < _TOLERANCE), None)
