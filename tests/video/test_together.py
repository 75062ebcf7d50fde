"""Several flights in one video, the words over it, and the newer formats."""

from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import lander_cli as lander
from lander_cli.errors import LanderError, LanderWarning
from lander_cli.reports import flip_videos
from lander_cli.video import sweep_film, theme
from lander_cli.video.cast import Cast
from lander_cli.video.ghosts import legend, rivals_of
from lander_cli.video.lander.instruments import readings
from lander_cli.video.lander.track import LanderTrack
from lander_cli.video.overlay.card import card_rows
from lander_cli.video.painters import Look, Moment, painter_for
from lander_cli.video.typeface import Face, width_of, wrapped
from tests.support import fly, write
from tests.video.films import TINY, drop, near, read_mp4, seconds_of

QUICK = {"size": TINY, "fps": 10}


def picture_of(flight, size=(640, 360), **options):
    lander.render(flight, "a.png", size=size, **options)
    return np.asarray(Image.open("a.png")).astype(int)


@pytest.mark.parametrize("camera", ["follow", "fixed"])
def test_views_share_the_scale_of_the_one_that_needs_most_room(camera):
    flights, size = (drop(2), drop(9)), (320, 360)
    painters = [painter_for(f, Look(size, camera, peers=flights)) for f in flights]
    for t in (0, 1.5, 5):
        moments = Moment(min(t, 2), max(t - 2, 0)), Moment(t)
        low, high = (each.camera(m) for each, m in zip(painters, moments, strict=True))
        assert low.scale == pytest.approx(high.scale)
        assert high.sees(*high.to_screen(0, 82.5 - t * t))


@pytest.mark.parametrize(("size", "axis"), [((640, 360), 1), ((360, 640), 0)])
def test_views_lie_side_by_side_or_are_stacked_and_each_ends_in_its_own_time(size, axis):
    picture = picture_of(drop(0.5), size, beside=drop(4), at=3.5)
    landed, falling = np.array_split(picture, 2, axis)
    assert near(landed, theme.GOOD, 0).sum() > near(falling, theme.GOOD, 0).sum() + 300  # its card
    assert near(falling, theme.BAD, 0).any()
    assert not near(landed, theme.BAD, 0).any()


def test_a_video_of_several_views_lasts_as_long_as_the_longest():
    lander.render(drop(1), "a.mp4", beside=[drop(3), drop(2)], **QUICK)
    assert seconds_of("a.mp4") == pytest.approx(5)


def test_flights_that_share_a_name_are_told_apart_by_file():
    for path in ("new.parquet", "a/old.parquet", "b/old.parquet"):
        drop(1).save(path)
    cast = Cast.of("new.parquet", ghosts=["a/old.parquet", "b/old.parquet"])
    assert [f.name for f in cast.ghosts] == [str(Path("a/old")), str(Path("b/old"))]
    assert cast.views[0].name == "test"
    assert [f.name for f in Cast.of("new.parquet", beside="a/old.parquet").views] == ["new", "old"]


def test_twenty_ghosts_take_seven_lines_and_mark_no_divergence_at_the_start():
    look = Look((640, 360), ghosts=(drop(2),) * 20)
    rivals = rivals_of(drop(1), look)
    assert {rival.diverges_at for rival in rivals} == {None}
    assert [line.text for line in legend(rivals, theme.MOON)][5:] == [
        "test: crashed",
        "and 14 more",
    ]


def test_a_swarm_is_coloured_by_outcome(cli):
    for index in range(6):  # the three on the right crash
        flight = drop(0.5 if index < 3 else 2, start__x=20 * index, terrain__pads=[[-9, 9]])
        flight.save(f"many/{index}.parquet")
    assert cli("render", "--swarm", "many", "-o", "a.png", "--no-hud").status == 0
    left, right = np.array_split(np.asarray(Image.open("a.png")).astype(int), 2, axis=1)
    found = [near(half, c, 25).any() for half in (left, right) for c in (theme.GOOD, theme.BAD)]
    assert found == [True, False, False, True]
    assert len(Cast.swarming("many/0.parquet", sorted(Path("many").iterdir())).cloud) == 6


