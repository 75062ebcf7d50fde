"""All that is too far away to move with the camera: stars, the Earth, highlands and the horizon."""

from functools import lru_cache
from math import log10, sqrt
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels, packed
from lander_cli.video.scenery.earth import earth
from lander_cli.video.scenery.highlands import highlands
from lander_cli.video.scenery.noise import clouds, draws, stretched
from lander_cli.video.theme import MOON, Theme, mix, unit_for

_PEAKS, _PLAIN = 0.5, 0.45  # the shares of the view's height that these take up
_STEPS_TO_SPACE = 48
_FOCAL = 0.42  # the focal length, over the picture's width, of the lens that sees the horizon


class _Distance(NamedTuple):
    """How the far scenery lies, in whole pixels so that pictures can share it."""

    sunk: int  # of the highlands
    horizon: int = 0  # the height of a round body's horizon in the middle of the view
    sag: int = 0  # how much lower that is at the sides
    space: int = 0  # steps from the theme's sky to a black one


def paint_sky(canvas: Canvas, camera: Camera, theme: Theme, scale_height: float | None) -> None:
    """Fill the view. `scale_height` is that of the air, above which a lit sky turns black."""
    size = camera.width, camera.height
    far = _Distance(0) if theme.background else _distance(camera, theme, scale_height)
    canvas.pixels[: camera.height] = _backdrop(size, theme, far)


@lru_cache(maxsize=2)
def background(size: tuple[int, int], theme: Theme) -> Pixels | None:
    """Return the theme's own background, if it has one, cropped to fill the view."""
    return packed(np.asarray(ImageOps.fit(theme.background, size))) if theme.background else None


def _distance(camera: Camera, theme: Theme, scale_height: float | None) -> _Distance:
    """As the view widens the highlands sink out of sight, and a round body's horizon rises."""
    span, pixels = camera.height / camera.scale, camera.height
    height = span / 2  # about that of a craft which the camera follows
    thin = _share(height / scale_height, 0.5, 6) if scale_height and theme.style == "shaded" else 0
    space = 0 if theme.stars else round(_STEPS_TO_SPACE * thin)
    if not camera.radius:
        return _Distance(round(0.6 * _share(span, 3e3, 95e3) * _PEAKS * pixels), space=space)
    up = _share(span / camera.radius, 5e-4, 6e-3)
    # From further still, the curve of the ground itself is the horizon.
    horizon = _PLAIN * (0.55 + 0.45 * up) * (1 - _share(span / camera.radius, 0.15, 0.4))
    dip = sqrt((1 + height / camera.radius) ** 2 - 1)  # the tangent of the horizon's dip
    sag = min(dip * (sqrt(_FOCAL**2 + 0.25) - _FOCAL) * camera.width, pixels)
    sunk = round(up * _PEAKS * pixels)
    return _Distance(sunk, round(horizon * pixels), round(sag), space) if up else _Distance(0)


def _share(value: float, low: float, high: float) -> float:
    """Return how far a value lies from `low` to `high`, on a logarithmic scale."""
    return min(max(log10(value / low) / log10(high / low), 0.0), 1.0)


@lru_cache(maxsize=4)
def _backdrop(size: tuple[int, int], theme: Theme, far: _Distance) -> Pixels:
    if (own := background(size, theme)) is not None:
        return own
    canvas = Canvas(size)
    canvas.pixels[:] = _heavens(size, theme, far.space)
    if far.horizon:
        _paint_horizon(canvas, theme, far)
    if theme.mountains:
        mountains = _mountains(size, theme)
        canvas.overlay(mountains, 0, size[1] - mountains.height + far.sunk)
    return canvas.pixels


