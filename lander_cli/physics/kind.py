"""The interface between a kind and the pipeline that stores, compares and reports its flights."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar, get_args

from lander_cli.model.schema import BODY, Column, Control, Event, Frames, Sink
from lander_cli.model.settings import Mission, sets_any
from lander_cli.model.verdict import Verdict
from lander_cli.physics.cues import Cues
from lander_cli.physics.fleet import SweepSupport

M = TypeVar("M", bound=Mission)


class Simulation(Protocol):
    """One flight under way. How it is cut into calls to `advance` never changes the result."""

    verdict: Verdict | None = None  # set by a simulation that had to judge its own ending

    @property
    def frame(self) -> int: ...

    @property
    def ended(self) -> bool: ...

    def row(self) -> dict[str, Any]:
        """Return the current state by column, with the controls that led to it."""

    def present(self) -> Frames:
        """Return all rows of the current frame."""

    def sensed(self) -> dict[str, Any]:
        """Return the current state as a pilot's sensors read it."""

    def advance(self, cues: Cues | None, until: int) -> None:
        """Simulate up to frame `until`, or to the end. With no cues, the built-in pilot flies."""

    def frames(self) -> Frames:
        """Return every row that has not gone to a sink. The last is the current state."""

    def events(self) -> tuple[Event, ...]:
        """Return the events so far, in order."""


@dataclass(frozen=True)
class Kind(Generic[M]):
    """A kind of simulation: the lander, the rover or colliding bodies."""

    settings: type[M]
    columns: tuple[Column, ...]  # all that a mission can have; see `columns_for`
    controls: tuple[Control, ...]  # those that every mission has; see `kind_for`
    # Fills in the keys that follow from others, such as terrain. Raises SettingError.
    resolve: Callable[[M], M]
    # The keys (or whole tables) that have no effect on this unresolved mission, and why.
    ineffective_keys: Callable[[M], Mapping[str, str]]
    start: Callable[[M], Simulation]
    # A kind with several rows a frame may be given only the last frames.
    judge: Callable[[M, Frames, Sequence[Event]], Verdict]
    # The events that can be read from frames, for flights that came without any.
    find_events: Callable[[Frames], tuple[Event, ...]] = lambda _: ()
    # The controls that a pressed pointer sets: to 1, and to its x and y in the world.
    pointer: tuple[str, str, str] | None = None
    # Loads what `sweep` needs; None if this kind cannot be swept.
    sweep_support: Callable[[], SweepSupport] | None = None
    # Like `start`, for a kind with several rows a frame: each full block goes to the sink.
    stream: Callable[[M, Sink], Simulation] | None = None
    # The fewest and the most rows that one of a mission's frames can have.
    rows_a_frame: Callable[[M], tuple[int, int]] = lambda _: (1, 1)
    # Controls that only the missions which have the column of that name can use.
    optional_controls: tuple[Control, ...] = ()
    all_columns: tuple[Column, ...] = ()  # set where `kind_for` has left some out of `columns`
    # Keys that `resolve` fills, unless they are given, with the value of another key.
    followers: Mapping[str, str] = field(default_factory=dict)
    pilots: tuple[str, ...] = ("auto",)  # those of `BUILT_IN_PILOTS` that can fly it
    # Whether the seed moves the craft itself, so that it matters even to a replay.
    seeds_physics: Callable[[M], bool] = lambda _: False
    # From the mission and the events, the entries of a result that only some missions have.
    extra_results: Callable[[M, Sequence[Event]], dict[str, Any]] = lambda _, __: {}

    @cached_property
    def several_rows(self) -> bool:
        return any(column.name == BODY for column in self.columns)

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return get_args(self.settings.model_fields["expect"].annotation)

    @property
    def stored_controls(self) -> tuple[str, ...]:
        return tuple(control.name for control in self.controls if control.steers is None)

    def columns_for(self, mission: M) -> tuple[Column, ...]:
        return used_columns(self.columns, mission)

    @property
    def lacking_controls(self) -> dict[str, str]:
        """The optional controls that are not in `controls`, and the key that each needs."""
        return {c.name: c.needs for c in self.optional_controls if c not in self.controls}

    def unit_of(self, name: str) -> str:
        """Return a column's unit. Any other name is taken for a distance, as `miss_distance` is."""
        return next((column.unit for column in self.columns if column.name == name), "m")


def used_columns(columns: Sequence[Column], mission: Mission) -> tuple[Column, ...]:
    return tuple(column for column in columns if is_used(column, mission))


def is_used(column: Column, mission: Mission) -> bool:
    """Whether the mission has this column. An optional one needs its key to be set."""
    return not column.needs or sets_any(mission, column.needs)
