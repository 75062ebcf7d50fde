"""All that is too far away to move with the camera: stars, the Earth and the highlands."""

from functools import lru_cache
from math import log10

import numpy as np
from PIL import Image

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels, packed
from lander_cli.video.scenery.earth import earth
from lander_cli.video.scenery.highlands import highlands
from lander_cli.video.scenery.noise import clouds, draws, stretched
from lander_cli.video.theme import unit_for

_ZENITH, _HORIZON = np.array((3, 4, 11)), np.array((10, 14, 31))
_PEAKS = 0.5  # the share of the view's height that the highlands take up


def paint_sky(canvas: Canvas, camera: Camera) -> None:
    """Fill the view. As it widens from 3 to 100 km, the highlands sink out of sight."""
    sunk = min(max(log10(camera.height / camera.scale / 3000) / 1.5, 0.0), 1.0)
    size = camera.width, camera.height
    canvas.pixels[: camera.height] = _backdrop(size, round(0.6 * sunk * _PEAKS * camera.height))


@lru_cache(maxsize=2)
def _backdrop(size: tuple[int, int], sunk: int) -> Pixels:
    space, mountains = _layers(size)
    canvas = Canvas(size)
    canvas.pixels[:] = space
    canvas.overlay(mountains, 0, size[1] - mountains.height + sunk)
    return canvas.pixels


@lru_cache(maxsize=2)
def _layers(size: tuple[int, int]) -> tuple[Pixels, Image.Image]:
    (width, height), canvas, unit = size, Canvas(size), unit_for(size)
    _paint_milky_way(canvas)
    _paint_stars(canvas, unit)
    globe = earth(max(4, round(66 * unit)))
    canvas.overlay(globe, round(0.81 * width - globe.width / 2), round(0.11 * height))
    # A narrow picture shows a part of the range, not a squeezed one.
    return canvas.pixels, highlands((max(width, 3 * height // 2), max(2, round(_PEAKS * height))))


def _paint_milky_way(canvas: Canvas) -> None:
    x, y = np.meshgrid(np.linspace(0, 1, 160), np.linspace(0, 1, 90))
    band = np.exp(-(((y - 0.62 + 0.95 * x) / 0.2) ** 2))
    haze = band * np.maximum(0.7 + 0.5 * clouds("milky way", (160, 90), (8, 5), 4, 0.7), 0)
    sky = _ZENITH + y[..., None] * 1.4 * (_HORIZON - _ZENITH) + haze[..., None] * (9, 9, 15)
    planes = [stretched(sky[..., c].astype(np.float32), canvas.size) for c in range(3)]
    canvas.pixels[:] = packed(np.dstack(planes))


def _paint_stars(canvas: Canvas, unit: float) -> None:
    crowd = min(1.0, unit) * min(canvas.width * canvas.height / (unit * unit * 640 * 360), 4)
    for count, radius, brightest, colour in (
        (520, 0.36, 0.6, (190, 204, 240)),
        (70, 0.55, 0.9, (255, 232, 204)),
        (22, 0.8, 1.0, (222, 234, 255)),
    ):
        xs, ys, brightness = draws(f"{count} stars", 3, round(count * crowd))
        xs, ys = xs * canvas.width, ys * canvas.height
        canvas.discs(xs, ys, max(0.4, radius * unit), colour, brightest * (0.3 + 0.7 * brightness))
