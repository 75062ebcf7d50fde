"""Writes a report's files. Their pictures need its flights, which are flown again here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lander_cli.backends import open_backend
from lander_cli.backends.backend import Backend
from lander_cli.backends.resimulator import Resimulator
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.check import rejudge
from lander_cli.gate.verify import Verifier
from lander_cli.missions.overrides import Overrides
from lander_cli.reports.report import Report
from lander_cli.reports.results import CheckResult, Result
from lander_cli.reports.writer import write_files

if TYPE_CHECKING:
    from lander_cli.video.painters import Projector


def write_report(
    report: Report[Any],
    *,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    html: PathLike | None = None,
    video: PathLike | None = None,
    engine: str | None = None,
    engine_timeout: float | None = None,
    game: PathLike | None = None,
    watch: PathLike | None = None,
) -> list[Path]:
    """Write a report in each of the formats that is given a path. Returns the videos' paths.

    Args:
        report: What `verify`, `diff`, `check` or `accept` returned.
        junit: A file for JUnit XML.
        markdown: A file for a Markdown summary. GitHub's step summary is added to, not replaced.
        html: A file for a self-contained page that plays each changed flight.
        video: A folder that gets a video of each flip, the stored flight beside today's.
        engine: The engine that was verified, if any. Pictures need the flights simulated again.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        game: A game's `.html` or `.py` file, which replays its recordings in place of an engine.
        watch: A script that defines that game's state function.
    """
    with open_backend(engine, engine_timeout, game=game, watch=watch) as backend:
        fetch, videos = Fetcher(report, backend, bool(engine or game)), []
        if video is not None:
            from lander_cli.reports.flip_videos import film_flips

            with _builds(report, game, watch) as builds:
                videos = list(film_flips(report, video, fetch, builds))
        write_files(report, fetch, junit, markdown, html)
    return videos


@contextmanager
def _builds(
    report: Report[Any], game: PathLike | None, watch: PathLike | None
) -> Iterator["tuple[Projector, Projector] | None"]:
    """Yield a game's projectors, at the report's revision and today, if that one reproduces it."""
    if not (game and report.request.since and report.since and report.since.reproduced):
        yield None
        return
    from lander_cli.analysis.changes.api import Revision
    from lander_cli.video.games.projector import projecting

    flights = [Path(result.path) for result in report.results]
    with Revision.of(report.request.since, game, watch, flights).copy() as scratch:
        scratch.hold(())
        old = scratch.folder / (scratch.main or Path(game).resolve().relative_to(scratch.root))
        with projecting(old, watch) as before, projecting(game, watch) as today:
            yield before, today


@dataclass(frozen=True)
class Fetcher:
    report: Report[Any]
    backend: Backend
    has_engine: bool

    def __call__(self, result: Result | CheckResult) -> tuple[Flight, Flight]:
        if isinstance(result, Result) and result.sweep:
            raise LanderError("it is a sweep", remedy="Store one of its cases with `sweep --case`.")
        request, before = self.report.request, load(result.path)
        changes = Overrides(request.settings, request.config)
        # The flight has a result, so it skipped any key that its kind lacks.
        changes = changes.skipping_unknown(changes.given_keys())
        if isinstance(result, CheckResult):
            after = rejudge(before, changes, mission_beside(Path(result.path)))
        elif self.report.command == "diff":
            after = load(result.other or "")
        elif request.engine and not self.has_engine:
            raise LanderError(
                "another program simulated it", remedy="Give --html to verify itself."
            )
        else:
            with suppress_warnings():
                after = self._again(result, before, Resimulator(changes, self.backend))
        if after.hash != result.hash:
            raise LanderError("the flight here is no longer the one that this result is about")
        return before, after

    def _again(self, result: Result, stored: Flight, resimulator: Resimulator) -> Flight:
        """A plain replay is most often the flight, and spares all the checks."""
        if result.status in ("flipped", "drifted") and not self.report.request.refly:
            replayed = resimulator.replay(stored)
            if (replayed.hash, replayed.outcome) == (result.hash, result.outcome):
                return replayed
        verifier = Verifier(resimulator, Tolerance(), self.report.request.refly)
        return verifier.examine(result.path, stored, mission_beside(Path(result.path)))[1]
