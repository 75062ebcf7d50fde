"""The two vehicles, seen from above. Lengths are in units of `craft.radius`, with the nose up."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import atan, degrees

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from lander_cli.physics.rover.settings import RoverMission
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.rover.textures import SUN
from lander_cli.video.rover.track import RoverInstant
from lander_cli.video.sprite import Sprite
from lander_cli.video.theme import BAD, Colour, Theme

TRACK, AXLE, TYRE = 0.47, 0.6, 0.15  # a wheel's place to the side and along, and its width
_ART, _MARGIN = 200, 14  # pixels in a unit, and those left clear round a sprite

# A rounded box: its centre, its half width and half length, its corners' radius, and its colour.
Part = tuple[float, float, float, float, float, Colour]


def _pair(x: float, *rest: float, colour: Colour) -> list[Part]:
    y, across, along, corner = rest
    return [(side * x, y, across, along, corner, colour) for side in (-1, 1)]


_RED, _GLASS, _WHITE, _DARK = (226, 58, 44), (28, 40, 58), (242, 242, 238), (36, 38, 44)
_GOLD, _METAL = (222, 170, 58), (176, 180, 188)
_PARTS: dict[str, Sequence[Part]] = {
    "racer": [
        (0, 0, 0.41, 0.93, 0.24, _DARK),
        (0, 0, 0.39, 0.91, 0.23, _RED),
        *_pair(0.07, 0, 0.04, 0.9, 0, colour=_WHITE),
        (0, -0.1, 0.32, 0.48, 0.16, _GLASS),
        (0, -0.15, 0.29, 0.25, 0.06, (240, 78, 60)),
        *_pair(0.07, -0.15, 0.04, 0.25, 0, colour=_WHITE),
        *_pair(0.25, 0.81, 0.07, 0.04, 0.04, colour=(255, 240, 180)),
        (0, -0.8, 0.45, 0.07, 0.03, _DARK),
    ],
    "rover": [
        *((0, y, TRACK, 0.03, 0, _DARK) for y in (-AXLE, AXLE)),
        (0, 0, 0.31, 0.84, 0.04, _DARK),
        (0, 0, 0.29, 0.82, 0.03, _METAL),
        (0, 0, 0.44, 0.33, 0.04, _DARK),
        (0, 0, 0.42, 0.31, 0.03, (140, 146, 158)),
        (0, 0.52, 0.25, 0.14, 0.02, _GOLD),
        (0, -0.6, 0.25, 0.17, 0.02, (208, 200, 184)),
        *_pair(0.12, -0.62, 0.08, 0.1, 0.02, colour=(150, 112, 56)),
        *_pair(0.21, 0.06, 0.12, 0.17, 0.07, colour=(220, 222, 226)),
        *_pair(0.21, -0.17, 0.16, 0.13, 0.04, colour=_WHITE),
        *_pair(0.21, -0.02, 0.09, 0.09, 0.09, colour=(150, 112, 40)),
        *_pair(0.21, -0.05, 0.085, 0.085, 0.085, colour=(255, 255, 255)),
        (0.12, 0.76, 0.2, 0.2, 0.2, (150, 112, 40)),
        (0.12, 0.76, 0.18, 0.18, 0.18, (244, 214, 130)),
        (0.12, 0.76, 0.035, 0.035, 0.035, _DARK),
    ],
    "racer wheel": [(0, 0, TYRE / 2 + 0.015, 0.19, 0.05, (16, 16, 20))],
    "rover wheel": [
        (0, 0, TYRE / 2 + 0.015, 0.24, 0.06, _DARK),
        (0, 0, TYRE / 2 + 0.005, 0.16, 0.03, (200, 116, 56)),
    ],
}


@cache
def _sprite(name: str, tint: Colour | None = None) -> Sprite:
    """Return a part's sprite. With a tint, it is only its silhouette in that colour."""
    art = Image.new("RGBA", (2 * _ART, 2 * _ART))
    for x, y, across, along, corner, colour in _PARTS[name]:
        box = np.array([1 + x - across, 1 - y - along, 1 + x + across, 1 - y + along]) * _ART
        ImageDraw.Draw(art).rounded_rectangle(
            box.round().tolist(), int(corner * _ART), tint or colour
        )
    left, top, right, bottom = np.add(art.getbbox() or 0, _MARGIN * np.array([-1, -1, 1, 1]))
    extent = left / _ART - 1, 1 - top / _ART, right / _ART - 1, 1 - bottom / _ART
    return Sprite(art.crop((left, top, right, bottom)).convert("RGBa"), extent)


@lru_cache(maxsize=12)
def _own_sprite(theme: Theme, tint: Colour | None) -> Sprite:
    """Return the theme's sprite, whose longer side spans the vehicle's circle."""
    assert theme.sprite
    picture = theme.sprite_within((2 * _ART, 2 * _ART))
    if tint:
        picture.paste(tint, mask=picture.getchannel("A"))
    art = ImageOps.expand(picture, _MARGIN)
    across, along = (side / _ART / 2 for side in art.size)
    return Sprite(art.convert("RGBa"), (-across, along, across, -along))


def paint_craft(
    canvas: Canvas,
    camera: Camera,
    mission: RoverMission,
    state: RoverInstant,
    size: float,
    theme: Theme,
    ghost: Colour | None = None,
) -> None:
    """Paint the vehicle. `size` is its radius in metres."""
    look, pixels = mission.craft.look, size * camera.scale
    heading = 90 - float(np.angle(state.nose, deg=True))

    def draw(sprite: Sprite, place: complex, turn: float = 0.0, opacity: float = 1.0) -> None:
        where = camera.to_screen(place.real, place.imag)
        sprite.draw(canvas, where, (pixels, pixels), heading + turn, opacity)

    if theme.sprite:
        draw(_own_sprite(theme, ghost), state.place, opacity=0.6 if ghost else 1.0)
        return
    if ghost:
        draw(_sprite(look, ghost), state.place, opacity=0.6)
        return
    draw(_sprite(look, (0, 0, 0)), state.place - 0.16 * size * SUN, opacity=0.45)
    # The Lunar Roving Vehicle steers with both axles, so each turns half as far.
    axles = 2 if look == "rover" else 1
    lock = degrees(atan(2 * AXLE * mission.craft.radius / (axles * mission.physics.turn_radius)))
    turn = float(np.nan_to_num(state.steer)) * min(lock, 35)
    for ahead, angle in ((AXLE, turn), (-AXLE, (1 - axles) * turn)):
        for right in (-TRACK, TRACK):
            draw(_sprite(f"{look} wheel"), state.on_car(right * size, ahead * size), angle)
    draw(_sprite(look), state.place)
    if look == "racer" and (braking := np.fmax(state.brake, state.handbrake)) > 0.0:
        for right in (-0.27, 0.27):
            lamp = state.on_car(right * size, -0.93 * size)
            x, y = camera.to_screen(lamp.real, lamp.imag)
            canvas.glow(x, y, 0.3 * pixels, 0.3 * pixels, BAD, 0.5 + braking / 2)
