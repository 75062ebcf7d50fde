"""The colours that carry a meaning. A GIF's palette always holds them, however late they appear."""

Colour = tuple[int, int, int]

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

SIGNALS = (RULE, MUTED, INK, GOOD, CAUTION, BAD, ACCENT, DEBUG, *GHOSTS)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def verdict_colour(passed: bool | None) -> Colour:
    return {True: GOOD, False: BAD, None: CAUTION}[passed]


def unit_for(size: tuple[int, int]) -> float:
    """Return the pixels in one unit of layout. A picture is about 640 by 360 units."""
    width, height = size
    return min(max(width, height) / 640, min(width, height) / 360)
