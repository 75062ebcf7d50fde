"""The HTML report: one self-contained page, built round the player."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.playback.page import page_from
from lander_cli.playback.reels import Shelf
from lander_cli.reports.findings import Finding
from lander_cli.reports.overview import MOST_CAUSES, ROUTINE, Group, Overview
from lander_cli.reports.report import Report, worst_first
from lander_cli.reports.results import Fetch
from lander_cli.text import counted, printable

MAX_MEGABYTES, MOST_PLAYED = 8, 1000  # of frames; flights
_MOST_NAMED, _MOST_ROWS = 100, 2000
_MEANINGS = {
    "error": "could not be read or flown",
    "flipped": "the outcome changed",
    "stale": "no longer what its mission gives, or missing",
    "drifted": "the same outcome, but other numbers",
    "unchecked": "something that it depends on could not be compared",
    "close": "other numbers, within the tolerance",
    "identical": "every number is the same",
    "failed": "does not end as its mission expects",
    "unjudged": "lacks the data for a limit",
    "passed": "ends as its mission expects",
}


class Offer(NamedTuple):
    """What accepting one flight would do."""

    words: str
    possible: bool = False
    flips: bool = False
    flight: Path | None = None  # the one that would be written, if it is not today's replay


def page(
    report: Report[Any],
    overview: Overview,
    fetch: Fetch,
    offers: Mapping[str, Offer] | None = None,
    edition: int = 0,
) -> bytes:
    """With `offers`, by each result's path, the page has buttons that send back its `edition`."""
    named, groups = overview.arranged(few=0)
    notable = [r for r in worst_first(report.results) if r.status not in ROUTINE]
    notable.sort(key=_landings_first)
    shelf, unplayed = _shelf_of(report, notable, fetch, offers or {})
    counts = Counter((finding.status, finding.passed) for finding in overview.findings)
    return page_from(
        Path(__file__).with_suffix(".html"),
        shelf,
        connects=offers is not None,
        title=overview.title,
        overview=overview,
        causes=overview.causes[:MOST_CAUSES],
        only_by=_flights_by_cause(report, overview),
        statuses=[(*key, count, _MEANINGS.get(key[0], "")) for key, count in counts.items()],
        changes=list(_changes(named)),
        reflown=any(getattr(result, "refly_outcome", None) for result in notable),
        others=[finding for finding in named if not finding.change],
        most_named=_MOST_NAMED,
        rest=list(_rest(overview, groups)),
        played=shelf.reels,
        unplayed=unplayed,
        edition=edition,
        offers={
            printable(path): offer._asdict() | {"flight": None}
            for path, offer in (offers or {}).items()
        },
    )


def _landings_first(result: Any) -> tuple[bool, ...]:
    flipped, outcomes = getattr(result, "flipped", False), (result.stored_outcome, result.outcome)
    follows = getattr(result, "follows", False)
    if not flipped:
        return True, follows
    rescued = result.refly_outcome == result.stored_outcome
    return False, follows, outcomes[0] != "LANDED", outcomes[1] != "CRASHED", rescued


def _shelf_of(
    report: Report[Any], results: Sequence[Any], fetch: Fetch, offers: Mapping[str, Offer]
) -> tuple[Shelf, dict[str, str]]:
    """Return the flights to play, and why each of the others cannot be."""
    flown = [result for result in results if result.hash]
    shelf = Shelf(MAX_MEGABYTES * 1e6, len(flown[:MOST_PLAYED]))
    full = f"The player holds only the first {MOST_PLAYED:,} flights."
    unplayed = {printable(result.path): full for result in flown[MOST_PLAYED:]}
    for result in flown[:MOST_PLAYED]:
        try:
            flights: dict[str, Flight] = {"stored": (pair := fetch(result))[1]}
            if report.command != "check":
                flights = dict(zip(_labels(report, result), pair, strict=True))
            if (offer := offers.get(result.path)) and offer.flight:
                flights = {"stored": pair[0], "flown again": load(offer.flight), "today": pair[1]}
            shelf.add(printable(result.path), flights, getattr(result, "first_divergence", None))
        except LanderError as error:
            unplayed[printable(result.path)] = f"It cannot be played: {printable(error)}"
    return shelf, unplayed


def _labels(report: Report[Any], result: Any) -> tuple[str, str]:
    """Name the two sides of a `diff` by the parts in which their paths differ."""
    if report.command != "diff":
        return "stored", "today"
    a, b = (Path(path).with_suffix("").parts for path in (result.path, result.other))
    first, second = (
        "/".join(part for part in own if part not in other) for own, other in ((a, b), (b, a))
    )
    if not (first and second):
        first, second = result.path, result.other
    return (first, second) if first != second else ("expected", "actual")


def _flights_by_cause(report: Report[Any], overview: Overview) -> Mapping[str, list[str]]:
    """Return, for each cause or hunk, the flights that have no other."""
    hunks = defaultdict(list)
    for change in report.changes:
        for path in change.flights:
            hunks[printable(path)].append(printable(change.name))
    flights = defaultdict(list)
    for finding in overview.findings:
        names = hunks[finding.path] or [cause.name for cause in finding.causes]
        if len(names) == 1:
            flights[names[0]].append(finding.path)
    return flights


def _changes(findings: Sequence[Finding]) -> Iterator[tuple[Any, Sequence[Finding], int]]:
    """Yield each change of outcome, its first flights, and how many more there are."""
    alike = defaultdict(list)
    for finding in findings:
        if finding.change:
            alike[finding.change].append(finding)
    for change, group in sorted(
        alike.items(), key=lambda item: (not item[0][0].startswith("LANDED"), -len(item[1]))
    ):
        yield change, group[:_MOST_NAMED], len(group[_MOST_NAMED:])


def _rest(
    overview: Overview, groups: Sequence[Group]
) -> Iterator[tuple[str, bool, str, Sequence[Finding], int]]:
    """Yield each group's status, whether it passed, its title, its rows and how many are cut."""
    routine = defaultdict(list)
    for finding in overview.findings:
        if finding.status in ROUTINE:
            routine[finding.status].append(finding)
    titled = [(group.title, group.findings) for group in groups]
    titled += [(counted(len(findings), "flight"), (*findings,)) for findings in routine.values()]
    room = _MOST_ROWS
    for title, findings in titled:
        shown, room = findings[:room], max(room - len(findings), 0)
        yield findings[0].status, findings[0].passed, title, shown, len(findings) - len(shown)
