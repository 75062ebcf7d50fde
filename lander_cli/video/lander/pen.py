"""Draws a craft's artwork. Its origin is the craft's centre, and its unit half its height."""

from copy import copy

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.video.theme import Colour, Theme

GOLD, BRIGHT_GOLD, DARK_GOLD = (222, 164, 48), (255, 220, 120), (128, 82, 22)
WHITE, SILVER, STEEL = (240, 242, 246), (196, 201, 212), (136, 143, 160)
SLATE, BLACK, GLASS = (84, 90, 108), (34, 35, 44), (14, 24, 46)

_MARGIN = 0.25  # of the picture round the craft's box
_DETAIL = 420  # pixels from the centre to the furthest side of the box
_WIRE, _EDGE = 0.05, 0.022  # the widths of a line drawing's lines, and of an edge against white


def extent_of(aspect: float) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of the picture of a box of this width over height."""
    margin = _MARGIN * min(aspect, 1.0) + _WIRE * max(aspect, 1.0)
    return -aspect - margin, 1 + margin, aspect + margin, -1 - margin


class Pen:
    """Draws shapes given as x and y in turn, in the theme's style.

    A line drawing has only the outlines of the shapes that are not `trim`.
    """

    def __init__(
        self, aspect: float, theme: Theme, stretch: float = 1.0, size: float = 1.0
    ) -> None:
        """`stretch` multiplies every x. `size` scales all, about the middle of the box's bottom."""
        self._left, self._top, right, bottom = extent_of(aspect)
        self._scale, self._stretch, self._theme = _DETAIL / max(aspect, 1.0), stretch, theme
        width, height = (
            round(self._scale * side) for side in (right - self._left, self._top - bottom)
        )
        self.art = Image.new("RGBA", (width, height))
        self._size, self._wired = size, theme.style == "lines"

    def copy(self, blank: bool = False) -> "Pen":
        other = copy(self)
        other.art = Image.new("RGBA", self.art.size) if blank else self.art.copy()
        return other

    def shape(self, colour: Colour, *outline: float, side: int = 1) -> None:
        points, theme = self._placed(outline, side), self._theme
        ImageDraw.Draw(self.art).polygon(points, theme.sky if self._wired else colour)
        if theme.style != "shaded":
            ink, width = (theme.ink, _WIRE) if self._wired else (SLATE, _EDGE)
            self._line([*points, *points[:2]], ink, width * _DETAIL)

    def trim(self, colour: Colour, *outline: float, side: int = 1) -> None:
        if not self._wired:
            ImageDraw.Draw(self.art).polygon(self._placed(outline, side), colour)

    def rod(self, colour: Colour, width: float, *path: float, side: int = 1) -> None:
        if self._wired:
            self._line(self._placed(path, side), self._theme.ink, _WIRE * _DETAIL)
        else:
            self.trim_rod(colour, width, *path, side=side)

    def trim_rod(self, colour: Colour, width: float, *path: float, side: int = 1) -> None:
        if not self._wired:
            pixels = width * self._stretch * self._size * self._scale
            self._line(self._placed(path, side), colour, pixels)

    def circle(self, x: float, y: float, radius: float) -> list[float]:
        turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        points = x + radius * np.cos(turn), y + radius * self._stretch * np.sin(turn)
        return list(np.column_stack(points).ravel())

    def _line(self, points: list[tuple[float, float]], colour: Colour, pixels: float) -> None:
        ImageDraw.Draw(self.art).line(points, colour, round(pixels), "curve")

    def _placed(self, points: tuple[float, ...], side: int) -> list[tuple[float, float]]:
        across, top = side * self._stretch * self._size, self._top + 1 - self._size
        return [
            ((across * x - self._left) * self._scale, (top - self._size * y) * self._scale)
            for x, y in zip(points[::2], points[1::2], strict=True)
        ]


def box(x0: float, y0: float, x1: float, y1: float) -> tuple[float, ...]:
    return x0, y0, x1, y0, x1, y1, x0, y1
