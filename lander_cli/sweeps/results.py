"""What a sweep finds. `--json` prints these fields, but for the sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.display import html_card
from lander_cli.model.settings import Mission
from lander_cli.sweeps.blocks import ENGINE_FAULT
from lander_cli.text import counted, number

MOST_KEPT = 100_000  # cases that a sweep with no output file keeps for its `table`
_SHOWN = ("min", "p5", "p50", "p95", "max")


@dataclass(frozen=True)
class Band:
    """The cases whose setting lay between two values."""

    low: float
    high: float
    cases: int
    failure_rate: float


@dataclass(frozen=True)
class FailureDriver:
    key: str
    explains: float  # the share of the variance in failing that this setting alone accounts for
    bands: tuple[Band, ...]


@dataclass(frozen=True)
class Case:
    case: int
    outcome: str
    passed: bool
    reasons: str
    settings: Mapping[str, float]
    command: str | None = None  # the command line that stores it as a flight
    path: str | None = None  # where it was kept
    score: float | None = None
    row: int | None = None  # of a table of cases, from 0
    draw: int | None = None


@dataclass(frozen=True)
class Kept:
    """A case that `--keep-corpus` stored."""

    path: str
    settings: Mapping[str, float]
    adds: tuple[str, ...]  # what it exercises that the flights before it did not


@dataclass(frozen=True)
class Invalid:
    key: str
    cases: int
    first: tuple[int, ...]
    error: str  # of the first


@dataclass(frozen=True)
class Against:
    """The same cases under other settings. Only those that are valid under both are paired."""

    outcomes: Mapping[str, int]
    pairs: int
    success_rate: float | None
    gained: int  # fail in the sweep itself, but pass here
    lost: int
    difference: float | None
    interval: tuple[float, float] | None
    engine_faults: int = 0  # cases on which the engine failed here


@dataclass(frozen=True)
class Sweep:
    name: str
    cases: int
    invalid: int
    steps: int
    seconds: float
    outcomes: Mapping[str, int]
    success_rate: float | None
    interval: tuple[float, float] | None
    hash: str
    sample_seed: int
    vary: Mapping[str, str]
    reasons: Mapping[str, int]
    shares: Mapping[str, float]  # of the valid cases, for each flag such as `on_pad`
    percentiles: Mapping[str, Mapping[str, float]]
    drivers: tuple[FailureDriver, ...]
    worst: tuple[Case, ...]
    invalid_cases: tuple[Invalid, ...]
    against: Against | None
    # For charts: up to about 100,000 valid cases by column, and a mission like theirs.
    sample: Mapping[str, NDArray[Any]] = field(repr=False, compare=False)
    template: Mission | None = field(repr=False, compare=False)
    # The first case with each outcome, and with each list of reasons.
    first_cases: Mapping[str, int] = field(default_factory=dict)
    corpus: tuple[Kept, ...] = ()
    best: tuple[Case, ...] = ()
    # Makes `table`; None if the cases were too many to keep, and were not written.
    table_source: Callable[[], pa.Table] | None = field(default=None, repr=False, compare=False)
    pilot_error: str | None = None  # the first, if a pilot's errors only fail their cases
    # A sentence for each threshold that was given, and whether it is met.
    verdicts: Mapping[str, bool] = field(default_factory=dict)
    rows: int | None = None  # of a table of cases
    tabled: tuple[str, ...] = ()  # its keys

    @property
    def varied(self) -> tuple[str, ...]:
        return (*self.tabled, *self.vary)

    @cached_property
    def table(self) -> pa.Table:
        """One row for each case, as `output` would hold them."""
        if self.table_source is None:
            cause = f"has over {MOST_KEPT:,} cases, which it did not keep"
            raise LanderError(cause, f"sweep {self.name}", "Give it an output file.")
        return self.table_source()

    def _repr_html_(self) -> str:
        rows: list[Sequence[object]] = [(name, f"{n:,}") for name, n in self.outcomes.items() if n]
        rows += [("invalid", f"{self.invalid:,}")] * bool(self.invalid)
        rows += [(f"reason {name}", f"{count:,}") for name, count in self.reasons.items()]
        rows.append(("", *_SHOWN))
        rows += [(name, *(number(v[p]) for p in _SHOWN)) for name, v in self.percentiles.items()]
        title = f"{self.name}: {counted(self.cases, 'case')}"
        if self.success_rate is not None and self.interval:
            rate, low, high = (number(100 * share) for share in (self.success_rate, *self.interval))
            title += f", {rate}% succeed (95% interval {low} to {high})"
        return html_card(title, rows)

    @property
    def engine_faults(self) -> int:
        """The number of flights on which an engine failed. They count as invalid."""
        ours = sum(each.cases for each in self.invalid_cases if each.key == ENGINE_FAULT)
        return ours + (self.against.engine_faults if self.against else 0)

    @property
    def passed(self) -> bool | None:
        """Whether it meets `min_success` and `max_invalid`; None if neither was given."""
        return (
            False if self.engine_faults else all(self.verdicts.values()) if self.verdicts else None
        )

    def summary(self) -> dict[str, Any]:
        """Return the findings as `--json` prints them."""
        summary = asdict(replace(self, sample={}, template=None, table_source=None))
        del summary["sample"], summary["template"], summary["table_source"]
        return summary | {"passed": self.passed}
