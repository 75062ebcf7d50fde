"""Cuts a sweep into blocks of a size that suits how they are flown, and hands them to workers."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from lander_cli.backends.backend import Backend
from lander_cli.controls.pilot_needs import Need
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.machine import cores
from lander_cli.model.schema import concatenate
from lander_cli.numerics.jit import Job, prepare
from lander_cli.sweeps.blocks import Block, CaseFailed, Part, Variant, simulate_block
from lander_cli.sweeps.case_table import CaseTable
from lander_cli.workers.parallel import Progress, parallel_map, workers_for

_FEWEST_TO_REHEARSE = 24  # cases
_SECONDS_IN_A_BLOCK = 0.1  # if it is interpreted, so that the workers finish together
_ROWS_IN_A_GROUP = 16_384
_CASES_WORTH_AN_ENGINE = 100


def simulate_blocks(
    variant: Variant,
    other: Variant | None,
    total: int,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
    needs: set[Need],
) -> Generator[Block, None, None]:
    """Compile at once, so that timing can leave that out, and return a generator of the blocks.

    `needs` gains what the pilot reads, if the variant lists that.
    """
    variants = [variant, other] if other else [variant]
    outside = not any(each.cases.backend.in_process for each in variants)
    together, size = all(each.as_fleet for each in variants), min(v.block_size for v in variants)
    threads = False
    if outside:
        jobs = jobs or max(1, min(cores(), total // _CASES_WORTH_AN_ENGINE))
    elif together and not scheduler and total > _FEWEST_TO_REHEARSE:
        seconds = _rehearse(variant, other, total, jobs or cores())
        if seconds is None:
            threads = all(each.in_vectors for each in variants)
        elif not any(each.template.python_pilot for each in variants):
            jobs = jobs or workers_for(seconds, cores())
            size = min(size, ceil(total * _SECONDS_IN_A_BLOCK / seconds))
    report = progress and (lambda done, _: progress(min(done * size, total), total))
    work = partial(simulate_block, _lightened(variant), other and _lightened(other))
    files = [file for each in variants if scheduler for file in _files_read(each)]

    backends = [each.cases.backend for each in variants]
    finish = partial(_finish, backends) if outside else None

    def blocks() -> Generator[Block, None, None]:
        try:
            parts = _Parts(range(0, total, size), total, variant.cases.table)
            done = parallel_map(
                *(work, parts, jobs, report, scheduler, threads, lambda _: files, finish),
                alike=True,
                most_in_a_chunk=1 if together else 5,
            )
            with closing(done):
                for block, read in done:
                    needs.update(read)
                    yield block
            _finish(backends)  # before the table is kept
            return
        except CaseFailed as failure:
            case, message = failure.case, str(failure.error)
        with suppress_warnings(), naming(case):
            for each in variants:
                each.cases.flight(case)  # again here, where its traceback can be shown
            raise LanderError(message)

    return blocks()


@dataclass(frozen=True)
class _Parts(Sequence[Part]):
    """Made as they are needed. A worker is sent only its own rows of a table."""

    firsts: range
    total: int
    table: CaseTable | None

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, firsts=self.firsts[index])
        first = self.firsts[index]
        stop = min(first + self.firsts.step, self.total)
        tabled = self.table.values_in(np.arange(first, stop)) if self.table else None
        return Part(first, stop, tabled)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _lightened(variant: Variant) -> Variant:
    table = variant.cases.table
    return replace(variant, cases=replace(variant.cases, table=table and table.headers_only()))


def _rehearse(variant: Variant, other: Variant | None, total: int, workers: int) -> float | None:
    """Fly the first few cases, and compile whatever they show to be worth it for all.

    Return about how long all would take on one core, or None if the flights are compiled.
    """
    job, count = Job(workers, alike=True, rehearsal={}), min(max(total // 200, 2), 6)
    with suppress(CaseFailed), job.item(total / count):  # the blocks will report a failure
        simulate_block(variant, other, Part(0, count))
    return prepare(job)


def _finish(backends: Iterable[Backend]) -> None:
    for backend in backends:
        backend.finish()


@contextmanager
def naming(case: int) -> Iterator[None]:
    """Add a case's number to an error."""
    try:
        yield
    except LanderError as error:
        named = type(error)(
            error.cause, f"case {case}: {error.where}".removesuffix(": "), error.remedy
        )
        named.case = case
        raise named from error.__cause__


def _files_read(variant: Variant) -> list[PathLike]:
    """Return the files that a worker reads. The mission files themselves are sent, parsed."""
    recipe = variant.cases.recipe
    sent = [layer.path for layer in (*recipe.own, *recipe.changes)]
    return [file for file in recipe.sources() if file not in sent and Path(file).is_absolute()]


def regroup(blocks: Iterable[Block]) -> Iterator[Block]:
    group: list[Block] = []
    rows = 0
    for block in blocks:
        group.append(block)
        rows += len(block["case"])
        if rows >= _ROWS_IN_A_GROUP:
            yield concatenate(group)
            group, rows = [], 0
    if group:
        yield concatenate(group)
