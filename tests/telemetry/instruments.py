"""Landings of known speed, as many kinds of instrument and program would log them."""

from typing import NamedTuple

import numpy as np

STEP = 0.002  # seconds, of the true path
ENDINGS = "rest", "rest", "rest", "short rest", "bounce", "springs", "below", "clamped", "above"


class Case(NamedTuple):
    columns: dict[str, np.ndarray]
    t: float  # of the impact
    vy: float
    step: float
    how: str
    steady: bool  # for the last 1.5 s, so that no instrument can hide a change


def approach(random, speed):
    """Return the sinking speeds, from the impact backwards."""
    kind = random.choice(["steady", "flare", "flare", "burn", "drop"])
    ago, fast = np.arange(0, 40, STEP), speed + random.uniform(1, 10)
    if kind == "steady":
        sinks = speed + 0 * ago
    elif kind == "drop":
        # A fall of under 2 m could hide between two rows, or within the last step of a height.
        gravity = min(random.choice([1.62, 9.81]), speed**2 / 4)
        sinks = np.maximum(speed - gravity * ago, min(speed, 0.6))
    else:
        held = random.uniform(1.5, 6) * (kind == "flare")
        sinks = np.clip(speed + random.uniform(1, 4) * (ago - held), speed, fast)
    heights = np.append(0, np.cumsum((sinks[1:] + sinks[:-1]) / 2 * STEP))
    return heights[: heights.searchsorted(random.uniform(15, 150))], kind


def after_impact(random, ending, speed):
    since = np.arange(STEP, random.uniform(0.3, 1) if ending == "short rest" else 5, STEP)
    if ending == "bounce":
        up = speed * random.uniform(0.1, 0.4)
        return np.maximum(up * since - 9.81 * since**2 / 2, 0)
    if ending == "springs":
        rate = random.uniform(12, 30)
        return -speed / rate * np.exp(-0.4 * rate * since) * np.sin(rate * since)
    return -speed * since if ending in ("below", "above") else 0 * since


def logged(seed):
    random = np.random.default_rng([7, seed])
    speed = random.uniform(0.4, 1.5) if seed % 2 else random.uniform(2.6, random.choice([4, 12]))
    backwards, kind = approach(random, speed)
    path, ending = backwards[::-1], random.choice(ENDINGS)
    if pad := random.random() < 0.5:
        climb = path[0] * (1 - np.cos(np.linspace(0, np.pi, int(12 / STEP)))) / 2
        path = np.concatenate([np.zeros(int(3 / STEP)), climb, path])
    impact = (len(path) - 1) * STEP
    path = np.append(path, after_impact(random, ending, speed))
    times, step = np.arange(len(path)) * STEP, 1 / random.choice([1, 2, 5, 10, 10, 20, 30, 50, 100])
    t = np.arange(random.uniform(0, step), times[-1], step)
    t = np.sort(t + random.uniform(0, 0.3 * step, len(t)) * (random.random() < 0.3))
    ends = ending in ("below", "clamped", "above")
    t = t[: t.searchsorted(impact) + (ending != "above")] if ends else t
    true = np.interp(t, times, path)
    speeds = np.interp(t, times[1:], np.diff(path) / STEP)
    # A program that stops at the ground is a simulation, with no instruments.
    noise = 0 if ends else random.choice([0, 0, 0.005, 0.03, 0.1, 0.3])
    ground = 0 if ends else random.choice([0, 0, 0, 0.013, 0.15, 1.2, -3, 412])
    rounding = random.choice([1e-6, 1e-3, 0.01, 0.1] + [0.3048, 1] * (not ends))
    heights = true + ground + random.normal(0, noise, len(t))
    columns = {"t": t.round(4), "altitude": (np.round(heights / rounding) * rounding).round(6)}
    if (source := random.choice(["none", "none", "true", "noisy", "centred"])) != "none":
        centred = np.gradient(true, t)
        told = {"true": speeds, "noisy": speeds + random.normal(0, 0.1, len(t)), "centred": centred}
        columns["vy"] = told[source].round(random.choice([1, 2, 5]))
    if (delay := random.choice([0, 1, np.nan, np.nan, np.nan, np.nan])) >= 0 and not ends:
        columns["landed"] = 1 * ((t >= impact + delay) | (pad & (t < 3)))
    how = (
        f"{seed=} {kind} {ending} {pad=} {step=:.2g} {noise=:g} {rounding=:g} {ground=:g} "
        f"vy {source}, flag {delay if 'landed' in columns else None}"
    )
    return Case(columns, impact - t[0], -speed, step, how, kind in ("steady", "flare"))
