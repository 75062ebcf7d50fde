"""The samples of several flights as one table, and how far each step is from a law."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from lander_cli.analysis.causes.law import ANGLES, Law, Steps
from lander_cli.analysis.causes.sample import Sample, Side
from lander_cli.numerics.jit import Floats

# A change below this share of a step is rounding: a constant in float32 is off by up to 6e-8.
_FINEST_CHANGE = 3e-7
_DOUBLE, _SINGLE = 2.0**-52, 2.0**-23
_DIGITS_SAMPLED, _MOST_PRINTED_DIGITS = 40, 14


class Lag(NamedTuple):
    """The frames by which the throttle, and the other controls, act late."""

    throttle: int = 0
    others: int = 0


class PooledSide:
    """One side of a pool: the old flights, or the new. Tables have a row for each column."""

    def __init__(self, law: Law, sides: Sequence[Side], substeps: Sequence[int]) -> None:
        self.law, sizes = law, [len(side.steps["dt"]) for side in sides]
        steps = {name: np.concatenate([s.steps[name] for s in sides]) for name in sides[0].steps}
        for name in sides[0].constants:
            steps[name] = np.repeat([float(side.constants[name]) for side in sides], sizes)
        self.steps = steps
        self._drive = {name: np.hstack([s.drive[name] for s in sides]) for name in sides[0].drive}
        self.nominal = {parameter.name: steps[parameter.name] for parameter in law.parameters}
        self.state = np.array([steps[name] for name in law.columns])
        self.next = np.array([steps[f"next {name}"] for name in law.columns])
        self.moved = unwrapped(law, self.next - self.state)
        self.substeps = np.repeat(substeps, sizes)
        self._starts = np.unique(self.substeps, return_index=True)[1].tolist()

    def inputs(self, lag: Lag) -> dict[str, Floats]:
        late = {"throttle": lag.throttle, "level": lag.throttle}
        return self.steps | {n: each[late.get(n, lag.others)] for n, each in self._drive.items()}

    def misfit(self, values: Steps, lag: Lag) -> Floats:
        """Return each step's change less the law's. A leading axis of `values` stays in front."""
        inputs = self.inputs(lag)
        trials = np.broadcast_shapes(*(np.shape(each) for each in values.values()))[:-1]
        predicted = np.empty((*trials, *self.moved.shape))
        for start, stop in zip(self._starts, [*self._starts[1:], None], strict=True):
            part = slice(start, stop)
            chosen = _part(values, part), _part(inputs, part), int(self.substeps[start])
            increments = self.law.increments(*chosen)
            for row, name in enumerate(self.law.columns):
                predicted[..., row, part] = increments[name]
        left = self.moved - predicted
        for row, name in enumerate(self.law.columns):
            if name in ANGLES:  # a frame may hold more than half a turn
                left[..., row, :] -= 360.0 * np.rint(left[..., row, :] / 360.0)
        return left

    def arithmetic_error(self) -> Floats:
        """Return how far float64, or float32 where values look like it, can move each step."""
        single = (self.next == self.next.astype(np.float32)).all(axis=1, keepdims=True)
        size = np.maximum(abs(self.state), abs(self.next))
        return self._spread(np.where(single, _SINGLE, 4 * _DOUBLE) * size * self.substeps)

    def printing_error(self) -> Floats:
        """Return how far printing with few digits can move each step; 0 if all were printed."""
        size = np.maximum(abs(self.state), abs(self.next))
        places = np.array([_last_place(*pair) for pair in zip(self.next, size, strict=True)])
        # Whole degrees may be exact. They were rounded only if the height was as well.
        return self._spread(places * places[self.law.columns.index("y")].any())

    def _spread(self, own: Floats) -> Floats:
        """Add what the error of the starting state does to the prediction."""
        error = dict(zip(self.law.columns, own, strict=True))
        gain = sum(abs(self.moved[row]) for row, n in enumerate(error) if n in ("vx", "vy"))
        push = gain + self.steps.get("gravity", 0.0) * self.steps["dt"]
        tilt = np.radians(sum(error.get(name, 0.0) for name in ANGLES))
        rates = {"x": "vx", "y": "vy", "angle": "spin", "heading": "yaw_rate"}
        added = {name: error.get(rate, 0.0) * self.steps["dt"] for name, rate in rates.items()}
        added |= {"vx": push * tilt, "vy": push * tilt}
        if "slip" in error:  # a car's velocity, yaw rate and slip all act on one another
            sliding = (
                error["vx"] + error["vy"] + tilt * np.hypot(self.steps["vx"], self.steps["vy"])
            )
            added |= {"vx": sliding, "vy": sliding, "yaw_rate": 10 * sliding, "slip": sliding}
            added["heading"] += added["yaw_rate"] * self.steps["dt"]
        return np.array([error[name] + added.get(name, 0.0) for name in error])


class Pool:
    """The steps of some pairs of flights that share a law, in rising order of substeps."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.law, substeps = samples[0].law, [sample.substeps for sample in samples]
        self.before = PooledSide(self.law, [sample.before for sample in samples], substeps)
        self.after = PooledSide(self.law, [sample.after for sample in samples], substeps)
        sizes = [len(sample.rows) for sample in samples]
        self.flight = np.repeat(np.arange(len(samples)), sizes)
        self._starts = np.cumsum([0, *sizes[:-1]])
        self.rows = np.concatenate([sample.rows for sample in samples])
        self.airborne = np.concatenate([sample.airborne for sample in samples])
        self.typical = np.concatenate([sample.typical for sample in samples])
        self.free = self.airborne & (self.before.steps["free"] * self.after.steps["free"] > 0.0)

        largest = self.each_flight(np.maximum, abs(self.before.moved) + abs(self.after.moved))
        for pair in (("x", "y"), ("vx", "vy")):
            rows = [row for row, name in enumerate(self.law.columns) if name in pair]
            largest[rows] = largest[rows].max(axis=0, initial=0.0)
        self.largest = largest[:, self.flight] / 2.0
        arithmetic = self.before.arithmetic_error() + self.after.arithmetic_error()
        self.rounding: Floats = arithmetic + _FINEST_CHANGE * self.largest + 1e-12
        self.printing = self.before.printing_error(), self.after.printing_error()

    @property
    def is_printed(self) -> bool:
        """Whether both sides were rounded on their way out, an error that averages away.

        If only positions are short, they are whole pixels, which are often cut off to one side.
        """
        return all(side[self.law.columns.index("vy")].any() for side in self.printing)

    def bounds(self) -> list[Floats]:
        """Return the bounds to try in turn. Short numbers may be exact, or else rounded."""
        printing = self.printing[0] + self.printing[1]
        return [self.rounding, self.rounding + printing] if printing.any() else [self.rounding]

    def each_flight(self, operation: np.ufunc, table: Any) -> Any:
        """Reduce a table's last axis from steps to flights."""
        return operation.reduceat(table, self._starts, axis=-1)


def unwrapped(law: Law, change: Floats) -> Floats:
    """Take each change of an angle the short way round."""
    wraps = np.isin(law.columns, ANGLES)[:, None]
    turns: Floats = wraps * np.round(change / 360.0)
    return change - 360.0 * turns


def _part(arrays: Mapping[str, Any], part: slice) -> dict[str, Any]:
    return {name: each[..., part] for name, each in arrays.items()}


def _last_place(values: Floats, size: Floats) -> Any:
    """Return the value of the last digit printed, whether decimals or digits were fixed."""
    some = values[:: 1 + len(values) // _DIGITS_SAMPLED].tolist()
    numbers = [Decimal(repr(value)).normalize().as_tuple() for value in some if value]
    digits = max((len(number.digits) for number in numbers), default=17)
    if digits > _MOST_PRINTED_DIGITS or len(set(some)) < 4:
        return 0.0 * size
    decimals = max(0, *(-int(number.exponent) for number in numbers))
    leading = np.floor(np.log10(np.maximum(size, 1e-300)))
    as_single = _SINGLE * size * (digits <= 9)  # the shortest text of a float32 has up to 9 digits
    return np.maximum(10.0**-decimals, 10.0 ** (leading + 1 - digits)) + as_single
