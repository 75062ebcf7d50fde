"""Writes aside what `accept` would write, shows that, and moves it into place when asked to."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from lander_cli.backends import open_backend
from lander_cli.backends.backend import Backend
from lander_cli.backends.resimulator import Resimulator
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, display_path, read_bytes, write_bytes
from lander_cli.flight.discovery import find_flights, mission_beside
from lander_cli.gate.accept import Acceptor
from lander_cli.gate.dependencies import shared_links
from lander_cli.gate.evidence import Fetcher
from lander_cli.gate.kin import Kin
from lander_cli.gate.overrides import overrides_by_kind, tolerance_by_kind
from lander_cli.missions.overrides import Overrides
from lander_cli.reports.findings import finding_for
from lander_cli.reports.overview import overview_of
from lander_cli.reports.page import Offer, page
from lander_cli.reports.report import Report
from lander_cli.reports.results import Result
from lander_cli.text import printable
from lander_cli.workers.parallel import Progress, parallel_map

_MOVED = "is not what was shown, since its sources have changed. Reload to see it as it is now."
_WRITTEN = ("rewritten", "created")


@dataclass(frozen=True)
class Physics:
    """The arguments of `open_backend`. It is opened anew each time, to see today's sources."""

    engine: str | None
    engine_timeout: float | None
    game: PathLike | None
    watch: PathLike | None


@dataclass(frozen=True)
class _Staged:
    result: Result
    files: Mapping[Path, Path]  # for each file that would be written, the one that holds its bytes
    state: tuple[str | None, ...]  # digests of the flight, of its mission file, and of those files


class Desk:
    """`verify` makes the report. It is made again if a page is asked for after any answer."""

    def __init__(
        self,
        verify: Callable[[], Report[Result]],
        physics: Physics,
        folder: Path,
        jobs: int | None,
        progress: Progress | None,
    ) -> None:
        self._verify, self._physics, self._jobs, self._progress = verify, physics, jobs, progress
        self._folders = (folder / str(number) for number in count())
        self._report: Report[Result] | None = None
        self._current, self._page = False, b""
        self._shown: dict[str, tuple[_Staged, Offer]] = {}
        self.edition = 0  # of the page; an earlier one's buttons are refused

    def report(self) -> Report[Result]:
        if not (self._report is not None and self._current):
            self._report, self._current, self._page = self._verify(), True, b""
        return self._report

    def page(self) -> bytes:
        report = self.report()
        if not self._page:
            failed = [r for r in report.results if not r.passed and r.status != "error"]
            with self._backend() as backend:
                staged = self._stage(backend, [result.path for result in failed])
                offers = {r.path: _offer(r, s) for r, s in zip(failed, staged, strict=True)}
                fetch = Fetcher(report, backend, report.request.engine)
                self.edition += 1
                self._page = page(report, overview_of(report), fetch, offers, self.edition)
            pairs = zip(offers.items(), staged, strict=True)
            self._shown = {printable(path): (each, offer) for (path, offer), each in pairs}
        return self._page

    def accept(self, edition: int, names: Sequence[str], flips: bool) -> dict[str, str]:
        """Return why each flight that was not accepted was not. `flips` confirms new outcomes."""
        refusals = {name: why for name in names if (why := self._refusal(edition, name, flips))}
        due = [name for name in dict.fromkeys(names) if name not in refusals]
        self._current = False
        try:
            with self._backend() as backend:
                again = self._stage(backend, [self._shown[name][0].result.path for name in due])
        except LanderError as error:
            return refusals | dict.fromkeys(due, f"was not accepted: {printable(error)}")
        for name, staged in zip(due, again, strict=True):
            if staged.state != self._shown[name][0].state:
                refusals[name] = _MOVED
                continue
            try:
                for path, source in staged.files.items():
                    write_bytes(path, read_bytes(source))
            except LanderError as error:
                refusals[name] = f"was not accepted: {printable(error)}"
        return refusals

    def _refusal(self, edition: int, name: str, flips: bool) -> str | None:
        if edition != self.edition or name not in self._shown:
            return "is on a page that is out of date. Reload it."
        if not (offer := self._shown[name][1]).possible:
            return offer.words
        return (
            "changes its outcome, which was not confirmed." if offer.flips and not flips else None
        )

    @contextmanager
    def _backend(self) -> Iterator[Backend]:
        on = self._physics
        with open_backend(on.engine, on.engine_timeout, game=on.game, watch=on.watch) as backend:
            yield backend

    def _stage(self, backend: Backend, paths: Sequence[str]) -> list[_Staged]:
        assert self._report is not None
        request = self._report.request
        everything = find_flights(
            list(map(Path, request.paths)), request.only or None, True, request.config
        )
        changes = overrides_by_kind(Overrides(request.settings, request.config), everything)
        acceptor = Acceptor(
            Resimulator(changes, backend),
            tolerance_by_kind(request.tolerance, everything),
            allow_flips=True,
            dry_run=False,
            shared_links=shared_links(everything),
            policy=PilotPolicy(),
            coming=frozenset(path.resolve() for path in everything if not path.exists()),
            kin=Kin.of(everything, changes) if changes else None,
        )
        work = [(replace(acceptor, staging=next(self._folders)), Path(path)) for path in paths]
        finish = backend.finish_in_workers
        return list(parallel_map(_staged, work, self._jobs, self._progress, finish=finish))


def _staged(work: tuple[Acceptor, Path]) -> _Staged:
    acceptor, path = work
    before = _digest(path), _digest(mission_beside(path))
    result, folder = acceptor(path), acceptor.staging
    assert folder is not None
    written = sorted(each for each in folder.rglob("*") if each.is_file())
    files = {Path(path.resolve().anchor, each.relative_to(folder)): each for each in written}
    return _Staged(result, files, (*before, *map(str, files), *map(_digest, written)))


def _digest(path: Path | None) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path else None
    except OSError:
        return None


def _offer(verified: Result, staged: _Staged) -> Offer:
    result = staged.result
    if result.action not in _WRITTEN:
        finding = finding_for(result, {})
        why = " ".join(finding.caveats) or finding.headline
        return Offer(f"Accepting cannot make it pass: {why}")
    flight = staged.files[Path(result.path).resolve()]
    other = result.hash is not None and result.hash != verified.hash
    what = "the sweep" if result.sweep else "today's flight"
    words = f"Accepting stores {'it as flown again' if other else what}"
    if result.flipped:
        flips = (
            result.sweep.flips if result.sweep else [f"{result.stored_outcome} -> {result.outcome}"]
        )
        words += f", with a new outcome: {', '.join(flips).replace('->', '→')}"
    elif result.outcome:
        words += f", which is {'still ' * (result.stored_outcome is not None)}{result.outcome}"
    if edited := [display_path(path) for path, source in staged.files.items() if source != flight]:
        words += f". It also edits {', '.join(edited)}"
    return Offer(printable(f"{words}."), True, result.flipped, flight if other else None)
