"""A report's causes in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.cause import (
    COLUMN,
    FIRST,
    ROUNDING,
    SETTING,
    UNEXPLAINED,
    Cause,
    Value,
    Witness,
)
from lander_cli.physics import KINDS, kind_named
from lander_cli.reports.phrases import some_of, with_unit
from lander_cli.reports.report import Report
from lander_cli.reports.results import Result
from lander_cli.text import apart, counted, printable


@dataclass(frozen=True)
class CauseLine:
    """All of it is printable text, which a format must still escape in its own way."""

    name: str
    change: str  # such as "1.62 -> 1.63 m/s²"
    reach: str  # the flights that show it, and those that it flips
    details: tuple[str, ...]

    @property
    def summary(self) -> str:
        return f"{self.name} {self.change}"


def cause_lines(report: Report[Any]) -> dict[str, CauseLine]:
    """Return a line for each cause, under the name that results give it."""
    if not report.causes:
        return {}
    stems = Counter(Path(result.path).stem for result in report.results)
    flipped = [result for result in report.results if result.flipped]
    names = {r.path: stem if stems[stem := Path(r.path).stem] == 1 else r.path for r in flipped}
    lines = {}
    for cause in report.causes:
        name = f"column {cause.key}" if cause.term == COLUMN else cause.name
        shared = sum(
            (len(r.causes) > 1 or cause.term == FIRST) and cause.name in r.causes for r in flipped
        )
        words = name, _change(cause), _reach(cause, names, shared), *_details(cause)
        name, change, reach, *details = map(printable, words)
        lines[cause.name] = CauseLine(name, change, reach, tuple(details))
    return lines


def conclusion(report: Report[Any]) -> str:
    """Say how much of the difference the causes account for."""
    if not report.causes:
        return ""
    failed = [r for r in report.results if not r.passed and r.status != "error"]
    unexplained = sum(UNEXPLAINED in result.causes for result in failed)
    terms = {cause.term for cause in report.causes}
    these = "This explains" if len(report.causes) == 1 else "These explain"
    if terms == {UNEXPLAINED}:
        text = "No known term explains the drift."
    elif FIRST in terms:
        text = "What differs in later frames may follow from that, or have a cause of its own."
    elif unexplained:
        text = f"In {counted(unexplained, 'flight')}, some of the drift is unexplained."
    elif not all(cause.exact for cause in report.causes):
        text = f"{these} the drift as far as it can be measured; a smaller change could be hidden."
    elif terms == {ROUNDING}:
        text = "No law has changed."
    elif unchecked := _own_columns(report.causes, failed):
        text = (
            f"{these} all of the drift in the motion. "
            f"A further change to {printable(some_of(unchecked))} would not be seen."
        )
    else:
        text = f"{these} all of the drift."
    if sweeps := sum(isinstance(r, Result) and r.sweep is not None for r in failed):
        text += f" {counted(sweeps, 'sweep')} changed too, with no frames to examine."
    return text


def _own_columns(causes: Sequence[Cause], failed: Sequence[Result]) -> list[str]:
    """Return the columns of an engine or a pilot that differ where a measured cause moved the path.

    No law is known for them, so they may follow from that cause, or have one of their own.
    """
    measured = {cause.name for cause in causes if cause.term not in (SETTING, COLUMN, ROUNDING)}
    differing = {
        error.column
        for result in failed
        if measured.intersection(result.causes)
        for error in result.largest_errors
        if error.column not in result.causes
    }
    for name in KINDS:
        if differing:  # or else no further kind need be imported
            differing -= {column.name for column in kind_named(name).columns}
    return sorted(differing)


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
        unit = "" if cause.after is None else cause.unit
        text = f"{_value(before)} -> {with_unit(_value(cause.after), unit)}"
    else:
        return cause.detail or "changed"
    known = cause.exact or cause.term == SETTING or isinstance(cause.after, str)
    return text if known else f"about {text}"


def _value(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return "unset" if value is None else str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)[:60]


def _reach(cause: Cause, names: Mapping[str, str], shared: int) -> str:
    text = f"in {counted(cause.flights, 'flight')}"
    flips: Sequence[str] = [names.get(path) or Path(path).stem for path in cause.flips]
    if cause.term == FIRST:
        return text + (f", of which {shared:,} flipped" if shared else "; none flipped")
    if flips:
        text += f"; alone it flips {some_of(flips)}"
    elif not cause.untried:
        text += "; flips none"
    elif cause.untried < cause.flights:
        return f"{text}; flips none of the {cause.flights - cause.untried:,} tried alone"
    if cause.untried == cause.flights:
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
