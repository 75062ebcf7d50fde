"""One pilot of a ranking. It flies in its own process, so that it can harm no other's result."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from lander_cli.controls.pilot_guard import PilotTimeout, share_beacon
from lander_cli.errors import LanderError, PilotError, suppress_warnings
from lander_cli.missions.overrides import Overrides
from lander_cli.numerics.jit import count_steps
from lander_cli.sweeps.blocks import PILOT_FAULT, CaseFailed, Variant, pilot_fault
from lander_cli.sweeps.cases import Cases
from lander_cli.workers.pool import start_worker, worker_task

ERROR, FAILED, PASSED, INVALID = range(4)  # the result of a case
MOST_STRIKES = 3  # hangs and exits, after which a pilot's other cases are not flown
_STEPS_IN_A_CASE = 6000  # under a Python pilot, counted in steps of the interpreted loop
_CASES_TOGETHER = 1024
# In seconds: between two looks at a pilot, and beyond its timeout, for its own timer to stop it.
_LOOK, _GRACE = 0.05, 1.0
# For lander's own work on a case or a block, besides the pilot's time.
_PATIENCE, _PATIENCE_TO_COMPILE = 60.0, 600.0


class Contestant:
    def __init__(self, name: str, cases: Cases, total: int) -> None:
        self.name, self._total = name, total
        spec = f"{name}:pilot" if name.endswith(".py") else name
        self._cases = replace(cases, recipe=cases.recipe.changed(Overrides(pilot=spec)))
        self.results, self.scores = np.full(total, ERROR, np.int8), np.full(total, np.nan)
        self.error: str | None = None
        self._next, self._strikes, self._stopped = 0, 0, False
        self._singly = False
        self._process: Any = None

    def fly(self) -> None:
        """Fly every case. If the process dies, a new one takes up the case after that one."""
        while self._next < self._total and self._strikes < MOST_STRIKES and not self._stopped:
            ours, theirs = multiprocessing.Pipe(duplex=False)
            context = multiprocessing.get_context("spawn")
            beacon = context.RawArray("B", 1)
            arguments = theirs, beacon, self._cases, self._next, self._total, self._singly
            self._process = context.Process(target=_serve, args=arguments)
            self._process.start()
            theirs.close()
            try:
                self._await_start(ours)
                self._listen(ours, beacon)
            finally:
                self._end()
                ours.close()
        if self._strikes >= MOST_STRIKES and (left := self._total - self._next):
            self.error = (
                f"{self.error}; after {MOST_STRIKES} hangs or exits, {left:,} cases were not flown"
            )

    def stop(self) -> None:
        self._stopped = True
        with suppress(AttributeError, OSError):  # it may not have started
            self._process.terminate()

    def _await_start(self, pipe: Connection) -> None:
        """A process that ends before it has loaded the pilot is not the pilot's fault."""
        try:
            pipe.recv()
        except (EOFError, OSError):
            remedy = 'Call it from a file, under `if __name__ == "__main__":`.'
            raise LanderError("could not start a process for a pilot", "rank", remedy) from None

    def _hangs(self, pipe: Connection, beacon: Any, patience: float) -> bool:
        """Wait for a message, and time the pilot from here, in case it defeats its own timer."""
        timeout, guard, spent = self._cases.pilot_timeout, 0, 0.0
        deadline = time.monotonic() + patience + 2 * (timeout or 0.0)
        while not pipe.poll(_LOOK):
            if running := beacon[0]:
                guard, spent = running, _LOOK + (spent if running == guard else 0.0)
            if spent > (timeout or inf) + _GRACE or time.monotonic() > deadline:
                return True
        return False

    def _listen(self, pipe: Connection, beacon: Any) -> None:
        patience, singly = _PATIENCE_TO_COMPILE, self._singly
        while self._next < self._total and self._strikes < MOST_STRIKES:
            try:
                if self._hangs(pipe, beacon, patience):
                    return self._lost("hung, and could not be interrupted", singly)
                message = pipe.recv()
            except (EOFError, OSError):
                self._process.join(5)
                return self._lost(
                    f"its process exited with status {self._process.exitcode}", singly
                )
            if isinstance(message, str):  # it cannot fly at all
                self.error, self._next = self.error or message, self._total
                return None
            results, scores, error, timed_out, asked = message
            self._cases.asked.update(asked)  # one set, which all contestants share
            cases = slice(self._next, self._next + len(results))
            self.results[cases], self.scores[cases], self._next = results, scores, cases.stop
            self.error, patience = self.error or error, _PATIENCE
            self._strikes += timed_out
        return None

    def _lost(self, cause: str, singly: bool) -> None:
        """Blame the next case. If it may have been one of many, fly those again one by one."""
        if singly:
            self.error, self._next = self.error or f"case {self._next}: {cause}", self._next + 1
            self._strikes += 1
        self._singly = True

    def _end(self) -> None:
        self._process.terminate()
        self._process.join(2)
        self._process.kill()
        self._process.join()


def _serve(
    pipe: Connection, beacon: Any, cases: Cases, first: int, total: int, singly: bool
) -> None:
    start_worker(0)
    share_beacon(beacon)
    pipe.send(None)  # it has started
    os.dup2(2, 1)  # what the pilot prints must not corrupt --json
    count_steps((total - first) * _STEPS_IN_A_CASE)
    with worker_task(), suppress_warnings():
        try:
            for message in _flown(cases, first, total, singly):
                pipe.send(message)
        except LanderError as error:
            pipe.send(str(error))
        except CaseFailed as failure:
            pipe.send(failure.args[1])


def _flown(cases: Cases, first: int, total: int, singly: bool) -> Iterator[tuple[Any, ...]]:
    """Yield each block's results, scores, error, whether it timed out, and the `params` read."""
    errors: list[LanderError] = []
    variant = replace(Variant.of(cases, checked=""), on_pilot_error=errors.append)
    size = variant.block_size if variant.as_fleet and not singly else 1
    while first < total:
        numbers = np.arange(first, min(first + size, total))
        drawn = cases.draw(numbers)
        try:
            block = (
                variant.together(drawn, len(numbers))
                if size > 1
                else variant.singly(numbers, drawn)
            )
        except PilotError:  # a batched pilot has failed; find the cases one by one
            size = 1
            continue
        yield _message(variant, block, first, errors)
        first += len(numbers)
        errors.clear()


def _message(
    variant: Variant, block: Any, first: int, errors: list[LanderError]
) -> tuple[Any, ...]:
    results = np.where(block["passed"], PASSED, FAILED)
    # A flight that overflows may be the pilot's doing, while any other invalid case is everyone's.
    invalid = block["outcome"] == len(variant.support.outcomes)
    results[invalid & ~np.isin(block["reasons"], ("overflow", "engine"))] = INVALID
    results[np.isin(block["reasons"], (PILOT_FAULT, "engine"))] = ERROR
    error = pilot_fault(first, errors[0]) if errors else None
    scores = block.get("score", np.full(len(results), np.nan))
    timed_out = any(isinstance(fault, PilotTimeout) for fault in errors)
    return results, scores, error, timed_out, set(map(str, variant.cases.asked))
