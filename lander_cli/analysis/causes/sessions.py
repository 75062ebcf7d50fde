"""Which changed recordings of a game are evidence of a cause, and which may only follow."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from lander_cli.analysis.causes.api import Examined
from lander_cli.backends.games.tape import Tape
from lander_cli.comparison.differences import AfterChange, Unrepeatable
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
) -> list[Examined]:
    """Give each later attempt of a changed session a remark in place of its clue."""
    results = list(examined)
    places = [
        at
        for at, (comparison, _) in enumerate(results)
        if comparison.status in ("error", "flipped", "drifted")
        and not (comparison.passed or comparison.find(Unrepeatable))
    ]
    for later, leader in followers([sources[at] for at in places]).items():
        remark = AfterChange(results[places[leader]][0].path)
        results[places[later]] = results[places[later]][0].plus(remark), None
    return results


def _tape_of(source: Flight | Path) -> Tape | None:
    with suppress(LanderError):  # its own result says so
        if isinstance(origin := as_flight(source).origin, Played):
            return Tape.unpacked(origin.tape, "")
    return None
