"""The causes in a game or in entities: a game's law where one fits, and what differs first."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lander_cli.analysis.causes.cause import ENDING, FIRST, JUDGED_OTHERWISE, MOTION, VERDICT, Cause
from lander_cli.analysis.causes.game_law import MOVED, game_causes
from lander_cli.backends.games.attempt import DRAWS
from lander_cli.backends.games.tape import unpacked
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import EventsChanged
from lander_cli.flight.divergence import Divergence, compare_frames, placed
from lander_cli.flight.entity_divergence import entity_partings
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import PLAYED_COLUMNS, SAVED, WAIT, Played
from lander_cli.flight.tolerance import OptionalColumn, Tolerance
from lander_cli.text import from_to

_OF_SUBSTANCE = ("id", "x", "y", "vx", "vy", "w", "h", "width", "height", "radius", "r", "size")


def first_causes(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> tuple[Cause, ...]:
    """Return what differs in the first frame in which anything does, but for its consequences."""
    found = _partings(expected, actual, tolerance)
    frame = min((first.frame for first in found.values()), default=len(expected))
    earliest = {name: first for name, first in found.items() if first.frame == frame}
    if shift := _shift(comparison.path, expected, actual):
        terms = game_causes(expected, actual)
        return tuple(replace(cause, untested=(MOTION,)) for cause in (*terms, shift))
    if turn := _turning_point(comparison.path, expected, actual, frame, tolerance):
        return (turn,)
    if not found and len(expected) == len(actual) and not comparison.find(EventsChanged):
        return (JUDGED_OTHERWISE,)
    if (wait := found.get(WAIT)) and wait.frame <= frame + 1:  # it is in the row after its own
        return (Cause(FIRST, WAIT, detail=_in_words(comparison.path, wait), untested=(MOTION,)),)
    if DRAWS in earliest:  # all else in that frame may have drawn other numbers
        details = {DRAWS: _draws_in_words(comparison.path, earliest[DRAWS], expected, actual)}
        # But a craft that moves otherwise may as well be why they differ, as with its sparks.
        if moved := next((name for name in MOVED if frame and name in earliest), None):
            details = {moved: _in_words(comparison.path, earliest[moved])} | details
        return tuple(
            Cause(FIRST, n, detail=text, untested=(MOTION,)) for n, text in details.items()
        )
    terms = game_causes(expected, actual) if expected.origin.source == "game" else []
    if terms and frame and earliest.keys() & {*MOVED}:  # a column may follow from the motion
        earliest = {name: first for name, first in earliest.items() if name not in expected.arrays}
    causes = terms + [
        Cause(FIRST, name, detail=_in_words(comparison.path, first))
        for name, first in earliest.items()
    ]
    alike = Cause(FIRST, ENDING, detail="the same frames have other events or end otherwise")
    return tuple(replace(cause, untested=(MOTION,)) for cause in causes or [alike])


def asides(expected: Flight, actual: Flight, tolerance: Tolerance) -> tuple[str, ...]:
    """Return what differs in a game's flight, if all of it may be only for show.

    That is its random draws, its saved data, a new column, and a field of an entity that says
    neither which it is nor where, nor how large.
    """
    fields = {*actual.entities.names()} - {*actual.entities.index.lists}

    def is_aside(name: str, first: Divergence) -> bool:
        if name in fields:
            return name.rpartition(".")[2] not in _OF_SUBSTANCE
        is_new = name not in (*expected.arrays, *PLAYED_COLUMNS) and name in actual.arrays
        return name in (DRAWS, SAVED) or (is_new and not first.frame)

    found = _partings(expected, actual, tolerance) if len(expected) == len(actual) else {}
    return tuple(sorted(found)) if all(map(is_aside, found, found.values())) else ()


def _shift(path: str, expected: Flight, actual: Flight) -> Cause | None:
    """Return a cause if a game's attempt begins elsewhere in its recording. All else follows."""
    old, new = (flight.origin for flight in (expected, actual))
    if not (isinstance(old, Played) and isinstance(new, Played) and old.tape == new.tape):
        return None
    if old.start is None or new.start is None or expected.hash == actual.hash:
        return None
    what, ms = "the craft appears", new.start - old.start
    if not ms:
        what, ms = "the game gets going", _held_for(actual, expected) - _held_for(expected, actual)
    when = f"{abs(ms):.0f} ms {'later' if ms > 0 else 'earlier'}"
    detail = f"for example {path}: {what} {when}, so the inputs meet other frames"
    return Cause(FIRST, "start", detail=detail) if ms else None


