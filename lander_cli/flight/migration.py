"""Brings a flight of an older format up to the current one as it is read. No file is rewritten."""

from dataclasses import replace
from functools import cache
from typing import Any

from lander_cli.flight.model import Flight
from lander_cli.physics import kind_named

# The columns of each kind in format 1, which did not list them.
_FIRST_COLUMNS = {
    "lander": "frame t x y vx vy angle altitude fuel accel throttle turn state",
    "rover": "frame t x y vx vy heading yaw_rate slip waypoint throttle brake steer handbrake "
    "state",
    "bodies": "frame t body x y vx vy angle spin radius move push push_x push_y paddle_x hits "
    "misses",
}


def migrated_document(document: dict[str, Any]) -> dict[str, Any]:
    """Return a flight's metadata with all that the current format has."""
    if document["format_version"] > 1:
        return document
    mission = document.get("mission")
    kind = str(mission.get("kind", "lander")) if isinstance(mission, dict) else ""
    return document | {
        "columns": _first_schema(kind) if kind in _FIRST_COLUMNS else [],
        "events": [],
    }


def migrated_flight(flight: Flight, version: int) -> Flight:
    """Add what only the frames can tell: format 1 stored no events."""
    return flight if version > 1 else replace(flight, events=flight.kind.find_events(flight.arrays))


@cache
def _first_schema(kind: str) -> list[dict[str, Any]]:
    declared = {column.name: column for column in kind_named(kind).columns}
    return [declared[name].summary() for name in _FIRST_COLUMNS[kind].split()]
