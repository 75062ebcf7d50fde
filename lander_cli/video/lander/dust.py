"""Dust that the engine, an impact or a slide throws up, and the flash of a crash.

Nothing here is simulated: each grain's place is a closed form of the time, in the craft's own
lengths, so any picture can be painted alone.
"""

from functools import cache
from math import exp

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats
from lander_cli.physics.lander.legs.outline import LEFT, RIGHT
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import LanderInstant, LanderTrack, number_in
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.noise import clouds, draws, smoothstep
from lander_cli.video.sprite import Sprite, luminous
from lander_cli.video.theme import Colour, Theme

_FIRELIGHT = (255, 190, 104)
_PHASE, _LIFE, _SPEED, _RISE, _WEIGHT = draws("dust", 5, 110)
_SIDE = np.resize((-1.0, 1.0), len(_PHASE))
_REACH = 3.5  # the height, in the craft's widths, from which the exhaust stirs the ground
_SCRAPE = 0.1  # seconds over which a foot's speed is measured
_SETTLES, _MOST_IMPACTS = 1.4, 3  # the seconds for which an impact's dust flies; how many show


class Dust:
    def __init__(
        self, track: LanderTrack, ground: GroundPainter, size: float, unit: float, theme: Theme
    ) -> None:
        """`size` is the craft's width in metres, as it is drawn at touchdown."""
        self._track, self._ground, self._size = track, ground, size
        self._grain = max(0.8, 0.7 * unit)
        self._colour, self._soft = theme.dust, theme.style != "lines"  # whether haze and fire show

    def paint_blast(
        self, canvas: Canvas, camera: Camera, state: LanderInstant, after: float
    ) -> None:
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
        if self._soft:
            canvas.glow(x, y - 0.04 * pixels, 1.9 * pixels, 0.28 * pixels, self._colour, 0.5 * haze)
            canvas.glow(x, y, 0.75 * pixels, 0.16 * pixels, _FIRELIGHT, 0.75 * float(force[-1]))

        ages = np.array([age, age + 0.045])
        gone = (0.1 + (1.0 + 2.2 * _SPEED) * ages) * size
        across = xs[:-1] + _SIDE * gone
        up = gone * (0.02 + 0.26 * _RISE**2) - 0.1 * size * ages * ages
        opacity = force[:-1] * (1 - age / life) * (0.35 + 0.65 * _WEIGHT)
        self._paint_grains(canvas, camera, across, up, opacity, self._colour)

    def paint_contact(self, canvas: Canvas, camera: Camera, t: float) -> None:
        """Paint the dust that each recent impact throws both ways, and a slide throws ahead."""
        track, size = self._track, self._size
        brisk = max(track.mission.limits.max_vertical_speed, 0.1)
        for impact in track.contacts_between(t - _SETTLES, t)[-_MOST_IMPACTS:]:
            if impact.t == track.end:  # which has the engine's dust, or a crash's
                continue
            speed = number_in(impact, "speed", abs(number_in(impact, "vy")))
            x, age = number_in(impact, "at_x", number_in(impact, "x")), t - impact.t
            force, fade = min(speed / brisk, 1.5) ** 0.5, 1 - age / _SETTLES
            self._paint_spray(canvas, camera, x, _SIDE * force, np.full(len(_LIFE), age))
            reach = size * force * (0.15 + 0.5 * age**0.5)
            self._paint_haze(canvas, camera, x, reach, 0.6 * min(force, 1.0) * fade**2)

        if track.mission.legs is None:
            return
        ages = (t / _SETTLES + _PHASE) % 1.0 * _SETTLES
        born = t - ages
        touching = track.sampled("touching", born).astype(np.intp)
        if not touching.any():
            return
        # Each grain leaves a foot that touches, at the speed at which that foot scrapes along.
        sides = np.where(touching & 3 == LEFT, -1.0, np.where(touching & 3 == RIGHT, 1.0, _SIDE))
        feet, later = (self._feet(times, sides) for times in (born, born + _SCRAPE))
        speeds = (later - feet) / _SCRAPE * (touching > 0)
        force = (
            np.sign(speeds)
            * np.sqrt(np.minimum(abs(speeds) / brisk, 1.5))
            * (abs(speeds) > 0.05 * brisk)
        )
        self._paint_spray(canvas, camera, feet, force, ages)
        for x, strength, age in np.array([feet, abs(force), ages]).T[:10].tolist():
            reach, fade = size * (0.12 + 0.3 * age), 1 - age / _SETTLES
            self._paint_haze(canvas, camera, x, reach, 0.4 * strength * fade)

    def _feet(self, times: Floats, sides: Floats) -> Floats:
        """Return the x of the left foot, or where `sides` is 1 of the right, at each time."""
        times, craft = np.minimum(times, self._track.end), self._track.mission.craft
        angles = np.radians(self._track.sampled("angle", times))
        feet: Floats = self._track.sampled("x", times) + sides * craft.width / 2 * np.cos(angles)
        return feet - craft.height / 2 * np.sin(angles)

    def _paint_spray(
        self, canvas: Canvas, camera: Camera, xs: Floats | float, force: Floats, ages: Floats
    ) -> None:
        """Paint grains that left the ground `ages` ago, to the side of their `force`."""
        size, both = self._size, np.array([ages, ages + 0.045])
        across = xs + force * size * (0.1 + 0.7 * _SPEED) * both
        up = abs(force) * size * (0.06 + 0.4 * _RISE) * both - 0.28 * size * both * both
        opacity = np.minimum(2 * abs(force), 1) * (1 - ages / _SETTLES) * (0.4 + 0.6 * _WEIGHT)
        self._paint_grains(canvas, camera, across, up, opacity, self._colour)

    def _paint_haze(
        self, canvas: Canvas, camera: Camera, x: float, reach: float, opacity: float
    ) -> None:
        if self._soft:
            column, row = camera.to_screen(x, self._ground.heights([x])[0] + 0.1 * reach)
            pixels = reach * camera.scale
            canvas.glow(column, row, pixels, 0.45 * pixels, self._colour, opacity)

    def paint_crash(self, canvas: Canvas, camera: Camera, figure: Figure, after: float) -> None:
        """Paint a fountain of sparks and dust, a fireball that cools and thins out, and embers."""
        radius, size = figure.radius, self._size
        ages = np.array([[after], [after + 0.05]])
        speed, angle = size * (0.7 + 3.0 * _SPEED), _SIDE * (0.15 + 1.25 * _RISE)
        across = (
            (self._track.wreck or self._track.last).x
            + np.sin(angle) * speed * ages
            + 0.3 * size * _SIDE * _PHASE
        )
        up = np.cos(angle) * speed * ages - 0.9 * size * ages * ages
        opacity = (1.3 - after / (0.5 + 1.0 * _LIFE)).clip(0, 1)
        self._paint_grains(canvas, camera, across, up, opacity * (_WEIGHT < 0.5), self._colour)
        self._paint_grains(canvas, camera, across, up, opacity * (_WEIGHT >= 0.5), _FIRELIGHT)

        if not self._soft:
            return
        x, y = figure.x, figure.y + 0.45 * figure.up
        embers = min(4 * after, 1.0) * (0.3 + 0.4 * exp(-after))
        canvas.glow(x, y, 0.6 * radius, 0.42 * radius, (255, 112, 32), embers)
        if after > 1.0:
            return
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
