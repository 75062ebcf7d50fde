"""Each kind of difference in words."""

from collections.abc import Iterator, Mapping

from lander_cli.comparison import differences as found
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import Difference, Doubt, Gap, Moved
from lander_cli.reports.phrases import some_of
from lander_cli.text import apart, counted, from_to, number

_GAPS: dict[Gap, str] = {
    "derived": "because the import derived them",
    "signal": "because they are only recorded",
    "text": "because the engine's outcome stands for it",
    "engine's own": "because only the engine has them",
}
_DOUBTS: dict[Doubt, str] = {
    "signal": "a rule or the score reads {0}, which only the pilot can log again. "
    "`lander run` flies it; --ignore {1} leaves that out",
    "params": "the pilot is shown {0}, but verify never runs it. "
    "`lander run` does; --ignore pilot leaves that out",
    "unseen": "the pilot used {0}, which may give something else today. "
    "`lander accept --dry-run` runs it; --ignore pilot leaves that out",
    "unlisted": "this flight is too old to list what its pilot read. `lander accept` adds that",
    "pilot": "the physics may have changed, but only its Python pilot can fly this sweep, "
    "and verify never runs one. "
    "`lander accept --dry-run` does",
    "varied": "the sweep varies {0}, so setting that tests nothing. --only can leave it out",
    "invalid": "every case is invalid, so the sweep tests nothing. Correct its --vary",
    "against": "the settings of --against are not stored. --ignore against leaves out its columns",
    "source": "its mission {0} is gone. Put that back; --ignore mission flies the stored one",
    "cases": "its table {0} is gone. Put that back; --ignore cases flies the stored rows",
    "unsourced": "this sweep does not say whether or how it came from {0}. Run it again",
    "records": "this sweep is too old to hold all that its engine said. `lander accept` adds it",
    "unrepeated": "it is no baseline: {0}. Delete it and record another, "
    "or let `lander accept` store its replay if that repeats",
}
_FILES = {
    "edited": "the file was edited",
    "added": "it is new",
    "dropped": "no longer imported",
    "gone": "it is gone",
}
_RULES = {True: "now holds", False: "is now broken", None: "can no longer be judged"}
_CASES = {True: "keeping {}", False: "breaking {}", None: "not judged on {}"}
_LEFT = {
    "import": "imported telemetry is never replaced by a simulation",
    "engine": "another program simulated it; name that with --engine",
    "game": "a game's flights, and only those, need --game",
    "pilot": "no mission lies beside it: run it again, or replay it alone with --ignore pilot",
    "against": "rewriting it would lose the columns of --against",
    "controls": "its controls are a recording, so `accept` passes over --set and --config here",
}


def notes_on(comparison: Comparison, other: str | None, left: bool) -> Iterator[str]:
    """Yield a line for each difference that a result has no field for.

    `other` is the mission's file, and `left` whether `accept` has left the record as it was.
    """
    if caveat := caveat_on(comparison):
        yield caveat
    if sweep := comparison.find(found.CasesCompared):
        if comparison.status == "stale" and (keys := comparison.changed_keys):
            yield f"{other or 'its mission'} now differs in {some_of([k.name for k in keys], 3)}"
        for file in comparison.all(found.FileChanged):
            yield f"its pilot's {file.name}: {' -> '.join(file.versions or (_FILES[file.change],))}"
        yield from _sweep_notes(sweep, sweep_flips(comparison))
    for difference in comparison.differences:
        if isinstance(difference, found.Irreplaceable):
            yield from [_LEFT[difference.why]] * (left or difference.why in ("pilot", "controls"))
        elif not (isinstance(difference, found.FieldChanged) and _is_told(difference, comparison)):
            yield from _notes(difference)


def caveat_on(comparison: Comparison) -> str | None:
    """Say why the comparison tells nothing of a change, if that is so."""
    if not (fault := comparison.find(found.Unrepeatable)):
        return None
    place = place_of(fault.frame, fault.column)
    if fault.keeps_state:
        return f"the engine keeps state between flights: a new process differs {place}"
    return f"the engine is not deterministic: the same controls again differ {place}"


