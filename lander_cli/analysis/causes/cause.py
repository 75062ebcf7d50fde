"""One cause of a difference, as `--json` prints it, and how those of several runs are joined."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import isclose

Row = Mapping[str, int | float | str | None]
Value = bool | int | float | str | None

SETTING, COLUMN, ROUNDING, UNEXPLAINED = "setting", "column", "rounding", "unexplained"
FIRST = "first"  # where a difference first shows; what changed to make it is not known
CONTACT, CONTROLS, START, TERRAIN = "contact", "controls", "start", "terrain"
ENDING, VERDICT = "ending", "verdict"  # terms, and also parts of a record that may be `untested`
MOTION = "motion"  # a further such part
_MOST_BEFORES = 8
_AGREEMENT = 0.02  # two measurements of one change agree to within this share of it


@dataclass(frozen=True)
class Witness:
    """One step that shows a cause: from `state`, under `controls`, to two next states."""

    path: str
    frame: int
    state: Row
    controls: Row
    expected: Row
    actual: Row


@dataclass(frozen=True)
class Cause:
    """One thing that changed. docs/causes.md describes the fields."""

    term: str
    key: str | None = None
    before: Value = None
    after: Value = None
    unit: str = ""
    factor: float | None = None
    offset: float | None = None
    flights: int = 1
    flips: tuple[str, ...] = ()
    untried: int = 0  # flights in which it is not known whether this one alone flips them
    where: str | None = None
    witness: Witness | None = None
    detail: str = ""
    atol: float | None = None  # for rounding: the least that passes its flights
    # If `before` differs between flights: its commonest values, each with a count of flights.
    befores: tuple[tuple[Value, int], ...] = ()
    exact: bool = True  # False if smaller changes could hide behind this one
    # What its flights' causes together were not shown to reproduce: parts of a record, or columns.
    untested: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()  # changed mission keys that are neither shown nor ruled out

    @property
    def name(self) -> str:
        """What a result calls it: the key or the column, or else the term."""
        return self.key or self.term


JUDGED_OTHERWISE = Cause(VERDICT, detail="the same frames are judged otherwise")
OTHER_CONTROLS = Cause(CONTROLS, detail="the same state met other controls")


def changed_column(name: str, untested: tuple[str, ...], witness: Witness | None = None) -> Cause:
    detail = "the motion does not account for it"
    return Cause(COLUMN, name, witness=witness, detail=detail, untested=untested)


def merge_causes(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    """Join the causes that have one name, and put the most important first."""
    merged: dict[tuple[str, str | None], Cause] = {}
    for cause in causes:
        known = merged.get(key := (cause.term, cause.key))
        merged[key] = _joined(known, cause) if known else cause
    ordered = sorted(merged.values(), key=_importance)
    return tuple(replace(cause, flips=tuple(sorted(cause.flips))) for cause in ordered)


def united(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({name for group in groups for name in group}))


def _importance(cause: Cause) -> tuple[object, ...]:
    return cause.term == ROUNDING, -len(cause.flips), -cause.flights, cause.name


def _joined(a: Cause, b: Cause) -> Cause:
    joined = replace(
        b if b.flights > a.flights else a,
        flights=a.flights + b.flights,
        flips=a.flips + b.flips,
        untried=a.untried + b.untried,
        atol=max(a.atol, b.atol) if a.atol and b.atol else None,
        exact=a.exact and b.exact,
        untested=united(a.untested, b.untested),
        suspects=united(a.suspects, b.suspects),
    )
    if not a.befores and _values(a) == _values(b):
        return joined
    # A fitted value has an error, while a setting is known exactly.
    share = 1e-9 if a.term == SETTING else _AGREEMENT if joined.exact else 10 * _AGREEMENT
    (factor, offset), (other_factor, other_offset) = _change(a), _change(b)
    room, alike = share * abs(offset or 0.0), a.unit == b.unit
    before = joined.before if alike and _agree(a.before, b.before, room) else None
    after = joined.after if alike and _agree(a.after, b.after, room) else None
    if None not in (before, after):
        return joined
    return replace(
        joined,
        before=before,
        after=after,
        befores=_befores(b, a) if alike and before is None else (),
        unit=a.unit if alike else "",
        factor=factor if factor and _agree(factor, other_factor, share * abs(factor - 1)) else None,
        offset=offset if alike and _agree(offset, other_offset, room) else None,
    )


def _values(cause: Cause) -> tuple[object, ...]:
    return cause.before, cause.after, cause.unit, cause.factor, cause.offset, cause.befores


def _befores(*causes: Cause) -> tuple[tuple[Value, int], ...]:
    counts: Counter[Value] = Counter()
    for cause in causes:
        counts.update(dict(cause.befores or [(cause.before, cause.flights)]))
    return tuple(counts.most_common(_MOST_BEFORES))


def _change(cause: Cause) -> tuple[float | None, float | None]:
    """Return the factor and the offset, as far as they are known."""
    if isinstance(cause.before, float) and isinstance(cause.after, float):
        factor = rounded(cause.after / cause.before) if cause.before else None
        return factor, rounded(cause.after - cause.before)
    return cause.factor, cause.offset


def _agree(a: Value, b: Value, room: float) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return isclose(a, b, abs_tol=room)
    return a == b


def rounded(value: float, error: float = 0.0) -> float:
    """Return the shortest decimal that lies within `error` of a value, with at most 12 digits."""
    if abs(value) <= error:
        return 0.0
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 13))
    return next((s for s in shortened if abs(s - value) <= error), float(f"{value:.12g}"))


def rounded_up(value: float) -> float:
    """Return the least number of one digit that is not below a positive value."""
    digit, exponent = f"{value:.0e}".split("e")
    nearest = float(f"{digit}e{exponent}")
    return nearest if nearest >= value else float(f"{int(digit) + 1}e{exponent}")
