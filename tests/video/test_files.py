"""What is written, judged by decoding it."""

import struct
import sys
import tracemalloc
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import lander_cli as lander
from lander_cli.video import theme
from lander_cli.video.painters import Moment
from tests.support import python, write
from tests.video.films import TINY, built_in, drop, near, paint, read_gif, read_mp4, seconds_of


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize(
    ("options", "seconds"),
    [
        ({}, 2 + 2),
        ({"slowmo": 2.5, "outro": 0.3}, 2 * 2.5 + 0.3),
        ({"speed": 4, "outro": 0}, 2 / 4),
        ({"duration": 1.23, "outro": 1}, 1.23 + 1),
        ({"start": -1.5, "end": 1.5, "outro": 0.5}, 1 + 0.5),
        ({"slowmo_window": (0.5, 1), "slowmo": 3, "outro": 0}, 1.5 + 0.5 * 3),
        ({"slowmo_touchdown": 0.25, "outro": 0}, 1.75 + 0.25 * 4),
    ],
)
def test_a_video_lasts_as_long_as_asked_within_a_picture(name, options, seconds):
    lander.render(drop(2), name, size=TINY, fps=12, **options)
    assert seconds_of(name) == pytest.approx(seconds, abs=1 / 12)


@pytest.mark.parametrize("fps", [7, 29.97, 30, 49, 50])
def test_gif_delays_are_at_least_20_ms_and_never_drift(fps):
    lander.render(drop(2), "a.gif", size=TINY, fps=fps, outro=0)
    _, delays = read_gif("a.gif")
    assert len(delays) == round(2 * fps)
    assert min(delays) >= 20
    assert np.abs(np.cumsum(delays) - 1000 / fps * np.arange(1, len(delays) + 1)).max() <= 5


def test_a_gif_shows_what_was_painted_and_loops():
    flight = drop(3, start__vx=3)
    lander.render(flight, "a.gif", size=(320, 180), fps=10, outro=1)
    pictures, _ = read_gif("a.gif")
    for number in (0, 14, 29):
        painted, _ = paint(flight, Moment(number / 10, clock=number / 10), (320, 180))
        error = np.abs(pictures[number] - painted).max(axis=2)
        assert error.mean() < 4
        assert (error > 48).mean() < 0.002
    with Image.open("a.gif") as gif:
        assert gif.info["loop"] == 0


def test_a_gif_holds_the_colours_that_appear_late():
    flight = drop(1, terrain__pads=[], limits__max_vertical_speed=1.99, start__fuel=0)
    lander.render(flight, "a.gif", size=(640, 360), fps=10)
    pictures, _ = read_gif("a.gif")
    ticks, fire = theme.GOOD, (255, 252, 232)
    assert not near(pictures[0], ticks, 8).any()
    assert near(pictures[-1][:120], ticks, 8).any()
    assert near(pictures[11], fire, 16).sum() > 100 + near(pictures[9], fire, 16).sum()


def test_the_same_flight_gives_the_same_gif_in_another_process_and_after_other_work():
    drop(1, start__vx=2).save("f.parquet")
    lander.render(built_in("hop"), "other.gif", size=(200, 120), duration=0.3, outro=0.2)
    lander.render("f.parquet", "here.gif", size=(200, 120), fps=8)
    arguments = ("render", "f.parquet", "-o", "there.gif", "--size", "200x120", "--fps", 8)
    assert python("-m", "lander_cli", *arguments, PYTHONHASHSEED="7").returncode == 0
    assert Path("here.gif").read_bytes() == Path("there.gif").read_bytes()


def test_an_mp4_is_h264_yuv420p_unscaled_with_its_index_first():
    flight = drop(0.5)
    lander.render(flight, "a.mp4", size=(600, 400), fps=10, outro=0)
    with av.open("a.mp4") as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            600,
            400,
        )
        assert codec.colorspace == 6  # BT.601, which is how it was converted
    data, boxes = Path("a.mp4").read_bytes(), []
    while data:
        size, name = struct.unpack(">I4s", data[:8])
        data, boxes = data[size:], [*boxes, name]
    assert boxes.index(b"moov") < boxes.index(b"mdat")
    for number, picture in enumerate(read_mp4("a.mp4")[0][:4]):
        assert np.abs(picture - paint(flight, number / 10, (600, 400))[0]).mean() < 3


def test_slow_motion_of_a_1_hz_flight_repeats_no_picture_and_changes_nothing():
    flight = drop(3, sim__rate=1)
    before = {name: values.copy() for name, values in flight.arrays.items()}
    options = {"slowmo": 4, "start": 2, "outro": 0, "hud": False, "camera": "fixed"}
    lander.render(flight, "a.gif", size=(160, 90), fps=10, **options)
    pictures, _ = read_gif("a.gif")
    assert len(pictures) == 40
    assert all((first != second).any() for first, second in pairwise(pictures))
    assert all((flight.arrays[name] == values).all() for name, values in before.items())


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_pictures_are_not_kept(name):
    flight, used = drop(2), {}

    def note(done, total):
        used[done] = tracemalloc.get_traced_memory()[0]

    lander.render(flight, name, size=(160, 90), fps=5, outro=0)  # fills the caches
    tracemalloc.start()
    try:
        lander.render(flight, name, size=(160, 90), fps=40, outro=0, progress=note)
    finally:
        tracemalloc.stop()
    assert used[80] - used[10] < 15 * 160 * 90 * 4


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_an_interrupted_render_leaves_the_old_file_and_nothing_else(name):
    def interrupt(done, total):
        if done == 20:
            raise KeyboardInterrupt

    flight = drop(2)
    write(f"out/{name}", "old")
    with pytest.raises(KeyboardInterrupt):
        lander.render(flight, f"out/{name}", size=TINY, progress=interrupt)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {name: "old"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("line", ["a.gif", "a.png", "a.mp4", "a.mp4 --slowmo 40 --size 320x180"])
def test_a_write_that_runs_out_of_room_is_an_error_and_leaves_nothing(line):
    """A short MP4 fails as it is closed, and a long one on the way."""
    drop(1).save("f.parquet")
    script = (
        "import resource; from lander_cli.cli import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); main()"
    )
    arguments = ("render", "f.parquet", "--size", "200x120", "-o", *f"out/{line}".split())
    result = python("-B", "-c", script, *arguments)
    assert result.returncode == 2
    assert "cannot be written" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(Path("out").iterdir())


def test_a_contact_sheet_runs_from_the_start_to_the_verdict():
    flight = drop(3)
    lander.render(flight, "a.png", sheet=(2, 2), size=(642, 362))
    sheet = np.asarray(Image.open("a.png"))
    assert sheet.shape == (362, 642, 3)
    moments = Moment(0), Moment(1), Moment(2), Moment(3, after=2, verdict=1)
    for index, moment in enumerate(moments):
        top, left = 182 * (index // 2), 322 * (index % 2)
        painted, _ = paint(flight, moment, (320, 180))
        assert np.abs(sheet[top : top + 180, left : left + 320] - painted).mean() < 0.01
