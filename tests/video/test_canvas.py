from math import pi

import numpy as np
import pytest

from lander_cli.video.canvas import Canvas
from lander_cli.video.overlay.panel import figures
from lander_cli.video.typeface import Face, fitted, width_of

WHITE = (255, 255, 255)


@pytest.fixture
def canvas():
    canvas = Canvas((60, 40))
    canvas.fill(0, 0, 60, 40, (0, 0, 0))
    return canvas


def ink(canvas):
    return canvas.rgba[..., 0] / 255


@pytest.mark.parametrize("x", [20.0, 20.3, 20.5])
def test_a_disc_has_its_area_and_its_centre_between_pixels(canvas, x):
    canvas.discs(np.array([x]), np.array([17.2]), 6, WHITE)
    assert ink(canvas).sum() == pytest.approx(pi * 36, rel=0.01)
    assert np.average(np.arange(60) + 0.5, weights=ink(canvas).sum(axis=0)) == pytest.approx(
        x, abs=0.02
    )


def test_a_translucent_line_is_even_and_is_clipped_however_long(canvas):
    canvas.line((-1e12, 30, 1e12), (20, 20, 20), 4, WHITE, 0.5)
    assert ink(canvas).sum(axis=0) == pytest.approx(np.full(60, 2), abs=0.15)


def test_what_leaves_one_side_does_not_come_in_at_the_other(canvas):
    canvas.discs(np.array([0.0]), np.array([0.0]), 5, WHITE)
    assert ink(canvas).sum() == pytest.approx(ink(canvas)[:6, :6].sum())
    assert ink(canvas).sum() == pytest.approx(pi * 25 / 4, rel=0.02)


def test_pillow_and_numpy_see_the_same_pixels(canvas):
    canvas.image.paste((1, 2, 3, 255), (5, 5, 6, 6))
    canvas.fill(7, 7, 8, 8, (4, 5, 6))
    assert canvas.rgba[5, 5, :3].tolist() == [1, 2, 3]
    assert canvas.picture().getpixel((7, 7)) == (4, 5, 6)


def test_names_use_only_characters_that_the_font_has():
    assert fitted("Mémé 2×Δ² 5°\n", Face(12), 999) == "Meme 2x?² 5°\\n"


def test_a_long_name_is_cut_to_fit():
    name = fitted("W" * 200, Face(12), 100)
    assert name.endswith("W…")
    assert 80 < width_of(name, Face(12)) <= 100


@pytest.mark.parametrize(
    ("value", "text"),
    [(float("nan"), "--"), (-0.004, "0.00"), (12.345, "12.35"), (-1609.3, "-1609"), (3e8, "3e8")],
)
def test_readouts_stay_short(value, text):
    assert figures(value, 2) == text
