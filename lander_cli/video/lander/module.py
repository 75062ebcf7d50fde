"""The lunar module's artwork.

It fills the square from -1 to 1, which is stretched over the craft's box, so the soles of its
footpads are centred on the box's bottom corners.
"""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.video.scenery.noise import draws
from lander_cli.video.sprite import Sprite
from lander_cli.video.theme import Colour, mix

NOZZLE = -0.78  # the height of the engine's mouth
THRUSTERS = (0.6, 0.46)  # where the right-hand attitude jets are

_EXTENT = (-1.2, 1.1, 1.2, -1.1)
_SIZE = (1152, 792)
_GOLD, _BRIGHT_GOLD, _DARK_GOLD = (222, 164, 48), (255, 220, 120), (128, 82, 22)
_WHITE, _SILVER, _STEEL = (240, 242, 246), (196, 201, 212), (136, 143, 160)
_SLATE, _BLACK, _GLASS = (84, 90, 108), (34, 35, 44), (14, 24, 46)


@cache
def module_sprite() -> Sprite:
    return Sprite(_art().convert("RGBa"), _EXTENT)


@cache
def wreck_sprite() -> Sprite:
    """Return the module scorched, most of all at the bottom."""
    rgba = np.array(_art())
    soot = np.linspace((0.72, 0.68, 0.66), (0.5, 0.4, 0.4), _SIZE[1], dtype=np.float32)[:, None]
    rgba[..., :3] = rgba[..., :3] * soot
    return Sprite(Image.fromarray(rgba).convert("RGBa"), _EXTENT)


@cache
def ghost_sprite(colour: Colour) -> Sprite:
    shades = _art().convert("L")
    bands = [shades.point([round(c * (0.5 + v / 510)) for v in range(256)]) for c in colour]
    return Sprite(Image.merge("RGBA", (*bands, _art().getchannel("A"))).convert("RGBa"), _EXTENT)


class _Pen:
    """Draws shapes given as x and y in turn."""

    def __init__(self, art: Image.Image) -> None:
        self._draw = ImageDraw.Draw(art)

    def shape(self, colour: Colour, *outline: float, side: int = 1) -> None:
        self._draw.polygon(self._placed(outline, side), colour)

    def box(
        self, colour: Colour, x0: float, y0: float, x1: float, y1: float, side: int = 1
    ) -> None:
        self.shape(colour, x0, y0, x1, y0, x1, y1, x0, y1, side=side)

    def rod(self, colour: Colour, width: float, *path: float, side: int = 1) -> None:
        self._draw.line(self._placed(path, side), colour, round(width * _SIZE[0] / 2.4), "curve")

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        corners = (x - radius, y + radius * 4 / 3, x + radius, y - radius * 4 / 3)
        self._draw.ellipse(self._placed(corners, 1), colour)

    @staticmethod
    def _placed(points: tuple[float, ...], side: int) -> list[tuple[float, float]]:
        left, top, right, bottom = _EXTENT
        return [
            ((side * x - left) / (right - left) * _SIZE[0], (top - y) / (top - bottom) * _SIZE[1])
            for x, y in zip(points[::2], points[1::2], strict=True)
        ]


@cache
def _art() -> Image.Image:
    art = Image.new("RGBA", _SIZE)
    pen = _Pen(art)
    for side in (-1, 1):
        _draw_leg(pen, side)
    _draw_ascent_stage(pen)
    _draw_descent_stage(pen)
    return art


def _draw_leg(pen: _Pen, side: int) -> None:
    gold, shine = (_GOLD, _BRIGHT_GOLD) if side < 0 else (mix(_GOLD, _DARK_GOLD, 0.3), _GOLD)
    pen.rod(_STEEL, 0.028, 0.5, -0.5, 0.86, -0.6, side=side)
    pen.rod(gold, 0.028, 0.5, 0.0, 0.68, -0.08, 0.5, -0.48, side=side)
    pen.rod(_SILVER, 0.036, 0.85, -0.57, 1.0, -0.95, side=side)
    pen.rod(gold, 0.064, 0.67, -0.06, 0.87, -0.63, side=side)
    pen.rod(shine, 0.018, 0.665, -0.08, 0.86, -0.62, side=side)
    pen.shape(gold, 0.87, -0.93, 1.13, -0.93, 1.08, -1.0, 0.92, -1.0, side=side)
    pen.box(shine, 0.87, -0.915, 1.13, -0.94, side)


