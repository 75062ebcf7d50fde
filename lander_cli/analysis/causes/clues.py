"""What one pair of flights shows without a fit. This runs where the pair was compared."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lander_cli.analysis.causes.cause import (
    COLUMN,
    CONTACT,
    ENDING,
    JUDGED_OTHERWISE,
    MOTION,
    OTHER_CONTROLS,
    ROUNDING,
    START,
    TERRAIN,
    UNEXPLAINED,
    VERDICT,
    Cause,
    Witness,
    changed_column,
)
from lander_cli.analysis.causes.collisions import scene_cause
from lander_cli.analysis.causes.craft_law import STATE
from lander_cli.analysis.causes.firsts import first_causes
from lander_cli.analysis.causes.law import LONGEST_LAG
from lander_cli.analysis.causes.sample import Sample, contact_rows, law_for, sample_of
from lander_cli.analysis.causes.tolerances import by_whole_steps, least_atol
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import EventsChanged, FieldChanged, Measures
from lander_cli.flight.alignment import difference, shared_columns
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.schema import Column

MOST_ROWS = 300_000  # of all the new flights whose every step is held against the new law
_TINY = 1e-6  # of a column's size; a drift below this is taken for rounding where no law applies
_SUDDEN = 1000.0  # an error that grows this much at contact has a cause of its own


@dataclass(frozen=True)
class Clue:
    """The causes that are already certain, and a sample of steps if the motion needs a fit.

    If the fit finds that the steps changed by rounding at most, `if_rounded` are the causes. If it
    finds no term in other steps that changed, `otherwise` is the cause.
    """

    certain: tuple[Cause, ...] = ()
    sample: Sample | None = None
    if_rounded: tuple[Cause, ...] = ()
    otherwise: Cause | None = None
    whole: bool = True  # False if a coordinate moved that the sample lacks
    flight: Flight | None = None  # the new one, to hold all of its steps against the fit
    beyond_law: tuple[str, ...] = ()  # the parts of the record that differ, and that no law gives
    known: tuple[Cause, ...] = ()  # settings that a replay has shown to act beside all of these
    stated: tuple[Cause, ...] = ()  # changed keys that the law reads, which the fit must bear out
    suspects: tuple[str, ...] = ()  # other changed keys


def clue_for(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> Clue:
    """Examine two flights that `comparison` found to differ."""
    if expected.kind.several_rows:
        return Clue((scene_cause(comparison, expected, actual, tolerance),))
    first = comparison.first_divergence
    in_entities = first and first.column not in (*expected.arrays, *actual.arrays)
    if in_entities or "game" in (expected.origin.source, actual.origin.source):
        return Clue(first_causes(comparison, expected, actual, tolerance))
    with np.errstate(all="ignore"):  # the gap between two huge values may overflow
        return _clue_by_law(_Pair(comparison, expected, actual, tolerance))


def _clue_by_law(pair: "_Pair") -> Clue:
    expected, actual = pair.flights
    if not pair.in_step:
        detail = "the flights have rows at different times, so their steps cannot be paired"
        return Clue((Cause(UNEXPLAINED, detail=detail),))
    certain = tuple(pair.lone_columns())
    controls, states = pair.parted("control"), pair.parted("state") | pair.parted("extra")
    first = min(states.values(), default=pair.rows)
    if steered := bool(controls and min(controls.values()) < first):
        certain += (pair.controls_cause(controls),)
    law = law_for(expected, actual, set(expected.origin.derived))
    moved = {name: row for name, row in states.items() if law and name in law.columns}
    if law is None or not moved:
        found = pair.without_law(states | pair.parted("signal"), steered)
        return Clue(pair.with_terrain((*certain, *found)) or (pair.same_frames(),))

    first = min(moved.values())
    lone = len(states) == 1 and not states.keys() & {"x", "y", "vx", "vy", "angle"}
    if first == 0 and not all(map(pair.starts_alike, moved)):
        start = Cause(START, witness=pair.witness(0), detail="the flights start otherwise")
        certain += (pair.column_cause(*states) if lone else start,)
    # A column that parts before the motion does cannot have followed from it.
    early = {
        name: row
        for name, row in states.items()
        if row < first and name != "accel" and not pair.is_tiny(name, first)
    }
    certain = pair.with_terrain(certain or tuple(pair.earliest_columns(early)))
    otherwise = Cause(UNEXPLAINED, witness=pair.witness(first), detail="no term fits")
    if lone:
        otherwise = pair.column_cause(*states)
    if_rounded = () if certain else tuple(pair.beyond_steps(moved, states))
    if first >= pair.end and not certain:
        otherwise = if_rounded[0]
    named = {*law.columns, *(cause.name for cause in certain), *(controls if steered else ())}
    others = [name for name in (*states, *controls, *pair.parted("signal")) if name not in named]
    return Clue(
        certain,
        sample_of(law, expected, actual, first, pair.end),
        if_rounded,
        None if certain else otherwise,
        whole="x" not in states.keys() - moved,
        flight=actual if len(actual) <= MOST_ROWS else None,
        beyond_law=(*others, *[ENDING] * (pair.touches or not pair.ends_alike)),
    )


class _Pair:
    def __init__(
        self, comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
    ) -> None:
        self.comparison, self.expected, self.actual = comparison, expected, actual
        self.flights = expected, actual
        self._witnesses: dict[int, Witness] = {}
        self.rows = rows = min(len(expected), len(actual))
        imported = "import" in (expected.origin.source, actual.origin.source)
        self.in_step = expected.mission.sim.rate == actual.mission.sim.rate
        if imported:
            old, new = (f.arrays["t"][: rows - 1] - f.arrays["t"][0] for f in self.flights)
            self.in_step = np.allclose(old, new, atol=1e-6)
        skipped = {"frame", *tolerance.ignored, *(expected.origin.derived)}
        self.skipped = skipped | {"t"} if imported else skipped
        self.columns = {
            c.name: c for c in shared_columns(expected, actual) if c.name not in self.skipped
        }
        contacts = [row for flight in self.flights for row in contact_rows(flight)]
        self.touches = min(contacts, default=rows) < rows
        # The first row that contact may have moved. A flight's last step may be a partial one.
        self.end = min([rows - 1, *contacts]) if self.touches or imported else rows
        self.judged_alike = not comparison.flipped and expected.reasons == actual.reasons
        same_events = not comparison.find(EventsChanged)
        self.ends_alike = self.judged_alike and same_events and len(expected) == len(actual)

    def parted(self, role: str) -> dict[str, int]:
        """Return the first row that differs, for each column of this role that has one."""
        return {name: row for name, row in self._parted.items() if self.columns[name].role == role}

    @cached_property
    def _parted(self) -> dict[str, int]:
        found = {}
        for name, column in self.columns.items():
            # The last row's controls are never applied, and its label is the verdict.
            rows = self.rows - (column.role == "control" or bool(column.declared and column.labels))
            old, new = (flight.arrays[name][:rows] for flight in self.flights)
            if column.labels:  # each flight numbers its own
                old, new = (
                    np.array(f.column(name).labels, object)[f.arrays[name][:rows]]
                    for f in self.flights
                )
            differs = (old != new) & ((old == old) | ((new == new) & (column.role == "extra")))
            if rows and differs[row := int(differs.argmax())]:
                found[name] = row
        return found

    def drift(self, name: str, rows: int | None = None) -> float:
        """Return a column's largest error in the first rows, over the size of its values."""
        return self._error(self.columns[name], slice(self.rows if rows is None else rows))

    def is_tiny(self, name: str, rows: int | None = None) -> bool:
        return self.columns[name].dtype == "float64" and self.drift(name, rows) <= _TINY

    def starts_alike(self, name: str) -> bool:
        """Whether a column's first values differ only by rounding, or as one step more would.

        Some programs take a step before they print their first row.
        """
        gaps = np.subtract(*(flight.arrays[name][: min(self.rows, 2)] for flight in self.flights))
        if abs(gaps[0]) <= 1.5 * abs(gaps[-1] - gaps[0]):
            return True
        old, new = (flight.arrays[name][0].item() for flight in self.flights)
        printed = any(round(a, n) == b for a, b in ((old, new), (new, old)) for n in range(2, 7))
        return printed or self.is_tiny(name, 1)

    def lone_columns(self) -> Iterator[Cause]:
        for flight, other, change in (*self.flights, "is gone"), (*self.flights[::-1], "is new"):
            lone = flight.arrays.keys() - other.arrays.keys() - self.skipped
            for name in sorted(lone) if other.origin.source != "import" else ():
                yield Cause(COLUMN, name, detail=f"the column {change}")

    def controls_cause(self, parted: dict[str, int]) -> Cause:
        witness = self.witness(min(parted.values()) + 1)
        for lag in (sign * n for n in range(1, LONGEST_LAG + 1) for sign in (1, -1)):
            early, late = self.flights[:: 1 if lag > 0 else -1]
            count = self.rows - 1 - abs(lag)
            if count > min(parted.values()) and all(
                np.array_equal(early.arrays[n][:count], late.arrays[n][abs(lag) :][:count])
                for n in parted
            ):
                return Cause("control_lag", None, 0, lag, "frames", witness=witness)
        return replace(OTHER_CONTROLS, witness=witness)

    def column_cause(self, name: str) -> Cause:
        role = self.columns[name].role
        witness = self.witness(self.parted(role)[name])
        return changed_column(name, (ENDING,) * (not self.ends_alike), witness)

    def earliest_columns(self, parted: Mapping[str, int]) -> Iterator[Cause]:
        """Yield those that part first. A later one, such as a score, may only follow from them."""
        first = min(parted.values(), default=0)
        later = tuple(name for name, row in parted.items() if row > first)
        for cause in (self.column_cause(name) for name in parted if name not in later):
            yield replace(cause, untested=(*cause.untested, *later))

    def with_terrain(self, causes: tuple[Cause, ...]) -> tuple[Cause, ...]:
        """If an engine describes other ground, name that in place of what may follow from it."""
        old, new = (flight.origin.engine for flight in self.flights)
        if not (old and new) or old.ground == new.ground:
            return causes
        follow = [c for c in causes if c.term in (CONTACT, ENDING, VERDICT) or c.key == "altitude"]
        untested = (ENDING,) * (bool(follow) or not self.ends_alike)
        terrain = Cause(TERRAIN, detail="the engine describes other ground", untested=untested)
        return (terrain, *(cause for cause in causes if cause not in follow))

    def same_frames(self) -> Cause:
        """Name the part of the record that differs, given that no frame does."""
        if self.judged_alike and self.comparison.find(EventsChanged):
            return Cause("events", detail="the same frames have other events")
        old, new = ({c.name for c in f.columns if c.role == "signal"} for f in self.flights)
        if old != new and self.expected.verdict == self.actual.verdict:
            return Cause("description", detail="the same frames have other signals beside them")
        parts = {change.place[0] for change in self.comparison.all(FieldChanged)}
        if self.judged_alike and parts and parts <= {"columns", "controls", "engine", "events"}:
            return Cause("description", detail="the same frames are described otherwise")
        return JUDGED_OTHERWISE

    def without_law(self, parted: dict[str, int], explained: bool) -> Iterator[Cause]:
        """Yield the causes of a difference in which no law's column takes part."""
        first = min(parted.values(), default=self.rows)
        if self._only_judged_otherwise(parted):
            yield JUDGED_OTHERWISE
        elif parted and all(map(self.is_tiny, parted)):
            yield from () if explained else self._rounding()
        elif parted.keys() & {"x", "y"} and len(parted) > 1:
            if first >= self.end:
                yield self._ending()
            elif not explained:
                yield Cause(UNEXPLAINED, witness=self.witness(first), detail="no law applies")
        elif parted:
            yield from self.earliest_columns(
                {n: r for n, r in parted.items() if not self.is_tiny(n)}
            )
        elif len(self.expected) != len(self.actual):
            yield self._ending()

    def _only_judged_otherwise(self, parted: Collection[str]) -> bool:
        """Whether the craft ends in the same place with another verdict, and was alike before.

        What else the last row holds, such as a score or a stop, follows from the verdict.
        """
        if self.judged_alike or len(self.expected) != len(self.actual):
            return False
        return all(self._parted[n] == self.rows - 1 and n not in ("x", "y") for n in parted)

    def beyond_steps(self, moved: Collection[str], states: Collection[str]) -> Iterator[Cause]:
        """Yield the causes of a difference, given that each step before contact is the same."""
        if self._only_judged_otherwise(states):
            yield JUDGED_OTHERWISE
            return
        before = max(self.drift(name, self.end) for name in moved)
        after = max(self._error(self.columns[name], slice(-1, None)) for name in moved)
        extra_rows = abs(len(self.expected) - len(self.actual))
        # Rounding can move a contact into the next frame.
        slipped = before > 0.0 and extra_rows == 1
        if stepped := self._whole_steps(moved, self.end):
            yield stepped
            return
        if not slipped and (extra_rows or after > max(_SUDDEN * before, 1e-9)):
            yield self._ending()
            return
        floats = (name for name in states if self.columns[name].dtype == "float64")
        most = max(_SUDDEN * before, _TINY)
        alone = {
            n: self._parted[n] for n in floats if n not in moved and self.drift(n, self.end) > most
        }
        yield from self.earliest_columns(alone) if alone else self._rounding()

    def witness(self, row: int) -> Witness:
        """Return the step that leads to this row."""
        if (row := min(row, self.rows - 1)) not in self._witnesses:
            self._witnesses[row] = self._step_into(row)
        return self._witnesses[row]

    def _step_into(self, row: int) -> Witness:
        start = self.actual.row(max(row - 1, 0))
        roles = {name: column.role for name, column in self.columns.items()}
        state, expected, actual = (
            {name: values[name] for name, role in roles.items() if role != "control"}
            for values in (start, self.expected.row(row), self.actual.row(row))
        )
        controls = {name: start[name] for name, role in roles.items() if role == "control"}
        return Witness(self.comparison.path, max(row - 1, 0), state, controls, expected, actual)

    def _rounding(self) -> Iterator[Cause]:
        comparison, measures = self.comparison, self.comparison.find(Measures)
        crossed = any(
            isinstance(m.expected, float) and isinstance(m.actual, float)
            and m.expected * m.actual <= 0.0 and abs(m.expected - m.actual) < 1e-3
            for m in (measures.margins if measures else ())
        )  # fmt: skip
        if comparison.flipped and not crossed and len(self.expected) == len(self.actual):
            yield JUDGED_OTHERWISE
            return
        if stepped := self._whole_steps(self.parted("state") | self.parted("extra"), self.rows):
            yield stepped
            return
        first = comparison.first_divergence
        smooth = all(self.columns[name].dtype == "float64" for name in self.parted("state"))
        atol = least_atol(comparison, self.expected, self.actual) if smooth else None
        yield Cause(ROUNDING, witness=self.witness(first.frame if first else 0), atol=atol)

    def _whole_steps(self, names: Collection[str], rows: int) -> Cause | None:
        """Return a cause if a pixel or a count differs in the first rows. That is no rounding."""
        slipped = len(self.expected) != len(self.actual)  # so each one's last row meets the other's
        taken = [*range(rows - slipped), -1] if rows == self.rows else slice(rows)
        for name in (name for name in names if not self.columns[name].labels):
            if by_whole_steps(*(flight.arrays[name][taken] * 1.0 for flight in self.flights)):
                if name not in STATE:
                    return replace(self.column_cause(name), untested=(MOTION,))
                witness = self.witness(self._parted[name])
                return Cause(UNEXPLAINED, witness=witness, detail=f"{name} differs by whole steps")
        return None

    def _ending(self) -> Cause:
        cause = Cause(ENDING, detail="the path is the same, but ends elsewhere")
        if self.touches:
            cause = Cause(CONTACT, detail="the path is the same until contact")
        untested = (VERDICT,) * (not self.judged_alike)
        return replace(cause, witness=self.witness(self.end), untested=untested)

    def _error(self, column: Column, rows: slice) -> float:
        old, new = (flight.arrays[column.name] for flight in self.flights)
        error: Any = abs(difference(column, old[rows], new[rows]))
        size = np.fmax.reduce(abs(old), initial=1.0)
        return float(np.where(old[rows] == old[rows], error, 0.0).max(initial=0.0) / size)
