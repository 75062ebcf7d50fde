"""Replays flights on the game or the engine as it is with some of a diff's hunks."""

import re
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lander_cli.analysis.changes.diff import Hunk
from lander_cli.analysis.changes.renames import Renames
from lander_cli.analysis.changes.scratch import Scratch
from lander_cli.backends.backend import Backend
from lander_cli.backends.lines import Lines
from lander_cli.comparison.comparison import Comparison
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight

Hunks = frozenset[Hunk]
Compare = Callable[[Flight, Flight], Comparison]  # under the command's tolerance
_MOST_KEPT = 200  # replays


@dataclass(frozen=True)
class Broken:
    """A build that fails on a flight."""

    cause: str

    @property
    def gist(self) -> str:
        """What stays the same when other hunks move its lines, or rename its file."""
        return re.sub(r"[\w./\\-]*:\d+", "", self.cause)


Replay = Flight | Broken


class Builds:
    def __init__(self, scratch: Scratch, backend: Backend, compare: Compare) -> None:
        self._scratch, self.compare = scratch, compare
        self._backend = backend.moved(scratch.root, scratch.folder)
        self.renames: Renames = {}
        self._held: Hunks | None = None
        self._kept: OrderedDict[tuple[Hunks, Flight], Replay] = OrderedDict()
        self._main = scratch.main

    def replay(self, hunks: Hunks, flight: Flight, lines: Lines | None = None) -> Replay:
        """`lines` gains those that a game executes."""
        if lines is not None or (hunks, flight) not in self._kept:
            self._kept[hunks, flight] = self.replay_anew(hunks, flight, lines)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        return self._kept[hunks, flight]

    def replay_anew(self, hunks: Hunks, flight: Flight, lines: Lines | None = None) -> Replay:
        try:
            if hunks != self._held:
                self._backend.forget_sources()
                self._held = None
                self._scratch.hold(hunks, self.renames)
                self._held = hunks
                self._follow_main()
            with suppress_warnings():
                return self._backend.measuring(lines).replay(flight, flight.mission)
        except LanderError as error:
            return Broken(error.cause.replace(str(self._scratch.folder), str(self._scratch.root)))

    def rename(self, renames: Renames, old: Mapping[Flight, Replay]) -> None:
        """Make these renames in every build from now on, unless they change an `old` replay."""
        for each in (renames, {}) if renames else ():
            self.renames, self._held = each, None
            self._kept.clear()
            if not each or all(self.alike(old[f], self.replay(frozenset(), f)) for f in old):
                return

    def alike(self, a: Replay, b: Replay) -> bool:
        if isinstance(a, Broken) or isinstance(b, Broken):
            return isinstance(a, Broken) and isinstance(b, Broken) and a.gist == b.gist
        return self.compare(a, b).passed

    def flipped(self, a: Replay, b: Replay) -> bool:
        if isinstance(a, Broken) or isinstance(b, Broken):
            return not self.alike(a, b)
        return bool(self.compare(a, b).flipped)

    def admit(self, parts: list[Hunk]) -> None:
        self._scratch.admit(parts)

    def _follow_main(self) -> None:
        if (main := self._scratch.main) != self._main:
            self._backend.close()
            copy = self._scratch.folder
            self._backend, self._main = self._backend.moved(copy, copy, main), main

    def limit_time(self, seconds: float) -> None:
        """Half a change may hang, and is then not waited for as long as a whole one."""
        self._backend = self._backend.within(seconds)

    def close(self) -> None:
        self._backend.close()
