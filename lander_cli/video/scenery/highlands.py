"""Far mountains behind a cratered plain: a height field, seen from low down and lit from the left.

They are dim and hazy, so that nobody takes them for the ground that the craft can hit.
"""

import numpy as np
from PIL import Image

from lander_cli.video.scenery.noise import Field, clouds, crater_height, draws, smoothstep
from lander_cli.video.theme import Theme, mix

_SLICES = 300  # from near to far


def highlands(size: tuple[int, int], theme: Theme, peaks: bool = True) -> Image.Image:
    """Return an RGBa picture whose peaks nearly reach its top. Without peaks, the plain does."""
    width, height = min(size[0], 1920), min(size[1], 540)
    far = np.linspace(0, 1, _SLICES, dtype=np.float32)[:, None]
    relief = _relief(width, far, peaks)
    slope = np.gradient(relief, axis=1) * width / 3.2 + np.gradient(relief, axis=0) * _SLICES / 14
    light = (0.46 + 0.46 * np.tanh(slope)) * (0.62 + 0.38 * far)

    # How high up the picture each slice reaches. What a nearer slice covers is hidden.
    rise = 0.62 * far * (2 - far) + relief if peaks else 1.1 * far * (2 - far) + 0.3 * relief
    reach = np.maximum.accumulate(rise - 0.04) * height
    reach *= min(1.0, (height - 1) / reach.max())
    ups = np.arange(height, 0, -1) - 0.5
    shade = np.array([np.interp(ups, r, li) for r, li in zip(reach.T, light.T, strict=True)]).T
    cover = np.clip(reach[-1] - ups[:, None] + 0.5, 0, 1).astype(np.float32)
    shadow = mix(mix(theme.sky, theme.horizon, 0.4), theme.hills, 0.1)
    tones = np.linspace((*shadow, 255), (*theme.hills, 255), 256).astype(np.uint8)
    rgba = tones[(shade * 255).astype(np.uint8)] * cover[..., None]
    picture = Image.frombytes("RGBa", (width, height), rgba.astype(np.uint8).tobytes())
    return picture.resize(size, Image.Resampling.BILINEAR)


def _relief(width: int, far: Field, peaks: bool) -> Field:
    size = (width, _SLICES)
    massifs = 0.55 + 0.42 * clouds("massifs", size, (7, 5), 2)
    ridges = 1 - np.hypot(clouds("ridges", size, (12, 7), 4, 0.45), 0.12)
    range_ = smoothstep(0.55, 0.9, far) * (1 - smoothstep(0.9, 1.05, far))
    relief: Field = peaks * range_ * massifs * (0.24 + 0.16 * ridges)
    relief += 0.016 * clouds("plain", size, (10, 8), 5, 0.52)
    xs, zs = np.linspace(0, 1, width, dtype=np.float32), far[:, 0]
    for x, z, bigness in draws("far craters", 110 if peaks else 420, 3).tolist():
        across = (0.007 + 0.05 * bigness**5) * (1.3 - z)
        deep, z = across * 2.2, z * (0.8 if peaks else 1.0)
        columns = slice(*np.searchsorted(xs, (x - 1.7 * across, x + 1.7 * across)))
        rows = slice(*np.searchsorted(zs, (z - 1.7 * deep, z + 1.7 * deep)))
        distance = np.hypot((xs[columns] - x) / across, (far[rows] - z) / deep)
        relief[rows, columns] += 0.75 * across * crater_height(distance)
    return relief
