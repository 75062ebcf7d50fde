"""For flights that no law describes exactly: those of a physics library, or with few digits."""

from dataclasses import replace

import numpy as np

from lander_cli.gate.causes.pool import Pool, unwrapped
from lander_cli.gate.causes.search import Fit, Problem, fits_by_size, rivals, standard_errors

_MOST_CHANGES = 3
_SIGNIFICANT = 8.0  # standard errors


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
    for name in pool.law.controls:
        distance[pool.before.inputs(lag)[name] != pool.after.inputs(lag)[name]] = 1.0
    change = (abs(problem.residual({})) * problem.bound / (pool.largest + 1e-9)).max(axis=0)
    parted = used & (distance > 0.0)
    near = parted & (distance <= np.median(distance[parted])) if parted.any() else used
    size = np.sqrt(np.square(change[near]).mean()) if near.any() else 0.0
    return replace(
        problem, bound=problem.bound + misfit[:, pool.flight] * (distance + size), used=used
    )


def significant_changes(problem: Problem) -> list[Fit]:
    """Return the best fit whose changes all stand out from the noise, with any that are as good.

    The list is empty if that fit still leaves more than noise.
    """
    fits = fits_by_size(problem, _MOST_CHANGES)
    best = next(fits)
    for fit in fits:
        errors = standard_errors(problem, fit)
        if any(abs(amount) < _SIGNIFICANT * errors[c] for c, amount in fit.amounts.items()):
            break
        best = fit
    count = int(np.count_nonzero(best.residual)) or 1
    return rivals(problem, best, 1.0 + 25.0 / count) if best.cost <= count else []
