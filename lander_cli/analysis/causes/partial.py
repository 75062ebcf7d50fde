"""Finds terms that changed beside something that no term describes, such as a new speed cap.

A term is accepted only if it accounts, to within rounding, for a large share of the steps that it
acts on, and no such step was left as it was.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.analysis.causes.search import Amounts, Change, Problem, refine, rivals
from lander_cli.numerics.jit import Floats

_FEWEST_STEPS, _MOST_TERMS = 10, 3
_CORE = 0.3  # the share of steps that gives a first value
_SHARE_IF_UNIFORM, _SHARE = 0.4, 0.6


def partial_changes(problem: Problem) -> Amounts:
    found: Amounts = {}
    for _ in range(_MOST_TERMS):
        taken = {change.parameter for change in found}
        changes = [c for c in problem.changes if c.parameter.role == "term"]
        changes = [change for change in changes if change.parameter not in taken]
        rest = replace(problem, base=problem.values(found))
        residual, effects = rest.effects({}, changes)
        trials = (_alone(rest, c, residual, e) for c, e in zip(changes, effects, strict=True))
        if not (accepted := next(filter(None, trials), None)):
            break
        found |= accepted
    return found


def _alone(problem: Problem, change: Change, residual: Floats, effect: Floats) -> Amounts | None:
    effect = effect * problem.used * (abs(effect) > 1e-6 * abs(effect).max())
    acts = effect != 0.0
    steps = np.flatnonzero(acts.any(axis=0))
    if len(steps) < _FEWEST_STEPS:
        return None
    # The amount that each step asks for, and the narrowest range that holds many of them.
    asked = (effect * residual).sum(axis=0)[steps] / np.square(effect).sum(axis=0)[steps]
    order, count = np.argsort(asked), max(int(_CORE * len(steps)), _FEWEST_STEPS - 1)
    start = int((asked[order][count:] - asked[order][:-count]).argmin())
    amount = float(asked[order[start + count // 2]])
    if abs(amount * effect).max() < 10.0:
        return None
    core = np.isin(np.arange(acts.shape[1]), steps[order[start : start + count]])
    amounts = refine(replace(problem, used=acts & core), {change: amount}).amounts

    left = problem.residual(amounts) * acts
    shows, wrong = abs(residual * acts - left).max(axis=0) > 3.0, abs(left).max(axis=0) > 1.0
    untouched = shows & (abs(residual * acts).max(axis=0) <= 1.0)
    share = _SHARE_IF_UNIFORM if change.parameter.uniform else _SHARE
    if untouched.any() or (shows & ~wrong).sum() < max(share * shows.sum(), _FEWEST_STEPS):
        return None
    if not change.parameter.uniform and _along(left[:, wrong], effect[:, wrong]):
        return None  # the same term with another amount: it now depends on the state
    inliers = replace(problem, used=acts & ~wrong)
    fit = refine(inliers, amounts)
    others = (other for other in rivals(inliers, fit) if not other.has_decoy)
    return fit.amounts if all(other.parameters == fit.parameters for other in others) else None


def _along(left: Floats, effect: Floats) -> Any:
    """Whether most of these residuals point the way of the effect."""
    lengths = np.square(left).sum(axis=0) * np.square(effect).sum(axis=0)
    return (np.square((left * effect).sum(axis=0)) > 0.9999 * lengths).sum() > len(lengths) / 2
