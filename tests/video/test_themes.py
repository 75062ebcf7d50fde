"""Themes: the built-in ones, users' files, and the mission key."""

from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import lander_cli as lander
from lander_cli.errors import LanderError, LanderWarning
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Moment
from lander_cli.video.theme import THEMES
from lander_cli.video.theme_file import load_theme
from lander_cli.video.typeface import Face, write
from tests import support
from tests.support import fly
from tests.video.films import built_in, drop, near, paint

FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
PINK = (255, 0, 255)


def themed(text):
    return load_theme(support.write("art/t.toml", text))


def picture_of(flight, **options):
    lander.render(flight, "a.png", size=(320, 180), **options)
    return np.asarray(Image.open("a.png")).astype(int)


def standing(width, height):
    return fly(craft__width=width, craft__height=height, start__on_ground=True, sim__max_time=1)


@pytest.mark.parametrize("mission", ["apollo11", "paddle", "rover"])
def test_every_theme_colours_every_kind(mission):
    brief = {"sim.max_time": 0.2}
    flight = lander.run("racer" if mission == "rover" else mission, overrides=brief)
    for theme in THEMES.values():
        picture, _ = paint(flight, Moment(0.2, 2, 1), (320, 180), theme=theme, debug=True)
        assert tuple(picture[-1, 0]) == theme.panel
        assert near(picture[-25:], theme.ink, 12).any()


@pytest.mark.parametrize(("width", "height"), [(2, 4), (1, 10)])
def test_a_tall_craft_is_a_rocket_with_a_round_window(width, height):
    picture, _ = paint(
        standing(width, height), 0, (1280, 720), hud=False, zoom=4, theme=THEMES["light"]
    )
    glass = near(picture, (14, 24, 46), 2)
    rows, columns = np.nonzero(glass & np.roll(glass, 1, 0) & np.roll(glass, 1, 1))
    assert np.ptp(columns) == pytest.approx(np.ptp(rows), abs=2)


@pytest.mark.parametrize(("box", "drawn"), [((4, 3), (1.5, 3)), ((1, 4), (1, 2))])
def test_a_sprite_keeps_its_proportions_and_stands_on_the_ground(box, drawn):
    sprite = Image.new("RGBA", (50, 50))
    sprite.paste(PINK, (3, 4, 13, 24))
    sprite.save(support.write("art/ship.png", ""))
    theme = themed('sprite = "ship.png"')
    picture, camera = paint(standing(*box), 0, (1280, 720), hud=False, theme=theme)
    rows, columns = np.nonzero(near(picture, PINK, 90))
    size = np.ptp(columns) + 1, np.ptp(rows) + 1
    assert size == pytest.approx(np.multiply(drawn, camera.scale), abs=2)
    assert rows.max() + 1 == pytest.approx(camera.to_screen(0, 0)[1], abs=1)


def test_a_background_fills_the_sky_without_stretching():
    back = Image.new("RGB", (100, 400), "navy")
    back.paste(PINK, (40, 180, 60, 200))
    back.save(support.write("art/back.png", ""))
    theme = themed('background = "back.png"')
    picture, _ = paint(drop(9), 0, hud=False, theme=theme)
    rows, columns = np.nonzero(near(picture, PINK, 120))
    assert (np.ptp(rows), np.ptp(columns)) == pytest.approx((128, 128), abs=4)


@pytest.mark.parametrize("table", ["colours", "colors"])
def test_a_file_changes_its_base_and_chooses_instruments(table):
    theme = themed(
        f'base = "light"\ninstruments = ["fuel"]\n[{table}]\nsky = "#f0f"\ngood = "blue"'
    )
    picture, _ = paint(drop(9), 0, theme=theme)
    assert (tuple(picture[0, 0]), tuple(picture[-1, 0])) == (PINK, (255, 255, 255))
    assert near(picture[-12], (0, 0, 255), 0).sum() > 580  # the one gauge is as wide as the panel
    assert paint(drop(9), 0, theme=themed("instruments = []"))[1].height == 360


