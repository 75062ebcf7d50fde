import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lander_cli.video.painters import Moment
from tests.support import write
from tests.video.films import drop, paint, seconds_of

QUICK = ("--size", "64x36", "--fps", 5)


@pytest.fixture(autouse=True)
def stored(in_empty_folder):
    flight = drop(2)
    flight.save("f.parquet")
    return flight


def files_in(folder):
    paths = Path(folder).rglob("*")
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


def test_a_png_shows_the_verdict_unless_a_moment_is_chosen(cli, stored):
    assert cli("render", "f.parquet", "-o", "a.png", "--json").json == {"path": "a.png"}
    assert (
        np.asarray(Image.open("a.png")) == paint(stored, Moment(2, 2, 1), (1280, 720))[0]
    ).mean() > 0.9999


def test_the_picture_options_reach_the_painter(cli, stored):
    ghost = drop(1.5)
    ghost.save("g.parquet")
    options = "--at 1 --size 300x200 --camera fixed --zoom 1.5 --no-hud --debug --ghost g.parquet"
    assert cli("render", "f.parquet", "-o", "a.png", *options.split()).status == 0
    look = {"camera": "fixed", "zoom": 1.5, "hud": False, "debug": True, "ghosts": (ghost,)}
    assert (np.asarray(Image.open("a.png")) == paint(stored, 1, (300, 200), **look)[0]).all()


def test_the_time_options_reach_the_timeline(cli):
    options = "--start 0.2 --end -0.2 --slowmo-window -1:-0.6 --slowmo 5 --speed 2 --outro 0.4"
    assert cli("render", "f.parquet", "-o", "a.gif", *QUICK, *options.split()).status == 0
    assert seconds_of("a.gif") == pytest.approx(1.2 / 2 + 0.4 * 5 + 0.4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.avi", "End it in .gif or .mp4 or .png"),
        ("a.gif --at 1", "--at: cannot take effect"),
        ("a.mp4 --sheet 2x2", "--sheet: cannot take effect"),
        ("a.png --slowmo 2", "--slowmo: cannot take effect"),
        ("a.png --outro 2", "--outro: cannot take effect"),
        ("a.png --fps 30", "--fps: cannot take effect"),
        ("a.png --start 1", "--start: cannot take effect"),
        ("a.png --sheet 2x2 --at 1", "--at: cannot take effect"),
        ("a.png --sheet 0x2", "--sheet: cannot be 0x2"),
        ("a.png --at 2.1", "--at: 2.1 s is outside"),
        ("a.png --at nan", "--at: cannot be nan"),
        ("a.gif --slowmo 2 --speed 2", "--slowmo and --speed: set the same"),
        ("a.gif --slowmo-window 0:1 --slowmo-touchdown 1", "set the same"),
        ("a.gif --slowmo-window 1", "Write it as 12:14.5"),
        ("a.gif --slowmo-window 1:0.5", "holds none of the video"),
        ("a.gif --slowmo-touchdown 0.5 --end 1", "holds none of the video"),
        ("a.gif --slowmo 0", "--slowmo: cannot be 0"),
        ("a.gif --outro -1", "--outro: cannot be -1"),
        ("a.gif --start 1.5 --end 1", "comes before --start"),
        ("a.gif --fps 60", "or write an MP4"),
        ("a.gif --slowmo 1e9", "1,000,000 pictures"),
        ("a.gif --speed 1e-320", "1,000,000 pictures"),
        ("a.gif --zoom 0", "--zoom: cannot be 0"),
        ("a.gif --camera fxed", "Did you mean fixed?"),
        ("a.gif --size big", "Write it as 1280x720"),
        ("a.gif --size 7682x4320", "to 7680x4320"),
        ("a.mp4 --size 601x400", "Use 602x400"),
        ("a.gif --ghost none.parquet", "none.parquet: no such file"),
        ("a.gif --format gif", "Name a folder"),
        ("out --format avi", "--format: cannot be 'avi'"),
        ("out --format png --slowmo 2", "--slowmo: cannot take effect"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(cli, line, message):
    before = files_in(".")
    result = cli("render", "f.parquet", "-o", *shlex.split(line))
    assert result.status == 2
    assert message in result.err
    assert files_in(".") == before


def test_a_long_video_is_announced_and_a_short_one_is_not(cli):
    line = ("render", "f.parquet", "-o", "a.gif", "--size", "64x36", "--fps", 0.1)
    assert cli(*line, "--slowmo", 10).err == ""
    notice = cli(*line, "--slowmo", 100).err
    assert "3 min 22 s" in notice
    assert "--duration" in notice


def test_a_folder_is_mirrored_and_workers_write_the_same_bytes(cli):
    for name, seconds in (("a", 1), ("b", 0.5), ("deep/a", 1.5)):
        drop(seconds).save(f"in/{name}.parquet")
    for jobs in (1, 2):
        line = ("render", "in", "-o", f"out{jobs}", "--format", "gif", "--jobs", jobs, *QUICK)
        assert cli(*line).status == 0
    assert files_in("out2") == ["a.gif", "b.gif", "deep/a.gif"]
    assert seconds_of("out2/deep/a.gif") == pytest.approx(3.5, abs=0.2)
    assert all(
        Path("out1", n).read_bytes() == Path("out2", n).read_bytes() for n in files_in("out1")
    )


def test_one_bad_flight_does_not_stop_the_rest(cli):
    write("bad.parquet", "junk")
    result = cli("render", "bad.parquet", "f.parquet", "-o", "out", "--jobs", 1, "--json", *QUICK)
    assert (result.status, result.json["passed"]) == (2, False)
    assert [each["output"] for each in result.json["results"]] == [None, str(Path("out/f.mp4"))]
    assert "bad.parquet: is not a flight file" in result.err
    assert files_in("out") == ["f.mp4"]


def test_shards_give_flights_of_one_name_different_files(cli, stored):
    for name in ("x/f", "y/f", "y/other"):
        stored.save(f"{name}.parquet")
    line = ("render", "x", "y", "-o", "out", "--format", "png", "--size", "64x36", "--only", "f")
    cli(*line, "--shard", "2/2")
    assert files_in("out") == ["f-2.png"]
    cli(*line, "--shard", "1/2")
    assert files_in("out") == ["f-2.png", "f.png"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "target", ["f.parquet -o out/a.mp4", "f.parquet g.parquet -o out --jobs 2"]
)
def test_ctrl_c_leaves_no_file(stored, target):
    stored.save("g.parquet")
    line = [sys.executable, "-m", "lander_cli", "render", *target.split(), "--slowmo", "50"]
    with subprocess.Popen([*line, "--size", "320x180"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob("out/.*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, b"")
    assert files_in("out") == []
