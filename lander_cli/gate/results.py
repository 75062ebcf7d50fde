"""What `check`, `verify`, `diff` and `accept` find. `--json` prints exactly these fields."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from lander_cli.analysis.causes.cause import Cause
from lander_cli.files import PathLike
from lander_cli.flight.discovery import Shard
from lander_cli.flight.divergence import BodyDivergence, ColumnError, Divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.layers import dotted
from lander_cli.missions.overrides import Settings
from lander_cli.model.verdict import Check, RuleCheck

Status = Literal["error", "stale", "flipped", "identical", "close", "drifted"]
CheckStatus = Literal["error", "failed", "unjudged", "passed"]
Action = Literal["unchanged", "rewritten", "created", "left"]
Command = Literal["check", "verify", "diff", "accept"]

# Worst first.
STATUSES = ("error", "flipped", "stale", "drifted", "close", "identical")
CHECK_STATUSES = ("error", "failed", "unjudged", "passed")

TURNED_RULE = "the rule "  # starts the note on a rule that has started or stopped passing

Touchdown = Mapping[str, float | None]


@dataclass(frozen=True, slots=True)
class CheckResult:
    path: str
    status: CheckStatus
    passed: bool | None
    error: str | None = None
    name: str | None = None
    kind: str | None = None
    outcome: str | None = None
    stored_outcome: str | None = None
    expect: str | None = None
    reasons: tuple[str, ...] = ()
    frames: int | None = None
    duration: float | None = None
    hash: str | None = None
    touchdown: Touchdown | None = None
    checks: tuple[Check | RuleCheck, ...] = ()
    score: float | None = None
    rest: dict[str, float] | None = None

    @property
    def rank(self) -> tuple[float, ...]:
        """A sort key that puts the worst result first."""
        return (CHECK_STATUSES.index(self.status), -len(self.reasons))


@dataclass(frozen=True, slots=True)
class Moved:
    """A mission key, a margin or a touchdown value, before and after."""

    name: str
    expected: float | str | None
    actual: float | str | None
    unit: str = ""


@dataclass(frozen=True, slots=True)
class CaseDivergence:
    """The first value in a sweep's table that is beyond the tolerance."""

    case: int
    column: str
    expected: bool | float | int | str | None
    actual: bool | float | int | str | None


@dataclass(frozen=True, slots=True)
class SweepChange:
    """How a stored sweep's cases moved."""

    cases: int
    stored_success_rate: float | None
    success_rate: float | None
    flips: Mapping[str, int]  # the number of cases for each change, such as "LANDED -> CRASHED"
    drifted: int  # cases with the same outcome, but a value beyond the tolerance
    first_divergence: CaseDivergence | None
    largest_error: float | None = None  # of any number; None if a count, a word or a gap differs


@dataclass(frozen=True, slots=True)
class Result:
    """One flight held against another: its replay, what its mission gives today, or its twin."""

    path: str
    status: Status
    passed: bool
    error: str | None = None
    name: str | None = None
    other: str | None = None  # the second file of a diff, or the mission beside a flight
    stored_outcome: str | None = None
    outcome: str | None = None
    reasons: tuple[str, ...] = ()
    stored_frames: int | None = None
    frames: int | None = None
    hash: str | None = None  # of the second flight
    first_divergence: BodyDivergence | Divergence | None = None
    controls_divergence: BodyDivergence | Divergence | None = None
    largest_errors: tuple[ColumnError, ...] = ()
    not_compared: tuple[str, ...] = ()
    margins: tuple[Moved, ...] = ()
    touchdown: tuple[Moved, ...] = ()
    changed_keys: tuple[Moved, ...] = ()
    controls_ran_out: float | None = None  # the time from which the last controls were held
    refly_outcome: str | None = None
    notes: tuple[str, ...] = ()
    acceptable: bool = True  # False where `accept` would leave it: an import, or an engine's flight
    action: Action | None = None
    # Why the comparison says nothing of a change: a missing engine, or one that is not repeatable.
    caveat: str | None = None
    sweep: SweepChange | None = None  # only for a stored sweep, which has no single outcome
    broken: tuple[Check | RuleCheck, ...] = ()  # the limits that the second flight breaks
    causes: tuple[str, ...] = ()  # the names of the report's causes that it shows

    @property
    def flipped(self) -> bool:
        """Whether the outcome changed or a rule turned, even if the status is `stale`."""
        outcomes = self.stored_outcome, self.outcome
        if any(note.startswith(TURNED_RULE) for note in self.notes):
            return True
        return self.status == "flipped" or (None not in outcomes and len(set(outcomes)) > 1)

    @property
    def rank(self) -> tuple[float, ...]:
        """A sort key that puts the worst first: by status, then confirmed flips, then distance."""
        confirmed = (self.refly_outcome or self.outcome) != self.stored_outcome
        distances = [e.error or 0.0 for e in self.largest_errors if e.unit == "m"]
        return (STATUSES.index(self.status), not confirmed, -max(distances, default=0.0))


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
    engine_protocol: int | None = None
    dry_run: bool = False
    allow_flips: bool = False
    tolerance: Tolerance = field(default_factory=Tolerance)


@dataclass(frozen=True)
class Report(Generic[R]):
    command: Command
    results: tuple[R, ...]
    request: Request = field(default_factory=Request)
    shard: Shard | None = None
    skipped: tuple[str, ...] = ()  # the sweep tables that `check` found, and cannot judge
    causes: tuple[Cause, ...] = ()  # of the failed results of `verify` and `diff`

    def __bool__(self) -> bool:
        return bool(self.passed)

    @property
    def passed(self) -> bool | None:
        """Whether every result passed; None if none failed, but one could not be judged."""
        verdicts = {result.passed for result in self.results}
        return False if False in verdicts else None if None in verdicts else True

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(str(result.status) for result in self.results)
        return {s: counts[s] for s in (CHECK_STATUSES if self.command == "check" else STATUSES)}

    @property
    def exit_status(self) -> int:
        return 2 if self.counts["error"] else 0 if self.passed else 1

    def summary(self) -> dict[str, Any]:
        """Return the report as `--json` prints it."""
        return {"passed": self.passed, "counts": self.counts, **asdict(self)}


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
