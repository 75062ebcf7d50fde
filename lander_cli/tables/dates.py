"""Dates with a time of day, as ISO 8601 and as people and spreadsheets spell them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from lander_cli.numerics.jit import Integers
from lander_cli.tables.numbers import CellError

DAY = 86_400_000_000  # microseconds
DATE_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LEAP_YEAR = datetime(2000, 1, 1, tzinfo=UTC)  # for a date without a year, so that every day exists
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_SPELT = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<date>.{0,45}?)(?:^|[ ,_t@:-]+|,? at )"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    # Fewer than three digits after a colon may be frames, or milliseconds without their zeros.
    r"(?::(?P<second>[0-5]\d)(?:(?:[.,]|:(?=\d{3}))(?P<fraction>\d{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>[a-z]{0,5})(?: ?(?P<shift>[-+]\d\d):?(?P<more>\d\d)?)?"
    r"(?P<year> \d{4})?(?: \(.*\))?"
)
_UNREAL = re.compile(r"(?<=^\d{4}\.\d\d\.\d\d-)(\d\d)\.(\d\d)\.(?=\d\d:\d{3}$)")  # 10.42.07:000
_NOT_A_TIME = "not a time such as 1969-07-20T20:17:40Z"


class AmbiguousDates(Exception):
    """Dates whose intervals depend on their order. Its arguments are a row, and the orders."""


def microseconds(cells: Sequence[str], order: str | None) -> tuple[Integers, str | None]:
    """Return the microseconds since 1970 of each stamp, and the order in which dates were read.

    The order need not be known as long as every possible one gives the same intervals.
    """
    if _ISO.match(cells[0]):
        with suppress(ValueError):
            return _iso(cells), order
    dates: dict[str, int] = {}  # each with its number
    numbers, times = np.empty((2, len(cells)), np.int64)
    zones = set()
    if _UNREAL.search(cells[0]):
        cells, order = [_UNREAL.sub(r"\1:\2:", cell) for cell in cells], "ymd"
    for row, cell in enumerate(cells):
        if len(cell) > 100 or not (parts := _SPELT.fullmatch(" ".join(cell.lower().split()))):
            raise CellError(row, _NOT_A_TIME)
        zones.add(parts["zone"])
        if len(zones) > 1 and not parts["shift"]:
            raise CellError(row, "but the first time is in another zone")
        numbers[row] = dates.setdefault(parts["date"] + (parts["year"] or ""), len(dates))
        times[row] = _time_of_day(parts, row)
    if list(dates) == [""]:
        return times, order
    readings = _readings(list(dates), numbers, order)
    (order, days), *others = readings.items()
    for _, other in others:
        if (differs := days - days[0] != other - other[0]).any():
            raise AmbiguousDates(int(differs[numbers].argmax()), list(readings))
    return days[numbers] * DAY + times, order


def _iso(cells: Sequence[str]) -> Integers:
    micros, zoned = np.empty(len(cells), np.int64), None
    for row, cell in enumerate(cells):
        stamp = datetime.fromisoformat(cell.upper())
        zoned = stamp.tzinfo is not None if zoned is None else zoned
        if zoned != (stamp.tzinfo is not None):
            raise CellError(row, f"but the first time {'has a' if zoned else 'has no'} zone")
        micros[row] = (stamp.replace(tzinfo=stamp.tzinfo or UTC) - _EPOCH) // timedelta.resolution
    return micros


def _time_of_day(parts: re.Match[str], row: int) -> int:
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 23):
        raise CellError(row, _NOT_A_TIME)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    minutes = hour * 60 + int(parts["minute"])
    if shift := parts["shift"]:
        minutes -= int(shift) * 60 + int(shift[0] + (parts["more"] or "0"))
    micros = int((parts["fraction"] or "").ljust(6, "0")[:6])
    return (minutes * 60 + int(parts["second"] or 0)) * 1_000_000 + micros


def _readings(dates: Sequence[str], numbers: Integers, order: str | None) -> dict[str, Integers]:
    """Return each date's day since 1970, in every order in which all of them can be read."""
    if order is None and re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", dates[0]):
        order = "dmy"  # no country puts the month first between points
    readings, furthest = {}, 0
    for name in [order] if order else DATE_ORDERS:
        days: list[int] = []
        while len(days) < len(dates) and (day := _day(dates[len(days)], name)) is not None:
            days.append(day)
        furthest = max(furthest, len(days))
        if len(days) == len(dates):
            readings[name] = np.array(days, np.int64)
    if not readings:
        cause = f"not a time with its date in the order {order}" if order else _NOT_A_TIME
        raise CellError(int((numbers == furthest).argmax()), cause)
    return readings


def _day(date: str, order: str) -> int | None:
    """Return the day since 1970, if the date can be read in this order."""
    from dateutil import parser

    date = " ".join(re.findall(r"\d+|[a-z]+", date))
    if order == "ymd" and not re.match(r"\d{4}|\d\d \d", date):
        return None  # nobody writes the year first as 1/3/23 or 15-Mar-24
    try:
        found = parser.parse(
            date, default=_LEAP_YEAR, dayfirst=order == "dmy", yearfirst=order == "ymd"
        )
    except (ValueError, OverflowError):
        return None
    # The parser takes another order where this one is impossible, so hold it to the one asked for.
    fields = [
        {"d": {found.day}, "m": {found.month}, "y": {found.year, found.year % 100}}[f]
        for f in order
    ]
    months = parser.parserinfo()
    parts = [
        n
        for word in date.split()
        if (n := int(word) if word.isdigit() else months.month(word)) is not None
    ]
    complete = len(parts) == 3 or (len(parts) == 2 and order != "ymd")
    in_order = complete and all(part in field for part, field in zip(parts, fields, strict=False))
    return (found - _EPOCH).days if in_order else None
