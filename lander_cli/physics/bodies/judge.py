"""The verdict on a scene, from its last frame and its mission alone."""

from collections.abc import Sequence

from lander_cli.model.schema import Event, Frames, speeds
from lander_cli.model.verdict import Verdict, at_least, below
from lander_cli.physics.bodies.measures import living, overlaps
from lander_cli.physics.bodies.settings import BodiesMission


def judge(mission: BodiesMission, frames: Frames, events: Sequence[Event] = ()) -> Verdict:
    frame, hits, misses = (int(frames[name][-1]) for name in ("frame", "hits", "misses"))
    start = frames["frame"].searchsorted(frame)
    last = living({name: values[start:] for name, values in frames.items()})
    limits, checks = mission.limits, []
    for name, limit, measure, unit in (
        ("max_overlap", limits.max_overlap, overlaps, ""),
        ("max_rest_speed", limits.max_rest_speed, speeds, "m/s"),
    ):
        if limit is not None:
            checks.append(below(name, float(measure(last).max(initial=0.0)), limit, unit))
    if mission.paddle:
        checks.append(at_least("min_hits", float(hits), float(limits.min_hits)))

    if mission.paddle and mission.paddle.end_on_miss and misses:
        return Verdict("MISSED", (), tuple(checks))
    if frame < mission.sim.last_frame:
        return Verdict("STOPPED")
    reasons = tuple(check.name for check in checks if not check.passed)
    return Verdict("FAILED" if reasons else "COMPLETED", reasons, tuple(checks))
