"""A whole report in words: the totals, what the changed flights share, and what to run next."""

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.cause import ROUNDING, rounded_up
from lander_cli.backends.games.program import VARIABLE
from lander_cli.comparison.differences import Inherited, NotBegun, Unchecked
from lander_cli.files import unused_path
from lander_cli.flight.tolerance import OptionalColumn, Tolerance
from lander_cli.reports.causes import CauseLine, cause_lines, conclusion, only_aside
from lander_cli.reports.changes import change_lines, since_conclusion
from lander_cli.reports.findings import Finding, finding_for
from lander_cli.reports.phrases import some_of
from lander_cli.reports.report import Report, Request, worst_first
from lander_cli.reports.results import STATUSES, WRITTEN, CheckResult, Result
from lander_cli.text import command_line, counted, printable

ROUTINE = ("identical", "close", "unchanged", "passed")
MOST_CAUSES = 12  # that a report lists, unless it is asked for all
_MOST_IN_A_PATTERN, _MOST_CAVEATS, _MOST_NAMED = 4, 10, 20


@dataclass(frozen=True)
class Group:
    """Flights with the same status and causes, whose outcome did not change."""

    status: str
    causes: tuple[CauseLine, ...]
    findings: tuple[Finding, ...]

    @property
    def title(self) -> str:
        if self.findings[0].drifted_sweep:
            return f"{counted(len(self.findings), 'sweep')} with the same outcomes"
        if self.findings[0].follows:
            return f"{counted(len(self.findings), 'later attempt')} with the same outcome"
        causes = some_of([cause.name for cause in self.causes], 3)
        return f"{counted(len(self.findings), 'flight')} with the same outcome ({causes})"

    @property
    def line(self) -> str:
        return f"{self.title}: {some_of([finding.path for finding in self.findings])}"


@dataclass(frozen=True)
class Overview:
    command: str
    passed: bool
    totals: str
    patterns: tuple[str, ...]
    steps: tuple[tuple[str, str], ...]  # each a purpose and a command line
    findings: tuple[Finding, ...]  # worst first
    caveats: tuple[str, ...]  # what was skipped or not judged in the flights that passed
    causes: tuple[CauseLine, ...]  # the most important first
    conclusion: str  # how much they explain
    loosening: str  # which the totals include

    @property
    def title(self) -> str:
        return f"lander {self.command} {'passed' if self.passed else 'failed'}"

    @property
    def notable(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status not in ROUTINE]

    def arranged(self, few: int) -> tuple[list[Finding], list[Group]]:
        """Return the notable flights to name one by one, and the rest by cause.

        A flight is named if it flipped, if it has no cause, or if there are only `few`. Beside
        the causes of flights, the sweeps that only drifted are one group.
        """
        notable = self.notable
        named, grouped = [], defaultdict(list)
        for finding in notable:
            alike = finding.causes or finding.follows or (finding.drifted_sweep and self.causes)
            if len(notable) <= few or finding.flipped or not alike:
                named.append(finding)
            else:
                grouped[finding.status, finding.causes, finding.follows].append(finding)
        groups = [Group(*key[:2], tuple(findings)) for key, findings in grouped.items()]
        named.sort(key=lambda finding: (not finding.is_error, not finding.flipped))
        groups.sort(
            key=lambda g: (STATUSES.index(g.status), g.findings[0].follows, -len(g.findings))
        )
        return named, groups


def overview_of(report: Report[Any]) -> Overview:
    results = worst_first(report.results)
    causes = cause_lines(report)
    findings = tuple(finding_for(result, causes) for result in results)
    tally = ", ".join(
        f"{n:,} {status}" for status, n in Counter(f.status for f in findings).items()
    )
    totals = counted(len(findings), "flight") + (f": {tally}" if tally else "")
    if report.shard:
        totals += f" (shard {report.shard.index} of {report.shard.count})"
    if loosened := loosening(report.request.tolerance, report.request.refly):
        totals += f"; {loosened}"
    if report.found:
        totals += f"; the search found {counted(len(report.found), 'flight')} that changed"
    if report.since and report.since.search_error:
        totals += "; the search could not be done"
    if report.request.strict and report.since and (unrun := report.since.unrun):
        what = "with lines that no flight runs" if report.since.measured else "not checked"
        totals += f"; {counted(unrun, 'hunk')} {what}, under --strict"
    if report.request.dry_run:
        totals += " (a dry run: nothing was written)"
    patterns = tuple(map(printable, _patterns(results)))
    advice = *_steps(report, results), *_recording_again(report.request, results)
    steps = tuple((why, printable(line)) for why, line in advice)
    caveats = tuple(_caveats(findings))
    lines, ending = tuple(causes.values()), conclusion(report)
    if report.since:
        said = since_conclusion(report.since, report.request.since or "")
        if any(change.flights for change in report.changes):  # each has its own causes beside it
            lines, ending = (), ""
        lines, ending = (*change_lines(report), *lines), f"{ending} {said}".strip()
    words = totals, patterns, steps, findings, caveats, lines, ending
    return Overview(report.command, bool(report.passed), *words, loosened)


