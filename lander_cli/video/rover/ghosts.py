"""Other drives, drawn translucent at the same time as the one that is filmed."""

import numpy as np

from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.ghosts import Rival
from lander_cli.video.painters import Look
from lander_cli.video.rover.craft import paint_craft
from lander_cli.video.rover.guidance import paint_pointer
from lander_cli.video.rover.track import RoverTrack

_TRAIL = np.linspace(-4.0, 0.0, 60)  # seconds
_FADING = np.linspace(0.0, 0.8, len(_TRAIL) - 1)


class RoverGhost:
    def __init__(self, rival: Rival, look: Look) -> None:
        self._track, self._colour = RoverTrack(rival.flight), rival.colour
        self._divergence = None if rival.diverges_at is None else self._track.at(rival.diverges_at)
        self._unit, self._theme = max(look.unit, 0.7), look.theme

    def paint(self, canvas: Canvas, camera: Camera, car: complex, t: float, size: float) -> None:
        """Paint the ghost's trail, a ring where it diverges, and the vehicle or an arrow towards
        it.
        """
        state, unit = self._track.at(t), self._unit
        trail = self._track.at(self._track.jumps.within(t + _TRAIL, t)).place
        canvas.line(*camera.to_screen(trail.real, trail.imag), 1.2 * unit, self._colour, _FADING)
        if self._divergence and t >= self._divergence.t:
            x, y = camera.to_screen(self._divergence.place.real, self._divergence.place.imag)
            canvas.ring(x, y, 5 * unit, 1.3 * unit, self._colour)
        paint_craft(canvas, camera, self._track.mission, state, size, self._theme, self._colour)
        paint_pointer(canvas, camera, car, state.place, self._colour, unit)
