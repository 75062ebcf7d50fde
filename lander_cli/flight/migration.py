"""Brings the metadata of an older flight format up to the current one. No file is rewritten."""

from functools import cache
from typing import Any

from lander_cli.physics import kind_named

# The columns of each kind in format 1, which did not list them. Every later flight has them too.
CORE_COLUMNS = {
    "lander": "frame t x y vx vy angle altitude fuel accel throttle turn state",
    "rover": "frame t x y vx vy heading yaw_rate slip waypoint throttle brake steer handbrake "
    "state",
    "bodies": "frame t body x y vx vy angle spin radius move push push_x push_y paddle_x hits "
    "misses",
}


def migrate(document: dict[str, Any], kind: str) -> dict[str, Any]:
    """Return the metadata of a flight of this kind as the current format would hold it."""
    if document["format_version"] == 1:
        document = document | {"format_version": 2, "columns": _core_schema(kind), "events": None}
    return document


@cache
def _core_schema(kind: str) -> list[dict[str, Any]]:
    declared = {column.name: column for column in kind_named(kind).columns}
    return [declared[name].summary() for name in CORE_COLUMNS[kind].split()]
