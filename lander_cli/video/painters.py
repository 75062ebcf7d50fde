"""The seam between the kinds' painters and all that makes files of their pictures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple, Protocol

from PIL import Image

from lander_cli.flight.model import Flight
from lander_cli.flight.standard_view import own_columns, standard_view
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas
from lander_cli.video.theme import MOON, THEMES, UNCHOSEN, Theme, unit_for
from lander_cli.video.typeface import Face, face

# For a recording of a game, it returns what gives the game's own picture at a time.
Projector = Callable[[Flight], Callable[[float], Image.Image]]
CAMERAS = ("follow", "fixed")
_OWN_READOUTS = 4  # of an engine's own columns, unless others are asked for
_TALL = 1.3  # the height over the width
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
    theme: Theme = UNCHOSEN
    units: str = "metric"
    title: str | None = None  # in place of the mission's name
    peers: tuple[Flight, ...] = ()  # the flights of all the views that share one scale
    projector: Projector | None = None

    @property
    def unit(self) -> float:
        return unit_for(self.size) * self.marks

    @property
    def tall(self) -> bool:
        """Whether this is a whole picture for a phone that is held upright."""
        return self.size[1] > _TALL * self.size[0] and not (self.live or self.peers)

    @property
    def margins(self) -> tuple[int, int]:
        """The pixels at the top and at the bottom that a phone's player may cover."""
        return (round(0.07 * self.size[1]), round(0.1 * self.size[1])) if self.tall else (0, 0)

    def face(self, units: float, bold: bool = False) -> Face:
        return face(units, self.unit, bold, self.theme.font)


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
    named = THEMES.get(flight.mission.theme or "", MOON)
    look = replace(look, theme=named if look.theme is UNCHOSEN else look.theme)
    if flight.origin.source == "game":
        games = import_module("lander_cli.video.games.painter")
        painter: Painter = (games.Footage if look.projector else games.Diagram)(flight, look)
        return painter
    ghosts, peers = (tuple(map(standard_view, each)) for each in (look.ghosts, look.peers))
    look = replace(look, ghosts=ghosts, peers=peers)
    return _EnginePainter(make, flight, look) if flight.mission.for_engine else make(flight, look)


class _EnginePainter:
    """Paints a flight of an engine's own columns, through the painter of its kind."""

    def __init__(self, make: Callable[[Flight, Look], Painter], flight: Flight, look: Look) -> None:
        self._first = standard_view(flight)
        if look.hud and not look.readouts and min(look.size) >= _LEAST_SIDE * look.marks:
            shown = [c for c in own_columns(flight) if self._first.column(c.name).role == "signal"]
            look = replace(look, readouts=tuple(c.name for c in shown[:_OWN_READOUTS]))
        self._painter, self._look = make(self._first, look), look
        self._marks = import_module("lander_cli.video.entities").EntityMarks(flight)

    def show(self, flight: Flight) -> None:
        self._painter.show(standard_view(flight, like=self._first))

    def camera(self, moment: Moment) -> Camera:
        return self._painter.camera(moment)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        self._painter.paint(canvas, moment)
        camera = self._painter.camera(moment)
        self._marks.paint(
            canvas, moment.t, camera.to_screen, camera.scale, self._look, camera.height
        )
