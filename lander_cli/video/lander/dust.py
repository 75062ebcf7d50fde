"""Dust that the engine or an impact throws up, and the flash of a crash.

Nothing here is simulated: each grain's place is a closed form of the time, in the craft's own
lengths, so any picture can be painted alone.
"""

from functools import cache
from math import exp

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import State, Track
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.noise import clouds, draws, smoothstep
from lander_cli.video.sprite import Sprite, luminous
from lander_cli.video.theme import Colour

_DUST, _FIRELIGHT = (214, 208, 198), (255, 190, 104)
_PHASE, _LIFE, _SPEED, _RISE, _WEIGHT = draws("dust", 5, 110)
_SIDE = np.resize((-1.0, 1.0), len(_PHASE))
_REACH = 3.5  # the height, in the craft's widths, from which the exhaust stirs the ground


class Dust:
    def __init__(self, track: Track, ground: GroundPainter, size: float, unit: float) -> None:
        """`size` is the craft's width in metres, as it is drawn at touchdown."""
        self._track, self._ground, self._size = track, ground, size
        self._grain = max(0.8, 0.7 * unit)

    def paint_blast(self, canvas: Canvas, camera: Camera, state: State, after: float) -> None:
        """Paint the dust under the engine. In a vacuum it leaves in flat, straight sheets."""
        (sin, cos), track, size = sincos(state.lean), self._track, self._size
        if state.altitude > 2 * _REACH * size or cos < 0.3 or after > 1.5:
            return
        life = 0.7 + 0.7 * _LIFE
        age = ((state.t + after) / life + _PHASE) % 1.0 * life
        born = np.append(state.t + after - age, state.t + after)
        xs, ys = track.places(born)
        heights = np.maximum(ys - self._ground.heights(xs), 0.0)
        force = np.sqrt(track.thrusts(born, state.fuel)) * (1 - heights / (_REACH * size))
        force = (3.2 * force).clip(0, 1)
        if not force.any():
            return
        xs -= heights * sin / cos
        x, y = camera.to_screen(xs[-1], self._ground.heights(xs[-1:])[0])
        pixels, haze = size * camera.scale, float(force.mean())
        canvas.glow(x, y - 0.04 * pixels, 1.9 * pixels, 0.28 * pixels, _DUST, 0.5 * haze)
        canvas.glow(x, y, 0.75 * pixels, 0.16 * pixels, _FIRELIGHT, 0.75 * float(force[-1]))

        ages = np.array([age, age + 0.045])
        gone = (0.1 + (1.0 + 2.2 * _SPEED) * ages) * size
        across = xs[:-1] + _SIDE * gone
        up = gone * (0.02 + 0.26 * _RISE**2) - 0.1 * size * ages * ages
        opacity = force[:-1] * (1 - age / life) * (0.35 + 0.65 * _WEIGHT)
        self._paint_grains(canvas, camera, across, up, opacity, _DUST)

    def paint_crash(self, canvas: Canvas, camera: Camera, figure: Figure, after: float) -> None:
        """Paint a fountain of sparks and dust, a fireball that cools and thins out, and embers."""
        radius, size = figure.radius, self._size
        ages = np.array([[after], [after + 0.05]])
        speed, angle = size * (0.7 + 3.0 * _SPEED), _SIDE * (0.15 + 1.25 * _RISE)
        across = self._track.last.x + np.sin(angle) * speed * ages + 0.3 * size * _SIDE * _PHASE
        up = np.cos(angle) * speed * ages - 0.9 * size * ages * ages
        opacity = (1.3 - after / (0.5 + 1.0 * _LIFE)).clip(0, 1)
        self._paint_grains(canvas, camera, across, up, opacity * (_WEIGHT < 0.5), _DUST)
        self._paint_grains(canvas, camera, across, up, opacity * (_WEIGHT >= 0.5), _FIRELIGHT)

        x, y = figure.point(0, -0.3)
        embers = min(4 * after, 1.0) * (0.3 + 0.4 * exp(-after))
        canvas.glow(x, y, 0.6 * radius, 0.42 * radius, (255, 112, 32), embers)
        grown = radius * (0.5 + 1.5 * (1 - exp(-8 * after)) + 0.5 * after)
        y -= 0.5 * radius * after
        with self._ground.in_front(canvas, camera, x, y, 1.5 * grown):
            for heat, opacity in ((0.55, 1.5 - 1.5 * after), (1.25, 1.3 - 2.8 * after)):
                _fireball(heat).draw(canvas, (x, y), (grown, grown), 14 * after, opacity)

    def _paint_grains(
        self,
        canvas: Canvas,
        camera: Camera,
        across: Floats,
        up: Floats,
        opacity: Floats,
        colour: Colour,
    ) -> None:
        """Paint streaks from the first row of places to the second, at heights above the ground."""
        seen = (opacity > 0.03) & (up[1] > 0)
        xs, ys = camera.to_screen(across[:, seen], (self._ground.heights(across) + up)[:, seen])
        canvas.segments((xs[0], ys[0], xs[1], ys[1]), self._grain, colour, opacity[seen])


@cache
def _fireball(heat: float) -> Sprite:
    """Draw billows that are white where hottest, then yellow, orange, and a sooty red."""
    x, y = np.meshgrid(np.linspace(-1, 1, 320), np.linspace(-1, 1, 320))
    billows = sum(
        weight * np.abs(clouds(f"billows {cells}", (320, 320), (cells, cells), 2, 0.3))
        for cells, weight in ((6, 0.3), (13, 0.16), (28, 0.07))
    )
    depth = 0.6 - np.hypot(x, y) + billows
    cover = smoothstep(0.0, 0.14, depth) * (1 - smoothstep(0.85, 1.0, np.hypot(x, y)))
    glowing = heat * (0.9 * depth + 0.9 * billows)
    shades = (70, 190, 255, 255, 255), (40, 56, 140, 216, 252), (40, 28, 36, 96, 232)
    colour = np.dstack([np.interp(glowing, (0.05, 0.2, 0.38, 0.58, 0.85), c) for c in shades])
    return Sprite(luminous(colour * cover[..., None], cover), (-1, 1, 1, -1))
