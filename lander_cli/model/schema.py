"""What a flight is made of: columns, controls and events."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isnan
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Rows, as one array for each column. NaN stands for a value that a recording lacks.
Frames = Mapping[str, NDArray[Any]]
Sink = Callable[[Frames], None]
# A signal is recorded, not simulated: a column kept from a log, for example. An extra is a key that
# an engine printed without declaring it.
Role = Literal["state", "control", "signal", "extra"]

# A kind with this column has a row for each body in a frame, in the order of their numbers.
BODY = "body"
NO_BODY = -1  # in the one row of a frame that has no bodies
# Such rows are passed on in blocks: the fewest whole frames that make at least this many rows.
BLOCK_ROWS = 65_536

CONTACT = "contact"  # the event of meeting the ground or an obstacle; the first is the touchdown


class Column(NamedTuple):
    """One column of a flight."""

    name: str = ""
    unit: str = ""
    dtype: str = "float64"
    labels: tuple[str, ...] = ()  # a text column is held as indexes into these
    wraps: bool = False  # an angle, in which 179 and -179 are 2 apart
    shared: bool = False  # the same in every row of a frame, so it belongs to no one body
    bounds: tuple[float, float] = (-inf, inf)  # a stored value outside these is damage
    role: Role = "state"
    needs: str = ""  # mission keys, joined by " or "; only missions that set one have this column

    @property
    def declared(self) -> bool:
        """Whether a kind or an engine's greeting has it. Any other may have gaps."""
        return self.role in ("state", "control")

    def plain(self, value: Any) -> Any:
        """Return a stored value as its label, an int or a float."""
        if self.dtype == "float64":
            return float(value)
        return self.labels[int(value)] if self.labels else int(value)

    def summary(self) -> dict[str, Any]:
        """Return the column as a flight file and `show --json` describe it."""
        return {
            "name": self.name,
            "unit": self.unit,
            "role": self.role,
            "type": "text" if self.labels else self.dtype,
            "wraps": self.wraps,
            "labels": list(self.labels),
        }


class Control(NamedTuple):
    """One input to a simulation, and its range."""

    name: str
    low: float
    high: float
    # A helper such as `attitude` is not stored: once a frame it becomes the control named here.
    steers: str | None = None
    needs: str = ""  # as for its column


@dataclass(frozen=True)
class Event:
    """Something that happened at one instant. `frame` is the first row at or after it."""

    t: float
    frame: int
    name: str
    details: Mapping[str, bool | float | str | None] = field(default_factory=dict)


def first_contact_of(events: Iterable[Event]) -> Event | None:
    return next((event for event in events if event.name == CONTACT), None)


def events_where(
    name: str, holds: NDArray[np.bool_], columns: Sequence[Column], frames: Frames
) -> tuple[Event, ...]:
    """Return an event for each row on which `holds` turns true, with the row's numbers."""
    names = [c.name for c in columns[2:] if c.name in frames and not c.labels]  # after frame and t
    return tuple(
        Event(
            float(frames["t"][row]),
            int(frames["frame"][row]),
            name,
            {each: known(frames[each].item(row)) for each in names},
        )
        for row in holds.nonzero()[0].tolist()
        if row == 0 or not holds[row - 1]
    )


def known(value: Any) -> float | None:
    """Return a plain float, or None for NaN."""
    return None if isnan(value) else float(value)


def concatenate(blocks: Sequence[Frames]) -> Frames:
    if len(blocks) == 1:
        return blocks[0]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def last_row(frames: Frames) -> dict[str, Any]:
    return {name: values.item(-1) for name, values in frames.items()}


def speeds(rows: Mapping[str, Any]) -> Any:
    """Return the speed of one row, or of each."""
    return np.sqrt(rows["vx"] * rows["vx"] + rows["vy"] * rows["vy"])
