"""Finds the fewest changes to a law's parameters that account for a pool's steps.

A fit is accepted only if it leaves every step within a bound on rounding. A test on the mean would
not do: in float32 the error of adding a constant has the same sign for hundreds of steps, and so
looks like a change to that constant.

Sets of one, two and more changes are ranked on the law made linear about the last fit, and the
best is refined by Gauss-Newton steps on the law itself. Trying every small set, and not just adding
to the last, keeps one term from standing in for two others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.causes.law import Parameter, Steps
from lander_cli.analysis.causes.pool import Lag, PooledSide
from lander_cli.numerics.jit import Floats, Integers

_EXHAUSTIVE = 3  # every set up to this size is tried; a larger one grows from the best so far
_REFINEMENTS, _RIVALS = 6, 5
_NUDGE = 1e-6


class Change(NamedTuple):
    """A way for a parameter to change: by an offset, or in proportion to its value."""

    parameter: Parameter
    relative: bool = False


Amounts = dict[Change, float]


@dataclass(frozen=True)
class Problem:
    """Steps whose misfit should equal `target`, to within `bound`, wherever `used`."""

    track: PooledSide
    base: Steps  # the parameters' values before any change
    lag: Lag
    target: Any
    bound: Floats
    used: Any

    @cached_property
    def changes(self) -> list[Change]:
        parameters = self.track.law.parameters
        varied = (p for p in parameters if np.ptp(self.base[p.name]) > 0.0)
        return [*map(Change, parameters), *(Change(p, True) for p in varied)]

    def values(self, amounts: dict[Change, Any]) -> dict[str, Any]:
        values = dict(self.base)
        for (parameter, relative), amount in amounts.items():
            shape = self.base[parameter.name] if relative else np.ones(self.bound.shape[-1])
            values[parameter.name] = values[parameter.name] + amount * shape
        return values

    def residual(self, amounts: dict[Change, Any]) -> Floats:
        """Return what is left of each step, used or not, in units of its bound."""
        left = (self.track.misfit(self.values(amounts), self.lag) - self.target) / self.bound
        return np.nan_to_num(left, nan=1e30, posinf=1e30, neginf=-1e30)  # type: ignore[no-any-return]

    def effects(self, amounts: Amounts, changes: Sequence[Change]) -> tuple[Floats, Floats]:
        """Return the residual, and by how much a unit of each change would lower it."""
        sizes = [1.0 if c.relative else abs(self.base[c.parameter.name]).max() for c in changes]
        nudges = _NUDGE * np.array([size or 1.0 for size in sizes])
        trials = np.vstack((np.zeros(len(changes)), np.diag(nudges)))
        nudged = {c: amounts.get(c, 0.0) + trials[:, [at]] for at, c in enumerate(changes)}
        residuals = self.residual(amounts | nudged)
        return residuals[0], (residuals[0] - residuals[1:]) / nudges[:, None, None]

    def fit(self, amounts: Amounts) -> "LawFit":
        return LawFit(amounts, self.residual(amounts) * self.used)


@dataclass(frozen=True)
class LawFit:
    amounts: Amounts
    residual: Floats

    @property
    def holds(self) -> bool:
        return bool(abs(self.residual).max(initial=0.0) <= 1.0)

    @cached_property
    def cost(self) -> float:
        return float(np.square(self.residual).sum())

    @property
    def parameters(self) -> set[Parameter]:
        return {change.parameter for change in self.amounts}

    @property
    def terms(self) -> set[str]:
        return {parameter.name for parameter in self.parameters if parameter.role == "term"}

    @property
    def has_decoy(self) -> bool:
        return any(parameter.role == "decoy" for parameter in self.parameters)


def refine(problem: Problem, amounts: Amounts) -> LawFit:
    """Return the least-squares amounts of these changes, starting from those given."""
    best, changes = problem.fit(amounts), list(amounts)
    for _ in range(_REFINEMENTS if changes else 0):
        design, scales = _design(problem, problem.effects(best.amounts, changes)[1])
        step = np.linalg.lstsq(design, best.residual.ravel(), rcond=1e-9)[0] / scales
        moved = {c: best.amounts[c] + by for c, by in zip(changes, step.tolist(), strict=True)}
        trial = problem.fit(moved)
        settled = not 1e-6 < trial.cost < 0.9 * best.cost
        best = min(best, trial, key=lambda fit: fit.cost)
        if settled:
            break
    return best


def fits_by_size(problem: Problem, most: int) -> Iterator[LawFit]:
    """Yield the best fit with no change, with one, with two, and so on."""
    yield (fit := problem.fit({}))
    for size in range(1, most + 1):
        if not (ranked := _ranked(problem, fit, size)):
            return
        yield (fit := refine(problem, ranked[0][1]))


def search(problem: Problem, most: int) -> LawFit | None:
    """Return the smallest set of changes that holds, if there is one of at most this size."""
    fit = next((fit for fit in fits_by_size(problem, most) if fit.holds), None)
    return fit and prune(problem, fit)


def prune(problem: Problem, fit: LawFit) -> LawFit:
    """Leave out each change that the fit also holds without."""
    for change in list(fit.amounts):
        others = {each: amount for each, amount in fit.amounts.items() if each != change}
        if (smaller := refine(problem, others)).holds:
            fit = smaller
    return fit


def rivals(problem: Problem, fit: LawFit, worse: float = 2.0) -> list[LawFit]:
    """Return the fits of this size whose cost is at most `worse` times this one's, with it."""
    # The law is only nearly linear, and the squares have lost half of their digits.
    most = worse * fit.cost + 1e-6 * fit.residual.size
    roughly = most + 1e-9 * problem.fit({}).cost
    ranked = _ranked(problem, fit, len(fit.amounts)) if fit.amounts else []
    near = (a for cost, a in ranked if cost <= roughly and a.keys() != fit.amounts.keys())
    others = (refine(problem, amounts) for amounts in near)
    return [fit, *(other for other in others if other.cost <= most)]


