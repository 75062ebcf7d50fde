"""Finds every difference between two flights."""

from collections import Counter

from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    Difference,
    EventsChanged,
    Measures,
    Moved,
    NotCompared,
    OutcomeChanged,
    RuleTurned,
    ValuesDiffer,
)
from lander_cli.comparison.fields import field_changes
from lander_cli.flight.divergence import compare_frames, first_divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.settings import enforced_limits


def compare_flights(
    path: str, expected: Flight, actual: Flight, tolerance: Tolerance, judged_alike: bool = True
) -> Comparison:
    """`judged_alike` is whether the two should have the same limits, rules, score and `expect`."""
    frames = compare_frames(expected, actual, tolerance)
    found = flips(expected, actual)
    before, after = ([event.name for event in flight.events] for flight in (expected, actual))
    if before != after and "events" not in tolerance.ignored:
        found.append(EventsChanged(dict(Counter(before)), dict(Counter(after))))
    if actual.hash != expected.hash:
        found.append(ValuesDiffer(frames.close, frames.first_divergence, frames.errors))
    found += field_changes(expected, actual, tolerance, frames.close, judged_alike)
    if frames.not_compared:
        found.append(NotCompared("no data", frames.not_compared))
    if found or actual.verdict != expected.verdict:
        controls = first_divergence(expected, actual, expected.controls)
        broken = tuple(check for check in actual.checks if check.passed is False)
        found.append(
            Measures(controls, _margins(expected, actual), _touchdown(expected, actual), broken)
        )
    return Comparison(path, tuple(found), Record.of(expected), Record.of(actual))


def flips(expected: Flight, actual: Flight) -> list[Difference]:
    """Return a changed outcome, and each rule that has turned. A rule that is not there holds."""
    found: list[Difference] = []
    if expected.outcome != actual.outcome:
        found.append(OutcomeChanged(expected.outcome, actual.outcome))
    old, new = ({c.name: c.passed for c in f.rules} for f in (expected, actual))
    if expected.mission.for_engine != actual.mission.for_engine:  # only one has enforced limits
        limits = {*enforced_limits(expected.mission), *enforced_limits(actual.mission)}
        old, new = ({k: v for k, v in side.items() if k not in limits} for side in (old, new))
    for name in old | new:
        if old.get(name, True) != new.get(name, True):
            found.append(RuleTurned(name, new.get(name, True), gone=name not in new))
    return found


def _margins(expected: Flight, actual: Flight) -> tuple[Moved, ...]:
    old, new = ({check.name: check.margin for check in f.checks} for f in (expected, actual))
    units = {check.name: check.unit for check in (*expected.checks, *actual.checks)}
    moved = [Moved(name, old.get(name), new.get(name), unit) for name, unit in units.items()]
    scored = (expected.score, actual.score) != (None, None)
    return (*moved, *[Moved("score", expected.score, actual.score)] * scored)


def _touchdown(expected: Flight, actual: Flight) -> tuple[Moved, ...]:
    old, new = expected.touchdown or {}, actual.touchdown or {}
    return tuple(
        Moved(name, old.get(name), new.get(name), expected.kind.unit_of(name)) for name in old | new
    )
