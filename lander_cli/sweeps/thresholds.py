"""Whether a sweep meets `--min-success` and `--max-invalid`."""

from dataclasses import dataclass
from math import ceil

from lander_cli.errors import LanderError
from lander_cli.sweeps.statistics import cases_to_settle, wilson
from lander_cli.text import counted, percent


@dataclass(frozen=True)
class Thresholds:
    min_success: float | None = None
    max_invalid: float | None = None

    def __post_init__(self) -> None:
        for name, share in ("--min-success", self.min_success), ("--max-invalid", self.max_invalid):
            if share is not None and not 0.0 <= share <= 1.0:
                raise LanderError(f"cannot be {share:g}", name, "Give 0 to 1, such as 0.99.")

    def verdicts(
        self, cases: int, invalid: int, successes: int, sharing: int = 1
    ) -> dict[str, bool]:
        """Return a sentence for each threshold that is given, and whether these counts meet it.

        Each `sharing` cases flew the same random draw, and count as one trial.
        """
        verdicts = {}
        allowed = self.max_invalid is not None and invalid / cases <= self.max_invalid
        if self.min_success is not None and invalid == cases:
            verdicts["no case is valid"] = False
        elif self.min_success is not None:
            words, met = _success(successes, cases - invalid * allowed, self.min_success, sharing)
            if invalid and not (allowed or met):
                words += f"; {invalid:,} invalid count as failures, unless --max-invalid allows it"
            verdicts[words] = met
        if self.max_invalid is not None:
            words = f"{'within' if allowed else 'over'} the limit of {percent(self.max_invalid)}"
            verdicts[f"{percent(invalid / cases)} of the cases are invalid, {words}"] = allowed
        return verdicts


def _success(successes: int, cases: int, least: float, sharing: int) -> tuple[str, bool]:
    """No sample proves a rate of 1, so that asks only that every case succeeds."""
    if least == 1.0:
        failed = cases - successes
        return (
            f"{failed:,} of {counted(cases, 'case')} failed" if failed else "every case succeeded",
            not failed,
        )
    rate, wanted = successes / cases, percent(least)
    low, high = wilson(successes / sharing, cases / sharing)
    if low >= least:
        return f"the success rate is at least {wanted}", True
    if high < least:
        return f"the success rate of {percent(rate)} is below {wanted}", False
    trials = counted(ceil(cases / sharing), "draw" if sharing > 1 else "case")
    words = f"{trials} cannot show that the success rate is at least {wanted}"
    if rate == least:
        return f"{words}; no number of cases at just that rate would settle it", False
    needed, side = cases_to_settle(rate, least), "above" if rate > least else "below"
    return f"{words}; at this rate of {percent(rate)}, {needed:,} would show it to be {side}", False
