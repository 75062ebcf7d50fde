"""Compares two sweeps' tables, case by case."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from lander_cli.comparison.comparison import Comparison, Record
from lander_cli.comparison.differences import (
    CaseDivergence,
    CasesCompared,
    CasesFlipped,
    CasesTurned,
    ColumnGone,
    Difference,
    NotCompared,
)
from lander_cli.errors import LanderError
from lander_cli.flight.tolerance import Tolerance
from lander_cli.model.schema import Column
from lander_cli.rules.mission_rules import NOT_JUDGED, SCORE, rules_of
from lander_cli.sweeps.blocks import INVALID
from lander_cli.sweeps.stored import StoredSweep
from lander_cli.text import counted

_PREFIXES = ("touchdown_", "finish_", "end_")


def column_names(sweep: StoredSweep) -> list[str]:
    """Return the names that a tolerance may use: `vy` also stands for `touchdown_vy`."""
    return [*sweep.columns, *map(_short, sweep.columns)]


def compare_sweeps(
    path: str, expected: StoredSweep, actual: StoredSweep, tolerance: Tolerance
) -> Comparison:
    tolerance.check([Column(name) for name in column_names(expected)])
    if expected.cases != actual.cases:
        cause = f"has {counted(expected.cases, 'case')}, and the other sweep {actual.cases:,}"
        raise LanderError(cause, path, "Compare sweeps of the same cases.")
    names = [n for n in expected.columns if {n, _short(n)}.isdisjoint(tolerance.ignored)]
    lacking = [name for name in names if name not in actual.columns]
    skipped = [name for name in lacking if name.startswith("against_")]
    counts: Counter[str] = Counter()
    flips: Counter[tuple[str, str]] = Counter()
    turns: Counter[tuple[str | None, bool | None, bool | None]] = Counter()
    first, largest = None, 0.0
    rules = [r.name for s in (expected, actual) for r in rules_of(s.mission) if r.key != SCORE]
    for ours, theirs in zip(expected.batches(), actual.batches(), strict=True):
        changed, beyond = np.zeros((2, len(ours)), bool)
        for name in (name for name in names if name not in lacking):
            a, b = _values(ours[name]), _values(theirs[name])
            differs, far = _differences(a, b, *_bounds(tolerance, name))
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
        *(ColumnGone(name) for name in lacking if name not in skipped),
    ]
    if skipped:
        found.append(NotCompared("against", tuple(skipped)))
    added = [name for name in actual.columns if name not in expected.columns]
    if added := [name for name in added if name == SCORE or name.removeprefix("margin_") in rules]:
        found.append(NotCompared("new", tuple(added)))
    return Comparison(
        path, tuple(found), Record(expected.mission.name), Record(actual.mission.name)
    )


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
