"""Measures the law that a pool's old flights follow, and then how its new flights depart from it.

Each new step is held against the old flight's step at the same frame. Whatever the law misses in
both, such as a program's own forces or seeded noise, then cancels while the flights stay close.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lander_cli.analysis.causes.law import LONGEST_LAG, Parameter
from lander_cli.analysis.causes.noisy import (
    adopt_scatter,
    average_law,
    noisy_problem,
    significant_changes,
)
from lander_cli.analysis.causes.partial import partial_changes
from lander_cli.analysis.causes.pool import Lag, Pool
from lander_cli.analysis.causes.search import (
    Amounts,
    LawFit,
    Problem,
    fits_by_size,
    prune,
    refine,
    rivals,
    search,
)

_MOST_CHANGES, _MOST_IN_BASELINE = 5, 10
# A law's misfit is not random, and so can favour one fit over another by this share of the cost.
_SYSTEMATIC = 0.15
DESCRIBED = 0.7  # a law that holds in this share of the old steps is taken to be their law
_LAGS = [
    Lag(),
    *(lag for n in range(1, LONGEST_LAG + 1) for lag in (Lag(n, n), Lag(n, 0), Lag(0, n))),
]


class Hypothesis(NamedTuple):
    amounts: Amounts
    lag: Lag = Lag()


@dataclass(frozen=True)
class Account:
    baseline: Hypothesis  # the old law, as changes to the one that the missions state
    problem: Problem  # the new steps, whose base is the old law
    amounts: Amounts
    complete: bool  # whether the amounts account for every step that was used
    statistical: bool = False  # whether they do so only on average
    alternatives: tuple[LawFit, ...] = ()  # sets of other terms that fit as well


def account_for(pool: Pool, earlier: Sequence[Account], repeat: Account | None) -> Account:
    """Fit a pool, trying first what `earlier` pools showed.

    `repeat` is the account of the last pool of this same kind. What its searches did not find is
    not sought again, which keeps the cost of a large corpus small.
    """
    baseline = repeat.baseline if repeat else baseline_of(pool)
    old = Problem(pool.before, pool.before.nominal, baseline.lag, 0.0, pool.bounds()[-1], pool.free)
    misfit = old.residual(baseline.amounts) * old.bound
    described = pool.free & (abs(misfit) <= old.bound).all(axis=0)
    base = replace(old, base=pool.after.nominal).values(baseline.amounts)
    new = Problem(pool.after, base, baseline.lag, misfit, old.bound, described)
    if described.sum() < DESCRIBED * pool.free.sum():
        adopt_scatter(pool, old, baseline.amounts)
        new = replace(new, target=old.residual(baseline.amounts) * old.bound)
        return _statistical(baseline, noisy_problem(pool, new), _SYSTEMATIC)

    problems = [replace(new, bound=bound) for bound in pool.bounds()]
    for problem in problems:
        for hint in (account for account in earlier if account.complete):
            lagged = replace(problem, lag=hint.problem.lag)
            amounts = {c: a for c, a in hint.amounts.items() if c in problem.changes}
            fit = lagged.fit(amounts)
            if fit.holds or (hint is not repeat and (fit := refine(lagged, amounts)).holds):
                if hint is repeat:
                    return replace(hint, problem=lagged)
                if not hint.alternatives and not hint.statistical:
                    return Account(baseline, lagged, prune(lagged, fit).amounts, True)
    if repeat and not repeat.complete:
        return Account(baseline, new, repeat.amounts, False)
    for problem in problems:
        for lagged in _likely_lags(problem):
            if found := search(lagged, _MOST_CHANGES):
                if problem is not problems[0] and pool.is_printed:
                    finer = _statistical(baseline, replace(lagged, used=described & pool.typical))
                    if finer.complete and len(finer.amounts) > len(found.amounts):
                        return finer
                return _chosen(baseline, lagged, [f for f in rivals(lagged, found) if f.holds])
    return Account(baseline, new, partial_changes(new), False)


def _statistical(baseline: Hypothesis, problem: Problem, margin: float = 0.0) -> Account:
    fits = significant_changes(problem, margin)
    account = _chosen(baseline, problem, fits) if fits else Account(baseline, problem, {}, False)
    return replace(account, statistical=True)


def _chosen(baseline: Hypothesis, problem: Problem, fits: list[LawFit]) -> Account:
    """Choose among fits that are equally good. A decoy must do better than the terms to count."""
    if not (fits := [fit for fit in fits if _is_possible(problem, fit)]):
        return Account(baseline, problem, {}, False)
    best, *others = [fit for fit in fits if not fit.has_decoy] or fits
    alternatives = tuple(other for other in others if other.terms != best.terms)
    return Account(baseline, problem, best.amounts, True, alternatives=alternatives)


def _is_possible(problem: Problem, fit: LawFit) -> bool:
    """Whether each share is near 0 or 1, or between. Far outside, it only imitates some term."""
    values = problem.values(fit.amounts)
    return all((abs(values[p.name] - 0.5) < 1.0).all() for p in fit.parameters if _is_share(p))


def _is_share(parameter: Parameter) -> bool:
    return parameter.role == "form" or parameter.name == "integrator"


def baseline_of(pool: Pool) -> Hypothesis:
    """Return how the old flights depart from their missions, as an engine's may."""
    stated = Problem(pool.before, pool.before.nominal, Lag(), 0.0, pool.bounds()[-1], pool.free)
    if _share_held(stated, {}) >= DESCRIBED:
        return Hypothesis({})
    for problem in _likely_lags(stated):
        if fit := search(problem, _MOST_IN_BASELINE):
            return Hypothesis(fit.amounts, problem.lag)
    # No law holds throughout. Leave out the steps that are farthest from the best, and try again.
    problem, amounts = stated, _worthwhile(stated)
    for _ in range(3):
        sizes = abs(problem.residual(amounts)).max(axis=0)
        trimmed = replace(problem, used=pool.free & (sizes <= np.quantile(sizes[pool.free], 0.75)))
        if _share_held(problem, closer := _worthwhile(trimmed)) >= DESCRIBED:
            return Hypothesis(closer, problem.lag)
        amounts = closer
    return Hypothesis(average_law(replace(problem, used=pool.free & pool.typical)))


def _worthwhile(problem: Problem) -> Amounts:
    """Return the last fit that was clearly better than the one before."""
    fits = fits_by_size(problem, _MOST_IN_BASELINE)
    best = next(fits)
    for fit in fits:
        if best.holds or fit.cost > 0.95 * best.cost:
            break
        best = fit
    return best.amounts


def _share_held(problem: Problem, amounts: Amounts) -> float:
    held = abs(problem.residual(amounts)).max(axis=0)[problem.used] <= 1.0
    return float(held.mean()) if len(held) else 1.0


def _likely_lags(problem: Problem) -> Iterator[Problem]:
    """Yield the problem, and then the same with another lag if that suits it better."""
    yield problem
    lagged = [problem, *(replace(problem, lag=lag) for lag in _LAGS if lag != problem.lag)]
    best = min(lagged, key=lambda each: np.sqrt(abs(each.fit({}).residual)).sum())
    if best is not problem:
        yield best
