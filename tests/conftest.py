import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from lander_cli.cli import execute
from tests.support import ROOT, hear_ctrl_c

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
for variable in ("GITHUB_ACTIONS", "LANDER_ENGINE"):
    os.environ.pop(variable, None)
os.environ.setdefault("LANDER_CACHE_DIR", str(ROOT / ".nox/compiled"))
hear_ctrl_c()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a `lander` command line in this process, through the real entry point."""

    def run(*arguments):
        capsys.readouterr()
        status = execute([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run
