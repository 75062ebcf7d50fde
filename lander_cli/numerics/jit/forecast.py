"""How much longer each entry point will be interpreted, to judge by the work so far."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf
from typing import Any

from lander_cli.machine import cores

# Among unlike items, such as a folder's flights, the first few say little about all the others.
_FARTHEST = 4.0


@dataclass
class Job:
    """A number of items of work, as one process sees it.

    Attributes:
        workers: How many processes share the items.
        alike: Whether any item is a fair sample of them all.
        rehearsal: If it is set, nothing is compiled, and it gains the arguments of each entry point
            that is not compiled yet.
    """

    workers: int = 1
    alike: bool = False
    rehearsal: dict[Any, tuple[Any, ...]] | None = None
    _begun: int = 0
    _left: float = 0.0
    _in_all: dict[object, float] = field(default_factory=lambda: defaultdict(float))
    _in_item: dict[object, float] = field(default_factory=lambda: defaultdict(float))

    @contextmanager
    def item(self, left: float) -> Iterator[None]:
        """Work on one item, after which the workers have `left` more to share."""
        self._begun, self._left = self._begun + 1, left / self.workers
        self._in_item.clear()
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)

    def charge(self, entry: object, seconds: float) -> None:
        self._in_all[entry] += seconds
        self._in_item[entry] += seconds

    def ahead(self, entry: object, expected: float) -> float:
        """Return the seconds still to come, of which `expected` are known to be in this item.

        An item that is still going is taken to last as long again.
        """
        times = min(self._left / self._begun, inf if self.alike else _FARTHEST)
        return max(expected, self._in_item[entry]) + times * (self._in_all[entry] + expected)

    @property
    def spares_a_core(self) -> bool:
        return cores() > self.workers


current: ContextVar[Job | None] = ContextVar("job", default=None)
