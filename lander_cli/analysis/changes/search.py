"""Looks for a flight on which the old build and the new differ, by varying the stored ones.

A variation that reaches new lines or a new ending is varied further, most of all if it runs a
changed line. One that ends otherwise than its parent is halved towards the border between the two
endings, where a changed limit shows.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from lander_cli.analysis.changes.blame import fewest
from lander_cli.analysis.changes.builds import Broken, Builds, Hunks, Replay
from lander_cli.analysis.changes.diff import Hunk
from lander_cli.analysis.changes.variations import Inputs, inputs_of
from lander_cli.backends.lines import Lines
from lander_cli.flight.model import Flight

_HALVINGS = 5
_TRIES_TO_SIMPLIFY = 8
_FRAMES_AFTER = 30  # that a flight keeps beyond the difference, unless its outcome changes

Reached = Callable[[Lines], frozenset[Hunk]]  # the hunks of which a replay has run a line


@dataclass(frozen=True)
class Find:
    source: Flight
    old: Flight  # as the old build flies it
    new: Replay
    hunks: Hunks


@dataclass
class _Parent:
    inputs: Inputs
    ending: Any
    weight: float = 1.0


class Search:
    """`old` and `new` are two copies, so that both builds fly at once."""

    def __init__(
        self, old: Builds, new: Builds, suspects: Sequence[Hunk], reached: Reached, known: Lines
    ) -> None:
        self._old, self._new, self._suspects, self._reached = old, new, list(suspects), reached
        self._lines, self._endings = known.pairs(), set[Any]()
        self._usual = reached(known)
        self._random = Random(0)
        self.tried = 0

    def finds(self, flights: Sequence[Flight], seconds: float) -> Iterator[Find]:
        deadline = time.monotonic() + seconds
        parents = [_Parent(each, _ending_of(each.source)) for each in inputs_of(flights)]
        self._endings |= {parent.ending for parent in parents}
        with ThreadPoolExecutor(1) as self._thread:
            try:
                while parents and self._suspects and time.monotonic() < deadline:
                    weights = [each.weight / len(each.inputs.frames) ** 0.5 for each in parents]
                    (parent,) = self._random.choices(parents, weights)
                    if find := self._vary(parent, parents, deadline):
                        self._suspects = [each for each in self._suspects if each not in find.hunks]
                        yield find
            finally:
                self._thread.submit(self._old.close).result()  # an engine belongs to its thread

    def _vary(self, parent: _Parent, parents: list[_Parent], deadline: float) -> Find | None:
        change, low, high, share = parent.inputs.varied(self._random), 0.0, 1.0, 1.0
        last = parent.inputs
        for _ in range(1 + _HALVINGS):
            if (inputs := change(share)) == last or time.monotonic() > deadline:
                break
            old, new = self._fly(last := inputs, lines := Lines())
            if isinstance(old, Broken):
                break
            if not self._old.alike(old, new) and (find := self._confirmed(inputs, old, new)):
                return find
            ending, fresh = _ending_of(old), lines.pairs() - self._lines
            if fresh or ending not in self._endings:
                on_target = self._reached(lines).intersection(self._suspects) - self._usual
                parents.append(
                    _Parent(
                        _trimmed(inputs, old), ending, 8.0 if on_target else 1.5 if fresh else 0.5
                    )
                )
                self._lines, self._endings = self._lines | fresh, self._endings | {ending}
            if share == 1.0 and ending[:2] == parent.ending[:2]:
                break
            low, high = (share, high) if ending[:2] == parent.ending[:2] else (low, share)
            share = (low + high) / 2
        return None

    def _fly(self, inputs: Inputs, lines: Lines | None = None) -> tuple[Replay, Replay]:
        self.tried, recording = self.tried + 1, inputs.recording()
        old = self._thread.submit(self._old.replay_anew, frozenset(), recording)
        new = self._new.replay_anew(frozenset(self._suspects), recording, lines)
        return old.result(), new

    def _confirmed(self, inputs: Inputs, old: Flight, new: Replay) -> Find | None:
        """Simplify a difference, and find its hunks. It counts only if both builds repeat it."""
        if not all(map(self._old.alike, (old, new), self._fly(inputs))):
            return None
        flipped = isinstance(new, Flight) and new.outcome != old.outcome

        def tried(simpler: Inputs) -> None:
            nonlocal inputs, old, new
            a, b = self._fly(simpler) if simpler != inputs else (old, old)
            if isinstance(a, Broken) or self._old.alike(a, b):
                return
            if not flipped or (isinstance(b, Flight) and b.outcome != a.outcome):
                inputs, old, new = simpler, a, b

        tried(_trimmed(inputs, old))
        if isinstance(new, Flight) and (first := self._old.compare(old, new).first_divergence):
            tried(inputs.cut(inputs.frame_of(first.t) + _FRAMES_AFTER))
        span = len(inputs.frames) - inputs.first
        for parts, part in [(n, k) for n in (1, 2, 4, 8) for k in range(n)][:_TRIES_TO_SIMPLIFY]:
            tried(inputs.idle(*(inputs.first + span * k // parts for k in (part, part + 1))))
        recording = inputs.recording()
        self._new.rename(self._new.renames, {recording: old})
        old = replace(old, mission=old.mission.model_copy(update={"expect": old.outcome}))
        return Find(inputs.source, old, new, fewest(self._new, self._suspects, recording, new))


def _trimmed(inputs: Inputs, flight: Flight) -> Inputs:
    return (
        inputs
        if flight.outcome == "STOPPED"
        else inputs.cut(inputs.frame_of(flight.duration) + 6 * _FRAMES_AFTER)
    )


def _ending_of(flight: Flight) -> tuple[Any, ...]:
    """Return what kind of flight it is: first its outcome and events, and then its texts."""
    texts = frozenset((c.name, label) for c in flight.columns for label in c.labels[:8])
    return (flight.outcome, flight.reasons), tuple(e.name for e in flight.events[:4]), texts
