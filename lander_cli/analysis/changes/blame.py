"""Finds the hunks that change flights.

It looks for the fewest hunks that give exactly what the whole diff gives, and not for any that make
a difference. Half of a harmless rewrite makes one too, but is never needed for today's result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeVar

from lander_cli.analysis.changes.builds import Broken, Builds, Hunks, Replay
from lander_cli.analysis.changes.diff import Hunk
from lander_cli.flight.model import Flight

T = TypeVar("T")
_NONE: Hunks = frozenset()
_FEW = 6  # among so many hunks, pairs are tried too


@dataclass
class Guilt:
    """What one hunk does, with those that it `needs`, to each flight that it changes.

    `without` has each of those as it is flown with only the hunks that it needs.
    """

    needs: Hunks = _NONE
    replays: dict[Flight, Replay] = field(default_factory=dict)
    without: dict[Flight, Flight] = field(default_factory=dict)


def guilty_hunks(
    builds: Builds, hunks: Sequence[Hunk], flights: Sequence[Flight]
) -> dict[Hunk, Guilt]:
    """`flights` are those that the old build reproduces, and the whole diff may change."""
    flights = sorted(flights, key=len)
    guilty, rest = _NONE, list(hunks)
    # One change can hide another, by ending a flight before that would show.
    while rest and (more := _needed(builds, rest, flights, first=not guilty)):
        guilty, rest = guilty | more, [hunk for hunk in rest if hunk not in more]
    ordered = [hunk for hunk in hunks if hunk in guilty]
    return {hunk: _guilt_of(builds, hunk, ordered, flights) for hunk in ordered}


def _needed(builds: Builds, hunks: list[Hunk], flights: Sequence[Flight], first: bool) -> Hunks:
    needed = _NONE
    # Each build is tried on all flights in turn, since an engine starts anew for another.
    targets = {flight: builds.replay(frozenset(hunks), flight) for flight in flights}
    for flight, target in targets.items():
        if builds.alike(flight, target) or (isinstance(target, Broken) and not first):
            continue
        if not (needed and builds.alike(builds.replay(needed, flight), target)):
            needed |= fewest(builds, hunks, flight, target)
    return needed


def fewest(builds: Builds, hunks: Sequence[Hunk], flight: Flight, target: Replay) -> Hunks:
    """Return hunks that give the target, none of which can be left out. All of them give it."""

    def gives(chosen: Sequence[Hunk]) -> bool:
        return builds.alike(builds.replay(frozenset(chosen), flight), target)

    return frozenset(narrowed(list(hunks), gives))


def narrowed(items: list[T], holds: Callable[[Sequence[T]], bool]) -> list[T]:
    """Like `reduced`, but quicker if one item is enough, as it most often is."""
    part = items
    while len(part) > 1:
        half = part[: len(part) // 2]
        part = half if holds(half) else part[len(half) :]
    return part if holds(part) else reduced(items, holds)


def reduced(items: list[T], holds: Callable[[Sequence[T]], bool]) -> list[T]:
    """Leave out ever smaller runs of items, as long as the rest holds (delta debugging)."""
    size = len(items)
    while size > 1:
        size, at = (size + 1) // 2, 0
        while at < len(items):
            rest = items[:at] + items[at + size :]
            items, at = (rest, at) if rest and holds(rest) else (items, at + size)
    # The hunks of a rewrite may be too many for the sets below.
    if len(items) > 2 and (alone := next(([item] for item in items if holds([item])), None)):
        return alone
    # Two halves of a rewrite can only go together.
    for count in (1, 2, 3) if len(items) <= 2 * _FEW else (1,):
        for out in (
            combinations(range(len(items)), count) if count < 3 or len(items) <= _FEW else ()
        ):
            rest = [item for at, item in enumerate(items) if at not in out]
            if rest and holds(rest):
                return reduced(rest, holds)
    return items


def _guilt_of(builds: Builds, hunk: Hunk, guilty: list[Hunk], flights: Sequence[Flight]) -> Guilt:
    """Try a hunk alone; or else with the fewest others with which it runs, and has an effect."""
    others = [each for each in guilty if each is not hunk]
    small = [
        each
        for count in range(3 if len(others) <= _FEW else 2)
        for each in combinations(others, count)
    ]
    for needs in dict.fromkeys(map(frozenset, (*small, others))):
        replays = {flight: builds.replay(needs | {hunk}, flight) for flight in flights}
        broken = [flight for flight, replay in replays.items() if isinstance(replay, Broken)]
        if not all(builds.alike(replays[f], builds.replay(frozenset(guilty), f)) for f in broken):
            continue
        changed = [flight for flight in flights if not builds.alike(flight, replays[flight])]
        if needs:
            changed = [f for f in changed if not builds.alike(builds.replay(needs, f), replays[f])]
        if changed:
            without = {flight: _without(builds, needs, flight) for flight in changed}
            return Guilt(needs, {flight: replays[flight] for flight in changed}, without)
    return Guilt(frozenset(others))


def _without(builds: Builds, needs: Hunks, flight: Flight) -> Flight:
    """A hunk that does not run without the one in question counts as a part of that one."""
    fewer = sorted(needs, key=lambda hunk: hunk.name) if len(needs) <= _FEW else []
    for hunks in (needs, *(needs - {hunk} for hunk in fewer)):
        if hunks and isinstance(replay := builds.replay(hunks, flight), Flight):
            return replay
    return flight


def joint_flips(
    builds: Builds, guilty: dict[Hunk, Guilt], flights: Sequence[Flight]
) -> dict[Hunks, list[Flight]]:
    """Return the fewest hunks that give each of today's flips that no one hunk accounts for."""
    joint: dict[Hunks, list[Flight]] = {}
    for flight in flights if len(guilty) > 1 else ():
        today = builds.replay(frozenset(guilty), flight)

        def gives(chosen: Sequence[Hunk], flight: Flight = flight, today: Replay = today) -> bool:
            return not builds.flipped(builds.replay(frozenset(chosen), flight), today)

        if builds.flipped(flight, today) and not any(
            builds.flipped(guilt.without[flight], guilt.replays[flight])
            and not builds.flipped(guilt.replays[flight], today)
            for guilt in guilty.values()
            if flight in guilt.replays
        ):
            joint.setdefault(frozenset(reduced(list(guilty), gives)), []).append(flight)
    return joint
