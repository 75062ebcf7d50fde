"""A craft that has broken up: scorched pieces that fall to the ground."""

from math import exp

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.craft import Figure
from lander_cli.video.scenery.ground import GroundPainter

# For each piece: how far aside it ends up, in the craft's radii; the angle that it
# ends at; and how high it is thrown.
_LEGS = (-0.55, 62.0, 0.25), (0.9, -62.0, 0.35)
_WIDE = ((0.85, 32.0, 0.5), (-0.35, -16.0, 0.1), (-0.1, 12.0, 0.05), *_LEGS)
_TALL = ((0.95, 98.0, 0.3), (-0.6, -78.0, 0.15), (0.1, 14.0, 0.0), *_LEGS)
_FALL = 0.6  # seconds
_BURIED = 0.3  # of the way from a piece's lowest point to its centre


def paint_wreck(
    canvas: Canvas,
    camera: Camera,
    ground: GroundPainter,
    figure: Figure,
    clearance: float,
    age: float,
) -> None:
    """Paint the pieces `age` seconds after the crash, `clearance` pixels above the ground."""
    share, fallen = 1 - exp(-5 * age), min(age / _FALL, 1.0)
    ends = _TALL if figure.artwork.aspect < 0.75 else _WIDE
    for piece, (aside, lean, throw) in zip(figure.artwork.pieces, ends, strict=False):
        x, y = figure.point(*piece.centre)
        x += share * aside * figure.radius
        angle = figure.angle + share * ((lean - figure.angle + 180) % 360 - 180)
        (sine, cosine), (us, vs) = sincos(angle), piece.outline * figure.up
        room = ground.rows(camera, x + us * cosine + vs * sine) - (1 - _BURIED) * (
            us * sine - vs * cosine
        )
        rest = float(np.median(np.sort(room)[:3])) - clearance
        y += (rest - y) * fallen**2 - 4 * throw * figure.radius * fallen * (1 - fallen)
        piece.sprite.draw(canvas, (x, y), (figure.up, figure.up), angle)
