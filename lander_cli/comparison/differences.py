"""Every way in which one record can differ from another, and what each makes of the status.

These hold facts and no words. `reports/notes.py` says them.
"""

from dataclasses import dataclass
from typing import Literal

from lander_cli.flight.divergence import BodyDivergence, ColumnError, Divergence
from lander_cli.model.verdict import Check, RuleCheck

Status = Literal["error", "stale", "flipped", "drifted", "unchecked", "close", "identical"]


class Difference:
    """The comparison's status is the first in `Status` that any of its differences has."""

    @property
    def status(self) -> Status:
        return "identical"  # for a remark, which only says how the records were compared


class _Stale(Difference):
    @property
    def status(self) -> Status:
        return "stale"


class Flip(Difference):
    @property
    def status(self) -> Status:
        return "flipped"


class _Drift(Difference):
    @property
    def status(self) -> Status:
        return "drifted"


@dataclass(frozen=True, slots=True)
class Moved:
    """A mission key, a margin or a touchdown value, before and after."""

    name: str
    expected: float | str | None
    actual: float | str | None
    unit: str = ""


@dataclass(frozen=True)
class Failure(Difference):
    """A record could not be read, or flown."""

    message: str

    @property
    def status(self) -> Status:
        return "error"


# The record is not what its sources give.


@dataclass(frozen=True)
class NoFlight(_Stale):
    mission: str


@dataclass(frozen=True)
class NoTwin(_Stale):
    """One of two folders lacks this file."""

    path: str


@dataclass(frozen=True)
class KeysChanged(Difference):
    """The missions differ. That is `stale` only if one is the other's source."""

    keys: tuple[Moved, ...]
    stale: bool = False

    @property
    def status(self) -> Status:
        return "stale" if self.stale else "identical"


@dataclass(frozen=True)
class ControlsChanged(_Stale):
    """The mission reads the same, but its `key` now gives other controls."""

    key: str
    control: str
    frame: int
    expected: float | int | str | None
    actual: float | int | str | None


@dataclass(frozen=True)
class FileChanged(_Stale):
    """A file behind the mission's `key` is not the one that was flown."""

    key: str
    name: str | None
    change: Literal["edited", "added", "dropped", "gone"] = "edited"
    versions: tuple[str, str] | None = None  # of a package, then and now


@dataclass(frozen=True)
class CasesEdited(_Stale):
    """A sweep's table of cases is not the one that was flown."""

    file: str


@dataclass(frozen=True)
class Outdated(_Stale):
    """It would pass, but the file does not hold what would be written today."""


# The result is another.


@dataclass(frozen=True)
class OutcomeChanged(Flip):
    expected: str
    actual: str


@dataclass(frozen=True)
class RuleTurned(Flip):
    rule: str
    holds: bool | None  # None if it can no longer be judged
    gone: bool = False


@dataclass(frozen=True)
class CasesFlipped(Flip):
    expected: str
    actual: str
    cases: int


@dataclass(frozen=True)
class CasesTurned(Flip):
    """Cases with the same outcome keep other rules. With no `rule`, that decides if they pass."""

    rule: str | None
    held: bool | None
    holds: bool | None
    cases: int


# The numbers are others.


@dataclass(frozen=True)
class ValuesDiffer(Difference):
    close: bool
    # The first value beyond the tolerance or, if there is none, the first that differs at all.
    first: BodyDivergence | Divergence | None
    errors: tuple[ColumnError, ...]

    @property
    def status(self) -> Status:
        return "close" if self.close else "drifted"


@dataclass(frozen=True, slots=True)
class CaseDivergence:
    """The first value in a sweep's table that is beyond the tolerance."""

    case: int
    column: str
    expected: bool | float | int | str | None
    actual: bool | float | int | str | None


@dataclass(frozen=True)
class CasesCompared(Difference):
    """Every comparison of two sweeps has one of these."""

    cases: int
    stored_success_rate: float | None
    success_rate: float | None
    changed: int  # cases in which any value differs
    drifted: int  # cases that did not flip, but have a value beyond the tolerance
    first: CaseDivergence | None
    largest_error: float | None  # of any number; None if a count, a word or a gap differs

    @property
    def status(self) -> Status:
        return "drifted" if self.drifted else "close" if self.changed else "identical"


