"""The ground, its surfaces and its obstacles, drawn in square tiles as they come into view."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, product
from typing import Any

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.physics.rover.course import shapes_of
from lander_cli.physics.rover.settings import RoverMission, Surface
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels, packed
from lander_cli.video.rover.materials import MATERIALS, Material, material_in
from lander_cli.video.rover.obstacles import REACH, draw_circle, draw_obstacle, lay
from lander_cli.video.rover.textures import noise, pockmarks
from lander_cli.video.theme import Theme

_TILE, _AHEAD = 192, 128  # pixels
_STRETCH = 256  # places along a path that are looked up together
_WET = np.array([0.66, 0.72, 0.82])  # what rain does to each colour
_ROAD_PAINT = (206, 208, 204)


class RoverGround:
    def __init__(
        self, mission: RoverMission, scale: float, view: tuple[int, int], theme: Theme
    ) -> None:
        self._mission, self._scale, self._theme = mission, scale, theme
        owned = [(n, *shape) for n, zone in enumerate(mission.surface) for shape in shapes_of(zone)]
        self._patches = np.reshape(owned, (-1, 6))  # the number of its surface, and its shape
        _, x0, y0, x1, y1, reach = self._patches.T
        self._patch_circles = (
            (x0 + x1) / 2 + 0.5j * (y0 + y1),
            np.hypot(x1 - x0, y1 - y0) / 2 + reach,
        )
        x, y, radius = np.reshape([(o.x, o.y, o.radius) for o in mission.obstacle], (-1, 3)).T
        self._obstacle_circles = x + 1j * y, REACH * radius
        near = (view[0] // _TILE + 4) * (view[1] // _TILE + 4)
        self._tile = lru_cache(maxsize=near + near // 2)(self._draw_tile)

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        left, top = self._corner(camera)
        view = canvas.pixels[: camera.height]
        for row in range(-(top % _TILE), camera.height, _TILE):
            for column in range(-(left % _TILE), camera.width, _TILE):
                tile = self._tile(left + column, top + row)[max(-row, 0) :, max(-column, 0) :]
                room = view[max(row, 0) : row + _TILE, max(column, 0) : column + _TILE]
                room[:] = tile[: room.shape[0], : room.shape[1]]

    def draw_ahead(self, camera: Camera) -> None:
        """Draw one tile that is about to come into view: a whole row at once is a visible stall."""
        (left, top), drawn = self._corner(camera), self._tile.cache_info().misses
        columns, rows = (
            range((first - _AHEAD) // _TILE * _TILE, first + side + _AHEAD, _TILE)
            for first, side in ((left, camera.width), (top, camera.height))
        )
        for place in product(columns, rows):
            self._tile(*place)
            if self._tile.cache_info().misses > drawn:
                return

    def materials_at(self, places: Any) -> list[Material]:
        looks = np.full(len(places), self._mission.ground.look, object)
        for start in range(0, len(places), _STRETCH):
            some, their_looks = places[start : start + _STRETCH], looks[start : start + _STRETCH]
            for zone, shapes in self._zones_near(some[0], abs(some - some[0]).max() + 1):
                their_looks[_outside(shapes, some) <= 0.0] = zone.look
        return [MATERIALS[look] for look in looks]

    def _corner(self, camera: Camera) -> tuple[int, int]:
        """Return the view's left and top, in pixels of the ground."""
        x, y = camera.to_world(0, 0)
        return round(x * self._scale), round(-y * self._scale)

    def _zones_near(self, place: complex, reach: float) -> Iterator[tuple[Surface, Floats]]:
        """Yield the surfaces from the bottom up, each with its patches that may be within reach."""
        near = self._patches[_within(self._patch_circles, place, reach)]
        for number, patches in groupby(near, lambda patch: int(patch[0])):
            yield self._mission.surface[number], np.array(list(patches))[:, 1:]

    def _draw_tile(self, left: int, top: int) -> Pixels:
        mission, scale, steps = self._mission, self._scale, np.arange(_TILE) + 0.5
        xs, ys = (steps + float(left)) / scale, -(steps[:, None] + float(top)) / scale
        middle, reach = complex(xs.mean(), ys.mean()), 0.72 * _TILE / scale
        theme = self._theme
        edge_colour = theme.ground if theme.style == "lines" else theme.muted
        broad = noise(xs, ys, (19.0, 7.3, 2.9), scale)
        # Flat tones and sparse specks: a GIF of smooth or grainy ground that scrolls is huge.
        tones = np.round(1.6 * broad)
        specks = noise(xs, ys, (0.31, 0.23, 0.17), scale)
        specks = np.sign(specks) * (abs(specks) > 1.08)

        def textured(look: str) -> Any:
            material = material_in(theme, look)
            light = 1 + material.mottle * tones + material.grain * specks
            if look == "regolith" and theme.style == "shaded":
                light += 0.11 * pockmarks(xs, ys, scale)
            return light[..., None] * np.array(material.colour)

        colours = textured(mission.ground.look)
        for zone, shapes in self._zones_near(middle, 1.5 * (reach + 1)):  # rectangles' corners too
            near = [_outside(shape[None], np.array([middle]))[0] < reach + 1 for shape in shapes]
            if any(near):
                outside = _outside(shapes[near], xs + 1j * ys)
                if theme.style != "shaded":
                    lay(colours, outside * scale, textured(zone.look))
                    lay(colours, abs(outside * scale) - 0.7, edge_colour)
                elif zone.look == "tarmac":
                    lay(colours, outside * scale, textured(zone.look))
                    lay(colours, (abs(outside + 0.55) - 0.11) * scale, _ROAD_PAINT)
                else:  # a ragged edge
                    fine = noise(xs, ys, (0.8, 0.37), scale)
                    edge = (outside + 0.3 * fine + 0.4 * broad) * min(scale, 2.5)
                    lay(colours, edge, textured(zone.look))
        for number in np.flatnonzero(_within(self._obstacle_circles, middle, reach)).tolist():
            if theme.style == "shaded":
                draw_obstacle(colours, xs, ys, mission.obstacle[number], scale)
            else:
                draw_circle(colours, xs, ys, mission.obstacle[number], scale, theme)
        colours *= 1 + (_WET - 1) * mission.weather.wetness * (theme.style == "shaded")
        return packed(colours.clip(0, 255))


def _within(circles: tuple[Any, Any], place: complex, reach: float) -> Any:
    return abs(circles[0] - place) < reach + circles[1]


def _outside(shapes: Floats, places: Any) -> Any:
    """Return how far each place lies outside a surface's nearest patch; negative inside."""
    least = np.full(places.shape, np.inf)
    for x0, y0, x1, y1, reach in shapes.tolist():
        offsets, run = places - complex(x0, y0), complex(x1 - x0, y1 - y0)
        if reach:
            share = np.minimum(np.maximum((offsets / run).real, 0), 1) if abs(run) > 1e-9 else 0.0
            least = np.minimum(least, abs(offsets - share * run) - reach)
        else:
            offsets -= run / 2
            sides = abs(offsets.real) - run.real / 2, abs(offsets.imag) - run.imag / 2
            least = np.minimum(least, np.maximum(*sides))
    return least
