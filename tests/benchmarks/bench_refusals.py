"""How long `lander` takes to refuse a file that is over a limit, with 2 GB of address space."""

import contextlib
import tempfile
import time
from pathlib import Path

from tests.bad_input.oversize import CASES, capped, prepare
from tests.benchmarks.figures import Figure


def _seconds(line, words):
    start = time.perf_counter()
    done = capped("-m", "lander_cli", *line.split())
    seconds = time.perf_counter() - start
    assert (done.returncode, words in done.stderr) == (2, True), (line, done.stderr)
    return seconds


def measure(cases=CASES):
    times = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        prepare()
        for case in cases:
            case.make(case.file)
            times |= {line: _seconds(line, case.words) for line in case.lines}
            Path(case.file).unlink()
    slowest = max(times, key=times.get)
    detail = (
        f"`{slowest}`; the median of {len(times)} is {sorted(times.values())[len(times) // 2]:.2f}"
    )
    yield Figure("seconds for the slowest refusal", times[slowest], detail, at_most=2)
