"""Cuts a sweep into blocks of a size that suits how they are flown, and hands them to workers."""

from collections.abc import Generator, Iterable, Iterator
from functools import partial

from lander_cli.batch.workers import Progress, mapped
from lander_cli.errors import LanderError, quietly
from lander_cli.kinds.protocol import joined
from lander_cli.numerics.jit import compiling, expect_steps
from lander_cli.sweeps.blocks import Arm, Block, CaseFailed, fly_block, sweeping_of

_TYPICAL_STEPS = 1500
_ROWS_IN_A_GROUP = 16_384
# Ctrl-C waits for a block that is flown side by side, so it has at most about a second's steps.
_STEPS_IN_A_BLOCK = 80_000_000


def flown(
    arm: Arm,
    other: Arm | None,
    total: int,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> Generator[Block, None, None]:
    """Compiles at once, so that the clock need not count it, and then yields the blocks."""
    arms = [arm, other] if other else [arm]
    if not scheduler:
        expect_steps(total * _TYPICAL_STEPS)
    together = all(each.batched for each in arms)
    lanes = together and all(
        sweeping_of(each.template).side_by_side(each.template) for each in arms
    )
    longest = sum(each.template.sim.last_frame * each.template.sim.substeps for each in arms)
    size = min(max(_STEPS_IN_A_BLOCK // longest, 64), 4096) if lanes else 256 if together else 16
    size = min(size, total)
    if together and not scheduler and compiling():
        fly_block(arm, other, 1, total, 0)
    # A case that is built and flown alone costs far more than its steps.
    cost = size * _TYPICAL_STEPS * (1 if together else 4)
    report = progress and (lambda done, _: progress(min(done * size, total), total))
    work, threads = partial(fly_block, arm, other, size, total), lanes and compiling()

    def blocks() -> Generator[Block, None, None]:
        try:
            yield from mapped(work, range(0, total, size), jobs, report, cost, scheduler, threads)
            return
        except CaseFailed as failure:
            case, message = failure.args
        with quietly():
            for each in arms:
                each.cases.flight(case)  # again here, where its traceback can be shown
        raise LanderError(message, f"case {case}")

    return blocks()


def regrouped(blocks: Iterable[Block]) -> Iterator[Block]:
    group: list[Block] = []
    rows = 0
    for block in blocks:
        group.append(block)
        rows += len(block["case"])
        if rows >= _ROWS_IN_A_GROUP:
            yield joined(group)
            group, rows = [], 0
    if group:
        yield joined(group)
