"""One palette for a whole GIF: the theme's colours, and the best of the rest for some samples."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lander_cli.video.canvas import Pixels
from lander_cli.video.theme import MOON, Theme, mix

CLEAR = 255  # the index of a pixel that keeps its colour from the picture before
_SIX_BITS = np.frombuffer(bytes((252, 252, 252, 0)), np.uint32)[0]
_UNSEEN_STEP = 4
_MOST_SAMPLED = 60_000  # pixels of each sample


class Palette:
    def __init__(self, samples: Iterable[Pixels], theme: Theme = MOON) -> None:
        signals = [mix(theme.panel, c, share) for c in theme.signals for share in (0.4, 0.7, 1)]
        pinned = np.array([theme.panel, *signals], np.uint8)
        colours = np.concatenate((pinned, _typical_colours(samples, CLEAR - len(pinned))))
        self.colours: NDArray[np.uint8] = np.resize(colours, (256, 3))
        # A step between near shades of lit ground does not show, though in the dark sky it would.
        wide = self.colours.astype(np.int16)
        steps = np.abs(wide[:, None] - wide).max(axis=2)
        lit = (wide.min(axis=1) > 60) & (theme.style == "shaded")  # a flat colour shows any step
        self._distinct = steps > np.where(lit, _UNSEEN_STEP, 0)
        self._distinct[CLEAR] = True
        self._image = Image.new("P", (1, 1))
        self._image.putpalette(colours.tobytes())

    def indexes(self, pixels: Pixels) -> NDArray[np.uint8]:
        """Return the nearest colour to each pixel of a row.

        Dithering would crawl, and not compress.
        """
        row = Image.frombytes("RGB", (len(pixels), 1), pixels.tobytes(), "raw", "RGBX")
        nearest = row.quantize(palette=self._image, dither=Image.Dither.NONE)
        return np.frombuffer(nearest.tobytes(), np.uint8)

    def differ(self, shown: NDArray[np.uint8], wanted: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Return where the colour on show cannot pass for the one that is wanted."""
        pairs = shown.astype(np.intp) << 8 | wanted
        distinct: NDArray[np.bool_] = self._distinct.reshape(-1).take(pairs)
        return distinct


def _typical_colours(samples: Iterable[Pixels], count: int) -> NDArray[np.uint8]:
    """Choose colours.

    Each is weighted by the root of its area, so the sky does not crowd out the craft.
    """
    pixels = [s.reshape(-1)[:: s.size // _MOST_SAMPLED | 1] & _SIX_BITS for s in samples]
    colours, areas = np.unique(np.concatenate(pixels), return_counts=True)
    votes = np.repeat(colours, np.sqrt(areas).astype(np.intp))
    ballot = Image.frombytes("RGB", (len(votes), 1), votes.tobytes(), "raw", "RGBX")
    chosen = ballot.quantize(count, Image.Quantize.MEDIANCUT).getpalette() or []
    # Back to the middle of what the lost bits stood for.
    return np.array([value | 1 for value in chosen[: 3 * count]], np.uint8).reshape(-1, 3)
