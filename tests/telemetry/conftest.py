import re
import shlex

import pytest
from pytest import approx

import lander_cli as lander


@pytest.fixture
def result(cli):
    """Whether the import asks, and the outcome and vy that it, or its first answer, gives."""

    def run(path):
        first = cli("import", path, "-o", "f.parquet")
        if first.status:
            options = re.search(r"\n +\(1\) (.*) gives", first.err)[1]
            assert cli("import", path, "-o", "f.parquet", *shlex.split(options)).status == 0
        flight = lander.load("f.parquet")
        vy = flight.touchdown and approx(flight.touchdown["vy"], rel=0.03)
        return "asks" if first.status else "knows", (flight.outcome, vy)

    return run
