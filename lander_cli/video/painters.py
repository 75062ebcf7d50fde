"""The seam between the kinds' painters and all that makes files of their pictures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple, Protocol

from lander_cli.flight.model import Flight
from lander_cli.flight.standard_view import own_columns, standard_view
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.theme import unit_for

CAMERAS = ("follow", "fixed")
_OWN_READOUTS = 4  # of an engine's own columns, unless others are asked for
_LEAST_SIDE = 300  # pixels; a smaller picture has no room for them

# Each module has a `PAINTER`, which is called with a flight and a `Look`.
PAINTERS = {
    "lander": "lander_cli.video.lander.painter",
    "bodies": "lander_cli.video.bodies.painter",
    "rover": "lander_cli.video.rover.painter",
}


@dataclass(frozen=True)
class Look:
    """All that decides a picture, besides the flight and the moment."""

    size: tuple[int, int]
    camera: str = "follow"
    zoom: float = 1.0
    hud: bool = True
    debug: bool = False
    ghosts: tuple[Flight, ...] = ()
    live: bool = False  # the flight is still under way, so nothing may depend on how it ends
    marks: float = 1.0  # how many times larger than usual the words and marks are
    readouts: tuple[str, ...] = ()  # columns to show after the usual instruments

    @property
    def unit(self) -> float:
        return unit_for(self.size) * self.marks


class Moment(NamedTuple):
    t: float  # the flight's time
    after: float = 0.0  # seconds of outro since its last frame
    verdict: float = 0.0  # the closing card's opacity
    clock: float = 0.0  # seconds of video, by which warnings blink
    speed: float = 1.0  # seconds of flight in a second of video


class Painter(Protocol):
    """A picture depends on its moment alone, never on those painted before it."""

    def show(self, flight: Flight) -> None:
        """Paint this flight from now on. Its mission is the same, so the scenery is kept."""

    def camera(self, moment: Moment) -> Camera: ...

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        """Replace every pixel of a canvas of the look's size."""


def painter_for(flight: Flight, look: Look) -> Painter:
    make: Callable[[Flight, Look], Painter] = import_module(PAINTERS[flight.mission.kind]).PAINTER
    look = replace(look, ghosts=tuple(map(standard_view, look.ghosts)))
    return _EnginePainter(make, flight, look) if flight.origin.protocol == 2 else make(flight, look)


class _EnginePainter:
    """Paints a flight of an engine's own columns, through the painter of its kind."""

    def __init__(self, make: Callable[[Flight, Look], Painter], flight: Flight, look: Look) -> None:
        self._first = standard_view(flight)
        if look.hud and not look.readouts and min(look.size) >= _LEAST_SIDE * look.marks:
            shown = [c for c in own_columns(flight) if self._first.column(c.name).role == "signal"]
            look = replace(look, readouts=tuple(c.name for c in shown[:_OWN_READOUTS]))
        self._painter = make(self._first, look)

    def show(self, flight: Flight) -> None:
        self._painter.show(standard_view(flight, like=self._first))

    def camera(self, moment: Moment) -> Camera:
        return self._painter.camera(moment)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        self._painter.paint(canvas, moment)