def test_a_users_font_draws_its_scripts_whole():
    text = "Ẫgy Посадка"
    canvas, expected = Canvas((500, 200)), Image.new("L", (500, 200), 255)
    write(canvas, text, 20, 120, Face(40, font=FONT.read_bytes()), (0, 0, 0))
    ImageDraw.Draw(expected).text((20, 120), text, 0, ImageFont.truetype(FONT, 40), "ls")
    assert np.abs(canvas.rgba[..., 0] - np.asarray(expected, int)).max() <= 1


@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [("שלום 12", "12 םולש"), ("مرحبا", "\ufe8e\ufe92\ufea3\ufeae\ufee3")],  # its joined forms
)
def test_hebrew_and_arabic_run_from_the_right_without_fribidi(text, from_the_left, monkeypatch):
    monkeypatch.setattr(ImageFont.core, "HAVE_RAQM", False)
    canvas, expected = Canvas((800, 300)), Image.new("L", (800, 300), 255)
    write(canvas, text, 20, 200, Face(120, font=FONT.read_bytes()), (0, 0, 0))
    ImageDraw.Draw(expected).text((20, 200), from_the_left, 0, ImageFont.truetype(FONT, 120), "ls")
    ours, theirs = (Image.fromarray(255 - np.asarray(p)) for p in (canvas.rgba[..., 0], expected))
    assert ours.getbbox()[1::2] == pytest.approx(theirs.getbbox()[1::2], abs=2)
    inks = [np.asarray(p.crop(p.getbbox()).resize((100, 40))).ravel() for p in (ours, theirs)]
    assert np.corrcoef(inks)[0, 1] > 0.9


@pytest.mark.parametrize(
    ("text", "colour"),
    [
        ("rgb(1 2 3)", (1, 2, 3)),
        ("RGBA(1, 2, 3, 1)", (1, 2, 3)),
        ("rgb(100% none 20% / 100%)", (255, 0, 51)),
        ("#010203ff", (1, 2, 3)),
        ("hsl(120deg 50% 50%)", (64, 191, 64)),
        ("hwb(0.5turn 20% 40%)", (51, 153, 153)),
        ("lab(50 0 0)", (119, 119, 119)),  # 18.4% of white
        ("oklch(62.8% 0.2577 29.23)", (255, 0, 0)),
        ("color(display-p3 0 1 0)", (0, 255, 0)),
    ],
)
def test_each_way_in_which_css_writes_an_opaque_colour(text, colour):
    assert load_theme(support.write("t.toml", f'colours.sky = "{text}"')).sky == colour


def test_letters_that_the_font_lacks_are_named():
    support.write("t.toml", f"font = '{FONT}'")
    with pytest.warns(LanderWarning, match="lacks '月'"):
        picture_of(drop(1), theme="t.toml", title="Луна 月")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('sprite = "gone.png"', "line 1: sprite gone.png"),
        ('sprite = "t.toml"', "not a picture"),
        ('sprite = "cut.png"', "not a picture"),
        ('sprite = "clear.png"', "wholly transparent"),
        ('sprite = "wide.png"', "over the limit of 4096x4096"),
        ('background = "huge.png"', "over the limit of 8192x8192"),
        ('font = "wide.png"', "not a font"),
        ('base = "mras"', "Did you mean mars?"),
        ('sprit = "a.png"', "Did you mean sprite?"),
        ('instruments = ["fule"]', "fuel"),
        ('[colors]\nsky = "#12"', "line 2: colors.sky"),
        ('[colours]\nsky = "#11223344"', "opaque"),
        ('[colours]\nsky = "oklch(0.5 0.1 9 / 50%)"', "opaque"),
        ('[colours]\nsky = "rgb(300,0,0)"', "opaque"),
        ("[colours]\nghosts = []", "colours.ghosts"),
        ("[colours", "not valid TOML"),
    ],
)
def test_a_bad_theme_is_explained_and_leaves_no_file(text, message):
    Image.new("RGBA", (4, 4)).save("clear.png")
    Image.new("L", (4097, 1)).save("wide.png")
    Image.new("1", (8193, 2)).save("huge.png")
    support.write("cut.png", Path("clear.png").read_bytes()[:45])
    support.write("t.toml", text)
    with pytest.raises(LanderError) as caught:
        lander.render(drop(1), "out/a.mp4", theme="t.toml")
    assert message in str(caught.value)
    assert not Path("out").exists()


