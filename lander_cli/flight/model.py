"""A flight: its mission, every frame, and the verdict."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
import pyarrow as pa

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.files import PathLike
from lander_cli.flight.arrow import Hasher, arrow_table
from lander_cli.flight.disk_frames import DiskFrames, frame_starts
from lander_cli.flight.engine_verdict import engine_verdict, with_engine_crash
from lander_cli.flight.entities import BLOCK_FRAMES, NO_ENTITIES, Entities, EntityIndex
from lander_cli.flight.entity_columns import VALUES_IN_A_GROUP, as_stored, with_lists
from lander_cli.flight.header import Header, kind_of
from lander_cli.flight.origin import Imported, Origin
from lander_cli.flight.rule_checks import verdict_with_rules
from lander_cli.flight.uncertainty import (
    allow_for_uncertainty,
    for_unknown_craft,
    with_logged_outcome,
)
from lander_cli.flight.writer import check_replaceable, validate_rows, write_flight
from lander_cli.model.schema import BLOCK_ROWS, Column, Event, Frames
from lander_cli.model.settings import Mission, enforced_limits, setting
from lander_cli.model.verdict import Check, RuleCheck, Verdict
from lander_cli.numerics.jit import Integers
from lander_cli.physics.kind import Kind
from lander_cli.rules.mission_rules import rules_of
from lander_cli.text import number


@dataclass(frozen=True, eq=False, repr=False)
class Flight:
    """A mission, its frames, its events and the verdict on it.

    Row k holds the state at frame k, and the controls applied from k to k + 1. A kind with several
    rows a frame may store only some frames, and may keep them on disk. For such a flight `arrays`
    and `table` read whole columns, while `outline`, `rows_of` and `blocks` do not.

    Attributes:
        mission: What was flown, with every default filled in.
        arrays: One read-only array for each column. A text column holds indexes into its labels.
        verdict: The outcome, reasons, checks and touchdown.
        origin: Where the controls came from.
        columns: The schema, in order. By default, the kind's columns that `arrays` has.
        events: What happened, in order of time.
        entities: The lists of objects that an engine or a game reported. `table` has them too.
    """

    mission: Mission
    arrays: Frames
    verdict: Verdict
    origin: Origin
    columns: tuple[Column, ...] = ()
    events: tuple[Event, ...] = ()
    entities: Entities = NO_ENTITIES

    def __post_init__(self) -> None:
        for array in () if isinstance(self.arrays, DiskFrames) else self.arrays.values():
            array.setflags(write=False)
        if not self.columns:
            vars(self)["columns"] = tuple(c for c in self.kind.columns if c.name in self.arrays)

    def __len__(self) -> int:
        return self.arrays.length if isinstance(self.arrays, DiskFrames) else len(self.arrays["t"])

    def __repr__(self) -> str:
        return f"<Flight {self.name!r}: {self.outcome} after {self.duration:.2f} s>"

    def _repr_html_(self) -> str:
        from lander_cli.flight.display import html_card, path_sketch

        rows = [
            (f"touchdown {name}", number(value, self.kind.unit_of(name)))
            for name, value in (self.touchdown or {}).items()
            if value is not None
        ]
        for check in self.checks:
            word = {True: "ok", False: "BROKEN", None: "not judged"}[check.passed]
            rows.append((check.name, f"{word}, margin {number(check.margin, check.unit)}"))
        rows += [] if self.score is None else [("score", number(self.score))]
        reasons = f" ({', '.join(self.reasons)})" if self.reasons else ""
        title = f"{self.name}: {self.outcome}{reasons} after {number(self.duration, 's')}"
        return html_card(title, rows, "" if self.kind.several_rows else path_sketch(self.arrays))

    @property
    def header(self) -> Header:
        """All that it holds besides its frames."""
        return Header(
            self.mission, self.verdict, self.origin, self.columns, self.events, self.entities.index
        )

    @property
    def kind(self) -> Kind[Any]:
        return kind_of(self.mission, self.origin, self.columns)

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
    def rules(self) -> tuple[Check, ...]:
        """The checks that must hold whatever the outcome: rules, and enforced limits."""
        enforced = enforced_limits(self.mission)
        return tuple(c for c in self.checks if isinstance(c, RuleCheck) or c.name in enforced)

    @property
    def touchdown(self) -> dict[str, float | None] | None:
        return None if self.verdict.touchdown is None else dict(self.verdict.touchdown)

    @property
    def rest(self) -> dict[str, float] | None:
        """The `t`, `x` and `angle` at which a craft with legs came to rest, if it did."""
        return self.kind.extra_results(self.mission, self.events).get("rest")

    @property
    def controls(self) -> tuple[str, ...]:
        """The names of the columns that hold its controls."""
        optional = [c.name for c in self.columns if c.needs and c.role == "control"]
        return tuple(dict.fromkeys((*self.kind.stored_controls, *optional)))

    @property
    def score(self) -> float | None:
        """The value of the mission's `score`; None if it has none, or that lacks a value."""
        return self.verdict.score

    @property
    def passed(self) -> bool | None:
        """Whether it ends as expected and keeps its rules; None if that cannot be judged."""
        rules = {check.passed for check in self.rules}
        if rules - {True}:
            return False if False in rules or self.outcome != self.mission.expect else None
        if not self.reasons and any(check.passed is None for check in self.checks):
            return None
        return self.outcome == self.mission.expect

    @property
    def replayable(self) -> bool:
        """Whether it can be simulated again. An import needs a mission and controls for that."""
        if not isinstance(self.origin, Imported):
            return True
        known = (not np.isnan(self.arrays[name]).all() for name in self.controls)
        return self.origin.mission is not None and any(known)

    @property
    def duration(self) -> float:
        return float(self.outline["t"][-1] - self.outline["t"][0])

    @cached_property
    def hash(self) -> str:
        """A SHA-256 of the frame values alone, the same on every machine."""
        if isinstance(self.arrays, DiskFrames):
            return self.arrays.hash
        digest = Hasher(self.columns).add(self.arrays).hexdigest()
        if not self.entities:
            return digest
        lines = [f"{name}\n{each}\n" for name, each in sorted(self.entities.index.digests.items())]
        return hashlib.sha256("".join([digest, *lines]).encode()).hexdigest()

    @cached_property
    def table(self) -> pa.Table:
        """The frames as a pyarrow table."""
        if self.entities:
            return pa.concat_tables(self.tables())
        return arrow_table(self.columns, self._rows(0, len(self)))

    @property
    def outline(self) -> Frames:
        """The first row of each stored frame, which has its time and its controls."""
        return self._index[1] if self.kind.several_rows else self.arrays

    @cached_property
    def edges(self) -> Integers:
        """The rows of stored frame i run from `edges[i]` up to `edges[i + 1]`."""
        if not self.kind.several_rows:
            return np.arange(len(self) + 1)
        return np.append(self._index[0], len(self))

    def rows_of(self, first: int, count: int = 1) -> Frames:
        """Return every row of some stored frames.

        Args:
            first: The first frame's place in `outline`; -1 is the last.
            count: How many frames.
        """
        first = range(len(self.edges) - 1)[first]
        return self._rows(int(self.edges[first]), int(self.edges[first + count]))

    def blocks(self) -> Iterator[Frames]:
        """Return every row, in blocks of whole frames that are small enough to hold."""
        if not self.kind.several_rows:
            yield self.arrays
            return
        first, frames = 0, len(self.edges) - 1
        while first < frames:
            stop = min(int(self.edges.searchsorted(self.edges[first] + BLOCK_ROWS)), frames)
            yield self.rows_of(first, stop - first)
            first = stop

    def tables(self) -> Iterator[pa.Table]:
        """Return `table` in parts that are small enough to hold."""
        return self._tables(self.entities.index)

    def judged(self, mission: Mission) -> "Flight":
        """Return the same frames, judged again.

        Args:
            mission: The mission whose limits apply.
        """
        said = self.origin.engine
        if said and mission.for_engine:
            verdict = engine_verdict(mission, said, self.columns, self.arrays, self.events)
        else:
            frames = self.rows_of(-1) if self.kind.several_rows else self.arrays
            verdict = with_engine_crash(self.kind.judge(mission, frames, self.events), said)
        if isinstance(self.origin, Imported):
            is_known = self.origin.mission or setting(mission, "lunarlander")
            verdict = verdict if is_known else for_unknown_craft(verdict)
            verdict = allow_for_uncertainty(verdict, mission, self.origin.uncertainty)
            verdict = with_logged_outcome(verdict, mission, self.origin.outcome, self.origin.reason)
        return with_rules(replace(self, mission=mission, verdict=verdict))

    def column(self, name: str) -> Column:
        """Return one entry of `columns`, or raise LanderError with the nearest name.

        Args:
            name: The column's name.
        """
        if found := next((column for column in self.columns if column.name == name), None):
            return found
        remedy = suggest(name, self.arrays)
        raise LanderError(f"has no column {quoted(name)}", f"flight {self.name}", remedy)

    def row(self, index: int) -> dict[str, Any]:
        """Return one row by column, with None where there is no data.

        Args:
            index: The row's number; a negative one counts from the end.
        """
        if not -len(self) <= index < len(self):
            raise LanderError(
                f"has no frame {index}", f"flight {self.name}", f"Choose 0 to {len(self) - 1}."
            )
        rows = self._rows(index % len(self), index % len(self) + 1)
        values = ((column, rows[column.name][0]) for column in self.columns)
        return {column.name: None if isnan(v) else column.plain(v) for column, v in values}

    def index_at(self, t: float) -> int:
        """Return the place in `outline` nearest to a time. With one row a frame, that is the row.

        Args:
            t: Seconds from the start of the flight.
        """
        times = self.outline["t"]
        if not times[0] <= t <= times[-1] + 0.5 / self.mission.sim.rate:
            raise LanderError(
                f"has no state at {t:g} s",
                f"flight {self.name}",
                f"Choose a time from {times[0]:g} to {times[-1]:g}.",
            )
        midpoints = (times[1:] + times[:-1]) / 2.0
        return int(np.searchsorted(midpoints, t + 1e-6 / self.mission.sim.rate, side="right"))

    def summary(self) -> dict[str, Any]:
        """Return the verdict and its details, as `--json` prints them."""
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
            "score": self.score,
            "checks": [asdict(check) for check in self.checks],
            **self.kind.extra_results(self.mission, self.events),
        }

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write one self-contained Parquet file, atomically.

        Args:
            path: The file to write or replace.
            force: Replace even a flight by hand or of a game, which cannot be made again.
        """
        check_replaceable(path, force)
        header = self.header._replace(entities=as_stored(self.entities.index))
        if self.origin.source == "import" or self.origin.engine:
            validate_rows(header, self.blocks())
        write_flight(path, header, self._tables(header.entities), self.hash)

    def _tables(self, index: EntityIndex) -> Iterator[pa.Table]:
        tables = (arrow_table(self.columns, block) for block in self.blocks())
        if not self.entities:
            yield from tables
            return
        whole, parts = next(tables), []
        together = min(
            max(VALUES_IN_A_GROUP * len(self) // BLOCK_FRAMES // (index.values + 1), 1), 32
        )
        for at, block in enumerate(self.entities.blocks()):
            parts.append(with_lists(whole.slice(at * BLOCK_FRAMES, BLOCK_FRAMES), block, index))
            if len(parts) == together:
                yield pa.concat_tables(parts)
                parts = []
        yield from [pa.concat_tables(parts)] if parts else ()

    @cached_property
    def _index(self) -> tuple[Integers, Frames]:
        if isinstance(self.arrays, DiskFrames):
            return self.arrays.index()
        starts = frame_starts(self.arrays["frame"])
        return starts, {name: values[starts] for name, values in self.arrays.items()}

    def _rows(self, start: int, stop: int) -> Frames:
        if isinstance(self.arrays, DiskFrames):
            return self.arrays.rows(start, stop)
        return {name: values[start:stop] for name, values in self.arrays.items()}


def with_rules(flight: Flight) -> Flight:
    """Add the rules and the score to a flight that has all of its columns, signals included."""
    if not rules_of(flight.mission):
        return flight
    return replace(flight, verdict=verdict_with_rules(flight))


def same_frames(expected: Flight, actual: Flight) -> bool:
    """Whether two flights of one kind have one hash. Equal bytes save working out the second."""
    ours, theirs = expected.arrays, actual.arrays
    held = not (isinstance(ours, DiskFrames) or isinstance(theirs, DiskFrames))
    held = held and "hash" not in vars(actual) and expected.columns == actual.columns
    held = held and expected.entities.index == actual.entities.index
    if held and all(ours[name].tobytes() == theirs[name].tobytes() for name in ours):
        vars(actual)["hash"] = expected.hash
    return expected.hash == actual.hash
