"""What `check`, `verify`, `diff` and `accept` find among many flights."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from lander_cli.analysis.causes.cause import Cause
from lander_cli.analysis.changes.change import Change, Found, Since
from lander_cli.backends.engines.program import is_typed
from lander_cli.backends.games.program import is_inherited
from lander_cli.files import PathLike
from lander_cli.flight.discovery import Shard
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.layers import dotted
from lander_cli.missions.overrides import Settings
from lander_cli.reports.results import CHECK_STATUSES, STATUSES, CheckResult, Result

Command = Literal["check", "verify", "diff", "accept"]
R = TypeVar("R", Result, CheckResult)


@dataclass(frozen=True)
class Request:
    """What was asked, from which a report can name the next command and draw the flights again."""

    paths: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # each KEY=VALUE
    config: str | None = None
    refly: bool = False
    engine: bool = False
    dry_run: bool = False
    allow_flips: bool = False
    tolerance: Tolerance = field(default_factory=Tolerance)
    # Only a command that the user typed. One from the environment is still there for the next.
    engine_command: str | None = None
    engine_timeout: float | None = None
    game: str | None = None
    watch: str | None = None
    since: str | None = None
    strict: bool = False

    def on_engine(self, command: str | None, timeout: float | None) -> "Request":
        typed = command if is_typed(command) else None
        return replace(self, engine=bool(command), engine_command=typed, engine_timeout=timeout)

    def on_game(self, game: PathLike | None, watch: PathLike | None) -> "Request":
        if game is None:
            return self
        typed = None if is_inherited(game) else os.fspath(game)
        return replace(
            self, engine=True, game=typed, watch=None if watch is None else os.fspath(watch)
        )


@dataclass(frozen=True)
class Report(Generic[R]):
    command: Command
    results: tuple[R, ...]
    request: Request = field(default_factory=Request)
    shard: Shard | None = None
    causes: tuple[Cause, ...] = ()  # of the failed results of `verify` and `diff`
    since: Since | None = None

    def __bool__(self) -> bool:
        return bool(self.passed)

    @property
    def passed(self) -> bool | None:
        """Whether every result passed; None if none failed, but one could not be judged."""
        verdicts = {result.passed for result in self.results}
        if since := self.since:
            unrun = self.request.strict and since.unrun
            verdicts.add(not (since.found or since.search_error or unrun))
        return False if False in verdicts else None if None in verdicts else True

    @property
    def changes(self) -> tuple[Change, ...]:
        """With `since`, what each hunk of the diff does, the most harmful first."""
        return self.since.changes if self.since else ()

    @property
    def found(self) -> tuple[Found, ...]:
        """The flights that `search` found."""
        return self.since.found if self.since else ()

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(str(result.status) for result in self.results)
        return {s: counts[s] for s in (CHECK_STATUSES if self.command == "check" else STATUSES)}

    @property
    def exit_status(self) -> int:
        return 2 if self.counts["error"] else 0 if self.passed else 1

    def summary(self) -> dict[str, Any]:
        """Return the report as `--json` prints it."""
        return {
            "passed": self.passed,
            "counts": self.counts,
            "command": self.command,
            "results": [result.summary() for result in self.results],
            "request": asdict(self.request),
            "shard": self.shard and asdict(self.shard),
            "causes": [asdict(cause) for cause in self.causes],
        } | (self.since.summary() if self.since else {})


def request_for(
    sources: Sequence[Flight | Path],
    only: Sequence[str] | None,
    overrides: Settings | None,
    config: PathLike | None,
    tolerance: Tolerance | None = None,
) -> Request:
    settings = [overrides] if isinstance(overrides, str) else overrides or ()
    if isinstance(settings, Mapping):
        settings = [f"{key}={json.dumps(value, default=str)}" for key, value in dotted(settings)]
    return Request(
        paths=tuple(str(source) for source in sources if isinstance(source, Path)),
        only=(only,) if isinstance(only, str) else tuple(only or ()),
        settings=tuple(settings),
        config=None if config is None else str(config),
        tolerance=tolerance or Tolerance(),
    )


def worst_first(results: Iterable[R]) -> tuple[R, ...]:
    return tuple(sorted(results, key=lambda result: result.rank))
