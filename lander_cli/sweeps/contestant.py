"""One pilot of a ranking. It flies in its own process, so that it can harm no other's result."""

import multiprocessing
import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.controls.pilot_guard import PilotTimeout, share_beacon
from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.machine import cores
from lander_cli.missions.overrides import Overrides
from lander_cli.numerics.jit import Floats, Job
from lander_cli.rules.language import UnknownName
from lander_cli.sweeps.blocks import ENGINE_FAULT, PILOT_FAULT, CaseFailed, Variant, pilot_fault
from lander_cli.sweeps.cases import Cases
from lander_cli.workers.pool import LOOK, ProcessPool, WorkerLost

ERROR, FAILED, PASSED, INVALID = range(4)  # the result of a case
MOST_STRIKES = 3  # hangs and exits, after which a pilot's other cases are not flown
_CASES_AHEAD = 4  # single ones that wait in the worker's queue, so that it is never idle
_GRACE = 1.0  # seconds beyond a pilot's timeout, for its own timer to stop it
# For lander's own work on a case or a block, besides the pilot's time.
_PATIENCE, _PATIENCE_TO_COMPILE = 60.0, 600.0


class Fault(NamedTuple):
    text: str
    unknown_name: bool = False  # a rule or the score reads a name that the flight does not have


class _Flown(NamedTuple):
    """Some cases in a row."""

    results: NDArray[Any]
    scores: Floats
    fault: Fault | None
    timed_out: bool
    asked: set[str]  # the `params` that the pilot read


class Contestant:
    def __init__(self, name: str, cases: Cases, total: int) -> None:
        self.name, self._total = name, total
        spec = f"{name}:pilot" if name.endswith(".py") else name
        self._cases = replace(cases, recipe=cases.recipe.changed(Overrides(pilot=spec)))
        self.results, self.scores = np.full(total, ERROR, np.int8), np.full(total, np.nan)
        self.fault: Fault | None = None  # the first
        self._next, self._strikes, self._stopped, self._singly = 0, 0, False, False
        self._pool: ProcessPool | None = None

    def fly(self) -> None:
        """Fly every case. If the process is lost, a new one takes up the case after that one."""
        while self._goes_on():
            beacon = multiprocessing.get_context("spawn").RawArray("B", 1)
            with ProcessPool(1, partial(_set_up, beacon)) as self._pool:
                _await_start(self._pool)
                try:
                    self._fly_on(self._pool, beacon)
                except WorkerLost as lost:
                    self._blame(lost)
        if self.fault and self._strikes >= MOST_STRIKES and (left := self._total - self._next):
            rest = f"after {MOST_STRIKES} hangs or exits, {left:,} cases were not flown"
            self.fault = self.fault._replace(text=f"{self.fault.text}; {rest}")

    def stop(self) -> None:
        self._stopped = True
        if self._pool:
            self._pool.end()

    def _goes_on(self) -> bool:
        return self._next < self._total and self._strikes < MOST_STRIKES and not self._stopped

    def _fly_on(self, pool: ProcessPool, beacon: Any) -> None:
        patience = _PATIENCE_TO_COMPILE
        size = pool.result(pool.submit(_prepare, self._cases), self._watchdog(beacon, patience))
        waiting: deque[Future[_Flown | Fault | None]] = deque()
        while self._goes_on() and not isinstance(size, Fault):
            count = 1 if self._singly else min(size, self._total - self._next)
            ahead = min(_CASES_AHEAD if count == 1 else 1, self._total - self._next)
            for first in range(self._next + len(waiting), self._next + ahead):
                waiting.append(pool.submit(_fly, first, count, self._total))
            flown = pool.result(waiting.popleft(), self._watchdog(beacon, patience))
            if isinstance(flown, _Flown):
                self._take(flown)
                patience = _PATIENCE
            else:  # it cannot fly at all; or it failed on many cases at once, which are then split
                size = flown or 1
        if isinstance(size, Fault):
            self.fault, self._next = self.fault or size, self._total

    def _take(self, flown: _Flown) -> None:
        cases = slice(self._next, self._next + len(flown.results))
        self.results[cases], self.scores[cases], self._next = (
            flown.results,
            flown.scores,
            cases.stop,
        )
        self.fault, self._strikes = self.fault or flown.fault, self._strikes + flown.timed_out
        self._cases.asked.update(flown.asked)  # one set, which all contestants share

    def _watchdog(self, beacon: Any, patience: float) -> Callable[[], bool]:
        """Time the pilot from this process, in case it defeats its own timer."""
        timeout, guard, spent = self._cases.pilot_timeout, 0, 0.0
        deadline = time.monotonic() + patience + 2 * (timeout or 0.0)

        def is_stuck() -> bool:
            nonlocal guard, spent
            if running := beacon[0]:
                guard, spent = running, LOOK + (spent if running == guard else 0.0)
            return spent > (timeout or inf) + _GRACE or time.monotonic() > deadline

        return is_stuck

    def _blame(self, lost: WorkerLost) -> None:
        """Blame the next case. If it may have been one of many, fly those again one by one."""
        if self._singly:
            exited = f"its process exited with status {lost.status}"
            cause = "hung, and could not be interrupted" if lost.status is None else exited
            self.fault = self.fault or Fault(f"case {self._next}: {cause}")
            self._next, self._strikes = self._next + 1, self._strikes + 1
        self._singly = True


