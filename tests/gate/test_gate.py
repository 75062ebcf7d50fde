"""The gate against real edits: each changes one line in a copy of the source."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lander_cli as lander
from tests.support import ROOT, fly, python

EDITS = [
    ("physics/lander/dynamics.py", "burnt / 2.0", "burnt / 2.001", "drifted"),
    # The rover's driver takes sines too, and its controls change before its path does.
    ("numerics/angles.py", "1 / 362880)", "1 / 362881)", "stale"),
    (
        "physics/lander/contact_class.py",
        "STEEPEST_FOOTING = 45.0",
        "STEEPEST_FOOTING = 55.0",
        "flipped",
    ),
    ("physics/lander/judge.py", "(left + right) / 2.0", "(left + right) / 2.1", "drifted"),
    ("physics/lander/settings.py", "= 1.62", "= 1.63", "stale"),
    ("world/moonscape.py", "_KNOT_GAP = 32.0", "_KNOT_GAP = 33.0", "stale"),
    ("physics/lander/autopilot.py", "_BRAKING = 0.8", "_BRAKING = 0.7", "stale"),
]


@pytest.fixture
def source():
    """A copy of the package in the working folder, which `python -m` takes before ours."""
    shutil.copytree(ROOT / "lander_cli", "lander_cli", ignore=shutil.ignore_patterns("__pycache__"))


def edit(file, old, new):
    path = Path("lander_cli", file)
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def verify(*options, **environment):
    """Only the flights at the top, which is quick. `nox -s mutations` tries the whole folder."""
    flights = sorted(ROOT.glob("replays/*.parquet"))
    return python("-m", "lander_cli", "verify", *flights, *options, **environment)


@pytest.mark.parametrize(("file", "old", "new", "status"), EDITS)
def test_the_corpus_catches_an_edit(source, file, old, new, status):
    edit(file, old, new)
    done = verify(LANDER_JIT="0")
    worst = done.stdout.partition("\n\n")[2]  # the causes come first
    assert (done.returncode, worst.split()[0]) == (1, status)


def test_a_warm_cache_hides_no_edit_to_a_helper_in_another_file(source):
    assert verify("--only", "hop", LANDER_JIT="1", LANDER_CACHE_DIR="cache").returncode == 0
    assert list(Path("cache").rglob("*.gz"))
    edit("numerics/angles.py", "(1 / 120)", "(1 / 121)")
    assert verify("--only", "hop", LANDER_JIT="1", LANDER_CACHE_DIR="cache").returncode == 1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("jobs", "how", "status"), [(1, "SIGKILL", -9), (2, "SIGINT", 130)])
def test_killing_accept_midway_leaves_every_file_whole(jobs, how, status):
    fly(sim__max_time=30, start__y=2000).save("r/000.parquet")
    old = Path("r/000.parquet").read_bytes()
    paths = [Path(shutil.copy("r/000.parquet", f"r/{k:03}.parquet")) for k in range(1, 400)]
    line = ["-m", "lander_cli", "accept", "r", "--set", "physics.gravity=1.63", "--jobs", str(jobs)]
    with subprocess.Popen(
        [sys.executable, *line], env=os.environ | {"LANDER_JIT": "0"}, stderr=subprocess.PIPE
    ) as process:
        while paths[2].read_bytes() == old and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, how))
        assert (process.stderr.read(), process.wait()) == (b"", status)
    assert {lander.load(path).mission.physics.gravity for path in paths} == {1.62, 1.63}
