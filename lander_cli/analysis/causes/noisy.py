"""For flights that no law describes exactly: those of a physics library, or with few digits."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.analysis.causes.law import input_of
from lander_cli.analysis.causes.pool import Pool, unwrapped
from lander_cli.analysis.causes.search import (
    Amounts,
    Change,
    LawFit,
    Problem,
    fits_by_size,
    refine,
    rivals,
    standard_errors,
)
from lander_cli.numerics.jit import Floats

_MOST_CHANGES, _FEWEST_STEPS = 3, 8
_FAINT = 0.003  # a share of the drift, in squares, that the misfit of a larger term can leave
_SIGNIFICANT = 8.0  # standard errors


def average_law(problem: Problem) -> Amounts:
    """Return the changes to a stated law that best describe steps which scatter about it.

    Starting from every term, the least significant is dropped until all that are left stand out.
    """
    wanted = [c for c in problem.changes if c.parameter.role == "term" or c.parameter.habit]
    amounts = {c: 0.0 for c in wanted if not c.relative and c.parameter.name != "time_step"}
    weighed, amounts = _weighed_fit(problem, amounts)
    while amounts:
        errors = standard_errors(weighed, weighed.fit(amounts))
        strengths = {c: abs(amounts[c]) / max(errors[c], 1e-9) for c in amounts}
        if strengths[weakest := min(amounts, key=strengths.__getitem__)] >= _SIGNIFICANT / 2.0:
            break
        amounts = refine(weighed, {c: a for c, a in amounts.items() if c != weakest}).amounts
    return amounts


def old_offset(problem: Problem, amounts: Amounts, change: Change) -> tuple[float, float]:
    """Measure one term's departure from the stated law, and its error, even if it is slight."""
    weighed, amounts = _weighed_fit(problem, {change: 0.0} | amounts)
    return amounts[change], standard_errors(weighed, weighed.fit(amounts))[change]


def _weighed_fit(problem: Problem, amounts: Amounts) -> tuple[Problem, Amounts]:
    """Fit with each column weighed by its own scatter, with and without thrust."""
    lit = problem.track.inputs(problem.lag)["throttle"] > 0.0
    for _ in range(3):
        left = problem.residual(amounts) * problem.bound
        scatter = np.where(lit, *(_rms(left, problem.used & (lit == on)) for on in (True, False)))
        weighed = replace(problem, bound=problem.bound + scatter)
        amounts = refine(weighed, amounts).amounts
    return weighed, amounts


def adopt_scatter(pool: Pool, old: Problem, amounts: Amounts) -> None:
    """If an engine's thrust scatters, take each old step's own thrust as the one that is due.

    Seeded noise repeats in the new flight, so a change of power then shows as sharply as without.
    """
    if "health" not in pool.before.steps:
        return
    thrust = next(change for change in old.changes if change.parameter.name == "thrust")
    left, (push,) = old.effects(amounts, [thrust])
    velocity = np.isin(pool.law.columns, ("vx", "vy"))[:, None] * old.bound
    left, push = left * velocity, push * velocity * old.values(amounts)["thrust"]
    lit = push.any(axis=0) & pool.free
    if _rms(left, lit).sum() > 1.5 * _rms(left, pool.free & ~lit, 0.0).sum():
        excess = (left * push).sum(axis=0) / (np.square(push).sum(axis=0) + 1e-300)
        alike = pool.before.inputs(old.lag)["throttle"] == pool.after.inputs(old.lag)["throttle"]
        for track in (pool.before, pool.after):
            track.steps["health"] = track.steps["health"] * (1.0 + alike * excess.clip(-0.9, 0.9))


def noisy_problem(pool: Pool, problem: Problem) -> Problem:
    """Widen the bounds by as much of the old flights' misfit as need not cancel.

    That share grows with the distance between the flights, and with the size of the change.
    """
    used = pool.free & pool.typical
    steps = np.maximum(pool.each_flight(np.add, used * 1.0), 1.0)
    misfit = np.sqrt(pool.each_flight(np.add, np.square(problem.target) * used) / steps)
    state, lag = pool.before.state, problem.lag
    spans = pool.each_flight(np.maximum, state) - pool.each_flight(np.minimum, state)
    apart = abs(unwrapped(pool.law, pool.after.state - state)) / (spans[:, pool.flight] + 1e-9)
    distance = np.minimum(apart.max(axis=0), 1.0)
    for name in map(input_of, pool.law.controls):
        distance[pool.before.inputs(lag)[name] != pool.after.inputs(lag)[name]] = 1.0
    change = (abs(problem.residual({})) * problem.bound / (pool.largest + 1e-9)).max(axis=0)
    parted = used & (distance > 0.0)
    near = parted & (distance <= np.median(distance[parted])) if parted.any() else used
    size = np.sqrt(np.square(change[near]).mean()) if near.any() else 0.0
    return replace(
        problem, bound=problem.bound + misfit[:, pool.flight] * (distance + size), used=used
    )


def _rms(table: Floats, steps: Any, otherwise: float | None = None) -> Any:
    """Return each column's root mean square over these steps or, if they are few, over all."""
    if steps.sum() < _FEWEST_STEPS and otherwise is not None:
        return np.full((len(table), 1), otherwise)
    chosen = table[:, steps] if steps.sum() >= _FEWEST_STEPS else table
    return np.sqrt(np.square(chosen).mean(axis=1, keepdims=True))


def significant_changes(problem: Problem, margin: float) -> list[LawFit]:
    """Return the best fit whose changes all stand out from the noise, with any that are as good.

    Costs within the share `margin` of each other count as equal.
    The list is empty if that fit still leaves more than noise.
    """
    fits = fits_by_size(problem, _MOST_CHANGES)
    best = next(fits)
    faint = _FAINT * best.cost if margin else 0.0
    for fit in fits:
        errors = standard_errors(problem, fit)
        weak = any(abs(amount) < _SIGNIFICANT * errors[c] for c, amount in fit.amounts.items())
        if weak or fit.cost * (1.0 + 2.0 * margin) + faint > best.cost:
            break
        best = fit
    count = int(np.count_nonzero(best.residual)) or 1
    return rivals(problem, best, 1.0 + margin + 25.0 / count) if best.cost <= count + faint else []