@dataclass(frozen=True)
class LengthChanged(_Drift):
    """The values are close, but the number of rows is another."""


@dataclass(frozen=True)
class ColumnChanged(_Drift):
    column: str
    gone: bool  # or else it is new


@dataclass(frozen=True)
class EventsChanged(_Drift):
    """Other events, or in another order. Each side has the count of each name."""

    expected: dict[str, int]
    actual: dict[str, int]


@dataclass(frozen=True)
class FieldChanged(_Drift):
    """Anything else that a record holds, by its place in the stored document."""

    place: tuple[str, ...]
    expected: float | str | None
    actual: float | str | None


# Something that the result depends on could not be compared.

Doubt = Literal[
    "signal",  # a rule reads what a pilot logged, which the change may alter
    "params",  # they were set, and a pilot is shown them
    "unseen",  # a pilot used another program, or a connection
    "unlisted",  # an older flight does not list all that its pilot read
    "pilot",  # the physics may have changed, and only its pilot could fly a sweep again
    "varied",  # keys were set that the sweep varies
    "invalid",  # no case of the sweep was flown
    "against",  # the settings of these columns are not stored
    "source",  # the sweep's mission file is gone
    "cases",  # or its table of cases
    "unsourced",  # the sweep does not say where its mission or its pilot is
    "records",  # an older sweep holds only the ends of an engine's flights
    "unrepeated",  # a game did not repeat a recording just after it was made
]


CURED_BY_ACCEPT: set[Doubt] = {"unlisted", "pilot", "records"}


@dataclass(frozen=True)
class Unchecked(Difference):
    why: Doubt
    names: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return "unchecked"


# Remarks.


@dataclass(frozen=True)
class Measures(Difference):
    """How the verdicts and the controls of two flights differ."""

    controls: BodyDivergence | Divergence | None
    margins: tuple[Moved, ...]
    touchdown: tuple[Moved, ...]
    broken: tuple[Check | RuleCheck, ...]  # the limits that the second flight breaks


Gap = Literal["no data", "derived", "signal", "text", "engine's own"]


@dataclass(frozen=True)
class NotCompared(Difference):
    why: Gap
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CauseValues(Difference):
    """What one of the report's causes was and is in this flight."""

    cause: str
    before: bool | int | float | str | None
    after: bool | int | float | str | None
    unit: str = ""


@dataclass(frozen=True)
class AfterChange(Difference):
    """An earlier attempt of the same session differs, so this one is no evidence of a cause."""

    path: str


@dataclass(frozen=True)
class OnlyAside(Difference):
    """A game's flight passes without these columns, which may be only for show."""

    columns: tuple[str, ...]


@dataclass(frozen=True)
class NotBegun(Difference):
    """The failure is that today's game does not start this attempt."""


@dataclass(frozen=True)
class ClocksDiffer(Difference):
    """The flights were compared only at the coarser one's rows, and at events."""


@dataclass(frozen=True)
class FlownAgain(Difference):
    """The script or the pilot flew again, and could react."""

    outcome: str | None  # None for a sweep
    counts: bool  # this was the flight that was compared, under `--refly`, so a drift passes


@dataclass(frozen=True)
class NotFlown(Difference):
    """A Python pilot's sweep stands, since its mission, its pilot and lander are as they were."""


@dataclass(frozen=True)
class CannotReact(Difference):
    """`--refly` was asked for, but the controls are a recording."""


@dataclass(frozen=True)
class ControlsRanOut(Difference):
    t: float


@dataclass(frozen=True)
class EngineWarned(Difference):
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Unrepeatable(Difference):
    """The backend disagrees with itself, so the comparison says nothing of any change."""

    keeps_state: bool  # two new processes agree, so it is the earlier flights that matter
    frame: int | None  # None in a sweep
    column: str | None  # None for its verdict or its events


@dataclass(frozen=True)
class Irreplaceable(Difference):
    """`accept` leaves this record as it is."""

    why: Literal["import", "engine", "game", "against", "pilot", "controls"]


@dataclass(frozen=True)
class Inherited(Difference):
    """Keeping the overrides in its mission file would also change flights that were left out."""

    heirs: tuple[str, ...]


@dataclass(frozen=True)
class InputsPending(Difference):
    """The mission flew the controls of a flight that may yet be rewritten."""

    path: str
    dry_run: bool  # or else it belongs to another shard
