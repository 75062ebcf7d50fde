"""The flights of one page, thinned so that it stays within its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np

from lander_cli.flight.divergence import BodyDivergence, Divergence
from lander_cli.flight.drawable import check_drawable
from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Integers
from lander_cli.playback.packing import WORST_BYTES, pack
from lander_cli.playback.tracks import moments_of, numbers_in, track_of
from lander_cli.text import printable

_FEWEST_FRAMES = 24
_FAVOUR = 8  # the first reels may take this many times their even share


@dataclass
class Shelf:
    """Holds reels, each of which is some flights on one clock, within so many bytes of text.

    Attributes:
        due: How many reels are still to come.
    """

    room: float
    due: int = 1
    reels: dict[str, str] = field(default_factory=dict)
    scenes: dict[str, int] = field(default_factory=dict)  # flights share them

    def add(self, key: str, flights: Mapping[str, Flight], first: Divergence | None = None) -> None:
        """The flights are by their labels, and the last is drawn on top. Raises LanderError."""
        due, self.due = max(self.due, 1), self.due - 1
        check_drawable(*flights.values())
        favour = max(_FAVOUR / (1 + len(self.reels)), 1.0)
        allowed = max(self.room, 0.0) * min(favour / due, 1.0 if due == 1 else 0.5) / WORST_BYTES
        share = min(allowed / sum(map(numbers_in, flights.values())), 1.0)
        marks = [t for flight in flights.values() for t in moments_of(flight)]
        marks += [first.t] if first else []
        tracks = []
        for label, flight in flights.items():
            frames = len(flight.outline["t"])
            kept = _kept(flight, share, marks)
            # If even the fewest frames are too many, each loses some of its entities.
            part = share * frames / len(kept)
            most = 10**9 if part > 0.5 else max(int(part * _crowding(flight)), 10)
            track, shapes = track_of(flight, printable(label), kept, most)
            if (scene := pack(shapes)) not in self.scenes:
                self.scenes[scene], self.room = len(self.scenes), self.room - len(scene)
            tracks.append(track | {"scene": self.scenes[scene]})
        self.reels[key] = pack({"tracks": tracks, "difference": first and _difference(first)})
        self.room -= len(self.reels[key])

    def contents(self) -> dict[str, Any]:
        return {"reels": list(self.reels.items()), "scenes": list(self.scenes)}


def _crowding(flight: Flight) -> float:
    """Return about how many bodies or entities a frame has."""
    fields = sum(map(len, flight.entities.index.lists.values()))
    rows = flight.entities.index.values / fields if fields else len(flight)
    return rows / len(flight.outline["t"])


def _kept(flight: Flight, share: float, marks: Sequence[float]) -> Integers:
    """Return the places of a share of its frames: half evenly spread, half around the marks."""
    times = flight.outline["t"]
    count, last = max(share * len(times), _FEWEST_FRAMES), len(times) - 1
    if count >= len(times):
        return np.arange(len(times))
    places = np.unique(times.searchsorted(np.array(marks) - 1e-9).clip(0, last))
    reach = max(int(count / 4 / len(places)), 1)
    around = places[:, None] + np.arange(-reach, reach + 1)
    return np.union1d(around.clip(0, last), np.arange(0, last, ceil(2 * len(times) / count)))


def _difference(first: Divergence) -> dict[str, Any]:
    body = f"body[{first.body}]." if isinstance(first, BodyDivergence) else ""
    return {"frame": first.frame, "t": first.t, "column": body + first.column}
