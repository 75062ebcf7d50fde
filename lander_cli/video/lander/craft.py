"""Where the craft stands in the picture, and its flame and attitude jets."""

from functools import cache
from math import hypot, isnan, sin, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.kinds.lander.settings import Craft
from lander_cli.numerics.angles import sincos
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.module import NOZZLE, THRUSTERS
from lander_cli.video.lander.track import State
from lander_cli.video.scenery.noise import smoothstep
from lander_cli.video.sprite import Sprite, luminous

_FLAME = 5.4  # its length at full thrust, in half heights of the craft


class Figure(NamedTuple):
    """The craft as it is drawn, in pixels."""

    x: float
    y: float
    across: float  # half its width
    up: float  # half its height
    angle: float

    @property
    def radius(self) -> float:
        return hypot(self.across, self.up)

    def point(self, right: float, up: float) -> tuple[float, float]:
        """Return a point of the craft, whose box runs from -1 to 1 each way."""
        (sine, cosine), u, v = sincos(self.angle), right * self.across, up * self.up
        return self.x + u * cosine + v * sine, self.y + u * sine - v * cosine

    def draw(self, canvas: Canvas, sprite: Sprite, opacity: float = 1.0) -> None:
        sprite.draw(canvas, (self.x, self.y), (self.across, self.up), self.angle, opacity)


def figure_of(craft: Craft, state: State, camera: Camera, smallest: float) -> Figure:
    """Size the craft for drawing.

    It is true to scale, unless that is under `smallest` pixels or as thin as a line. An enlarged
    craft is raised so that its lowest corner is at the true height.
    """
    across, up = craft.width * camera.scale / 2, craft.height * camera.scale / 2
    wide, high = across or 4 * up / 3 or 4e-3, up or 3 * across / 4 or 3e-3
    wide, high = max(wide, high / 4), max(high, wide / 4)
    enlarged = max(1.0, smallest / 2 / max(wide, high))
    wide, high = wide * enlarged, high * enlarged
    sine, cosine = sincos(state.lean)
    x, y = camera.to_screen(state.x, state.y)
    raised = abs(sine) * (wide - across) + abs(cosine) * (high - up)
    return Figure(x, y - raised, wide, high, state.lean)


def paint_flame(canvas: Canvas, figure: Figure, thrust: float, t: float) -> None:
    """Paint the flame.

    Its length grows with the root of the thrust, so that a low throttle shows.
    """
    flicker = 1 + 0.05 * sin(61 * t) + 0.04 * sin(37 * t + 1)
    across, length = figure.across * (0.8 + 0.3 * sqrt(thrust)), figure.up * _FLAME * sqrt(thrust)
    _flame().draw(canvas, figure.point(0, NOZZLE), (across, length * flicker), figure.angle)


def flame_reach(figure: Figure, thrust: float) -> float:
    """Return the greatest distance from the craft's centre that the flame can reach."""
    return figure.radius + 1.1 * figure.up * _FLAME * sqrt(thrust)


def paint_puffs(canvas: Canvas, figure: Figure, turn: float, t: float) -> None:
    """Paint a pair of jets: to turn clockwise, the left one blows down and the right one up."""
    if isnan(turn) or abs(turn) < 0.02:
        return
    length = figure.up * (0.45 + 0.6 * abs(turn)) * (1 + 0.15 * sin(83 * t))
    for side in (-1, 1):
        upward = side * turn > 0
        place = figure.point(side * THRUSTERS[0], THRUSTERS[1] + (0.13 if upward else -0.13))
        _puff().draw(canvas, place, (0.6 * figure.across, length), figure.angle + 180 * upward)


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


@cache
def _puff() -> Sprite:
    x, down = np.meshgrid(np.linspace(-0.5, 0.5, 48), np.linspace(-0.05, 1.0, 64))
    cone = 1 - smoothstep(0.2, 1.0, np.abs(x) / (0.08 + 0.4 * down.clip(0, 1)))
    cover = cone * smoothstep(-0.03, 0.02, down) * (1 - down.clip(0, 1)) ** 1.2
    return Sprite(luminous(cover[..., None] * (226, 240, 255), cover), (-0.5, 0.05, 0.5, -1.0))
