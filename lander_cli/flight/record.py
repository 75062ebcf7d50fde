"""A flight: its mission, every frame, and the verdict."""

from dataclasses import asdict, dataclass
from functools import cached_property
from math import isnan
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.columns import arrow_table, hash_frames
from lander_cli.kinds import kind_named
from lander_cli.kinds.protocol import Frames, Kind
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.verdict import Check, Verdict

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Origin:
    """Where a flight's controls came from."""

    source: Literal["script", "pilot", "table", "fork", "import"]
    name: str | None = None  # of the pilot or the file
    digest: str | None = None  # of a Python pilot's source
    at: float | None = None  # the time at which a fork left the flight that it came from
    mission: str | None = None  # the mission that an import was given, so that it can be replayed
    derived: tuple[str, ...] | None = None  # the columns that an import worked out from others
    notes: tuple[str, ...] | None = None  # what an import read, derived, assumed and left out
    engine: bool | None = None  # True if another program did the simulating

    def summary(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, eq=False, repr=False)
class Flight:
    """Row k holds the state at frame k and the controls applied from k to k + 1."""

    mission: Mission
    arrays: Frames  # one read-only array a column; a text column holds indexes into its labels
    verdict: Verdict
    origin: Origin

    def __post_init__(self) -> None:
        for array in self.arrays.values():
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.arrays["t"])

    def __repr__(self) -> str:
        return f"<Flight {self.name!r}: {self.outcome} after {self.duration:.2f} s>"

    @property
    def kind(self) -> Kind[Any]:
        return kind_named(self.mission.kind)

    @property
    def name(self) -> str:
        return self.mission.name

    @property
    def outcome(self) -> str:
        return self.verdict.outcome

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.verdict.reasons

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.verdict.checks

    @property
    def touchdown(self) -> dict[str, float | None] | None:
        return None if self.verdict.touchdown is None else dict(self.verdict.touchdown)

    @property
    def passed(self) -> bool | None:
        """Whether the outcome is the expected one; None if that hangs on a limit with no data."""
        if not self.reasons and any(check.passed is None for check in self.checks):
            return None
        return self.outcome == self.mission.expect

    @property
    def replayable(self) -> bool:
        """False for an import that lacks a mission or controls."""
        if self.origin.source != "import":
            return True
        known = (not np.isnan(self.arrays[name]).all() for name in self.kind.stored_controls)
        return self.origin.mission is not None and any(known)

    @property
    def duration(self) -> float:
        return float(self.arrays["t"][-1] - self.arrays["t"][0])

    @cached_property
    def hash(self) -> str:
        """A SHA-256 of the frame values alone, the same on every machine."""
        return hash_frames(self.kind.columns, self.arrays)

    @cached_property
    def table(self) -> "pa.Table":
        """The frames as a pyarrow table."""
        return arrow_table(self.kind.columns, self.arrays)

    def row(self, index: int) -> dict[str, Any]:
        """One row by column; negative counts from the end."""
        if not -len(self) <= index < len(self):
            raise LanderError(
                f"has no frame {index}", f"flight {self.name}", f"Choose 0 to {len(self) - 1}."
            )
        row: dict[str, Any] = {}
        for column in self.kind.columns:
            value = self.arrays[column.name][index].item()
            known = None if isnan(value) else value
            row[column.name] = column.labels[value] if column.labels else known
        return row

    def index_at(self, t: float) -> int:
        """The row nearest to a time."""
        times = self.arrays["t"]
        if not times[0] <= t <= times[-1] + 0.5 / self.mission.sim.rate:
            raise LanderError(
                f"has no state at {t:g} s",
                f"flight {self.name}",
                f"Choose a time from {times[0]:g} to {times[-1]:g}.",
            )
        midpoints = (times[1:] + times[:-1]) / 2.0
        return int(np.searchsorted(midpoints, t + 1e-6 / self.mission.sim.rate, side="right"))

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "name": self.name,
            "kind": self.mission.kind,
            "outcome": self.outcome,
            "expect": self.mission.expect,
            "passed": self.passed,
            "reasons": list(self.reasons),
            "frames": len(self),
            "duration": self.duration,
            "hash": self.hash,
            "touchdown": self.touchdown,
            "checks": [asdict(check) for check in self.checks],
        }

    def save(self, path: PathLike) -> None:
        """Write one self-contained Parquet file, atomically."""
        from lander_cli.flight.parquet import save

        save(self, path)
