"""An engine's flight for pictures and charts: in lander's own columns, over its own ground."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.flight.engine_kind import shared_with, standard_frames
from lander_cli.flight.engine_verdict import is_near_ground
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import EngineRun, FromTable, engine_ground
from lander_cli.model.schema import Column, first_contact_of
from lander_cli.physics import kind_named
from lander_cli.world.terrain import Terrain, resolve_terrain

_MARGIN = 10_000.0  # metres of level ground on each side of the path


def own_columns(flight: Flight) -> list[Column]:
    """Return the columns that an engine has, and lander does not."""
    shared = [
        column.name for column in shared_with(kind_named(flight.mission.kind), flight.columns)
    ]
    return [c for c in flight.columns if c.name not in shared and c.role != "extra"]


def y_points_down(flight: Flight) -> bool:
    """Whether to draw it so. A game's does, as on a screen, unless it ends at its least y."""
    ys = flight.arrays["y"]
    return flight.origin.source == "game" and not (
        flight.outcome == "LANDED" and ys[-1] < ys.mean()
    )


def standard_view(flight: Flight, like: Flight | None = None) -> Flight:
    """Return an engine's flight with NaN for what the engine lacks, and any other as it is.

    `like` is an earlier view of the same flight, whose scene is kept.
    """
    if not flight.mission.for_engine:
        return flight
    base, kept = kind_named(flight.mission.kind), [c for c in flight.columns if c.role != "extra"]
    flight = replace(
        flight, columns=tuple(kept), arrays={c.name: flight.arrays[c.name] for c in kept}
    )
    arrays = standard_frames(base, flight.columns, flight.arrays, flight.outcome)
    columns = [column for column in base.columns if column.name in arrays]
    for column in own_columns(flight):
        if column.unit == "rad" and any(c.name == column.name and c.wraps for c in columns):
            arrays[column.name] = np.degrees(flight.arrays[column.name])
        elif column.name not in arrays:
            arrays[column.name] = flight.arrays[column.name]
            columns.append(column._replace(role="signal"))
    # An engine also gives a reason for a success, which must not be drawn as a fault.
    failed = flight.outcome != type(flight.mission).model_fields["expect"].default
    verdict = flight.verdict if failed else replace(flight.verdict, reasons=())
    mission, origin = like.mission if like else _scene(flight), FromTable(engine=EngineRun())
    return Flight(mission, arrays, verdict, origin, tuple(columns), flight.events)


def _scene(flight: Flight) -> Any:
    """Return the mission with the ground and the tank that the engine has."""
    mission: Any = flight.mission
    if not hasattr(mission, "terrain"):
        return mission
    craft, terrain = mission.craft, mission.terrain
    if "fuel" in flight.arrays:
        craft = craft.model_copy(update={"fuel_capacity": max(flight.arrays["fuel"].max(), 0.0)})
    if points := engine_ground(flight.origin) or _level_ground(flight):
        terrain = resolve_terrain(Terrain.model_construct(points=points), 0, craft.width)
        if not engine_ground(flight.origin):
            terrain = terrain.model_copy(update={"pads": ()})
    return mission.model_copy(update={"craft": craft, "terrain": terrain})


def _level_ground(flight: Flight) -> tuple[tuple[float, float], ...] | None:
    """Return level ground under the flight, if it cannot have been over the mission's terrain."""
    mission: Any = flight.mission
    xs, ys, ground = flight.arrays["x"], flight.arrays["y"], mission.terrain.ground
    contact, feet = first_contact_of(flight.events), mission.craft.height / 2
    clear = (ys - np.interp(xs, ground.xs, ground.ys)).min() >= -1.0
    if clear and (contact is None or is_near_ground(mission, contact)):
        return None
    level = float(
        (ys - flight.arrays["altitude"]).min() if "altitude" in flight.arrays else ys.min()
    )
    return (float(xs.min()) - _MARGIN, level - feet), (float(xs.max()) + _MARGIN, level - feet)
