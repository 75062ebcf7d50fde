"""What a benchmark yields, and how it times things."""

import subprocess
import sys
import time
from dataclasses import dataclass
from math import inf

_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Figure:
    what: str
    value: float
    detail: str = ""
    at_least: float = -inf
    at_most: float = inf

    @property
    def met(self):
        return self.at_least <= self.value <= self.at_most

    def __str__(self):
        target = f"at least {self.at_least:g}" if self.at_least > -inf else ""
        target = f"at most {self.at_most:g}" if self.at_most < inf else target
        verdict = f" [{target}: {'met' if self.met else 'MISSED'}]" if target else ""
        detail = f" ({self.detail})" if self.detail else ""
        return f"{self.what}: {self.value:,.2f}{detail}{verdict}"


def best_seconds(*jobs, rounds=5):
    """Each job's shortest time. They take turns, so that a busy spell slows them alike."""
    best = [inf] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def peak_megabytes(*words):
    """Runs a command, which must succeed, and returns the most memory that it held."""
    # A child starts with its parent's high-water mark, so a small process must start it.
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, words)], check=True, stdout=subprocess.PIPE
    )
    return int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
