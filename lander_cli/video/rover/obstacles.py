"""Boulders, craters and the lander, drawn into the ground's colours. Each fills its circle."""

from typing import Any

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.physics.rover.settings import Obstacle
from lander_cli.video.rover.textures import SUN, crater_light, noise
from lander_cli.video.theme import Theme

REACH = 2.0  # in radii, shadows and rims included


def lay(colours: Floats, outside: Any, colour: Any) -> None:
    """Paint a shape, given each pixel's distance outside it in pixels."""
    colours += (colour - colours) * np.clip(0.5 - outside, 0, 1)[..., None]


def draw_obstacle(colours: Floats, xs: Floats, ys: Floats, each: Obstacle, scale: float) -> None:
    offsets = ((xs - each.x) + 1j * (ys - each.y)) / each.radius
    rough = noise(xs, ys, (each.radius / 2, each.radius / 5, each.radius / 11), scale)
    _LOOKS[each.look](colours, offsets, rough, each.radius * scale)


def draw_circle(
    colours: Floats, xs: Floats, ys: Floats, each: Obstacle, scale: float, theme: Theme
) -> None:
    """Draw an obstacle as its circle alone, for a theme without shading."""
    outside = (np.hypot(xs - each.x, ys - each.y) - each.radius) * scale
    lay(colours, outside, theme.rule)
    lay(colours, abs(outside + 0.7) - 0.7, theme.ink)


def _shade(colours: Floats, outside: Any) -> None:
    lay(colours, outside, 0.42 * colours)


def _crater(colours: Floats, offsets: Any, rough: Floats, pixels: float) -> None:
    offsets = offsets * (1 + 0.025 * rough)
    apron = np.clip(1.7 - abs(offsets), 0, 0.7) * (0.12 + 0.1 * rough)
    colours *= (1 + 0.3 * crater_light(offsets) + apron)[..., None]
    in_shadow = np.maximum(abs(offsets) - 0.95, 0.98 - abs(offsets + 0.62 * SUN))
    _shade(colours, in_shadow * min(pixels, 14))


def _boulder(colours: Floats, offsets: Any, rough: Floats, pixels: float) -> None:
    edge = 0.97 + 0.06 * rough
    _shade(colours, (abs(offsets + 0.45 * SUN) - edge) * pixels / 2)
    light = 0.95 + 0.5 * (offsets / SUN).real + 0.16 * rough - 0.2 * abs(offsets) ** 4
    lay(colours, (abs(offsets) - edge) * pixels, light.clip(0.3, 2)[..., None] * (150, 145, 138))


def _lander(colours: Floats, offsets: Any, rough: Floats, pixels: float) -> None:
    def parts(at: Any) -> list[tuple[Any, tuple[int, int, int]]]:
        # Folded into an eighth of the circle, in which one leg lies along the first axis.
        along, across = (
            np.maximum(abs(at.real), abs(at.imag)),
            np.minimum(abs(at.real), abs(at.imag)),
        )
        leg = np.maximum(across - 0.022, along - 0.9)
        strut = np.maximum(abs(across - 0.45 * (0.78 - along)) - 0.014, along - 0.78)
        cabin = np.maximum(
            np.maximum(abs(at.real) - 0.3, abs(at.imag) - 0.24), along + across - 0.44
        )
        return [
            (np.minimum(leg, strut), (188, 150, 70)),
            (np.hypot(along - 0.89, across) - 0.11, (214, 172, 78)),
            (np.maximum(along - 0.46, (along + across) / 1.414 - 0.46), (206, 156, 52)),
            (cabin, (196, 200, 208)),
            (abs(at) - 0.11, (70, 74, 84)),
        ]

    shadow = np.min([outside for outside, _ in parts(offsets + 0.22 * SUN)], axis=0)
    _shade(colours, shadow * pixels / 1.5)
    light = (1 + 0.35 * (offsets / SUN).real + 0.1 * rough)[..., None]
    for outside, colour in parts(offsets):
        lay(colours, outside * pixels, light * colour)


_LOOKS = {"boulder": _boulder, "crater": _crater, "lander": _lander}
