"""Finds every difference between two flights."""

from collections import Counter
from collections.abc import Iterator

from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    Difference,
    EventMoved,
    EventsChanged,
    GroundChanged,
    Measures,
    Moved,
    NotCompared,
    OutcomeChanged,
    RangeChanged,
    ReasonChanged,
    RuleTurned,
    ScoreChanged,
    UnitChanged,
    ValuesDiffer,
)
from lander_cli.flight.divergence import compare_frames, first_divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.verdict import RuleCheck


def compare_flights(
    path: str, expected: Flight, actual: Flight, tolerance: Tolerance
) -> Comparison:
    frames = compare_frames(expected, actual, tolerance)
    found = [*flips(expected, actual), *_engine_changes(expected, actual)]
    before, after = ([event.name for event in flight.events] for flight in (expected, actual))
    if before != after:
        found.append(EventsChanged(dict(Counter(before)), dict(Counter(after))))
    if actual.hash != expected.hash:
        found.append(ValuesDiffer(frames.close, frames.first_divergence, frames.errors))
    if frames.not_compared:
        found.append(NotCompared("no data", frames.not_compared))
    if not found and expected.score != actual.score:
        found.append(ScoreChanged(expected.score, actual.score))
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
    old, new = (
        {c.name: c.passed for c in f.checks if isinstance(c, RuleCheck)} for f in (expected, actual)
    )
    for name in old | new:
        if old.get(name, True) != new.get(name, True):
            found.append(RuleTurned(name, new.get(name, True), gone=name not in new))
    return found


def _engine_changes(expected: Flight, actual: Flight) -> Iterator[Difference]:
    """Yield the changes in what two engines said, which no hash covers."""
    old, new = (f.origin.engine if f.mission.for_engine else None for f in (expected, actual))
    if not (old and new):
        return
    if old.engine_reason != new.engine_reason:
        yield ReasonChanged(old.engine_reason, new.engine_reason)
    if old.ground != new.ground:
        yield GroundChanged()
    ranges = {name: (low, high) for name, low, high in new.controls}
    for name, low, high in old.controls:
        if ranges.get(name, (low, high)) != (low, high):
            yield RangeChanged(name, (low, high), ranges[name])
    units = {column.name: column.unit for column in actual.columns}
    for column in expected.columns:
        if units.get(column.name, column.unit) != column.unit:
            yield UnitChanged(column.name, column.unit, units[column.name])
    for before, after in zip(expected.events, actual.events, strict=False):
        if before.name == after.name and before.frame != after.frame:
            yield EventMoved(before.name, before.frame, after.frame)
            return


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
