"""One flight's result in words. Every report format prints these same words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from lander_cli.comparison.differences import Moved
from lander_cli.flight.divergence import BodyDivergence, Divergence
from lander_cli.model.verdict import RuleCheck
from lander_cli.reports.causes import CauseLine, lines_of
from lander_cli.reports.notes import doubts_on
from lander_cli.reports.phrases import with_unit
from lander_cli.reports.results import CheckResult, Result
from lander_cli.text import apart, counted, number, printable

_MOST_KEYS = 8


@dataclass(frozen=True)
class Finding:
    """All of it is printable text, which a format must still escape in its own way."""

    path: str
    name: str
    status: str  # for `accept`, what it did
    passed: bool
    is_error: bool
    headline: str
    details: tuple[str, ...]
    caveats: tuple[str, ...]  # those of the details that say what was skipped or not judged
    flipped: bool = False
    change: tuple[str, ...] = ()  # of outcome, and what happens when it is flown again
    reason: str = ""  # for the new outcome, in brief
    causes: tuple[CauseLine, ...] = ()
    drifted_sweep: bool = False
    follows: bool = False  # as a later attempt does one that already differs

    @property
    def lines(self) -> list[str]:
        """The causes, the headline and the details, for a format that gives each flight alone."""
        causes = [cause.summary for cause in self.causes[:_MOST_KEYS]]
        lead = [f"cause: {', '.join(causes)}"] if causes else []
        return [*lead, f"{self.status}: {self.headline}", *self.details]


def finding_for(result: Result | CheckResult, causes: Mapping[str, CauseLine]) -> Finding:
    status: str = result.status
    if result.error is not None:
        lines = [result.error]
    elif isinstance(result, CheckResult):
        lines = list(_checked(result))
    else:
        lines = list(_compared(result))
        status = result.action or status
    path, name, headline, *details = map(printable, [result.path, result.name or "", *lines])
    failed = result.status == "error"
    caveats = tuple(map(printable, _caveats(result)))
    found = Finding(path, name, status, bool(result.passed), failed, headline, (*details,), caveats)
    if isinstance(result, CheckResult) or result.passed:
        return found
    own = lines_of(result, causes)
    drifted_sweep = result.sweep is not None and status == "drifted"
    found = replace(found, flipped=result.flipped, causes=own, drifted_sweep=drifted_sweep)
    found = replace(found, follows=result.follows and not failed)
    if result.stored_outcome in (None, result.outcome) or result.outcome is None:
        return found
    change = f"{result.stored_outcome} -> {result.outcome}", _when_flown_again(result).strip(", ")
    limits = _broken_limits(result)
    reasons = [f"{name}: {limits[name]}" for name in list(limits)[:1]]
    reasons += [name for name in result.reasons if name not in list(limits)[:1]]
    reason = "; also ".join(filter(None, [*reasons[:1], ", ".join(reasons[1:])]))
    return replace(found, change=tuple(map(printable, change)), reason=printable(reason))


def _caveats(result: Result | CheckResult) -> Iterator[str]:
    if isinstance(result, CheckResult):
        for check in (check for check in result.checks if check.passed is None):
            unsure = "the limit lies within the uncertainty of the imported value"
            why = "the flight has no data for it" if check.value is None else unsure
            yield f"{check.name} is not judged: {why}"
        return
    if result.not_compared:
        yield f"not compared, for lack of data: {', '.join(result.not_compared)}"
    yield from result.notes[bool(result.caveat) :]  # which has led the finding


def _checked(result: CheckResult) -> Iterator[str]:
    if result.outcome is None:
        yield "; ".join(result.notes)
        return
    line = _outcome(result.outcome, result.reasons)
    if result.outcome != result.expect:
        line += f", but {result.expect} is expected"
    yield line + (
        f"; stored as {result.stored_outcome}" if result.stored_outcome != result.outcome else ""
    )
    for check in result.checks:
        if check.passed is False and isinstance(check, RuleCheck):
            when = f"at {number(check.t, 's')}, margin {number(check.margin)}"
            yield f"{check.name}: {check.limit} is broken {when}"
        elif check.passed is False:
            value, limit = number(check.value, check.unit), number(check.limit, check.unit)
            margin = "" if check.margin is None else f", margin {number(check.margin, check.unit)}"
            yield f"{check.name}: {value} against a limit of {limit}{margin}"
    yield from _caveats(result)


def _compared(result: Result) -> Iterator[str]:
    if result.outcome is None:
        cases = f"a sweep of {counted(result.sweep.cases, 'case')}" if result.sweep else ""
        yield "; ".join(result.notes) or cases
        return
    if result.caveat:
        yield result.caveat
    yield _headline(result)
    if result.flipped and len(limits := _broken_limits(result)) > 1:
        yield f"broken: {', '.join(f'{name} at {words}' for name, words in limits.items())}"
    if result.first_divergence:
        yield f"first difference: {_divergence(result.first_divergence)}"
    if result.controls_divergence not in (None, result.first_divergence):
        yield f"controls first differ: {_divergence(result.controls_divergence)}"
    if result.changed_keys:
        keys = [f"{key.name} {key.expected} -> {key.actual}" for key in result.changed_keys]
        more = f", and {len(keys) - _MOST_KEYS} more" if len(keys) > _MOST_KEYS else ""
        yield f"changed: {', '.join(keys[:_MOST_KEYS])}{more}"
    if result.largest_errors:
        errors = [f"{e.column} {number(e.error, e.unit)}" for e in result.largest_errors]
        yield f"largest errors: {', '.join(errors)}"
    if result.stored_frames not in (None, result.frames):
        yield f"length: {result.stored_frames:,} -> {counted(result.frames or 0, 'row')}"
    if moved := _moved(result.margins):
        yield f"margins: {moved}"
    if moved := _moved(
        value for value in result.touchdown if None not in (value.expected, value.actual)
    ):
        yield f"touchdown: {moved}"
    if result.controls_ran_out is not None:
        when = number(result.controls_ran_out, "s")
        yield f"the recorded controls ran out at {when}; the last were held"
    led = doubts_on(result.comparison)[:1] if result.status == "unchecked" else []
    yield from (caveat for caveat in _caveats(result) if caveat not in led)


def _headline(result: Result) -> str:
    line = _outcome(result.outcome, result.reasons)
    if result.stored_outcome not in (None, result.outcome):
        line = f"{result.stored_outcome} -> {line}"
        if limits := _broken_limits(result):
            line += f" at {next(iter(limits.values()))}"
    elif result.first_divergence:
        line = f"still {line}"
    if result.status == "unchecked":
        line += f", but {doubts_on(result.comparison)[0]}"
    if result.status == "stale" and result.changed_keys and not result.action:
        names = [key.name for key in result.changed_keys]
        line += f"; {result.other or 'its mission'} now differs in {', '.join(names[:3])}"
        line += " and more" if len(names) > 3 else ""
    return line + _when_flown_again(result)


def _when_flown_again(result: Result) -> str:
    if result.refly_outcome not in (None, result.outcome):
        return f" on its recorded controls, but {result.refly_outcome} when flown again"
    return ", also when flown again" if result.refly_outcome and result.status == "flipped" else ""


def _broken_limits(result: Result) -> dict[str, str]:
    """Return such as "11.7 m/s against a limit of 2", for each reason that is a number."""
    return {
        c.name: f"{with_unit(apart(c.value, c.limit)[0], c.unit)} against a limit of {c.limit:.12g}"
        for c in result.broken
        if c.name in result.reasons and isinstance(c.value, float) and isinstance(c.limit, float)
    }


def _outcome(outcome: str | None, reasons: Iterable[str]) -> str:
    listed = ", ".join(reasons)
    return f"{outcome} ({listed})" if listed else str(outcome)


def _divergence(divergence: Divergence | None) -> str:
    assert divergence is not None
    expected, actual = apart(divergence.expected, divergence.actual)
    body = f"body {divergence.body}, " if isinstance(divergence, BodyDivergence) else ""
    moment = f"frame {divergence.frame} ({number(divergence.t, 's')})"
    return f"{moment}, {body}{divergence.column} {expected} -> {actual}"


def _moved(values: Iterable[Moved]) -> str:
    parts = []
    for value in values:
        if value.expected == value.actual:
            continue
        before = "none" if value.expected is None else number(value.expected)
        after = "none" if value.actual is None else number(value.actual, value.unit)
        if (
            isinstance(value.expected, float)
            and isinstance(value.actual, float)
            and before == number(value.actual)
        ):
            after += f" (by {number(value.actual - value.expected)})"
        parts.append(f"{value.name} {before} -> {after}")
    return ", ".join(parts)
