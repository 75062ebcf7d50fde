"""The cockpit's pictures: the video's own painters, as JPEG."""

import io
from dataclasses import replace

from PIL import Image

from lander_cli.flight.model import Flight
from lander_cli.model.settings import setting
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look, Moment, painter_for

_LEAST_SIDE = 300  # pixels; a smaller picture has no room for another instrument


class Screen:
    def __init__(self, flight: Flight, look: Look) -> None:
        inertia = getattr(setting(flight.mission, "physics"), "turn_accel", None) is not None
        if inertia and not flight.origin.engine and min(look.size) >= _LEAST_SIDE * look.marks:
            look = replace(look, readouts=("spin",))  # which the pilot has to stop
        self._painter, self._canvas = painter_for(flight, look), Canvas(look.size)
        self._flight, self._moment = flight, Moment(0.0)
        self._image = Image.frombuffer("RGBX", look.size, self._canvas.rgba, "raw", "RGBX", 0, 1)

    def picture(self, flight: Flight, moment: Moment) -> bytes:
        if flight is not self._flight:
            self._painter.show(flight)
        self._flight, self._moment = flight, moment
        self._painter.paint(self._canvas, moment)
        data = io.BytesIO()
        self._image.save(data, "JPEG", quality=92)
        return data.getvalue()

    def place(self, across: float, down: float) -> tuple[float, float]:
        """Return the world's point at these shares of the latest picture's width and height."""
        width, height = self._canvas.size
        x, y = self._painter.camera(self._moment).to_world(across * width, down * height)
        return float(x), float(y)
