"""Against a real Dask scheduler and two worker processes, all on the loopback address."""

import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import lander_cli as lander
from tests.support import fly

VARY = {"start.vx": "uniform(-9,9)", "seed": "uniform(0,1e6)"}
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

    there = lander.sweep(
        "apollo11", 600, vary=VARY, overrides=QUICK, scheduler=address, progress=kill_one
    )
    assert [worker.poll() is None for worker in workers] == [False, True]
    assert there.hash == lander.sweep("apollo11", 600, vary=VARY, overrides=QUICK).hash

    monkeypatch.setattr("lander_cli.parallel.cluster.sources_digest", lambda: "edited")
    assert "other physics" in cli(*line, "--scheduler", address).err
