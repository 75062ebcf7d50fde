"""What a picture looks like: its colours, scenery, craft and font. The built-in themes."""

from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image

Colour = tuple[int, int, int]
Style = Literal["shaded", "flat", "lines"]
Shape = Literal["auto", "module", "rocket"]

# The colours of the `moon` theme that carry a meaning.
PANEL: Colour = (12, 15, 26)
RULE: Colour = (46, 54, 76)
MUTED: Colour = (146, 158, 182)
INK: Colour = (238, 242, 250)
GOOD: Colour = (84, 224, 148)
CAUTION: Colour = (255, 190, 70)
BAD: Colour = (255, 72, 64)
ACCENT: Colour = (96, 196, 255)
DEBUG: Colour = (232, 255, 60)
GHOSTS: tuple[Colour, ...] = ((200, 140, 255), (64, 232, 224), (255, 140, 196))
BLACK: Colour = (0, 0, 0)
WHITE: Colour = (255, 255, 255)
_PIXEL_ART = 128  # the most pixels on a side


@dataclass(frozen=True, eq=False)  # compared by identity, which makes it a cheap key for caches
class Theme:
    """docs/themes.md describes the fields."""

    panel: Colour = PANEL
    rule: Colour = RULE
    muted: Colour = MUTED
    ink: Colour = INK
    good: Colour = GOOD
    caution: Colour = CAUTION
    bad: Colour = BAD
    accent: Colour = ACCENT
    debug: Colour = DEBUG
    ghosts: tuple[Colour, ...] = GHOSTS
    sky: Colour = (3, 4, 11)
    horizon: Colour = (13, 18, 39)
    ground: Colour = (126, 126, 133)
    hills: Colour = (70, 78, 104)
    dust: Colour = (214, 208, 198)
    style: Style = "shaded"
    stars: bool = True
    earth: bool = True
    mountains: bool = True
    shape: Shape = "auto"
    sprite: Image.Image | None = None  # RGBA, cropped to what it shows
    background: Image.Image | None = None  # RGB
    font: bytes | None = None
    instruments: tuple[str, ...] | None = None  # None shows all that the kind has

    @property
    def signals(self) -> tuple[Colour, ...]:
        """The colours that carry a meaning. A GIF's palette holds them, however late they show."""
        named = self.rule, self.muted, self.ink, self.good, self.caution, self.bad, self.accent
        return *named, self.debug, *self.ghosts

    def sprite_within(self, size: tuple[int, int]) -> Image.Image:
        """Return the sprite, as large as fits without stretching. Pixel art stays sharp."""
        assert self.sprite
        small = max(self.sprite.size) <= _PIXEL_ART
        sampling = Image.Resampling.NEAREST if small else Image.Resampling.LANCZOS
        scale = min(room / side for room, side in zip(size, self.sprite.size, strict=True))
        width, height = (max(1, round(scale * side)) for side in self.sprite.size)
        return self.sprite.resize((width, height), sampling)

    def verdict(self, passed: bool | None) -> Colour:
        return {True: self.good, False: self.bad, None: self.caution}[passed]


MOON = Theme()
THEMES = {
    "moon": MOON,
    "mars": Theme(
        panel=(28, 15, 13),
        rule=(84, 54, 44),
        muted=(232, 204, 184),
        ink=(255, 246, 236),
        accent=(150, 220, 255),
        bad=(255, 84, 84),
        sky=(58, 36, 36),
        horizon=(206, 142, 98),
        ground=(164, 88, 52),
        hills=(170, 110, 78),
        dust=(240, 190, 144),
        stars=False,
        earth=False,
    ),
    "vector": Theme(
        panel=BLACK,
        rule=(22, 78, 44),
        muted=(84, 186, 120),
        ink=(214, 255, 224),
        good=(64, 255, 128),
        accent=(110, 230, 255),
        sky=BLACK,
        horizon=BLACK,
        ground=(190, 255, 208),
        dust=(150, 230, 176),
        style="lines",
        earth=False,
        mountains=False,
    ),
    "light": Theme(
        panel=WHITE,
        rule=(204, 209, 218),
        muted=(88, 97, 114),
        ink=(20, 24, 34),
        good=(0, 134, 80),
        caution=(190, 112, 0),
        bad=(208, 28, 36),
        accent=(0, 102, 204),
        debug=(176, 0, 176),
        ghosts=((118, 62, 200), (0, 140, 150), (204, 60, 134)),
        sky=WHITE,
        horizon=WHITE,
        ground=(222, 224, 229),
        hills=(238, 240, 244),
        dust=(128, 122, 114),
        style="flat",
        stars=False,
        earth=False,
        mountains=False,
    ),
}
UNCHOSEN = replace(MOON)  # stands for the built-in theme that the flight's mission names


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def unit_for(size: tuple[int, int]) -> float:
    """Return the pixels in one unit of layout. A picture is about 640 by 360 units."""
    width, height = size
    return min(max(width, height) / 640, min(width, height) / 360)