def loosening(tolerance: Tolerance, refly: bool) -> str:
    """Name whatever lets more pass, or return nothing."""
    words = [*_tolerance(tolerance, defaults=True), *["--refly"] * refly]
    return f"loosened by {printable(command_line(*words).removeprefix('lander '))}" if words else ""


def _caveats(findings: Iterable[Finding]) -> Iterator[str]:
    """Yield each note on the flights that passed once, with the flights that it is about."""
    paths: defaultdict[str, list[str]] = defaultdict(list)
    for finding in findings:
        for caveat in finding.caveats if finding.passed else ():
            paths[caveat].append(finding.path)
    commonest = sorted(paths, key=lambda caveat: -len(paths[caveat]))
    for caveat in commonest[:_MOST_CAVEATS]:
        yield f"{counted(len(paths[caveat]), 'flight')} ({some_of(paths[caveat])}): {caveat}"
    if rest := commonest[_MOST_CAVEATS:]:
        flights = counted(len({path for caveat in rest for path in paths[caveat]}), "flight")
        yield f"{flights}: {counted(len(rest), 'other note')}, which --all and --json print"


def _patterns(results: Iterable[Result | CheckResult]) -> Iterator[str]:
    """Yield a line for each thing that the changed flights have in common."""
    tallies: dict[str, Counter[str]] = {
        name: Counter()
        for name in (
            "outcomes",
            "when flown again",
            "broken limits",
            "first to differ",
            "changed keys",
        )
    }
    notable = 0
    for result in results:
        if result.status in ROUTINE:
            continue
        notable += 1
        if result.outcome and result.stored_outcome not in (None, result.outcome):
            tallies["outcomes"][f"{result.stored_outcome} -> {result.outcome}"] += 1
        if isinstance(result, CheckResult):
            tallies["broken limits"].update(() if result.passed else result.reasons)
            continue
        if result.refly_outcome:
            flip = f"{result.stored_outcome} -> {result.refly_outcome}"
            same = result.refly_outcome == result.stored_outcome
            tallies["when flown again"]["the same outcome" if same else flip] += 1
        if result.causes or result.follows:
            continue
        if divergence := result.first_divergence:
            place = (
                "at frame 1"
                if divergence.frame == 1
                else "later"
                if divergence.frame
                else "at the start"
            )
            tallies["first to differ"][f"{divergence.column} {place}"] += 1
        tallies["changed keys"].update(key.name for key in result.changed_keys)
    for name, tally in tallies.items() if notable > 1 else ():
        parts = [f"{what} ({n:,})" for what, n in tally.most_common(_MOST_IN_A_PATTERN)]
        if parts:
            yield f"{name}: {', '.join(parts)}{', and others' * (len(tally) > len(parts))}"