def _paint_horizon(canvas: Canvas, theme: Theme, far: _Distance) -> None:
    """Paint a plain whose far edge curves as a wide lens would see it from this height."""
    (width, height), top = canvas.size, canvas.height - far.horizon
    across = (np.arange(width) + 0.5) / width - 0.5
    drop = far.sag * (np.hypot(_FOCAL, across) - _FOCAL) / (sqrt(_FOCAL**2 + 0.25) - _FOCAL)
    if theme.style != "shaded":
        colour = mix(theme.sky, theme.muted, 0.45)
        canvas.line(
            np.arange(0, width, 4), top + drop[::4], max(1, unit_for(canvas.size) / 2), colour
        )
        return
    plain = _plain(canvas.size, theme, far.space > 0)
    # Each strip of the picture is sheared to follow the curve.
    edges = np.linspace(0, width, 33).round().astype(int).tolist()
    drops, rows = np.interp(edges, np.arange(width) + 0.5, drop).tolist(), plain.height
    mesh = [
        ((x0, 0, x1, rows), (x0, -d0, x0, rows - d0, x1, rows - d1, x1, -d1))
        for x0, x1, d0, d1 in zip(edges, edges[1:], drops, drops[1:], strict=False)
        if x1 > x0
    ]
    bent = plain.transform((width, rows), Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
    canvas.overlay(bent, 0, top - (rows - round(_PLAIN * height)))


@lru_cache(maxsize=2)
def _plain(size: tuple[int, int], theme: Theme, air: bool) -> Image.Image:
    """Return the far plain, under a band of glowing air if there is any."""
    width, rows, band = size[0], max(2, round(_PLAIN * size[1])), max(2, size[1] // 9)
    glow = np.minimum(np.arange(band + rows) / (1.1 * band), 1) ** 3 * air
    strip = (glow[:, None] * (*theme.horizon, 255)).astype(np.uint8)[:, None]
    picture = Image.fromarray(strip).resize((width, band + rows), Image.Resampling.NEAREST)
    picture = Image.frombytes("RGBa", picture.size, picture.tobytes()).convert("RGBA")
    picture.alpha_composite(highlands((width, rows), theme, peaks=False).convert("RGBA"), (0, band))
    return picture.convert("RGBa")


@lru_cache(maxsize=2)
def _mountains(size: tuple[int, int], theme: Theme) -> Image.Image:
    # A narrow picture shows a part of the range, not a squeezed one.
    return highlands((max(size[0], 3 * size[1] // 2), max(2, round(_PEAKS * size[1]))), theme)


@lru_cache(maxsize=2)
def _heavens(size: tuple[int, int], theme: Theme, space: int) -> Pixels:
    canvas = _sky(size, theme, theme.stars, theme.earth)
    if not space:
        return canvas.pixels
    night = _sky(size, MOON, True, theme.earth)
    return packed(
        np.asarray(Image.blend(canvas.image, night.image, space / _STEPS_TO_SPACE))[..., :3]
    )


@lru_cache(maxsize=3)
def _sky(size: tuple[int, int], theme: Theme, stars: bool, with_earth: bool) -> Canvas:
    (width, height), canvas, unit = size, Canvas(size), unit_for(size)
    _paint_gradient(canvas, theme, milky_way=stars and theme.style == "shaded")
    if stars:
        _paint_stars(canvas, unit, theme)
    if with_earth:
        globe = earth(max(4, round(66 * unit)))
        canvas.overlay(globe, round(0.81 * width - globe.width / 2), round(0.11 * height))
    return canvas


def _paint_gradient(canvas: Canvas, theme: Theme, milky_way: bool) -> None:
    x, y = np.meshgrid(np.linspace(0, 1, 160), np.linspace(0, 1, 90))
    sky = theme.sky + y[..., None] * np.subtract(theme.horizon, theme.sky)
    if milky_way:
        band = np.exp(-(((y - 0.62 + 0.95 * x) / 0.2) ** 2))
        haze = band * np.maximum(0.7 + 0.5 * clouds("milky way", (160, 90), (8, 5), 4, 0.7), 0)
        sky += haze[..., None] * (9, 9, 15)
    planes = [stretched(sky[..., c].astype(np.float32), canvas.size) for c in range(3)]
    canvas.pixels[:] = packed((np.dstack(planes) + 0.01).clip(0, 255))


def _paint_stars(canvas: Canvas, unit: float, theme: Theme) -> None:
    crowd = min(1.0, unit) * min(canvas.width * canvas.height / (unit * unit * 640 * 360), 4)
    stars = [
        (520, 0.36, 0.6, (190, 204, 240)),
        (70, 0.55, 0.9, (255, 232, 204)),
        (22, 0.8, 1.0, (222, 234, 255)),
    ]
    for count, radius, brightest, colour in (
        stars if theme.style == "shaded" else [(70, 0.6, 0.9, theme.ink)]
    ):
        xs, ys, brightness = draws(f"{count} stars", 3, round(count * crowd))
        xs, ys = xs * canvas.width, ys * canvas.height
        canvas.discs(xs, ys, max(0.4, radius * unit), colour, brightest * (0.3 + 0.7 * brightness))
