"""Where the craft stands in the picture."""

from math import hypot
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.physics.lander.settings import CraftKeys
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.artwork import Artwork
from lander_cli.video.lander.track import LanderInstant
from lander_cli.video.sprite import Sprite

_LYING = 45.0, 80.0  # the tilts between which a craft that falls over comes down on its hull


class Figure(NamedTuple):
    """The craft as it is drawn, in pixels."""

    x: float
    y: float
    up: float  # half its height
    angle: float
    artwork: Artwork

    @property
    def across(self) -> float:
        """Half its width."""
        return self.up * self.artwork.aspect

    @property
    def radius(self) -> float:
        return hypot(self.across, self.up)

    def point(self, right: float, up: float) -> tuple[float, float]:
        """Return a point of the craft, given in half heights from its centre."""
        (sine, cosine), u, v = sincos(self.angle), right * self.up, up * self.up
        return self.x + u * cosine + v * sine, self.y + u * sine - v * cosine

    def draw(self, canvas: Canvas, sprite: Sprite, opacity: float = 1.0) -> None:
        sprite.draw(canvas, (self.x, self.y), (self.up, self.up), self.angle, opacity)


def figure_of(
    craft: CraftKeys, artwork: Artwork, state: LanderInstant, camera: Camera, smallest: float
) -> Figure:
    """Size the craft for drawing.

    It is true to scale, unless that is under `smallest` pixels or as thin as a line. Near the
    ground, an enlarged craft is raised so that it touches when the true one does.
    """
    across, up = craft.width * camera.scale / 2, craft.height * camera.scale / 2
    high = max(up, across / artwork.aspect, smallest / 2 / max(artwork.aspect, 1.0))
    sine, cosine = sincos(state.lean)
    x, y = camera.to_screen(state.x, state.y)
    raised = abs(sine) * (high * artwork.aspect - across) + abs(cosine) * (high - up)
    if raised > 0 and state.altitude > 0:
        raised = max(raised - state.altitude * camera.scale / 3, 0.0)
    return Figure(x, y - raised, high, state.lean + camera.lean_at(state.x), artwork)


def lying(figure: Figure, slope: float, clearance: float) -> Figure:
    """Lower a craft that falls over, so that it lies on its hull and not on the corners of its box.

    `slope` is that of the ground, in degrees clockwise, and `clearance` its distance in pixels.
    """
    tilt = abs((figure.angle - slope + 180) % 360 - 180)
    share = min((tilt - _LYING[0]) / (_LYING[1] - _LYING[0]), 1.0)
    near = 1 - max(clearance, 0.0) / figure.radius
    if not (share > 0 and near > 0):
        return figure
    (sine, cosine), (xs, ys) = sincos(figure.angle - slope), figure.artwork.hull
    gap = abs(sine) * figure.artwork.aspect + abs(cosine) - np.max(xs * sine - ys * cosine)
    return figure._replace(y=figure.y + float(gap) * figure.up * share * near)
