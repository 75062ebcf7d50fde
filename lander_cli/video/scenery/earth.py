"""The Earth: Africa and the Atlantic under clouds, lit from the left like all else."""

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.video.scenery.noise import clouds, smoothstep
from lander_cli.video.sprite import luminous

HALO = 1.25  # the picture reaches this many radii from the centre

# Coasts as longitude and latitude in turn, just fine enough for a disc of this size.
_COASTS = (
    "-17 15 -16 23 -6 35 10 37 11 33 20 31 32 31 43 12 51 11 40 -4 40 -15 32 -29 20 -35 "
    "12 -18 13 -8 9 4 -8 4",
    "-9 37 -9 43 -1 44 -4 48 8 54 5 61 20 70 90 72 90 22 78 8 72 21 57 26 49 30 59 22 44 13 "
    "35 29 36 36 27 37 22 38 13 45 16 39 8 44 -2 37",
    "-80 0 -74 11 -52 5 -49 -1 -35 -6 -41 -22 -58 -38 -68 -54 -75 -48 -70 -19",
    "-90 30 -81 26 -75 38 -56 50 -78 62 -90 62",
    "44 -25 44 -17 49 -12 47 -25",
)
_MAP = 360  # pixels over the 180° of the map


def earth(side: int) -> Image.Image:
    """Draw the Earth in an RGBa square."""
    fine = min(2 * side, 512)
    axis = ((np.arange(fine, dtype=np.float32) + 0.5) / fine * 2 - 1) * HALO
    x, y = np.meshgrid(axis, -axis)
    radius = np.hypot(x, y)
    z = np.sqrt(np.maximum(1 - radius * radius, 0))
    east, north = 0.96 * x + 0.28 * y, 0.96 * y - 0.28 * x  # the axis leans
    latitude, longitude = np.arcsin(np.clip(north, -1, 1)), np.arctan2(east, z)
    rows = np.clip((0.5 - latitude / np.pi) * _MAP, 0, _MAP - 1).astype(np.intp)
    columns = np.clip((0.6 + longitude / np.pi) * _MAP, 0, _MAP - 1).astype(np.intp)

    desert = np.exp(-(((np.abs(latitude) - 0.4) / 0.2) ** 2))[..., None]
    soil = (1 - desert) * (74, 128, 70) + desert * (206, 172, 112)
    colour = np.where(_land()[rows, columns, None], soil, (30, 92, 196))
    swirl = (columns + 16 * np.sin(rows / 13)).astype(np.intp) % _MAP
    weather = clouds("weather", (_MAP, _MAP), (7, 12), 4, 0.65)[rows, swirl]
    cloud = smoothstep(0.1, 0.8, weather + np.abs(north) ** 6)[..., None]
    colour += cloud * (250 - colour)
    colour += 0.6 * (1 - z[..., None]) ** 2 * ((130, 190, 255) - colour)

    day = smoothstep(-0.12, 0.55, -0.74 * x + 0.4 * y + 0.54 * z)
    disc = np.clip((1 - radius) * fine / (2 * HALO) + 0.5, 0, 1)
    halo = 0.42 * (1 - smoothstep(0.85, HALO, radius)) ** 2 * (1 - disc) * day
    light = colour * (disc * (0.07 + 0.93 * day))[..., None] + halo[..., None] * (70, 130, 255)
    return luminous(light, disc).resize((side, side), Image.Resampling.HAMMING)


def _land() -> np.ndarray:
    chart = Image.new("1", (_MAP, _MAP))
    for coast in _COASTS:
        degrees = np.array(coast.split(), float).reshape(-1, 2)
        ImageDraw.Draw(chart).polygon(((degrees * (1, -1) + 90) * _MAP / 180).ravel().tolist(), 1)
    return np.asarray(chart)
