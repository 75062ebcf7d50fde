"""What naming the causes adds to a failing `verify` of 5,000 landings, in time and memory."""

import os
import resource
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import lander_cli as lander
from tests.benchmarks.figures import Figure, peak_megabytes

FLIGHTS = int(os.environ.get("FLIGHTS", "5000"))
ROUNDS = int(os.environ.get("ROUNDS", "2"))
VERIFY = """
import sys, lander_cli.analysis.causes.inquiry as inquiry
from lander_cli.cli import execute
if sys.argv[1] == "without":
    inquiry.verified_clue = lambda *_: None
assert execute(["verify", "--jobs", "1", *sys.argv[2:]]) == 1
"""
# The flights of the first two folders were flown under other physics than their missions state.
CASES = {
    "two terms": ("terms", {"physics.gravity": 1.61, "physics.turn_rate": 59}, []),
    "no term": ("other", {"physics.throttle_rate": 2}, []),
    "a setting": ("plain", {}, ["--set", "physics.gravity=1.63"]),
}


def cost(*arguments):
    """The processor time and the peak memory of one run."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = peak_megabytes(sys.executable, "-c", VERIFY, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, megabytes


def store(root):
    """Replay each landing under each case's physics, in ten folders."""
    for seed in range(FLIGHTS):
        flight = lander.run("apollo11", seed=seed)
        for folder, secret, _ in CASES.values():
            replayed = lander.replay(flight, overrides=secret)
            stored = replace(replayed, mission=flight.mission, origin=flight.origin)
            stored.save(Path(root, folder, str(seed % 10), f"{seed}.parquet"))


def measure():
    with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ, LANDER_JIT="1"):
        store(root)
        for name, (folder, _, options) in CASES.items():
            modes = ("without", "with")
            runs = [cost(mode, Path(root, folder), *options) for mode in modes * ROUNDS]
            (plain, low), (named, high) = min(runs[::2]), min(runs[1::2])
            detail = f"{named:.1f} s against {plain:.1f} s"
            yield Figure(f"{name}, time with causes", named / plain, detail, at_most=1.5)
            small, large = (cost(mode, Path(root, folder, "0"), *options)[1] for mode in modes)
            detail = f"{high - low:.0f} MB more than without causes, against {large - small:.0f} MB"
            growth = high / (low + large - small)
            yield Figure(f"{name}, memory for all over a tenth", growth, detail, at_most=1.15)
