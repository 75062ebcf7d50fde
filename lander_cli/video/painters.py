"""The seam between the kinds' painters and all that makes files of their pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple, Protocol

from lander_cli.flight.model import Flight
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.theme import unit_for

CAMERAS = ("follow", "fixed")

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
    return make(flight, look)