def _held_for(flight: Flight, other: Flight) -> float:
    """Return the ms for which a craft stands still, before the game does the other's first frame.

    That frame is known by the random numbers that it draws.
    """
    ours, theirs = flight.arrays, other.arrays
    rows = np.flatnonzero(ours[DRAWS][1:])[:1] + 1
    for row in rows if ours[DRAWS][0] + ours[DRAWS][rows].sum() == theirs[DRAWS][0] else ():
        if not (np.ptp(ours["x"][:row]) or np.ptp(ours["y"][:row])):
            return float(ours["t"][row]) * 1000
    return 0.0


def _turning_point(
    path: str, expected: Flight, actual: Flight, parted: int, tolerance: Tolerance
) -> Cause | None:
    """Return a cause if the game rules otherwise on the same path, by the frame `parted`.

    A score, a life or an explosion in that frame only follows from the ruling.
    """
    old, new = (
        _rulings(flight, "events" not in tolerance.ignored) for flight in (expected, actual)
    )
    frame = min((at for at in old | new if old.get(at) != new.get(at)), default=None)
    if frame is None or frame > parted:
        return None
    before, after = (" and ".join(side.get(frame, ["none"])) for side in (old, new))
    detail = f"for example {path}, frame {frame}: {before} -> {after}"
    ends = [frame == len(flight) - 1 for flight in (expected, actual)]
    if any(ends) and frame in old and frame in new and frame > 1:
        untested = (ENDING,) * (not all(ends))
        return Cause(VERDICT, detail="the same path is judged otherwise", untested=untested)
    return Cause(FIRST, ENDING if any(ends) else "events", detail=detail, untested=(MOTION,))


def _rulings(flight: Flight, with_events: bool) -> dict[int, list[str]]:
    """Return the names of each frame's events, and the outcome that the game gave."""
    rulings: dict[int, list[str]] = {}
    for event in flight.events if with_events else ():
        rulings.setdefault(event.frame, []).append(event.name)
    if (said := flight.origin.engine) and said.engine_outcome:
        rulings.setdefault(len(flight) - 1, []).append(said.engine_outcome)
    return rulings


def _partings(expected: Flight, actual: Flight, tolerance: Tolerance) -> dict[str, Divergence]:
    found = {
        name: first
        for name, parting in entity_partings(expected, actual, tolerance).items()
        if (first := placed(parting.beyond, expected))
    }
    names = dict.fromkeys((*expected.arrays, *actual.arrays))
    everything = (*names, *expected.entities.names(), *actual.entities.names())
    for name in (name for name in names if name not in ("frame", "t", *tolerance.ignored)):
        others = tuple(OptionalColumn(each) for each in everything if each != name)
        alone = compare_frames(expected, actual, replace(tolerance, ignored=others))
        if not alone.close and (first := alone.first_divergence) and first.column == name:
            found[name] = first
    return found


def _in_words(path: str, first: Divergence) -> str:
    values = from_to(first.expected, first.actual)
    return f"for example {path}, frame {first.frame}: {first.column} {values}"


def _draws_in_words(path: str, first: Divergence, expected: Flight, actual: Flight) -> str:
    more = int(first.actual or 0) - int(first.expected or 0)
    count = f"{abs(more):,} {'more' if more > 0 else 'fewer'} random number{'s' * (abs(more) != 1)}"
    old, new = (_sites(flight, first.frame) for flight in (expected, actual))
    grown, shrunk = (new, old) if more > 0 else (old, new)
    changed = grown - shrunk
    if changed.total() != abs(more):  # lines have moved, so go by the functions
        extra = _by_function(grown) - _by_function(shrunk)
        changed = Counter({site: n for site, n in grown.items() if _function(site) in extra})
    places = [
        " from ".join(call.split()[0] for call in site.split("\t")) for site in changed if site
    ]
    at = f", at {' or '.join(places[:3])}{' as it was' * (more < 0)}" if places else ""
    return f"for example {path}: frame {first.frame} draws {count}{at}"


def _sites(flight: Flight, row: int) -> Counter[str]:
    """Return the draws of each site: a file's line and its function, and then its caller's."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        sites = unpacked(getattr(flight.origin, "draws", ""))[row]
        return Counter({str(site): int(count) for site, count in sites.items()})
    return Counter()


def _function(site: str) -> str:
    return re.sub(r":\d+ ", " ", site)


def _by_function(sites: Counter[str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for site, count in sites.items():
        totals[_function(site)] += count
    return totals
