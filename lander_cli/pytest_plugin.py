"""A pytest plugin that makes each flight in a named folder a test. Installing lander enables it.

It imports the rest of lander only if a folder is named.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lander_cli.errors import LanderError

if TYPE_CHECKING:
    from lander_cli.gate.verify import Verifier

_FOLDERS = pytest.StashKey[set[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    words = "a folder of flights, each of which becomes a test"
    parser.addini("lander_flights", words, "paths")
    group = parser.getgroup("lander")
    group.addoption("--lander-flights", action="append", default=[], metavar="DIR", help=words)
    engine = os.environ.get("LANDER_ENGINE") or None
    group.addoption(
        "--lander-engine", default=engine, metavar="COMMAND", help="what simulates them"
    )


def pytest_configure(config: pytest.Config) -> None:
    given = [Path(folder).absolute() for folder in config.getoption("lander_flights")]
    usual = config.getini("lander_flights")
    for folder in (*given, *usual):
        if not folder.is_dir():
            raise pytest.UsageError(f"lander: {folder} is not a folder of flights")
    # The configured folders join a run of everything, but not one of chosen tests.
    added = given if config.args_source is config.ArgsSource.ARGS else [*given, *usual]
    config.args += [
        str(f) for f in added if not any(f.is_relative_to(Path(a).absolute()) for a in config.args)
    ]
    config.stash[_FOLDERS] = {folder.resolve() for folder in (*given, *usual)}


@pytest.hookimpl(tryfirst=True)
def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    named = path.resolve() in parent.config.stash[_FOLDERS]
    return FlightFolder.from_parent(parent, path=path) if named else None


class FlightFolder(pytest.Directory):
    verifier: "Verifier"

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        from lander_cli.flight.discovery import flights_in

        try:
            if not (flights := flights_in(self.path, missions=True)):
                raise LanderError("holds no flights", self.path, "Check the path.")
        except LanderError as error:
            raise self.CollectError(str(error)) from None
        for flight in flights:
            yield FlightTest.from_parent(self, name=flight.relative_to(self.path).as_posix())
        yield pytest.Dir.from_parent(self, path=self.path)  # any ordinary tests among them

    def setup(self) -> None:
        """Read `.lander.toml`, and start one engine for all of the folder's flights."""
        from lander_cli.backends import open_backend
        from lander_cli.backends.resimulator import Resimulator
        from lander_cli.flight.tolerance import Tolerance
        from lander_cli.gate.defaults import defaults_for
        from lander_cli.gate.verify import Verifier
        from lander_cli.missions.overrides import Overrides

        command, self._cleanup = self.config.getoption("lander_engine"), ExitStack()
        try:
            usual = defaults_for(self.config.invocation_params.dir)[1]
            timeout = usual.engine_timeout if command else None
            backend = self._cleanup.enter_context(open_backend(command, timeout))
        except LanderError as error:
            pytest.fail(str(error), pytrace=False)
        tolerance = Tolerance.of(usual.atol, usual.rtol, usual.ignore)
        self.verifier = Verifier(Resimulator(Overrides(), backend), tolerance, bool(usual.refly))

    def teardown(self) -> None:
        self._cleanup.close()


class FlightTest(pytest.Item):
    parent: FlightFolder

    def runtest(self) -> None:
        from lander_cli.errors import warn
        from lander_cli.reports.findings import finding_for

        result = self.parent.verifier.result_for(self.path / self.name)
        if not result.passed:
            finding = finding_for(result, {})
            pytest.fail(
                "\n".join([f"{finding.status}: {finding.headline}", *finding.details]),
                pytrace=False,
            )
        for note in result.notes:
            warn(note)

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path / self.name, None, f"flight {self.name}"