def _await_start(pool: ProcessPool) -> None:
    """A process that ends before it has loaded the pilot is not the pilot's fault."""
    try:
        pool.result(pool.submit(int))
    except WorkerLost:
        remedy = 'Call it from a file, under `if __name__ == "__main__":`.'
        raise LanderError("could not start a process for a pilot", "rank", remedy) from None


# The rest runs in the worker.
_variant: Variant
_errors: list[LanderError] = []
_job = Job(cores(), alike=True)


def _set_up(beacon: Any) -> None:
    share_beacon(beacon)
    os.dup2(2, 1)  # what the pilot prints must not corrupt --json


def _prepare(cases: Cases) -> int | Fault:
    """Return how many cases to fly at once, or why none can be."""
    global _variant
    try:
        with suppress_warnings():
            _variant = replace(Variant.of(cases, checked=""), on_pilot_error=_errors.append)
    except LanderError as error:
        return Fault(str(error), isinstance(error, UnknownName))
    return _variant.block_size if _variant.as_fleet else 1


def _fly(first: int, count: int, total: int) -> _Flown | Fault | None:
    """Returns None if a batched pilot has failed on one of several cases."""
    numbers, cases = np.arange(first, first + count), _variant.cases
    _errors.clear()
    try:
        # Other pilots may have the other cores, so this process counts on none of them.
        with suppress_warnings(), _job.item((total - first - count) / count * _job.workers):
            fly = _variant.together if count > 1 else _variant.singly
            block = fly(numbers, cases.draw(numbers))
    except PilotError:
        return None
    except (LanderError, CaseFailed) as failure:
        error = failure.error if isinstance(failure, CaseFailed) else failure
        return Fault(str(error), isinstance(error, UnknownName))
    results = np.where(block["passed"], PASSED, FAILED)
    # A flight that overflows may be the pilot's doing, while any other invalid case is everyone's.
    invalid = block["outcome"] == len(_variant.support.outcomes)
    results[invalid & ~np.isin(block["reasons"], ("overflow", ENGINE_FAULT))] = INVALID
    results[np.isin(block["reasons"], (PILOT_FAULT, ENGINE_FAULT))] = ERROR
    faults = (Fault(pilot_fault(first, error), isinstance(error, UnknownName)) for error in _errors)
    timed_out = any(isinstance(error, PilotTimeout) for error in _errors)
    scores = block.get("score", np.full(count, np.nan))
    return _Flown(results, scores, next(faults, None), timed_out, set(map(str, cases.asked)))
