"""The controls of a flight by hand, which nothing can give again. No replay may lose any."""

from dataclasses import replace

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.flight.origin import ByHand, Recording
from lander_cli.model.schema import Frames


def recorded_controls(flight: Flight, by_frame: bool = False) -> Frames:
    """Return rows with `t` and every control. `by_frame` suits an engine's own clock."""
    if isinstance(flight.origin, ByHand) and (kept := flight.origin.recording):
        return {name: np.array(values) for name, values in kept.rows.items()}
    rows = flight.outline
    return {**rows, "t": rows["frame"] / flight.mission.sim.rate} if by_frame else rows


def stopped_at(flight: Flight) -> float | None:
    """Return the time at which the recording broke off, if that is what ended it."""
    if isinstance(flight.origin, ByHand) and (kept := flight.origin.recording):
        return kept.rows["t"][-1] if kept.stopped else None
    said = flight.origin.engine
    broke_off = flight.outcome == "STOPPED" and not (said and said.engine_outcome)
    return flight.duration if broke_off else None


def with_recording(source: Flight, replay: Flight) -> Flight:
    """Keep all of a hand's controls beside a replay whose rows hold fewer, or others."""
    if not (isinstance(source.origin, ByHand) and isinstance(origin := replay.origin, ByHand)):
        return replay
    whole, bare = _recording_of(source), replace(replay, origin=replace(origin, recording=None))
    return (
        bare
        if whole == _recording_of(bare)
        else replace(bare, origin=replace(origin, recording=whole))
    )


def _recording_of(flight: Flight) -> Recording:
    if isinstance(flight.origin, ByHand) and flight.origin.recording:
        return flight.origin.recording
    rows = recorded_controls(flight, flight.mission.for_engine)
    names = [name for name in flight.controls if name in rows]
    kept = np.ones(len(rows["t"]), bool)
    kept[1:-1] = np.any([rows[name][1:-1] != rows[name][:-2] for name in names], axis=0)
    changes = {name: tuple(rows[name][kept].tolist()) for name in ("t", *names)}
    return Recording(changes, stopped_at(flight) is not None)
