"""The speed at the end of a noisy path, and how far it may be off.

A long window averages the noise away but misses a late change of thrust, and a short one does the
opposite. So no window is chosen. About a thousand Kalman filters follow the readings side by side,
each with one hypothesis: the acceleration wandered at some rate until some moment, and from then
on was constant, or zero. Each is weighted by how well it predicted the readings. Their weighted
mean is the estimate, and the range that holds 95% of their joint belief is its uncertainty.

Where the time of contact is unknown too, every instant is tried. The path must reach the ground
then, and the later readings must be those of a craft at rest.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats, Integers

DEVIATIONS = 2.0  # in an uncertainty of 95%
_CONFIDENCES = 0.95, 0.997  # of the uncertainty, and of the worst case
_CALIBRATION = 0.005  # of the speed: no altimeter or clock is better
_HOPELESS = 14.0  # a hypothesis is dropped once its log weight is this far below the best
_WANDERS = 10.0 ** np.r_[-9.0, -5.0:4.0]  # the variance that the acceleration gains in a second
# The deviations of the last acceleration in m/s² and of a change in speed as it begins, and their
# priors: none, a weak engine, a strong one, and a steady speed after a flare or a parachute's jolt.
_ENDINGS = {(0.03, 0.0): 0.25, (1.0, 0.0): 0.55, (8.0, 0.0): 0.19, (0.03, 3.0): 0.01}
_NOISE_FACTORS = {0.7: 0.3, 1.3: 0.65, 10.0: 0.05}  # of the measured variance, and their priors
_BLOCKS, _GROWTH = 16, 1.13
_SLICE = 0.05  # seconds between the instants that are tried
_RECENTLY = 2.0  # seconds, within which every moment is as likely as another
_LAG = 0.015  # seconds, by which a simulation's speeds may lead or lag its positions
_STRAY = 3.0  # deviations; a resting reading that is further off counts no more against rest


class Readings(NamedTuple):
    t: Floats
    values: Floats
    variances: Floats


class ApproachEstimate(NamedTuple):
    t: float
    t_uncertainty: float
    speed: float
    uncertainty: float
    worst_case: float


def speed_at(readings: Readings, t: float) -> ApproachEstimate:
    """Estimate the speed at a known time, from the readings before it."""
    blocks, spreads = _in_blocks(readings, _growing_edges(len(readings.t)))
    filters = _Filters(blocks, len(blocks.t), max(t, blocks.t[-1]))
    for block in range(1, len(blocks.t)):
        filters.observe(block, spreads[block])
    state, covariance = filters.predicted(t - blocks.t[-1])
    times = np.full(len(state), t)
    return _mixture(filters.evidence, times, state[:, 1], covariance[:, 1, 1])


def speed_at_ground(readings: Readings, aloft: int, latest: float) -> ApproachEstimate:
    """Estimate when the readings reach 0, and their speed then.

    The first `aloft` of them are of flight. The contact follows those, no later than `latest`.
    """
    count = len(readings.t)
    near = np.unique(np.linspace(aloft, count, _BLOCKS + 1).astype(np.int64))
    edges = np.concatenate(
        (_growing_edges(aloft, int(near[-1] - near[-2]) if count > aloft else 1)[:-1], near)
    )
    blocks, spreads = _in_blocks(readings, edges)
    flying = len(edges) - len(near)
    ends = np.append(blocks.t[1:], latest)
    filters, tried = _Filters(blocks, flying, ends[flying - 1]), []
    for block in range(1, flying):
        filters.observe(block, spreads[block])
    variances = np.outer(blocks.variances, filters.noise_factor)
    # A craft may bounce, but the reading that precedes its first low one is no bounce's.
    most = np.where(edges[:-1] > aloft, _STRAY**2 * np.diff(edges), np.inf)
    strays = np.minimum(blocks.values[:, None] ** 2 / variances, most[:, None])
    at_rest = -0.5 * (strays + np.log(variances))
    for block in range(flying - 1, len(blocks.t)):
        if block >= flying:
            filters.observe(block, spreads[block])
        if (gap := ends[block] - blocks.t[block]) > 0.0:
            slices = int(np.clip(gap / _SLICE, 2, 24))
            for part in range(slices):
                weight, wait, *speed = filters.at_ground((part + 0.5) * gap / slices, gap / slices)
                tried.append(
                    (weight + at_rest[block + 1 :].sum(axis=0), blocks.t[block] + wait, *speed)
                )
    estimate = _mixture(*map(np.concatenate, zip(*tried, strict=True)))
    return estimate._replace(speed=min(estimate.speed, 0.0))


class _Filters:
    """One Kalman filter of position, speed and acceleration for each hypothesis."""

    def __init__(self, blocks: Readings, flying: int, end: float) -> None:
        self._blocks, self._flying = blocks, flying
        moments = np.arange(flying)
        moments = moments[(flying - moments < 10) | (moments % 2 == 0)]
        # The last change of thrust is about as likely in any doubling of the time before the end.
        ago = np.log(np.append(end - blocks.t[moments], 0.0) + _RECENTLY)
        chances = np.maximum(-np.diff(ago), 1e-9) / max(ago[0] - ago[-1], 1e-9)
        endings = [
            (moment, *ending, prior * chance)
            for moment, chance in zip(moments.tolist(), chances.tolist(), strict=True)
            for ending, prior in _ENDINGS.items()
        ]
        endings.append((len(blocks.t), 0.0, 0.0, 0.5))  # or else it wanders to the end
        ending, wander, noise = (
            each.ravel() for each in np.indices((len(endings), len(_WANDERS), len(_NOISE_FACTORS)))
        )
        self._moment, self._final, self._jolt, prior = np.array(endings)[ending].T
        self.noise_factor, noise_prior = np.array(list(_NOISE_FACTORS.items()))[noise].T
        self._wander, self.evidence = _WANDERS[wander], np.log(prior * noise_prior)
        self._chance = np.log(prior / len(_WANDERS))
        self._state = np.zeros((len(self._wander), 3))
        self._state[:, 0] = blocks.values[0]
        speed = abs(blocks.values[-1] - blocks.values[0]) / max(blocks.t[-1] - blocks.t[0], 1e-9)
        opening = np.diag([blocks.variances[0], (10.0 * speed + 30.0) ** 2, 25.0])
        self._covariance = np.tile(opening, (len(self._wander), 1, 1))
        self._settle(0)

    def predicted(self, dt: float) -> tuple[Floats, Floats]:
        step = np.array([[1.0, dt, dt * dt / 2.0], [0.0, 1.0, dt], [0.0, 0.0, 1.0]])
        powers = np.array([[5, 4, 3], [4, 3, 2], [3, 2, 1]])
        jerk = dt**powers / np.array([[20.0, 8.0, 6.0], [8.0, 3.0, 2.0], [6.0, 2.0, 1.0]])
        moved = (self._covariance.reshape(-1, 9) @ np.kron(step, step).T).reshape(-1, 3, 3)
        return self._state @ step.T, moved + self._wander[:, None, None] * jerk

    def observe(self, block: int, spread: float) -> None:
        """Take in a block's mean. `spread` is the variance of its times, by which a bend shows."""
        t, values, variances = self._blocks
        state, covariance = self.predicted(t[block] - t[block - 1])
        seen = np.array([1.0, 0.0, spread / 2.0])
        shared = covariance @ seen
        noise = self.noise_factor * variances[block]
        variance = np.maximum(shared @ seen, 0.0) + noise
        surprise, gain = values[block] - state @ seen, shared / variance[:, None]
        self.evidence -= 0.5 * (surprise * surprise / variance + np.log(variance))
        self._state = state + gain * surprise[:, None]
        # Joseph's form, since rounding turns a plain difference negative after a long block.
        kept = np.eye(3) - gain[:, :, None] * seen
        self._covariance = kept @ covariance @ kept.transpose(0, 2, 1)
        self._covariance += (noise[:, None] * gain)[:, :, None] * gain[:, None, :]
        self._settle(block)
        if block % 4 == 0 and block < self._flying - _BLOCKS // 2:
            self._drop_hopeless(block)

    def at_ground(self, wait: float, width: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Suppose that contact comes within `width` seconds around `wait` from now.

        Returns its log weight, its time from now, and the speed with its variance.
        """
        state, covariance = self.predicted(wait)
        height, speed, accel = state.T
        own, shared = np.maximum(covariance[:, 0, 0], 0.0), covariance[:, 0, 1]
        variance = own + (speed * width) ** 2 / 12.0 + 1e-30
        later = -height * speed * width * width / 12.0 / variance
        pull = shared + accel * speed * width * width / 12.0
        speed_variance = covariance[:, 1, 1] + (accel * width) ** 2 / 12.0 - pull * pull / variance
        speed, speed_variance = speed - pull * height / variance, np.maximum(speed_variance, 1e-12)
        speed_variance += (accel * _LAG) ** 2
        # Paths cross a level in proportion to their downward speed, here averaged over its spread.
        crossings = (np.sqrt(speed * speed + 0.64 * speed_variance) - speed) / 2.0 * width
        weight = np.log(crossings + 1e-300) - 0.5 * (height * height / variance + np.log(variance))
        return self.evidence + weight, wait + later, speed, speed_variance

    def _drop_hopeless(self, block: int) -> None:
        """Drop the filters that are far behind, except those that may yet come into the lead."""
        kept = (self.evidence > self.evidence.max() - _HOPELESS) | (self._moment > block - _BLOCKS)
        for name in (
            "evidence",
            "_chance",
            "noise_factor",
            "_moment",
            "_final",
            "_jolt",
            "_wander",
            "_state",
            "_covariance",
        ):
            setattr(self, name, getattr(self, name)[kept])

    def _settle(self, block: int) -> None:
        """Start the final, constant acceleration of the filters whose moment this is."""
        now = self._moment == block
        # A late change may also follow a steady stretch, which the filters that settled fit best.
        for factor in _NOISE_FACTORS if block > self._flying - _BLOCKS // 2 else ():
            alike = self.noise_factor == factor
            heirs = np.flatnonzero(now & alike & (self._wander == _WANDERS[0]))
            best = int(np.where(alike & ~now, self.evidence, -np.inf).argmax())
            self._state[heirs], self._covariance[heirs] = self._state[best], self._covariance[best]
            self.evidence[heirs] = self.evidence[best] + self._chance[heirs]
        self._wander[now] = self._state[now, 2] = 0.0
        self._covariance[now, 2, :] = self._covariance[now, :, 2] = 0.0
        self._covariance[now, 2, 2] = self._final[now] ** 2
        self._covariance[now, 1, 1] += self._jolt[now] ** 2


def _growing_edges(count: int, smallest: int = 1) -> Integers:
    """Cut the last rows into blocks that grow towards the past, where detail matters less."""
    edges = [count]
    while edges[-1] > 0 and len(edges) <= 3 * _BLOCKS:
        edges.append(max(0, edges[-1] - max(smallest, int((count - edges[-1]) * (_GROWTH - 1.0)))))
    return np.array(edges[::-1], np.int64)


def _in_blocks(readings: Readings, edges: Integers) -> tuple[Readings, Floats]:
    """Return each block's mean, and the variance of its times."""
    sizes = np.diff(edges)
    t, values, variances = (each[edges[0] : edges[-1]] for each in readings)

    def mean(each: Floats) -> Floats:
        means: Floats = np.add.reduceat(each, edges[:-1] - edges[0]) / sizes
        return means

    spreads = mean((t - np.repeat(mean(t), sizes)) ** 2)
    return Readings(mean(t), mean(values), mean(variances) / sizes), spreads


def _mixture(
    log_weights: Floats, times: Floats, speeds: Floats, variances: Floats
) -> ApproachEstimate:
    likely = log_weights > log_weights.max() - _HOPELESS
    weights = np.exp(log_weights[likely] - log_weights.max())
    weights, times, speeds = weights / weights.sum(), times[likely], speeds[likely]
    deviations = np.sqrt(np.maximum(variances[likely], 1e-12))
    t, speed = float(weights @ times), float(weights @ speeds)
    reaches = (
        np.geomspace(1e-3, 1.0, 80)[:, None] * (np.abs(speeds - speed) + 4.0 * deviations).max()
    )
    inside = _normal((speed + reaches - speeds) / deviations) - _normal(
        (speed - reaches - speeds) / deviations
    )
    usual, worst = np.interp(_CONFIDENCES, inside @ weights, reaches[:, 0]) + _CALIBRATION * abs(
        speed
    )
    # Rounded, since the last bits of logarithms and matrix products differ between machines.
    t_uncertainty = round(DEVIATIONS * sqrt(weights @ (times - t) ** 2), 5)
    return ApproachEstimate(
        round(t, 5), t_uncertainty, *(round(float(v), 3) for v in (speed, usual, worst))
    )


def _normal(z: Floats) -> Floats:
    """The normal distribution function, to within 0.0002. NumPy has no error function."""
    share: Floats = 0.5 + 0.5 * np.tanh(z * (0.79788 + 0.035677 * z * z))
    return share
