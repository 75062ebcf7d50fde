"""The flights in one video, and the painter that shows them together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike as AnyPath
from pathlib import Path
from typing import Any, Protocol

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, as_text, display_path
from lander_cli.flight.discovery import find_drawable
from lander_cli.flight.drawable import check_drawable
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.model.settings import Mission
from lander_cli.video.beside import MAX_VIEWS, Beside
from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.subtitles import Subtitles
from lander_cli.video.painters import Look, Moment, painter_for
from lander_cli.video.swarm.cloud import Cloud
from lander_cli.video.timeline import Extent, extent_of, flight_time

Source = Flight | PathLike
Sources = Source | Iterable[Source]


class Film(Protocol):
    def paint(self, canvas: Canvas, moment: Moment) -> None: ...


@dataclass(frozen=True)
class Cast:
    views: tuple[Flight, ...]  # the filmed flight, and those beside it
    ghosts: tuple[Flight, ...] = ()
    cloud: Cloud | None = None
    featured: bool = True  # False for a swarm in which no flight stands out
    ends_together: bool = False  # the views' clocks are set so, instead of starting together

    @classmethod
    def of(cls, flight: Source, ghosts: Sources = (), beside: Sources = ()) -> "Cast":
        views, others = [flight, *listed(beside)], listed(ghosts)
        if len(views) > MAX_VIEWS:
            raise LanderError(f"is over the limit of {MAX_VIEWS} views", "--beside", "Name fewer.")
        flights = _told_apart([*views, *others], keep_first=len(views) == 1)
        cast = cls(tuple(flights[: len(views)]), tuple(flights[len(views) :]))
        _check_kind(flights[0].mission, cast.views, "--beside")
        _check_kind(flights[0].mission, cast.ghosts, "--ghost")
        if len({flight.origin.source == "game" for flight in flights}) > 1:
            cause = "a game has its own units, and cannot be drawn beside another flight"
            raise LanderError(cause, remedy="Choose recordings of the same game.")
        check_drawable(*flights)
        return cast

    @classmethod
    def swarming(cls, flight: Source | None, members: Iterable[Source]) -> "Cast":
        """Return a swarm, in which `flight` stands out if there is one."""
        flights: Iterator[Flight] = map(as_flight, members)
        if flight is not None:
            first = as_flight(flight)
            flights = chain([first], _without_one(flights, first))
        cloud = Cloud(map(_unless_of_a_game, flights))
        return cls((cloud.scene,), (), cloud, flight is not None)

    @property
    def extent(self) -> Extent:
        if self.cloud:
            return self.cloud.extent
        each = [extent_of(flight) for flight in self.views]
        return Extent(
            min(e.first for e in each),
            max(e.last for e in each),
            each[0].touchdown + self._delays[0],
        )

    @property
    def is_of_games(self) -> bool:
        return any(flight.origin.source == "game" for flight in self.views)

    @property
    def _delays(self) -> list[float]:
        ends = [extent_of(flight).last for flight in self.views]
        return [(max(ends) - end) * self.ends_together for end in ends]

    def film(self, look: Look, captions: Iterable[tuple[float, str]]) -> Film:
        timed = [(flight_time("--caption", t, self.extent), text) for t, text in captions]
        look, subtitles = replace(look, ghosts=self.ghosts), Subtitles(timed, look)
        if len(self.views) > 1:
            return Beside(self.views, self._delays, look, subtitles)
        if self.cloud:
            from lander_cli.video.swarm.painter import SwarmPainter

            swarm = SwarmPainter(self.cloud, look, self.featured)
            return _Subtitled(swarm, subtitles, swarm.view[1] - 6 * look.unit)
        painter = painter_for(self.views[0], look)
        if not timed:
            return painter
        bottom = painter.camera(Moment(self.extent.first)).height - 6 * look.unit
        return _Subtitled(painter, subtitles, min(bottom, look.size[1] - look.margins[1]))


@dataclass(frozen=True)
class _Subtitled:
    scene: Film
    subtitles: Subtitles
    bottom: float

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        self.scene.paint(canvas, moment)
        if banner := self.subtitles.at(moment.t):
            banner.paint(canvas, round(self.bottom) - banner.height)


def _unless_of_a_game(flight: Flight) -> Flight:
    if flight.origin.source == "game":
        raise LanderError(
            "cannot draw recordings of a game", "--swarm", "Use --ghost, or `lander plot`."
        )
    return flight


def listed(sources: Sources) -> list[Source]:
    return [sources] if isinstance(sources, Flight | str | AnyPath) else list(sources)


def members_of(swarm: Sources) -> list[Source]:
    """Return a swarm's flights, with each folder replaced by the files in it."""
    given = listed(swarm)
    paths: list[Any] = [each for each in given if not isinstance(each, Flight)]
    found = find_drawable(paths, None) if paths else []
    return [*(each for each in given if isinstance(each, Flight)), *found]


def ghosts_of(mission: Mission, sources: Sources) -> tuple[Flight, ...]:
    ghosts = _told_apart(listed(sources), taken=mission.name)
    _check_kind(mission, ghosts, "--ghost")
    return tuple(ghosts)


def ghosts_apart(sources: Sequence[Source]) -> list[Flight]:
    """Load the ghosts of a batch. Any mission's name may be taken, so each has its file's."""
    return [
        each if isinstance(each, Flight) else renamed(as_flight(each), as_text(Path(each).stem))
        for each in sources
    ]


def renamed(flight: Flight, name: str) -> Flight:
    return replace(flight, mission=flight.mission.model_copy(update={"name": name}))


def _told_apart(
    sources: Sequence[Source], keep_first: bool = False, taken: str | None = None
) -> list[Flight]:
    """Load flights, and name those whose missions share a name after their files."""
    flights = [as_flight(source) for source in sources]
    names = Counter([taken, *(flight.name for flight in flights)])
    paths = {i: Path(each) for i, each in enumerate(sources) if not isinstance(each, Flight)}
    stems = Counter(path.stem for path in set(paths.values()))
    for index, flight in enumerate(flights):
        if names[flight.name] > 1 and not (keep_first and index == 0):
            name = f"{flight.name} ({index + 1})"
            if path := paths.get(index):
                name = path.stem if stems[path.stem] == 1 else display_path(path.with_suffix(""))
            flights[index] = renamed(flight, as_text(name))
    return flights


def _without_one(flights: Iterator[Flight], twin: Flight) -> Iterator[Flight]:
    """Leave out a flight's own copy, so that it is not counted twice."""
    for flight in flights:
        if len(flight) == len(twin) and flight.hash == twin.hash:
            break
        yield flight
    yield from flights


def _check_kind(mission: Mission, flights: Iterable[Flight], option: str) -> None:
    for flight in flights:
        if flight.mission.kind != mission.kind:
            cause = f"a {flight.mission.kind} cannot be drawn beside a {mission.kind}"
            raise LanderError(cause, option, "Choose a flight of the same kind.")
