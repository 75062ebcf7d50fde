"""The first things to differ, for a game or for entities, of which no law is known."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from lander_cli.analysis.causes.cause import FIRST, Cause
from lander_cli.backends.games.attempt import DRAWS
from lander_cli.backends.games.tape import unpacked
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.divergence import Divergence, compare_frames, placed
from lander_cli.flight.entity_divergence import entity_partings
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import OptionalColumn, Tolerance
from lander_cli.text import apart

_MOST_NAMED = 4


def first_causes(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> tuple[Cause, ...]:
    """Return a cause for each thing that differs in the first frame in which any does."""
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
    frame = min((first.frame for first in found.values()), default=None)
    earliest = {name: first for name, first in found.items() if first.frame == frame}
    if DRAWS in earliest:  # all else in that frame may have drawn other numbers
        draws = earliest[DRAWS]
        return (
            Cause(FIRST, DRAWS, detail=_draws_in_words(comparison.path, draws, expected, actual)),
        )
    causes = tuple(
        Cause(FIRST, name, detail=_in_words(comparison.path, first))
        for name, first in list(earliest.items())[:_MOST_NAMED]
    )
    return causes or (
        Cause(FIRST, "ending", detail="the same frames have other events or end otherwise"),
    )


def _in_words(path: str, first: Divergence) -> str:
    old, new = ("none" if value is None else value for value in (first.expected, first.actual))
    values = apart(old, new)
    return f"for example {path}, frame {first.frame}: {first.column} {' -> '.join(values)}"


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
