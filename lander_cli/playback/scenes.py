"""What stands still around a flight, and the shape of its craft, as plain shapes for the player."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.physics.bodies.paddle import rail_of
from lander_cli.physics.bodies.simulation import scenery_of
from lander_cli.physics.rover.course import shapes_of

_MOST_POINTS = 2500  # of the ground, or of a mission's pads, walls or obstacles

Shape = tuple[str, str, Any]  # its form, what it stands for, and rows of numbers


class Scene(NamedTuple):
    craft: dict[str, Any]
    shapes: list[Shape]


def scene_of(view: Flight) -> Scene:
    """`view` is a flight in lander's own columns. A game has no scene."""
    return _SCENES[view.mission.kind](view)


def _rows(values: Any) -> Any:
    return np.array(values, np.float32)[:_MOST_POINTS]  # fewer digits pack smaller


def _ground(ground: Any, near: float) -> Shape:
    """Keep every point around `near`, and evenly spread ones elsewhere."""
    count, middle = len(ground.xs), int(ground.xs.searchsorted(near))
    kept = np.arange(count)
    if count > _MOST_POINTS:
        half = _MOST_POINTS // 2
        spread = np.linspace(0, count - 1, half).astype(int)
        kept = np.union1d(spread, kept[max(middle - half // 2, 0) : middle + half // 2])
    return "ground", "ground", _rows(np.column_stack((ground.xs[kept], ground.ys[kept])))


def _lander(view: Flight) -> Scene:
    mission: Any = view.mission
    ground, craft = mission.terrain.ground, mission.craft
    ends = np.array(mission.pads, np.float64).reshape(-1, 2)
    pads = np.stack((ends, np.interp(ends, ground.xs, ground.ys)), axis=2).reshape(-1, 4)
    shapes = [_ground(ground, view.arrays["x"][-1]), ("lines", "goal", _rows(pads))]
    return Scene({"form": "lander", "width": craft.width, "height": craft.height}, shapes)


def _rover(view: Flight) -> Scene:
    mission: Any = view.mission
    zones = np.array([each for zone in mission.surface for each in shapes_of(zone)]).reshape(-1, 5)
    shapes = [
        ("boxes", "zone", _rows(zones[zones[:, 4] == 0, :4])),
        ("strips", "zone", _rows(zones[zones[:, 4] > 0])),
        ("discs", "ground", _rows([(each.x, each.y, each.radius) for each in mission.obstacle])),
        ("rings", "goal", _rows([(each.x, each.y, each.radius) for each in mission.waypoint])),
    ]
    size = 2 * mission.craft.radius
    return Scene({"form": "rover", "width": size, "height": size}, shapes)


def _bodies(view: Flight) -> Scene:
    mission: Any = view.mission
    fixed, rail = scenery_of(mission), rail_of(mission)

    def shapes() -> Iterator[Shape]:
        if fixed.ground is not None:
            yield _ground(fixed.ground, 0.0)
        yield "frame", "wall", _rows([(0, 0, mission.world.width, mission.world.height)])
        yield "lines", "wall", _rows(fixed.segments)

    craft = {"form": "paddle", "width": 2 * rail.half, "y": rail.y} if rail else {"form": "none"}
    return Scene(craft, list(shapes()))


_SCENES: dict[str, Callable[[Flight], Scene]] = {
    "lander": _lander,
    "rover": _rover,
    "bodies": _bodies,
}
