"""Compares two sweeps' tables, case by case."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from lander_cli.backends.engines.sweep_rows import RECORD
from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    CaseDivergence,
    CasesCompared,
    CasesFlipped,
    CasesTurned,
    ColumnChanged,
    Difference,
    Doubt,
    Unchecked,
)
from lander_cli.comparison.fields import (
    Change,
    Place,
    as_differences,
    changed_fields,
    is_close,
    judgement_of,
)
from lander_cli.errors import LanderError
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.schema import Column
from lander_cli.model.settings import enforced_limits
from lander_cli.rules.mission_rules import NOT_JUDGED, SCORE, rules_of
from lander_cli.sweeps.blocks import INVALID
from lander_cli.sweeps.stored import StoredSweep
from lander_cli.text import counted

_PREFIXES = ("touchdown_", "finish_", "end_")
_ROUNDING = 1e-15
_OF_VALUES = ("digest", "rows", "least", "greatest", "mean")


def column_names(sweep: StoredSweep) -> list[str]:
    """Return the names that a tolerance may use: `vy` also stands for `touchdown_vy`."""
    names = {*sweep.columns, *map(_short, sweep.columns)}
    for batch in sweep.batches() if RECORD in sweep.columns else ():
        for record in batch[RECORD].to_pylist():
            names.update(
                columns if isinstance(columns := _parsed(record).get("columns"), dict) else ()
            )
    return sorted(names)


def compare_sweeps(
    path: str, expected: StoredSweep, actual: StoredSweep, tolerance: Tolerance
) -> Comparison:
    if tolerance.loosens:
        tolerance.check([Column(name) for s in (expected, actual) for name in column_names(s)])
    if expected.cases != actual.cases:
        cause = f"has {counted(expected.cases, 'case')}, and the other sweep {actual.cases:,}"
        raise LanderError(cause, path, "Compare sweeps of the same cases.")
    names, others = (_compared_columns(sweep, tolerance) for sweep in (expected, actual))
    lacking = [name for name in names if name not in actual.columns]
    skipped = [name for name in lacking if name.startswith("against_")]
    fields: dict[Place, Change] = {}
    counts: Counter[str] = Counter()
    flips: Counter[tuple[str, str]] = Counter()
    turns: Counter[tuple[str | None, bool | None, bool | None]] = Counter()
    first, largest = None, 0.0
    rules = [r.name for s in (expected, actual) for r in rules_of(s.mission) if r.key != SCORE]
    rules += [name for s in (expected, actual) for name in enforced_limits(s.mission)]
    for ours, theirs in zip(expected.batches(), actual.batches(), strict=True):
        changed, beyond = np.zeros((2, len(ours)), bool)
        for name in (name for name in names if name not in lacking):
            a, b = _values(ours[name]), _values(theirs[name])
            differs, far = _differences(a, b, *_bounds(tolerance, name))
            if name.removeprefix("against_") == RECORD:
                far = np.zeros(len(a), bool)
                for row in np.flatnonzero(differs).tolist():
                    for change in _record_changes(a[row], b[row], tolerance):
                        far[row] = True
                        fields.setdefault(change[0], change)
                changed, beyond = changed | differs, beyond | far
                continue
            changed, beyond = changed | differs, beyond | far
            if differs.any():
                errors = np.abs(b[differs] - a[differs]) if a.dtype == b.dtype == float else np.nan
                largest = np.max(errors, initial=largest)
            if far.any() and (first is None or counts["rows"] + far.argmax() < first.case):
                row = int(far.argmax())
                values = ours[name][row].as_py(), theirs[name][row].as_py()
                first = CaseDivergence(counts["rows"] + row, name, *values)
        before, after = _values(ours["outcome"]), _values(theirs["outcome"])
        was, now = _values(ours["passed"]), _values(theirs["passed"])
        flipped, turned = before != after, (before == after) & (was != now)  # a rule has turned
        turns.update((None, not each, bool(each)) for each in now[turned])
        reasons = _values(ours["reasons"]), _values(theirs["reasons"])
        # A case that fails either way may do so under other rules.
        for row in np.flatnonzero((reasons[0] != reasons[1]) & ~flipped & ~turned).tolist():
            if turn := _turned_rule(rules, reasons[0][row], reasons[1][row]):
                turns[turn], turned[row] = turns[turn] + 1, True
        flips.update(zip(map(str, before[flipped]), map(str, after[flipped]), strict=True))
        counts.update(rows=len(ours), changed=int(changed.sum()))
        counts.update(drifted=int((beyond & ~flipped & ~turned).sum()))
        for side, batch, outcomes in ("stored", ours, before), ("today", theirs, after):
            counts[f"{side} valid"] += int((outcomes != INVALID).sum())
            counts[f"{side} passed"] += int((_values(batch["passed"]) == 1).sum())

    old, new = (
        counts[f"{side} passed"] / valid if (valid := counts[f"{side} valid"]) else None
        for side in ("stored", "today")
    )
    error = float(largest) if np.isfinite(largest) else None
    found: list[Difference] = [
        CasesCompared(expected.cases, old, new, counts["changed"], counts["drifted"], first, error),
        *(CasesTurned(*turn, count) for turn, count in turns.items()),
        *(CasesFlipped(*flip, count) for flip, count in flips.items()),
        *(ColumnChanged(name, gone=True) for name in lacking if name not in skipped),
        *(ColumnChanged(name, gone=False) for name in others if name not in (*names, RECORD)),
    ]
    then, now = ({"mission": judgement_of(s.mission, limits=True)} for s in (expected, actual))
    judged = (each for each in changed_fields(then, now) if each[0][1] not in tolerance.ignored)
    # What sums up a column says little beside a value that differs.
    telling = [each for each in fields.values() if each[0][-1] not in _OF_VALUES or first is None]
    found += as_differences(chain(judged, telling))
    doubts: dict[Doubt, bool] = {
        "against": bool(skipped),
        "records": RECORD in others and RECORD not in names,
        "invalid": not (counts["stored valid"] or counts["today valid"]),
    }
    found += [Unchecked(why) for why, applies in doubts.items() if applies]
    return Comparison(
        path, tuple(found), Record(expected.mission.name), Record(actual.mission.name)
    )


def _compared_columns(sweep: StoredSweep, tolerance: Tolerance) -> list[str]:
    return [
        name
        for name in sweep.columns
        if {name, _short(name), "against" * name.startswith("against_")}.isdisjoint(
            tolerance.ignored
        )
    ]


def _record_changes(before: str, after: str, tolerance: Tolerance) -> Iterator[Change]:
    """Compare what an engine said of a case. A digest cannot tell whether a column is close."""
    old, new = _parsed(before), _parsed(after)
    for place, a, b in changed_fields(old, new):
        match place:
            case ("columns" | "controls", name, *_) if name in tolerance.ignored:
                pass
            case ("columns", name, *_) if _is_of_ignored_entities(name, old, tolerance):
                pass
            case ("columns", name, _) if a is None or b is None:
                sides = [
                    "stored" if name in side.get("columns", ()) else None for side in (old, new)
                ]
                yield (place[:2], sides[0], sides[1]) if None in sides else (place, a, b)
            case ("columns", name, "digest") if (
                any(tolerance.bounds(name)) and a and old["columns"][name].get("type") == "float64"
            ):
                pass
            case ("columns", name, "end" | "least" | "greatest") if is_close(tolerance, name, a, b):
                pass
            case ("columns", name, "mean") if _mean_is_close(
                old["columns"][name], b, *tolerance.bounds(name)
            ):
                pass
            case ("events" as part, *_) | ("engine", part, *_) if part in tolerance.ignored:
                pass
            case _:
                yield place, a, b


def _is_of_ignored_entities(name: str, record: dict[str, Any], tolerance: Tolerance) -> bool:
    """A column may have a dot in its name too, but only a column has a type."""
    ignored = name.partition(".")[0] in tolerance.ignored
    return ignored and "type" not in record["columns"].get(name, ())


def _mean_is_close(column: Any, mean: Any, atol: float, rtol: float) -> bool:
    with suppress(TypeError, KeyError):
        size = max(abs(column["least"]), abs(column["greatest"]))
        return bool(abs(mean - column["mean"]) <= atol + (rtol + _ROUNDING) * size)
    return False


def _parsed(record: Any) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(record))
    return {RECORD: record}


def _turned_rule(
    rules: Sequence[str], before: str, after: str
) -> tuple[str, bool | None, bool | None] | None:
    """Return the first rule on which two cases' reasons differ, and whether it holds in each."""
    sides = before.split(", "), after.split(", ")
    for name in rules:
        held, holds = (None if name + NOT_JUDGED in side else name not in side for side in sides)
        if held != holds:
            return name, held, holds
    return None


def _short(name: str) -> str:
    return next((name.removeprefix(p) for p in _PREFIXES if name.startswith(p)), name)


def _bounds(tolerance: Tolerance, name: str) -> tuple[float, float]:
    return tolerance.bounds(name if name in {*tolerance.atol, *tolerance.rtol} else _short(name))


def _values(cells: pa.Array) -> Any:
    return cells.to_numpy(zero_copy_only=False)


def _differences(a: Any, b: Any, atol: float, rtol: float) -> tuple[Any, Any]:
    """Return the cases whose values differ, and those that differ beyond the tolerance."""
    if a.dtype != np.float64 or b.dtype != np.float64:
        return (a != b,) * 2
    differs = ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
    with np.errstate(invalid="ignore"):  # infinity less infinity
        return differs, differs & ~(np.abs(b - a) <= atol + rtol * np.abs(a))