def test_a_mission_names_its_theme_without_changing_its_flight_or_going_stale():
    text = "start.y = 14\n"
    plain = lander.run(support.write("flights/m.toml", text))
    plain.save("flights/m.parquet")
    red = lander.run(support.write("flights/m.toml", f'theme = "mars"\n{text}'))
    assert red.hash == plain.hash
    assert lander.verify("flights").counts["identical"] == 1
    red.save("red.parquet")
    assert (picture_of("red.parquet") == picture_of(plain, theme="mars")).all()
    assert (picture_of("red.parquet", theme="moon") == picture_of(plain)).all()


def test_a_theme_file_that_a_flight_names_is_never_read():
    path = support.write("t.toml", 'base = "light"').absolute()
    flight = drop(1)
    named = replace(flight, mission=flight.mission.model_copy(update={"theme": str(path)}))
    with pytest.warns(LanderWarning, match="never read"):
        assert (picture_of(named) == picture_of(flight)).all()


def test_a_tall_picture_is_close_and_keeps_its_edges_clear():
    flight, size = built_in("apollo11"), (360, 640)
    for moment in (Moment(1), Moment(11), Moment(flight.duration, 2, 1)):
        picture, camera = paint(flight, moment, size, theme=THEMES["light"], title="A title")
        assert not near(picture[:44], (20, 24, 34), 60).any()
        assert (picture[-64:] == 255).all()
        row = flight.row(flight.index_at(moment.t))
        assert camera.to_screen(row["x"], row["y"])[0] == pytest.approx(180, abs=30)
    assert 4 * camera.scale > 360 / 3


def test_run_films_in_the_missions_own_theme_and_stores_only_its_name(cli):
    support.write("game/t.toml", '[colours]\nsky = "#f0f"')
    support.write("game/m.toml", 'theme = "t.toml"\nsim.max_time = 0.1')
    assert cli("run", "game/m.toml", "-o", "f.parquet", "--video", "a.png").status == 0
    assert Image.open("a.png").getpixel((1270, 2)) == pytest.approx(PINK, abs=10)
    assert lander.load("f.parquet").mission.theme == "t.toml"
    support.write("game/t.toml", 'sprite = "gone.png"')
    assert cli("run", "game/m.toml", "-o", "g.parquet", "--video", "b.png").status == 2
    assert not Path("g.parquet").exists()


def test_a_stored_sweep_does_not_depend_on_the_theme():
    text = "start.y = 14\n"
    path = support.write("flights/m.toml", text)
    lander.sweep(path, 2, vary={"start.vx": "uniform(0,1)"}, output="flights/m.parquet")
    support.write(path, f'theme = "mars"\n{text}')
    assert lander.verify("flights").counts["identical"] == 1


def test_a_rover_takes_the_themes_sprite_and_ground():
    Image.new("RGB", (10, 20), PINK).save(support.write("art/car.png", ""))
    flight = lander.run("lrv", overrides={"sim.max_time": 0.1, "start.heading": 90})
    theme = themed('base = "mars"\nsprite = "car.png"\ninstruments = ["fuel"]')
    picture, camera = paint(flight, 0, theme=theme)
    rows, columns = np.nonzero(near(picture, PINK, 90))
    radius = flight.mission.craft.radius * camera.scale
    assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == pytest.approx((2 * radius, radius), abs=2)
    red, _, blue = np.median(picture, axis=(0, 1))
    assert red > 2 * blue
    assert camera.height < 360  # a rover has no fuel gauge, so it keeps its own instruments


def test_the_manuals_theme_loads():
    for name in ("ship", "sky"):
        Image.new("RGB", (4, 4), PINK).save(support.write(f"art/{name}.png", ""))
    support.write("art/game.ttf", FONT.read_bytes())
    page = (support.ROOT / "docs" / "themes.md").read_text("utf-8")
    assert themed(page.split("```toml\n")[1].split("```")[0]).accent == (255, 215, 0)