def _draw_descent_stage(pen: _Pen) -> None:
    pen.shape(
        _SLATE, -0.09, -0.5, 0.09, -0.5, 0.15, -0.64, 0.18, NOZZLE, -0.18, NOZZLE, -0.15, -0.64
    )
    pen.shape(_STEEL, -0.07, -0.5, -0.02, -0.5, -0.05, NOZZLE, -0.14, NOZZLE)
    pen.shape(_BLACK, -0.42, -0.5, 0.42, -0.5, 0.3, -0.58, -0.3, -0.58)
    # Three faces of the octagon, in crumpled foil.
    for left, right, foil in (
        (-0.54, -0.22, mix(_GOLD, _BRIGHT_GOLD, 0.45)),
        (-0.22, 0.22, _GOLD),
        (0.22, 0.54, mix(_GOLD, _DARK_GOLD, 0.55)),
    ):
        pen.box(foil, left, 0.02, right, -0.52)
        for x, y, shine, *offsets in draws(f"foil {left}", 46, 9).tolist():
            xs = np.clip(
                left + (right - left) * x + 0.16 * np.array(offsets[:3]) - 0.08, left, right
            )
            ys = np.clip(-0.54 * y + 0.2 * np.array(offsets[3:]) - 0.08, -0.52, 0.02)
            facet = mix(foil, _BRIGHT_GOLD if shine > 0.5 else _DARK_GOLD, abs(shine - 0.5))
            pen.shape(facet, *np.column_stack((xs, ys)).ravel().tolist())
    pen.box(_BLACK, 0.26, -0.06, 0.5, -0.34)
    pen.box(_WHITE, 0.3, -0.12, 0.46, -0.26)
    for stripe in (-0.12, -0.176, -0.232):
        pen.box((196, 78, 84), 0.3, stripe, 0.46, stripe - 0.028)
    pen.box((44, 66, 150), 0.3, -0.12, 0.37, -0.2)
    pen.box(_BLACK, -0.56, 0.06, 0.56, 0.0)
    pen.box(_DARK_GOLD, -0.09, 0.0, 0.09, -0.52)
    for side in (-1, 1):
        pen.rod(_WHITE, 0.016, 0.065, 0.06, 0.065, -0.56, side=side)
    for rung in np.linspace(-0.04, -0.5, 6).tolist():
        pen.rod(_WHITE, 0.014, -0.065, rung, 0.065, rung)


def _draw_ascent_stage(pen: _Pen) -> None:
    pen.rod(_SILVER, 0.018, 0.28, 0.66, 0.42, 0.88)
    pen.shape(_WHITE, 0.33, 0.98, 0.39, 0.86, 0.52, 0.82)
    pen.rod(_SILVER, 0.012, -0.3, 0.7, -0.4, 0.98)
    pen.box(_STEEL, -0.14, 0.9, 0.14, 0.76)
    # The tanks bulge unevenly, since the fuel is lighter than the oxidiser.
    pen.shape(
        _SILVER, -0.2, 0.8, -0.4, 0.68, -0.42, 0.42, -0.5, 0.32, -0.48, 0.12, -0.36, 0.05, 0, 0.05
    )
    pen.shape(_WHITE, -0.2, 0.8, -0.4, 0.68, -0.42, 0.42, -0.2, 0.46)
    pen.shape(_SLATE, 0.2, 0.8, 0.4, 0.68, 0.42, 0.42, 0.55, 0.3, 0.53, 0.12, 0.4, 0.05, 0, 0.05)
    pen.shape(_STEEL, 0.2, 0.8, 0.4, 0.68, 0.42, 0.42, 0.2, 0.46)
    pen.shape(_BLACK, 0.3, 0.32, 0.55, 0.3, 0.53, 0.12, 0.4, 0.05, 0.26, 0.05)
    pen.shape(_STEEL, -0.3, 0.26, -0.49, 0.2, -0.48, 0.12, -0.36, 0.05, -0.2, 0.05)
    for side, cheek in ((-1, _WHITE), (1, _SILVER)):
        pen.shape(
            _SLATE, 0, 0.83, 0.19, 0.81, 0.335, 0.62, 0.335, 0.28, 0.2, 0.05, 0, 0.05, side=side
        )
        pen.shape(cheek, 0, 0.82, 0.18, 0.8, 0.32, 0.62, 0.32, 0.29, 0.19, 0.06, 0, 0.06, side=side)
        pen.shape(mix(cheek, _SLATE, 0.35), 0.07, 0.72, 0.32, 0.64, 0.32, 0.5, 0.1, 0.36, side=side)
        pen.shape(_GLASS, 0.09, 0.67, 0.29, 0.63, 0.115, 0.42, side=side)
        pen.shape((88, 150, 214), 0.11, 0.645, 0.19, 0.63, 0.12, 0.54, side=side)
        x, y = THRUSTERS
        pen.rod(_STEEL, 0.026, 0.4, y + 0.08, x, y, 0.42, y - 0.06, side=side)
        for tip in (-0.14, 0.14):
            pen.shape(_SILVER, x, y, x - 0.034, y + tip, x + 0.034, y + tip, side=side)
        pen.box(_SLATE, x - 0.04, y + 0.05, x + 0.04, y - 0.05, side)
    pen.box(_SLATE, -0.115, 0.34, 0.115, 0.06)
    pen.box(_BLACK, -0.09, 0.31, 0.09, 0.08)
    pen.disc(_SLATE, 0, 0.88, 0.088)
    pen.disc(_WHITE, -0.008, 0.888, 0.072)
    pen.disc(_SLATE, 0, 0.88, 0.02)
