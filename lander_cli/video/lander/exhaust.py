"""The engine's flame, and the jets that turn the craft or push it sideways."""

from functools import cache, lru_cache
from math import sin, sqrt

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import LanderInstant
from lander_cli.video.scenery.noise import smoothstep
from lander_cli.video.sprite import Sprite, luminous
from lander_cli.video.theme import Colour, Theme, mix

_FLAME, _BREADTH = 22.5, 5.55  # its length at full thrust, and its scale across, in nozzle radii


def paint_flame(canvas: Canvas, figure: Figure, thrust: float, t: float, theme: Theme) -> None:
    """Paint the flame.

    Its length grows with the root of the thrust, so that a low throttle shows.
    """
    (mouth, radius), root = figure.artwork.nozzle, sqrt(thrust)
    flicker, radius = 1 + 0.05 * sin(61 * t) + 0.04 * sin(37 * t + 1), radius * figure.up
    sprite = _wire_flame(theme.caution) if theme.style == "lines" else _flame()
    scale = _BREADTH * radius * (0.8 + 0.3 * root), _FLAME * radius * root * flicker
    sprite.draw(canvas, figure.point(0, mouth), scale, figure.angle)


def flame_reach(figure: Figure, thrust: float) -> float:
    """Return the greatest distance from the craft's centre that the flame can reach."""
    return figure.radius + 1.1 * _FLAME * figure.artwork.nozzle[1] * figure.up * sqrt(thrust)


def paint_jets(
    canvas: Canvas, figure: Figure, state: LanderInstant, t: float, theme: Theme
) -> None:
    """To turn clockwise, the left jet blows down and the right one up. A side jet blows outward."""
    (x, y), sprite = figure.artwork.thrusters, _puff(mix(theme.ink, theme.accent, 0.15))
    size = min(figure.up, 1.3 * figure.across)
    breadth, length = 0.8 * size, size * (1 + 0.15 * sin(83 * t))
    if abs(state.turn) >= 0.02:
        scale = breadth, length * (0.45 + 0.6 * abs(state.turn))
        for side in (-1, 1):
            upward = side * state.turn > 0
            place = figure.point(side * x, y + (0.13 if upward else -0.13) * size / figure.up)
            sprite.draw(canvas, place, scale, figure.angle + 180 * upward)
    if abs(state.strafe) >= 0.02 and state.fuel != 0:
        side, length = -1 if state.strafe > 0 else 1, length * (0.8 + abs(state.strafe))
        place = figure.point(0.9 * side * x, 0.0)
        sprite.draw(canvas, place, (1.3 * breadth, length), figure.angle - 90 * side)


@lru_cache(maxsize=2)
def _wire_flame(colour: Colour) -> Sprite:
    art = Image.new("RGBA", (128, 256))
    for reach, tip in ((17, 200), (6, 100)):
        ImageDraw.Draw(art).line([(64 - reach, 19), (64, tip), (64 + reach, 19)], colour, 4)
    return Sprite(art.convert("RGBa"), (-0.6, 0.08, 0.6, -1.0))


@cache
def _flame() -> Sprite:
    """Draw the flame: white at the mouth, then yellow and orange, with shock diamonds."""
    x, down = np.meshgrid(np.linspace(-0.6, 0.6, 128), np.linspace(-0.08, 1.0, 256))
    along = down.clip(0, 1)
    width = (0.17 + 0.42 * along**0.7) * (1 - along) ** 0.9 + 1e-3
    lit = smoothstep(-0.012, 0.0, down)
    body = (1 - smoothstep(0.45, 1.15, np.abs(x) / width)) * (1 - along**2) * lit
    heat = body * (1 - 0.85 * along) * (1 - 0.45 * (x / width).clip(-1, 1) ** 2)
    heat *= 1 + 0.1 * np.cos(along * 34)
    colour = np.dstack(
        [
            np.interp(heat, (0, 0.25, 0.5, 0.72, 0.95), channel)
            for channel in (
                (235, 255, 255, 255, 240),
                (70, 132, 204, 246, 248),
                (24, 34, 88, 200, 255),
            )
        ]
    )
    glow = np.maximum(1 - (x / 0.58) ** 2 - ((down - 0.36) / 0.43) ** 2, 0) ** 2 * (1 - body)
    light = colour * body[..., None] + glow[..., None] * (84, 38, 10)
    return Sprite(luminous(light, body), (-0.6, 0.08, 0.6, -1.0))


@lru_cache(maxsize=2)
def _puff(colour: Colour) -> Sprite:
    x, down = np.meshgrid(np.linspace(-0.5, 0.5, 48), np.linspace(-0.05, 1.0, 64))
    cone = 1 - smoothstep(0.2, 1.0, np.abs(x) / (0.08 + 0.4 * down.clip(0, 1)))
    cover = cone * smoothstep(-0.03, 0.02, down) * (1 - down.clip(0, 1)) ** 1.2
    return Sprite(luminous(cover[..., None] * colour, cover), (-0.5, 0.05, 0.5, -1.0))
