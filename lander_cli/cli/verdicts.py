"""Prints a report, and ends the command with its status."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import typer

import lander_cli as lander
from lander_cli.cli.console import Tinted, good_or_bad, say, say_json

if TYPE_CHECKING:
    from lander_cli.reports.findings import Finding
    from lander_cli.reports.overview import Overview
    from lander_cli.reports.report import Report

_IN_FULL, _IN_BRIEF = 5, 25


class Outputs(NamedTuple):
    """The keywords of `write_report`."""

    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    video: Path | None = None
    engine: str | None = None
    engine_timeout: float | None = None
    game: Path | None = None
    watch: Path | None = None


def conclude(
    report: "Report[Any]", as_json: bool, everything: bool, outputs: Outputs | None = None
) -> NoReturn:
    """Print and write a report, and exit with its status."""
    from lander_cli.reports.github import annotations
    from lander_cli.reports.overview import overview_of

    overview = overview_of(report)
    errors = [finding for finding in overview.findings if finding.is_error]
    for finding in errors if everything else errors[:_IN_FULL]:
        say(Tinted("error: ", "red"), f"{finding.path}: {finding.headline}", aside=True)
    if len(errors) > _IN_FULL and not everything:
        say(f"and {len(errors) - _IN_FULL:,} more errors; --all prints them", aside=True)
    if not as_json:
        _say_overview(overview, everything)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for line in annotations(overview):
            say(line, aside=as_json)  # the runner reads both streams
    if outputs and any(outputs[:4]):
        _write(report, outputs, as_json)
    if as_json:
        say_json(report.summary())
    raise typer.Exit(report.exit_status)


def _write(report: "Report[Any]", outputs: Outputs, as_json: bool) -> None:
    junit, markdown, html, video, engine, timeout, game, watch = outputs
    videos = lander.write_report(
        report,
        junit=junit,
        markdown=markdown,
        html=html,
        video=video,
        engine=engine,
        engine_timeout=timeout,
        game=game,
        watch=watch,
    )
    for path in filter(None, videos if as_json else (*videos, junit, markdown, html)):
        say(f"wrote {path}", aside=as_json)


def _say_overview(overview: "Overview", everything: bool) -> None:
    whole = everything or len(overview.findings) == 1
    _say_causes(overview, everything)
    named, groups = (list(overview.findings), []) if whole else overview.arranged(few=_IN_FULL)
    findings = [finding for finding in named if not finding.is_error]
    # Beside a cause, the details of many flights only repeat it.
    brief = overview.causes and len(overview.notable) > _IN_FULL
    in_full = len(findings) if whole else 0 if brief else _IN_FULL
    _say_findings(findings[:in_full], details=True)
    if not whole:
        _say_findings(findings[in_full:_IN_BRIEF], details=False)
        if len(findings) > _IN_BRIEF:
            say(f"and {len(findings) - _IN_BRIEF:,} more, none of them worse; --all prints them")
    for group in groups[:_IN_BRIEF]:
        say(good_or_bad(f"{group.status:<9}", False), f" {group.line}")
    if findings or groups:
        say()
    say(
        good_or_bad("passed" if overview.passed else "FAILED", overview.passed),
        f": {overview.totals}",
    )
    for pattern in overview.patterns:
        say("  ", pattern)
    if overview.caveats and not whole:
        say(Tinted("Notes on flights that passed:", "yellow"))
        for caveat in overview.caveats:
            say("  ", caveat)
    for purpose, command in overview.steps:
        say(f"{purpose[0].upper()}{purpose[1:]}: ", Tinted(command, "cyan"))


def _say_causes(overview: "Overview", everything: bool) -> None:
    from lander_cli.reports.overview import MOST_CAUSES

    shown = overview.causes if everything else overview.causes[:MOST_CAUSES]
    names = max((len(cause.name) for cause in shown), default=0)
    changes = max((len(cause.change) for cause in shown), default=0)
    for cause in shown:
        name = Tinted(f"{cause.name:<{names}}", "yellow")
        say(name, f"   {cause.change:<{changes}}   {cause.reach}")
        for line in cause.details:
            say(" " * (names + 3), line)
    if len(shown) < len(overview.causes):
        say(f"and {len(overview.causes) - len(shown):,} more causes; --all prints them")
    if overview.conclusion:
        say(overview.conclusion)
        say()


def _say_findings(findings: Sequence["Finding"], details: bool) -> None:
    for finding in findings:
        say(
            good_or_bad(f"{finding.status:<9}", finding.passed),
            f" {finding.path}: {finding.headline}",
        )
        for line in finding.details if details else ():
            say(" " * 12, line)
