"""The search for the values that best reproduce the flights, from a guess that may be poor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lander_cli.analysis.fit.descent import Descent
from lander_cli.analysis.fit.keys import FreeKey
from lander_cli.analysis.fit.recording import Recording
from lander_cli.analysis.fit.trial import Trial

# The first seconds go first: under a poor guess, a whole flight ends early or runs out of fuel.
_SHARES = (0.02, 0.1, 0.4, 1.0)
_RESTARTS, _ROUNDS, _PASSES = 3, 3, 5
_BETTER = 0.9  # the share of the errors that a further round must get below
_SIGNIFICANT = 16.0  # in chi-squared; each further value that is fitted adds 2


def best_trial(recordings: Sequence[Recording], keys: Sequence[FreeKey]) -> Trial:
    """Fit the flights, and imports also with their controls a row earlier."""
    earlier = [recording.a_row_earlier() for recording in recordings]
    readings = [recordings] if earlier == list(recordings) else [recordings, earlier]
    guesses = [Trial.first(reading, keys) for reading in readings]
    rough = [_nearest(guess, _SHARES) for guess in guesses]
    trials = [_refined(trial) for trial in rough]
    if not any(trial.leaves_only_noise for trial in trials):
        for at, (guess, near) in enumerate(zip(guesses, rough, strict=True)):
            if (far := _restarted(guess, near)) is not near:
                trials[at] = _preferred(trials[at], _refined(far))
    return _preferred(trials[0], trials[-1])


def _preferred(one: Trial, other: Trial, more_values: int = 0) -> Trial:
    """Return the first, unless the other is closer by more than chance."""
    if one.reproduced != other.reproduced:
        return one if one.reproduced else other
    return other if other.gain_over(one) > _SIGNIFICANT + 2.0 * more_values else one


def _nearest(trial: Trial, shares: Sequence[float]) -> Trial:
    for share in shares:
        trial = Descent(trial, share).minimum()
    return trial


def _restarted(guess: Trial, best: Trial) -> Trial:
    """Try each key all over its range, and descend from the best places.

    A key may have no effect near its guess, or have several minima.
    """
    duration, bases = max(each.times[-1] for each in guess.recordings), [guess, best]
    for _ in range(_ROUNDS):
        places = {
            tuple(trial.values): trial
            for base in bases
            for at, key in enumerate(guess.keys)
            for trial in (base.with_value(at, value) for value in key.ladder(duration))
        }
        # Equal costs are one plateau. A copy is flown, so that the errors are not all kept.
        by_cost = {float(f"{replace(trial).cost:.6g}"): trial for trial in places.values()}
        lowest = sorted(cost for cost in by_cost if np.isfinite(cost))[:_RESTARTS]
        tried = [_nearest(by_cost[cost], [1.0]) for cost in lowest]
        found = min(tried, key=lambda trial: trial.cost, default=best)
        if found.cost >= _BETTER * best.cost:
            break
        best, bases = found, [found]
        if len(guess.keys) == 1 or best.leaves_only_noise:
            break
    return best


def _refined(trial: Trial) -> Trial:
    """Fit the starts too, but keep a mission's own wherever the flights allow it."""
    every = [list(recording.starts) for recording in trial.recordings]
    moved = [list(each.starts) if each.moved else [] for each in trial.recordings]
    held = settled(replace(trial, loose=moved))
    if more := sum(map(len, every)) - sum(map(len, moved)):
        return _preferred(held, settled(replace(held, loose=every)), more)
    return held


def settled(trial: Trial) -> Trial:
    """Descend until the weights and the starts stay, and then put each time on a frame."""
    for _ in range(_PASSES):
        before, trial = trial, Descent(trial.reweighted()).minimum()
        # A long step may lose at first, since the starts follow it only along straight lines.
        if abs(trial.gain_over(before)) < 1.0:
            break
    if not any(key.rate for key in trial.keys):
        return trial
    for at, key in enumerate(trial.keys):
        if key.rate:
            trial = trial.with_value(at, round(trial.values[at] * key.rate) / key.rate)
    return Descent(trial, hold_times=True).minimum()
