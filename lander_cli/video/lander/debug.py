"""The `--debug` view: what the physics sees, always true to scale."""

from math import hypot, isnan

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import as_memoryviews
from lander_cli.physics.lander.box import LEFT_FOOT, RIGHT_FOOT, box_of, corner_at
from lander_cli.physics.lander.contact import Pose, gap, meets, rounding_at
from lander_cli.physics.lander.model import LANDED
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.track import LanderInstant, LanderTrack, number_in
from lander_cli.video.overlay.captions import Line
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.theme import Theme
from lander_cli.world.ground import is_peak, segment_at

_IMPACT_SHOWN = 0.3  # seconds


def contact_points(mission: LanderMission, state: LanderInstant) -> list[tuple[float, float]]:
    """Return the corners that touch the ground, and the peaks that touch the box."""
    ground, box = as_memoryviews(mission.terrain.ground), box_of(mission)
    pose, points = Pose(state.x, state.y, *sincos(state.lean)), set()
    near = 100.0 * rounding_at(pose.x, pose.y)
    first, last = (segment_at(ground, pose.x + side * (box.radius + near)) for side in (-1, 1))
    for index in range(first, last + 1):
        for feature in range(8 if is_peak(ground, index) else 4):
            pair = (ground, box, pose, feature, index)
            if abs(gap(*pair)) <= near and meets(*pair):
                vertex = ground.xs[index], ground.ys[index]
                points.add(corner_at(box, feature, *pose) if feature < 4 else vertex)
    return sorted(points)


class LanderDebugView:
    def __init__(
        self, track: LanderTrack, ground: GroundPainter, unit: float, theme: Theme
    ) -> None:
        self._theme = theme
        self._mission, self._ground, self._unit = track.mission, ground, max(unit, 0.7)
        self._box = box_of(track.mission)
        self._track = track
        self._contacts = contact_points(track.mission, track.last) if track.touchdown else []

    def paint(self, canvas: Canvas, camera: Camera, state: LanderInstant) -> list[Line]:
        """Paint the view, and return its lines of text for the corner."""
        unit, theme, (sin, cos) = self._unit, self._theme, sincos(state.lean)
        columns, rows = self._ground.vertices(camera)
        # Vertices that crowd into a line show nothing, so keep one in every few pixels.
        _, apart = np.unique(columns // (2 * unit), return_index=True)
        canvas.discs(columns[apart], rows[apart], 1.4 * unit, theme.panel)
        canvas.discs(columns[apart], rows[apart], 0.7 * unit, theme.ink)

        corners = [corner_at(self._box, c % 4, state.x, state.y, sin, cos) for c in range(5)]
        strokes = {LEFT_FOOT: state.stroke_left, RIGHT_FOOT: state.stroke_right}
        raised = np.outer([strokes.get(corner % 4, 0.0) for corner in range(5)], (sin, cos))
        xs, ys = camera.to_screen(*np.transpose(corners + raised))
        canvas.line(xs, ys, unit, theme.debug)
        feet = [LEFT_FOOT, RIGHT_FOOT]
        canvas.discs(xs[feet], ys[feet], 2.4 * unit, theme.debug)

        x, y = camera.to_screen(state.x, state.y)
        limit, gravity = self._mission.limits.max_vertical_speed, self._mission.physics.gravity
        for right, up, usual, colour in (
            (state.vx, state.vy, limit, theme.accent),
            (state.accel * sin, state.accel * cos, gravity, theme.caution),
        ):
            right, up = (0.0 if isnan(part) else part for part in (right, up))
            if size := hypot(right, up):
                # Half the greatest length at the speed limit, or at a hover.
                scale = 0.28 * camera.height / (size + (usual or 1.0))
                ends = (x, x + right * scale), (y, y - up * scale)
                canvas.arrow(*ends, 1.4 * unit, colour, min(6 * unit, size * scale / 2))
        for point in self._touching(state):
            canvas.ring(*camera.to_screen(*point), 6 * unit, 1.6 * unit, theme.bad)
        return self._lines(state)

    def _touching(self, state: LanderInstant) -> list[tuple[float, float]]:
        """Return the points of contact at the end or, with legs, those of the latest impacts."""
        if self._mission.legs is None:
            return self._contacts if state.state >= LANDED else []
        impacts = self._track.contacts_between(state.t - _IMPACT_SHOWN, state.t + 1e-9)[-4:]
        return [(number_in(e, "at_x", state.x), number_in(e, "at_y", state.y)) for e in impacts]

    def _lines(self, state: LanderInstant) -> list[Line]:
        sim, theme = self._mission.sim, self._theme
        step = min(int(state.share * sim.substeps), sim.substeps - 1) + 1
        milliseconds = 1000 / (sim.rate * sim.substeps)
        return [
            Line(f"frame {state.frame} + {min(state.share, 0.99):.2f}", theme.debug, "figures"),
            Line(f"step {step}/{sim.substeps}, {milliseconds:.4g} ms", theme.debug, "figures"),
            Line(f"x {state.x:.2f}  y {state.y:.2f}", theme.debug, "figures"),
            Line("velocity", theme.accent),
            Line("thrust", theme.caution),
        ]
