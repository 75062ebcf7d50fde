"""Intervals for a rate, and for the difference between two rates on the same cases."""

from math import ceil, sqrt

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Return Wilson's 95% score interval, which stays accurate at rates near 0 and 1."""
    centre = (successes + _Z * _Z / 2) / (trials + _Z * _Z)
    reach = _Z * sqrt(successes * (trials - successes) / trials + _Z * _Z / 4) / (trials + _Z * _Z)
    return 0.0 if successes == 0 else centre - reach, 1.0 if successes == trials else centre + reach


def paired_interval(gained: float, lost: float, pairs: float) -> tuple[float, float]:
    """Return Agresti and Min's 95% interval for (gained - lost) / pairs: Wald's, with two pairs
    added.
    """
    total, difference = pairs + 2, gained - lost
    reach = _Z * sqrt(gained + lost + 1 - difference * difference / total) / total
    return max(difference / total - reach, -1.0), min(difference / total + reach, 1.0)


def cases_to_settle(rate: float, bound: float) -> int:
    """Return how many trials at this rate put Wilson's interval all on one side of a bound."""
    return ceil(_Z * _Z * bound * (1.0 - bound) / ((rate - bound) * (rate - bound)))