def doubts_on(comparison: Comparison) -> list[str]:
    return [note for doubt in comparison.all(found.Unchecked) for note in _notes(doubt)]


def missing_flight(mission: str) -> str:
    return f"{mission} has no flight yet"


def place_of(frame: int | None, column: str | None) -> str:
    if frame is None:
        return f"in {column}" if column else "in its cases"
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
        then, now = file.versions or ("", "")
        yield Moved(file.key, f"{file.name} {then}".strip(), now or _FILES[file.change])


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
            yield missing_flight(mission)
        case found.NoTwin(path):
            yield f"{path} is missing"
        case found.RuleTurned(rule, holds, gone):
            yield f"the rule {rule} {'is gone' if gone else _RULES[holds]}"
        case found.ColumnChanged(column, gone):
            yield f"the column {column} is {'gone' if gone else 'new'}"
        case found.EventsChanged(before, after):
            yield f"events: {_listed(before)} -> {_listed(after)}"
        case found.FieldChanged(place, old, new):
            yield f"{_field(place)}: {from_to(old, new)}"
        case found.Unchecked(why, names):
            yield _DOUBTS[why].format(some_of(names, 3), " --ignore ".join(names))
        case found.NotCompared(why, columns) if why in _GAPS:
            yield f"not compared, {_GAPS[why]}: {', '.join(columns)}"
        case found.AfterChange(path):
            yield f"no evidence of a cause: it was played after {path}, which already differs"
        case found.OnlyAside(columns):
            yield f"nothing differs but {some_of(columns, 6)}"
        case found.ClocksDiffer():
            yield (
                "compared only at the coarser flight's rows and at events, "
                "since their clocks differ"
            )
        case found.NotFlown():
            yield "not flown again: only its pilot could, and nothing that was compared changed"
        case found.CannotReact():
            yield "--refly does not apply: its controls are a recording, which cannot react"
        case found.EngineWarned(warnings):
            yield from warnings
        case found.CasesEdited(file):
            yield f"{file} now has other cases"
        case found.Inherited(heirs):
            yield f"keeping the change also changes {some_of(heirs, 3)}, which this left out"
        case found.InputsPending(path, dry_run):
            why_not = "a real run would write first" if dry_run else "another shard may write"
            yield f"its inputs are {path}, which {why_not}"


def _is_told(change: found.FieldChanged, comparison: Comparison) -> bool:
    """Whether the result's changed keys, margins or touchdown say the same."""
    match change.place:
        case ("mission", *keys):
            return ".".join(keys) in [
                key.name for key in comparison.changed_keys
            ] and not comparison.find(found.CasesCompared)
        case ("checks", _, "margin" | "passed") | ("reasons",):
            return comparison.flipped or change.place[-1] == "margin"
    return False


def _field(place: tuple[str, ...]) -> str:
    match place:
        case ("columns", column):
            return f"the column {column}"
        case ("columns", column, key):
            return f"the {key} of {column}"
        case ("controls", control):
            return f"the range of {control}"
        case ("events", "counts", event):  # in a sweep
            return f"the number of the event {event}"
        case ("events", "frames"):
            return "the digest of the events' frames"
        case ("events", event, *keys):
            return f"the event {event.rpartition(' ')[0]}: {'.'.join(keys[-1:])}"
        case ("engine", "ground"):
            return "the engine's terrain"
        case ("engine", *keys):
            return f"the engine's {' '.join(keys).removeprefix('engine_')}"
        case ("mission", *keys):
            return f"the mission's {'.'.join(keys)}"
        case ("checks", check, *keys):
            return f"the {' '.join(keys)} of {check}"
    return f"the {' '.join(place)}"


def _sweep_notes(sweep: found.CasesCompared, flips: Mapping[str, int]) -> Iterator[str]:
    if not (sweep.first or flips or sweep.drifted):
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
