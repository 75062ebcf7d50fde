"""Verifies again as flights are accepted, without losing what a search has found."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from lander_cli.analysis.changes.change import Change, Since
from lander_cli.files import PathLike
from lander_cli.flight.discovery import find_flights
from lander_cli.reports.report import Report
from lander_cli.reports.results import Result


class Rounds:
    """Each call makes a report. A search is done again only once the sources have changed."""

    def __init__(
        self, verify: "partial[Report[Result]]", search: float | None, keep: PathLike | None
    ) -> None:
        self._verify, self._search, self._keep = verify, search, keep
        self._since: str | None = verify.keywords["since"]
        self._first: Report[Result] | None = None  # for the sources that were last searched
        self._sources: object = None

    def __call__(self) -> Report[Result]:
        sources = self._edits()
        if self._first is None or sources != self._sources:
            self._first = self._verify(search=self._search, keep_found=self._keep)
            self._sources = sources
            return self._first
        report, searched = self._again(), self._first.since
        if not (self._search and searched):
            return report
        # A find is settled once its flight has joined the corpus, and has been accepted.
        passed = {os.path.realpath(each.path) for each in report.results if each.passed}
        found = [f for f in searched.found if not (f.path and os.path.realpath(f.path) in passed)]
        since = report.since or Since(tuple(map(_accepted, searched.changes)))
        since = replace(
            since, found=tuple(found), tried=searched.tried, search_error=searched.search_error
        )
        return replace(report, since=since, request=self._first.request)

    def _again(self) -> Report[Result]:
        """A revision does not reproduce what has been accepted, so only the rest is held to it."""
        verify = self._verify
        if self._since is None or verify.keywords["strict"]:
            return verify()
        report = verify(since=None)
        if not (left := [each.path for each in report.results if each.hash and not each.passed]):
            return report
        blamed = verify.func(left, **verify.keywords).since
        return replace(report, since=blamed, request=replace(report.request, since=self._since))

    def _edits(self) -> object:
        """Return the files that a search would vary its builds by, as they were and as they are."""
        if not (self._search and self._since):
            return None
        from lander_cli.analysis.changes.api import Revision

        given, kept = self._verify.keywords, Path(self._keep or os.devnull).resolve()
        corpus = find_flights(self._verify.args[0], given["only"], missions=True)
        revision = Revision.of(self._since, given["game"], given["watch"], corpus)
        return {
            (hunk.file.old, hunk.file.new)
            for hunk in revision.hunks
            if not (
                (file := revision.root / hunk.path).parent == kept and file.suffix == ".parquet"
            )
        }


def _accepted(change: Change) -> Change:
    """Return a hunk as it stands once the flights that it changed have been accepted."""
    return Change(change.file, change.lines, "none", change.text) if change.flights else change
