"""`--vary KEY=DISTRIBUTION`. A draw depends on the sample seed, the key and the case alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, prod
from typing import Any

import numpy as np

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.numerics.random import draws, stream

# Keys with their distributions, or "KEY=DISTRIBUTION" texts as --vary takes them.
Vary = Mapping[str, str | Iterable[float]] | Sequence[str] | None

_FORMS = {
    "uniform": "uniform(LOW, HIGH)",
    "normal": "normal(MEAN, DEVIATION)",
    "choice": "choice(A, B, ...)",
    "grid": "grid(FIRST, LAST, COUNT)",
    "each": "each(A, B, ...)",
}


@dataclass(frozen=True)
class Distribution:
    key: str
    form: str
    numbers: tuple[float, ...]
    stride: int = 1  # a grid moves to its next value once in this many cases

    @property
    def text(self) -> str:
        numbers = (repr(number).removesuffix(".0") for number in self.numbers)
        return f"{self.form}({','.join(numbers)})"

    @property
    def is_random(self) -> bool:
        return self.form not in ("grid", "each")

    def draw(self, seed: int, cases: Integers, rounds: Any = 0) -> Floats:
        """Return a value for each case. `rounds` tells apart several draws for one case."""
        key, (a, b) = stream(seed, f"vary {self.key}"), (*self.numbers, 0.0)[:2]
        values: Floats
        with np.errstate(all="ignore"):  # a value that overflows makes its case invalid
            if self.form == "uniform":
                values = a + (b - a) * draws(key, rounds, cases)
            elif self.form == "normal":
                values = a + b * draws(key, rounds, cases, bell=True)
            elif self.form == "choice":
                picks = (draws(key, rounds, cases) * len(self.numbers)).astype(np.int64)
                values = np.array(self.numbers)[picks]
            elif self.form == "each":
                values = np.array(self.numbers)[(cases + rounds) // self.stride % len(self.numbers)]
            else:
                last = int(self.numbers[2]) - 1
                step = (cases + rounds) // self.stride % (last + 1)
                values = np.where(step == last, b, a + (b - a) * step / last)
        return values


def distributions_of(vary: Vary) -> tuple[Distribution, ...]:
    """Parse the distributions, in the order given. The first grid changes fastest."""
    if isinstance(vary, Mapping):
        texts = [f"{key}={_as_text(given)}" for key, given in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else list(vary or ())
    found: dict[str, Distribution] = {}
    for text in texts:
        distribution = _parsed(text, grid_size(tuple(found.values())) or 1)
        if distribution.key in found:
            raise LanderError("is varied twice", f"--vary: {distribution.key}", "Keep one.")
        found[distribution.key] = distribution
    return tuple(found.values())


def grid_size(distributions: Sequence[Distribution]) -> int | None:
    """Return how many cases it takes to visit every point of the grids once."""
    counts = [int(d.numbers[2]) for d in distributions if d.form == "grid"]
    counts += [len(d.numbers) for d in distributions if d.form == "each"]
    return prod(counts) if counts else None


def _as_text(given: object) -> object:
    """Spell a list or an array as `each`."""
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    return f"each({','.join(map(str, given))})" if listed else given  # type: ignore[call-overload]


def _parsed(text: str, stride: int) -> Distribution:
    match = re.fullmatch(r"\s*([^=\s]+)\s*=\s*(\w+)\s*\((.*)\)\s*", text)
    if not match:
        remedy = "Write it in quotes, as 'start.vx=uniform(-5,5)'."
        raise LanderError(f"{quoted(text)} is not KEY=DISTRIBUTION", "--vary", remedy)
    key, form, where = match[1], match[2].lower(), f"--vary: {match[1]}"
    if form not in _FORMS:
        raise LanderError(f"{quoted(form)} is not a distribution", where, suggest(form, _FORMS))
    try:
        numbers = tuple(map(float, match[3].split(",")))
    except ValueError:
        numbers = ()
    wanted = {"uniform": 2, "normal": 2, "grid": 3}.get(form, max(len(numbers), 1))
    if len(numbers) != wanted or not all(map(isfinite, numbers)):
        raise LanderError(
            f"cannot be {quoted(match[3])}", where, f"Write {_FORMS[form]}, in numbers."
        )
    if form == "uniform" and numbers[0] > numbers[1]:
        raise LanderError("its low end is above its high end", where, "Swap them.")
    if form == "normal" and numbers[1] < 0.0:
        raise LanderError("its deviation is negative", where, "Give 0 or more.")
    if form == "grid" and not (
        numbers[2] >= 2 and numbers[2].is_integer() and stride * numbers[2] < 2**32
    ):
        raise LanderError(
            f"cannot have {numbers[2]:g} values",
            where,
            "Give a whole count, from 2 to 4 billion points in all.",
        )
    return Distribution(key, form, numbers, stride)
