"""One record held against another, and the status that follows from their differences."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, get_args

from lander_cli.backends.games.program import NeverBegan
from lander_cli.comparison.differences import (
    Difference,
    Failure,
    Flip,
    FlownAgain,
    KeysChanged,
    Measures,
    Moved,
    NotBegun,
    NotCompared,
    Status,
    Unchecked,
    ValuesDiffer,
)
from lander_cli.errors import LanderError
from lander_cli.flight.divergence import ColumnError, Divergence
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import OptionalColumn, Tolerance

D = TypeVar("D", bound=Difference)
_LADDER: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True, slots=True)
class Record:
    """What a comparison keeps of one of its records. A sweep has only a name."""

    name: str | None = None
    outcome: str | None = None
    reasons: tuple[str, ...] = ()
    frames: int | None = None
    hash: str | None = None

    @classmethod
    def of(cls, flight: Flight) -> "Record":
        return cls(flight.name, flight.outcome, flight.reasons, len(flight), flight.hash)


@dataclass(frozen=True)
class Comparison:
    """A flight or a sweep against its replay, against what its mission gives today, or its twin."""

    path: str
    differences: tuple[Difference, ...] = ()
    expected: Record = Record()
    actual: Record = Record()

    @classmethod
    def failed(cls, path: str, error: LanderError) -> "Comparison":
        return cls(
            path, (Failure(error.about(path)), *[NotBegun()] * isinstance(error, NeverBegan))
        )

    @cached_property
    def status(self) -> Status:
        statuses = {difference.status for difference in self.differences}
        return next((status for status in _LADDER if status in statuses), "identical")

    @property
    def passed(self) -> bool:
        if self.status == "drifted":
            return any(each.counts for each in self.all(FlownAgain)) and not self.find(Unchecked)
        return self.status in ("close", "identical")

    @property
    def flipped(self) -> bool:
        """Whether an outcome changed or a rule turned, even if the status is `stale`."""
        return self.find(Flip) is not None

    @property
    def first_divergence(self) -> Divergence | None:
        return values.first if (values := self.find(ValuesDiffer)) else None

    @property
    def controls_divergence(self) -> Divergence | None:
        return measures.controls if (measures := self.find(Measures)) else None

    @property
    def largest_errors(self) -> tuple[ColumnError, ...]:
        return values.errors if (values := self.find(ValuesDiffer)) else ()

    @property
    def changed_keys(self) -> tuple[Moved, ...]:
        return changed.keys if (changed := self.find(KeysChanged)) else ()

    def without_gaps(self, tolerance: Tolerance) -> Tolerance:
        """Return a tolerance that also ignores the columns which were not compared here."""
        gaps = (
            name for gap in self.all(NotCompared) if gap.why != "no data" for name in gap.columns
        )
        return replace(tolerance, ignored=(*tolerance.ignored, *map(OptionalColumn, gaps)))

    def all(self, kind: type[D]) -> list[D]:
        return [each for each in self.differences if isinstance(each, kind)]

    def find(self, kind: type[D]) -> D | None:
        return next(iter(self.all(kind)), None)

    def plus(self, *more: Difference) -> "Comparison":
        return replace(self, differences=(*self.differences, *more)) if more else self
