"""Which changed recordings of a game are evidence of a cause, and which may only follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lander_cli.analysis.causes.api import Examined
from lander_cli.backends.games.tape import Tape
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import AfterChange, NotBegun, Unrepeatable
from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Played
from lander_cli.flight.reader import as_flight


def followers(changed: Sequence[Flight | Path]) -> dict[int, int]:
    """Map the place of each later attempt to that of the first changed one of its session."""
    sessions: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for at, source in enumerate(changed):
        if tape := _tape_of(source):
            sessions[tape.setup["seed"]].append((tape.first, at))
    found = {}
    for attempts in (each for each in sessions.values() if max(each)[0]):
        leaders: dict[int, Tape] = {}  # tapes are long, so only those of one seed are held
        for _, at in sorted(attempts):
            if tape := _tape_of(changed[at]):
                leader = next((n for n in leaders if tape.continues(leaders[n])), None)
                if leader is None:
                    leaders[at] = tape
                else:
                    found[at] = leader
    return found


def without_followers(
    examined: Iterable[Examined], sources: Sequence[Flight | Path]
) -> Iterator[Examined]:
    """Give each later attempt of a changed session a remark in place of its clue.

    Other flights' clues are large, so they pass through unless the first changed one is a game's.
    """
    remaining = zip(examined, sources, strict=True)
    for each, source in remaining:
        if _is_changed(each[0]) and _tape_of(source):
            yield from _remarked([(each, source), *remaining])
            return
        yield each
        if _is_changed(each[0]):
            yield from (each for each, _ in remaining)


def _remarked(pairs: list[tuple[Examined, Flight | Path]]) -> list[Examined]:
    results = [each for each, _ in pairs]
    places = [at for at, (comparison, _) in enumerate(results) if _is_changed(comparison)]
    for later, leader in followers([pairs[at][1] for at in places]).items():
        remark = AfterChange(results[places[leader]][0].path)
        results[places[later]] = results[places[later]][0].plus(remark), None
    return results


def _is_changed(comparison: Comparison) -> bool:
    if comparison.status == "error":
        return comparison.find(NotBegun) is not None
    return comparison.status in ("flipped", "drifted") and not comparison.find(Unrepeatable)


def _tape_of(source: Flight | Path) -> Tape | None:
    with suppress(LanderError):  # its own result says so
        if isinstance(origin := as_flight(source).origin, Played):
            return Tape.unpacked(origin.tape, "")
    return None