def test_a_swarm_follows_each_flight_and_warns_of_other_ground():
    flights = [drop(2), drop(3, start__vx=5), fly([[-50, 0], [50, 9]], start__y=9)]
    with pytest.warns(LanderWarning, match="1 flight of the swarm had other ground"):
        poses = Cast.swarming(None, flights).cloud.at(np.array([2.5]))
    assert poses.x[0, :2] == pytest.approx([0, 12.5], abs=1e-3)
    assert poses.y[0, :2] == pytest.approx([1.5, 10.5 - 2.5**2], abs=1e-3)


def test_a_landing_that_breaks_a_rule_is_no_success_in_a_swarm():
    flights = [drop(t, limits__always={"slow": "vy > -1"}) for t in (0.4, 0.8, 2)]
    outcomes = Cast.swarming(None, flights).cloud.outcomes
    assert list(outcomes) == ["LANDED", "RULE_BROKEN", "CRASHED"]


def test_rovers_swarm_too():
    flights = [lander.run("racer", overrides={"sim.max_time": t}) for t in (1, 2)]
    assert near(picture_of(None, swarm=flights, hud=False), theme.CAUTION, 9).any()


def test_sweep_films_a_fair_sample_of_its_valid_cases(cli, monkeypatch):
    filmed = []
    monkeypatch.setattr(sweep_film, "MOST_CASES", 12)
    monkeypatch.setattr(sweep_film, "render_cast", lambda *given: filmed.append(given))
    write("m.toml", 'theme = "mars"\nterrain.points = [[-9, 0], [9, 0]]\nstart = {x = 0, y = 1.6}')
    done = cli("sweep", "m.toml", "--vary", "start.vy=grid(-4,0,40)", "--video", "s.mp4", "--json")
    ((cast, _, options, _),) = filmed
    assert (done.json["video"], options.title, options.theme) == (
        "s.mp4",
        "m: 12 of 40 cases",
        "mars",
    )
    assert set(cast.cloud.outcomes) == {"LANDED", "CRASHED"}


def test_sweep_films_a_blind_pilot_blind_and_leaves_out_its_errors(cli, monkeypatch):
    filmed = []
    monkeypatch.setattr(sweep_film, "render_cast", lambda cast, *_: filmed.append(cast))
    code = "    return lambda state: {'throttle': 1 / (state.vx < 2.5) * (mission.start.vx != 0)}"
    write("p.py", f"def fly(mission):\n{code}\n")
    write("m.toml", "terrain.points = [[-9, 0], [9, 0]]\nstart = {x = 0, y = 1.6, vx = 0}")
    options = "--pilot p.py:fly --blind --pilot-errors fail --video s.mp4 --jobs 1"
    assert cli("sweep", "m.toml", "--vary", "start.vx=grid(2,3,2)", *options.split()).status == 0
    assert list(filmed[0].cloud.outcomes) == ["CRASHED"]  # a pilot that saw its case would climb
    done = cli("sweep", "m.toml", "--vary", "start.vx=grid(3,4,2)", *options.split(), "--json")
    assert (done.status, len(filmed), "video" in done.json) == (0, 1, False)
    assert "no video" in done.err


def test_sweep_writes_its_video_or_refuses_before_it_flies(cli):
    sweep = (
        "sweep",
        "apollo11",
        "-n",
        3,
        "--vary",
        "start.vx=uniform(0,1)",
        "--set",
        "sim.max_time=1",
    )
    assert cli(*sweep, "--video", "s.png").status == 0
    assert Image.open("s.png").size == (1280, 720)
    assert cli(*sweep, "-o", "t.parquet", "--video", "s.avi").status == 2
    assert not Path("t.parquet").exists()


def test_verify_films_each_flip_with_its_cause(cli, monkeypatch):
    drop(0.9).save("flights/deep/near.parquet")  # at 1.8 m/s
    drop(0.3).save("flights/safe.parquet")
    render, asked = flip_videos.render_cast, []

    def small(cast, output, options, projector):
        asked.append(([view.outcome for view in cast.views], options.caption))
        render(cast, output, type(options)(**vars(options) | {"size": (320, 180), "fps": 4}))

    monkeypatch.setattr(flip_videos, "render_cast", small)
    done = cli("verify", "flights", "--set", "physics.gravity=3", "--video", "films", "--json")
    assert (done.status, done.json["counts"]["flipped"]) == (1, 1)
    assert asked == [(["LANDED", "CRASHED"], ((0, "physics.gravity 2 -> 3 m/s²"),))]
    assert list(Path("films").rglob("*.mp4")) == [Path("films/deep/near.mp4")]
    assert read_mp4("films/deep/near.mp4")[1] == pytest.approx(3)


