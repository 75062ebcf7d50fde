"""Against a real Dask scheduler and two worker processes, all on the loopback address."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import lander_cli as lander
from lander_cli.gate.dependencies import files_behind
from lander_cli.version import code_digest
from lander_cli.workers.cluster import _Chunk, _digest
from tests.support import ROOT, fly, python, write

# The width cannot be batched, so the cases go in many small blocks.
VARY = {"start.vx": "uniform(-9,9)", "terrain.width": "uniform(390,410)"}
QUICK = {"sim.rate": 10, "terrain.spacing": 2}


@pytest.fixture
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("workers")
    with LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as local:
        line = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        line += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--nthreads", "1"]
        workers = [subprocess.Popen(line, cwd=home, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with Client(local, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_verify_render_and_a_sweep_that_loses_a_worker_midway(cli, cluster, monkeypatch):
    address, workers = cluster
    for height in range(3, 9):
        fly(start__y=height).save(f"r/{height}.parquet")
    line = ("verify", "r", "--set", "physics.gravity=1.63", "--json")
    assert cli(*line, "--scheduler", address).json == cli(*line).json

    film = ("render", "r", "--format", "png", "--size", "160x90", "-o")
    assert cli(*film, "there", "--scheduler", address).status == cli(*film, "here").status == 0
    assert all(Path("there", p.name).read_bytes() == p.read_bytes() for p in Path("here").iterdir())

    def kill_one(done, total):
        if done > total / 4:
            workers[0].kill()
            workers[0].wait()

    there = lander.sweep(
        "apollo11", 600, vary=VARY, overrides=QUICK, scheduler=address, progress=kill_one
    )
    assert [worker.poll() is None for worker in workers] == [False, True]
    assert there.hash == lander.sweep("apollo11", 600, vary=VARY, overrides=QUICK).hash

    with monkeypatch.context() as patch:
        patch.setattr("lander_cli.workers.cluster.code_digest", lambda: "edited")
        assert "other code" in cli(*line, "--scheduler", address).err

    monkeypatch.setattr("lander_cli.workers.cluster._SECONDS_WITHOUT_WORKERS", 0)
    with (
        pytest.warns(lander.LanderWarning, match="no workers left"),
        pytest.raises(lander.LanderError, match="lost its last worker"),
    ):
        lander.sweep(
            "apollo11",
            6000,
            vary=VARY,
            overrides=QUICK,
            scheduler=address,
            progress=lambda *_: workers[1].kill(),
        )


def test_a_worker_must_see_the_clients_own_files():
    """The worker has a folder of the same name as the client's, but other files or none."""
    fly().save("a.parquet")
    chunk = _Chunk(
        code_digest(),
        str(Path.cwd()),
        {"a.parquet": _digest("a.parquet"), "a.toml": None},
        lambda items: list(map(str, items)),
        [1],
        None,
    )
    assert chunk.run() == ["1"]
    with pytest.raises(lander.LanderError, match="a worker has no folder /nowhere"):
        replace(chunk, folder="/nowhere").run()
    write("a.toml", "")
    with pytest.raises(lander.LanderError, match=r"does not see the same a\.toml"):
        chunk.run()
    fly(start__y=9).save("a.parquet")
    with pytest.raises(lander.LanderError, match=r"does not see the same a\.parquet"):
        chunk.run()


@pytest.mark.parametrize("edited", ["controls/script.py", "missions/builtin/hop.toml"])
def test_the_digest_of_the_code_covers_all_of_it(edited):
    shutil.copytree(ROOT / "lander_cli", "lander_cli", ignore=shutil.ignore_patterns("__pycache__"))
    script = "from lander_cli.version import code_digest; print(code_digest())"
    assert python("-c", script).stdout.strip() == code_digest()
    with Path("lander_cli", edited).open("a") as file:
        file.write("#")
    assert python("-c", script).stdout.strip() not in (code_digest(), "")


def test_the_files_behind_a_flight_include_all_that_its_mission_reads():
    write("r/p.py", "import gains")
    write("r/gains.py", "")
    write("r/_base.toml", 'base = "hop"\nterrain.file = "ground.csv"')
    write("r/m.toml", 'base = "_base.toml"\npilot = "p.py:pilot"')
    names = {Path(file).name for file in files_behind(Path("r/m.parquet"))}
    assert names == {"m.parquet", "m.toml", "_base.toml", "ground.csv", "p.py", "gains.py"}
