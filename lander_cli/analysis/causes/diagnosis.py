"""Gathers the clues of a run into its causes, a batch at a time, so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lander_cli.analysis.causes.account import DESCRIBED, Account, account_for
from lander_cli.analysis.causes.attribution import Attribution
from lander_cli.analysis.causes.cause import (
    COLUMN,
    FIRST,
    ROUNDING,
    UNEXPLAINED,
    Cause,
    merge_causes,
)
from lander_cli.analysis.causes.clues import Clue
from lander_cli.analysis.causes.law import Law
from lander_cli.analysis.causes.pool import Lag, Pool
from lander_cli.analysis.causes.sample import Sample
from lander_cli.analysis.causes.what_if import WhatIf
from lander_cli.comparison.comparison import Comparison

_BATCH = 64
MOST_TRIED = 100  # flights with several causes that are flown again with each alone


class _Pending(NamedTuple):
    place: int
    clue: Clue
    sample: Sample


class Diagnosis:
    def __init__(self, compared: list[Comparison]) -> None:
        """`compared` holds the comparisons so far, which have no clues, and gains the rest."""
        self.compared = compared
        self.names: list[tuple[str, ...]] = [()] * len(compared)  # of each one's causes
        self._waiting: defaultdict[Law, list[_Pending]] = defaultdict(list)
        self._accounts: dict[tuple[Law, bool], Account] = {}
        self._causes: tuple[Cause, ...] = ()
        self._recent: list[Cause] = []

    def add(self, comparison: Comparison, clue: Clue | None) -> None:
        place = len(self.compared)
        self.compared.append(comparison)
        self.names.append(())
        if clue and clue.sample:
            waiting = self._waiting[law := clue.sample.law]
            waiting.append(_Pending(place, clue, clue.sample))
            if len(waiting) == _BATCH:
                self._fit(self._waiting.pop(law))
        elif clue:
            self._record(place, [*clue.certain, *filter(None, [clue.otherwise])])

    def finish(self, what_if: WhatIf | None) -> tuple[Cause, ...]:
        # The largest group goes first, since what it shows can settle a doubt in a smaller one.
        for waiting in sorted(self._waiting.values(), key=len, reverse=True):
            self._fit(waiting)
        causes = {cause.name: cause for cause in merge_causes([*self._causes, *self._recent])}
        flips: dict[str, list[str]] = {name: [] for name in causes}
        untried, tries = dict.fromkeys(causes, 0), MOST_TRIED if what_if else 0
        for place, comparison in sorted(
            enumerate(self.compared), key=lambda each: not each[1].flipped
        ):
            names = [name for name in self.names[place] if name != ROUNDING] or self.names[place]
            alone: Mapping[str, bool] = dict.fromkeys(
                names if len(names) == 1 else (), comparison.flipped
            )
            if any(causes[name].term == FIRST for name in names):
                alone = {}  # it cannot be flown alone
            elif len(names) > 1 and what_if and tries:
                alone, tries = (
                    what_if(place, comparison, [causes[name] for name in names]),
                    tries - 1,
                )
            for name in names:
                untried[name] += name not in alone
                flips[name] += [comparison.path] * alone.get(name, False)
        return merge_causes(
            replace(cause, flips=tuple(flips[name]), untried=untried[name])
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
                for index, (place, clue, _) in enumerate(group):
                    found = [cause for cause, flights in shown if flights[index]]
                    self._record(place, _verdict_on(clue, found, rounded[index]))

    def _record(self, place: int, causes: list[Cause]) -> None:
        named = {cause.name: cause for cause in reversed(causes)}
        self.names[place] = tuple(sorted(named))
        self._recent += named.values()
        if len(self._recent) >= _BATCH:
            self._causes, self._recent = merge_causes([*self._causes, *self._recent]), []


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


def _verdict_on(clue: Clue, found: list[Cause], rounded: bool) -> list[Cause]:
    """Return one flight's causes, given those of its pool that it shows."""
    if clue.sample and clue.changed_keys:
        # What no term fits, or what is the term of a changed key, may be that key's doing.
        theirs = {p.name for p in clue.sample.law.parameters if p.key in clue.changed_keys}
        sure = [c for c in found if c.exact and c.term not in (UNEXPLAINED, *theirs)]
        checked = sure == found and bool(found or rounded)
        return [*(replace(cause, exact=checked) for cause in clue.certain), *(sure * checked)]
    if (
        clue.otherwise
        and clue.otherwise.term == COLUMN
        and [c.term for c in found] == [UNEXPLAINED]
    ):
        found = [replace(clue.otherwise, where=found[0].where)]
    if not found:
        found = [*clue.if_rounded] if rounded else [*filter(None, [clue.otherwise])]
    return [*clue.certain, *(found if clue.whole else (replace(c, exact=False) for c in found))]
