"""Finds a line of a guilty hunk that replays show to matter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from lander_cli.analysis.changes.blame import narrowed
from lander_cli.analysis.changes.builds import Builds, Hunks, Replay
from lander_cli.analysis.changes.diff import Hunk
from lander_cli.flight.model import Flight

_MOST_REPLAYS, _MOST_LINES = 20, 100  # for one hunk
_ALIKE = 0.6  # the share of its text that a line keeps, if it is edited and not replaced


def quote(builds: Builds, hunk: Hunk, needs: Hunks, flight: Flight | None) -> str:
    """Return that line, or nothing. With those that it `needs`, the hunk changes `flight`."""
    if hunk.what != "lines" or max(len(hunk.old), len(hunk.new)) == 1:
        return hunk.text
    if flight is None or max(len(hunk.old), len(hunk.new)) > _MOST_LINES:
        return ""
    builds.admit(parts := list(_parts(hunk)))
    target = builds.replay(needs | {hunk}, flight)
    flown: dict[Hunks, Replay] = {frozenset(parts): target}

    def gives(chosen: Sequence[Hunk]) -> bool:
        if (key := frozenset(chosen)) not in flown and len(flown) <= _MOST_REPLAYS:
            flown[key] = builds.replay(needs | key, flight)
        return key in flown and builds.alike(flown[key], target)

    needed = narrowed(parts, gives)
    if len(needed) == 1:
        return needed[0].text
    for each in sorted(needed, key=lambda each: not each.new):
        rest = [other for other in needed if other is not each]
        # A line that the rest needs only to run, as for its comma, shows nothing.
        if not isinstance(flown.get(frozenset(rest)), Flight):
            continue
        # Nor does one that only takes the place of an old line, as a comment may.
        builds.admit(removal := [replace(each, new=range(0))] if each.new and each.old else [])
        if not (removal and gives(rest + removal)) and len(flown) <= _MOST_REPLAYS:
            return each.text
    return ""


def _parts(hunk: Hunk) -> Iterator[Hunk]:
    """Yield a hunk for each line that is edited, removed or added."""
    assert hunk.file.old and hunk.file.new
    before, after = hunk.file.old.lines(), hunk.file.new.lines()
    shares = {
        (a, b): SequenceMatcher(None, before[a].strip()[:120], after[b].strip()[:120]).ratio()
        for a in hunk.old
        for b in hunk.new
    }
    pairs: list[tuple[int, int]] = []
    for a, b in sorted(shares, key=lambda pair: -shares[pair]):
        if shares[a, b] >= _ALIKE and all((a - c) * (b - d) > 0 for c, d in pairs):
            pairs.append((a, b))
    old, new = hunk.old.start, hunk.new.start
    for a, b in (*sorted(pairs), (hunk.old.stop, hunk.new.stop)):
        for at in range(old, a):
            yield Hunk(hunk.file, "lines", range(at, at + 1), range(new, new))
        for at in range(new, b):
            yield Hunk(hunk.file, "lines", range(a, a), range(at, at + 1))
        if a in hunk.old:
            yield Hunk(hunk.file, "lines", range(a, a + 1), range(b, b + 1))
        old, new = a + 1, b + 1
