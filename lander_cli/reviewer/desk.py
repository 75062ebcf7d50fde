"""Writes aside what `accept` would write, shows that, and moves it into place when asked to."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from lander_cli.backends.backend import Backend
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError
from lander_cli.files import display_path, read_bytes, write_bytes
from lander_cli.flight.discovery import find_flights, mission_beside
from lander_cli.gate.accept import Acceptor
from lander_cli.gate.dependencies import inputs_among
from lander_cli.gate.evidence import Fetcher
from lander_cli.gate.mission_edit import undone_on_error
from lander_cli.missions.overrides import Overrides
from lander_cli.reports.findings import finding_for
from lander_cli.reports.overview import overview_of
from lander_cli.reports.page import Offer, page
from lander_cli.reports.report import Report, Request
from lander_cli.reports.results import WRITTEN, Result
from lander_cli.text import printable
from lander_cli.workers.parallel import Progress, parallel_map

_MOVED = "is not what was shown, since its sources have changed. Reload to see it as it is now."


@dataclass(frozen=True)
class _Staged:
    result: Result
    files: Mapping[Path, Path]  # for each file that would be written, the one that holds its bytes
    state: tuple[str | None, ...]  # digests of the flight, of its mission file, and of those files

    def move_in(self) -> None:
        """Write the flight together with its edited mission, or neither."""
        flight = Path(self.result.path).resolve()
        with ExitStack() as missions:
            for path in self.files.keys() - {flight}:
                edit = undone_on_error(path, read_bytes(path), read_bytes(self.files[path]))
                missions.enter_context(edit)
            write_bytes(flight, read_bytes(self.files[flight]))


class Desk:
    """`verify` makes the report. It is made again if a page is asked for after any answer.

    `backend` opens the physics anew each time, to see today's sources.
    """

    def __init__(
        self,
        verify: Callable[[], Report[Result]],
        backend: Callable[[], AbstractContextManager[Backend]],
        folder: Path,
        jobs: int | None,
        progress: Progress | None,
    ) -> None:
        self._verify, self._backend, self._jobs, self._progress = verify, backend, jobs, progress
        self._folders = (folder / str(number) for number in count())
        self._report: Report[Result] | None = None
        self._request, self._page = Request(), b""
        self._shown: dict[str, tuple[_Staged, Offer]] = {}
        self.edition = 0  # of the page; an earlier one's buttons are refused

    def report(self) -> Report[Result]:
        if self._report is None:
            self._report = self._verify()
            self._request, self._page = self._report.request, b""
        return self._report

    def page(self) -> bytes:
        report = self.report()
        if not self._page:
            failed = {r.path: r for r in report.results if not r.passed and r.status != "error"}
            with self._backend() as backend:
                staged = self._stage(backend, list(failed))
                offers = {
                    path: _offer(failed[path], staged[path], self._request) for path in failed
                }
                offers |= _waiting(list(map(Path, failed)))
                fetch = Fetcher(report, backend, report.request.engine)
                self.edition += 1
                self._page = page(report, overview_of(report), fetch, offers, self.edition)
            self._shown = {printable(path): (staged[path], offers[path]) for path in failed}
        return self._page

    def accept(self, edition: int, names: Sequence[str], flips: bool) -> dict[str, str]:
        """Return why each flight that was not accepted was not. `flips` confirms new outcomes."""
        refusals = {name: why for name in names if (why := self._refusal(edition, name, flips))}
        due = {name: self._shown[name][0] for name in names if name not in refusals}
        self._report = None
        try:
            with self._backend() as backend:
                again = self._stage(backend, [shown.result.path for shown in due.values()])
        except LanderError as error:
            return refusals | dict.fromkeys(due, f"was not accepted: {printable(error)}")
        for name, shown in due.items():
            if (staged := again[shown.result.path]).state != shown.state:
                refusals[name] = _MOVED
                continue
            try:
                staged.move_in()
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

    def _stage(self, backend: Backend, paths: Sequence[str]) -> dict[str, _Staged]:
        request = replace(self._request, allow_flips=True)
        flights = find_flights(request.paths, request.only, missions=True, config=request.config)
        changes = Overrides(request.settings, request.config)
        acceptor = Acceptor.of(request, flights, changes, backend, PilotPolicy())
        work = [(replace(acceptor, staging=next(self._folders)), Path(path)) for path in paths]
        finish = backend.finish_in_workers
        staged = parallel_map(_staged, work, self._jobs, self._progress, finish=finish)
        return dict(zip(paths, staged, strict=True))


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


def _waiting(failed: Sequence[Path]) -> dict[str, Offer]:
    """A flight that flies another's controls cannot be shown until that one has been accepted."""
    return {
        str(path): Offer(printable(f"Accept {first[0]} first, whose controls it flies."))
        for path, inputs in inputs_among(list(failed)).items()
        if (first := [each for each in inputs if each in failed])
    }


def _offer(verified: Result, staged: _Staged, request: Request) -> Offer:
    result = staged.result
    if result.action == "unchanged":
        why = "; ".join(verified.notes) or finding_for(verified, {}).headline
        return Offer(printable(f"Accepting would leave it as it is: {why}"))
    if result.action not in WRITTEN:
        finding = finding_for(result, {})
        why = " ".join(finding.caveats) or finding.headline
        return Offer(f"It cannot be accepted as things are: {why}")
    flight = staged.files[Path(result.path).resolve()]
    other = None not in (result.hash, verified.hash) and result.hash != verified.hash
    what = "the sweep" if result.sweep else "today's flight" if verified.hash else "a new flight"
    words = f"Accepting stores {'it as flown again' if other else what}"
    if changes := [*request.settings, *filter(None, [request.config])]:
        words += f" under {', '.join(changes)}"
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
