"""Times that mislead: several columns of them, or even steps that were rounded."""

from collections.abc import Collection, Sequence

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.options import Question
from lander_cli.telemetry.reading import Reading

_FEWEST_ROWS = 20


def check_one_clock(reading: Reading, names: Collection[str], positions: Sequence[str]) -> None:
    """Ask which times are meant, and offer first those of the last of the `positions`.

    That answer leaves out the columns which run on other times.
    """
    sheet = reading.sheet
    try:
        _ = "t" in sheet
    except Question as question:
        clocks = sheet.named_like("t")
        own = {
            name: max((i for i in clocks if i < sheet.index(name)), default=clocks[0])
            for name in names
        }
        best = next((own[name] for name in reversed(positions) if name in own), clocks[0])
        times = {index: reading.numbers(index, "s") for index in clocks}
        others = [
            name for name, i in own.items() if not np.allclose(times[i], times[best], 0, 1e-6, True)
        ]
        answers = [{"map": {"t": best + 1} | dict.fromkeys(others, "none")}]
        answers += [{"map": {"t": index + 1}} for index in clocks if index != best]
        raise reading.given.question(question.cause, question.where, answers) from None


def unrounded(t: Floats) -> Floats | None:
    """Return the even times that were rounded to these, as 30 a second are to 0.03 and 0.07."""
    steps = np.diff(t)
    if len(t) < _FEWEST_ROWS or not 0.05 * steps.min() < np.ptp(steps) < 0.51 * steps.min():
        return None
    quantum, even = float(np.ptp(steps)), np.linspace(0.0, t[-1], len(t))
    decimal = abs(np.log10(quantum) - round(np.log10(quantum))) < 1e-3
    return even.round(9) if decimal and np.abs(t - even).max() < 1.01 * quantum else None
