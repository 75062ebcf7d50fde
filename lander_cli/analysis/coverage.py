"""`coverage`: what a corpus of flights exercises, and what it never does."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lander_cli.backends import open_backend
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.coverage import Goal, goals_of
from lander_cli.flight.discovery import Sources, as_sources, find_sources, label_of
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.text import counted, number, printable
from lander_cli.workers.parallel import Progress, parallel_map

_LACKS = {
    "outcome": "no flight ends so",
    "reason": "no flight ends for it",
    "met": "no flight is judged by it and passes",
    "broken": "no flight breaks it",
    "control": "no flight takes it to this end",
    "fuel": "no flight burns all that it has",
    "edge": "no flight reaches it",
    "event": "no flight has one",
}


@dataclass(frozen=True)
class Item:
    name: str
    detail: str
    kind: str  # such as "lander", or "lander (engine)" for the flights of another program
    flights: int  # how many exercise it


@dataclass(frozen=True)
class Coverage:
    covered: tuple[Item, ...]
    missing: tuple[Item, ...]
    flights: int
    skipped: tuple[str, ...]  # sweep tables, which have no frames
    source: dict[str, tuple[int, ...]] | None = None  # of a game: each file's lines that never ran

    def summary(self) -> dict[str, Any]:
        """Return the coverage as `--json` prints it."""
        return asdict(self)


def coverage(
    flights: Sources,
    *,
    game: PathLike | None = None,
    watch: PathLike | None = None,
    only: Sequence[str] | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Coverage:
    """List what stored flights exercise, and what they never do. Only a game is replayed.

    Args:
        flights: A flight, a file or a folder, or several of them.
        game: The `.html` or `.py` file of their game, to find the lines that none executes.
        watch: A script that defines that game's state function.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        jobs: The number of workers. None picks a number that suits the work.
        progress: Called with the number of items done, and their total.
    """
    sources, skipped = find_sources(as_sources(flights), only), []
    tallies: dict[tuple[str, str], _Tally] = {}
    for path, kind, goals in parallel_map(_examined, sources, jobs, progress):
        skipped += [] if kind else [path]
        for goal in goals:
            tallies.setdefault((kind, goal.name), _Tally()).add(path, goal)
    if len(skipped) == len(sources):
        cause = "is a sweep's table, and there is no flight beside it to examine"
        raise LanderError(cause, skipped[0], "`lander sweep --keep-corpus DIR` stores some.")
    items = [tally.item(*key) for key, tally in sorted(tallies.items())]
    covered, missing = (tuple(i for i in items if bool(i.flights) == met) for met in (True, False))
    flown = [source for source in sources if label_of(source) not in skipped]
    source = _never_run(flown, game, watch) if game or watch else None
    return Coverage(covered, missing, len(flown), tuple(skipped), source)


def _never_run(
    sources: Sequence[Flight | Path], game: PathLike | None, watch: PathLike | None
) -> dict[str, tuple[int, ...]]:
    from lander_cli.backends.lines import Lines

    lines = Lines()
    with open_backend(game=game, watch=watch) as backend:
        for flight in map(as_flight, sources):
            backend.measuring(lines).replay(flight, flight.mission)
    folder, script = Path(game or "").resolve().parent, Path(watch or "").resolve()
    return {name: each for name, each in lines.never_run(folder).items() if folder / name != script}


class _Examined(NamedTuple):
    path: str
    kind: str
    goals: list[Goal]


def _examined(source: Flight | Path) -> _Examined:
    try:
        flight = as_flight(source)
    except IsSweep:
        return _Examined(label_of(source), "", [])
    kind = flight.mission.kind + " (engine)" * bool(flight.origin.engine)
    kind = "game" if flight.origin.source == "game" else kind
    return _Examined(label_of(source), kind, goals_of(flight))


@dataclass
class _Tally:
    flights: int = 0
    example: str = ""  # for a limit, the flight that comes closest to it
    lows: list[float] = field(default_factory=list)
    highs: list[float] = field(default_factory=list)
    unit: str = ""

    def add(self, path: str, goal: Goal) -> None:
        self.flights += goal.met
        if goal.met and not self.example:
            self.example = path
        if goal.low is not None:
            if goal.met and all(goal.low < low for low in self.lows):
                self.example = path
            self.lows, self.unit = [min([goal.low, *self.lows])], goal.unit
        if goal.high is not None:
            self.highs = [max([goal.high, *self.highs])]

    def item(self, kind: str, name: str) -> Item:
        words, count = name.split(), counted(self.flights, "flight")
        if self.highs:
            span = f"{number(self.lows[0])} to {number(self.highs[0], self.unit)}"
            detail = f"from {span}" if self.flights else f"it never moves in a flight ({span})"
        elif not self.flights:
            detail = _LACKS[words[-1] if words[0] == "limit" else words[0]]
        elif self.lows:
            detail = f"{count}; closest is {self.example}, by {number(self.lows[0], self.unit)}"
        else:
            detail = f"{count}, such as {self.example}"
        return Item(printable(name), printable(detail), kind, self.flights)
