"""What each hunk of a diff does, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.cause import FIRST, UNEXPLAINED
from lander_cli.analysis.changes.change import Change, Found, Since
from lander_cli.reports.causes import CauseLine, cause_lines
from lander_cli.reports.phrases import some_of
from lander_cli.reports.report import Report
from lander_cli.text import apart, counted, printable

_LONGEST_CODE = 40


def change_lines(report: Report[Any]) -> Iterator[CauseLine]:
    """Yield a line for each hunk that changes a flight, or that no flight is known to try."""
    for change in sorted(report.changes, key=lambda c: _rank(c, report.found)):
        finds = [found for found in report.found if change.name in found.changes]
        if change.flights:
            reach, details = _effect(change, report), list(_details(change))
        elif finds:
            kept = f": {finds[0].path}" if finds[0].path else ""
            reach, details = (
                f"changes no stored flight, but the search found one{kept}",
                [_difference(finds[0])],
            )
        elif change.effect == "not_run":
            reach, details = "no flight runs this", []
        elif change.effect == "unknown" and report.since and change.detail != report.since.detail:
            reach, details = change.detail, []
        else:
            continue
        code = (
            change.text
            if len(change.text) <= _LONGEST_CODE
            else f"{change.text[: _LONGEST_CODE - 1]}…"
        )
        name, code, reach, *details = map(printable, (change.name, code, reach, *details))
        yield CauseLine(name, code, reach, tuple(details))


def _rank(change: Change, found: Sequence[Found]) -> int:
    return 0 if change.flights else 1 if any(change.name in each.changes for each in found) else 2


def since_conclusion(since: Since, ref: str) -> str:
    if since.detail:
        blame = (
            "The other hunks may have an effect too"
            if any(c.flights for c in since.changes)
            else "No line is blamed"
        )
        return printable(f"{blame}, since {since.detail}.")
    if not since.changes:
        return printable(f"Nothing has changed since {ref}.")
    shown = {name for found in since.found for name in found.changes}
    idle = sum(c.effect == "none" and c.name not in shown for c in since.changes)
    other = "other " * (idle < len(since.changes))
    rest = f"{counted(idle, f'{other}hunk')} since {ref} change{'s' * (idle == 1)}"
    words = [f"{rest} no stored flight." if idle else f"That is all that has changed since {ref}."]
    if since.tried:
        tried = counted(since.tried, "flight")
        words.append(f"The search tried {tried}, and found {len(since.found) or 'none'}.")
    return printable(" ".join(words))


def _effect(change: Change, report: Report[Any]) -> str:
    stems = Counter(Path(result.path).stem for result in report.results)
    flips = [stem if stems[stem := Path(path).stem] == 1 else path for path in change.flips]
    firsts = [c.name for c in change.causes if c.term == FIRST and c.key not in (None, "ending")]
    what = f"{some_of(firsts, 3)} in " if firsts else ""
    words = [f"changes {what}{counted(len(change.flights), 'flight')}"]
    words.append(f"{'breaks' if change.detail else 'flips'} {some_of(flips) if flips else 'none'}")
    laws = tuple(cause for cause in change.causes if cause.term not in (FIRST, UNEXPLAINED))
    words += [
        line.summary for line in cause_lines(Report("verify", report.results, causes=laws)).values()
    ][:2]
    return "; ".join(words)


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
        old, new = ("none" if value is None else value for value in (first.expected, first.actual))
        words.append(f"at frame {first.frame}, {first.column} {' -> '.join(apart(old, new))}")
    return f"a variation of {found.source}: {'; '.join(words) or 'other events'}"
