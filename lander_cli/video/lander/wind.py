"""The wind: streaks that drift across the sky with it, and its speed in words."""

import numpy as np

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.lander.track import LanderInstant, LanderTrack
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import figures
from lander_cli.video.painters import Look
from lander_cli.video.scenery.ground import GroundPainter
from lander_cli.video.scenery.noise import draws
from lander_cli.video.units import converted

_ACROSS, _DOWN, _NEARNESS = draws("wind", 3, 34)
_BREEZE = 8.0  # m/s; a stronger wind shows less than in proportion
_PACE, _LENGTH = 170.0, 0.2  # units a second in a breeze; a streak's length, in seconds


def paint_wind(
    canvas: Canvas, camera: Camera, ground: GroundPainter, track: LanderTrack, t: float, look: Look
) -> None:
    """Paint streaks whose length and pace follow the wind, gusts included, whatever the zoom."""
    gone, speed = track.blown(t, lambda wind: np.arcsinh(wind / _BREEZE))
    pace, width = _PACE * look.unit * (0.5 + _NEARNESS), 1.2 * camera.width
    heads = (_ACROSS * width + gone * pace) % width - 0.1 * camera.width
    rows = _DOWN * 0.85 * camera.height
    # Each fades out towards its tail.
    xs = heads - np.linspace(0, 1, 4)[:, None] * speed * pace * _LENGTH
    opacity = np.array([[0.55], [0.36], [0.18]]) * (0.4 + 0.6 * _NEARNESS) * min(4 * abs(speed), 1)
    opacity *= (ground.rows(camera, heads) - rows).clip(0, 20 * look.unit) / (20 * look.unit)
    if (air := track.mission.air) and air.scale_height:  # they thin out with the air
        opacity *= np.exp(-max(camera.y, 0.0) / air.scale_height)
    ends = xs[:-1].ravel(), np.tile(rows, 3), xs[1:].ravel(), np.tile(rows, 3)
    canvas.segments(ends, max(1.0, 0.7 * look.unit), look.theme.dust, opacity.ravel())


def wind_line(state: LanderInstant, look: Look) -> Line:
    speed, unit = converted(abs(state.wind), "m/s", look.units)
    return Line(
        f"WIND {figures(speed)} {unit} {'»' if state.wind >= 0 else '«'}",
        look.theme.muted,
        "figures",
    )
