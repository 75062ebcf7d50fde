"""The box and all that is fixed in it, painted once for as long as the camera holds still."""

import numpy as np

from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.simulation import scenery_of
from lander_cli.video.bodies.track import BodiesInstant
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Pixels, packed
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.sky import background
from lander_cli.video.theme import Theme, mix


class Stage:
    def __init__(self, mission: BodiesMission, unit: float, theme: Theme) -> None:
        self._mission, self._unit, self._theme = mission, unit, theme
        self._segments = scenery_of(mission).segments.T
        self._ground = None
        if mission.terrain:  # under a plain sky, where the Earth would pass for a ball
            bare = mission.terrain.model_copy(update={"pads": ()})
            self._ground = GroundPainter(bare, unit, 1.0, theme)
        self._kept: tuple[Camera, Pixels] | None = None

    def paint(self, canvas: Canvas, camera: Camera) -> None:
        view, theme = canvas.pixels[: camera.height], self._theme
        if self._kept is not None and self._kept[0] == camera:
            view[:] = self._kept[1]
            return
        if (own := background((camera.width, camera.height), theme)) is not None:
            view[:] = own
        else:
            above, below = (mix(sky, theme.rule, 0.3) for sky in (theme.sky, theme.horizon))
            view[:] = packed(np.linspace(above, below, camera.height))[:, None]
        outside = mix(theme.sky, theme.panel, 0.3)
        if self._ground:
            self._ground.paint(canvas, camera)
        world, thickness = self._mission.world, max(1, round(1.5 * self._unit))
        xs, ys = camera.to_screen(np.array([0, world.width]), np.array([world.height, 0]))
        (left, right), (top, bottom) = (
            np.rint(edges).clip(-99, 9999).astype(int).tolist() for edges in (xs, ys)
        )
        for out, colour in ((0, mix(theme.rule, theme.muted, 0.45)), (thickness, outside)):
            canvas.fill(0, 0, left - out, camera.height, colour)
            canvas.fill(right + out, 0, camera.width, camera.height, colour)
            canvas.fill(0, 0, camera.width, top - out, colour)
            canvas.fill(0, bottom + out, camera.width, camera.height, colour)
        x0, y0, x1, y1 = self._segments
        ends = *camera.to_screen(x0, y0), *camera.to_screen(x1, y1)
        canvas.segments(ends, max(1.0, 1.6 * self._unit), theme.muted)
        self._kept = camera, view.copy()

    def paint_forces(self, canvas: Canvas, camera: Camera, state: BodiesInstant) -> None:
        """Paint a glow where each force is acting, which fades outwards as it does."""
        mission, t, (strength, *place) = self._mission, state.t, state.push
        for force in mission.force:
            if force.at <= t and (force.until is None or t < force.until):
                reach = force.radius * camera.scale
                canvas.glow(
                    *camera.to_screen(force.x, force.y), reach, reach, self._theme.accent, 0.3
                )
        if strength:
            reach = (mission.push.radius or 0.0) * camera.scale
            canvas.glow(*camera.to_screen(*place), reach, reach, self._theme.caution, 0.3)
