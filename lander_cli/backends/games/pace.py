"""What sets a game's pace. A replay keeps the recorded times, so this is compared instead."""

from collections import Counter, defaultdict
from typing import Any

from lander_cli.flight.origin import DIALOGS, LIMIT, VSYNC, WAIT

_SHARE, _FEWEST = 0.9, 5  # of a value's changes, in the frames of an animation that makes them


class Pace:
    """Each row has what happened since the row before. A column that says nothing is left out."""

    def __init__(self) -> None:
        self._rows = 0
        self._last: dict[str, Any] = {}
        self._limits: dict[int, float] = {}
        self._synced: set[int] = set()
        self._dialogs, self._waits = Counter[int](), defaultdict[int, float](float)
        # Of each animation that a timer holds back: its waits, and what changed when it ran.
        self._held = defaultdict[str, dict[int, float]](lambda: defaultdict(float))
        self._changes, self._changes_with = Counter[str](), Counter[tuple[str, str]]()

    def take(self, report: dict[str, Any], state: dict[str, Any] | None) -> None:
        """Take a frame, with its state if it is a row."""
        row, last = self._rows, self._last
        if state is not None:
            self._rows, self._last = row + 1, state
        if not row:
            return
        if "limit" in report:
            self._limits[row] = report["limit"]
        if report.get("vsync"):
            self._synced.add(row)
        # A frame has its time before it waits. So a pause in the outcome's frame is in no row.
        self._waits[self._rows] += report.get("waited", 0.0)
        self._dialogs[self._rows] += report.get("dialogs", 0)
        changed = [key for key, value in (state or {}).items() if value != last.get(key)]
        self._changes.update(changed)
        for animation, wait in report.get("held", {}).items():
            self._held[animation][self._rows] += wait
            self._changes_with.update((animation, key) for key in changed)

    def columns(self) -> dict[str, dict[int, Any]]:
        """Return each column's values, by row."""
        rows = range(self._rows)
        waits = [self._waits, *map(self._held.__getitem__, self._moving())]
        # Whether a tick falls in the first row or the last depends only on its place in the loop.
        inner = [max(min(row, self._rows - 2), 1) for row in rows]
        counted: dict[str, list[float]] = {
            # Off the ties, which a clock's rounding would tip.
            WAIT: [round(sum(each.get(row, 0.0) for each in waits) + 8e-4, 2) for row in rows],
            VSYNC: [int(at in self._synced and not self._limits.get(at)) for at in inner],
            DIALOGS: [self._dialogs[row] for row in rows],
        }
        columns = {name: dict(enumerate(each)) for name, each in counted.items() if any(each)}
        limits = {row: self._limits[at] for row, at in enumerate(inner) if at in self._limits}
        return columns | ({LIMIT: limits} if limits else {})

    def _moving(self) -> list[str]:
        """Return the animations that move the game: a value changes only as they run, or nearly."""
        pairs = self._changes_with.items()
        return sorted(
            {name for (name, key), n in pairs if n >= max(_SHARE * self._changes[key], _FEWEST)}
        )
