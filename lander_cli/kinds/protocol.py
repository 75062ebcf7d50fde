"""The seam between a kind and the pipeline that stores, compares and reports its flights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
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
Sink = Callable[[Frames], None]

# A kind with this column has a row for each body in a frame, in the order of their numbers.
BODY = "body"
NO_BODY = -1  # in the one row of a frame that has none
# Such rows are passed on in blocks: the fewest whole frames that make at least this many.
BLOCK_ROWS = 65_536


def joined(blocks: Sequence[Frames]) -> Frames:
    if len(blocks) == 1:
        return blocks[0]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def last_row(frames: Frames) -> dict[str, float]:
    return {name: float(column[-1]) for name, column in frames.items()}


def deferred(module: str, name: str) -> Callable[[], Any]:
    """Loads what few commands need, so that the rest start sooner."""
    return lambda: getattr(import_module(module), name)


class Column(NamedTuple):
    name: str
    unit: str = ""
    dtype: str = "float64"
    labels: tuple[str, ...] = ()  # a text column is held as indexes into these
    wraps: bool = False  # an angle, in which 179 and -179 are 2 apart
    shared: bool = False  # the same in every row of a frame, and so of no one body
    bounds: tuple[float, float] = (-inf, inf)  # outside these, a stored value is damage


def single_row(columns: Sequence[Column], state: NDArray[Any]) -> Frames:
    """From a state that begins with its columns."""
    return {c.name: state[at : at + 1].astype(c.dtype) for at, c in enumerate(columns)}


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

    def present(self) -> Frames:
        """The same as rows: every one of this frame."""

    def sensed(self) -> dict[str, Any]:
        """The row as a pilot's sensors read it."""

    def advance(self, cues: Cues | None, until: int) -> None:
        """Fly to frame `until`, or to the end. With no cues, the built-in pilot flies."""

    def frames(self) -> Frames:
        """Every row so far that no sink has taken, the present state last."""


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
    judge: Callable[[M, Frames], Verdict]  # may be given only the last frames
    # What each key does while it is held, by its `code`, unless a mission's [keys] remaps it.
    keys: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    # The controls that a pressed pointer sets: to 1, and to its x and y in the world.
    pointer: tuple[str, str, str] | None = None
    # Loads what `import` needs to know; None if this kind's telemetry cannot be imported.
    telemetry: "Callable[[], Telemetry] | None" = None
    # Loads what `sweep` needs; None if this kind cannot be swept.
    sweeping: "Callable[[], Sweeping] | None" = None
    # Like `start`, for a kind with several rows a frame: each full block goes to the sink.
    stream: Callable[[M, Sink], Simulation] | None = None
    # The fewest and the most rows that one of a mission's frames can have.
    rows_a_frame: Callable[[M], tuple[int, int]] = lambda _: (1, 1)

    @cached_property
    def several_rows(self) -> bool:
        return any(column.name == BODY for column in self.columns)

    def unit_of(self, name: str) -> str:
        """Of a column, or else of a touchdown's distance."""
        return next((column.unit for column in self.columns if column.name == name), "m")

    @property
    def stored_controls(self) -> tuple[str, ...]:
        return tuple(control.name for control in self.controls if control.steers is None)
