"""`render` without an output, as in a notebook."""

import re
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

import lander_cli as lander
from lander_cli.errors import LanderError
from lander_cli.video import renderer
from tests.video.films import TINY, drop, read_mp4, seconds_of


def test_a_notebook_gets_a_video_and_no_file_is_left():
    clip = lander.render(drop(1), size=TINY, fps=10)
    assert [path.name for path in Path().iterdir()] == ["test.toml"]
    (source,) = re.findall(r'<video .*src="data:video/mp4;base64,(.*?)"', clip._repr_html_())
    Path("a.mp4").write_bytes(b64decode(source))
    pictures, seconds = read_mp4("a.mp4")
    assert (len(pictures), pictures[0].shape, seconds) == (30, (36, 64, 3), pytest.approx(3))
    assert clip._repr_png_() is None
    assert len(repr(clip)) < 40


def test_a_moment_is_a_picture_that_can_be_saved():
    clip = lander.render(drop(1), at=0.5)
    assert (Image.open(BytesIO(clip._repr_png_())).size, clip._repr_html_()) == ((960, 540), None)
    clip.save("a.png")
    assert Path("a.png").read_bytes() == clip.data
    with pytest.raises(LanderError, match=r"\.png"):
        clip.save("a.gif")


@pytest.mark.parametrize(("options", "seconds"), [({}, 32), ({"speed": 1}, 42), ({"end": 9}, 11)])
def test_a_long_flight_plays_in_30_seconds_unless_a_pace_is_given(options, seconds):
    lander.render(drop(40, sim__rate=2), size=TINY, fps=1, **options).save("a.mp4")
    assert seconds_of("a.mp4") == pytest.approx(seconds)


def test_a_clip_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(renderer, "MAX_MEGABYTES", 1e-4)
    with pytest.raises(LanderError, match="Name a file"):
        lander.render(drop(1), size=TINY, fps=1)
