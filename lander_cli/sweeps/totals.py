"""Sums up a sweep block by block, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.model.schema import concatenate
from lander_cli.numerics.jit import Floats
from lander_cli.numerics.random import stream, uniform
from lander_cli.sweeps.blocks import ENGINE_FAULT, Block
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.results import Against, Band, FailureDriver
from lander_cli.sweeps.statistics import paired_interval

_SAMPLE = 100_000
_PERCENTILES = (1, 5, 25, 50, 75, 95, 99)
_BANDS = 10
_NAMED_INVALID, _MOST_ENDINGS = 5, 100


class Totals:
    def __init__(
        self, cases: Cases, total: int, outcomes: Sequence[str], spreads: Sequence[str], worst: int
    ) -> None:
        self._outcomes, self._spreads, self._keep = outcomes, spreads, worst
        self._sharing = cases.sharing
        self._sampled = _SAMPLE / total
        # Cases from all over the sweep, so that a grid's bands span all of it.
        probes = (uniform(stream(0, "bands"), 0, np.arange(4000)) * total).astype(np.int64)
        self._bands = {key: _Bands(values) for key, values in cases.draw(probes).items()}
        self._sample: list[Block] = []
        self._extremes: dict[str, tuple[float, float]] = {}
        self._against: Counter[str] = Counter()
        self._pairs: Counter[str] = Counter()
        self.steps = self.passed = 0
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.invalid: Counter[str] = Counter()
        self.first_invalid: dict[str, list[int]] = {}
        self.first_cases: dict[str, int] = {}
        self.worst: Block = {}
        self.best: Block = {}

    def add(self, block: Block) -> None:
        valid = block["outcome"] < len(self._outcomes)
        for index in np.flatnonzero(~valid).tolist():
            key = block["reasons"][index]
            self.invalid[key] += 1
            if self.invalid[key] <= _NAMED_INVALID:
                self.first_invalid.setdefault(key, []).append(int(block["case"][index]))
        if "against_outcome" in block:
            self._pair(block, valid)
        own = {name: values for name, values in block.items() if not name.startswith("against_")}
        self._add_valid(own if valid.all() else _rows(own, valid))

    def percentiles(self) -> dict[str, dict[str, float]]:
        """Return the percentiles.

        They come from a sample above 100,000 cases, but the extremes are exact.
        """
        found, sample = {}, self.sample()
        for name, (low, high) in self._extremes.items():
            known = sample[name][~np.isnan(sample[name])]
            middle = np.percentile(known if len(known) else [low, high], _PERCENTILES).tolist()
            names = [f"p{percentile}" for percentile in _PERCENTILES]
            found[name] = {"min": low, **dict(zip(names, middle, strict=True)), "max": high}
        return found

    def sample(self) -> Block:
        self._sample = [concatenate(self._sample)]
        return self._sample[0]

    def drivers(self) -> tuple[FailureDriver, ...]:
        if self.passed in (0, self.counts.total()):
            return ()
        drivers = (bands.driver(key) for key, bands in self._bands.items())
        return tuple(sorted(drivers, key=lambda driver: -driver.explains))

    def against(self) -> Against:
        pairs, gained, lost = self._pairs["all"], self._pairs["gained"], self._pairs["lost"]
        outcomes = {name: self._against[name] for name in self._outcomes}
        if not pairs:
            return Against(outcomes, 0, None, 0, 0, None, None, self._pairs["faults"])
        rate = self._pairs["passed"] / pairs
        interval = paired_interval(*(count / self._sharing for count in (gained, lost, pairs)))
        return Against(
            outcomes,
            pairs,
            rate,
            gained,
            lost,
            (gained - lost) / pairs,
            interval,
            self._pairs["faults"],
        )

    def _add_valid(self, block: Block) -> None:
        passed = block["passed"]
        self.steps += int(block["steps"].sum())
        self.passed += int(passed.sum())
        self.counts += self._counted(block["outcome"])
        for code, name in enumerate(self._outcomes):
            if self.counts[name] and name not in self.first_cases:
                self.first_cases[name] = int(block["case"][(block["outcome"] == code).argmax()])
        for listed, count in Counter(block["reasons"][block["reasons"] != ""].tolist()).items():
            self.reasons.update(dict.fromkeys(listed.split(", "), count))
            if listed not in self.first_cases and len(self.first_cases) < _MOST_ENDINGS:
                self.first_cases[listed] = int(block["case"][(block["reasons"] == listed).argmax()])
        for key, bands in self._bands.items():
            bands.add(block[key], ~passed)
        for name, values in block.items():
            if values.dtype == bool and name != "passed":
                self.flags[name] += int(values.sum())
            elif (name.startswith("margin_") or name in self._spreads) and not np.isnan(
                values
            ).all():
                low, high = self._extremes.get(name, (np.inf, -np.inf))
                low, high = min(low, float(np.nanmin(values))), max(high, float(np.nanmax(values)))
                self._extremes[name] = low, high

        sampled = uniform(stream(0, "sample"), 0, block["case"]) < self._sampled
        self._sample.append({k: v[sampled] for k, v in block.items() if v.dtype != object})
        both = concatenate([self.worst, _worst(block, self._keep)]) if self.worst else block
        self.worst = _worst(both, self._keep)
        both = concatenate([self.best, _best(block, self._keep)]) if self.best else block
        self.best = _best(both, self._keep)

    def _pair(self, block: Block, valid: NDArray[np.bool_]) -> None:
        faults = (block["against_outcome"] >= len(self._outcomes)) & (
            block["against_reasons"] == ENGINE_FAULT
        )
        self._pairs["faults"] += int(faults.sum())
        valid = valid & (block["against_outcome"] < len(self._outcomes))
        ours, theirs = block["passed"][valid], block["against_passed"][valid]
        self.steps += int(block["against_steps"].sum())
        self._against += self._counted(block["against_outcome"][valid])
        tallies = {"passed": theirs, "gained": theirs & ~ours, "lost": ours & ~theirs, "all": valid}
        self._pairs.update({name: int(cases.sum()) for name, cases in tallies.items()})

    def _counted(self, outcomes: NDArray[Any]) -> Counter[str]:
        return Counter(dict(zip(self._outcomes, np.bincount(outcomes).tolist(), strict=False)))


class _Bands:
    """Failures by band of one setting: each value if it has few, else tenths of its draws."""

    def __init__(self, probes: Floats) -> None:
        values = np.unique(probes)
        self._edges = values[1:]
        if len(values) > 2 * _BANDS:
            self._edges = np.sort(probes)[np.arange(1, _BANDS) * len(probes) // _BANDS]
        size = len(self._edges) + 1
        self._cases, self._failures = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self._low, self._high = np.full(size, np.inf), np.full(size, -np.inf)

    def add(self, values: Floats, failed: NDArray[np.bool_]) -> None:
        band = np.searchsorted(self._edges, values, side="right")
        self._cases += np.bincount(band, minlength=len(self._cases))
        self._failures += np.bincount(band[failed], minlength=len(self._cases))
        np.minimum.at(self._low, band, values)
        np.maximum.at(self._high, band, values)

    def driver(self, key: str) -> FailureDriver:
        used = self._cases > 0
        cases, rates = self._cases[used], self._failures[used] / self._cases[used]
        total, overall = int(cases.sum()), self._failures.sum() / cases.sum()
        between = float((cases * (rates - overall) ** 2).sum() / (overall * (1.0 - overall)))
        # By chance alone, each band after the first adds about 1 to that sum.
        explains = max(between - (len(cases) - 1), 0.0) / max(total - (len(cases) - 1), 1)
        columns = (self._low[used], self._high[used], cases, rates)
        return FailureDriver(
            key,
            explains,
            tuple(Band(*band) for band in zip(*(c.tolist() for c in columns), strict=True)),
        )


def _rows(block: Block, chosen: NDArray[Any]) -> Block:
    return {name: values[chosen] for name, values in block.items()}


def _best(block: Block, count: int) -> Block:
    """Return the best cases that passed: by their score if there is one, or else by most slack."""
    merit = np.nan_to_num(block.get("score", block["slack"]), nan=-np.inf)
    passed = np.flatnonzero(block["passed"])
    if len(passed) > count > 0:  # spare sorting the rest
        passed = passed[merit[passed] >= np.partition(merit[passed], -count)[-count]]
    return _rows(block, passed[np.lexsort((block["case"][passed], -merit[passed]))[:count]])


def _worst(block: Block, count: int) -> Block:
    """Return the worst cases: failures before passes, then by least slack, then by number."""
    return _rows(block, np.lexsort((block["case"], block["slack"], block["passed"]))[:count])
