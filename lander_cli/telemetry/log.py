"""The seam through which a kind makes a whole flight of another program's log."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lander_cli.kinds.schema import Frames
from lander_cli.kinds.settings import Mission
from lander_cli.numerics.jit import Floats


@dataclass(frozen=True)
class Log:
    """What a table holds, in our units. `t` increases from 0, and NaN marks a gap."""

    columns: Mapping[str, Floats]
    starts: Mapping[str, float]  # where a position that the table lacks begins
    scaled: Collection[str]  # the columns whose sign and size the user has stated
    end: float | None  # the time of contact, if the user has stated it
    has_mission: bool  # else the mission is the default one, to be fitted to the log


class Completed(NamedTuple):
    mission: Mission
    frames: Frames
    derived: Sequence[str]  # the columns that were worked out from others
    notes: Sequence[str]  # all that was derived, assumed or left out, in words


@dataclass(eq=False)
class LogError(Exception):
    """A log that makes no flight. The importer adds the file, and the line of `row`."""

    cause: str
    remedy: str
    row: int | None = None


class Telemetry(NamedTuple):
    aliases: Mapping[str, Sequence[str]]  # what other programs call each column
    positions: tuple[str, ...]  # the columns that can be summed from speeds, from an offset
    fitted: tuple[str, ...]  # the mission's keys that follow from a log that has no mission
    complete: Callable[[Any, Log], Completed]
