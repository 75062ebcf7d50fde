"""What each kind of ground looks like."""

from typing import NamedTuple

from lander_cli.video.theme import MOON, Colour, Theme, mix


class Material(NamedTuple):
    colour: Colour
    mottle: float  # how much its brightness varies in broad patches
    grain: float  # and in specks
    rut: float  # how dark a wheel that does not slip leaves it
    dust: Colour
    loose: float  # how much dust such a wheel raises


MATERIALS = {
    "regolith": Material((108, 106, 104), 0.04, 0.22, 0.24, (196, 192, 186), 0.8),
    "dust": Material((138, 135, 130), 0.025, 0.08, 0.3, (212, 208, 202), 1.0),
    "tarmac": Material((70, 73, 80), 0.02, 0.15, 0.03, (214, 216, 222), 0.0),
    "gravel": Material((128, 110, 90), 0.035, 0.3, 0.16, (206, 186, 156), 0.8),
    "sand": Material((166, 150, 120), 0.025, 0.1, 0.22, (226, 212, 182), 1.0),
    "grass": Material((54, 86, 52), 0.065, 0.3, 0.20, (126, 122, 84), 0.3),
    "ice": Material((140, 170, 190), 0.04, 0.12, 0.04, (236, 246, 252), 0.1),
}


def material_in(theme: Theme, look: str) -> Material:
    """Return a material as a theme draws it. Bare soil takes the colour of the theme's ground."""
    material = MATERIALS[look]
    if theme.style != "shaded":
        colour = mix(theme.sky, material.colour, 0.16 if theme.style == "lines" else 0.3)
        return material._replace(colour=colour, mottle=0.0, grain=0.0)
    if look not in ("regolith", "dust"):
        return material
    channels = zip(material.colour, theme.ground, MOON.ground, strict=True)
    red, green, blue = (own * ours // moon for own, ours, moon in channels)
    return material._replace(colour=(red, green, blue))
