"""Recognises a known logger's table, and reads it as the logger's description says."""

import re

import numpy as np

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.tables.headers import name_key, split_header
from lander_cli.telemetry.evidence import agreement
from lander_cli.telemetry.loggers import LOGGERS, Logger
from lander_cli.telemetry.reading import Reading
from lander_cli.telemetry.vocabulary import AXES

_SCREEN, _HIGHEST = 1.2, 100.0  # the most of a simulator's own x, and of its height in m
_ALIKE = 0.05


def read_as_logger(reading: Reading, name: str | None) -> bool:
    """Apply the logger of that name, or else one that is recognised. Returns whether any was."""
    if name is None:
        logger = next((each for each in LOGGERS.values() if _is_from(reading, each)), None)
    elif (logger := LOGGERS.get(name.lower())) is None:
        raise LanderError(f"{quoted(name)} is no known logger", "--format", suggest(name, LOGGERS))
    elif not any(
        _find(reading, logger.fields[n].header) for n in {"y", "altitude"} & {*logger.fields}
    ):
        cause = f"has no column that {logger.title} writes for the height"
        remedy = "Leave out --format, or name the columns with --map."
        raise LanderError(cause, reading.sheet.header_place, remedy)
    if logger is None:
        return False
    _apply(reading, logger)
    return True


def _apply(reading: Reading, logger: Logger) -> None:
    reading.logger = logger
    reading.notes.append(f"read as a log of {logger.title}")
    mapped = {name for name in reading.given.map if name in reading.sheet}
    for name, unit in reading.units.items():
        field = logger.fields.get(name)
        if name in ("y", "altitude") and mapped & {"y", "altitude"}:
            field = None
        found = _find(reading, field.header)[:1] if field else []
        if field and found and name not in mapped:
            # A unit in the header replaces the logger's usual one.
            named = reading.names_unit(found[0], unit)
            reading.take(name, found[0], float(np.sign(field.factor)) if named else field.factor)
        elif not (name == "t" and field):
            reading.take(name, None)
    if "landed" in logger.fields:
        reading.flags["landed"] = _find(reading, logger.fields["landed"].header)
    reading.signals += [str(i + 1) for header in logger.signals for i in _find(reading, header)]
    if logger.repeats_times:
        reading.set_options(sort=True)
    if logger.rate and not mapped & {"t", "frame"}:
        reading.take("frame", None)
        reading.set_options(rate=reading.given.rate or logger.rate)


def _is_from(reading: Reading, logger: Logger) -> bool:
    marks = [_find(reading, mark) for mark in logger.marks]
    if not all(marks) or not re.search(logger.preamble, reading.sheet.preamble):
        return False
    if logger.rate is None:
        return True
    # A simulator's headers are whatever its user chose, so its scales must show in the numbers.
    x, y, vy = (logger.fields[name] for name in ("x", "y", "vy"))
    across, heights, speeds = (reading.numbers(_find(reading, f.header)[0]) for f in (x, y, vy))
    flat = not _find(reading, AXES["z"][0])
    if not flat or (np.abs(across) > _SCREEN).any() or (heights * y.factor > _HIGHEST).any():
        return False
    rows = np.arange(len(heights)) / logger.rate
    own, plain = (
        found is not None and abs(found.ratio - 1.0) < _ALIKE
        for found in (
            agreement(rows, heights * y.factor, speeds * vy.factor),
            agreement(reading.t, heights, speeds),
        )
    )
    return own and not plain  # metres and seconds at 56 rows a second have the same scales


def _find(reading: Reading, pattern: str) -> list[int]:
    """Return the columns with such a name. One with no header is `column0` and so on."""
    return [
        index
        for index, header in enumerate(reading.sheet.headers)
        if re.fullmatch(pattern, name_key(header) or f"column{index}")
        or re.fullmatch(pattern, split_header(header).name)
        or re.fullmatch(pattern, name_key(header).removesuffix("us").removesuffix("ms"))
    ]
