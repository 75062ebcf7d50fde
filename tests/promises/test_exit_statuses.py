"""The exit statuses that scripts rely on."""

import pytest

import lander_cli as lander
from tests.support import write


@pytest.fixture
def flights():
    lander.run("hop").save("hop.parquet")
    lander.run("hop", overrides={"limits.max_vertical_speed": 0.01}).save("crash.parquet")
    write("bad.parquet", "not a flight")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("run hop --set limits.max_vertical_speed=0.01", 0),
        ("replay crash.parquet", 0),
        ("check hop.parquet", 0),
        ("check crash.parquet", 1),
        ("check crash.parquet bad.parquet", 2),
        ("verify crash.parquet", 0),
        ("verify hop.parquet --set physics.gravity=1.7", 1),
        ("verify hop.parquet missing", 2),
        ("accept hop.parquet --set limits.max_vertical_speed=0.01", 1),
        ("accept hop.parquet --set limits.max_vertical_speed=0.01 --allow-flips", 0),
        ("diff hop.parquet hop.parquet", 0),
        ("diff hop.parquet crash.parquet", 1),
        ("sweep hop -n 1 --set limits.max_vertical_speed=0.01", 0),
        ("sweep hop -n 1 --set limits.max_vertical_speed=0.01 --min-success 0.5", 1),
        ("run hop --no-such-option", 2),
        ("export hop.parquet -o bad.parquet/x.csv", 2),
    ],
)
def test_exit_statuses(cli, flights, line, status):
    assert cli(*line.split()).status == status


def test_an_interruption_exits_130(cli):
    write("stop.py", "def pilot(mission):\n    raise KeyboardInterrupt")
    assert cli("run", "hop", "--pilot", "stop.py:pilot").status == 130
