"""Holds one flight against another, and gathers all that explains the difference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lander_cli.flight.divergence import compare, first_divergence
from lander_cli.flight.engine_verdict import engine_changes
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.results import TURNED_RULE, Moved, Result, Status
from lander_cli.missions.layers import brief, dotted
from lander_cli.model.settings import Mission
from lander_cli.model.verdict import RuleCheck
from lander_cli.text import apart


def explain(path: str, expected: Flight, actual: Flight, tolerance: Tolerance) -> Result:
    comparison = compare(expected, actual, tolerance)
    status: Status
    if actual.outcome != expected.outcome:
        status = "flipped"
    elif actual.hash == expected.hash:
        status = "identical"
    else:
        status = "close" if comparison.close else "drifted"
    before, after = ([event.name for event in f.events] for f in (expected, actual))
    notes: tuple[str, ...] = (
        () if before == after else (f"events: {_listed(before)} -> {_listed(after)}",)
    )
    if notes and status != "flipped":
        status = "drifted"
    if changes := (
        *engine_changes(expected.origin, actual.origin),
        *_engine_schema(expected, actual),
    ):
        status, notes = status if status == "flipped" else "drifted", (*changes, *notes)
    said, says = expected.origin.engine_outcome, actual.origin.engine_outcome
    if said and says and said != says and expected.outcome == actual.outcome:
        status, notes = "flipped", (f"the engine's own verdict: {said} -> {says}", *notes)
    if turned := tuple(_turned_rules(expected, actual)):
        status, notes = "flipped", (*turned, *notes)
    if status == "identical" and expected.score != actual.score:
        notes = (*notes, f"the score: {' -> '.join(apart(expected.score, actual.score))}")
    result = Result(
        path,
        status,
        passed=status in ("identical", "close"),
        name=expected.name,
        stored_outcome=expected.outcome,
        outcome=actual.outcome,
        reasons=actual.reasons,
        stored_frames=len(expected),
        frames=len(actual),
        hash=actual.hash,
        notes=notes,
    )
    if status == "identical" and actual.verdict == expected.verdict:
        return result
    return replace(
        result,
        first_divergence=comparison.first_divergence,
        controls_divergence=first_divergence(expected, actual, expected.controls),
        largest_errors=comparison.errors,
        not_compared=comparison.not_compared,
        broken=tuple(check for check in actual.checks if check.passed is False),
        margins=_margins(expected, actual),
        touchdown=_touchdown(expected, actual),
    )


def changed_keys(before: Mission, after: Mission) -> tuple[Moved, ...]:
    if before == after:
        return ()
    old, new = (dict(dotted(_indexed(mission.model_dump()))) for mission in (before, after))
    # Only videos use the theme. An array of tables that was empty is named by its entries.
    unnamed = {"theme", *(key.partition(".0.")[0] for key in old | new if ".0." in key)}
    return tuple(
        Moved(key, brief(old.get(key)), brief(new.get(key)))
        for key in old | new
        if old.get(key) != new.get(key) and key not in unnamed
    )


def flips(expected: Flight, actual: Flight) -> bool:
    return expected.outcome != actual.outcome or any(_turned_rules(expected, actual))


def _turned_rules(expected: Flight, actual: Flight) -> Iterator[str]:
    """Describe each rule that has started or stopped passing. One that is not there passes."""
    old, new = (
        {c.name: c.passed for c in f.checks if isinstance(c, RuleCheck)} for f in (expected, actual)
    )
    words = {True: "now holds", False: "is now broken", None: "can no longer be judged"}
    for name in old | new:
        if old.get(name, True) != new.get(name, True):
            yield f"{TURNED_RULE}{name} {words[new[name]] if name in new else 'is gone'}"


def _engine_schema(expected: Flight, actual: Flight) -> Iterator[str]:
    """Describe changes in an engine's units and in its events' frames, which no hash covers."""
    if expected.origin.protocol != 2 or actual.origin.protocol != 2:
        return
    units = {column.name: column.unit for column in actual.columns}
    for column in expected.columns:
        if units.get(column.name, column.unit) != column.unit:
            yield f"the unit of {column.name}: {column.unit!r} -> {units[column.name]!r}"
    for old, new in zip(expected.events, actual.events, strict=False):
        if old.name == new.name and old.frame != new.frame:
            yield f"the event {old.name}: frame {old.frame} -> {new.frame}"
            return


def _listed(events: list[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(events).items()) or "none"


def _indexed(values: dict[str, Any]) -> dict[str, Any]:
    """Turn each array of tables into a table by index, to name a change such as script.2.at."""
    return {
        key: dict(enumerate(value))
        if isinstance(value, list | tuple) and value and isinstance(value[0], dict)
        else value
        for key, value in values.items()
    }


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
