"""A pytest plugin that makes each flight in a named folder a test. Installing lander enables it.

It imports the rest of lander only if a folder is named. The flights are added to the session
directly, since pytest's own search passes over folders such as `build`. A test's id is its path.
"""

from __future__ import annotations  # an older pytest lacks some of these types

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lander_cli.gate.verify import Verifier


def pytest_addoption(parser: pytest.Parser) -> None:
    words = "a folder of flights, each of which becomes a test"
    parser.addini("lander_flights", words, "args")
    group = parser.getgroup("lander")
    group.addoption("--lander-flights", action="append", default=[], metavar="DIR", help=words)
    group.addoption("--lander-engine", metavar="COMMAND", help="what simulates them")
    group.addoption("--lander-game", metavar="GAME", help="the game that they are recordings of")
    group.addoption("--lander-watch", metavar="FILE", help="a script with its state function")


def pytest_configure(config: pytest.Config) -> None:
    here, usual = config.invocation_params.dir, config.getini("lander_flights")
    given = [_whole(here / folder) for folder in config.getoption("lander_flights")]
    home = config.inipath.parent if config.inipath else here
    folders = dict.fromkeys([*given, *(_whole(home / folder) for folder in usual)])
    # A path outside the project keeps pytest from finding the file that names the folder.
    named = [_whole(here / arg) for arg in config.args if arg.endswith(".parquet")]
    if not (folders := folders or dict.fromkeys(path.parent for path in named if _is_ours(path))):
        return
    for folder in (folder for folder in folders if not folder.is_dir()):
        raise pytest.UsageError(f"lander: {folder} is not a folder of flights")
    # A configured folder joins a run of everything. Of chosen paths, it joins those that meet it.
    chosen = {arg: _whole(here / arg) for arg in config.args} if config.option.file_or_dir else {}
    parts: dict[Path, list[Path]] = {}
    for folder in folders:
        inside = [
            folder / path.resolve().relative_to(folder.resolve())
            if not path.is_relative_to(folder)
            else path
            for path in chosen.values()
            if _is_in(path, folder)
        ]
        whole = any(_is_in(folder, path) for path in chosen.values())
        if whole or not (inside or chosen) or (folder in given and not inside):
            parts[folder] = [folder]
        elif inside:
            parts[folder] = inside
    flights = [path for paths in parts.values() for path in paths if _is_flight(path)]
    config.args[:] = [
        arg
        for arg in config.args
        if not any(chosen.get(arg, here).resolve() == each.resolve() for each in flights)
    ]
    # Ordinary tests may lie among the flights.
    searched = [_whole(here / arg) for arg in config.args]
    config.args += [
        str(f) for f in parts if parts[f] == [f] and not any(_is_in(f, each) for each in searched)
    ]
    config.pluginmanager.register(_Plugin(parts), "lander-flights")


def _whole(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _is_in(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) or path.resolve().is_relative_to(folder.resolve())


def _is_flight(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".toml")


def _is_ours(path: Path) -> bool:
    from lander_cli.flight.metadata import FLIGHT_KEY, SWEEP_KEY
    from lander_cli.tables.footer import metadata_in

    return not {FLIGHT_KEY, SWEEP_KEY}.isdisjoint(metadata_in(path) or {})


class _Plugin:
    def __init__(self, parts: dict[Path, list[Path]]) -> None:
        self._parts = parts  # for each folder, the paths in it that are wanted

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.Session) and self._parts:
            flights = Flights.from_parent(collector, name="lander flights", nodeid="lander flights")
            flights.parts = self._parts
            report.result.append(flights)

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        from lander_cli.errors import LanderError
        from lander_cli.files import display_path
        from lander_cli.flight.tolerance import Tolerance
        from lander_cli.gate.defaults import defaults_for
        from lander_cli.reports.overview import loosening

        try:
            path, usual = defaults_for(config.invocation_params.dir)
        except LanderError:  # each flight has failed with it
            return
        words = loosening(Tolerance.of(usual.atol, usual.rtol, usual.ignore), bool(usual.refly))
        if path and words and self._parts:
            terminalreporter.write_line(f"lander: {words}, from {display_path(path)}")


class Flights(pytest.Collector):
    parts: dict[Path, list[Path]]
    verifier: Verifier

    def collect(self) -> Iterator[pytest.Item]:
        from lander_cli.errors import LanderError

        try:
            flights = dict.fromkeys(f for each in self.parts.items() for f in _flights_of(*each))
        except LanderError as error:
            raise self.CollectError(str(error)) from None
        for flight in flights:
            name = Path(os.path.relpath(flight, self.config.rootpath)).as_posix()
            test = FlightTest.from_parent(self, name=name, nodeid=name)
            test.path = flight
            yield test

    def setup(self) -> None:
        """Read `.lander.toml`, and start one engine for all of the flights."""
        from lander_cli.backends import open_backend
        from lander_cli.backends.engines.program import VARIABLE
        from lander_cli.backends.resimulator import Resimulator
        from lander_cli.errors import LanderError
        from lander_cli.flight.tolerance import Tolerance
        from lander_cli.gate.defaults import defaults_for
        from lander_cli.gate.verify import Verifier
        from lander_cli.missions.overrides import Overrides

        command = self.config.getoption("lander_engine") or os.environ.get(VARIABLE) or None
        game = self.config.getoption("lander_game") or os.environ.get("LANDER_GAME") or None
        watch = self.config.getoption("lander_watch")
        self._cleanup = ExitStack()
        try:
            usual = defaults_for(self.config.invocation_params.dir)[1]
            timeout = usual.engine_timeout if command or game else None
            backend = self._cleanup.enter_context(
                open_backend(command, timeout, game=game, watch=watch)
            )
        except LanderError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        tolerance = Tolerance.of(usual.atol, usual.rtol, usual.ignore)
        self.verifier = Verifier(Resimulator(Overrides(), backend), tolerance, bool(usual.refly))

    def teardown(self) -> None:
        from lander_cli.errors import LanderError

        try:
            self._cleanup.close()
        except LanderError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None


def _flights_of(folder: Path, wanted: list[Path]) -> Iterator[Path]:
    from lander_cli.errors import LanderError
    from lander_cli.flight.discovery import flights_in

    flights = flights_in(folder, missions=True)
    for path in wanted:
        path = path.with_suffix(".parquet") if path.suffix == ".toml" else path
        found = [flight for flight in flights if flight.is_relative_to(path)]
        if not found and (path == folder or _is_flight(path)):
            raise LanderError("holds no flights", path, "Check the path.")
        yield from found


class FlightTest(pytest.Item):
    parent: Flights

    def runtest(self) -> None:
        from lander_cli.errors import warn
        from lander_cli.reports.findings import finding_for

        result = self.parent.verifier.result_for(self.path)
        if not result.passed:
            finding = finding_for(result, {})
            pytest.fail(
                "\n".join([f"{finding.status}: {finding.headline}", *finding.details]),
                pytrace=False,
            )
        for note in result.notes:
            warn(note)

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path, None, f"flight {self.name}"
