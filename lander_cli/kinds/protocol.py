"""The seam between a kind and the pipeline that stores, compares and reports its flights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from lander_cli.kinds.cues import Cues
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.verdict import Verdict

if TYPE_CHECKING:
    from lander_cli.kinds.sweeping import Sweeping
    from lander_cli.kinds.telemetry import Telemetry

M = TypeVar("M", bound=Mission)

# Rows, as one array for each column. NaN stands for a value that a recording lacks.
Frames = Mapping[str, NDArray[Any]]


class Column(NamedTuple):
    name: str
    unit: str = ""
    dtype: str = "float64"
    labels: tuple[str, ...] = ()  # a text column is held as indexes into these
    wraps: bool = False  # an angle, in which 179 and -179 are 2 apart


class Control(NamedTuple):
    name: str
    low: float
    high: float
    # A helper such as `attitude` is not stored: once a frame it becomes the control named here.
    steers: str | None = None


class Simulation(Protocol):
    """One flight under way. It advances in pieces, which never change the result."""

    @property
    def frame(self) -> int: ...

    @property
    def ended(self) -> bool: ...

    def row(self) -> dict[str, Any]:
        """The present state by column, with the controls that led to it."""

    def sensed(self) -> dict[str, Any]:
        """The same, as a pilot's sensors read it."""

    def advance(self, cues: Cues | None, until: int) -> None:
        """Fly to frame `until`, or to the end. With no cues, the built-in pilot flies."""

    def frames(self) -> Frames:
        """Every row so far, the present state last."""


@dataclass(frozen=True)
class Kind(Generic[M]):
    settings: type[M]
    columns: tuple[Column, ...]
    controls: tuple[Control, ...]
    # Fills in all that follows from the rest, such as terrain. Raises SettingError.
    resolve: Callable[[M], M]
    # The keys (or whole tables) that have no effect on this unresolved mission, and why.
    idle_keys: Callable[[M], Mapping[str, str]]
    start: Callable[[M], Simulation]
    judge: Callable[[M, Frames], Verdict]
    # What each key does while it is held, by its `code`, unless a mission's [keys] remaps it.
    keys: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    # Loads what `import` needs to know; None if this kind's telemetry cannot be imported.
    telemetry: "Callable[[], Telemetry] | None" = None
    # Loads what `sweep` needs; None if this kind cannot be swept.
    sweeping: "Callable[[], Sweeping] | None" = None

    def unit_of(self, name: str) -> str:
        """Of a column, or else of a touchdown's distance."""
        return next((column.unit for column in self.columns if column.name == name), "m")

    @property
    def stored_controls(self) -> tuple[str, ...]:
        return tuple(control.name for control in self.controls if control.steers is None)