def test_a_caption_shows_from_its_time_until_the_next():
    flight, captions = drop(4), ["1:One: {t} <b>", "-1:"]
    for t, shown in ((0.9, False), (1, True), (2.9, True), (3.1, False)):
        assert (
            picture_of(flight, at=t, caption=captions) != picture_of(flight, at=t)
        ).any() == shown


def test_a_title_shows_even_without_instruments():
    assert near(picture_of(drop(1), hud=False, title="Hello")[:30, :80], theme.INK, 0).sum() > 30


@pytest.mark.parametrize("text", ["many short words " * 9, "W" * 90])
def test_long_text_is_wrapped_and_none_is_lost(text):
    lines = wrapped(text, Face(12), 150)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(width_of(line, Face(12)) for line in lines) <= 150


def test_a_caption_keeps_its_accents_and_its_line_breaks():
    flight, texts = drop(1), ("Mémé", "Meme", "Mèmè", "Луна", "Земля")
    pictures = [picture_of(flight, (320, 180), at=0, caption={0: text}) for text in texts]
    assert len({picture.tobytes() for picture in pictures}) == len(texts)
    assert wrapped("one\r\ntwo three", Face(12), 150) == ("one", "two three")


def test_imperial_units_are_feet():
    flight = drop(4)
    found = readings(flight.mission, LanderTrack(flight).at(1.524), 0, Look(TINY, units="imperial"))
    assert [(each.text, each.unit) for each in found[1:3]] == [("44.9", "ft"), ("-10.00", "ft/s")]
    assert card_rows(flight, "imperial")[0][1:3] == ("26.25 ft/s", "under 6.562 ft/s")


def test_a_webm_decodes_to_its_size_and_length():
    lander.render(drop(1), "a.webm", size=(65, 37), fps=10)
    with av.open("a.webm") as video:
        sizes = [(frame.width, frame.height) for frame in video.decode(video=0)]
        assert (sizes, video.duration / 1e6) == ([(65, 37)] * 30, pytest.approx(3))


def test_a_webp_decodes_to_its_size_length_and_colours_and_loops():
    lander.render(drop(0.5), "a.webp", size=(321, 181), fps=10)
    with Image.open("a.webp") as video:
        frames = [
            (np.asarray(f.convert("RGB")), f.info["duration"])
            for f in ImageSequence.Iterator(video)
        ]
        assert (video.size, video.info["loop"]) == ((321, 181), 0)
    assert sum(delay for _, delay in frames) == 2500
    assert np.abs(frames[-1][0] - picture_of(drop(0.5), (321, 181))).mean() < 4


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("a.webp", {"duration": 200}, "limit of 4,340 pictures"),
        ("a.mp4", {"caption": "soon"}, "12.5:Engine out"),
        ("a.mp4", {"caption": {9: "late"}}, "outside the flight"),
        ("a.mp4", {"caption": ["1:a", "1:b"]}, "a time of its own"),
        ("a.mp4", {"caption": "nan:a"}, "a time of its own"),
        ("a.mp4", {"caption": "0:" + "word " * 30, "size": (200, 120)}, "does not fit"),
        ("a.mp4", {"title": "word " * 30, "size": (200, 120)}, "does not fit"),
        ("a.mp4", {"title": "x" * 201}, "200 characters"),
        ("a.mp4", {"units": "imperail"}, "Did you mean imperial?"),
        ("a.mp4", {"theme": "mras"}, "Did you mean mars?"),
        ("a.mp4", {"beside": ["f.parquet"] * 4}, "limit of 4 views"),
        ("a.mp4", {"beside": "f.parquet", "size": (16, 16)}, "no room"),
        ("a.mp4", {"swarm": "f.parquet", "ghost": "f.parquet"}, "cannot take effect"),
    ],
)
def test_a_bad_option_is_explained_and_leaves_no_file(output, options, message):
    drop(1).save("f.parquet")
    with pytest.raises(LanderError) as caught:
        lander.render("f.parquet", output, **options)
    assert message in str(caught.value)
    assert sorted(path.name for path in Path().iterdir()) == ["f.parquet", "test.toml"]
