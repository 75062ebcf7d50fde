"""Videos and charts of a recorded game."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lander_cli as lander
from lander_cli.video.games.projector import projecting
from tests.games.support import KINDS, game, needs_pygame, played
from tests.support import write


def ships_in(path):
    """Return the middle of the red pixels in each half of a picture, as shares of its height."""
    pixels = np.asarray(Image.open(path).convert("RGB"), int)
    red = (pixels[..., 0] > 220) & (pixels[..., 1:].max(axis=2) < 30)
    return [np.nonzero(half)[0].mean() / len(red) for half in np.array_split(red, 2, axis=1)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_games_own_pictures_are_filmed_unless_it_has_changed(kind):
    flight = played(path := game(kind)).flight
    lander.render(flight, "a.png", game=path, at=0.5)
    assert Image.open("a.png").size == (960, 720)
    assert ships_in("a.png")[0] * 300 == pytest.approx(
        flight.row(flight.index_at(0.5))["y"], abs=1.5
    )
    lander.render(flight, "a.gif", game=path, start=-0.1, slowmo=2, outro=0.2, size=(200, 150))
    assert Image.open("a.gif").n_frames > 3
    with pytest.raises(lander.LanderError, match=r"no longer plays a .* in rocks\[7\].x"):
        lander.render(flight, "b.png", game=game(kind, faster=("SPEED * dt", "dt")))


@needs_pygame
def test_side_by_side_both_endings_are_seen():
    path = game("py")
    late = played(path).flight
    (early,) = lander.record(
        path, "b.parquet", inputs=lander_log("2,keydown,KeyA"), overrides={"sim.max_time": 3}
    )
    assert late.duration > early.flight.duration + 0.05
    keywords = {"start": -0.05, "slowmo": 4, "outro": 0, "size": (800, 300), "hud": False}
    lander.render(late, "a.gif", beside=early.flight, game=path, **keywords)
    heights = [flight.row(-4)["y"] / 300 for flight in (late, early.flight)]
    assert ships_in("a.gif") == pytest.approx(heights, abs=0.03)


def lander_log(row):
    return write("other.csv", f"t,type,code\n{row}\n")


@needs_pygame
def test_without_the_game_there_is_a_diagram_a_chart_and_a_report(cli):
    flight = played(path := game("py")).flight
    lander.render(flight, "a.png", at=0.5, hud=False)
    pixels = np.asarray(Image.open("a.png").convert("RGB"))
    assert (pixels == (255, 190, 70)).all(axis=2).any()  # the rocks
    figure = lander.plot(flight, column=["rocks[7].x", "rocks"])
    titles = [axes.get_title("left") for axes in figure.axes]
    assert titles[-2:] == ["rocks[7].x", "rocks"] and figure.axes[0].yaxis_inverted()
    game("py", heavier=("400 - 800", "700 - 800"))
    result = cli("verify", "flights", "--game", path, "--html", "r.html", "--video", "v")
    assert (result.status, result.err) == (1, "")
    assert "<canvas" in Path("r.html").read_text("utf-8") and Path("v/a.mp4").exists()


@needs_pygame
def test_a_gif_of_a_shaded_sky_has_no_bands():
    sky = """sky = pygame.Surface((2, 2))
for at, colour in enumerate(("#090824", "#dd5c6c", "#16a0ff", "#ffe07a")):
    sky.set_at(divmod(at, 2), colour)
sky = pygame.transform.smoothscale(sky, (400, 300))
while True:"""
    path = game("py", sky=("while True:", sky), fill=('fill("#102040")', "blit(sky, (0, 0))"))
    flight, look = played(path).flight, {"game": path, "size": (400, 300), "hud": False}
    lander.render(flight, "a.png", at=0, **look)
    lander.render(flight, "a.gif", end=0.1, outro=0, **look)
    # Seen from afar, each square of four pixels has the colour that the game drew there.
    true, shown = (
        np.asarray(Image.open(name).convert("RGB").reduce(2), float) for name in ("a.png", "a.gif")
    )
    assert np.abs(shown - true).mean() < 1.5


@needs_pygame
def test_even_frames_are_filmed_evenly_despite_a_coarse_clock():
    path = game(
        "py", "n += 1", n=("while True:", "n = 0\nwhile True:"), red=('"#102040"', "(n, 0, 0)")
    )
    with projecting(path, None) as projector:
        picture = projector(played(path).flight)
        shown = [picture(n / 30 - 0.0001 * (n % 2)).getpixel((0, 0))[0] for n in range(12)]
    assert set(np.diff(shown)) == {2}
