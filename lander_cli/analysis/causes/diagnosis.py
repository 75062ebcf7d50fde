"""Gathers the clues of a run into its causes, a batch at a time, so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lander_cli.analysis.causes.account import DESCRIBED, Account, account_for
from lander_cli.analysis.causes.attribution import Attribution, Shown
from lander_cli.analysis.causes.cause import (
    COLUMN,
    MOTION,
    ROUNDING,
    SETTING,
    UNEXPLAINED,
    Cause,
    merge_causes,
    united,
)
from lander_cli.analysis.causes.clues import MOST_ROWS, Clue
from lander_cli.analysis.causes.law import Law
from lander_cli.analysis.causes.pool import Lag, Pool
from lander_cli.analysis.causes.sample import Sample, every_step
from lander_cli.analysis.causes.what_if import WhatIf
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import CauseValues

_BATCH = 64
MOST_TRIED = 100  # flights that are flown again with each cause alone


class _Pending(NamedTuple):
    place: int
    clue: Clue
    sample: Sample


class Diagnosis:
    def __init__(self, compared: list[Comparison]) -> None:
        """`compared` holds the comparisons so far, which have no clues, and gains the rest."""
        self.compared = compared
        self.names: list[tuple[str, ...]] = [()] * len(compared)  # of each one's causes
        self._untested: dict[int, tuple[str, ...]] = {}  # in each flight that has causes
        self._waiting: defaultdict[Law, list[_Pending]] = defaultdict(list)
        self._accounts: dict[tuple[Law, bool], Account] = {}
        self._causes: tuple[Cause, ...] = ()
        self._recent: list[Cause] = []
        self._rows = 0  # of the flights that were kept whole

    def add(self, comparison: Comparison, clue: Clue | None) -> None:
        place = len(self.compared)
        self.compared.append(comparison)
        self.names.append(())
        if clue and (sample := clue.sample):
            self._rows += len(clue.flight) if clue.flight else 0
            if self._rows > MOST_ROWS:
                clue = replace(clue, flight=None)
            (waiting := self._waiting[sample.law]).append(_Pending(place, clue, sample))
            if len(waiting) == _BATCH:
                self._fit(self._waiting.pop(sample.law))
        elif clue:
            causes = [*clue.known, *clue.certain, *filter(None, [clue.otherwise])]
            self._record(place, causes, (MOTION,) * bool(clue.beyond_law), clue.suspects)

    def finish(self, what_if: WhatIf | None) -> tuple[Cause, ...]:
        # The largest group goes first, since what it shows can settle a doubt in a smaller one.
        for waiting in sorted(self._waiting.values(), key=len, reverse=True):
            self._fit(waiting)
        causes = {cause.name: cause for cause in merge_causes([*self._causes, *self._recent])}
        flips: dict[str, list[str]] = {name: [] for name in causes}
        untested: dict[str, set[str]] = {name: set() for name in causes}
        untried, tries = dict.fromkeys(causes, 0), MOST_TRIED
        for place in sorted(self._untested, key=lambda at: (not self.compared[at].flipped, at)):
            comparison, doubts = self.compared[place], self._untested[place]
            names = [name for name in self.names[place] if name != ROUNDING] or self.names[place]
            alone: Mapping[str, bool] = {}
            if len(names) == 1 and not doubts:  # the new flight is the one with only that change
                alone = {names[0]: comparison.flipped}
            elif what_if and tries:
                alone, reproduced = what_if(place, comparison, [causes[name] for name in names])
                doubts = tuple(part for part in doubts if part == MOTION or not reproduced)
                tries -= 1
            for name in names:
                untested[name].update(doubts)
                untried[name] += name not in alone
                flips[name] += [comparison.path] * alone.get(name, False)
        return merge_causes(
            replace(
                cause,
                flips=tuple(flips[name]),
                untried=untried[name],
                untested=united(untested[name]),
            )
            for name, cause in causes.items()
        )

    def _fit(self, waiting: list[_Pending]) -> None:
        with np.errstate(all="ignore"):  # a trial far from the truth may overflow
            for stated, group, pool in _pools(waiting):
                repeat = self._accounts.get(key := (pool.law, stated))
                account = account_for(pool, list(self._accounts.values()), repeat)
                self._accounts[key] = account
                paths = [self.compared[pending.place].path for pending in group]
                attribution = Attribution(pool, account, paths)
                shown, rounded = list(attribution.causes()), attribution.only_rounded()
                for index, pending in enumerate(group):
                    found = [_in_flight(each, index) for each in shown if each.flights[index]]
                    self._conclude(pending, attribution, found, rounded[index])

    def _conclude(
        self, pending: _Pending, attribution: Attribution, found: list["_Found"], rounded: bool
    ) -> None:
        """Record one flight's causes, given those of its pool that it shows."""
        place, clue, sample = pending
        terms = {each.cause.term for each in found}
        measured = {parameter.key for parameter in sample.law.parameters if parameter.name in terms}
        stated = [cause for cause in clue.stated if cause.key not in measured]
        # A term that did not move only says that an engine has ignored its mission.
        found = [
            each for each in found if each.own.after is None or each.own.before != each.own.after
        ]
        causes, suspects = [each.cause for each in found], clue.suspects
        if UNEXPLAINED in terms or not (rounded or (terms and attribution.exact)):
            stated, suspects = [], (*suspects, *(cause.name for cause in stated))
        if clue.otherwise and clue.otherwise.term == COLUMN and terms == {UNEXPLAINED}:
            causes = [replace(clue.otherwise, where=causes[0].where)]
        if not (causes or stated or clue.certain):
            located = clue.if_rounded if rounded or terms else filter(None, [clue.otherwise])
            self._record(place, [*clue.known, *located], (), suspects)
            return
        steps = every_step(sample.law, clue.flight) if clue.flight and clue.whole else None
        located_only = [cause.term for cause in causes] == [COLUMN]
        reproduced = located_only or (steps and attribution.reproduces(steps))
        causes = [cause if clue.whole else replace(cause, exact=False) for cause in causes]
        doubts = (*clue.beyond_law, *[MOTION] * (not reproduced))
        own = {each.cause.name: each.own for each in found}
        causes = [*clue.known, *clue.certain, *stated, *causes]
        self._record(place, causes, doubts, suspects, own)

    def _record(
        self,
        place: int,
        causes: list[Cause],
        doubts: Iterable[str],
        suspects: tuple[str, ...],
        own: Mapping[str, Cause] | None = None,
    ) -> None:
        named = {cause.name: cause for cause in reversed(causes)}
        self.names[place] = tuple(sorted(named))
        doubts = united(doubts, *(c.untested for c in causes), [MOTION] * (UNEXPLAINED in named))
        self._untested[place] = doubts
        if not doubts and all(c.term == SETTING or c.after is not None for c in causes):
            suspects = ()  # these give the whole record without them
        self._recent += (replace(c, suspects=suspects) if suspects else c for c in named.values())
        values = [
            CauseValues(name, cause.before, cause.after, cause.unit)
            for name, cause in (named | dict(own or {})).items()
            if name in named and (cause.before, cause.after) != (None, None)
        ]
        self.compared[place] = self.compared[place].plus(*values)
        if len(self._recent) >= _BATCH:
            self._causes, self._recent = merge_causes([*self._causes, *self._recent]), []


class _Found(NamedTuple):
    cause: Cause  # as its whole pool shows it
    own: Cause  # with one flight's values


def _in_flight(shown: Shown, index: int) -> _Found:
    if not shown.own:
        return _Found(shown.cause, shown.cause)
    own = shown.own(index)
    befores = ((own.before, 1),) * (shown.cause.before is None)
    return _Found(replace(shown.cause, befores=befores), own)


def _pools(waiting: list[_Pending]) -> Iterator[tuple[bool, list[_Pending], Pool]]:
    """Pool the old flights that follow the law which their missions state, and then the rest."""
    waiting = sorted(waiting, key=lambda pending: pending.sample.substeps)
    pool = Pool([pending.sample for pending in waiting])
    held = (abs(pool.before.misfit(pool.before.nominal, Lag())) <= pool.bounds()[-1]).all(axis=0)
    counts = (pool.each_flight(np.add, steps * 1) for steps in (held & pool.free, pool.free))
    follows = (next(counts) >= DESCRIBED * next(counts)).tolist()
    for stated in (True, False):
        if group := [p for p, flag in zip(waiting, follows, strict=True) if flag == stated]:
            whole = len(group) == len(waiting)
            yield stated, group, pool if whole else Pool([pending.sample for pending in group])
