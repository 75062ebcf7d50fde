"""`--keep-corpus`: a few of a sweep's cases, which between them exercise all that it did."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lander_cli.backends.engines.program import EngineError
from lander_cli.errors import InvalidMission, LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.coverage import goals_of
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.model.verdict import Check, RuleCheck
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.corpus_files import store_case
from lander_cli.sweeps.results import Kept, Sweep

_MOST_TRIED, _AT_RANDOM = 150, 20  # cases that are flown again in full
_NEAR = 0.01  # a margin within this share of its limit is just to one side of it
_STARTS, _HALVINGS = 3, 16

Values = Mapping[str, float]


class _Case(NamedTuple):
    """What is kept of a flight while choosing."""

    name: str
    settings: Values
    goals: frozenset[str]
    checks: Mapping[str, Check]
    rows: int


def store_corpus(cases: Cases, sweep: Sweep, folder: PathLike) -> tuple[Kept, ...]:
    """Store the fewest cases that add what the flights already in the folder lack."""
    with suppress_warnings():
        search = _Search(cases)
        tried = [search.flown(f"case-{n}", cases.settings(n)) for n in _promising(sweep)]
        candidates = [case for case in tried if case]
        have = _present(Path(folder), cases)
        chosen = [case for pair in search.pairs(candidates, have) for case in pair]
        kept: list[Kept] = []
        while True:
            if chosen:
                case = chosen.pop(0)
            else:  # the most that is new, in the fewest rows
                best = max(candidates, key=lambda c: (len(c.goals - have), -c.rows), default=None)
                if best is None or best.goals <= have:
                    return tuple(kept)
                case = best
            adds = tuple(sorted(case.goals - have))
            have |= case.goals
            path = store_case(cases, case.settings, Path(folder, case.name), adds)
            kept.append(Kept(str(path), case.settings, adds))


def _promising(sweep: Sweep) -> list[int]:
    """Return a case of each ending, those nearest to each limit, and each column's extremes."""
    if not (sample := sweep.sample) or not len(sample["case"]):
        return []
    rows: list[Any] = []
    for name, values in sample.items():
        if values.dtype == np.float64 and not np.isnan(values).all():
            rows += [np.nanargmin(values), np.nanargmax(values)]
            for side in (1.0, -1.0) if name.startswith("margin_") else ():
                rows.append(np.where(side * values > 0.0, side * values, np.inf).argmin())
    rows += range(0, len(sample["case"]), 1 + len(sample["case"]) // _AT_RANDOM)
    numbers = [*sweep.first_cases.values(), *sample["case"][rows].tolist()]
    return list(dict.fromkeys(numbers))[:_MOST_TRIED]


def _present(folder: Path, cases: Cases) -> set[str]:
    """Return what the flights of this kind and simulator in the folder exercise."""
    have: set[str] = set()
    for_engine = cases.template().for_engine
    for path in folder.rglob("*.parquet"):
        with suppress(LanderError):  # such as a sweep's table
            flight = load(path)
            ours = isinstance(flight.mission, cases.recipe.kind.settings)
            if ours and flight.mission.for_engine == for_engine:
                have |= _exercised(flight)
    return have


def _exercised(flight: Flight) -> frozenset[str]:
    near = (_closely(check.name, check.passed) for check in flight.checks if _is_near(check))
    return frozenset((*(goal.name for goal in goals_of(flight) if goal.met), *near))


def _closely(limit: str, passed: bool | None) -> str:
    return f"limit {limit} just {'met' if passed else 'broken'}"


def _is_near(check: Check) -> bool:
    size = 0.0 if isinstance(check, RuleCheck) else abs(check.limit)  # a rule's limit is its text
    return check.margin is not None and abs(check.margin) <= _NEAR * (size or 1.0)


@dataclass(frozen=True)
class _Search:
    cases: Cases

    def flown(self, name: str, settings: Values) -> _Case | None:
        try:
            flight = self.cases.simulate(self.cases.mission(settings))
        except (InvalidMission, EngineError):
            return None
        checks = {check.name: check for check in flight.checks if check.margin is not None}
        return _Case(name, settings, _exercised(flight), checks, len(flight))

    def pairs(self, candidates: list[_Case], have: set[str]) -> Iterator[tuple[_Case, _Case]]:
        """Yield two cases close to either side of each limit that has cases on both."""
        for limit in dict.fromkeys(name for case in candidates for name in case.checks):
            if {_closely(limit, True), _closely(limit, False)} <= have:
                continue
            judged = [case for case in candidates if limit in case.checks]
            # A case that breaks nothing else shows best what the limit does.
            judged.sort(key=lambda case: (_broken(case), _distance(case, limit)))
            met, broken = (
                [c for c in judged if c.checks[limit].passed is s] for s in (True, False)
            )
            for inside, outside in list(zip(met * _STARTS, broken * _STARTS, strict=False))[
                :_STARTS
            ]:
                if pair := self._narrowed(limit, inside, outside):
                    yield pair
                    break

    def _narrowed(self, limit: str, inside: _Case, outside: _Case) -> tuple[_Case, _Case] | None:
        """Halve the distance between two cases' settings until both are near the limit."""
        # Whole numbers, such as a seed, have no values in between. Both ends then share them.
        whole = {key: value for key, value in outside.settings.items() if isinstance(value, int)}
        ends = {True: inside, False: outside}
        trial = {**inside.settings, **whole} if whole else None
        for _ in range(_HALVINGS):
            if all(_is_near(case.checks[limit]) for case in ends.values()):
                met, broken = (f"{limit}-{side}" for side in ("met", "broken"))
                return ends[True]._replace(name=met), ends[False]._replace(name=broken)
            a, b = (case.settings for case in ends.values())
            case = self.flown("", trial or {key: (a[key] + b[key]) / 2.0 for key in a} | whole)
            if (
                case is None
                or limit not in case.checks
                or (trial and not case.checks[limit].passed)
            ):
                return None
            ends[bool(case.checks[limit].passed)], trial = case, None
        return None


def _broken(case: _Case) -> int:
    return sum(not check.passed for check in case.checks.values())


def _distance(case: _Case, limit: str) -> float:
    return abs(case.checks[limit].margin or 0.0)
