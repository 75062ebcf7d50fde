"""Each kind of difference in words."""

from collections.abc import Iterator, Mapping

from lander_cli.comparison import differences as found
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import Difference, Gap, Moved
from lander_cli.text import apart, counted, number

_GAPS: dict[Gap, str] = {
    "derived": "because the import derived them",
    "signal": "because they are only recorded",
    "text": "because an engine has no text columns",
    "engine's own": "because only the engine has them",
    "new": "since the stored sweep lacks them",
}
_FILES = {
    "edited": "the file was edited",
    "added": "newly imported",
    "dropped": "no longer imported",
}
_RULES = {True: "now holds", False: "is now broken", None: "can no longer be judged"}
_CASES = {True: "keeping {}", False: "breaking {}", None: "not judged on {}"}
_LEFT = {
    "import": "imported telemetry is never replaced by a simulation",
    "engine": "another program simulated it; name that with --engine",
    "against": "rewriting it would lose the columns of --against",
}


def notes_on(comparison: Comparison, other: str | None, left: bool) -> Iterator[str]:
    """Yield a line for each difference that a result has no field for.

    `other` is the mission's file, and `left` whether `accept` has left the record as it was.
    """
    if caveat := caveat_on(comparison):
        yield caveat
    if sweep := comparison.find(found.CasesCompared):
        if comparison.status == "stale" and (keys := comparison.changed_keys):
            yield f"{other} now differs in {', '.join(key.name for key in keys[:3])}"
        yield from _sweep_notes(sweep, sweep_flips(comparison))
    for difference in comparison.differences:
        if isinstance(difference, found.Irreplaceable):
            yield from [_LEFT[difference.why]] * left
        else:
            yield from _notes(difference)


def caveat_on(comparison: Comparison) -> str | None:
    """Say why the comparison tells nothing of a change, if that is so."""
    if not (fault := comparison.find(found.Unrepeatable)):
        return None
    place = place_of(fault.frame, fault.column)
    if fault.keeps_state:
        return f"the engine keeps state between flights: a new process differs {place}"
    return f"the engine is not deterministic: the same controls again differ {place}"


def place_of(frame: int, column: str | None) -> str:
    if column is None:
        return f"at frame {frame}, in its verdict or its events"
    return f"from frame {frame}, in {column}"


def changed_keys(comparison: Comparison) -> Iterator[Moved]:
    """Yield the mission's keys that have changed, or that now give other controls."""
    yield from comparison.changed_keys
    for controls in comparison.all(found.ControlsChanged):
        before = f"{controls.control} {controls.expected} at frame {controls.frame}"
        yield Moved(controls.key, before, str(controls.actual))
    for file in comparison.all(found.FileChanged):
        yield Moved(file.key, file.name, _FILES[file.change])


def sweep_flips(comparison: Comparison) -> dict[str, int]:
    """Return the number of cases for each change, such as "LANDED -> CRASHED"."""
    flips = {}
    for turn in comparison.all(found.CasesTurned):
        words = "failed -> passed" if turn.holds else "passed -> failed"
        if turn.rule is not None:
            words = f"{_CASES[turn.held].format(turn.rule)} -> {_CASES[turn.holds].format('it')}"
        flips[words] = turn.cases
    changes = comparison.all(found.CasesFlipped)
    return flips | {f"{flip.expected} -> {flip.actual}": flip.cases for flip in changes}


def _notes(difference: Difference) -> Iterator[str]:
    match difference:
        case found.NoFlight(mission):
            yield f"{mission} has no flight yet"
        case found.NoTwin(path):
            yield f"{path} is missing"
        case found.RuleTurned(rule, holds, gone):
            yield f"the rule {rule} {'is gone' if gone else _RULES[holds]}"
        case found.ColumnGone(column):
            yield f"the column {column} is gone"
        case found.EventsChanged(before, after):
            yield f"events: {_listed(before)} -> {_listed(after)}"
        case found.EventMoved(event, first, second):
            yield f"the event {event}: frame {first} -> {second}"
        case found.Remeasured():
            yield "no frame moved, but the touchdown or an event is now measured differently"
        case found.UnitChanged(column, old, new):
            yield f"the unit of {column}: {old!r} -> {new!r}"
        case found.RangeChanged(control, old_ends, new_ends):
            yield f"the range of {control}: {list(old_ends)} -> {list(new_ends)}"
        case found.ReasonChanged(old_reason, new_reason):
            yield f"the engine's reason: {old_reason or 'none'} -> {new_reason or 'none'}"
        case found.GroundChanged():
            yield "the engine's terrain has changed"
        case found.ScoreChanged(old_score, new_score):
            yield f"the score: {' -> '.join(apart(old_score, new_score))}"
        case found.NotCompared("against"):
            yield "not compared: the columns of --against, whose settings are not stored"
        case found.NotCompared(why, columns) if why in _GAPS:
            yield f"not compared, {_GAPS[why]}: {', '.join(columns)}"
        case found.ClocksDiffer():
            yield (
                "compared only at the coarser flight's rows and at events, "
                "since their clocks differ"
            )
        case found.CannotReact():
            yield "--refly does not apply: its controls are a recording, which cannot react"
        case found.StillVaried(keys):
            yield f"not changed, since the sweep varies it: {', '.join(keys)}"
        case found.EngineWarned(warnings):
            yield from warnings
        case found.InputsPending(path, dry_run):
            why_not = "a real run would write first" if dry_run else "another shard may write"
            yield f"its inputs are {path}, which {why_not}"


def _sweep_notes(sweep: found.CasesCompared, flips: Mapping[str, int]) -> Iterator[str]:
    if not (sweep.first or flips):
        return
    old, new = (
        "none" if rate is None else f"{number(100 * rate)}%"
        for rate in (sweep.stored_success_rate, sweep.success_rate)
    )
    moved = f"stays {old}" if old == new else f"{old} -> {new}"
    yield f"a sweep of {counted(sweep.cases, 'case')}: success {moved}"
    yield from (f"{counted(count, 'case')} {flip}" for flip, count in flips.items())
    if sweep.drifted:
        yield f"{counted(sweep.drifted, 'case')} drifted"
    if first := sweep.first:
        values = " -> ".join(apart(first.expected, first.actual))
        yield f"first difference: case {first.case}, {first.column} {values}"


def _listed(events: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in events.items()) or "none"
