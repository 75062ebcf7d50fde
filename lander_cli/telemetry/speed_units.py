"""Holds a logged speed against its position, to settle the sign and the units of both."""

from typing import Any

import numpy as np

from lander_cli.errors import warn
from lander_cli.telemetry.evidence import agreement, same_shape
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.series import integral

# The units that a log may use without naming them, the likelier first.
_LENGTHS = {"ft": 0.3048, "km": 1000.0, "cm": 0.01, "mm": 0.001, "mi": 1609.344}
_SPEEDS = {
    "ft/s": 0.3048,
    "km/h": 1 / 3.6,
    "cm/s": 0.01,
    "ft/min": 0.00508,
    "mph": 0.44704,
    "kn": 1852 / 3600,
    "km/s": 1000.0,
}
_TOLERANCE = 0.04  # of a unit's factor; ft/s and km/h are 9% apart


def is_same_unit(ratio: float) -> bool:
    return 0.7 < abs(ratio) < 1.4


def explains(ratio: float) -> bool:
    """Whether the units alone could make a position change this much faster than its speed."""
    return is_same_unit(ratio) or any((_unit(1 / ratio, _LENGTHS), _unit(ratio, _SPEEDS)))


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
    length = None if reading.has_unit(position) else _unit(1 / ratio, _LENGTHS)
    pace = None if reading.has_unit(speed) else _unit(ratio, _SPEEDS)
    in_ms = abs(ratio * 1000.0 - 1.0) < _TOLERANCE and _may_be_milliseconds(reading)
    if length and reading.has_unit(speed) and not in_ms:
        reading.rescale(position, _LENGTHS[length])
        reading.notes.append(f"{ours} is taken to be in {length}, since {cause}")
    elif pace and reading.has_unit(position) and not in_ms:
        reading.rescale(speed, _SPEEDS[pace])
        reading.notes.append(f"{theirs} is taken to be in {pace}, since {cause}")
    elif speed != "vy" or (reading.has_unit(position) and reading.has_unit(speed) and not in_ms):
        warn(f"{sheet.path}: {cause}; --scale or --rate may be needed")
    else:
        scales = [("t", 0.001)] * in_ms
        scales += [(position, _LENGTHS[length])] if length else []
        scales += [(speed, _SPEEDS[pace])] if pace else []
        scales = scales or [(position, 1 / ratio), (speed, ratio)]
        answers = [_scaling(reading, *each) for each in scales]
        cause += ", so a unit is not metres or seconds"
        raise reading.question(cause, answers)


def _scaling(reading: Reading, name: str, factor: float) -> dict[str, Any]:
    return {"scale": {name: float(f"{reading.sheet.options.scale.get(name, 1.0) * factor:.6g}")}}


def _unit(factor: float, units: dict[str, float]) -> str | None:
    return next((u for u, size in units.items() if abs(abs(factor) / size - 1) < _TOLERANCE), None)


def _may_be_milliseconds(reading: Reading) -> bool:
    unstated = "t" in reading.sheet and not reading.has_unit("t")
    return unstated and bool(np.nanmedian(np.diff(reading.t)) >= 5.0)
