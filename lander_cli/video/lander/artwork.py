"""The pictures of one craft: whole, on crushed struts, as a ghost and in pieces."""

from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from lander_cli.numerics.jit import Floats
from lander_cli.physics.lander.settings import CraftKeys
from lander_cli.video.lander.module import NATURAL_ASPECT, Module
from lander_cli.video.lander.pen import Pen, extent_of
from lander_cli.video.lander.rocket import RocketArt
from lander_cli.video.scenery.noise import clouds
from lander_cli.video.sprite import Sprite
from lander_cli.video.theme import Colour, Theme

_ASPECTS = 1 / 12, 8.0  # a craft that is thinner would be a line
_TALL = 0.75  # the width over the height below which the craft is drawn as a rocket
_STROKE_STEPS, _MOST_STROKE = 120, 0.7  # in half heights


class Design(Protocol):
    """Places are in half heights from the craft's centre."""

    nozzle: tuple[float, float]  # the height of the engine's mouth, and its radius
    thrusters: tuple[float, float]  # where the right-hand attitude jets are

    def body(self, theme: Theme) -> Pen: ...

    def add_leg(self, pen: Pen, side: int, stroke: float) -> None: ...


class Piece(NamedTuple):
    sprite: Sprite  # whose origin is its own centre
    centre: tuple[float, float]  # in the whole craft
    outline: Floats  # rows of x and y, from its centre


class _UserSprite:
    """A picture that stands on the bottom of the box, as large as fits without stretching it."""

    def __init__(self, aspect: float, picture: Image.Image) -> None:
        self._aspect = aspect
        self._height = min(2.0, 2 * aspect * picture.height / picture.width)
        self._reach = self._height * picture.width / picture.height / 2
        self.nozzle = 0.08 * self._height - 1, 0.22 * min(self._reach, self._height)
        self.thrusters = 0.7 * self._reach, 0.7 * self._height - 1

    def body(self, theme: Theme) -> Pen:
        pen, (_, top, _, bottom) = Pen(self._aspect, theme), extent_of(self._aspect)
        scale = pen.art.height / (top - bottom)
        picture = theme.sprite_within((round(2 * self._aspect * scale), round(2 * scale)))
        left = (pen.art.width - picture.width) // 2
        pen.art.paste(picture, (left, round((top + 1) * scale) - picture.height))
        return pen

    def add_leg(self, pen: Pen, side: int, stroke: float) -> None:
        """The picture has its own."""


class Artwork:
    """Its sprites take one scale both ways: the pixels in half the craft's height."""

    def __init__(self, aspect: float, theme: Theme) -> None:
        self.aspect, self._theme, self._extent = aspect, theme, extent_of(aspect)
        tall = theme.shape == "rocket" or (theme.shape == "auto" and aspect < _TALL)
        built_in: Design = RocketArt(aspect) if tall else Module(aspect)
        design = self._design = _UserSprite(aspect, theme.sprite) if theme.sprite else built_in
        self.nozzle, self.thrusters = design.nozzle, design.thrusters
        self._body = design.body(theme)
        self._whole = self._art(0, 0)
        self._sprite = lru_cache(maxsize=3)(lambda *steps: self._placed(self._art(*steps)))
        self.ghost = lru_cache(maxsize=8)(self._tinted)

    def sprite(self, left: float = 0.0, right: float = 0.0) -> Sprite:
        """Return the craft, with each foot drawn up by this many half heights."""
        steps = (round(min(stroke, _MOST_STROKE) * _STROKE_STEPS) for stroke in (left, right))
        return self._sprite(*steps)

    @cached_property
    def hull(self) -> Floats:
        """Rows of the x and y of points round the craft, without its legs."""
        return self._outline(np.asarray(self._body.art)[..., 3])

    @cached_property
    def pieces(self) -> list[Piece]:
        """The craft scorched: its body torn in three from the top down, and then its two legs."""
        body, (left, top, right, bottom) = np.array(self._body.art.reduce(2)), self._extent
        height, width = body.shape[:2]
        soot = 0.7 + 0.3 * clouds("soot", (width, height), (5, 5), 3).clip(-1, 1)
        xs, ys = np.meshgrid(np.linspace(left, right, width), np.linspace(top, bottom, height))
        (x0, y0), (x1, y1) = self.hull.min(axis=1), self.hull.max(axis=1)
        tear = 0.22 * min(x1 - x0, y1 - y0) * clouds("tear", (width, height), (9, 9), 2)
        up = (ys + tear - y0) / (y1 - y0)
        lower = up < 0.3 if y1 - y0 > 1.6 * (x1 - x0) else xs + tear > 0.1 * x1
        parts, pieces = np.where(up > 0.5, 0, 1 + lower), []
        arts = [body * (parts == part)[..., None] for part in range(3)]
        for side in (-1, 1):
            self._design.add_leg(pen := self._body.copy(blank=True), side, 0.0)
            arts.append(np.array(pen.art.reduce(2)))
        for art in arts:
            if self._theme.style != "lines":
                art[..., :3] = art[..., :3] * soot[..., None] * (1.0, 0.92, 0.88)
            if (solid := art[..., 3] > 127).any():
                x, y = float(xs[solid].mean()), float(ys[solid].mean())
                extent = left - x, top - y, right - x, bottom - y
                sprite = Sprite(Image.fromarray(art).convert("RGBa"), extent)
                pieces.append(Piece(sprite, (x, y), self._outline(art[..., 3]) - [[x], [y]]))
        return pieces

    def _art(self, left: int, right: int) -> Image.Image:
        pen = self._body.copy()
        for side, steps in ((-1, left), (1, right)):
            self._design.add_leg(pen, side, steps / _STROKE_STEPS)
        return pen.art

    def _placed(self, art: Image.Image) -> Sprite:
        return Sprite(art.convert("RGBa"), self._extent)

    def _tinted(self, colour: Colour) -> Sprite:
        shades, least = self._whole.convert("L"), 0.0 if self._theme.style == "lines" else 0.5
        levels = np.linspace(least, 1, 256)
        bands = [shades.point((channel * levels).round().tolist()) for channel in colour]
        return self._placed(Image.merge("RGBA", (*bands, self._whole.getchannel("A"))))

    def _outline(self, alpha: np.ndarray) -> Floats:
        """Return the furthest point of what a picture shows, in each of some directions."""
        (rows, columns), (left, top, right, bottom) = np.nonzero(alpha[::3, ::3]), self._extent
        if not len(rows):
            return np.zeros((2, 1))
        xs = left + 3 * columns / alpha.shape[1] * (right - left)
        ys = top + 3 * rows / alpha.shape[0] * (bottom - top)
        turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        furthest = [np.argmax(xs * np.cos(turn) + ys * np.sin(turn)) for turn in turns]
        return np.array([xs[furthest], ys[furthest]])


def artwork_for(craft: CraftKeys, theme: Theme) -> Artwork:
    """Return the artwork for a craft's box. A point or a line takes the artwork's own shape."""
    natural = 0.5 if theme.shape == "rocket" else NATURAL_ASPECT
    natural = theme.sprite.width / theme.sprite.height if theme.sprite else natural
    aspect = craft.width / craft.height if craft.width and craft.height else natural
    return _artwork(round(min(max(aspect, _ASPECTS[0]), _ASPECTS[1]), 3), theme)


_artwork = lru_cache(maxsize=6)(Artwork)
