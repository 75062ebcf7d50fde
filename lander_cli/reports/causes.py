"""A report's causes in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.cause import (
    COLUMN,
    CONTROLS,
    ENDING,
    FIRST,
    MOTION,
    ROUNDING,
    SETTING,
    UNEXPLAINED,
    VERDICT,
    Cause,
    Value,
    Witness,
    united,
)
from lander_cli.comparison.differences import CauseValues, OnlyAside
from lander_cli.reports.phrases import short_names, some_of, with_unit
from lander_cli.reports.report import Report
from lander_cli.reports.results import Result
from lander_cli.text import apart, counted, printable

_PARTS = {ENDING: "the ending", VERDICT: "the verdict", CONTROLS: "the controls"}


@dataclass(frozen=True)
class CauseLine:
    """All of it is printable text, which a format must still escape in its own way."""

    name: str
    change: str = field(compare=False)  # such as "1.62 -> 1.63 m/s²"; each flight may have its own
    reach: str  # the flights that show it, and those that it flips
    details: tuple[str, ...]
    about: bool = False  # whether its values are approximate

    @property
    def summary(self) -> str:
        return f"{self.name} {self.change}"


def cause_lines(report: Report[Any]) -> dict[str, CauseLine]:
    """Return a line for each cause, under the name that results give it."""
    if not report.causes:
        return {}
    flipped = [result for result in report.results if result.flipped]
    names = short_names(result.path for result in report.results)
    lines = {}
    for cause in report.causes:
        name = f"column {cause.key}" if cause.term == COLUMN else cause.name
        shared = sum(cause.name in result.causes for result in flipped)
        words = name, _change(cause), _reach(cause, names, shared), *_details(cause)
        name, change, reach, *details = map(printable, words)
        lines[cause.name] = CauseLine(name, change, reach, tuple(details), _is_rough(cause))
    return lines


def lines_of(result: Result, lines: Mapping[str, CauseLine]) -> tuple[CauseLine, ...]:
    """Return the lines of one result's causes, each with that flight's own values."""
    own = {name: lines[name] for name in result.causes if name in lines}
    for values in result.comparison.all(CauseValues):
        if line := own.get(values.cause):
            change = "about " * line.about + _from_to(values.before, values.after, values.unit)
            own[values.cause] = replace(line, change=printable(change))
    return tuple(own.values())


def conclusion(report: Report[Any]) -> str:
    """Say how much of the difference the causes account for."""
    if not report.causes:
        return ""
    failed = [r for r in report.results if not r.passed and r.status != "error"]
    unexplained = sum(UNEXPLAINED in result.causes for result in failed)
    text = _explained(report.causes, unexplained)
    if only_aside(report):
        text = "No outcome has changed."
    if later := sum(isinstance(r, Result) and r.follows for r in report.results):
        attempts = counted(later, "later attempt")
        text += f" Not counted: {attempts}, played after one that already differs."
    if suspects := united(*(cause.suspects for cause in report.causes)):
        keys = printable(some_of(suspects, 3))
        text += f" The missions also differ in {keys}, whose effect is not known."
    if sweeps := sum(isinstance(r, Result) and r.sweep is not None for r in failed):
        text += f" {counted(sweeps, 'sweep')} changed too, with no frames to examine."
    return text


def only_aside(report: Report[Any]) -> tuple[str, ...]:
    """Return the columns that may be only for show, if every flight passes without them."""
    found = [r.comparison.find(OnlyAside) for r in report.results if not r.passed]
    return united(*(each.columns for each in found)) if all(found) else ()


def _explained(causes: Sequence[Cause], unexplained: int) -> str:
    terms, untested = {c.term for c in causes}, united(*(cause.untested for cause in causes))
    these = "This explains" if len(causes) == 1 else "These explain"
    if terms == {UNEXPLAINED}:
        return "No known term explains the drift."
    if FIRST in terms:
        return "What differs in later frames may follow from that, or have a cause of its own."
    if unexplained:
        return f"In {counted(unexplained, 'flight')}, some of the drift is unexplained."
    if not all(cause.exact for cause in causes):
        return f"{these} the drift as far as it can be measured; a smaller change could be hidden."
    if MOTION in untested:
        return f"It is not known whether {these.lower()} all of the drift."
    if untested:
        parts = [_PARTS[part] for part in untested if part in _PARTS]
        parts += [column for column in untested if column not in _PARTS]
        further = f"A further change to {printable(some_of(parts))} would not be seen."
        return f"{these} all of the drift in the motion. {further}"
    return "No law has changed." if terms == {ROUNDING} else f"{these} all of the drift."


def _change(cause: Cause) -> str:
    if cause.term == FIRST:
        return "differs first"
    if cause.term == ROUNDING:
        return "only the last digits of each step"
    if cause.term == UNEXPLAINED and cause.where:
        return f"where {cause.where}"
    relative = cause.term != SETTING or cause.after is None
    if relative and cause.factor is not None:
        text = f"× {apart(1.0, cause.factor, 12)[1]}"
    elif relative and cause.offset is not None:
        text = with_unit(f"{cause.offset:+.12g}", cause.unit)
    elif cause.before is not None or cause.after is not None:
        before = cause.befores[0][0] if cause.befores else cause.before
        text = _from_to(before, cause.after, cause.unit)
    else:
        return cause.detail or "changed"
    return f"about {text}" if _is_rough(cause) else text


def _is_rough(cause: Cause) -> bool:
    return not (cause.exact or cause.term == SETTING or isinstance(cause.after, str))


def _from_to(before: Value, after: Value, unit: str) -> str:
    return f"{_value(before)} -> {with_unit(_value(after), '' if after is None else unit)}"


def _value(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return "unset" if value is None else str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)[:60]


def _reach(cause: Cause, names: Mapping[str, str], shared: int) -> str:
    text = f"in {counted(cause.flights, 'flight')}"
    flips: Sequence[str] = [names.get(path) or Path(path).stem for path in cause.flips]
    if cause.term in (FIRST, UNEXPLAINED):
        return text + (f", of which {shared:,} flipped" if shared else "; none flipped")
    if flips:
        text += f"; alone it flips {some_of(flips)}"
    elif not cause.untried:
        text += "; flips none"
    elif cause.untried < cause.flights and shared:
        return f"{text}; flips none of the {cause.flights - cause.untried:,} tried alone"
    if cause.untried and not flips:
        text += f", of which {shared:,} flipped; not tried alone" if shared else "; none flipped"
    elif cause.untried:
        text += f" ({cause.untried:,} not tried alone)"
    return text


def _details(cause: Cause) -> Iterator[str]:
    if cause.detail and cause.detail != _change(cause):
        yield cause.detail
    usual, count = cause.befores[0] if cause.befores else (None, 0)
    if count and cause.after is not None:
        yield f"{count:,} of them had {_value(usual)}, and the rest other values"
    elif isinstance(usual, float) and (cause.factor or cause.offset):
        after = usual * cause.factor if cause.factor else usual + (cause.offset or 0.0)
        yield f"such as {usual:.10g} -> {with_unit(f'{after:.10g}', cause.unit)}; missions differ"
    if cause.where and cause.term != UNEXPLAINED:
        yield f"where {cause.where}"
    if cause.witness and cause.term in (UNEXPLAINED, COLUMN):
        yield from _witnessed(cause.witness)


def _witnessed(witness: Witness) -> Iterator[str]:
    changes = [
        f"{name} {' -> '.join(apart(before, witness.actual[name]))}"
        for name, before in witness.expected.items()
        if before != witness.actual.get(name, before)
    ]
    if changes:
        yield f"for example {witness.path}, after frame {witness.frame}: {', '.join(changes[:4])}"
