"""Snapshots of episodes, as a NumPy array with a record for each lane.

An episode's mission follows from its seed, its round and its options. So a snapshot is restored by
starting that episode again, and then putting back how far it had got.
"""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.gym.episodes import Episodes
from lander_cli.physics.lander.model import slot


def snapshot_of(episodes: Episodes) -> NDArray[np.void]:
    cases = episodes.cases
    if cases.seeds.min() < 0:
        raise ResetNeeded("Call reset before get_state.")
    frames = int(cases.fleet.states[:, slot.frame].max())
    fields = _progress(episodes) | {
        "fingerprint": np.full(len(cases.seeds), cases.fingerprint),
        "seed": cases.seeds,
        "round": cases.rounds,
        "options": cases.options(),
        "controls": episodes.recorder.latest(frames).swapaxes(0, 1),
    }
    types = [(name, values.dtype, values.shape[1:]) for name, values in fields.items()]
    snapshot = np.empty(len(cases.seeds), types)
    for name, values in fields.items():
        snapshot[name] = values
    return snapshot


def restore(episodes: Episodes, snapshot: Any, chosen: Any = None) -> None:
    """Put records into some lanes: one for each of those, one for all, or each its own."""
    cases, count, records = episodes.cases, len(episodes.over), np.atleast_1d(snapshot)
    names = records.dtype.names or ()
    if "fingerprint" not in names or (records["fingerprint"] != cases.fingerprint).any():
        remedy = "Pass what get_state gave on an environment with the same keywords."
        raise LanderError("is no snapshot of this environment", "set_state", remedy)
    if chosen is not None and not np.size(chosen):
        return
    try:
        lanes = np.arange(count)[slice(None) if chosen is None else np.array(chosen, ndmin=1)]
    except IndexError:
        remedy = f"Give numbers from 0 to {count - 1}, or a flag for each lane."
        raise LanderError("names no lanes of this environment", "lanes", remedy) from None
    if len(records) not in (1, len(lanes), count):
        cause = f"cannot put {len(records):,} states into {len(lanes):,} lanes"
        raise LanderError(cause, "set_state", "Give one state, or one for each lane.")
    if len(records) not in (1, len(lanes)):
        records = records[lanes]

    cases.seeds[lanes], cases.rounds[lanes] = records["seed"], records["round"] - 1
    options = np.broadcast_to(records["options"], lanes.shape)
    has_options = options.astype(bool)
    episodes.reset(lanes[~has_options])
    for fixed in {tuple(each.items()) for each in options[has_options]}:
        episodes.reset(lanes[options == dict(fixed)], dict(fixed))
    for name, values in _progress(episodes).items():
        values[lanes] = records[name]
    episodes.recorder.rewrite(lanes, records["controls"].swapaxes(0, 1))
    for lane in lanes.tolist() if cases.mission.faults else ():
        flown = int(cases.fleet.states[lane, slot.frame])
        cases.fleet.refill_delay(lane, episodes.recorder.latest(flown, lane).astype(np.float64))


def _progress(episodes: Episodes) -> dict[str, NDArray[Any]]:
    fleet = episodes.cases.fleet
    return episodes.memory() | {
        "state": fleet.states,
        "status": fleet.statuses,
        "over": episodes.over,
    }
