"""The pieces that a crash throws, simulated as colliding bodies on the flight's own terrain.

They are scenery: they start from where the craft breaks up, and nothing of them is stored.
"""

from functools import cache
from math import hypot, isnan

import numpy as np
from PIL import Image, ImageDraw

from lander_cli.model.schema import Frames
from lander_cli.numerics.random import stream, uniforms
from lander_cli.physics.bodies.placement import bursting
from lander_cli.physics.bodies.settings import BodiesPhysics, BodiesSim, Burst
from lander_cli.physics.bodies.world import Scenery, World
from lander_cli.video.bodies.track import between
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.scenery.noise import draws
from lander_cli.video.sprite import Sprite
from lander_cli.video.theme import Colour, Theme, mix
from lander_cli.world.ground import Ground, ground_through

_PIECES = 22
_RATE, _LONGEST = 40, 15.0  # frames a second, and the seconds after which the pieces hold still
_FASTEST = 1e4  # craft's widths a second; a piece this fast is out of any view at once
_COLOURS = ((236, 178, 56), (208, 212, 222), (255, 214, 110), (140, 147, 164), (236, 238, 242))


class Debris:
    def __init__(self, track: LanderTrack, size: float) -> None:
        """`size` is the craft's width in metres, as it is drawn at touchdown."""
        mission, ground = track.mission, track.mission.terrain.ground
        impact = track.wreck or track.last
        self.t = impact.t
        vx, vy = (0.0 if isnan(speed) else speed for speed in (impact.vx, impact.vy))
        speed = hypot(vx, vy)
        # Each piece keeps a share of the impact's velocity, most of them a small one.
        kept, spins = uniforms(stream(mission.seed, "debris"), 2 * _PIECES).reshape(2, -1)
        skew = min(2 + speed / (6 * size), 20)  # so that even a violent crash leaves some in view
        kept = kept**skew * min(1.0, _FASTEST * size / max(speed, 1e-9))
        blast = min(0.8 * size + 0.15 * speed, 1.6 * size)

        y = max(impact.y, mission.ground_height(impact.x) + 0.35 * size)
        reach = (min(speed, _FASTEST * size) + blast) * _LONGEST + size
        box = (
            impact.x - reach,
            float(ground.ys.min()) - size,
            impact.x + reach,
            max(y, ground.top) + reach,
        )
        radii = 0.022 * size, 0.055 * size
        scenery = Scenery(box, _thinned(ground, radii[0] / 2))
        burst = Burst.model_construct(
            x=impact.x, y=y, count=_PIECES, speed=(0.3 * blast, blast), radius=radii
        )
        new = bursting(burst, scenery, mission.seed, "debris")
        physics = BodiesPhysics.model_construct(
            gravity=mission.physics.gravity, restitution=0.4, friction=0.8, damping=0.0
        )
        sim = BodiesSim.model_construct(rate=_RATE, substeps=1, integrator="trapezoid")
        self._world = World(sim, physics, scenery, _PIECES, compiled=False)
        self._world.add(
            new._replace(vx=new.vx + kept * vx, vy=new.vy + kept * vy, spin=1400 * (spins - 0.5))
        )
        self._frames = [self._world.rows()]

    def at(self, after: float) -> Frames:
        """Return the pieces, so many seconds after the crash.

        It simulates only as far as it is asked.
        """
        frame, share = divmod(min(after, _LONGEST) * _RATE, 1.0)
        while len(self._frames) < frame + 2:
            self._world.step(len(self._frames) - 1)
            self._frames.append(self._world.rows())
        return between(self._frames[int(frame)], self._frames[int(frame) + 1], share, 1 / _RATE)

    def paint(
        self, canvas: Canvas, camera: Camera, after: float, unit: float, theme: Theme
    ) -> None:
        pieces = self.at(after)
        xs, ys = camera.to_screen(pieces["x"], pieces["y"])
        sizes = np.maximum(pieces["radius"] * camera.scale, unit)
        for index, (x, y, size, angle) in enumerate(np.array([xs, ys, sizes, pieces["angle"]]).T):
            if camera.sees(x, y, size):
                _shard(index % 10, theme.ink if theme.style == "lines" else None).draw(
                    canvas, (x, y), (size, size), angle
                )


def _thinned(ground: Ground, spacing: float) -> Ground:
    """Keep one vertex in each stretch of this length, or a piece might touch thousands at once."""
    xs, ys = ground.xs[1:-1], ground.ys[1:-1]
    kept = np.diff(xs // spacing, prepend=-np.inf) > 0
    kept[-1] = True
    return ground if kept.all() else ground_through(np.column_stack((xs, ys))[kept].tolist())


@cache
def _shard(index: int, wire: Colour | None) -> Sprite:
    """Return a torn plate with a crease, whose corners lie about the unit circle.

    In a line drawing it is one stroke, of the colour `wire`.
    """
    turns, reaches = draws(f"shard {index}", 2, 5)
    angles = (np.arange(5) + 0.8 * turns) * (2 * np.pi / 5)
    points = 32 + 22 * (0.85 + 0.45 * reaches) * np.array([np.cos(angles), np.sin(angles)])
    corners, colour = [(x, y) for x, y in points.T.tolist()], _COLOURS[index % len(_COLOURS)]
    art = Image.new("RGBA", (64, 64))
    if wire:
        ImageDraw.Draw(art).line(corners[:3], wire, 8)
    else:
        ImageDraw.Draw(art).polygon(corners, colour)
        ImageDraw.Draw(art).polygon(corners[:3], mix(colour, (30, 24, 24), 0.5))
    return Sprite(art.convert("RGBa"), (-32 / 22, 32 / 22, 32 / 22, -32 / 22))
