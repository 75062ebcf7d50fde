"""Reads a small table for the reader's own tests."""

from math import isnan

from lander_cli.tables.clock import TIME_COLUMNS, Clock
from lander_cli.tables.options import TableOptions
from lander_cli.tables.sheet import Sheet, Wanted
from tests.support import write

WANTED = TIME_COLUMNS | {
    "throttle": Wanted("share"),
    "altitude": Wanted("m"),
    "vy": Wanted("m/s"),
    "angle": Wanted("°"),
    "fuel": Wanted(""),
}


def spell(option, value, column):
    return f"<{option} {column}={value}>" if column else f"<{option} {value}>"


def sheet(content, name="table.csv", **options):
    return Sheet(write(name, content), WANTED, TableOptions(spell, **options))


def values(array):
    return [None if isnan(value) else value for value in array.tolist()]


def read(content, name="table.csv", **options):
    """The times and the throttles."""
    found = sheet(content, name, **options)
    seconds = Clock(found, None).seconds
    if "throttle" not in found:
        raise found.missing("the throttle", "throttle")
    return values(seconds), values(found.numbers("throttle"))
