"""The paths of many flights in one array, so that a picture of them all costs a few operations."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lander_cli.errors import LanderError, warn
from lander_cli.flight.drawable import check_drawable
from lander_cli.flight.model import Flight
from lander_cli.flight.standard_view import standard_view
from lander_cli.model.schema import first_contact_of
from lander_cli.numerics.jit import Floats
from lander_cli.text import counted
from lander_cli.video.jumps import Jumps
from lander_cli.video.outcomes import breaks_a_rule, succeeded
from lander_cli.video.timeline import Extent

MAX_FLIGHTS = 2000
RULE_BROKEN = "RULE_BROKEN"  # a success but for a rule, which a sweep counts as a failure
_SAMPLES = 768  # of each flight, at even steps
_ANGLES = {"lander": "angle", "rover": "heading"}  # the kinds that can swarm


class Poses(NamedTuple):
    """The last axis of each is the flight."""

    x: Floats
    y: Floats
    angle: Floats
    stretch: Floats  # the number of jumps in position so far


class Cloud:
    def __init__(self, flights: Iterable[Flight]) -> None:
        """Only the first flight is kept whole, as the `scene` that gives the ground."""
        scene: Flight | None = None
        paths: list[Floats] = []
        spans, outcomes, elsewhere, ground = [], [], 0, None
        for flight in flights:
            scene = flight if scene is None else scene
            _check(flight, scene, len(paths))
            view = standard_view(flight)
            ground = ground if paths else _ground_of(view)
            elsewhere += _ground_of(view) != ground
            paths.append(_resampled(view))
            contact, times = first_contact_of(view.events), view.arrays["t"]
            spans.append((times[0], times[-1], contact.t if contact else times[-1]))
            outcomes.append(_outcome_of(flight))
        if scene is None:
            raise LanderError("has no flights to draw", "the swarm", "Name some valid ones.")
        if elsewhere:
            warn(
                f"{counted(elsewhere, 'flight')} of the swarm had other ground than the one that "
                "is drawn, and may seem to end above or below it"
            )
        self.scene, self.outcomes = scene, np.array(outcomes)
        self._paths = np.stack(paths, axis=-1)
        self.starts, self.ends, contacts = np.transpose(spans)
        self.extent = Extent(
            float(self.starts.min()), float(self.ends.max()), float(np.median(contacts))
        )

    def __len__(self) -> int:
        return len(self.ends)

    def at(self, times: Floats) -> Poses:
        """Return a row of poses for each time. A flight waits at its start, and at its end."""
        shares = (times[:, None] - self.starts) / np.maximum(self.ends - self.starts, 1e-9)
        places = shares.clip(0, 1) * (_SAMPLES - 1)
        rows, flights = np.minimum(places.astype(np.intp), _SAMPLES - 2), np.arange(len(self))
        before, after = self._paths[:, rows, flights], self._paths[:, rows + 1, flights]
        share = np.where(before[3] == after[3], places - rows, np.floor(places - rows))
        return Poses(*before + share * (after - before))


def _check(flight: Flight, scene: Flight, count: int) -> None:
    kind = flight.mission.kind
    if kind not in _ANGLES or kind != scene.mission.kind:
        cause = f"cannot hold {flight.name}, which is a flight of the kind {kind}"
        raise LanderError(cause, "the swarm", "Choose all landers, or all rovers.")
    if count >= MAX_FLIGHTS:
        raise LanderError(
            f"is over the limit of {MAX_FLIGHTS:,} flights", "the swarm", "Name fewer."
        )
    check_drawable(flight)


def _outcome_of(flight: Flight) -> str:
    return RULE_BROKEN if succeeded(flight) and breaks_a_rule(flight) else flight.outcome


def _ground_of(flight: Flight) -> Any:
    terrain = getattr(flight.mission, "terrain", None)
    return terrain and terrain.points


def _resampled(flight: Flight) -> Floats:
    rows, jumps = flight.arrays, Jumps(flight, 1.0)
    angles = np.unwrap(np.nan_to_num(rows[_ANGLES[flight.mission.kind]]), period=360)
    known, *values = jumps.held(rows["t"], rows["x"], rows["y"], angles)
    times = np.linspace(known[0], known[-1], _SAMPLES)
    return np.array([*(np.interp(times, known, v) for v in values), jumps.stretch_of(times)])
