"""A pool's processes end with it, and tidy up first."""

import sys
from pathlib import Path

import pytest

from tests.support import python, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")

POOL = """
import pathlib, signal, time
from lander_cli.workers.parallel import parallel_map

def work(item):
    if item == "quick":
        while not pathlib.Path("started").exists():
            time.sleep(0.01)
        return
    def miss(*_):  # the first signals, as a process that is about to block can
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(0.3)
        signal.signal(signal.SIGTERM, handler)
    if item == "deaf":
        handler = signal.signal(signal.SIGTERM, miss)
    try:
        pathlib.Path("started").touch()
        time.sleep(30)
        pathlib.Path("never stopped").touch()
    finally:
        time.sleep(1.5 * (item == "slow to tidy"))
        pathlib.Path("tidied").touch()

if __name__ == "__main__":
    results = parallel_map(work, ["quick", ITEM], jobs=2)
    next(results)
    results.close()
"""


@pytest.mark.parametrize("item", ["deaf", "slow to tidy"])
def test_a_busy_worker_is_stopped_and_may_tidy_up(item):
    done = python(write("pool.py", POOL.replace("ITEM", repr(item))))
    assert (done.returncode, done.stderr) == (0, "")
    assert (Path("tidied").exists(), Path("never stopped").exists()) == (True, False)
