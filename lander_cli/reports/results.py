"""What a report says of one flight. `--json` prints these fields; see docs/reports.md."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from lander_cli.comparison import differences
from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    CURED_BY_ACCEPT,
    AfterChange,
    CaseDivergence,
    CasesCompared,
    ControlsRanOut,
    Difference,
    Failure,
    FlownAgain,
    Irreplaceable,
    Measures,
    Moved,
    NotCompared,
    Status,
    Unchecked,
    Unrepeatable,
)
from lander_cli.flight.divergence import ColumnError, Divergence
from lander_cli.flight.model import Flight
from lander_cli.model.verdict import Check, RuleCheck
from lander_cli.reports import notes as words

CheckStatus = Literal["error", "failed", "unjudged", "passed"]
Action = Literal["unchanged", "rewritten", "created", "left"]
WRITTEN: tuple[Action, ...] = ("rewritten", "created")

# Worst first.
STATUSES = ("error", "flipped", "stale", "drifted", "unchecked", "close", "identical")
CHECK_STATUSES = ("error", "failed", "unjudged", "passed")

Touchdown = Mapping[str, float | None]

_JSON_KEYS = (
    "path status passed error name other stored_outcome outcome reasons stored_frames frames hash "
    "first_divergence controls_divergence largest_errors not_compared margins touchdown "
    "changed_keys controls_ran_out refly_outcome notes acceptable action caveat sweep broken causes"
)
_UNMEASURED = Measures(None, (), (), ())
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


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
    notes: tuple[str, ...] = ()  # in place of an outcome: for a sweep, or a mission with no flight

    @property
    def rank(self) -> tuple[float, ...]:
        """A sort key that puts the worst result first."""
        return (CHECK_STATUSES.index(self.status), -len(self.reasons))

    @classmethod
    def failed(cls, path: str, error: str) -> "CheckResult":
        return cls(path, "error", False, error)

    @classmethod
    def of_summary(cls, summary: Any) -> "CheckResult":
        result: CheckResult = _adapter(cls).validate_python(summary)
        return result

    def summary(self) -> dict[str, Any]:
        return asdict(self)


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


@dataclass(frozen=True, repr=False)
class Result:
    """A comparison, as people and programs read it."""

    comparison: Comparison
    other: str | None = None  # the second file of a diff, or the mission beside a flight
    action: Action | None = None  # of `accept`
    causes: tuple[str, ...] = ()  # the names of the report's causes that it shows

    def __repr__(self) -> str:
        return f"<Result {self.path!r}: {self.status}>"

    @classmethod
    def failed(cls, path: str, error: str) -> "Result":
        return cls(Comparison(path, (Failure(error),)))

    @classmethod
    def of_summary(cls, summary: Any) -> "Result":
        """Undo `summary`. Raises ValueError, LookupError or TypeError."""
        found = tuple(_difference_in(each) for each in summary["differences"])
        stored = {"outcome": summary["stored_outcome"], "frames": summary["stored_frames"]}
        sides = _adapter(tuple[Record, Record]).validate_python([stored, summary])
        rest = _adapter(tuple[str, str | None, Action | None, tuple[str, ...]])
        path, *own = rest.validate_python(
            [summary[k] for k in ("path", "other", "action", "causes")]
        )
        return cls(Comparison(path, found, *sides), *own)

    def summary(self) -> dict[str, Any]:
        """Return the result as `--json` prints it."""
        found = [{"type": type(d).__name__, **_plain(d)} for d in self.comparison.differences]
        return {key: _plain(getattr(self, key)) for key in _JSON_KEYS.split()} | {
            "differences": found
        }

    @property
    def passed(self) -> bool:
        return self.action != "left" if self.action else self.comparison.passed

    @property
    def path(self) -> str:
        return self.comparison.path

    @property
    def status(self) -> Status:
        return self.comparison.status

    @property
    def name(self) -> str | None:
        return self.comparison.expected.name or self.comparison.actual.name

    @property
    def stored_outcome(self) -> str | None:
        return self.comparison.expected.outcome

    @property
    def stored_frames(self) -> int | None:
        return self.comparison.expected.frames

    @property
    def outcome(self) -> str | None:
        return self.comparison.actual.outcome

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.comparison.actual.reasons

    @property
    def frames(self) -> int | None:
        return self.comparison.actual.frames

    @property
    def hash(self) -> str | None:
        return self.comparison.actual.hash

    @property
    def flipped(self) -> bool:
        return self.comparison.flipped

    @property
    def first_divergence(self) -> Divergence | None:
        return self.comparison.first_divergence

    @property
    def controls_divergence(self) -> Divergence | None:
        return self.comparison.controls_divergence

    @property
    def largest_errors(self) -> tuple[ColumnError, ...]:
        return self.comparison.largest_errors

    @property
    def error(self) -> str | None:
        return failure.message if (failure := self.comparison.find(Failure)) else None

    @property
    def not_compared(self) -> tuple[str, ...]:
        return next((g.columns for g in self.comparison.all(NotCompared) if g.why == "no data"), ())

    @property
    def margins(self) -> tuple[Moved, ...]:
        return self._measures.margins

    @property
    def touchdown(self) -> tuple[Moved, ...]:
        return self._measures.touchdown

    @property
    def broken(self) -> tuple[Check | RuleCheck, ...]:
        return self._measures.broken

    @property
    def changed_keys(self) -> tuple[Moved, ...]:
        return tuple(words.changed_keys(self.comparison))

    @property
    def controls_ran_out(self) -> float | None:
        return ran_out.t if (ran_out := self.comparison.find(ControlsRanOut)) else None

    @property
    def refly_outcome(self) -> str | None:
        return again.outcome if (again := self.comparison.find(FlownAgain)) else None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(words.notes_on(self.comparison, self.other, self.action == "left"))

    @property
    def caveat(self) -> str | None:
        return words.caveat_on(self.comparison)

    @property
    def acceptable(self) -> bool:
        doubts = {doubt.why for doubt in self.comparison.all(Unchecked)} - CURED_BY_ACCEPT
        find = self.comparison.find
        return not (self.error or doubts or find(Irreplaceable) or find(Unrepeatable))

    @property
    def sweep(self) -> SweepChange | None:
        """Only for a stored sweep, which has no single outcome."""
        if not (cases := self.comparison.find(CasesCompared)):
            return None
        rates, flips = (
            (cases.stored_success_rate, cases.success_rate),
            words.sweep_flips(self.comparison),
        )
        return SweepChange(
            cases.cases, *rates, flips, cases.drifted, cases.first, cases.largest_error
        )

    @property
    def rank(self) -> tuple[float, ...]:
        """A sort key that puts the worst first: by status, then confirmed flips, then distance."""
        confirmed = (self.refly_outcome or self.outcome) != self.stored_outcome
        distances = [e.error or 0.0 for e in self.largest_errors if e.unit == "m"]
        distance = max(distances, default=0.0)
        return (STATUSES.index(self.status), self.follows, not confirmed, -distance)

    @property
    def follows(self) -> bool:
        """Whether it is a later attempt of a game's session in which an earlier one differs."""
        return self.comparison.find(AfterChange) is not None

    @property
    def _measures(self) -> Measures:
        return self.comparison.find(Measures) or _UNMEASURED


# A result holds no frames. This returns its two flights again, or raises LanderError.
Fetch = Callable[[Result | CheckResult], tuple[Flight, Flight]]


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value


def _difference_in(summary: Any) -> Difference:
    kind = vars(differences)[summary["type"]]
    if not (issubclass(kind, Difference) and is_dataclass(kind)):
        raise ValueError(summary["type"])
    difference: Difference = _adapter(kind).validate_python(summary)
    return difference