def _steps(report: Report[Any], results: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    failed = [r for r in results if not r.passed and r.status != "error"]
    request, first = report.request, failed[0] if failed else None
    same = _same(request)
    accept = ["accept", *same, *_overrides(request)]
    if report.command == "accept":
        if request.dry_run and any(r.action in WRITTEN for r in results):
            yield "to write them", command_line(*accept, *["--allow-flips"] * request.allow_flips)
        if any(r.status == "flipped" for r in failed):
            yield "if the new outcomes are intended", command_line(*accept, "--allow-flips")
    elif not request.paths:  # the flights were never files
        return
    elif first and report.command == "check":
        if worst := next((result.path for result in failed if result.outcome), None):
            yield "to see the end of the worst", _film(worst, "--start", -3, "--slowmo", 3)
        if any(result.name is None for result in failed):
            yield "to fly the missions that have no flight", command_line("accept", *same)
    elif atol := _atol_that_passes(report, failed):
        exact = replace(request, tolerance=replace(request.tolerance, atol={}))
        yield "to allow for rounding", command_line(*_again(report.command, exact), "--atol", atol)
    elif first and report.command == "diff":
        if first.outcome:
            yield "to see the worst side by side", _film(first.other, "--beside", first.path)
    elif heirs := _heirs(failed):
        globs = (*request.only, *map(glob.escape, heirs)) if request.only else ()
        wider = replace(request, paths=(*request.paths, *heirs), only=globs)
        again = _again(report.command, wider)
        yield "to keep the change, first see all that inherit it", command_line(*again)
    elif any(result.acceptable for result in failed):
        yield _accepting(request, [result for result in results if not result.passed])
        if aside := only_aside(report):
            ignoring = (word for name in aside for word in ("--ignore", name))
            purpose = f"nothing differs but {some_of(aside, 6)}; if that does not matter"
            yield printable(purpose), command_line(*_again("verify", request), *ignoring)
        rescued = any(r.refly_outcome and r.refly_outcome == r.stored_outcome for r in failed)
        if rescued and not (request.refly or request.engine):
            refly = command_line("verify", *accept[1:], "--refly")
            yield "to let scripts and the autopilot react", refly


def _recording_again(request: Request, results: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    """`record` replaces no file, so a recording that can no longer be replayed must go first."""
    lost = [r.path for r in results if isinstance(r, Result) and r.comparison.find(NotBegun)]
    if lost and request.paths and (game := request.game or os.environ.get(VARIABLE)):
        paths = _selection(Request(paths=tuple(sorted(lost, key=lambda path: Path(path).stem))))
        what = "attempt" if len(lost) == 1 else f"{len(lost):,} attempts"
        removal = "rm" + command_line(*paths).removeprefix("lander")
        yield f"if the change is intended, delete the {what} that never began", removal
        watch = ["--watch", request.watch] if request.watch else []
        yield "and play again", command_line("record", game, *watch, "-o", paths[0])


def _accepting(request: Request, failed: list[Result]) -> tuple[str, str]:
    """Return the `accept` that keeps a change, without the flights that it would fail on."""
    due = [result for result in failed if result.acceptable]
    purpose = "if the change is intended"
    if _overrides(request) and any(result.other for result in due):
        purpose = "to keep the change, and write it into the mission files"
    if others := sum(map(_fails_accept, failed)):
        # An edit of a mission file may reach flights that a shorter list leaves out.
        if len(due) <= _MOST_NAMED and not _overrides(request):
            request = replace(request, paths=tuple(result.path for result in due), only=())
        else:
            purpose += f" (it fails for the {counted(others, 'flight')} that it cannot replace)"
    # `accept` lets scripts and pilots react, so it is their outcome that it may refuse.
    flips = ["--allow-flips"] * any(map(_flips_for_good, due))
    return purpose, command_line("accept", *_same(request), *_overrides(request), *flips)


def _fails_accept(result: Result) -> bool:
    """`accept` passes over a sweep that varies the changed keys."""
    doubts = {doubt.why for doubt in result.comparison.all(Unchecked)}
    return not result.acceptable and doubts != {"varied"}


def _heirs(failed: Iterable[Result]) -> list[str]:
    inherited = (each for result in failed for each in result.comparison.all(Inherited))
    return sorted({heir for each in inherited for heir in each.heirs})


def _flips_for_good(result: Result) -> bool:
    if result.sweep:
        return bool(result.sweep.flips)
    reacted = result.refly_outcome and result.outcome != result.stored_outcome
    if result.refly_outcome and (reacted or not result.flipped):
        return result.refly_outcome != result.stored_outcome
    return result.flipped


def _atol_that_passes(report: Report[Any], failed: list[Any]) -> str | None:
    """Return the least `--atol` that passes, if rounding is all that changed and one does."""
    if [cause.term for cause in report.causes] != [ROUNDING] or not report.causes[0].atol:
        return None
    same_shape = all(r.status == "drifted" and r.frames == r.stored_frames for r in failed)
    in_sweeps = [result.sweep.largest_error for result in failed if result.sweep]
    # It replaces the bounds that were given, under which other flights may have passed.
    errors = [report.causes[0].atol, *in_sweeps, *report.request.tolerance.atol.values()]
    return f"{rounded_up(max(errors)):g}" if same_shape and None not in errors else None


def _same(request: Request) -> list[str]:
    return [*_selection(request), *_tolerance(request.tolerance), *_engine(request)]


def _again(command: str, request: Request) -> list[str]:
    words = [command, *_selection(request), *_overrides(request), *_tolerance(request.tolerance)]
    return words + ["--refly"] * request.refly + _engine(request)


def _tolerance(tolerance: Tolerance, defaults: bool = False) -> list[str]:
    """Return the options. Those that came from a project's defaults need no repeating."""
    given = [
        (option, column, f"{column}={bound!r}".removeprefix("*="))
        for option, bounds in (("--atol", tolerance.atol), ("--rtol", tolerance.rtol))
        for column, bound in bounds.items()
    ]
    given += [("--ignore", column, column) for column in tolerance.ignored]
    return [
        word
        for option, column, value in given
        if defaults or not isinstance(column, OptionalColumn)
        for word in (option, value)
    ]


def _engine(request: Request) -> list[str]:
    given = {"--engine": request.engine_command, "--engine-timeout": request.engine_timeout}
    given |= {"--game": request.game, "--watch": request.watch}
    return [str(word) for pair in given.items() if pair[1] for word in pair]


def _film(path: str, *options: object) -> str:
    return command_line("render", path, "-o", unused_path(Path("worst.mp4")), *options)


def _selection(request: Request) -> list[str]:
    paths = (f"./{path}" if path.startswith("-") else path for path in request.paths)
    return [*paths, *(word for each in request.only for word in ("--only", each))]


def _overrides(request: Request) -> list[str]:
    config = ["--config", request.config] if request.config else []
    return config + [word for setting in request.settings for word in ("--set", setting)]
