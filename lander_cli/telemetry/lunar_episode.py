"""An episode of Gymnasium's LunarLander, which has its own contacts and its own verdict.

Its ground is not level, so only the legs tell of the touchdown. The episode goes on until the craft
has come to rest, for a reward of 100; or until its hull touches or it leaves the screen, for -100.
"""

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.telemetry.log import Log

_FINAL_REWARD, _LONGEST = 100.0, 1000  # the second in steps
_EDGE = 10.0  # m from the middle of the screen
_STILL, _ASLEEP = 0.01, 20  # m/s and steps; Box2D puts a body to sleep after 25 so slow
_LEAP = 0.5  # m by which a step may miss what its speed says; only a reset does more
_HILLS = 4.0  # m above the pad, higher than any ground


def episode_starts(log: Log) -> list[int]:
    columns = log.columns
    step = np.diff(columns["t"])
    leaps = [
        np.abs(np.diff(columns[name]) - columns[speed][1:] * step) > _LEAP
        for name, speed in (("x", "vx"), ("y", "vy"))
        if {name, speed} <= columns.keys()
    ]
    starts: list[int] = (np.flatnonzero(np.any(leaps, axis=0)) + 1).tolist()
    return starts


def outcome_of(log: Log) -> str:
    """Return Gymnasium's verdict: from the last reward, or else from the last observation."""
    last = {name: float(values[-1]) for name, values in log.columns.items()}
    rewards = log.columns.get("reward", np.zeros(0))[-2:]  # they may be one row short
    reward = next(iter(rewards[~np.isnan(rewards)][::-1].tolist()), None)
    step = float(np.diff(log.columns["t"][-2:])[0])
    # A logger that writes each observation before its step lacks the very last.
    outside = abs(last.get("x", 0.0) + last.get("vx", 0.0) * step) >= _EDGE
    if reward == _FINAL_REWARD:
        return "LANDED"
    if reward == -_FINAL_REWARD:
        return "OUT_OF_BOUNDS" if outside else "CRASHED"
    if len(log) >= _LONGEST:
        return "TIMEOUT"
    if reward is not None:
        return "STOPPED"
    if np.hypot(log.columns.get("vx", 0.0), log.columns["vy"])[-_ASLEEP:].max() < _STILL:
        return "LANDED"
    return "OUT_OF_BOUNDS" if outside else "CRASHED" if last["y"] < _HILLS else "STOPPED"


def touchdown_row(log: Log, outcome: str) -> int | None:
    """Return the row of the first contact, or the one before if that one is faster."""
    legs: Floats = sum(
        (np.nan_to_num(log.columns.get(name, 0.0)) for name in ("left_leg", "right_leg")),
        np.zeros(len(log)),
    )
    if (row := first(legs[1:] > 0.0)) is None:
        if outcome not in ("LANDED", "CRASHED"):
            return None
        row = int(np.diff(log.columns["vy"]).argmax()) if outcome == "LANDED" else len(log) - 2
    return row + int(log.columns["vy"][row + 1] < log.columns["vy"][row])