def standard_errors(problem: Problem, fit: LawFit) -> Amounts:
    design, scales = _design(problem, problem.effects(fit.amounts, list(fit.amounts))[1])
    # Only the steps that a change acts on say how well it is measured.
    weights = np.square(design)
    spread = np.square(fit.residual).ravel() @ weights
    variances = np.diag(np.linalg.pinv(_gram(design))) * spread
    return dict(zip(fit.amounts, (np.sqrt(variances) / scales).tolist(), strict=True))


def _ranked(problem: Problem, fit: LawFit, size: int) -> list[tuple[float, Amounts]]:
    """Return the best few sets of this size, with their costs, on the law made linear."""
    changes = problem.changes
    design, scales = _design(problem, problem.effects(fit.amounts, changes)[1])
    current = np.array([fit.amounts.get(change, 0.0) for change in changes]) * scales
    target = fit.residual.ravel() + np.einsum("ij,j", design, current)
    acting = np.flatnonzero(design.any(axis=0))
    if len(acting) < size:
        return []
    if size <= _EXHAUSTIVE:
        sets = acting[_subsets(len(acting), size)]
    else:  # keep all but one of the changes so far, and choose the rest freely
        held = [at for at, change in enumerate(changes) if change in fit.amounts]
        kept = list(combinations(held, len(held) - 1))
        added = list(combinations(acting.tolist(), size - len(held) + 1))
        unions = {tuple(sorted({*some, *more})) for some in kept for more in added}
        sets = np.array(sorted(union for union in unions if len(union) == size))
    gram, reach = _gram(design) + 1e-14 * np.eye(len(changes)), np.einsum("ij,i", design, target)
    solved = np.linalg.solve(gram[sets[:, :, None], sets[:, None, :]], reach[sets][..., None])
    costs = target @ target - (solved[..., 0] * reach[sets]).sum(axis=1)
    return [
        (
            float(costs[rank]),
            {
                changes[at]: float(amount / scales[at])
                for at, amount in zip(sets[rank], solved[rank, :, 0], strict=True)
            },
        )
        for rank in np.argsort(costs, kind="stable")[:_RIVALS]
    ]


def _gram(design: Floats) -> Floats:
    """Return design.T @ design without BLAS, whose threads are far slower on a busy machine."""
    gram: Floats = np.einsum("ij,ik", design, design)
    return gram


def _design(problem: Problem, effects: Floats) -> tuple[Floats, Floats]:
    """Return a matrix with a unit column for each change, and the length that each had."""
    columns = (effects * problem.used).reshape(len(effects), -1)
    lengths = np.sqrt(np.square(columns).sum(axis=1))
    # Differencing leaves a trace of a change that has no effect.
    idle = lengths < 1e-1
    scales = np.where(idle, 1.0, lengths)
    return (columns * (~idle / scales)[:, None]).T, scales


@cache
def _subsets(count: int, size: int) -> Integers:
    return np.array(list(combinations(range(count), size)))
