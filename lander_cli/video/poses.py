"""The state of a flight at any instant, between its rows too."""

import numpy as np

from lander_cli.kinds.protocol import Frames
from lander_cli.numerics.angles import wrap


def state_at(frames: Frames, t: float) -> dict[str, float]:
    """Positions follow the cubic through both rows' velocities, so a slow rate still curves."""
    times = frames["t"]
    row = int(np.searchsorted(times, t, side="right")) - 1
    state = {name: float(values[row]) for name, values in frames.items()}
    if row == len(times) - 1:
        return state
    after = {name: float(values[row + 1]) for name, values in frames.items()}
    span = after["t"] - state["t"]
    s = (t - state["t"]) / span
    for axis in ("x", "y"):
        gone, v0, v1 = after[axis] - state[axis], state[f"v{axis}"], after[f"v{axis}"]
        state[axis] += s * s * (3 - 2 * s) * gone + span * s * (1 - s) * ((1 - s) * v0 - s * v1)
    for name in ("t", "vx", "vy", "altitude", "fuel"):
        state[name] += (after[name] - state[name]) * s
    state["angle"] += wrap(after["angle"] - state["angle"]) * s
    state["accel"] = after["accel"]
    return state
