"""What each hunk of a diff does, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from lander_cli.analysis.causes.cause import FIRST, UNEXPLAINED, VERDICT
from lander_cli.analysis.changes.change import Change, Found, Since
from lander_cli.reports.causes import CauseLine, cause_lines
from lander_cli.reports.phrases import short_names, some_of
from lander_cli.reports.report import Report
from lander_cli.text import counted, from_to, printable

_LONGEST_CODE = 40


def change_lines(report: Report[Any]) -> Iterator[CauseLine]:
    """Yield a line for each hunk that changes a flight, or that no flight is known to try."""
    for change in sorted(report.changes, key=lambda c: _rank(c, report.found)):
        finds = [found for found in report.found if change.name in found.changes]
        if change.flights:
            reach, details = _effect(change, report), list(_details(change))
        elif finds:
            kept = f": {finds[0].path}" if finds[0].path else ""
            said = "changes no stored flight, but the search found one"
            if change.effect == "unknown":
                said = "the search found a flight that it changes"
            reach, details = f"{said}{kept}", [_difference(finds[0])]
        elif change.effect == "not_run":
            reach, details = "no flight runs this", []
        elif change.effect == "unknown" and report.since and change.detail != report.since.detail:
            reach, details = change.detail, []
        elif change.not_run:
            reach, details = _not_run(change), []
        else:
            continue
        if change.not_run and change.effect != "not_run" and reach != _not_run(change):
            details.append(_not_run(change))
        code = (
            change.text
            if len(change.text) <= _LONGEST_CODE
            else f"{change.text[: _LONGEST_CODE - 1]}…"
        )
        name, code, reach, *details = map(printable, (change.name, code, reach, *details))
        yield CauseLine(name, code, reach, tuple(details))


def _rank(change: Change, found: Sequence[Found]) -> int:
    return 0 if change.flights else 1 if any(change.name in each.changes for each in found) else 2


def _not_run(change: Change) -> str:
    spans = [f"{first}-{last}" if last > first else str(first) for first, last in change.not_run]
    one = len(spans) == 1 and "-" not in spans[0]
    return f"no flight runs line{'s' * (not one)} {some_of(spans, 8)}"


def since_conclusion(since: Since, ref: str) -> str:
    words = [_of_hunks(since, ref)]
    if since.search_error:
        why = "" if since.search_error == since.detail else f", since {since.search_error}"
        words.append(f"The search could not be done{why}.")
    elif since.tried:
        tried = counted(since.tried, "flight")
        words.append(f"The search tried {tried}, and found {len(since.found) or 'none'}.")
    return printable(" ".join(words))


def _of_hunks(since: Since, ref: str) -> str:
    if since.detail:
        if any(change.flights for change in since.changes):
            return f"The other hunks may have an effect too, since {since.detail}."
        return (
            f"No line is blamed{' for a stored flight' * bool(since.found)}, since {since.detail}."
        )
    if not since.changes:
        return f"Nothing has changed since {ref}."
    shown = {name for found in since.found for name in found.changes}
    idle = sum(c.effect == "none" and not (c.name in shown or c.not_run) for c in since.changes)
    other = "other " * (idle < len(since.changes))
    rest = f"{counted(idle, f'{other}hunk')} since {ref} change{'s' * (idle == 1)}"
    return f"{rest} no stored flight." if idle else f"That is all that has changed since {ref}."


def _effect(change: Change, report: Report[Any]) -> str:
    names = short_names(result.path for result in report.results)

    def short(paths: Sequence[str]) -> str:
        return some_of([names.get(path, path) for path in paths])

    words = [_what_changes(change)]
    several = sum(bool(each.flights) for each in report.changes) > 1
    alone = "alone it " * (several and not change.needs)
    flips = [path for path in change.flips if path not in (*change.undoes, *change.breaks)]
    if flips or not (change.undoes or change.together or change.breaks):
        words.append(f"{alone}flips {short(flips) or 'none'}")
    if change.breaks:
        words.append(f"{alone}breaks {short(change.breaks)}")
    if change.undoes:
        words.append(f"undoes the flip of {short(change.undoes)}")
    for joint in change.together:
        others = some_of([name for name in joint.hunks if name != change.name])
        how = f"together with {others}" if others else "alone"
        words.append(f"{how} it flips {short(joint.flips)}")
    laws = tuple(cause for cause in change.causes if cause.term not in (FIRST, UNEXPLAINED))
    lines = cause_lines(Report("verify", report.results, causes=laws))
    words += [line.change if name == VERDICT else line.summary for name, line in lines.items()][:2]
    return "; ".join(words)


def _what_changes(change: Change) -> str:
    """Name a column beside the count only if it differs first in each of those flights."""
    own = len(change.flights) - len(change.later)
    firsts = [c for c in change.causes if c.term == FIRST and c.key not in (None, "ending")]
    names, text = some_of([c.name for c in firsts], 3), f"changes {counted(own, 'flight')}"
    if firsts and all(cause.flights == own for cause in firsts):
        text = f"changes {names} in {counted(own, 'flight')}"
    elif firsts:
        text += f" ({names} in some)"
    if later := len(change.later):
        text += f"; {counted(later, 'later attempt')} differ{'s' * (later == 1)} too"
    return text


def _details(change: Change) -> Iterator[str]:
    if change.needs:
        yield f"together with {some_of(change.needs)}"
    if change.detail:
        yield change.detail
    yield from [cause.detail for cause in change.causes if cause.term == FIRST][:1]


def _difference(found: Found) -> str:
    if found.error:
        return f"a variation of {found.source}: {found.error}"
    words = [f"{found.stored_outcome} -> {found.outcome}"] * (found.outcome != found.stored_outcome)
    if first := found.first_divergence:
        words.append(
            f"at frame {first.frame}, {first.column} {from_to(first.expected, first.actual)}"
        )
    return f"a variation of {found.source}: {'; '.join(words) or 'other events'}"
